//! Combines a program's outputs along axes as they are computed, in `f64` and in blocks.

use super::{BLOCK, Job, LEAST_INNER, collect_each, for_each, machine::Machine, vector::Scalar};
use crate::backend::Combine;
use fearless_simd::{Level, dispatch};
use std::ops::Range;

/// A task combines at least this many rows, so that its totals are few beside its inputs.
const LEAST_ROWS: usize = 64;
/// With this many, threads finish at about the same time.
const REGIONS_PER_THREAD: usize = 4;
/// Shorter rows are combined side by side, about this many elements at a time.
const WIDE_ROW: usize = 256;

/// Outputs that are consecutive in memory: all of `inner` for some of `outer`, or some for one.
struct Region {
    outer: Range<usize>,
    inner: Range<usize>,
}

/// How a fold combines numbers.
trait Rule {
    const COMBINE: Combine;

    fn both(a: f64, b: f64) -> f64;
    /// Of at least one group.
    fn of_groups<F: Scalar>(groups: &[[F; 16]]) -> f64;
}

struct Sum;
struct Max;

impl Rule for Sum {
    const COMBINE: Combine = Combine::Sum;

    #[inline(always)]
    fn both(a: f64, b: f64) -> f64 {
        a + b
    }

    #[inline(always)]
    fn of_groups<F: Scalar>(groups: &[[F; 16]]) -> f64 {
        let mut lanes = [0.0; 16];
        for group in groups {
            for (lane, value) in lanes.iter_mut().zip(group) {
                *lane += value.widen();
            }
        }
        let mut quarters = [0.0; 4];
        for k in 0..4 {
            quarters[k] = (lanes[k] + lanes[k + 4]) + (lanes[k + 8] + lanes[k + 12]);
        }
        (quarters[0] + quarters[2]) + (quarters[1] + quarters[3])
    }
}

impl Rule for Max {
    const COMBINE: Combine = Combine::Max;

    #[inline(always)]
    fn both(a: f64, b: f64) -> f64 {
        if a < b || b.is_nan() { b } else { a }
    }

    /// Nothing is rounded, so it stays in the working type.
    #[inline(always)]
    fn of_groups<F: Scalar>(groups: &[[F; 16]]) -> f64 {
        let (mut lanes, greater) = (groups[0], |a: F, b: F| if a < b { b } else { a });
        for group in groups {
            for (lane, value) in lanes.iter_mut().zip(group) {
                *lane = greater(*lane, *value);
            }
        }
        let has_nan =
            groups.as_flattened().iter().fold(false, |any, value| any | value.partial_cmp(value).is_none());
        if has_nan { f64::NAN } else { lanes.into_iter().fold(lanes[0], greater).widen() }
    }
}

pub fn run<F: Scalar>(job: Job, combine: Combine) {
    match combine {
        Combine::Sum => run_with::<F, Sum>(job),
        Combine::Max => run_with::<F, Max>(job),
    }
}

fn run_with<F: Scalar, R: Rule>(job: Job) {
    let (outer, folded, inner) = (job.geometry.outer, job.geometry.folded, job.geometry.inner);
    let (task, width) = (job.task_size(), inner.min(BLOCK));
    let height = if width == inner { (task / (folded * inner)).max(1) } else { 1 };
    let rows_per_task = (task / width).max(LEAST_ROWS);
    let across = inner.div_ceil(width);
    let regions = outer.div_ceil(height) * across;
    // To share out the parts of each region as well would then only make threads wait for each other.
    let regions_suffice = regions > 1 && regions >= REGIONS_PER_THREAD * rayon::current_num_threads();

    for_each(regions, |index| {
        let part = |index: usize, size: usize, end: usize| index * size..end.min((index + 1) * size);
        let region =
            Region { outer: part(index / across, height, outer), inner: part(index % across, width, inner) };
        let totals_of = |task| totals::<F, R>(job, &region, part(task, rows_per_task, folded));
        let tasks = folded.div_ceil(rows_per_task);
        let mut parts = if regions_suffice {
            (0..tasks).map(totals_of).collect()
        } else {
            collect_each(tasks, totals_of)
        };
        // Pairwise, in a fixed order.
        while parts.len() > 1 {
            let second_half = parts.split_off(parts.len().div_ceil(2));
            for (total, other) in parts.iter_mut().flatten().zip(second_half.into_iter().flatten()) {
                *total = R::both(*total, other);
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
fn totals<F: Scalar, R: Rule>(job: Job, region: &Region, rows: Range<usize>) -> Vec<f64> {
    let (folded, inner, width) = (job.geometry.folded, job.geometry.inner, region.inner.len());
    let abreast = if 1 < inner && inner < LEAST_INNER { WIDE_ROW / inner } else { 1 };
    let (span, size) = (abreast * width, region.outer.len() * abreast * width);
    let mut totals = vec![R::COMBINE.identity(); size * job.outputs.len()];
    let mut machine = Machine::<F>::new(job);
    let mut add_block = |start: usize, count: usize| {
        for (values, totals) in machine.run(start, count).zip(totals.chunks_mut(size)) {
            dispatch!(Level::new(), _ => {
                if inner == 1 {
                    let (rest_of_row, totals) = (folded - start % folded, &mut totals[start / folded - region.outer.start..]);
                    let (first, later) = values.split_at(rest_of_row.min(count));
                    totals[0] = R::both(totals[0], total::<F, R>(first));
                    start_rows::<F, R>(&mut totals[1..], later, folded);
                } else {
                    let mut done = 0;
                    while done < count {
                        let (outer, within) = ((start + done) / (folded * inner), (start + done) % (folded * inner));
                        let totals = &mut totals[(outer - region.outer.start) * span..][..span];
                        let totals = &mut totals[within % (abreast * inner) - region.inner.start..];
                        let values = &values[done..count.min(done + folded * inner - within)];
                        done += totals.len().min(values.len());
                        for (total, value) in totals.iter_mut().zip(values) {
                            *total = R::both(*total, value.widen());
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
    if abreast == 1 {
        return totals;
    }
    let joined = |wide: &[f64], at: usize| {
        wide[at..].iter().step_by(width).fold(R::COMBINE.identity(), |a, b| R::both(a, *b))
    };
    totals.chunks(span).flat_map(|wide| (0..width).map(move |at| joined(wide, at))).collect()
}

/// Sets a total for each row of this `length` that begins in `values`.
#[inline(always)]
fn start_rows<F: Scalar, R: Rule>(mut totals: &mut [f64], mut values: &[F], length: usize) {
    const TOGETHER: usize = 4;
    // A short row is one chain of operations, each of which waits for the last.
    while length < 16
        && let Some((rows, later)) = values.split_at_checked(TOGETHER * length)
    {
        let mut sums = [R::COMBINE.identity(); TOGETHER];
        let rows: [&[F]; TOGETHER] = std::array::from_fn(|row| &rows[row * length..][..length]);
        for at in 0..length {
            for (sum, row) in sums.iter_mut().zip(rows) {
                *sum = R::both(*sum, row[at].widen());
            }
        }
        totals[..TOGETHER].copy_from_slice(&sums);
        (totals, values) = (&mut totals[TOGETHER..], later);
    }
    for (sum, row) in totals.iter_mut().zip(values.chunks(length)) {
        *sum = total::<F, R>(row);
    }
}

#[inline(always)]
fn total<F: Scalar, R: Rule>(values: &[F]) -> f64 {
    let (groups, rest) = values.as_chunks::<16>();
    let total = rest.iter().fold(R::COMBINE.identity(), |total, value| R::both(total, value.widen()));
    if groups.is_empty() { total } else { R::both(total, R::of_groups(groups)) }
}
