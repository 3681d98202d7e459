//! Bijections of each element on its own, each one fused formula.

#[macro_use]
mod shared;

mod affine;
mod interval;
mod positive;
mod power;
mod squash;
mod unrounded;

pub use affine::Affine;
pub use positive::{Exp, Softplus};
pub use power::Power;
pub use squash::{Sigmoid, Tanh};

pub(super) use interval::Interval;
