//! The only place that names a backend, and the only `unsafe`.
//!
//! It offers three things: [`launch`] runs the passes of a formula and a [`Kernel`] a matrix operation, recording
//! nothing, and [`attach`] makes a result one node of the autodiff graph. Everything else is built from them,
//! except the search in [`neighbours`].
#![allow(unsafe_code)]
// Burn has deprecated `ndarray`, which is supported here for as long as Burn ships it.
#![cfg_attr(feature = "ndarray", allow(deprecated))]
// A library may build with no backend, as Burn does, and leave the choice to the program.
#![cfg_attr(not(any(feature = "flex", feature = "ndarray")), allow(unused))]

#[cfg(feature = "autodiff")]
mod autodiff;
mod cpu;
#[cfg(cube)]
mod cube;
mod engine;
#[cfg(cube)]
mod fusion;
mod geometry;
mod hoist;
mod kernels;
mod launch;
pub mod neighbours;
pub mod portable;
#[cfg(cube)]
mod replay;
mod scan;

#[cfg(feature = "autodiff")]
pub use autodiff::{attach, is_tracked, with_autodiff_of, without_autodiff};
pub use cpu::compiled_runs;
pub use engine::launch;
pub use kernels::{Kernel, Operation, Shortcut};
pub use launch::{Argument, Combine, Exponentials, Launch, MAX_ELEMENTS, MAX_ITERATIONS, MAX_RANK, spanning};
#[cfg(cube)]
pub use replay::fresh_on_replay;
pub use scan::Scan;

use burn::{
    backend::{
        Backend, BackendTensor, Dispatch, DispatchDevice, DispatchKindConversion, DispatchTensor,
        TensorMetadata,
        ops::{BoolTensorOps, FloatTensorOps, IntTensorOps},
    },
    tensor::{DType, Device, Tensor, kind::Basic},
};
use launch::{Keep, Sweep};

/// A tensor of any rank and kind, on any backend.
pub type AnyTensor = DispatchTensor;
/// What a `Device` holds.
pub type AnyDevice = DispatchDevice;

/// From the gradient of a result, the gradient of each of its parents.
pub type Pullback = Box<dyn FnOnce(AnyTensor) -> Vec<AnyTensor> + Send>;

fn unwrap<B: Backend>(tensor: AnyTensor) -> BackendTensor<B>
where
    AnyTensor: DispatchKindConversion<B>,
{
    AnyTensor::try_into_backend(tensor).expect("the call has checked that its tensors share a device")
}

/// For the backends that have one type for tensors of every kind.
fn primitive<T, B>(tensor: BackendTensor<B>) -> T
where
    B: Backend<FloatTensorPrimitive = T, IntTensorPrimitive = T, BoolTensorPrimitive = T>,
{
    match tensor {
        BackendTensor::Int(tensor) | BackendTensor::Bool(tensor) => tensor,
        float => float.float(),
    }
}

pub fn device_of(tensor: &AnyTensor) -> Device {
    Device::new(tensor.device())
}

pub fn reshape(tensor: AnyTensor, shape: &[usize]) -> AnyTensor {
    match tensor.dtype() {
        _ if tensor.shape()[..] == *shape => tensor,
        dtype if dtype.is_float() => Dispatch::float_reshape(tensor, shape.to_vec().into()),
        dtype if dtype.is_bool() => Dispatch::bool_reshape(tensor, shape.to_vec().into()),
        _ => Dispatch::int_reshape(tensor, shape.to_vec().into()),
    }
}

/// Unlike Burn's `reshape`, it adds no node for the same shape, and takes a size of 0 as it is.
pub fn reshaped<const D: usize, const E: usize, K: Basic>(
    tensor: Tensor<D, K>,
    shape: [usize; E],
) -> Tensor<E, K> {
    Tensor::from_dispatch(reshape(tensor.into_dispatch(), &shape))
}

/// Swaps the last two axes of a float tensor, without a copy.
pub fn transpose(tensor: AnyTensor) -> AnyTensor {
    let rank = tensor.shape().len();
    Dispatch::float_swap_dims(tensor, rank - 2, rank - 1)
}

/// The entries at one place on the last axis of a float tensor, which keeps size 1. On the CPU it is a view.
pub fn column(tensor: AnyTensor, place: usize) -> AnyTensor {
    let mut slices = vec![burn_std::Slice::from(..); tensor.shape().len() - 1];
    slices.push((place..place + 1).into());
    Dispatch::float_slice(tensor, &slices)
}

/// Reverses the order along each of the last two axes of a float tensor.
pub fn half_turn(tensor: AnyTensor) -> AnyTensor {
    let shape = tensor.shape();
    if shape.num_elements() == 0 {
        tensor
    } else {
        Dispatch::float_flip(tensor, &[shape.len() - 2, shape.len() - 1])
    }
}

/// Converts a tensor of any kind to a float type.
pub fn cast(tensor: AnyTensor, dtype: DType) -> AnyTensor {
    match tensor.dtype() {
        own if own == dtype => tensor,
        own if own.is_float() => Dispatch::float_cast(tensor, dtype.into()),
        own if own.is_bool() => Dispatch::bool_into_float(portable::readable_flags(tensor), dtype.into()),
        _ => Dispatch::int_into_float(tensor, dtype.into()),
    }
}

/// Puts a node between a leaf and its readers. Burn lets any number of backward passes reach a leaf, but panics at
/// the second through any other node.
pub fn for_one_pass<const D: usize>(tensor: Tensor<D>) -> Tensor<D> {
    if !tensor.is_require_grad() {
        return tensor;
    }
    let shape = tensor.shape();
    Tensor::from_dispatch(Dispatch::float_reshape(tensor.into_dispatch(), shape))
}

/// Cuts a tensor from its graph. Burn's `detach` would leave a leaf asking for its gradient.
pub fn detach(tensor: AnyTensor) -> AnyTensor {
    if is_tracked(&tensor) { Dispatch::float_set_require_grad(tensor, false) } else { tensor }
}

/// Only CubeCL captures graphs.
#[cfg(not(cube))]
pub fn fresh_on_replay(pieces: AnyTensor) -> AnyTensor {
    pieces
}

#[cfg(not(feature = "autodiff"))]
pub use plain::*;

/// Without the `autodiff` feature, an autodiff device is refused before any of these is reached.
#[cfg(not(feature = "autodiff"))]
mod plain {
    use super::{AnyTensor, Device, Pullback};

    pub fn is_tracked(_: &AnyTensor) -> bool {
        false
    }

    pub fn without_autodiff(tensor: AnyTensor) -> AnyTensor {
        tensor
    }

    pub fn with_autodiff_of(value: AnyTensor, _: &Device) -> AnyTensor {
        value
    }

    pub fn attach<'a>(value: AnyTensor, _: impl Iterator<Item = &'a AnyTensor>, _: Pullback) -> AnyTensor {
        value
    }
}
