//! A fit by Adam alone: of a user's own guide, whose parameters may mean anything, or of a model with noise of
//! its own.
//!
//! A level objective does not show that Adam has arrived: it also crawls along a ridge, or in units that do not
//! suit its rate. So the guide's draws are shifted and stretched as the curvature suggests, to see if that gains.

use super::{Bar, FitConfig, FitError, FitState, adam, parameters::read_gradients};
use crate::{
    Key,
    vi::{
        Guide,
        algebra::{self, Matrix, Vector},
        model::{Density, Model},
        start::newton_step,
        verdict::Shortfall,
    },
};

/// The steps' worth of draws that the check takes.
const STEPS: usize = 16;
/// Adam's own noise, and the check's, may cost this many nats for each latent.
const NOISE: f64 = 0.01;

#[track_caller]
pub fn fit<G: Guide>(model: Model, guide: G, config: &FitConfig, bar: &Bar) -> Result<FitState<G>, FitError> {
    let mut state =
        adam::ascend(model, FitState { guide, history: Vec::new(), shortfall: None }, None, config, bar)?;
    if state.shortfall.is_none() {
        state.shortfall =
            stall(model, &state.guide, config, state.history.len() / (2 * adam::STEPS_PER_READ));
    }
    Ok(state)
}

#[track_caller]
fn stall(model: Model, guide: &impl Guide, config: &FitConfig, most_probes: usize) -> Option<Shortfall> {
    let (size, particles) = (guide.layout().size(), if guide.is_point() { 1 } else { config.particles });
    let count = if guide.is_point() { 1 } else { (STEPS * particles).max(256).next_multiple_of(particles) };
    let [key, fresh_key] = Key::new(config.seed).split();
    let (draws, _) = guide.draw(key, count);
    // A guide that cannot move each coordinate by itself, as an amortised one cannot, may rest where it does.
    let sum = Some(draws.clone().sum() / count as f64).filter(|sum| sum.is_tracked())?;
    let slopes = read_gradients(guide, &sum.backward());
    if slopes.iter().filter(|slope| (*slope - 1.0).abs() < 1e-3).count() < size {
        return None;
    }
    let mut density = Density::new(model, guide.layout(), algebra::placement(&draws), config.particles);
    density.has_jacobians = !guide.is_point();
    density.read_widely();
    let points = algebra::to_columns(draws);
    let (gradients, mean) = (density.at(&points).gradients, points.column_mean());
    let offsets = |points: &Matrix| Matrix::from_fn(size, count, |i, draw| points[(i, draw)] - mean[i]);
    let centred = offsets(&points);
    let mean_products = |other: &Matrix| algebra::row_dots(&centred, other) / count as f64;
    let sds = mean_products(&centred).map(|variance| if variance > 0.0 { variance.sqrt() } else { 1.0 });
    let shift = newton_step(&mut density, [&mean, &sds, &gradients.column_mean()], most_probes);
    // By Stein's identity, the best stretch makes each of these products −1.
    let can_stretch = !guide.is_point() && slopes.len() >= 2 * size;
    let stretch = mean_products(&gradients).map(|product| (-product).clamp(0.1, 10.0).powf(-0.5));

    // The changes are tried on other draws than those that suggested them, whose noise they have fitted.
    let (draws, log_q) = guide.valid().draw(fresh_key, count);
    let (offsets, log_q) = (offsets(&algebra::to_columns(draws)), algebra::to_columns(log_q).row_sum());
    let mut objective = |shift: &Vector, stretch: &Vector| {
        let moved =
            Matrix::from_fn(size, count, |i, draw| mean[i] + shift[i] + stretch[i] * offsets[(i, draw)]);
        let log_weights = Vector::from(density.at(&moved).values) - log_q.transpose();
        let steps =
            log_weights.as_slice().chunks(particles).map(|step| renyi(step, config.objective.order()));
        steps.sum::<f64>() * particles as f64 / count as f64 + stretch.map(f64::ln).sum()
    };
    let (none, same) = (Vector::zeros(size), Vector::repeat(size, 1.0));
    // These differ only if the model has noise of its own.
    let heights = Vector::from_fn(3, |_, _| objective(&none, &same));
    let least = config.tolerance + NOISE * size as f64 + 4.0 * (heights.max() - heights.min());
    let changes = [(shift.clone(), &same), (shift / 8.0, &same), (none.clone(), &stretch)];
    changes.into_iter().take(2 + usize::from(can_stretch)).find_map(|(shift, stretch)| {
        let gain = objective(&shift, stretch) - heights.mean();
        (gain > least)
            .then(|| Shortfall::Stalled((shift.component_div(&sds) + stretch.map(f64::ln)).iamax(), gain))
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
