//! How a density reads a model with minibatches: how many rows at once, and when its anchor moves.

use super::{Anchor, BatchRows, Batches, Density};
use crate::{
    Key,
    vi::algebra::{self, Matrix, Vector},
};

/// The anchor follows the guide to within this many standard deviations.
const RANGE: f64 = 0.5;
/// Its passes over the data cost at most this many times as much as the steps between them.
const MOST_COST: f64 = 8.0;
/// The most work, in the units of [`Batches`], for all that a start reads at once, and for a step's batch that has grown.
const WIDE_WORK: usize = 1 << 24;
const STEP_WORK: usize = 1 << 17;
const MOST_PARTS: usize = 16;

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

    /// Makes [`Self::at`] exact, for this many points at once. In `f32`, the total of a million terms would be a tenth of a
    /// nat coarse, and a sampler compares totals.
    #[cfg(feature = "mcmc")]
    pub fn read_exactly(&mut self, points: usize) {
        (self.parts, self.is_wide, self.particles) = (self.pieces(), true, points);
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

    /// Moves the anchor to `loc`, if that is far off in these units and has been for enough steps. It returns
    /// whether it did.
    #[track_caller]
    pub fn follow(&mut self, loc: &Vector, units: &Vector, steps: usize) -> bool {
        let Some(batches) = &self.batches else { return false };
        let is_due = MOST_COST * (steps * self.particles) as f64 >= batches.steps_per_pass();
        let is_far = |anchor: &Anchor| (loc - &anchor.at).component_div(units).amax() > RANGE;
        let moves = self.anchor.as_ref().is_none_or(|anchor| is_due && is_far(anchor));
        if moves {
            self.anchor_at(loc);
        }
        moves
    }

    /// Reads all of the data, if there are minibatches. It does not wait for the device.
    #[track_caller]
    pub fn anchor_at(&mut self, at: &Vector) {
        if self.batches.is_none() {
            return;
        }
        let (point, pieces) =
            (algebra::to_tensor(at.as_slice(), [1, at.len()], &self.placement), self.pieces());
        let share = 1.0 / pieces.len() as f64;
        let results = pieces
            .into_iter()
            .map(|(key, rows)| self.differentiate(point.clone().detach(), key, rows, false));
        let sums = results.reduce(|[a, b], [c, d]| [a + c, b + d]).expect("there is a piece");
        let exact = sums.map(|sum| sum * share);
        self.anchor = Some(Anchor { at: at.clone(), layout: self.layout.clone(), point, exact });
    }
}
