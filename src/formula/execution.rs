//! Runs a plan on a call's tensors, and joins its results to the autodiff graph.
//!
//! A set of axes is a word with a bit for each. A tensor *spans* the axes along which its size is not 1. A fold runs
//! only along what its term spans, so work on a broadcast input is not repeated.

use super::{
    KEY_PIECES, Method, NamedOperand, Placement,
    cache::{InputTraits, Results, Signature},
    check,
    operand::Source,
    plan::{Binding, Pass, Plan, PlannedOutput, Role, Target},
    working_dtype,
};
use crate::backend::{self, AnyTensor, Argument, Combine, Launch, MAX_RANK, portable, spanning};
use burn::{
    backend::TensorMetadata,
    tensor::{DType, Device, Shape},
};
use smallvec::SmallVec;
use std::sync::Arc;

pub struct Input {
    pub name: &'static str,
    pub source: Source,
    /// What the `f64` of a plain integer leaves out.
    pub lost: f64,
    pub dims: SmallVec<[usize; MAX_RANK]>,
    pub is_part: bool,
}

impl Input {
    fn named(&self) -> NamedOperand<'_> {
        NamedOperand { name: self.name, source: &self.source, lost: self.lost, dims: &self.dims }
    }

    fn tensor(&self) -> Option<&AnyTensor> {
        if let Source::Tensor(tensor) = &self.source { Some(tensor) } else { None }
    }
}

/// What a call has been given.
pub struct Arguments {
    pub function: Method,
    pub inputs: Vec<Input>,
    pub dims: Option<SmallVec<[isize; 2]>>,
    /// Its bits on the host, and any pieces on a device.
    pub key: Option<(u64, Option<AnyTensor>)>,
    pub widens: bool,
    pub row_output: Option<usize>,
}

impl Arguments {
    #[track_caller]
    pub fn check_count(&self, taken: usize) {
        let (function, given) = (self.function, self.inputs.iter().filter(|input| !input.is_part).count());
        assert!(given > 0, "{function}: a formula needs at least one input");
        assert!(given == taken, "{function}: the formula takes {taken} inputs, but the call has {given}");
    }

    /// It also moves the tensors to the device that computes. Only there is it known which are tracked.
    #[track_caller]
    pub fn check(&mut self, results: Results) -> (Execution, Signature) {
        let function = self.function;
        let named: SmallVec<[_; 8]> =
            self.inputs.iter().filter(|input| !input.is_part).map(Input::named).collect();
        let (shape, device, dtype) = check::call(&function, &named);
        let mut axes = 0;
        for dim in self.dims.iter().flatten() {
            let axis = check::axis(&function, *dim, shape.len());
            assert!(axes >> axis & 1 == 0, "{function}: `dims` names axis {axis} twice");
            axes |= 1 << axis;
        }
        let placement = Placement { device, dtype };
        let working = working_dtype(if self.widens { placement.for_integers(&named).dtype } else { dtype });
        let (has_rests, worker) = (named.iter().any(|input| input.may_round(working)), placement.worker());
        drop(named);
        if worker != placement.device {
            self.inputs.iter_mut().for_each(|input| input.source = input.source.to_device(&worker));
        }
        let is_tracked = |input: &Input| input.tensor().is_some_and(backend::is_tracked);
        let (has_gradients, elements) = (self.inputs.iter().any(is_tracked), shape.iter().product::<usize>());
        let traits = |input: &Input| InputTraits {
            is_tracked: is_tracked(input),
            is_large: has_gradients
                && input.tensor().is_some_and(|tensor| tensor.shape().num_elements() == elements),
            is_part: input.is_part,
        };
        let (inputs, bound) = (self.inputs.iter().map(traits).collect(), Bound::default());
        let execution =
            Execution { function, shape, axes, placement, working, worker, bound, parents: SmallVec::new() };
        (execution, Signature { dtype, working, inputs, has_rests, results, row_output: self.row_output })
    }
}

/// For each input of a plan's programs, its argument and the axes that it spans.
#[derive(Default)]
struct Bound {
    arguments: Vec<Argument>,
    spans: SmallVec<[u32; 32]>,
    tensors: Vec<AnyTensor>,
}

/// One forward or backward pass while it runs.
pub struct Execution {
    function: Method,
    shape: Vec<usize>,
    /// Those of a row.
    axes: u32,
    placement: Placement,
    working: DType,
    worker: Device,
    bound: Bound,
    /// The number, shape and type of each tracked input.
    parents: SmallVec<[(usize, Shape, DType); 2]>,
}

/// The axes that a launch spans, and how it folds.
type Extent = (u32, Option<(Combine, u32)>);

impl Execution {
    #[track_caller]
    pub fn forward(mut self, given: Arguments, plan: Arc<Plan>) -> Vec<Source> {
        let tensors = given.inputs.iter().enumerate().filter_map(|(at, input)| Some((at, input.tensor()?)));
        let mut parents = Vec::new();
        for (position, tensor) in tensors.filter(|(_, tensor)| backend::is_tracked(tensor)) {
            self.parents.push((position, tensor.shape(), tensor.dtype()));
            parents.push(tensor);
        }
        self.bind_inputs(&given, &plan);
        self.run(&plan.forward);
        let result = |(position, output): (usize, &PlannedOutput)| match output {
            PlannedOutput::Constant(number) => Source::Number(*number, None),
            PlannedOutput::Computed { binding, backward, .. } => {
                let value = if parents.is_empty() {
                    backend::with_autodiff_of(self.tensor(*binding), &self.worker)
                } else {
                    let (kept, plan) = (self.keeping_for(backward), plan.clone());
                    let pullback = Box::new(move |upstream| kept.backward(&plan, position, upstream));
                    backend::attach(self.tensor(*binding), &parents, pullback)
                };
                Source::Tensor(portable::to_device(value, &self.placement.device))
            }
        };
        plan.outputs.iter().enumerate().map(result).collect()
    }

    fn backward(mut self, plan: &Plan, output: usize, upstream: AnyTensor) -> Vec<AnyTensor> {
        let PlannedOutput::Computed { backward, gradients, .. } = &plan.outputs[output] else {
            unreachable!("a constant has no gradient")
        };
        let binding = plan.bindings.iter().position(|binding| *binding == Binding::Upstream);
        self.bind(binding.expect("every output has a backward pass"), &Source::Tensor(upstream));
        self.run(backward);
        gradients
            .iter()
            .zip(&self.parents)
            .map(|(binding, (_, shape, _))| backend::reshape(self.tensor(*binding), shape))
            .collect()
    }

    /// Lined up with the call's shape from the right.
    fn span(&self, shape: &[usize]) -> u32 {
        let axes = shape.iter().rev().zip((0..self.shape.len()).rev());
        axes.filter(|(size, _)| **size != 1).map(|(_, axis)| 1 << axis).sum()
    }

    fn bind(&mut self, binding: usize, source: &Source) {
        (self.bound.arguments[binding], self.bound.spans[binding]) = match source {
            Source::Number(number, _) => (Argument::Number(*number), 0),
            Source::Tensor(tensor) => {
                self.bound.tensors.push(backend::without_autodiff(tensor.clone()));
                (Argument::Tensor(self.bound.tensors.len() - 1), self.span(&tensor.shape()))
            }
        };
    }

    #[track_caller]
    fn bind_inputs(&mut self, given: &Arguments, plan: &Plan) {
        let (function, count, all) = (self.function, plan.bindings.len(), self.span(&self.shape));
        (self.bound.arguments, self.bound.spans) =
            (vec![Argument::Number(0.0); count], SmallVec::from_elem(0, count));
        let number = |number: f64| Source::Number(number, None);
        let (mut rests, mut key_tensor) = (None::<(usize, [Source; 2])>, None);
        for (at, binding) in plan.bindings.iter().enumerate() {
            let reads_row =
                matches!(binding, Binding::Position | Binding::Length | Binding::Written(Role::Fold(_), _));
            assert!(
                !reads_row || given.dims.is_some(),
                "{function}: the formula reads its row, so it needs a `Call` with `along`"
            );
            match *binding {
                Binding::Input(input) => self.bind(at, &given.inputs[input].source),
                _ if !plan.is_read[at] => {}
                Binding::Index => (self.bound.arguments[at], self.bound.spans[at]) = (Argument::ELEMENT, all),
                Binding::Position => {
                    (self.bound.arguments[at], self.bound.spans[at]) =
                        (Argument::Index(self.axes), all & self.axes)
                }
                Binding::Length => {
                    self.bind(at, &number(spanning(&self.shape, self.axes).iter().product::<usize>() as f64))
                }
                Binding::Rest(input, piece) => {
                    let known = rests.take().filter(|(own, _)| *own == input);
                    let found = known.unwrap_or_else(|| {
                        (input, given.inputs[input].named().rests(&self.worker, self.working))
                    });
                    self.bind(at, &rests.insert(found).1[piece]);
                }
                Binding::KeyPiece(piece) => match (&given.key, piece.checked_sub(KEY_PIECES)) {
                    (None, _) => panic!(
                        "{function}: the formula draws random numbers, so it needs a `Call` with a `key`"
                    ),
                    (Some((host, _)), None) => self.bind(at, &number(((host >> (16 * piece)) as u16).into())),
                    (Some((_, None)), Some(_)) => {}
                    (Some((_, Some(pieces))), Some(entry)) => {
                        let tensor = *key_tensor.get_or_insert_with(|| {
                            self.bound.tensors.push(backend::without_autodiff(portable::to_device(
                                pieces.clone(),
                                &self.worker,
                            )));
                            self.bound.tensors.len() - 1
                        });
                        self.bound.arguments[at] = Argument::Entry { tensor, entry };
                    }
                },
                Binding::Upstream | Binding::Written(..) => {}
            }
        }
    }

    fn tensor(&self, binding: usize) -> AnyTensor {
        let Argument::Tensor(tensor) = self.bound.arguments[binding] else {
            unreachable!("a pass has written it")
        };
        self.bound.tensors[tensor].clone()
    }

    /// The same, with no tensors but those that `passes` read.
    fn keeping_for(&self, passes: &[Pass]) -> Self {
        let (mut arguments, mut kept) = (self.bound.arguments.clone(), SmallVec::<[usize; 8]>::new());
        for (binding, argument) in arguments.iter_mut().enumerate() {
            let (Argument::Tensor(tensor) | Argument::Entry { tensor, .. }) = argument else { continue };
            if passes.iter().any(|pass| pass.program.reads_input(binding)) {
                *tensor = kept.iter().position(|own| own == tensor).unwrap_or_else(|| {
                    kept.push(*tensor);
                    kept.len() - 1
                });
            } else {
                *argument = Argument::Number(0.0);
            }
        }
        let tensors = kept.iter().map(|tensor| self.bound.tensors[*tensor].clone()).collect();
        Self {
            shape: self.shape.clone(),
            placement: self.placement.clone(),
            worker: self.worker.clone(),
            bound: Bound { arguments, spans: self.bound.spans.clone(), tensors },
            parents: self.parents.clone(),
            ..*self
        }
    }

    /// Where a target is computed, and the type in which it is written.
    #[track_caller]
    fn extent(&self, Target { role, reads, .. }: &Target) -> (Extent, DType) {
        let (all, read) =
            (self.span(&self.shape), reads.iter().fold(0, |span, read| span | self.bound.spans[*read]));
        let (per_row, own, dtype) = match *role {
            Role::Stored => return ((read, None), self.working),
            Role::Fold(combine) => {
                return ((read | all & self.axes, Some((combine, self.axes))), self.working);
            }
            Role::Result { per_row, is_wide } => {
                (per_row, None, if is_wide { self.working } else { self.placement.dtype })
            }
            Role::Gradient { input, per_row } => {
                let (.., dtype) = self.parents.iter().find(|(own, ..)| *own == input).expect("it is tracked");
                (per_row, Some(self.bound.spans[1 + input]), *dtype)
            }
        };
        assert!(
            !per_row || (read | own.unwrap_or(0)) & self.axes == 0,
            "{}: `reduce` gives one result for each row, but this one varies along the row: fold it, as with `row::sum`",
            self.function,
        );
        let span = if per_row { all & !self.axes } else { all };
        // This sum is our own blocked fold. Burn's `sum_dim` can be several percent off along a long axis.
        ((span, own.map(|own| (Combine::Sum, span & !own)).filter(|(_, axes)| *axes != 0)), dtype)
    }

    /// The targets of a pass that have one extent share a launch.
    #[track_caller]
    fn run(&mut self, passes: &[Pass]) {
        let (mut launches, mut next) = (Vec::with_capacity(passes.len()), self.bound.tensors.len());
        for Pass { program, targets } in passes {
            let mut waiting = SmallVec::<[(usize, Extent, DType); 8]>::new();
            for (output, target) in targets.iter().enumerate() {
                let (extent, dtype) = self.extent(target);
                match target
                    .copies
                    .filter(|fold| extent == (self.bound.spans[*fold], None) && dtype == self.working)
                {
                    Some(fold) => {
                        (self.bound.arguments[target.binding], self.bound.spans[target.binding]) =
                            (self.bound.arguments[fold], extent.0)
                    }
                    None => waiting.push((output, extent, dtype)),
                }
            }
            while let Some(&(_, extent @ (span, fold), _)) = waiting.first() {
                let group = waiting.iter().filter(|(_, own, _)| *own == extent);
                let (chosen, outputs): (SmallVec<[_; 8]>, _) =
                    group.map(|(output, _, dtype)| (*output, *dtype)).unzip();
                let (program, shape, arguments) =
                    (program.select(&chosen), spanning(&self.shape, span), self.bound.arguments.clone());
                launches.push(Launch { program, shape, arguments, outputs, fold, sweep: None });
                for binding in chosen.into_iter().map(|output| targets[output].binding) {
                    self.bound.arguments[binding] = Argument::Tensor(next);
                    self.bound.spans[binding] = span & !fold.map_or(0, |(_, axes)| axes);
                    next += 1;
                }
                waiting.retain(|(_, own, _)| *own != extent);
            }
        }
        let written = backend::launch(launches, self.bound.tensors.clone(), &self.worker);
        self.bound.tensors.extend(written);
    }
}
