//! Sums of complex exponentials in log space. A complex number is a pair: its real part, which is the
//! logarithm of a size, and its imaginary part, which is a phase.
//!
//! The greatest term is taken out, phase and all, which leaves the logarithm of some 1 + u.

use crate::{
    formula::{Call, Operand, Real, detached, precision, row},
    special::{
        Wide,
        trigonometry::{Phase, over_squared_norm},
    },
};
use burn::{Tensor, tensor::AsIndex};

/// ln(exp z + exp w) for complex z and w, each given as (real part, imaginary part).
///
/// The result's imaginary part is in [−π, π], and the arguments' may be any finite numbers. The real
/// part keeps its digits when the two terms nearly cancel.
///
/// A real part of −∞ removes its term, whatever its phase; two of them give (−∞, 0), with gradient 0.
/// A real part of +∞ gives the limit, in which two infinite terms have the same size. An integer that the
/// float type does not hold gives NaN, if its last digits matter.
///
/// ```
/// # use burn::prelude::*;
/// // ln(3 + 4i), from 3 and 4i.
/// let ln_3 = Tensor::<1>::from_floats([3f32.ln()], &Device::flex());
/// let (re, im) = burn_prob::special::logaddexp_complex((ln_3, 0.0), (4f32.ln(), 90f32.to_radians()));
/// assert!((re.into_scalar::<f32>() - 5f32.ln()).abs() < 1e-6);
/// assert!((im.into_scalar::<f32>() - 4f32.atan2(3.0)).abs() < 1e-6);
/// ```
#[track_caller]
pub fn logaddexp_complex<const D: usize>(
    z: (impl Into<Operand<D>>, impl Into<Operand<D>>),
    w: (impl Into<Operand<D>>, impl Into<Operand<D>>),
) -> (Tensor<D>, Tensor<D>) {
    let call = Call::new("logaddexp_complex")
        .input("z.0", z.0)
        .input("z.1", z.1)
        .input("w.0", w.0)
        .input("w.1", w.1);
    call.map(|[a, b, c, d]| <[Real; 2]>::from(Real::logaddexp_complex((a, b), (c, d)))).into()
}

/// ln Σ exp zᵢ along `dim`, which keeps size 1, for complex z given as (real part, imaginary part).
///
/// The result's imaginary part is in [−π, π]. Edges are those of [`logaddexp_complex`], and an empty
/// row gives (−∞, 0). Where terms cancel, the sum is only as accurate as the greatest of them.
///
/// ```
/// # use burn::prelude::*;
/// // The sum of 1, i and −1, each times e⁹⁹, has the size e⁹⁹ and the phase of i.
/// let phases = Tensor::<1>::from_floats([0f32, 90.0, 180.0].map(f32::to_radians), &Device::flex());
/// let (re, im) = burn_prob::special::logsumexp_complex((99.0, phases), 0);
/// assert_eq!(re.into_scalar::<f32>(), 99.0);
/// assert!((im.into_scalar::<f32>() - 90f32.to_radians()).abs() < 1e-6);
/// ```
///
/// # Panics
/// If the shapes, dtypes or devices do not match, or there is no axis `dim`.
#[track_caller]
pub fn logsumexp_complex<const D: usize>(
    z: (impl Into<Operand<D>>, impl Into<Operand<D>>),
    dim: impl AsIndex,
) -> (Tensor<D>, Tensor<D>) {
    let call = Call::new("logsumexp_complex").input("z.0", z.0).input("z.1", z.1).along([dim]).for_integers();
    let parts = call.reduce(|[re, im]| {
        let peak = row::max(re.detach());
        let origin = row::max(re.equal(peak).select(im.detach(), f64::NEG_INFINITY));
        let [ties, across, up] = term(re, im, peak, origin).map(row::sum);
        let (u, sum) = (across + (ties - 1.0), [ties + across, up]);
        let ln = ln_size(sum, u * (2.0 + u) + up * up).with_partials(&sum, |i, _| over_squared_norm(sum)[i]);
        unless_empty(peak, [peak + ln, Phase::of(origin).turned(up.atan2(sum[0]))])
    });
    parts.into()
}

/// The terms that equal the greatest are counted apart, and leave their derivatives in the others' sum.
fn term(re: Real, im: Real, peak: Real, origin: Real) -> [Real; 3] {
    let (sin, cos) = Phase::of(im).sin_cos_from(Phase::of(origin), 1.0);
    let (size, tie) = (relative_size(re, peak), re.equal(peak) & im.equal(origin));
    let across = (size * cos).with_value(tie.select(0.0, size * cos));
    [tie.select(1.0, 0.0), across, size * sin].map(|part| re.equal(f64::NEG_INFINITY).select(0.0, part))
}

fn relative_size(re: Real, peak: Real) -> Real {
    Wide::new(re.below(peak), (Wide::from(re) - peak).low()).exp()
}

/// ln |1 + u|, with no derivatives. `excess` is |1 + u|² − 1.
fn ln_size([across, up]: [Real; 2], excess: Real) -> Real {
    detached(|| {
        // The real part is a difference of terms near 1, so only a zero lets the norm underflow.
        let upright = across.equal(0.0);
        let small = upright.select(1.0, 0.5) * upright.select(up.abs(), across * across + up * up).ln();
        excess.greater(-0.5).select(0.5 * excess.ln_1p(), small)
    })
}

fn unless_empty(peak: Real, [re, im]: [Real; 2]) -> [Real; 2] {
    let empty = peak.equal(f64::NEG_INFINITY);
    [empty.select(f64::NEG_INFINITY, re), empty.select(0.0, im)]
}

impl Real {
    /// ln(exp z + exp w), on (real part, imaginary part) pairs. See [`logaddexp_complex`].
    pub fn logaddexp_complex(z: (Real, Real), w: (Real, Real)) -> (Real, Real) {
        let swap = z.0.less(w.0) | w.0.is_nan();
        let [peak, origin, re, im] =
            [(w.0, z.0), (w.1, z.1), (z.0, w.0), (z.1, w.1)].map(|(yes, no)| swap.select(yes, no));
        let phase = Phase::of(origin);
        let (sin, cos) = Phase::of(re.equal(f64::NEG_INFINITY).select(origin, im)).sin_cos_from(phase, 0.5);
        // In half angles, the real part of 1 + u is a sum of two terms that are never negative.
        let (size, shortfall) = (relative_size(re, peak), re.below(peak).exp_m1());
        let sum @ [across, up] = [2.0 * size * cos * cos - shortfall, 2.0 * size * sin * cos];
        let ln = ln_size(sum, size * (2.0 * (cos - sin) * (cos + sin) + size));
        let values = [peak + ln, phase.turned(up.atan2(across))];

        // The complex derivatives are 1/(1 + u) and u/(1 + u).
        let [own, other, turn] =
            [across, size * (2.0 * cos * cos + shortfall), up].map(|part| part / (across * across + up * up));
        let partials = [[own, turn, other, -turn], [-turn, own, turn, other]];
        let results =
            [0, 1].map(|k| values[k].detach().with_partials(&[peak, origin, re, im], |i, _| partials[k][i]));
        // A phase needs every digit of an integer, and so does the ratio of two sizes that both count.
        let [first, own, second, other] = [z.0, z.1, w.0, w.1].map(|part| part.exactly().is_held());
        let apart = z.0.difference(w.0).abs().greater(-precision().min_positive().ln()) & !z.0.equal(w.0);
        let is_known = own & other & ((first & second) | apart);
        unless_empty(peak, results).map(|part| part.nan_unless(is_known)).into()
    }
}
