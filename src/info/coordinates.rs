//! The coordinates in which mutual information is searched. No one-to-one map of a column changes the
//! information, so each column gets one that suits the search.

use super::{
    column::{Column, NormalScores},
    copies,
    statistics::{fixed_key, uniforms},
};
use crate::backend::neighbours::{Search, Table};
use rayon::prelude::*;

/// Between classes, in standard deviations of the other columns. Few rows need to look so far.
const CLASS_GAP: f64 = 3.0;
/// A class is searched by itself if it has so many times k rows.
const FULL_CLASS: usize = 8;
/// Relative to the values: far below any gap that matters, and far above the rounding of `f64`.
const JITTER: f64 = 1e-9;

/// Classes are set apart. The other columns are standardised, or all become normal scores if one of them is
/// irregular, so that columns which rise together still lie along a line.
pub fn normalize(columns: &[Column], search: &Search) -> Table {
    let classes = copies::full_classes(columns, FULL_CLASS.saturating_mul(search.k));
    let is_irregular =
        columns.par_iter().zip(&classes).any(|(column, classes)| classes.is_none() && column.is_irregular());
    let scores = is_irregular.then(|| NormalScores::new(search.rows));
    let place = |(column, classes): (&Column, Option<Vec<u32>>)| match (classes, &scores) {
        (Some(classes), _) => classes.into_iter().map(|class| f64::from(class) * CLASS_GAP).collect(),
        (None, Some(scores)) => scores.of(column),
        (None, None) => column.standardized().0,
    };
    columns.par_iter().zip(classes).map(place).collect()
}

/// Moves each value a little, at random. A value can be read back from where it lands, so the information
/// is as it was, and the distances no longer tie.
pub fn break_ties(values: &mut [f64], column: usize) {
    let mut distinct = Column::new(values.to_vec()).sorted;
    // Halves cannot overflow, and next to 0 a small move is not rounded away.
    let middle = distinct[distinct.len() / 2] / 2.0;
    distinct.dedup();
    let mut offsets = Vec::from_iter(distinct.iter().map(|value| (value / 2.0 - middle).abs()));
    offsets.sort_unstable_by(f64::total_cmp);
    // The least offset is the middle's own.
    let Some(typical) = offsets.get((offsets.len() / 4).max(1)) else { return };
    let draws = uniforms(fixed_key().fold_in(column as u64), values.len());
    for (value, draw) in values.iter_mut().zip(draws) {
        let offset = *value / 2.0 - middle;
        *value =
            (offset + JITTER * offset.abs().max(*typical) * draw).clamp(f64::MIN / 2.0, f64::MAX / 2.0) * 2.0;
    }
}
