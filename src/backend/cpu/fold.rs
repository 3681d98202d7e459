//! Combines a program's outputs along axes as they are computed, in `f64` and in blocks.

use super::{BLOCK, Job, for_each, machine::Machine, vector::Scalar};
use crate::backend::Combine;
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use std::ops::Range;

/// A task combines at least this many rows, so that its totals are few beside its inputs.
const LEAST_ROWS: usize = 64;

/// Outputs that are consecutive in memory: all of `inner` for some of `outer`, or some for one.
struct Region {
    outer: Range<usize>,
    inner: Range<usize>,
}

pub fn run<F: Scalar>(job: Job, combine: Combine) {
    match combine {
        Combine::Sum => run_with::<F>(job, combine.identity(), |a, b| a + b),
        Combine::Max => {
            run_with::<F>(job, combine.identity(), |a, b| if a < b || b.is_nan() { b } else { a })
        }
    }
}

fn run_with<F: Scalar>(job: Job, identity: f64, combine: impl Fn(f64, f64) -> f64 + Copy + Send + Sync) {
    let (outer, folded, inner) = (job.geometry.outer, job.geometry.folded, job.geometry.inner);
    let (task, width) = (job.task_size(), inner.min(BLOCK));
    let height = if width == inner { (task / (folded * inner)).max(1) } else { 1 };
    let rows_per_task = (task / width).max(LEAST_ROWS);
    let across = inner.div_ceil(width);

    for_each(outer.div_ceil(height) * across, |index| {
        let part = |index: usize, size: usize, end: usize| index * size..end.min((index + 1) * size);
        let region =
            Region { outer: part(index / across, height, outer), inner: part(index % across, width, inner) };
        let totals_of =
            |task| totals::<F>(job, &region, part(task, rows_per_task, folded), identity, combine);
        let mut parts = match folded.div_ceil(rows_per_task) {
            1 => vec![totals_of(0)],
            tasks => (0..tasks).into_par_iter().map(totals_of).collect(),
        };
        // Pairwise, in a fixed order.
        while parts.len() > 1 {
            let second_half = parts.split_off(parts.len().div_ceil(2));
            for (total, other) in parts.iter_mut().flatten().zip(second_half.into_iter().flatten()) {
                *total = combine(*total, other);
            }
        }
        for (output, totals) in
            job.outputs.iter().zip(parts[0].chunks(region.outer.len() * region.inner.len()))
        {
            // SAFETY: the regions are disjoint, and within the outputs.
            unsafe { output.write(region.outer.start * inner + region.inner.start, totals) };
        }
    });
}

/// The totals over `rows`, one output after another. A region with several `outer` takes all rows.
fn totals<F: Scalar>(
    job: Job,
    region: &Region,
    rows: Range<usize>,
    identity: f64,
    combine: impl Fn(f64, f64) -> f64 + Copy,
) -> Vec<f64> {
    let (folded, inner, width) = (job.geometry.folded, job.geometry.inner, region.inner.len());
    let size = region.outer.len() * width;
    let mut totals = vec![identity; size * job.outputs.len()];
    let mut machine = Machine::<F>::new(job);
    let mut add_block = |start: usize, count: usize| {
        for (values, totals) in machine.run(start, count).zip(totals.chunks_mut(size)) {
            dispatch!(Level::new(), _ => {
                if inner == 1 {
                    let (rest_of_row, totals) = (folded - start % folded, &mut totals[start / folded - region.outer.start..]);
                    let (first, later) = values.split_at(rest_of_row.min(count));
                    totals[0] = combine(totals[0], total(first, identity, combine));
                    for (sum, row) in totals[1..].iter_mut().zip(later.chunks(folded)) {
                        *sum = combine(*sum, total(row, identity, combine));
                    }
                } else {
                    let mut done = 0;
                    while done < count {
                        let (element, values) = (start + done, &values[done..]);
                        let totals = &mut totals[(element / (folded * inner) - region.outer.start) * width..][..width];
                        let totals = &mut totals[element % inner - region.inner.start..];
                        done += totals.len().min(values.len());
                        for (total, value) in totals.iter_mut().zip(values) {
                            *total = combine(*total, value.widen());
                        }
                    }
                }
            });
        }
    };
    let element = |outer: usize, row: usize| (outer * folded + row) * inner + region.inner.start;
    if width == inner {
        let end = element(region.outer.end - 1, rows.end);
        for start in (element(region.outer.start, rows.start)..end).step_by(BLOCK) {
            add_block(start, BLOCK.min(end - start));
        }
    } else {
        rows.for_each(|row| add_block(element(region.outer.start, row), width));
    }
    totals
}

#[inline(always)]
fn total<F: Scalar>(values: &[F], identity: f64, combine: impl Fn(f64, f64) -> f64) -> f64 {
    let (groups, rest) = values.as_chunks::<16>();
    let total = rest.iter().fold(identity, |total, value| combine(total, value.widen()));
    if groups.is_empty() {
        return total;
    }
    let mut lanes = [identity; 16];
    for group in groups {
        for (lane, value) in lanes.iter_mut().zip(group) {
            *lane = combine(*lane, value.widen());
        }
    }
    lanes.into_iter().fold(total, combine)
}
