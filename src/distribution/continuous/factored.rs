//! Tails and quantiles of a family whose density and smaller side share one exponential, which may underflow.

use super::sides::{Smaller, ln_over};
use crate::{
    formula::{Condition, Real, epsilon, precision, when},
    random::UniformDraw,
    special::{Tail, Wide},
};

/// A bound on Newton's method, which starts from bounds on the tails and so stops long before.
pub const NEWTON_STEPS: u32 = 40;

/// The probability on the smaller side of a value, as `ratio` · G, where G = `unit` · exp(−`depth`).
///
/// The derivatives of the distribution function are multiples of G too. Nothing here has derivatives itself.
#[derive(Clone, Copy)]
pub struct Factored {
    /// Whether it is the side above the value.
    pub upper: Condition,
    pub depth: Wide,
    pub unit: Real,
    pub ratio: Real,
}

impl Factored {
    /// `factor` · G.
    fn times(self, factor: Real) -> Real {
        self.depth.high.is_finite().select((-self.depth).exp_times(self.unit * factor), 0.0)
    }

    pub fn tail(self, tail: Tail) -> Real {
        let front = self.ratio * self.unit;
        let ln =
            when(front.less(precision().min_positive()), || self.ratio.ln() + self.unit.ln(), front.ln());
        let ln = self.depth.high.is_finite().select(ln - self.depth.value(), f64::NEG_INFINITY);
        Smaller { upper: self.upper, probability: self.times(self.ratio), ln }.tail(tail)
    }

    /// The derivative of that tail, where the distribution function has the derivative `factor` · G.
    pub fn slope(self, tail: Tail, factor: Real) -> Real {
        let slope = self.times(factor);
        let is_wanted = if tail.upper { self.upper } else { !self.upper };
        let of_ln = || is_wanted.select(factor / self.ratio, slope / (1.0 - self.times(self.ratio)));
        tail.sign() * if tail.log { of_ln() } else { slope }
    }

    /// The probability that this side would have at the quantile of `u`.
    fn aim(self, u: UniformDraw) -> Real {
        self.upper.select(u.upper.select(u.tail, 1.0 - u.tail), u.upper.select(1.0 - u.tail, u.tail))
    }

    /// Newton's step towards the quantile of `u`, on the logarithm of this side and in a variable whose density is G.
    /// Then whether another is needed.
    pub fn step_to(self, u: UniformDraw) -> (Real, Condition) {
        let excess = (ln_over(self.ratio * self.unit, self.aim(u)) - self.depth).value();
        (self.upper.select(excess, -excess) * self.ratio, (excess * excess).greater(epsilon() / 16.0))
    }

    /// 1/G, at the quantile of `u`. The exponential would magnify the rounding of that quantile.
    pub fn spread(self, u: UniformDraw) -> Real {
        self.ratio / self.aim(u)
    }
}
