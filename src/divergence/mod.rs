//! Divergences, between distributions and between tensors of probabilities.
//!
//! Each is never negative, is exactly 0 for equal arguments, and keeps its digits when they are
//! nearly equal.

mod jensen_shannon;
mod kl;
mod kl_gamma;
mod kl_pairs;

pub use jensen_shannon::{js_distance, js_divergence};
pub use kl::{Kl, kl_divergence};
