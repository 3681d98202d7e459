//! Queues our work behind Burn's kernel fusion, which runs it later and on another thread. By then
//! a formula has been traced and its arguments checked.
//!
//! This is built with every CubeCL backend, because a program may turn fusion on through Burn alone. Even empty work
//! is queued: Burn can lose a `full` that it fuses with an empty one.

use super::{Kernel, Launch, engine::Engine, primitive};
use burn::{
    backend::{BackendTensor, tensor::FloatTensor},
    tensor::DType,
};
use burn_fusion::{
    ExecutionError, Fusion, FusionBackend, FusionRuntime,
    custom::{CustomOpIr, HandleContainer, Operation, OperationIr, StreamId, TensorIr},
    get_client,
};
use std::fmt;

type Work<B> = Box<dyn Fn(Vec<BackendTensor<B>>) -> Vec<BackendTensor<B>> + Send + Sync>;

struct Deferred<B: FusionBackend>(CustomOpIr, Work<B>);

impl<B: FusionBackend> fmt::Debug for Deferred<B> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl<B: FusionBackend> Operation<B::FusionRuntime> for Deferred<B> {
    fn execute(
        &self,
        handles: &mut HandleContainer<<B::FusionRuntime as FusionRuntime>::FusionHandle>,
    ) -> Result<(), ExecutionError> {
        let inputs = self.0.inputs.iter().map(|input| match input.dtype {
            dtype if dtype.is_float() => BackendTensor::Float(handles.get_float_tensor::<B>(input)),
            dtype if dtype.is_bool() => BackendTensor::Bool(handles.get_bool_tensor::<B>(input)),
            _ => BackendTensor::Int(handles.get_int_tensor::<B>(input)),
        });
        for (slot, output) in self.0.outputs.iter().zip(self.1(inputs.collect())) {
            match output {
                BackendTensor::Int(output) => handles.register_int_tensor::<B>(&slot.id, output),
                float => handles.register_float_tensor::<B>(&slot.id, float.float()),
            }
        }
        Ok(())
    }
}

/// `work` runs on the backend inside the fusion, and gives tensors of the `written` shapes and types.
pub fn queue<B: FusionBackend>(
    name: &'static str,
    inputs: Vec<FloatTensor<Fusion<B>>>,
    written: Vec<(Vec<usize>, DType)>,
    device: &B::Device,
    work: impl Fn(Vec<BackendTensor<B>>, &B::Device) -> Vec<BackendTensor<B>> + Send + Sync + 'static,
) -> Vec<FloatTensor<Fusion<B>>> {
    let (client, device) = (get_client::<B>(device), device.clone());
    let inputs = Vec::from_iter(inputs.into_iter().map(|tensor| tensor.into_ir()));
    let output = |(shape, dtype): (Vec<usize>, DType)| {
        TensorIr::uninit(client.create_empty_handle(), shape.into(), dtype)
    };
    let tensors = CustomOpIr::new(name, &inputs, &Vec::from_iter(written.into_iter().map(output)));
    let deferred = Deferred::<B>(tensors.clone(), Box::new(move |inputs| work(inputs, &device)));
    client.register(StreamId::current(), OperationIr::Custom(tensors), deferred)
}

impl<B: FusionBackend + Engine> Engine for Fusion<B> {
    fn launch(
        passes: Vec<Launch>,
        tensors: impl Iterator<Item = BackendTensor<Self>>,
        device: &Self::Device,
    ) -> Vec<FloatTensor<Self>> {
        let (inputs, written) =
            (tensors.map(primitive).collect(), passes.iter().flat_map(Launch::written).collect());
        queue::<B>("burn-prob formula", inputs, written, device, move |inputs, device| {
            B::launch(passes.clone(), inputs.into_iter(), device)
                .into_iter()
                .map(BackendTensor::Float)
                .collect()
        })
    }

    fn kernel(kernel: Kernel, inputs: Vec<FloatTensor<Self>>, device: &Self::Device) -> FloatTensor<Self> {
        let written = vec![(kernel.shape.clone(), inputs[0].dtype)];
        let mut outputs = queue::<B>("burn-prob kernel", inputs, written, device, move |inputs, device| {
            let inputs = inputs.into_iter().map(BackendTensor::float).collect();
            vec![BackendTensor::Float(B::kernel(kernel.clone(), inputs, device))]
        });
        outputs.remove(0)
    }
}
