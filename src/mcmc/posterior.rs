//! The chains' draws, and whether to believe them.

use super::{
    Summary, SummaryRow,
    chains::{Transition, Tuning},
    diagnostics::Halves,
};
use crate::vi::{Draws, Statistic, joined};
use std::ops::Deref;

/// The limits of Vehtari and others (2021).
const MOST_R_HAT: f64 = 1.01;
const LEAST_ESS: f64 = 400.0;
/// Chains that are this far apart have not merely mixed slowly.
const APART: f64 = 1.1;

/// Draws from the exact posterior. [`nuts`](super::nuts()) makes one.
///
/// It dereferences to [`Draws`], as a fit's posterior does, and so has [`get`](Draws::get),
/// [`predictive`](Draws::predictive), [`loo`](Draws::loo) and the exports.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{mcmc, prelude::*, vi};
///
/// let model = |t: &mut vi::Trace| drop(t.latent("x", &Normal::new(0.0, 1.0), [t.particles(), 2]));
/// let posterior: mcmc::Posterior = mcmc::nuts(model, &Device::flex(), &mcmc::NutsConfig::new())?;
/// assert_eq!((posterior.chains(), posterior.get::<2>("x").dims()), (16, [8000, 2]));
/// assert_eq!((posterior.divergences(), posterior.warning()), (0, None));
/// assert_eq!(posterior.diverging().len(), 8000);
/// # Ok::<(), mcmc::NutsError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Posterior {
    draws: Draws,
    rows: Vec<SummaryRow>,
    diverging: Vec<bool>,
}

impl Deref for Posterior {
    type Target = Draws;

    fn deref(&self) -> &Draws {
        &self.draws
    }
}

impl Posterior {
    /// `flaw` is what the fit found wrong with the model.
    pub(super) fn new(
        mut draws: Draws,
        transitions: &[&Transition],
        tuning: Tuning,
        chains: usize,
        flaw: Option<String>,
    ) -> Self {
        let halves = Halves::new(chains, draws.count() / chains);
        let (rows, sizes): (Vec<_>, Vec<f64>) =
            draws.each_marginal(|marginal| SummaryRow::new(marginal, &halves)).into_iter().unzip();
        let sizes = Vec::from_iter(sizes.into_iter().filter(|size| size.is_finite()));
        if !sizes.is_empty() {
            draws.efficiency = sizes.iter().sum::<f64>() / (sizes.len() * draws.count()) as f64;
        }
        draws.warning =
            joined([flaw, of_divergences(transitions, tuning), of_mixing(&rows, transitions, tuning)]);
        (draws.chains, draws.statistics) = (chains, statistics(transitions));
        Self { draws, rows, diverging: transitions.iter().map(|transition| transition.diverging).collect() }
    }

    /// About how many times as long the chains must be, to pass. R̂ − 1 falls as their length rises.
    pub(super) fn shortfall(&self) -> f64 {
        let of = |row: &SummaryRow| {
            ((row.r_hat - 1.0) / (MOST_R_HAT - 1.0)).max(LEAST_ESS / row.ess_bulk.min(row.ess_tail))
        };
        self.rows.iter().map(of).fold(0.0, f64::max)
    }

    /// Their number. Along axis 0 of the draws, they follow one another.
    pub fn chains(&self) -> usize {
        self.draws.chains
    }

    /// For each draw, whether its trajectory diverged. Those draws lie near what the sampler cannot follow.
    pub fn diverging(&self) -> &[bool] {
        &self.diverging
    }

    /// How many trajectories diverged after the warm-up.
    pub fn divergences(&self) -> usize {
        self.diverging.iter().filter(|diverging| **diverging).count()
    }

    /// Why these draws should not be trusted and what to do, if there is a sign of that: a divergence, an R̂ above 1.01,
    /// or an effective sample size below 400. [`nuts`](super::nuts()) prints it to standard error.
    pub fn warning(&self) -> Option<String> {
        self.draws.warning.clone()
    }

    /// The moments, the quantiles and the diagnostics of each element.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// use burn_prob::{mcmc, prelude::*, vi};
    ///
    /// let model = |t: &mut vi::Trace| drop(t.latent("x", &Normal::new(3.0, 1.0), [t.particles(), 2]));
    /// let summary: mcmc::Summary = mcmc::nuts(model, &Device::flex(), &mcmc::NutsConfig::new())?.summary();
    /// let mcmc::SummaryRow { name, mean, mcse_mean, r_hat, .. } = &summary.rows()[1];
    /// assert!(name == "x[1]" && (mean - 3.0).abs() < 4.0 * mcse_mean && *r_hat < 1.01);
    /// # Ok::<(), mcmc::NutsError>(())
    /// ```
    pub fn summary(&self) -> Summary {
        let (chains, each, divergences) = (self.chains(), self.count() / self.chains(), self.divergences());
        let mut footer = format!("chains {chains}, draws in each {each}, divergences {divergences}");
        footer.extend(self.warning().map(|warning| format!("\nWarning: {warning}")));
        Summary { rows: self.rows.clone(), footer }
    }
}

fn of_divergences(transitions: &[&Transition], tuning: Tuning) -> Option<String> {
    let count = transitions.iter().filter(|transition| transition.diverging).count();
    let higher = if tuning.target_accept < 0.95 { "0.95" } else { "0.99 or above" };
    (count > 0).then(|| {
        format!(
            "there were divergences in {count} of the {} draws, so the chains may miss a part of the posterior. Raise \
             `with_target_accept` to {higher}. If they remain, write a hierarchy in its non-centred form, narrow a \
             vague prior, or declare a latent's bound as its support.",
            transitions.len()
        )
    })
}

fn of_mixing(rows: &[SummaryRow], transitions: &[&Transition], tuning: Tuning) -> Option<String> {
    let worst = |of: fn(&SummaryRow) -> f64| {
        let known = rows.iter().filter(|row| !row.r_hat.is_nan());
        known.max_by(|a, b| of(a).total_cmp(&of(b))).map(|row| (row.name.escape_debug(), of(row).abs()))
    };
    let Some((name, r_hat)) = worst(|row| row.r_hat) else {
        return Some("no chain has moved, so there is no R-hat. Raise `with_warmup`.".into());
    };
    let (scarcest, ess) = worst(|row| -row.ess_bulk.min(row.ess_tail))?;
    let finding = match r_hat > MOST_R_HAT {
        true => format!("the chains disagree: the R-hat of `{name}` is {r_hat:.3}, above {MOST_R_HAT}."),
        false if ess < LEAST_ESS => {
            format!(
                "the chains know little: the effective sample size (ESS) of `{scarcest}` is {ess:.0}, below {LEAST_ESS}."
            )
        }
        false => return None,
    };
    let cut_short = transitions.iter().filter(|transition| transition.reached_max_depth).count();
    let remedy = if 10 * cut_short > transitions.len() {
        format!(
            "{cut_short} draws were cut short at depth {}: raise `with_max_depth`, or give weakly known latents \
             narrower priors.",
            tuning.max_depth
        )
    } else if r_hat > APART && transitions.len() as f64 > 4.0 * LEAST_ESS {
        "Do not use the draws. The posterior may have several modes, or a funnel: compare the chains. Order \
         interchangeable components with `Support::Ordered`, or choose a mode with `with_start`."
            .into()
    } else {
        "Raise `with_draws` and `with_warmup`, or write a hierarchy in its non-centred form.".into()
    };
    Some(format!("{finding} {remedy}"))
}

fn statistics(transitions: &[&Transition]) -> Vec<(&'static str, Statistic)> {
    let flags = |of: fn(&Transition) -> bool| Statistic::Flags(transitions.iter().copied().map(of).collect());
    let counts =
        |of: fn(&Transition) -> u64| Statistic::Counts(transitions.iter().copied().map(of).collect());
    let numbers =
        |of: fn(&Transition) -> f64| Statistic::Numbers(transitions.iter().copied().map(of).collect());
    vec![
        ("diverging", flags(|each| each.diverging)),
        ("reached_max_treedepth", flags(|each| each.reached_max_depth)),
        ("tree_depth", counts(|each| each.depth)),
        ("n_steps", counts(|each| each.steps)),
        ("step_size", numbers(|each| each.step_size)),
        ("acceptance_rate", numbers(|each| each.acceptance)),
        ("energy", numbers(|each| each.energy)),
        ("lp", numbers(|each| each.log_density)),
    ]
}
