//! The negative log-likelihood of any distribution.

use super::reduction::reduce;
use crate::{Distribution, formula::Value};
use burn::{nn::loss::Reduction, prelude::*};

/// −ln p(target), for any [`Distribution`] p.
///
/// There is a term for each event, so a distribution that has had [`to_event`](Distribution::to_event) gives
/// fewer, larger terms. A target outside the support makes the loss +∞, and adds nothing to the gradient.
///
/// ```
/// # use burn::prelude::*;
/// use burn::nn::loss::Reduction;
/// use burn_prob::{loss::NllLoss, prelude::*};
///
/// let device = Device::flex();
/// let predicted = Exponential::new(Tensor::<1>::ones([2], &device));
/// let targets = Tensor::<1>::from_floats([1.0, 5.0], &device);
/// assert_eq!(NllLoss::new().forward_no_reduction(&predicted, &targets).into_data(), [1.0f32, 5.0].into());
/// assert_eq!(NllLoss::new().forward(&predicted, targets, Reduction::Mean).into_scalar::<f32>(), 3.0);
/// ```
#[doc(alias = "NegativeLogLikelihood")]
#[derive(Module, Debug, Default)]
#[non_exhaustive]
pub struct NllLoss;

impl NllLoss {
    /// The loss, which has no options.
    pub fn new() -> Self {
        Self
    }

    /// The terms, combined into shape `[1]`. `Reduction::Auto` is `Reduction::Mean`.
    ///
    /// If the distribution is [`Masked`](crate::Masked), at any depth, the mean is over the events of which some
    /// entry is kept, and 0 if there are none. A masked target may hold anything, such as −100 or NaN.
    ///
    /// # Panics
    /// If the targets do not match the distribution in shape, dtype or device.
    #[track_caller]
    pub fn forward<const D: usize, const E: usize, P: Distribution<D>>(
        &self,
        distribution: &P,
        targets: impl Value<D, E, P::Kind>,
        reduction: Reduction,
    ) -> Tensor<1> {
        let terms = self.forward_no_reduction(distribution, targets);
        let events = distribution.entry_mask().map(|mask| mask.any(D - distribution.event_rank()..D));
        let mask = events.map(|mask| mask.unsqueeze().into_tensor(&terms.device()));
        reduce("NllLoss::forward", terms, mask, reduction)
    }

    /// The terms, in the shape of [`log_prob`](Distribution::log_prob).
    #[track_caller]
    pub fn forward_no_reduction<const D: usize, const E: usize, P: Distribution<D>>(
        &self,
        distribution: &P,
        targets: impl Value<D, E, P::Kind>,
    ) -> Tensor<E> {
        -distribution.log_prob(targets)
    }
}
