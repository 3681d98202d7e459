//! What every elementwise special function is held to, beside its table.

#![macro_use]

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::formula::{Real, jvp};
use proptest::prelude::*;

pub struct Function {
    pub name: &'static str,
    pub arity: usize,
    pub call: fn(&[Tensor<1>]) -> Tensor<1>,
}

/// A family's name in `tools/tables`, the rule of its domains for [`check_any_bits`], and the lines of `tables!`. Each
/// function is also tried at its edges, on any bits, and in half precision.
macro_rules! special_functions {
    ($family:literal, $is_in_domain:expr; $($test:ident $name:literal $worst:tt $(* $ln:ident $(<= $most:tt)?)?, |$($argument:ident),*| $call:expr;)*) => {
        tables! { $($test $name $worst $(* $ln $(<= $most)?)?, |$($argument),*| $call;)* }

        const FUNCTIONS: &[$crate::elementwise::Function] = &[$($crate::elementwise::Function {
            name: $name,
            arity: [$(stringify!($argument)),*].len(),
            call: |inputs| {
                let [$($argument),*] = inputs else { unreachable!("the function has this many arguments") };
                $call
            },
        }),*];

        on_devices!(edges_follow_scipy, any_bits_leave_their_neighbours_alone);

        fn edges_follow_scipy(device: &Device) {
            $crate::elementwise::check_edges($family, FUNCTIONS, device);
        }

        fn any_bits_leave_their_neighbours_alone(device: &Device) {
            $crate::elementwise::check_any_bits(FUNCTIONS, $is_in_domain, device);
        }

        #[test]
        fn half_precision_is_the_single_result_rounded_once() {
            $crate::elementwise::check_half_precision(FUNCTIONS);
        }
    };
}

/// Checks each function's second derivative along (1, 1, …), by forward mode twice and with no autodiff
/// device, against a difference of first derivatives.
macro_rules! second_derivatives {
    ($($name:ident($($argument:ident = $low:literal..$high:literal),*))*) => {$({
        use burn_prob::formula::{self, Real, jvp};
        const STEP: f64 = 1.0 / 16_777_216.0;
        let mut salt = 0;
        let points = [$({ salt += 1; spread($low, $high, salt) }),*];
        fn slope<const N: usize>(f: impl FnOnce([Real; N]) -> Real, x: [Real; N]) -> Real {
            jvp(f, x, [1.0.into(); N]).1
        }
        let first = |[$($argument),*]: [Real; _]| slope(|[$($argument),*]| Real::$name($($argument),*), [$($argument),*]);
        let moved = |step: f64| points.clone().map(|x| (x + step).into());
        let second = read(formula::map(move |x| slope(first, x), moved(0.0)));
        let [above, below] = [STEP, -STEP].map(|step| read(formula::map(first, moved(step))));
        for (i, second) in second.into_iter().enumerate() {
            let difference = (above[i] - below[i]) / (2.0 * STEP);
            let tolerance = 1e-6 * second.abs().max(above[i].abs()).max(1e-2);
            assert!((second - difference).abs() <= tolerance, "{}: {second:e}, not {difference:e}", stringify!($name));
        }
    })*};
}

/// Seeded multiples of 2⁻²⁰ in this range, so that adding small whole numbers to them is exact.
pub fn spread(low: f64, high: f64, salt: usize) -> Tensor<1> {
    let values = seeded(
        (low..high).prop_map(|x| (x * 1_048_576.0).floor() / 1_048_576.0 + 2f64.powi(-21)),
        500 + salt,
    );
    vector(&values[salt..], &Device::flex(), DType::F64)
}

/// By forward mode, so that it nests.
pub fn slope(f: impl FnOnce(Real) -> Real, x: Real) -> Real {
    jvp(|[x]| f(x), [x], [1.0.into()]).1
}

pub fn integers(values: &[i64]) -> Tensor<1, Int> {
    Tensor::from_data(values, (&Device::flex(), DType::I64))
}

pub fn are_nan(values: Tensor<1>) -> Vec<bool> {
    read(values).into_iter().map(f64::is_nan).collect()
}

/// The tolerance is in ε, beside the larger of the expected value and `floor`.
#[track_caller]
pub fn assert_identity(found: Tensor<1>, expected: Tensor<1>, floor: f64, tolerance: f64) {
    for (found, expected) in read(found).into_iter().zip(read(expected)) {
        let error = (found - expected).abs() / expected.abs().max(floor) / f64::EPSILON;
        assert!(error <= tolerance, "found {found:e}, expected {expected:e}: {error:.1} ε");
    }
}

/// Each row is the arguments, then the value.
fn grid(text: &str, function: &Function) -> Vec<Vec<f64>> {
    let numbers = |name: &str| -> Vec<f64> {
        let line = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
        line.expect(name).split(' ').map(|number| number.parse().expect("a number")).collect()
    };
    let marks = numbers(&format!("grid{}", function.arity));
    let row = |(i, value): (usize, f64)| {
        let argument = |place: u32| marks[i / marks.len().pow(place) % marks.len()];
        (0..function.arity as u32).rev().map(argument).chain([value]).collect()
    };
    numbers(function.name).into_iter().enumerate().map(row).collect()
}

/// Each function on a grid of zeros, poles, infinities, NaN and subnormals, against the values of `tools/edges.py`.
/// Only NaN may have a NaN gradient.
pub fn check_edges(family: &str, functions: &[Function], device: &Device) {
    if only_compiles(device) {
        return;
    }
    let text = std::fs::read_to_string(format!("tests/references/edges/{family}.txt")).expect(family);
    let mut failures = Vec::new();
    for function @ Function { name, arity, call } in functions {
        for dtype in main_precisions(device) {
            let least_normal = dtype.finfo().expect("a float type").min_positive;
            let mut rows = grid(&text, function);
            rows.retain(|row| row[..*arity].iter().all(|x| x.is_nan() || rounded(*x, dtype) == *x));
            let results = with_gradients(&columns(&rows, *arity, device, dtype), call);
            for (i, row) in rows.iter().enumerate() {
                let (found, expected) =
                    (Vec::from_iter(results.iter().map(|part| part[i])), rounded(row[*arity], dtype));
                // A product with a subnormal number keeps only that number's few digits.
                let is_coarse =
                    *arity > 1 && row[..*arity].iter().any(|x| *x != 0.0 && x.abs() < least_normal);
                // The zeros of these are differences of terms near 1.
                let floor = if matches!(*name, "lbeta" | "lchoose" | "hyp2f1") {
                    epsilon(dtype)
                } else {
                    least_normal
                };
                let agrees = is_close(found[0], expected, if is_coarse { 2e-3 } else { 2e-6 })
                    || (found[0] - expected).abs() < floor;
                if !agrees || (!expected.is_nan() && found.iter().any(|part| part.is_nan())) {
                    failures.push(format!(
                        "{name}{:?} in {dtype:?}: {found:?}, not {expected:?}",
                        &row[..*arity]
                    ));
                }
            }
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

pub fn check_half_precision(functions: &[Function]) {
    let device = Device::flex();
    let rows = seeded(prop::array::uniform4((1..128).prop_map(|n| f64::from(n) / 32.0)), 200);
    for Function { name, arity, call } in functions {
        let single = call(&columns(&rows, *arity, &device, DType::F32));
        for dtype in half_precisions(&device) {
            let half = call(&columns(&rows, *arity, &device, dtype));
            assert_eq!(half.dtype(), dtype, "{name}");
            assert_same(&read(half), &read(single.clone().cast(dtype)));
        }
    }
}

/// Any bits, and more often than by chance those in the functions' domains.
fn wild(dtype: DType) -> impl Strategy<Value = f64> {
    (any::<u64>(), 0..4).prop_map(move |(bits, kind)| {
        let any = from_bits(bits, dtype);
        [any, any.abs(), any.abs().min(any.abs().recip()), (bits % 4096) as f64 / 4096.0][kind as usize]
    })
}

/// `is_in_domain` says whether finite arguments that are not 0 have a value, or `None` if its rule is finer.
pub fn check_any_bits(
    functions: &[Function],
    is_in_domain: fn(&str, &[f64]) -> Option<bool>,
    device: &Device,
) {
    if only_compiles(device) {
        return;
    }
    let mut failures = Vec::new();
    for dtype in main_precisions(device) {
        let count = 1000;
        let tame = seeded([0.1..20.0f64, 0.1..1.0, 0.0..1.0, 0.0..1.0], count);
        let wild = seeded([(); 4].map(|()| wild(dtype)), count);
        let mixed = Vec::from_iter(tame.iter().zip(&wild).flat_map(|(tame, wild)| [*tame, *wild]));
        for Function { name, arity, call } in functions {
            let [alone, among] =
                [&tame, &mixed].map(|rows| with_gradients(&columns(rows, *arity, device, dtype), call));
            for (alone, among) in alone.iter().zip(&among) {
                assert_same(&Vec::from_iter(among.iter().copied().step_by(2)), alone);
            }
            let fails = |i: &usize| {
                let (x, is_nan) = (&mixed[*i][..*arity], among[0][*i].is_nan());
                let is_plain = x.iter().all(|x| x.is_finite() && *x != 0.0)
                    && x.iter().sum::<f64>() < dtype.finfo().expect("a float type").max;
                let misplaced = is_plain && is_in_domain(name, x) == Some(is_nan);
                misplaced || (!is_nan && among.iter().any(|part| part[*i].is_nan()))
            };
            let found = |i: usize| Vec::from_iter(among.iter().map(|part| part[i]));
            let describe = |i: usize| format!("{name}{:?} in {dtype:?}: {:?}", &mixed[i][..*arity], found(i));
            failures.extend((0..mixed.len()).filter(fails).take(3).map(describe));
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}
