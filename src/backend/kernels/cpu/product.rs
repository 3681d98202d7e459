//! A matrix product in tiles. The sums of short runs of terms are added up in `f64`, since a shared
//! matrix's gradient has a term for each element of the batch.

use super::{MatrixJob, combine_nonzero, combine_two, has_nan, in_tasks};
use crate::backend::cpu::Scalar;
use fearless_simd::{Level, dispatch};
use num_traits::Float;

/// The rows of a tile, and the terms of a run.
const TILE: usize = 64;

pub fn run<F: Scalar + Float, const W: usize>(job: &MatrixJob<F>) {
    let plan = job.plan;
    let [rows, terms, columns] = [&plan.rows, &plan.terms, &plan.columns].map(|axes| axes.count());
    let (bands, panels) = (rows.div_ceil(TILE), columns.div_ceil(W));
    let work = (terms + 8).saturating_mul(rows.min(TILE) * W);
    in_tasks(plan.batch.count() * bands * panels, work, 1, |tiles| {
        let (mut totals, mut panel) = ([[0.0; W]; TILE], [[F::zero(); W]; TILE]);
        let mut steps = [0; TILE];
        dispatch!(Level::new(), _ => {
            for tile in tiles {
                let start = plan.batch.locate(tile / panels / bands, plan.start);
                let (top, first) = (tile / panels % bands * TILE, tile % panels * W);
                let (totals, width) = (&mut totals[..TILE.min(rows - top)], W.min(columns - first));
                let places = job.columns::<W>(first, width, start);
                totals.fill([0.0; W]);
                for done in (0..terms).step_by(TILE) {
                    let count = TILE.min(terms - done);
                    for (j, (row, step)) in panel.iter_mut().zip(&mut steps[..count]).enumerate() {
                        let term = plan.terms.locate(done + j, [0; 3]);
                        *step = term[0];
                        for (slot, place) in row.iter_mut().zip(&places) {
                            // SAFETY: the term and the column exist.
                            *slot = unsafe { job.read(1, place[1] + term[1]) };
                        }
                    }
                    for (pair, totals) in totals.chunks_mut(2).enumerate() {
                        let rows = [0, totals.len() - 1].map(|i| plan.rows.locate(top + 2 * pair + i, start)[0]);
                        // SAFETY: the rows and the terms exist.
                        let weight = |i: usize, step: isize| unsafe { job.read(0, rows[i] + step) };
                        let weights = steps[..count].iter().map(|step| [weight(0, *step), weight(1, *step)]);
                        for (i, (total, mut sums)) in totals.iter_mut().zip(combine_two(weights, &panel)).enumerate() {
                            if has_nan(&sums) {
                                let weights = Vec::from_iter(steps[..count].iter().map(|step| weight(i, *step)));
                                sums = combine_nonzero(&weights, &panel);
                            }
                            total.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum.widen());
                        }
                    }
                }
                for (i, total) in totals.iter().enumerate() {
                    let row = plan.rows.locate(top + i, [0; 3])[2];
                    for (total, place) in total.iter().zip(&places[..width]) {
                        // SAFETY: the row and the column belong to this tile.
                        unsafe { job.write(place[2] + row, F::of(*total)) };
                    }
                }
            }
        });
    });
}
