//! Where an argument may lie: one rule for the check in a formula, on a number, and in a message.

use super::{Condition, Real, row};
use std::fmt::Display;

/// Where a parameter may lie. [`family!`](crate::family!) takes one for each, and makes its checks and messages from that.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::formula::{self, Domain};
///
/// assert!(Domain::Count.contains(3.0));
/// assert_eq!(Domain::Count.rule(), "a whole number, at least 0");
/// let x = Tensor::<1>::from_floats([3.0, 2.5], &Device::flex());
/// let counts = formula::map(|[x]| Domain::Count.holds(x).select(x, 0.0), [x.into()]);
/// assert_eq!(counts.into_data(), [3.0f32, 0.0].into());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Domain {
    /// Any float, even NaN.
    Anything,
    /// In (−∞, ∞).
    Finite,
    /// Finite, for a parameter that shifts the distribution. Adding one number to the value and to every `Location` must
    /// leave the density as it is.
    ///
    /// The family then scores a [`Draw`](crate::Draw), or a large integer, from its exact distance to the location. A
    /// tensor may also hold an infinite location to draw from, as a masked logit does.
    Location,
    /// For a vector of weights, which need not add up to 1: finite, at least 0, and not all 0.
    Probs,
    /// For a vector of the logarithms of weights: below ∞, and not all −∞.
    Logits,
    /// For a vector of finite numbers in order. No formula can check the order, so the family's own functions must.
    #[doc(hidden)]
    Ascending,
    /// Finite and not 0.
    NonZero,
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
    /// In [0, 1).
    BelowOne,
    /// In [−∞, 0].
    LogProbability,
    /// In [−1, 1].
    WithinOne,
    /// In [0, 2].
    UpToTwo,
    /// In [−1, ∞].
    FromMinusOne,
    /// In [1, ∞].
    FromOne,
    /// In [−∞, ∞].
    NotNan,
    /// In (−∞, ∞].
    AboveMinusInfinity,
    /// In (0, 1].
    PositiveProbability,
    /// In (0, 1).
    OpenProbability,
}

impl Domain {
    /// What a number must be, in words that follow "must be".
    pub fn rule(self) -> &'static str {
        match self {
            Self::Anything => "a number",
            Self::Finite | Self::Location | Self::Ascending => "finite",
            Self::NonZero => "finite and not 0",
            Self::Positive => "positive and finite",
            Self::NonNegative | Self::Probs => "finite and at least 0",
            Self::UpToInfinity => "at least 0",
            Self::BelowInfinity | Self::Logits => "less than infinity",
            Self::Count => "a whole number, at least 0",
            Self::Probability => "between 0 and 1",
            Self::BelowOne => "at least 0 and less than 1",
            Self::LogProbability => "at most 0",
            Self::WithinOne => "between -1 and 1",
            Self::UpToTwo => "between 0 and 2",
            Self::FromMinusOne => "at least -1",
            Self::FromOne => "at least 1",
            Self::NotNan => "a number",
            Self::AboveMinusInfinity => "greater than -infinity",
            Self::PositiveProbability => "above 0 and at most 1",
            Self::OpenProbability => "strictly between 0 and 1",
        }
    }

    /// Whether a plain number lies in it.
    pub fn contains(self, x: f64) -> bool {
        match self {
            Self::Anything => true,
            Self::Finite | Self::Location | Self::Ascending => x.is_finite(),
            Self::NonZero => x != 0.0 && x.is_finite(),
            Self::Positive => x > 0.0 && x.is_finite(),
            Self::NonNegative | Self::Probs => x >= 0.0 && x.is_finite(),
            Self::UpToInfinity => x >= 0.0,
            Self::BelowInfinity | Self::Logits => x < f64::INFINITY,
            Self::Count => x >= 0.0 && x.fract() == 0.0,
            Self::Probability => (0.0..=1.0).contains(&x),
            Self::BelowOne => (0.0..1.0).contains(&x),
            Self::LogProbability => x <= 0.0,
            Self::WithinOne => x.abs() <= 1.0,
            Self::UpToTwo => (0.0..=2.0).contains(&x),
            Self::FromMinusOne => x >= -1.0,
            Self::FromOne => x >= 1.0,
            Self::NotNan => !x.is_nan(),
            Self::AboveMinusInfinity => x > f64::NEG_INFINITY,
            Self::PositiveProbability => x > 0.0 && x <= 1.0,
            Self::OpenProbability => x > 0.0 && x < 1.0,
        }
    }

    /// Whether an element lies in it, inside a formula.
    pub fn holds(self, x: Real) -> Condition {
        let below_infinity = x.less(f64::INFINITY);
        match self {
            Self::Anything => true.into(),
            Self::Finite | Self::Location | Self::Ascending => x.is_finite(),
            Self::NonZero => !x.equal(0.0) & x.is_finite(),
            Self::Positive => x.greater(0.0) & below_infinity,
            Self::NonNegative | Self::Probs => x.greater_equal(0.0) & below_infinity,
            Self::UpToInfinity => x.greater_equal(0.0),
            Self::BelowInfinity | Self::Logits => below_infinity,
            Self::Count => Self::NonNegative.holds(x) & x.equal(x.floor()),
            Self::Probability => x.greater_equal(0.0) & x.less_equal(1.0),
            Self::BelowOne => x.greater_equal(0.0) & x.less(1.0),
            Self::LogProbability => x.less_equal(0.0),
            Self::WithinOne => x.detach().abs().less_equal(1.0),
            Self::UpToTwo => x.greater_equal(0.0) & x.less_equal(2.0),
            Self::FromMinusOne => x.greater_equal(-1.0),
            Self::FromOne => x.greater_equal(1.0),
            Self::NotNan => !x.is_nan(),
            Self::AboveMinusInfinity => x.greater(f64::NEG_INFINITY),
            Self::PositiveProbability => x.greater(0.0) & x.less_equal(1.0),
            Self::OpenProbability => x.greater(0.0) & x.less(1.0),
        }
    }

    /// Whether the whole row lies in it. For weights, the fold is the one that finds their peak.
    pub(crate) fn holds_in_row(self, x: Real) -> Condition {
        match self.masked() {
            Some(masked) => row::max(x.detach().nan_unless(self.holds(x))).greater(masked),
            None => row::sum(self.holds(x).select(0.0, 1.0)).equal(0.0),
        }
    }

    /// What a row of valid entries must also be, and the first position at which this one is not.
    pub(crate) fn broken_in_row(self, row: &[f64]) -> Option<(&'static str, usize)> {
        let all_masked = row.iter().all(|x| Some(*x) == self.masked());
        match self {
            Self::Probs if all_masked => Some(("positive somewhere in each row", 0)),
            Self::Logits if all_masked => Some(("finite somewhere in each row", 0)),
            Self::Ascending => {
                (1..row.len()).find(|i| row[*i] < row[i - 1]).map(|i| ("in ascending order", i))
            }
            _ => None,
        }
    }

    /// The weight of a class that cannot be drawn.
    fn masked(self) -> Option<f64> {
        match self {
            Self::Probs => Some(0.0),
            Self::Logits => Some(f64::NEG_INFINITY),
            _ => None,
        }
    }

    /// Panics if the argument is a plain number, and outside the domain.
    #[track_caller]
    pub(crate) fn check(self, function: impl Display, argument: &str, number: Option<f64>) {
        if let Some(number) = number.filter(|number| !self.contains(*number)) {
            panic!("{function}: `{argument}` must be {}, found {number}", self.rule());
        }
    }
}
