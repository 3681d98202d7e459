//! The four tail methods from the one quantity that a family can compute without cancellation.

use crate::{
    formula::{Condition, Real, branch, detached, epsilon, when},
    random,
    special::{Tail, Wide},
};
use std::f64::consts::LN_2;

/// The probability on one side of a value, which is not much above 1/2.
pub struct Smaller {
    /// Whether it is the side above the value.
    pub upper: Condition,
    pub probability: Real,
    /// Finite after the probability underflows.
    pub ln: Real,
}

impl Smaller {
    pub fn tail(self, tail: Tail) -> Real {
        let is_wanted = if tail.upper { self.upper } else { !self.upper };
        match tail.log {
            true => is_wanted.select(self.ln, (-self.probability).ln_1p()),
            false => is_wanted.select(self.probability, 1.0 - self.probability),
        }
    }
}

/// The cumulative hazard H: the probability above the value is exp(−H).
pub struct Hazard {
    pub value: Wide,
    /// ln H, finite after H underflows. It is read only where H is below ε.
    pub ln: Real,
}

impl Hazard {
    pub fn tail(self, tail: Tail) -> Real {
        let h = self.value.value();
        let above = || (-self.value).exp();
        let below = || detached(|| -(-h).exp_m1()).with_partial(h, |_| above());
        match tail {
            Tail { upper: true, log: true } => -h,
            Tail { upper: true, log: false } => above(),
            Tail { upper: false, log: false } => below(),
            Tail { upper: false, log: true } => {
                let small = || h.less(epsilon()).select(self.ln, below().ln());
                branch(h.less(LN_2), small, || (-above()).ln_1p())
            }
        }
    }
}

/// A probability in the form of a uniform draw, so that one quantile function serves both.
pub fn folded(p: Real) -> random::UniformDraw {
    let upper = p.greater(0.5);
    random::UniformDraw { tail: upper.select(1.0 - p, p), upper }
}

/// [`folded`], for the probability above a quantile if it is the `upper` one.
pub fn folded_from(p: Real, upper: bool) -> random::UniformDraw {
    let u = folded(p);
    random::UniformDraw { upper: if upper { !u.upper } else { u.upper }, ..u }
}

/// The sign of a quantile's slope in its probability.
pub fn rise(upper: bool) -> f64 {
    if upper { -1.0 } else { 1.0 }
}

/// The formulas `icdf` and `isf`, from a formula `quantile(self, p, parameters, upper)` of this many parameters.
macro_rules! both_quantiles {
    ($count:literal) => {
        pub(crate) fn icdf(self, p: Real, parameters: [Real; $count]) -> Real {
            self.quantile(p, parameters, false)
        }

        pub(crate) fn isf(self, p: Real, parameters: [Real; $count]) -> Real {
            self.quantile(p, parameters, true)
        }
    };
}

pub(crate) use both_quantiles;

/// exp(`exponent`), and where `matters` holds of it, also what its rounding left out.
pub fn wide_exp(exponent: Wide, matters: impl FnOnce(Real) -> Condition) -> Wide {
    let power = exponent.exp();
    let rest = || detached(|| power * (exponent - Wide::from(power).ln()).value());
    Wide::new(power, when(matters(power), rest, 0.0.into()))
}

/// Whether a term of a log density is of a size to cancel against the logarithms of the parameters.
pub fn may_cancel(term: Real) -> Condition {
    term.greater(4.0) & term.less(128.0)
}

/// ln(`top`/`bottom`), even if the quotient would overflow.
pub fn ln_over(top: Real, bottom: Real) -> Wide {
    Wide::from(top).ln_over(bottom.into(), None)
}
