//! Reorderings of the source that cut its link to the target, and keep all else that the estimate feels.
//!
//! - Its link to the condition is kept by exchanging rows only within small cells of the condition (local
//!   permutation: Runge, 2018). A cell is still wide if the link is tight or the condition has several columns,
//!   so it is the residuals of a smooth fit that move. The source's own values are then laid out in the order
//!   that this gives.
//! - Its memory is kept by shifting those residuals in a circle, and not shuffling them. Small cells would
//!   break the series up, so only those cuts are made that its law calls for.

mod cells;
mod latent;
mod memory;
mod regression;

use super::{
    column::{Column, NormalScores, order},
    copies::{full_classes, others, refine_by},
};
use crate::Key;
use cells::{Cells, Cuts};
use regression::{Basis, Regression};
use std::ops::Range;

/// The rows of a cell that is shuffled, as Runge advises, and of one in which memory is looked for.
const FEWEST_SHUFFLED: usize = 5;
const FEWEST_COMPARED: usize = 16;
const WIDER_THAN_SCORES: f64 = 20.0;
/// The log-likelihood that a cut must gain in each column of a series, if its rows were independent.
const PRICE_OF_A_CUT: f64 = 3.0;
/// Of a column's variance. It bounds what a cell gains by having equal values.
const LEAST_VARIANCE: f64 = 0.05;
/// How many times further from their ranks a fit in the data's own units may put the rows.
const OWN_UNITS_FAVOUR: f64 = 1.3;

/// Makes the surrogates of one problem.
pub struct Null {
    key: Key,
    rows: usize,
    cells: Cells,
    /// Every circular shift, in random order but with 0 last. There are none if the rows are shuffled.
    shifts: Vec<u32>,
    /// One for each of the source's columns. There are none if its rows can move whole.
    sources: Vec<SurrogateSource>,
}

struct SurrogateSource {
    fit: Regression,
    /// The rows, by value and by their residual's standing in its cell.
    by_value: Vec<u32>,
    by_residual: Vec<u32>,
}

impl Null {
    pub fn new(columns: &[Column], [sources, conditions, _]: [usize; 3], key: &Key) -> Self {
        let rows = columns[0].values.len();
        let scores = NormalScores::new(rows);
        let scored = Vec::from_iter(columns.iter().map(|column| scores.of(column)));
        let scored = Vec::from_iter(scored.iter().map(Vec::as_slice));
        let first_target = sources + conditions;
        let (source, condition) = (&columns[..sources], &columns[sources..first_target]);
        let given = &scored[sources..first_target];

        let basis = Basis::new(given, rows);
        let mut fits = basis.fit_each(&scored[..sources]);
        if conditions > 0 {
            improve_in_own_units(&mut fits, source, condition);
        }

        let compared = |given: &[&[f64]]| {
            Cuts { columns: given, fewest: FEWEST_COMPARED, parts_classes: false }.all(rows)
        };
        let has_memory = |fits: &[Regression], cells: &Cells| {
            fits.iter().any(|fit| memory::is_serial(&fit.residuals, cells, &scores))
        };
        // A side that only follows a design on the other, as in a sorted table or under a repeated stimulus,
        // has no memory of its own. Shuffles are then exact, while many a shift would keep the link.
        let has_own_memory = |side: Range<usize>, other: Range<usize>| {
            let designed = other.filter(|index| columns[*index].may_be_designed()).map(|index| scored[index]);
            let given = Vec::from_iter(designed.chain(given.iter().copied()));
            has_memory(&Basis::new(&given, rows).fit_each(&scored[side]), &compared(&given))
        };
        // Given a condition, a target without memory is not enough: the estimate feels how the source and the
        // condition cluster in time.
        let (around, targets) = (compared(given), first_target..columns.len());
        let is_serial = has_memory(&fits, &around)
            && has_own_memory(0..sources, targets.clone())
            && (conditions > 0 || has_own_memory(targets, 0..sources));

        let mut shifts = Vec::new();
        if is_serial {
            shifts.extend(key.permutation(rows as u32 - 1).into_iter().map(|shift| shift + 1).chain([0]));
            if conditions == 0 || !scored[..sources].iter().any(|values| memory::is_linked(values, &around)) {
                let cells = Cells::single(rows);
                return Self { key: key.clone(), rows, cells, shifts, sources: Vec::new() };
            }
        }

        let is_discrete = is_discrete(condition, rows);
        for (index, column) in source.iter().enumerate().filter(|(_, column)| column.is_coarse()) {
            fits[index] = match is_discrete && !is_serial {
                true => Regression::around(scored[index], vec![0.0; rows]),
                false => latent::fit(column, &basis, &scores, index),
            };
        }
        let apart = with_classes_apart(condition, given);
        let apart = Vec::from_iter(apart.iter().map(Vec::as_slice));
        let cuts = Cuts {
            columns: &apart,
            fewest: if is_discrete { 1 } else { FEWEST_SHUFFLED },
            parts_classes: true,
        };
        let cells = if is_serial { cells_of_a_series(&cuts, &fits, rows) } else { cuts.all(rows) };
        if !is_serial && fits.iter().all(Regression::is_flat) {
            fits.clear();
        }
        let sources = fits.into_iter().zip(source).map(|(fit, column)| SurrogateSource {
            by_value: order(&column.values),
            by_residual: order(&cells.standardize(&fit.residuals)),
            fit,
        });
        Self { key: key.clone(), rows, sources: sources.collect(), cells, shifts }
    }

    /// The row that each row takes its source from: one list for all its columns, or one for each.
    pub fn orders(&self, surrogate: usize) -> Vec<Vec<u32>> {
        let rows = self.rows as u32;
        if self.shifts.is_empty() {
            let donors = self.cells.deal(0..rows, &self.key.fold_in(surrogate as u64).permutation(rows));
            return match self.sources.is_empty() {
                true => vec![donors],
                false => self.sources.iter().map(|source| source.follow(&donors)).collect(),
            };
        }
        // Short shifts are not left out: with all of them the test is exact for a series that is a circle.
        let shift = self.shifts[surrogate % self.rows];
        if self.sources.is_empty() {
            return vec![(0..rows).map(|row| (row + shift) % rows).collect()];
        }
        let shifted = |source: &SurrogateSource| {
            let takers = source.by_residual.iter().map(|row| (row + rows - shift) % rows);
            source.follow(&self.cells.deal(takers, &source.by_residual))
        };
        self.sources.iter().map(shifted).collect()
    }
}

impl SurrogateSource {
    /// Lays the column's values out in the order that the rows would have with their donors' residuals.
    fn follow(&self, donors: &[u32]) -> Vec<u32> {
        let mut taken = vec![0; donors.len()];
        for (row, donor) in order(&self.fit.with_residuals_of(donors)).into_iter().zip(&self.by_value) {
            taken[row as usize] = *donor;
        }
        taken
    }
}

/// Whether three rows in four share their whole condition with another. Each class can then be a cell, however
/// small, which makes shuffles exact.
fn is_discrete(condition: &[Column], rows: usize) -> bool {
    condition.iter().all(|column| column.mean_copies() > 0.5) && {
        let classes = refine_by(vec![0; rows], condition);
        others(&classes, 0).into_iter().filter(|count| *count == 0).count() <= rows / 4
    }
}

/// The condition's scores, but with well-filled classes so far apart that they are parted first.
fn with_classes_apart(condition: &[Column], scored: &[&[f64]]) -> Vec<Vec<f64>> {
    let place = |(classes, scores): (Option<Vec<u32>>, &&[f64])| match classes {
        Some(classes) => classes.into_iter().map(|class| f64::from(class) * WIDER_THAN_SCORES).collect(),
        None => scores.to_vec(),
    };
    full_classes(condition, FEWEST_COMPARED).into_iter().zip(scored).map(place).collect()
}

/// Ranks tame wild values, but they roughen a link that is smooth in the data's own units. So each fit to
/// normal scores gives way to one in those units, unless that puts the rows in clearly worse order.
fn improve_in_own_units(fits: &mut [Regression], source: &[Column], condition: &[Column]) {
    let condition = Vec::from_iter(condition.iter().map(|column| column.standardized().0));
    let basis = Basis::new(&Vec::from_iter(condition.iter().map(Vec::as_slice)), condition[0].len());
    for (fit, column) in fits.iter_mut().zip(source) {
        let (ranks, other) = (column.ranks(), basis.fit(&column.standardized().0));
        let miss = |fit: &Regression| -> u64 {
            let fitted = Column::new(fit.locations.clone()).ranks();
            fitted.iter().zip(&ranks).map(|(a, b)| u64::from((a[0] + a[1]).abs_diff(b[0] + b[1]))).sum()
        };
        if (miss(&other) as f64) < OWN_UNITS_FAVOUR * miss(fit) as f64 {
            *fit = other;
        }
    }
}

/// Cuts only where the residuals' mean or variance differs, by more than their memory would make it.
fn cells_of_a_series(cuts: &Cuts, fits: &[Regression], rows: usize) -> Cells {
    let residuals =
        Vec::from_iter(fits.iter().map(|fit| Column::new(fit.residuals.clone()).standardized().0));
    let price =
        PRICE_OF_A_CUT * residuals.iter().map(|values| memory::variance_inflation(values)).sum::<f64>();
    let cost = |cell: &[u32]| {
        let ln_variances =
            residuals.iter().map(|values| (cells::moments(values, cell).1 + LEAST_VARIANCE).ln());
        cell.len() as f64 / 2.0 * ln_variances.sum::<f64>()
    };
    cuts.worthwhile(rows, &cost, price)
}
