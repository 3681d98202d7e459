mod tails;

use super::sides::{folded, folded_from};
use crate::{
    distribution::family::family,
    formula::{Real, detached, epsilon, precision, repeat},
    random::{Drawn, Stream, Unrounded},
    special::{LN_SQRT_TAU, Tail},
};
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, LN_2, PI, TAU};
use tails::{angle, at_fixed_quantile, inverse_mills, quantile};

family! {
    /// The skew normal distribution of Azzalini (1985), with density 2 φ(z) Φ(αz)/σ, where z = (x − μ)/σ.
    ///
    /// It is normal at α = 0, and tends to a half normal as α grows. μ and σ are not its mean and standard deviation.
    /// A draw's gradient in α is implicit: the draw stays at one quantile.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let skewed = SkewNormal::new(0.0, 1.0, 1.0);
    /// assert_eq!([skewed.loc(), skewed.scale(), skewed.skewness()].map(Tensor::into_scalar::<f32>), [0.0, 1.0, 1.0]);
    /// // At α = 1 it is the greater of two normal variables, so its distribution function is Φ².
    /// let one: f32 = Normal::new(0.0, 1.0).log_cdf(-30.0).into_scalar();
    /// assert!((skewed.log_cdf(-30.0).into_scalar::<f32>() / one - 2.0).abs() < 1e-6);
    /// ```
    #[doc(alias = "skewnorm")]
    pub struct SkewNormal(SkewNormalFormulas): Reparameterized, Entropy, Moments, Mode, Cdf;
    /// With a finite `loc`, `scale` > 0, and a finite `skewness` of either sign.
    pub fn new(
        /// The location, μ.
        loc: Location,
        /// The scale, σ.
        scale: Positive,
        /// The shape, α, which is positive if the upper tail is the longer. It is not the third standardized moment.
        skewness: Finite,
    );
    support = Support::Real;
    bounded = true;
}

fn log_density(z: Real, scale: Real, a: Real) -> Real {
    a.mul_or_zero(z).log_ndtr() - 0.5 * z * z - (scale.ln() + (LN_SQRT_TAU - LN_2))
}

/// δ = α/√(1 + α²).
fn lean(a: Real) -> Real {
    let [cos, sin] = angle(a);
    (a.side_of_zero() * sin).with_partial(a, |_| cos.powi(3))
}

/// The variance of z.
fn standard_variance(a: Real) -> Real {
    1.0 - FRAC_2_PI * lean(a).powi(2)
}

/// The entropy of z, less that of a half normal. It is 2 ∫ φ(z) h(Φ(αz)) dz over z > 0, where h is the entropy of a coin.
///
/// In t = z √(1 + α²), this integrand and that of its derivative are even, fall as exp(−t²/2), and are analytic
/// within 2.8 of the real line. So the error of the trapezoidal rule is below rounding.
fn entropy_of_sign(a: Real) -> Real {
    let ([cos, sin], (step, nodes)) = (angle(a), precision().pick((0.625, 10), (0.375, 24)));
    let [sum, slope, _] =
        repeat(nodes, [0.0, 0.0, step * f64::from(nodes)].map(Real::from), |[sum, slope, t]| {
            let (k, below) = (t * sin, (-t * sin).ndtr());
            let coin = -below * below.ln() - (1.0 - below) * (-below).ln_1p();
            let logit = ((FRAC_1_SQRT_2 * k).erf() / below).ln_1p();
            let [weight, full_weight] = [t * cos, t].map(|x| (-0.5 * x * x).exp());
            ([sum + weight * coin, slope + t * full_weight * logit, t - step], true.into())
        });
    (FRAC_2_PI.sqrt() * step * cos * (sum + 0.5 * LN_2))
        .with_partial(a, |a| -a.side_of_zero() * (step / PI) * slope * cos * cos)
}

/// The mode of z. There k = αz solves k = α² φ(k)/Φ(k), whose logarithm is convex in ln k.
fn standard_mode(a: Real) -> Real {
    // The derivative in ln k of ln(k Φ(k)/φ(k)).
    let steepness = |k: Real| 1.0 + k * (k + inverse_mills(k));
    let k = detached(|| {
        // Below this, φ(k)/Φ(k) no longer changes, and α² could underflow.
        let b = a.abs().max(epsilon());
        repeat(12, (FRAC_2_PI.sqrt() * b * b).min(2.0 * b.ln_1p().sqrt()), |k| {
            let step = ((k / b * TAU.sqrt() * k.ndtr()).ln() - b.ln() + 0.5 * k * k) / steepness(k);
            (k + k * (-step).exp_m1(), (step * step).greater(epsilon() / 16.0))
        })
    });
    let is_steep = a.abs().greater(1.0);
    let z = detached(|| is_steep.select(k / a, a * inverse_mills(k)));
    z.with_partial(a, |a| is_steep.select(z / a, inverse_mills(k)) * (2.0 / steepness(k) - 1.0))
}

impl SkewNormalFormulas {
    fn log_prob(self, x: Real, [loc, scale, a]: [Real; 3]) -> Real {
        let z = (x - loc) / scale;
        detached(|| log_density(z, scale, a)).with_gradient([x, loc, scale, a], |_, _| {
            let pull = inverse_mills(a.mul_or_zero(z));
            let fall = z - a * pull;
            [-(fall / scale), fall / scale, (z * fall - 1.0) / scale, z * pull]
        })
    }

    /// δ |U| + √(1 − δ²) V, for two normal variables (Henze, 1986).
    fn draw(self, stream: Stream, [loc, scale, a]: [Real; 3]) -> Drawn {
        let [half, whole] = stream.uniforms();
        let z =
            at_fixed_quantile(detached(|| lean(a) * half.normal().abs() + angle(a)[0] * whole.normal()), a);
        Unrounded::sum(loc, scale * z)
            .beside((loc + scale * z).clamp_finite_about(loc), log_density(z, scale, a))
    }

    fn entropy(self, [_, scale, a]: [Real; 3]) -> Real {
        scale.ln() + (entropy_of_sign(a) + (LN_SQRT_TAU + 0.5 - LN_2))
    }

    fn mean(self, [loc, scale, a]: [Real; 3]) -> Real {
        loc + scale * (FRAC_2_PI.sqrt() * lean(a))
    }

    fn variance(self, [_, scale, a]: [Real; 3]) -> Real {
        scale * standard_variance(a) * scale
    }

    fn stddev(self, [_, scale, a]: [Real; 3]) -> Real {
        scale * standard_variance(a).sqrt()
    }

    fn mode(self, [loc, scale, a]: [Real; 3]) -> Real {
        loc + scale * standard_mode(a)
    }

    fn tail(self, x: Real, parameters: [Real; 3], tail: Tail) -> Real {
        tails::tail(x, parameters, tail)
    }

    fn icdf(self, p: Real, [loc, scale, a]: [Real; 3]) -> Real {
        loc + scale * quantile(folded(p), a)
    }

    fn isf(self, p: Real, [loc, scale, a]: [Real; 3]) -> Real {
        loc + scale * quantile(folded_from(p, true), a)
    }
}
