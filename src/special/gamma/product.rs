//! Products and quotients of gamma functions at any real arguments.
//!
//! With w the greatest argument, Stirling's form gives each factor a term (z − ½) ln(z/w). What is
//! left is a multiple of ln w that comes from the sum of the arguments, which the caller knows exactly.
//! So nothing much larger than the result is ever formed.

use super::argument::ReducedArgument;
use crate::{
    formula::{Condition, Real, precision},
    special::{LN_SQRT_TAU, Wide},
};

/// exp(`exponent`) times the `divisors` below the line, over those above it. It has no derivatives.
pub struct Product {
    exponent: Wide,
    /// Each with its power, and those that multiply first.
    divisors: Vec<(Real, f64)>,
    /// The poles above the line, less those below it.
    order: Real,
}

impl Product {
    /// `total` is the sum of the arguments above the line, less those below it. They must be finite.
    pub fn new(above: &[ReducedArgument], below: &[ReducedArgument], total: impl Into<Wide>) -> Self {
        let factors = Vec::from_iter((below.iter().map(|z| (z, -1.0))).chain(above.iter().map(|z| (z, 1.0))));
        let greatest = factors.iter().map(|(z, _)| z.moved.high).reduce(Real::max).expect("it has a factor");
        let [mut count, mut shifts, mut remainders, mut order] = [-0.0; 4].map(Real::from);
        let mut exponent = None;
        for (z, power) in &factors {
            let sign = z.reflected.select(-power, *power);
            let term = match factors.len() {
                1 => Wide::from((greatest - 0.5) * (z.moved.low() / greatest)),
                _ => (z.moved - 0.5) * z.moved.ln_over(greatest.into(), None),
            };
            exponent = Some(exponent.map_or(term.scaled(sign), |sum: Wide| sum + term.scaled(sign)));
            count += sign;
            shifts += (z.reflected | z.raised).select(sign, 0.0);
            remainders += sign * z.moved.high.stirling(0);
            order += z.is_pole.select(*power, 0.0);
        }
        let total = (total.into().detach() + shifts).normalized();
        let common = (total - 0.5 * count).normalized() * Wide::from(greatest).ln() - total;
        Self {
            exponent: common
                + exponent.expect("it has a factor")
                + Wide::from(count) * LN_SQRT_TAU
                + remainders,
            divisors: factors.iter().map(|(z, power)| (z.divisor, -power)).collect(),
            order,
        }
    }

    /// The logarithm of the product without its divisors.
    pub fn exponent(&self) -> Wide {
        self.exponent
    }

    /// The product times `factor`, where a pole counts as its residue, and without the first `skipped` divisors.
    fn residue_times(&self, factor: Real, skipped: usize) -> Real {
        let divide = |rest: Real, (divisor, power): &(Real, f64)| {
            if *power > 0.0 { rest * *divisor } else { rest / *divisor }
        };
        self.exponent.exp_times(self.divisors[skipped..].iter().fold(factor, divide))
    }

    pub fn times(&self, factor: Real) -> Real {
        self.residue_times(factor, 0)
    }

    pub fn is_regular(&self) -> Condition {
        self.order.equal(0.0)
    }

    pub fn has_pole(&self) -> Condition {
        self.order.greater(0.0)
    }

    pub fn has_zero(&self) -> Condition {
        self.order.less(0.0)
    }

    pub fn value(&self) -> Real {
        self.has_pole().select(f64::INFINITY, self.has_zero().select(0.0, self.times(1.0.into())))
    }

    /// The logarithm of its magnitude.
    pub fn ln(&self) -> Real {
        let ln = self
            .divisors
            .iter()
            .fold(self.exponent, |sum, (divisor, power)| sum + *power * divisor.abs().ln());
        self.is_regular().select(ln.value(), self.order * f64::INFINITY)
    }

    /// A derivative of `result`, which is this product, from that of its logarithm. `moves_zero` says
    /// whether the variable is part of the one argument below the line.
    pub fn slope(&self, result: Real, ln_slope: Real, moves_zero: bool) -> Real {
        let regular = result.mul_or_zero(ln_slope).with_value(self.times(ln_slope.detach()));
        if !moves_zero {
            return self.is_regular().select(regular, 0.0);
        }
        // Beside a zero, the logarithm's slope overflows before the product's does.
        let divisor = self.divisors[0].0;
        let crosses =
            self.has_zero() | (!ln_slope.is_finite() & divisor.abs().less(precision().min_positive()));
        let crossing = self.residue_times(self.has_zero().select(divisor, 1.0), 1).steady();
        self.has_pole().select(0.0, crosses.select(crossing, regular))
    }
}
