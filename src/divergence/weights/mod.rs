//! Divergences between rows of probabilities or of logits.
//!
//! Each is a sum of terms that cannot be negative. [`pair`] makes the call, [`entry`] gives what a term
//! is made of, and every other file holds one divergence's term and slopes.

mod among;
mod distances;
mod entropy;
mod entry;
mod jensen_shannon;
mod options;
mod pair;
mod relative_entropy;
mod renyi;
mod series;

pub use among::{js_divergence_among, js_divergence_among_with};
pub use distances::{
    hellinger_distance, hellinger_distance_from_logits, total_variation, total_variation_from_logits,
};
pub use entropy::{entropy, entropy_from_logits, entropy_with};
pub use jensen_shannon::{
    js_distance, js_distance_from_logits, js_distance_with, js_divergence, js_divergence_from_logits,
    js_divergence_with,
};
pub use options::{JsOptions, RowOptions};
pub use relative_entropy::{kl, kl_from_logits, kl_with};
pub use renyi::{renyi_divergence, renyi_divergence_from_logits, renyi_divergence_with};

pub(crate) use pair::Pair;
