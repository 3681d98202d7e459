//! Identities of the modified Bessel functions of any order.

use crate::{elementwise::*, support::*};
use burn::{prelude::*, tensor::DType};
use burn_prob::{
    formula::{self, Real, jvp},
    special::*,
};
use std::f64::consts::{FRAC_PI_2, LN_2, PI};

on_devices!(
    the_second_kind_has_its_limits,
    negative_orders_have_their_limits,
    a_vast_order_keeps_its_digits_where_the_kinds_cross
);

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

/// The values here and in the next test are from four terms of DLMF 10.41.3 and 10.41.4, in 150 digits.
fn a_vast_order_keeps_its_digits_where_the_kinds_cross(device: &Device) {
    check_cases(
        device,
        |[v, x]| log_iv(v, x),
        &[
            ([1e7, 6_627_434.5], &[-8.514_181_139]),
            ([-8_000_000.5, 5_301_946.5], &[-6.110_333_077]),
            ([-999_999_995_904.0, 662_743_416_832.0], &[342.530_190_4]),
        ],
    );
}

#[test]
fn the_last_negative_orders_that_are_not_whole_keep_their_digits() {
    let at = |x: f64| vector(&[x], &Device::flex(), DType::F64);
    let v = -4e15 - 0.5;
    assert_close(&read(ive(v, at(1_790_972_818_777_208.5))), &[5.658_881_901_367_987e-4], 2e-15);
    assert_close(&read(iv_ratio(v, at(2_650_973_677_396_725.5))), &[-0.273_875_726_449_482_55], 2e-15);

    // The Wronskian, in logarithms that are both small.
    let x = at(2_650_973_677_396_728.5);
    let product = (iv_ratio(-v, &x) + kv_ratio(-v, &x)) * x.clone();
    assert_identity(log_iv(-v, &x) + log_kv(v, &x), -product.log(), 0.0, 2.0);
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
fn the_ratio_keeps_its_digits_beside_minus_a_half_at_the_least_arguments() {
    for (dtype, least) in [(DType::F32, -149), (DType::F64, -1074)] {
        let orders = [-0.5, -0.5 - 2f64.powi(-20), -0.5 + 2f64.powi(-20), -0.5625, -0.46875];
        let arguments =
            [0, 10, 25, 45].map(|bits| 2f64.powi(least / 2) * 2f64.powi(least - least / 2 + bits));
        let inputs = columns(&combinations(&[&orders, &arguments]), 2, &Device::flex(), dtype);
        let found = with_gradients(&inputs, |x| kv_ratio(&x[0], &x[1]));
        // Beside 0 it is Γ(v + 1)/Γ(−v) · (2/x)²ᵛ⁺¹.
        let [v, x] = [0, 1].map(|i| inputs[i].clone().cast(DType::F64));
        let (above, power, ln) = (v.clone() + 1.0, v.clone() * 2.0 + 1.0, -x.clone().log() + LN_2);
        let value = gamma(&above) / gamma(-v.clone()) * (power.clone() * ln.clone()).exp();
        let in_order = value.clone() * (digamma(above) + digamma(-v) + ln * 2.0);
        for (found, expected) in found.iter().zip([value.clone(), in_order, -value * power / x]) {
            assert_close(found, &read(expected.cast(dtype)), (8.0 * epsilon(dtype)).max(5e-14));
        }
    }
}

#[test]
fn whole_orders_have_their_curvature_at_zero() {
    fn slope(f: impl FnOnce(Real) -> Real, x: Real) -> Real {
        jvp(|[x]| f(x), [x], [1.0.into()]).1
    }
    let v = single(&[0.0, 1.0, 2.0, -2.0, 3.0], &Device::flex());
    let second = formula::map(|[v, x]| slope(|x| slope(|x| v.ive(x), x), x), [v.into(), 0.0.into()]);
    assert_close(&read(second), &[1.5, -1.0, 0.25, 0.25, 0.0], 1e-6);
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
