//! Forward substitution, a panel at a time.

use super::{MatrixJob, combine_nonzero, combine_two, has_nan, in_tasks, packed};
use crate::backend::cpu::Scalar;
use fearless_simd::{Level, dispatch};
use num_traits::Float;

/// A task copies its triangle once, which this many panels repay.
const PANELS_PER_COPY: usize = 4;

pub fn run<F: Scalar + Float, const W: usize>(job: &MatrixJob<F>, keeps_zeros: bool) {
    let (plan, size, columns) = (job.plan, job.plan.rows.count(), job.plan.columns.count());
    let (panels, [_, right_step, output_step]) = (columns.div_ceil(W), plan.rows.strides());
    let work = (packed(size) + 8 * size).saturating_mul(W);
    in_tasks(plan.batch.count() * panels, work, panels.min(PANELS_PER_COPY), |units| {
        let (mut lower, mut panel) = (vec![F::zero(); packed(size)], vec![[F::zero(); W]; size]);
        let mut copied = None;
        dispatch!(Level::new(), _ => {
            for unit in units {
                let (matrix, first) = (unit / panels, unit % panels * W);
                let (start, width) = (plan.batch.locate(matrix, plan.start), W.min(columns - first));
                if copied.replace(matrix) != Some(matrix) {
                    copy_triangle(job, start[0], &mut lower);
                }
                let places = job.columns::<W>(first, width, start);
                for (i, row) in panel.iter_mut().enumerate() {
                    for (slot, place) in row.iter_mut().zip(&places) {
                        // SAFETY: the row and the column exist.
                        *slot = unsafe { job.read(1, place[1] + i as isize * right_step) };
                    }
                }
                substitute(&lower, &mut panel, keeps_zeros);
                for (i, row) in panel.iter().enumerate() {
                    for (value, place) in row.iter().zip(&places[..width]) {
                        // SAFETY: the row exists, and the column belongs to this unit.
                        unsafe { job.write(place[2] + i as isize * output_step, *value) };
                    }
                }
            }
        });
    });
}

/// Reads in the order of memory, whether or not the matrix is a transposed view.
#[inline(always)]
fn copy_triangle<F: Scalar + Float>(job: &MatrixJob<F>, start: isize, lower: &mut [F]) {
    let (size, down, across) =
        (job.plan.rows.count(), job.plan.rows.strides()[0], job.plan.terms.strides()[0]);
    let mut copy = |i: usize, j: usize| {
        // SAFETY: both are below the matrix's size.
        lower[packed(i) + j] = unsafe { job.read(0, start + i as isize * down + j as isize * across) };
    };
    for outer in 0..size {
        if across.abs() <= down.abs() {
            (0..=outer).for_each(|j| copy(outer, j));
        } else {
            (outer..size).for_each(|i| copy(i, outer));
        }
    }
}

#[inline(always)]
fn substitute<F: Float, const W: usize>(lower: &[F], panel: &mut [[F; W]], keeps_zeros: bool) {
    // Two rows share the sum over those that are solved already. The second then needs the first.
    for top in (0..panel.len()).step_by(2) {
        let rows = top..panel.len().min(top + 2);
        let [first, second] = [rows.start, rows.end - 1].map(|i| &lower[packed(i)..][..top]);
        let sums = combine_two(first.iter().zip(second).map(|(a, b)| [*a, *b]), panel);
        for (i, mut known) in rows.zip(sums) {
            let row = &lower[packed(i)..][..=i];
            if i > top {
                known.iter_mut().zip(panel[top]).for_each(|(sum, x)| *sum = *sum + row[top] * x);
            }
            if has_nan(&known) {
                known = combine_nonzero(&row[..i], panel);
            }
            for (value, known) in panel[i].iter_mut().zip(known) {
                let rest = *value - known;
                *value = if keeps_zeros & rest.is_zero() { rest } else { rest / row[i] };
            }
        }
    }
}
