//! The standard normal distribution function and its inverse.

use super::{LN_SQRT_TAU, Tail, coefficients as table};
use crate::formula::{Real, branch, detached};
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

impl Real {
    /// exp(z²) erfc z, for z ≥ 0. The derivative is accurate beside 1, not beside its own size.
    pub(crate) fn erfcx_positive(self) -> Self {
        let far = || self.recip() * self.recip().powi(2).fitted(&table::ERFCX_FAR);
        detached(|| self.less(8.0).select(self.rational(&table::ERFCX_NEAR), far()))
            .with_partials(&[self], |_, value| 2.0 * self * value - FRAC_2_SQRT_PI)
    }

    fn normal_density(self) -> Self {
        (-0.5 * self * self).exp() * (-LN_SQRT_TAU).exp()
    }

    /// Φ(z), 1 − Φ(z), or the logarithm of either.
    pub(crate) fn normal_tail(self, tail: Tail) -> Self {
        let z = if tail.upper { -self } else { self };
        let scaled = |z: Real| 0.5 * (z.abs() * FRAC_1_SQRT_2).erfcx_positive();
        let beyond = |z: Real| (-0.5 * z * z).exp() * scaled(z);
        let left = z.less(0.0);
        if !tail.log {
            return detached(|| left.select(beyond(z), 1.0 - beyond(z)))
                .with_partial(z, Self::normal_density);
        }
        detached(|| branch(left, || scaled(z).ln() - 0.5 * z * z, || (-beyond(z)).ln_1p()))
            .with_partial(z, |z| {
                branch(left, || (-LN_SQRT_TAU).exp() / scaled(z), || z.normal_density() / (1.0 - beyond(z)))
            })
    }

    /// Φ⁻¹(p).
    pub(crate) fn normal_quantile(self) -> Self {
        let value = detached(|| {
            let left = self.less(0.5);
            let size = left.select(self, 1.0 - self).normal_upper_quantile();
            left.select(-size, size)
        });
        value.with_partials(&[self], |_, z| z.normal_density().recip())
    }

    /// The z ≥ 0 with this much probability above it, at most 1/2. It has no derivative.
    pub(crate) fn normal_upper_quantile(self) -> Self {
        let tail = || {
            let r = (-self.ln()).sqrt();
            self.equal(0.0).select(r, r * (r - 1.625).rational(&table::NDTRI_TAIL))
        };
        let centre = || {
            let q = 0.5 - self;
            // (7/16)² − q², factored so that it does not cancel where the fit is steepest.
            q * ((self - 0.0625) * (0.9375 - self)).rational(&table::NDTRI_CENTRE)
        };
        detached(|| branch(self.less(0.0625), tail, centre))
    }
}
