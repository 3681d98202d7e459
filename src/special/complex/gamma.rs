//! The logarithm of the gamma function of a complex argument, and its derivative ψ.
//!
//! The work is done above the real axis, on ln Γ(1 + u) with Re u ≥ −1/2. The steps of ψ keep their derivatives, which
//! serve for the higher orders: a fit that holds in a region of the plane has good derivatives inside it.

use super::number::{Complex, Parts, pack, unpack};
use crate::{
    formula::{Call, Operand, Real, branch, epsilon, precision, when},
    program::Table,
    special::{
        LN_SQRT_TAU, coefficients as table, gamma::is_pole, sinc::Turns, trigonometry::has_minus_sign,
    },
};
use burn::Tensor;
use std::f64::consts::{PI, TAU};

/// Where the fits give way to Stirling's series.
const FAR: f64 = 8.0;

/// The principal branch of ln Γ(z), for any complex z, given as (real part, imaginary part).
///
/// It is continuous except on the negative real axis, where the sign of a zero imaginary part chooses the side. So its
/// imaginary part is not brought into [−π, π]. It keeps its digits beside the roots at 1 and 2 and beside the poles.
/// For x > 0 and a tiny y, the imaginary part is y ψ(x) to full relative accuracy.
///
/// A pole gives (+∞, NaN). At an infinite argument each part is its limit, or NaN if it has none. For ln |Γ(x)| of a
/// real x, use [`lgamma`](crate::special::lgamma).
///
/// ```
/// # use burn::prelude::*;
/// use std::f32::consts::PI;
///
/// // Γ(−1/2) = −2√π, seen from above the axis.
/// let x = Tensor::<1>::from_floats([-0.5], &Device::flex());
/// let (re, im) = burn_prob::special::loggamma((x, 0.0));
/// assert!((re.into_scalar::<f32>() - (2.0 * PI.sqrt()).ln()).abs() < 1e-6);
/// assert!((im.into_scalar::<f32>() + PI).abs() < 1e-6);
/// ```
#[doc(alias = "lgamma_complex")]
#[track_caller]
pub fn loggamma<const D: usize>(z: (impl Into<Operand<D>>, impl Into<Operand<D>>)) -> (Tensor<D>, Tensor<D>) {
    let call = Call::new("loggamma").input("z.0", z.0).input("z.1", z.1);
    call.map(|[x, y]| <[Real; 2]>::from(Real::loggamma((x, y)))).into()
}

impl Real {
    /// The principal branch of ln Γ, on a (real part, imaginary part) pair. See [`loggamma`].
    pub fn loggamma((x, y): (Real, Real)) -> (Real, Real) {
        let side = has_minus_sign(y).select(-1.0, 1.0);
        let z = Complex::new(x, side * y);
        let is_pole = y.equal(0.0) & is_pole(x);
        let parts = when(is_pole | !(x.is_finite() & y.is_finite()), || limits(z), above_axis(z));
        let (value, slope) = unpack(parts);
        let value = value.with_slope(z, || slope);
        (value.re, side * value.im)
    }
}

/// At the poles and at infinity.
fn limits(Complex { re: x, im: y }: Complex) -> Parts {
    let (inf, nan) = (f64::INFINITY, f64::NAN);
    let (right, left, high) = (x.equal(inf), x.equal(-inf), y.equal(inf));
    let (falls, off_axis) = ((high & x.less(inf)) | (left & y.greater(0.0)), y.greater(0.0));
    let re = falls.select(-inf, (x.greater(-inf) & y.is_finite()).select(inf, nan));
    let leftward = (left & y.is_finite()).select(-inf, nan);
    let im = off_axis.select(x.greater(-inf).select(inf, leftward), (right & y.equal(0.0)).select(0.0, nan));
    let slope = (x.is_nan() | y.is_nan()).select(nan, 0.0);
    [re, im, slope, slope]
}

fn above_axis(z: Complex) -> Parts {
    let Complex { re: x, im: y } = z;
    let (is_left, is_moved) = (x.less(0.0), x.less(0.5));
    let u = Complex::new(is_moved.select(is_left.select(-x, x), x - 1.0), y);
    // Under a huge y, terms may overflow though their difference does not. Until the end, the value is times this.
    let is_huge = y.greater(precision().pick(1e30, 1e300));
    let scale = is_huge.select(1.0 / 2048.0, 1.0);
    let parts = branch(u.squared_norm().less(FAR * FAR), || fitted(u), || stirling(u, scale));

    // Γ(z) is Γ(1 + z)/z, or by reflection π/(Γ(1 − z) sin πz).
    let divided = || {
        let (value, slope) = unpack(parts);
        let reflected = || {
            let (sine, cotangent) = damped_sine(z);
            let [down, whole] = [y, x.round()].map(|part| PI * (scale * part).rounded());
            let slope = Complex::new(slope.re, -slope.im) - cotangent;
            [-value.re - down, value.im + whole, slope.re, slope.im, sine.re, sine.im]
        };
        let raised = || {
            let slope = slope - z.recip();
            [value.re, value.im, slope.re, slope.im, x, y]
        };
        let all = branch(is_left, reflected, raised);
        let [value, slope, divisor] = [0, 2, 4].map(|i| Complex::new(all[i], all[i + 1]));
        pack(value - divisor.ln().scaled(scale), slope)
    };
    let (value, slope) = unpack(when(is_moved, divided, parts));
    pack(value.map(Real::rounded).scaled(is_huge.select(2048.0, 1.0)), slope)
}

/// exp(−πy) sin(πr)/π, where r is z less the nearest whole number, and π cot πz. The first has a phase in [0, π], so its
/// logarithm is continuous between two half-integers.
fn damped_sine(z: Complex) -> (Complex, Complex) {
    let turns = Turns { sign: 1.0.into(), rest: z.re - z.re.round() };
    let (sin, cos) = (turns.sin_over_pi(), turns.cos());
    // This and `cosh` are of πy, and have the factor exp(−πy).
    let sinh = -0.5 * (-TAU * z.im).exp_m1();
    // A subnormal y would lose digits on the way there and back.
    let sinh_over_pi = sinh * PI.recip();
    let sinh_over_pi = sinh_over_pi.with_value(z.im.less(epsilon().powi(2)).select(z.im, sinh_over_pi));
    let cosh = 1.0 - sinh;
    let sine = Complex::new(sin * cosh, cos * sinh_over_pi);
    // The real part of the cotangent has the factor cosh² − sinh², which is taken in closed form.
    let (inverse, damping) = (sine.recip(), (-TAU * z.im).exp());
    let up = (cos * cosh).mul_or_zero(inverse.im) - (PI * sin * sinh).mul_or_zero(inverse.re);
    (sine, Complex::new(cos * damping / cosh * inverse.re, up))
}

/// For each column of weights, their sum over |u + t|². A row of the table is t and then its weights.
fn pole_sums<const N: usize>(u: Complex, poles: &Table) -> [Real; N] {
    let terms = poles.of(precision()).chunks(N + 1).map(|row| {
        let inverse = Complex::new(u.re + row[0], u.im).squared_norm().recip();
        std::array::from_fn(|i| row[i + 1] * inverse)
    });
    terms
        .reduce(|sums: [Real; N], terms| std::array::from_fn(|i| sums[i] + terms[i]))
        .expect("there are poles")
}

/// With their roots taken out, ln Γ(1 + u) and ψ(1 + u) are Stieltjes functions. So their fits are sums of c/(u + t) with
/// c and t positive, in which nothing cancels. The real part has the roots 0 and 1 as factors, and the imaginary part,
/// which goes as y ψ, has the root of ψ.
fn fitted(u: Complex) -> Parts {
    let (Complex { re: x, im: y }, root) = (u, table::DIGAMMA_ROOT.of(precision()));
    let gap = (x - (root[0] - 1.0)).rounded() - root[1];
    let distance = gap * gap + y * y;
    let [sum, moment, sum_at_root, moment_at_root] = pole_sums(u, &table::LGAMMA_POLES);
    let value = Complex::new(
        (x * (x - 1.0) - y * y) * ((x + 0.5) * sum + moment) + y * y * (2.0 * x - 1.0) * sum,
        y * (distance * sum_at_root + 2.0 * gap * moment_at_root),
    );
    let [sum, moment] = pole_sums(u, &table::DIGAMMA_POLES);
    pack(value, Complex::new(distance * sum + gap * moment, y * moment))
}

/// Stirling's series for ln Γ(1 + u), times `scale`, and for ψ(1 + u) (DLMF 5.11.1 and 5.11.2).
fn stirling(u: Complex, scale: Real) -> Parts {
    let (ln, inverse) = (u.ln(), u.recip());
    let (mut of_value, mut of_slope, mut factorial) = (Vec::new(), Vec::new(), 1.0);
    for (bernoulli, k) in table::BERNOULLI.of(precision()).iter().zip(1..=precision().pick(3, 11)) {
        let order = f64::from(2 * k - 1);
        of_value.push(bernoulli * factorial);
        of_slope.push(-bernoulli * factorial * order);
        factorial *= order * (order + 1.0);
    }
    let square = inverse * inverse;
    let rest = inverse * square.polynomial(&of_value);
    let Complex { re: x, im: y } = Complex::new(u.re + 0.5, u.im).scaled(scale).map(Real::rounded);
    // The angle may underflow, though x times it, which is then y, does not.
    let arc = ln.im.less(precision().min_positive()).select(y, x * ln.im);
    let value = Complex::new(
        (x * (ln.re - 1.0) - y * ln.im) + scale * (rest.re + (LN_SQRT_TAU + 0.5)),
        y * (ln.re - 1.0) + (arc + scale * rest.im),
    );
    pack(value, ln + (inverse.scaled(0.5) + square * square.polynomial(&of_slope)))
}
