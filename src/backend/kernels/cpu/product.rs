//! A matrix product in tiles.
//!
//! A shared matrix's gradient has a term for each element of the batch. So terms are added in *runs*, a few runs make a
//! *group*, and the groups are added up in `f64`.

use super::{MatrixJob, WORK_PER_TASK, in_tasks, part, view::MatrixView};
use crate::backend::{
    cpu::{Scalar, collect_each},
    kernels::{Kernel, Shortcut, plan::Offsets},
};
use fearless_simd::{Level, Simd, dispatch};
use num_traits::Float;
use std::ops::Range;

const RUN: usize = 64;
const GROUP: usize = 4 * RUN;
/// The entries of a tile. It has half as many if their totals must stay in the cache too.
const AREA: usize = 1 << 14;
/// A tile has this many rows, or more if it has all the columns.
const LEAST_HEIGHT: usize = 64;
/// An output of at most one tile has its terms shared out among at most this many tasks.
const MOST_SHARES: usize = 32;

/// How a job is cut up.
struct Tiling<'a, F> {
    job: &'a MatrixJob<F>,
    shortcut: Shortcut,
    height: usize,
    width: usize,
    groups: usize,
}

/// Some rows and columns of one batch entry.
struct Tile<F> {
    start: Offsets,
    rows: Range<usize>,
    columns: Range<usize>,
    /// The others are 0.
    terms: Range<usize>,
    output: MatrixView<F>,
}

pub fn run<F: Scalar + Float>(job: &MatrixJob<F>, kernel: &Kernel) {
    let tiling = Tiling::new(job, kernel);
    let tiles = job.batch.count() * tiling.bands() * tiling.panels();
    let (groups, area) = (tiling.groups, tiling.height * tiling.width);
    // A thin tile costs more to read than to multiply.
    let work =
        (area + 8 * (tiling.height + tiling.width)).saturating_mul(job.summed.count() * job.terms.size + 8);
    if tiles == 1 && groups > 1 {
        let share = groups.div_ceil((work / WORK_PER_TASK).clamp(1, MOST_SHARES));
        let shares = collect_each(groups.div_ceil(share), |task| {
            let mut totals = Vec::new();
            tiling.add_up(&tiling.tile(0), part(task, share, groups), &mut Vec::new(), &mut totals);
            totals
        });
        let totals = Vec::from_iter((0..area).map(|at| shares.iter().map(|totals| totals[at]).sum()));
        // SAFETY: the tile is the whole output.
        return unsafe { tiling.tile(0).output.round_from(&totals) };
    }
    in_tasks(tiles, work, |numbers| {
        let (mut scratch, mut totals) = (Vec::new(), Vec::new());
        dispatch!(Level::new(), simd => {
            for number in numbers {
                let mut tile = tiling.tile(number);
                // SAFETY: the plan stays within its tensors, and the tile belongs to this task.
                unsafe {
                    tiling.leave_out_upper(&mut tile);
                    if tile.columns.is_empty() {
                    } else if groups == 1 {
                        tiling.multiply(simd, &tile, tile.start, tile.terms.clone(), tile.output);
                    } else {
                        tiling.add_up(&tile, 0..groups, &mut scratch, &mut totals);
                        tile.output.round_from(&totals);
                    }
                }
            }
        });
    });
}

impl<'a, F: Scalar + Float> Tiling<'a, F> {
    fn new(job: &'a MatrixJob<F>, kernel: &Kernel) -> Self {
        let groups = job.summed.count() * job.terms.size.div_ceil(GROUP);
        // A triangle is lost from sight if the plan has merged or swapped one of its axes with the batch.
        let rank = kernel.shape.len();
        let is_own = |size: usize| size == kernel.shape[rank - 2];
        let holds = job.batch.count() == 1
            && is_own(job.rows.size)
            && match kernel.shortcut {
                Shortcut::LowerOutput => is_own(job.columns.size),
                _ => is_own(job.terms.size) && job.summed.count() == 1,
            };
        let area = if groups == 1 { AREA } else { AREA / 2 };
        let height = (area / job.columns.size).max(LEAST_HEIGHT).min(job.rows.size);
        let shortcut = if holds { kernel.shortcut } else { Shortcut::None };
        Self { job, shortcut, height, width: (area / height).min(job.columns.size), groups }
    }

    fn bands(&self) -> usize {
        self.job.rows.size.div_ceil(self.height)
    }

    fn panels(&self) -> usize {
        self.job.columns.size.div_ceil(self.width)
    }

    /// The last band comes first, since in a lower triangle it takes longest.
    #[inline(always)]
    fn tile(&self, number: usize) -> Tile<F> {
        let (job, bands, panels) = (self.job, self.bands(), self.panels());
        let start = job.batch.locate(number / bands / panels, job.start);
        let rows = part(bands - 1 - number / panels % bands, self.height, job.rows.size);
        let columns = part(number % panels, self.width, job.columns.size);
        let terms = match self.shortcut {
            Shortcut::LowerLeft => 0..rows.end,
            Shortcut::UpperLeft => rows.start..job.terms.size,
            Shortcut::None | Shortcut::LowerOutput => 0..job.terms.size,
        };
        let output = job.matrix(2, start, job.rows, job.columns).part(rows.clone(), columns.clone());
        Tile { start, rows, columns, terms, output }
    }

    /// Takes from the tile the columns that nothing will read, and fills them with zeros.
    ///
    /// # Safety
    /// No other thread writes the tile.
    #[inline(always)]
    unsafe fn leave_out_upper(&self, Tile { rows, columns, output, .. }: &mut Tile<F>) {
        if self.shortcut == Shortcut::LowerOutput {
            columns.end = rows.end.clamp(columns.start, columns.end);
            // SAFETY: the caller's promise.
            unsafe { output.part(0..output.rows, columns.len()..output.columns).fill_with(|_, _| F::zero()) };
            output.columns = columns.len();
        }
    }

    /// Sets `totals` to the sums of these groups, in the order of [`MatrixView::dense_like`].
    fn add_up(&self, tile: &Tile<F>, groups: Range<usize>, scratch: &mut Vec<F>, totals: &mut Vec<f64>) {
        let (job, along) = (self.job, self.job.terms.size.div_ceil(GROUP));
        totals.clear();
        totals.resize(tile.rows.len() * tile.columns.len(), 0.0);
        dispatch!(Level::new(), simd => {
            for group in groups {
                let (start, terms) = (job.summed.locate(group / along, tile.start), part(group % along, GROUP, tile.terms.end));
                let terms = terms.start.max(tile.terms.start)..terms.end;
                if !terms.is_empty() {
                    // SAFETY: the sums are in this task's scratch.
                    unsafe { self.multiply(simd, tile, start, terms, tile.output.dense_like(scratch)) };
                    totals.iter_mut().zip(&*scratch).for_each(|(total, sum)| *total += sum.widen());
                }
            }
        });
    }

    /// Sets `sums` to these terms of the matrices at `start`.
    ///
    /// # Safety
    /// `sums` has the tile's shape, and can be written.
    #[inline(always)]
    unsafe fn multiply<S: Simd>(
        &self,
        simd: S,
        tile: &Tile<F>,
        start: Offsets,
        terms: Range<usize>,
        sums: MatrixView<F>,
    ) {
        let (job, count) = (self.job, terms.len());
        let left = job.matrix(0, start, job.rows, job.terms).part(tile.rows.clone(), terms.clone());
        let right = job.matrix(1, start, job.terms, job.columns).part(terms, tile.columns.clone());
        let runs = (0..count.div_ceil(RUN)).map(|run| part(run, RUN, count));
        // SAFETY: the caller's promise, and the plan stays within its tensors.
        unsafe {
            for run in runs.clone() {
                let adds = run.start > 0;
                sums.multiply(
                    simd,
                    left.part(0..sums.rows, run.clone()),
                    right.part(run, 0..sums.columns),
                    adds,
                );
            }
            if !sums.has_nan() {
                return;
            }
            for row in 0..sums.rows {
                for column in (0..sums.columns).filter(|column| sums.get(row, *column).is_nan()) {
                    let mut sum = F::zero();
                    for run in runs.clone() {
                        sum += left.nonzero_terms(simd, right, [row, column], run);
                    }
                    sums.set(row, column, sum);
                }
            }
        }
    }
}
