//! A continuous series that could lie behind a coarse one.
//!
//! A coarse column has no residual that could be moved to another row. So it is taken as a normal series
//! seen through thresholds: a smooth function of the condition, plus an AR(1) residual. The hidden values are
//! drawn given the seen ones, in turn with the fit (stochastic EM, with the ranks' likelihood of Hoff, 2007).

use super::{
    memory::autocorrelations,
    regression::{Basis, Regression},
};
use crate::info::{
    column::{Column, NormalScores},
    statistics::{dot, fixed_key, uniforms},
};

const ROUNDS: u64 = 20;
const SWEEPS_PER_ROUND: usize = 3;

pub fn fit(column: &Column, basis: &Basis, scores: &NormalScores, index: usize) -> Regression {
    let (rows, ranks) = (column.values.len(), column.ranks());
    let bounds = Vec::from_iter(ranks.iter().map(|ranks| ranks.map(|rank| scores.between([rank, rank]))));
    let mut hidden = scores.of(column);
    for round in 0..ROUNDS {
        let Regression { locations, mut residuals, .. } = Regression::around(&hidden, basis.locate(&hidden));
        let memory = autocorrelations(&residuals)[0].clamp(-0.99, 0.99);
        // The law of a residual, given the two beside it.
        let weight = memory / (1.0 + memory * memory);
        let variance = dot(&residuals, &residuals) / rows as f64 * (1.0 - 2.0 * memory * weight);
        let draws = uniforms(fixed_key().fold_in(index as u64).fold_in(round), 2 * SWEEPS_PER_ROUND * rows);
        for (row, [height, place]) in (0..rows).cycle().zip(draws.as_chunks().0) {
            let centre = weight * (residuals[(row + rows - 1) % rows] + residuals[(row + 1) % rows]);
            // One step of slice sampling, which needs no normal CDF.
            let reach = ((residuals[row] - centre).powi(2) - 2.0 * variance * (-height).ln_1p()).sqrt();
            let [low, high] = bounds[row].map(|bound| bound.clamp(-9.0, 9.0) - locations[row]);
            let [low, high] = [low.max(centre - reach), high.min(centre + reach)];
            residuals[row] = low + (high - low) * place;
        }
        hidden = locations.iter().zip(residuals).map(|(location, residual)| location + residual).collect();
    }
    Regression::around(&hidden, basis.locate(&hidden))
}
