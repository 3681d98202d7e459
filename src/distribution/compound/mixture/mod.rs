mod atoms;
mod cdf;
mod choice;
mod implicit;
mod moments;
mod weights;

use super::{
    Atom, Mask,
    zero_mass::{has_slope_at_zero, slope_at_zero},
};
use crate::{
    backend,
    distribution::{Categorical, Distribution, InvalidParameter, Support},
    formula::{Call, Operand, Real, Value, check, check_rank, row},
    random::Key,
};
use burn::{prelude::*, tensor::DType};
use std::{any::Any, sync::Arc};
use weights::AnyCategorical;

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
/// With univariate components that have [`Cdf`](crate::Cdf), the mixture has it too. `icdf` bisects,
/// and evaluates the components 37 times in `f32` and 69 in `f64`. `rsample` then has implicit gradients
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
#[doc(alias = "Mixture", alias = "GaussianMixture")]
pub struct MixtureSameFamily<P> {
    weights: Arc<dyn AnyCategorical>,
    /// The shape of the weights, followed by a 1 for each axis of an event.
    weight_dims: Vec<usize>,
    event_rank: usize,
    components: P,
}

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
        let logits = weights.logits();
        let (given, dims, events) = (logits.dims(), components.dims(), components.event_rank());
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
        let components = components.meeting(&logits.device(), logits.dtype());
        let weight_dims = [&given[..], &vec![1; events]].concat();
        let mixture = Self { weights: Arc::new(weights), weight_dims, event_rank: events, components };
        check::joint_shape(&METHOD, &[("weights", mixture.weight_shape()), ("components", dims)]);
        mixture
    }

    /// The mixing distribution.
    ///
    /// # Panics
    /// If its rank is not `C`.
    #[doc(alias = "mixture_distribution")]
    #[track_caller]
    pub fn weights<const C: usize>(&self) -> &Categorical<C> {
        let Some(weights) = (&*self.weights as &dyn Any).downcast_ref() else {
            panic!("MixtureSameFamily::weights: the weights do not have rank {C}")
        };
        weights
    }

    /// The components.
    #[doc(alias = "component_distribution")]
    pub fn components(&self) -> &P {
        &self.components
    }

    fn weight_shape<const E: usize>(&self) -> [usize; E] {
        std::array::from_fn(|axis| {
            (axis + self.weight_dims.len()).checked_sub(E).map_or(1, |own| self.weight_dims[own])
        })
    }

    /// The weights or their logarithms, lined up with the components.
    fn lined_up<const E: usize>(&self, log: bool) -> Operand<E> {
        backend::reshaped(self.weights.flat(log), self.weight_shape::<E>()).into()
    }

    /// The component axis, at rank `E`.
    fn axis<const E: usize>(&self) -> usize {
        E - 1 - self.event_rank
    }

    /// The least support of its kind that holds those of all the components.
    fn spanning<const D: usize>(&self, support: Support<D>) -> Support<D> {
        support.widened(|end, side| {
            if let Some(number) = end.number() {
                return number.into();
            }
            let call = Call::new("MixtureSameFamily").inputs([end, side.into()]).along([self.axis::<D>()]);
            // A component of weight 0 may be NaN.
            call.reduce(|[end, side]| row::max(end.is_nan().select(f64::NEG_INFINITY, end * side)) * side)
                .into()
        })
    }

    /// A call with the inputs of [`weighted_sum`]. `plain` is the exponential of the components' `lns`, if one that is 0
    /// may have a slope.
    fn weighted<const E: usize>(
        &self,
        method: &'static str,
        lns: Tensor<E>,
        plain: Option<Tensor<E>>,
    ) -> Call<E> {
        let weights = if self.weights.can_leave_zero() { self.lined_up(false) } else { 0.into() };
        let call = Call::new(method).input("weights", self.lined_up(true)).input("components", lns);
        call.input("weights", weights).input("components", plain.map_or(0.into(), Operand::from))
    }

    /// `masked_log_prob`, or its exponential.
    #[track_caller]
    fn score<const D: usize, const E: usize>(
        &self,
        method: &'static str,
        value: Operand<E, P::Kind>,
        mask: Option<&Mask<E>>,
        log: bool,
    ) -> Tensor<E>
    where
        P: Distribution<D>,
    {
        self.check_axis(method, "`value` has shape", value.dims());
        let (axis, own) = (self.axis::<E>(), self.components.entry_mask().map(|own| own.unsqueeze()));
        let (mut lns, mask) =
            (self.components.masked_log_prob(value.clone(), mask), Mask::both(own, mask.cloned()));
        let plain = (mask.is_none() && has_slope_at_zero(&self.components, &lns))
            .then(|| self.components.prob::<E>(value.clone()));
        if self.components.has_atoms() && !self.components.support().is_discrete() {
            lns = self.heaviest(lns, value.with_kind(), mask.as_ref());
        }
        let mut total = self
            .weighted(method, lns, plain)
            .along([axis])
            .reduce_with(log, |inputs, log| weighted_sum(inputs, *log));
        let Some(mask) = mask else { return total };
        if let Some(disputed) = mask.partial(axis..axis + 1) {
            total = disputed.any(axis..E).spoil(total);
        }
        mask.any(axis..E).filled(method, total.into(), u32::from(!log).into())
    }

    #[track_caller]
    fn check_axis<const E: usize>(&self, method: &str, name: &str, dims: [usize; E]) {
        let axis = self.axis::<E>();
        assert!(
            dims[axis] == 1,
            "{method}: {name} {dims:?}, but needs size 1 on axis {axis}, where the components lie"
        );
    }
}

/// ln Σ wᵢ exp lᵢ, or its exponential. A weight of 0 removes its term, whatever that is.
fn weighted_sum([ln_weight, ln, weight, plain]: [Real; 4], log: bool) -> Real {
    let is_removed = ln_weight.equal(f64::NEG_INFINITY);
    let ln_total = row::log_sum_exp(is_removed.select(f64::NEG_INFINITY, ln_weight + ln));
    let (total, ln_unit) = if log { (ln_total, ln_total.detach()) } else { (ln_total.exp(), 0.0.into()) };
    // No slope passes through the logarithm of a weight or a mass of 0, so terms of value 0 bring it.
    let in_weight = |_| (is_removed & (ln - ln_unit).is_finite()).select((ln - ln_unit).exp(), 0.0);
    let zero =
        slope_at_zero(ln, plain, ln_weight - ln_unit) + Real::from(0.0).with_partial(weight, in_weight);
    (total + row::sum(zero)).with_value(total)
}

/// w·x. A weight of 0 removes the term, and keeps its slope if that is finite.
fn term(weight: Real, x: Real) -> Real {
    (weight.equal(0.0) & !x.is_finite()).select(0.0, weight * x)
}

impl<P: Distribution<D>, const D: usize> Distribution<D> for MixtureSameFamily<P> {
    type Kind = P::Kind;

    forward!(components: device, event_rank, reads_unrounded, has_atoms);
    log_prob_from_masked!();

    fn dims(&self) -> [usize; D] {
        let (weights, components, own) = (self.weight_shape::<D>(), self.components.dims(), self.axis::<D>());
        std::array::from_fn(|axis| match components[axis] {
            _ if axis == own => 1,
            1 => weights[axis],
            size => size,
        })
    }

    fn support(&self) -> Support<D> {
        self.spanning(self.components.support())
    }

    #[track_caller]
    fn prob<const E: usize>(&self, value: impl Value<D, E, P::Kind>) -> Tensor<E> {
        check_rank!(E >= D);
        self.score("MixtureSameFamily::prob", value.into_operand(), None, false)
    }

    #[track_caller]
    fn sample_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> Tensor<E, P::Kind> {
        check_rank!(E >= D);
        let (choice_key, draw_key, all) = self.to_draw(key, shape);
        let draws = Value::<D, E, _>::into_operand(self.components.sample_with(draw_key, all));
        self.choose(choice_key, draws).into_tensor(&self.device())
    }

    #[track_caller]
    fn sample_unrounded<const E: usize>(&self, key: Key, shape: [usize; E]) -> Operand<E, P::Kind> {
        let (choice_key, draw_key, all) = self.to_draw(key, shape);
        self.choose(choice_key, self.components.sample_unrounded(draw_key, all))
    }

    fn detach(&self) -> Self {
        Self { weights: self.weights.detached(), components: self.components.detach(), ..self.clone() }
    }

    fn to_device(&self, device: &Device) -> Self {
        Self {
            weights: self.weights.moved(device),
            components: self.components.to_device(device),
            ..self.clone()
        }
    }

    #[track_caller]
    fn meeting(&self, device: &Device, dtype: DType) -> Self {
        Self { components: self.components.meeting(device, dtype), ..self.clone() }
    }

    fn entry_mask(&self) -> Option<Mask<D>> {
        let axis = self.axis::<D>();
        self.components.entry_mask().map(|mask| mask.any(axis..axis + 1))
    }

    #[track_caller]
    fn masked_log_prob<const E: usize>(
        &self,
        value: Operand<E, P::Kind>,
        mask: Option<&Mask<E>>,
    ) -> Tensor<E> {
        self.score("MixtureSameFamily::log_prob", value, mask, true)
    }

    fn nearest_atom<const E: usize>(&self, value: &Tensor<E>) -> Atom<E> {
        self.atom_near(value)
    }

    fn density_support(&self) -> Support<D> {
        self.spanning(self.components.density_support())
    }

    fn validate(&self) -> Result<(), InvalidParameter> {
        self.weights.checked()?;
        self.components.validate()
    }
}
