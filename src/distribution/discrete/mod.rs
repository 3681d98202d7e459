//! Families on the whole numbers.

pub(crate) mod poisson;

pub use poisson::Poisson;
