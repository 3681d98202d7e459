//! The way in and out of an operation that takes several calls.

use super::{NamedOperand, Operand, check, working_dtype};
use crate::backend::{MAX_ELEMENTS, MAX_RANK, portable};
use burn::{prelude::*, tensor::DType};
use std::fmt::Display;

/// Where an operation's results belong. Between its calls, arrays stay on the device that computes and
/// in the working type. So the portable route copies once each way, and half precision is rounded once.
#[derive(Clone, Debug)]
pub struct Placement {
    pub device: Device,
    pub dtype: DType,
}

impl Placement {
    /// The device and the float type that the inputs share.
    #[track_caller]
    pub fn shared(function: &dyn Display, inputs: &[NamedOperand]) -> Self {
        let given = || inputs.iter().find_map(|input| input.source.device());
        let (device, dtype) = check::tensors(function, inputs);
        let device = device.or_else(given).unwrap_or_default();
        let dtype = dtype.unwrap_or_else(|| device.settings().float_dtype.into());
        Self { device, dtype }
    }

    /// It also checks that each is within the limits.
    #[track_caller]
    pub fn of(function: &dyn Display, inputs: &[NamedOperand]) -> Self {
        let placement = Self::shared(function, inputs);
        for input in inputs {
            placement.check(function, input.dims);
        }
        placement
    }

    /// With the shape that the inputs give together, which must be within the limits.
    #[track_caller]
    pub fn of_call(function: &dyn Display, inputs: &[NamedOperand]) -> (Vec<usize>, Self) {
        let (shape, placement) = (check::broadcast(function, inputs), Self::shared(function, inputs));
        placement.check(function, &shape);
        (shape, placement)
    }

    /// Panics if a tensor of this shape would be past a limit.
    #[track_caller]
    pub fn check(&self, function: &dyn Display, shape: &[usize]) {
        let Self { device, dtype } = self;
        let elements = shape.iter().try_fold(1usize, |count, size| count.checked_mul(*size));
        assert!(
            shape.len() <= MAX_RANK,
            "{function}: the rank is {}, and the limit is {MAX_RANK}",
            shape.len()
        );
        assert!(
            elements.is_some_and(|elements| elements <= MAX_ELEMENTS),
            "{function}: the shape {shape:?} has more than the limit of {MAX_ELEMENTS} elements",
        );
        assert!(
            cfg!(feature = "autodiff") || !device.is_autodiff(),
            "{function}: {device:?} needs the `autodiff` feature of burn-prob",
        );
        // Some devices store a type that they then miscompute.
        assert!(
            *dtype == DType::F32 || self.worker().supports_dtype(*dtype),
            "{function}: {device:?} does not support {dtype:?}",
        );
    }

    /// Where the same arguments are once they have been moved. They keep their autodiff settings.
    pub fn to_device(&self, device: &Device) -> Self {
        Self { device: device.clone().with_autodiff_context_from(&self.device), dtype: self.dtype }
    }

    /// The ε of the type in which results are stored.
    pub fn epsilon(&self) -> f64 {
        self.dtype.finfo().expect("the results are floats").epsilon
    }

    /// The device that computes.
    pub fn worker(&self) -> Device {
        portable::worker(&self.device)
    }

    /// With `f64` as its type, if the device that computes has it.
    pub fn widened(&self) -> Self {
        let dtype = if self.worker().supports_dtype(DType::F64) { DType::F64 } else { self.dtype };
        Self { device: self.device.clone(), dtype }
    }

    /// [`Self::widened`], if one of the inputs may be an integer that the working type does not hold.
    pub fn for_integers(&self, inputs: &[NamedOperand]) -> Self {
        let rounds = inputs.iter().any(|input| input.may_round(working_dtype(self.dtype)));
        if rounds { self.widened() } else { self.clone() }
    }

    /// [`Self::enter_operand`], where a draw of half floats keeps its parts too.
    pub fn enter_draw<const D: usize>(&self, x: &Operand<D>) -> Operand<D> {
        self.enter_operand(&x.in_working_type())
    }

    /// [`Self::enter`], for an argument that keeps its rank. A draw keeps its parts.
    pub fn enter_operand<const D: usize>(&self, operand: &Operand<D>) -> Operand<D> {
        let worker = self.worker();
        operand.to_device(&worker).cast(&worker, working_dtype(self.dtype))
    }
}
