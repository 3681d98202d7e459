//! The inverses of the error functions and of the normal distribution function.
//!
//! Their derivatives are 1 over a density. That would magnify the rounding of the result in the tails,
//! so they are taken as Mills's ratio over the given probability.

use crate::{
    formula::{Condition, Domain, Real, detached, repeat, scattered, when},
    special::{LN_SQRT_TAU, coefficients as table},
};
use std::f64::consts::{FRAC_1_SQRT_2, LN_2, SQRT_2};

/// The fit for the tails reaches exp(−28²), which is below every float.
const LAST_FITTED_DEPTH: f64 = 784.0;

functions! {
    /// The y at which [`erf`](super::erf)`(y)` is `x`, for `x` in [−1, 1]. It is ±∞ at ±1.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::erf_inv::<1>(0.5).into_scalar();
    /// assert!((y - 0.476_936_28).abs() < 1e-7);
    /// ```
    #[doc(alias = "erfinv")]
    pub fn erf_inv(x: WithinOne);

    /// The y at which [`erfc`](super::erfc)`(y)` is `x`, for `x` in [0, 2]. It is +∞ at 0 and −∞ at 2.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::erfc_inv::<1>(1e-30).into_scalar();
    /// assert!((y - 8.148_616).abs() < 3e-6);
    /// ```
    #[doc(alias = "erfcinv")]
    pub fn erfc_inv(x: UpToTwo);

    /// The standard normal quantile: the z at which [`ndtr`](super::ndtr)`(z)` is `p`, for `p` in [0, 1].
    ///
    /// ```
    /// let z: f32 = burn_prob::special::ndtri::<1>(0.975).into_scalar();
    /// assert!((z - 1.959_964).abs() < 1e-6);
    /// ```
    #[doc(alias = "probit", alias = "norm_ppf")]
    pub fn ndtri(p: Probability);

    /// The z at which [`log_ndtr`](super::log_ndtr)`(z)` is `y`, for `y` ≤ 0.
    ///
    /// ```
    /// let z: f32 = burn_prob::special::ndtri_exp::<1>(-804.608_4).into_scalar();
    /// assert!((z + 40.0).abs() < 1e-4);
    /// ```
    pub fn ndtri_exp(y: LogProbability);
}

/// The z ≥ 0 with probability `above` beyond it, and `between` from 0 to it. It has no derivatives.
fn deviate(above: Real, between: Real, ln_above: impl FnOnce() -> Real) -> Real {
    let tail = || {
        let r = (-ln_above()).sqrt();
        r.equal(f64::INFINITY).select(r, r * (r - 1.625).rational(&table::NDTRI_TAIL))
    };
    // (7/16)² − `between`², factored so that it does not cancel where the fit is steepest.
    let centre = || between * ((above - 0.0625) * (0.9375 - above)).rational(&table::NDTRI_CENTRE);
    detached(|| scattered(above.less(0.0625), tail, centre))
}

/// The z ≥ 0 with a probability of exp(−`depth`) above it, for a depth beyond the fits. Each round
/// of z² = 2 (depth + ln(M(z)/√(2π))) divides the error by z².
fn deep_deviate(depth: Real) -> Real {
    let from = |ln_scaled_tail: Real| SQRT_2 * (depth + ln_scaled_tail).sqrt();
    let z = repeat(5, from(0.0.into()), |z| (from(z.mills_ratio().ln() - LN_SQRT_TAU), true.into()));
    depth.is_finite().select(z, depth)
}

/// 1 over the density at z, where `mass` lies beyond it on the side that `left` says.
fn spread(z: Real, left: Condition, mass: Real) -> Real {
    mass.equal(0.0).select(f64::INFINITY, left.select(-z, z).mills_ratio() / mass)
}

impl Real {
    /// See [`erf_inv`].
    pub fn erf_inv(self) -> Self {
        let left = self.less(0.0);
        let (size, sign) = (left.select(-self, self), left.select(-FRAC_1_SQRT_2, FRAC_1_SQRT_2));
        let above = 0.5 - 0.5 * size;
        (sign * deviate(above, 0.5 * size, || above.ln()))
            .with_partials(&[self], |_, x| FRAC_1_SQRT_2 * spread(SQRT_2 * x, left, 1.0 - size))
            .nan_unless(Domain::WithinOne.holds(self))
    }

    /// See [`erfc_inv`].
    pub fn erfc_inv(self) -> Self {
        let left = self.greater(1.0);
        let mass = left.select(2.0 - self, self);
        let size = deviate(0.5 * mass, 0.5 - 0.5 * mass, || mass.ln() - LN_2);
        (size * left.select(-FRAC_1_SQRT_2, FRAC_1_SQRT_2))
            .with_partials(&[self], |_, x| -FRAC_1_SQRT_2 * spread(SQRT_2 * x, left, mass))
            .nan_unless(Domain::UpToTwo.holds(self))
    }

    /// See [`ndtri`].
    pub fn ndtri(self) -> Self {
        let left = self.less(0.5);
        let mass = left.select(self, 1.0 - self);
        let size = mass.normal_upper_quantile();
        left.select(-size, size).with_partials(&[self], |_, z| spread(z, left, mass))
    }

    /// See [`ndtri_exp`].
    pub fn ndtri_exp(self) -> Self {
        let (offset, upper) = (0.5 * self.plus_ln_2(1.0).exp_m1(), -self.exp_m1());
        let left = offset.less(0.0);
        let value = detached(|| {
            let size =
                deviate(left.select(self.exp(), upper), offset.abs(), || left.select(self, upper.ln()));
            when(self.less(-LAST_FITTED_DEPTH), || -deep_deviate(-self), left.select(-size, size))
        });
        value
            .with_partials(&[self], |_, z| spread(z, left, left.select(1.0, (-self).exp_m1())))
            .nan_unless(Domain::LogProbability.holds(self))
    }

    /// The z ≥ 0 with this much probability above it, at most 1/2. It has no derivative.
    pub(crate) fn normal_upper_quantile(self) -> Self {
        deviate(self, 0.5 - self, || self.ln())
    }
}
