use super::{Mixed, weights::class_dims};
use crate::{
    distribution::{Categorical, Distribution, Expand},
    formula::{Operand, check, check_rank},
};

/// A weighted mixture of the distributions that lie along one axis of a batch, with density
/// Σ wᵢ pᵢ(x).
///
/// The components lie on the last axis before the event. Values keep that axis, with size 1: weights
/// `[b, k]` and components `[b, k, d]` take values `[b, 1, d]`. A component of weight 0 adds nothing to any
/// result, even if its parameters are NaN, and they get no gradient. The weight itself gets its one-sided
/// gradient, so it can leave 0. Components that are themselves [`Categorical`] need
/// `.to_event(1)`, so that the axis of their classes is not taken for that of the components.
///
/// Where one component has a mass, the densities of the others add nothing to it. The components may be
/// [`Masked`](crate::Masked), all alike: an entry that only some of them leave out is NaN. To leave out a
/// component, give it weight 0.
///
/// A draw is made from every component, and one is kept. The moments are those on the line, so they do
/// not suit circular components.
///
/// With univariate components that have [`Cdf`](crate::Cdf), the mixture has it too. `icdf` and `isf` bisect,
/// and evaluate the components 37 times in `f32` and 69 in `f64`. `rsample` then has implicit gradients
/// (Graves, 2016), in the weights as well. Those need a density with no gap between the components, and
/// grow noisy as the components part.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::prelude::*;
///
/// let device = Device::flex();
/// let weights = Categorical::from_probs(Tensor::<1>::from_floats([0.25, 0.75], &device));
/// let normals = Normal::new(Tensor::<1>::from_floats([-2.0, 2.0], &device), 1.0);
/// let mixture = MixtureSameFamily::new(weights, normals);
/// assert_eq!(mixture.components().mean().into_data(), [-2.0f32, 2.0].into());
/// assert_eq!(mixture.weights::<1>().mode().into_scalar::<i64>(), 1);
/// assert!((mixture.mean().into_scalar::<f32>() - 1.0).abs() < 1e-6);
/// assert_eq!(mixture.log_prob(mixture.sample_shaped([100, 1])).dims(), [100, 1]);
/// ```
#[derive(Clone, Debug)]
#[doc(alias = "GaussianMixture")]
pub struct MixtureSameFamily<P>(pub(in crate::distribution) Mixed<(P,)>);

impl<P> MixtureSameFamily<P> {
    /// The classes of `weights` line up with the component axis, and its other axes broadcast.
    ///
    /// # Panics
    /// If the numbers of classes and of components differ, or the other axes do not broadcast.
    #[track_caller]
    pub fn new<const C: usize, const D: usize>(weights: Categorical<C>, components: P) -> Self
    where
        P: Distribution<D>,
    {
        const METHOD: &str = "MixtureSameFamily::new";
        let (given, dims, events) = (class_dims(&weights), components.dims(), components.event_rank());
        assert!(
            C + events <= D,
            "{METHOD}: `weights` has shape {given:?}, but `components` has only the batch shape {:?}",
            &dims[..D - events],
        );
        let (classes, count) = (given[C - 1], dims[D - 1 - events]);
        assert!(
            classes == count,
            "{METHOD}: `weights` has {classes} classes, but there are {count} `components`"
        );
        let mixed = Mixed::new(weights, &given, (components,), true);
        check::joint_shape(&METHOD, &[("weights", mixed.weight_shape()), ("components", dims)]);
        Self(mixed)
    }

    /// The mixing distribution.
    ///
    /// # Panics
    /// If its rank is not `C`.
    #[doc(alias = "mixture_distribution")]
    #[track_caller]
    pub fn weights<const C: usize>(&self) -> &Categorical<C> {
        self.0.categorical()
    }

    /// The components.
    #[doc(alias = "component_distribution")]
    pub fn components(&self) -> &P {
        &self.0.components.0
    }

    /// The weights, lined up with the components, and the axis of those. It checks that a value of shape `dims` has size
    /// 1 there.
    #[track_caller]
    pub(crate) fn weights_beside<const E: usize>(
        &self,
        method: &str,
        name: &str,
        dims: [usize; E],
    ) -> (Operand<E>, usize) {
        self.0.check_axis(method, name, dims);
        (self.0.lined_up(false).remove(0), self.0.axis::<E>().expect("its components lie on an axis"))
    }
}

mixture!(MixtureSameFamily: Distribution, Moments, Cdf, Reparameterized, Enumerate);

impl<P: Expand<D>, const D: usize> Expand<D> for MixtureSameFamily<P> {
    type Expanded<const E: usize> = MixtureSameFamily<P::Expanded<E>>;

    #[track_caller]
    fn expand<const E: usize>(&self, shape: [usize; E]) -> Self::Expanded<E> {
        check_rank!(E >= D);
        MixtureSameFamily(self.0.holding((self.components().expand(self.0.of_components("expand", shape)),)))
    }
}
