//! Recursions along time, with gradients, in a number of launches that grows with the logarithm of the length.
//!
//! A loop of tensor operations would take a launch and an autodiff node for each step.
//!
//! ```
//! # use burn::prelude::*;
//! use burn_prob::sequence::linear_recurrence;
//!
//! // A moving average, which keeps 0.75 of itself at each step.
//! let signal = Tensor::<1>::from_floats([4.0, 4.0, 4.0], &Device::flex());
//! assert_eq!(linear_recurrence(0.75, signal * 0.25, 0).into_data(), [1.0f32, 1.75, 2.3125].into());
//! ```

mod hidden_markov;
mod recurrence;

pub use hidden_markov::hmm_marginal;
pub use recurrence::linear_recurrence;
