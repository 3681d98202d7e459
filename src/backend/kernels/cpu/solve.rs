//! Forward substitution, a panel at a time.

use super::{MatrixJob, in_tasks, panel::Panel, part, view::MatrixView};
use crate::backend::cpu::{Scalar, Vector};
use fearless_simd::{Simd, prelude::*};
use num_traits::Float;

pub fn run<S: Simd, F: Scalar + Float, const V: usize>(simd: S, job: &MatrixJob<F>, keeps_zeros: bool) {
    let (size, width) = (job.rows.size, Panel::<S, F, V>::WIDTH);
    let panels = job.columns.size.div_ceil(width);
    in_tasks(job.batch.count() * panels, (size * width).saturating_mul(size / 2 + 16), |units| {
        simd.vectorize(
            #[inline(always)]
            || {
                let mut panel = Panel::<S, F, V>::new(simd, size);
                for unit in units {
                    let start = job.batch.locate(unit / panels, job.start);
                    let columns = part(unit % panels, width, job.columns.size);
                    let right = job.matrix(1, start, job.rows, job.columns).part(0..size, columns.clone());
                    let output = job.matrix(2, start, job.rows, job.columns).part(0..size, columns);
                    if right.columns < width {
                        panel.rows.fill(panel.zeros);
                    }
                    // SAFETY: the plan stays within its tensors, and these columns belong to this unit.
                    unsafe {
                        panel.view().part(0..size, 0..right.columns).copy_from(simd, right);
                        substitute(simd, job.matrix(0, start, job.rows, job.terms), &mut panel, keeps_zeros);
                        output.copy_from(simd, panel.view().part(0..size, 0..right.columns));
                    }
                }
            },
        );
    });
}

/// # Safety
/// `lower` can be read, and is as high as the panel.
#[inline(always)]
unsafe fn substitute<S: Simd, F: Scalar + Float, const V: usize>(
    simd: S,
    lower: MatrixView<F>,
    panel: &mut Panel<S, F, V>,
    keeps_zeros: bool,
) {
    for i in 0..lower.rows {
        // SAFETY: here and below, the caller's promise.
        let (known, diagonal) = unsafe { (panel.known(lower, i), lower.get(i, i)) };
        for (k, mut known) in known.into_iter().enumerate() {
            if known.is_nan().any_true() {
                known = unsafe { without_zeros(simd, known, lower, panel.view(), [i, k]) };
            }
            let rest = panel.rows[i][k] - known;
            let solved = rest / diagonal;
            panel.rows[i][k] =
                if keeps_zeros { rest.simd_eq(F::zero()).select(rest, solved) } else { solved };
        }
    }
}

/// Takes each sum that is NaN again, without the terms that have a factor of 0. They are vector `k` of row `i`.
///
/// # Safety
/// Both views can be read, and have that row.
#[cold]
unsafe fn without_zeros<S: Simd, F: Scalar + Float>(
    simd: S,
    mut sums: Vector<S, F>,
    lower: MatrixView<F>,
    solved: MatrixView<F>,
    [i, k]: [usize; 2],
) -> Vector<S, F> {
    simd.vectorize(
        #[inline(always)]
        || {
            let first = k * sums.as_slice().len();
            for (column, sum) in (first..).zip(sums.as_mut_slice()).filter(|(_, sum)| sum.is_nan()) {
                // SAFETY: the caller's promise.
                *sum = unsafe { lower.nonzero_terms(simd, solved, [i, column], 0..i) };
            }
        },
    );
    sums
}
