//! Numbers of which more is known than one float holds.

use crate::formula::{Condition, Real, branch, detached, precision, when};

#[derive(Clone, Copy)]
enum Origin {
    Exact,
    Product(Real, Real),
    /// The logarithm, and perhaps what rounding the value left out.
    Computed(Real, Option<Real>),
}

/// A number in [0, ∞], with its distance from a neighbour and its logarithm to full accuracy, even
/// where it has been rounded, or has underflowed or overflowed.
#[derive(Clone, Copy)]
pub struct WithLog {
    pub value: Real,
    origin: Origin,
}

fn is_normal(x: Real) -> Condition {
    x.greater_equal(precision().min_positive()) & x.less(f64::INFINITY)
}

impl WithLog {
    pub fn exact(value: Real) -> Self {
        Self { value, origin: Origin::Exact }
    }

    pub fn product(a: Real, b: Real) -> Self {
        Self { value: a * b, origin: Origin::Product(a, b) }
    }

    /// `value` is the rounded exp(`ln`).
    pub fn with_ln(value: Real, ln: Real) -> Self {
        Self { value, origin: Origin::Computed(ln, None) }
    }

    /// The same, with what rounding the value left out.
    pub fn with_ln_and_rest(value: Real, ln: Real, rest: Real) -> Self {
        Self { value, origin: Origin::Computed(ln, Some(rest)) }
    }

    /// The same number, with the derivatives of `x`.
    pub fn moving_as(self, x: Real) -> Self {
        let rest = match self.origin {
            Origin::Computed(_, rest) => rest.map(Real::steady),
            _ => None,
        };
        Self { value: x.with_value(self.value), origin: Origin::Computed(x.ln().with_value(self.ln()), rest) }
    }

    /// a·b/c, with no derivatives.
    pub fn scaled_ratio(a: Real, b: Real, c: Real) -> Self {
        let [a, b, c] = [a, b, c].map(Real::detach);
        let (quotient, rest) = Self::quotient(b, c);
        let (value, ln) = (a * quotient, a.ln() + b.ln() - c.ln());
        let error = a.mul_sub_exact(quotient, value) + a * rest;
        let [value, error] =
            when(!(is_normal(quotient) & is_normal(value)), || [ln.exp(), 0.0.into()], [value, error]);
        Self { value, origin: Origin::Computed(ln, Some(error)) }
    }

    /// a/b as the rounded quotient, which carries the derivatives, and the rest.
    pub fn quotient(a: Real, b: Real) -> (Real, Real) {
        (a / b, detached(|| -(a / b).mul_sub_exact(b, a) / b))
    }

    /// Whether the value has neither underflowed nor overflowed.
    pub fn is_normal(self) -> Condition {
        is_normal(self.value)
    }

    /// y − k.
    pub fn minus(self, k: Real) -> Real {
        match self.origin {
            Origin::Product(a, b) => a.mul_sub_exact(b, k),
            Origin::Computed(_, Some(error)) => (self.value - k) + error,
            Origin::Exact | Origin::Computed(_, None) => self.value - k,
        }
    }

    pub fn ln(self) -> Real {
        match self.origin {
            Origin::Exact => self.value.ln(),
            Origin::Product(a, b) => branch(is_normal(self.value), || self.value.ln(), || a.ln() + b.ln()),
            Origin::Computed(ln, _) => ln,
        }
    }

    /// ln(y/k), with a small absolute error.
    pub fn ln_over(self, k: Real) -> Real {
        let quotient = self.value / k;
        let usable = match self.origin {
            Origin::Exact => is_normal(quotient),
            _ => is_normal(quotient) & self.value.greater_equal(precision().min_positive()),
        };
        branch(usable, || quotient.ln(), || self.ln() - k.ln())
    }
}
