use super::{
    masses::Masses,
    quantile::{Counted, least_count, least_count_above},
};
use crate::{
    distribution::{
        chance::{Trial, Trials, chance_getters},
        family::{deviation, family},
    },
    formula::{Domain, Real, branch, detached, epsilon},
    random::Stream,
    special::Tail,
};

family! {
    /// The number of failures before the first success, with mass p (1 − p)ᵏ at k = 0, 1, 2, …
    ///
    /// It counts from 0, as torch's does. SciPy's `geom` counts trials, from 1. Counts are floats, and any
    /// other value has `log_prob` −∞. A draw is the whole part of an exponential one.
    ///
    /// ```
    /// # use burn_prob::prelude::*;
    /// let misses = Geometric::from_probs(0.25);
    /// assert_eq!(misses.mean().into_scalar::<f32>(), 3.0);
    /// assert!((misses.logits().into_scalar::<f32>() + 3f32.ln()).abs() < 1e-6);
    /// assert_eq!(Geometric::from_logits(0.0).probs().into_scalar::<f32>(), 0.5);
    /// ```
    #[doc(alias = "geom", alias = "GeometricProbs", alias = "GeometricLogits")]
    pub struct Geometric(GeometricFormulas): Entropy, Moments, Mode, Cdf;
    /// With `probs` in (0, 1].
    pub fn from_probs(probs: PositiveProbability) -> Probs;
    /// With the log odds of success, which must be above −∞.
    pub fn from_logits(logits: AboveMinusInfinity) -> Logits;
    support = Support::Integers(0.into(), f64::INFINITY.into());
    icdf = least_count;
    isf = least_count_above;
}

chance_getters!(Geometric);

/// −ln(q)/p, with no derivatives. It is 1 where both have underflowed.
fn rate_over_p(Trial { p, ln_q, .. }: Trial) -> Real {
    detached(|| p.less(epsilon()).select(1.0, -ln_q / p))
}

impl GeometricFormulas {
    fn log_prob(self, k: Real, parameters: [Real; 1]) -> Real {
        let trial = self.trial(parameters);
        let ln_mass = detached(|| trial.ln_p + k.mul_or_zero(trial.ln_q));
        let value = Domain::Count.holds(k).select(ln_mass, f64::NEG_INFINITY);
        trial.scored(value, trial.tally(1.0.into(), k.into()))
    }

    fn prob_from_exp(self, exponential: Real, k: Real, parameters: [Real; 1]) -> Real {
        self.trial(parameters).with_vanishing_slope(exponential, [0.0.into(), k], 1.0.into())
    }

    fn draw(self, stream: Stream, parameters: [Real; 1]) -> Real {
        (stream.uniform().exponential() / self.trial(parameters).ln_q.abs()).floor().clamp_finite()
    }

    /// A certain success has gradient 0.
    fn entropy(self, [chance]: [Real; 1]) -> Real {
        let trial @ Trial { p, q, ln_p, .. } = self.trial([chance]);
        let spread = q.detach().mul_or_zero(rate_over_p(trial));
        (spread - ln_p.detach()).with_partial(chance, |_| match self {
            Self::Probs => q.equal(0.0).select(0.0, -rate_over_p(trial) / p),
            Self::Logits => -spread,
        })
    }

    fn mean(self, [chance]: [Real; 1]) -> Real {
        match self {
            Self::Probs => (1.0 - chance) / chance,
            Self::Logits => (-chance).exp(),
        }
    }

    fn variance(self, parameters: [Real; 1]) -> Real {
        let mean = self.mean(parameters);
        mean * (1.0 + mean)
    }

    fn stddev(self, parameters: [Real; 1]) -> Real {
        let mean = self.mean(parameters);
        deviation(mean) * (1.0 + mean).sqrt()
    }

    fn mode(self, _: [Real; 1]) -> Real {
        0.0.into()
    }

    fn tail(self, x: Real, [chance]: [Real; 1], tail: Tail) -> Real {
        let (trial, trials) = (self.trial([chance]), x.floor() + 1.0);
        let ln_above = trials * trial.ln_q;
        // Stated in q, since at q = 0 the chain rule through its logarithm would meet 0 · ∞.
        let power_slope = || trials * (trials - 1.0).mul_or_zero(trial.ln_q).exp();
        let above = detached(|| ln_above.exp()).with_partial(trial.q, |_| power_slope());
        let below = detached(|| -ln_above.exp_m1()).with_partial(trial.q, |_| -power_slope());
        let inside = match tail {
            Tail { upper: true, log: true } => ln_above,
            Tail { upper: true, log: false } => above,
            Tail { upper: false, log: false } => below,
            Tail { upper: false, log: true } => {
                let small = || below.less(epsilon()).select(trial.ln_p + trials.ln(), below.ln());
                branch(below.less(0.5), small, || (-above).ln_1p())
            }
        };
        x.less(0.0).select(tail.certain(false), x.equal(f64::INFINITY).select(tail.certain(true), inside))
    }
}

impl Counted<1> for GeometricFormulas {
    /// The closed form can be off by one at a step of the distribution function.
    fn guess(self, probability: Real, upper: bool, parameters: [Real; 1]) -> Real {
        let ln_above = if upper { probability.ln() } else { (-probability).ln_1p() };
        ln_above / self.trial(parameters).ln_q - 0.5
    }

    fn greatest(self, parameters: [Real; 1]) -> Real {
        self.trial(parameters).ln_q.is_finite().select(f64::INFINITY, 0.0)
    }

    /// At most k of the first k + 1 trials fail.
    fn masses(self, k: Real, parameters: [Real; 1]) -> Option<Masses> {
        let [p, q] = self.trial(parameters).wide(true.into());
        Some(Masses::binomial((k + 1.0).into(), [q, p]))
    }
}
