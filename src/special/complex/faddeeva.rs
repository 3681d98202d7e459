//! The Faddeeva function.
//!
//! Away from 0, it is computed as a rational function plus a multiple of exp(−z²). The first is imaginary on the real axis, so
//! its real part has Im z as a factor, and the Gaussian that is left there is never the difference of larger terms.

use super::number::{Complex, Parts, pack, unpack};
use crate::{
    formula::{Call, Operand, Real, branch, epsilon, precision, when},
    special::{Wide, coefficients as table, sinc::Turns, wave::Wave},
};
use burn::Tensor;
use std::f64::consts::{FRAC_2_SQRT_PI, PI, TAU};

/// From here on, exp(−x²) is 0, and the asymptotic series is short.
const FAR: f64 = 32.0;

/// The Faddeeva function w(z) = exp(−z²) erfc(−iz), for any complex z, given as (real part, imaginary part).
///
/// Where Im z ≥ 0, each part has its own relative accuracy, however small it is beside the other. The real part there
/// is the Voigt profile: with z = (x + iγ)/(σ√2), it is σ√(2π) times the density of a normal plus a Cauchy variable.
///
/// Where Im z < 0, w(z) = 2 exp(−z²) − w(−z), and the error is relative to the greater of these terms. The first has the
/// phase 2 Re z Im z. If that term counts, the result is NaN where the phase overflows, or where a part is an integer
/// that the float type does not hold.
///
/// ```
/// # use burn::prelude::*;
/// // Far out, all that is left of the Voigt profile is the Lorentzian y/(√π x²).
/// let x = Tensor::<1>::from_floats([1e4], &Device::flex());
/// let (re, im) = burn_prob::special::wofz((x, 1e-6));
/// assert!((re.into_scalar::<f32>() / 5.641_896e-15 - 1.0).abs() < 1e-6);
/// assert!((im.into_scalar::<f32>() / 5.641_896e-5 - 1.0).abs() < 1e-6);
/// ```
#[doc(alias = "faddeeva", alias = "voigt", alias = "voigt_profile")]
#[track_caller]
pub fn wofz<const D: usize>(z: (impl Into<Operand<D>>, impl Into<Operand<D>>)) -> (Tensor<D>, Tensor<D>) {
    let call = Call::new("wofz").input("z.0", z.0).input("z.1", z.1);
    call.map(|[x, y]| <[Real; 2]>::from(Real::wofz((x, y)))).into()
}

impl Real {
    /// The Faddeeva function, on a (real part, imaginary part) pair. See [`wofz`].
    pub fn wofz((x, y): (Real, Real)) -> (Real, Real) {
        let z = Complex::new(x, y);
        // Down to this depth, exp(−z²) times 4z does not overflow.
        let is_near = x.abs().less(FAR) & y.less(FAR) & y.greater(-precision().pick(9.0, 26.0));
        let plain = z.map(Real::detach);
        let (value, slope) = unpack(branch(is_near, || trapezoidal(plain), || asymptotic(plain)));
        // Beside 0, the rule and its residue cancel in the imaginary part.
        let [re, im] = when(plain.squared_norm().less(0.25), || maclaurin(plain), [value.re, value.im]);
        let parts = pack(Complex::new(re, im), slope);
        let is_known = (x.exactly().is_held() & y.exactly().is_held()) | (-y).less(x.abs());
        let w = with_derivatives(z, parts, 0).map(|part| part.nan_unless(is_known));
        (w.re, w.im)
    }
}

/// The derivative of this order. From the second on, w⁽ⁿ⁾ = −2z w⁽ⁿ⁻¹⁾ − 2(n − 1) w⁽ⁿ⁻²⁾ (DLMF 7.10.3).
fn with_derivatives(z: Complex, parts: Parts, order: u32) -> Complex {
    let ((value, slope), of) = (unpack(parts), |order| with_derivatives(z, parts, order));
    match order {
        0 => value.with_slope(z, || of(1)),
        1 => slope.with_slope(z, || of(2)),
        _ => (z.mul_or_zero(of(order - 1)) + of(order - 2).scaled(order - 1)).scaled(-2.0),
    }
}

fn plus(parts: Parts, others: Parts) -> Parts {
    std::array::from_fn(|i| parts[i] + others[i])
}

/// Σ (iz)ⁿ/Γ(n/2 + 1), for |z| ≤ 1/2 (DLMF 7.6.3).
fn maclaurin(z: Complex) -> [Real; 2] {
    let mut terms = vec![1.0, FRAC_2_SQRT_PI];
    for n in 2..precision().pick(16, 27) {
        terms.push(2.0 * terms[n - 2] / n as f64);
    }
    let sum = z.times_i().polynomial(&terms);
    [sum.re, sum.im]
}

/// The trapezoidal rule for w = (i/π) ∫ exp(−t²)/(z − t) dt, with the residue of the pole at t = z (Matta and Reichel,
/// 1971). The nodes are the whole or the half multiples of h, whichever keep h/4 from Re z (Hunter and Regan, 1972).
///
/// w′ is the same integral of −2t exp(−t²), in which nothing cancels for large z.
fn trapezoidal(z: Complex) -> Parts {
    let (Complex { re: x, im: y }, step) = (z, table::FADDEEVA_STEP.of(precision())[0]);
    let halves = (x * (2.0 / step)).round();
    let takes_halves = halves.minus_one_to_it().greater(0.0);
    let (across, up) = (Wide::from(x) * x - Wide::from(y) * y, 2.0 * x * y);

    // The nodes ±t give c/(z² − t²). Each sum is over |z² − t²|², and the last two have the factor Re z² − t².
    let terms = table::FADDEEVA_WEIGHTS.of(precision()).chunks(2).enumerate().rev().map(|(k, weights)| {
        let [whole, half] = [0.0, 0.5].map(|offset| ((k as f64 + offset) * step).powi(2));
        let square = takes_halves.select(half, whole);
        let gap = (across.high - square).rounded() + across.low();
        let term = takes_halves.select(weights[1], weights[0]) / (gap * gap + up * up);
        [term, term * square, term * gap, term * square * gap]
    });
    let [sum, moment, with_gap, moment_with_gap] = terms.reduce(plus).expect("the rule has nodes");
    let value = Complex::new(y * (z.squared_norm() * sum + moment), x * (with_gap + 2.0 * (y * y) * sum));
    let rule = pack(value, Complex::new(up * moment, moment_with_gap).scaled(-2.0));

    let with_residue = || {
        let offset = (x - halves * (0.5 * step)).rounded();
        let (factor, [sin, cos]) =
            (residue_factor(offset, y, step), (Wide::from(4.0 * x) * y).half_sin_cos());
        let size = (-across.high).exp();
        let residue = (factor * Complex::new(cos, -sin)).scaled(size - size * across.low());
        plus(rule, pack(residue, (z * residue).scaled(-2.0)))
    };
    // Above π/h the rule needs no residue. Nor does it in the wings, unless z is almost real.
    let is_faint = across.high.greater(-3.0 * epsilon().ln()) & y.abs().greater(epsilon());
    when(y.less(PI / step) & !is_faint, with_residue, rule)
}

/// 1 + i tan(π (`offset` + iy)/h), for an offset of at most h/4. It goes from 2 far below the axis to 0 far above.
fn residue_factor(offset: Real, y: Real, step: f64) -> Complex {
    let turns = Turns { sign: 1.0.into(), rest: offset * (2.0 / step) };
    let (cos, decay) = (turns.cos(), (y.abs() * (-TAU / step)).exp());
    let (above, below) = (decay * (decay + cos), 1.0 + decay * cos);
    Complex::new(y.less(0.0).select(below, above), PI * turns.sin_over_pi() * decay)
        .scaled(2.0 / (above + below))
}

/// The asymptotic series in 1/z² (DLMF 7.12.1), and 2 exp(−z²) where that counts.
fn asymptotic(z: Complex) -> Parts {
    let (width, depth) = (z.re.abs(), -z.im);
    let is_infinite = (0.5 * width + 0.5 * depth.abs()).equal(f64::INFINITY);
    let inverse = z.recip().map(|part| is_infinite.select(0.0, part));
    let square = inverse * inverse;
    // Below the axis z may be nearer. There these terms are enough wherever exp(−z²) does not hide them.
    let mut terms = vec![0.5 * FRAC_2_SQRT_PI];
    for k in 0..precision().pick(4, 7) {
        terms.push(terms[k] * (k as f64 + 0.5));
    }
    let slopes = Vec::from_iter(terms[1..].iter().map(|term| -2.0 * term));
    terms.pop();
    let series = pack(
        (inverse * square.polynomial(&terms)).times_i(),
        (square * square.polynomial(&slopes)).times_i(),
    );
    let is_faint = ((depth - width) * (depth + width)).less(2.0 * precision().min_positive().ln());
    when(depth.greater(0.0) & !is_faint, || plus(series, twice_gaussian(z)), series)
}

/// 2 exp(−z²) and its derivative, from the exact exponent and phase. A part may be finite though the modulus is not.
fn twice_gaussian(z: Complex) -> Parts {
    let Complex { re: x, im: y } = z;
    let [near, far] = ((Wide::from(y) - x) * (Wide::from(y) + x)).exp_in_parts();
    let phase = Wide::from(-2.0 * x).mul_or_zero(y);
    // Either float of the phase may be huge.
    let Wave { sin, cos } =
        Wave::of_sum(phase.high, Some([x.equal(0.0).select(0.0, phase.low()), 0.0.into()]));
    let turn = Complex::new(cos, sin);
    let [value, slope] = [turn, z.scaled(-2.0).mul_or_zero(turn)].map(|part| part.scaled(2.0 * near));
    pack(value, slope).map(|part| part.mul_or_zero(far))
}
