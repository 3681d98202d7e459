//! Chains of `nuts-rs` that share each call of the model.
//!
//! That crate's chain asks for one gradient at a time. So each runs as a coroutine, which yields its point, and all the
//! points are answered together. They take turns on the caller's thread: with threads, handing over would take as long as
//! a small model.

use crate::{
    Key,
    vi::{Evaluation, algebra::Matrix},
};
use corosensei::{Coroutine, CoroutineResult, Yielder};
use indicatif::ProgressBar;
use nuts_rs::{
    Chain as _, CpuLogpFunc, CpuMath, CpuMathError, DiagNutsSettings, HasDims, LogpError, Settings,
    StepSizeAdaptMethod,
    rand::{self, SeedableRng, rngs::ChaCha8Rng},
};
use std::collections::HashMap;

/// Stands for 0. Any force leaves a trajectory reversible, so the draws stay exact.
const LEAST_SLOPE: f64 = 1e-30;

/// How chains find their step and their scales.
#[derive(Clone, Copy)]
pub struct Tuning {
    pub warmup: usize,
    pub target_accept: f64,
    pub max_depth: usize,
    /// If not, the coordinates are kept as they are.
    pub adapts_scales: bool,
    /// With none, each chain finds its own.
    pub step_size: Option<f64>,
}

/// A draw, and what the sampler did to reach it from the one before.
#[derive(Clone)]
pub struct Transition {
    pub point: Box<[f64]>,
    pub diverging: bool,
    pub reached_max_depth: bool,
    pub depth: u64,
    pub steps: u64,
    pub step_size: f64,
    pub acceptance: f64,
    pub energy: f64,
    pub log_density: f64,
}

impl Transition {
    /// It stands for an `earlier` one too, which is not kept.
    pub fn after(mut self, earlier: Option<Self>) -> Self {
        if let Some(earlier) = earlier {
            self.diverging |= earlier.diverging;
            self.reached_max_depth |= earlier.reached_max_depth;
            self.steps += earlier.steps;
        }
        self
    }
}

/// Why a chain has paused.
enum Event {
    Asks(Vec<f64>),
    Warmed,
    Drew(Transition),
}

/// The log density and its gradient. With none, a chain that has asked for them ends.
type Answer = Option<(f64, Vec<f64>)>;
/// It returns only with an error.
type Chain = Coroutine<Answer, Event, String>;

pub struct Chains {
    all: Vec<Chain>,
    size: usize,
}

/// A coroutine that is dropped while it is paused unwinds, which a program built with `panic = "abort"` cannot.
impl Drop for Chains {
    fn drop(&mut self) {
        for chain in &mut self.all {
            while !chain.done() {
                chain.resume(None);
            }
        }
    }
}

impl Chains {
    /// One from each column of `starts`.
    pub fn new(starts: &Matrix, tuning: Tuning, key: Key) -> Self {
        let begin = |(start, seed): (&[f64], u64)| {
            let start = start.to_vec();
            Chain::new(move |yielder, _| {
                let Err(error) = sample(yielder, &start, tuning, seed);
                error.to_string()
            })
        };
        let size = starts.nrows();
        Self { all: starts.as_slice().chunks(size).zip(key.words()).map(begin).collect(), size }
    }

    /// The next `count` draws of each chain, after any warm-up. `keep` gets each with its chain's number.
    #[track_caller]
    pub fn draw(
        &mut self,
        count: usize,
        density: &mut dyn FnMut(&Matrix) -> Evaluation,
        bar: &ProgressBar,
        mut keep: impl FnMut(usize, Transition),
    ) -> Result<(), String> {
        let mut left = vec![count; self.all.len()];
        let mut answers = Vec::from_iter((0..self.all.len()).map(|index| (index, None)));
        loop {
            let (mut points, mut waiting) = (Vec::new(), Vec::new());
            for (index, mut answer) in answers {
                while left[index] > 0 {
                    match self.all[index].resume(answer.take()) {
                        CoroutineResult::Return(error) => return Err(error),
                        CoroutineResult::Yield(Event::Asks(point)) => {
                            points.extend(point);
                            waiting.push(index);
                            break;
                        }
                        CoroutineResult::Yield(Event::Warmed) => (),
                        CoroutineResult::Yield(Event::Drew(transition)) => {
                            keep(index, transition);
                            left[index] -= 1;
                        }
                    }
                    bar.inc(1);
                }
            }
            if waiting.is_empty() {
                return Ok(());
            }
            let Evaluation { values, gradients } =
                density(&Matrix::from_vec(self.size, waiting.len(), points));
            let found = values.into_iter().zip(gradients.as_slice().chunks(self.size).map(Vec::from));
            answers = waiting.into_iter().zip(found.map(Some)).collect();
        }
    }
}

fn sample(
    yielder: &Yielder<Answer, Event>,
    start: &[f64],
    tuning: Tuning,
    seed: u64,
) -> Result<std::convert::Infallible, Box<dyn std::error::Error>> {
    let (num_tune, maxdepth) = (tuning.warmup as u64, tuning.max_depth as u64);
    let mut settings = DiagNutsSettings { num_tune, maxdepth, gradient_clipping: None, ..Default::default() };
    settings.adapt_options.step_size_settings.target_accept = tuning.target_accept;
    if !tuning.adapts_scales {
        settings.adapt_options.step_size_window = 1.0;
    }
    if let Some(step_size) = tuning.step_size {
        settings.adapt_options.step_size_settings.adapt_options.method =
            StepSizeAdaptMethod::Fixed(step_size);
    }
    let math = CpuMath::new(Asker { yielder, size: start.len(), is_first: true });
    let mut chain = settings.new_chain(0, math, &mut ChaCha8Rng::seed_from_u64(seed))?;
    chain.set_position(start)?;
    for _ in 0..tuning.warmup {
        chain.draw()?;
        yielder.suspend(Event::Warmed);
    }
    loop {
        let (point, _, stats, progress) = chain.expanded_draw()?;
        yielder.suspend(Event::Drew(Transition {
            point,
            diverging: progress.diverging,
            reached_max_depth: stats.maxdepth_reached,
            depth: stats.depth,
            steps: progress.num_steps,
            step_size: progress.step_size,
            acceptance: stats.adapt.step_size.mean_tree_accept,
            energy: stats.point.energy,
            log_density: stats.point.logp,
        }));
    }
}

/// The model, as one chain sees it.
struct Asker<'a> {
    yielder: &'a Yielder<Answer, Event>,
    size: usize,
    is_first: bool,
}

#[derive(Debug, thiserror::Error)]
enum NoDensity {
    /// The sampler counts it as a divergence.
    #[error("the density or its gradient is not finite")]
    NotFinite,
    #[error("the run has ended")]
    Ended,
}

impl LogpError for NoDensity {
    fn is_recoverable(&self) -> bool {
        matches!(self, Self::NotFinite)
    }
}

impl HasDims for Asker<'_> {
    fn dim_sizes(&self) -> HashMap<String, u64> {
        [("unconstrained_parameter".into(), self.dim() as u64)].into()
    }
}

impl CpuLogpFunc for Asker<'_> {
    type LogpError = NoDensity;
    type ExpandedVector = Vec<f64>;
    type FlowParameters = ();

    fn dim(&self) -> usize {
        self.size
    }

    fn logp(&mut self, point: &[f64], gradient: &mut [f64]) -> Result<f64, NoDensity> {
        let (value, slopes) = self.yielder.suspend(Event::Asks(point.into())).ok_or(NoDensity::Ended)?;
        gradient.copy_from_slice(&slopes);
        // The sampler takes its first scales from its first gradient, and here they are known to be about 1. It also
        // refuses to choose a step where a slope is exactly 0.
        if std::mem::take(&mut self.is_first) {
            gradient.fill(1.0);
        }
        gradient.iter_mut().filter(|slope| **slope == 0.0).for_each(|slope| *slope = LEAST_SLOPE);
        (value.is_finite() && slopes.iter().all(|slope| slope.is_finite()))
            .then_some(value)
            .ok_or(NoDensity::NotFinite)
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
