//! The two real branches of Lambert's function, which inverts w eʷ.
//!
//! They meet at x = −1/e, where W is −1. Beside that point 1 + W is a fit in the square root of the distance from it.
//! Elsewhere a rough fit gives a guess, and one step of fourth order, or two in `f64`, gives the other digits.

use crate::{
    formula::{Condition, Domain, Operand, Real, branch, detached, epsilon, precision, storage},
    special::{apply, coefficients as table},
};
use burn::Tensor;
use std::f64::consts::E;

/// Left of this, a step would magnify its own rounding, since it divides by 1 + W.
const NEAR: f64 = -0.3;

functions! {
    /// Lambert's W₀(x): the w ≥ −1 for which w eʷ = x. It is NaN for `x` < −1/e, where no real w solves that.
    ///
    /// The `f16`, `f32` or `f64` nearest to −1/e lies just outside, and still gives −1, with gradient +∞.
    /// [`lambertw_with`] has the other real branch.
    ///
    /// ```
    /// let w: f32 = burn_prob::special::lambertw::<1>(1.0).into_scalar();
    /// assert!((w * w.exp() - 1.0).abs() < 3e-7);
    /// ```
    #[doc(alias = "lambert_w", alias = "productlog")]
    pub fn lambertw(x: Anything);
}

/// Lambert's Wₖ(x), on the branch `k` = 0 or −1.
///
/// W₀ is [`lambertw`]. W₋₁(x) is the w ≤ −1 for which w eʷ = x, for `x` in [−1/e, 0], and is −∞ at 0. Any other `x`, and
/// any other whole `k`, gives NaN, since the value is not real. `k` may be a tensor, and has gradient 0.
///
/// ```
/// # use burn::prelude::*;
/// // Both −ln 2 and −ln 4 solve w eʷ = −(ln 2)/2.
/// let (ln_2, k) = (std::f32::consts::LN_2, Tensor::<1, Int>::from_data([0, -1], &Device::flex()));
/// let w: Vec<f32> = burn_prob::special::lambertw_with(-0.5 * ln_2, k).into_data().iter().collect();
/// assert!((w[0] + ln_2).abs() < 1e-6 && (w[1] + 2.0 * ln_2).abs() < 1e-6);
/// ```
#[doc(alias = "lambertw_m1")]
#[track_caller]
pub fn lambertw_with<const D: usize>(x: impl Into<Operand<D>>, k: impl Into<Operand<D>>) -> Tensor<D> {
    apply("lambertw_with", [("x", Domain::Anything, x.into()), ("k", Domain::Whole, k.into())], |[x, k]| {
        x.lambertw_with(k)
    })
}

/// W and 1 + W, for x from the float nearest to −1/e up to [`NEAR`].
fn near(x: Real, is_lower: Condition) -> [Real; 2] {
    let inverse_e = table::INVERSE_E.of(precision());
    let gap = (x + inverse_e[0]) + inverse_e[1];
    let p = is_lower.select(-1.0, 1.0) * (2.0 * E * gap.less(0.0).select(0.0, gap)).sqrt();
    let rise = p + p * p * p.fitted(&table::LAMBERT_NEAR);
    [rise - 1.0, rise]
}

/// The same from [`NEAR`] on. The steps read z = ln(x/w) − w, and so need no exponential that could overflow.
fn far(x: Real, is_lower: Condition) -> [Real; 2] {
    let lower = || {
        let ln = (-x).ln();
        let guess = ln * ((-1.0 - ln).sqrt() - 9.0 / 20.0).rational(&table::LAMBERT_LOWER);
        // Here x/w may be subnormal.
        refined(guess, |w| (ln - w) - (-w).ln())
    };
    let upper = || {
        let ln = x.ln_1p();
        let guess = ln * ((ln + 15.0 / 32.0).sqrt() - 1.0 / 3.0).rational(&table::LAMBERT_UPPER);
        refined(guess, |w| (x / w).ln() - w)
    };
    branch(is_lower, lower, upper)
}

/// W and 1 + W, by the iteration of Fritsch, Shafer and Crowley (1973). Each step gives four times the digits.
fn refined(guess: Real, residual: impl Fn(Real) -> Real) -> [Real; 2] {
    (0..precision().pick(1, 2)).fold([guess; 2], |[w, _], _| {
        let (z, rise) = (residual(w), 1.0 + w);
        let q = 2.0 * rise * (rise + 2.0 / 3.0 * z);
        let step = w * (z * (q - z) / (rise * (q - 2.0 * z)));
        [w + step, rise + step]
    })
}

fn lambert(x: Real, is_lower: Condition) -> Real {
    let at = x.detach();
    let [w, rise] = branch(at.less(NEAR), || near(at, is_lower), || far(at, is_lower));
    let (is_tiny, is_pole) = (!is_lower & at.abs().less(0.25 * epsilon()), is_lower & at.equal(0.0));
    let is_infinite = at.equal(f64::INFINITY);
    let value = (is_tiny | is_infinite).select(at, is_pole.select(f64::NEG_INFINITY, w));
    // W′ = W/(x (1 + W)), and W″ = −W′² (2 + W)/(1 + W).
    let with_slope = value.with_partials(&[x], |_, value| {
        let rise = (1.0 + value).with_value(is_tiny.select(1.0, rise));
        let slope = detached(|| {
            let size = (is_pole | rise.equal(0.0)).select(f64::INFINITY, (w / rise / at).abs());
            is_tiny.select(1.0, is_infinite.select(0.0, is_lower.select(-size, size)))
        });
        slope.with_partials(&[x], |_, slope| -slope.mul_or_zero(slope * (1.0 + rise.recip())))
    });
    with_slope.nan_unless(at.greater_equal(least_argument()) & !(is_lower & at.greater(0.0)))
}

/// −1/e as it is computed with, or as it is stored if that is further out.
fn least_argument() -> f64 {
    let (inverse_e, spacing) = (table::INVERSE_E.of(precision())[0], 0.25 * storage().epsilon());
    -inverse_e.max((inverse_e / spacing).round() * spacing)
}

impl Real {
    /// See [`lambertw`].
    pub fn lambertw(self) -> Self {
        lambert(self, false.into())
    }

    /// Wₖ of `self`. See [`lambertw_with`].
    pub fn lambertw_with(self, k: impl Into<Real>) -> Self {
        let k = k.into();
        lambert(self, k.equal(-1.0)).nan_unless(k.equal(0.0) | k.equal(-1.0))
    }
}
