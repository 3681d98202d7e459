//! Whether a column remembers its earlier rows.

use super::cells::Cells;
use crate::info::{
    column::{Column, NormalScores},
    statistics::{dot, fixed_key, mean, uniforms},
};

const MOST_LAGS: usize = 24;
/// In standard errors, for the first lag and for each other. Memory that is missed spoils a test, while a
/// false alarm costs next to nothing.
const SIGNIFICANT: [f64; 2] = [2.3, 3.3];
/// The shifts that a link must beat.
const RIVALS: usize = 99;

/// At lags from 1 on. A constant has none.
pub fn autocorrelations(values: &[f64]) -> Vec<f64> {
    let (centre, rows) = (mean(values), values.len());
    let centred = Vec::from_iter(values.iter().map(|value| value - centre));
    let total = dot(&centred, &centred).max(f64::MIN_POSITIVE);
    (1..=(rows / 4).clamp(1, MOST_LAGS))
        .map(|lag| dot(&centred[lag..], &centred[..rows - lag]) / total)
        .collect()
}

/// How many rows are worth one independent row, in a sum of products with a like series (Bartlett, 1935).
pub fn variance_inflation(values: &[f64]) -> f64 {
    1.0 + 2.0 * autocorrelations(values).iter().map(|correlation| correlation * correlation).sum::<f64>()
}

/// Whether residuals, or their sizes, go with earlier ones by more than their cells explain.
///
/// Only positive correlations count. An oscillation has those too, and where the rows are sorted, centring
/// each cell makes negative ones.
pub fn is_serial(residuals: &[f64], cells: &Cells, scores: &NormalScores) -> bool {
    let signed = cells.standardize(&scores.of(&Column::new(residuals.to_vec())));
    let sizes = cells.standardize(&Vec::from_iter(signed.iter().map(|value| value.abs())));
    let error = (residuals.len() as f64).sqrt().recip();
    [signed, sizes].iter().any(|values| {
        autocorrelations(values).iter().enumerate().any(|(lag, it)| *it > SIGNIFICANT[lag.min(1)] * error)
    })
}

/// Whether cells explain a series, or its size, better than they do any of many distant shifts of it. Series
/// that are slow, or that share a period, seem linked by chance. A surrogate that kept such a link would be
/// less extreme than the data.
pub fn is_linked(scores: &[f64], cells: &Cells) -> bool {
    let sizes = Vec::from_iter(scores.iter().map(|score| score.abs()));
    let shifts =
        uniforms(fixed_key(), RIVALS).into_iter().map(|draw| (0.1 + 0.8 * draw) * scores.len() as f64);
    let shifts = Vec::from_iter(shifts.map(|shift| shift as usize));
    [scores, &sizes].iter().any(|values| {
        let observed = cells.explained(values, 0) * (1.0 - 1e-9);
        shifts.iter().all(|shift| cells.explained(values, *shift) < observed)
    })
}
