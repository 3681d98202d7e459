//! Our side of `tools/special_speed.py` and `tools/reach.py`.
//!
//! Arguments: `time` or `values`, a function, a letter for each of its arguments (`r` for real, `w` for whole), and `f32` or
//! `f64`. It reads the arguments as doubles, one after another. It prints the values, or else the seconds for the value and
//! for the value, its sum and every gradient.

mod timing;

use burn::{prelude::*, tensor::DType};
use burn_prob::special;
use std::io::Read;

fn results(name: &str, arguments: &[Tensor<1>]) -> Vec<Tensor<1>> {
    macro_rules! by_name {
        ($($($function:ident)*: $list:tt;)*) => {$($(by_name!(@ $function $list);)*)*};
        (@ $function:ident [$($argument:ident),*]) => {
            if let (stringify!($function), [$($argument),*]) = (name, arguments) {
                return vec![special::$function($($argument),*)];
            }
        };
    }
    by_name! {
        j0 j1 y0 y1 airy_ai airy_bi expi exp1 spence lambertw factorial exp2 log1p: [x];
        ive kve log_iv log_kv iv_ratio kv_ratio jv spherical_jn expn comb: [n, x];
        eval_chebyt eval_chebyu eval_chebyv eval_chebyw: [n, x];
        eval_sh_chebyt eval_sh_chebyu eval_sh_chebyv eval_sh_chebyw: [n, x];
        eval_hermite eval_hermitenorm eval_laguerre eval_legendre: [n, x];
        hyp1f1: [a, b, x];
        hyp2f1: [a, b, c, x];
    }
    let (first, second) = match (name, arguments) {
        ("spherical_jn(0)", [x]) => return vec![special::spherical_jn(0, x)],
        ("sici", [x]) => special::sici(x),
        ("fresnel", [x]) => special::fresnel(x),
        ("wofz", [x, y]) => special::wofz((x, y)),
        ("loggamma", [x, y]) => special::loggamma((x, y)),
        ("sph_harm_y", [n, m, theta, phi]) => special::sph_harm_y(n, m, theta, phi),
        _ => panic!("there is no function {name} of {} arguments", arguments.len()),
    };
    vec![first, second]
}

fn main() {
    let [task, name, kinds, dtype] = &timing::arguments()[..] else {
        return println!("run `python tools/special_speed.py`");
    };
    let (mut bytes, dtype) = (Vec::new(), if dtype == "f64" { DType::F64 } else { DType::F32 });
    std::io::stdin().read_to_end(&mut bytes).expect("the arguments can be read");
    let numbers = Vec::from_iter(bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes));
    let columns = numbers.chunks(numbers.len() / kinds.len());
    let plain =
        Vec::from_iter(columns.map(|column| Tensor::<1>::from_data(column, (&Device::flex(), dtype))));
    if task == "values" {
        return Tensor::cat(results(name, &plain), 0)
            .into_data()
            .iter::<f64>()
            .for_each(|y| println!("{y:e}"));
    }
    let tracked = plain.iter().zip(kinds.chars());
    let tracked = Vec::from_iter(tracked.map(|(x, kind)| x.clone().autodiff().set_require_grad(kind == 'r')));
    let total = || results(name, &tracked).into_iter().map(Tensor::sum).reduce(|a, b| a + b);
    let (value, grad) =
        (timing::best(|| results(name, &plain)), timing::best(|| total().map(|y| y.backward())));
    println!("{value} {grad}");
}
