use super::quantile::{Counted, least_count, least_count_above};
use crate::{
    distribution::{continuous::sides::Smaller, family::family},
    formula::{Domain, Real, branch, epsilon, jvp, repeat},
    random::Stream,
    special::{Tail, Wide},
};
use std::f64::consts::LN_2;

/// A round accepts at least 69% of the time, so no draw ever gets this far.
const ROUNDS: u32 = 48;

family! {
    /// The Zipf or zeta distribution, with mass k⁻ˢ/ζ(s) at k = 1, 2, 3, …
    ///
    /// Counts are floats, or integers of any size. Any other value has `log_prob` −∞. The mean is ∞ for s ≤ 2, and the
    /// variance for s ≤ 3. Beside s = 1 most draws overflow, and become the greatest float.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let ranks = Zipf::new(2.0);
    /// let first = 6.0 / std::f32::consts::PI.powi(2);
    /// assert!((ranks.prob(3).into_scalar::<f32>() - first / 9.0).abs() < 1e-7);
    /// assert!((ranks.sf(1).into_scalar::<f32>() - (1.0 - first)).abs() < 2e-7);
    /// assert_eq!([ranks.exponent(), ranks.mean()].map(Tensor::into_scalar::<f32>), [2.0, f32::INFINITY]);
    /// ```
    #[doc(alias = "Zeta")]
    pub struct Zipf(ZipfFormulas): Entropy, Moments, Mode, Cdf;
    /// With `exponent` > 1.
    pub fn new(
        /// s.
        exponent: AboveOne,
    );
    support = Support::Integers(1.into(), f64::INFINITY.into());
    icdf = least_count;
    isf = least_count_above;
}

/// ζ(s) − 1.
fn past_first(s: Real) -> Real {
    s.halved_times() * s.zeta_from_two()
}

/// 2ˢ times the variance, for s > 3. The moments are taken about 1, where nearly all of the mass may be.
fn scaled_variance(s: Real) -> Real {
    let [own, first, second] = [0.0, 1.0, 2.0].map(|power| (s - power).zeta_from_two());
    let (unit, total) = (s.halved_times(), 1.0 + past_first(s));
    let mean = (2.0 * first - own) / total;
    (4.0 * (second - first) + own) / total - unit * mean * mean
}

impl ZipfFormulas {
    fn log_prob(self, k: Real, [s]: [Real; 1]) -> Real {
        let k = k.detach();
        let ln_mass = -(s * k.ln() + past_first(s).ln_1p());
        (Domain::Count.holds(k) & k.greater(0.0)).select(ln_mass, f64::NEG_INFINITY)
    }

    /// By rejection from the whole part of a Pareto draw (Devroye, 1986, section X.6).
    fn draw(self, stream: Stream, [s]: [Real; 1]) -> Real {
        let n = s.detach() - 1.0;
        let at_first = -(-LN_2 * n).exp_m1();
        let [k, _] = repeat(ROUNDS, [0.0, 0.0].map(Real::from), |[_, round]| {
            let [proposal, test] = stream.attempt(round).uniforms();
            let k = (proposal.exponential() / n).exp().floor();
            // The chance of proposing k, times kˢ.
            let hat = k.greater(epsilon().powi(-2)).select(n, -k * (-n * k.recip().ln_1p()).exp_m1());
            ([k, round + 1.0], k.greater(1.0) & (test.value() * hat).greater(at_first))
        });
        k.clamp_finite()
    }

    fn entropy(self, [s]: [Real; 1]) -> Real {
        let (ln_total, slope) = jvp(|[s]| past_first(s).ln_1p(), [s], [1.0.into()]);
        ln_total - s * slope
    }

    fn mean(self, [s]: [Real; 1]) -> Real {
        let past_one = s.halved_times() * (2.0 * (s - 1.0).zeta_from_two() - s.zeta_from_two());
        s.greater(2.0).select(1.0 + past_one / (1.0 + past_first(s)), f64::INFINITY)
    }

    fn variance(self, [s]: [Real; 1]) -> Real {
        s.greater(3.0).select(s.halved_times() * scaled_variance(s), f64::INFINITY)
    }

    fn stddev(self, [s]: [Real; 1]) -> Real {
        s.greater(3.0).select((0.5 * s).halved_times() * scaled_variance(s).sqrt(), f64::INFINITY)
    }

    fn mode(self, _: [Real; 1]) -> Real {
        1.0.into()
    }

    /// P(X > k) = ζ(s, k + 1)/ζ(s). Beside s = 1 that is near 1, and the masses up to k are summed.
    fn tail(self, x: Real, [s]: [Real; 1], tail: Tail) -> Real {
        let k = x.floor().max(1.0);
        let (total, next) = (1.0 + past_first(s), k + 1.0);
        let (power, share) = (-(Wide::from(next).ln() * (s - 1.0)), s.scaled_zeta(next) / total);
        let above = power.exp_times(share);
        let upper = above.less(0.5);
        let below = || {
            let below = s.harmonic(k) / total;
            [below, below.ln()]
        };
        let [probability, ln] = branch(upper, || [above, (power + share.ln()).value()], below);
        let inside = Smaller { upper, probability, ln }.tail(tail);
        x.less(1.0).select(tail.certain(false), x.equal(f64::INFINITY).select(tail.certain(true), inside))
    }
}

impl Counted<1> for ZipfFormulas {
    /// ζ(s, k + 1) is near the integral of x⁻ˢ from k + 1/2.
    fn guess(self, probability: Real, upper: bool, [s]: [Real; 1]) -> Real {
        let (n, ln_above) = (s - 1.0, if upper { probability.ln() } else { (-probability).ln_1p() });
        (-(ln_above + (n * (1.0 + past_first(s))).ln()) / n).exp().clamp_finite()
    }

    fn least(self, _: [Real; 1]) -> Real {
        1.0.into()
    }

    fn greatest(self, _: [Real; 1]) -> Real {
        f64::INFINITY.into()
    }
}
