//! An argument as it was given, which may be an integer that no float holds.

use super::Wide;
use crate::formula::{Condition, Real, epsilon};

/// Where the call has no such integer, this is the float alone, and costs no steps.
#[derive(Clone, Copy)]
pub struct Exact {
    /// The nearest float, which carries the derivatives.
    pub rounded: Real,
    rests: Option<[Real; 2]>,
}

impl From<Real> for Exact {
    fn from(rounded: Real) -> Self {
        Self { rounded, rests: rounded.rests() }
    }
}

impl Exact {
    /// What adds up with the nearest float to the argument.
    pub fn rests(self) -> [Real; 2] {
        self.rests.unwrap_or([0.0.into(); 2])
    }

    /// Whether the nearest float is the argument itself.
    pub fn is_held(self) -> Condition {
        self.rests()[0].equal(0.0)
    }

    /// To twice the precision of a float.
    pub fn wide(self) -> Wide {
        self.rests.map_or(self.rounded.into(), |[rest, _]| Wide::new(self.rounded, rest))
    }

    pub fn floor(self) -> Self {
        Self { rounded: self.rounded.floor(), ..self }
    }

    /// The difference, which is normalized, and exact however much cancels.
    pub fn minus(self, other: impl Into<Self>) -> Wide {
        let other = other.into();
        let rough = Wide::from(self.rounded) - other.rounded;
        if self.rests.is_none() && other.rests.is_none() {
            return rough;
        }
        let ([own, own_last], [others, others_last]) = (self.rests(), other.rests());
        (rough + (Wide::from(own) - others) + (own_last - others_last)).normalized()
    }

    /// The greatest float that is at most a positive argument.
    pub fn rounded_down(self) -> Real {
        self.rests()[0].less(0.0).select(self.rounded * (1.0 - 0.5 * epsilon()), self.rounded)
    }
}

impl Real {
    pub(crate) fn exactly(self) -> Exact {
        self.into()
    }

    /// `self` − `other`, from the arguments as they were given.
    pub(crate) fn difference(self, other: Real) -> Self {
        match self.rests().or(other.rests()) {
            Some(_) => self.exactly().minus(other).high,
            None => self - other,
        }
    }
}
