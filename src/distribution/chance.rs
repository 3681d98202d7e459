//! The chance of success in a trial, given as `probs` or as `logits`.

use super::Family;
use crate::{
    formula::{Condition, Domain, Real, detached, precision, when},
    random::Stream,
    special::{Tally, Wide, WithLog},
};

/// Which of the two a family was given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Chance {
    Probs,
    Logits,
}

impl Chance {
    /// That of a family whose constructor took one of the two.
    pub fn of<const N: usize>(family: impl Family<N>) -> Self {
        if family.position("logits").is_some() { Self::Logits } else { Self::Probs }
    }

    /// The parameter's domain, in a family that allows both certain outcomes.
    pub fn domain(self) -> Domain {
        if self == Self::Probs { Domain::Probability } else { Domain::NotNan }
    }

    pub fn trial(self, parameter: Real) -> Trial {
        match self {
            Self::Probs => Trial {
                p: parameter,
                q: 1.0 - parameter,
                ln_p: parameter.ln(),
                ln_q: (-parameter).ln_1p(),
                logit: parameter.logit(),
                given: ChanceForm::Probs,
            },
            Self::Logits => Trial {
                p: parameter.expit(),
                q: (-parameter).expit(),
                ln_p: parameter.log_expit(),
                ln_q: (-parameter).log_expit(),
                logit: parameter,
                given: ChanceForm::Logits,
            },
        }
    }
}

/// The trial of a family whose last parameter is the chance.
pub trait Trials<const N: usize>: Family<N> {
    fn trial(self, parameters: [Real; N]) -> Trial {
        Chance::of(self).trial(parameters[N - 1])
    }
}

impl<F: Family<N>, const N: usize> Trials<N> for F {}

#[derive(Clone, Copy)]
enum ChanceForm {
    Probs,
    Logits,
    Weights(Real, Real),
}

/// The chances p of success and q of failure, in every form. Each has its derivatives and its relative
/// accuracy, and costs nothing unless it is read.
#[derive(Clone, Copy)]
pub struct Trial {
    pub p: Real,
    pub q: Real,
    pub ln_p: Real,
    pub ln_q: Real,
    pub logit: Real,
    given: ChanceForm,
}

impl Trial {
    /// With p : q = a : b.
    pub fn weighted(a: Real, b: Real) -> Self {
        let total = (a + b).detach();
        let [p, q] = [a, b].map(|weight| weight.detach() / total);
        let logit = detached(|| WithLog::exact(a).ln_over(b));
        let logit = logit.with_partial(a, Real::recip).with_partial(b, |b| -b.recip());
        let ln_share = |own: Real, other: Real, other_share: Real| {
            let near_one = (-other_share).ln_1p();
            let value = detached(|| when(own.less(other), || WithLog::exact(own).ln_over(total), near_one));
            value.with_partial(own, |own| other_share / own).with_partial(other, |_| -total.recip())
        };
        Self {
            p: p.with_partials(&[a, b], |i, _| [q, -p][i] / total),
            q: q.with_partials(&[a, b], |i, _| [-q, p][i] / total),
            ln_p: ln_share(a, b, q),
            ln_q: ln_share(b, a, p),
            logit,
            given: ChanceForm::Weights(a, b),
        }
    }

    /// Whether p or q can underflow where its logarithm does not.
    pub fn may_underflow(self) -> bool {
        !matches!(self.given, ChanceForm::Probs)
    }

    /// p/q.
    pub fn odds(self) -> Real {
        match self.given {
            ChanceForm::Probs => self.p / self.q,
            ChanceForm::Logits => self.logit.exp(),
            ChanceForm::Weights(a, b) => a / b,
        }
    }

    /// Whether one trial succeeds. The lesser chance is compared with the nearer end of the uniform number.
    pub fn succeeds(self, stream: Stream) -> Condition {
        let u = stream.uniform();
        (u.upper & u.tail.greater(self.q)) | (!u.upper & u.tail.less(self.p))
    }

    /// p and q, with a sum of exactly 1. Given logits, they have their extra digits only where `precise`
    /// holds, since those cost ten times the rest.
    pub fn wide(self, precise: Condition) -> [Wide; 2] {
        let share = |part: Wide, total: Wide| {
            let quotient = part.divided_by(total);
            [quotient.high, quotient.low()]
        };
        let (p_is_rare, [high, low]) = match self.given {
            ChanceForm::Probs => return [self.p.into(), Wide::from(1.0) - self.p],
            ChanceForm::Logits => {
                let (size, p_is_rare) = (self.logit.detach().abs(), self.logit.less(0.0));
                let exact = || {
                    let odds = (-size).wide_exp();
                    share(odds, odds + 1.0)
                };
                let plain = [p_is_rare.select(self.p, self.q).detach(), 0.0.into()];
                (p_is_rare, when(precise & size.less(precision().pick(60.0, 600.0)), exact, plain))
            }
            ChanceForm::Weights(a, b) => {
                let [a, b] = [a, b].map(|weight| weight.detach().exactly().wide());
                let p_is_rare = a.high.less(b.high);
                (p_is_rare, share(Wide::select(p_is_rare, a, b), a + b))
            }
        };
        let rare = Wide::new(high, low);
        let common = Wide::from(1.0) - rare;
        [(self.p, rare, common), (self.q, common, rare)].map(|(chance, yes, no)| {
            let wide = Wide::select(p_is_rare, yes, no);
            Wide::new(chance.with_value(wide.high), wide.low())
        })
    }

    /// These counts beside the chances, with no derivatives.
    pub fn tally(self, successes: Wide, failures: Wide) -> Tally {
        let [successes, failures] = [successes, failures].map(Wide::detach);
        // Where the two products cancel, neither is more than the lesser count.
        let [p, q] = self.wide(successes.high.greater(4.0) & failures.high.greater(4.0)).map(Wide::detach);
        Tally {
            successes: successes.high,
            failures: failures.high,
            p: WithLog::with_ln(self.p.detach(), self.ln_p.detach()),
            q: WithLog::with_ln(self.q.detach(), self.ln_q.detach()),
            excess: (failures * p - successes * q).value(),
        }
    }

    /// Adds to `value` the derivatives of successes · ln p + failures · ln q in the chance.
    pub fn scored(self, value: Real, Tally { successes, failures, excess, .. }: Tally) -> Real {
        if let ChanceForm::Logits = self.given {
            return value.with_partial(self.logit, |_| -excess);
        }
        value.with_partial(self.p, |p| {
            let one_sided = successes.mul_or_zero(p.recip()) - failures.mul_or_zero(self.q.recip());
            (successes.equal(0.0) | failures.equal(0.0)).select(one_sided, -excess / self.q / p)
        })
    }

    /// Adds to a `mass` of 0 its derivative, where it holds p or q once, and that is 0. There are this many `ways`
    /// to place the one success or failure.
    pub fn with_vanishing_slope(self, mass: Real, [successes, failures]: [Real; 2], ways: Real) -> Real {
        let lacks = |count: Real, ln_chance: Real| count.equal(1.0) & ln_chance.equal(f64::NEG_INFINITY);
        let ways = ways.detach();
        let slope = lacks(successes, self.ln_p).select(ways, lacks(failures, self.ln_q).select(-ways, 0.0));
        mass.with_partial(self.p, |_| slope)
    }
}

/// The chance with this logit, or its logarithm. A tiny chance would magnify the logit's rounding, so
/// that has twice the precision.
pub fn wide_expit(logit: Wide, log: bool) -> Real {
    let is_lesser = logit.high.less(0.0);
    let odds = detached(|| logit.scaled(is_lesser.select(1.0, -1.0)).exp());
    let [own, other] = [is_lesser, !is_lesser].map(|is_lesser| is_lesser.select(odds, 1.0) / (1.0 + odds));
    match log {
        true => {
            (is_lesser.select(logit.high.detach(), 0.0) - odds.ln_1p()).with_partial(logit.high, |_| other)
        }
        false => own.with_partial(logit.high, |_| own * other),
    }
}

/// The getters of a family whose last parameter is the chance. They read its formulas' `trial`.
macro_rules! chance_getters {
    ($name:ident) => {
        impl<const D: usize> $name<D> {
            chance_getters!("The chance of success, p." probs p);
            chance_getters!("The log odds of success, ln(p/(1 − p))." logits logit);
        }
    };
    ($doc:literal $getter:ident $field:ident) => {
        #[doc = $doc]
        pub fn $getter(&self) -> burn::Tensor<D> {
            self.0.given_or(stringify!($getter), |family, parameters| family.trial(parameters).$field)
        }
    };
}

pub(super) use chance_getters;
