//! The model at several steps' draws from one guide.

use crate::{
    Key,
    backend::portable,
    vi::{
        algebra::{Matrix, Vector},
        gaussian::{Gaussian, GradientMoments, MirroredDraws, Spread},
        model::{Density, Evaluation},
        start::{Metric, rounding},
    },
};
use std::ops::Range;

/// Where reading is free, the steps of a round are taken in groups whose draws hold about this many numbers.
const NUMBERS: usize = 1 << 20;
/// The steps' worth of draws by which two guides are compared.
const STEPS_AT_REST: usize = 4;
/// The draws that are kept to explain a failure.
const MOST_FAILURES: usize = 4;

pub struct Round {
    pub slopes: GradientMoments,
    /// The mean of each pair's log-weights, if the model is finite at both.
    log_weights: Vec<Option<f64>>,
    pairs_per_step: usize,
    /// The numbers of draws where the density or its gradient is NaN or +∞, and where the density is 0.
    pub failing: [usize; 2],
    pub failures: Vec<Vector>,
}

impl Round {
    /// `metric` knows the directions whose noise can be cancelled.
    #[track_caller]
    pub fn of_steps(
        density: &mut Density,
        (guide, metric): (&Gaussian, &Metric),
        steps: Range<usize>,
        key: &Key,
    ) -> Self {
        let mut round = Self::empty(guide, density.particles);
        let together = match portable::is_asynchronous(&density.placement.device) {
            true => steps.len(),
            false => (NUMBERS / (2 * round.pairs_per_step * guide.size())).max(1),
        };
        for first in steps.clone().step_by(together) {
            let (group, [draw_key, batch_key]) =
                (first..steps.end.min(first + together), key.fold_in(first as u64).split());
            let draws = guide.draw(draw_key, round.pairs_per_step * group.len());
            let (even, odd, failed) =
                round.score(guide, &draws, |points| density.in_steps(points, group, &batch_key));
            round.slopes.add(guide, &draws, (even, odd), &failed, metric);
        }
        round
    }

    /// A guide's ELBO, on the data that a start reads.
    #[track_caller]
    pub fn elbo_at_rest(density: &mut Density, guide: &Gaussian, key: &Key) -> f64 {
        let mut round = Self::empty(guide, density.particles);
        let draws = guide.draw(key.clone(), round.pairs_per_step * STEPS_AT_REST);
        round.score(guide, &draws, |points| density.at(points));
        if round.is_sound() { round.elbo() } else { f64::NEG_INFINITY }
    }

    fn empty(guide: &Gaussian, particles: usize) -> Self {
        let particles = if let Spread::Point = guide.spread { 1 } else { particles };
        let pairs_per_step = particles.next_multiple_of(guide.draws_together()) / 2;
        let (slopes, log_weights) = (GradientMoments::new(guide.size()), Vec::new());
        Self { slopes, log_weights, pairs_per_step, failing: [0; 2], failures: Vec::new() }
    }

    /// Keeps the draws' log-weights. It returns the sum of the pairs' mean gradients, half of each pair's
    /// difference, and the pairs that failed, which count for nothing.
    fn score(
        &mut self,
        guide: &Gaussian,
        draws: &MirroredDraws,
        evaluate: impl FnOnce(&Matrix) -> Evaluation,
    ) -> (Vector, Matrix, Vec<usize>) {
        let (size, pairs) = draws.offsets.shape();
        let mut points = Vec::with_capacity(2 * size * pairs);
        for offset in draws.offsets.as_slice().chunks(size) {
            for sign in [1.0, -1.0] {
                points
                    .extend(guide.loc.as_slice().iter().zip(offset).map(|(loc, offset)| loc + sign * offset));
            }
        }
        let points = Matrix::from_vec(size, 2 * pairs, points);
        let found = evaluate(&points);
        let (mut even, mut odd, mut failed) = (Vector::zeros(size), Matrix::zeros(size, pairs), Vec::new());
        for (pair, log_density) in draws.log_densities.iter().enumerate() {
            let both = [2 * pair, 2 * pair + 1];
            for draw in both.into_iter().filter(|draw| !found.is_finite(*draw)) {
                self.failing[usize::from(found.values[draw] == f64::NEG_INFINITY)] += 1;
                self.failures
                    .extend((self.failures.len() < MOST_FAILURES).then(|| points.column(draw).into()));
                failed.push(pair);
            }
            if failed.last() == Some(&pair) {
                self.log_weights.push(None);
                continue;
            }
            let [plus, minus] = both.map(|draw| found.gradients.column(draw));
            even.zip_zip_apply(&plus, &minus, |sum, plus, minus| *sum += (plus + minus) / 2.0);
            odd.column_mut(pair).zip_zip_apply(&plus, &minus, |x, plus, minus| *x = (plus - minus) / 2.0);
            self.log_weights
                .push(Some(both.map(|draw| found.values[draw] / 2.0).iter().sum::<f64>() - log_density));
        }
        (even, odd, failed)
    }

    pub fn draws(&self) -> usize {
        2 * self.log_weights.len()
    }

    fn quartiles(&self) -> [f64; 3] {
        let mut sorted = Vec::from_iter(self.log_weights.iter().flatten().copied());
        sorted.sort_by(f64::total_cmp);
        [1, 2, 3].map(|quarter| sorted.get(sorted.len() * quarter / 4).copied().unwrap_or(f64::NEG_INFINITY))
    }

    /// The objective's estimate at each step. The median stands for a pair that failed.
    pub fn objective(&self) -> impl Iterator<Item = f64> + Clone {
        let [_, median, _] = self.quartiles();
        let mean = move |step: &[Option<f64>]| {
            step.iter().map(|x| x.unwrap_or(median)).sum::<f64>() / step.len() as f64
        };
        self.log_weights.chunks(self.pairs_per_step).map(mean)
    }

    pub fn elbo(&self) -> f64 {
        self.objective().sum::<f64>() * self.pairs_per_step as f64 / self.log_weights.len() as f64
    }

    fn is_sound(&self) -> bool {
        10 * self.failing.iter().sum::<usize>() < self.draws() && self.elbo().is_finite()
    }

    /// Whether the guide is clearly worse than at the round `before`. Medians ignore the odd wild draw.
    pub fn has_fallen(&self, before: &Self, epsilon: f64) -> bool {
        let [low, median, high] = before.quartiles();
        !self.is_sound()
            || self.quartiles()[1] < median - 1.0 - 2.0 * (high - low) - rounding(median, epsilon)
    }
}
