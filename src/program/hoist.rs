//! Splits off the work that depends only on some inputs, so that it can run at their smaller size.

use super::{Block, Id, Listing, Op, Program, Step, prune::prune};
use std::{collections::BTreeSet, sync::Arc};

#[derive(Clone, Debug)]
pub struct Split {
    /// Takes the same inputs as the whole, and reads only the chosen ones.
    pub prelude: Arc<Program>,
    /// Takes the same inputs, then the prelude's outputs.
    pub rest: Arc<Program>,
}

struct Hoister {
    /// What the prelude can compute.
    known: BTreeSet<Id>,
    prelude: Vec<Step>,
    /// What the rest no longer computes.
    moved: BTreeSet<Id>,
    worthwhile: bool,
}

pub fn split(listing: &Listing, chosen: &[bool]) -> Option<Split> {
    let inputs = listing.inputs.iter().zip(chosen).filter_map(|(id, chosen)| id.filter(|_| *chosen));
    let known = inputs.chain(listing.constants.keys().copied()).collect();
    let mut hoister = Hoister { known, prelude: Vec::new(), moved: BTreeSet::new(), worthwhile: false };
    let mut rest = prune(listing, &listing.body.steps, &listing.body.results);
    rest.body.summarize(&listing.constants);
    hoister.visit(&mut rest.body, false);
    if !hoister.worthwhile {
        return None;
    }
    let mut passed = BTreeSet::new();
    rest.body.each_read(&mut |id| passed.extend(hoister.moved.get(id).copied()));
    rest.inputs.extend(passed.iter().copied().map(Some));
    let prelude = Program::new(listing, &hoister.prelude, &Vec::from_iter(passed));
    Some(Split { prelude, rest: Program::new(&rest, &rest.body.steps, &rest.body.results) })
}

impl Hoister {
    fn visit(&mut self, block: &mut Block, nested: bool) {
        for mut step in std::mem::take(&mut block.steps) {
            if !step.reads().iter().all(|id| self.known.contains(id)) {
                step.blocks_mut().iter_mut().for_each(|inner| self.visit(inner, true));
                block.steps.push(step);
                continue;
            }
            self.known.extend(step.outs());

            let (is_float, costly) = match step {
                Step::Apply { op, .. } => {
                    (op.gives_float(), matches!(op, Op::Ln | Op::Ln1p | Op::Exp | Op::ExpM1 | Op::Sqrt))
                }
                Step::Philox { .. } => (false, false),
                _ => (true, true),
            };
            self.worthwhile |= costly;
            // Only floats pass between programs. Inside a branch, repeating a cheap step costs
            // less than carrying its value there.
            if is_float && (costly || !nested) {
                self.moved.extend(step.outs());
            } else {
                block.steps.push(step.clone());
            }
            self.prelude.push(step);
        }
    }
}
