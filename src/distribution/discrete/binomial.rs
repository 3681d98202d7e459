use super::{
    entropies::RareCount,
    masses::Masses,
    quantile::{Counted, least_count, least_count_above, normal_guess},
    trial_tail::trial_tail,
};
use crate::{
    distribution::{
        chance::{Trial, Trials, chance_getters},
        family::family,
    },
    formula::{Domain, Real, detached, when},
    random::Stream,
    special::{Tail, Wide, WithLog},
};

family! {
    /// The number of successes in n trials, with mass C(n, k) pᵏ (1 − p)ⁿ⁻ᵏ at k = 0, 1, …, n.
    ///
    /// Counts are floats, or integers of any size. Any other value has `log_prob` −∞.
    /// Nothing is differentiable in k or n. Of two modes, `mode` gives the greater.
    ///
    /// The mass has Loader's saddle-point form (2000). Draws are by inversion where the rarer outcome is
    /// expected fewer than 10 times, and otherwise by Hörmann's transformed rejection, BTRS (1993).
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let heads = Binomial::from_logits(10, 0.0);
    /// let parameters = [heads.total_count(), heads.probs(), heads.logits()];
    /// assert_eq!(parameters.map(Tensor::into_scalar::<f32>), [10.0, 0.5, 0.0]);
    /// // The textbook formula has no correct digit here in `f32`.
    /// let log_prob: f32 = Binomial::from_probs(4e6, 0.5).log_prob(2e6).into_scalar();
    /// assert!((log_prob + 0.5 * (2e6 * std::f32::consts::PI).ln()).abs() < 1e-5);
    /// ```
    #[doc(alias = "binom", alias = "BinomialProbs", alias = "BinomialLogits")]
    pub struct Binomial(BinomialFormulas): Entropy, Moments, Mode, Cdf;
    /// With a whole `total_count` ≥ 0, and `probs` in [0, 1].
    pub fn from_probs(total_count: Count, probs: Probability) -> Probs;
    /// With a whole `total_count` ≥ 0, and the log odds of success, which may be infinite.
    pub fn from_logits(total_count: Count, logits: NotNan) -> Logits;
    support = |[total_count, _]| Support::Integers(0.into(), total_count);
    icdf = least_count;
    isf = least_count_above;
    /// The number of trials, n.
    get total_count;
}

chance_getters!(Binomial);

impl BinomialFormulas {
    fn log_prob(self, k: Real, parameters @ [n, _]: [Real; 2]) -> Real {
        Self::ln_mass(self.trial(parameters), k.exactly().wide(), n.exactly().minus(k))
    }

    pub(crate) fn ln_mass(trial: Trial, successes: Wide, failures: Wide) -> Real {
        let tally = trial.tally(successes, failures);
        let is_inside = Domain::Count.holds(successes.high) & failures.high.greater_equal(0.0);
        trial.scored(is_inside.select(tally.ln_binomial(), f64::NEG_INFINITY), tally)
    }

    fn prob_from_exp(self, exponential: Real, k: Real, parameters @ [n, _]: [Real; 2]) -> Real {
        let counts =
            [k, n.difference(k)].map(|count| (k.greater_equal(0.0) & k.less_equal(n)).select(count, 0.0));
        self.trial(parameters).with_vanishing_slope(exponential, counts, n)
    }

    fn draw(self, stream: Stream, parameters @ [n, _]: [Real; 2]) -> Real {
        let Trial { p, q, .. } = self.trial(parameters);
        stream.binomial(n, p, q).clamp_at_most(n.exactly().rounded_down()).clamp_finite()
    }

    /// A certain outcome has gradient 0.
    fn entropy(self, parameters @ [n, chance]: [Real; 2]) -> Real {
        let Trial { p, q, ln_p, ln_q, .. } = self.trial(parameters.map(Real::detach));
        let count = RareCount::new(n.detach(), WithLog::with_ln(p, ln_p), WithLog::with_ln(q, ln_q));
        let [entropy, slope] = count.entropy();
        entropy.with_partial(chance, |_| match self {
            Self::Probs => slope.equal(0.0).select(0.0, slope / p / q),
            Self::Logits => slope,
        })
    }

    fn mean(self, parameters @ [n, _]: [Real; 2]) -> Real {
        n.detach() * self.trial(parameters).p
    }

    fn variance(self, parameters: [Real; 2]) -> Real {
        self.mean(parameters) * self.trial(parameters).q
    }

    fn mode(self, parameters @ [n, _]: [Real; 2]) -> Real {
        let Trial { p, q, .. } = self.trial(parameters);
        detached(|| p.less(q).select((n * p + p).floor(), n + (1.0 - (n * q + q)).floor().min(0.0)))
    }

    fn tail(self, x: Real, parameters @ [n, _]: [Real; 2], tail: Tail) -> Real {
        let k = x.exactly().floor();
        let failures = n.detach().exactly().minus(k);
        let inside = || trial_tail(self.trial(parameters), k.wide(), failures, tail);
        let outside = x.less(0.0).select(tail.certain(false), tail.certain(true));
        when(x.greater_equal(0.0) & failures.high.greater(0.0), inside, outside)
    }
}

impl Counted<2> for BinomialFormulas {
    fn guess(self, probability: Real, upper: bool, parameters @ [n, _]: [Real; 2]) -> Real {
        let Trial { p, q, .. } = self.trial(parameters);
        normal_guess(probability, upper, n * p, self.variance(parameters).sqrt(), q - p)
    }

    fn greatest(self, parameters @ [n, _]: [Real; 2]) -> Real {
        self.trial(parameters).ln_p.is_finite().select(n, 0.0)
    }

    fn masses(self, _: Real, parameters @ [n, _]: [Real; 2]) -> Option<Masses> {
        Some(Masses::binomial(n.into(), self.trial(parameters).wide(true.into())))
    }
}
