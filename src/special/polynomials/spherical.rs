//! Spherical harmonics. For m ≥ 0, the part in θ is sinᵐ θ times Gegenbauer's polynomial of degree n − m in cos θ, with λ = m + ½.
//!
//! At a high degree the power underflows where the polynomial overflows, so each keeps its exponent apart.

use super::recurrence::{MAX_DEGREE, Recurrence, in_runs, most_rounds};
use crate::{
    formula::{Call, Domain, Operand, Real, branch, detached, repeat, when},
    special::{
        Phase, Wide,
        order::{check_limit, is_order},
    },
};
use burn::Tensor;
use std::f64::consts::{LOG2_E, PI};

/// Up to this degree, plain floats lose only a few ε. The sine and cosine round too, so it is below that of the polynomials.
const LOW_DEGREE: u32 = 14;
/// π as an `f32`, which is just past π, and must still count as the pole.
const SOUTH_POLE: f64 = std::f32::consts::PI as f64;
/// The exponent that stands for a sine of 0. No other factor can make up for it.
const EXPONENT_OF_ZERO: f64 = -1e6;
/// Up to here, the sine and cosine of m·φ need no long reduction.
const MODERATE_ANGLE: f64 = 32_768.0;

/// The spherical harmonic Yₙᵐ(θ, φ) = √((2n + 1)/4π · (n − m)!/(n + m)!) Pₙᵐ(cos θ) exp(imφ), as (real part, imaginary part).
///
/// As in SciPy, `theta` is the polar angle and `phi` the azimuth, Pₙᵐ has the Condon–Shortley phase (−1)ᵐ, and the result is 0
/// where |m| > n. `n` and `m` are whole numbers with gradient 0, and the size of `n` is at most 10,000.
///
/// The angles may be any finite numbers, and the result is even in `theta`. At the poles 0 and π, the gradient is that from
/// between them.
///
/// ```
/// # use burn::prelude::*;
/// // Y₁¹ = −√(3/8π) sin θ exp(iφ).
/// let theta = Tensor::<1>::from_floats([0.5], &Device::flex());
/// let (re, im) = burn_prob::special::sph_harm_y(1, 1, theta, 2.0);
/// let size = -(0.375 / std::f32::consts::PI).sqrt() * 0.5f32.sin();
/// assert!((re.into_scalar::<f32>() - size * 2f32.cos()).abs() < 1e-7);
/// assert!((im.into_scalar::<f32>() - size * 2f32.sin()).abs() < 1e-7);
/// ```
#[doc(alias = "sph_harm", alias = "spherical_harmonic")]
#[track_caller]
pub fn sph_harm_y<const D: usize>(
    n: impl Into<Operand<D>>,
    m: impl Into<Operand<D>>,
    theta: impl Into<Operand<D>>,
    phi: impl Into<Operand<D>>,
) -> (Tensor<D>, Tensor<D>) {
    let (name, n, m) = ("sph_harm_y", n.into(), m.into());
    check_limit(name, &n, MAX_DEGREE.into());
    Domain::Whole.check(name, "n", n.number());
    Domain::Whole.check(name, "m", m.number());
    let call = Call::new(name).input("n", n).input("m", m).input("theta", theta).input("phi", phi);
    call.map(|[n, m, theta, phi]| <[Real; 2]>::from(n.sph_harm_y(m, theta, phi))).into()
}

impl Real {
    /// The spherical harmonic of degree `self`, as (real part, imaginary part). See [`sph_harm_y`].
    pub fn sph_harm_y(
        self,
        m: impl Into<Real>,
        theta: impl Into<Real>,
        phi: impl Into<Real>,
    ) -> (Real, Real) {
        let (n, m, theta, phi) = (self.steady(), m.into().steady(), theta.into(), phi.into());
        let are_whole = is_order(n, Domain::Whole, MAX_DEGREE.into()) & Domain::Whole.holds(m);
        let is_known = |angle: Real| angle.is_finite() & angle.exactly().is_held();
        let (is_valid, exists) =
            (are_whole & is_known(theta) & is_known(phi), are_whole & m.abs().less_equal(n));
        let [n, m] = [n, m].map(|index| exists.select(index, 0.0));
        let size = m.greater(0.0).select(m.minus_one_to_it(), 1.0) * polar(n, m.abs(), theta);
        let (sin, cos) = azimuthal(m, phi);
        [cos, sin].map(|wave| exists.select(size * wave, 0.0).nan_unless(is_valid)).into()
    }
}

/// The sine and cosine of the exact product m·φ.
fn azimuthal(m: Real, phi: Real) -> (Real, Real) {
    let wrapped = || {
        let Phase(angle) = Phase::of(phi);
        [angle.high, angle.low()]
    };
    let [high, low] = when((m * phi).abs().greater(MODERATE_ANGLE), wrapped, [phi, 0.0.into()]);
    Phase(Wide::new(high, low) * m).sin_cos_from(Phase(0.0.into()), 1.0)
}

fn exponent_of(x: Real) -> Real {
    (x.steady().ln() * LOG2_E).round()
}

/// The harmonic at φ = 0, without its phase, for 0 ≤ m ≤ n.
fn polar(n: Real, m: Real, theta: Real) -> Real {
    let point @ [sin, _] = theta.wide_sin_cos();
    let value =
        branch(n.less_equal(LOW_DEGREE), || polar_at_low(n, m, point), || polar_at_any(n, m, theta, point));
    let is_just_past = sin.high.less(0.0) & theta.greater(0.0) & theta.less_equal(SOUTH_POLE);
    is_just_past.select(m.minus_one_to_it(), 1.0) * value
}

/// In plain floats, and with no loop. [`SinePower::new`] has the product.
fn polar_at_low(n: Real, m: Real, [sin, cos]: [Wide; 2]) -> Real {
    // The power is kept this much too large, so that it underflows no sooner than the result.
    const LIFT: f64 = (1u64 << 40) as f64;
    let (x, square_less_one) = (cos.value(), -(sin * sin).value());
    let [p, q] = Recurrence::Gegenbauer { x, square_less_one, twice_lambda: 2.0 * m + 1.0 }
        .unrolled(n - m, LOW_DEGREE);
    let (size, first) = (sin.high * sin.high.side_of_zero(), [(2.0 * n + 1.0) / (4.0 * PI), LIFT.into()]);
    let [square, power] = in_runs(m + 1.0, LOW_DEGREE + 1, first, |[square, power], k| {
        let ratio = f64::from(2 * k - 1).powi(2) / (n * (n + 1.0) - k * (k - 1));
        [(square, ratio), (power, size)].map(|(product, factor)| m.less(k).select(product, product * factor))
    });
    square.sqrt() * p.detach().with_partial(x, |_| q) * power * LIFT.recip()
}

fn polar_at_any(n: Real, m: Real, theta: Real, [sin, cos]: [Wide; 2]) -> Real {
    let side = sin.high.side_of_zero();
    let (size, square_less_one) = (sin.scaled(side), -(sin * sin));
    let recurrence = Recurrence::Gegenbauer { x: cos, square_less_one, twice_lambda: 2.0 * m + 1.0 };
    let ([p, q], exponent) = recurrence.compensated(n - m);
    // With the polynomial at most near 1, the other factor underflows no sooner than their product.
    let excess = exponent_of(p.high.abs() + q.high.abs());
    let [p, q] = [p, q].map(|part| part.scaled((-excess).power_of_two()));
    let power = SinePower::new(n, m, size, exponent + excess);

    detached(|| power.value() * p.high).with_partial(theta, |_| {
        // The two terms cancel beside a turning point.
        let lowered = power.lowered().value() * (side * (cos * p * m + square_less_one * q).value());
        m.equal(0.0).select(-(power.value() * q.high) * sin.high, lowered)
    })
}

/// A constant times a power of |sin θ|, as `factor` · 2^(`exponent` + `power` · `sine_exponent`).
#[derive(Clone, Copy)]
struct SinePower {
    factor: Real,
    exponent: Real,
    power: Real,
    /// It carries the derivatives, and is `sine_digits` · 2^`sine_exponent`.
    sine: Real,
    sine_digits: Real,
    sine_exponent: Real,
}

impl SinePower {
    /// 2^`exponent` √((2n + 1)/4π · (n − m)!/(n + m)!) (2m − 1)!! |sin θ|ᵐ. The square of all but the first two factors is the
    /// product of ((2k − 1) sin θ)²/((n + k)(n + 1 − k)), over k from 1 to m.
    fn new(n: Real, m: Real, sine: Wide, exponent: Real) -> Self {
        const SHIFT: i32 = 30;
        let is_positive = sine.high.greater(0.0);
        let sine_exponent = is_positive.select(exponent_of(sine.high), EXPONENT_OF_ZERO);
        // In two halves, since the sine may be subnormal.
        let half = (0.5 * sine_exponent).round();
        let digits = Wide::new(sine.high.steady(), sine.low()).scaled((-half).power_of_two());
        let digits = Wide::select(is_positive, digits.scaled((half - sine_exponent).power_of_two()), 1.0);

        let step = |[high, low, exponent, k]: [Real; 4]| {
            let (is_large, is_small) = (high.greater(2f64.powi(SHIFT)), high.less(2f64.powi(-SHIFT)));
            let shift = is_large.select(SHIFT, is_small.select(-SHIFT, 0.0));
            let root = digits * (2.0 * k - 1.0);
            let ratio = (root * root).over(n + k).over(n + 1.0 - k);
            let square = Wide::new(high, low).scaled((-shift).power_of_two()) * ratio;
            ([square.high, square.low(), exponent + 0.5 * shift, k + 1.0], k.less(m))
        };
        let first = [1.0, 0.0, 0.0, 1.0].map(Real::from);
        let [high, low, own, _] = when(m.greater(0.0), || repeat(most_rounds(m), first, step), first);
        let factor = ((high + low) * ((2.0 * n + 1.0) / (4.0 * PI))).sqrt();
        Self {
            factor,
            exponent: exponent + own,
            power: m,
            sine: sine.high,
            sine_digits: digits.high,
            sine_exponent,
        }
    }

    /// Over the sine, which may be 0.
    fn lowered(self) -> Self {
        Self { factor: self.factor / self.sine_digits, power: self.power - 1.0, ..self }
    }

    fn value(self) -> Real {
        let value = self.factor.times_power_of_two(self.exponent + self.power * self.sine_exponent);
        value.with_partial(self.sine, |_| self.power.mul_or_zero(self.lowered().value()))
    }
}
