//! Bounds on mutual information that have gradients, from a critic's scores.
//!
//! The three are compared in Poole et al., "On variational bounds of mutual information" (2019).

use super::reduction::reduce;
use crate::formula::{Fold, Operand, Stages};
use burn::{nn::loss::Reduction, prelude::*, tensor::DType};

/// A lower bound on mutual information, in nats, from n × n scores s. [`InformationLoss`] has an example.
#[derive(Config, Debug, Copy, PartialEq, Eq)]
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
        let rows = ScoreRows::new(function, scores);
        let [terms] = match self.bound {
            // Taken against the other scores alone, a row that is all but won keeps the digits of its gradient.
            InformationBound::InfoNce => {
                let inputs = [&rows.paired, &rows.unpaired, &rows.count.into()];
                rows.down.reduce(Fold::Sum, inputs, |[paired, unpaired, n]| {
                    [((unpaired - paired).softplus() - n.ln()) / n]
                })
            }
            InformationBound::NguyenWainwrightJordan => {
                rows.down.map(rows.means().each_ref(), |[paired, unpaired, ln_pairs]| {
                    [(unpaired - ln_pairs - 1.0).exp() - paired]
                })
            }
            InformationBound::DonskerVaradhan => rows
                .down
                .map(rows.means().each_ref(), |[paired, unpaired, ln_pairs]| [unpaired - paired - ln_pairs]),
        };
        rows.across.finish(terms)
    }
}

/// What the bounds need of each row of the scores.
struct ScoreRows<const D: usize> {
    across: Stages<D>,
    down: Stages<D>,
    count: usize,
    /// sᵢᵢ.
    paired: Operand<D>,
    /// ln Σ exp sᵢⱼ, over j ≠ i.
    unpaired: Operand<D>,
}

impl<const D: usize> ScoreRows<D> {
    #[track_caller]
    fn new(function: &'static str, scores: Operand<D>) -> Self {
        let dims = scores.dims();
        let count = match dims[..] {
            [.., rows, columns] if rows == columns && rows >= 2 => rows,
            _ => panic!("{function}: `scores` must be [.., n, n] with n at least 2, found {dims:?}"),
        };
        let (across, [scores]) = Stages::new(function, [("scores", scores)], &[-1]);
        let numbers = Tensor::<1, Int>::arange(0..count as i64, (&across.worker(), DType::I32));
        let [row, column] = [D - 2, D - 1].map(|along| {
            let shape: [usize; D] = std::array::from_fn(|axis| if axis == along { count } else { 1 });
            across.prepare(&numbers.clone().reshape(shape).into())
        });
        let inputs = [&scores, &row, &column];
        let [paired] = across.reduce(Fold::Sum, inputs, |[s, i, j]| [i.equal(j).select(s, 0.0)]);
        let [unpaired] =
            across.reduce(Fold::LogSumExp, inputs, |[s, i, j]| [i.equal(j).select(f64::NEG_INFINITY, s)]);
        let (down, [paired, unpaired]) = Stages::new(function, [("", paired), ("", unpaired)], &[-2]);
        Self { across, down, count, paired, unpaired }
    }

    /// The mean of sᵢᵢ, ln Σ exp sᵢⱼ over all i ≠ j, and the logarithm of the number of those terms.
    fn means(&self) -> [Operand<D>; 3] {
        let [paired] = self.down.reduce(Fold::Sum, [&self.paired, &self.count.into()], |[s, n]| [s / n]);
        let [unpaired] = self.down.reduce(Fold::LogSumExp, [&self.unpaired], |s| s);
        [paired, unpaired, ((self.count * (self.count - 1)) as f64).ln().into()]
    }
}
