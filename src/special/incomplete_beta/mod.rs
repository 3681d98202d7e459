//! The regularized incomplete beta function Iₓ(a, b), and its complement I₁₋ₓ(b, a).
//!
//! One of the two is computed as a prefactor times a moderate sum. The other, both logarithms and
//! all the derivatives come from those, and so stay accurate after the value itself underflows.

mod args;
mod density;
mod inverse;
mod prefactor;
mod sum;
mod tail;
mod unit_point;

pub use inverse::betainc_inv;

pub(crate) use density::{BetaDensity, beta_log_density};
pub(crate) use unit_point::UnitPoint;

use super::{Tail, Wide};
use crate::formula::{Real, detached, precision};
use args::BetaArgs;
use tail::BetaTail;

functions! {
    /// Iₓ(a, b) = ∫₀ˣ tᵃ⁻¹ (1 − t)ᵇ⁻¹ dt / B(a, b), for `a` ≥ 0, `b` ≥ 0 and `x` in [0, 1].
    ///
    /// It is differentiable in all three, and its work is bounded whatever their size. It is NaN where
    /// `a` and `b` are both 0, are both ∞, or are finite with a sum that overflows.
    ///
    /// ```
    /// let p: f32 = burn_prob::special::betainc::<1>(2.0, 1.0, 0.5).into_scalar();
    /// assert!((p - 0.25).abs() < 1e-7);
    /// ```
    pub fn betainc(a: UpToInfinity, b: UpToInfinity, x: Probability);

    /// 1 − Iₓ(a, b), on the domain of [`betainc`]. It is accurate where it is small.
    ///
    /// ```
    /// let q: f32 = burn_prob::special::betaincc::<1>(1.0, 100.0, 0.5).into_scalar();
    /// assert!((q / 0.5f32.powi(100) - 1.0).abs() < 1e-6);
    /// ```
    pub fn betaincc(a: UpToInfinity, b: UpToInfinity, x: Probability);

    /// ln Iₓ(a, b), on the domain of [`betainc`]. It stays finite after that underflows.
    ///
    /// ```
    /// let ln_p: f32 = burn_prob::special::log_betainc::<1>(1000.0, 1.0, 0.5).into_scalar();
    /// assert!((ln_p - 1000.0 * 0.5f32.ln()).abs() < 2e-4);
    /// ```
    pub fn log_betainc(a: UpToInfinity, b: UpToInfinity, x: Probability);

    /// ln(1 − Iₓ(a, b)), on the domain of [`betainc`]. It stays finite after [`betaincc`] underflows.
    ///
    /// ```
    /// let ln_q: f32 = burn_prob::special::log_betaincc::<1>(1.0, 1000.0, 0.5).into_scalar();
    /// assert!((ln_q - 1000.0 * 0.5f32.ln()).abs() < 2e-4);
    /// ```
    pub fn log_betaincc(a: UpToInfinity, b: UpToInfinity, x: Probability);
}

impl Real {
    /// Iₓ(`self`, `b`). See [`betainc`].
    pub fn betainc(self, b: impl Into<Real>, x: impl Into<Real>) -> Self {
        beta_tail(self, b.into(), x.into(), Tail::LOWER)
    }

    /// 1 − Iₓ(`self`, `b`). See [`betaincc`].
    pub fn betaincc(self, b: impl Into<Real>, x: impl Into<Real>) -> Self {
        beta_tail(self, b.into(), x.into(), Tail::UPPER)
    }

    /// ln Iₓ(`self`, `b`). See [`log_betainc`].
    pub fn log_betainc(self, b: impl Into<Real>, x: impl Into<Real>) -> Self {
        beta_tail(self, b.into(), x.into(), Tail::LN_LOWER)
    }

    /// ln(1 − Iₓ(`self`, `b`)). See [`log_betaincc`].
    pub fn log_betaincc(self, b: impl Into<Real>, x: impl Into<Real>) -> Self {
        beta_tail(self, b.into(), x.into(), Tail::LN_UPPER)
    }
}

fn beta_tail(a: Real, b: Real, x: Real, tail: Tail) -> Real {
    let mut pair = [x.into(), (Wide::from(1.0) - x).normalized()];
    if a.rests().or(b.rests()).is_some() {
        pair = for_rounded_shapes([a, b].map(|shape| shape.exactly().wide()), pair);
    }
    tail_of_pair(a, b, pair[0], pair[1], tail)
}

/// The x and y at which the high parts of the shapes have the tails that the whole shapes have at these. Moving
/// x keeps the ratio of its odds to the shapes' own.
pub(crate) fn for_rounded_shapes([a, b]: [Wide; 2], [x, y]: [Wide; 2]) -> [Wide; 2] {
    let shift = detached(|| x.high * y.high * (b.low() / b.high - a.low() / a.high));
    let shift = shift.is_finite().select(shift, 0.0);
    [x + shift, y - shift].map(Wide::normalized)
}

/// Iₓ(a, b), its complement, or the logarithm of either, with the limits and the domain of [`betainc`].
///
/// y is 1 − x, and both are normalized. Only the lesser is read, for its value and its derivatives. If it
/// may underflow, use a [`UnitPoint`].
pub(crate) fn beta_tail_at(a: Real, b: Real, x: Wide, y: Wide, tail: Tail) -> Real {
    let [x, y] = UnitPoint::at(x, y).pair();
    tail_of_pair(a, b, x, y, tail)
}

/// For x + y = 1, in both parts and in the derivatives.
fn tail_of_pair(a: Real, b: Real, wide_x: Wide, wide_y: Wide, tail: Tail) -> Real {
    // A shape of 0 has the slopes of the least normal one.
    let point = |shapes: [Real; 2], x: Wide, y: Wide| {
        let [a, b] = shapes.map(|shape| shape + shape.equal(0.0).select(precision().min_positive(), 0.0));
        BetaArgs::new(a, b, x, y)
    };
    let (x, y) = (wide_x.high, wide_y.high);
    let regular = BetaTail::at(point([a, b].map(Real::detach), wide_x.detach(), wide_y.detach())).tail(tail);
    let [zero_a, zero_b] = [a, b].map(|shape| shape.equal(0.0));
    let [infinite_a, infinite_b] = [a, b].map(|shape| shape.equal(f64::INFINITY));
    let all_below = y.equal(0.0) | (x.greater(0.0) & (zero_a | infinite_b));
    let limit = all_below.select(tail.certain(true), tail.certain(false));
    let is_limit = zero_a | zero_b | x.equal(0.0) | y.equal(0.0);
    let finite = is_limit.select(limit, regular).with_gradient([a, b, x], |[in_a, in_b, _], _| {
        let (side, slopes) = BetaTail::with_slopes(point([a, b], wide_x, wide_y), [in_a, in_b]);
        side.tail_slopes(&slopes, tail)
    });
    let is_infinite = infinite_a | infinite_b;
    let has_shapes =
        a.greater_equal(0.0) & b.greater_equal(0.0) & !(zero_a & zero_b) & !(infinite_a & infinite_b);
    let valid =
        has_shapes & (is_infinite | (a + b).is_finite()) & x.greater_equal(0.0) & y.greater_equal(0.0);
    let is_bent = (x.equal(0.0) & a.less_equal(2.0)) | (y.equal(0.0) & b.less_equal(2.0));
    is_infinite.select(limit, finite).first_order_where(is_bent, &[x]).checked_result(valid)
}
