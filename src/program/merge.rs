//! Joins branches that have one condition, and shares what they then have in common.
//!
//! A derivative rule often branches as its function did. Recording cannot share work between the two,
//! since the first branch is closed by then.

use super::{Block, Id, Op, Step};
use std::collections::{BTreeSet, HashMap};

#[derive(PartialEq, Eq, Hash)]
pub enum Expression {
    Apply(Op, Vec<Id>),
    Polynomial(Id, Vec<Id>),
}

#[derive(Default)]
struct Merger {
    /// For each value that is no longer computed, an equal one that is.
    renames: HashMap<Id, Id>,
    /// What each open block has computed.
    scopes: Vec<HashMap<Expression, Id>>,
}

pub fn merge(body: &mut Block) {
    Merger::default().block(body);
}

impl Merger {
    fn rename(&self, id: &mut Id) {
        while let Some(equal) = self.renames.get(id) {
            *id = *equal;
        }
    }

    fn block(&mut self, block: &mut Block) {
        self.scopes.push(HashMap::new());
        for mut step in std::mem::take(&mut block.steps) {
            step.each_arg(&mut |id| self.rename(id));
            let (out, expression) = match &step {
                Step::Apply { out, op, args } => {
                    let mut args = args.clone();
                    if op.commutes() {
                        args.sort_unstable();
                    }
                    (*out, Expression::Apply(*op, args))
                }
                Step::Polynomial { out, x, coefficients } => {
                    (*out, Expression::Polynomial(*x, coefficients.clone()))
                }
                _ => {
                    step.blocks_mut().iter_mut().for_each(|inner| self.block(inner));
                    self.join_or_push(&mut block.steps, step);
                    continue;
                }
            };
            if let Some(equal) = self.scopes.iter().find_map(|scope| scope.get(&expression)) {
                self.renames.insert(out, *equal);
            } else {
                self.scopes.last_mut().expect("opened above").insert(expression, out);
                block.steps.push(step);
            }
        }
        block.results.iter_mut().for_each(|id| self.rename(id));
        self.scopes.pop();
    }

    /// The joined branch stands after the steps that do not need the earlier one, and before those that do.
    fn join_or_push(&mut self, steps: &mut Vec<Step>, later: Step) {
        let condition_of = |step: &Step| match step {
            Step::Branch { condition, .. } => Some(*condition),
            _ => None,
        };
        let twin = |step: &Step| condition_of(step).is_some_and(|own| Some(own) == condition_of(&later));
        let Some(position) = steps.iter().rposition(twin) else { return steps.push(later) };
        let (earlier_outs, mut following) = (steps[position].outs(), BTreeSet::new());
        let follows = Vec::from_iter(steps[position + 1..].iter().map(|step| {
            let follows = step.reads().iter().any(|id| earlier_outs.contains(id) || following.contains(id));
            following.extend(step.outs().into_iter().filter(|_| follows));
            follows
        }));
        if !later.reads().is_disjoint(&following) {
            return steps.push(later);
        }
        let between = steps.split_off(position + 1).into_iter().zip(follows);
        let mut joined = join(steps.pop().expect("found above"), later);
        let (after, before): (Vec<_>, Vec<_>) = between.partition(|(_, follows)| *follows);

        // What now comes after the branch is out of its reach.
        let scope = self.scopes.last_mut().expect("a block is open");
        let hidden = Vec::from_iter(scope.extract_if(|_, id| following.contains(id)));
        joined.blocks_mut().iter_mut().for_each(|arm| self.block(arm));
        self.scopes.last_mut().expect("a block is open").extend(hidden);
        self.drop_repeated_outs(&mut joined, earlier_outs.len());
        steps.extend(before.into_iter().map(|(step, _)| step).chain([joined]));
        steps.extend(after.into_iter().map(|(step, _)| step));
    }

    /// The first `checked_result` outs may have been read already, and so stay.
    fn drop_repeated_outs(&mut self, branch: &mut Step, checked_result: usize) {
        let Step::Branch { outs, arms: [yes, no], .. } = branch else { return };
        for position in (checked_result..outs.len()).rev() {
            let results = |position: usize| (yes.results[position], no.results[position]);
            if let Some(first) = (0..position).find(|first| results(*first) == results(position)) {
                self.renames.insert(outs.remove(position), outs[first]);
                yes.results.remove(position);
                no.results.remove(position);
            }
        }
    }
}

/// Inside each arm, the later branch reads the earlier one's results in place of its outs.
fn join(earlier: Step, later: Step) -> Step {
    let (Step::Branch { mut outs, condition, mut arms }, Step::Branch { outs: more, arms: later_arms, .. }) =
        (earlier, later)
    else {
        unreachable!("both are branches")
    };
    for (arm, mut later) in arms.iter_mut().zip(later_arms) {
        later.each_read(&mut |id| {
            if let Some(position) = outs.iter().position(|out| out == id) {
                *id = arm.results[position];
            }
        });
        arm.steps.extend(later.steps);
        arm.results.extend(later.results);
    }
    outs.extend(more);
    Step::Branch { outs, condition, arms }
}
