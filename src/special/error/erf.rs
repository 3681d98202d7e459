//! The error function and its complements.

use super::gaussian;
use crate::{
    formula::{Real, branch, detached, when},
    special::coefficients as table,
};
use std::f64::consts::FRAC_2_SQRT_PI;

/// Where the rational fits give way to polynomials in 1/x².
const FAR: f64 = 8.0;

functions! {
    /// erf x = (2/√π) ∫₀ˣ exp(−t²) dt, for any real `x`.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::erf::<1>(1.0).into_scalar();
    /// assert!((y - 0.842_700_8).abs() < 1e-7);
    /// ```
    pub fn erf(x: Anything);

    /// 1 − erf x, for any real `x`. It is accurate where it is small.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::erfc::<1>(9.0).into_scalar();
    /// assert!((y / 4.137_032e-37 - 1.0).abs() < 1e-6);
    /// ```
    pub fn erfc(x: Anything);

    /// exp(x²) erfc x, for any real `x`. It falls only as 1/(x √π).
    ///
    /// ```
    /// let y: f32 = burn_prob::special::erfcx::<1>(1e6).into_scalar();
    /// assert!((y / 5.641_896e-7 - 1.0).abs() < 1e-6);
    /// ```
    pub fn erfcx(x: Anything);
}

impl Real {
    /// See [`erf`].
    pub fn erf(self) -> Self {
        let far = || self.side_of_zero() * (1.0 - self.abs().erfc_positive());
        detached(|| branch(self.abs().less(1.0), || self.erf_near(), far))
            .with_partial(self, |x| FRAC_2_SQRT_PI * gaussian(x, -1.0))
    }

    /// See [`erfc`].
    pub fn erfc(self) -> Self {
        let value = detached(|| {
            let beyond = self.abs().erfc_positive();
            self.abs().less(0.5).select(1.0 - self.erf_near(), self.less(0.0).select(2.0 - beyond, beyond))
        });
        value.with_partial(self, |x| -FRAC_2_SQRT_PI * gaussian(x, -1.0))
    }

    /// See [`erfcx`].
    pub fn erfcx(self) -> Self {
        let left = self.less(0.0);
        let right = left.select(-self, self).erfcx_positive();
        branch(left, || 2.0 * gaussian(self, 1.0) - right, || right)
    }

    /// For |x| ≤ 1. It has no derivative.
    pub(super) fn erf_near(self) -> Self {
        self + self * (self * self).fitted(&table::ERF)
    }

    fn erfc_positive(self) -> Self {
        gaussian(self, -1.0) * self.erfcx_positive()
    }

    /// For x ≥ 0.
    pub(crate) fn erfcx_positive(self) -> Self {
        let far = || self.recip() * self.recip().powi(2).fitted(&table::ERFCX_FAR);
        let value = detached(|| when(!self.less(FAR), far, self.rational(&table::ERFCX_NEAR)));
        // The derivative is 2x erfcx x − 2/√π, which cancels, and so has fits of its own.
        value.with_partials(&[self], |_, value| {
            let far = || self.recip() * (self.recip() * self.recip().powi(2).fitted(&table::ERFCX_SLOPE_FAR));
            detached(|| self.less(FAR).select(self.rational(&table::ERFCX_SLOPE_NEAR), far()))
                .with_partials(&[self], |_, slope| 2.0 * (value + self.mul_or_zero(slope)))
        })
    }
}
