//! Cross-entropy from hidden states and output weights.

use super::{Chunk, Chunked, LinearLogits, Terms, log_prob::Token, logits::MAX_CLASSES};
use crate::{
    formula::{Domain, Real, row},
    loss::check::check_temperature,
};
use burn::{nn::loss::Reduction, prelude::*};

/// The options of a [`LinearCrossEntropyLoss`].
///
/// ```
/// # use burn::{nn::loss::Reduction, prelude::*};
/// use burn_prob::loss::{LinearCrossEntropyLossConfig, LinearLogits};
///
/// let loss = LinearCrossEntropyLossConfig::new().with_smoothing(0.5).with_temperature(2.0).init();
/// // At this temperature the probabilities are 3/4 and 1/4, and so are the smoothed targets.
/// let device = Device::flex();
/// let weight = Tensor::from_floats([[9f32.ln(), 0.0]], &device);
/// let logits = LinearLogits::from_weight(Tensor::<2>::ones([1, 1], &device), weight);
/// let value: f32 = loss.forward(&logits, Tensor::<1, Int>::zeros([1], &device), Reduction::Mean).into_scalar();
/// assert!((value + 0.75 * 0.75f32.ln() + 0.25 * 0.25f32.ln()).abs() < 1e-6);
/// ```
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct LinearCrossEntropyLossConfig {
    /// Label smoothing: the share of each target, from 0 to 1, that is spread evenly over the classes whose logit is not
    /// −∞. Default: 0.
    #[config(default = 0.0)]
    pub smoothing: f64,
    /// What the logits are divided by, from 10⁻⁶ to 10⁶. Default: 1.
    #[config(default = 1.0)]
    pub temperature: f64,
}

impl LinearCrossEntropyLossConfig {
    /// The loss.
    ///
    /// # Panics
    /// If `smoothing` or `temperature` is out of its range.
    #[track_caller]
    pub fn init(&self) -> LinearCrossEntropyLoss {
        let (function, &Self { smoothing, temperature }) = ("LinearCrossEntropyLossConfig::init", self);
        Domain::Probability.check(function, "smoothing", Some(smoothing));
        check_temperature(function, temperature);
        LinearCrossEntropyLoss { smoothing, temperature }
    }
}

/// −ln softmax(logits) at each token's target, from [`LinearLogits`], which are never held whole.
///
/// A target that is not the number of a class makes the loss +∞, and adds nothing to the gradient. So
/// [mask](LinearLogits::with_mask) the padding.
///
/// ```
/// # use burn::prelude::*;
/// use burn::nn::{LinearConfig, loss::Reduction};
/// use burn_prob::loss::{LinearCrossEntropyLossConfig, LinearLogits};
///
/// let device = Device::flex().autodiff();
/// let head = LinearConfig::new(16, 1000).with_bias(false).init(&device);
/// let hidden = Tensor::<3>::zeros([1, 3, 16], &device); // batch, position, size
/// let targets = Tensor::<2, Int>::from_data([[7, 900, -100]], &device);
/// let logits = LinearLogits::new(hidden, &head).with_mask(targets.clone().greater_equal_elem(0));
///
/// let loss = LinearCrossEntropyLossConfig::new().init();
/// assert_eq!(loss.forward_no_reduction(&logits, targets.clone()).dims(), [1, 3, 1]);
/// let mean = loss.forward(&logits, targets, Reduction::Mean);
/// assert!(head.weight.grad(&mean.backward()).is_some());
/// assert!((mean.into_scalar::<f32>() - 1000f32.ln()).abs() < 1e-6);
/// ```
#[doc(alias = "LigerFusedLinearCrossEntropyLoss", alias = "fused_linear_cross_entropy")]
#[derive(Module, Debug)]
pub struct LinearCrossEntropyLoss {
    smoothing: f64,
    temperature: f64,
}

impl LinearCrossEntropyLoss {
    /// The tokens' terms, combined into shape `[1]`. `Reduction::Auto` is `Reduction::Mean`.
    ///
    /// It computes the gradients of the tracked tensors at once, and the backward pass only scales them. So to evaluate
    /// a model, give it tensors that are not tracked.
    ///
    /// # Panics
    /// Unless `targets` is on the same device, and has the shape of the hidden states without the last axis, or with size
    /// 1 there.
    #[track_caller]
    pub fn forward<const D: usize, const E: usize>(
        &self,
        logits: &LinearLogits<D>,
        targets: Tensor<E, Int>,
        reduction: Reduction,
    ) -> Tensor<1> {
        Chunked::with_targets("LinearCrossEntropyLoss::forward", logits, targets)
            .reduced(self.clone(), reduction)
    }

    /// A term for each token, and 0 for one that is masked. The last axis keeps size 1. The backward pass computes the
    /// logits again.
    #[track_caller]
    pub fn forward_no_reduction<const D: usize, const E: usize>(
        &self,
        logits: &LinearLogits<D>,
        targets: Tensor<E, Int>,
    ) -> Tensor<D> {
        Chunked::with_targets("LinearCrossEntropyLoss::forward_no_reduction", logits, targets)
            .per_token(self.clone())
    }
}

impl Terms for LinearCrossEntropyLoss {
    fn of(&self, chunk: &Chunk) -> Tensor<2> {
        let call = chunk.call(self.temperature).input("", self.smoothing);
        let options = (self.temperature != 1.0, self.smoothing > 0.0);
        call.reduce_with(
            options,
            |[logit, target, inverse_temperature, smoothing], &(is_tempered, smooths)| {
                let plain = 0.0 - Token::new([logit, target, inverse_temperature], is_tempered).log_prob();
                let smoothed = || plain + lead(logit, target, smoothing * inverse_temperature);
                if smooths { smoothed().checked_result(!plain.is_nan()) } else { plain }
            },
        )
    }
}

/// `factor` times how far the target's logit is above the mean one. That is the mean of −ln p over the classes, less that
/// of the target.
fn lead(logit: Real, target: Real, factor: Real) -> Real {
    // In this unit the sum cannot overflow. Measured from the peak, it keeps the differences of large logits.
    let unit = 2.0 * MAX_CLASSES as f64;
    let gap = logit * unit.recip() - row::max(logit.detach()) * unit.recip();
    let is_live = logit.greater(f64::NEG_INFINITY);
    let mean = row::sum(is_live.select(gap, 0.0)) / row::sum(is_live.select(1.0, 0.0));
    (row::sum((is_live & row::position().equal(target)).select(gap, 0.0)) - mean) * (factor * unit)
}
