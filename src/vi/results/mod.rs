//! What a fitted guide says, and whether to believe it.

mod export;
mod pareto;
mod posterior;
mod predictive;
mod reweighting;
mod summary;

pub use pareto::pareto_k;
pub use posterior::{Posterior, posterior};
pub use predictive::{Predictive, predictive};
pub use summary::{Summary, SummaryRow};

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
