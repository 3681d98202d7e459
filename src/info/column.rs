//! One column of the data: its ties, its ranks and its shape.

use super::statistics::{mean_and_sd, scale_for, tabulate};
use crate::special;
use std::f64::consts::{E, TAU};

/// With fewer other copies than this for the average row, ties are an accident of the float type.
const ACCIDENTAL_COPIES: f64 = 0.1;
/// If two rows are equal more often than this, the column is no finely rounded measurement.
const COARSE_CHANCE: f64 = 1.0 / 16.0;
/// In nats. A uniform law has 0.18 and an exponential one 0.42, and the search copes with both.
const IRREGULAR_NEGENTROPY: f64 = 0.5;

pub struct Column {
    pub values: Vec<f64>,
    pub sorted: Vec<f64>,
}

impl Column {
    pub fn new(mut values: Vec<f64>) -> Self {
        // Adding 0 turns −0 into 0.
        values.iter_mut().for_each(|value| *value += 0.0);
        let mut sorted = values.clone();
        sorted.sort_unstable_by(f64::total_cmp);
        Self { values, sorted }
    }

    /// The copies of each value, from the least value up.
    pub fn runs(&self) -> impl Iterator<Item = &[f64]> {
        self.sorted.chunk_by(|a, b| a == b)
    }

    pub fn is_constant(&self) -> bool {
        self.sorted.first() == self.sorted.last()
    }

    /// How many other rows have the value of the average row.
    pub fn mean_copies(&self) -> f64 {
        self.runs().map(|run| run.len() as f64 * (run.len() - 1) as f64).sum::<f64>()
            / self.values.len() as f64
    }

    /// Whether some row has `k` copies.
    pub fn has_copies(&self, k: usize) -> bool {
        self.sorted.iter().zip(&self.sorted[k..]).any(|(a, b)| a == b)
    }

    /// Whether its ties would mislead a search for `k` neighbours.
    pub fn is_tied(&self, k: usize) -> bool {
        self.has_copies(k) || self.mean_copies() > ACCIDENTAL_COPIES
    }

    /// Whether it has few values, or one that takes much of it.
    pub fn is_coarse(&self) -> bool {
        self.mean_copies() > COARSE_CHANCE * (self.values.len() - 1) as f64
    }

    /// Whether it is sorted or repeats its values, as a column does that someone laid out.
    pub fn may_be_designed(&self) -> bool {
        self.values == self.sorted || self.values.iter().rev().eq(&self.sorted) || self.mean_copies() >= 1.0
    }

    /// Whether its standard deviation misjudges how close its rows are, as with skew, heavy tails, an atom
    /// or a wild cell. The measure is the negentropy: the entropy of a normal law with that deviation, less
    /// that of a histogram whose bins are about equally full.
    pub fn is_irregular(&self) -> bool {
        let (scale, last) = (scale_for(self.sorted.iter(), 0), self.sorted.len() - 1);
        let sorted = Vec::from_iter(self.sorted.iter().map(|value| value * scale));
        let bins = (last.isqrt() / 2).max(1);
        let mut edges =
            Vec::from_iter((0..=bins).map(|bin| (bin as u64 * last as u64 / bins as u64) as usize));
        edges.dedup_by_key(|edge| sorted[*edge]);
        *edges.last_mut().expect("there is a bin") = last;
        let term = |bin: &[usize]| {
            let share = (bin[1] - bin[0]) as f64 / last as f64;
            share * ((sorted[bin[1]] - sorted[bin[0]]) / share).ln()
        };
        let entropy: f64 = edges.windows(2).map(term).sum();
        !self.is_constant()
            && ((TAU * E).sqrt() * mean_and_sd(&sorted).1).ln() - entropy > IRREGULAR_NEGENTROPY
    }

    /// For each row, how many rows are below it, and how many are not above it.
    pub fn ranks(&self) -> Vec<[u32; 2]> {
        let (order, mut ranks, mut below) = (order(&self.values), vec![[0; 2]; self.values.len()], 0);
        for run in self.runs() {
            let bounds = [below, below + run.len()];
            order[below..bounds[1]].iter().for_each(|row| ranks[*row as usize] = bounds.map(|n| n as u32));
            below = bounds[1];
        }
        ranks
    }

    /// For each row, how many distinct values are below it.
    pub fn classes(&self) -> Vec<u32> {
        let distinct = Vec::from_iter(self.runs().map(|run| run[0]));
        self.values.iter().map(|value| distinct.partition_point(|other| other < value) as u32).collect()
    }

    /// With mean 0 and standard deviation 1, and the logarithm of what it was divided by. A constant column
    /// is only centred.
    pub fn standardized(&self) -> (Vec<f64>, f64) {
        if self.is_constant() {
            return (vec![0.0; self.values.len()], 0.0);
        }
        // In this scale the squares neither overflow nor vanish.
        let scale = scale_for(self.values.iter(), 0);
        let mut scaled = Vec::from_iter(self.values.iter().map(|value| value * scale));
        let (mean, sd) = mean_and_sd(&scaled);
        scaled.iter_mut().for_each(|value| *value = (*value - mean) / sd);
        (scaled, sd.ln() - scale.ln())
    }
}

/// The places of `values`, from the least up. Of equal values the earlier comes first.
pub fn order(values: &[f64]) -> Vec<u32> {
    let mut entries = Vec::from_iter(values.iter().copied().zip(0u32..));
    entries.sort_by(|a, b| a.0.total_cmp(&b.0));
    entries.into_iter().map(|(_, place)| place).collect()
}

/// The standard normal's quantile at every half rank among so many rows.
pub struct NormalScores(Vec<f64>);

impl NormalScores {
    pub fn new(rows: usize) -> Self {
        Self(tabulate((0..=2 * rows).map(|half| half as f64 / (2 * rows) as f64), special::ndtri))
    }

    /// The score at the middle of these [ranks](Column::ranks).
    pub fn between(&self, [below, up_to]: [u32; 2]) -> f64 {
        self.0[below as usize + up_to as usize]
    }

    /// The column, made normal by a map that keeps its order and its ties.
    pub fn of(&self, column: &Column) -> Vec<f64> {
        column.ranks().into_iter().map(|ranks| self.between(ranks)).collect()
    }
}
