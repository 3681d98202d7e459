//! Which distributions have a score in closed form.

use super::{
    mixture,
    shape::{Gaussian, Shape, Sigmoid, is_valid},
};
use crate::{
    distribution::{
        Distribution, Independent, Logistic, Masked, MixtureSameFamily, Normal, compound::Mask,
        family::Declared,
    },
    formula::{Call, Operand},
};
use burn::Tensor;

/// What [`CrpsLoss`](super::CrpsLoss) can score: a [`Normal`], a [`Logistic`] or a [`MixtureSameFamily`] of either, also
/// under [`Masked`] and [`to_event`](Distribution::to_event), and an [`Ensemble`](super::Ensemble).
///
/// ```
/// use burn_prob::{loss::{CrpsLoss, Forecast}, prelude::*};
///
/// fn at_zero(forecast: &impl Forecast<1>) -> f32 {
///     CrpsLoss::new().forward_no_reduction(forecast, 0.0).into_scalar()
/// }
/// assert!((at_zero(&Logistic::new(0.0, 1.0)) - (4f32.ln() - 1.0)).abs() < 1e-6);
/// ```
///
/// Any other distribution is a compile error. Score an ensemble of its draws.
///
/// ```compile_fail,E0277
/// # use burn_prob::{loss::CrpsLoss, prelude::*};
/// CrpsLoss::new().forward_no_reduction(&Gamma::new(2.0, 1.0), 1.0);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no CRPS in closed form",
    note = "score its draws: `Ensemble::new(forecast.rsample_shaped(shape), 0).fair()` has no bias",
    note = "`Normal`, `Logistic` and their mixtures have one, with any shift or scale in their own parameters"
)]
pub trait Forecast<const D: usize> {
    /// The score of each entry, before any mask.
    #[doc(hidden)]
    fn scores<const E: usize>(&self, function: &'static str, targets: Operand<E>) -> Tensor<E>;

    /// How many of the last axes make up one event.
    #[doc(hidden)]
    fn event_axes(&self) -> usize;

    /// The entries that count, if any are left out.
    #[doc(hidden)]
    fn kept<const E: usize>(&self) -> Option<Mask<E>>;
}

/// The components of a mixture.
#[diagnostic::on_unimplemented(
    message = "a mixture of `{Self}` has no CRPS in closed form",
    note = "score its draws: `Ensemble::new(forecast.rsample_shaped(shape), 0).fair()` has no bias"
)]
pub trait Components<const D: usize>: Distribution<D> {
    type Shape: Shape;

    /// The locations and the scales.
    fn parameters(&self) -> &[Operand<D>; 2];
}

macro_rules! as_distribution {
    () => {
        fn event_axes(&self) -> usize {
            self.event_rank()
        }

        fn kept<const E: usize>(&self) -> Option<Mask<E>> {
            self.entry_mask().map(|mask| mask.unsqueeze())
        }
    };
}

macro_rules! families {
    ($($name:ident $shape:ident),*) => {$(
        impl<const D: usize> Components<D> for $name<D> {
            type Shape = $shape;

            fn parameters(&self) -> &[Operand<D>; 2] {
                &self.batch().operands
            }
        }

        impl<const D: usize> Forecast<D> for $name<D> {
            as_distribution!();

            #[track_caller]
            fn scores<const E: usize>(&self, function: &'static str, targets: Operand<E>) -> Tensor<E> {
                let [loc, scale] = self.parameters().each_ref().map(Operand::unsqueeze::<E>);
                let call = Call::new(function).input("loc", loc).input("scale", scale).input("targets", targets);
                call.map(|[loc, scale, y]| {
                    $shape::score(y.difference(loc), scale).checked_result(is_valid(loc, scale, y))
                })
            }
        }
    )*};
}

families!(Normal Gaussian, Logistic Sigmoid);

macro_rules! wrappers {
    ($($wrapper:ty),*) => {$(
        impl<P: Components<D>, const D: usize> Components<D> for $wrapper {
            type Shape = P::Shape;

            fn parameters(&self) -> &[Operand<D>; 2] {
                self.base().parameters()
            }
        }

        impl<P: Forecast<D> + Distribution<D>, const D: usize> Forecast<D> for $wrapper {
            as_distribution!();

            #[track_caller]
            fn scores<const E: usize>(&self, function: &'static str, targets: Operand<E>) -> Tensor<E> {
                self.base().scores(function, targets)
            }
        }
    )*};
}

wrappers!(Independent<P>, Masked<P, D>);

/// Each entry of an event is a mixture with the same weights.
impl<P: Components<D>, const D: usize> Forecast<D> for MixtureSameFamily<P> {
    as_distribution!();

    #[track_caller]
    fn scores<const E: usize>(&self, function: &'static str, targets: Operand<E>) -> Tensor<E> {
        let (weights, axis) = self.weights_beside(function, "`targets` has shape", targets.dims());
        let [loc, scale] = self.components().parameters().each_ref().map(Operand::unsqueeze);
        let scores = mixture::scores::<P::Shape, E>(function, [weights, loc, scale, targets], axis);
        let mask = self.components().entry_mask().map(|mask| mask.unsqueeze::<E>());
        match mask.and_then(|mask| mask.partial(axis..axis + 1)) {
            Some(disputed) => disputed.spoil(scores),
            None => scores,
        }
    }
}
