//! The buffers that a kernel reads.

use crate::backend::{Argument, geometry::Strided};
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
}
