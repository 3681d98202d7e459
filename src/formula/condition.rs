//! Comparisons, and choosing between values that are both computed.

use super::{
    Real,
    cuts::cuts_of,
    trace::{self, Jet},
};
use crate::program::{Id, Op};
use std::ops;

/// True or false for each element. Combine conditions with `&`, `|` and `!`.
///
/// Every comparison with NaN is false.
///
/// ```
/// # use burn::prelude::*;
/// let x = Tensor::<1>::from_floats([0.0, 0.5, 1.0, f32::INFINITY, f32::NAN], &Device::flex());
/// let [open, closed, kind] = burn_prob::formula::map(
///     |[x]| {
///         let open = x.greater(0.0) & x.less(1.0);
///         let closed = x.greater_equal(0.0) & x.less_equal(1.0);
///         let kind = x.is_nan().select(2.0, (x.equal(0.0) | !x.is_finite()).select(1.0, 0.0));
///         [open.select(x, 9.0), closed.select(x, 9.0), kind]
///     },
///     [x.into()],
/// );
/// assert_eq!(open.into_data(), [9.0f32, 0.5, 9.0, 9.0, 9.0].into());
/// assert_eq!(closed.into_data(), [0.0f32, 0.5, 1.0, 9.0, 9.0].into());
/// assert_eq!(kind.into_data(), [1.0f32, 0.0, 0.0, 1.0, 2.0].into());
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Condition {
    recording: u32,
    id: Id,
}

impl Condition {
    fn new(op: Op, args: &[Id]) -> Self {
        Self { recording: trace::current_recording(), id: trace::apply(op, args) }
    }

    pub(super) fn id(self) -> Id {
        trace::check_recording(self.recording);
        self.id
    }

    /// `yes` where the condition holds, and `no` elsewhere. The other has no effect on the value or
    /// on any derivative, but is still computed: for a costly one, use [`branch`](super::branch).
    pub fn select(self, yes: impl Into<Real>, no: impl Into<Real>) -> Real {
        let (yes, no) = (yes.into(), no.into());
        join(yes.parts(), no.parts(), |yes, no| trace::apply(Op::Select, &[self.id(), yes, no]))
            .with_cuts(cuts_of(&[yes, no]))
    }
}

/// Joins two alternatives part by part.
pub(super) fn join(yes: Jet, no: Jet, mut pick: impl FnMut(Id, Id) -> Id) -> Real {
    let zero = trace::float(0.0);
    let mut joined = no.clone();
    joined.extend(yes.clone());
    for (path, id) in &mut joined {
        *id = pick(*yes.get(path).unwrap_or(&zero), *no.get(path).unwrap_or(&zero));
    }
    Real::from_parts(joined)
}

impl From<bool> for Condition {
    fn from(holds: bool) -> Self {
        Real::from(0.0).less(u32::from(holds))
    }
}

impl ops::BitAnd for Condition {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self::new(Op::And, &[self.id(), other.id()])
    }
}

impl ops::BitOr for Condition {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self::new(Op::Or, &[self.id(), other.id()])
    }
}

impl ops::Not for Condition {
    type Output = Self;
    fn not(self) -> Self {
        Self::new(Op::Not, &[self.id()])
    }
}

impl Real {
    /// The [`Condition`] `self < other`.
    pub fn less(self, other: impl Into<Real>) -> Condition {
        Condition::new(Op::Less, &[self.id(), other.into().id()])
    }

    /// The [`Condition`] `self ≤ other`.
    pub fn less_equal(self, other: impl Into<Real>) -> Condition {
        Condition::new(Op::LessEqual, &[self.id(), other.into().id()])
    }

    /// The [`Condition`] `self > other`.
    pub fn greater(self, other: impl Into<Real>) -> Condition {
        other.into().less(self)
    }

    /// The [`Condition`] `self ≥ other`.
    pub fn greater_equal(self, other: impl Into<Real>) -> Condition {
        other.into().less_equal(self)
    }

    /// The [`Condition`] `self = other`.
    pub fn equal(self, other: impl Into<Real>) -> Condition {
        Condition::new(Op::Equal, &[self.id(), other.into().id()])
    }

    /// The [`Condition`] that it is NaN.
    pub fn is_nan(self) -> Condition {
        Condition::new(Op::IsNan, &[self.id()])
    }

    /// The [`Condition`] that it is neither infinite nor NaN.
    pub fn is_finite(self) -> Condition {
        self.detach().abs().less(f64::INFINITY)
    }

    /// The stopping rule for a series: whether adding this term to `sum` can still change the sum
    /// or any derivative of it that is wanted. A test on the values alone would stop too soon for
    /// the derivatives. See [`repeat`](super::repeat).
    pub fn still_changes(self, sum: Real) -> Condition {
        let sum = sum.parts();
        self.parts().into_iter().fold(false.into(), |changes, (path, term)| {
            let size = sum.get(&path).map_or(0.0.into(), |id| Self::plain(*id).abs());
            changes | Self::plain(term).abs().greater(size * (trace::epsilon() / 2.0))
        })
    }

    /// NaN, in the value and in the derivatives that it has, where `valid` does not hold.
    pub(crate) fn nan_unless(self, valid: Condition) -> Self {
        valid.select(self, self.filled(f64::NAN.into()))
    }

    /// [`nan_unless`](Self::nan_unless), and no derivatives where the value is infinite.
    pub(crate) fn checked_result(self, valid: Condition) -> Self {
        let value = valid.select(self.detach(), f64::NAN);
        let fill = value.equal(value).select(0.0, f64::NAN);
        value.is_finite().select(self, self.filled(fill)).with_value(value)
    }

    /// `filling` in the value and in each derivative that `self` has.
    fn filled(self, filling: Real) -> Self {
        Self::from_parts(self.parts().into_keys().map(|path| (path, filling.id())).collect())
    }
}
