//! Sines of multiples of π, whose arguments reduce exactly.

use super::{Wide, coefficients as table, series::sine_over_x};
use crate::formula::{Condition, Real, detached, precision};
use std::f64::consts::PI;

functions! {
    /// sin(πx)/(πx), for any real `x`. It is 1 at 0, and exactly 0 at the other whole numbers, and at ±∞.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::sinc::<1>(0.5).into_scalar();
    /// assert!((y - std::f32::consts::FRAC_2_PI).abs() < 1e-7);
    /// ```
    pub fn sinc(x: Anything);
}

/// sin(πr)/π, for |r| ≤ 1/2. It has no derivative.
pub fn sin_pi_over_pi(r: Real) -> Real {
    r * (r * r).fitted(&table::SINC)
}

/// A number as a whole one, n, and the `rest`, which carries the derivatives.
#[derive(Clone, Copy)]
pub struct Turns {
    /// (−1)ⁿ.
    pub sign: Real,
    pub rest: Real,
}

impl Turns {
    /// Of a normalized number.
    pub fn of(x: Wide) -> Self {
        let [high, low] = [x.high, x.low()].map(|part| (part.round().minus_one_to_it(), part - part.round()));
        Self { sign: high.0 * low.0, rest: high.1 + low.1 }
    }

    /// sin(πx)/π.
    pub fn sin_over_pi(self) -> Real {
        detached(|| self.sign * sin_pi_over_pi(self.rest)).with_partial(self.rest, |_| self.cos())
    }

    /// π cot(πx).
    pub fn pi_cot(self) -> Real {
        self.cos() / self.sin_over_pi()
    }

    /// Whether it is a whole number, or is not finite.
    pub fn is_whole(self) -> Condition {
        !self.rest.abs().greater(0.0)
    }

    /// cos(πx).
    pub fn cos(self) -> Real {
        detached(|| (PI * self.sign) * sin_pi_over_pi(0.5 - self.rest.abs()))
            .with_partial(self.rest, |_| -PI * PI * self.sin_over_pi())
    }
}

impl Real {
    /// (−1)ⁿ, for a whole n.
    pub(crate) fn minus_one_to_it(self) -> Self {
        self.equal(2.0 * (0.5 * self).floor()).select(1.0, -1.0)
    }

    /// See [`sinc`].
    pub fn sinc(self) -> Self {
        let near = sine_over_x(PI * PI * (self * self), precision().pick(8, 13));
        let turns = Turns::of(self.exactly().wide());
        let far = detached(|| turns.sin_over_pi() / self)
            .with_partials(&[self], |_, value| (turns.cos() - value) / self);
        self.abs().less(0.5).select(near, self.abs().equal(f64::INFINITY).select(0.0, far))
    }
}
