//! Losses from hidden states and output weights, whose logits exist for one chunk of tokens at a time.
//!
//! The method is that of Liger Kernel. [`logits`] holds the arguments, [`chunks`] goes over the
//! tokens, and [`projection`] has the matrix products.

mod chunks;
mod cross_entropy;
mod log_prob;
mod logits;
mod projection;

pub use cross_entropy::{LinearCrossEntropyLoss, LinearCrossEntropyLossConfig};
pub use logits::LinearLogits;

pub(super) use chunks::{Chunk, Chunked, Terms};
