//! A different transform for each stretch of an axis.

use super::{
    Applied, Monotone, Parts, Request, Support, Transform,
    layout::stretch,
    log_det::{Event, add},
    parameter::{placed, placement, placement_of},
    parts::from_parts,
    traits::unknown_image,
};
use crate::formula::{Operand, check};
use burn::{prelude::*, tensor::AsIndex};

/// Cuts an axis into stretches, transforms each in its own way, and joins the results.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::transform::{Cat, Exp, Tanh, Transform};
///
/// let cat = Cat::new((Exp, Tanh), -1, [2, 1]);
/// assert_eq!(cat.parts().len(), 2);
/// let y = cat.forward(Tensor::<1>::zeros([3], &Device::flex()));
/// assert_eq!(y.into_data(), [1.0f32, 1.0, 0.0].into());
/// ```
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "CatTransform")]
pub struct Cat<T> {
    parts: Vec<T>,
    name: &'static str,
    /// The axis, where the last is 1.
    from_end: usize,
    lengths: Vec<usize>,
}

/// A different transform for each position along an axis. Each sees that axis with size 1.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::transform::{Exp, Sigmoid, Stack, Transform};
///
/// let stack = Stack::new((Exp, Sigmoid), -1);
/// assert_eq!(stack.parts().len(), 2);
/// let y = stack.forward(Tensor::<1>::zeros([2], &Device::flex()));
/// assert_eq!(y.into_data(), [1.0f32, 0.5].into());
/// ```
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "StackTransform")]
pub struct Stack<T>(Cat<T>);

delegate!([T: Transform] Stack<T>: Stack);

impl<T: Transform> Stack<T> {
    /// Part i transforms position i along `dim`.
    ///
    /// # Panics
    /// As [`Cat::new`] does.
    #[track_caller]
    pub fn new(parts: impl Parts<Part = T>, dim: impl AsIndex) -> Self {
        let parts = parts.into_parts();
        Self(Cat::named("Stack", vec![1; parts.len()], parts, dim.as_index()))
    }

    /// The transforms, in order.
    pub fn parts(&self) -> &[T] {
        &self.0.parts
    }
}

impl<T: Transform> Cat<T> {
    /// `lengths` are those of the input's stretches along `dim`.
    ///
    /// # Panics
    /// Unless `dim` is negative, so that it names the same axis when draws add others in front, and
    /// there is at least one part, each with a length above 0.
    #[track_caller]
    pub fn new(parts: impl Parts<Part = T>, dim: impl AsIndex, lengths: impl Into<Vec<usize>>) -> Self {
        Self::named("Cat", lengths.into(), parts.into_parts(), dim.as_index())
    }

    /// The transforms, in order.
    pub fn parts(&self) -> &[T] {
        &self.parts
    }

    fn with_each(&self, change: impl Fn(&T) -> T) -> Self {
        Self { parts: self.parts.iter().map(change).collect(), lengths: self.lengths.clone(), ..*self }
    }

    #[track_caller]
    fn named(name: &'static str, lengths: Vec<usize>, parts: Vec<T>, dim: isize) -> Self {
        assert!(dim < 0, "{name}::new: `dim` must be negative, to count from the last axis, found {dim}");
        assert!(!parts.is_empty(), "{name}::new: `parts` is empty");
        assert!(
            lengths.len() == parts.len() && !lengths.contains(&0),
            "{name}::new: `lengths` must be {} numbers above 0, found {lengths:?}",
            parts.len(),
        );
        Self { parts, name, from_end: dim.unsigned_abs(), lengths }
    }

    #[track_caller]
    fn axis<const E: usize>(&self) -> usize {
        let Self { name, from_end, .. } = self;
        assert!(*from_end <= E, "{name}: `dim` is -{from_end}, but the rank is {E}");
        E - from_end
    }

    /// Each part, with the start and length of its stretch of x, or else of y.
    #[track_caller]
    fn stretches<const E: usize>(&self, of_x: bool) -> Vec<(&T, usize, usize)> {
        let (axis, mut end) = (self.axis::<E>(), 0);
        let each = self.parts.iter().zip(&self.lengths).map(|(part, length)| {
            let may_change = !of_x && !part.is_elementwise() && self.from_end <= part.event_rank();
            let length =
                if may_change { part.forward_dims(along([1; E], axis, *length))[axis] } else { *length };
            end += length;
            (part, end - length, length)
        });
        each.collect()
    }

    #[track_caller]
    fn dims<const E: usize>(&self, dims: [usize; E], forward: bool) -> [usize; E] {
        let (axis, name, stretches) = (self.axis::<E>(), self.name, self.stretches::<E>(forward));
        let total: usize = stretches.iter().map(|(.., length)| length).sum();
        assert!(dims[axis] == total, "{name}: axis {axis} must have size {total}, found the shape {dims:?}");
        let each = Vec::from_iter(stretches.into_iter().map(|(part, _, length)| {
            let own = along(dims, axis, length);
            if forward { part.forward_dims(own) } else { part.inverse_dims(own) }
        }));
        along(self.common(each.iter().copied()), axis, each.iter().map(|dims| dims[axis]).sum())
    }

    /// What the shapes broadcast to, with size 1 along the axis.
    fn common<const E: usize>(&self, shapes: impl Iterator<Item = [usize; E]>) -> [usize; E] {
        let shapes = shapes.map(|dims| ("", along(dims, self.axis::<E>(), 1)));
        check::joint_shape(&self.name, &Vec::from_iter(shapes))
    }

    /// Each piece is broadcast to its length, and against the others.
    fn joined<const E: usize>(&self, pieces: Vec<(Operand<E>, usize)>) -> Operand<E> {
        let first = &pieces[0].0;
        if first.number().is_some() && pieces.iter().all(|(piece, _)| piece.number() == first.number()) {
            return first.clone();
        }
        let tensors = placement(pieces.iter().map(|(piece, _)| piece)).or_else(|| self.placement());
        let tensors = tensors.unwrap_or_else(|| placement_of(first));
        let (axis, (device, dtype)) = (self.axis::<E>(), &tensors);
        let common = self.common(pieces.iter().map(|(piece, _)| piece.dims()));
        let full = |(piece, length): &(Operand<E>, usize)| {
            placed(piece, &tensors)
                .cast(device, *dtype)
                .expand(along(common, axis, *length))
                .into_tensor(device)
        };
        Tensor::cat(pieces.iter().map(full).collect(), axis).into()
    }

    fn mapped<const D: usize>(&self, source: Support<D>, forward: bool) -> Support<D> {
        let (Some(ends), true) = (source.ends(), self.is_elementwise()) else {
            return unknown_image(source, self.is_elementwise());
        };
        let (axis, mut sides) = (self.axis::<D>(), [Vec::new(), Vec::new()]);
        for (part, start, length) in self.stretches::<D>(forward) {
            let own = Support::between(ends.each_ref().map(|end| match (end.number(), end.device()) {
                (Some(number), _) => number.into(),
                (_, Some(device)) if end.dims()[axis] != 1 => {
                    stretch(end.clone().into_tensor(&device), axis, start, length).into()
                }
                _ => end.clone(),
            }));
            let Some(ends) = if forward { part.image(own) } else { part.preimage(own) }.ends() else {
                return Support::Real;
            };
            sides.iter_mut().zip(ends).for_each(|(side, end)| side.push((end, length)));
        }
        Support::between(sides.map(|side| self.joined(side)))
    }
}

fn along<const E: usize>(mut dims: [usize; E], axis: usize, length: usize) -> [usize; E] {
    dims[axis] = length;
    dims
}

impl<T: Transform> Transform for Cat<T> {
    from_parts!();

    fn event_rank(&self) -> usize {
        self.parts.iter().map(T::event_rank).max().unwrap_or(0)
    }

    #[track_caller]
    fn apply_to<const E: usize>(&self, input: Operand<E>, request: Request) -> Applied<E> {
        let (axis, rank, device) = (self.axis::<E>(), self.event_rank(), input.tensor().device());
        self.dims(input.dims(), request.forward);
        let (mut values, mut log_dets) = (Vec::new(), Vec::new());
        for (part, start, length) in self.stretches::<E>(request.forward) {
            let own = Operand::rearranged(std::slice::from_ref(&input), |mut whole| {
                stretch(whole.remove(0), axis, start, length)
            });
            let Applied { value, log_det } = part.apply_to(own, request);
            let event = Event { dims: value.dims(), rank, support: &Support::Real };
            log_dets
                .extend(log_det.map(|log_det| (event.total(log_det, part.event_rank()), event.dims[axis])));
            values.push(value);
        }
        let log_det = if self.from_end <= rank || !request.log_det {
            log_dets.into_iter().map(|(log_det, _)| log_det).reduce(add)
        } else {
            let pieces = log_dets.into_iter().map(|(log_det, length)| (log_det.into(), length));
            Some(self.joined(pieces.collect()).into_tensor(&device))
        };
        let common = self.common(values.iter().map(Operand::dims));
        let values =
            Vec::from_iter(values.iter().map(|value| value.expand(along(common, axis, value.dims()[axis]))));
        Applied { value: Operand::rearranged(&values, |pieces| Tensor::cat(pieces, axis)), log_det }
    }

    #[track_caller]
    fn forward_dims<const E: usize>(&self, dims: [usize; E]) -> [usize; E] {
        self.dims(dims, true)
    }

    #[track_caller]
    fn inverse_dims<const E: usize>(&self, dims: [usize; E]) -> [usize; E] {
        self.dims(dims, false)
    }

    fn image<const D: usize>(&self, domain: Support<D>) -> Support<D> {
        self.mapped(domain, true)
    }

    fn preimage<const D: usize>(&self, image: Support<D>) -> Support<D> {
        self.mapped(image, false)
    }
}

impl<T: Monotone> Monotone for Cat<T> {
    fn direction<const E: usize>(&self) -> Operand<E> {
        self.joined(self.parts.iter().map(T::direction).zip(self.lengths.iter().copied()).collect())
    }
}

impl<T: Monotone> Monotone for Stack<T> {
    fn direction<const E: usize>(&self) -> Operand<E> {
        self.0.direction()
    }
}
