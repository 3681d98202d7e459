//! Dead code elimination.

use super::{Block, Id, Listing, Step, Variable};

/// A copy of `steps` for these outputs, with the inputs and constants of `listing`, and without any step, variable,
/// constant or input that the outputs do not need.
pub fn prune(listing: &Listing, steps: &[Step], results: &[Id]) -> Listing {
    let mut live = vec![false; listing.value_count];
    results.iter().for_each(|id| live[*id] = true);
    mark(steps, &mut live);
    Listing {
        inputs: listing.inputs.iter().map(|input| input.filter(|id| live[*id])).collect(),
        constants: listing.constants.iter().filter(|(id, _)| live[**id]).map(|(id, c)| (*id, *c)).collect(),
        body: Block::new(sweep(steps, &live), results.into()),
        ..*listing
    }
}

/// Marks what the live steps read. A value has one definition, so one set serves all blocks.
fn mark(steps: &[Step], live: &mut [bool]) {
    for step in steps.iter().rev() {
        if !step.outs().any(|out| live[out]) {
            continue;
        }
        // A variable is needed if it is read afterwards, or feeds one that is needed.
        let mut marked = Vec::new();
        while let wanted = wanted(step, live)
            && wanted != marked
        {
            for inner in step.blocks() {
                kept(&inner.results, &wanted).for_each(|id| live[id] = true);
                mark(&inner.steps, live);
            }
            marked = wanted;
        }
        let only = if matches!(step, Step::Loop { .. }) { &marked[..] } else { &[] };
        kept(&step.args(), only).for_each(|id| live[id] = true);
    }
}

/// Which outs of a branch, or which variables of a loop, are live.
fn wanted(step: &Step, live: &[bool]) -> Vec<bool> {
    let is_live = |variable: &Variable| live[variable.current] || variable.last.is_some_and(|id| live[id]);
    match step {
        Step::Branch { outs, .. } => outs.iter().map(|out| live[*out]).collect(),
        Step::Loop { variables, .. } => variables.iter().map(is_live).collect(),
        _ => Vec::new(),
    }
}

fn sweep(steps: &[Step], live: &[bool]) -> Vec<Step> {
    let (if_live, mut swept) = (|out: Option<Id>| out.filter(|id| live[*id]), Vec::new());
    for step in steps.iter().filter(|step| step.outs().any(|out| live[out])) {
        let wanted = wanted(step, live);
        let inner = |block: &Block| Block {
            is_scattered: block.is_scattered,
            ..Block::new(sweep(&block.steps, live), kept(&block.results, &wanted).collect())
        };
        swept.push(match step {
            Step::Apply { .. } | Step::Polynomial { .. } => step.clone(),
            Step::Philox { outs, args } => Step::Philox { outs: outs.map(if_live), args: *args },
            &Step::Branch { ref outs, condition, arms: [ref yes, ref no] } => {
                Step::Branch { outs: kept(outs, &wanted).collect(), condition, arms: [inner(yes), inner(no)] }
            }
            Step::Loop { variables, body, limit } => {
                let variables = kept(variables, &wanted).map(|v| Variable { last: if_live(v.last), ..v });
                Step::Loop { variables: variables.collect(), body: inner(body), limit: *limit }
            }
        });
    }
    swept
}

/// Items past the end of `wanted` stay.
fn kept<T: Copy>(items: &[T], wanted: &[bool]) -> impl Iterator<Item = T> {
    (0..items.len()).filter(|i| *wanted.get(*i).unwrap_or(&true)).map(|i| items[i])
}
