//! Airy's functions.

use crate::{elementwise::*, support::*};
use burn::{prelude::*, tensor::DType};
use burn_prob::special::{airy_ai, airy_bi};
use std::f64::consts::FRAC_1_PI;

#[test]
fn the_wronskian_is_constant() {
    // DLMF 9.2.7.
    for x in [spread(-12.0, 12.0, 0), spread(0.0, 90.0, 1), -spread(0.0, 46.0, 2).exp()] {
        let x = [x];
        let (ai, bi) = (with_gradients(&x, |x| airy_ai(&x[0])), with_gradients(&x, |x| airy_bi(&x[0])));
        let found = Vec::from_iter((0..ai[0].len()).map(|i| ai[0][i] * bi[1][i] - ai[1][i] * bi[0][i]));
        assert_close(&found, &vec![FRAC_1_PI; found.len()], 8.0 * f64::EPSILON);
    }
}

#[test]
fn forward_mode_nests() {
    second_derivatives! { airy_ai(x = -12.0..8.0) airy_bi(x = -12.0..8.0) }
}

#[test]
fn the_infinities_give_limits_and_an_unknown_phase_gives_nan() {
    let device = Device::flex();
    let left: [([f64; 1], &[f64]); 2] = [([-INF], &[0.0, 0.0]), ([-2e20], &[NAN, NAN])];
    check_cases(&device, |[x]| airy_ai(x), &[left[0], left[1], ([INF], &[0.0, 0.0]), ([1e30], &[0.0, 0.0])]);
    check_cases(&device, |[x]| airy_bi(x), &[left[0], left[1], ([INF], &[INF, INF]), ([1e30], &[INF, INF])]);
    let found = read(airy_ai(single(&[-1e9, -1.000_001e9], &device)));
    assert!(found[0].is_finite() && found[1].is_nan(), "{found:?}");
}

#[test]
fn integers_count_with_all_their_digits() {
    let (device, whole) = (Device::flex(), [-16_777_217, -123_456_789, -999_999_999, -7, 3]);
    let exact = vector(&whole.map(f64::from), &device, DType::F64);
    let x = Tensor::<1, Int>::from_data(whole, &device);
    for (found, expected) in [(airy_ai(&x), airy_ai(&exact)), (airy_bi(&x), airy_bi(&exact))] {
        for ((found, expected), x) in read(found).into_iter().zip(read(expected)).zip(whole) {
            let size = expected.abs().max(f64::from(x).abs().powf(-0.25));
            assert!((found - expected).abs() < 5e-7 * size, "at {x}: {found}, not {expected}");
        }
    }
}
