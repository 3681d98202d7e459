use super::{Applied, Request, Support, Transform, directions, traits::unknown_image};
use crate::{backend::reshaped, formula::Operand};
use burn::prelude::*;

/// Gives the last axes another shape. The shorter shape gains leading axes of size 1, so that the
/// rank is kept.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::transform::{Reshape, Transform};
///
/// let reshape = Reshape::new([6], [2, 3]);
/// assert_eq!([reshape.in_shape(), reshape.out_shape()], [[1, 6], [2, 3]]);
/// assert_eq!(reshape.forward(Tensor::<3>::zeros([5, 1, 6], &Device::flex())).dims(), [5, 2, 3]);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "ReshapeTransform")]
pub struct Reshape {
    in_shape: Vec<usize>,
    out_shape: Vec<usize>,
}

impl Reshape {
    /// From last axes of `in_shape` to last axes of `out_shape`.
    ///
    /// # Panics
    /// Unless the two shapes have as many elements.
    #[track_caller]
    pub fn new(in_shape: impl Into<Vec<usize>>, out_shape: impl Into<Vec<usize>>) -> Self {
        let (in_shape, out_shape) = (in_shape.into(), out_shape.into());
        assert!(
            in_shape.iter().product::<usize>() == out_shape.iter().product::<usize>(),
            "Reshape::new: `in_shape` {in_shape:?} and `out_shape` {out_shape:?} must have as many elements",
        );
        let rank = in_shape.len().max(out_shape.len());
        let padded = |shape: Vec<usize>| [vec![1; rank - shape.len()], shape].concat();
        Self { in_shape: padded(in_shape), out_shape: padded(out_shape) }
    }

    /// The last axes of x, with any that were added.
    pub fn in_shape(&self) -> &[usize] {
        &self.in_shape
    }

    /// The last axes of y, with any that were added.
    pub fn out_shape(&self) -> &[usize] {
        &self.out_shape
    }
}

fn ending<const E: usize>(mut dims: [usize; E], event: &[usize]) -> [usize; E] {
    dims[E - event.len()..].copy_from_slice(event);
    dims
}

#[track_caller]
fn changed<const E: usize>(dims: [usize; E], from: &[usize], to: &[usize]) -> [usize; E] {
    assert!(dims.ends_with(from), "Reshape: the shape must end with {from:?}, found {dims:?}");
    ending(dims, to)
}

fn mapped<const D: usize>(source: Support<D>, from: &[usize], to: &[usize]) -> Support<D> {
    if source.ends().is_none() && !matches!(source, Support::Integers(..) | Support::Lattice { .. }) {
        return unknown_image(source, false);
    }
    source.with_each(&|operand: &Operand<D>| match (operand.number(), operand.device()) {
        (None, Some(device)) => {
            let full = operand.expand(ending(operand.dims(), from)).into_tensor(&device);
            reshaped(full, ending(operand.dims(), to)).into()
        }
        (number, _) => number.unwrap_or(f64::NAN).into(),
    })
}

impl Transform for Reshape {
    directions!();

    #[track_caller]
    fn apply_to<const E: usize>(&self, input: Operand<E>, request: Request) -> Applied<E> {
        let dims =
            if request.forward { self.forward_dims(input.dims()) } else { self.inverse_dims(input.dims()) };
        let value = Operand::rearranged(&[input], |mut tensors| reshaped(tensors.remove(0), dims));
        let zeros = |like: Tensor<E>| {
            Tensor::zeros(ending(dims, &vec![1; self.event_rank()]), (&like.device(), like.dtype()))
        };
        Applied { log_det: request.log_det.then(|| zeros(value.tensor())), value }
    }

    fn event_rank(&self) -> usize {
        self.in_shape.len()
    }

    #[track_caller]
    fn forward_dims<const E: usize>(&self, dims: [usize; E]) -> [usize; E] {
        changed(dims, &self.in_shape, &self.out_shape)
    }

    #[track_caller]
    fn inverse_dims<const E: usize>(&self, dims: [usize; E]) -> [usize; E] {
        changed(dims, &self.out_shape, &self.in_shape)
    }

    fn image<const D: usize>(&self, domain: Support<D>) -> Support<D> {
        mapped(domain, &self.in_shape, &self.out_shape)
    }

    fn preimage<const D: usize>(&self, image: Support<D>) -> Support<D> {
        mapped(image, &self.out_shape, &self.in_shape)
    }

    fn is_built_in(&self) -> bool {
        true
    }
}
