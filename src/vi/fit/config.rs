use crate::vi::{Objective, StartValue};
use burn::{optim::AdamConfig, prelude::*};
use std::collections::BTreeMap;

/// How [`fit`](super::fit) runs. Each field has a `with_` method.
///
/// ```
/// # use burn::{optim::AdamConfig, prelude::*};
/// use burn_prob::{prelude::*, vi};
///
/// let config = vi::FitConfig::new()
///     .with_steps(50)
///     .with_early_stop(false)
///     .with_tolerance(0.01)
///     .with_objective(vi::Objective::PathOnly)
///     .with_particles(4)
///     .with_learning_rate(0.1)
///     .with_final_learning_rate(0.01)
///     .with_optimizer(AdamConfig::new().with_beta_2(0.99))
///     .with_seed(7)
///     .with_progress(false);
/// let model = |t: &mut vi::Trace| drop(t.latent("x", &Normal::new(2.0, 0.5), [t.particles(), 1]));
/// let vi::Fit { elbo, .. } = vi::fit(model, vi::AutoNormal::new(model, &Device::flex()), &config)?;
/// assert_eq!(elbo.len(), 50);
/// # Ok::<(), vi::FitError>(())
/// ```
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct FitConfig {
    /// The most steps to take, after the search for a start.
    #[config(default = 5000)]
    pub steps: usize,
    /// The draws from the guide in each step. Natural-gradient steps round it up to whole mirrored pairs.
    #[config(default = 16)]
    pub particles: usize,
    /// The rate of Adam's first step, from which it falls geometrically. Adam takes the steps that natural
    /// gradients cannot: see [`fit`](super::fit()).
    #[config(default = 0.05)]
    pub learning_rate: f64,
    /// The rate that Adam ends at.
    #[config(default = 0.0005)]
    pub final_learning_rate: f64,
    /// Adam's other settings, which include gradient clipping.
    #[config(default = "AdamConfig::new()")]
    pub optimizer: AdamConfig,
    /// Every draw comes from `Key::new(seed)`.
    #[config(default = 0)]
    pub seed: u64,
    /// What to maximise.
    #[config(default = "Objective::Elbo")]
    pub objective: Objective,
    /// Whether to end as soon as the fit has converged.
    #[config(default = true)]
    pub early_stop: bool,
    /// How near to its optimum a fit must be. Natural-gradient steps settle each mean and standard deviation to
    /// about this share of the standard deviation. Adam ends when the objective has risen by less than this
    /// many nats between the last two quarters of its steps.
    #[config(default = 0.1)]
    pub tolerance: f64,
    /// Whether to show a progress bar, which is drawn only if standard error is a terminal, and never on
    /// WebAssembly.
    #[config(default = true)]
    pub progress: bool,
    /// Latents' names, and the values to start them at. [`with_start`](Self::with_start) adds one.
    pub starts: Option<BTreeMap<String, StartValue>>,
}

impl FitConfig {
    /// Starts a latent of a built-in guide at this value, in the latent's own units. The fit then climbs from
    /// there alone, so it finds the peak beside that value even if another is higher.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// use burn_prob::{prelude::*, vi};
    ///
    /// // Only the square is seen, so there is a peak at −3 and one at 3.
    /// let model = |t: &mut vi::Trace| {
    ///     let x = t.latent("x", &Normal::new(0.0, 10.0), [t.particles(), 2]);
    ///     t.observe(&Normal::new(x.square(), 0.1), 9.0);
    /// };
    /// let config = vi::FitConfig::new().with_start("x", vi::StartValue::from([-1.0, 1.0]));
    /// let summary = vi::infer_with(model, &Device::flex(), &config)?.summary();
    /// assert!(summary.rows().iter().map(|row| row.mean.round()).eq([-3.0, 3.0]));
    /// # let _ = vi::FitConfig::new().with_start("x", 1.0).with_starts(None);
    /// # Ok::<(), vi::FitError>(())
    /// ```
    #[must_use]
    #[doc(alias = "init_to_value", alias = "initvals")]
    pub fn with_start(mut self, name: &str, value: impl Into<StartValue>) -> Self {
        self.starts.get_or_insert_default().insert(name.into(), value.into());
        self
    }

    #[track_caller]
    pub(super) fn check(&self) {
        assert!(self.particles > 0, "vi: the number of particles must be at least 1");
        for (name, value) in [
            ("learning_rate", self.learning_rate),
            ("final_learning_rate", self.final_learning_rate),
            ("tolerance", self.tolerance),
        ] {
            assert!(
                value > 0.0 && value.is_finite(),
                "fit: `{name}` must be positive and finite, found {value}"
            );
        }
    }
}
