use super::{
    location_scale::{LocationScale, Score},
    sides::Smaller,
};
use crate::{
    distribution::family::family,
    formula::{Real, branch, epsilon},
    random,
    special::{LN_SQRT_TAU, Tail, Wide},
};
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, FRAC_2_SQRT_PI, LN_2, SQRT_2};

family! {
    /// The distribution of |Y|, where Y is [`Normal`](super::Normal)(0, σ). Its density is
    /// √(2/π) exp(−(x/σ)²/2)/σ for x ≥ 0.
    ///
    /// Draws are by inversion.
    ///
    /// ```
    /// # use burn_prob::prelude::*;
    /// let prior = HalfNormal::new(2.0);
    /// let within_one: f32 = prior.cdf(prior.scale()).into_scalar();
    /// assert!((within_one - 0.682_689_5).abs() < 1e-6);
    /// ```
    #[doc(alias = "halfnorm")]
    pub struct HalfNormal(HalfNormalFormulas): Reparameterized, Entropy, Moments, Mode, Cdf;
    /// With `scale` > 0.
    pub fn new(
        /// The standard deviation of the whole normal distribution, σ.
        scale: Positive,
    );
    support = Support::Positive;
    bounded = true;
}

const MEDIAN: f64 = 0.6745;

impl HalfNormalFormulas {}

impl LocationScale<1> for HalfNormalFormulas {
    const ENTROPY: f64 = Self::LN_NORMALIZER + 0.5;
    const MEAN: f64 = FRAC_2_SQRT_PI * FRAC_1_SQRT_2;
    const VARIANCE: f64 = 1.0 - FRAC_2_PI;
    const LN_NORMALIZER: f64 = LN_SQRT_TAU - LN_2;

    fn kernel(Score { z, .. }: Score) -> Wide {
        z.scaled(-0.5) * z
    }

    fn standard_tail(Score { z, gap, scale }: Score, tail: Tail) -> Real {
        let (z, upper) = (z.high, z.high.greater(MEDIAN));
        let below = || {
            let probability = (z * FRAC_1_SQRT_2).erf();
            let tiny = || gap.ln() - scale.ln() - Self::LN_NORMALIZER;
            [probability, branch(z.less(epsilon()), tiny, || probability.ln())]
        };
        let [probability, ln] = branch(upper, || [2.0 * (-z).ndtr(), (-z).log_ndtr() + LN_2], below);
        Smaller { upper, probability, ln }.tail(tail)
    }

    fn quantile(u: random::UniformDraw) -> Real {
        SQRT_2 * branch(u.upper, || u.tail.erfc_inv(), || u.tail.erf_inv())
    }
}
