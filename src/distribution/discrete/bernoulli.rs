use super::{
    masses::Masses,
    quantile::{Counted, least_count, least_count_above},
};
use crate::{
    distribution::{
        chance::{Trial, Trials, chance_getters},
        family::family,
    },
    formula::{Real, detached},
    random::Stream,
    special::Tail,
};

family! {
    /// The Bernoulli distribution: 1 with chance p, and otherwise 0.
    ///
    /// Values are floats. **Any value but 0 and 1 has `log_prob` −∞**, a grey pixel or a soft label
    /// included. For values in between, [`ContinuousBernoulli`](crate::distribution::ContinuousBernoulli) is a
    /// true density. The binary cross-entropy of a label x, which is not one, is
    /// −x · `log_prob(1)` − (1 − x) · `log_prob(0)`.
    ///
    /// Draws resolve a chance of either outcome down to 2⁻⁶³. At p = 1/2 the mode is 1.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let fair = Bernoulli::from_probs(0.5);
    /// assert_eq!([fair.probs(), fair.logits()].map(Tensor::into_scalar::<f32>), [0.5, 0.0]);
    /// let coin = Bernoulli::from_logits(200.0);
    /// assert_eq!(coin.log_prob(0).into_scalar::<f32>(), -200.0);
    /// assert_eq!(coin.log_prob(0.5).into_scalar::<f32>(), f32::NEG_INFINITY);
    /// ```
    #[doc(alias = "BernoulliProbs", alias = "BernoulliLogits")]
    pub struct Bernoulli(BernoulliFormulas): Entropy, Moments, Mode, Cdf;
    /// With `probs` in [0, 1].
    pub fn from_probs(probs: Probability) -> Probs;
    /// With the log odds of a 1, which may be infinite.
    pub fn from_logits(logits: NotNan) -> Logits;
    support = Support::Integers(0.into(), 1.into());
    icdf = least_count;
    isf = least_count_above;
}

chance_getters!(Bernoulli);

impl BernoulliFormulas {
    fn log_prob(self, x: Real, parameters: [Real; 1]) -> Real {
        let (trial, is_one) = (self.trial(parameters), x.equal(1.0));
        let ln_mass = match self {
            Self::Probs => is_one.select(trial.ln_p, trial.ln_q),
            Self::Logits => is_one.select(trial.logit, -trial.logit).log_expit(),
        };
        (is_one | x.equal(0.0)).select(ln_mass, f64::NEG_INFINITY)
    }

    fn prob_from_exp(self, exponential: Real, k: Real, parameters: [Real; 1]) -> Real {
        self.trial(parameters).with_vanishing_slope(exponential, [k, 1.0 - k], 1.0.into())
    }

    fn draw(self, stream: Stream, parameters: [Real; 1]) -> Real {
        self.trial(parameters).succeeds(stream).select(1.0, 0.0)
    }

    /// A certain outcome has gradient 0.
    fn entropy(self, parameters: [Real; 1]) -> Real {
        let Trial { p, q, ln_p, ln_q, logit, .. } = self.trial(parameters);
        let value = detached(|| 0.0 - (p.mul_or_zero(ln_p) + q.mul_or_zero(ln_q)));
        value.with_partial(p, |_| logit.is_finite().select(-logit, 0.0))
    }

    fn mean(self, parameters: [Real; 1]) -> Real {
        self.trial(parameters).p
    }

    fn variance(self, parameters: [Real; 1]) -> Real {
        let Trial { p, q, .. } = self.trial(parameters);
        p * q
    }

    fn mode(self, parameters: [Real; 1]) -> Real {
        self.trial(parameters).logit.less(0.0).select(0.0, 1.0)
    }

    fn tail(self, x: Real, parameters: [Real; 1], tail: Tail) -> Real {
        let Trial { p, q, ln_p, ln_q, .. } = self.trial(parameters);
        let between = [[q, ln_q], [p, ln_p]][usize::from(tail.upper)][usize::from(tail.log)];
        x.less(0.0).select(tail.certain(false), x.less(1.0).select(between, tail.certain(true)))
    }
}

impl Counted<1> for BernoulliFormulas {
    fn guess(self, _: Real, _: bool, _: [Real; 1]) -> Real {
        0.0.into()
    }

    fn greatest(self, parameters: [Real; 1]) -> Real {
        self.trial(parameters).ln_p.is_finite().select(1.0, 0.0)
    }

    fn masses(self, _: Real, parameters: [Real; 1]) -> Option<Masses> {
        Some(Masses::binomial(1.0.into(), self.trial(parameters).wide(true.into())))
    }
}
