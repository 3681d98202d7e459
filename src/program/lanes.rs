//! Our own `ln` and `exp`, written once over the few primitives that every device has.
//!
//! Device libraries cannot be trusted with them: WGSL's `log` may be wholly wrong beside 1, and has
//! no `f64` form. Every function here is inlined, so that on the CPU it is compiled for the
//! instruction set of its caller.

use super::{Precision, coefficients as table};
use std::f64::consts::LOG2_E;

/// Arithmetic on some number of elements at once: a SIMD register, or one thread of a kernel.
/// Nothing may be reassociated, but a product may be fused into the sum that reads it.
pub trait Lanes: Copy {
    type Float: Copy;
    type Flag: Copy;

    fn precision(self) -> Precision;
    fn splat(self, value: f64) -> Self::Float;
    fn add(self, a: Self::Float, b: Self::Float) -> Self::Float;
    fn sub(self, a: Self::Float, b: Self::Float) -> Self::Float;
    fn mul(self, a: Self::Float, b: Self::Float) -> Self::Float;
    fn div(self, a: Self::Float, b: Self::Float) -> Self::Float;
    fn mul_add(self, a: Self::Float, b: Self::Float, c: Self::Float) -> Self::Float;
    fn abs(self, a: Self::Float) -> Self::Float;
    fn round(self, a: Self::Float) -> Self::Float;
    fn less(self, a: Self::Float, b: Self::Float) -> Self::Flag;
    fn equal(self, a: Self::Float, b: Self::Float) -> Self::Flag;
    fn and(self, a: Self::Flag, b: Self::Flag) -> Self::Flag;
    fn or(self, a: Self::Flag, b: Self::Flag) -> Self::Flag;
    fn select(self, flag: Self::Flag, yes: Self::Float, no: Self::Float) -> Self::Float;
    /// What `long` gives. `quick` gives the same bits where the flag is set, and may be taken if that is
    /// every lane.
    fn shortcut(
        self,
        flag: Self::Flag,
        quick: impl FnOnce() -> Self::Float,
        long: impl FnOnce() -> Self::Float,
    ) -> Self::Float;
    /// `(m, e)` with `a = m·2ᵉ` and `m` in [√½, √2), for a positive normal `a`.
    fn split_exponent(self, a: Self::Float) -> (Self::Float, Self::Float);
    /// `2ⁿ`, for a whole `n` in the range of normal numbers.
    fn power_of_two(self, n: Self::Float) -> Self::Float;
}

/// [`Lanes::shortcut`], with both ways inlined.
macro_rules! shortcut {
    ($lanes:ident, if $flag:expr => $quick:expr, else $long:expr) => {
        $lanes.shortcut(
            $flag,
            #[inline(always)]
            || $quick,
            #[inline(always)]
            || $long,
        )
    };
}

#[inline(always)]
fn horner<L: Lanes>(l: L, x: L::Float, coefficients: &[f64]) -> L::Float {
    let mut sum = l.splat(coefficients[coefficients.len() - 1]);
    for k in (0..coefficients.len() - 1).rev() {
        sum = l.mul_add(sum, x, l.splat(coefficients[k]));
    }
    sum
}

#[inline(always)]
pub fn chain<L: Lanes>(l: L, a: L::Float, b: L::Float) -> L::Float {
    let zero = l.splat(0.0);
    l.select(l.or(l.equal(a, zero), l.equal(b, zero)), zero, l.mul(a, b))
}

/// `ln(m·2ᵉ)`. With `t = m − 1` and `s = t/(2 + t)`, `ln m = 2 atanh s = t − s (t − s² R(s²))`, so
/// that only a second-order term sees the rounding of `s`.
#[inline(always)]
fn ln_of_parts<L: Lanes>(l: L, (mantissa, exponent): (L::Float, L::Float)) -> L::Float {
    let t = l.sub(mantissa, l.splat(1.0));
    let s = l.div(t, l.add(mantissa, l.splat(1.0)));
    let square = l.mul(s, s);
    let rest = l.mul_add(square, horner(l, square, table::LN.of(l.precision())), l.sub(l.splat(0.0), t));
    let ln_2 = table::LN_2.of(l.precision());
    l.mul_add(exponent, l.splat(ln_2[0]), l.mul_add(exponent, l.splat(ln_2[1]), l.mul_add(s, rest, t)))
}

#[inline(always)]
pub fn ln<L: Lanes>(l: L, x: L::Float) -> L::Float {
    let normal = l.and(l.less(l.splat(l.precision().min_positive()), x), l.less(x, l.splat(f64::INFINITY)));
    shortcut!(l, if normal => ln_of_parts(l, l.split_exponent(x)), else ln_of_any(l, x))
}

#[inline(always)]
fn ln_of_any<L: Lanes>(l: L, x: L::Float) -> L::Float {
    let (zero, least) = (l.splat(0.0), l.splat(l.precision().min_positive()));
    let subnormal = l.less(x, least);
    let (mantissa, exponent) = l.split_exponent(l.select(subnormal, l.mul(x, l.splat(2f64.powi(54))), x));
    let value = ln_of_parts(l, (mantissa, l.sub(exponent, l.select(subnormal, l.splat(54.0), zero))));
    let not_positive = l.select(l.equal(x, zero), l.splat(f64::NEG_INFINITY), l.splat(f64::NAN));
    l.select(l.less(zero, x), l.select(l.less(x, l.splat(f64::INFINITY)), value, x), not_positive)
}

/// The logarithm of the rounded `1 + x`, corrected to first order for that rounding.
#[inline(always)]
pub fn ln_1p<L: Lanes>(l: L, x: L::Float) -> L::Float {
    let (zero, one) = (l.splat(0.0), l.splat(1.0));
    let sum = l.add(x, one);
    let correction = l.div(l.sub(x, l.sub(sum, one)), sum);
    // At 0 and at infinity the correction is NaN, which fails the comparison.
    l.add(ln(l, sum), l.select(l.less(l.abs(correction), one), correction, zero))
}

/// `(n, p)` with `eˣ = 2ⁿ (1 + p)`.
#[inline(always)]
fn exp_parts<L: Lanes>(l: L, x: L::Float) -> (L::Float, L::Float) {
    let n = l.round(l.mul(x, l.splat(LOG2_E)));
    (n, exp_m1_beyond(l, x, n))
}

/// `eˣ/2ⁿ − 1`, for the whole `n` that makes it least.
#[inline(always)]
pub fn exp_m1_beyond<L: Lanes>(l: L, x: L::Float, n: L::Float) -> L::Float {
    let ln_2 = table::LN_2.of(l.precision());
    let r = l.mul_add(n, l.splat(-ln_2[1]), l.mul_add(n, l.splat(-ln_2[0]), x));
    l.mul_add(l.mul(r, r), horner(l, r, table::EXP.of(l.precision())), r)
}

/// Keeps NaN.
#[inline(always)]
fn clamp<L: Lanes>(l: L, x: L::Float, low: f64, high: f64) -> L::Float {
    let (low, high) = (l.splat(low), l.splat(high));
    l.select(l.less(x, low), low, l.select(l.less(high, x), high, x))
}

/// `2ⁿ (1 + p)` in two steps, so that it may overflow or be subnormal.
#[inline(always)]
fn scale_in_halves<L: Lanes>(l: L, n: L::Float, p: L::Float) -> L::Float {
    let half = l.round(l.mul(n, l.splat(0.5)));
    l.mul(l.mul(l.add(p, l.splat(1.0)), l.power_of_two(half)), l.power_of_two(l.sub(n, half)))
}

#[inline(always)]
pub fn exp<L: Lanes>(l: L, x: L::Float) -> L::Float {
    let (normal, reach) = l.precision().pick((86.0, 110.0), (700.0, 760.0));
    shortcut!(l, if l.less(l.abs(x), l.splat(normal)) => {
        let (n, p) = exp_parts(l, x);
        l.mul(l.add(p, l.splat(1.0)), l.power_of_two(n))
    }, else {
        let (n, p) = exp_parts(l, clamp(l, x, -reach, reach));
        scale_in_halves(l, n, p)
    })
}

#[inline(always)]
pub fn exp_m1<L: Lanes>(l: L, x: L::Float) -> L::Float {
    // Beyond this, one of eˣ and 1 is lost in the other.
    const MODERATE: f64 = 40.0;
    shortcut!(l, if l.less(l.abs(x), l.splat(MODERATE)) => exp_m1_of_parts(l, exp_parts(l, x)), else {
        let (n, p) = exp_parts(l, clamp(l, x, -MODERATE, l.precision().pick(110.0, 760.0)));
        l.select(l.less(x, l.splat(MODERATE)), exp_m1_of_parts(l, (n, p)), scale_in_halves(l, n, p))
    })
}

#[inline(always)]
fn exp_m1_of_parts<L: Lanes>(l: L, (n, p): (L::Float, L::Float)) -> L::Float {
    let scale = l.power_of_two(n);
    l.mul_add(scale, p, l.sub(scale, l.splat(1.0)))
}
