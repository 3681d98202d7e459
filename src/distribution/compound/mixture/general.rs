use super::{
    Mixed,
    components::{AllCdf, AllEnumerate, AllExpand, AllMoments, AllReparameterized, Components},
    weights::class_dims,
};
use crate::{
    distribution::{Categorical, Expand},
    formula::{check, check_rank},
};

/// A weighted mixture of 2 to 6 distributions of any families, with density Σ wᵢ pᵢ(x).
///
/// A value has the shape that it has for the components, which share a rank and broadcast with each other. One of plain
/// numbers has rank 1, so [`expand`](crate::Expand::expand) it to stand beside others. The classes of the weights take no axis
/// of a value:
///
/// | Weights | Components | Values |
/// | --- | --- | --- |
/// | `[k]` | `[n]`, or any other shape | `[n]` |
/// | `[n, k]` | `[n]` | `[n]` |
/// | `[b, k]` | `[b, 1]` or `[b, n]` | `[b, n]`, with one set of weights for each row |
/// | `[b, n, k]` | `[b, n]` | `[b, n]` |
/// | `[b, k]` | `[b, d]`, with events of `d` entries | `[b, d]` |
///
/// - The supports may differ. A component that cannot give a value adds nothing there, and gets gradient 0.
/// - Where one component has a mass, as [`Delta`](crate::Delta) and a count do, `log_prob` is that mass, and the densities of
///   the others add nothing to it.
/// - A component of weight 0 adds nothing to any result, even if its parameters are NaN. The weight gets its one-sided
///   gradient.
/// - To leave entries out, put [`Masked`](crate::Masked) around the mixture, or around every component alike. An entry that
///   only some of them leave out is NaN.
///
/// It has moments and [`Cdf`](crate::Cdf) if all of its components do, and `rsample` if they all have that and `Cdf`. These
/// work as they do in [`MixtureSameFamily`](crate::MixtureSameFamily). No draw can move across a gap between the supports, so
/// where there is one, the gradient of `rsample` in the weights is NaN. That in the components is right.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::prelude::*;
///
/// let device = Device::flex();
/// let weights = Categorical::from_probs(Tensor::<1>::from_floats([0.5, 0.25, 0.25], &device));
/// let claims = Mixture::new(weights, (Delta::new(0.0), Exponential::new(1.0), Pareto::new(4.0, 2.0)));
/// assert_eq!(claims.mean().into_scalar::<f32>(), 2.25);
/// assert_eq!(claims.components().2.mean().into_scalar::<f32>(), 8.0);
/// assert_eq!(claims.weights::<1>().mode().into_scalar::<i64>(), 0);
///
/// // A mass, and then a density that only the exponential adds to.
/// let expected = Tensor::<1>::from_floats([0.5, 0.25 * (-1f32).exp()], &device);
/// let found = claims.prob(Tensor::<1>::from_floats([0.0, 1.0], &device));
/// assert!((found - expected).abs().max().into_scalar::<f32>() < 1e-6);
/// assert_eq!(claims.log_prob(claims.sample_shaped([100])).dims(), [100]);
/// ```
#[derive(Clone, Debug)]
#[doc(alias = "MixtureGeneral", alias = "SpikeAndSlab")]
pub struct Mixture<T>(pub(in crate::distribution) Mixed<T>);

impl<T> Mixture<T> {
    /// `components` is a tuple, with a distribution for each class of `weights`.
    ///
    /// # Panics
    /// If the numbers of classes and of components differ, or the shapes do not broadcast. Also if the components' events
    /// differ in rank, or their densities cannot be added, as one on a simplex and one of free vectors cannot.
    #[track_caller]
    pub fn new<const C: usize, const D: usize>(weights: Categorical<C>, components: T) -> Self
    where
        T: Components<D>,
    {
        const METHOD: &str = "Mixture::new";
        let (given, events, count) = (class_dims(&weights), components.event_rank(0), T::COUNT);
        let classes = given[C - 1];
        assert!(
            classes == count,
            "{METHOD}: `weights` has {classes} classes, but there are {count} `components`"
        );
        if let Some(other) = (1..count).find(|i| components.event_rank(*i) != events) {
            panic!(
                "{METHOD}: the events of `components.0` have rank {events}, but those of `components.{other}` have \
                 rank {}: call `.to_event` on one",
                components.event_rank(other),
            );
        }
        // With no axis to spare, the classes stand where the weights' own draws would: on the last, with size 1.
        let batch = [&given[..C - 1], if events == 0 && C <= D { &[1] } else { &[] }].concat();
        assert!(
            batch.len() + events <= D,
            "{METHOD}: `weights` has shape {given:?}, but `components` have only the batch shape {:?}: `expand` them",
            &components.dims(0)[..D - events],
        );
        let mixed = Mixed::new(weights, &batch, components, false);
        let names = Vec::from_iter((0..count).map(|i| format!("components.{i}")));
        let shapes = names.iter().enumerate().map(|(i, name)| (name.as_str(), mixed.components.dims(i)));
        check::joint_shape(
            &METHOD,
            &Vec::from_iter([("weights", mixed.weight_shape())].into_iter().chain(shapes)),
        );
        mixed.check_densities(METHOD);
        Self(mixed)
    }

    /// The mixing distribution.
    ///
    /// # Panics
    /// If its rank is not `C`.
    #[doc(alias = "mixing_distribution")]
    #[track_caller]
    pub fn weights<const C: usize>(&self) -> &Categorical<C> {
        self.0.categorical()
    }

    /// The tuple of components.
    #[doc(alias = "component_distributions")]
    pub fn components(&self) -> &T {
        &self.0.components
    }
}

mixture!(Mixture: Components, AllMoments, AllCdf, AllReparameterized, AllEnumerate);

impl<T: AllExpand<D>, const D: usize> Expand<D> for Mixture<T> {
    type Expanded<const E: usize> = Mixture<T::Expanded<E>>;

    #[track_caller]
    fn expand<const E: usize>(&self, shape: [usize; E]) -> Self::Expanded<E> {
        check_rank!(E >= D);
        Mixture(self.0.holding(self.components().expand(self.0.of_components("expand", shape))))
    }
}
