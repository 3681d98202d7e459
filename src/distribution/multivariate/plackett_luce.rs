use crate::{
    distribution::{Categorical, Distribution, InvalidParameter, Mode, Support, family::ending},
    formula::{Method, Operand, Value, check_rank},
    random::Key,
};
use burn::{prelude::*, tensor::DType};
use std::fmt;

const NAME: &str = "PlackettLuce";

/// A ranking of k classes, whose weights w lie along the last axis (Luce, 1959; Plackett, 1975). Each place in turn goes to
/// one of the classes that are left, in proportion to its weight. So the ranking π has the mass
/// ∏ᵢ w(πᵢ)/(w(πᵢ) + … + w(πₖ)).
///
/// A value is an `Int` tensor `[.., k]` of the classes' numbers, best first. With a shorter last axis it is the top of a
/// ranking, in `log_prob` and in the shape of a draw. A row that repeats a class, or has a number that is no class, has
/// `log_prob` −∞. `log_prob` takes O(k) work, and keeps its digits when one weight dwarfs the rest.
///
/// A class with logit −∞ or probability 0 is padding, for lists of different lengths. It must come after all the others.
/// There it adds nothing to `log_prob`, whatever the order of the padding. Draws have their padding in rising order. A row
/// that is all padding, or has an invalid entry, has `log_prob` NaN, and draws 0, 1, 2, ….
///
/// A draw sorts the log weights plus Gumbel noise. On a GPU, that takes a pass over the classes for each place. The mode
/// sorts the weights, and puts the earlier of two equal ones first. k is less than 2²⁴.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::prelude::*;
///
/// let device = Device::flex();
/// let race = PlackettLuce::from_probs(Tensor::<1>::from_floats([1.0, 2.0, 5.0], &device));
/// assert_eq!(Vec::from_iter(race.mode().into_data().iter::<i64>()), [2, 1, 0]);
/// assert!((race.prob(race.mode()).into_scalar::<f32>() - 5.0 / 8.0 * 2.0 / 3.0).abs() < 1e-6);
///
/// // The winner alone.
/// assert_eq!(race.probs().into_data(), [0.125f32, 0.25, 0.625].into());
/// assert!((race.prob(Tensor::<1, Int>::from_data([1], &device)).into_scalar::<f32>() - 0.25).abs() < 1e-6);
///
/// // The first two places, in 100 races.
/// assert_eq!(PlackettLuce::from_logits(race.logits()).sample_shaped([100, 2]).dims(), [100, 2]);
/// ```
#[derive(Clone)]
#[doc(alias = "ListMLE", alias = "ranking", alias = "exploded_logit")]
pub struct PlackettLuce<const D: usize> {
    /// The distribution of the first place.
    first: Categorical<D>,
}

impl<const D: usize> PlackettLuce<D> {
    /// With weights `probs` ≥ 0, of any total, which TensorFlow Probability calls `scores`.
    ///
    /// # Panics
    /// If the last axis is empty.
    #[track_caller]
    pub fn from_probs(probs: impl Into<Operand<D>>) -> Self {
        Self { first: Categorical::from_probs(with_classes("probs", probs.into())) }
    }

    /// With weights exp(`logits`), where `logits` < ∞. See [`Self::from_probs`].
    #[track_caller]
    pub fn from_logits(logits: impl Into<Operand<D>>) -> Self {
        Self { first: Categorical::from_logits(with_classes("logits", logits.into())) }
    }

    /// The probability that each class comes first. A row adds up to 1.
    #[doc(alias = "scores")]
    pub fn probs(&self) -> Tensor<D> {
        self.first.probs()
    }

    /// The logarithms of [`probs`](Self::probs), which stay finite where those underflow.
    pub fn logits(&self) -> Tensor<D> {
        self.first.logits()
    }

    /// The same distribution with draws of this shape, to which its own must broadcast. Nothing is copied.
    /// See the [module's example](crate::distribution).
    #[track_caller]
    pub fn expand<const E: usize>(&self, shape: [usize; E]) -> PlackettLuce<E> {
        check_rank!(E >= D);
        let (function, classes) = (Method(NAME, "expand"), self.classes());
        assert!(
            shape[E - 1] == classes,
            "{function}: the shape must end in {classes}, the number of classes, found {shape:?}"
        );
        PlackettLuce { first: self.first_in(function, shape) }
    }

    fn classes(&self) -> usize {
        self.first.0.length()
    }

    #[track_caller]
    fn check_places(&self, function: Method, name: &str, shape: &[usize]) {
        let classes = self.classes();
        assert!(
            (1..=classes).contains(&shape[shape.len() - 1]),
            "{function}: `{name}` must have from 1 to {classes} places on its last axis, found the shape {shape:?}"
        );
    }

    /// The first place of each ranking in this shape.
    #[track_caller]
    fn first_in<const E: usize>(&self, function: Method, shape: [usize; E]) -> Categorical<E> {
        let own = Operand::<D>::from(0).expand(self.dims());
        own.expand_in(function, "a draw", ending(shape, self.classes()));
        self.first.expand(ending(shape, 1))
    }
}

#[track_caller]
fn with_classes<const D: usize>(name: &str, weights: Operand<D>) -> Operand<D> {
    let dims = weights.dims();
    assert!(
        dims[D - 1] > 0,
        "{NAME}::from_{name}: `{name}` must have a class in each row, found shape {dims:?}"
    );
    weights
}

impl<const D: usize> fmt::Debug for PlackettLuce<D> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let batch = &self.first.0;
        formatter.debug_struct(NAME).field(batch.named()[0].name, &batch.operands[0]).finish()
    }
}

impl<const D: usize> Distribution<D> for PlackettLuce<D> {
    type Kind = Int;

    forward!(first: device);
    forward!(first copy detach());
    forward!(first copy to_device(device: &Device));

    fn dims(&self) -> [usize; D] {
        ending(self.first.dims(), self.classes())
    }

    fn support(&self) -> Support<D> {
        Support::Permutations
    }

    fn event_rank(&self) -> usize {
        1
    }

    #[track_caller]
    fn log_prob<const E: usize>(&self, value: impl Value<D, E, Int>) -> Tensor<E> {
        check_rank!(E >= D);
        let (function, value) = (Method(NAME, "log_prob"), Operand::<E>::from(&value.into_operand()));
        self.check_places(function, "value", &value.dims());
        self.first.log_prob_in_order(function, ("value", value), true)
    }

    #[track_caller]
    fn sample_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> Tensor<E, Int> {
        check_rank!(E >= D);
        let function = Method(NAME, "sample");
        self.check_places(function, "shape", &shape);
        self.first_in(function, shape).ranked(function, Some(key), shape[E - 1])
    }

    #[track_caller]
    fn meeting(&self, device: &Device, dtype: DType) -> Self {
        self.first.0.named()[0].check_meets(NAME, device, dtype);
        Self { first: self.first.meeting(device, dtype) }
    }

    fn validate(&self) -> Result<(), InvalidParameter> {
        self.first.validate().map_err(|error| InvalidParameter { distribution: NAME, ..error })
    }
}

impl<const D: usize> Mode<D> for PlackettLuce<D> {
    fn mode(&self) -> Tensor<D, Int> {
        self.first.ranked(Method(NAME, "mode"), None, self.classes())
    }
}
