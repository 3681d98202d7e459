//! The stages of a built-in guide's fit.

use super::{Bar, FitConfig, FitError, FitState, adam, natural, opening::Opening, own, round::Round};
use crate::{
    Key,
    formula::Placement,
    vi::{
        Guide, Objective, Trace,
        algebra::{self, Matrix, Vector},
        gaussian::{Gaussian, Spread},
        model::{Density, Fault, Model},
        verdict::Shortfall,
    },
};
use burn::prelude::*;

/// A fit holds about ten copies of a full-rank guide's matrix in `f64`: 5 GiB at this size.
const MOST_FULL_RANK: usize = 1 << 13;
/// Beyond this many latents, Adam's rates for a full-rank guide or a flow fall in proportion.
const FULL_RATE: usize = 12;
/// Where draws are too noisy for rounds, Adam's rates are this many times as high. A network's ELBO has many shallow
/// peaks, and steps of half a standard deviation leave the poor ones.
const ROUGH_RATE: f64 = 10.0;
/// From a good start, Adam's gains are too small to see in fewer steps than this.
const LEAST_ADAM_STEPS: usize = 150;
/// The steps' worth of draws by which two guides are compared.
const STEPS_COMPARED: u64 = 40;
/// In nats.
const NEGLIGIBLE: f64 = 0.01;

#[track_caller]
pub fn fit<G: Guide>(
    model: Model,
    guide: G,
    given: Gaussian,
    placement: Placement,
    config: &FitConfig,
    bar: &Bar,
) -> Result<FitState<G>, FitError> {
    let (size, is_full_rank) = (given.size(), matches!(given.spread, Spread::Triangular(_)));
    assert!(
        size <= MOST_FULL_RANK || !is_full_rank,
        "fit: a full-rank guide or a flow may have {MOST_FULL_RANK} latents, and this has {size}: use \
         `AutoLowRankMultivariateNormal::with_rank`, or `AutoNormal`"
    );
    let mut density = Density::new(model, guide.layout(), placement, config.particles);
    // A line search needs the same density at every call.
    if density.is_noisy(&given.loc, &given.first_scales()) {
        let named = config.starts.clone().unwrap_or_default();
        let loc = density.with_named(given.loc, &named);
        return own::fit(density.model, guide.with_gaussian(&Gaussian { loc, ..given }), config, bar);
    }
    let (straight, is_score) = (guide.straightened(), config.objective == Objective::ScoreFunction);
    let needs_adam = !guide.is_point() && (straight.is_some() || is_score || config.objective.order() != 1.0);
    let steps = match (needs_adam, is_score) {
        (false, _) => config.steps,
        (true, false) => config.steps / 4,
        // A model for the score function may have no gradients worth following.
        (true, true) => 0,
    };
    let FitState { guide: gaussian, history, shortfall } =
        fit_gaussian(&mut density, given, (config, steps), bar)
            .map_err(|fault| FitError::new(fault, guide.clone().into_record(), Vec::new()))?;
    let fitted = straight.unwrap_or_else(|| guide.clone()).with_gaussian(&gaussian);

    // Where draws are very noisy, as in a neural network, Adam's many small steps get further than rounds do.
    let is_rough = matches!(shortfall, Some(Shortfall::Noisy)) && history.len() < steps;
    let is_hopeless = shortfall.is_some_and(Shortfall::is_final) && !is_score;
    let state = FitState { guide: fitted, history, shortfall };
    if is_hopeless || !(needs_adam || is_rough) {
        return Ok(state);
    }
    // Adam moves every entry of a matrix by about its rate, and a row of them adds up.
    let share = if is_full_rank { (FULL_RATE as f64 / size as f64).min(1.0) } else { 1.0 };
    let (factor, mut config) = (if needs_adam { share } else { share * ROUGH_RATE }, config.clone());
    config.learning_rate *= factor;
    config.final_learning_rate *= factor;
    // Far from linear, an anchor that stays put adds more noise than it cancels.
    match is_rough {
        true => density.anchor = None,
        false => density.anchor_at(&gaussian.loc),
    }
    match refine(density, state.clone(), guide, config, bar) {
        Ok(end) => Ok(FitState { shortfall: shortfall.filter(|_| is_rough).or(end.shortfall), ..end }),
        // Such long steps may overflow a model that the rounds found finite.
        Err(_) if !needs_adam => Ok(state),
        Err(error) => Err(error),
    }
}

/// The start, and the natural-gradient steps.
#[track_caller]
fn fit_gaussian(
    density: &mut Density,
    given: Gaussian,
    (config, steps): (&FitConfig, usize),
    bar: &Bar,
) -> Result<FitState<Gaussian>, Fault> {
    let [start_key, key] = Key::new(config.seed).split();
    let Opening { guide: start, metric, shortfall } = Opening::new(density, given, config, start_key)?;
    if shortfall.is_some_and(Shortfall::is_final) {
        let history = Vec::from_iter((steps > 0).then(|| Round::elbo_at_rest(density, &start, &key)));
        return Ok(FitState { guide: start, history, shortfall });
    }
    // Only a full-rank guide's steps can follow a ridge to an end that the start has not reached.
    let is_blind = !matches!(start.spread, Spread::Triangular(_));
    let mut state = natural::ascend(density, (start.clone(), metric), (config, steps), &key, bar)?;
    state.shortfall = state.shortfall.or(shortfall.filter(|_| is_blind));

    if !matches!(state.guide.spread, Spread::Point) {
        let rounded = state.guide.rounded_place(density.placement.epsilon());
        state.shortfall = rounded.map(Shortfall::Rounded).or(state.shortfall);
        return Ok(state);
    }
    // At a kink, as under a Laplace prior, steps circle the mode that the climb has already found.
    let heights = density.at(&Matrix::from_columns(&[start.loc.clone(), state.guide.loc.clone()])).values;
    let guide = if heights[0] > heights[1] && density.reads_everything() { start } else { state.guide };
    let shortfall = state.shortfall.map(|own| if own.is_final() { own } else { Shortfall::Restless });
    Ok(FitState { guide, shortfall, ..state })
}

/// Adam's steps, from the guide of `state` or from the one that was `given`.
#[track_caller]
fn refine<G: Guide>(
    Density { model, anchor, placement, layout, .. }: Density,
    mut state: FitState<G>,
    given: G,
    mut config: FitConfig,
    bar: &Bar,
) -> Result<FitState<G>, FitError> {
    // A closed-form KL needs the guide in the model's own coordinates.
    if config.objective == Objective::AnalyticKl {
        config.objective = Objective::Elbo;
    }
    let model = &mut |t: &mut Trace| {
        // Adam's guide is in other units, so it cannot tell where an angle lies.
        t.0.centres = layout.centres(&placement);
        match &anchor {
            Some(anchor) => anchor.steady(model, t),
            None => model(t),
        }
    };
    if config.starts.is_none() {
        let [gain, error] = compare(model, [&state.guide, &given], &config);
        if gain > error {
            state.guide = given;
        }
    }
    let (start, first) = (state.guide.clone(), state.history.len());
    let mut end = adam::ascend(model, state, Some(&placement), &config, bar)?;
    // Where the start was already the best, Adam has only added noise.
    let [gain, error] = compare(model, [&start, &end.guide], &config);
    if gain < -error || gain.max(error) < NEGLIGIBLE {
        end.guide = start;
    }
    end.shortfall =
        end.shortfall.or((end.history.len() < first + LEAST_ADAM_STEPS).then_some(Shortfall::Moving(None)));
    Ok(end)
}

/// How much higher the second guide's objective is, at the same noise, and the standard error of that.
#[track_caller]
fn compare<G: Guide>(model: Model, guides: [&G; 2], config: &FitConfig) -> [f64; 2] {
    let gains = (0..STEPS_COMPARED).map(|step| {
        let key = Key::new(config.seed).fold_in(!step);
        let [first, second] = guides.map(|guide| {
            config.objective.explained(model, &guide.valid(), key.clone(), config.particles).bound
        });
        second.without_autodiff() - first.without_autodiff()
    });
    let gains = Vector::from(algebra::read(Tensor::cat(gains.collect(), 0)));
    [gains.mean(), (gains.variance() / STEPS_COMPARED as f64).sqrt()]
}
