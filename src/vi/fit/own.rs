//! The fit of a user's own guide, whose parameters may mean anything.
//!
//! A level objective does not show that Adam has arrived: it also crawls along a ridge, or in units that do not
//! suit its rate. So the guide's draws are shifted and stretched as the curvature suggests, to see if that gains.

use super::{Bar, FitConfig, FitError, Progress, adam, parameters::read_gradients, verdict::Shortfall};
use crate::{
    Key,
    vi::{
        Guide,
        algebra::{self, Matrix, Vector},
        guide::placement,
        model::{Density, Model},
        start::newton_step,
    },
};

/// The steps' worth of draws that the check takes.
const STEPS: usize = 16;
/// Adam's own noise, and the check's, may cost this many nats for each latent.
const NOISE: f64 = 0.01;

#[track_caller]
pub fn fit<G: Guide>(model: Model, guide: G, config: &FitConfig, bar: &Bar) -> Result<Progress<G>, FitError> {
    assert!(
        config.starts.is_none(),
        "fit: `with_start` serves the built-in guides, with no frozen parameter: set this guide's parameters yourself"
    );
    let mut progress =
        adam::ascend(model, Progress { guide, history: Vec::new(), shortfall: None }, None, config, bar)?;
    if progress.shortfall.is_none() {
        progress.shortfall =
            stall(model, &progress.guide, config, progress.history.len() / (2 * adam::STEPS_PER_READ));
    }
    Ok(progress)
}

#[track_caller]
fn stall(model: Model, guide: &impl Guide, config: &FitConfig, most_probes: usize) -> Option<Shortfall> {
    let (size, particles) = (guide.layout().size(), if guide.is_point() { 1 } else { config.particles });
    let count = if guide.is_point() { 1 } else { (STEPS * particles).max(256).next_multiple_of(particles) };
    let [key] = Key::new(config.seed).split();
    let (draws, log_q) = guide.draw(key, count);
    // A guide that cannot move each coordinate by itself, as an amortised one cannot, may rest where it does.
    let sum = Some(draws.clone().sum() / count as f64).filter(|sum| sum.is_tracked())?;
    let slopes = read_gradients(guide, &sum.backward());
    if slopes.iter().filter(|slope| (*slope - 1.0).abs() < 1e-3).count() < size {
        return None;
    }
    let mut density = Density::new(model, guide.layout(), placement(&draws), config.particles);
    density.has_jacobians = !guide.is_point();
    density.read_widely();
    let (points, log_q) = (algebra::to_columns(draws), algebra::to_columns(log_q).row_sum());
    let (found, mean) = (density.at(&points), points.column_mean());
    let offsets = Matrix::from_fn(size, count, |i, draw| points[(i, draw)] - mean[i]);
    let sds = algebra::row_dots(&offsets, &offsets)
        .map(|sum| if sum > 0.0 { (sum / count as f64).sqrt() } else { 1.0 });

    let order = config.objective.order();
    let objective = |values: Vec<f64>| {
        let log_weights = Vec::from_iter(values.into_iter().zip(&log_q).map(|(log_p, log_q)| log_p - log_q));
        log_weights.chunks(particles).map(|step| renyi(step, order)).sum::<f64>() * particles as f64
            / count as f64
    };
    let shift = newton_step(&mut density, [&mean, &sds, &found.gradients.column_mean()], most_probes);
    // By Stein's identity, the best stretch of a normal makes each of these −1.
    let products = algebra::row_dots(&offsets, &found.gradients) / count as f64;
    let can_stretch = !guide.is_point() && slopes.len() >= 2 * size;
    let stretch =
        products.map(|product| if can_stretch { (-product).clamp(0.1, 10.0).powf(-0.5) } else { 1.0 });
    let (height, none) = (objective(found.values), Vector::zeros(size));
    let changes = [(&shift, stretch.map(|_| 1.0)), (&(&shift / 8.0), stretch.map(|_| 1.0)), (&none, stretch)];
    changes.into_iter().find_map(|(shift, stretch)| {
        let moved =
            Matrix::from_fn(size, count, |i, draw| mean[i] + shift[i] + stretch[i] * offsets[(i, draw)]);
        let log_stretch = stretch.map(f64::ln);
        let gain = objective(density.at(&moved).values) + log_stretch.sum() - height;
        let place = (shift.component_div(&sds) + log_stretch).iamax();
        (gain > config.tolerance + NOISE * size as f64).then_some(Shortfall::Stalled(place, gain))
    })
}

fn renyi(log_weights: &[f64], order: f64) -> f64 {
    let (count, power) = (log_weights.len() as f64, 1.0 - order);
    if power == 0.0 {
        return log_weights.iter().sum::<f64>() / count;
    }
    let peak = log_weights.iter().map(|x| x * power).fold(f64::NEG_INFINITY, f64::max);
    (peak + (log_weights.iter().map(|x| (x * power - peak).exp()).sum::<f64>() / count).ln()) / power
}
