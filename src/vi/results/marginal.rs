//! The draws of one element, and their moments.

use super::Draws;
use rayon::prelude::*;
use std::f64::consts::TAU;

const LEVELS: [f64; 3] = [0.05, 0.5, 0.95];
/// Draws on a circle whose mean vector is shorter than this have no direction.
const LEAST_RESULTANT: f64 = 0.05;

pub struct Marginal {
    pub name: String,
    /// Those on a circle are within half a turn of their mean direction, so that they lie together.
    pub draws: Vec<f64>,
    circle: Option<[f64; 2]>,
}

impl Draws {
    /// One result for each element, in the model's order.
    pub(crate) fn each_marginal<T: Send>(&self, of: impl Fn(Marginal) -> T + Sync) -> Vec<T> {
        let mut results = Vec::new();
        for values in &self.values {
            let (all, names) = (values.read(), Vec::from_iter(values.labels()));
            let (width, circle) = (names.len(), values.circle);
            results.par_extend(names.into_par_iter().enumerate().map(|(element, name)| {
                of(Marginal::new(name, all.iter().copied().skip(element).step_by(width).collect(), circle))
            }));
        }
        results
    }
}

/// `x`, moved by whole turns to lie nearest to `centre`.
fn near(x: f64, centre: f64, turn: f64) -> f64 {
    x - turn * ((x - centre) / turn).round()
}

/// Interpolated linearly, as NumPy does.
pub fn quantile(sorted: &[f64], level: f64) -> f64 {
    let place = level * (sorted.len() - 1) as f64;
    let [low, high] = [place.floor(), place.ceil()].map(|place| sorted[place as usize]);
    if low == high { low } else { low + (high - low) * place.fract() }
}

impl Marginal {
    fn new(name: String, mut draws: Vec<f64>, circle: Option<[f64; 2]>) -> Self {
        if let Some([low, high]) = circle {
            let (turn, count) = (high - low, draws.len() as f64);
            let mean =
                |of: fn(f64) -> f64| draws.iter().map(|x| of((x - low) / turn * TAU)).sum::<f64>() / count;
            let (sin, cos) = (mean(f64::sin), mean(f64::cos));
            if sin.hypot(cos) > LEAST_RESULTANT {
                let centre = low + turn * (sin.atan2(cos) / TAU).rem_euclid(1.0);
                draws.iter_mut().for_each(|x| *x = near(*x, centre, turn));
            }
        }
        Self { name, draws, circle }
    }

    /// The mean, the standard deviation and the quantiles. On a circle, each is back inside the interval.
    pub fn moments(&self) -> (f64, f64, [f64; 3]) {
        let mut sorted = self.draws.clone();
        sorted.sort_by(f64::total_cmp);
        let count = sorted.len() as f64;
        let mean = sorted.iter().sum::<f64>() / count;
        let sd = (sorted.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / (count - 1.0).max(1.0)).sqrt();
        let inside = |x: f64| self.circle.map_or(x, |[low, high]| near(x, low.midpoint(high), high - low));
        (inside(mean), sd, LEVELS.map(|level| inside(quantile(&sorted, level))))
    }
}
