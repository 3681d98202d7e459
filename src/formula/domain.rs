//! Where an argument may lie: one rule for the check in a formula, on a number, and in a message.

use super::{Condition, Real};
use std::fmt::Display;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Domain {
    Anything,
    Finite,
    /// Finite and above 0.
    Positive,
    /// Finite and at least 0.
    NonNegative,
    /// In [0, ∞].
    UpToInfinity,
    /// In [−∞, ∞).
    BelowInfinity,
    /// 0, 1, 2, …
    Count,
    /// In [0, 1].
    Probability,
}

impl Domain {
    pub fn rule(self) -> &'static str {
        match self {
            Self::Anything => "a number",
            Self::Finite => "finite",
            Self::Positive => "positive and finite",
            Self::NonNegative => "finite and at least 0",
            Self::UpToInfinity => "at least 0",
            Self::BelowInfinity => "less than infinity",
            Self::Count => "a whole number, at least 0",
            Self::Probability => "between 0 and 1",
        }
    }

    pub fn contains(self, x: f64) -> bool {
        match self {
            Self::Anything => true,
            Self::Finite => x.is_finite(),
            Self::Positive => x > 0.0 && x.is_finite(),
            Self::NonNegative => x >= 0.0 && x.is_finite(),
            Self::UpToInfinity => x >= 0.0,
            Self::BelowInfinity => x < f64::INFINITY,
            Self::Count => x >= 0.0 && x.fract() == 0.0,
            Self::Probability => (0.0..=1.0).contains(&x),
        }
    }

    pub fn holds(self, x: Real) -> Condition {
        let below_infinity = x.less(f64::INFINITY);
        match self {
            Self::Anything => true.into(),
            Self::Finite => x.is_finite(),
            Self::Positive => x.greater(0.0) & below_infinity,
            Self::NonNegative => x.greater_equal(0.0) & below_infinity,
            Self::UpToInfinity => x.greater_equal(0.0),
            Self::BelowInfinity => below_infinity,
            Self::Count => Self::NonNegative.holds(x) & x.equal(x.floor()),
            Self::Probability => x.greater_equal(0.0) & x.less_equal(1.0),
        }
    }

    /// Panics if the argument is a plain number, and outside the domain.
    #[track_caller]
    pub fn check(self, function: impl Display, argument: &str, number: Option<f64>) {
        if let Some(number) = number.filter(|number| !self.contains(*number)) {
            panic!("{function}: `{argument}` must be {}, found {number}", self.rule());
        }
    }
}
