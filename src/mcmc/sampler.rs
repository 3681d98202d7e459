//! Runs the chains, and does for a hard posterior what a user would do next: tunes them again, and runs them for longer.

use super::{
    NutsConfig, Posterior,
    chains::{Chains, Transition, Tuning},
    diagnostics::Halves,
};
use crate::{
    Key,
    vi::{Target, algebra::Matrix},
};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// The first draws of each chain, which show whether it is well tuned.
const PILOT: usize = 100;
/// A coordinate whose effective sample is below this share of the draws is far wider than the fit said.
const SLOW: f64 = 0.2;
/// What the step is tuned for, the second time.
const CAREFUL: f64 = 0.95;
/// The most times that the coordinates are found again.
const MOST_ROUNDS: u64 = 2;
/// Chains run at most this many times as long as they were asked to.
const MOST_THINNING: usize = 8;
/// A user who asks for fewer draws than this, in all, wants a quick look.
const QUICK: usize = 2000;

struct Sampler<'a, 'b> {
    target: Target<'a, 'b>,
    chains: Chains,
    /// Each chain's draws so far.
    kept: Vec<Vec<Transition>>,
    /// One draw in this many is kept.
    thinning: usize,
    bar: ProgressBar,
}

/// The error is that of `nuts-rs`.
#[track_caller]
pub fn sample(mut target: Target, config: &NutsConfig) -> Result<Posterior, String> {
    let NutsConfig { warmup, draws, target_accept, max_depth, .. } = *config;
    let [.., start_key, first_key, second_key] = Key::new(config.seed).split::<5>();
    let mut tuning = Tuning { warmup, target_accept, max_depth, adapts_scales: true, step_size: None };
    let persists = config.adaptive && config.chains * draws >= QUICK;
    let chains = Chains::new(&target.starts(config.chains, start_key), tuning, first_key);
    let mut sampler =
        Sampler { target, chains, kept: vec![Vec::new(); config.chains], thinning: 1, bar: bar(config) };
    sampler.expect(warmup.saturating_add(draws));

    sampler.fill(PILOT.min(draws))?;
    let may_retune = persists && warmup > 0 && draws >= PILOT;
    let is_rough = may_retune && (sampler.has_diverged() || sampler.is_slow());
    if !is_rough {
        sampler.fill(draws)?;
    }
    if is_rough || (may_retune && sampler.has_diverged()) {
        (tuning.warmup, tuning.target_accept) = (warmup.div_ceil(3), target_accept.max(CAREFUL));
        sampler.retune(tuning, second_key)?;
        sampler.expect(draws);
        sampler.fill(draws)?;
    }
    loop {
        let values = sampler.target.draws(&sampler.points());
        let transitions = Vec::from_iter(sampler.kept.iter().flatten());
        let posterior =
            Posterior::new(values, &transitions, tuning, config.chains, sampler.target.warning.clone());
        // Chains that are far apart would not meet however long they ran.
        let needed = posterior.shortfall();
        if !(persists && needed > 1.0 && needed.max(2.0) <= (MOST_THINNING / sampler.thinning) as f64) {
            return Ok(posterior);
        }
        sampler.thin();
        sampler.expect(draws.div_ceil(2) * sampler.thinning);
        sampler.fill(draws)?;
    }
}

fn bar(config: &NutsConfig) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} draws, {eta} left")
        .expect("the template is valid");
    let bar = if config.progress { ProgressBar::new(0) } else { ProgressBar::hidden() };
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}

impl Sampler<'_, '_> {
    /// Tells the bar that each chain has this many draws to go.
    fn expect(&self, draws: usize) {
        self.bar.set_length(self.bar.position().saturating_add(draws.saturating_mul(self.kept.len()) as u64));
    }

    /// Draws until each chain has kept this many.
    #[track_caller]
    fn fill(&mut self, length: usize) -> Result<(), String> {
        let Self { target, chains, kept, thinning, bar } = self;
        let mut seen = vec![0; kept.len()];
        chains.draw(
            (length - kept[0].len()) * *thinning,
            &mut |points| target.at(points),
            bar,
            |chain, draw| {
                let earlier = kept[chain].pop_if(|_| seen[chain] % *thinning > 0);
                kept[chain].push(draw.after(earlier));
                seen[chain] += 1;
            },
        )
    }

    /// Keeps every second draw, from now on and of those so far.
    fn thin(&mut self) {
        self.thinning *= 2;
        for chain in &mut self.kept {
            let pairs = chain.rchunks_exact(2).rev();
            *chain = pairs.map(|pair| pair[1].clone().after(Some(pair[0].clone()))).collect();
        }
    }

    /// A column for each draw, chain by chain.
    fn points(&self) -> Matrix {
        let entries = self.kept.iter().flatten().flat_map(|draw| draw.point.iter().copied());
        Matrix::from_iterator(self.kept[0][0].point.len(), self.kept.len() * self.kept[0].len(), entries)
    }

    fn has_diverged(&self) -> bool {
        self.kept.iter().flatten().any(|draw| draw.diverging)
    }

    /// Each chain is taken from its own mean, since no tuning joins chains that mix well at different modes.
    fn is_slow(&self) -> bool {
        let (points, length) = (self.points(), self.kept[0].len());
        let halves = Halves::new(self.kept.len(), length);
        points.row_iter().any(|row| {
            let mut draws = Vec::from_iter(row.iter().copied());
            for chain in draws.chunks_mut(length) {
                let mean = chain.iter().sum::<f64>() / length as f64;
                chain.iter_mut().for_each(|x| *x -= mean);
            }
            halves.diagnose(&draws).ess_bulk < SLOW * draws.len() as f64
        })
    }

    /// Starts afresh, in the coordinates that all the draws so far show. If the chains are still slow, those came from too
    /// little of the posterior, and it does so again.
    ///
    /// The chains then share their median step. Each has tuned its own on a small region: one with too long a step would stick,
    /// and one with too short a step would keep the rest waiting.
    #[track_caller]
    fn retune(&mut self, mut tuning: Tuning, key: Key) -> Result<(), String> {
        for round in 0..MOST_ROUNDS {
            let points = self.points();
            let refitted = self.target.refit(&points, self.kept.len());
            tuning.adapts_scales = refitted.is_none();
            self.restart(&refitted.unwrap_or(points), tuning, key.fold_in(round));
            if tuning.adapts_scales {
                return Ok(());
            }
            let length = if round + 1 < MOST_ROUNDS { PILOT } else { 1 };
            self.expect(tuning.warmup.saturating_add(length));
            self.fill(length)?;
            if length < PILOT || !self.is_slow() {
                break;
            }
        }
        let mut steps = Vec::from_iter(self.kept.iter().map(|chain| chain[0].step_size));
        steps.sort_by(f64::total_cmp);
        let shared = Tuning { warmup: 0, step_size: Some(steps[(steps.len() - 1) / 2]), ..tuning };
        self.restart(&self.points(), shared, key.fold_in(MOST_ROUNDS));
        Ok(())
    }

    /// Drops the draws so far, and starts new chains from the last of each. `points` stands for [`Self::points`].
    fn restart(&mut self, points: &Matrix, tuning: Tuning, key: Key) {
        let lasts = Vec::from_iter((1..=self.kept.len()).map(|chain| chain * self.kept[0].len() - 1));
        self.chains = Chains::new(&points.select_columns(&lasts), tuning, key);
        self.kept.iter_mut().for_each(Vec::clear);
    }
}
