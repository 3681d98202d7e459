use crate::{
    distribution::{chance::Trial, family::family},
    formula::{Domain, Real, detached, when},
    random::Stream,
    special::{BetaPeak, Tally, WithLog, digamma_minus_ln_step, ln_binomial_peak},
};

family! {
    /// The number of successes in n trials that share one chance, drawn from Beta(a, b). Its mass is
    /// C(n, k) B(k + a, n − k + b)/B(a, b) at k = 0, 1, …, n.
    ///
    /// Counts are floats, and any other value has `log_prob` −∞. Nothing is differentiable in k or n. Of two
    /// modes, `mode` gives the greater. The mass has a saddle-point form, so it tends smoothly to the
    /// binomial one as a and b grow.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let hits = BetaBinomial::new(2.0, 1.0, 3);
    /// let parameters = [hits.concentration1(), hits.concentration0(), hits.total_count()];
    /// assert_eq!(parameters.map(Tensor::into_scalar::<f32>), [2.0, 1.0, 3.0]);
    /// // With a = 2 and b = 1, the masses are as 1 : 2 : 3 : 4.
    /// assert!((hits.prob(2).into_scalar::<f32>() - 0.3).abs() < 1e-6);
    /// ```
    #[doc(alias = "betabinom")]
    pub struct BetaBinomial(BetaBinomialFormulas): Moments, Mode;
    /// With `concentration1` > 0, `concentration0` > 0, and a whole `total_count` ≥ 0.
    pub fn new(
        /// The weight of success, a.
        concentration1: Positive,
        /// The weight of failure, b.
        concentration0: Positive,
        /// The number of trials, n.
        total_count: Count,
    );
    support = |[_, _, total_count]| Support::Integers(0.into(), total_count);
}

impl BetaBinomialFormulas {
    /// By Bayes' rule the mass is likelihood × prior/posterior, at any chance. At the posterior mean, the
    /// posterior's deviance is 0, and the other two are those of a 2 × 2 table: a, b over k, n − k.
    fn log_prob(self, k: Real, [concentration1, concentration0, n]: [Real; 3]) -> Real {
        let [a, b, n, k] = [concentration1, concentration0, n, k].map(Real::detach);
        let (rest, total) = (n.exactly().minus(k), a + b + n);
        let [first, second, seen] = [a, b, k].map(|x| x.exactly().wide());
        let excess = (first.over(total) * rest - second.over(total) * seen).value();
        let rest = rest.high;
        let [p, q] = [a + k, b + rest].map(|part| WithLog::with_ln(part / total, part.ln() - total.ln()));
        let seen = Tally { successes: k, failures: rest, p, q, excess };
        let prior = Tally { successes: a, failures: b, p, q, excess: -excess };

        let (before, after) = (BetaPeak::new(a, b), BetaPeak::new(a + k, b + rest));
        let peak = when(k.greater(0.0) & rest.greater(0.0), || ln_binomial_peak(k, rest), 0.0.into());
        let ln_mass =
            (before.ln_over(after.scale) - after.remainder) + peak - (seen.deviance() + prior.deviance());
        let value = (Domain::Count.holds(k) & rest.greater_equal(0.0)).select(ln_mass, f64::NEG_INFINITY);

        value.with_partials(&[concentration1, concentration0], |i, _| {
            let (own, other, count, others) = [(a, b, k, rest), (b, a, rest, k)][i];
            // Four digammas, paired across the shorter step, so that the poles of tiny shapes do not cancel.
            let (short, long) = (count.min(other), count.max(other));
            let peaks = digamma_minus_ln_step(own, short) - digamma_minus_ln_step(own + long, short + others);
            detached(|| prior.ratios()[i].ln + peaks)
        })
    }

    fn draw(self, stream: Stream, [a, b, n]: [Real; 3]) -> Real {
        let [p, q] = stream.beta(a, b);
        // The beta draw takes four purposes of the stream.
        let count = stream.next().next().next().next().binomial(n, p.value, q.value);
        count.clamp_at_most(n.exactly().rounded_down()).clamp_finite()
    }

    fn mean(self, [a, b, n]: [Real; 3]) -> Real {
        n.detach() * Trial::weighted(a, b).p
    }

    fn variance(self, parameters @ [a, b, n]: [Real; 3]) -> Real {
        let inflation = 1.0 + (n.detach() - 1.0) / (a + b + 1.0);
        self.mean(parameters) * Trial::weighted(a, b).q * inflation
    }

    /// The mass rises up to k while k (a + b − 2) ≤ (n + 1)(a − 1). For a + b ≤ 2, it is greatest at an end.
    fn mode(self, [a, b, n]: [Real; 3]) -> Real {
        let curvature = (a - 1.0) + (b - 1.0);
        let inside = ((n + 1.0) * ((a - 1.0) / curvature)).floor().max(0.0).min(n);
        curvature.greater(0.0).select(inside, a.less(b).select(0.0, n)).detach()
    }
}
