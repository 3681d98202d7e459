//! How many rows a fit reads at once, for a model with minibatches.

use crate::Key;

/// A large batch has this many rows, or twice as many as there are latents, if its work allows.
const LARGE: usize = 1 << 13;
/// Work is counted in rows times the latents that one row touches. This is the most for the large batch of a start.
const SAMPLE_WORK: usize = 1 << 23;
/// This much work takes about as long as one element of a term.
const WORK_PER_ELEMENT: usize = 16;

/// Which rows a minibatch takes. Their terms are always scaled up to stand for all of them.
#[derive(Clone, Copy, Debug)]
pub enum BatchRows {
    /// At random: this many times as many as the model asks for, and at least one.
    Random(f64),
    /// One of `count` runs with the same weight, whose mean is exactly the whole. `count` is a power of 2.
    Piece { index: usize, count: usize },
}

impl BatchRows {
    pub const ASKED: Self = Self::Random(1.0);
    pub const ALL: Self = Self::Piece { index: 0, count: 1 };
}

/// The arguments of a minibatch that leaves rows out.
#[derive(Clone, Copy, Debug)]
pub struct Batch {
    pub rows: usize,
    pub size: usize,
}

pub struct Batches {
    pub batch: Batch,
    latents: usize,
    /// How many of them one row touches.
    pub touched: usize,
    /// A step's batch, over what the model asks for.
    pub growth: f64,
}

impl Batches {
    pub fn new(batch: Batch, latents: usize) -> Self {
        Self { batch, latents, touched: latents, growth: 1.0 }
    }

    /// The rows that this much work allows, over what the model asks for. A call handles every latent anyway.
    pub fn growth_for(&self, work: usize) -> f64 {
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
        let rows = batches.map_or(BatchRows::ALL, |batches| BatchRows::Random(batches.sample_growth()));
        vec![(Key::new(0), rows)]
    }

    /// The steps that read as many rows as there are.
    pub fn steps_per_pass(&self) -> f64 {
        self.batch.rows as f64 / (self.batch.size as f64 * self.growth)
    }
}
