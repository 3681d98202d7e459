//! What a solve and a factorization share: a forward substitution on a few columns that are copied side by side.
//!
//! A column's result depends neither on the panel's width nor on its neighbours.

use super::view::MatrixView;
use crate::backend::cpu::{Scalar, Vector};
use fearless_simd::{Simd, prelude::*};
use num_traits::Float;

/// This many rows take what they need of all the rows above them in one product.
const BLOCK: usize = 24;

/// Each row is `V` vectors.
pub struct Panel<S: Simd, F: Scalar, const V: usize> {
    pub rows: Vec<[Vector<S, F>; V]>,
    pub zeros: [Vector<S, F>; V],
    /// For each row of the block in hand, its sum over the earlier blocks.
    above: Vec<[Vector<S, F>; V]>,
}

impl<S: Simd, F: Scalar + Float, const V: usize> Panel<S, F, V> {
    pub const WIDTH: usize = V * <Vector<S, F> as SimdBase<S>>::LEN;

    #[inline(always)]
    pub fn new(simd: S, rows: usize) -> Self {
        let zeros = [Vector::<S, F>::splat(simd, F::zero()); V];
        Self { rows: vec![zeros; rows], zeros, above: vec![zeros; rows.saturating_sub(BLOCK).min(BLOCK)] }
    }

    #[inline(always)]
    pub fn view(&mut self) -> MatrixView<F> {
        Self::view_of(&mut self.rows)
    }

    #[inline(always)]
    fn view_of(rows: &mut [[Vector<S, F>; V]]) -> MatrixView<F> {
        const { assert!(size_of::<[Vector<S, F>; V]>() == Self::WIDTH * size_of::<F>()) };
        MatrixView::new(rows.as_mut_ptr().cast(), [rows.len(), Self::WIDTH], [Self::WIDTH as isize, 1])
    }

    /// Σ lowerᵢⱼ · rowⱼ over j < i, in which 0 · ∞ is NaN. It is to be asked for each `i` in turn.
    ///
    /// # Safety
    /// `lower` has a row `i`. In that row and in the later ones, the first `i` entries can be read.
    #[inline(always)]
    pub unsafe fn known(&mut self, lower: MatrixView<F>, i: usize) -> [Vector<S, F>; V] {
        let top = i - i % BLOCK;
        if i == top && top > 0 {
            let (end, solved) = (lower.rows.min(top + BLOCK), Self::view_of(&mut self.rows[..top]));
            let above = Self::view_of(&mut self.above[..end - top]);
            // SAFETY: the caller's promise; the other two views are the panel's own.
            unsafe { above.multiply_tuned(lower.part(top..end, 0..top), solved, false) };
        }
        let mut sums = if top > 0 { self.above[i - top] } else { self.zeros };
        for (j, row) in (top..).zip(&self.rows[top..i]) {
            // SAFETY: the caller's promise.
            let weight = unsafe { lower.get(i, j) };
            for k in 0..V {
                sums[k] += row[k] * weight;
            }
        }
        sums
    }
}
