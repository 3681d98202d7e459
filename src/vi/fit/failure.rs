use crate::vi::model::Fault;
use burn::store::ModuleRecord;

/// The objective was not finite. It holds the step, the term and latents at fault, and the last good guide.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{prelude::*, vi};
///
/// let model = |t: &mut vi::Trace| {
///     // A rate must be positive, and this prior allows any.
///     let rate = t.latent("rate", &Normal::new(0.0, 1.0), [t.particles(), 1]);
///     t.observe(&Poisson::new(rate), 3.0);
/// };
/// let guide = vi::AutoNormal::new(model, &Device::flex());
/// let error = vi::fit(model, guide.clone(), &vi::FitConfig::new()).unwrap_err();
/// assert_eq!((error.step(), error.latents()), (0, &["rate".to_string()][..]));
/// assert!(error.elbo().is_empty());
/// let guide = guide.load_record(error.last_good());
/// ```
#[derive(Clone, Debug, thiserror::Error)]
#[error("the fit stopped at step {step}: {cause}")]
pub struct FitError {
    step: usize,
    cause: String,
    latents: Vec<String>,
    last_good: ModuleRecord,
    elbo: Vec<f64>,
}

impl FitError {
    /// The step, counted from 0. It is 0 if the model leaves no guide a finite objective.
    pub fn step(&self) -> usize {
        self.step
    }

    /// The latents whose draws or prior were not finite, or on which the term at fault depends.
    pub fn latents(&self) -> &[String] {
        &self.latents
    }

    /// The guide at the step before, or the first guide if there was none. Give it to `load_record` on a
    /// guide for the same model, or `save` it.
    pub fn last_good(&self) -> ModuleRecord {
        self.last_good.clone()
    }

    /// The objective at each step before.
    pub fn elbo(&self) -> &[f64] {
        &self.elbo
    }

    pub(super) fn new(Fault { cause, latents }: Fault, last_good: ModuleRecord, elbo: Vec<f64>) -> Self {
        Self { step: elbo.len(), cause, latents, last_good, elbo }
    }
}
