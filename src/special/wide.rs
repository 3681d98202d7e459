//! Arithmetic on pairs of floats, with about twice the precision (Dekker, 1971).
//!
//! An exponential turns the absolute error of its argument into a relative one. So an exponent that
//! may be large is computed in this way.

use super::coefficients::LN_2;
use crate::{
    formula::{Condition, Real, detached, precision},
    program::Table,
};
use std::{f64::consts::LOG2_E, ops};

/// The sum of two floats. `high` is what plain arithmetic would give, and carries the derivatives.
/// Where it is not finite, the other part means nothing.
#[derive(Clone, Copy)]
pub struct Wide {
    pub high: Real,
    /// `None` is a zero that costs no steps.
    low: Option<Real>,
}

impl<T: Into<Real>> From<T> for Wide {
    fn from(high: T) -> Self {
        Self { high: high.into(), low: None }
    }
}

fn total<const N: usize>(terms: [Option<Real>; N]) -> Option<Real> {
    terms.into_iter().flatten().map(Real::steady).reduce(ops::Add::add)
}

/// What the rounding of a + b to `sum` lost (Knuth's two-sum).
fn sum_error(a: Real, b: Real, sum: Real) -> Real {
    detached(|| {
        let absorbed = sum - a;
        (a - (sum - absorbed)) + (b - absorbed)
    })
}

impl<T: Into<Wide>> ops::Add<T> for Wide {
    type Output = Self;
    fn add(self, other: T) -> Self {
        let other = other.into();
        let high = self.high + other.high;
        let error = sum_error(self.high, other.high, high);
        Self { high, low: total([self.low, other.low, Some(error)]) }
    }
}

impl<T: Into<Wide>> ops::Sub<T> for Wide {
    type Output = Self;
    fn sub(self, other: T) -> Self {
        self + -other.into()
    }
}

impl ops::Neg for Wide {
    type Output = Self;
    fn neg(self) -> Self {
        self.scaled(-1.0)
    }
}

/// A factor whose terms have cancelled must be [normalized](Wide::normalized) first.
impl<T: Into<Wide>> ops::Mul<T> for Wide {
    type Output = Self;
    fn mul(self, other: T) -> Self {
        let other = other.into();
        let high = (self.high * other.high).rounded();
        let error = detached(|| self.high.mul_sub_exact(other.high, high));
        let cross = |a: Self, b: Self| a.low.map(|low| low * b.high.detach());
        Self { high, low: total([Some(error), cross(self, other), cross(other, self)]) }
    }
}

impl Wide {
    pub fn new(high: Real, low: Real) -> Self {
        Self { high, low: Some(low.steady()) }
    }

    pub fn constant(table: &Table) -> Self {
        let parts = table.of(precision());
        Self::new(parts[0].into(), parts[1].into())
    }

    pub fn select(condition: Condition, yes: impl Into<Self>, no: impl Into<Self>) -> Self {
        let (yes, no) = (yes.into(), no.into());
        Self::new(condition.select(yes.high, no.high), condition.select(yes.low(), no.low()))
    }

    pub fn detach(self) -> Self {
        Self { high: self.high.detach(), ..self }
    }

    pub fn low(self) -> Real {
        self.low.unwrap_or(0.0.into())
    }

    /// The nearest float.
    pub fn value(self) -> Real {
        self.high + self.low.map_or((-0.0).into(), |low| low.is_finite().select(low, -0.0))
    }

    /// The same number, with the nearest float as its `high`.
    pub fn normalized(self) -> Self {
        let high = self.value();
        Self { high, low: self.low.map(|low| detached(|| low - (high - self.high)).steady()) }
    }

    /// Times a power of two, or its negative.
    pub fn scaled(self, factor: impl Into<Real>) -> Self {
        let factor = factor.into();
        Self { high: self.high * factor, low: self.low.map(|low| low * factor.steady()) }
    }

    /// The product, but zero if either factor is, even against ∞.
    pub fn mul_or_zero(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        let product = self * other;
        Self {
            high: product.high.with_value(detached(|| self.high.mul_or_zero(other.high).rounded())),
            ..product
        }
    }

    pub fn over(self, divisor: Real) -> Self {
        let high = self.high / divisor;
        Self::new(high, detached(|| (self.low() - high.mul_sub_exact(divisor, self.high)) / divisor))
    }

    /// [`over`](Self::over) a normalized divisor.
    pub fn divided_by(self, divisor: Self) -> Self {
        let quotient = self.over(divisor.high);
        Self::new(quotient.high, quotient.low() - quotient.high * (divisor.low() / divisor.high))
    }

    /// The root of a positive number whose terms have not cancelled.
    pub fn sqrt(self) -> Self {
        let root = self.high.sqrt();
        Self::new(root, 0.5 * (self.low() - root.mul_sub_exact(root, self.high)) / root)
    }

    /// Plus a term whose own rounding does not matter.
    fn plus_small(self, term: Real) -> Self {
        Self { high: self.high, low: total([self.low, Some(term)]) }
    }

    /// The logarithm, to about ε/200, and closer still beside 1.
    pub fn ln(self) -> Self {
        self.ln_over(1.0.into(), None)
    }

    /// The logarithm, to about ε/10,000. Its series has one more term in pairs.
    pub fn fine_ln(self) -> Self {
        self.ln_by_series(1.0.into(), None, |head, t, t_low| {
            let (square, cube) = (t * t, Self::from(t) * t * t);
            let coefficients =
                Vec::from_iter((2..precision().pick(7, 13)).map(|k| 2.0 / f64::from(2 * k + 1)));
            let rest = cube.high * square * square.polynomial(&coefficients) + 2.0 * t_low / (1.0 - square);
            (head + cube.over(1.5.into())).plus_small(rest)
        })
    }

    /// ln(`self`/`other`) for normalized numbers, even if the quotient would overflow. `excess` is their
    /// difference, if it is known better than they are.
    pub fn ln_over(self, other: Self, excess: Option<Self>) -> Self {
        self.ln_by_series(other, excess, |head, t, t_low| {
            head.plus_small(t * t.atanh_rest() + 2.0 * t_low * (1.0 + t * t))
        })
    }

    /// `finish` takes a sum that ends in 2t, then t and its low part, and adds what is left of 2 atanh t.
    fn ln_by_series(self, other: Self, excess: Option<Self>, finish: fn(Self, Real, Real) -> Self) -> Self {
        let rough = self.high.ln() - other.high.ln();
        let [own_power, gap] = [other.high.ln(), rough].map(|ln| (ln.detach() * LOG2_E).round());
        let reduced = |x: Self, power: Real| {
            let half = (-0.5 * power).round();
            x.detach().scaled(half.power_of_two()).scaled((-power - half).power_of_two())
        };
        let (top, bottom) = (reduced(self, own_power + gap), reduced(other, own_power));
        // The two are within a factor of 2, so this difference is exact.
        let mut difference = Self { high: top.high - bottom.high, low: total([top.low, (-bottom).low]) };
        if let Some(excess) = excess {
            difference = Self::select(gap.equal(0.0), reduced(excess, own_power), difference);
        }
        // The logarithm of their ratio is 2 atanh t.
        let (difference, sum) = (difference.normalized(), top + bottom);
        let t = difference.high / sum.high;
        let t_low =
            (difference.low() - t.mul_sub_exact(sum.high, difference.high) - t * sum.low()) / sum.high;
        let ln = finish(Self::constant(&LN_2) * gap + 2.0 * t, t, t_low).normalized();
        Self::new(rough.with_value(gap.is_finite().select(ln.high, rough)), ln.low())
    }

    pub fn exp(self) -> Real {
        let exponent = self.normalized();
        exponent.high.exp() * exponent.exp_of_low()
    }

    /// exp(`self`) · `factor`, where the exponential alone may overflow or underflow.
    pub fn exp_times(self, factor: Real) -> Real {
        let [near, far] = self.exp_in_parts();
        (near * factor).mul_or_zero(far)
    }

    /// Two factors of the exponential. The first is a normal number, and the second is 1 unless it is
    /// needed.
    pub fn exp_in_parts(self) -> [Real; 2] {
        let (exponent, reach) = (self.normalized(), precision().pick(80.0, 700.0));
        let beyond = exponent.high.abs().greater(reach);
        let near = beyond.select(exponent.high.less(0.0).select(-reach, reach), exponent.high);
        [near.exp() * exponent.exp_of_low(), beyond.select((exponent.high - near).exp(), 1.0)]
    }

    fn exp_of_low(self) -> Real {
        self.low.map_or(1.0.into(), |low| 1.0 + low.abs().less(0.5).select(low, 0.0))
    }
}
