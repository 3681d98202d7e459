//! The binomial coefficient itself. It is symmetric in k and n − k, of which the lesser is called `few`.

use super::difference::digamma_step;
use crate::{
    formula::{Real, epsilon, precision, repeat, when},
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

/// Two factors of the value, which outlast its overflow. With a, b and c for `few`, `many` and n, each plus 1, Stirling's form
/// is (c/a)^`few` (c/b)^(`many` + ½) e/√(2πa) times exp(δ(c) − δ(a) − δ(b)).
fn by_stirling(n: Wide, few: Wide, many: Wide) -> [Real; 2] {
    let [a, b, c] = [few, many, n].map(|count| (count + 1.0).normalized());
    let remainders = c.high.stirling(0) - b.high.stirling(0) - a.high.stirling(0);
    let exponent = few * c.ln_over(a, None) + (many + 0.5) * c.ln_over(b, Some(few)) + remainders;
    let parts = exponent.exp_in_parts();
    // The slope in n is finite until the value is the square of the greatest float.
    let [near, far] = when(!parts[1].is_finite(), || [exponent.scaled(0.5).exp(); 2], parts);
    [near * (E / TAU.sqrt() / a.high.sqrt()), far]
}

/// The exact result where `few` is whole and a float holds it, from a `rough` one that is within 8 ε.
///
/// A small whole number is the nearest to that. Any other is the product of (n − j)/(j + 1) over j < `few`, in pairs of
/// floats. Few need it: the power of 2 that divides the result is at most n (Kummer, 1852), so the odd part of one
/// above 2n/ε is too long to be held. That also bounds `few`.
fn made_exact(rough: Real, n: Wide, few: Wide) -> Real {
    let longest = precision().pick(15, 31);
    let is_whole = |x: Wide| x.high.equal(x.high.floor()) & x.low().equal(x.low().floor());
    let is_short = is_whole(few) & few.high.greater_equal(0.0) & few.high.less_equal(longest);
    let rounds = is_whole(few) & is_whole(n) & rough.less(1.0 / (16.0 * epsilon()));
    let product = || {
        let [high, low, _] = repeat(longest, [1.0, 0.0, 0.0].map(Real::from), |[high, low, j]| {
            let product = Wide::new(high, low) * (n - j).over(j + 1.0);
            ([product.high, product.low(), j + 1.0], (j + 1.0).less(few.high))
        });
        few.high.equal(0.0).select(1.0, Wide::new(high, low).value())
    };
    let may_be_held = is_short & rough.less_equal((n.high + 1.0) * (4.0 / epsilon()));
    when(may_be_held & !rounds, product, rounds.select(rough.round(), rough))
}

impl Real {
    /// "`self` choose `k`". See [`comb`].
    pub fn comb(self, k: impl Into<Real>) -> Self {
        let (n, k) = (self, k.into());
        let (all, chosen, left) = (n.exactly().wide(), k.exactly().wide(), n.exactly().minus(k).normalized());
        let is_mirrored = left.high.less(k);
        let [few, many] =
            [(left, chosen), (chosen, left)].map(|(a, b)| Wide::select(is_mirrored, a, b).detach());
        let [near, far] = by_stirling(all.detach(), few, many);
        let value = made_exact(near * far, all.detach(), few);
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
