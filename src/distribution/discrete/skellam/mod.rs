mod circle;
mod mass;

use super::quantile::{Counted, least_count, least_count_above, normal_guess};
use crate::{
    distribution::{
        continuous::sides::Smaller,
        family::{deviation, family},
    },
    formula::{Domain, Real},
    random::Stream,
    special::{Tail, Wide},
};
use circle::Saddle;
use mass::log_mass;

family! {
    /// The Skellam distribution: a Poisson count with the rate a, less an independent one with the rate b.
    ///
    /// Its mass at a whole number k is exp(−a − b) (a/b)^(k/2) Iₖ(2√(ab)), where Iₖ is a modified Bessel function.
    /// Values are floats, or integers of any size. Any other value has `log_prob` −∞. The cost of each method is bounded,
    /// however large the rates are.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// // The lead of one team over another, in goals.
    /// let lead = Skellam::new(1.5, 1.0);
    /// assert_eq!(lead.mean().into_data(), (lead.rate1() - lead.rate2()).into_data());
    /// let [wins, draws, loses] = [lead.sf(0), lead.prob(0), lead.cdf(-1)].map(Tensor::into_scalar::<f32>);
    /// assert!((wins + draws + loses - 1.0).abs() < 1e-6 && wins > loses);
    /// assert_eq!(Skellam::new(0.0, 3.0).log_prob(0).into_scalar::<f32>(), -3.0);
    /// ```
    pub struct Skellam(SkellamFormulas): Moments, Mode, Cdf;
    /// With `rate1` ≥ 0 and `rate2` ≥ 0.
    pub fn new(
        /// The mean of the count that is added, a.
        rate1: NonNegative,
        /// The mean of the count that is taken away, b.
        rate2: NonNegative,
    );
    support = Support::Integers(f64::NEG_INFINITY.into(), f64::INFINITY.into());
    icdf = least_count;
    isf = least_count_above;
}

/// k − (a − b), exact however much cancels.
fn past_mean(k: Wide, [a, b]: [Real; 2]) -> Wide {
    (k - (Wide::from(a) - b)).normalized()
}

impl SkellamFormulas {
    /// The logarithm of the mass at k, and its slopes in the rates. The mass at −k is that at k with the rates swapped.
    fn mass(self, k: Real, rates: [Real; 2]) -> [Real; 3] {
        let (k, [a, b]) = (k.detach(), rates.map(Real::detach));
        let (swaps, past) = (k.less(0.0), past_mean(k.exactly().wide().detach(), [a, b]).high);
        let rates = [swaps.select(b, a), swaps.select(a, b)];
        let [ln, first, second] = log_mass(k.abs(), rates, swaps.select(-past, past));
        [ln, swaps.select(second, first), swaps.select(first, second)]
    }

    fn log_prob(self, k: Real, rates: [Real; 2]) -> Real {
        let [ln, slopes @ ..] = self.mass(k, rates);
        Domain::Whole.holds(k).select(ln, f64::NEG_INFINITY).with_gradient(rates, |_, _| slopes)
    }

    /// A rate of 0 gives the mass at ±1 the slope of the mass at 0.
    fn prob_from_exp(self, exponential: Real, k: Real, rates: [Real; 2]) -> Real {
        exponential.with_partials(&rates, |i, _| {
            (rates[i].equal(0.0) & k.equal([1.0, -1.0][i])).select((-rates[1 - i]).exp(), 0.0)
        })
    }

    /// A float may hold the difference where it holds neither count.
    fn draw(self, stream: Stream, [a, b]: [Real; 2]) -> Real {
        let [first, second] = stream.split();
        let ([own, own_offset], [other, other_offset]) = (first.poisson_parts(a), second.poisson_parts(b));
        ((Wide::from(own) - other) + (own_offset - other_offset)).value().clamp_finite()
    }

    fn mean(self, [a, b]: [Real; 2]) -> Real {
        a - b
    }

    fn variance(self, [a, b]: [Real; 2]) -> Real {
        a + b
    }

    fn stddev(self, [a, b]: [Real; 2]) -> Real {
        deviation(a + b)
    }

    /// It is a neighbour of the mean (Darroch, 1964). The slope of a log mass in b is positive if the next mass is greater.
    fn mode(self, rates @ [a, b]: [Real; 2]) -> Real {
        let k = (a - b).floor();
        self.mass(k, rates)[2].greater(0.0).select(k + 1.0, k)
    }

    /// The side away from the mean is P(X ≥ k + 1) or P(−X ≥ −k).
    fn tail(self, x: Real, rates: [Real; 2], tail: Tail) -> Real {
        let (k, [a, b]) = (x.exactly().floor(), rates.map(Real::detach));
        let past = past_mean(k.wide().detach(), [a, b]);
        let (upper, k) = (past.high.greater(-0.5), k.rounded.detach());
        let saddle = Saddle::new(
            upper.select(k + 1.0, -k),
            [upper.select(a, b), upper.select(b, a)],
            upper.select((past + 1.0).value(), -past.high),
        );
        let [probability, ln] = saddle.tail().map(|[value, own, other]| {
            value.with_gradient(rates, |_, _| [upper.select(own, other), upper.select(other, own)])
        });
        let inside = Smaller { upper, probability, ln }.tail(tail);
        x.is_finite().select(inside, x.greater(0.0).select(tail.certain(true), tail.certain(false)))
    }
}

impl Counted<2> for SkellamFormulas {
    fn guess(self, probability: Real, upper: bool, [a, b]: [Real; 2]) -> Real {
        normal_guess(probability, upper, a - b, (a + b).sqrt(), (a - b) / (a + b))
    }

    fn least(self, [_, b]: [Real; 2]) -> Real {
        b.equal(0.0).select(0.0, f64::NEG_INFINITY)
    }

    fn greatest(self, [a, _]: [Real; 2]) -> Real {
        a.equal(0.0).select(0.0, f64::INFINITY)
    }
}
