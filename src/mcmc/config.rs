use crate::vi::{FitConfig, StartValue};
use burn::prelude::*;
use std::collections::BTreeMap;

/// Each chain has a stack of its own, of 1 MiB.
const MOST_CHAINS: usize = 4096;
/// Half of a chain must have a variance.
const LEAST_DRAWS: usize = 4;
const MOST_DEPTH: usize = 20;
/// The fit need only find the posterior's units.
const FIT_STEPS: usize = 1500;

/// How [`nuts`](super::nuts()) runs. Each field has a `with_` method.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{mcmc, prelude::*, vi};
///
/// let config = mcmc::NutsConfig::new()
///     .with_chains(4)
///     .with_warmup(100)
///     .with_draws(500)
///     .with_target_accept(0.95)
///     .with_max_depth(8)
///     .with_adaptive(false)
///     .with_seed(7)
///     .with_progress(false);
/// let model = |t: &mut vi::Trace| drop(t.latent("x", &Normal::new(2.0, 0.5), [t.particles(), 3]));
/// assert_eq!(mcmc::nuts(model, &Device::flex(), &config)?.get::<2>("x").dims(), [2000, 3]);
/// # Ok::<(), mcmc::NutsError>(())
/// ```
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct NutsConfig {
    /// They share each call of the model, so for a small model or on a GPU more of them cost little.
    #[config(default = 16)]
    pub chains: usize,
    /// The draws with which each chain tunes its step and its scales, and which are then dropped.
    #[config(default = 150)]
    pub warmup: usize,
    /// The draws that each chain keeps.
    #[config(default = 500)]
    pub draws: usize,
    /// The mean acceptance that the step is tuned for. Nearer to 1, steps are shorter, and diverge less.
    #[config(default = 0.8)]
    pub target_accept: f64,
    /// A draw takes fewer than 2 to this power of steps.
    #[config(default = 10)]
    pub max_depth: usize,
    /// Whether to work harder on a hard posterior. If the first draws diverge or mix slowly, the chains are tuned again from
    /// all of them, for an acceptance of at least 0.95. If R̂ or the effective sample size then falls short, they run up to 8
    /// times as long, and are thinned to `draws`. Neither is done for under 2,000 draws in all.
    #[config(default = true)]
    pub adaptive: bool,
    /// On one device, the same seed gives the same draws.
    #[config(default = 0)]
    pub seed: u64,
    /// Whether to show a progress bar, which is drawn only if standard error is a terminal.
    #[config(default = true)]
    pub progress: bool,
    /// Latents' names, and the values to start them at. [`with_start`](Self::with_start) adds one.
    pub starts: Option<BTreeMap<String, StartValue>>,
}

impl NutsConfig {
    /// Starts every chain around the peak beside this value of a latent, and looks for no other.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// use burn_prob::{mcmc, prelude::*, vi};
    ///
    /// // Only the square is seen, so there is a peak at −3 and one at 3.
    /// let model = |t: &mut vi::Trace| {
    ///     let x = t.latent("x", &Normal::new(0.0, 10.0), [t.particles(), 1]);
    ///     t.observe(&Normal::new(x.square(), 0.1), 9.0);
    /// };
    /// let posterior = mcmc::nuts(model, &Device::flex(), &mcmc::NutsConfig::new().with_start("x", -1.0))?;
    /// assert!(posterior.get::<2>("x").max().into_scalar::<f32>() < 0.0);
    /// # let _ = mcmc::NutsConfig::new().with_starts(None);
    /// # Ok::<(), mcmc::NutsError>(())
    /// ```
    #[must_use]
    #[doc(alias = "init_to_value", alias = "initvals")]
    pub fn with_start(mut self, name: &str, value: impl Into<StartValue>) -> Self {
        self.starts.get_or_insert_default().insert(name.into(), value.into());
        self
    }

    #[track_caller]
    pub(super) fn check(&self) {
        let Self { chains, draws, target_accept, max_depth, .. } = *self;
        assert!(
            (1..=MOST_CHAINS).contains(&chains),
            "nuts: `chains` must be from 1 to {MOST_CHAINS}, found {chains}"
        );
        assert!(draws >= LEAST_DRAWS, "nuts: `draws` must be at least {LEAST_DRAWS}, found {draws}");
        assert!(
            target_accept > 0.0 && target_accept < 1.0,
            "nuts: `target_accept` must be between 0 and 1, found {target_accept}"
        );
        assert!(
            (1..=MOST_DEPTH).contains(&max_depth),
            "nuts: `max_depth` must be from 1 to {MOST_DEPTH}, found {max_depth}"
        );
    }

    pub(super) fn for_fit(&self) -> FitConfig {
        let config = FitConfig::new().with_steps(FIT_STEPS).with_seed(self.seed);
        config.with_progress(self.progress).with_starts(self.starts.clone())
    }
}
