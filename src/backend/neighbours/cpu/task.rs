//! Takes a run of the joint tree's points through the search and the counts.

use super::{
    COUNTED, Neighbourhood, Search,
    count::count,
    nearest::{List, Nearest},
    packet::Packet,
    tree::{KdTree, LEAF},
};
use crate::backend::cpu::{Scalar, Vector};
use fearless_simd::{Simd, prelude::*};

pub struct Task<'a, F> {
    pub search: &'a Search,
    pub columns: &'a [&'a [F]],
    pub joint: &'a KdTree<F>,
    /// One for each count.
    pub marginals: &'a [&'a KdTree<F>],
}

impl<F: Scalar> Task<'_, F> {
    /// Fills in `found`, for the points from the `first` on.
    #[inline(always)]
    pub fn run<S: Simd>(&self, simd: S, first: usize, found: &mut [Neighbourhood]) {
        let Search { k, window, squared, own_radii, widths, .. } = *self.search;
        let (lanes, zero) = (Vector::<S, F>::LEN, Vector::<S, F>::splat(simd, F::of(0.0)));
        let joint_groups = if squared { widths.to_vec() } else { vec![self.search.width()] };
        let (mut columns, mut kept) = (vec![zero; self.search.width()], vec![zero; k]);
        let (mut stack, mut count_stack, mut groups) = (Vec::new(), Vec::new(), Vec::new());
        let mut lists = vec![List::new(); lanes];

        for (number, found) in found.chunks_mut(lanes).enumerate() {
            let start = first + number * lanes;
            let (leaf, own_rows) = (start / LEAF, &self.joint.rows[start..][..found.len()]);
            let mut rows = zero;
            for lane in 0..lanes {
                // Spare lanes repeat the last query.
                let point = lane.min(found.len() - 1);
                rows[lane] = F::from_word(own_rows[point]);
                for (column, values) in columns.iter_mut().zip(self.joint.leaf(leaf)) {
                    column[lane] = values[start % LEAF + point];
                }
            }
            let packet = Packet::<S, F> { simd, squared, columns: &columns };
            let nearest = Nearest { tree: self.joint, packet, groups: &joint_groups, leaf, rows, window };
            let radius = nearest.radius(&mut kept, &mut stack);

            // To stop short of a radius is to include the float before it.
            let next_down = Vector::<S, F>::from_bits(radius.to_bits() - packet.word(1).to_bits());
            let mut radii = [radius.simd_gt(zero).select(next_down, packet.splat(-1.0)); 3];
            if own_radii {
                nearest.list(radius, k, &mut lists, &mut stack);
                for (lane, row) in own_rows.iter().enumerate() {
                    let own = self.radii(*row as usize, &lists[lane]);
                    (0..3).for_each(|variable| radii[variable][lane] = own[variable]);
                }
            }

            let mut counts = [zero; 3];
            for ((tree, variables), counts) in self.marginals.iter().zip(COUNTED).zip(&mut counts) {
                let range = self.search.columns(variables.clone());
                groups.clear();
                if squared || own_radii {
                    groups.extend(variables.filter(|v| widths[*v] > 0).map(|v| (widths[v], radii[v])));
                } else {
                    groups.push((range.len(), radii[0]));
                }
                *counts = count(tree, packet.part(range.start, range.len()), &groups, &mut count_stack);
            }
            for (lane, (found, row)) in found.iter_mut().zip(own_rows).enumerate() {
                let distance = radius[lane].widen();
                found.radius = if squared { distance.sqrt() } else { distance };
                found.counts = counts.each_ref().map(|counts| counts[lane].bits() as u32);
                self.discount_window(*row as usize, radii.each_ref().map(|radii| radii[lane]), found);
            }
        }
    }

    /// Each variable's distance between two rows, rounded as a packet rounds it.
    fn distances(&self, row: usize, other: usize) -> [F; 3] {
        let mut columns = self.columns.iter();
        self.search.widths.map(|width| {
            columns.by_ref().take(width).fold(F::of(0.0), |distance, column| {
                let difference = column[row] - column[other];
                match self.search.squared {
                    true => distance + difference * difference,
                    false => F::of(distance.widen().max(difference.widen().abs())),
                }
            })
        })
    }

    /// Each variable's greatest distance to these neighbours.
    fn radii(&self, row: usize, neighbours: &List) -> [F; 3] {
        neighbours.iter().fold([F::of(0.0); 3], |radii, (_, other)| {
            let distances = self.distances(row, *other as usize);
            std::array::from_fn(|v| if distances[v] > radii[v] { distances[v] } else { radii[v] })
        })
    }

    /// The trees count every row. This takes out the row itself, and the others in its window.
    fn discount_window(&self, row: usize, radii: [F; 3], found: &mut Neighbourhood) {
        let Search { rows, window, .. } = *self.search;
        for other in row.saturating_sub(window)..rows.min(row + window + 1) {
            let distances = if other == row { [F::of(0.0); 3] } else { self.distances(row, other) };
            for (count, mut variables) in found.counts[..self.marginals.len()].iter_mut().zip(COUNTED) {
                *count -= u32::from(variables.all(|v| distances[v] <= radii[v]));
            }
        }
    }
}
