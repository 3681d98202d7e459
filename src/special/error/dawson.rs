//! Dawson's integral.

use crate::{
    formula::{Real, branch, detached, precision},
    special::coefficients as table,
};

const FAR: f64 = 7.0;

functions! {
    /// Dawson's integral F(x) = exp(−x²) ∫₀ˣ exp(t²) dt, for any real `x`.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::dawsn::<1>(1.0).into_scalar();
    /// assert!((y - 0.538_079_5).abs() < 2e-7);
    /// ```
    #[doc(alias = "dawson")]
    pub fn dawsn(x: Anything);
}

/// F′ = 1 − 2xF cancels, so it has fits of its own. Far out, F comes from them.
fn far_slope(x: Real) -> Real {
    x.recip() * (x.recip() * x.recip().powi(2).fitted(&table::DAWSON_SLOPE_FAR))
}

impl Real {
    /// See [`dawsn`].
    pub fn dawsn(self) -> Self {
        let is_near = self.abs().less(FAR);
        let near = || self * (self * self).rational(&table::DAWSON_NEAR);
        let value = detached(|| branch(is_near, near, || (0.5 - 0.5 * far_slope(self)) / self));
        value.with_partials(&[self], |_, value| {
            let peak = table::DAWSON_PEAK.of(precision())[0];
            let near = || -self.mul_sub_exact(self, peak) * (self * self).rational(&table::DAWSON_SLOPE_NEAR);
            detached(|| branch(is_near, near, || far_slope(self)))
                .with_partials(&[self], |_, slope| -2.0 * (value + self.mul_or_zero(slope)))
        })
    }
}
