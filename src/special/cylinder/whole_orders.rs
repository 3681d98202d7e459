//! Bessel functions of the first kind and of whole order, cylindrical and spherical.

use super::{
    first_orders::FAR,
    kind::Kind,
    low_orders::{LOW, of_low_order},
    recurrence::by_recurrence,
    series::by_series,
};
use crate::{
    formula::{Domain, Operand, Real, branch, precision},
    special::{
        apply,
        order::{check_limit, is_order},
        wave::Wave,
    },
};
use burn::Tensor;

/// The phase has a term of the size of the order, which a pair of `f32`s holds to ε up to here.
const MAX_ORDER: f64 = 1e6;

/// Jₙ(x) = (1/π) ∫ cos(nt − x sin t) dt over t from 0 to π, for any real `x`: the Bessel function of the first kind.
///
/// `n` is a whole number from −10⁶ to 10⁶, with gradient 0. For |x| > |n| the function oscillates, and its error is a few ε
/// of the envelope √(Jₙ² + Yₙ²). It is 0 at ±∞.
///
/// ```
/// # use burn::prelude::*;
/// let n = Tensor::<1, Int>::from_data([2, -3], &Device::flex());
/// let y: Vec<f32> = burn_prob::special::jv(n, 5.0).into_data().iter().collect();
/// assert!((y[0] - 0.046_565_12).abs() < 1e-7 && (y[1] + 0.364_831_23).abs() < 1e-7);
/// ```
#[doc(alias = "jn", alias = "bessel_jn", alias = "besselj")]
#[track_caller]
pub fn jv<const D: usize>(n: impl Into<Operand<D>>, x: impl Into<Operand<D>>) -> Tensor<D> {
    apply("jv", arguments("jv", Domain::Whole, n.into(), x.into()), |[n, x]| n.jv(x))
}

/// jₙ(x) = (−x)ⁿ (x⁻¹ d/dx)ⁿ (sin x/x), for any real `x`: the spherical Bessel function of the first kind.
///
/// `n` is a whole number from 0 to 10⁶, with gradient 0. For x > 0 it is √(π/(2x)) times J of order n + 1/2, and its
/// error is as for [`jv`]. It is 0 at ±∞.
///
/// ```
/// // j₁(x) = sin x/x² − cos x/x.
/// let y: f32 = burn_prob::special::spherical_jn::<1>(1, std::f64::consts::PI).into_scalar();
/// assert!((y - std::f32::consts::FRAC_1_PI).abs() < 1e-7);
/// ```
#[doc(alias = "spherical_bessel_j0", alias = "sph_bessel")]
#[track_caller]
pub fn spherical_jn<const D: usize>(n: impl Into<Operand<D>>, x: impl Into<Operand<D>>) -> Tensor<D> {
    let arguments = arguments("spherical_jn", Domain::Count, n.into(), x.into());
    if arguments[0].2.number() == Some(0.0) {
        return apply("spherical_jn", arguments, |[_, x]| spherical_j0(x));
    }
    apply("spherical_jn", arguments, |[n, x]| n.spherical_jn(x))
}

#[track_caller]
fn arguments<const D: usize>(
    function: &str,
    orders: Domain,
    n: Operand<D>,
    x: Operand<D>,
) -> [(&'static str, Domain, Operand<D>); 2] {
    check_limit(function, &n, MAX_ORDER);
    [("n", orders, n), ("x", Domain::Anything, x)]
}

/// sin x/x, which needs no loop.
fn spherical_j0(x: Real) -> Real {
    let (size, Wave { sin, cos }) = (x.steady().abs(), Wave::of_size(x));
    let is_infinite = size.equal(f64::INFINITY);
    let value = size.equal(0.0).select(1.0, is_infinite.select(0.0, sin / size));
    value.with_partial(x, |x| {
        // The derivative's two terms cancel beside 0.
        let mut coefficients = vec![-1.0 / 3.0];
        for k in 1..precision().pick(7, 12) {
            coefficients.push(-coefficients[k - 1] / (2 * k * (2 * k + 3)) as f64);
        }
        let near = x.steady() * (size * size).polynomial(&coefficients);
        let slope = size.less(FAR).select(near, is_infinite.select(0.0, (cos - value) / x.steady()));
        with_curvature(Kind::Spherical, 0.0.into(), x, slope)
    })
}

/// The function and its derivative, with no derivatives of their own.
fn value_and_slope(kind: Kind, n: Real, x: Real) -> [Real; 2] {
    let (side, size, order) = (x.steady().side_of_zero(), x.steady().abs(), n.abs());
    let wave = Wave::of_size(x);
    let far = || by_recurrence(kind, order, x.steady().exactly().wide().scaled(side), wave);
    let [value, slope] = branch(
        order.less_equal(LOW as f64) & size.greater_equal(FAR),
        || of_low_order(kind, order, size, wave),
        || branch(size.less(FAR), || by_series(kind, order, size), far),
    );
    // J₋ₙ(x) = Jₙ(−x) = (−1)ⁿ Jₙ(x).
    let sign = (n * side).less(0.0).select(n.minus_one_to_it(), 1.0);
    [sign * value, sign * side * slope].map(|part| size.equal(f64::INFINITY).select(0.0, part))
}

/// Gives a derivative its own, from the neighbouring orders (DLMF 10.6.1 and 10.51.1). Bessel's equation would divide by x.
fn with_curvature(kind: Kind, n: Real, x: Real, slope: Real) -> Real {
    slope.with_partial(x, |x| {
        let [below, above] =
            [n - 1.0, n + 1.0].map(|n| with_curvature(kind, n, x, value_and_slope(kind, n, x)[1]));
        match kind {
            Kind::Cylindrical => 0.5 * (below - above),
            Kind::Spherical => (n * below - (n + 1.0) * above) / (2.0 * n + 1.0),
        }
    })
}

fn of_whole_order(kind: Kind, orders: Domain, n: Real, x: Real) -> Real {
    let valid = is_order(n.steady(), orders, MAX_ORDER);
    let n = valid.select(n.steady(), 0.0);
    let [value, slope] = value_and_slope(kind, n, x);
    value.with_partial(x, |x| with_curvature(kind, n, x, slope)).nan_unless(valid)
}

impl Real {
    /// Jₙ(`x`), of the order n = `self`. See [`jv`].
    pub fn jv(self, x: impl Into<Real>) -> Self {
        of_whole_order(Kind::Cylindrical, Domain::Whole, self, x.into())
    }

    /// jₙ(`x`), of the order n = `self`. See [`spherical_jn`].
    pub fn spherical_jn(self, x: impl Into<Real>) -> Self {
        of_whole_order(Kind::Spherical, Domain::Count, self, x.into())
    }
}
