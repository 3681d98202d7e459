//! Formulas of hundreds of branches, on the stack that a new thread has.

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::formula::{self, Real, branch, repeat};

fn on_a_small_stack(test: impl FnOnce() + Send + 'static) {
    let thread = std::thread::Builder::new().stack_size(2 << 20).spawn(test).expect("a thread starts");
    thread.join().expect("the test passes");
}

/// With m = min(⌊x⌋, `depth`), this is m y² + x, by one branch for each step of m. The branches nest in their first
/// arm or in their second, or alternate.
fn stairs([x, y]: [Real; 2], total: Real, k: u32, (depth, period): (u32, [bool; 2])) -> Real {
    if k == depth {
        return total + x;
    }
    let (further, done) = (|| stairs([x, y], total + y * y, k + 1, (depth, period)), || total + x);
    match period[k as usize % 2] {
        true => branch(x.greater_equal(k + 1), further, done),
        false => branch(x.less(k + 1), done, further),
    }
}

fn climb(inputs: &[Tensor<1>], options: (u32, [bool; 2])) -> Tensor<1> {
    let formula = |inputs, options: &_| stairs(inputs, 0.0.into(), 0, *options);
    formula::map_with(formula, [(&inputs[0]).into(), (&inputs[1]).into()], options)
}

/// Elements leave at every depth, or all but one at the last, so the interpreter takes each of its ways into an arm.
fn check_stairs(depth: u32, period: [bool; 2]) {
    let spread = Vec::from_iter((0..depth + 2).map(|k| f64::from(k * 7 % (depth + 2)) + 0.5));
    for x in [spread, vec![1e3, 0.5], vec![1e3]] {
        let inputs = [x.clone(), vec![3.0; x.len()]].map(|column| single(&column, &Device::flex()));
        let steps = x.iter().map(|x| x.floor().min(depth.into()));
        let values = Vec::from_iter(steps.clone().zip(&x).map(|(m, x)| 9.0 * m + x));
        assert_eq!(read(climb(&inputs, (depth, period))), values);
        let expected = [values, vec![1.0; x.len()], steps.map(|m| 6.0 * m).collect()];
        assert_eq!(with_gradients(&inputs, |inputs| climb(inputs, (depth, period))), expected);
    }
}

#[test]
fn branches_nest_400_deep_in_either_arm() {
    for period in [[true; 2], [false; 2], [true, false]] {
        on_a_small_stack(move || check_stairs(400, period));
    }
}

#[test]
fn nesting_works_up_to_its_limit_and_is_refused_beyond() {
    fn doubled(x: Real, times: u32) -> Real {
        if times == 0 { x } else { repeat(1, x, |x| (doubled(x + x, times - 1), false.into())) }
    }
    on_a_small_stack(|| {
        let one = [(); 2].map(|()| vector(&[1.0], &Device::flex(), DType::F64));
        let loops = |times| formula::map_with(|[x], times| doubled(x, *times), [(&one[0]).into()], times);
        assert_panics("nested more than 500 deep", || climb(&one, (501, [true; 2])));
        assert_panics("nested more than 500 deep", || loops(501));
        check_stairs(500, [true; 2]);
        assert_eq!(read(loops(500)), [2f64.powi(500)]);
    });
}

/// Only one arm reads the branch before, so each could be moved into the next.
#[test]
fn a_long_chain_of_branches_does_not_become_a_nest() {
    on_a_small_stack(|| {
        let link = |x: Real, sum: Real, k: u32| branch(x.greater(2000 - k), || sum + x, || 2.0 * x);
        let x = [single(&[0.5, 10.5, 1999.5, 2500.0], &Device::flex())];
        let found = with_gradients(&x, |x| {
            formula::map(move |[x]| (0..2000).fold(x, |sum, k| link(x, sum, k)), [(&x[0]).into()])
        });
        assert_eq!(
            found,
            [[1.0, 12.0 * 10.5, 2001.0 * 1999.5, 2001.0 * 2500.0], [2.0, 12.0, 2001.0, 2001.0]]
        );
    });
}
