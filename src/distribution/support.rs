//! Where a distribution's values lie.

use crate::formula::Operand;

/// The set of values that a distribution can give.
///
/// ```
/// use burn_prob::{Support, prelude::*};
/// assert!(matches!(Gamma::new(2.0, 1.0).support(), Support::Positive));
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Support<const D: usize> {
    /// Every real number.
    Real,
    /// The numbers above 0. A family may also give 0 itself a density.
    Positive,
    /// The numbers above this one.
    GreaterThan(Operand<D>),
    /// The numbers between these two.
    Interval(Operand<D>, Operand<D>),
    /// The whole numbers from the first to the second, which may be infinite.
    Integers(Operand<D>, Operand<D>),
    /// Vectors along the last axis whose entries are at least 0 and add up to 1.
    Simplex,
}
