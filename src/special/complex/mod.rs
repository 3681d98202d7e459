//! Functions of a complex argument, which is a pair: its real part and its imaginary part.

mod faddeeva;
mod gamma;
mod number;
mod sums;

pub use faddeeva::wofz;
pub use gamma::loggamma;
pub use sums::{logaddexp_complex, logsumexp_complex};
