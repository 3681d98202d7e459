//! Moves a step into the innermost arm that holds all its readers, so that other elements skip it.

use super::{Block, Id, Listing, Step};
use std::mem::take;

/// A branch or a loop sinks no deeper, or else a long chain of branches would become as deep a nest.
const DEEPEST_SUNK: usize = 32;

/// A block that is being refilled, from its last step to its first. It comes after the places around it.
#[derive(Default)]
struct Place {
    steps: Vec<Step>,
    parent: usize,
    /// The position of its step in the parent, and its own among that step's blocks.
    position: (usize, usize),
    depth: usize,
    /// The innermost place that takes no step from outside, of this one and those around it.
    closed: usize,
}

struct Sinker {
    places: Vec<Place>,
    /// For each value, the innermost place that holds all its readers so far.
    readers: Vec<Option<usize>>,
}

pub fn sink(listing: &mut Listing) {
    let mut sinker = Sinker { places: vec![Place::default()], readers: vec![None; listing.value_count] };
    sinker.block(&mut listing.body, 0);
    while let Some(Place { mut steps, parent, position: (step, arm), .. }) = sinker.places.pop() {
        steps.reverse();
        let parent = sinker.places.get_mut(parent);
        parent.map_or(&mut listing.body, |parent| &mut parent.steps[step].blocks_mut()[arm]).steps = steps;
    }
}

impl Sinker {
    fn around_both(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            (a, b) = (a.min(b), self.places[a.max(b)].parent);
        }
        a
    }

    fn note(&mut self, reads: &[Id], place: usize) {
        for id in reads {
            self.readers[*id] = Some(self.around_both(self.readers[*id].unwrap_or(place), place));
        }
    }

    fn block(&mut self, block: &mut Block, home: usize) {
        self.note(&block.results, home);
        for mut step in take(&mut block.steps).into_iter().rev() {
            let readers = step.outs().filter_map(|out| self.readers[out]);
            let mut parent = readers.reduce(|a, b| self.around_both(a, b)).unwrap_or(home);
            while self.places[parent].closed > home {
                parent = self.places[self.places[parent].closed].parent;
            }
            if self.places[parent].depth > DEEPEST_SUNK && !step.blocks().is_empty() {
                parent = home;
            }
            self.note(&step.args(), parent);
            let Place { depth, closed, .. } = self.places[parent];
            let is_loop = matches!(step, Step::Loop { .. });
            for (arm, inner) in step.blocks_mut().iter_mut().enumerate() {
                let (own, position) = (self.places.len(), (self.places[parent].steps.len(), arm));
                // An arm with no steps is the common case of a `when`, and is cheapest left empty.
                let closed = if is_loop || inner.steps.is_empty() { own } else { closed };
                self.places.push(Place { steps: Vec::new(), parent, position, depth: depth + 1, closed });
                self.block(inner, own);
            }
            self.places[parent].steps.push(step);
        }
    }
}
