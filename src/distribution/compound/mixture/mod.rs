//! Mixtures. The two public ones differ only in how their components are laid out, so each wraps a [`Mixed`].

#[macro_use]
mod forwarding;

mod atoms;
mod cdf;
mod choice;
mod components;
mod each;
mod general;
mod implicit;
mod moments;
mod points;
mod quantile;
mod same_family;
mod score;
mod support;
mod weights;

pub use general::Mixture;
pub use same_family::MixtureSameFamily;

use super::{Atom, Mask};
use crate::{
    distribution::{Categorical, Distribution, InvalidParameter, Support, expand::check_draws},
    formula::{Method, Operand, Placement, Value, check, check_rank, working_dtype},
    random::Key,
};
use burn::{
    prelude::*,
    tensor::{DType, kind::Basic},
};
use components::Components;
use std::{fmt::Display, sync::Arc};
use weights::AnyCategorical;

/// A mixture of the members of a tuple, or of those that its only member holds along an axis.
#[derive(Clone, Debug)]
pub struct Mixed<T> {
    weights: Arc<dyn AnyCategorical>,
    /// The shape of a member's weights, followed by a 1 for each axis of an event.
    weight_dims: Vec<usize>,
    /// That of the weights, and so of every result.
    dtype: DType,
    event_rank: usize,
    has_axis: bool,
    /// Whether separate members all give whole numbers. A point no longer says so once it is a tensor of `f64`.
    is_whole: bool,
    components: T,
}

impl<T> Mixed<T> {
    /// A member's weights take the shape `batch`.
    #[track_caller]
    fn new<const C: usize, const D: usize>(
        weights: Categorical<C>,
        batch: &[usize],
        components: T,
        has_axis: bool,
    ) -> Self
    where
        T: Components<D>,
    {
        let (Placement { device, dtype }, event_rank) =
            (weights.0.placement("logits", None), components.event_rank(0));
        let is_whole = !has_axis
            && (0..T::COUNT).all(|i| components.has_atoms(i) && support::is_whole(&components.support(i)));
        let (weight_dims, components) =
            ([batch, &vec![1; event_rank]].concat(), components.meeting(&device, dtype));
        Self { weights: Arc::new(weights), weight_dims, dtype, event_rank, has_axis, is_whole, components }
    }

    /// The same weights, for other components.
    fn holding<U>(&self, components: U) -> Mixed<U> {
        let Self { dtype, event_rank, has_axis, is_whole, .. } = *self;
        Mixed {
            weights: self.weights.clone(),
            weight_dims: self.weight_dims.clone(),
            dtype,
            event_rank,
            has_axis,
            is_whole,
            components,
        }
    }

    fn name(&self) -> &'static str {
        if self.has_axis { "MixtureSameFamily" } else { "Mixture" }
    }

    fn method(&self, method: &'static str) -> Method {
        Method(self.name(), method)
    }

    /// The component axis, at rank `E`.
    fn axis<const E: usize>(&self) -> Option<usize> {
        self.has_axis.then(|| E - 1 - self.event_rank)
    }

    #[track_caller]
    fn check_axis<const E: usize>(&self, function: impl Display, name: &str, dims: [usize; E]) {
        let Some(axis) = self.axis::<E>() else { return };
        assert!(
            dims[axis] == 1,
            "{function}: {name} {dims:?}, but needs size 1 on axis {axis}, where the components lie"
        );
    }

    /// The shape of the components' draws, for the mixture's of this `shape`.
    #[track_caller]
    fn of_components<const D: usize, const E: usize>(
        &self,
        method: &'static str,
        mut shape: [usize; E],
    ) -> [usize; E]
    where
        T: Components<D>,
    {
        check_draws(self.method(method), self.dims(), shape);
        self.check_axis(self.method(method), "the shape is", shape);
        if let Some(axis) = self.axis::<E>() {
            shape[axis] = self.weight_shape::<E>()[axis];
        }
        shape
    }

    /// A component's result, in the mixture's dtype. One of plain numbers gives `f32` beside half precision.
    fn fitted<const E: usize, K: Basic>(&self, result: Operand<E, K>) -> Operand<E, K> {
        match check::tensors(&self.name(), &[result.named("")]) {
            (Some(device), Some(own)) if own != self.dtype && self.dtype != working_dtype(self.dtype) => {
                result.cast(&device, self.dtype)
            }
            _ => result,
        }
    }

    /// Whether every component has masses alone.
    fn is_discrete<const D: usize>(&self) -> bool
    where
        T: Components<D>,
    {
        (0..T::COUNT).all(|i| self.has_masses_alone(i))
    }

    fn has_masses_alone<const D: usize>(&self, position: usize) -> bool
    where
        T: Components<D>,
    {
        self.components.has_atoms(position) && self.components.support(position).is_discrete()
    }
}

impl<T: Components<D>, const D: usize> Distribution<D> for Mixed<T> {
    type Kind = T::Kind;

    log_prob_from_masked!();

    fn dims(&self) -> [usize; D] {
        let joint = |all: [usize; D], own: [usize; D]| {
            std::array::from_fn(|i| if own[i] == 1 { all[i] } else { own[i] })
        };
        let mut dims = (0..T::COUNT).map(|i| self.components.dims(i)).fold(self.weight_shape(), joint);
        if let Some(axis) = self.axis::<D>() {
            dims[axis] = 1;
        }
        dims
    }

    fn device(&self) -> Device {
        self.components.device(0)
    }

    fn event_rank(&self) -> usize {
        self.event_rank
    }

    fn support(&self) -> Support<D> {
        self.spanning((0..T::COUNT).map(|i| self.components.support(i)).collect())
    }

    fn density_support(&self) -> Support<D> {
        let mut supports = Vec::from_iter((0..T::COUNT).map(|i| self.components.density_support(i)));
        if !supports.iter().all(Support::is_discrete) {
            supports.retain(|support| !support.is_discrete());
        }
        self.spanning(supports)
    }

    #[track_caller]
    fn prob<const E: usize>(&self, value: impl Value<D, E, T::Kind>) -> Tensor<E> {
        check_rank!(E >= D);
        self.score("prob", value.into_operand(), None, false)
    }

    #[track_caller]
    fn masked_log_prob<const E: usize>(
        &self,
        value: Operand<E, T::Kind>,
        mask: Option<&Mask<E>>,
    ) -> Tensor<E> {
        self.score("log_prob", value, mask, true)
    }

    #[track_caller]
    fn sample_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> Tensor<E, T::Kind> {
        self.drawn(key, shape, false).into_tensor(&self.device())
    }

    #[track_caller]
    fn sample_unrounded<const E: usize>(&self, key: Key, shape: [usize; E]) -> Operand<E, T::Kind> {
        self.drawn(key, shape, true)
    }

    fn reads_unrounded(&self) -> bool {
        (0..T::COUNT).all(|i| self.components.reads_unrounded(i))
    }

    fn detach(&self) -> Self {
        Self { weights: self.weights.detached(), ..self.holding(self.components.detach()) }
    }

    fn to_device(&self, device: &Device) -> Self {
        Self { weights: self.weights.moved(device), ..self.holding(self.components.to_device(device)) }
    }

    #[track_caller]
    fn meeting(&self, device: &Device, dtype: DType) -> Self {
        self.holding(self.components.meeting(device, dtype))
    }

    fn dtype(&self) -> DType {
        self.dtype
    }

    fn upcast(&self) -> Option<Self> {
        let (weights, dtype) = (self.weights.widened(), working_dtype(self.dtype));
        Some(Self { weights, dtype, ..self.holding(self.components.upcast()?) })
    }

    fn entry_mask(&self) -> Option<Mask<D>> {
        let masks = Vec::from_iter((0..T::COUNT).map(|i| self.components.entry_mask(i)));
        self.counted(&masks).map(|[some, _]| some)
    }

    fn has_jumps(&self) -> bool {
        let supports = Vec::from_iter((0..T::COUNT).map(|i| self.components.support(i)));
        let differ =
            supports.iter().any(|own| std::mem::discriminant(own) != std::mem::discriminant(&supports[0]));
        !self.is_discrete() && (differ || self.has_atoms())
    }

    fn has_atoms(&self) -> bool {
        (0..T::COUNT).any(|i| self.components.has_atoms(i))
    }

    fn nearest_atom<const E: usize>(&self, value: &Tensor<E>) -> Atom<E> {
        self.atom_near(value)
    }

    fn validate(&self) -> Result<(), InvalidParameter> {
        self.weights.checked()?;
        (0..T::COUNT).try_for_each(|i| self.components.validate(i))
    }
}
