//! Probabilities from logits, and their logarithms.

use super::weights::{PeakTotal, WeightForm};
use crate::formula::{Call, Operand, Real, row};
use burn::{Tensor, tensor::AsIndex};

/// exp xᵢ / Σ exp xⱼ along `dim`: the exponential of [`log_softmax`].
///
/// An entry of −∞ is masked: it gives 0, even if its whole row is masked, and no gradient flows to it or from it.
/// The gradient of a dominant entry keeps its relative accuracy, even where its value rounds to 1. An entry of +∞
/// gives NaN for itself and 0 for the rest of its row.
///
/// ```
/// # use burn::prelude::*;
/// let masked = f32::NEG_INFINITY;
/// let x = Tensor::<2>::from_floats([[1000.0, 1000.0, masked], [masked; 3]], &Device::flex());
/// assert_eq!(burn_prob::special::softmax(x, -1).into_data(), [[0.5f32, 0.5, 0.0], [0.0; 3]].into());
/// ```
///
/// # Panics
/// If there is no axis `dim`.
#[track_caller]
pub fn softmax<const D: usize>(x: impl Into<Operand<D>>, dim: impl AsIndex) -> Tensor<D> {
    Call::new("softmax").input("x", x).along([dim]).for_integers().map(|[x]| x.softmax())
}

/// xᵢ − ln Σ exp xⱼ along `dim`.
///
/// An entry of −∞ is masked: it gives −∞, even if its whole row is masked, and no gradient flows to it
/// or from it. The value and the gradient of a dominant entry keep their relative accuracy, however
/// large the logits are. As in SciPy, +∞ gives NaN for itself and −∞ for the rest of its row.
///
/// ```
/// # use burn::prelude::*;
/// let masked = f32::NEG_INFINITY;
/// let x = Tensor::<2>::from_floats([[1000.0, 950.0], [masked, masked]], &Device::flex());
/// let y: Vec<f32> = burn_prob::special::log_softmax(x, -1).into_data().iter().collect();
/// assert!((y[0] / (-50f32).exp() + 1.0).abs() < 1e-6);
/// assert_eq!(y[1..], [-50.0, masked, masked]);
/// ```
///
/// # Panics
/// If there is no axis `dim`.
#[track_caller]
pub fn log_softmax<const D: usize>(x: impl Into<Operand<D>>, dim: impl AsIndex) -> Tensor<D> {
    Call::new("log_softmax").input("x", x).along([dim]).for_integers().map(|[x]| x.log_softmax())
}

impl Real {
    /// [`softmax`] of the element's row.
    pub(crate) fn softmax(self) -> Self {
        let x = self.detach().centred();
        let (peak, is_masked) = (row::max(x), x.equal(f64::NEG_INFINITY));
        let (at_peak, weight) = (x.equal(peak), WeightForm::Logits.weight(x, peak));
        // An infinite peak has no weight, but must count in the total.
        let total = PeakTotal::new(
            at_peak,
            row::split_exponentials(peak, at_peak, at_peak.select(1.0, weight), true),
        );
        let share = is_masked.select(0.0, weight / total.value());
        share.with_pullback([self], move |upstream| {
            let own = upstream.mul_or_zero(share);
            let sums = row::split_sum(at_peak, own);
            [total.gradient(own, share, sums, own - share.mul_or_zero(sums[0] + sums[1]))]
        })
    }

    /// [`log_softmax`] of the element's row.
    pub(crate) fn log_softmax(self) -> Self {
        let x = self.detach().centred();
        let (peak, is_masked) = (row::max(x), x.equal(f64::NEG_INFINITY));
        let total = PeakTotal::new(
            x.equal(peak),
            row::split_exponentials(peak, x.equal(peak), x.below(peak).exp(), false),
        );
        is_masked.select(x, (x - peak) - total.ln()).with_pullback([self], move |upstream| {
            let (own, share) = (is_masked.select(0.0, upstream), (x - peak).exp() / total.value());
            let sums = row::split_sum(total.at_peak, own);
            [is_masked
                .select(0.0, total.gradient(own, share, sums, own - share.mul_or_zero(sums[0] + sums[1])))]
        })
    }
}
