//! The matrix operations, which are not a formula on each element.
//!
//! Inputs are plain tensors of the working type, with any strides. Their matrices lie on the last two
//! axes, and the axes before those line up from the right and broadcast.

pub mod cpu;
#[cfg(cube)]
pub mod cube;
mod plan;

use burn::backend::{Backend, TensorMetadata, tensor::FloatTensor};

/// In a solve and a product, a term with a factor of 0 is 0, even against ∞ or NaN. So a zero gradient
/// that meets a bad batch entry adds nothing to a parameter that the batch shares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// The lower factor of the one input's symmetric part. It is all NaN if there is none.
    Cholesky,
    /// left⁻¹ · right, from one triangle of `left`.
    Solve {
        upper: bool,
        /// Whether 0 stays 0 over a diagonal entry that is 0 or NaN, as a gradient must.
        keeps_zeros: bool,
    },
    /// left · right, summed over the batch axes that the output lacks. Burn's `matmul` may round its
    /// factors to 11 bits on a GPU.
    Product,
}

/// What a product may leave out. It saves time and no more, so a kernel may ignore it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortcut {
    None,
    /// The left matrix is square, with zeros above its diagonal.
    LowerLeft,
    /// Likewise below.
    UpperLeft,
    /// The output is square, and nothing will read it above its diagonal.
    LowerOutput,
}

#[derive(Clone, Debug)]
pub struct Kernel {
    pub operation: Operation,
    pub shortcut: Shortcut,
    /// Of the output.
    pub shape: Vec<usize>,
}

impl Kernel {
    /// The output, if an input has no elements.
    pub(super) fn of_nothing<B: Backend>(
        &self,
        inputs: &[FloatTensor<B>],
        device: &B::Device,
    ) -> Option<FloatTensor<B>> {
        let zeros = || B::float_full(self.shape.clone().into(), 0.0.into(), device, inputs[0].dtype().into());
        inputs.iter().any(|input| input.shape().num_elements() == 0).then(zeros)
    }
}
