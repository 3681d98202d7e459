//! Queues a kernel behind Burn's kernel fusion.

use super::{Kernel, Kernels};
use crate::backend::fusion::queue;
use burn::backend::{BackendTensor, tensor::FloatTensor};
use burn_fusion::{Fusion, FusionBackend};

impl<B: FusionBackend + Kernels> Kernels for Fusion<B> {
    fn launch(kernel: Kernel, inputs: Vec<FloatTensor<Self>>, device: &Self::Device) -> FloatTensor<Self> {
        Self::run(kernel, inputs, device)
    }

    fn run(kernel: Kernel, inputs: Vec<FloatTensor<Self>>, device: &Self::Device) -> FloatTensor<Self> {
        let written = vec![(kernel.shape.clone(), inputs[0].dtype)];
        let mut outputs = queue::<B>("burn-prob kernel", inputs, written, device, move |inputs, device| {
            let inputs = inputs.into_iter().map(BackendTensor::float).collect();
            vec![BackendTensor::Float(B::launch(kernel.clone(), inputs, device))]
        });
        outputs.remove(0)
    }
}
