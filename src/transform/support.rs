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
// A box would keep users from matching on the ends.
#[allow(clippy::large_enum_variant)]
pub enum Support<const D: usize> {
    /// Every real number.
    Real,
    /// The numbers above 0. A family may also give 0 itself a density.
    Positive,
    /// The numbers above this one.
    GreaterThan(Operand<D>),
    /// The numbers below this one.
    LessThan(Operand<D>),
    /// The numbers between these two.
    Interval(Operand<D>, Operand<D>),
    /// The whole numbers from the first to the second, which may be infinite.
    Integers(Operand<D>, Operand<D>),
    /// Vectors along the last axis whose entries are at least 0 and add up to 1.
    Simplex,
    /// Vectors that rise along the last axis.
    Ordered,
    /// Vectors of positive numbers that rise along the last axis.
    PositiveOrdered,
    /// Vectors along the last axis of whole numbers, at least 0, that add up to this total.
    Counts(Operand<D>),
    /// Symmetric positive definite matrices, on the last two axes.
    PositiveDefinite,
    /// Lower triangular matrices with a positive diagonal, on the last two axes.
    LowerCholesky,
    /// The Cholesky factors of correlation matrices: those whose rows also have length 1.
    CorrCholesky,
    /// Correlation matrices: those that are positive definite, with 1 on the diagonal.
    Correlation,
    /// Vectors of length 1, along the last axis.
    Sphere,
    /// The orders of the numbers 0 to k − 1, along a last axis of size k.
    Permutations,
    /// This one value.
    Point(Operand<D>),
    /// Evenly spaced values: `origin` + k `step`, for the whole numbers k from `low` to `high`.
    Lattice {
        /// The value for k = 0.
        origin: Operand<D>,
        /// The distance to the next value, which may be negative.
        step: Operand<D>,
        /// The least k.
        low: Operand<D>,
        /// The greatest k, which may be infinite.
        high: Operand<D>,
    },
    /// What a transform made of this support, where no other variant describes the result.
    Image(Box<Support<D>>),
}

impl<const D: usize> Support<D> {
    /// Whether its values can be counted, so that `log_prob` is a mass and not a density.
    ///
    /// ```
    /// # use burn_prob::prelude::*;
    /// assert!(Poisson::new(2.0).scaled(0.5).support().is_discrete());
    /// ```
    pub fn is_discrete(&self) -> bool {
        match self {
            Self::Integers(..)
            | Self::Counts(_)
            | Self::Permutations
            | Self::Point(_)
            | Self::Lattice { .. } => true,
            Self::Image(source) => source.is_discrete(),
            _ => false,
        }
    }

    /// The interval between two ends, under its simplest name.
    pub(crate) fn between([low, high]: [Operand<D>; 2]) -> Self {
        match (low.number(), high.number()) {
            (Some(f64::NEG_INFINITY), Some(f64::INFINITY)) => Self::Real,
            (Some(0.0), Some(f64::INFINITY)) => Self::Positive,
            (_, Some(f64::INFINITY)) => Self::GreaterThan(low),
            (Some(f64::NEG_INFINITY), _) => Self::LessThan(high),
            _ => Self::Interval(low, high),
        }
    }

    /// Its ends, if it is an interval for each element.
    pub(crate) fn ends(&self) -> Option<[Operand<D>; 2]> {
        let (bottom, top) = (f64::NEG_INFINITY.into(), f64::INFINITY.into());
        match self {
            Self::Real => Some([bottom, top]),
            Self::Positive => Some([0.into(), top]),
            Self::GreaterThan(low) => Some([low.clone(), top]),
            Self::LessThan(high) => Some([bottom, high.clone()]),
            Self::Interval(low, high) => Some([low.clone(), high.clone()]),
            _ => None,
        }
    }

    /// The fields of a `Lattice` that holds each of its points, if it says where they are.
    pub(crate) fn grid(&self) -> Option<[Operand<D>; 4]> {
        match self.clone() {
            Self::Integers(low, high) => Some([0.into(), 1.into(), low, high]),
            Self::Counts(total) => Some([0.into(), 1.into(), 0.into(), total]),
            Self::Lattice { origin, step, low, high } => Some([origin, step, low, high]),
            Self::Point(point) => Some([point, 0.into(), 0.into(), 0.into()]),
            _ => None,
        }
    }

    /// Whether it is an interval that may have a finite end.
    pub(crate) fn has_end(&self) -> bool {
        !matches!(self, Self::Real) && self.ends().is_some()
    }

    pub(crate) fn into_image(self) -> Self {
        if matches!(self, Self::Image(_)) { self } else { Self::Image(Box::new(self)) }
    }

    /// The same variant, with each operand changed.
    pub(crate) fn with_each<const E: usize>(
        &self,
        change: &impl Fn(&Operand<D>) -> Operand<E>,
    ) -> Support<E> {
        match self {
            Self::Real => Support::Real,
            Self::Positive => Support::Positive,
            Self::GreaterThan(low) => Support::GreaterThan(change(low)),
            Self::LessThan(high) => Support::LessThan(change(high)),
            Self::Interval(low, high) => Support::Interval(change(low), change(high)),
            Self::Integers(low, high) => Support::Integers(change(low), change(high)),
            Self::Simplex => Support::Simplex,
            Self::Ordered => Support::Ordered,
            Self::PositiveOrdered => Support::PositiveOrdered,
            Self::Counts(total) => Support::Counts(change(total)),
            Self::PositiveDefinite => Support::PositiveDefinite,
            Self::LowerCholesky => Support::LowerCholesky,
            Self::CorrCholesky => Support::CorrCholesky,
            Self::Correlation => Support::Correlation,
            Self::Sphere => Support::Sphere,
            Self::Permutations => Support::Permutations,
            Self::Point(point) => Support::Point(change(point)),
            Self::Lattice { origin, step, low, high } => Support::Lattice {
                origin: change(origin),
                step: change(step),
                low: change(low),
                high: change(high),
            },
            Self::Image(source) => Support::Image(Box::new(source.with_each(change))),
        }
    }

    /// A support of its kind with wider ends. `outwards` takes an end, and −1 for a lower one or 1 for an upper one.
    pub(crate) fn widened(self, outwards: impl Fn(Operand<D>, f64) -> Operand<D>) -> Self {
        match self {
            Self::GreaterThan(low) => Self::GreaterThan(outwards(low, -1.0)),
            Self::LessThan(high) => Self::LessThan(outwards(high, 1.0)),
            Self::Interval(low, high) => Self::Interval(outwards(low, -1.0), outwards(high, 1.0)),
            Self::Integers(low, high) => Self::Integers(outwards(low, -1.0), outwards(high, 1.0)),
            Self::Counts(total) => Self::Counts(outwards(total, 1.0)),
            Self::Point(_) | Self::Lattice { .. } => self.into_image(),
            other => other,
        }
    }

    pub(crate) fn unsqueeze<const E: usize>(&self) -> Support<E> {
        self.with_each(&Operand::unsqueeze)
    }
}
