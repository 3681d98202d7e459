//! Numbers that carry their derivatives in a, b and c, all in pairs of floats. The derivatives that a [`Real`] carries
//! are plain floats, and would not survive the cancellation that the values do.

use super::state::{State, state};
use crate::{
    formula::{Condition, Real, precision},
    special::{Wide, coefficients::LN_2},
};
use std::{array, f64::consts::LOG2_E, ops};

state! {
    pub struct Dual {
        pub value: Wide,
        /// `None` is a derivative that is not wanted.
        pub slopes: [Option<Wide>; 3],
    }
}

impl Dual {
    /// A number with no slope, and the structure of this one.
    pub fn constant(self, value: impl Into<Wide>) -> Self {
        self.through(value.into(), |_| 0.0.into())
    }

    /// A function of this number, from its value and what it does to a slope.
    pub fn through(self, value: Wide, chain: impl Fn(Wide) -> Wide) -> Self {
        Self { value, slopes: self.slopes.map(|slope| slope.map(&chain)) }
    }

    fn linear(self, change: impl Fn(Wide) -> Wide) -> Self {
        self.through(change(self.value), change)
    }

    fn joined(self, other: Self, value: Wide, chain: impl Fn(Wide, Wide) -> Wide) -> Self {
        Self { value, slopes: array::from_fn(|i| Some(chain(self.slopes[i]?, other.slopes[i]?))) }
    }

    fn product(self, other: Self) -> Self {
        self.joined(other, self.value * other.value, |own, others| own * other.value + self.value * others)
    }

    /// The leading floats of the value and of each slope.
    pub fn highs(self) -> impl Iterator<Item = Real> {
        [self.value].into_iter().chain(self.slopes.into_iter().flatten()).map(|part| part.high)
    }

    pub fn high(self) -> Real {
        self.value.high
    }

    pub fn plus(self, term: impl Into<Wide>) -> Self {
        Self { value: settled(self.value + term), ..self }
    }

    pub fn times(self, factor: impl Into<Wide>) -> Self {
        let factor = factor.into();
        self.linear(|part| part * factor)
    }

    pub fn over(self, divisor: Real) -> Self {
        self.linear(|part| part.over(divisor))
    }

    pub fn scaled(self, power_of_two: Real) -> Self {
        self.linear(|part| part.scaled(power_of_two))
    }

    pub fn normalized(self) -> Self {
        self.linear(settled)
    }

    /// A sum of parameters, whose slopes are plain floats.
    pub fn parameter(self) -> Self {
        self.through(settled(self.value), |slope| slope.high.into())
    }

    pub fn is_zero(self) -> Condition {
        self.highs().fold(true.into(), |is_zero, part| is_zero & part.equal(0.0))
    }

    /// Whether any part of this term is above `share` of that of `sum`. A subnormal term might never fall.
    pub fn exceeds(self, share: Real, sum: Self) -> Condition {
        let parts = self.highs().zip(sum.highs());
        parts.fold(false.into(), |any, (term, sum)| {
            any | term.abs().greater(share * sum.abs() + precision().min_positive())
        })
    }

    /// The size by which to rescale. The slopes count only where they would overflow, as at a simple zero.
    pub fn size(self) -> Real {
        let slopes = self.highs().skip(1).map(Real::abs).reduce(greater);
        let slopes = slopes.map(|slope| slope * 0.5f64.powi(precision().pick(40, 400)));
        slopes.into_iter().fold(self.high().abs(), greater)
    }
}

impl ops::Add for Dual {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        self.joined(other, self.value + other.value, |own, others| own + others)
    }
}

impl ops::Sub for Dual {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl ops::Neg for Dual {
    type Output = Self;
    fn neg(self) -> Self {
        self.linear(ops::Neg::neg)
    }
}

/// One of the factors must be normalized.
impl ops::Mul for Dual {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        self.product(other)
    }
}

/// The divisor must be normalized.
impl ops::Div for Dual {
    type Output = Self;
    fn div(self, divisor: Self) -> Self {
        let quotient = self.value.divided_by(divisor.value);
        self.joined(divisor, quotient, |own, others| (own - quotient * others).divided_by(divisor.value))
    }
}

/// [`Wide::normalized`] in half the steps, for a finite number.
pub fn settled(x: Wide) -> Wide {
    let high = x.high + x.low();
    Wide::new(high, x.low() - (high - x.high))
}

/// [`Real::max`] in one step, for numbers that are not NaN.
pub fn greater(x: Real, y: Real) -> Real {
    x.less(y).select(y, x)
}

pub fn lesser(x: Real, y: Real) -> Real {
    x.less(y).select(x, y)
}

/// The exponent of a power of two near `size`, and 0 for 0. That power and its inverse are normal numbers.
pub fn exponent_of(size: Real) -> Real {
    let (exponent, most) = ((size.ln() * LOG2_E).round(), precision().pick(126.0, 1022.0));
    size.greater(0.0).select(lesser(greater(exponent, (-most).into()), most.into()), 0.0)
}

state! {
    /// `mantissa` · 2^`power`. A power of NaN marks a result that was out of reach.
    pub struct Scaled {
        pub mantissa: Dual,
        pub power: Real,
    }
}

impl Scaled {
    pub fn new(mantissa: Dual, power: Real) -> Self {
        let mantissa = mantissa.normalized();
        let shift = exponent_of(mantissa.size());
        Self { mantissa: mantissa.scaled((-shift).power_of_two()), power: power + shift }
    }

    pub fn exp(exponent: Dual) -> Self {
        let power = (exponent.value.value() * LOG2_E).round();
        let reduced = settled(exponent.value - Wide::constant(&LN_2) * power);
        let value = reduced.high.wide_exp();
        let value = Wide::new(value.high, value.low() + value.high * reduced.low());
        Self { mantissa: exponent.through(value, |slope| slope * value).normalized(), power }
    }
}
