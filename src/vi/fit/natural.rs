//! Natural-gradient steps, in rounds. The guide stays still through a round, so a GPU is read once in each.

use super::{
    Bar, FitConfig, FitState,
    pace::{Momentum, Pace},
    round::Round,
    settling::Settling,
};
use crate::{
    Key,
    vi::{
        algebra::{Matrix, Vector},
        gaussian::{Gaussian, GuideStep, Spread},
        model::{Density, Fault},
        start::Metric,
        verdict::Shortfall,
    },
};
use std::collections::VecDeque;

const STEPS_PER_ROUND: usize = 10;
/// When the steps run out, this many times the tolerance still counts as converged.
const FINAL_SLACK: f64 = 4.0;
/// After this many steps, they end if the rest would still leave this many times the tolerance in noise.
const PATIENCE: usize = 500;
const HOPELESS: f64 = 1.5 * FINAL_SLACK;
/// The shares of the draws that may fall where the density is NaN, and where it is 0. The first is a fault of
/// the model, and the second only an edge of the posterior.
const MOST_FAILING: [f64; 2] = [0.001, 0.02];
/// The rounds over which those shares are taken. Twice as many show that the failures will not pass.
const REMEMBERED: usize = 15;

/// The draws of the last rounds at which the model was not finite.
#[derive(Default)]
struct Failures {
    shares: VecDeque<[f64; 2]>,
    latest: Vec<Vector>,
}

impl Failures {
    fn add(&mut self, round: &mut Round) {
        self.shares.push_front(round.failing.map(|count| count as f64 / round.draws() as f64));
        self.shares.truncate(REMEMBERED);
        if !round.failures.is_empty() {
            self.latest = std::mem::take(&mut round.failures);
        }
    }

    fn are_many(&self) -> bool {
        let sum = |kind: usize| self.shares.iter().map(|shares| shares[kind]).sum::<f64>();
        (0..2).any(|kind| sum(kind) > MOST_FAILING[kind] * self.shares.len() as f64)
    }

    fn fault(&self, density: &mut Density) -> Fault {
        let mut fault = density.fault(&Matrix::from_columns(&self.latest));
        if !self.shares.iter().all(|[nan, zero]| nan + zero == 1.0) {
            fault.cause += ". That is so at some of the draws, right beside the posterior. If a latent has a bound \
                            there, declare it: give it a prior with that support, or use `flat` with a `Support`";
        }
        fault
    }
}

/// Takes at most `steps` steps from `start`, whose location `metric` steers.
///
/// # Errors
/// If the guide keeps drawing where the density or its gradient is not finite.
#[track_caller]
pub fn ascend(
    density: &mut Density,
    (start, mut metric): (Gaussian, Metric),
    (config, steps): (&FitConfig, usize),
    key: &Key,
    bar: &Bar,
) -> Result<FitState<Gaussian>, Fault> {
    let units = start.units(&metric);
    let (mut settling, mut pace) = (Settling::new(units.clone(), config.tolerance), Pace::new());
    let (mut history, mut failures, mut momentum) = (Vec::new(), Failures::default(), Momentum::default());
    // The guide on trial, and the last that was kept, with its round and the step from there.
    let (mut guide, mut kept) = (start.clone(), None::<(Gaussian, Round, GuideStep)>);
    let (mut has_settled, mut is_hopeless, mut anchored_at) = (false, false, 0);

    while history.len() < steps && !has_settled && !is_hopeless {
        let range = history.len()..steps.min(history.len() + STEPS_PER_ROUND);
        if density.follow(
            &guide.loc,
            &guide.sds().unwrap_or_else(|| metric.diagonal.map(f64::sqrt)),
            range.start - anchored_at,
        ) {
            anchored_at = range.start;
        }
        let mut round = Round::of_steps(density, (&guide, &metric), range.clone(), key);
        failures.add(&mut round);

        let (from, round) = match kept.take() {
            Some((from, before, _)) if round.has_fallen(&before, density.placement.epsilon()) => {
                pace.undo();
                momentum = Momentum::default();
                (from, before)
            }
            Some((from, _, step)) => {
                pace.keep(&step);
                if settling.add(&from, &step) {
                    let shortfall = settling.shortfall(1.0);
                    has_settled = config.early_stop && shortfall.is_none() && !failures.are_many();
                    if shortfall.is_some() && !density.grow_batches() && settling.is_restless() {
                        pace.halve();
                        let share = range.end as f64 / steps as f64;
                        is_hopeless = start.sds().is_some()
                            && range.end >= PATIENCE
                            && settling.is_too_noisy(HOPELESS / share.sqrt());
                    }
                }
                (guide, round)
            }
            None => (guide, round),
        };
        history.extend(round.objective().cycle().take(range.len()));
        bar.report(history.len(), config.steps, round.elbo());
        if failures.are_many() && history.len() >= 2 * REMEMBERED * STEPS_PER_ROUND {
            break;
        }
        let step = pace.step(&from, &round.slopes, &mut metric);
        guide = step.guide.clone();
        momentum.carry(&mut guide, step.rate, &units);
        kept = Some((from, round, step));
    }

    if failures.are_many() {
        return match start.spread {
            Spread::Point => Ok(FitState { guide: start, history, shortfall: Some(Shortfall::AtEdge) }),
            _ => Err(failures.fault(density)),
        };
    }
    settling.finish();
    let shortfall = if is_hopeless { Some(Shortfall::Noisy) } else { settling.shortfall(FINAL_SLACK) };
    Ok(FitState { guide: settling.average().unwrap_or(start), history, shortfall })
}
