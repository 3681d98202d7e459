//! Joins branches that have one condition, and shares what they then have in common.
//!
//! A derivative rule often branches as its function did. Recording cannot share work between the two,
//! since the first branch is closed by then.

use super::{Block, Id, Listing, Op, QuickMap, Step};
use std::collections::BTreeSet;

#[derive(PartialEq, Eq, Hash)]
pub enum Expression {
    Apply(Op, Vec<Id>),
    Polynomial(Id, Vec<Id>),
}

struct Merger {
    /// For each value that is no longer computed, an equal one that is.
    renames: QuickMap<Id, Id>,
    /// The latest value of each expression, and for each value whether its block is open.
    known: QuickMap<Expression, Id>,
    in_reach: Vec<bool>,
}

pub fn merge(listing: &mut Listing) {
    let in_reach = vec![false; listing.value_count];
    Merger { renames: QuickMap::default(), known: QuickMap::default(), in_reach }.block(&mut listing.body);
}

impl Merger {
    fn rename(&self, id: &mut Id) {
        while let Some(equal) = self.renames.get(id) {
            *id = *equal;
        }
    }

    fn block(&mut self, Block { steps, results, .. }: &mut Block) {
        let mut conditions = BTreeSet::new();
        for mut step in std::mem::take(steps) {
            step.each_arg(&mut |id| self.rename(id));
            if self.is_repeated(&step) {
                continue;
            }
            step.blocks_mut().iter_mut().for_each(|inner| self.block(inner));
            let has_twin = condition_of(&step).is_some_and(|condition| !conditions.insert(condition));
            steps.push(step);
            if has_twin && let Some((joined, settled)) = join_last(steps) {
                // No arm can share a step that now comes after it, since none reads the earlier branch's outs.
                joined.blocks_mut().iter_mut().for_each(|arm| self.block(arm));
                self.drop_repeated_outs(joined, settled);
            }
        }
        results.iter_mut().for_each(|id| self.rename(id));
        steps.iter().flat_map(Step::outs).for_each(|out| self.in_reach[out] = false);
    }

    /// Whether an equal value is in reach, which then takes the place of this step's.
    fn is_repeated(&mut self, step: &Step) -> bool {
        let (out, expression) = match step {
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
            _ => return false,
        };
        let known = self.known.entry(expression).or_insert(out);
        if self.in_reach[*known] {
            self.renames.insert(out, *known);
            return true;
        }
        (*known, self.in_reach[out]) = (out, true);
        false
    }

    /// The first `settled` outs may have been read already, and so stay.
    fn drop_repeated_outs(&mut self, branch: &mut Step, settled: usize) {
        let Step::Branch { outs, arms: [yes, no], .. } = branch else { return };
        for position in (settled..outs.len()).rev() {
            let results = |position: usize| (yes.results[position], no.results[position]);
            if let Some(first) = (0..position).find(|first| results(*first) == results(position)) {
                self.renames.insert(outs.remove(position), outs[first]);
                yes.results.remove(position);
                no.results.remove(position);
            }
        }
    }
}

fn condition_of(step: &Step) -> Option<Id> {
    if let Step::Branch { condition, .. } = step { Some(*condition) } else { None }
}

/// Joins the last step to the branch before it that has its condition, unless it needs a step that needs that one.
/// Returns the joined branch, which stands before all such steps, and how many outs the earlier one had.
fn join_last(steps: &mut Vec<Step>) -> Option<(&mut Step, usize)> {
    let (later, others) = steps.split_last_mut()?;
    let position = others.iter().rposition(|step| condition_of(step) == condition_of(later))?;
    let (earlier_outs, mut following) = (Vec::from_iter(others[position].outs()), BTreeSet::new());
    let follows = Vec::from_iter(others[position + 1..].iter_mut().map(|step| {
        let mut follows = false;
        step.each_read(&mut |id| follows |= earlier_outs.contains(id) || following.contains(id));
        following.extend(step.outs().filter(|_| follows));
        follows
    }));
    let mut is_free = true;
    later.each_read(&mut |id| is_free &= !following.contains(id));
    let later = steps.pop_if(|_| is_free)?;
    let between = steps.split_off(position + 1).into_iter().zip(follows);
    let joined = join(steps.pop()?, later);
    let (after, before): (Vec<_>, Vec<_>) = between.partition(|(_, follows)| *follows);
    let position = position + before.len();
    steps.extend(before.into_iter().chain([(joined, false)]).chain(after).map(|(step, _)| step));
    Some((&mut steps[position], earlier_outs.len()))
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
