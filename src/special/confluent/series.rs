//! Which power series is summed, and when its tail is small.
//!
//! Left of 0, Kummer's transformation M(a, b, x) = eˣ M(b − a, b, −x) (DLMF 13.2.39) keeps the tail from alternating.
//! Either way the terms are tₙ₊₁ = (c + n) tₙ zₙ, with zₙ = y/((b + n)(n + 1)). The partials are three more series:
//!
//! - in x, wₙ = tₙ (a + n)/(b + n), or tₙ a/(b + n) if transformed: the terms of (a/b) M(a + 1, b + 1, x);
//! - in a, dₙ₊₁ = ((c + n) dₙ + tₙ) zₙ, which divides by no c + n, and so goes on where a polynomial ends;
//! - in b, the same with wₙ in place of tₙ. It holds the factor a, which the partials in c and b would cancel down to.

use crate::{
    formula::{Condition, Real},
    special::{Wide, gamma::is_pole},
};

/// The most terms that are summed, so that two calls with gradients fit in one formula. Products n(n + 1) are exact in `f32`.
pub const MOST_TERMS: u32 = 2600;
/// The transformed series has somewhat more than |x| terms, so this is as far as it gets.
pub const REACH: f64 = 2000.0;

#[derive(Clone, Copy)]
pub struct Series {
    pub a: Real,
    pub b: Real,
    /// a, or exactly b − a.
    pub c: Wide,
    /// x, or −x.
    pub y: Real,
    pub is_transformed: Condition,
    pub is_at_pole: Condition,
    /// Whether b is at a pole, and the series ends before it.
    pub is_cut_short: Condition,
}

impl Series {
    pub fn new([a, b, x]: [Real; 3]) -> Self {
        let is_at_pole = is_pole(b);
        let is_cut_short = is_at_pole & is_pole(a) & a.less(0.0) & a.greater_equal(b);
        // Where b is much the greatest, the terms fall from the start, and it would only add to their number.
        let is_brief = x.less(-50.0)
            & (b.greater(-2.0 * x) | b.less(8.0 * x - 200.0))
            & (a * x).abs().less(4.0 * b.abs());
        // Here each term that alternates is under a quarter of the one before, so they hardly cancel either.
        let is_safe = b.greater(-4.0 * x * a.greater(1.0).select(a, 1.0));
        let is_transformed = x.less(0.0) & x.greater(-REACH) & !is_brief & !is_safe & !is_at_pole;
        let c = Wide::select(is_transformed, Wide::from(b) - a, a);
        Self { a, b, c, y: is_transformed.select(-x, x), is_transformed, is_at_pole, is_cut_short }
    }

    /// The logarithm of the factor before the sums.
    pub fn exponent(&self) -> Real {
        self.is_transformed.select(-self.y, 0.0)
    }

    /// What the sum for one of the results is multiplied by.
    pub fn sign(&self, result: usize) -> Real {
        match result {
            1 => self.is_transformed.select(-1.0, 1.0),
            2 => self.is_transformed.select(1.0, -1.0),
            _ => 1.0.into(),
        }
    }

    /// 1 less a bound on the ratio of the terms from the nth on, or 0. Their sum is at most the nth over this.
    ///
    /// Terms that have fallen may grow again as b + n nears 0. If it is still far from there, and they fall fast, they
    /// cannot grow back enough to matter.
    pub fn slack(&self, n: Real) -> Real {
        let (top, bottom) = ((self.c.high + n).abs(), self.b + n);
        let ratio = (top.greater(n).select(top, n) + 1.0) / bottom.abs() * (self.y.abs() / (n + 1.0));
        let falls = (bottom.greater(0.0) & ratio.less(1.0)) | (bottom.less(-100.0) & ratio.less(0.125));
        falls.select(1.0 - ratio, 0.0)
    }
}
