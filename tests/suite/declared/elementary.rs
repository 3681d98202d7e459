//! `tanh`, `powf` and `clamp`, against the platform's in `f64`.

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::formula::{self, jvp};
use proptest::prelude::*;

on_devices!(
    tanh_and_powf_are_accurate,
    powf_has_the_special_cases_of_ieee,
    the_derivatives_hold_at_the_edges
);

fn powf([x, y]: [Tensor<1>; 2]) -> Tensor<1> {
    formula::map(|[x, y]| x.powf(y), [x.into(), y.into()])
}

#[track_caller]
fn assert_within(found: &[f64], expected: impl Fn(usize) -> f64, bound: f64, dtype: DType) {
    let error = |(i, found): (usize, &f64)| ((found - expected(i)) / expected(i)).abs() / epsilon(dtype);
    let worst = found.iter().enumerate().map(error).max_by(f64::total_cmp).unwrap();
    assert!(worst <= bound, "{worst} ε in {dtype:?}");
}

fn tanh_and_powf_are_accurate(device: &Device) {
    for dtype in main_precisions(device) {
        let xs =
            seeded(prop_oneof![-1e-6..1e-6, -2.0..2.0, -30.0..30.0].prop_map(|x| rounded(x, dtype)), 3000);
        let found =
            with_gradients(&[vector(&xs, device, dtype)], |x| formula::map(|[x]| x.tanh(), [(&x[0]).into()]));
        assert_within(&found[0], |i| xs[i].tanh(), 2.4, dtype);
        assert_within(&found[1], |i| xs[i].cosh().powi(-2), 3.5, dtype);

        // From ln x and y ln x, so that the powers span the floats.
        let reach = if dtype == DType::F32 { 40.0 } else { 340.0 };
        let logs = (prop_oneof![-reach..reach, -1.0..1.0, 1e-4..1e-3], -reach..reach);
        let pairs = seeded(
            logs.prop_map(|(ln, exponent): (f64, f64)| [ln.exp(), exponent / ln].map(|x| rounded(x, dtype))),
            3000,
        );
        let found =
            with_gradients(&columns(&pairs, 2, device, dtype), |x| powf([x[0].clone(), x[1].clone()]));
        let power = |i: usize| pairs[i][0].powf(pairs[i][1]);
        assert_within(&found[0], power, 1.6, dtype);
        assert_within(&found[1], |i| pairs[i][1] * power(i) / pairs[i][0], 2.3, dtype);
        assert_within(&found[2], |i| power(i) * pairs[i][0].ln(), 2.6, dtype);
    }
}

fn powf_has_the_special_cases_of_ieee(device: &Device) {
    let edges = [-INF, -1e30, -3.0, -2.0, -1.0, -0.5, -0.0, 0.0, 0.5, 1.0, 2.0, 3.0, 1e30, INF, NAN];
    for dtype in main_precisions(device) {
        let pairs = combinations(&[&edges.map(|x| rounded(x, dtype))[..]; 2]);
        let found = read(powf(columns(&pairs, 2, device, dtype).try_into().unwrap()));
        for (pair, found) in pairs.iter().zip(found) {
            let expected = rounded(pair[0].powf(pair[1]), dtype);
            let has_its_sign = found.is_nan() || found.is_sign_negative() == expected.is_sign_negative();
            assert!(
                is_close(found, expected, 2.0 * epsilon(dtype)) && has_its_sign,
                "{pair:?}: {found}, not {expected}"
            );
        }
    }
}

fn the_derivatives_hold_at_the_edges(device: &Device) {
    check_cases(
        device,
        powf,
        &[
            ([0.0, 2.0], &[0.0, 0.0, 0.0]),
            ([0.0, 1.0], &[0.0, 1.0, 0.0]),
            ([0.0, 0.5], &[0.0, INF, 0.0]),
            ([0.0, 0.0], &[1.0, 0.0, 0.0]),
            ([2.0, 0.0], &[1.0, 0.0, 2f64.ln()]),
            ([-2.0, 3.0], &[-8.0, 12.0, NAN]),
            ([INF, -1.0], &[0.0, 0.0, 0.0]),
        ],
    );
    let slope =
        |[x]: [Tensor<1>; 1]| formula::map(|[x]| jvp(|[x]| x.powf(2.5), [x], [1.0.into()]).1, [x.into()]);
    check_cases(device, slope, &[([4.0], &[20.0, 7.5]), ([0.0], &[0.0, 0.0])]);
    check_cases(
        device,
        |inputs| formula::map(|[x, low, high]| x.clamp(low, high), inputs.map(Into::into)),
        &[
            ([-INF, 0.0, 1.0], &[0.0, 0.0, 1.0, 0.0]),
            ([0.0, 0.0, 1.0], &[0.0, 1.0, 0.0, 0.0]),
            ([0.5, -INF, INF], &[0.5, 1.0, 0.0, 0.0]),
            ([2.0, 0.0, 1.0], &[1.0, 0.0, 0.0, 1.0]),
            ([NAN, 0.0, 1.0], &[NAN]),
            ([0.5, NAN, 1.0], &[NAN]),
            ([0.5, 1.0, 0.0], &[NAN]),
        ],
    );
}

#[test]
fn the_slope_of_a_tiny_power_is_finite_at_a_subnormal_base() {
    let [x, y] = [0.5f64.powi(135), 0.5f64.powi(100)].map(|value| single(&[value], &Device::flex()));
    assert_close(&with_gradients(&[x, y], |x| powf([x[0].clone(), x[1].clone()]))[1], &[2f64.powi(35)], 1e-6);
}
