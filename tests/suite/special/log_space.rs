//! The power of 2, rounding, and Lambert's function.

use crate::{elementwise::*, support::*};
use burn::{prelude::*, tensor::DType};
use burn_prob::{
    formula,
    special::{exp2, lambertw, lambertw_with, log1p, round},
};
use std::f64::consts::E;

on_devices!(whole_powers_of_two_are_exact, zeros_keep_their_sign, the_branches_meet_at_the_nearest_float);

fn whole_powers_of_two_are_exact(device: &Device) {
    for dtype in main_precisions(device) {
        let n = vector(&Vec::from_iter((-1080..1030).map(f64::from)), device, dtype);
        let expected = (-1080..1030).map(|n| rounded(2f64.powi(n / 2) * 2f64.powi(n - n / 2), dtype));
        assert_same(&read(exp2(n)), &Vec::from_iter(expected));
    }
}

fn zeros_keep_their_sign(device: &Device) {
    let x = single(&[-0.0, 0.0], device);
    assert_identical(&[log1p(&x), lambertw(&x)].map(read).concat(), &[-0.0, 0.0, -0.0, 0.0]);
    assert_identical(&read(round(single(&[-0.5, -0.25, -0.0, 0.5], device))), &[-0.0, -0.0, -0.0, 0.0]);
}

fn the_branches_meet_at_the_nearest_float(device: &Device) {
    for dtype in main_precisions(device) {
        let (meeting, gap) = (rounded(-1.0 / E, dtype), 0.25 * epsilon(dtype));
        let rows = [meeting, meeting - gap].map(|x| [[x, 0.0], [x, -1.0]]).concat();
        let found = with_gradients(&columns(&rows, 2, device, dtype), |x| lambertw_with(&x[0], &x[1]));
        assert_same(&found[..2].concat(), &[-1.0, -1.0, NAN, NAN, INF, -INF, NAN, NAN]);
    }
}

#[test]
fn the_half_floats_nearest_to_the_meeting_have_values() {
    let at = |x: f64, dtype| {
        read(lambertw_with(
            vector(&[x], &Device::flex(), dtype),
            vector(&[0.0, -1.0], &Device::flex(), dtype),
        ))
    };
    assert_same(&at(-1.0 / E, DType::F16), &[-1.0, -1.0]);
    assert_same(&at(-1.0 / E - 0.25 * epsilon(DType::F16), DType::F16), &[NAN, NAN]);
    // This one is −0.3671875, which lies inside.
    assert_close(&at(-1.0 / E, DType::BF16), &[-0.9399, -1.0626], epsilon(DType::BF16));
}

#[test]
fn lambertw_at_its_ends() {
    check_cases(
        &Device::flex(),
        |[x, k]| lambertw_with(x, k),
        &[
            ([0.0, 0.0], &[0.0, 1.0, 0.0]),
            ([INF, 0.0], &[INF, 0.0, 0.0]),
            ([0.0, -1.0], &[-INF, -INF, 0.0]),
            ([0.5, -1.0], &[NAN, NAN]),
            ([-0.25, 1.0], &[NAN, NAN]),
        ],
    );
    assert_panics("lambertw_with: `k` must be a whole number", || lambertw_with::<1>(-0.25, -0.5));
}

#[test]
fn lambertw_inverts_its_product() {
    for (w, k) in [(spread(-0.5, 3.0, 0), 0), (spread(0.0, 700.0, 1), 0), (spread(-700.0, -1.5, 2), -1)] {
        assert_identity(lambertw_with(w.clone() * w.clone().exp(), k), w, 0.0, 4.0);
    }
}

#[test]
fn forward_mode_nests() {
    second_derivatives! { exp2(x = -9.0..9.0) log1p(x = -0.9..3.0) lambertw(x = -0.36..3.0) }

    // W″ is −2 at 0, and W″ = −W² (W + 2)/(x² (W + 1)³) on either branch.
    let x = -2.0 / (E * E);
    let [at, k] = [[0.0, x], [0.0, -1.0]].map(|column| vector(&column, &Device::flex(), DType::F64));
    let second = formula::map(|[x, k]| slope(|x| slope(|x| x.lambertw_with(k), x), x), [at.into(), k.into()]);
    assert_within(&read(second), &[-2.0, 0.0], 1e-13);
}
