mod angle;
mod direction;
mod draw;

pub(crate) use direction::Direction;

use crate::{
    distribution::family::family,
    formula::{Real, detached, jvp, precision, row},
};
use std::f64::consts::{LN_2, PI};

/// How far from 1 the length of a value may be. Rounding to two decimals, or to half precision, stays well inside it.
const SLACK: f64 = 0.05;

family! {
    /// The von Mises–Fisher distribution of a unit vector x on the last axis, in d ≥ 2 dimensions. Its density on the
    /// sphere's surface is κᵛ exp(κ μ·x)/((2π)ᵛ⁺¹ Iᵥ(κ)), where v = d/2 − 1.
    ///
    /// The mean direction μ is `loc` over its length, so `loc` may be a network's raw output. A value whose length is
    /// within 5% of 1 is scored as if it were divided by that length, and its gradient lies along the sphere. Any other has
    /// `log_prob` −∞: normalize raw data first.
    ///
    /// The moments are those of the vector. The mean is μ Iᵥ₊₁(κ)/Iᵥ(κ), which lies inside the sphere, and the mode is μ.
    /// `VonMisesFisher::new(1.0, 0.0).expand([d])` is the uniform distribution.
    ///
    /// The angle from μ is drawn by the method of Wood (1994). `rsample` has implicit gradients in κ (Figurnov, Mohamed and
    /// Mnih, 2018), and a draw turns with μ by the least rotation. Both are unbiased, and no direction is special.
    ///
    /// No bijection maps onto a sphere, so it cannot be the prior of a latent in `vi`. Give that latent a standard normal
    /// vector, whose direction is uniform, and pass it as the `loc` of a likelihood. To weight its direction by a prior,
    /// divide it by its length and pass the prior's `log_prob` to `factor`.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let p = VonMisesFisher::new(Tensor::<1>::from_floats([0.0, 0.0, 2.0], &Device::flex()), 1e6);
    /// assert_eq!(p.mode().into_data(), [0.0f32, 0.0, 1.0].into());
    /// assert_eq!((p.loc().dims(), p.concentration().dims()), ([3], [1]));
    /// // In three dimensions the peak is κ/2π, once κ is large.
    /// let peak: f32 = p.log_prob(p.mode()).into_scalar();
    /// assert!((peak - (1e6 / std::f32::consts::TAU).ln()).abs() < 1e-5);
    /// let squares = p.rsample_shaped([100, 3]).square().sum_dim(1);
    /// assert!((squares - 1.0).abs().max().into_scalar::<f32>() < 1e-6);
    /// ```
    #[doc(alias = "vMF", alias = "vonmises_fisher", alias = "HypersphericalUniform", alias = "SphericalUniform")]
    pub struct VonMisesFisher(VonMisesFisherFormulas): Entropy, Moments, Mode;
    /// About the direction of `loc`, which lies along the last axis and is finite and not 0. With fewer than 2 entries there,
    /// every result is NaN. `concentration` ≥ 0 has size 1 on that axis, and at 0 the distribution is uniform.
    pub fn new(
        /// The vector that points along μ, as it was given. The mode is μ itself.
        #[doc(alias = "mu", alias = "mean_direction")]
        loc: [Direction],
        /// The concentration, κ.
        #[doc(alias = "kappa")]
        concentration: NonNegative,
    );
    support = Support::Sphere;
    bounded = true;
    draw = draw::sample;
}

/// The order of the Bessel function in this many dimensions.
pub(crate) fn order(dimensions: Real) -> Real {
    0.5 * dimensions - 1.0
}

/// ln of the area of the row's sphere, 2π^(d/2)/Γ(d/2).
fn ln_area() -> Real {
    let half = 0.5 * row::length();
    LN_2 + half * PI.ln() - half.lgamma_positive()
}

/// At a point whose angle from μ has 1 − cos θ = `versine`.
fn log_density(versine: Real, kappa: Real) -> Real {
    -(kappa * versine) - (order(row::length()).ln_iv_normalized_scaled(kappa) + ln_area())
}

/// The variance of μ·x, which is the derivative of its mean in κ.
fn cosine_variance(kappa: Real) -> Real {
    let order = order(row::length());
    jvp(|[kappa]| order.iv_ratio_unreflected(kappa), [kappa], [1.0.into()]).1
}

impl VonMisesFisherFormulas {
    fn log_prob(self, x: Real, [loc, kappa]: [Real; 2]) -> Real {
        let point = Direction::of(x);
        let inside = log_density(point.versine(Direction::of(loc)), kappa);
        (point.length() - 1.0).abs().less_equal(SLACK).select(inside, f64::NEG_INFINITY)
    }

    fn entropy(self, [_, kappa]: [Real; 2]) -> Real {
        let order = order(row::length());
        let rest = || order.ln_iv_normalized_scaled(kappa) + kappa * order.iv_ratio_complement(kappa);
        let slope = |kappa: Real| {
            // The variance underflows, long after it has become (d − 1)/2κ².
            let is_vast = kappa.greater(precision().pick(1e16, 1e100));
            -is_vast.select(order.iv_ratio_complement(kappa), kappa * cosine_variance(kappa))
        };
        ln_area() + detached(rest).with_partial(kappa, slope)
    }

    fn mean(self, [loc, kappa]: [Real; 2]) -> Real {
        order(row::length()).iv_ratio_unreflected(kappa) * Direction::of(loc).unit()
    }

    /// Across μ, each direction has the variance Iᵥ₊₁(κ)/(κ Iᵥ(κ)).
    fn variance(self, [loc, kappa]: [Real; 2]) -> Real {
        let [along, across] = Direction::of(loc).shares();
        along * cosine_variance(kappa) + across * order(row::length()).iv_ratio_over_x(kappa)
    }

    fn mode(self, [loc, _]: [Real; 2]) -> Real {
        Direction::of(loc).unit()
    }
}
