//! Bounds on mutual information that have gradients, from a critic's scores.
//!
//! The three are compared in Poole et al., "On variational bounds of mutual information" (2019).

use super::reduction::reduce;
use crate::{
    formula::{Call, Operand, Placement, Real, row},
    transform::positions,
};
use burn::{nn::loss::Reduction, prelude::*};

/// A lower bound on mutual information, in nats, from n × n scores s. [`InformationLoss`] has an example.
#[derive(Config, Debug, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InformationBound {
    /// InfoNCE: the mean over i of sᵢᵢ − ln((1/n) Σⱼ exp sᵢⱼ). It varies little, but never passes ln n.
    #[doc(alias = "cpc")]
    InfoNce,
    /// The mean of sᵢᵢ, minus the mean over i ≠ j of exp(sᵢⱼ − 1). A batch gives an unbiased estimate of
    /// this bound, which varies much when the information is large.
    #[doc(alias = "nwj")]
    NguyenWainwrightJordan,
    /// The mean of sᵢᵢ, minus the logarithm of the mean over i ≠ j of exp sᵢⱼ. The logarithm biases a small
    /// batch's value upwards, so it may pass the true information.
    #[doc(alias = "dv", alias = "mine")]
    DonskerVaradhan,
}

/// The options of an [`InformationLoss`].
///
/// ```
/// # use burn::{nn::loss::Reduction, prelude::*};
/// use burn_prob::loss::{InformationBound, InformationLossConfig};
///
/// let loss = InformationLossConfig::new().with_bound(InformationBound::InfoNce).init();
/// // A critic that is sure of each of 8 pairs reaches the bound's limit, ln 8.
/// let scores = Tensor::<2>::eye(8, &Device::flex()) * 100.0;
/// assert!((loss.forward(scores, Reduction::Auto).into_scalar::<f32>() + 8f32.ln()).abs() < 1e-6);
/// ```
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct InformationLossConfig {
    /// Which bound.
    #[config(default = "InformationBound::InfoNce")]
    pub bound: InformationBound,
}

impl InformationLossConfig {
    /// The loss.
    pub fn init(&self) -> InformationLoss {
        InformationLoss { bound: self.bound }
    }
}

/// Minus an [`InformationBound`], so that training raises the mutual information.
///
/// `scores` is `[.., n, n]`, and sᵢⱼ is a critic's score for xᵢ with yⱼ: the diagonal has the pairs that were
/// drawn together. A score of −∞ off the diagonal adds nothing to a sum and has gradient 0, but still counts
/// in n. With InfoNCE, the loss is the usual cross-entropy minus ln n.
///
/// ```
/// # use burn::prelude::*;
/// use burn::nn::loss::Reduction;
/// use burn_prob::loss::{InformationBound, InformationLossConfig};
///
/// let scores = Tensor::<2>::from_floats([[3.0, 1.0], [1.0, 5.0]], &Device::flex());
/// let loss = InformationLossConfig::new().with_bound(InformationBound::NguyenWainwrightJordan).init();
/// assert_eq!(loss.forward_no_reduction(&scores).dims(), [1, 1]);
/// let bound = -loss.forward(scores, Reduction::Auto).into_scalar::<f32>();
/// assert!((bound - 3.0).abs() < 1e-6);
/// ```
#[doc(alias = "InfoNceLoss", alias = "contrastive")]
#[derive(Module, Debug)]
pub struct InformationLoss {
    #[module(skip)]
    bound: InformationBound,
}

impl InformationLoss {
    /// The terms, combined into shape `[1]`. `Reduction::Auto` is `Reduction::Mean`.
    ///
    /// # Panics
    /// Unless the last two axes have one size, of at least 2.
    #[track_caller]
    pub fn forward<const D: usize>(&self, scores: impl Into<Operand<D>>, reduction: Reduction) -> Tensor<1> {
        let function = "InformationLoss::forward";
        reduce(function, self.terms(function, scores.into()), None, reduction)
    }

    /// A term for each matrix of scores, in shape `[.., 1, 1]`.
    #[track_caller]
    pub fn forward_no_reduction<const D: usize>(&self, scores: impl Into<Operand<D>>) -> Tensor<D> {
        self.terms("InformationLoss::forward_no_reduction", scores.into())
    }

    #[track_caller]
    fn terms<const D: usize>(&self, function: &'static str, scores: Operand<D>) -> Tensor<D> {
        let dims = scores.dims();
        let count = match dims[..] {
            [.., rows, columns] if rows == columns && rows >= 2 => rows,
            _ => panic!("{function}: `scores` must be [.., n, n] with n at least 2, found {dims:?}"),
        };
        let placement = Placement::of(&function, &[scores.named("scores")]);
        // For each row, sᵢᵢ and ln Σ exp sᵢⱼ over j ≠ i, in the working type.
        let call =
            Call::new(function).input("scores", scores).input("", positions(count, 1, &placement.device));
        let sums = call.along([-1]).per_row(true).map_wide(0, (), |inputs, ()| {
            let (score, is_paired) = (inputs[0], inputs[1].equal(row::position()));
            [
                row::sum(is_paired.select(score, 0.0)),
                row::log_sum_exp(is_paired.select(f64::NEG_INFINITY, score)),
            ]
        });
        let call =
            Call::new(function).inputs(sums).input("", ((count * (count - 1)) as f64).ln()).along([-2]);
        placement.finish(call.reduce_with(self.bound, loss))
    }
}

/// Minus the bound, from the rows' sums and the logarithm of the number of pairs with i ≠ j.
fn loss([paired, unpaired, ln_pairs]: [Real; 3], bound: &InformationBound) -> Real {
    let n = row::length();
    match bound {
        // Taken against the other scores alone, a row that is all but won keeps the digits of its gradient.
        InformationBound::InfoNce => row::sum(((unpaired - paired).softplus() - n.ln()) / n),
        InformationBound::NguyenWainwrightJordan => {
            (row::log_sum_exp(unpaired) - ln_pairs - 1.0).exp() - row::sum(paired / n)
        }
        InformationBound::DonskerVaradhan => row::log_sum_exp(unpaired) - row::sum(paired / n) - ln_pairs,
    }
}
