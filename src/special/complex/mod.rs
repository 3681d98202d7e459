//! Functions of a complex argument, which is a pair: its real part and its imaginary part.

mod sums;

pub use sums::{logaddexp_complex, logsumexp_complex};
