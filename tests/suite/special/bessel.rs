//! Identities of the modified Bessel functions of any order.

use crate::{elementwise::*, support::*};
use burn::{prelude::*, tensor::DType};
use burn_prob::special::*;
use std::f64::consts::{FRAC_PI_2, LN_2, PI};

on_devices!(the_second_kind_has_its_limits, negative_orders_have_their_limits);

fn the_second_kind_has_its_limits(device: &Device) {
    check_cases(
        device,
        |[v, x]| kve(v, x),
        &[([0.0, 0.0], &[INF, 0.0, -INF]), ([-0.3, 0.0], &[INF, -INF, -INF]), ([2.0, INF], &[0.0, 0.0, 0.0])],
    );
    check_cases(
        device,
        |[v, x]| log_kv(v, x),
        &[([20.0, 0.0], &[INF, INF, -INF]), ([2.0, INF], &[-INF, 0.0, -1.0])],
    );
    check_cases(
        device,
        |[v, x]| kv_ratio(v, x),
        &[
            ([-0.25, 0.0], &[INF, INF, -INF]),
            ([-0.5, 0.0], &[1.0, INF, 0.0]),
            ([-0.75, 0.0], &[0.0, 0.0, INF]),
            ([-3.0, 0.0], &[0.0, 0.0, 0.25]),
            ([-3.0, INF], &[1.0, 0.0, 0.0]),
            ([2f64.powi(127), 4.0], &[2f64.powi(126), 0.5, -(2f64.powi(124))]),
        ],
    );
}

fn negative_orders_have_their_limits(device: &Device) {
    check_cases(
        device,
        |[v, x]| ive(v, x),
        &[
            ([-0.5, 0.0], &[INF, -INF, -INF]),
            ([-1.5, 0.0], &[-INF, INF, INF]),
            ([-1.0, 0.0], &[0.0, INF, 0.5]),
        ],
    );
    check_cases(
        device,
        |[v, x]| log_iv(v, x),
        &[([-0.5, 0.0], &[INF, -INF, -INF]), ([-1.5, 1.0], &[f64::NAN; 3]), ([-1.5, INF], &[INF, 0.0, 1.0])],
    );
    check_cases(
        device,
        |[v, x]| iv_ratio(v, x),
        &[
            ([-0.5, 0.0], &[0.0, 0.0, 1.0]),
            ([-2.5, 0.0], &[0.0, 0.0, -1.0 / 3.0]),
            ([-2.5, INF], &[1.0, 0.0, 0.0]),
        ],
    );
}

#[test]
fn both_kinds_keep_the_wronskian_and_the_recurrence() {
    let (v, x) = (spread(-1.0, 40.0, 0), spread(0.0, 40.0, 1));
    let wronskian = ive(&v, &x) * kve(&v, &x) * (iv_ratio(&v, &x) + kv_ratio(&v, &x));
    assert_identity(wronskian, x.clone().recip(), 0.0, 16.0);
    assert_identity(log_kv(&v, &x) + x.clone(), kve(&v, &x).log(), 40.0, 4.0);

    let v = spread(-40.0, 40.0, 2);
    assert_identity(kve(&v, &x) * kv_ratio(&v, &x), kve(v.clone() + 1.0, &x), 0.0, 16.0);
    let (v, x) = (spread(-10.0, 0.0, 3), spread(12.0, 40.0, 4));
    assert_identity(ive(&v, &x) * iv_ratio(&v, &x), ive(v.clone() + 1.0, &x), 0.0, 16.0);
}

#[test]
fn whole_and_half_orders_have_their_own_forms() {
    let x = spread(0.0, 40.0, 0);
    assert_identity(kve(0.0, &x), k0e(&x), 0.0, 4.0);
    assert_identity(kve(-1.0, &x), k1e(&x), 0.0, 4.0);
    assert_identity(kve(0.5, &x), (x.clone().recip() * FRAC_PI_2).sqrt(), 0.0, 4.0);
    assert_identity(kv_ratio(-0.5, &x), x.ones_like(), 0.0, 4.0);
    assert_identity(iv_ratio(-0.5, &x), x.clone().tanh(), 0.0, 4.0);
    let cosh = (x.clone() * -2.0).exp() + 1.0;
    assert_identity(ive(-0.5, &x), cosh / (x.clone() * (2.0 * PI)).sqrt(), 0.0, 6.0);
    assert_identity(ive(-1.0, -x.clone()), i1e(-x.clone()), 0.0, 8.0);
}

/// DLMF §10.38.
#[test]
fn derivatives_in_the_order_are_right_at_zero_and_one() {
    let x = spread(0.0, 60.0, 0);
    let slope = |f: fn(&[Tensor<1>]) -> Tensor<1>, v: f64| {
        let inputs = [x.full_like(v), x.clone()];
        vector(&with_gradients(&inputs, f)[1], &Device::flex(), DType::F64)
    };
    assert_identity(slope(|x| log_iv(&x[0], &x[1]), 0.0), -k0(&x) / i0(&x), 0.0, 64.0);
    assert_identity(slope(|x| kve(&x[0], &x[1]), 1.0), k0e(&x) / x.clone(), 0.0, 8.0);
    assert!(read(slope(|x| kve(&x[0], &x[1]), 0.0)).iter().all(|slope| *slope == 0.0));
}

#[test]
fn a_subnormal_argument_keeps_the_digits_of_the_second_kind() {
    let inputs = columns(&[[1.5, 3.0 * 0.5f64.powi(149)]], 2, &Device::flex(), DType::F32);
    let found = with_gradients(&inputs, |x| log_kv(&x[0], &x[1]));
    // Beside 0 the function is Γ(v) (2/x)ᵛ/2.
    let (ln, digamma) = (149.0 * LN_2 - 3f64.ln(), 0.036_489_974);
    assert_close(&[found[0][0], found[1][0]], &[0.5 * FRAC_PI_2.ln() + 1.5 * ln, ln + LN_2 + digamma], 5e-7);
}

#[test]
fn an_integer_order_keeps_its_parity() {
    let device = Device::flex();
    // The nearest `f32` to the first is even.
    let n = Tensor::<1, Int>::from_data([50_000_001, -50_000_000, -3], &device);
    let x = vector(&[1e16; 3], &device, DType::F32);
    assert_eq!(read(ive(&n, -x.clone()) / ive(&n, x)), [-1.0, 1.0, -1.0]);
}

#[test]
fn forward_mode_nests() {
    second_derivatives! {
        kve(v = -40.0..40.0, x = 1.0..40.0) log_kv(v = -40.0..40.0, x = 0.1..40.0) kv_ratio(v = -40.0..40.0, x = 0.1..40.0)
        kve(v = -2.0..2.0, x = 0.01..1.0) kv_ratio(v = -2.0..2.0, x = 0.01..1.0)
        ive(v = -9.0..2.0, x = 0.5..40.0) log_iv(v = -1.0..1.0, x = 0.1..40.0) log_iv(v = -2.9..-2.1, x = 0.1..5.0)
        iv_ratio(v = -9.0..0.0, x = 8.0..40.0) iv_ratio(v = -2.9..-2.1, x = 0.1..5.0)
    }
}
