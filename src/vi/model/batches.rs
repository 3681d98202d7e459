//! How many rows a fit reads at once, for a model with minibatches.

use super::{
    Density,
    minibatch::{Batch, BatchRows},
};
use crate::{
    Key,
    vi::algebra::{Matrix, Vector},
};

/// A large batch has this many rows, or twice as many as there are latents, if its work allows.
const LARGE: usize = 1 << 13;
/// Work is counted in rows times the latents that one row touches. This is the most for the large batch of a
/// start, for all that a start reads at once, and for a step's batch that has grown.
const SAMPLE_WORK: usize = 1 << 23;
const WIDE_WORK: usize = 1 << 24;
const STEP_WORK: usize = 1 << 17;
const MOST_PARTS: usize = 16;
/// This much work takes about as long as one element of a term.
const WORK_PER_ELEMENT: usize = 16;

pub struct Batches {
    batch: Batch,
    latents: usize,
    /// How many of them one row touches.
    touched: usize,
    /// A step's batch, over what the model asks for.
    pub growth: f64,
}

impl Batches {
    pub fn new(batch: Batch, latents: usize) -> Self {
        Self { batch, latents, touched: latents, growth: 1.0 }
    }

    /// The rows that this much work allows, over what the model asks for. A call handles every latent anyway.
    fn growth_for(&self, work: usize) -> f64 {
        let Batch { rows, size } = self.batch;
        let affordable = (work.max(4 * self.latents) / self.touched).min(LARGE.max(2 * self.latents));
        affordable.clamp(size, rows) as f64 / size as f64
    }

    /// The elements of terms that take as long as a batch of this growth.
    pub fn cost(&self, growth: f64) -> usize {
        (self.batch.size as f64 * growth) as usize * self.touched.div_ceil(WORK_PER_ELEMENT)
    }

    pub fn sample_growth(&self) -> f64 {
        self.growth_for(SAMPLE_WORK)
    }

    /// One large batch, always the same.
    pub fn sample(batches: Option<&Self>) -> Vec<(Key, BatchRows)> {
        vec![(
            Key::new(0),
            batches.map_or(BatchRows::ALL, |batches| BatchRows::Random(batches.sample_growth())),
        )]
    }

    /// The steps that read as many rows as there are.
    pub fn steps_per_pass(&self) -> f64 {
        self.batch.rows as f64 / (self.batch.size as f64 * self.growth)
    }
}

impl Density<'_, '_> {
    /// Finds how many latents a row touches, from the gradients of two single rows at this point.
    #[track_caller]
    pub fn weigh_rows(&mut self, point: Vector) {
        if self.batches.is_none() {
            return;
        }
        let jobs =
            (0..2).map(|i| (i..i + 1, Key::new(i as u64), BatchRows::Random(f64::MIN_POSITIVE))).collect();
        let gradients =
            self.evaluate(&Matrix::from_columns(&[point.clone(), point]), jobs, 1.0, false).gradients;
        let touched = gradients.row_iter().filter(|both| both[0] != both[1]).count();
        self.batches.iter_mut().for_each(|batches| batches.touched = touched.max(1));
        self.parts = Batches::sample(self.batches.as_ref());
    }

    /// Makes [`Self::at`] read all of the data, or a great deal of it.
    pub fn read_widely(&mut self) {
        self.parts = self.pieces();
        let Some(batches) = &self.batches else { return };
        let growth = batches.sample_growth();
        let work = batches.batch.size as f64 * growth * batches.touched as f64;
        let most = ((WIDE_WORK as f64 / work) as usize).clamp(1, MOST_PARTS);
        if self.parts.len() > most {
            self.parts = (0..most).map(|part| (Key::new(part as u64), BatchRows::Random(growth))).collect();
        }
    }

    pub fn reads_everything(&self) -> bool {
        matches!(self.parts[0].1, BatchRows::Piece { .. })
    }

    /// Parts whose mean is all of the data.
    pub(super) fn pieces(&self) -> Vec<(Key, BatchRows)> {
        let of_samples = |batches: &Batches| {
            batches.batch.rows as f64 / batches.batch.size as f64 / batches.sample_growth()
        };
        let count = (self.batches.as_ref().map_or(1.0, of_samples).ceil() as usize).next_power_of_two();
        (0..count).map(|index| (Key::new(0), BatchRows::Piece { index, count })).collect()
    }

    /// Gives each step more rows, if that costs little, and returns whether it did. An anchor cannot cancel the
    /// noise in the spread of a latent that few rows touch.
    pub fn grow_batches(&mut self) -> bool {
        self.batches.as_mut().is_some_and(|batches| {
            let before = batches.growth;
            batches.growth = (4.0 * before).min(batches.growth_for(STEP_WORK));
            batches.growth > before
        })
    }
}
