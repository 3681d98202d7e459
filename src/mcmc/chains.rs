//! Chains of `nuts-rs` that share each call of the model.
//!
//! That crate's chain asks for one gradient at a time. So each runs as a coroutine, which yields its point, and all the
//! points are answered together. They take turns on the caller's thread: with threads, handing over would take as long as
//! a small model. If the model panics, dropping the coroutines unwinds them.

use super::NutsConfig;
use crate::{
    Key,
    vi::{Evaluation, algebra::Matrix},
};
use corosensei::{Coroutine, CoroutineResult, Yielder};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use nuts_rs::{
    Chain as _, CpuLogpFunc, CpuMath, CpuMathError, DiagNutsSettings, HasDims, LogpError, Settings,
    rand::{self, SeedableRng, rngs::ChaCha8Rng},
};
use std::collections::HashMap;

/// What the sampler did for one draw.
pub struct Transition {
    pub diverging: bool,
    pub reached_max_depth: bool,
    pub depth: u64,
    pub steps: u64,
    pub step_size: f64,
    pub acceptance: f64,
    pub energy: f64,
    pub log_density: f64,
}

/// The kept draws, chain by chain.
#[derive(Default)]
pub struct Record {
    pub points: Vec<f64>,
    pub transitions: Vec<Transition>,
}

/// The log density and its gradient.
type Answer = (f64, Vec<f64>);
type Chain = Coroutine<Answer, Vec<f64>, Result<Record, String>>;

/// One chain from each column of `starts`. The error is the sampler's own.
#[track_caller]
pub fn run(
    starts: &Matrix,
    config: &NutsConfig,
    key: Key,
    mut density: impl FnMut(&Matrix) -> Evaluation,
) -> Result<Record, String> {
    let (size, bar) = (starts.nrows(), bar(config));
    let begin = |(index, seed): (usize, u64)| {
        let (start, config, bar) = (starts.column(index).as_slice().to_vec(), config.clone(), bar.clone());
        (index, Chain::new(move |yielder, _| sample(yielder, &start, &config, seed, &bar)))
    };
    let mut running = Vec::from_iter((0..config.chains).zip(key.words()).map(begin));
    let mut answers = vec![Answer::default(); config.chains];
    let mut records = Vec::from_iter((0..config.chains).map(|_| Record::default()));
    loop {
        let (mut points, mut waiting) = (Vec::new(), Vec::new());
        for ((index, mut chain), answer) in running.into_iter().zip(answers) {
            match chain.resume(answer) {
                CoroutineResult::Yield(point) => {
                    points.extend(point);
                    waiting.push((index, chain));
                }
                CoroutineResult::Return(record) => records[index] = record?,
            }
        }
        if waiting.is_empty() {
            break;
        }
        let Evaluation { values, gradients } = density(&Matrix::from_vec(size, waiting.len(), points));
        answers = values.into_iter().zip(gradients.as_slice().chunks(size).map(Vec::from)).collect();
        running = waiting;
    }
    let mut all = Record::default();
    for Record { points, transitions } in records {
        all.points.extend(points);
        all.transitions.extend(transitions);
    }
    Ok(all)
}

fn bar(config: &NutsConfig) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} draws, {eta} left")
        .expect("the template is valid");
    let draws = (config.chains as u64).saturating_mul(config.warmup.saturating_add(config.draws) as u64);
    let bar = if config.progress { ProgressBar::new(draws) } else { ProgressBar::hidden() };
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}

fn sample(
    yielder: &Yielder<Answer, Vec<f64>>,
    start: &[f64],
    config: &NutsConfig,
    seed: u64,
    bar: &ProgressBar,
) -> Result<Record, String> {
    let (num_tune, maxdepth) = (config.warmup as u64, config.max_depth as u64);
    let mut settings = DiagNutsSettings { num_tune, maxdepth, ..Default::default() };
    settings.adapt_options.step_size_settings.target_accept = config.target_accept;
    let (math, mut random) =
        (CpuMath::new(Asker { yielder, size: start.len() }), ChaCha8Rng::seed_from_u64(seed));
    let mut chain = settings.new_chain(0, math, &mut random).map_err(|error| error.to_string())?;
    chain.set_position(start).map_err(|error| error.to_string())?;
    let mut record = Record::default();
    for draw in 0..config.warmup.saturating_add(config.draws) {
        let (point, _, stats, progress) = chain.expanded_draw().map_err(|error| error.to_string())?;
        bar.inc(1);
        if draw >= config.warmup {
            record.points.extend(point);
            record.transitions.push(Transition {
                diverging: progress.diverging,
                reached_max_depth: stats.maxdepth_reached,
                depth: stats.depth,
                steps: progress.num_steps,
                step_size: progress.step_size,
                acceptance: stats.adapt.step_size.mean_tree_accept,
                energy: stats.point.energy,
                log_density: stats.point.logp,
            });
        }
    }
    Ok(record)
}

/// The model, as one chain sees it.
struct Asker<'a> {
    yielder: &'a Yielder<Answer, Vec<f64>>,
    size: usize,
}

/// The sampler counts it as a divergence.
#[derive(Debug, thiserror::Error)]
#[error("the density or its gradient is not finite")]
struct NotFinite;

impl LogpError for NotFinite {
    fn is_recoverable(&self) -> bool {
        true
    }
}

impl HasDims for Asker<'_> {
    fn dim_sizes(&self) -> HashMap<String, u64> {
        [("unconstrained_parameter".into(), self.size as u64)].into()
    }
}

impl CpuLogpFunc for Asker<'_> {
    type LogpError = NotFinite;
    type ExpandedVector = Vec<f64>;
    type FlowParameters = ();

    fn dim(&self) -> usize {
        self.size
    }

    fn logp(&mut self, point: &[f64], gradient: &mut [f64]) -> Result<f64, NotFinite> {
        let (value, slopes) = self.yielder.suspend(point.into());
        gradient.copy_from_slice(&slopes);
        (value.is_finite() && slopes.iter().all(|slope| slope.is_finite())).then_some(value).ok_or(NotFinite)
    }

    /// The named values are found afterwards, for all the draws at once.
    fn expand_vector<R: rand::Rng + ?Sized>(
        &mut self,
        _: &mut R,
        _: &[f64],
    ) -> Result<Vec<f64>, CpuMathError> {
        Ok(Vec::new())
    }
}
