//! The higher derivatives of ln Γ.

use super::{LN_SQRT_TAU, apply, coefficients as table, gamma::sin_pi_over_pi};
use crate::formula::{Domain, Operand, Real, branch, detached, epsilon, precision, repeat, when};
use burn::Tensor;
use std::f64::consts::E;

/// ψ⁽ⁿ⁾(x), the `n`th derivative of [`digamma`](super::digamma), for whole `n` ≥ 0 and real `x`.
///
/// For `n` ≥ 1 it is (−1)ⁿ⁺¹ ∞ at 0 and at the negative whole numbers, as in SciPy. `n` may be a
/// tensor, and has gradient 0.
///
/// ```
/// # use burn::prelude::*;
/// let x = Tensor::<1>::from_floats([1.0], &Device::flex());
/// let y: f32 = burn_prob::special::polygamma(1, x).into_scalar();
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
    #[must_use]
    pub fn polygamma(self, n: impl Into<Real>) -> Self {
        let n = n.into().detach();
        let low = || branch(n.equal(0.0), || self.digamma(), || self.trigamma());
        let value = detached(|| branch(n.less(2.0), low, || high_order(n, self)));
        value.with_partial(self, |x| x.polygamma(n + 1.0)).nan_unless(Domain::Count.holds(n))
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
    pub(super) fn trigamma_positive(self) -> Self {
        let value = detached(|| {
            let small = self.less(1.0);
            let shifted = small.select(self + 1.0, self);
            let (r, pole) = (shifted.recip(), small.select(self.recip(), 0.0));
            pole * pole + (r + (0.5 * r * r + shifted.stirling(2)))
        });
        value.with_partial(self, |x| x.polygamma(2))
    }
}

/// For n ≥ 2. With Z(x) = n! ζ(n + 1, x), the result is (−1)ⁿ⁺¹ Z(x). Left of 0, the terms of ζ
/// fall on both sides of the poles: Z(x) = Z(x − ⌊x⌋) + (−1)ⁿ⁺¹ (Z(⌈x⌉ − x) − Z(1 − x)).
fn high_order(n: Real, x: Real) -> Real {
    let sign = n.equal(2.0 * (0.5 * n).floor()).select(-1.0, 1.0);
    let (negative, above, below) = (x.less(0.0), x - x.floor(), (x.floor() + 1.0) - x);
    // Midway between poles, two of the three terms cancel exactly, even if they overflow.
    let cancels = sign.less(0.0) & above.equal(below);
    // A loop, so that the program holds the sum once.
    let [sum, _] = repeat(3, [0.0.into(), cancels.select(2.0, 0.0)], |[sum, term]| {
        let (first, second) = (term.equal(0.0), term.equal(1.0));
        let at = first.select(above, second.select(below, 1.0 - x));
        let weight = first.select(1.0, second.select(sign, -sign));
        let next = sum + negative.select(weight, 1.0) * scaled_zeta(n, negative.select(at, x));
        // If the terms overflow, the nearer pole decides.
        let nearer = below.less(above).select(sign, 1.0) * f64::INFINITY;
        ([(negative & next.is_nan()).select(nearer, next), term + 1.0], negative & term.less(2.0))
    });
    sign * (x.less_equal(0.0) & x.equal(x.floor())).select(f64::INFINITY, sum)
}

/// n! Σ (x + k)⁻ⁿ⁻¹ over k ≥ 0, for x > 0. Terms are added until they vanish, or until the
/// Euler–Maclaurin formula can finish the sum (DLMF 25.11.5).
fn scaled_zeta(n: Real, x: Real) -> Real {
    let s = n + 1.0;
    let far_enough = |z: Real| z.greater_equal(s + 10.0);
    let summed = || {
        repeat(64, [0.0, 1.0, 0.0].map(Real::from), |[sum, term, k]| {
            let (sum, k) = (sum + term, k + 1.0);
            let term = (-s * (k / x).ln_1p()).exp();
            ([sum, term, k], term.greater(epsilon() / 8.0) & !far_enough(x + k))
        })
    };
    let [sum, term, k] = when(!far_enough(x), summed, [0.0, 1.0, 0.0].map(Real::from));
    let r = (x + k).recip();
    let corrections =
        table::BERNOULLI.of(precision()).iter().enumerate().rev().fold(Real::from(0.0), |sum, (j, b)| {
            *b + sum * ((s + (2 * j + 1)) * r) * ((s + (2 * j + 2)) * r)
        });
    let tail = term * (1.0 + k / x) * (1.0 + n * r * (0.5 + s * r * corrections));
    factorial_over_power(n, x) * (n / x * sum + far_enough(x + k).select(tail, 0.0))
}

/// (n − 1)!/xⁿ, where either part alone may overflow.
fn factorial_over_power(n: Real, x: Real) -> Real {
    const SHORT: u32 = 32;
    let product = || {
        repeat(SHORT, [x.recip(), 1.0.into()], |[product, k]| {
            ([product * (k / x), k + 1.0], (k + 1.0).less(n))
        })[0]
    };
    // √(2π/n) exp(δ(n)) (n/(e x))ⁿ. The power multiplies any error in its base by n, so e x is taken
    // to twice the precision.
    let stirling = || {
        let e_low = precision().pick(E - f64::from(E as f32), 1.445_646_891_729_250_2e-16);
        let excess = -(x.mul_sub_exact(E, n) + x * e_low) / (x * E);
        let ln_base = excess.abs().less(0.5).select(excess.ln_1p(), (n / x).ln() - 1.0);
        (n * ln_base + n.stirling(0) + LN_SQRT_TAU).exp() / n.sqrt()
    };
    branch(n.less_equal(SHORT), product, stirling)
}
