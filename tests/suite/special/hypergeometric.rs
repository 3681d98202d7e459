//! Gauss's hypergeometric function.

use crate::{elementwise::*, support::*};
use burn::{prelude::*, tensor::DType};
use burn_prob::{
    formula::{self, Real, jvp},
    special::hyp2f1,
};
use std::f64::consts::{LN_2, PI};

fn call(x: &[Tensor<1>]) -> Tensor<1> {
    hyp2f1(&x[0], &x[1], &x[2], &x[3])
}

fn check(cases: &[([f64; 4], &[f64])]) {
    check_cases(&Device::flex(), |x| call(&x), cases);
}

#[test]
fn neighbours_in_a_obey_their_recurrence() {
    // DLMF 15.5.11.
    let [a, b, c] = [0, 1, 2].map(|salt| spread(-49.0, 49.0, salt));
    let x = spread(-2.0, 0.95, 3);
    let middle = a.clone() * 2.0 - c.clone() + (b.clone() - a.clone()) * x.clone();
    let factors = [c.clone() - a.clone(), middle, a.clone() * (x.clone() - 1.0)];
    let terms =
        [0, 1, 2].map(|i| read(factors[i].clone() * hyp2f1(a.clone() + (i as f64 - 1.0), &b, &c, &x)));
    for i in 0..terms[0].len() {
        let own = terms.each_ref().map(|term| term[i]);
        let size: f64 = own.iter().map(|term| term.abs()).sum();
        let tolerance = 8.0 * f64::EPSILON * size * size.ln().abs().max(1.0);
        assert!(own.iter().sum::<f64>().abs() <= tolerance, "{own:?}");
    }
}

#[test]
fn it_holds_the_logarithm_the_arctangent_and_powers() {
    // DLMF 15.4.1, 15.4.3 and 15.4.6.
    let x = -(spread(-30.0, 60.0, 0).exp() - 1.0);
    assert_identity(hyp2f1(1.0, 1.0, 2.0, &x), -(-x.clone()).log1p() / x, 0.0, 12.0);
    let root = spread(-4.0, 12.0, 1).exp().cast(DType::F32).cast(DType::F64);
    let expected = root.clone().atan() / root.clone();
    assert_identity(hyp2f1(0.5, 1.0, 1.5, -root.clone() * root), expected, 0.0, 12.0);
    let [a, b, x] = [spread(-50.0, 50.0, 2), spread(-50.0, 50.0, 3), spread(-50.0, 1.0, 4)];
    assert_identity(hyp2f1(&a, &b, &b, &x), (-x + 1.0).powf(-a), 0.0, 200.0);
}

#[test]
fn forward_mode_nests() {
    second_derivatives! { hyp2f1(a = -3.0..5.0, b = 0.1..5.0, c = 0.3..5.0, x = -2.0..0.8) }
    second_derivatives! { hyp2f1(a = -2.0..2.0, b = -2.0..2.0, c = -2.9..-2.1, x = -1.0..0.6) }
}

#[test]
fn a_second_derivative_that_would_be_wrong_is_nan() {
    let a = vector(&[-2.0, -50.0], &Device::flex(), DType::F64);
    let second = |[a]: [Real; 1]| {
        jvp(|[x]| jvp(|[x]| a.hyp2f1(-a, 0.5, x), [x], [1.0.into()]).1, [0.25.into()], [1.0.into()]).1
    };
    // The first is the Chebyshev polynomial 1 − 8x + 8x².
    let found = read(formula::map(second, [a.into()]));
    assert!(is_close(found[0], 16.0, 1e-14) && found[1].is_nan(), "{found:?}");
}

#[test]
fn each_partial_may_be_wanted_alone() {
    let rows = [
        [1.5, 2.5, 3.0, 0.9],
        [-20.0, 30.5, 1.5, 0.999],
        [-9.5, 8.0, -7.25, -9.0],
        [1e-12, -30.0, -9.5, 0.7],
    ];
    let inputs = columns(&rows, 4, &Device::flex(), DType::F32);
    let all = with_gradients(&inputs, call);
    for moving in 0..4 {
        let alone = with_gradients(&inputs[moving..=moving], |own| {
            call(&[0, 1, 2, 3].map(|i| if i == moving { own[0].clone() } else { inputs[i].clone() }))
        });
        assert_close(&alone[0], &all[0], 1e-6);
        assert_close(&alone[1], &all[moving + 1], 1e-6);
    }
}

#[test]
fn a_polynomial_has_its_true_derivative_in_a() {
    // F(a, b; b; x) = (1 − x)⁻ᵃ.
    let last = 1.0 - 2f64.powi(-24);
    check(&[
        ([0.0, 3.0, 3.0, last], &[1.0, 24.0 * LN_2, 0.0, 0.0, 0.0]),
        ([0.0, -20.5, -20.5, -31.0], &[1.0, -5.0 * LN_2, 0.0, 0.0, 0.0]),
        ([-4.0, 7.5, 7.5, last], &[2f64.powi(-96), 24.0 * LN_2 * 2f64.powi(-96)]),
        ([-20.0, -30.5, -30.5, -31.0], &[2f64.powi(100), -5.0 * LN_2 * 2f64.powi(100)]),
        ([3.0, 2.0, -2.5, 0.0], &[1.0, 0.0, 0.0, 0.0, -2.4]),
    ]);
}

#[test]
fn at_one_it_is_gausss_sum() {
    check(&[
        ([1.0, 1.0, 4.0, 1.0], &[1.5, 0.75, 0.75, -0.25, 1.5]),
        ([0.5, 0.5, 1.5, 1.0], &[PI / 2.0, PI * LN_2, PI * LN_2, PI * (1.0 - 2.0 * LN_2), INF]),
        ([-0.5, 0.5, 1.0, 1.0], &[2.0 / PI]),
        ([0.0, -7.0, 2.5, 1.0], &[1.0]),
        ([-0.5, 2.0, 1.0, 1.0], &[INF, 0.0, 0.0, 0.0, 0.0]),
        // Legendre's polynomial at −1, and F(−1, b; c; x) = 1 − bx/c.
        ([-49.0, 50.0, 1.0, 1.0], &[-1.0, 0.0]),
        ([-1.0, 4.0, 2.0, 1.0], &[-1.0, 0.0, -0.5, 1.0, -2.0]),
        ([-1.0, 2.0, 2.0, 1.0], &[0.0, 0.0, -0.5, 0.5, -1.0]),
    ]);
}

#[test]
fn above_one_only_a_polynomial_has_a_value() {
    check(&[
        ([-2.0, 2.0, 0.5, 3.0], &[49.0, 0.0, 48.0]),
        ([4.0, -1.0, 2.0, 1e6], &[-1_999_999.0, -5e5, 0.0, 1e6, -2.0]),
        ([0.5, 1.0, 2.0, 1.5], &[NAN; 5]),
        // The terms of (1 − x)⁵⁰ cancel too far.
        ([-50.0, 1.0, 1.0, 1.0625], &[NAN; 5]),
    ]);
}

#[test]
fn a_pole_is_infinite_unless_the_series_ends_before_it() {
    check(&[
        ([0.5, 1.0, -3.0, -0.5], &[INF, 0.0, 0.0, 0.0, 0.0]),
        ([-3.0, 1.0, -2.0, 0.5], &[INF, 0.0, 0.0, 0.0, 0.0]),
        ([-1.0, 3.0, -2.0, 0.5], &[1.75, 0.0, 0.25, 0.375, 1.5]),
        ([3.0, -1.0, -1.0, -8.0], &[-23.0, -8.0, 0.0, -24.0, 3.0]),
        ([-5.0, -9.0, -9.0, 1.0 - 2f64.powi(-20)], &[2f64.powi(-100)]),
    ]);
    // These two polynomials make the Padé approximant of √(1 − x).
    let x = spread(-3.0, 0.75, 0);
    let [above, below] = [-0.5, 0.5].map(|shift| hyp2f1(-25.0, shift - 25.0, -50.0, &x));
    assert_identity(above / below, (-x + 1.0).sqrt(), 0.0, 4.0);
}

#[test]
fn a_polynomial_at_a_pole_has_its_derivatives_in_b_c_and_x() {
    // The terms have one sign, or the last outweighs the others, or they fall. So their plain sums are references.
    let places = [-32.0, -0.375, 0.75, 1.0];
    for [a, c] in [[-1.0, -2.0], [-2.0, -2.0], [-7.0, -7.0], [-26.0, -27.0]] {
        for row in combinations(&[&[2f64.powi(-60), 2f64.powi(-17), 0.5], &places]) {
            let (b, x) = (row[0], row[1]);
            let (mut term, mut rates, mut sums) = (1.0, [0.0; 3], [1.0, 0.0, 0.0, 0.0, 0.0]);
            for k in (0..-a as i32).map(f64::from) {
                term *= (a + k) * (b + k) * x / ((c + k) * (k + 1.0));
                rates = [rates[0] + 1.0 / (b + k), rates[1] - 1.0 / (c + k), (k + 1.0) / x];
                let factors = [1.0, 0.0, rates[0], rates[1], rates[2]];
                sums = std::array::from_fn(|i| sums[i] + term * factors[i]);
            }
            for dtype in [DType::F32, DType::F64] {
                let found =
                    with_gradients(&columns(&[[a, b, c, x]], 4, &Device::flex(), dtype), call).concat();
                for (found, sum) in found.into_iter().zip(sums) {
                    let (expected, tolerance) = (rounded(sum, dtype), 2.0 * epsilon(dtype) + 1e-14);
                    let is_right = found == expected || (found / expected - 1.0).abs() < tolerance;
                    assert!(is_right, "{:?} in {dtype:?}: {found:e}, not {sum:e}", [a, b, c, x]);
                }
            }
        }
    }
}

#[test]
fn round_arguments_have_values_and_partials() {
    let whole = [-50.0, -3.0, -1.0, 0.0];
    let others = [-2.5, -0.5, 0.5, 1.0, 2.0, 10.0, 50.0];
    let all = [&whole[..], &others].concat();
    let rows = combinations(&[&all, &all, &others, &[-50.0, -1.0, 0.0, 0.5, 0.75]]);
    let [single, double] = [DType::F32, DType::F64]
        .map(|dtype| with_gradients(&columns(&rows, 4, &Device::flex(), dtype), call));
    for (single, double) in single.iter().zip(&double) {
        for ((row, single), double) in rows.iter().zip(single).zip(double) {
            // Some of these are exact zeros, of which each type keeps an error of its own.
            let expected = rounded(*double, DType::F32);
            let agrees = *single == expected || (single - expected).abs() < 1e-6 * double.abs() + 1e-10;
            assert!(agrees, "{row:?}: {single:e}, not {double:e}");
        }
    }
}

#[test]
fn the_corners_of_the_promised_range_have_values() {
    let ends = [-50.0, -49.99999, -1e-30, 49.5];
    for dtype in [DType::F32, DType::F64] {
        let places = [-50.0, 0.5, 1.0 - epsilon(dtype) / 2.0];
        let rows = combinations(&[&ends, &ends, &ends[1..], &places]);
        let results = with_gradients(&columns(&rows, 4, &Device::flex(), dtype), call);
        for (i, row) in rows.iter().enumerate() {
            assert!(results.iter().all(|part| !part[i].is_nan()), "{row:?} in {dtype:?}");
        }
    }
}

#[test]
fn far_arguments_give_a_limit_or_nan() {
    check(&[([0.5, 2.0, 1.5, -INF], &[0.0; 5]), ([-1e5, 1e5, 0.5, 0.25], &[NAN; 5])]);
}
