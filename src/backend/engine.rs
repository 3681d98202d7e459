//! Hands a formula's passes, or a matrix kernel, to the code for their device.

use super::{AnyTensor, Kernel, Launch, cpu, device_of, kernels, primitive, unwrap};
use burn::{
    backend::{Backend, BackendTensor, DispatchDevice, DispatchKindConversion, tensor::FloatTensor},
    tensor::Device,
};

/// A backend that runs programs and kernels.
pub(super) trait Engine: Backend {
    /// It gets all the passes of a formula at once, and may fuse them.
    fn launch(
        passes: Vec<Launch>,
        tensors: impl Iterator<Item = BackendTensor<Self>>,
        device: &Self::Device,
    ) -> Vec<FloatTensor<Self>>;

    fn kernel(kernel: Kernel, inputs: Vec<FloatTensor<Self>>, device: &Self::Device) -> FloatTensor<Self>;
}

/// A backend whose tensors are in the host's memory.
trait OnHost: Backend {}
#[cfg(feature = "flex")]
impl OnHost for burn::backend::Flex {}
#[cfg(feature = "ndarray")]
impl OnHost for burn::backend::NdArray {}

impl<T: cpu::Lend, B> Engine for B
where
    B: OnHost<FloatTensorPrimitive = T, IntTensorPrimitive = T, BoolTensorPrimitive = T>,
{
    fn launch(
        passes: Vec<Launch>,
        tensors: impl Iterator<Item = BackendTensor<B>>,
        device: &B::Device,
    ) -> Vec<T> {
        cpu::launch::<B>(&passes, tensors.map(primitive), device)
    }

    fn kernel(kernel: Kernel, inputs: Vec<T>, device: &B::Device) -> T {
        let run = || B::float_from_data(kernels::cpu::run(&kernel, &inputs), device);
        kernel.of_nothing::<B>(&inputs, device).unwrap_or_else(run)
    }
}

#[cfg(cube)]
impl Engine for burn_cubecl::CubeBackend {
    fn launch(
        passes: Vec<Launch>,
        tensors: impl Iterator<Item = BackendTensor<Self>>,
        device: &Self::Device,
    ) -> Vec<FloatTensor<Self>> {
        super::cube::launch(&passes, tensors.map(primitive), device)
    }

    fn kernel(kernel: Kernel, inputs: Vec<FloatTensor<Self>>, device: &Self::Device) -> FloatTensor<Self> {
        kernel.of_nothing::<Self>(&inputs, device).unwrap_or_else(|| kernels::cube::run(kernel, inputs))
    }
}

/// Calls a function that is generic over the [`Engine`], with that engine's own device as its last argument.
macro_rules! on_engine {
    ($device:expr, $function:ident($($argument:expr),*)) => {
        match $device.without_autodiff().as_dispatch() {
            #[cfg(feature = "flex")]
            DispatchDevice::Flex(device) => $function::<burn::backend::Flex>($($argument,)* device),
            #[cfg(feature = "ndarray")]
            DispatchDevice::NdArray(device) => $function::<burn::backend::NdArray>($($argument,)* device),
            #[cfg(cube)]
            DispatchDevice::Cube(device) => $function::<burn::backend::Cube>($($argument,)* device),
            #[allow(unreachable_patterns)]
            other => unreachable!("{other:?} takes the portable route"),
        }
    };
}

/// Runs passes on plain tensors, which are all on `device`: one that [`is_native`](super::portable::is_native). It gives
/// the outputs of all of them, in order. Those follow `tensors` in the numbering by which later passes read them.
pub fn launch(
    passes: Vec<Launch>,
    tensors: impl Iterator<Item = AnyTensor>,
    device: &Device,
) -> Vec<AnyTensor> {
    on_engine!(device.clone(), launch_on(passes, tensors))
}

fn launch_on<B: Engine>(
    passes: Vec<Launch>,
    tensors: impl Iterator<Item = AnyTensor>,
    device: &B::Device,
) -> Vec<AnyTensor>
where
    AnyTensor: DispatchKindConversion<B>,
{
    let outputs = B::launch(passes, tensors.map(unwrap), device);
    outputs.into_iter().map(|output| AnyTensor::from_backend(BackendTensor::Float(output))).collect()
}

impl Kernel {
    /// The inputs are on one device, which [`is_native`](super::portable::is_native).
    pub fn run(self, inputs: Vec<AnyTensor>) -> AnyTensor {
        on_engine!(device_of(&inputs[0]), kernel_on(self, inputs))
    }
}

fn kernel_on<B: Engine>(kernel: Kernel, inputs: Vec<AnyTensor>, device: &B::Device) -> AnyTensor
where
    AnyTensor: DispatchKindConversion<B>,
{
    let inputs = inputs.into_iter().map(|input| unwrap::<B>(input).float()).collect();
    AnyTensor::from_backend(BackendTensor::<B>::Float(B::kernel(kernel, inputs, device)))
}
