//! P and Q, their logarithms and their derivatives, from the prefactor and the sum.

use super::{GammaArgs, GammaPrefactor, gamma_log_density, sum::GammaMethod};
use crate::{
    formula::{Condition, Real, branch, detached, epsilon, jvp, precision, when},
    special::{Ratio, Tail, WithLog, density_at_zero},
};

/// P or Q.
pub struct GammaTail {
    pub probability: WithLog,
    /// The derivative of its logarithm in ln x.
    pub rate: Real,
}

/// The logarithm of P or Q, with what a mixture over a needs of it.
pub struct GammaSlopes {
    pub ln: Real,
    /// That plus x − a − a ln(x/a), with no cancellation. It is NaN on the side that is found as a complement.
    pub plus_deviance: Real,
    /// The slope in ln x.
    pub in_x: Real,
    /// The slope as a and x grow in proportion. For large a, it is far smaller than its two parts.
    pub in_both: Real,
}

/// The side that is computed directly is `prefactor · weight · sum`.
struct Factors {
    upper: Condition,
    prefactor: GammaPrefactor,
    weight: Real,
    /// The derivative of `weight` in a.
    weight_slope: Real,
    sum: Real,
}

impl Factors {
    fn value(&self) -> Real {
        self.prefactor.times(self.weight * self.sum)
    }

    fn ln(&self) -> Real {
        self.prefactor.ln_times(self.sum, self.weight)
    }

    fn is_side(&self, upper: bool) -> Condition {
        if upper { self.upper } else { !self.upper }
    }

    /// ∂P/∂a over the prefactor, from the derivative of `sum` in a.
    fn scaled_slope(&self, sum_slope: Real) -> Real {
        let slope =
            self.weight * (self.sum * self.prefactor.ln_slope + sum_slope) + self.weight_slope * self.sum;
        self.upper.select(-slope, slope)
    }
}

impl GammaArgs {
    pub fn new(a: Real, x: WithLog) -> Self {
        Self { a, x, excess: x.minus(a) }
    }

    fn factors_with(self, sum: impl FnOnce(GammaMethod, Ratio) -> Real) -> Factors {
        let (method, ratio) = (GammaMethod::choose(self), Ratio::new(self.x, self.a, self.excess));
        Factors {
            upper: method.upper,
            prefactor: GammaPrefactor::new(self.a, self.x, ratio),
            weight: method.lacks_shape().select(self.a, 1.0),
            weight_slope: method.lacks_shape().select(1.0, 0.0),
            sum: sum(method, ratio),
        }
    }

    fn factors(self) -> Factors {
        self.factors_with(|method, ratio| method.sum(self, ratio))
    }

    /// With the derivative of their `sum` in a.
    fn factors_and_slope(self) -> (Factors, Real) {
        let mut slope = Real::from(0.0);
        let factors = self.factors_with(|method, ratio| {
            let of_shape = |[a, excess]: [Real; 2]| method.sum(Self { a, excess, ..self }, ratio);
            let (sum, derivative) = jvp(of_shape, [self.a, self.excess], [1.0, -1.0].map(Real::from));
            slope = derivative;
            sum
        });
        (factors, slope)
    }

    /// `finite`, or else the limit as x or a grows.
    pub(super) fn or_limit(self, finite: Real, at_infinite_x: f64, at_infinite_a: f64) -> Real {
        self.x
            .value
            .equal(f64::INFINITY)
            .select(at_infinite_x, self.a.equal(f64::INFINITY).select(at_infinite_a, finite))
    }

    /// ∂P/∂x.
    pub fn density(self) -> Real {
        let times_x =
            GammaPrefactor::new(self.a, self.x, Ratio::new(self.x, self.a, self.excess)).times(self.a);
        let least = precision().min_positive();
        let underflows = (times_x.less(least / epsilon()) | self.x.value.less(least)) & self.a.greater(0.0);
        // There the rounding of a ln x would be left after the division has cancelled most of it.
        let cancels = self.x.value.less(1.0 / 64.0) & self.a.greater(0.5);
        let from_ln = || gamma_log_density(self.a, self.x, self.excess)[0].exp();
        self.or_limit(when(underflows | cancels, from_ln, times_x / self.x.value), 0.0, 0.0)
    }

    /// ∂P/∂a.
    pub fn shape_slope(self) -> Real {
        let (factors, slope) = self.factors_and_slope();
        self.or_limit(factors.prefactor.times(factors.scaled_slope(slope)), 0.0, 0.0)
    }

    /// ∂²P/∂a∂x.
    pub(super) fn mixed_slope(self) -> Real {
        let in_shape = || self.density().mul_or_zero(gamma_log_density(self.a, self.x, self.excess)[1]);
        // The density vanishes with a, and its logarithm's slope has a pole there.
        let for_small_shapes = || {
            let prefactor = GammaPrefactor::new(self.a, self.x, Ratio::new(self.x, self.a, self.excess));
            prefactor.times(1.0 + self.a.mul_or_zero(prefactor.ln_slope)) / self.x.value
        };
        let inside = branch(self.a.less(0.5), for_small_shapes, in_shape);
        self.x.value.equal(0.0).select(-density_at_zero(self.a, f64::INFINITY.into()), inside)
    }

    /// a ∂(ln x)/∂a at fixed P, in which the prefactor cancels: the density is `prefactor · a/x`.
    pub(super) fn draw_elasticity(self) -> Real {
        let (factors, slope) = self.factors_and_slope();
        -factors.scaled_slope(slope)
    }

    pub fn side(self, upper: Condition) -> GammaTail {
        let factors = self.factors();
        let (direct, computed) = ((upper & factors.upper) | (!upper & !factors.upper), factors.value());
        let rate = direct.select(
            self.a / factors.weight / factors.sum,
            factors.prefactor.times(self.a) / (1.0 - computed),
        );
        let ln = direct.select(factors.ln(), (-computed).ln_1p());
        GammaTail {
            probability: WithLog::with_ln(direct.select(computed, 1.0 - computed), ln),
            rate: upper.select(-rate, rate),
        }
    }

    pub fn side_with_slopes(self, upper: Condition) -> GammaSlopes {
        let Self { a, excess, .. } = self;
        let (uniform, mut sum_slope) = (GammaMethod::choose(self).uniform, Real::from(0.0));
        let factors = self.factors_with(|method, ratio| {
            let of_shape = |[a, excess]: [Real; 2]| method.sum(Self { a, excess, ..self }, ratio);
            let sum;
            (sum, sum_slope) = jvp(of_shape, [a, excess], [a, uniform.select(excess, -a)]);
            sum
        });
        let in_x = factors.upper.select(-a, a) / factors.weight / factors.sum;
        let in_both = sum_slope / factors.sum
            + uniform.select(
                -(Ratio::new(self.x, a, excess).deviance + 0.5 + a * a.stirling(1)),
                a * factors.prefactor.ln_slope + factors.weight_slope + in_x,
            );
        let (direct, computed) = ((upper & factors.upper) | (!upper & !factors.upper), factors.value());
        let share = direct.select(1.0, -computed / (1.0 - computed));
        GammaSlopes {
            ln: direct.select(factors.ln(), (-computed).ln_1p()),
            plus_deviance: (WithLog::product(factors.sum, factors.weight).ln() - a.lgamma_reduced())
                .nan_unless(direct),
            in_x: share.mul_or_zero(in_x),
            in_both: share.mul_or_zero(in_both),
        }
    }

    pub fn tail(self, tail: Tail) -> Real {
        let value = detached(|| {
            let finite = if tail.log {
                self.side(tail.upper.into()).probability.ln()
            } else {
                let factors = self.factors();
                factors.is_side(tail.upper).select(factors.value(), 1.0 - factors.value())
            };
            self.or_limit(finite, tail.certain(true), tail.certain(false))
        });
        value.with_partials(&[self.a, self.x.value], |argument, _| match argument {
            0 => self.tail_shape_slope(tail),
            _ => self.tail_x_slope(tail),
        })
    }

    fn tail_shape_slope(self, tail: Tail) -> Real {
        if !tail.log {
            return tail.sign() * self.shape_slope();
        }
        let (factors, slope) = self.factors_and_slope();
        let direct = factors.prefactor.ln_slope + slope / factors.sum + factors.weight_slope / self.a;
        let other =
            tail.sign() * factors.prefactor.times(factors.scaled_slope(slope)) / (1.0 - factors.value());
        self.or_limit(factors.is_side(tail.upper).select(direct, other), 0.0, 0.0)
    }

    /// x times [`Self::tail_x_slope`], which stays finite as x underflows.
    pub fn tail_ln_x_slope(self, tail: Tail) -> Real {
        let slope = match tail.log {
            true => self.side(tail.upper.into()).rate,
            false => tail.sign() * self.factors().prefactor.times(self.a),
        };
        self.or_limit(slope, 0.0, 0.0)
    }

    pub fn tail_x_slope(self, tail: Tail) -> Real {
        if !tail.log {
            return tail.sign() * self.density();
        }
        let factors = self.factors();
        let direct = self.a / factors.weight / factors.sum / self.x.value;
        let rate = factors.is_side(tail.upper).select(direct, self.density() / (1.0 - factors.value()));
        self.or_limit(tail.sign() * rate, 0.0, 0.0)
    }
}
