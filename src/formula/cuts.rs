//! Notices a second derivative that a stated partial cannot give.
//!
//! A partial that reads a detached value has the right value, but the wrong derivative. So each [`Real`] remembers
//! the directions that were cut from it, and such a derivative becomes a value that no program may read.

use super::{
    Real,
    trace::{self, Cuts, Direction, Jet, Path, Statement},
};
use std::{cmp::Reverse, panic::Location};

impl Statement {
    /// The first on a value with these parts. A partial in a `restored` direction does not reach the derivatives
    /// that the value already has at inner levels.
    pub fn upon(parts: &Jet, restored: &Cuts, place: &'static Location<'static>) -> Self {
        let pairs = parts.keys().flatten().flat_map(|own| restored.iter().map(|cut| [*own, *cut]));
        let doubts = pairs.filter(|[own, cut]| own.level > cut.level).map(|pair| (pair, place));
        Self { of_inputs: Cuts::new(), doubts: doubts.collect() }
    }

    /// Puts an unreadable value in place of each derivative in both directions of a doubt.
    pub fn mark_unknown(&self, parts: &mut Jet) {
        for (pair, place) in &self.doubts {
            let firsts = Vec::from_iter(parts.keys().filter(|path| path.len() == 1).map(|path| path[0]));
            if self.of_inputs.contains(&pair[1]) || !pair.iter().all(|direction| firsts.contains(direction)) {
                continue;
            }
            let message = format!(
                "a second derivative is wanted of the partial stated at {place}, which reads a detached value, so it \
                 would be wrong: compute the partial from the arguments themselves, or from the result that \
                 `with_partials` passes"
            );
            let unknown = trace::with(|trace| trace.builder.unreadable(message));
            parts.extend(paths_through(*pair, &firsts).into_iter().map(|path| (path, unknown)));
        }
    }
}

/// Every path that has both of `pair`, and any of `others` from further levels.
fn paths_through(pair: [Direction; 2], others: &[Direction]) -> Vec<Path> {
    let mut paths = vec![pair.to_vec()];
    for other in others {
        let lacking = paths.iter().filter(|path| path.iter().all(|own| own.level != other.level));
        paths.extend(Vec::from_iter(lacking.map(|path| [&path[..], &[*other]].concat())));
    }
    paths.iter_mut().for_each(|path| path.sort_by_key(|direction| Reverse(direction.level)));
    paths
}

pub fn cuts_of(reals: &[Real]) -> Cuts {
    reals.iter().flat_map(|real| real.cuts()).collect()
}
