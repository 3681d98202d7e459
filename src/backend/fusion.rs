//! Queues a formula's passes behind Burn's kernel fusion, which runs it later and on another thread. By then
//! the formula has been traced and its arguments checked.
//!
//! This is built with every CubeCL backend, because a program may turn fusion on through Burn alone.

use super::{Engine, Launch, primitive};
use burn::backend::{BackendTensor, tensor::FloatTensor};
use burn_fusion::{
    ExecutionError, Fusion, FusionBackend, FusionRuntime,
    custom::{CustomOpIr, HandleContainer, Operation, OperationIr, StreamId, TensorIr},
    get_client,
};

#[derive(Debug)]
struct DeferredLaunch<B: FusionBackend> {
    tensors: CustomOpIr,
    passes: Vec<Launch>,
    device: B::Device,
}

impl<B: FusionBackend + Engine> Operation<B::FusionRuntime> for DeferredLaunch<B> {
    fn execute(
        &self,
        handles: &mut HandleContainer<<B::FusionRuntime as FusionRuntime>::FusionHandle>,
    ) -> Result<(), ExecutionError> {
        let inputs = self.tensors.inputs.iter().map(|input| match input.dtype {
            dtype if dtype.is_float() => BackendTensor::Float(handles.get_float_tensor::<B>(input)),
            dtype if dtype.is_bool() => BackendTensor::Bool(handles.get_bool_tensor::<B>(input)),
            _ => BackendTensor::Int(handles.get_int_tensor::<B>(input)),
        });
        let outputs = B::launch(self.passes.clone(), inputs.collect(), &self.device);
        for (slot, output) in self.tensors.outputs.iter().zip(outputs) {
            handles.register_float_tensor::<B>(&slot.id, output);
        }
        Ok(())
    }
}

impl<B: FusionBackend + Engine> Engine for Fusion<B> {
    /// Even an empty launch is queued: Burn can lose a `full` that it fuses with an empty one.
    fn launch(
        passes: Vec<Launch>,
        tensors: Vec<BackendTensor<Self>>,
        device: &Self::Device,
    ) -> Vec<FloatTensor<Self>> {
        let client = get_client::<B>(device);
        let inputs: Vec<_> = tensors.into_iter().map(|tensor| primitive(tensor).into_ir()).collect();
        let outputs: Vec<_> = (passes.iter())
            .flat_map(Launch::written)
            .map(|(shape, dtype)| TensorIr::uninit(client.create_empty_handle(), shape.into(), dtype))
            .collect();
        let tensors = CustomOpIr::new("burn-prob formula", &inputs, &outputs);
        let deferred = DeferredLaunch::<B> { tensors: tensors.clone(), passes, device: device.clone() };
        client.register(StreamId::current(), OperationIr::Custom(tensors), deferred)
    }
}
