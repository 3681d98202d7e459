//! The higher derivatives of ln Γ.

use super::zeta::{across_poles, scaled_sum};
use crate::{
    formula::{Domain, Operand, Real, branch, detached},
    special::{Wide, apply, coefficients::E, sinc::sin_pi_over_pi},
};
use burn::Tensor;
use std::f64::consts::TAU;

/// ψ⁽ⁿ⁾(x), the `n`th derivative of [`digamma`](crate::special::digamma), for whole `n` ≥ 0 and real `x`.
///
/// For `n` ≥ 1 it is (−1)ⁿ⁺¹ ∞ at 0 and at the negative whole numbers, as in SciPy. `n` may be a
/// tensor, and has gradient 0. An order that the float type does not hold gives NaN.
///
/// ```
/// let y: f32 = burn_prob::special::polygamma::<1>(1, 1.0).into_scalar();
/// assert!((y - std::f32::consts::PI.powi(2) / 6.0).abs() < 1e-6);
/// ```
#[doc(alias = "trigamma")]
#[track_caller]
pub fn polygamma<const D: usize>(n: impl Into<Operand<D>>, x: impl Into<Operand<D>>) -> Tensor<D> {
    apply("polygamma", [("n", Domain::Count, n.into()), ("x", Domain::Anything, x.into())], |[n, x]| {
        x.polygamma(n)
    })
}

impl Real {
    /// ψ⁽ⁿ⁾ of `self`. See [`polygamma`].
    pub fn polygamma(self, n: impl Into<Real>) -> Self {
        let n = n.into().detach();
        let low = || branch(n.equal(0.0), || self.digamma(), || self.trigamma());
        let value = detached(|| branch(n.less(2.0), low, || high_order(n, self)));
        // The sign depends on the last digit of n. From n = x on, the size depends on those of x.
        let is_known = n.exactly().is_held() & (self.exactly().is_held() | n.less(self.detach().abs()));
        value.with_partial(self, |x| x.polygamma(n + 1.0)).nan_unless(Domain::Count.holds(n) & is_known)
    }

    pub(super) fn trigamma(self) -> Self {
        // ψ′(x) + ψ′(1 − x) = π² / sin²(πx).
        let reflected = || {
            let sine = sin_pi_over_pi(self - self.round()).abs();
            sine.greater(0.0).select(sine.recip().powi(2) - (1.0 - self).trigamma_positive(), f64::INFINITY)
        };
        detached(|| branch(self.less(0.0), reflected, || self.trigamma_positive()))
            .with_partial(self, |x| x.polygamma(2))
    }

    /// For x ≥ 0.
    pub(crate) fn trigamma_positive(self) -> Self {
        let value = detached(|| {
            let small = self.less(1.0);
            let shifted = small.select(self + 1.0, self);
            let (r, pole) = (shifted.recip(), small.select(self.recip(), 0.0));
            pole * pole + (r + (0.5 * r * r + shifted.stirling(2)))
        });
        value.with_partial(self, |x| x.polygamma(2))
    }
}

/// (−1)ⁿ⁺¹ n! ζ(n + 1, x), for n ≥ 2. By Stirling's form, n!/xⁿ = √(2πn) exp(δ(n)) (n/(e x))ⁿ.
fn high_order(n: Real, x: Real) -> Real {
    let positive = |x: Real| {
        let exponent = Wide::from(n).ln_over(Wide::constant(&E) * x, None) * n + n.stirling(0);
        exponent.exp_times(TAU.sqrt() * n.sqrt() * scaled_sum(n, x))
    };
    let sign = -n.minus_one_to_it();
    sign * across_poles(sign, x, positive)
}
