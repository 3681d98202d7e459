//! A sum of terms that each have a power of two of their own.

use super::{
    dual::{greater, lesser, settled},
    state::{State, state},
};
use crate::{
    formula::{Real, precision},
    special::Wide,
};

state! {
    /// Each result has its own power, since a term may be 0 in one result and outweigh the rest in another.
    pub struct Total {
        mantissa: Wide,
        power: Real,
    }
}

impl Total {
    const POWER_OF_ZERO: f64 = -1e6;

    pub fn zero() -> Self {
        Self { mantissa: 0.0.into(), power: Self::POWER_OF_ZERO.into() }
    }

    pub fn power_of_two_less_one(power: Real) -> Self {
        let mantissa = Wide::from(1.0) - (-lesser(power, 120.0.into())).power_of_two();
        Self { mantissa, power: power.equal(0.0).select(Self::POWER_OF_ZERO, power) }
    }

    /// The nearest float to this over 2^`power`.
    pub fn over_power_of_two(self, power: Real) -> Real {
        self.mantissa.high.times_power_of_two(self.power - power)
    }

    /// It is NaN if the term is not finite.
    pub fn plus(self, mantissa: Wide, power: Real) -> Self {
        let mantissa = settled(mantissa);
        let is_sound = mantissa.high.is_finite() & power.is_finite();
        let term = Self { mantissa, power: mantissa.high.equal(0.0).select(Self::POWER_OF_ZERO, power) };
        let [high, low] = [self, term].unless(self.power.less(term.power), [term, self]);
        let gap = greater(low.power - high.power, precision().pick(-252.0, -2044.0).into());
        let half = (0.5 * gap).round();
        let [half, rest] = [half, gap - half].map(Real::power_of_two);
        let sum = settled(high.mantissa + low.mantissa.scaled(half).scaled(rest));
        Self { mantissa: Wide::new(sum.high.nan_unless(is_sound), sum.low()), power: high.power }
    }
}
