//! Distributions built from others.

mod independent;

pub use independent::Independent;
