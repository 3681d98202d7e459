//! The stages of a built-in guide's fit.

use super::{
    Bar, FitConfig, FitError, Progress, adam,
    natural::{self, STEPS_PER_ROUND},
    round::Round,
    verdict::Shortfall,
};
use crate::{
    Key,
    formula::Placement,
    vi::{
        Guide, Objective, Trace,
        algebra::{Matrix, Vector},
        gaussian::{Gaussian, Spread},
        model::{Density, Fault, Model},
        start::{FIRST_SCALE, Metric, Peak, Search, Spot, Trouble},
    },
};

/// A fit holds about six copies of a full-rank guide's matrix in `f64`: 3 GiB at this size.
const MOST_FULL_RANK: usize = 1 << 13;

/// Beyond this many latents, Adam's rates for a full-rank guide or a flow fall in proportion.
const FULL_RATE: usize = 12;

#[track_caller]
pub fn fit<G: Guide>(
    model: Model,
    guide: G,
    given: Gaussian,
    placement: Placement,
    config: &FitConfig,
    bar: &Bar,
) -> Result<Progress<G>, FitError> {
    let size = given.size();
    assert!(
        size <= MOST_FULL_RANK || !matches!(given.spread, Spread::Triangular(_)),
        "fit: a full-rank guide or a flow may have {MOST_FULL_RANK} latents, and this has {size}: use \
         `AutoLowRankMultivariateNormal::with_rank`, or `AutoNormal`"
    );
    let mut density = Density::new(model, guide.layout(), placement.clone(), config.particles);
    let (straight, is_score) = (guide.straightened(), config.objective == Objective::ScoreFunction);
    let needs_adam = !guide.is_point() && (straight.is_some() || is_score || config.objective.order() != 1.0);
    // A model for the score function may have no gradients worth following.
    let steps = if !needs_adam {
        config.steps
    } else if is_score {
        0
    } else {
        config.steps / 4
    };
    let Progress { guide: gaussian, history, shortfall } =
        fit_gaussian(&mut density, given, (config, steps), bar)
            .map_err(|fault| FitError::new(fault, guide.clone().into_record(), Vec::new()))?;

    let fitted = straight.unwrap_or_else(|| guide.clone()).with_gaussian(&gaussian);
    let is_hopeless = shortfall.is_some_and(Shortfall::is_final);
    // Where draws are very noisy, as in a neural network, Adam's many small steps get further than rounds do.
    let is_rough = matches!(shortfall, Some(Shortfall::Noisy)) && history.len() < steps && !guide.is_point();
    if !(needs_adam || is_rough) || (is_hopeless && !is_score) {
        return Ok(Progress { guide: fitted, history, shortfall });
    }
    density.anchor_at(&gaussian.loc);
    let Density { model, anchor, .. } = density;
    let model = &mut |t: &mut Trace| match &anchor {
        Some(anchor) => anchor.steady(model, t),
        None => model(t),
    };
    // A guide that has been fitted before may be the better start.
    let guide =
        if config.starts.is_none() && is_better(model, [&guide, &fitted], config) { guide } else { fitted };
    let start = Progress { guide: guide.clone(), history, shortfall };
    let end = adam::ascend(model, start, Some(&placement), &for_adam(config, &gaussian), bar)?;
    // Where the start was already the best, Adam has only added noise.
    Ok(match is_better(model, [&guide, &end.guide], config) {
        true => {
            Progress { guide, shortfall: shortfall.filter(|_| is_rough || end.shortfall.is_some()), ..end }
        }
        false => Progress { shortfall: end.shortfall.or(shortfall.filter(|_| !needs_adam)), ..end },
    })
}

fn for_adam(config: &FitConfig, guide: &Gaussian) -> FitConfig {
    let mut config = config.clone();
    // Adam moves every entry of a matrix by about its rate, and a row of them adds up.
    if let Spread::Triangular(_) = guide.spread {
        let share = (FULL_RATE as f64 / guide.size() as f64).min(1.0);
        config.learning_rate *= share;
        config.final_learning_rate *= share;
    }
    // A closed-form KL needs the guide in the model's own coordinates.
    if config.objective == Objective::AnalyticKl {
        config.objective = Objective::Elbo;
    }
    config
}

/// Whether the first guide has the higher objective, at the same noise.
#[track_caller]
fn is_better<G: Guide>(model: Model, guides: [&G; 2], config: &FitConfig) -> bool {
    let gains = (0..4 * STEPS_PER_ROUND as u64).map(|step| {
        let key = Key::new(config.seed).fold_in(!step);
        let [first, second] = guides.map(|guide| {
            config.objective.explained(model, &guide.valid(), key.clone(), config.particles).bound
        });
        first.without_autodiff() - second.without_autodiff()
    });
    gains.reduce(|sum, gain| sum + gain).is_some_and(|sum| sum.into_scalar::<f64>() > 0.0)
}

#[track_caller]
fn fit_gaussian(
    density: &mut Density,
    given: Gaussian,
    (config, steps): (&FitConfig, usize),
    bar: &Bar,
) -> Result<Progress<Gaussian>, Fault> {
    let [start_key, key] = Key::new(config.seed).split();
    let (start, metric, shortfall) = start(density, given, config, start_key)?;
    if shortfall.is_some_and(Shortfall::is_final) {
        return Ok(Progress { guide: start, history: Vec::new(), shortfall });
    }
    let scales = metric.diagonal.map(f64::sqrt);
    // Steps cannot see a slope along a ridge that the metric has no room for.
    let unseen = shortfall
        .filter(|_| metric.capacity() < 2 * start.size() && !matches!(start.spread, Spread::Triangular(_)));
    density.refuse_mixing(&start.loc, &(&scales * 3.0));
    let mut progress = natural::ascend(density, (start.clone(), metric), (config, steps), &key, bar)?;

    progress.shortfall = progress.shortfall.or(unseen);

    if let Spread::Point = start.spread {
        // At a kink, as under a Laplace prior, steps circle the mode that the climb has already found.
        let heights =
            density.at(&Matrix::from_columns(&[start.loc.clone(), progress.guide.loc.clone()])).values;
        if heights[1].is_nan() || (heights[0] > heights[1] && density.reads_everything()) {
            progress.guide = start;
        }
    } else {
        let sds = progress.guide.sds().expect("it is no point");
        let spacing = progress.guide.loc.abs().component_div(&sds) * density.epsilon();
        if spacing.max() > 1.0 {
            progress.shortfall = Some(Shortfall::Rounded(spacing.imax()));
        }
    }
    Ok(progress)
}

/// The guide to take steps from, the metric for its location, and any reason that there is no optimum.
#[track_caller]
fn start(
    density: &mut Density,
    given: Gaussian,
    config: &FitConfig,
    key: Key,
) -> Result<(Gaussian, Metric, Option<Shortfall>), Fault> {
    let ([search_key, shape_key, key], named) = (key.split(), config.starts.clone().unwrap_or_default());
    let scales = given.scales().unwrap_or_else(|| Vector::repeat(given.size(), FIRST_SCALE));
    let mut search = Search::new(
        density,
        &Spot::join(&given.loc, &scales.map(f64::ln)),
        &named,
        search_key,
        config.steps,
    )?;
    if let Spread::Point = given.spread {
        // A point estimate leaves them out, so that it does not depend on the bijections.
        density.has_jacobians = false;
        let own = density.seeded(&Matrix::from_columns(std::slice::from_ref(&given.loc)), &named, None);
        let fallback = search.best().clone();
        let Peak { spot, metric, trouble } = search.mode(density, own.column(0).into())?;
        let (loc, shortfall) = match trouble {
            Some(Trouble::Unbounded(place)) => (fallback.loc(), Some(Shortfall::NoMode(place))),
            other => (spot.loc(), other.map(Shortfall::from)),
        };
        return Ok((Gaussian { loc, ..given }, metric, shortfall));
    }

    let elbo = |density: &mut Density, guide: &Gaussian| Round::elbo_at_rest(density, guide, &key);
    let independent = |spot: &Spot| {
        given.shaped_like(
            spot.loc(),
            &Metric::new(spot.scale().map(|scale| scale * scale)),
            shape_key.clone(),
        )
    };
    // A guide that has been fitted stays at its own peak, unless another is higher.
    let is_fitted = named.is_empty() && elbo(density, &given) > elbo(density, &independent(search.best()));
    if is_fitted {
        search.prefer_own();
    }
    let Peak { spot, metric, trouble } = search.peak(density)?;
    match trouble {
        Some(Trouble::Unbounded(place)) => return Ok((given, metric, Some(Shortfall::Unbounded(place)))),
        Some(Trouble::Level(place)) => {
            return Ok((independent(&spot), metric, Some(Shortfall::Level(place))));
        }
        _ => (),
    }
    let mut guides = vec![independent(&spot)];
    if !given.is_independent() {
        guides.push(given.shaped_like(spot.loc(), &metric, shape_key));
    }
    guides.extend(is_fitted.then_some(given));
    if guides.len() > 1 {
        let heights = Vector::from_iterator(guides.len(), guides.iter().map(|guide| elbo(density, guide)));
        guides.swap(0, heights.imax());
    }
    Ok((guides.swap_remove(0), metric, trouble.map(Shortfall::from)))
}
