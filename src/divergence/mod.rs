//! Divergences, between distributions and between tensors of probabilities.
//!
//! A closed form is never negative, is exactly 0 for equal arguments, and keeps its digits when they are
//! nearly equal. An estimate from draws is always a separate call, with `monte_carlo` in its name.
//!
//! ```
//! # use burn::prelude::*;
//! use burn_prob::{divergence, prelude::*};
//!
//! // A certain outcome against a fair coin, as distributions and as rows.
//! let [p, q] = [[1.0, 0.0], [0.5, 0.5]].map(|row| Tensor::<1>::from_floats(row, &Device::flex()));
//! let of_families = kl_divergence(&Categorical::from_probs(&p), &Categorical::from_probs(&q));
//! for kl in [of_families, divergence::kl(p, q, 0)] {
//!     assert!((kl.into_scalar::<f32>() - 2f32.ln()).abs() < 1e-6);
//! }
//! ```

mod extrapolation;
mod finite;
mod kl;
mod monte_carlo;
mod setting;
mod weights;

pub use finite::{FiniteSupport, jensen_shannon};
#[doc(hidden)]
pub use kl::pair_formula;
pub use kl::{Kl, cross_entropy, kl_divergence};
pub use monte_carlo::{
    Estimate, KlEstimator, MonteCarloOptions, js_monte_carlo, js_monte_carlo_scored, kl_from_log_probs,
    kl_monte_carlo, kl_monte_carlo_scored, kl_monte_carlo_with,
};
pub use weights::*;

pub(crate) use kl::integrals;
