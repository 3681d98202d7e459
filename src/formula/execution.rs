//! Runs a plan on a call's tensors, and joins its results to the autodiff graph.

use super::{
    KEY_PIECES,
    arguments::{Arguments, Checked},
    binding::{Binding, Role},
    plan::{Pass, Plan, PlannedOutput, Target},
    source::Source,
};
use crate::backend::{self, AnyTensor, Argument, Combine, Launch, portable, spanning};
use burn::{
    backend::TensorMetadata,
    tensor::{DType, Shape},
};
use smallvec::SmallVec;
use std::sync::Arc;

/// The axes that a launch spans, and how it folds.
type Extent = (u32, Option<(Combine, u32)>);

/// One forward or backward pass while it runs.
struct Execution {
    call: Checked,
    /// For each input of the plan's programs, its argument and the axes that it spans.
    bound: Vec<(Argument, u32)>,
    tensors: SmallVec<[Arc<AnyTensor>; 8]>,
    /// The number, shape and type of each tracked input, and of each shared value.
    parents: SmallVec<[(usize, Shape, DType); 2]>,
}

const UNBOUND: (Argument, u32) = (Argument::Number(0.0), 0);

#[track_caller]
pub fn forward(call: Checked, given: &Arguments, plan: Arc<Plan>) -> Vec<Source> {
    let tracked = (0..given.inputs.len()).filter_map(|at| Some((at, given.tracked(at)?)));
    let (mut tracked, parents): (SmallVec<[_; 8]>, _) =
        tracked.map(|(at, x)| (x.clone(), (at, x.shape(), x.dtype()))).unzip();
    let mut execution =
        Execution { call, bound: vec![UNBOUND; plan.bindings.len()], tensors: SmallVec::new(), parents };
    execution.bind_inputs(given, &plan);
    execution.run(&plan.forward);
    let Checked { worker, placement, .. } = &execution.call;
    // Such a result is ready as it was written, and sharing it costs less than a clone.
    let is_plain = tracked.is_empty() && !worker.is_autodiff() && *worker == placement.device;
    let mut results = Vec::with_capacity(plan.outputs.len());
    for (position, output) in plan.outputs.iter().enumerate() {
        let (value, backward) = match output {
            PlannedOutput::Computed { binding, .. } if is_plain => {
                results.push(Source::Tensor(execution.tensors[execution.position(*binding)].clone()));
                continue;
            }
            PlannedOutput::Computed { binding, backward, .. } => (execution.tensor(*binding), backward),
            PlannedOutput::Constant(number) => {
                results.push(Source::Number(*number, None));
                continue;
            }
        };
        let value = if tracked.is_empty() {
            backend::with_autodiff_of(value, &execution.call.worker)
        } else {
            let (kept, plan) = (execution.keeping_for(backward), plan.clone());
            let pullback = Box::new(move |upstream| kept.backward(&plan, position, upstream));
            if let Some(tape) = &given.tape {
                tape.keep(pullback);
                value
            } else {
                backend::attach(value, tracked.iter().map(|parent| &**parent), pullback)
            }
        };
        if let Some(variable) = plan.shared.get(position) {
            execution.parents.push((*variable, value.shape(), value.dtype()));
            tracked.push(Arc::new(value));
        } else {
            results.push(portable::to_device(value, &execution.call.placement.device).into());
        }
    }
    results
}

impl Execution {
    fn backward(mut self, plan: &Plan, output: usize, upstream: AnyTensor) -> Vec<AnyTensor> {
        let PlannedOutput::Computed { backward, gradients, .. } = &plan.outputs[output] else {
            unreachable!("a constant has no gradient")
        };
        let binding = plan.bindings.iter().position(|binding| *binding == Binding::Upstream);
        self.bound[binding.expect("every output has a backward pass")] = self.add(&upstream.into());
        self.run(backward);
        let pairs = gradients.iter().zip(&self.parents);
        pairs.map(|(binding, (_, shape, _))| backend::reshape(self.tensor(*binding), shape)).collect()
    }

    fn add(&mut self, source: &Source) -> (Argument, u32) {
        match source {
            Source::Number(number, _) => (Argument::Number(*number), 0),
            Source::Tensor(tensor) | Source::Upcast(tensor) => {
                self.tensors.push(tensor.clone());
                (Argument::Tensor(self.tensors.len() - 1), self.call.span(&tensor.shape()))
            }
        }
    }

    #[track_caller]
    fn bind_inputs(&mut self, given: &Arguments, plan: &Plan) {
        let Checked { function, row_axes, working, .. } = self.call;
        let reads_row = |binding: &Binding| {
            matches!(
                binding,
                Binding::Position | Binding::Row | Binding::Length | Binding::Written(Role::Fold(..), _)
            )
        };
        assert!(
            given.dims.is_some() || !plan.bindings.iter().any(reads_row),
            "{function}: the formula reads its row, so it needs a `Call` with `along`"
        );
        // The pieces of a key that are on a device are the first tensor.
        if let Some((_, Some(pieces))) = &given.key {
            self.add(&Source::Tensor(pieces.clone()).to_device(&self.call.worker));
        }
        let (all, mut rests) = (self.call.span(&self.call.shape), None::<(usize, [Source; 2])>);
        let number = |number: usize| (Argument::Number(number as f64), 0);
        for (at, binding) in plan.bindings.iter().enumerate() {
            self.bound[at] = match *binding {
                Binding::Input(input) => self.add(&given.inputs[input].source),
                _ if !plan.is_read[at] => UNBOUND,
                Binding::Index => (Argument::ELEMENT, all),
                Binding::Position => (Argument::Index(row_axes), all & row_axes),
                Binding::Row => (Argument::Index(!row_axes), all & !row_axes),
                Binding::Length => number(spanning(&self.call.shape, row_axes).iter().product()),
                Binding::Rest(input, piece) => {
                    rests.take_if(|(own, _)| *own != input);
                    let find = || (input, given.inputs[input].named().rests(&self.call.worker, working));
                    self.add(&rests.get_or_insert_with(find).1[piece])
                }
                Binding::KeyPiece(piece) => match (&given.key, piece.checked_sub(KEY_PIECES)) {
                    (None, _) => panic!(
                        "{function}: the formula draws random numbers, so it needs a `Call` with a `key`"
                    ),
                    (Some((host, _)), None) => number(((host >> (16 * piece)) as u16).into()),
                    (Some((_, None)), Some(_)) => number(0),
                    (Some((_, Some(_))), Some(entry)) => (Argument::Entry { tensor: 0, entry }, 0),
                },
                Binding::Upstream | Binding::Written(..) => UNBOUND,
            };
        }
    }

    fn position(&self, binding: usize) -> usize {
        let Argument::Tensor(tensor) = self.bound[binding].0 else { unreachable!("a pass has written it") };
        tensor
    }

    fn tensor(&self, binding: usize) -> AnyTensor {
        self.plain(self.position(binding))
    }

    fn plain(&self, tensor: usize) -> AnyTensor {
        backend::without_autodiff(AnyTensor::clone(&self.tensors[tensor]))
    }

    /// The same, with no tensors but those that `passes` read.
    fn keeping_for(&self, passes: &[Pass]) -> Self {
        let (mut bound, mut kept) = (self.bound.clone(), SmallVec::<[usize; 8]>::new());
        for (binding, (argument, _)) in bound.iter_mut().enumerate() {
            let (Argument::Tensor(tensor) | Argument::Entry { tensor, .. }) = argument else { continue };
            if passes.iter().any(|pass| pass.program.reads_input(binding)) {
                *tensor = kept.iter().position(|own| own == tensor).unwrap_or_else(|| {
                    kept.push(*tensor);
                    kept.len() - 1
                });
            } else {
                *argument = UNBOUND.0;
            }
        }
        let tensors = kept.iter().map(|tensor| Arc::new(self.plain(*tensor))).collect();
        Self { call: self.call.clone(), bound, tensors, parents: self.parents.clone() }
    }

    /// Where a target is computed, and the type in which it is written. A fold spans only its row and what its term
    /// reads, so work on a broadcast input is not repeated.
    #[track_caller]
    fn extent(&self, Target { role, reads, .. }: &Target) -> (Extent, DType) {
        let Checked { function, row_axes, working, ref shape, ref placement, .. } = self.call;
        let (all, read) =
            (self.call.span(shape), reads.iter().fold(0, |span, read| span | self.bound[*read].1));
        let (per_row, own, dtype) = match *role {
            Role::Stored => return ((read, None), working),
            Role::Fold(combine, _) => return ((read | all & row_axes, Some((combine, row_axes))), working),
            Role::Result { per_row, is_wide } => {
                (per_row, None, if is_wide { working } else { placement.dtype })
            }
            Role::Gradient { input, per_row } => {
                let (_, shape, dtype) =
                    self.parents.iter().find(|(own, ..)| *own == input).expect("it is tracked");
                (per_row, Some(self.call.span(shape)), *dtype)
            }
        };
        assert!(
            !per_row || (read | own.unwrap_or(0)) & row_axes == 0,
            "{function}: `reduce` gives one result for each row, but this one varies along the row: fold it, as with `row::sum`, and state a partial on the term of a fold",
        );
        let span = if per_row { all & !row_axes } else { all };
        // This sum is our own blocked fold. Burn's `sum_dim` can be several percent off along a long axis.
        ((span, own.map(|own| (Combine::Sum, span & !own)).filter(|(_, axes)| *axes != 0)), dtype)
    }

    /// The targets of a pass that have one extent share a launch.
    #[track_caller]
    fn run(&mut self, passes: &[Pass]) {
        let (mut launches, mut next) = (Vec::with_capacity(passes.len()), self.tensors.len());
        for Pass { program, targets } in passes {
            let mut waiting = SmallVec::<[(usize, Extent, DType); 8]>::new();
            for (output, target) in targets.iter().enumerate() {
                let (extent, dtype) = self.extent(target);
                match target.copies.map(|earlier| self.bound[earlier]) {
                    Some(same) if extent == (same.1, None) && dtype == self.call.working => {
                        self.bound[target.binding] = same
                    }
                    _ => waiting.push((output, extent, dtype)),
                }
            }
            while let Some(&(_, extent @ (span, fold), _)) = waiting.first() {
                let group = waiting.iter().filter(|(_, own, _)| *own == extent);
                let (chosen, outputs): (SmallVec<[_; 8]>, _) =
                    group.map(|(output, _, dtype)| (*output, *dtype)).unzip();
                let (program, shape) = (program.select(&chosen), spanning(&self.call.shape, span));
                let arguments = self.bound.iter().map(|(argument, _)| *argument).collect();
                let marked = |(position, output): (usize, &usize)| match targets[*output].role {
                    Role::Fold(_, sum) => Some((position, sum?)),
                    _ => None,
                };
                let exponentials = chosen.iter().enumerate().filter_map(marked).collect();
                launches.push(Launch { program, shape, arguments, outputs, fold, exponentials, sweep: None });
                for output in chosen {
                    self.bound[targets[output].binding] =
                        (Argument::Tensor(next), span & !fold.map_or(0, |(_, axes)| axes));
                    next += 1;
                }
                waiting.retain(|(_, own, _)| *own != extent);
            }
        }
        let tensors = (0..self.tensors.len()).map(|tensor| self.plain(tensor));
        let written = backend::launch(launches, tensors, &self.call.worker);
        self.tensors.extend(written.into_iter().map(Arc::new));
    }
}
