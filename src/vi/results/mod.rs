//! What a fitted guide or a sampler's draws say, and whether to believe it.

mod arviz;
mod comparison;
mod csv;
mod draws;
mod log_likelihood;
mod loo;
mod marginal;
mod pareto;
mod posterior;
mod predictive;
mod reweighting;
mod sites;
mod smoothing;
mod summary;
mod table;

pub use arviz::Export;
pub use comparison::{Comparison, ComparisonRow, compare};
pub use draws::Draws;
pub use log_likelihood::LogLikelihood;
pub use loo::Loo;
pub use pareto::pareto_k;
pub use posterior::{Posterior, posterior};
pub use predictive::{Predictive, predictive, prior_predictive};
pub use sites::Observation;
pub use summary::{Summary, SummaryRow};

#[cfg(feature = "mcmc")]
pub(crate) use {
    draws::Statistic,
    loo::joined,
    marginal::{Marginal, quantile},
    table::{in_units_of, write_table},
};

use super::Guide;
use crate::Key;
use burn::prelude::*;

/// Unconstrained draws and the terms of their log density, without autodiff, and a key for the model.
#[track_caller]
fn draw(guide: &impl Guide, key: Key, draws: usize) -> (Tensor<2>, Tensor<2>, Key) {
    assert!(draws > 0, "vi: the number of draws must be at least 1");
    let [guide_key, model_key] = key.split();
    let (vectors, log_q) = guide.valid().draw(guide_key, draws);
    (vectors.without_autodiff(), log_q.without_autodiff(), model_key)
}
