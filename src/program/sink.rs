//! Moves a step into the one arm of a branch that reads it, so that other elements skip it.

use super::{Block, Id, Step};
use std::collections::HashMap;

/// The step and the arm that are alone in reading a value, or `None` if anything else reads it.
type Reader = Option<(usize, usize)>;

pub fn sink(block: &mut Block) {
    let mut readers: HashMap<Id, Reader> = block.results.iter().map(|id| (*id, None)).collect();
    let mut kept: Vec<Step> = Vec::new();
    while let Some(step) = block.steps.pop() {
        let mut places = step.outs().into_iter().map(|out| readers[&out]);
        let place = places.next().flatten().filter(|first| places.all(|other| other == Some(*first)));
        let mut note = |ids: &mut dyn Iterator<Item = Id>, reader: Reader| {
            for id in ids {
                readers
                    .entry(id)
                    .and_modify(|known| *known = known.filter(|_| *known == reader))
                    .or_insert(reader);
            }
        };
        match (&step, place) {
            (_, Some((branch, arm))) => {
                note(&mut step.reads().into_iter(), place);
                kept[branch].blocks_mut()[arm].steps.insert(0, step);
                continue;
            }
            (Step::Branch { condition, arms, .. }, None) => {
                note(&mut [*condition].into_iter(), None);
                // An arm with no steps is the common case of a `when`, and is cheapest left empty.
                for (position, arm) in arms.iter().enumerate() {
                    note(
                        &mut arm.reads().into_iter(),
                        (!arm.steps.is_empty()).then_some((kept.len(), position)),
                    );
                }
            }
            (_, None) => note(&mut step.reads().into_iter(), None),
        }
        kept.push(step);
    }
    kept.iter_mut().flat_map(Step::blocks_mut).for_each(sink);
    kept.reverse();
    block.steps = kept;
}
