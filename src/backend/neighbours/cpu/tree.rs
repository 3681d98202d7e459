//! A balanced k-d tree with a tight box around each node.
//!
//! No crate serves. `kiddo` and `nabo` fix the dimension at compile time. `kdtree` does not, but it lists
//! the points in a range where we need only their number, which is quadratic on tied data.

use crate::backend::cpu::Scalar;
use std::ops::Range;

/// The points of a leaf: a whole number of vectors, on every instruction set.
pub const LEAF: usize = 16;
/// A smaller node does not repay waking a thread.
const LEAVES_PER_TASK: usize = 256;

pub struct KdTree<F> {
    width: usize,
    /// Leaf after leaf.
    pub rows: Vec<u32>,
    /// For each leaf, each column. The last leaf is padded with points that are infinitely far.
    points: Vec<[F; LEAF]>,
    /// For each node, each column's least and greatest value.
    boxes: Vec<[F; 2]>,
    /// For each node, the column that it is split along.
    splits: Vec<u32>,
}

/// Nodes are numbered in preorder, so a node's leaves tell where its children are.
#[derive(Clone, Copy)]
pub struct TreeNode {
    index: u32,
    first: u32,
    leaves: u32,
}

impl TreeNode {
    #[inline(always)]
    pub fn leaves(self) -> Range<usize> {
        self.first as usize..(self.first + self.leaves) as usize
    }

    #[inline(always)]
    pub fn children(self) -> Option<[Self; 2]> {
        let (Self { index, first, leaves }, half) = (self, self.leaves / 2);
        let left = Self { index: index + 1, first, leaves: half };
        let right = Self { index: index + 2 * half, first: first + half, leaves: leaves - half };
        (half > 0).then_some([left, right])
    }
}

impl<F: Scalar> KdTree<F> {
    pub fn new(columns: &[&[F]]) -> Self {
        let (width, count) = (columns.len(), columns[0].len());
        let leaves = count.div_ceil(LEAF);
        let mut entries = Vec::from_iter(0..count as u64);
        let mut points = vec![[F::of(f64::INFINITY); LEAF]; leaves * width];
        let mut boxes = vec![[F::default(); 2]; (2 * leaves - 1) * width];
        let mut splits = vec![0; 2 * leaves - 1];
        build(columns, &mut entries, &mut points, &mut boxes, &mut splits);
        Self { width, rows: entries.iter().map(|entry| *entry as u32).collect(), points, boxes, splits }
    }

    #[inline(always)]
    pub fn root(&self) -> TreeNode {
        TreeNode { index: 0, first: 0, leaves: self.rows.len().div_ceil(LEAF) as u32 }
    }

    /// The points under a node.
    #[inline(always)]
    pub fn size(&self, node: TreeNode) -> usize {
        self.rows.len().min(node.leaves().end * LEAF) - node.leaves().start * LEAF
    }

    #[inline(always)]
    pub fn bounds(&self, node: TreeNode) -> &[[F; 2]] {
        &self.boxes[node.index as usize * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn split(&self, node: TreeNode) -> usize {
        self.splits[node.index as usize] as usize
    }

    #[inline(always)]
    pub fn leaf(&self, leaf: usize) -> &[[F; LEAF]] {
        &self.points[leaf * self.width..][..self.width]
    }
}

/// Fills in one node and those below it. An entry has a row in its low half, and a key in its high half.
fn build<F: Scalar>(
    columns: &[&[F]],
    entries: &mut [u64],
    points: &mut [[F; LEAF]],
    boxes: &mut [[F; 2]],
    splits: &mut [u32],
) {
    let row = |entry: u64| entry as u32 as usize;
    let (width, half) = (columns.len(), entries.len().div_ceil(LEAF) / 2);
    let (own, boxes) = boxes.split_at_mut(width);
    for (bounds, column) in own.iter_mut().zip(columns) {
        *bounds = entries.iter().fold([column[row(entries[0])]; 2], |[low, high], entry| {
            let value = column[row(*entry)];
            [if value < low { value } else { low }, if value > high { value } else { high }]
        });
    }
    if half == 0 {
        for (lanes, column) in points.iter_mut().zip(columns) {
            lanes.iter_mut().zip(&*entries).for_each(|(lane, entry)| *lane = column[row(*entry)]);
        }
        return;
    }

    let extent = |column: usize| own[column][1].widen() - own[column][0].widen();
    let split = (1..width).fold(0, |widest, next| if extent(next) > extent(widest) { next } else { widest });
    splits[0] = split as u32;
    // Integers are the fastest to select among. A key that rounds only lets two boxes overlap.
    let (column, low, scale) = (columns[split], own[split][0].widen(), extent(split).max(1e-300).recip());
    for entry in entries.iter_mut() {
        let key = ((column[row(*entry)].widen() - low) * scale).abs() as f32;
        *entry = u64::from(key.to_bits()) << 32 | row(*entry) as u64;
    }
    entries.select_nth_unstable(half * LEAF);

    let entries = entries.split_at_mut(half * LEAF);
    let points = points.split_at_mut(half * width);
    let boxes = boxes.split_at_mut((2 * half - 1) * width);
    let splits = splits[1..].split_at_mut(2 * half - 1);
    let mut left = || build(columns, entries.0, points.0, boxes.0, splits.0);
    let mut right = || build(columns, entries.1, points.1, boxes.1, splits.1);
    if half < LEAVES_PER_TASK {
        left();
        right();
    } else {
        rayon::join(left, right);
    }
}
