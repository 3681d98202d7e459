//! The nearest neighbours of a packet, in the tree that it came from.

use super::{
    packet::{BLOCK, Packet},
    tree::{KdTree, LEAF, TreeNode},
};
use crate::backend::cpu::{Scalar, Vector};
use fearless_simd::{Simd, prelude::*};
use std::collections::BinaryHeap;

/// Neighbours, as the bits of the distance and the row. The farthest is on top, and of equals the latest.
pub type List = BinaryHeap<(u64, u32)>;

/// The kept distances are sorted, and searched from the end in steps of this many.
const STRIDE: usize = 8;

pub struct Nearest<'a, S: Simd, F: Scalar> {
    pub tree: &'a KdTree<F>,
    pub packet: Packet<'a, S, F>,
    /// The joint distance is the greatest over groups of so many columns.
    pub groups: &'a [usize],
    /// The packet's own.
    pub leaf: usize,
    /// Each query's row, as a word.
    pub rows: Vector<S, F>,
    pub window: usize,
}

impl<S: Simd, F: Scalar> Nearest<'_, S, F> {
    /// The distance to the k-th neighbour, where `kept` has room for k.
    #[inline(always)]
    pub fn radius(&self, kept: &mut [Vector<S, F>], stack: &mut Vec<TreeNode>) -> Vector<S, F> {
        let (far, k) = (self.packet.splat(f64::INFINITY), kept.len());
        kept.fill(far);
        self.walk(
            far,
            stack,
            #[inline(always)]
            |_, mut distances, least| {
                let mut first = k.saturating_sub(STRIDE);
                while first > 0 && least.simd_lt(kept[first - 1]).any_true() {
                    first = first.saturating_sub(STRIDE);
                }
                for slot in &mut kept[first..] {
                    for distance in &mut distances {
                        (*slot, *distance) = (slot.min(*distance), slot.max(*distance));
                    }
                }
                kept[k - 1]
            },
        );
        kept[k - 1]
    }

    /// Lists each lane's k neighbours, from all the candidates up to its radius.
    ///
    /// A lane of radius 0 gets none. Fewer than k rows lie strictly within any other's, so such queries are
    /// spread out, and however tied the data, a candidate is met by a number of them that N does not change.
    #[inline(always)]
    pub fn list(&self, radius: Vector<S, F>, k: usize, lists: &mut [List], stack: &mut Vec<TreeNode>) {
        let zero = self.packet.splat(0.0);
        let next_up = Vector::<S, F>::from_bits(radius.to_bits() + self.packet.word(1).to_bits());
        let reach = radius.simd_gt(zero).select(next_up, zero);
        lists.iter_mut().for_each(List::clear);
        self.walk(
            reach,
            stack,
            #[inline(always)]
            |rows, distances, _| {
                for (row, distance) in rows.iter().zip(&distances) {
                    let mut lanes = distance.simd_lt(reach).to_bitmask();
                    while lanes != 0 {
                        let lane = lanes.trailing_zeros() as usize;
                        let (list, candidate) = (&mut lists[lane], (distance[lane].bits(), *row));
                        if list.len() < k {
                            list.push(candidate);
                        } else if let Some(mut last) = list.peek_mut().filter(|last| candidate < **last) {
                            *last = candidate;
                        }
                        lanes &= lanes - 1;
                    }
                }
                reach
            },
        );
    }

    /// Shows `visit` each block that has a point closer than `reach`: its rows, their distances, which are
    /// infinite inside the window, and a lower bound on those. It returns the new reach.
    #[inline(always)]
    fn walk(
        &self,
        mut reach: Vector<S, F>,
        stack: &mut Vec<TreeNode>,
        mut visit: impl FnMut(&[u32], [Vector<S, F>; BLOCK], Vector<S, F>) -> Vector<S, F>,
    ) {
        let (tree, packet) = (self.tree, self.packet);
        let mut node = tree.root();
        while let Some([left, right]) = node.children() {
            let is_left = self.leaf < left.leaves().end;
            stack.push(if is_left { right } else { left });
            node = if is_left { left } else { right };
        }
        stack.push(node);

        let window_start = self.rows.to_bits() - packet.word(self.window).to_bits();
        let window_length = packet.word(2 * self.window).to_bits();
        while let Some(node) = stack.pop() {
            if !self.gap(node).simd_lt(reach).any_true() {
                continue;
            }
            if let Some([left, right]) = node.children() {
                let split = tree.split(node);
                let is_left = packet.columns[split][0] < tree.bounds(right)[split][0];
                stack.push(if is_left { right } else { left });
                stack.push(if is_left { left } else { right });
                continue;
            }
            let leaf = node.leaves().start;
            for (block, rows) in tree.rows[leaf * LEAF..][..tree.size(node)].chunks(BLOCK).enumerate() {
                let mut distances = self.distances(tree.leaf(leaf), block);
                let mut least = distances[0];
                for distance in &distances[1..] {
                    least = least.min(*distance);
                }
                if least.simd_lt(reach).any_true() {
                    for (i, distance) in distances.iter_mut().enumerate() {
                        let row = packet.word(rows[i.min(rows.len() - 1)] as usize).to_bits();
                        let is_candidate = (row - window_start).simd_gt(window_length);
                        *distance = is_candidate.select(*distance, packet.splat(f64::INFINITY));
                    }
                    reach = visit(rows, distances, least);
                }
            }
        }
    }

    #[inline(always)]
    fn gap(&self, node: TreeNode) -> Vector<S, F> {
        let (mut gap, mut first) = (self.packet.splat(0.0), 0);
        for width in self.groups {
            gap = gap.max(self.packet.part(first, *width).span(&self.tree.bounds(node)[first..])[0]);
            first += width;
        }
        gap
    }

    #[inline(always)]
    fn distances(&self, points: &[[F; LEAF]], block: usize) -> [Vector<S, F>; BLOCK] {
        let mut first = self.groups[0];
        let mut joint = self.packet.part(0, first).distances(points, block);
        for width in &self.groups[1..] {
            let distances = self.packet.part(first, *width).distances(&points[first..], block);
            for i in 0..BLOCK {
                joint[i] = joint[i].max(distances[i]);
            }
            first += width;
        }
        joint
    }
}
