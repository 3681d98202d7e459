//! Variational inference: write a model, and [`infer`](infer()) its posterior. Or choose a guide, [`fit`](fit()) it,
//! and read the [`posterior`](posterior()).
//!
//! A model is a closure over a [`Trace`]. Axis 0 of every latent and every term is the particle, so one call
//! of the model serves them all. The module needs the `autodiff` feature.
//!
//! ```
//! # use burn::prelude::*;
//! use burn_prob::{prelude::*, vi};
//!
//! let device = Device::flex();
//! let counts = Tensor::<1>::from_floats([3.0, 7.0, 4.0, 6.0], &device);
//! let model = |t: &mut vi::Trace| {
//!     let rate = t.latent("rate", &Gamma::new(2.0, 1.0), [t.particles(), 1]);
//!     t.observe(&Poisson::new(rate), &counts);
//! };
//! let fit = vi::fit(model, vi::AutoNormal::new(model, &device), &vi::FitConfig::new())?;
//! let posterior = vi::posterior(model, &fit.guide, Key::new(1), 4000);
//! println!("{}", posterior.summary());
//!
//! // The exact posterior is Gamma(22, 5).
//! assert!((posterior.get::<2>("rate").mean().into_scalar::<f32>() - 4.4).abs() < 0.1);
//! # Ok::<(), vi::FitError>(())
//! ```
//!
//! A posterior has the methods of [`Draws`], which predict, cross-validate and export. [`LogDensity`] gives the model's
//! density itself. For a training loop of your own, take [`elbo`] or [`Objective::estimate`]. With no model or guide at
//! all, take the functions of [`objective`].

// Each uses only those before it.
pub mod objective;

pub(crate) mod algebra;

mod model;

mod verdict;

mod start;

mod gaussian;

mod guide;

mod estimate;
mod results;

mod fit;

mod infer;
mod log_density;

#[cfg(feature = "mcmc")]
mod target;

pub use estimate::{Objective, elbo};
pub use fit::{Fit, FitConfig, FitError, fit};
pub use guide::{
    AutoDelta, AutoFlow, AutoLowRankMultivariateNormal, AutoMultivariateNormal, AutoNormal, Guide,
};
pub use infer::{infer, infer_with};
pub use log_density::LogDensity;
pub use model::{Layout, StartValue, Trace};
pub use results::{
    Comparison, ComparisonRow, Draws, Export, LogLikelihood, Loo, Observation, Posterior, Predictive,
    Summary, SummaryRow, compare, pareto_k, posterior, predictive, prior_predictive,
};

#[cfg(feature = "mcmc")]
pub(crate) use {
    model::{Evaluation, Model},
    results::{Marginal, Statistic, in_units_of, joined, quantile, write_table},
    target::Target,
};
