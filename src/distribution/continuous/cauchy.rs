use super::{
    location_scale::{LocationScale, Score},
    sides::Smaller,
};
use crate::{
    distribution::{Query, family::family},
    formula::{Condition, Real, branch, detached, epsilon},
    random,
    random::Distance,
    special::{LN_SQRT_TAU, Tail, Wide, sin_pi_over_pi},
};
use std::f64::consts::{FRAC_1_PI, LN_2, PI};

family! {
    /// The Cauchy distribution, with density 1/(πσ (1 + z²)), where z = (x − μ)/σ.
    ///
    /// As in torch, the mean is NaN and the variance ∞. Draws are by inversion.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let cauchy = Cauchy::new(0.0, 1.0);
    /// assert_eq!([cauchy.loc(), cauchy.scale()].map(Tensor::into_scalar::<f32>), [0.0, 1.0]);
    /// // z² overflows here, and the textbook distribution function rounds to 0.
    /// let far: f32 = cauchy.cdf(-1e30).into_scalar();
    /// assert!((far * 1e30 * std::f32::consts::PI - 1.0).abs() < 1e-6);
    /// ```
    #[doc(alias = "Lorentz")]
    pub struct Cauchy(CauchyFormulas): Reparameterized, Entropy, Moments, Mode, Cdf;
    /// With a finite median `loc`, and `scale` > 0.
    pub fn new(
        /// The median, μ.
        loc: Location,
        /// Half the distance between the quartiles, σ.
        scale: Positive,
    );
    support = Support::Real;
}

/// From here on, 1 + z² is z² in either precision.
const FAR: f64 = 1e9;

/// sin(πt) and cos(πt), for t in [0, 1/2]. They have no derivatives.
pub(super) fn sin_cos_pi(t: Real) -> [Real; 2] {
    [t, 0.5 - t].map(|t| detached(|| PI * sin_pi_over_pi(t)))
}

/// tan(πt) for t in [0, 1/2], or where `inverted`, cot(πt).
pub(super) fn tan_pi(t: Real, inverted: Condition) -> Real {
    let [sin, cos] = [t, 0.5 - t].map(|t| detached(|| sin_pi_over_pi(t)));
    (inverted.select(cos, sin) / inverted.select(sin, cos))
        .with_partials(&[t], |_, tan| inverted.select(-PI, PI) * (1.0 + tan * tan))
}

/// The side whose probability is `per_radian` times the angle of the point (`width`, `height`).
pub(super) fn angular_side(upper: Condition, height: Real, width: Real, per_radian: f64) -> Smaller {
    let probability = height.atan2(width) * per_radian;
    let tiny = || height.ln() - width.ln() + per_radian.ln();
    Smaller { upper, probability, ln: branch(probability.less(epsilon() / 16.0), tiny, || probability.ln()) }
}

/// Far out, the probability beyond a distance is `per_radian` times the scale over that distance.
pub(super) fn at_distance<const N: usize>(
    query: &Query<N>,
    upper: Condition,
    distance: Distance,
    scale: Real,
    per_radian: f64,
    otherwise: impl FnOnce() -> Real,
) -> Real {
    let ln = scale.ln() - distance.ln + per_radian.ln();
    let is_far = distance.is_extreme() & ln.less(-FAR.ln());
    query.either(
        is_far,
        || ln - distance.ln,
        |tail| Smaller { upper, probability: ln.exp(), ln }.tail(tail),
        otherwise,
    )
}

impl CauchyFormulas {
    fn at_draw(self, query: Query<2>, [loc, scale]: [Real; 2]) -> Real {
        let (is_below, distance) = query.x.away_from(loc);
        at_distance(&query, !is_below, distance, scale, FRAC_1_PI, || query.centred(&[0]))
    }
}

impl LocationScale<2> for CauchyFormulas {
    const ENTROPY: f64 = 2.0 * LN_SQRT_TAU + LN_2;
    const MEAN: f64 = f64::NAN;
    const VARIANCE: f64 = f64::INFINITY;
    const LN_NORMALIZER: f64 = 2.0 * LN_SQRT_TAU - LN_2;

    fn kernel(Score { z, gap, scale }: Score) -> Wide {
        let z = z.high;
        let near = || detached(|| -(z * z).ln_1p()).with_partial(z, |z| -2.0 * z / (1.0 + z * z));
        branch(z.abs().less(FAR), near, || 2.0 * (scale.ln() - gap.abs().ln())).into()
    }

    fn standard_tail(Score { gap, scale, .. }: Score, tail: Tail) -> Real {
        let upper = gap.greater(0.0);
        angular_side(upper, scale, upper.select(gap, -gap), FRAC_1_PI).tail(tail)
    }

    fn quantile(u: random::UniformDraw) -> Real {
        u.upper.select(1.0, -1.0) * tan_pi(u.tail, true.into())
    }
}
