//! The Cholesky–Banachiewicz order, `W` rows of the factor at a time. Those rows are the panel's
//! columns, and finding them is a forward substitution with the rows above.

use super::{MatrixJob, combine, in_tasks, packed};
use crate::backend::cpu::Scalar;
use fearless_simd::{Level, dispatch};
use num_traits::Float;

pub fn run<F: Scalar + Float, const W: usize>(job: &MatrixJob<F>) {
    let (plan, size) = (job.plan, job.plan.rows.count());
    let (down, across) = (plan.rows.strides()[0], plan.terms.strides()[0]);
    let half = (F::one() + F::one()).recip();
    in_tasks(plan.batch.count(), packed(size).saturating_mul(size / 3 + W), 1, |matrices| {
        let (mut lower, mut panel) = (vec![F::zero(); packed(size)], vec![[F::zero(); W]; size]);
        dispatch!(Level::new(), _ => {
            for matrix in matrices {
                let [input, _, output] = plan.batch.locate(matrix, plan.start);
                let place = |i: usize, j: usize| input + i as isize * down + j as isize * across;
                let exists = factorize(&mut lower, &mut panel, |i, j| {
                    // SAFETY: `factorize` asks only for places within the matrix.
                    let (own, mirrored) = unsafe { (job.read(0, place(i, j)), job.read(0, place(j, i))) };
                    own + (mirrored - own) * half
                });
                for i in 0..size {
                    let row = &lower[packed(i)..][..=i];
                    for j in 0..size {
                        let value = if exists { row.get(j).copied().unwrap_or(F::zero()) } else { F::nan() };
                        // SAFETY: the output is dense, and this matrix belongs to this task.
                        unsafe { job.write(output + (i * size + j) as isize, value) };
                    }
                }
            }
        });
    });
}

/// Whether every pivot was positive and finite.
#[inline(always)]
fn factorize<F: Float, const W: usize>(
    lower: &mut [F],
    panel: &mut [[F; W]],
    entry: impl Fn(usize, usize) -> F,
) -> bool {
    for first in (0..panel.len()).step_by(W) {
        let end = panel.len().min(first + W);
        for i in 0..end {
            let (row, own_lane) = (&mut lower[packed(i)..][..=i], i.checked_sub(first));
            if let Some(lane) = own_lane {
                row.iter_mut().zip(&panel[..i]).for_each(|(slot, solved)| *slot = solved[lane]);
            }
            let (known, mut rest) = (combine(&row[..i], panel), [F::zero(); W]);
            for (lane, rest) in rest[..end - first].iter_mut().enumerate().skip(own_lane.unwrap_or(0)) {
                *rest = entry(first + lane, i) - known[lane];
            }
            if let Some(lane) = own_lane {
                if !(rest[lane] > F::zero() && rest[lane].is_finite()) {
                    return false;
                }
                row[i] = rest[lane].sqrt();
            }
            for (solved, rest) in panel[i].iter_mut().zip(rest) {
                *solved = rest / row[i];
            }
        }
    }
    true
}
