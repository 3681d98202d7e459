//! One call of a formula: its operands on the device that computes, its tracing, and its results.

use super::check;
use super::{
    Formula, NamedOperand, Operand, Real, integers,
    operand::Source,
    pullback::{Backward, Target},
    trace,
};
use crate::{
    backend::{self, AnyTensor, Argument, Launch, MAX_ITERATIONS, portable},
    program::{Id, Program},
};
use burn::{
    prelude::*,
    tensor::{AsIndex, DType},
};
use std::{fmt::Display, ops::Range, sync::Arc};

/// Compile time grows faster than a kernel's length, so programs are kept short. The crate's own
/// formulas have the lower limit, which every test that calls one holds them to.
const MAX_OWN_STEPS: usize = 5_000;
const MAX_USER_STEPS: usize = 20_000;

/// Operands that fit together, ready for a formula.
pub struct OldCall<'a> {
    function: &'a dyn Display,
    pub(super) shape: Vec<usize>,
    /// The element's index, then one for each input.
    pub(super) arguments: Vec<Argument>,
    /// The inputs that are the [rests](integers) of those before them. A formula does not see them as inputs.
    rests: Range<usize>,
    /// On `worker`, and still in their graphs.
    tensors: Vec<AnyTensor>,
    pub(super) dtype: DType,
    /// Where the results belong.
    device: Device,
    worker: Device,
    max_steps: usize,
}

/// The type in which tensors of `dtype` are computed, and kept between the launches of one operation.
pub fn working_dtype(dtype: DType) -> DType {
    if dtype == DType::F64 { dtype } else { DType::F32 }
}

impl<'a> OldCall<'a> {
    /// The inputs all have one rank. Those with a name come from the user, and keep their [rests](integers).
    #[track_caller]
    pub fn new(function: &'a dyn Display, inputs: &[NamedOperand]) -> Self {
        let (shape, device, dtype) = check::call(function, inputs);
        let worker = portable::worker(&device);
        let (mut arguments, tensors) =
            (Vec::with_capacity(1 + inputs.len()), Vec::with_capacity(inputs.len()));
        arguments.push(Argument::Index);
        let (rests, max_steps, working) = (0..0, MAX_OWN_STEPS, working_dtype(dtype));
        let mut call = Self { function, shape, arguments, rests, tensors, dtype, device, worker, max_steps };
        for input in inputs {
            call.push_unchecked(input.source);
        }
        if inputs.iter().any(|input| !input.name.is_empty() && input.may_round(working)) {
            for input in inputs {
                input.rests(&call.worker, working).iter().for_each(|rest| call.push_unchecked(rest));
            }
            call.rests = inputs.len()..3 * inputs.len();
        }
        call
    }

    /// Adds an input that broadcasts to the call's shape. Its float type may be the working one.
    pub(super) fn push_unchecked(&mut self, source: &Source) {
        match source {
            Source::Number(number, _) => self.push_number(*number),
            Source::Tensor(tensor) => {
                let tensor = self.push_tensor(tensor.clone());
                self.arguments.push(Argument::Tensor(tensor));
            }
        }
    }

    /// For a formula from outside the crate, whose inputs have no names.
    #[track_caller]
    pub(super) fn of_user<const D: usize, const N: usize>(
        function: &'a dyn Display,
        inputs: &[Operand<D>; N],
    ) -> Self {
        const { assert!(N > 0, "a formula needs at least one input") };
        Self {
            max_steps: MAX_USER_STEPS,
            ..Self::new(function, &inputs.each_ref().map(|input| input.named("")))
        }
    }

    fn push_tensor(&mut self, tensor: AnyTensor) -> usize {
        self.tensors.push(portable::to_device(tensor, &self.worker));
        self.tensors.len() - 1
    }

    /// Adds an input.
    pub fn push_number(&mut self, number: f64) {
        self.arguments.push(Argument::Number(number));
    }

    /// Adds an input for each entry of a short vector, which may be on any device.
    pub fn push_entries(&mut self, vector: Tensor<1, Int>) {
        let [length] = vector.dims();
        let tensor = self.push_tensor(vector.into_dispatch());
        self.arguments.extend((0..length).map(|entry| Argument::Entry { tensor, entry }));
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The axis that `dim` names.
    #[track_caller]
    pub fn axis(&self, dim: impl AsIndex) -> usize {
        check::axis(self.function, dim, self.shape.len())
    }

    fn tensor_of(&self, input: usize) -> Option<&AnyTensor> {
        match self.arguments[1 + input] {
            Argument::Tensor(tensor) => Some(&self.tensors[tensor]),
            _ => None,
        }
    }

    pub(super) fn tracked(&self) -> Vec<bool> {
        (0..self.arguments.len() - 1)
            .map(|input| self.tensor_of(input).is_some_and(backend::is_tracked))
            .collect()
    }

    pub(super) fn plain_tensors(&self) -> Vec<AnyTensor> {
        self.tensors.iter().cloned().map(backend::without_autodiff).collect()
    }

    /// Traces `formula`. `finish` gets its outputs, and `extra` further inputs for its own use.
    pub(super) fn trace<T>(
        &self,
        formula: &Formula,
        tracked: &[bool],
        extra: usize,
        finish: impl FnOnce(Vec<Traced>, &[Id]) -> T,
    ) -> T {
        trace::record(self.dtype, tracked.len() + extra, |ids| {
            let mut inputs: Vec<_> = (0..tracked.len()).map(|i| Real::input(ids[i], i, tracked[i])).collect();
            let rests = Vec::from_iter(inputs.drain(self.rests.clone()));
            let partials = |output: Real| {
                (0..tracked.len()).filter(|i| tracked[*i]).map(move |i| (i, output.partial_in(i)))
            };
            let outputs = integers::with_rests(&inputs, &rests, || formula.trace(&inputs)).into_iter();
            let outputs = outputs
                .map(|output| Traced { value: output.id(), partials: partials(output).collect() })
                .collect();
            finish(outputs, &ids[tracked.len()..])
        })
    }

    /// The program that is being traced, with these outputs.
    pub(super) fn program(&self, outputs: Vec<Id>) -> Arc<Program> {
        let (function, program) = (self.function, trace::with(|trace| trace.builder.program(outputs)));
        let (Program { size, iterations, .. }, max_steps) = (&*program, self.max_steps);
        assert!(*size <= max_steps, "{function}: the formula has {size} steps, and the limit is {max_steps}");
        assert!(
            *iterations <= MAX_ITERATIONS,
            "{function}: the formula's loops may run {iterations} times in all, and the limit is {MAX_ITERATIONS}",
        );
        program
    }

    pub(super) fn launch(&self, launch: Launch, tensors: Vec<AnyTensor>) -> Vec<AnyTensor> {
        backend::launch(launch, tensors, &self.worker)
    }

    /// Makes a plain `value` a result. `gradients` pairs each tracked input with the
    /// output of the backward program that gives that input's gradient. `backward` returns the program,
    /// its arguments and its tensors; the upstream gradient will be the tensor after those.
    pub(super) fn finish<const D: usize>(
        &self,
        value: AnyTensor,
        gradients: &[(usize, usize)],
        backward: impl FnOnce() -> (Arc<Program>, Vec<Argument>, Vec<AnyTensor>),
    ) -> Tensor<D> {
        let value = if gradients.is_empty() {
            backend::with_autodiff_of(value, &self.worker)
        } else {
            let parents: Vec<_> = gradients.iter().filter_map(|(input, _)| self.tensor_of(*input)).collect();
            let targets =
                parents.iter().zip(gradients).map(|(parent, (_, output))| Target::new(parent, *output));
            let (program, arguments, tensors) = backward();
            let launch = Launch {
                program,
                shape: self.shape.clone(),
                arguments,
                outputs: vec![],
                fold: None,
                sweep: None,
            };
            let backward =
                Backward { launch, tensors, targets: targets.collect(), device: self.worker.clone() };
            backend::attach(value, &parents, Box::new(move |upstream| backward.run(upstream)))
        };
        Tensor::from_dispatch(portable::to_device(value, &self.device))
    }
}

/// One output of a formula.
pub(super) struct Traced {
    pub value: Id,
    /// Each tracked input, and the derivative in it.
    pub partials: Vec<(usize, Id)>,
}
