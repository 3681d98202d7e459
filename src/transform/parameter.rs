//! A transform's parameter, whose rank is known only as it runs.

use crate::{
    backend::MAX_RANK,
    formula::{Array, Operand, Placement, Real},
};
use burn::{prelude::*, tensor::DType};
use std::fmt;

/// [`Transform`](super::Transform) takes tensors of any rank, so its types carry none.
#[derive(Clone)]
pub struct Parameter {
    operand: Operand<MAX_RANK>,
    /// 0 for a plain number.
    rank: usize,
}

impl Parameter {
    pub fn new<const D: usize>(operand: &Operand<D>) -> Self {
        let is_plain = operand.number().is_some() && operand.dims() == [1; D];
        Self { operand: operand.with_rank(), rank: if is_plain { 0 } else { D } }
    }

    #[track_caller]
    pub fn at_rank<const E: usize>(&self, function: &str, name: &str) -> Operand<E> {
        assert!(
            self.rank <= E,
            "{function}: `{name}` has {} axes, but the value has {E}: call `.unsqueeze()` on the value",
            self.rank,
        );
        self.operand.with_rank()
    }

    /// With leading axes of size 1.
    pub fn padded(&self) -> &Operand<MAX_RANK> {
        &self.operand
    }

    pub fn shape(&self) -> Vec<usize> {
        self.operand.dims()[MAX_RANK.saturating_sub(self.rank.max(1))..].into()
    }

    pub fn detach(&self) -> Self {
        Self { operand: self.operand.detach(), ..*self }
    }

    pub fn to_device(&self, device: &Device) -> Self {
        Self { operand: self.operand.to_device(device), ..*self }
    }
}

/// Tensors are compared by value, which waits for the device. One that is being trained differs from a fixed one.
impl PartialEq for Parameter {
    fn eq(&self, other: &Self) -> bool {
        let sides = [&self.operand, &other.operand];
        let Some((device, dtype)) = placement(sides) else {
            return sides[0].number() == sides[1].number();
        };
        let [own, other] = sides.map(|side| Array::from(&side.to_device(&device).cast(&device, dtype)));
        let differs = |[a, b]: [Real; 2]| (a.equal(b) | (a.is_nan() & b.is_nan())).select(0.0, 1.0);
        own.is_tracked() == other.is_tracked()
            && Array::broadcast(own.dims(), other.dims()).is_some()
            && !Array::map([&own, &other], differs).read().contains(&1.0)
    }
}

impl fmt::Debug for Parameter {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Array::from(&self.operand).expand(&self.shape()).fmt(formatter)
    }
}

/// The device and float type of the first tensor among these.
pub fn placement<'a, const D: usize>(
    operands: impl IntoIterator<Item = &'a Operand<D>>,
) -> Option<(Device, DType)> {
    operands.into_iter().find(|operand| operand.number().is_none()).map(placement_of)
}

/// Those that it would give a result by itself.
pub fn placement_of<const D: usize>(operand: &Operand<D>) -> (Device, DType) {
    let Placement { device, dtype } = Placement::shared(&"transform", &[operand.named("")]);
    (device, dtype)
}

/// A tensor is brought to this device and dtype, and a number stays as it is.
pub fn placed<const D: usize>(operand: &Operand<D>, (device, dtype): &(Device, DType)) -> Operand<D> {
    if operand.number().is_some() { operand.clone() } else { operand.to_device(device).cast(device, *dtype) }
}

/// An end of a support, or a direction, made fit to meet `tensor`. One that was put together from
/// plain numbers had no device or dtype to follow.
pub fn beside<const D: usize>(operand: &Operand<D>, tensor: &Tensor<D>) -> Operand<D> {
    placed(operand, &(tensor.device(), tensor.dtype()))
}
