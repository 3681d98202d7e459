//! The two sequences of Bessel functions of the first kind, which share their methods.

use crate::formula::Real;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Jₙ(x).
    Cylindrical,
    /// jₙ(x) = √(π/(2x)) Jᵥ(x), for v = n + 1/2 (DLMF 10.47.3).
    Spherical,
}

impl Kind {
    /// The order v of the J that the `n`th function is made from.
    pub fn order(self, n: Real) -> Real {
        match self {
            Self::Cylindrical => n,
            Self::Spherical => n + 0.5,
        }
    }
}
