//! Both sides, their logarithms and their derivatives, from the prefactor and one expansion.

use super::{
    args::{BetaArgs, Oriented, effective_shape},
    prefactor::BetaPrefactor,
    sum::expansion,
};
use crate::{
    formula::{Condition, Real, branch, epsilon, partials, when},
    special::{
        Tail, Wide, WithLog, density_at_zero,
        gamma::{digamma_step, lgamma_step},
    },
};

/// The side that is computed directly: `prefactor · weight · sum`. Its a, b and x are the oriented ones.
pub struct BetaTail {
    pub oriented: Oriented,
    prefactor: BetaPrefactor,
    /// It holds any tiny factor, which could make the sum underflow.
    weight: Real,
    sum: Real,
    expansion: Real,
    /// The derivative of the side's logarithm in ln(x/y).
    pub rate: Real,
}

/// The derivatives of a side's logarithm. That in b is `unit · in_b` plus a pole, a/(b (a + b)).
pub struct BetaSlopes {
    in_a: Real,
    in_b: Real,
    /// In the series it is a, whose product with the rest could underflow.
    unit: Real,
}

impl BetaTail {
    pub fn at(point: BetaArgs) -> Self {
        let oriented = point.oriented();
        Self::new(oriented, expansion(oriented))
    }

    fn new(oriented: Oriented, expansion: Real) -> Self {
        let Oriented { point: point @ BetaArgs { a, b, x, .. }, takes_series, .. } = oriented;
        let from_series = || {
            let sum = (1.0 + a * expansion) * (-b * (-x.high).ln_1p()).exp();
            [b / (a + b), sum, a / sum]
        };
        let [weight, sum, rate] =
            when(takes_series, from_series, [effective_shape(a, b), expansion.recip(), expansion]);
        Self { oriented, prefactor: BetaPrefactor::new(point), weight, sum, expansion, rate }
    }

    /// `wanted` is for the shapes of the point as it is given.
    pub fn with_slopes(point: BetaArgs, wanted: [bool; 2]) -> (Self, BetaSlopes) {
        let oriented @ Oriented { swapped, takes_series, .. } = point.oriented();
        let of_shapes = |[a, b]: [Real; 2]| {
            let moved = BetaArgs::new(a, b, point.x, point.y).oriented().point;
            expansion(Oriented { point: moved, ..oriented })
        };
        let (value, [by_a, by_b]) = partials(of_shapes, [point.a, point.b], wanted);
        let side = Self::new(oriented, value);
        let BetaArgs { a, b, x, .. } = oriented.point;
        let (c, [ln_left, ln_right]) = (a + b, side.prefactor.ln_ratios.map(|ln| ln.high));
        let (by_a, by_b) = (swapped.select(by_b, by_a), swapped.select(by_a, by_b));
        // The prefactor's yᵇ would cancel against the series', to leave a slope in b as small as a.
        let from_series = || {
            let (scaled_x, sum) = (WithLog::product(c + 1.0, x.high), 1.0 + a * value);
            let in_a = point.plus_beyond(scaled_x.ln())
                + ((c + 1.0).digamma_minus_ln() - (a + 1.0).digamma_positive())
                - c.recip();
            let quotient = digamma_step(b + 1.0, c + 1.0, a) / a;
            let in_b = when(a.less(epsilon() * (b + 1.0)), || (b + 1.0).trigamma_positive(), quotient);
            [in_a + (value + a * by_a) / sum, in_b + by_b / sum]
        };
        let from_prefactor = || {
            let slope =
                |ln_ratio: Real, shape: Real| ln_ratio + (c.digamma_reduced() - shape.digamma_reduced());
            [slope(ln_left, a) + b / c / a - by_a / value, slope(ln_right, b) - by_b / value]
        };
        let [in_a, in_b] = branch(takes_series, from_series, from_prefactor);
        (side, BetaSlopes { in_a, in_b, unit: takes_series.select(a, 1.0) })
    }

    fn prefactor_times(&self, factor: Real) -> Real {
        self.prefactor.exponent.exp_times(self.prefactor.scale * self.sum * factor)
    }

    /// From the two factors, which is accurate unless the side is near 1.
    pub fn probability(&self) -> WithLog {
        let ln =
            self.prefactor.exponent + WithLog::product(self.prefactor.scale * self.sum, self.weight).ln();
        WithLog::with_ln(self.prefactor_times(self.weight), ln.value())
    }

    /// Where the point takes the series, the logarithm of the side over b/(a + b). All of its terms
    /// vanish with a.
    pub fn ln_over_weight(&self) -> Wide {
        let point @ BetaArgs { a, b, x, .. } = self.oriented.point;
        let power = point.plus_beyond(x.ln_over((a + b + 1.0).recip().into(), None)) * a;
        power + ((lgamma_step(b + 1.0, a) - a.lgamma_1p()) + (a * self.expansion).ln_1p())
    }

    /// This side and the other, and their logarithms.
    fn both(&self) -> [Real; 4] {
        let (BetaArgs { a, b, .. }, own) = (self.oriented.point, self.probability());
        let near_one = || {
            let ln = self.ln_over_weight().value() - (a / b).ln_1p();
            [ln.exp(), -ln.exp_m1(), ln, (-ln.exp_m1()).ln()]
        };
        let elsewhere = [own.value, 1.0 - own.value, own.ln(), (-own.value).ln_1p()];
        when(self.oriented.takes_series & own.value.greater(0.5), near_one, elsewhere)
    }

    fn is_tail(&self, tail: Tail) -> Condition {
        if tail.upper { self.oriented.swapped } else { !self.oriented.swapped }
    }

    pub fn tail(&self, tail: Tail) -> Real {
        let [own, other, ln_own, ln_other] = self.both();
        if tail.log {
            self.is_tail(tail).select(ln_own, ln_other)
        } else {
            self.is_tail(tail).select(own, other)
        }
    }

    /// The whole derivatives of the side's logarithm in a and b, times a `factor` that may be huge.
    pub fn ln_slopes(&self, slopes: &BetaSlopes, factor: Real) -> [Real; 2] {
        let BetaArgs { a, b, .. } = self.oriented.point;
        [factor * slopes.in_a, factor * slopes.unit * slopes.in_b + factor * (a / (a + b) / b)]
    }

    fn density(&self) -> Real {
        let BetaArgs { a, b, x, y, .. } = self.oriented.point;
        let ([near, far], spread) = (self.prefactor.exponent.exp_in_parts(), x.high * y.high);
        let size = effective_shape(a, b) * self.prefactor.scale;
        let inside =
            (near / spread).is_finite().select(near / spread * size, near * size / spread).mul_or_zero(far);
        x.high.equal(0.0).select(density_at_zero(a, b), inside)
    }

    /// The derivatives of `tail` in the a, b and x of the point as it was given.
    pub fn tail_slopes(&self, slopes: &BetaSlopes, tail: Tail) -> [Real; 3] {
        let BetaArgs { x, y, .. } = self.oriented.point;
        self.slopes_along(slopes, tail, [self.density(), self.rate / (x.high * y.high)])
    }

    /// The same, with ln(x/y) in place of x.
    pub fn tail_logit_slopes(&self, slopes: &BetaSlopes, tail: Tail) -> [Real; 3] {
        let BetaArgs { a, b, .. } = self.oriented.point;
        let density = self.prefactor.exponent.exp_times(effective_shape(a, b) * self.prefactor.scale);
        self.slopes_along(slopes, tail, [density, self.rate])
    }

    /// `density` and `rate` are the derivatives of the side and of its logarithm in the third variable.
    fn slopes_along(&self, slopes: &BetaSlopes, tail: Tail, [density, rate]: [Real; 2]) -> [Real; 3] {
        let Oriented { point: BetaArgs { a, b, .. }, swapped, takes_series } = self.oriented;
        let share = a / (a + b);
        let pole = self.prefactor_times(takes_series.select(share / (a + b), share * share));
        let [own_a, own_b] =
            [slopes.in_a, slopes.in_b].map(|slope| self.prefactor_times(self.weight * slope));
        let [in_a, in_b, in_x] = if tail.log {
            let ([ln_in_a, ln_in_b], other) = (self.ln_slopes(slopes, 1.0.into()), self.both()[1]);
            let ln_own = [ln_in_a, ln_in_b, rate];
            let over_other = [own_a / other, own_b * (slopes.unit / other) + pole / other, density / other];
            std::array::from_fn(|i| self.is_tail(tail).select(ln_own[i], -over_other[i]))
        } else {
            let own = [own_a, own_b * slopes.unit + pole, density];
            own.map(|slope| self.is_tail(tail).select(slope, -slope))
        };
        [swapped.select(in_b, in_a), swapped.select(in_a, in_b), swapped.select(-in_x, in_x)]
    }
}
