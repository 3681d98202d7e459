//! Fitting a guide: a start, natural-gradient steps, Adam where those do not reach, and a verdict.

// Each uses only those before it.
mod config;
mod failure;

#[cfg_attr(target_arch = "wasm32", path = "no_bar.rs")]
mod bar;
mod frame;
mod pace;
mod parameters;
mod round;
mod schedule;
mod settling;

mod adam;
mod natural;
mod opening;

mod built_in;
mod own;
#[cfg(feature = "mcmc")]
mod quick;

#[cfg(feature = "mcmc")]
pub(super) use quick::quick_fit;
pub use {config::FitConfig, failure::FitError};

use super::{Guide, Trace, model::Model, verdict::Shortfall};
use bar::Bar;
use burn::tensor::DType;
use parameters::{GuideParameters, Unchanged};

/// What [`fit`] gives. [`FitConfig`] has an example.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fit<G> {
    /// The fitted guide.
    pub guide: G,
    /// The objective's estimate at each step. The loss is its negative.
    pub elbo: Vec<f64>,
    /// Whether the guide is at an optimum of its objective. It does not say that the guide's family is close
    /// to the posterior: [`Posterior::warning`](super::Posterior::warning) does.
    pub converged: bool,
    /// If it has not converged, why not and what to do. The fit prints this to standard error, and the guide's
    /// [`Posterior`](super::Posterior) repeats it.
    pub warning: Option<String>,
}

/// Maximises an objective over the guide's parameters. The [module](super) has an example.
///
/// A built-in guide needs no tuning and no standardised data. The fit climbs from the guide and from draws of
/// the priors, measures the curvature at the best place, and takes natural-gradient steps from there. Adam
/// then takes over, in the units that those steps found, for a flow's layers and for the importance-weighted,
/// Rényi and score-function objectives. A guide of your own, or one with frozen parameters, gets Adam alone,
/// as does a model whose density changes from call to call.
///
/// On one device, the same guide and configuration give the same fit. The model's own parameters, if it has
/// any, stay as they are: to learn them too, write a loop around [`elbo`](super::elbo).
///
/// # Errors
/// If no start has a density, or the objective is infinite or NaN where the fit leads.
///
/// # Panics
/// If a setting is outside its domain, a starting value does not fit its latent, or the guide is in half
/// precision or was made for other latents.
#[track_caller]
#[doc(alias = "SVI")]
pub fn fit<G: Guide>(
    mut model: impl FnMut(&mut Trace),
    guide: G,
    config: &FitConfig,
) -> Result<Fit<G>, FitError> {
    fit_dyn(&mut model, guide.train(), config)
}

/// A guide, the objective at each step so far, and what keeps it from having converged.
#[derive(Clone)]
struct FitState<G> {
    guide: G,
    history: Vec<f64>,
    shortfall: Option<Shortfall>,
}

#[track_caller]
pub(super) fn refuse_half_precision(function: &str, dtype: DType) {
    assert!(
        !matches!(dtype, DType::F16 | DType::BF16),
        "{function}: the latents are in {dtype:?}, whose 3 digits cannot hold a posterior: `.cast(DType::F32)` the \
         data, and give `(&device, DType::F32)` as the device"
    );
}

#[track_caller]
fn fit_dyn<G: Guide>(model: Model, guide: G, config: &FitConfig) -> Result<Fit<G>, FitError> {
    config.check();
    let parameters = GuideParameters::of(&guide);
    if let Some(placement) = &parameters.placement {
        refuse_half_precision("fit", placement.dtype);
    }
    let bar = Bar::new(config);
    let FitState { guide, history, shortfall } = match (guide.gaussian(), parameters) {
        (Some(gaussian), GuideParameters { placement: Some(placement), are_frozen: false }) => {
            built_in::fit(model, guide, gaussian, placement, config, &bar)?
        }
        _ => {
            assert!(
                config.starts.is_none(),
                "fit: `with_start` serves the built-in guides, with no frozen parameter: set this guide's \
                 parameters yourself"
            );
            own::fit(model, guide, config, &bar)?
        }
    };
    drop(bar);

    // Mapping gives the guide a layout of its own, so that the warning reaches no earlier clone.
    let guide = guide.map(&mut Unchanged);
    let warning = shortfall.map(|shortfall| shortfall.explained(guide.layout(), history.len()));
    if let Some(warning) = &warning {
        eprintln!("Warning: {warning}");
    }
    guide.layout().set_warning(warning.clone());
    Ok(Fit { guide, elbo: history, converged: warning.is_none(), warning })
}
