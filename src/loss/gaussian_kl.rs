//! The KL term of a variational autoencoder.

use super::reduction::reduce;
use crate::formula::{Call, Domain, Operand, row};
use burn::{nn::loss::Reduction, prelude::*};

/// The options of a [`GaussianKlLoss`].
///
/// ```
/// # use burn::{nn::loss::Reduction, prelude::*};
/// let loss = burn_prob::loss::GaussianKlLossConfig::new().with_free_bits(0.5).init();
/// // Each of the 4 latents equals the prior, and still counts as 0.5.
/// let zeros = Tensor::<2>::zeros([8, 4], &Device::flex());
/// assert_eq!(loss.forward(&zeros, &zeros, Reduction::Auto).into_scalar::<f32>(), 2.0);
/// ```
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct GaussianKlLossConfig {
    /// The divergence, in nats, that each latent may have for free. Default: 0.
    #[config(default = 0.0)]
    pub free_bits: f64,
}

impl GaussianKlLossConfig {
    /// The loss.
    ///
    /// # Panics
    /// If `free_bits` is negative or not finite.
    #[track_caller]
    pub fn init(&self) -> GaussianKlLoss {
        Domain::NonNegative.check("GaussianKlLossConfig::init", "free_bits", Some(self.free_bits));
        GaussianKlLoss { free_bits: self.free_bits }
    }
}

/// KL(N(μ, σ²) ‖ N(0, 1)) = (μ² + σ² − 1 − ln σ²)/2 for each latent, from μ and ln σ².
///
/// Axis 0 is the batch. With free bits λ, a latent whose mean divergence over the batch is below λ counts as
/// λ in every example, and gets no gradient. An infinite argument gives +∞ with gradient 0.
///
/// ```
/// # use burn::prelude::*;
/// use burn::nn::loss::Reduction;
/// use burn_prob::loss::GaussianKlLossConfig;
///
/// let mean = Tensor::<2>::from_floats([[0.0, 2.0], [0.0, -2.0]], &Device::flex());
/// let loss = GaussianKlLossConfig::new().with_free_bits(0.25).init();
/// let terms = loss.forward_no_reduction(&mean, mean.zeros_like());
/// assert_eq!(terms.into_data(), [[0.25f32, 2.0], [0.25, 2.0]].into());
/// assert_eq!(loss.forward(&mean, mean.zeros_like(), Reduction::Auto).into_scalar::<f32>(), 2.25);
/// ```
#[derive(Module, Debug)]
pub struct GaussianKlLoss {
    free_bits: f64,
}

impl GaussianKlLoss {
    /// The terms, combined into shape `[1]`. `Reduction::Auto` is `Reduction::BatchMean`, which is the
    /// term of the evidence lower bound.
    ///
    /// # Panics
    /// If the shapes, dtypes or devices do not match.
    #[track_caller]
    pub fn forward<const D: usize>(
        &self,
        mean: impl Into<Operand<D>>,
        log_variance: impl Into<Operand<D>>,
        reduction: Reduction,
    ) -> Tensor<1> {
        let function = "GaussianKlLoss::forward";
        let reduction = if matches!(reduction, Reduction::Auto) { Reduction::BatchMean } else { reduction };
        reduce(function, self.terms(function, mean.into(), log_variance.into()), None, reduction)
    }

    /// A term for each latent of each example.
    #[track_caller]
    pub fn forward_no_reduction<const D: usize>(
        &self,
        mean: impl Into<Operand<D>>,
        log_variance: impl Into<Operand<D>>,
    ) -> Tensor<D> {
        self.terms("GaussianKlLoss::forward_no_reduction", mean.into(), log_variance.into())
    }

    #[track_caller]
    fn terms<const D: usize>(&self, function: &'static str, mean: Operand<D>, ln: Operand<D>) -> Tensor<D> {
        let call =
            Call::new(function).input("mean", mean).input("log_variance", ln).input("", self.free_bits);
        call.along([0]).map_with(self.free_bits > 0.0, |[mean, ln, floor], has_floor| {
            let term = (0.5 * mean * mean + 0.5 * ln.exp_rest()).checked_result(true.into());
            if *has_floor {
                (row::sum(term.detach()) / row::length()).less(floor).select(floor, term)
            } else {
                term
            }
        })
    }
}
