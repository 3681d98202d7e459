//! Owen's T function.

use super::gaussian;
use crate::{
    formula::{Real, detached, precision, when},
    special::{Wide, coefficients::OWENS_RULE},
};
use std::f64::consts::{FRAC_1_SQRT_2, TAU};

functions! {
    /// Owen's T(h, a) = (1/2π) ∫₀ᵃ exp(−h² (1 + x²)/2)/(1 + x²) dx, for any real `h` and `a`.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::owens_t::<1>(0.0, 1.0).into_scalar();
    /// assert!((y - 0.125).abs() < 1e-7);
    /// ```
    pub fn owens_t(h: Anything, a: Anything);
}

/// For h ≥ 0 and a in [0, 1], by Gauss–Legendre over the part where the integrand has not yet vanished.
/// Every term is positive.
fn integral(h: Real, a: Real) -> Real {
    let end = a.min(precision().pick(5.9, 8.7) / h);
    let (decay, square) = (-0.5 * h.mul_or_zero(end).powi(2), end * end);
    let nodes = OWENS_RULE.of(precision()).as_chunks().0.iter().rev();
    let terms = nodes.map(|[node, weight]| *weight * (decay * *node).exp() / (1.0 + square * *node));
    gaussian(h, -0.5) * end * terms.reduce(|sum, term| sum + term).expect("the rule has nodes")
}

impl Real {
    /// T(`self`, `a`). See [`owens_t`].
    pub fn owens_t(self, a: impl Into<Real>) -> Self {
        let (h, a) = (self, a.into());
        let value = detached(|| {
            let (h, slope) = (h.abs(), a.abs());
            let (steep, k) = (slope.greater(1.0), h.mul_or_zero(slope));
            let part = integral(steep.select(k, h), steep.select(slope.recip(), slope));
            // Owen (1956): T(h, a) + T(ah, 1/a) = (Q(h) + Q(ah))/2 − Q(h) Q(ah).
            let turned = || 0.5 * h.normal_above() + (k.normal_above() * (0.5 - h.normal_above()) - part);
            a.side_of_zero() * when(steep, turned, part)
        });
        let in_a = |a: Real| {
            let k = Wide::from(h).mul_or_zero(a);
            (Wide::from(h) * h + k * k).scaled(-0.5).exp() / TAU / (1.0 + a * a)
        };
        value
            .with_partial(h, |h| -0.5 * h.normal_density() * (FRAC_1_SQRT_2 * h.mul_or_zero(a)).erf())
            .with_partial(a, in_a)
            .nan_unless(h.equal(h) & a.equal(a))
    }
}
