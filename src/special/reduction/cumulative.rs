//! The running `logsumexp`.
//!
//! Both passes are scans over pairs: a peak, and a sum that is measured against it. Every exponential
//! is of a difference of two inputs, so neither the range of a row nor its size costs any digits.

use crate::formula::{Array, Call, Operand, Placement, Real, check, scan};
use burn::{Tensor, tensor::AsIndex};

const NAME: &str = "logcumsumexp";

/// yᵢ = ln Σ exp xⱼ over j ≤ i, along `dim`, in O(n) work.
///
/// Each result has the value and the gradient of [`logsumexp`](super::logsumexp) on its prefix. So a
/// prefix of −∞ gives −∞ with gradient 0, and a NaN or +∞ affects only what follows it.
///
/// ```
/// # use burn::prelude::*;
/// let masked = f32::NEG_INFINITY;
/// let x = Tensor::<1>::from_floats([masked, -1000.0, 1000.0, 1000.0], &Device::flex());
/// let running = burn_prob::special::logcumsumexp(x, 0);
/// assert_eq!(running.into_data(), [masked, -1000.0, 1000.0, 1000.0 + 2f32.ln()].into());
/// ```
///
/// # Panics
/// If there is no axis `dim`.
#[doc(alias = "cumlogsumexp", alias = "cumulative_logsumexp")]
#[track_caller]
pub fn logcumsumexp<const D: usize>(x: impl Into<Operand<D>>, dim: impl AsIndex) -> Tensor<D> {
    let (x, axis) = (x.into(), check::axis(&NAME, dim, D));
    let placement = Placement::of(&NAME, &[x.named("x")]);
    placement.finish(running_totals::<D>(&placement.enter(&x), 0.into(), axis, true).1)
}

/// The running totals of exp(xᵢ) (1 + `own`ᵢ), from arguments that have entered. It gives their peaks, and their
/// logarithms, which have the whole gradient in x. Unless those are `with_peak`, it is left out of their values.
pub(crate) fn running_totals<const D: usize>(
    tracked: &Array,
    own: Operand<D>,
    axis: usize,
    with_peak: bool,
) -> (Tensor<D>, Array) {
    let x = tracked.plain().operand::<D>();
    let own = if own.number().is_some() { own } else { Array::from(&own).plain().operand() };
    let [peak, rest] = scan([&x, &own], axis, false, [f64::NEG_INFINITY, 0.0], join);
    let value = Call::new(NAME).inputs([&peak, &rest]).map_with(with_peak, |[peak, rest], with_peak| {
        if *with_peak { peak + rest.ln_1p() } else { rest.ln_1p() }
    });
    let peaks = peak.clone();
    // The gradient in xᵢ is (1 + ownᵢ) exp(xᵢ − peakᵢ) Σ gⱼ exp(peakᵢ − peakⱼ)/(1 + restⱼ), over j ≥ i.
    let totals = Array::from(value).with_pullback(&[tracked], move |upstream, _| {
        let scaled = Call::new(NAME)
            .inputs([upstream.operand(), rest.into()])
            .map(|[upstream, rest]| upstream.mul_or_zero((1.0 + rest).recip()));
        let [_, sum] = scan(
            [&(&peak).into(), &scaled.into()],
            axis,
            true,
            [f64::INFINITY, 0.0],
            |[later, sum], [peak, own]| [peak, own + sum.mul_or_zero(peak.below(later).exp())],
        );
        let gradient =
            Call::new(NAME).inputs([x, own, peak.into(), sum.into()]).map(|[x, own, peak, sum]| {
                x.equal(f64::NEG_INFINITY).select(0.0, sum.mul_or_zero((1.0 + own) * x.below(peak).exp()))
            });
        [Some(gradient.into())]
    });
    (peaks, totals)
}

/// A pair stands for exp(peak) (1 + rest).
fn join([peak, rest]: [Real; 2], [next_peak, next_rest]: [Real; 2]) -> [Real; 2] {
    let rises = peak.less(next_peak) | next_peak.is_nan();
    let (kept, scaled) = (rises.select(next_rest, rest), rises.select(rest, next_rest));
    [rises.select(next_peak, peak), kept + (1.0 + scaled) * (-peak.below(next_peak).abs()).exp()]
}
