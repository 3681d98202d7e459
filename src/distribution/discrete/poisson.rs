use super::{
    entropies,
    masses::Masses,
    quantile::{Counted, least_count, least_count_above, normal_guess},
};
use crate::{
    distribution::family::{deviation, family},
    formula::{Domain, Real},
    random::Stream,
    special::{Exact, GammaArgs, GammaPrefactor, Ratio, Tail, WithLog},
};

family! {
    /// The Poisson distribution, with mass λᵏ exp(−λ)/k! at k = 0, 1, 2, …
    ///
    /// Counts are floats, or integers of any size. Any other value has `log_prob` −∞.
    /// Nothing is differentiable in the count. The entropy is a sum whose strides grow, so its cost does not.
    ///
    /// ```
    /// # use burn_prob::prelude::*;
    /// assert_eq!(Poisson::new(3.0).log_prob(0).into_scalar::<f32>(), -3.0);
    /// assert_eq!(Poisson::new(3.0).icdf(0.5).into_scalar::<f32>(), 3.0);
    /// assert_eq!(Poisson::from_log_rate(0.0).rate().into_scalar::<f32>(), 1.0);
    /// ```
    pub struct Poisson(PoissonFormulas): Entropy, Moments, Mode, Cdf;
    /// With mean `rate` ≥ 0.
    pub fn new(rate: NonNegative) -> Rate;
    /// With the logarithm of the mean, which must be below ∞. `log_prob` and its gradient stay right where
    /// the mean underflows.
    pub fn from_log_rate(log_rate: BelowInfinity) -> LogRate;
    support = Support::Integers(0.into(), f64::INFINITY.into());
    icdf = least_count;
    isf = least_count_above;
    /// The mean, λ.
    get rate = mean;
}

/// P(X ≤ k) = Q(k + 1, λ).
fn point(k: Exact, rate: WithLog) -> GammaArgs {
    GammaArgs { a: k.rounded + 1.0, x: rate, excess: rate.value.exactly().minus(k).high - 1.0 }
}

impl PoissonFormulas {
    /// With no derivatives.
    pub(crate) fn rate(self, parameter: Real) -> WithLog {
        let parameter = parameter.detach();
        match self {
            Self::Rate => WithLog::exact(parameter),
            Self::LogRate => WithLog::with_ln(parameter.exp(), parameter),
        }
    }

    /// The derivative in the parameter of k ln λ − λ, where `excess` is λ − k.
    pub(crate) fn score(self, k: Real, rate: WithLog, excess: Real) -> Real {
        match self {
            Self::Rate => k.equal(0.0).select(-1.0, -excess / rate.value),
            Self::LogRate => -excess,
        }
    }

    fn log_prob(self, k: Real, [parameter]: [Real; 1]) -> Real {
        let (k, rate) = (k.detach(), self.rate(parameter));
        let excess = rate.value.difference(k);
        let ln_mass = GammaPrefactor::new(k, rate, Ratio::new(rate, k, excess)).ln;
        let value = Domain::Count.holds(k).select(ln_mass, f64::NEG_INFINITY);
        value.with_partial(parameter, |_| self.score(k, rate, excess))
    }

    fn prob_from_exp(self, exponential: Real, k: Real, [parameter]: [Real; 1]) -> Real {
        let rate = self.mean([parameter]);
        exponential.with_partial(rate, |_| (rate.equal(0.0) & k.equal(1.0)).select(1.0, 0.0))
    }

    fn draw(self, stream: Stream, [parameter]: [Real; 1]) -> Real {
        let rate = self.rate(parameter).value;
        rate.less(f64::INFINITY).select(stream.poisson(rate), rate).clamp_finite()
    }

    /// A rate of 0 has gradient 0.
    fn entropy(self, [parameter]: [Real; 1]) -> Real {
        let rate = self.rate(parameter);
        let [entropy, slope] = entropies::poisson(rate);
        entropy.with_partial(parameter, |_| match self {
            Self::Rate => rate.value.equal(0.0).select(0.0, slope / rate.value),
            Self::LogRate => slope,
        })
    }

    fn mean(self, [parameter]: [Real; 1]) -> Real {
        if self == Self::Rate { parameter } else { parameter.exp() }
    }

    fn variance(self, parameters: [Real; 1]) -> Real {
        self.mean(parameters)
    }

    fn stddev(self, [parameter]: [Real; 1]) -> Real {
        if self == Self::Rate { deviation(parameter) } else { (0.5 * parameter).exp() }
    }

    fn mode(self, parameters: [Real; 1]) -> Real {
        self.mean(parameters).floor()
    }

    fn tail(self, x: Real, [parameter]: [Real; 1], tail: Tail) -> Real {
        let point = point(x.exactly().floor(), self.rate(parameter));
        let side = Tail { upper: !tail.upper, ..tail };
        let inside = point.tail(side).with_partial(parameter, |_| match self {
            Self::Rate => point.tail_x_slope(side),
            Self::LogRate => point.tail_ln_x_slope(side),
        });
        x.less(0.0).select(tail.certain(false), inside)
    }
}

impl Counted<1> for PoissonFormulas {
    fn guess(self, probability: Real, upper: bool, [parameter]: [Real; 1]) -> Real {
        let rate = self.rate(parameter).value;
        normal_guess(probability, upper, rate, rate.sqrt(), 1.0.into())
    }

    fn greatest(self, [parameter]: [Real; 1]) -> Real {
        self.rate(parameter).ln().equal(f64::NEG_INFINITY).select(0.0, f64::INFINITY)
    }

    fn masses(self, _: Real, [parameter]: [Real; 1]) -> Option<Masses> {
        Some(Masses::poisson(if self == Self::Rate { parameter.into() } else { parameter.wide_exp() }))
    }
}
