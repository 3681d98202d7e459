//! The matrix operations, which are not a formula on each element.
//!
//! Inputs are plain tensors of the working type, with any strides. Their matrices lie on the last two
//! axes, and the axes before those line up from the right and broadcast.

mod cpu;
#[cfg(cube)]
mod cube;
#[cfg(cube)]
mod fusion;
mod plan;

use super::{AnyTensor, device_of, unwrap};
use burn::backend::{
    Backend, BackendTensor, DispatchDevice, DispatchKindConversion, TensorMetadata, tensor::FloatTensor,
};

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

#[derive(Clone, Debug)]
pub struct Kernel {
    pub operation: Operation,
    /// Of the output.
    pub shape: Vec<usize>,
}

/// A backend that runs kernels.
trait Kernels: Backend {
    fn run(kernel: Kernel, inputs: Vec<FloatTensor<Self>>, device: &Self::Device) -> FloatTensor<Self>;

    /// Spares `run` the inputs that have no elements.
    fn launch(kernel: Kernel, inputs: Vec<FloatTensor<Self>>, device: &Self::Device) -> FloatTensor<Self> {
        if inputs.iter().any(|input| input.shape().num_elements() == 0) {
            return Self::float_full(kernel.shape.into(), 0.0.into(), device, inputs[0].dtype().into());
        }
        Self::run(kernel, inputs, device)
    }
}

impl Kernel {
    /// The inputs are on one device, which [`is_native`](super::portable::is_native).
    pub fn run(self, inputs: Vec<AnyTensor>) -> AnyTensor {
        match device_of(&inputs[0]).without_autodiff().as_dispatch() {
            #[cfg(feature = "flex")]
            DispatchDevice::Flex(device) => self.run_on::<burn::backend::Flex>(inputs, device),
            #[cfg(feature = "ndarray")]
            DispatchDevice::NdArray(device) => self.run_on::<burn::backend::NdArray>(inputs, device),
            #[cfg(cube)]
            DispatchDevice::Cube(device) => self.run_on::<burn::backend::Cube>(inputs, device),
            #[allow(unreachable_patterns)]
            other => unreachable!("{other:?} takes the portable route"),
        }
    }

    fn run_on<B: Kernels>(self, inputs: Vec<AnyTensor>, device: &B::Device) -> AnyTensor
    where
        AnyTensor: DispatchKindConversion<B>,
    {
        let inputs = inputs.into_iter().map(|input| unwrap::<B>(input).float()).collect();
        AnyTensor::from_backend(BackendTensor::<B>::Float(B::launch(self, inputs, device)))
    }
}
