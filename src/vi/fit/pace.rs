//! How long a natural-gradient step may be.

use crate::vi::{
    algebra::Vector,
    gaussian::{Gaussian, GradientMoments, GuideStep},
    start::Metric,
};
use std::collections::VecDeque;

/// A whole step overshoots where a location and a scale pull on each other.
const FIRST_RATE: f64 = 0.6;
/// One wild draw must not undo many rounds, so no step is more than this many times as long as the median of
/// the last few.
const WILD: f64 = 8.0;
const REMEMBERED: usize = 9;
/// The time between jumps, in which all but the slow directions settle.
const STRETCH: f64 = 1.5;
const MOST_MOMENTUM: f64 = 0.9;

pub struct Pace {
    rate: f64,
    /// What the rate recovers to.
    highest: f64,
    /// The length of the last step of the location, in standard deviations.
    distance: f64,
    sizes: VecDeque<f64>,
}

impl Pace {
    pub fn new() -> Self {
        Self { rate: FIRST_RATE, highest: FIRST_RATE, distance: 0.0, sizes: VecDeque::new() }
    }

    pub fn step(&self, from: &Gaussian, slopes: &GradientMoments, metric: &mut Metric) -> GuideStep {
        let rate = self.rate * from.steady_rate(slopes.pairs);
        let reach =
            (2.0 + (from.size() as f64).sqrt() / 2.0).max(3.0 * self.distance) * self.rate / self.highest;
        let step = from.stepped(slopes, metric, rate, reach);
        let mut sizes = Vec::from_iter(self.sizes.iter().copied());
        sizes.sort_by(f64::total_cmp);
        match sizes.get(sizes.len() / 2).map(|median| WILD.powi(2) * median.max(0.01)) {
            Some(most) if step.size > most => GuideStep {
                size: most,
                rate,
                ..from.stepped(slopes, metric, rate * (most / step.size).sqrt(), reach)
            },
            _ => step,
        }
    }

    pub fn keep(&mut self, step: &GuideStep) {
        (self.rate, self.distance) = (self.highest.min(1.5 * self.rate), step.distance);
        self.sizes.push_front(step.size);
        self.sizes.truncate(REMEMBERED);
    }

    pub fn undo(&mut self) {
        self.rate /= 3.0;
    }

    pub fn halve(&mut self) {
        self.highest /= 2.0;
        self.rate = self.rate.min(self.highest);
    }
}

/// Nesterov's momentum over stretches of steps, with restarts (O'Donoghue and Candès, 2015).
///
/// Natural gradients crawl as EM does where a hierarchy's scale and its members' spreads must change together.
/// Momentum in every step would add up their noise too.
#[derive(Default)]
pub struct Momentum {
    time: f64,
    /// Where the last stretch ended, and where the jump from there led.
    last: Option<[Gaussian; 2]>,
    /// The coordinate that moved most in the last stretch, and its move.
    lead: (usize, f64),
    streak: f64,
}

impl Momentum {
    /// Counts a step that led to `guide`, and at the end of a stretch moves that on. `units` are those of
    /// [`Gaussian::change_to`].
    pub fn carry(&mut self, guide: &mut Gaussian, rate: f64, units: &Vector) {
        self.time += rate;
        if self.time < STRETCH {
            return;
        }
        let end = guide.clone();
        if let Some([before, begun]) = &self.last {
            // Noise takes its greatest move back, and a slow direction goes on with it.
            let goes_on = begun.change_to(&end, units)[self.lead.0] * self.lead.1 > 0.0;
            let moves = before.change_to(&end, units);
            self.lead = (moves.iamax(), moves[moves.iamax()]);
            self.streak = if goes_on { self.streak + 1.0 } else { 0.0 };
            if self.streak > 1.0 {
                guide.blend(before, -MOST_MOMENTUM.min(self.streak / (self.streak + 2.0)));
            }
        }
        if guide.scales().is_some_and(|scales| scales.min() <= 0.0) {
            guide.clone_from(&end);
        }
        (self.time, self.last) = (0.0, Some([end, guide.clone()]));
    }
}
