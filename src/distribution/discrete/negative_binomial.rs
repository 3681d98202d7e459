use super::{
    entropies,
    masses::Masses,
    quantile::{Counted, least_count, least_count_above, normal_guess},
    trial_tail::trial_tail,
};
use crate::{
    distribution::{
        chance::{Chance, Trial, chance_getters},
        family::{deviation, family},
    },
    formula::{Domain, Real, detached, precision, when},
    random::Stream,
    special::{BetaPeak, Tail, Tally, Wide, WithLog, digamma_minus_ln_step},
};
use burn::Tensor;

family! {
    /// The number of successes before the r-th failure, with mass Γ(k + r)/(k! Γ(r)) pᵏ (1 − p)ʳ at
    /// k = 0, 1, 2, …
    ///
    /// As in torch, `total_count` is r, which need not be whole, and `probs` is 1 − SciPy's `p`. Counts are
    /// floats, and any other value has `log_prob` −∞. Of two modes, `mode` gives the greater.
    ///
    /// The mass has Loader's saddle-point form (2000), so it tends smoothly to Poisson's as r grows. A draw
    /// is a Poisson count whose rate is a gamma draw.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// // One distribution, three ways: r = 2, odds of 3, and so a mean of 6.
    /// for counts in [
    ///     NegativeBinomial::from_probs(2.0, 0.75),
    ///     NegativeBinomial::from_logits(2.0, 3f32.ln()),
    ///     NegativeBinomial::from_mean(6.0, 2.0),
    /// ] {
    ///     let names_of_r = [counts.total_count(), counts.concentration()];
    ///     assert_eq!(names_of_r.map(Tensor::into_scalar::<f32>), [2.0, 2.0]);
    ///     assert!((counts.probs().into_scalar::<f32>() - 0.75).abs() < 1e-6);
    ///     assert!((counts.logits().into_scalar::<f32>() - 3f32.ln()).abs() < 1e-6);
    /// }
    ///
    /// let log_prob: f32 = NegativeBinomial::from_mean(3.0, 1e30).log_prob(2).into_scalar();
    /// assert!((log_prob - Poisson::new(3.0).log_prob(2).into_scalar::<f32>()).abs() < 1e-6);
    /// ```
    #[doc(alias = "nbinom", alias = "NegativeBinomial2", alias = "GammaPoisson")]
    pub struct NegativeBinomial(NegativeBinomialFormulas): Entropy, Moments, Mode, Cdf;
    /// With `total_count` ≥ 0, and `probs` in [0, 1).
    pub fn from_probs(total_count: NonNegative, probs: BelowOne) -> Probs;
    /// With `total_count` ≥ 0, and the log odds of success, which must be below ∞.
    pub fn from_logits(total_count: NonNegative, logits: BelowInfinity) -> Logits;
    /// With `mean` μ ≥ 0 and `concentration` r > 0, so that the variance is μ + μ²/r. The dispersion of a
    /// regression model is 1/r.
    ///
    /// Where r is far above μ, the distribution function and the entropy hardly depend on it. Their gradient in
    /// ln r is then accurate only beside the larger one in ln μ. `log_prob` has no such limit.
    pub fn from_mean(mean: NonNegative, concentration: Positive) -> Mean;
    support = Support::Integers(0.into(), f64::INFINITY.into());
    icdf = least_count;
    isf = least_count_above;
}

chance_getters!(NegativeBinomial);

impl<const D: usize> NegativeBinomial<D> {
    /// The number of failures, r.
    pub fn total_count(&self) -> Tensor<D> {
        self.0.parameter(if self.0.family == NegativeBinomialFormulas::Mean {
            "concentration"
        } else {
            "total_count"
        })
    }

    /// The same as [`total_count`](Self::total_count), under the name that `from_mean` gives it.
    pub fn concentration(&self) -> Tensor<D> {
        self.total_count()
    }
}

impl NegativeBinomialFormulas {
    fn trial(self, [first, second]: [Real; 2]) -> Trial {
        match self {
            Self::Probs | Self::Logits => Chance::of(self).trial(second),
            Self::Mean => Trial::weighted(first, second),
        }
    }

    fn total_count(self, parameters: [Real; 2]) -> Real {
        parameters[usize::from(self == Self::Mean)]
    }

    fn log_prob(self, k: Real, parameters: [Real; 2]) -> Real {
        let (trial, r, k) = (self.trial(parameters), self.total_count(parameters), k.detach());
        let mut tally = trial.tally(k.exactly().wide(), r.exactly().wide());
        if self == Self::Mean {
            tally.excess = detached(|| trial.q * parameters[0].difference(k));
        }
        let Tally { failures, excess, q, .. } = tally;
        let is_count = Domain::Count.holds(k);
        let above_zero = || BetaPeak::new(k, failures).ln_over(k) - tally.deviance();
        let elsewhere = k.equal(0.0).select(failures * q.ln(), f64::NEG_INFINITY);
        let value = when(is_count & k.greater(0.0) & r.greater(0.0), above_zero, elsewhere);

        let (ratio, peak_slope) = (tally.ratios()[1], digamma_minus_ln_step(failures, k));
        match self {
            Self::Probs | Self::Logits => trial
                .scored(value, tally)
                .with_partial(r, |_| k.equal(0.0).select(q.ln(), ratio.ln + peak_slope)),
            // The terms in 1/r, which would cancel in the Poisson limit, are gone from the slope in r.
            Self::Mean => value
                .with_partial(parameters[0], |mean| k.equal(0.0).select(-q.value, -excess / mean))
                .with_partial(r, |r| peak_slope - ratio.deviance / r),
        }
    }

    fn prob_from_exp(self, exponential: Real, k: Real, parameters: [Real; 2]) -> Real {
        let (trial, r) = (self.trial(parameters), self.total_count(parameters));
        // Beside r = 0, the mass at k > 0 is r pᵏ/k.
        let vanishes = r.equal(0.0) & Domain::Count.holds(k) & k.greater(0.0);
        trial
            .with_vanishing_slope(exponential, [k, 0.0.into()], r)
            .with_partial(r, |_| vanishes.select((k * trial.ln_p).exp() / k, 0.0))
    }

    fn draw(self, stream: Stream, parameters: [Real; 2]) -> Real {
        let (trial, r) = (self.trial(parameters), self.total_count(parameters));
        let (gamma, odds) = (stream.gamma(r), WithLog::exact(trial.odds()));
        let by_logs = || (gamma.ln() + trial.logit).exp();
        let rate = when(!(gamma.is_normal() & odds.is_normal()), by_logs, gamma.value * odds.value);
        let rate = r.greater(0.0).select(rate, 0.0);
        // The gamma draw takes two purposes of the stream.
        rate.less(f64::INFINITY).select(stream.next().next().poisson(rate), rate).clamp_finite()
    }

    /// A certain outcome has gradient 0.
    fn entropy(self, parameters @ [first, second]: [Real; 2]) -> Real {
        let (trial, r) = (self.trial(parameters), self.total_count(parameters));
        entropies::negative_binomial(r, trial, |[entropy, slope, in_r, at_fixed_mean]| {
            let over = |divisor: Real| slope.equal(0.0).select(0.0, slope / divisor);
            entropy.with_partials(&parameters, |i, _| match self {
                Self::Probs => [in_r, over(second * trial.q)][i],
                Self::Logits => [in_r, slope][i],
                Self::Mean => [over(first), at_fixed_mean][i],
            })
        })
    }

    fn mean(self, parameters @ [first, _]: [Real; 2]) -> Real {
        if self == Self::Mean { first } else { first.mul_or_zero(self.trial(parameters).odds()) }
    }

    fn variance(self, parameters: [Real; 2]) -> Real {
        self.mean(parameters).mul_or_zero(1.0 + self.trial(parameters).odds())
    }

    fn stddev(self, parameters: [Real; 2]) -> Real {
        deviation(self.mean(parameters)).mul_or_zero((1.0 + self.trial(parameters).odds()).sqrt())
    }

    fn mode(self, parameters: [Real; 2]) -> Real {
        let r = self.total_count(parameters);
        r.greater(1.0).select(((r - 1.0) * self.trial(parameters).odds()).floor(), 0.0)
    }

    fn tail(self, x: Real, parameters: [Real; 2], tail: Tail) -> Real {
        let (trial, r) = (self.trial(parameters), self.total_count(parameters));
        let outside = x.less(0.0).select(tail.certain(false), tail.certain(true));
        // With no failures to wait for, the count is 0. That tail has the slope in r of the least positive r.
        let waits = r.greater(0.0);
        let shape = r.exactly().wide();
        let shape = Wide::new(r.with_value(waits.select(r, precision().min_positive())), shape.low());
        let inside = || {
            let value = trial_tail(trial, x.exactly().floor().wide(), shape, tail);
            value.with_value(waits.select(value, outside))
        };
        when(Domain::NonNegative.holds(x), inside, outside)
    }
}

impl Counted<2> for NegativeBinomialFormulas {
    fn guess(self, probability: Real, upper: bool, parameters: [Real; 2]) -> Real {
        let lean = 1.0 + 2.0 * self.trial(parameters).odds();
        normal_guess(probability, upper, self.mean(parameters), self.stddev(parameters), lean)
    }

    fn greatest(self, parameters: [Real; 2]) -> Real {
        let varies = self.total_count(parameters).greater(0.0) & self.trial(parameters).ln_p.is_finite();
        varies.select(f64::INFINITY, 0.0)
    }

    fn masses(self, k: Real, parameters: [Real; 2]) -> Option<Masses> {
        Some(Masses::negative_binomial(
            k,
            self.total_count(parameters),
            self.trial(parameters).wide(true.into()),
        ))
    }
}
