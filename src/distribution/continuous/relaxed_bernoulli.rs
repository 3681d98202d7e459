use super::sides::{both_quantiles, rise};
use crate::{
    distribution::{
        Query,
        chance::{Chance, Trials, chance_getters},
        family::family,
    },
    formula::{Domain, Real, detached, when},
    random::{Drawn, Stream, Unrounded},
    special::{Tail, WithLog},
};

family! {
    /// The binary Concrete distribution (Maddison, Mnih and Teh, 2017): that of expit((`logits` + L)/T), for a
    /// standard logistic L and a temperature T. A draw is above 1/2 with chance `probs`.
    ///
    /// Its density is T s (1 − s)/(x (1 − x)) for x in (0, 1), where s = expit(T logit(x) − `logits`).
    ///
    /// At a low temperature many draws round to 0 or 1, and move to the nearest float between them.
    /// A [`Draw`](crate::Draw) keeps their logits. At 0 and 1 themselves, `log_prob` is the density's limit. In a
    /// tensor, `logits` of −∞ or ∞ draw exactly 0 or 1, and have no density.
    ///
    /// ```
    /// # use burn_prob::prelude::*;
    /// let gate = RelaxedBernoulli::from_probs(0.1, 0.25);
    /// assert!((gate.sf(0.5).into_scalar::<f32>() - 0.25).abs() < 1e-6);
    /// let same = RelaxedBernoulli::from_logits(gate.temperature(), gate.logits());
    /// assert!((same.probs().into_scalar::<f32>() - 0.25).abs() < 1e-6);
    /// ```
    #[doc(alias = "BinaryConcrete", alias = "GumbelSigmoid", alias = "RelaxedBernoulliLogits")]
    pub struct RelaxedBernoulli(RelaxedBernoulliFormulas): Reparameterized, Cdf;
    /// With `temperature` > 0, and `probs` strictly between 0 and 1. A sigmoid can round to either: pass its
    /// argument to [`from_logits`](Self::from_logits).
    pub fn from_probs(temperature: Positive, probs: OpenProbability) -> Probs;
    /// With `temperature` > 0, and finite `logits`.
    pub fn from_logits(temperature: Positive, logits: Finite) -> Logits;
    support = Support::Interval(0.into(), 1.into());
    /// The temperature, T.
    get temperature;
}

chance_getters!(RelaxedBernoulli);

/// The derivative of the standard logistic log density, −tanh(z/2).
fn logistic_slope(z: Real) -> Real {
    let fall = (-z.abs()).exp_m1();
    z.less(0.0).select(-fall, fall) / (2.0 + fall)
}

fn logistic_log_density(z: Real) -> Real {
    detached(|| -z.abs() - 2.0 * (-z.abs()).exp().ln_1p()).with_partial(z, logistic_slope)
}

/// The derivative in x, from that in its logit, which may have underflowed.
fn through_logit(slope: WithLog, x: Real) -> Real {
    let spread = x * (1.0 - x);
    when(!slope.is_normal(), || (slope.ln() - spread.ln()).exp(), slope.value / spread)
}

/// At the draw with this logistic `noise`, whose logit is `y`.
fn log_density(temperature: Real, noise: Real, y: Real) -> Real {
    temperature.ln() + (logistic_log_density(noise) - logistic_log_density(y))
}

/// `noise` has the sign of the tail.
fn logistic_tail(noise: Real, tail: Tail) -> Real {
    if tail.log { noise.log_expit() } else { noise.expit() }
}

impl RelaxedBernoulliFormulas {
    fn domains_to_draw(self) -> [Domain; 2] {
        [Domain::Positive, Chance::of(self).domain()]
    }

    fn log_prob(self, x: Real, parameters @ [temperature, _]: [Real; 2]) -> Real {
        let (logit, y) = (self.trial(parameters).logit, x.detach().logit());
        let noise = temperature.mul_sub_exact(y, logit);
        let inside = log_density(temperature, noise, y).with_partial(x, |x| {
            // Mirrored to x ≤ 1/2. Far out, the logistic slope is nearly 1, and would cancel the Jacobian's.
            let (sign, near) = (x.greater(0.5).select(-1.0, 1.0), x.min(1.0 - x));
            let far_out = (temperature - 1.0) + 2.0 * (near - temperature * (sign * noise).expit());
            let central = temperature * logistic_slope(sign * noise) + (2.0 * near - 1.0);
            sign * (sign * noise).less(-1.0).select(far_out, central) / (x * (1.0 - x))
        });
        // Towards an end, the density goes as the distance to the power T − 1.
        let unbounded = temperature.less(1.0).select(f64::INFINITY, f64::NEG_INFINITY);
        let at_end = temperature.equal(1.0).select(x.equal(0.0).select(-logit, logit), unbounded);
        let outside = Domain::Probability.holds(x).select(at_end, f64::NEG_INFINITY);
        Domain::OpenProbability.holds(x).select(inside, outside)
    }

    fn at_draw(self, query: Query<2>, parameters @ [temperature, _]: [Real; 2]) -> Real {
        let noise = |y: Real| temperature.mul_sub_exact(y, self.trial(parameters).logit);
        query.by_logit(
            0.0,
            |y| log_density(temperature, noise(y), y),
            |y, tail| logistic_tail(tail.sign() * noise(y), tail),
        )
    }

    fn draw(self, stream: Stream, parameters @ [temperature, _]: [Real; 2]) -> Drawn {
        let u = stream.uniform();
        let noise = u.upper.select(-u.tail.logit(), u.tail.logit());
        let y = (self.trial(parameters).logit + noise) / temperature;
        // A gate that is shut, or open, is certain.
        let (is_random, end) = (self.trial(parameters).logit.is_finite(), y.detach().expit());
        Unrounded::select(is_random, Unrounded::from_logit(y), Unrounded::plain(end)).beside(
            is_random.select(y.expit().clamp_within_unit(), end),
            is_random.select(log_density(temperature, noise, y), 0.0),
        )
    }

    fn tail(self, x: Real, parameters @ [temperature, _]: [Real; 2], tail: Tail) -> Real {
        let noise = tail.sign() * temperature.mul_sub_exact(x.detach().logit(), self.trial(parameters).logit);
        let inside = logistic_tail(noise, tail).with_partial(x, |x| {
            let (slope, ln_slope) = if tail.log {
                ((-noise).expit(), (-noise).log_expit())
            } else {
                (noise.expit() * (-noise).expit(), logistic_log_density(noise))
            };
            tail.sign() * temperature * through_logit(WithLog::with_ln(slope, ln_slope), x)
        });
        let outside = x.less_equal(0.0).select(tail.certain(false), tail.certain(true));
        Domain::OpenProbability.holds(x).select(inside, outside)
    }

    fn quantile(self, probability: Real, parameters @ [temperature, _]: [Real; 2], upper: bool) -> Real {
        let y = (self.trial(parameters).logit + rise(upper) * probability.detach().logit()) / temperature;
        y.expit().with_partial(probability, |probability| {
            let slope = WithLog::with_ln(y.expit() * (-y).expit(), logistic_log_density(y));
            y.is_finite().select(rise(upper) * through_logit(slope, probability) / temperature, 0.0)
        })
    }

    both_quantiles!(2);
}
