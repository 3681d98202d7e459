//! The Hellinger and total variation distances.

use super::{
    Pair,
    entry::{Entry, Share, Slope},
    pair::Rescale,
};
use crate::formula::{Operand, Real, row};
use crate::special::WeightForm;
use burn::{Tensor, tensor::AsIndex};

/// √(½ Σ (√p − √q)²) along `dim`, which keeps size 1.
///
/// It is a metric, and lies in [0, 1]. Where p = q its gradient is 0. Rows are read as in
/// [`js_divergence`](super::js_divergence).
///
/// ```
/// # use burn::prelude::*;
/// let p = Tensor::<1>::from_floats([1.0, 0.0, 0.0, 0.0], &Device::flex());
/// let distance: f32 = burn_prob::divergence::hellinger_distance(p, 0.25, 0).into_scalar();
/// assert!((distance - 0.5f32.sqrt()).abs() < 1e-7);
/// ```
///
/// # Panics
/// If the shapes, dtypes or devices do not match, or there is no axis `dim`.
#[track_caller]
pub fn hellinger_distance<const D: usize>(
    p: impl Into<Operand<D>>,
    q: impl Into<Operand<D>>,
    dim: impl AsIndex,
) -> Tensor<D> {
    Pair::of("hellinger_distance", WeightForm::Probs, [p.into(), q.into()], dim).hellinger()
}

/// [`hellinger_distance`] between the softmax of `p` and that of `q`. Rows are read as in
/// [`js_divergence_from_logits`](super::js_divergence_from_logits).
///
/// ```
/// # use burn::prelude::*;
/// let p = Tensor::<1>::from_floats([500.0, 0.0, 0.0, 0.0], &Device::flex());
/// let distance: f32 = burn_prob::divergence::hellinger_distance_from_logits(p, 0.0, 0).into_scalar();
/// assert!((distance - 0.5f32.sqrt()).abs() < 1e-7);
/// ```
#[track_caller]
pub fn hellinger_distance_from_logits<const D: usize>(
    p: impl Into<Operand<D>>,
    q: impl Into<Operand<D>>,
    dim: impl AsIndex,
) -> Tensor<D> {
    Pair::of("hellinger_distance_from_logits", WeightForm::Logits, [p.into(), q.into()], dim).hellinger()
}

/// ½ Σ |p − q| along `dim`, which keeps size 1.
///
/// It is a metric, and lies in [0, 1]. The derivative of |p − q| is taken as 0 where the two are equal
/// and positive.
/// Rows are read as in [`js_divergence`](super::js_divergence).
///
/// ```
/// # use burn::prelude::*;
/// let p = Tensor::<1>::from_floats([1.0, 0.0, 0.0, 0.0], &Device::flex());
/// assert_eq!(burn_prob::divergence::total_variation(p, 0.25, 0).into_scalar::<f32>(), 0.75);
/// ```
///
/// # Panics
/// If the shapes, dtypes or devices do not match, or there is no axis `dim`.
#[track_caller]
pub fn total_variation<const D: usize>(
    p: impl Into<Operand<D>>,
    q: impl Into<Operand<D>>,
    dim: impl AsIndex,
) -> Tensor<D> {
    Pair::of("total_variation", WeightForm::Probs, [p.into(), q.into()], dim).variation()
}

/// [`total_variation`] between the softmax of `p` and that of `q`. Rows are read as in
/// [`js_divergence_from_logits`](super::js_divergence_from_logits).
///
/// ```
/// # use burn::prelude::*;
/// let p = Tensor::<1>::from_floats([500.0, 0.0, 0.0, 0.0], &Device::flex());
/// assert_eq!(burn_prob::divergence::total_variation_from_logits(p, 0.0, 0).into_scalar::<f32>(), 0.75);
/// ```
#[track_caller]
pub fn total_variation_from_logits<const D: usize>(
    p: impl Into<Operand<D>>,
    q: impl Into<Operand<D>>,
    dim: impl AsIndex,
) -> Tensor<D> {
    Pair::of("total_variation_from_logits", WeightForm::Logits, [p.into(), q.into()], dim).variation()
}

impl<const D: usize> Pair<D> {
    #[track_caller]
    fn hellinger(self) -> Tensor<D> {
        self.reduce(Rescale { bound: 1.0, unit: 1.0, root: true }, [], (), |entry, [], ()| {
            let gap = entry.difference.mul_or_zero((entry.p.value.sqrt() + entry.q.value.sqrt()).recip());
            let total = row::sum(0.5 * gap * gap);
            // The slope in p is (1 − √(q/p))/2, and its mean is half the total.
            let slope = |power: f64, other: Share| {
                Slope::from(-0.5 * ((power * entry.ln_ratio).exp_m1() + total))
                    .with_slope_at_zero(!other.live, 0.5 - 0.5 * total)
            };
            entry.with_slopes(total, || [slope(-0.5, entry.q), slope(0.5, entry.p)])
        })
    }

    /// The slope in p is ±½. Less its mean, it is ± the mass on the other side, which does not cancel.
    #[track_caller]
    fn variation(self) -> Tensor<D> {
        self.reduce(Rescale { bound: 1.0, unit: 1.0, root: false }, [], (), |entry, [], ()| {
            let slope = |own: Share, other: Share, [over, under]: [Real; 2]| {
                // A class that leaves 0 takes from the others, so their ties fall behind.
                let at_zero = other.live.select(0.0, 1.0) - row::sum(over.equal(1.0).select(own.value, 0.0));
                let slope = over * row::sum(own.value * under) - under * row::sum(own.value * over);
                Slope::from(slope).with_slope_at_zero(true.into(), at_zero)
            };
            let (total, [over, under]) = (row::sum(0.5 * entry.difference.abs()), sides(entry));
            entry.with_slopes(total, || {
                [slope(entry.p, entry.q, [over, under]), slope(entry.q, entry.p, [under, over])]
            })
        })
    }
}

/// Whether p is over q, and whether it is under, as 1 or 0. A tie is half of each.
fn sides(Entry { ln_ratio, .. }: Entry) -> [Real; 2] {
    let over = ln_ratio.greater(0.0).select(1.0, ln_ratio.less(0.0).select(0.0, 0.5));
    [over, 1.0 - over]
}
