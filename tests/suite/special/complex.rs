//! Functions of a complex argument.

use crate::{elementwise::*, support::*};
use burn::{prelude::*, tensor::DType};
use burn_prob::{
    formula::{self, Real, jvp},
    special::*,
};
use std::f64::consts::{FRAC_2_SQRT_PI, PI};

type Pair = (Real, Real);

/// The derivative of this order along the real axis, by nested forward mode.
fn derivative(f: fn(Pair) -> Pair, order: u32, [x, y]: [Real; 2]) -> [Real; 2] {
    match order {
        0 => f((x, y)).into(),
        _ => jvp(|z| derivative(f, order - 1, z), [x, y], [1.0.into(), 0.0.into()]).1,
    }
}

#[test]
fn wofz_on_the_axes_is_made_of_the_real_functions() {
    let x = spread(-26.0, 26.0, 0);
    let (re, im) = wofz((&x, 0.0));
    assert_identity(re, (-x.clone() * x.clone()).exp(), 0.0, 4.0);
    assert_identity(im, dawsn(&x) * FRAC_2_SQRT_PI, 0.0, 8.0);
    let (re, im) = wofz((0.0, &x));
    assert_identity(re, erfcx(&x), 0.0, 6.0);
    assert_same(&read(im), &read(x.zeros_like()));
}

#[test]
fn the_voigt_profile_has_unit_mass() {
    // With x = sinh t, the Lorentzian wings fall exponentially, and the trapezoidal rule is exact.
    let t = vector(&Vec::from_iter((-800..=800).map(|k| f64::from(k) / 20.0)), &Device::flex(), DType::F64);
    for width in [0.0, 1e-9, 0.3, 4.0, 50.0] {
        let mass = (wofz((t.clone().sinh(), width)).0 * t.clone().cosh()).sum() / (20.0 * PI.sqrt());
        assert_close(&read(mass), &[1.0], 1e-14);
    }
}

#[test]
fn wofz_is_nan_where_its_phase_is_unknown() {
    let device = Device::flex();
    let (x, y) = (single(&[1e19, 2e19, 1.0, 3e38, 0.0], &device), [-1e19, -2e19, -3e38, -2e38, -3e38]);
    let (re, im) = wofz((x, single(&y, &device)));
    let size = read((re.clone() * re + im.clone() * im).sqrt());
    assert_within(&[size[0], size[3]], &[2.0, 0.0], 1e-6);
    assert_same(&[size[1], size[2], size[4]], &[f64::NAN, f64::NAN, INF]);

    let n = Tensor::<1, Int>::from_data([1 << 24, (1 << 24) + 1], &device);
    assert_eq!(are_nan(wofz((&n, -n.clone())).0), [false, true]);
    assert_eq!(are_nan(wofz((&n, &n)).0), [false, false]);
}

#[test]
fn loggamma_keeps_its_recurrence_with_no_jump_of_branch() {
    let x = spread(-30.0, 30.0, 0);
    for y in [spread(-12.0, 12.0, 1), spread(-0.1, 0.1, 2), x.zeros_like(), -x.zeros_like()] {
        let ((re, im), next) = (loggamma((&x, &y)), loggamma((x.clone() + 1.0, &y)));
        let [ln, angle] =
            formula::map(|[x, y]| [0.5 * (x * x + y * y).ln(), y.atan2(x)], [(&x).into(), y.into()]);
        assert_identity(re + ln, next.0, 8.0, 8.0);
        assert_identity(im + angle, next.1, 8.0, 8.0);
    }
}

#[test]
fn loggamma_beside_the_real_axis_is_made_of_the_real_functions() {
    let (x, tiny) = (spread(0.0, 12.0, 0), 2f64.powi(-600));
    let (re, im) = loggamma((&x, tiny));
    assert_identity(re, lgamma(&x), 0.0, 8.0);
    assert_identity(im / tiny, digamma(&x), 0.0, 8.0);
    for side in [1.0, -1.0] {
        let (re, im) = loggamma((-x.clone(), side * 0.0));
        assert_identity(re, lgamma(-x.clone()), 4.0, 4.0);
        assert_identity(im, x.clone().ceil() * (-side * PI), 0.0, 2.0);
    }
}

/// Each derivative is the difference quotient of the one before, across the direction in which it was taken.
macro_rules! check_higher_derivatives {
    ($name:ident, $x:expr, $y:expr) => {
        for order in [1, 2] {
            let at = |order: u32, step: f64| {
                let inputs = [$x.into(), ($y + step).into()];
                formula::map_with(|z, order: &u32| derivative(Real::$name, *order, z), inputs, order)
                    .map(read)
            };
            let step = 2f64.powi(-19);
            let (above, below, next) = (at(order, step), at(order, -step), at(order + 1, 0.0));
            for i in 0..next[0].len() {
                let [re, im] = [0, 1].map(|part| (above[part][i] - below[part][i]) / (2.0 * step));
                let error = (next[0][i] - im).hypot(next[1][i] + re);
                assert!(error <= 1e-6 * re.hypot(im).max(1e-2), "order {order}, element {i}: {error:e}");
            }
        }
    };
}

#[test]
fn second_and_third_derivatives_follow_cauchy_and_riemann() {
    check_higher_derivatives!(wofz, spread(-6.0, 6.0, 0), spread(-3.0, 6.0, 1));
    check_higher_derivatives!(loggamma, spread(-12.0, 12.0, 0), spread(-9.0, 9.0, 1));
}

#[test]
fn higher_derivatives_of_loggamma_on_the_real_axis_are_polygamma() {
    let x = spread(-12.0, 12.0, 0);
    let [second, third] = formula::map(
        |[x, y]| [2, 3].map(|n| derivative(Real::loggamma, n, [x, y])[0]),
        [(&x).into(), 0.0.into()],
    );
    assert_close(&read(second), &read(polygamma(1, &x)), 1e-12);
    assert_close(&read(third), &read(polygamma(2, &x)), 1e-9);
}
