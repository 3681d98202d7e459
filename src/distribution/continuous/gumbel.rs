use super::{
    location_scale::{LocationScale, Score},
    sides::{Hazard, may_cancel, wide_exp},
};
use crate::{
    distribution::family::family,
    formula::Real,
    random,
    special::{Tail, Wide},
};
use std::f64::consts::{EULER_GAMMA, PI};

family! {
    /// The Gumbel distribution of a maximum, with density exp(−z − e⁻ᶻ)/σ, where z = (x − μ)/σ.
    ///
    /// Draws are by inversion.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let gumbel = Gumbel::new(0.0, 1.0);
    /// assert_eq!([gumbel.loc(), gumbel.scale()].map(Tensor::into_scalar::<f32>), [0.0, 1.0]);
    /// assert_eq!(gumbel.log_sf(1000.0).into_scalar::<f32>(), -1000.0);
    /// ```
    #[doc(alias = "gumbel_r")]
    pub struct Gumbel(GumbelFormulas): Reparameterized, Entropy, Moments, Mode, Cdf;
    /// With a finite mode `loc`, and `scale` > 0.
    pub fn new(
        /// The mode, μ.
        loc: Location,
        /// The scale, σ, which is √6/π times the standard deviation.
        scale: Positive,
    );
    support = Support::Real;
    bounded = true;
}

impl LocationScale<2> for GumbelFormulas {
    const ENTROPY: f64 = EULER_GAMMA + 1.0;
    const MEAN: f64 = EULER_GAMMA;
    const VARIANCE: f64 = PI * PI / 6.0;
    const LN_NORMALIZER: f64 = 0.0;

    fn kernel(Score { z, .. }: Score) -> Wide {
        let power = wide_exp(-z.detach(), may_cancel);
        let mut kernel = Wide::select(power.high.is_finite(), -z.detach() - power, f64::NEG_INFINITY);
        // The slopes of the two terms would cancel beside 0.
        let slope = |z: Real| z.abs().less(1.0).select((-z).exp_m1(), power.high - 1.0);
        kernel.high = kernel.high.with_partial(z.high, slope);
        kernel
    }

    /// e⁻ᶻ is the cumulative hazard of −Z.
    fn standard_tail(Score { z, .. }: Score, tail: Tail) -> Real {
        Hazard { value: (-z).exp().into(), ln: -z.high }.tail(Tail { upper: !tail.upper, ..tail })
    }

    fn quantile(u: random::UniformDraw) -> Real {
        -random::UniformDraw { upper: !u.upper, ..u }.exponential().ln()
    }
}
