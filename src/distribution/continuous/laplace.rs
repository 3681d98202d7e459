use super::{
    location_scale::{LocationScale, Score},
    sides::Smaller,
};
use crate::{
    distribution::family::family,
    formula::Real,
    random,
    special::{Tail, Wide},
};
use std::f64::consts::LN_2;

family! {
    /// The Laplace distribution, with density exp(−|x − μ|/σ)/(2σ).
    ///
    /// At x = μ, the gradient of `log_prob` in either is 0. Draws are by inversion.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let laplace = Laplace::new(0.0, 1.0);
    /// assert_eq!([laplace.loc(), laplace.scale()].map(Tensor::into_scalar::<f32>), [0.0, 1.0]);
    /// let far: f32 = laplace.log_cdf(-1000.0).into_scalar();
    /// assert!((far + 1000.0 + std::f32::consts::LN_2).abs() < 1e-3);
    /// ```
    #[doc(alias = "DoubleExponential")]
    pub struct Laplace(LaplaceFormulas): Reparameterized, Entropy, Moments, Mode, Cdf;
    /// With a finite mean `loc`, and `scale` > 0.
    pub fn new(
        /// The mean, μ.
        loc: Location,
        /// The mean distance from μ, σ.
        scale: Positive,
    );
    support = Support::Real;
    bounded = true;
}

impl LocationScale<2> for LaplaceFormulas {
    const ENTROPY: f64 = 1.0 + LN_2;
    const MEAN: f64 = 0.0;
    const VARIANCE: f64 = 2.0;
    const LN_NORMALIZER: f64 = LN_2;

    fn kernel(score: Score) -> Wide {
        Wide::select(score.gap.equal(0.0), 0.0, -score.side().1)
    }

    fn standard_tail(score: Score, tail: Tail) -> Real {
        let (upper, size) = score.side();
        Smaller { upper, probability: 0.5 * (-size).exp(), ln: -size.high - LN_2 }.tail(tail)
    }

    fn quantile(u: random::UniformDraw) -> Real {
        u.upper.select(-1.0, 1.0) * (2.0 * u.tail).ln()
    }
}
