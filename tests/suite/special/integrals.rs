//! Exponential, trigonometric and Fresnel integrals, and the dilogarithm.

use crate::{elementwise::*, support::*};
use burn::prelude::*;
use burn_prob::{
    formula::{Real, map},
    special::*,
};
use std::f64::consts::{FRAC_PI_2, LN_2, PI};

#[test]
fn the_exponential_integrals_keep_their_recurrence() {
    for x in [spread(0.0, 3.0, 0), spread(0.0, 60.0, 1)] {
        assert_identity(expi(-x.clone()), -exp1(&x), 0.0, 0.0);
        assert_identity(expn(1, &x), exp1(&x), 0.0, 4.0);
        for n in [spread(0.0, 30.0, 2).floor(), spread(0.0, 30.0, 3).exp().floor()] {
            let sum = n.clone() * expn(n.clone() + 1.0, &x) + x.clone() * expn(&n, &x);
            assert_identity(sum, (-x.clone()).exp(), 0.0, 8.0);
        }
    }
}

#[test]
fn the_dilogarithm_keeps_its_functional_equations() {
    // Euler's reflection, and Li₂(z) + Li₂(−z) = Li₂(z²)/2.
    let x = spread(0.0, 1.0, 0);
    let y = -x.clone() + 1.0;
    assert_identity(spence(&x) + spence(&y), -x.clone().log() * y.clone().log() + PI * PI / 6.0, 0.0, 4.0);
    assert_identity(spence(y) + spence(x.clone() + 1.0), spence(-x.square() + 1.0) / 2.0, 1.0, 3.0);
    let x = spread(1.0, 30.0, 1);
    assert_identity(spence(&x) + spence(x.clone().recip()), x.log().square() / -2.0, 1.0, 8.0);
}

#[test]
fn the_waves_have_their_symmetries() {
    let x = spread(0.0, 9.0, 0);
    let ((si, ci), (s, c)) = (sici(&x), fresnel(&x));
    let (left_sici, left_fresnel) = (sici(-x.clone()), fresnel(-x));
    for (left, right) in [(left_sici.0, -si), (left_sici.1, ci), (left_fresnel.0, -s), (left_fresnel.1, -c)] {
        assert_same(&read(left), &read(right));
    }
}

#[test]
fn gradients_at_the_ends_are_the_limits() {
    let device = &Device::flex();
    check_cases(device, |[x]| expi(x), &[([0.0], &[-INF, INF]), ([INF], &[INF, INF]), ([-INF], &[0.0, 0.0])]);
    check_cases(
        device,
        |[x]| exp1(x),
        &[([-0.0], &[INF, -INF]), ([INF], &[0.0, 0.0]), ([-1.0], &[NAN, NAN])],
    );
    check_cases(
        device,
        |[n, x]| expn(n, x),
        &[
            ([0.0, 0.0], &[INF, 0.0, -INF]),
            ([2.0, 0.0], &[1.0, 0.0, -INF]),
            ([3.0, 0.0], &[0.5, 0.0, -1.0]),
            ([1e30, 0.0], &[1e-30, 0.0, -1e-30]),
            ([3.0, INF], &[0.0, 0.0, 0.0]),
        ],
    );
    check_cases(device, |[x]| sici(x).0, &[([0.0], &[0.0, 1.0]), ([-INF], &[-FRAC_PI_2, 0.0])]);
    check_cases(device, |[x]| sici(x).1, &[([0.0], &[-INF, INF]), ([INF], &[0.0, 0.0])]);
    check_cases(device, |[x]| fresnel(x).0, &[([0.0], &[0.0, 0.0]), ([INF], &[0.5, 0.0])]);
    check_cases(
        device,
        |[x]| fresnel(x).1,
        &[([0.0], &[0.0, 1.0]), ([1e30], &[0.5, 1.0]), ([INF], &[0.5, 0.0])],
    );
    check_cases(
        device,
        |[x]| spence(x),
        &[
            ([0.0], &[PI * PI / 6.0, -INF]),
            ([1.0], &[0.0, -1.0]),
            ([2.0], &[-PI * PI / 12.0, -LN_2]),
            ([INF], &[-INF, 0.0]),
        ],
    );
}

#[test]
fn an_order_may_be_an_integer_and_must_be_whole() {
    let orders = [0, 1, 7, 50_000_001, i64::MAX];
    let floats = single(&orders.map(|n| n as f64), &Device::flex());
    for x in [0.5, 4.0] {
        assert_same(&read(expn(integers(&orders), x)), &read(expn(&floats, x)));
    }
    assert_same(&read(expn(single(&[1.5, -1.0, INF], &Device::flex()), 1.0)), &[NAN; 3]);
    assert_panics("expn: `n` must be a whole number, at least 0, found 1.5", || expn::<1>(1.5, 1.0));
    assert_panics("spence: `x` must be at least 0, found -1", || spence::<1>(-1.0));
}

#[test]
fn the_phase_of_an_integer_has_all_of_its_digits() {
    let whole = [16_777_217, 50_000_001, -50_000_002, (1 << 52) + (1 << 26) + 1];
    // To within rounding, Ci is sin(x)/x out here.
    for (found, x) in read(sici(integers(&whole)).1).into_iter().zip(whole) {
        assert_within(&[found * x as f64], &[(x as f64).sin()], 5e-7);
    }
}

/// One result of a pair, under a name of its own.
trait Parts {
    fn si(self) -> Real;
    fn ci(self) -> Real;
    fn fresnel_s(self) -> Real;
    fn fresnel_c(self) -> Real;
}

impl Parts for Real {
    fn si(self) -> Real {
        self.sici().0
    }

    fn ci(self) -> Real {
        self.sici().1
    }

    fn fresnel_s(self) -> Real {
        self.fresnel().0
    }

    fn fresnel_c(self) -> Real {
        self.fresnel().1
    }
}

#[test]
fn forward_mode_nests() {
    second_derivatives! {
        expi(x = -9.0..40.0) exp1(x = 0.01..9.0) spence(x = 0.01..12.0) spence(x = 0.98..1.02)
        si(x = -9.0..9.0) si(x = -0.2..0.2) ci(x = -9.0..9.0) fresnel_s(x = -5.0..5.0) fresnel_c(x = -5.0..5.0)
    }
}

#[test]
fn the_second_derivative_of_expn_is_two_orders_down() {
    let (n, x) = (spread(2.0, 12.0, 0).floor(), spread(0.0, 5.0, 1));
    let curvature = |[n, x]: [Real; 2]| slope(|x| slope(|x| n.expn(x), x), x);
    assert_identity(map(curvature, [(&n).into(), (&x).into()]), expn(n - 2.0, &x), 0.0, 0.0);
    // Below order 2 it is elementary.
    let r = x.clone().recip();
    let e0 = (-x.clone()).exp() * r.clone();
    assert_identity(map(curvature, [1.into(), (&x).into()]), e0.clone() * (r.clone() + 1.0), 0.0, 4.0);
    assert_identity(map(curvature, [0.into(), x.into()]), e0 * (r.clone() * (r + 1.0) * 2.0 + 1.0), 0.0, 6.0);
}
