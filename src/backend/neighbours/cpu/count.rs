//! Counts a tree's points within each query's radii. A node that lies wholly within them is counted
//! without being opened, so the cost does not grow with the count.

use super::{
    packet::{BLOCK, Packet},
    tree::{KdTree, LEAF, TreeNode},
};
use crate::backend::cpu::{Mask, Scalar, Vector};
use fearless_simd::{Simd, prelude::*};

/// `groups` cuts the columns into so many, each with its radius, which is included. The counts are words.
#[inline(always)]
pub fn count<S: Simd, F: Scalar>(
    tree: &KdTree<F>,
    packet: Packet<S, F>,
    groups: &[(usize, Vector<S, F>)],
    stack: &mut Vec<(TreeNode, Mask<S, F>)>,
) -> Vector<S, F> {
    let (zero, one) = (packet.word(0), packet.word(1));
    let mut counts = zero.to_bits();
    stack.push((tree.root(), Mask::<S, F>::splat(packet.simd, true)));
    // `open` has the lanes that have not yet counted or dismissed the node.
    while let Some((node, mut open)) = stack.pop() {
        let (mut whole, mut first) = (open, 0);
        for (width, radius) in groups {
            let [least, greatest] = packet.part(first, *width).span(&tree.bounds(node)[first..]);
            open &= least.simd_le(*radius);
            whole &= greatest.simd_le(*radius);
            first += width;
        }
        counts += whole.select(packet.word(tree.size(node)), zero).to_bits();
        open &= !whole;
        if !open.any_true() {
            continue;
        }
        if let Some([left, right]) = node.children() {
            stack.push((right, open));
            stack.push((left, open));
            continue;
        }
        let points = tree.leaf(node.leaves().start);
        for block in 0..LEAF / BLOCK {
            let (mut hits, mut first) = ([open.select(one, zero); BLOCK], 0);
            for (width, radius) in groups {
                let distances = packet.part(first, *width).distances(&points[first..], block);
                for i in 0..BLOCK {
                    hits[i] = distances[i].simd_le(*radius).select(hits[i], zero);
                }
                first += width;
            }
            for hit in &hits {
                counts += hit.to_bits();
            }
        }
    }
    Vector::<S, F>::from_bits(counts)
}
