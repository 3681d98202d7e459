//! The route for backends with no engine of ours: a copy to the host and back, which waits for the
//! device. Burn's `to_device` carries the gradients both ways.

use super::{AnyTensor, device_of, reshape};
use burn::{
    backend::{
        Dispatch, DispatchDevice, TensorMetadata,
        ops::{BoolTensorOps, FloatTensorOps, IntTensorOps},
    },
    tensor::{Bool, BoolStore, DType, Device, Int, Tensor, TensorData},
};

/// The device for work in host memory.
pub fn host() -> Device {
    cfg_select! {
        feature = "flex" => Device::flex(),
        feature = "ndarray" => Device::ndarray(),
        _ => panic!("burn-prob has no backend to compute on: enable its `flex` or its `ndarray` feature"),
    }
}

/// Panics for Burn's capture device, whose tensors cannot be read. Its variant exists only with a feature of Burn's.
#[track_caller]
pub fn refuse_capture(device: &Device) {
    assert!(
        is_native(device)
            || !format!("{:?}", device.clone().without_autodiff().as_dispatch()).starts_with("Capture"),
        "burn-prob cannot run on `Device::capture()`, which records Burn's own operations and holds no values: \
         apply it to the graph's outputs, on a device that computes",
    );
}

/// Whether programs run on `device` itself.
pub fn is_native(device: &Device) -> bool {
    match device.clone().without_autodiff().as_dispatch() {
        #[cfg(feature = "flex")]
        DispatchDevice::Flex(_) => true,
        #[cfg(feature = "ndarray")]
        DispatchDevice::NdArray(_) => true,
        #[allow(unreachable_patterns)]
        _ => is_asynchronous(device),
    }
}

/// Whether programs are queued on `device`, so that reading a tensor would stall it.
pub fn is_asynchronous(device: &Device) -> bool {
    match device.clone().without_autodiff().as_dispatch() {
        #[cfg(cube)]
        DispatchDevice::Cube(_) => true,
        _ => false,
    }
}

/// The device that computes for `device`, with the same autodiff settings.
#[track_caller]
pub fn worker(device: &Device) -> Device {
    refuse_capture(device);
    if is_native(device) { device.clone() } else { host().with_autodiff_context_from(device) }
}

/// [`worker`], for tensors of more than the 6 axes that ndarray has.
#[track_caller]
pub fn roomy_worker(device: &Device) -> Device {
    refuse_capture(device);
    if is_asynchronous(device) { device.clone() } else { host().with_autodiff_context_from(device) }
}

/// Keeps the tensor's own autodiff settings, as `Tensor::to_device` does.
pub fn to_device(tensor: AnyTensor, device: &Device) -> AnyTensor {
    let source = device_of(&tensor);
    if source == *device {
        return tensor;
    }
    let target = device.clone().with_autodiff_context_from(&source);
    let (own, target) = (tensor.dtype(), target.as_dispatch());
    if own.is_float() {
        return Dispatch::float_to_device(tensor, target);
    }
    // Burn moves the bytes as they are, and Flex would read each flag of 32 bits as four flags.
    match (own.is_bool(), dtype_on(device, own)) {
        (true, dtype) if dtype == own => Dispatch::bool_to_device(tensor, target),
        (false, dtype) if dtype == own => Dispatch::int_to_device(tensor, target),
        (true, dtype) => Dispatch::bool_from_data(converted(tensor, dtype), target),
        (false, dtype) => Dispatch::int_from_data(converted(tensor, dtype), target),
    }
}

/// Burn's own `to_device` leaves wgpu's flags of 32 bits on Flex, which cannot read them.
pub fn readable_flags(flags: AnyTensor) -> AnyTensor {
    let (own, device) = (flags.dtype(), device_of(&flags));
    if own != DType::Bool(BoolStore::U32) || is_asynchronous(&device) || !is_native(&device) {
        return flags;
    }
    Dispatch::bool_from_data(converted(flags, dtype_on(&device, own)), device.as_dispatch())
}

/// The type in which `device` holds flags or integers of type `own`.
fn dtype_on(device: &Device, own: DType) -> DType {
    let settings = device.settings();
    match own {
        DType::Bool(_) => settings.bool_dtype.into(),
        _ if own == settings.int_dtype.into() || device.supports_dtype(own) => own,
        _ => settings.int_dtype.into(),
    }
}

/// Burn panics for an integer that `dtype` does not hold.
fn converted(tensor: AnyTensor, dtype: DType) -> TensorData {
    let shape = tensor.shape();
    let flat = reshape(tensor, &[shape.num_elements()]);
    let data = if dtype.is_bool() {
        Tensor::<1, Bool>::from_dispatch(flat).into_data()
    } else {
        Tensor::<1, Int>::from_dispatch(flat).into_data()
    };
    TensorData::from_bytes(data.convert_dtype(dtype).into_parts().0, shape, dtype)
}
