//! Adam's learning rate at each of its steps, and when to stop.
//!
//! Stopping as soon as the objective is level would leave the guide with the noise of a high learning rate.
//! So a level objective only hastens the rest of the rate's fall.

use super::FitConfig;

/// The fewest steps before the objective can be called level, and the fewest for the fall after that.
const LEAST_STEPS: usize = 500;

pub struct Schedule<'a> {
    config: &'a FitConfig,
    steps: usize,
    next_look: usize,
    /// The step at which the objective was found level.
    level_at: Option<usize>,
    pub end: usize,
}

impl<'a> Schedule<'a> {
    pub fn new(config: &'a FitConfig, steps: usize) -> Self {
        Self { config, steps, next_look: LEAST_STEPS, level_at: None, end: steps }
    }

    pub fn learning_rate(&self, step: usize) -> f64 {
        let FitConfig { learning_rate: first, final_learning_rate: last, .. } = *self.config;
        let turn = self.level_at.unwrap_or(0);
        let before = turn as f64 / self.steps as f64;
        let fallen = before + (1.0 - before) * (step - turn) as f64 / (self.end - turn) as f64;
        first * (last / first).powf(fallen)
    }

    /// Takes the objective at every step so far.
    pub fn review(&mut self, history: &[f64]) {
        let step = history.len();
        if !self.config.early_stop || self.level_at.is_some() || step < self.next_look {
            return;
        }
        self.next_look = step + (step / 20).max(100);
        // Noise counts against stopping, since it could hide a rise.
        if rise(history).is_some_and(|(rise, error)| rise + error < self.config.tolerance) {
            self.level_at = Some(step);
            self.end = self.end.min(step + (step / 2).max(LEAST_STEPS));
        }
    }

    /// At the end, noise counts the other way: only a clear rise is reported.
    pub fn has_converged(&self, history: &[f64]) -> bool {
        let is_level = |(rise, error): (f64, f64)| rise < self.config.tolerance + 3.0 * error;
        self.level_at.is_some() || rise(history).is_some_and(is_level)
    }
}

/// How much the last quarter's mean is above that of the quarter before, and the standard error of that.
fn rise(history: &[f64]) -> Option<(f64, f64)> {
    let length = history.len() / 4;
    if length < 10 {
        return None;
    }
    let (earlier, later) = history[history.len() - 2 * length..].split_at(length);
    let mean = |values: &[f64]| values.iter().sum::<f64>() / length as f64;
    // Differences of neighbours measure the noise without the trend.
    let variance = |values: &[f64]| {
        values.windows(2).map(|pair| (pair[1] - pair[0]).powi(2)).sum::<f64>() / (2 * (length - 1)) as f64
    };
    Some((mean(later) - mean(earlier), ((variance(earlier) + variance(later)) / length as f64).sqrt()))
}
