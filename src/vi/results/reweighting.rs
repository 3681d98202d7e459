//! What importance weights would do to a guide's means and spreads.
//!
//! k̂ comes from a few of the greatest weights, so it often misses a mean-field guide that is several times too
//! narrow. The weighted moments use them all.

use crate::{
    formula::{self, Fold},
    vi::{Layout, algebra},
};
use burn::prelude::*;
use std::fmt;

/// In standard deviations: a shift of a mean, or a growth of a spread, that is worth a warning.
const NOTABLE: f64 = 0.25;

/// Of an unconstrained coordinate, in the guide's standard deviations.
#[derive(Clone, Debug)]
pub struct Correction {
    latent: String,
    shift: f64,
    widening: f64,
}

/// They add up to 1.
pub fn weights(log_weights: &[f64]) -> Vec<f64> {
    let peak = log_weights.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let total: f64 = log_weights.iter().map(|x| (x - peak).exp()).sum();
    log_weights.iter().map(|x| (x - peak).exp() / total).collect()
}

pub fn effective_size(weights: &[f64]) -> f64 {
    weights.iter().map(|weight| weight * weight).sum::<f64>().recip()
}

impl Correction {
    /// The greatest, if it is notable beyond the noise of the weights. `vectors` has a row for each draw.
    pub fn greatest(layout: &Layout, vectors: Tensor<2>, log_weights: &[f64]) -> Option<Self> {
        let (count, weights) = (log_weights.len(), weights(log_weights));
        // Truncation bounds their variance (Ionides, 2008).
        let truncated = Vec::from_iter(weights.iter().map(|weight| weight.min((count as f64).powf(-0.5))));
        let total: f64 = truncated.iter().sum();
        let weights = Vec::from_iter(truncated.into_iter().map(|weight| weight / total));
        let column = algebra::to_tensor(&weights, [count, 1], &algebra::placement(&vectors));

        // Around the first draw, so that a mean far from 0 cancels nothing.
        let first = vectors.clone().slice_dim(0, ..1);
        let sums: [Tensor<2>; 4] = formula::reduce(
            |[x, first, weight, count]| {
                let offset = x - first;
                [offset / count, offset * offset / count, offset * weight, offset * offset * weight]
            },
            [vectors.into(), first.into(), column.into(), count.into()],
            0,
            Fold::Sum,
        );
        let [mean, square, weighted_mean, weighted_square] = sums.map(algebra::read);
        let corrections = (0..layout.size()).map(|i| {
            let sd = (square[i] - mean[i].powi(2)).sqrt();
            let weighted_sd = (weighted_square[i] - weighted_mean[i].powi(2)).sqrt();
            (i, (weighted_mean[i] - mean[i]).abs() / sd, weighted_sd / sd - 1.0)
        });
        // The greatest of many coordinates' noises is about √(2 ln n) standard errors.
        let noise = ((2.0 * layout.size() as f64).ln() * 2.0 / effective_size(&weights)).sqrt();
        let size = |(_, shift, widening): &(usize, f64, f64)| shift.max(*widening);
        let notable = corrections.filter(|correction| size(correction) > NOTABLE + noise);
        let (place, shift, widening) = notable.max_by(|a, b| size(a).total_cmp(&size(b)))?;
        Some(Self { latent: layout.latent_at(place).name.escape_debug().to_string(), shift, widening })
    }
}

impl fmt::Display for Correction {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { latent, shift, widening } = self;
        if shift > widening {
            write!(formatter, "weighting the draws moves `{latent}` by {shift:.1} of its standard deviation")
        } else {
            write!(formatter, "weighting the draws widens `{latent}` by {:.0}%", 100.0 * widening)
        }
    }
}
