//! The standard normal distribution function.

use super::gaussian;
use crate::{
    formula::{Real, detached, when},
    special::{LN_SQRT_TAU, Tail},
};
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2};

functions! {
    /// Φ(x) = erfc(−x/√2)/2, the standard normal distribution function, for any real `x`. It is accurate in
    /// its lower tail.
    ///
    /// ```
    /// let p: f32 = burn_prob::special::ndtr::<1>(-10.0).into_scalar();
    /// assert!((p / 7.619_853e-24 - 1.0).abs() < 1e-6);
    /// ```
    #[doc(alias = "norm_cdf", alias = "Phi")]
    pub fn ndtr(x: Anything);

    /// ln Φ(x), for any real `x`. It stays finite after [`ndtr`] underflows, and keeps its digits as Φ
    /// nears 1.
    ///
    /// ```
    /// let ln_p: f32 = burn_prob::special::log_ndtr::<1>(-40.0).into_scalar();
    /// assert!((ln_p + 804.608_4).abs() < 1e-3);
    /// ```
    pub fn log_ndtr(x: Anything);
}

impl Real {
    /// See [`ndtr`].
    pub fn ndtr(self) -> Self {
        let value = detached(|| {
            let (x, beyond) = (self * FRAC_1_SQRT_2, self.abs().normal_above());
            x.abs().less(0.5).select(0.5 + 0.5 * x.erf_near(), self.less(0.0).select(beyond, 1.0 - beyond))
        });
        value.with_partial(self, Self::normal_density)
    }

    /// See [`log_ndtr`].
    pub fn log_ndtr(self) -> Self {
        let left = self.less(0.0);
        let size = left.select(-self, self);
        let scaled = 0.5 * (size * FRAC_1_SQRT_2).erfcx_positive();
        // The two sides share a logarithm and a division, since neighbours seldom agree on a side.
        let factor = when(!left, || gaussian(size, -0.5), 1.0.into());
        let beyond = factor * scaled;
        let inside = left.select(scaled, 1.0 - beyond);
        let value = detached(|| {
            let lost = (-beyond - (inside - 1.0)) / inside;
            left.select(inside.ln() - 0.5 * self * self, inside.ln() + lost)
        });
        value.with_partial(self, |_| factor * (-LN_SQRT_TAU).exp() / inside)
    }

    /// Φ(z), 1 − Φ(z), or the logarithm of either.
    pub(crate) fn normal_tail(self, tail: Tail) -> Self {
        let z = if tail.upper { -self } else { self };
        if tail.log { z.log_ndtr() } else { z.ndtr() }
    }

    pub(super) fn normal_density(self) -> Self {
        gaussian(self, -0.5) * (-LN_SQRT_TAU).exp()
    }

    /// 1 − Φ(z), for z ≥ 0.
    pub(super) fn normal_above(self) -> Self {
        gaussian(self, -0.5) * (0.5 * (self * FRAC_1_SQRT_2).erfcx_positive())
    }

    /// Mills's ratio of the probability above z to the density there, for z ≥ 0.
    pub(crate) fn mills_ratio(self) -> Self {
        FRAC_PI_2.sqrt() * (self * FRAC_1_SQRT_2).erfcx_positive()
    }
}
