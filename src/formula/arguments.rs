//! What a call has been given, and the signature that picks its plan.

use super::{
    Method, NamedOperand, Placement, Tape, check,
    signature::{InputTraits, Results, Signature},
    source::Source,
    working_dtype,
};
use crate::backend::{AnyTensor, MAX_RANK, portable};
use burn::{
    backend::TensorMetadata,
    tensor::{DType, Device},
};
use smallvec::SmallVec;
use std::sync::Arc;

/// With fewer elements, the stored partials of a broadcast input cost less than a second long kernel takes to compile.
const SUM_AFRESH_FROM: usize = 1 << 12;

pub struct CallInput {
    pub name: &'static str,
    pub source: Source,
    /// What the `f64` of a plain integer leaves out.
    pub lost: f64,
    pub dims: SmallVec<[usize; MAX_RANK]>,
    pub is_part: bool,
}

impl CallInput {
    pub fn named(&self) -> NamedOperand<'_> {
        NamedOperand { name: self.name, source: &self.source, lost: self.lost, dims: &self.dims }
    }
}

#[derive(Default)]
pub struct Arguments {
    pub function: Method,
    pub inputs: Vec<CallInput>,
    pub dims: Option<SmallVec<[isize; 2]>>,
    /// Its bits on the host, and any pieces on a device.
    pub key: Option<(u64, Option<Arc<AnyTensor>>)>,
    pub widens: bool,
    pub results: Results,
    pub tape: Option<Tape>,
}

/// What arguments that fit together have in common. A set of axes is a word with a bit for each.
#[derive(Clone)]
pub struct Checked {
    pub function: Method,
    pub shape: Vec<usize>,
    pub row_axes: u32,
    pub placement: Placement,
    pub working: DType,
    pub worker: Device,
}

impl Checked {
    /// The axes that a tensor *spans*: those along which its size is not 1. It is lined up with the call from the right.
    pub fn span(&self, shape: &[usize]) -> u32 {
        let axes = shape.iter().rev().zip((0..self.shape.len()).rev());
        axes.filter(|(size, _)| **size != 1).map(|(_, axis)| 1 << axis).sum()
    }
}

impl Arguments {
    /// The tensor of an input whose gradient is wanted.
    pub fn tracked(&self, input: usize) -> Option<&Arc<AnyTensor>> {
        let source = &self.inputs[input].source;
        self.tape
            .as_ref()
            .map_or_else(|| source.tracked(), |tape| source.tensor().filter(|_| tape.wants(input)))
    }

    #[track_caller]
    pub fn check_count(&self, taken: usize) {
        let (function, given) = (self.function, self.inputs.iter().filter(|input| !input.is_part).count());
        assert!(given > 0, "{function}: a formula needs at least one input");
        assert!(given == taken, "{function}: the formula takes {taken} inputs, but the call has {given}");
    }

    /// It also moves the tensors to the device that computes. Only there is it known which are tracked.
    #[track_caller]
    pub fn check(&mut self) -> (Checked, Signature) {
        let function = self.function;
        let named: SmallVec<[_; 8]> =
            self.inputs.iter().filter(|input| !input.is_part).map(CallInput::named).collect();
        let (shape, placement) = Placement::of_call(&function, &named);
        let mut row_axes = 0;
        for dim in self.dims.iter().flatten() {
            let axis = check::axis(&function, *dim, shape.len());
            assert!(row_axes >> axis & 1 == 0, "{function}: `dims` names axis {axis} twice");
            row_axes |= 1 << axis;
        }
        let dtype = placement.dtype;
        let working = working_dtype(if self.widens { placement.for_integers(&named).dtype } else { dtype });
        let (has_rests, worker) = (named.iter().any(|input| input.may_round(working)), placement.worker());
        drop(named);
        if worker != placement.device {
            self.inputs.iter_mut().for_each(|input| input.source = input.source.to_device(&worker));
        }
        let has_gradients = (0..self.inputs.len()).any(|at| self.tracked(at).is_some());
        let is_large = |tensor: &AnyTensor| tensor.shape().num_elements() == shape.iter().product::<usize>();
        // A GPU waits on its memory, and a CPU on its arithmetic.
        let sums_afresh = has_gradients
            && shape.iter().product::<usize>() >= SUM_AFRESH_FROM
            && portable::is_asynchronous(&worker);
        let traits = |(at, input): (usize, &CallInput)| InputTraits {
            is_tracked: self.tracked(at).is_some(),
            is_large: has_gradients && input.source.tensor().is_some_and(|tensor| is_large(tensor)),
            is_summed: sums_afresh && self.tracked(at).is_some_and(|tensor| !is_large(tensor)),
            is_part: input.is_part,
        };
        let signature = Signature {
            dtype,
            working,
            inputs: self.inputs.iter().enumerate().map(traits).collect(),
            has_rests,
            results: self.results,
        };
        (Checked { function, shape, row_axes, placement, working, worker }, signature)
    }
}
