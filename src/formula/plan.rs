//! Cuts a recorded formula into passes.
//!
//! Whatever a pass writes, such as a fold's result, is an output of the program and also one of its inputs. So a pass is
//! a selection from one program, and may run once the inputs that it reads have been written.

use super::{
    Method, Real, backward,
    binding::{Binding, Role},
    cache::Tracer,
    signature::Signature,
    trace,
};
use crate::{
    backend::MAX_ITERATIONS,
    program::{Id, Program},
};
use std::sync::Arc;

/// Compile time grows faster than a kernel's length, so programs are kept short.
const MAX_STEPS: usize = 20_000;
/// Up to this many steps for its values and partials, a formula computes the partials again in its backward pass.
/// `Normal`'s density is within it, and is as fast either way. `rel_entr` is just past it, and would be a third slower.
const CHEAP_STEPS: usize = 28;

/// One output of a pass. Like every other number here, `binding` is a position among the program's inputs.
#[derive(Clone)]
pub struct Target {
    pub binding: usize,
    pub role: Role,
    term: Id,
    /// What its term reads. It is left empty in a formula of one pass.
    pub reads: Vec<usize>,
    /// What an earlier pass has written, if its term is nothing but that.
    pub copies: Option<usize>,
}

pub struct Pass {
    pub program: Arc<Program>,
    pub targets: Vec<Target>,
}

pub enum PlannedOutput {
    Constant(f64),
    Computed { binding: usize, backward: Vec<Pass>, gradients: Vec<usize> },
}

impl PlannedOutput {
    fn new(value: Id, slopes: &[(usize, Id)], per_row: bool, is_wide: bool, parents: &[usize]) -> Self {
        if let Some(number) = trace::constant(value).filter(|_| is_wide && slopes.is_empty()) {
            return Self::Constant(number);
        }
        let binding = trace::bind(Binding::Written(Role::Result { per_row, is_wide }, value)).0;
        Self::Computed {
            binding,
            backward: Vec::new(),
            gradients: backward::gradients(slopes, per_row, parents),
        }
    }
}

pub struct Plan {
    pub bindings: Vec<Binding>,
    /// For each binding, whether any pass reads it.
    pub is_read: Vec<bool>,
    /// They write the outputs, and all that a backward pass needs and that is known before its upstream gradient.
    pub forward: Vec<Pass>,
    /// The [shared](Real::shared) values come first.
    pub outputs: Vec<PlannedOutput>,
    /// The number of each of those, as a variable.
    pub shared: Vec<usize>,
}

impl Plan {
    pub fn new(function: Method, signature: &Signature, formula: Tracer) -> Self {
        trace::record(signature, |inputs| {
            let (outputs, results) = (formula(inputs), signature.results);
            let is_written = |(binding, _): &(Binding, Id)| matches!(binding, Binding::Written(..));
            let has_passes = (0..outputs.len()).any(|output| results.is_per_row(output))
                || trace::with(|trace| trace.bindings.iter().any(is_written) || !trace.rules.is_empty());
            let stores = !has_passes && !is_cheap(signature, &outputs);
            let inputs = signature.inputs.len();
            let mut parents = Vec::from_iter((0..inputs).filter(|input| signature.inputs[*input].is_tracked));
            let (mut planned, mut shared) = (Vec::new(), Vec::new());
            for (rule, variable) in trace::with(|trace| trace.rules.clone()).into_iter().zip(inputs..) {
                let Some(value) = rule.node else { continue };
                planned.push(PlannedOutput::new(value, &rule.slopes[0], false, true, &parents));
                parents.push(variable);
                shared.push(variable);
            }
            for (position, output) in outputs.iter().enumerate() {
                let (per_row, mut slopes) = (results.is_per_row(position), output.slopes());
                let is_wide = results.wide_from.is_some_and(|first| position >= first);
                for (_, slope) in
                    slopes.iter_mut().filter(|(input, _)| stores && !signature.inputs[*input].is_summed)
                {
                    *slope = trace::written(Role::Result { per_row, is_wide: true }, *slope);
                }
                planned.push(PlannedOutput::new(output.id(), &slopes, per_row, is_wide, &parents));
            }
            let recomputes = stores && signature.inputs.iter().any(|input| input.is_summed);
            Planner::new(function, has_passes || recomputes).plan(planned, shared)
        })
    }
}

/// Whether the partials take few steps, and the inputs that they read take no more memory than they would.
fn is_cheap(signature: &Signature, outputs: &[Real]) -> bool {
    let slopes = outputs.iter().flat_map(|output| output.slopes()).map(|(_, slope)| slope);
    let mut slopes = Vec::from_iter(slopes.filter(|slope| trace::constant(*slope).is_none()));
    slopes.sort_unstable();
    slopes.dedup();
    // Most of what is recorded is never used, but a long recording is not worth a trial.
    if slopes.is_empty() || trace::with(|trace| trace.builder.value_count()) > 16 * CHEAP_STEPS {
        return false;
    }
    let terms = slopes.iter().copied().chain(outputs.iter().map(|output| output.id())).collect();
    let both = trace::with(|trace| trace.builder.program(terms));
    let partials = both.select(&Vec::from_iter(0..slopes.len()));
    let large =
        signature.inputs.iter().zip(1..).filter(|(input, at)| input.is_large && partials.reads_input(*at));
    both.size <= CHEAP_STEPS && both.iterations == 0 && !both.reads_input(0) && large.count() <= slopes.len()
}

struct Planner {
    function: Method,
    bindings: Vec<Binding>,
    targets: Vec<Target>,
    /// With an output for each target. Passes that are selected from it round alike, so `x == max(x)` holds in each.
    whole: Option<Arc<Program>>,
}

impl Planner {
    fn new(function: Method, has_passes: bool) -> Self {
        let known = trace::with(|trace| trace.bindings.clone());
        let target = |(binding, (own, _)): (usize, &(Binding, Id))| {
            let Binding::Written(role, term) = *own else { return None };
            let is_term = |(own, id): &(Binding, Id)| *id == term && matches!(own, Binding::Written(..));
            Some(Target { binding, role, term, reads: Vec::new(), copies: known.iter().position(is_term) })
        };
        let mut targets = Vec::from_iter(known.iter().enumerate().filter_map(target));
        let whole = has_passes.then(|| program_of(&targets));
        if let Some(whole) = &whole {
            for (output, target) in targets.iter_mut().enumerate() {
                target.reads = whole.select(&[output]).inputs_read().collect();
            }
        }
        Self { function, bindings: known.into_iter().map(|(binding, _)| binding).collect(), targets, whole }
    }

    fn plan(self, mut outputs: Vec<PlannedOutput>, shared: Vec<usize>) -> Plan {
        let mut is_late = Vec::from_iter(self.bindings.iter().map(|binding| *binding == Binding::Upstream));
        for Target { binding, role, reads, .. } in &self.targets {
            is_late[*binding] =
                matches!(role, Role::Gradient { .. }) || reads.iter().any(|read| is_late[*read]);
        }
        let ends = self
            .targets
            .iter()
            .filter(|target| matches!(target.role, Role::Result { .. } | Role::Gradient { .. }));
        let forward =
            self.passes(&Vec::from_iter(ends.map(|target| target.binding)), |binding| !is_late[binding]);
        let mut is_read = vec![false; self.bindings.len()];
        let mut note = |passes: &[Pass]| {
            passes.iter().flat_map(|pass| pass.program.inputs_read()).for_each(|read| is_read[read] = true)
        };
        note(&forward);
        for output in &mut outputs {
            if let PlannedOutput::Computed { backward, gradients, .. } = output {
                *backward = self.passes(gradients, |binding| is_late[binding]);
                note(backward);
            }
        }
        Plan { bindings: self.bindings, is_read, forward, outputs, shared }
    }

    /// Passes for the targets that `ends` need, of those that are `wanted`.
    fn passes(&self, ends: &[usize], wanted: impl Fn(usize) -> bool) -> Vec<Pass> {
        let (mut needed, mut waiting, mut passes) = (ends.to_vec(), Vec::new(), Vec::new());
        for (output, target) in self.targets.iter().enumerate().rev() {
            if needed.contains(&target.binding) {
                needed.extend(&target.reads);
                waiting.extend(wanted(target.binding).then_some((output, target)));
            }
        }
        waiting.reverse();
        while !waiting.is_empty() {
            let pending = Vec::from_iter(waiting.iter().map(|(_, target)| target.binding));
            let order = |target: &Target| {
                (target.reads.iter().any(|read| pending.contains(read)), target.role.order())
            };
            let first = waiting.iter().map(|(_, target)| order(target)).min();
            let chosen = waiting.extract_if(.., |(_, target)| Some(order(target)) == first);
            let (outputs, targets): (Vec<_>, Vec<_>) =
                chosen.map(|(output, target)| (output, target.clone())).unzip();
            let program =
                self.whole.as_ref().map_or_else(|| program_of(&targets), |whole| whole.select(&outputs));
            self.check_limits(&program);
            passes.push(Pass { program, targets });
        }
        passes
    }

    fn check_limits(&self, Program { size, iterations, .. }: &Program) {
        let function = self.function;
        assert!(*size <= MAX_STEPS, "{function}: the formula has {size} steps, and the limit is {MAX_STEPS}");
        assert!(
            *iterations <= MAX_ITERATIONS,
            "{function}: the formula's loops may run {iterations} times in all, and the limit is {MAX_ITERATIONS}",
        );
    }
}

fn program_of(targets: &[Target]) -> Arc<Program> {
    trace::with(|trace| trace.builder.program(targets.iter().map(|target| target.term).collect()))
}
