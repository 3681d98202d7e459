//! What is lost when an integer becomes a float.
//!
//! A formula reads every input as the nearest float. That is enough for a function that is well conditioned.
//! One that subtracts integers, or needs their last digits, also reads their *rests*: two more floats, with
//! which any integer of 64 bits is exact.

use super::{Array, NamedOperand, Real, binding::Binding, source::Source, trace};
use crate::backend::{self, AnyTensor, portable};
use burn::{
    backend::TensorMetadata,
    prelude::*,
    tensor::{DType, IntDType},
};

/// A whole number beyond this was never an integer.
const GREATEST_INTEGER: f64 = u64::MAX as f64;
/// An integer is cut at these bits, into pieces that `f32` holds.
const CUTS: [u32; 2] = [16, 40];

fn nearest(number: f64, working: DType) -> f64 {
    if working == DType::F32 { (number as f32).into() } else { number }
}

impl NamedOperand<'_> {
    /// Whether it is an integer that the `working` type does not hold, or a tensor that could have one.
    pub fn may_round(self, working: DType) -> bool {
        match self.source {
            Source::Number(number, _) => {
                let is_integer = number.fract() == 0.0 && number.abs() <= GREATEST_INTEGER;
                self.lost != 0.0 || (is_integer && nearest(*number, working) != *number)
            }
            Source::Tensor(tensor) | Source::Upcast(tensor) => {
                let dtype = tensor.dtype();
                let is_integer = dtype.is_int() || dtype.is_uint();
                is_integer && dtype.size() >= working.size() && tensor.shape().num_elements() > 0
            }
        }
    }

    /// In its own shape, and on `worker`.
    pub(super) fn rests(self, worker: &Device, working: DType) -> [Source; 2] {
        match self.source {
            _ if !self.may_round(working) => [0.0; 2].map(|zero| Source::Number(zero, None)),
            Source::Number(number, _) => {
                let whole = (number - nearest(*number, working)) + self.lost;
                let rest = nearest(whole, working);
                [rest, whole - rest].map(|part| Source::Number(part, None))
            }
            Source::Tensor(tensor) | Source::Upcast(tensor) => {
                of_tensor(portable::to_device(AnyTensor::clone(tensor), worker), worker, working)
                    .map(Source::from)
            }
        }
    }
}

fn of_tensor(tensor: AnyTensor, worker: &Device, working: DType) -> [AnyTensor; 2] {
    let shape = tensor.shape();
    let x = Tensor::<1, Int>::from_dispatch(backend::reshape(tensor, &[shape.num_elements()]));
    let cut = |x: Tensor<1, Int>, bit: u32| {
        let below = x.clone().bitwise_and_scalar((1i64 << bit) - 1);
        [x - below.clone(), below]
    };
    let [upper, low] = cut(x.clone(), CUTS[0]);
    let [high, middle] = match x.dtype().size() {
        8 => cut(upper, CUTS[1]).map(Array::from),
        _ => [0.0.into(), upper.into()],
    };
    let in_working_type = Tensor::<1>::zeros([1], (worker, working)).into();
    let call = Array::call(&[&x.into(), &high, &middle, &low.into(), &in_working_type]);
    let rests = call.map(|[rounded, high, middle, low, _]| {
        // Each order of the sum is exact on its side of the cut.
        let is_small = rounded.abs().less((1u64 << CUTS[1]) as f64);
        let upper = is_small.select((high + middle) - rounded, (high - rounded) + middle);
        let rest = upper + low;
        [rest, low - (rest - upper)]
    });
    rests.map(|part| backend::reshape(part.into_dispatch(), &shape))
}

impl Real {
    /// For an input of a call that may have rounded an integer, what adds up with it to the integer.
    pub(crate) fn rests(self) -> Option<[Real; 2]> {
        let Some(Binding::Input(input)) = trace::binding_of(self.id()) else { return None };
        let has_rests =
            trace::with(|trace| trace.signature.has_rests && !trace.signature.inputs[input].is_part);
        has_rests.then(|| [0, 1].map(|piece| Self::bound(Binding::Rest(input, piece))))
    }
}

/// The device's own type of integers, or `I32` if that cannot count up to `last`.
pub fn index_dtype(device: &Device, last: usize) -> IntDType {
    let own = device.settings().int_dtype;
    let bits = 8 * DType::from(own).size() - usize::from(DType::from(own).is_int());
    if (last as u128) < 1 << bits { own } else { IntDType::I32 }
}
