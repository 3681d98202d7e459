//! Names values in the order in which they are defined, so that the same steps from two formulas share a kernel.

use super::{Block, Id, Listing, QuickMap, Step};

pub fn renumber(mut listing: Listing) -> Listing {
    let mut names = QuickMap::default();
    let mut rename = |id: &mut Id| {
        let next = names.len();
        *id = *names.entry(*id).or_insert(next);
    };
    listing.inputs.iter_mut().flatten().for_each(&mut rename);
    visit(&mut listing.body, &mut rename);
    listing.constants = listing.constants.iter().map(|(id, constant)| (names[id], *constant)).collect();
    Listing { value_count: names.len(), ..listing }
}

fn visit(block: &mut Block, rename: &mut impl FnMut(&mut Id)) {
    for step in &mut block.steps {
        step.each_arg(rename);
        match step {
            Step::Apply { out, .. } | Step::Polynomial { out, .. } => rename(out),
            Step::Philox { outs, .. } => outs.iter_mut().flatten().for_each(&mut *rename),
            Step::Branch { outs, .. } => outs.iter_mut().for_each(&mut *rename),
            Step::Loop { variables, .. } => (variables.iter_mut())
                .flat_map(|variable| variable.last.iter_mut().chain([&mut variable.current]))
                .for_each(&mut *rename),
        }
        step.blocks_mut().iter_mut().for_each(|inner| visit(inner, rename));
    }
    block.results.iter_mut().for_each(rename);
}
