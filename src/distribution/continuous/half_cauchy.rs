use super::{
    cauchy::{CauchyFormulas as Whole, angular_side, at_distance, tan_pi},
    location_scale::{LocationScale, Score},
};
use crate::{
    distribution::{Query, family::family},
    formula::Real,
    random,
    special::{Tail, Wide},
};
use std::f64::consts::{FRAC_2_PI, LN_2};

family! {
    /// The distribution of |Y|, where Y is [`Cauchy`](super::Cauchy)(0, σ). Its density is
    /// 2/(πσ (1 + (x/σ)²)) for x ≥ 0.
    ///
    /// The mean and the variance are ∞. Draws are by inversion.
    ///
    /// ```
    /// # use burn_prob::prelude::*;
    /// let prior = HalfCauchy::new(5.0);
    /// assert_eq!(prior.icdf(0.5).into_data(), prior.scale().into_data());
    /// ```
    #[doc(alias = "halfcauchy")]
    pub struct HalfCauchy(HalfCauchyFormulas): Reparameterized, Entropy, Moments, Mode, Cdf;
    /// With `scale` > 0.
    pub fn new(
        /// The median, σ.
        scale: Positive,
    );
    support = Support::Positive;
}

impl HalfCauchyFormulas {
    fn at_draw(self, query: Query<1>, [scale]: [Real; 1]) -> Real {
        at_distance(&query, true.into(), query.x.above(0.0, 0.0), scale, FRAC_2_PI, || query.rounded())
    }
}

impl LocationScale<1> for HalfCauchyFormulas {
    const ENTROPY: f64 = Whole::ENTROPY - LN_2;
    const MEAN: f64 = f64::INFINITY;
    const VARIANCE: f64 = f64::INFINITY;
    const LN_NORMALIZER: f64 = Whole::LN_NORMALIZER - LN_2;

    fn kernel(score: Score) -> Wide {
        Whole::kernel(score)
    }

    fn standard_tail(Score { gap, scale, .. }: Score, tail: Tail) -> Real {
        let upper = gap.greater(scale);
        angular_side(upper, upper.select(scale, gap), upper.select(gap, scale), FRAC_2_PI).tail(tail)
    }

    fn quantile(u: random::UniformDraw) -> Real {
        tan_pi(0.5 * u.tail, u.upper)
    }
}
