//! The continuous ranked probability score.

mod ensemble;
mod forecast;
mod mixture;
mod shape;

pub use ensemble::Ensemble;
pub use forecast::Forecast;

use super::reduction::reduce;
use crate::{
    distribution::compound::Mask,
    formula::{Operand, Value, check},
    transform::log_det::sum_last,
};
use burn::{nn::loss::Reduction, prelude::*};

/// The continuous ranked probability score of a [`Forecast`] with distribution function F, at the target y:
/// ∫ (F(x) − [y ≤ x])² dx, which is E|X − y| − E|X − X′|/2 for two independent draws.
///
/// It has the units of the target, and is the absolute error if the forecast is a point. There is a term for each event, so
/// a forecast that has had `to_event` gives the sums of its entries' scores. An infinite target makes the loss +∞, and adds
/// nothing to the gradient.
///
/// ```
/// # use burn::prelude::*;
/// use burn::nn::loss::Reduction;
/// use burn_prob::{loss::CrpsLoss, prelude::*};
///
/// let device = Device::flex();
/// let forecast = Normal::new(Tensor::<1>::zeros([2], &device), 1.0);
/// let targets = Tensor::<1>::from_floats([0.0, 100.0], &device);
/// let terms: Vec<f32> = CrpsLoss::new().forward_no_reduction(&forecast, &targets).into_data().iter().collect();
/// assert!((terms[0] - 0.233_695).abs() < 1e-6 && (terms[1] - 99.435_81).abs() < 1e-4);
/// let mean: f32 = CrpsLoss::new().forward(&forecast, &targets, Reduction::Mean).into_scalar();
/// assert_eq!(mean, terms[0].midpoint(terms[1]));
/// let first = CrpsLoss::new().forward_masked(&forecast, &targets, targets.clone().lower_elem(1), Reduction::Mean);
/// assert_eq!(first.into_scalar::<f32>(), terms[0]);
/// ```
#[doc(alias = "ContinuousRankedProbabilityScore", alias = "crps_gaussian", alias = "crps_ensemble")]
#[derive(Module, Debug, Default)]
#[non_exhaustive]
pub struct CrpsLoss;

impl CrpsLoss {
    /// The loss, which has no options.
    pub fn new() -> Self {
        Self
    }

    /// The terms, combined into shape `[1]`. `Reduction::Auto` is `Reduction::Mean`.
    ///
    /// If the forecast is [`Masked`](crate::Masked), at any depth, the mean is over the events of which some entry is
    /// kept, and 0 if there are none. A masked target may hold anything, such as NaN.
    ///
    /// # Panics
    /// If the targets do not match the forecast in shape, dtype or device.
    #[track_caller]
    pub fn forward<const D: usize, const E: usize>(
        &self,
        forecast: &impl Forecast<D>,
        targets: impl Value<D, E>,
        reduction: Reduction,
    ) -> Tensor<1> {
        reduced("CrpsLoss::forward", forecast, targets.into_operand(), None, reduction)
    }

    /// [`forward`](Self::forward) of the targets where `mask` is true, which is how to mask an [`Ensemble`]. Elsewhere the
    /// forecast and the target get gradient 0, even if they hold NaN.
    ///
    /// # Panics
    /// Also if `mask` does not broadcast with the targets.
    #[track_caller]
    pub fn forward_masked<const D: usize, const E: usize>(
        &self,
        forecast: &impl Forecast<D>,
        targets: impl Value<D, E>,
        mask: Tensor<E, Bool>,
        reduction: Reduction,
    ) -> Tensor<1> {
        let (function, targets) = ("CrpsLoss::forward_masked", targets.into_operand());
        check::joint_shape(&function, &[("targets", targets.dims()), ("mask", mask.dims())]);
        reduced(function, forecast, targets, Some(Mask::of(mask.float())), reduction)
    }

    /// The terms, in the shape that the forecast and the targets have together. An event's axes keep size 1.
    #[track_caller]
    pub fn forward_no_reduction<const D: usize, const E: usize>(
        &self,
        forecast: &impl Forecast<D>,
        targets: impl Value<D, E>,
    ) -> Tensor<E> {
        terms("CrpsLoss::forward_no_reduction", forecast, targets.into_operand(), forecast.kept().as_ref())
    }
}

#[track_caller]
fn terms<const D: usize, const E: usize>(
    function: &'static str,
    forecast: &impl Forecast<D>,
    targets: Operand<E>,
    mask: Option<&Mask<E>>,
) -> Tensor<E> {
    let mut scores = forecast.scores(function, targets);
    if let Some(mask) = mask {
        scores = mask.keep(function, scores.into());
    }
    match forecast.event_axes() {
        0 => scores,
        axes => sum_last(scores.into(), axes),
    }
}

#[track_caller]
fn reduced<const D: usize, const E: usize>(
    function: &'static str,
    forecast: &impl Forecast<D>,
    targets: Operand<E>,
    mask: Option<Mask<E>>,
    reduction: Reduction,
) -> Tensor<1> {
    let mask = Mask::both(forecast.kept(), mask);
    let terms = terms(function, forecast, targets, mask.as_ref());
    let events = mask.map(|mask| mask.any(E - forecast.event_axes()..E).into_tensor(&terms.device()));
    reduce(function, terms, events, reduction)
}
