mod entropy;
mod table;

pub(crate) use entropy::LighterCount;

use super::{
    masses::Masses,
    quantile::{Counted, least_count, least_count_above, normal_guess},
};
use crate::{
    distribution::{chance::Trial, family::family},
    formula::{Domain, Real, when},
    random::Stream,
    special::{Tail, Wide},
};
use table::Table;

family! {
    /// The number of successes in n trials that share one chance, drawn from Beta(a, b). Its mass is
    /// C(n, k) B(k + a, n − k + b)/B(a, b) at k = 0, 1, …, n.
    ///
    /// Counts are floats, and any other value has `log_prob` −∞. Nothing is differentiable in k or n. Of two
    /// modes, `mode` gives the greater. The mass has a saddle-point form, so it tends smoothly to the
    /// binomial one as a and b grow.
    ///
    /// The tails and the entropy are sums whose strides grow, so they take a few hundred terms at most. Past 10¹² trials, a
    /// tail or a quantile that needs more is NaN, and past 10⁴⁵ so is an entropy.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let hits = BetaBinomial::new(2.0, 1.0, 3);
    /// let parameters = [hits.concentration1(), hits.concentration0(), hits.total_count()];
    /// assert_eq!(parameters.map(Tensor::into_scalar::<f32>), [2.0, 1.0, 3.0]);
    /// // With a = 2 and b = 1, the masses are as 1 : 2 : 3 : 4.
    /// assert!((hits.prob(2).into_scalar::<f32>() - 0.3).abs() < 1e-6);
    /// assert!((hits.cdf(2).into_scalar::<f32>() - 0.6).abs() < 1e-6);
    /// ```
    #[doc(alias = "betabinom")]
    pub struct BetaBinomial(BetaBinomialFormulas): Entropy, Moments, Mode, Cdf;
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
    icdf = least_count;
    isf = least_count_above;
}

impl BetaBinomialFormulas {
    fn log_prob(self, k: Real, parameters @ [a, b, n]: [Real; 3]) -> Real {
        let (count, rest) = (k.detach().exactly(), n.detach().exactly().minus(k.detach()));
        let table = Table::new(parameters.map(Real::detach), count.wide(), rest);
        let is_inside = Domain::Count.holds(k) & rest.high.greater_equal(0.0);
        is_inside.select(table.ln_mass(), f64::NEG_INFINITY).with_partials(&[a, b], |i, _| table.score(i))
    }

    fn draw(self, stream: Stream, [a, b, n]: [Real; 3]) -> Real {
        let [p, q] = stream.beta(a, b);
        // The beta draw takes four purposes of the stream.
        let count = stream.next().next().next().next().binomial(n, p.value, q.value);
        count.clamp_at_most(n.exactly().rounded_down()).clamp_finite()
    }

    fn entropy(self, parameters @ [first, second, _]: [Real; 3]) -> Real {
        let [a, b, n] = parameters.map(Real::detach);
        let (entropy, slopes) = LighterCount::new(a, b, n).entropy();
        entropy.with_partials(&[first, second], |i, _| slopes[i])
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

    fn tail(self, x: Real, parameters @ [a, b, n]: [Real; 3], tail: Tail) -> Real {
        let (k, parameters) = (x.detach().exactly().floor(), parameters.map(Real::detach));
        let rest = n.detach().exactly().minus(k);
        let inside = || {
            let upwards = Table::new(parameters, k.wide(), rest).upper_is_lesser();
            let step = upwards.select(1.0, 0.0);
            let [start, rest] = [k.wide() + step, rest - step].map(Wide::normalized);
            let side = Table::new(parameters, start, rest).onwards(upwards);
            let [value, slope] = side.to_tail(upwards, tail);
            value.with_partials(&[a, b], |i, _| slope.mul_or_zero(side.slopes[i]))
        };
        let outside = x.less(0.0).select(tail.certain(false), tail.certain(true));
        when(x.greater_equal(0.0) & rest.high.greater(0.0), inside, outside)
    }
}

impl Counted<3> for BetaBinomialFormulas {
    /// Enough to bracket one of 10¹² counts, and bisect.
    const STEPS: u32 = 56;

    fn guess(self, probability: Real, upper: bool, parameters @ [a, b, n]: [Real; 3]) -> Real {
        let lean = (b - a) / (a + b) * ((a + b + 2.0 * n) / (a + b + 2.0));
        normal_guess(probability, upper, self.mean(parameters), self.variance(parameters).sqrt(), lean)
    }

    fn greatest(self, [_, _, n]: [Real; 3]) -> Real {
        n
    }

    fn masses(self, _: Real, [a, b, n]: [Real; 3]) -> Option<Masses> {
        Some(Masses::urn(n, [a.into(), b.into()]))
    }
}
