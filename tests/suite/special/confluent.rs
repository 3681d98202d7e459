//! The confluent hypergeometric function.

use crate::{elementwise::*, support::*};
use burn::{prelude::*, tensor::DType};
use burn_prob::{
    formula::{self, jvp},
    special::{erf, hyp1f1},
};
use std::f64::consts::{LN_2, PI};

fn check(cases: &[([f64; 3], &[f64])]) {
    check_cases(&Device::flex(), |[a, b, x]| hyp1f1(a, b, x), cases);
}

#[test]
fn neighbours_in_a_obey_their_recurrence() {
    // DLMF 13.3.1.
    let [a, b, x] = [0, 1, 2].map(|salt| spread(-49.0, 49.0, salt));
    let factors = [b.clone() - a.clone(), a.clone() * 2.0 - b.clone() + x.clone(), -a.clone()];
    let terms = [0, 1, 2].map(|i| read(factors[i].clone() * hyp1f1(a.clone() + (i as f64 - 1.0), &b, &x)));
    for i in 0..terms[0].len() {
        let own = terms.each_ref().map(|term| term[i]);
        let size: f64 = own.iter().map(|term| term.abs()).sum();
        assert!(own.iter().sum::<f64>().abs() <= 12.0 * f64::EPSILON * size, "{own:?}");
    }
}

#[test]
fn it_holds_the_error_function_and_the_exponential() {
    // DLMF 13.6.7 and 13.6.2.
    let root = spread(-3.0, 40.0, 0).exp();
    let expected = erf(&root) / root.clone() * (PI.sqrt() / 2.0);
    assert_identity(hyp1f1(0.5, 1.5, -root.clone() * root), expected, 0.0, 12.0);
    let x = spread(-700.0, 700.0, 1);
    assert_identity(hyp1f1(1.0, 2.0, &x), (x.clone().exp() - 1.0) / x, 0.0, 12.0);
}

#[test]
fn forward_mode_nests() {
    second_derivatives! { hyp1f1(a = -5.0..8.0, b = 0.2..8.0, x = -8.0..8.0) }
    second_derivatives! { hyp1f1(a = -3.0..3.0, b = -2.9..-2.1, x = -4.0..4.0) }
}

#[test]
fn a_second_derivative_that_would_be_wrong_is_nan() {
    let a = vector(&[-2.0, -50.0], &Device::flex(), DType::F64);
    let second = |[a]: [formula::Real; 1]| {
        jvp(|[x]| jvp(|[x]| a.hyp1f1(1.0, x), [x], [1.0.into()]).1, [50.0.into()], [1.0.into()]).1
    };
    let found = read(formula::map(second, [a.into()]));
    assert!(is_close(found[0], 1.0, 1e-14) && found[1].is_nan(), "{found:?}");
}

#[test]
fn each_partial_may_be_wanted_alone() {
    let (device, rows) =
        (Device::flex(), [[1.5, 2.5, 3.0], [7.0, 1.5, -9.0], [-45.5, -20.25, 48.0], [2.5, 4.0, -900.0]]);
    let inputs = columns(&rows, 3, &device, DType::F32);
    let all = with_gradients(&inputs, |x| hyp1f1(&x[0], &x[1], &x[2]));
    for moving in 0..3 {
        let alone = with_gradients(&inputs[moving..=moving], |own| {
            let [a, b, x] = [0, 1, 2].map(|i| if i == moving { &own[0] } else { &inputs[i] });
            hyp1f1(a, b, x)
        });
        assert_close(&alone[0], &all[0], 1e-6);
        assert_close(&alone[1], &all[moving + 1], 1e-6);
    }
}

#[test]
fn polynomials_have_their_zeros_and_their_true_derivative_in_a() {
    // The derivative of M(a, 1, x) at a = 0 is Σ xⁿ/(n · n!), which is Ei(x) − ln |x| − γ.
    let euler = 0.577_215_664_901_532_9;
    check(&[
        ([0.0, 1.0, 1.0], &[1.0, 1.895_117_816_355_937 - euler, 0.0, 0.0]),
        ([0.0, 1.0, -1024.0], &[1.0, -10.0 * LN_2 - euler, 0.0, 0.0]),
        ([-1.0, 2.0, 1e6], &[-499_999.0, -INF, 250_000.0, -0.5]),
        ([-2.0, 1.0, -1e6], &[500_002_000_001.0]),
        ([3.0, -2.5, 0.0], &[1.0, 0.0, 0.0, -1.2]),
    ]);
    // M(−1, b, x) = 1 − x/b, and M(b + 1, b, x) = (1 + x/b) eˣ.
    let rows = [[-1.0, 3.0, 3.0], [-1.0, 100.0, 100.0], [4.0, 3.0, -3.0], [-1.0, -7.5, -7.5]];
    for dtype in [DType::F32, DType::F64] {
        let results =
            with_gradients(&columns(&rows, 3, &Device::flex(), dtype), |x| hyp1f1(&x[0], &x[1], &x[2]));
        assert_within(&results[0], &[0.0; 4], 1e-30);
        assert_close(&results[3], &[-1.0 / 3.0, -0.01, (-3f64).exp() / 3.0, 1.0 / 7.5], 1e-6);
    }
}

#[test]
fn a_pole_is_infinite_unless_the_series_ends_before_it() {
    check(&[
        ([0.5, -3.0, 1.0], &[INF, 0.0, 0.0, 0.0]),
        ([-3.0, -2.0, 1.0], &[INF, 0.0, 0.0, 0.0]),
        ([0.0, -2.0, 1.0], &[INF, 0.0, 0.0, 0.0]),
        ([-1.0, -2.0, 1.0], &[1.5, 0.0, 0.25, 0.5]),
        ([-2.0, -2.0, -3.0], &[2.5, 0.0, 5.25, -2.0]),
    ]);
    // These two polynomials make the Padé approximant of eˣ.
    let x = spread(-20.0, 20.0, 0);
    assert_identity(hyp1f1(-50.0, -100.0, &x) / hyp1f1(-50.0, -100.0, -x.clone()), x.exp(), 0.0, 6.0);
}

#[test]
fn infinite_arguments_give_limits() {
    check(&[
        ([0.5, 1.5, -INF], &[0.0, 0.0, 0.0, 0.0]),
        ([-0.5, 1.5, -INF], &[INF]),
        ([-0.25, -0.5, -INF], &[INF]),
        ([-0.75, -0.5, -INF], &[-INF]),
        ([-0.5, -1.5, -INF], &[0.0]),
        ([-0.5, 1.5, INF], &[-INF]),
        ([-2.0, 1.5, INF], &[INF]),
        ([-2.0, -0.5, INF], &[-INF]),
        ([-3.0, -3.0, -INF], &[-INF]),
        ([-INF, 2.0, 1.0], &[0.0]),
        ([-INF, 2.0, -1.0], &[INF]),
        ([1e6, 2.0, 1e6], &[INF, INF, -INF, INF]),
    ]);
}

#[test]
fn tiny_parameters_keep_their_ratio() {
    // As a and b go to 0, M tends to 1 + (a/b)(eˣ − 1), and far to the left its slope to (1 − a/b) a/|x|.
    let (a, b) = (2f64.powi(-90), 2f64.powi(-100));
    let value = 1.0 - a / b;
    check(&[([a, b, -4096.0], &[value, -1.0 / b, a / b / b, value * a / 4096.0 * (1.0 + 1.0 / 4096.0)])]);
}

#[test]
fn a_large_b_keeps_its_digits_left_of_zero() {
    // The terms fall from the start, so their plain sum in `f64` is a reference.
    let rows =
        combinations(&[&[-0.5, 2.5], &[1000.25, 19_204.298_828_125], &[-45.125, -17.593_866_348_266_6]]);
    let inputs = columns(&rows, 3, &Device::flex(), DType::F32);
    let sum = |row: &Vec<f64>| {
        (0..20)
            .rev()
            .map(f64::from)
            .fold(1.0, |rest, n| 1.0 + rest * (row[0] + n) * row[2] / ((row[1] + n) * (n + 1.0)))
    };
    let found = read(hyp1f1(&inputs[0], &inputs[1], &inputs[2]));
    assert_close(&found, &Vec::from_iter(rows.iter().map(sum)), 1.5 * epsilon(DType::F32));
}

#[test]
fn the_corners_of_the_promised_range_have_values() {
    let ends = [-50.0, -49.99999, -49.5, -1e-30, 1e-30, 49.5, 50.0];
    let rows = combinations(&[&ends, &ends[1..], &ends]);
    for dtype in [DType::F32, DType::F64] {
        let results =
            with_gradients(&columns(&rows, 3, &Device::flex(), dtype), |x| hyp1f1(&x[0], &x[1], &x[2]));
        for (i, row) in rows.iter().enumerate() {
            assert!(results.iter().all(|part| !part[i].is_nan()), "{row:?} in {dtype:?}");
        }
    }
}

#[test]
fn what_is_out_of_reach_is_nan() {
    check(&[([-2000.5, 1.0, 300.0], &[NAN; 4])]);
    let a = Tensor::<1, Int>::from_data([-2, 16_777_217], &Device::flex());
    assert_close(&read(hyp1f1(a, 1.0, 1e-7)), &[1.0 - 2e-7, NAN], 1e-7);
}
