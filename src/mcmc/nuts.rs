//! From a model to its exact posterior, in one call.

use super::{NutsConfig, Posterior, sampler::sample};
use crate::{
    backend::MAX_ELEMENTS,
    vi::{Model, Target, Trace},
};
use burn::tensor::TensorCreationOptions;

/// Why there are no draws. Its text names the cause, and what to do.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{mcmc, prelude::*, vi};
///
/// let model = |t: &mut vi::Trace| {
///     let rate = t.latent("rate", &Exponential::new(1.0), [t.particles(), 1]);
///     t.observe(&Poisson::new(rate), Tensor::<1>::from_floats([2.5], &Device::flex()));
/// };
/// let error: mcmc::NutsError = mcmc::nuts(model, &Device::flex(), &mcmc::NutsConfig::new()).unwrap_err();
/// assert!(error.to_string().contains("a count must be a whole number"));
/// ```
#[derive(Clone, Debug, thiserror::Error)]
#[error("nuts: {0}")]
pub struct NutsError(String);

/// Draws from the posterior with the No-U-Turn sampler (Hoffman and Gelman, 2014) of the crate `nuts-rs`. The
/// [module](super) has an example.
///
/// A quick variational fit comes first, and the chains run in the coordinates in which that fit is standard. So the data
/// need no centring or scaling, and correlated latents cost little. The chains start widely around every peak with a share
/// of the posterior that climbs from the priors find. They are the model's particles, and all of its data count at every
/// step, also inside a [`minibatch`](Trace::minibatch). If they diverge or mix slowly, they are
/// [tuned again and run for longer](NutsConfig::adaptive).
///
/// `device` is `&device`, or `(&device, dtype)` if the data are not of the default float type. Any
/// [warning](Posterior::warning) is also printed to standard error.
///
/// # Errors
/// If no start has a density, the posterior is improper, or the model's density changes from call to call.
///
/// # Panics
/// If a setting is outside its domain, a starting value does not fit its latent, the latents are in half precision, or the
/// draws would be past the limit on a tensor's elements. Also as [`Layout::new`](crate::vi::Layout::new) does, or if the
/// model does.
#[track_caller]
#[doc(alias = "hmc", alias = "sample", alias = "MCMC")]
pub fn nuts(
    mut model: impl FnMut(&mut Trace),
    device: impl Into<TensorCreationOptions>,
    config: &NutsConfig,
) -> Result<Posterior, NutsError> {
    nuts_dyn(&mut model, device.into(), config).map_err(NutsError)
}

#[track_caller]
fn nuts_dyn(model: Model, device: TensorCreationOptions, config: &NutsConfig) -> Result<Posterior, String> {
    config.check();
    let layout = Target::layout(model, device.clone());
    let (size, count) = (layout.size(), config.chains.saturating_mul(config.draws));
    assert!(
        count.saturating_mul(size) <= MAX_ELEMENTS,
        "nuts: {count} draws of {size} latents are past the limit of {MAX_ELEMENTS} numbers: lower `with_draws`"
    );
    let posterior = sample(Target::new(model, &layout, device, &config.for_fit(), config.chains)?, config)?;
    if let Some(warning) = posterior.warning() {
        eprintln!("Warning: {warning}");
    }
    Ok(posterior)
}
