//! The pairs of families that count trials: Bernoulli, binomial and geometric.

use crate::{
    distribution::{
        chance::{Chance, Trial},
        continuous::continuous_bernoulli::ContinuousBernoulliFormulas::{Logits, Probs},
        discrete::binomial::BinomialFormulas,
    },
    formula::{Condition, Real, branch, detached, repeat},
    special::{Ratio, Wide, WithLog},
};

/// A chance of success, as it was given.
#[derive(Clone, Copy)]
pub struct Coin {
    form: Chance,
    parameter: Real,
    pub trial: Trial,
}

impl Coin {
    pub fn new(form: Chance, parameter: Real) -> Self {
        Self { form, parameter, trial: form.trial(parameter) }
    }

    /// Of success and of failure, with no derivatives.
    pub fn chances(self) -> [WithLog; 2] {
        let Trial { p, q, ln_p, ln_q, .. } = self.trial;
        [(p, ln_p), (q, ln_q)].map(|(chance, ln)| WithLog::with_ln(chance.detach(), ln.detach()))
    }

    pub fn can_succeed(self) -> Condition {
        self.trial.ln_p.greater(f64::NEG_INFINITY)
    }

    fn can_fail(self) -> Condition {
        self.trial.ln_q.greater(f64::NEG_INFINITY)
    }

    /// That of the continuous Bernoulli distribution with this parameter.
    pub fn continuous_entropy(self) -> Real {
        if self.form == Chance::Probs { Probs } else { Logits }.entropy([self.parameter])
    }

    fn wide_logit(self) -> Wide {
        let given = Wide::from(self.parameter.detach());
        match self.form {
            Chance::Probs => given.ln_over((Wide::from(1.0) - given).normalized(), None),
            Chance::Logits => given,
        }
    }

    /// The other's logit less its own, with no derivatives.
    pub fn logit_step(self, other: Self) -> Real {
        let step = if (self.form, other.form) == (Chance::Probs, Chance::Probs) {
            let [success, failure] = self.ratios(other);
            success.ln - failure.ln
        } else {
            (other.wide_logit() - self.wide_logit()).value()
        };
        // The same certain outcome gives ∞ − ∞.
        step.is_nan().select(0.0, step)
    }

    /// The other's chance of success less its own, with no derivatives.
    fn excess(self, other: Self) -> Real {
        if (self.form, other.form) == (Chance::Probs, Chance::Probs) {
            return detached(|| other.parameter - self.parameter);
        }
        let (step, p, q) = (self.logit_step(other), self.trial, other.trial);
        detached(|| step.greater(0.0).select(-q.p * p.q, p.p * q.q) * (-step.abs()).exp_m1())
    }

    /// How the other's chances of success and of failure stand to its own.
    fn ratios(self, other: Self) -> [Ratio; 2] {
        let (own, others, excess) = (self.chances(), other.chances(), self.excess(other));
        [0, 1].map(|i| Ratio::new(others[i], own[i].value, [excess, -excess][i]))
    }

    /// States a derivative in the chance of success. Where the outcome is certain, an infinite one becomes 0.
    pub fn with_chance_slope(self, value: Real, slope: Real) -> Real {
        value.with_partial(self.parameter, |_| match self.form {
            Chance::Probs => slope.is_finite().select(slope, 0.0),
            Chance::Logits => detached(|| (self.trial.p * self.trial.q).mul_or_zero(slope)),
        })
    }

    /// 0, with this derivative in the chance where the outcome is certain.
    pub fn at_certainty(self, slope: Real) -> Real {
        self.with_chance_slope(0.0.into(), (self.can_succeed() & self.can_fail()).select(0.0, slope.detach()))
    }

    /// States a derivative in the logit. `at_ends` is the one in the chance, where that is 0 or 1.
    fn with_logit_slope(self, value: Real, slope: Real, at_ends: Real) -> Real {
        value.with_partial(self.parameter, |_| match self.form {
            Chance::Probs => detached(|| {
                (self.can_succeed() & self.can_fail()).select(slope / self.trial.p / self.trial.q, at_ends)
            }),
            Chance::Logits => slope,
        })
    }

    /// Whether it has an outcome that the other has not.
    fn escapes(self, other: Self) -> Condition {
        (self.can_succeed() & !other.can_succeed()) | (self.can_fail() & !other.can_fail())
    }
}

pub fn bernoulli(p: Coin, q: Coin) -> Real {
    let [success, failure] = p.ratios(q);
    let value = p.escapes(q).select(f64::INFINITY, success.deviance + failure.deviance);
    let value = p.with_chance_slope(value, -p.logit_step(q));
    q.with_logit_slope(value, p.excess(q), q.can_succeed().select(-1.0, 1.0))
}

/// KL(Bernoulli with this logit ‖ Bernoulli(1/2)), which lies in [0, ln 2].
pub fn from_fair_coin(logit: Real) -> Real {
    bernoulli(Coin::new(Chance::Logits, logit), Coin::new(Chance::Logits, 0.0.into()))
}

/// The Bernoulli divergence times the mean number of trials. That may overflow, so each term is first taken
/// over p's chance of success.
pub fn geometric(p: Coin, q: Coin) -> Real {
    let ([own, own_failure], [other, other_failure]) = (p.chances(), q.chances());
    let (step, excess, [_, failure]) = (p.logit_step(q), p.excess(q), p.ratios(q));
    let ln = own.is_normal().select(other.ln_over(own.value), other.ln() - own.ln());
    let far = own.is_normal().select(excess / own.value, ln.exp_m1());
    let growth = step.abs().less(1.0).select(other_failure.value * step.exp_m1(), far);
    let successes = Ratio::new(WithLog::with_ln(ln.exp(), ln), 1.0.into(), growth).deviance;
    let per_success = |x: Real, limit: f64| growth.mul_or_zero(excess.equal(0.0).select(limit, x / excess));
    let value = p.escapes(q).select(f64::INFINITY, successes + per_success(failure.deviance, 0.0));
    let slope = per_success(own_failure.value.mul_or_zero(failure.ln), -1.0);
    q.with_logit_slope(p.with_logit_slope(value, slope, 0.0.into()), growth, (-1.0).into())
}

pub fn binomial((m, p): (Real, Coin), (n, q): (Real, Coin)) -> Real {
    let extra = n.exactly().minus(m);
    let escapes =
        (p.can_succeed() & (extra.high.less(0.0) | (m.greater(0.0) & !q.can_succeed()))) | !q.can_fail();
    let unequal = || branch(escapes & n.greater(0.0), || f64::INFINITY.into(), || by_summing((m, p), (n, q)));
    branch(extra.high.equal(0.0), || m.mul_or_zero(bernoulli(p, q)), unequal)
}

/// Unequal counts have no closed form, so the terms about the mean are summed. They are so smooth that one in
/// every σ/4 gives the sum to within rounding, and these reach 15 σ or more.
fn by_summing((m, p): (Real, Coin), (n, q): (Real, Coin)) -> Real {
    const EACH_SIDE: u32 = 120;
    // Where p's outcome is certain, its slope is infinite, and counts as 0.
    let varies = p.can_succeed() & p.can_fail();
    let p = Coin::new(p.form, varies.select(p.parameter, p.parameter.detach()));
    let [m_given, n_given] = [m, n].map(|count| count.exactly().wide());
    let mean = (m_given * p.trial.wide(true.into())[0]).detach().normalized();
    let centre = Wide::from(mean.high.floor()) + ((mean.high - mean.high.floor()) + mean.low()).round();
    let stride = (0.25 * (m * p.trial.p * p.trial.q).sqrt()).floor().max(1.0);
    let first = -(centre.high / stride).floor().min(EACH_SIDE);
    let [sum, mass, _] = repeat(2 * EACH_SIDE + 1, [0.0.into(), 0.0.into(), first], |[sum, mass, i]| {
        let k = (centre + i * stride).normalized();
        let failures = [m_given, n_given].map(|count| (count - k).normalized());
        let [own, other] =
            [0, 1].map(|side| BinomialFormulas::ln_mass([p, q][side].trial, k, failures[side]));
        let weight = own.exp();
        let [term, weight] = [weight * (own - other), weight].map(|x| weight.greater(0.0).select(x, 0.0));
        ([sum + term, mass + weight, i + 1.0], failures[0].high.greater(0.0) & i.less(EACH_SIDE))
    });
    sum / mass
}
