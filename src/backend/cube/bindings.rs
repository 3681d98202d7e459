//! The buffers that a kernel reads.

use crate::backend::{
    Argument,
    geometry::{Geometry, Strided, Walk},
};
use burn_cubecl::tensor::CubeTensor;

pub fn strided(tensor: &CubeTensor) -> Strided {
    Strided::new(tensor.meta.shape(), tensor.meta.strides().iter().map(|stride| *stride as isize))
}

pub struct Bindings {
    pub buffers: Vec<CubeTensor>,
    /// For each tensor that is read: its buffer, and where in it the tensor starts.
    pub places: Vec<Option<(usize, usize)>>,
    pub strided: Vec<Strided>,
}

impl Bindings {
    pub fn each_apart(arguments: impl Iterator<Item = Argument>, tensors: &[CubeTensor]) -> Self {
        let (mut buffers, mut places) = (Vec::new(), vec![None; tensors.len()]);
        for argument in arguments {
            if let Argument::Tensor(tensor) | Argument::Entry { tensor, .. } = argument {
                places[tensor].get_or_insert_with(|| {
                    buffers.push(tensors[tensor].clone());
                    (buffers.len() - 1, 0)
                });
            }
        }
        Self { buffers, places, strided: tensors.iter().map(strided).collect() }
    }

    /// For each buffer, the elements that one load takes. That is what `width` says of its input, for floats that
    /// begin their buffer. Such a start is aligned, since Burn copies a slice whose start would not be.
    pub fn widths(&self, geometry: &Geometry, width: impl Fn(usize, &Walk) -> usize) -> Vec<usize> {
        let of_buffer = |(buffer, tensor): (usize, &CubeTensor)| {
            let place = |walk: &Walk| match walk.argument {
                Argument::Tensor(tensor) | Argument::Entry { tensor, .. } => self.places[tensor],
                _ => None,
            };
            let readers = geometry
                .walks
                .iter()
                .enumerate()
                .filter(|(_, walk)| place(walk).is_some_and(|(own, _)| own == buffer));
            let own = |(input, walk)| {
                if place(walk) == Some((buffer, 0)) && tensor.dtype.is_float() {
                    width(input, walk)
                } else {
                    1
                }
            };
            readers.map(own).min().unwrap_or(1)
        };
        self.buffers.iter().enumerate().map(of_buffer).collect()
    }

    /// The elements that may be loaded from the buffer of this tensor.
    pub fn capacity(&self, tensor: usize) -> usize {
        let buffer = &self.buffers[self.places[tensor].expect("a tensor that is read is bound").0];
        buffer.handle.size_in_used() as usize / buffer.dtype.size()
    }
}
