//! Bijections with their inverses and log-determinants, and the supports that they map onto.
//!
//! They are not in the prelude, because `burn::nn` has a `Tanh`, a `Sigmoid` and a `Softplus` too.
//!
//! ```
//! # use burn::prelude::*;
//! use burn_prob::{prelude::*, transform::{self, Transform}};
//!
//! let squash = transform::Tanh.then(transform::Affine::new(0.5, 2.0));
//! let policy = Normal::new(Tensor::<2>::zeros([32, 6], &Device::flex()), 10.0).transformed(squash);
//! // Many of these draws saturate, and each can still be scored.
//! assert!(policy.log_prob(policy.sample()).sum().into_scalar::<f32>().is_finite());
//! ```
//!
//! A transform keeps a tensor's rank. So a map from vectors to matrices takes `[.., 1, m]` to
//! `[.., k, k]`, and a log-determinant keeps the event's axes, with size 1.

#[macro_use]
mod delegate;

mod bijection;
mod cat;
mod cholesky;
mod compose;
mod correlation;
mod correlation_matrix;
mod event;
mod independent;
mod inverse;
mod layout;
pub(crate) mod log_det;
mod one_way;
mod ordered;
mod parameter;
mod parts;
mod positive_definite;
mod request;
mod reshape;
pub(crate) mod rounding;
mod scalar;
mod spline;
mod stick_breaking;
mod support;
mod traits;
mod triangle;

pub use bijection::{Bijection, NoBijection, biject_to};
pub use cat::{Cat, Stack};
pub use cholesky::LowerCholesky;
pub use compose::Compose;
pub use correlation::CorrCholesky;
pub use correlation_matrix::Correlation;
pub use independent::Independent;
pub use inverse::Inverse;
pub use one_way::{Abs, Softmax};
pub use ordered::{Ordered, PositiveOrdered};
pub use parts::{Either, Parts};
pub use positive_definite::PositiveDefinite;
pub use reshape::Reshape;
pub use scalar::{Affine, Exp, Power, Sigmoid, Softplus, Tanh};
pub use spline::Spline;
pub use stick_breaking::StickBreaking;
pub use support::Support;
pub use traits::{Monotone, Transform};

pub(crate) use correlation_matrix::correlation_of;
pub(crate) use layout::positions;
pub(crate) use parameter::{beside, placed};
pub(crate) use positive_definite::clamp_definite;
pub(crate) use request::{Applied, Request, directions};
