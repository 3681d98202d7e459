//! Natural-gradient steps, in rounds. The guide stays still through a round, so a GPU is read once in each.

use super::{Bar, FitConfig, Progress, settling::Settling, verdict::Shortfall};
use crate::{
    Key,
    vi::{
        algebra::{Matrix, Vector},
        gaussian::{Gaussian, Slopes, Spread, Step},
        model::{Density, Evaluation, Fault},
        start::{Metric, rounding},
    },
};
use std::{collections::VecDeque, ops::Range};

pub const STEPS_PER_ROUND: usize = 10;
const STEPS_AT_REST: usize = 4;
/// A whole step overshoots where a location and a scale pull on each other.
const FIRST_RATE: f64 = 0.6;
/// When the steps run out, this many times the tolerance still counts as converged.
const FINAL_SLACK: f64 = 4.0;
/// The anchor of minibatches follows the guide to within this many standard deviations.
const ANCHOR_RANGE: f64 = 0.5;
/// The shares of the draws that may fall where the density is NaN, and where it is 0. The first is a fault of
/// the model, and the second only an edge of the posterior.
const MOST_FAILING: [f64; 2] = [0.001, 0.02];
/// The rounds over which those shares are taken.
const REMEMBERED: usize = 15;

/// The model at one round's draws from a guide.
pub struct Round {
    slopes: Slopes,
    /// The objective's estimate at each step.
    objective: Vec<f64>,
    /// The quartiles of the pairs' log-weights.
    quartiles: [f64; 3],
    /// The shares of the draws where the density is NaN and where it is 0, and some of those draws.
    failing: [f64; 2],
    failures: Vec<Vector>,
}

impl Round {
    /// On the data that a start reads, so that two guides can be compared.
    #[track_caller]
    pub fn at_rest(density: &mut Density, guide: &Gaussian, config: &FitConfig, key: &Key) -> Self {
        Self::new(guide, config, STEPS_AT_REST, key.clone(), |points| density.at(points))
    }

    #[track_caller]
    fn of_steps(
        density: &mut Density,
        guide: &Gaussian,
        config: &FitConfig,
        steps: Range<usize>,
        key: &Key,
    ) -> Self {
        let [draw_key, batch_key] = key.fold_in(steps.start as u64).split();
        Self::new(guide, config, steps.len(), draw_key, |points| density.in_steps(points, steps, &batch_key))
    }

    fn new(
        guide: &Gaussian,
        config: &FitConfig,
        steps: usize,
        key: Key,
        evaluate: impl FnOnce(&Matrix) -> Evaluation,
    ) -> Self {
        let particles = if let Spread::Point = guide.spread { 1 } else { config.particles };
        let each = particles.next_multiple_of(guide.draws_together()) / 2;
        let (size, pairs) = (guide.size(), each * steps);
        let draws = guide.draw(key, pairs);
        let mut points = Matrix::zeros(size, 2 * pairs);
        for (draw, mut point) in points.column_iter_mut().enumerate() {
            let sign = if draw.is_multiple_of(2) { 1.0 } else { -1.0 };
            point.zip_zip_apply(&guide.loc, &draws.offsets.column(draw / 2), |x, loc, offset| {
                *x = loc + sign * offset
            });
        }
        let found = evaluate(&points);
        let failed = Vec::from_iter((0..2 * pairs).filter(|draw| !found.is_finite(*draw)));
        let failures = failed.iter().take(4).map(|draw| points.column(*draw).into()).collect();
        drop(points);

        let Evaluation { values, gradients } = found;
        let zeros = failed.iter().filter(|draw| values[**draw] == f64::NEG_INFINITY).count();
        let failing = [failed.len() - zeros, zeros].map(|count| count as f64 / values.len() as f64);
        let failed = Vec::from_iter(failed.into_iter().map(|draw| draw / 2));
        let (mut even, mut odd, mut log_weights) =
            (Vector::zeros(size), Matrix::zeros(size, pairs), vec![None; pairs]);
        for pair in (0..pairs).filter(|pair| !failed.contains(pair)) {
            let (plus, minus) = (gradients.column(2 * pair), gradients.column(2 * pair + 1));
            even.zip_zip_apply(&plus, &minus, |sum, plus, minus| *sum += (plus + minus) / (2 * pairs) as f64);
            odd.column_mut(pair).zip_zip_apply(&plus, &minus, |x, plus, minus| *x = (plus - minus) / 2.0);
            log_weights[pair] =
                Some((values[2 * pair] + values[2 * pair + 1]) / 2.0 - draws.log_densities[pair]);
        }
        let mut sorted = Vec::from_iter(log_weights.iter().flatten().copied());
        sorted.sort_by(f64::total_cmp);
        let quartiles = [1, 2, 3]
            .map(|quarter| sorted.get(sorted.len() * quarter / 4).copied().unwrap_or(f64::NEG_INFINITY));
        let mean =
            |step: &[Option<f64>]| step.iter().map(|x| x.unwrap_or(quartiles[1])).sum::<f64>() / each as f64;
        let objective = log_weights.chunks(each).map(mean).collect();
        Self { slopes: Slopes { draws, even, odd, failed }, objective, quartiles, failing, failures }
    }

    pub fn elbo(&self) -> f64 {
        if self.is_sound() {
            self.objective.iter().sum::<f64>() / self.objective.len() as f64
        } else {
            f64::NEG_INFINITY
        }
    }

    fn is_sound(&self) -> bool {
        self.failing.iter().sum::<f64>() < 0.1
    }

    /// Whether the guide is clearly worse than at the round `before`. Medians ignore the odd wild draw.
    fn has_fallen(&self, before: &Self, epsilon: f64) -> bool {
        let [low, median, high] = before.quartiles;
        !self.is_sound() || self.quartiles[1] < median - 1.0 - 2.0 * (high - low) - rounding(median, epsilon)
    }
}

/// Takes at most `steps` steps from `guide`, whose location `metric` steers.
///
/// # Errors
/// If the guide keeps drawing where the density or its gradient is not finite.
#[track_caller]
pub fn descend(
    density: &mut Density,
    guide: Gaussian,
    mut metric: Metric,
    (config, steps): (&FitConfig, usize),
    key: &Key,
    bar: &Bar,
) -> Result<Progress<Gaussian>, Fault> {
    let units = metric.diagonal.map(f64::sqrt);
    let mut settling = Settling::new(units.clone(), config.tolerance);
    let (mut history, mut failing, mut failures) = (Vec::new(), VecDeque::new(), Vec::new());
    // The guide that was last kept with its round, and the step from it that is on trial.
    let (mut kept, mut trial) =
        (None::<(Gaussian, Round)>, Step { guide: guide.clone(), size: 0.0, distance: 0.0 });
    let (mut rate, mut highest_rate, least_reach) =
        (FIRST_RATE, FIRST_RATE, 2.0 + (guide.size() as f64).sqrt() / 2.0);
    let (mut reach, mut taken, mut has_settled) = (least_reach, 0.0, false);
    let is_walled = |failing: &VecDeque<[f64; 2]>| {
        (0..2).any(|kind| {
            failing.iter().map(|shares| shares[kind]).sum::<f64>() > MOST_FAILING[kind] * failing.len() as f64
        })
    };

    while history.len() < steps && !has_settled {
        let sds = trial.guide.sds().unwrap_or_else(|| units.clone());
        let is_near = |at: &Vector| (&trial.guide.loc - at).component_div(&sds).amax() < ANCHOR_RANGE;
        if !density.anchor.as_ref().is_some_and(|anchor| is_near(&anchor.at)) {
            density.anchor_at(&trial.guide.loc);
        }
        let range = history.len()..steps.min(history.len() + STEPS_PER_ROUND);
        let mut round = Round::of_steps(density, &trial.guide, config, range.clone(), key);
        failing.push_front(round.failing);
        failing.truncate(REMEMBERED);
        if !round.failures.is_empty() {
            failures = std::mem::take(&mut round.failures);
        }
        if std::env::var_os("VI_DEBUG").is_some() {
            eprintln!(
                "  step {} elbo {:.3} median {:.3} rate {taken:.3} size {:.4} dist {:.3} failing {:?}",
                history.len(),
                round.elbo(),
                round.quartiles[1],
                trial.size,
                trial.distance,
                round.failing
            );
        }

        match &kept {
            Some((_, before)) if round.has_fallen(before, density.epsilon()) => rate /= 3.0,
            _ => {
                if let Some((from, _)) = &kept {
                    if settling.add(from, &trial, taken) {
                        has_settled =
                            config.early_stop && !is_walled(&failing) && settling.shortfall(1.0).is_none();
                        highest_rate /= if settling.is_restless() { 2.0 } else { 1.0 };
                    }
                    (rate, reach) = (highest_rate.min(1.5 * rate), least_reach.max(3.0 * trial.distance));
                }
                kept = Some((trial.guide, round));
            }
        }
        let (from, round) = kept.as_ref().expect("the first round is always kept");
        history.extend(round.objective.iter().take(range.len()));
        bar.report(history.len(), config.steps, round.elbo());
        if is_walled(&failing) && history.len() >= 2 * REMEMBERED * STEPS_PER_ROUND {
            break;
        }
        taken = rate * from.steady_rate(round.slopes.odd.ncols());
        trial = from.stepped(&round.slopes, &mut metric, taken, reach * rate / highest_rate);
    }

    if is_walled(&failing) {
        return match guide.spread {
            Spread::Point => Ok(Progress { guide, history, shortfall: Some(Shortfall::AtEdge) }),
            _ => Err(walled(density.fault(&Matrix::from_columns(&failures)))),
        };
    }
    settling.finish();
    let shortfall = settling.shortfall(FINAL_SLACK);
    Ok(Progress { guide: settling.average().unwrap_or(guide), history, shortfall })
}

fn walled(Fault { cause, latents }: Fault) -> Fault {
    let cause = format!(
        "{cause}. That is so at some of the draws, right beside the posterior. If a latent has a bound there, \
         declare it: give it a prior with that support, or use `flat` with a `Support`"
    );
    Fault { cause, latents }
}
