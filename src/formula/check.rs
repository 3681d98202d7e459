//! Checks that a call's operands fit together, and says what to do if they do not.

use super::source::{NamedOperand, Source};
use crate::backend;
use burn::tensor::{AsIndex, DType, Device};
use std::fmt::{self, Display};

/// What to do about two shapes that do not broadcast.
pub const LINE_UP: &str = "axes line up from the right, and each pair must be equal or have a 1; one entry for each \
                           row is `.unsqueeze_dim(1)`";

/// A function, or a type and one of its methods, as messages name it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Method(pub &'static str, pub &'static str);

impl Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self(name, method) = self;
        write!(formatter, "{name}{}{method}", if method.is_empty() { "" } else { "::" })
    }
}

impl NamedOperand<'_> {
    /// Panics if this parameter of a `family` is a tensor of another device or dtype.
    #[track_caller]
    pub fn check_meets(self, family: &str, device: &Device, dtype: DType) {
        let (own_device, own_dtype) = tensors(&family, &[self]);
        if let Some(own) = own_device.filter(|own| own != device) {
            panic!(
                "{family}: its parameters are on {own:?}, but meet a tensor on {device:?}: move one with `.to_device`"
            );
        }
        if let Some(own) = own_dtype.filter(|own| *own != dtype) {
            panic!(
                "{family}: its parameters have dtype {own:?}, but meet a tensor of {dtype:?}: `.cast` one of them"
            );
        }
    }
}

fn label(inputs: &[NamedOperand], position: usize) -> String {
    match inputs[position].name {
        "" => format!("input {position}"),
        name => format!("`{name}`"),
    }
}

/// The shape that the inputs give together.
#[track_caller]
pub fn broadcast(function: &dyn Display, inputs: &[NamedOperand]) -> Vec<usize> {
    let mut shape = inputs[0].dims.to_vec();
    for (position, input) in inputs.iter().enumerate() {
        for (axis, (size, own)) in shape.iter_mut().zip(input.dims).enumerate() {
            if *size == 1 {
                *size = *own;
            } else if *own != 1 && own != size {
                let other = inputs.iter().position(|other| other.dims[axis] == *size).unwrap_or(0);
                panic!(
                    "{function}: {} has shape {:?}, which does not broadcast with the shape {:?} of {}: {LINE_UP}",
                    label(inputs, position),
                    input.dims,
                    inputs[other].dims,
                    label(inputs, other),
                );
            }
        }
    }
    shape
}

/// [`broadcast`], for named shapes alone.
#[track_caller]
pub fn joint_shape<const D: usize>(function: &dyn Display, shapes: &[(&str, [usize; D])]) -> [usize; D] {
    let source = &Source::Number(0.0, None);
    let inputs = shapes.iter().map(|(name, dims)| NamedOperand { name, source, lost: 0.0, dims });
    let shape = broadcast(function, &Vec::from_iter(inputs));
    std::array::from_fn(|axis| shape[axis])
}

/// The device that the tensors share, with autodiff if any has it, and the floats' dtype.
#[track_caller]
pub fn tensors(function: &dyn Display, inputs: &[NamedOperand]) -> (Option<Device>, Option<DType>) {
    let (mut device, mut dtype) = (None::<(usize, Device)>, None);
    for (position, input) in inputs.iter().enumerate() {
        let (Some(tensor), Some(own_dtype)) = (input.source.tensor(), input.source.dtype()) else { continue };
        let (this, own_device) = (|| label(inputs, position), backend::device_of(tensor));
        assert!(!matches!(own_dtype, DType::QFloat(_)), "{function}: {} is quantized: dequantize it", this());
        if own_dtype.is_float() {
            let (first, dtype) = *dtype.get_or_insert((position, own_dtype));
            assert!(
                own_dtype == dtype,
                "{function}: {} has dtype {own_dtype:?}, but {} has {dtype:?}: `.cast` one of them",
                this(),
                label(inputs, first),
            );
        }
        if let Some((first, device)) = &device {
            assert!(
                own_device == *device,
                "{function}: {} is on {own_device:?}, but {} is on {device:?}: move one with `.to_device`",
                this(),
                label(inputs, *first),
            );
        }
        if device.is_none() || own_device.is_autodiff() {
            device = Some((position, own_device));
        }
    }
    (device.map(|(_, device)| device), dtype.map(|(_, dtype)| dtype))
}

#[track_caller]
pub fn axis(function: &dyn Display, dim: impl AsIndex, rank: usize) -> usize {
    let (dim, rank) = (dim.as_index(), rank as isize);
    assert!((-rank..rank).contains(&dim), "{function}: `dim` is {dim}, but the rank is {rank}");
    dim.rem_euclid(rank) as usize
}
