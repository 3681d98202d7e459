//! Dead code elimination.

use super::{Block, Id, Listing, Step};
use std::collections::BTreeSet;

/// Drops every step, variable, constant and input that no output needs.
pub fn prune(mut listing: Listing) -> Listing {
    let live = prune_block(&mut listing.body);
    listing.constants.retain(|id, _| live.contains(id));
    for input in &mut listing.inputs {
        *input = input.filter(|id| live.contains(id));
    }
    listing
}

/// Returns what the remaining steps read from outside.
fn prune_block(block: &mut Block) -> BTreeSet<Id> {
    let mut live: BTreeSet<Id> = block.results.iter().copied().collect();
    let mut kept = Vec::new();
    while let Some(mut step) = block.steps.pop() {
        if !step.outs().iter().any(|out| live.contains(out)) {
            continue;
        }
        narrow(&mut step, &live);
        for out in step.outs() {
            live.remove(&out);
        }
        live.extend(step.reads());
        kept.push(step);
    }
    kept.reverse();
    block.steps = kept;
    live
}

/// Removes the results of a branch or loop that are not `live`.
fn narrow(step: &mut Step, live: &BTreeSet<Id>) {
    match step {
        Step::Apply { .. } | Step::Polynomial { .. } => {}
        Step::Philox { outs, .. } => *outs = outs.map(|out| out.filter(|id| live.contains(id))),
        Step::Branch { outs, arms, .. } => {
            let wanted: Vec<bool> = outs.iter().map(|out| live.contains(out)).collect();
            keep(outs, &wanted);
            for arm in arms {
                keep(&mut arm.results, &wanted);
                prune_block(arm);
            }
        }
        Step::Loop { variables, body, .. } => {
            for variable in variables.iter_mut() {
                variable.last = variable.last.filter(|id| live.contains(id));
            }
            // A variable is needed if it is read afterwards, or feeds one that is needed.
            let mut wanted: Vec<bool> = variables.iter().map(|variable| variable.last.is_some()).collect();
            loop {
                let mut trial = body.clone();
                keep(&mut trial.results, &wanted);
                let reads = prune_block(&mut trial);
                let grown: Vec<bool> = variables
                    .iter()
                    .zip(&wanted)
                    .map(|(v, known)| *known || reads.contains(&v.current))
                    .collect();
                if grown == wanted {
                    keep(variables, &wanted);
                    *body = trial;
                    return;
                }
                wanted = grown;
            }
        }
    }
}

/// Items past the end of `wanted` stay.
fn keep<T>(items: &mut Vec<T>, wanted: &[bool]) {
    let mut wanted = wanted.iter();
    items.retain(|_| *wanted.next().unwrap_or(&true));
}
