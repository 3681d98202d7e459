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
use std::f64::consts::PI;

family! {
    /// The logistic distribution, with density e⁻ᶻ/(σ (1 + e⁻ᶻ)²), where z = (x − μ)/σ.
    ///
    /// Its distribution function is [`expit`](crate::special::expit)(z). Draws are by inversion.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let logistic = Logistic::new(0.0, 2.0);
    /// assert_eq!([logistic.loc(), logistic.scale()].map(Tensor::into_scalar::<f32>), [0.0, 2.0]);
    /// assert_eq!(logistic.log_sf(2000.0).into_scalar::<f32>(), -1000.0);
    /// ```
    pub struct Logistic(LogisticFormulas): Reparameterized, Entropy, Moments, Mode, Cdf;
    /// With a finite mean `loc`, and `scale` > 0.
    pub fn new(
        /// The mean, μ.
        loc: Location,
        /// The scale, σ, which is √3/π times the standard deviation.
        scale: Positive,
    );
    support = Support::Real;
    bounded = true;
}

impl LogisticFormulas {
    /// expit b − expit a = expit(b) expit(−a) (1 − exp(a − b)), where nothing cancels.
    fn log_mass(self, [low, high]: [Real; 2], width: Real, [loc, scale]: [Real; 2]) -> Real {
        // Ends that have rounded to one float lie on both sides of it.
        let half = low.equal(high).select(0.5 * width, 0.0);
        let [below, above] = [high - loc, loc - low].map(|distance| ((distance + half) / scale).log_expit());
        below + above + (-width / scale).log1mexp()
    }
}

impl LocationScale<2> for LogisticFormulas {
    const ENTROPY: f64 = 2.0;
    const MEAN: f64 = 0.0;
    const VARIANCE: f64 = PI * PI / 3.0;
    const LN_NORMALIZER: f64 = 0.0;

    fn kernel(score: Score) -> Wide {
        let size = score.side().1.detach();
        let mut kernel = -size - 2.0 * (-size.high).exp().ln_1p();
        // The slopes of the two terms would cancel beside 0.
        kernel.high = kernel.high.with_partial(score.z.high, |z| -(0.5 * z).tanh());
        kernel
    }

    fn standard_tail(score: Score, tail: Tail) -> Real {
        let (upper, size) = score.side();
        let odds = (-size).exp();
        Smaller { upper, probability: odds / (1.0 + odds), ln: -size.high - odds.ln_1p() }.tail(tail)
    }

    fn quantile(u: random::UniformDraw) -> Real {
        u.upper.select(-1.0, 1.0) * u.tail.logit()
    }
}
