//! Where an argument may lie: one rule for the check in a formula, on a number, and in a message.

use super::{Condition, Real, row};
use End::{Closed, Open};
use std::fmt::Display;

const INF: f64 = f64::INFINITY;

#[derive(Clone, Copy, PartialEq)]
enum End {
    Open(f64),
    Closed(f64),
}

macro_rules! domains {
    ($($(#[$doc:meta])* $name:ident: $low:expr, $high:expr, $rule:literal;)*) => {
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
        pub enum Domain { $($(#[$doc])* $name,)* }

        /// The ends and the rule of each domain, in their order.
        const DEFINITIONS: &[(End, End, &str)] = &[$(($low, $high, $rule)),*];
    };
}

domains! {
    /// Any float, even NaN.
    Anything: Closed(-INF), Closed(INF), "a number";
    /// In (−∞, ∞).
    Finite: Open(-INF), Open(INF), "finite";
    /// Finite, for a parameter that shifts the distribution. Adding one number to the value and to every `Location` must
    /// leave the density as it is.
    ///
    /// The family then keeps and scores a [`Draw`](crate::Draw), or a large integer, at its exact distance from the location.
    /// A tensor may also hold an infinite location to draw from, as a masked logit does. In a vector, each entry shifts its own.
    Location: Open(-INF), Open(INF), "finite";
    /// For a vector of weights, which need not add up to 1: finite, at least 0, and not all 0.
    Probs: Closed(0.0), Open(INF), "finite and at least 0";
    /// For a vector of the logarithms of weights: below ∞, and not all −∞.
    Logits: Closed(-INF), Open(INF), "less than infinity";
    /// For a vector of finite numbers in order. No formula can check the order, so the family's own functions must.
    #[doc(hidden)]
    Ascending: Open(-INF), Open(INF), "finite";
    /// Finite and not 0.
    NonZero: Open(-INF), Open(INF), "finite and not 0";
    /// Finite and above 0.
    Positive: Open(0.0), Open(INF), "positive and finite";
    /// Finite and at least 0.
    NonNegative: Closed(0.0), Open(INF), "finite and at least 0";
    /// In [0, ∞].
    UpToInfinity: Closed(0.0), Closed(INF), "at least 0";
    /// In [−∞, ∞).
    BelowInfinity: Closed(-INF), Open(INF), "less than infinity";
    /// 0, 1, 2, …
    Count: Closed(0.0), Open(INF), "a whole number, at least 0";
    /// In [0, 1].
    Probability: Closed(0.0), Closed(1.0), "between 0 and 1";
    /// In [0, 1).
    BelowOne: Closed(0.0), Open(1.0), "at least 0 and less than 1";
    /// In [−∞, 0].
    LogProbability: Closed(-INF), Closed(0.0), "at most 0";
    /// In [−1, 1].
    WithinOne: Closed(-1.0), Closed(1.0), "between -1 and 1";
    /// In [0, 2].
    UpToTwo: Closed(0.0), Closed(2.0), "between 0 and 2";
    /// In [−1, ∞].
    FromMinusOne: Closed(-1.0), Closed(INF), "at least -1";
    /// In [1, ∞].
    FromOne: Closed(1.0), Closed(INF), "at least 1";
    /// In [−∞, ∞].
    NotNan: Closed(-INF), Closed(INF), "a number";
    /// In (−∞, ∞].
    AboveMinusInfinity: Open(-INF), Closed(INF), "greater than -infinity";
    /// In (0, 1].
    PositiveProbability: Open(0.0), Closed(1.0), "above 0 and at most 1";
    /// In (0, 1).
    OpenProbability: Open(0.0), Open(1.0), "strictly between 0 and 1";
    /// In (1, ∞).
    AboveOne: Open(1.0), Open(INF), "finite and greater than 1";
    /// In (1, 2).
    BetweenOneAndTwo: Open(1.0), Open(2.0), "strictly between 1 and 2";
    /// …, −1, 0, 1, …
    Whole: Open(-INF), Open(INF), "a whole number";
    /// For a vector of which only the direction counts: at least 2 entries, finite, and not all 0.
    Direction: Open(-INF), Open(INF), "finite";
}

impl Domain {
    /// What a number must be, in words that follow "must be".
    pub fn rule(self) -> &'static str {
        DEFINITIONS[self as usize].2
    }

    /// Whether a plain number lies in it.
    pub fn contains(self, x: f64) -> bool {
        let (low @ (Open(least) | Closed(least)), high @ (Open(most) | Closed(most)), _) =
            DEFINITIONS[self as usize];
        let is_gap = (self == Self::NonZero && x == 0.0)
            || (matches!(self, Self::Count | Self::Whole) && x.fract() != 0.0);
        self == Self::Anything
            || ((least..=most).contains(&x) && low != Open(x) && high != Open(x) && !is_gap)
    }

    /// Whether an element lies in it, inside a formula.
    pub fn holds(self, x: Real) -> Condition {
        let above = |end| match end {
            Open(end) => x.greater(end),
            Closed(end) => x.greater_equal(end),
        };
        let below = |end| match end {
            Open(end) => x.less(end),
            Closed(end) => x.less_equal(end),
        };
        match (self, DEFINITIONS[self as usize]) {
            (Self::Anything, _) => true.into(),
            (Self::NotNan, _) => !x.is_nan(),
            (Self::NonZero, _) => !x.equal(0.0) & x.is_finite(),
            (Self::Whole, _) => x.is_finite() & x.equal(x.floor()),
            (Self::Count, _) => Self::NonNegative.holds(x) & x.equal(x.floor()),
            (_, (Open(f64::NEG_INFINITY), Open(INF), _)) => x.is_finite(),
            (_, (Closed(f64::NEG_INFINITY), high, _)) => below(high),
            (_, (low, Closed(INF), _)) => above(low),
            (_, (low, high, _)) => above(low) & below(high),
        }
    }

    /// Whether the whole row lies in it. For weights, the fold is the one that finds their peak.
    pub(crate) fn holds_in_row(self, x: Real) -> Condition {
        match self.masked() {
            Some(masked) => row::max(x.detach().nan_unless(self.holds(x))).greater(masked),
            None if self == Self::Direction => {
                Self::greatest_size(x).greater(0.0) & row::length().greater(1.0)
            }
            None => row::sum(self.holds(x).select(0.0, 1.0)).equal(0.0),
        }
    }

    /// The greatest |x| in a row, or NaN unless they are all finite. It has no derivatives.
    pub(crate) fn greatest_size(x: Real) -> Real {
        row::max(x.detach().abs().nan_unless(x.is_finite()))
    }

    /// What a row of valid entries must also be, and the first position at which this one is not.
    pub(crate) fn broken_in_row(self, row: &[f64]) -> Option<(&'static str, usize)> {
        let all_masked = row.iter().all(|x| Some(*x) == self.masked());
        match self {
            Self::Probs if all_masked => Some(("positive somewhere in each row", 0)),
            Self::Logits if all_masked => Some(("finite somewhere in each row", 0)),
            Self::Direction if row.iter().all(|x| *x == 0.0) => {
                Some(("other than 0 somewhere in each row", 0))
            }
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
