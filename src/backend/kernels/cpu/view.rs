//! One matrix in memory, with any strides.
//!
//! # Safety
//! A view is only an address. Each `unsafe` function here asks that the elements of its views can be read, that those of
//! `self` can be written if it writes, and that no other thread writes any of them. Indices must be within the view.

use crate::backend::cpu::{Scalar, Vector, copy_transposed};
use fearless_simd::{Simd, prelude::*};
use num_traits::Float;
use std::{ops::Range, slice};

/// Up to this many multiplications, a plain loop is done before `gemm` has set itself up.
const MOST_UNTUNED: usize = 512;

#[derive(Clone, Copy)]
pub struct MatrixView<F> {
    first: *mut F,
    pub rows: usize,
    pub columns: usize,
    down: isize,
    across: isize,
}

impl<F: Scalar + Float> MatrixView<F> {
    #[inline(always)]
    pub fn new(first: *const F, [rows, columns]: [usize; 2], [down, across]: [isize; 2]) -> Self {
        Self { first: first.cast_mut(), rows, columns, down, across }
    }

    /// A matrix of the same shape in `scratch`, whose elements follow each other along the same axis.
    pub fn dense_like(self, scratch: &mut Vec<F>) -> Self {
        scratch.resize(self.rows * self.columns, F::zero());
        let strides = if self.down == 1 { [1, self.rows as isize] } else { [self.columns as isize, 1] };
        Self::new(scratch.as_mut_ptr(), [self.rows, self.columns], strides)
    }

    #[inline(always)]
    pub fn part(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        debug_assert!(rows.end <= self.rows && columns.end <= self.columns);
        Self { first: self.at(rows.start, columns.start), rows: rows.len(), columns: columns.len(), ..self }
    }

    #[inline(always)]
    pub fn transposed(self) -> Self {
        Self::new(self.first, [self.columns, self.rows], [self.across, self.down])
    }

    #[inline(always)]
    fn upside_down(self) -> Self {
        Self { first: self.at(self.rows - 1, 0), down: -self.down, ..self }
    }

    #[inline(always)]
    fn at(self, row: usize, column: usize) -> *mut F {
        self.first.wrapping_offset(row as isize * self.down + column as isize * self.across)
    }

    #[inline(always)]
    pub unsafe fn get(self, row: usize, column: usize) -> F {
        // SAFETY: the module's contract.
        unsafe { *self.at(row, column) }
    }

    #[inline(always)]
    pub unsafe fn set(self, row: usize, column: usize, value: F) {
        // SAFETY: the module's contract.
        unsafe { *self.at(row, column) = value }
    }

    #[inline(always)]
    pub unsafe fn fill_with(self, value: impl Fn(usize, usize) -> F) {
        for row in 0..self.rows {
            for column in 0..self.columns {
                // SAFETY: the module's contract.
                unsafe { self.set(row, column, value(row, column)) };
            }
        }
    }

    /// Writes the numbers, which are in the order of [`dense_like`](Self::dense_like).
    pub unsafe fn round_from(self, numbers: &[f64]) {
        let view = if self.down == 1 { self.transposed() } else { self };
        // SAFETY: the module's contract.
        unsafe { view.fill_with(|row, column| F::of(numbers[row * view.columns + column])) }
    }

    /// `from` has the same shape, and lies elsewhere.
    #[inline(always)]
    pub unsafe fn copy_from<S: Simd>(self, simd: S, from: Self) {
        let turns = self.down == -1 || from.down == -1;
        let (to, from) = if turns { (self.upside_down(), from.upside_down()) } else { (self, from) };
        let (to, from) = if to.across == 1 { (to, from) } else { (to.transposed(), from.transposed()) };
        // SAFETY: the module's contract.
        unsafe {
            match (to.across, from.across, from.down) {
                (1, 1, _) => (0..to.rows)
                    .for_each(|row| to.at(row, 0).copy_from_nonoverlapping(from.at(row, 0), to.columns)),
                (1, _, 1) => copy_transposed(
                    simd,
                    (to.first, to.down),
                    (from.first, from.across),
                    [to.rows, to.columns],
                ),
                _ => to.fill_with(|row, column| from.get(row, column)),
            }
        }
    }

    #[inline(always)]
    pub unsafe fn has_nan(self) -> bool {
        let view = if self.down == 1 { self.transposed() } else { self };
        let (lines, length) = match view.across {
            1 if view.down == view.columns as isize => (1, view.rows * view.columns),
            1 => (view.rows, view.columns),
            // SAFETY: the module's contract.
            _ => {
                return (0..view.rows).any(|i| (0..view.columns).any(|j| unsafe { view.get(i, j) }.is_nan()));
            }
        };
        let mut found = false;
        for line in 0..lines {
            // SAFETY: the module's contract.
            let numbers = unsafe { slice::from_raw_parts(view.at(line, 0), length) };
            found = numbers.iter().fold(found, |found, x| found | x.is_nan());
        }
        found
    }

    /// Sets it to `left` · `right`, or `adds` that. Here 0 · ∞ may be NaN.
    #[inline(always)]
    pub unsafe fn multiply<S: Simd>(self, simd: S, left: Self, right: Self, adds: bool) {
        if self.rows * self.columns * left.columns > MOST_UNTUNED {
            // SAFETY: the module's contract.
            return unsafe { self.multiply_tuned(left, right, adds) };
        }
        for row in 0..self.rows {
            for column in 0..self.columns {
                // SAFETY: the module's contract.
                unsafe {
                    let mut sum = F::zero();
                    for term in 0..left.columns {
                        sum = mul_add(simd, left.get(row, term), right.get(term, column), sum);
                    }
                    self.set(row, column, if adds { self.get(row, column) + sum } else { sum });
                }
            }
        }
    }

    /// [`multiply`](Self::multiply), by `gemm` at any size.
    pub unsafe fn multiply_tuned(self, left: Self, right: Self, adds: bool) {
        // SAFETY: the module's contract.
        #[rustfmt::skip]
        unsafe {
            gemm::gemm(
                self.rows, self.columns, left.columns,
                self.first, self.across, self.down, adds,
                left.first, left.across, left.down,
                right.first, right.across, right.down,
                F::one(), F::one(), false, false, false, gemm::Parallelism::None,
            )
        };
    }

    /// Some terms of one entry of the product with `right`, leaving out those that have a factor of 0.
    #[inline(always)]
    pub unsafe fn nonzero_terms<S: Simd>(
        self,
        simd: S,
        right: Self,
        [row, column]: [usize; 2],
        terms: Range<usize>,
    ) -> F {
        let mut sum = F::zero();
        for term in terms {
            // SAFETY: the module's contract.
            let (a, b) = unsafe { (self.get(row, term), right.get(term, column)) };
            if !a.is_zero() && !b.is_zero() {
                sum = mul_add(simd, a, b, sum);
                if sum.is_nan() {
                    break;
                }
            }
        }
        sum
    }
}

/// Fused where the processor can do that, as in `gemm`. The scalar method would be emulated elsewhere.
#[inline(always)]
fn mul_add<S: Simd, F: Scalar>(simd: S, a: F, b: F, c: F) -> F {
    Vector::<S, F>::splat(simd, a).mul_add(b, c)[0]
}
