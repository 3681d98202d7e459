//! Draws from a model's exact posterior, by the No-U-Turn sampler, with the checks of whether to believe them.
//!
//! The model is the same closure over a [`Trace`](crate::vi::Trace) that [`vi`](crate::vi) fits. The module needs the `mcmc` feature.
//!
//! ```
//! # use burn::prelude::*;
//! use burn_prob::{mcmc, prelude::*, vi};
//!
//! let device = Device::flex();
//! let counts = Tensor::<1>::from_floats([3.0, 7.0, 4.0, 6.0], &device);
//! let model = |t: &mut vi::Trace| {
//!     let rate = t.latent("rate", &Gamma::new(2.0, 1.0), [t.particles(), 1]);
//!     t.observe(&Poisson::new(rate), &counts);
//! };
//! let posterior = mcmc::nuts(model, &device, &mcmc::NutsConfig::new())?;
//! println!("{}", posterior.summary());
//!
//! // The exact posterior is Gamma(22, 5).
//! assert!((posterior.get::<2>("rate").mean().into_scalar::<f32>() - 4.4).abs() < 0.05);
//! # Ok::<(), mcmc::NutsError>(())
//! ```

// Each uses only those before it.
mod config;
mod diagnostics;

mod chains;
mod summary;

mod posterior;

mod sampler;

mod nuts;

pub use config::NutsConfig;
pub use diagnostics::Diagnostics;
pub use nuts::{NutsError, nuts};
pub use posterior::Posterior;
pub use summary::{Summary, SummaryRow};
