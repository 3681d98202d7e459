//! Copies a transposed input into the order in which a launch reads it.
//!
//! Read in place, each element would come from another line of the cache, and rows whose length is a
//! power of two would evict each other. A band of rows uses all of every line that it touches.

use super::{
    View, for_each,
    output::Output,
    vector::{Scalar, Vector},
};
use crate::backend::{Argument, geometry::Walk};
use burn::tensor::TensorData;
use fearless_simd::{Level, Simd, dispatch, prelude::*};
use std::slice;

const BAND: usize = 16;
/// A smaller input stays in the cache, whatever the order.
const LEAST_ELEMENTS: usize = 1 << 15;

/// The elements of the walk in order, if its last two axes are swapped in memory.
pub fn straighten<F: Scalar>(sizes: &[usize], walk: &Walk, views: &[View]) -> Option<TensorData> {
    let (Argument::Tensor(tensor), [batch @ .., rows, columns]) = (walk.argument, sizes) else {
        return None;
    };
    let (view, rows, columns) = (views[tensor], *rows, *columns);
    let (down, across) = (walk.strides[batch.len()], walk.strides[batch.len() + 1]);
    let is_swapped = down == 1 && across >= BAND as isize && rows.min(columns) >= BAND;
    let is_broadcast = walk.strides[..batch.len()].contains(&0);
    if !is_swapped || is_broadcast || rows * columns < LEAST_ELEMENTS || view.dtype != F::DTYPE {
        return None;
    }
    let (output, bands) = (Output::new(F::DTYPE, sizes), rows.div_ceil(BAND));
    for_each(batch.iter().product::<usize>() * bands, |task| {
        let (matrix, top) = (task / bands, task % bands * BAND);
        let (mut rest, mut offset) = (matrix, top as isize);
        for (size, stride) in batch.iter().zip(walk.strides).rev() {
            (rest, offset) = (rest / size, offset + (rest % size) as isize * stride);
        }
        let to = output.in_place::<F>((matrix * rows + top) * columns).expect("made in this type");
        let (from, height) = (view.first::<F>().wrapping_offset(offset), BAND.min(rows - top));
        // SAFETY: the walk reaches these rows of each column, and they belong to this task's band.
        dispatch!(Level::new(), simd => unsafe { copy_transposed(simd, (to, columns as isize), (from, across), [height, columns]) });
    });
    // SAFETY: the bands cover every element.
    Some(unsafe { output.into_data(sizes) })
}

/// Copies a matrix whose columns are dense to one whose rows are. Each comes with the stride of its other axis.
///
/// # Safety
/// `from` can be read and `to` written, and they do not overlap.
#[inline(always)]
pub unsafe fn copy_transposed<S: Simd, F: Scalar>(
    simd: S,
    (to, down): (*mut F, isize),
    (from, across): (*const F, isize),
    [rows, columns]: [usize; 2],
) {
    // Shuffles are cheapest within 128 bits.
    type Short<S, F> = <Vector<S, F> as SimdBase<S>>::Block;
    let side = Short::<S, F>::LEN;
    let target = |row: usize, column: usize| to.wrapping_offset(row as isize * down + column as isize);
    let source = |row: usize, column: usize| from.wrapping_offset(column as isize * across + row as isize);
    let (height, width) = (rows - rows % side, columns - columns % side);
    // SAFETY: the caller's promise; each square lies within the matrix.
    unsafe {
        for left in 0..width / side {
            for top in 0..height / side {
                let (top, left) = (top * side, left * side);
                macro_rules! load {
                    ($k:literal) => {
                        Short::<S, F>::from_slice(simd, slice::from_raw_parts(source(top, left + $k), side))
                    };
                }
                macro_rules! store {
                    ($k:literal, $line:expr) => {
                        target(top + $k, left).copy_from_nonoverlapping($line.as_slice().as_ptr(), side)
                    };
                }
                if side == 2 {
                    let (first, second) = load!(0).interleave(load!(1));
                    store!(0, first);
                    store!(1, second);
                } else {
                    let (even, odd) = (load!(0).interleave(load!(2)), load!(1).interleave(load!(3)));
                    let (upper, lower) = (even.0.interleave(odd.0), even.1.interleave(odd.1));
                    store!(0, upper.0);
                    store!(1, upper.1);
                    store!(2, lower.0);
                    store!(3, lower.1);
                }
            }
        }
        for row in 0..rows {
            for column in if row < height { width } else { 0 }..columns {
                *target(row, column) = *source(row, column);
            }
        }
    }
}
