//! The Cholesky–Banachiewicz order, a few rows of the factor at a time. Those rows are the panel's
//! columns, and finding them is a forward substitution with the rows above.

use super::{MatrixJob, in_tasks, panel::Panel, view::MatrixView};
use crate::backend::cpu::Scalar;
use fearless_simd::Simd;
use num_traits::Float;

pub fn run<S: Simd, F: Scalar + Float, const V: usize>(simd: S, job: &MatrixJob<F>) {
    let size = job.rows.size;
    in_tasks(job.batch.count(), (size * size).saturating_mul(size / 6 + 32), |matrices| {
        simd.vectorize(
            #[inline(always)]
            || {
                let mut panel = Panel::<S, F, V>::new(simd, size);
                for number in matrices {
                    let start = job.batch.locate(number, job.start);
                    let (matrix, lower) = (
                        job.matrix(0, start, job.rows, job.terms),
                        job.matrix(2, start, job.rows, job.terms),
                    );
                    // SAFETY: the plan stays within its tensors, and this matrix belongs to this task.
                    unsafe {
                        lower.fill_with(|_, _| F::zero());
                        if !factorize(matrix, lower, &mut panel) {
                            lower.fill_with(|_, _| F::nan());
                        }
                    }
                }
            },
        );
    });
}

/// Whether every pivot was positive and finite.
///
/// # Safety
/// `matrix` can be read and `lower` written, and both are as high as the panel.
#[inline(always)]
unsafe fn factorize<S: Simd, F: Scalar + Float, const V: usize>(
    matrix: MatrixView<F>,
    lower: MatrixView<F>,
    panel: &mut Panel<S, F, V>,
) -> bool {
    let width = Panel::<S, F, V>::WIDTH;
    for first in (0..matrix.rows).step_by(width) {
        let end = matrix.rows.min(first + width);
        panel.rows[..end].fill(panel.zeros);
        // SAFETY: the caller's promise. At each step, the rows up to `end` have been found as far as column `i`.
        unsafe {
            for row in first..end {
                for i in 0..=row {
                    let own = matrix.get(row, i);
                    panel.view().set(i, row - first, own + (matrix.get(i, row) - own) * F::of(0.5));
                }
            }
            for i in 0..end {
                let known = panel.known(lower.part(0..end, 0..end), i);
                for (rest, known) in panel.rows[i].iter_mut().zip(known) {
                    *rest -= known;
                }
                if let Some(column) = i.checked_sub(first) {
                    let pivot = panel.view().get(i, column);
                    if !(pivot > F::zero() && pivot.is_finite()) {
                        return false;
                    }
                    lower.set(i, i, pivot.sqrt());
                }
                let diagonal = lower.get(i, i);
                for rest in &mut panel.rows[i] {
                    *rest /= diagonal;
                }
                for row in first.max(i + 1)..end {
                    lower.set(row, i, panel.view().get(i, row - first));
                }
            }
        }
    }
    true
}
