//! The running `logsumexp`.
//!
//! Both passes are scans over pairs: a peak, and a sum that is measured against it. Every exponential
//! is of a difference of two inputs, so neither the range of a row nor its size costs any digits.

use crate::formula::{Array, Call, Operand, Placement, Real, check, scan};
use burn::{Tensor, tensor::AsIndex};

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
    const NAME: &str = "logcumsumexp";
    let (x, axis) = (x.into(), check::axis(&NAME, dim, D));
    let placement = Placement::of(&NAME, &[x.named("x")]);
    let tracked = placement.enter(&x);
    let x = tracked.plain().operand::<D>();
    let [peak, rest] = scan([&x, &0.into()], axis, false, [f64::NEG_INFINITY, 0.0], join);
    let value = Array::from(Call::new(NAME).inputs([&peak, &rest]).map(|[peak, rest]| peak + rest.ln_1p()));
    // The gradient in xᵢ is exp(xᵢ − peakᵢ) Σ gⱼ exp(peakᵢ − peakⱼ)/(1 + restⱼ), over j ≥ i.
    placement.finish(value.with_pullback(&[&tracked], move |upstream, _| {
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
        let gradient = Call::new(NAME).inputs([x, peak.into(), sum.into()]).map(|[x, peak, sum]| {
            x.equal(f64::NEG_INFINITY).select(0.0, sum.mul_or_zero(x.below(peak).exp()))
        });
        [Some(gradient.into())]
    }))
}

/// A pair stands for exp(peak) (1 + rest).
fn join([peak, rest]: [Real; 2], [next_peak, next_rest]: [Real; 2]) -> [Real; 2] {
    let rises = peak.less(next_peak) | next_peak.is_nan();
    let (kept, scaled) = (rises.select(next_rest, rest), rises.select(rest, next_rest));
    [rises.select(next_peak, peak), kept + (1.0 + scaled) * (-peak.below(next_peak).abs()).exp()]
}
