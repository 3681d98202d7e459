//! The binomial coefficient itself. It is symmetric in k and n − k, of which the lesser is called `few`.

use super::difference::digamma_step;
use crate::{
    formula::{Real, branch, precision, repeat},
    special::Wide,
};
use std::f64::consts::{E, TAU};

functions! {
    /// "`n` choose `k`", which is Γ(n + 1)/(Γ(k + 1) Γ(n − k + 1)), for any real arguments. As in SciPy, it is 0 unless
    /// 0 ≤ `k` ≤ `n`.
    ///
    /// For whole arguments it is exact whenever the float type holds the result. The gradients are those of the gamma
    /// functions, even there. [`lchoose`](crate::special::lchoose) is its logarithm, which does not overflow.
    ///
    /// ```
    /// assert_eq!(burn_prob::special::comb::<1>(49, 6).into_scalar::<f32>(), 13_983_816.0);
    /// ```
    #[doc(alias = "choose", alias = "binom", alias = "binomial_coefficient")]
    pub fn comb(n: Anything, k: Anything);
}

/// The greatest `few` for which a float may hold the result. The power of 2 that divides it is at most n (Kummer, 1852), so
/// past this its odd part is too long.
fn longest_product() -> u32 {
    precision().pick(15, 31)
}

/// The value for a whole `few`, as the product of (n − j)/(j + 1) over j < `few`. Then come two factors of it, which outlast
/// its overflow. The product is taken in pairs of floats, and so rounds to the exact result if a float holds that.
fn by_product(n: Wide, few: Real) -> [Real; 3] {
    let [high, low, _] = repeat(longest_product(), [1.0, 0.0, 1.0].map(Real::from), |[high, low, j]| {
        let product = Wide::new(high, low) * (n - j).over(j + 1.0);
        ([product.high, product.low(), j + 1.0], (j + 1.0).less(few))
    });
    let first = Wide::select(few.less(1.0), 1.0, n);
    let others = Wide::select(few.less(2.0), 1.0, Wide::new(high, low));
    [(first * others).value(), first.high, others.high]
}

/// The same for any `few`, by Stirling's form. With a, b and c for `few`, `many` and n, each plus 1, it is
/// (c/a)^`few` (c/b)^(`many` + ½) e/√(2πa) times exp(δ(c) − δ(a) − δ(b)).
fn by_stirling(n: Wide, few: Wide, many: Wide) -> [Real; 3] {
    let [a, b, c] = [few, many, n].map(|count| (count + 1.0).normalized());
    let remainders = c.high.stirling(0) - b.high.stirling(0) - a.high.stirling(0);
    let exponent = few * c.ln_over(a, None) + (many + 0.5) * c.ln_over(b, Some(few)) + remainders;
    let [near, far] = exponent.exp_in_parts();
    let near = near * (E / TAU.sqrt() / a.high.sqrt());
    [near * far, near, far]
}

impl Real {
    /// "`self` choose `k`". See [`comb`].
    pub fn comb(self, k: impl Into<Real>) -> Self {
        let (n, k) = (self, k.into());
        let (all, chosen, left) = (n.exactly().wide(), k.exactly().wide(), n.exactly().minus(k).normalized());
        let is_mirrored = left.high.less(k);
        let [few, many] =
            [(left, chosen), (chosen, left)].map(|(a, b)| Wide::select(is_mirrored, a, b).detach());
        let is_short =
            few.high.less_equal(longest_product()) & few.high.equal(few.high.floor()) & few.low().equal(0.0);
        let [value, near, far] =
            branch(is_short, || by_product(all.detach(), few.high), || by_stirling(all.detach(), few, many));
        let finite = value.with_partials(&[n, k], |i, value| {
            let ln_slope = match i {
                0 => digamma_step(left.high + 1.0, n + 1.0, k),
                _ => digamma_step(k + 1.0, left.high + 1.0, (left - chosen).value()),
            };
            value.mul_or_zero(ln_slope).with_value((near * ln_slope.detach()).mul_or_zero(far))
        });
        let inside = n.equal(f64::INFINITY).select(k.equal(0.0).select(1.0, f64::INFINITY), finite);
        let is_outside = (k.less(0.0) & !n.is_nan()) | left.high.less(0.0);
        is_outside.select(0.0, inside).nan_unless(is_outside | !left.high.is_nan())
    }
}
