//! Queues a kernel behind Burn's kernel fusion.

use super::{Kernel, Kernels};
use burn::backend::tensor::FloatTensor;
use burn_fusion::{
    ExecutionError, Fusion, FusionBackend, FusionRuntime,
    custom::{CustomOpIr, HandleContainer, Operation, OperationIr, StreamId, TensorIr},
    get_client,
};

#[derive(Debug)]
struct DeferredKernel<B: FusionBackend> {
    tensors: CustomOpIr,
    kernel: Kernel,
    device: B::Device,
}

impl<B: FusionBackend + Kernels> Operation<B::FusionRuntime> for DeferredKernel<B> {
    fn execute(
        &self,
        handles: &mut HandleContainer<<B::FusionRuntime as FusionRuntime>::FusionHandle>,
    ) -> Result<(), ExecutionError> {
        let inputs = self.tensors.inputs.iter().map(|input| handles.get_float_tensor::<B>(input)).collect();
        let output = B::launch(self.kernel.clone(), inputs, &self.device);
        handles.register_float_tensor::<B>(&self.tensors.outputs[0].id, output);
        Ok(())
    }
}

impl<B: FusionBackend + Kernels> Kernels for Fusion<B> {
    /// Even an empty kernel is queued, as an empty launch is.
    fn launch(kernel: Kernel, inputs: Vec<FloatTensor<Self>>, device: &Self::Device) -> FloatTensor<Self> {
        Self::run(kernel, inputs, device)
    }

    fn run(kernel: Kernel, inputs: Vec<FloatTensor<Self>>, device: &Self::Device) -> FloatTensor<Self> {
        let client = get_client::<B>(device);
        let inputs: Vec<_> = inputs.into_iter().map(|input| input.into_ir()).collect();
        let output =
            TensorIr::uninit(client.create_empty_handle(), kernel.shape.clone().into(), inputs[0].dtype);
        let tensors = CustomOpIr::new("burn-prob kernel", &inputs, &[output]);
        let deferred = DeferredKernel::<B> { tensors: tensors.clone(), kernel, device: device.clone() };
        client.register(StreamId::current(), OperationIr::Custom(tensors), deferred).remove(0)
    }
}
