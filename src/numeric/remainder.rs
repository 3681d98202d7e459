//! Remainders, which are exact however large the quotient is.

use crate::{
    formula::{Call, Condition, Domain, Operand, Real, epsilon, precision, repeat, when},
    special::{Exact, Wide},
};
use burn::Tensor;

/// The quotient ⌊x/y⌋ and the remainder x − ⌊x/y⌋·y, by Python's rules for floats.
///
/// The remainder has the sign of `y`, even if it is zero. It is exact, but for one rounding where the
/// signs of `x` and `y` differ; so a tiny `x` of the other sign gives `y` itself. Both results are NaN
/// where `y` is 0 or `x` is not finite.
///
/// Integers are taken exactly, and only the results are rounded. If the float type does not hold `y`, the results
/// may be NaN: where the quotient passes 2²⁰ in `f32`, or both arguments pass 2⁴⁴.
///
/// The quotient has gradient 0. The remainder has 1 in `x`, and minus the quotient in `y`.
///
/// ```
/// # use burn::prelude::*;
/// let x = Tensor::<1>::from_floats([7.5, -7.5, 2f32.powi(100)], &Device::flex());
/// let (quotient, remainder) = burn_prob::numeric::divmod(x, 3.0);
/// assert_eq!(quotient.into_data(), [2.0, -3.0, 2f32.powi(100) / 3.0].into());
/// assert_eq!(remainder.into_data(), [1.5f32, 1.5, 1.0].into());
/// ```
#[doc(alias = "floor_divide", alias = "remainder")]
#[track_caller]
pub fn divmod<const D: usize>(x: impl Into<Operand<D>>, y: impl Into<Operand<D>>) -> (Tensor<D>, Tensor<D>) {
    let y = y.into();
    assert!(y.number() != Some(0.0), "divmod: `y` must not be 0");
    Call::new("divmod").input("x", x).input("y", y).map(|[x, y]| floored(x, y)).into()
}

/// x minus the multiple of 2a that brings it into [−a, a], exactly.
///
/// A value that is already there stays as it is, and an odd multiple of `a` keeps its sign. `a` must be
/// positive and finite, and an infinite `x` gives NaN. Integers are taken as in [`divmod`].
///
/// ```
/// # use burn::prelude::*;
/// let degrees = Tensor::<1>::from_floats([1e-9, 190.0, -725.0], &Device::flex());
/// let wrapped = burn_prob::numeric::wrap_between(degrees, 180.0);
/// assert_eq!(wrapped.into_data(), [1e-9f32, -170.0, -5.0].into());
/// ```
#[track_caller]
pub fn wrap_between<const D: usize>(x: impl Into<Operand<D>>, a: impl Into<Operand<D>>) -> Tensor<D> {
    let a = a.into();
    Domain::Positive.check("wrap_between", "a", a.number());
    Call::new("wrap_between").input("x", x).input("a", a).map(|[x, a]| wrapped(x, a))
}

fn floored(tracked_x: Real, tracked_y: Real) -> [Real; 2] {
    let (x, y) = (tracked_x.detach(), tracked_y.detach());
    let valid = x.is_finite() & y.abs().greater(0.0);
    let size = modulo(x.abs(), y.abs(), valid);
    let (truncated, zero) = (x.less(0.0).select(-size, size), y.less(0.0).select(-0.0, 0.0));
    let opposed = (truncated.less(0.0) & y.greater(0.0)) | (truncated.greater(0.0) & y.less(0.0));
    let remainder = size.equal(0.0).select(zero, opposed.select(truncated + y, truncated));
    let whole = made_whole((x - truncated) / y - opposed.select(1.0, 0.0));
    let quotient = valid.select(whole.equal(0.0).select(0.0 * (x / y), whole), f64::NAN);
    let divisor = y.exactly();
    let of_integers = || {
        let (quotient, rest) = nearest_multiple(x.exactly(), divisor, 1.0);
        let opposed = (rest.high * y).less(0.0);
        let remainder = Wide::select(opposed, rest + divisor.wide(), rest).value();
        [quotient - opposed.select(1.0, 0.0), remainder.equal(0.0).select(zero, remainder)]
    };
    let [quotient, remainder] = when(valid & is_rounded(x, y), of_integers, [quotient, remainder]);
    let remainder = remainder.with_partial(tracked_x, |_| 1.0.into()).with_partial(tracked_y, |_| -quotient);
    [quotient, remainder.nan_unless(valid)]
}

fn wrapped(tracked_x: Real, tracked_a: Real) -> Real {
    let (x, a) = (tracked_x.detach(), tracked_a.detach());
    let valid = x.is_finite() & Domain::Positive.holds(a);
    let size = modulo(x.abs(), 2.0 * a, valid);
    // In two steps, since 2a may overflow.
    let centred = size.greater(a).select((size - a) - a, size);
    let value = x.abs().less_equal(a).select(x, x.less(0.0).select(-centred, centred));
    let of_integers = || {
        let (_, rest) = nearest_multiple(x.exactly(), a.exactly(), 2.0);
        let [above, below] = [-1.0, 1.0].map(|sign| (rest + a.exactly().wide().scaled(sign)).value());
        // At an end, the sign is that of x. Rounding may also have left it just beyond one.
        let falls = above.greater(0.0) | (above.equal(0.0) & x.less(0.0));
        let rises = below.less(0.0) | (below.equal(0.0) & x.greater(0.0));
        falls.select(above - a, rises.select(below + a, rest.value()))
    };
    let value = when(valid & is_rounded(x, a), of_integers, value);
    let slope = |_| 2.0 * (0.5 * (value / a) - 0.5 * (x / a)).round();
    value.with_partial(tracked_x, |_| 1.0.into()).with_partial(tracked_a, slope).nan_unless(valid)
}

/// For a quotient that is whole but for rounding. Python sends a half downwards.
fn made_whole(rough: Real) -> Real {
    rough.floor() + (rough - rough.floor()).greater(0.5).select(1.0, 0.0)
}

/// Whether either is an integer that its float is not. A divisor near overflow leaves any integer as it is.
fn is_rounded(x: Real, y: Real) -> Condition {
    !(x.exactly().is_held() & y.exactly().is_held()) & y.abs().less(precision().pick(1e37, 1e307))
}

/// The whole number nearest to x/y, and what that multiple leaves of x, where y is `factor` times `divisor`.
/// Each float of x is divided by the nearest one to y, and the rest of y is then taken off as often.
fn nearest_multiple(x: Exact, divisor: Exact, factor: f64) -> (Real, Wide) {
    let (y, [rest, last]) = (divisor.wide().scaled(factor), x.rests());
    let (mut quotient, mut left) = (Wide::from(0.0), Wide::from(0.0));
    for part in [x.rounded, rest, last] {
        let size = modulo(part.abs(), y.high.abs(), true.into());
        let truncated = part.less(0.0).select(-size, size);
        quotient = quotient + made_whole((part - truncated) / y.high);
        left = left + truncated;
    }
    let left = (left - Wide::from(quotient.high) * y.low()).normalized();
    let more = (left.high / y.high).round();
    let left = (left - y * more).normalized();
    // The quotient must then be exact, and a pair of floats must hold every sum.
    let reach = 0.125 / epsilon();
    let fits = quotient.high.abs().less(reach) & x.rounded.abs().min(y.high.abs()).less(16.0 * reach * reach);
    let is_known = divisor.is_held() | fits;
    ((quotient + more).value().nan_unless(is_known), Wide::new(left.high.nan_unless(is_known), left.low()))
}

/// x mod y for x ≥ 0 and y > 0, by long division. A digit is short enough that its product with the
/// divisor is exact on every device.
fn modulo(x: Real, y: Real, valid: Condition) -> Real {
    let (bits, exponents): (u32, u32) = precision().pick((20, 128 + 149), (25, 1024 + 1074));
    let (base, digits) = (f64::from(1 << bits), exponents / bits + 1);
    let divides = valid & x.greater_equal(y);
    let first_unit = repeat(digits, y, |unit| {
        let fits = divides & (unit * base).less_equal(x);
        (fits.select(unit * base, unit), fits)
    });
    let [rest, _] = repeat(digits, [x, first_unit], |[rest, unit]| {
        // The nearest multiple leaves a difference that a float holds, but may itself overflow.
        let scale = rest.greater(1.0).select(0.5, 1.0);
        let excess = ((rest / unit).round() * scale).mul_sub_exact(unit, rest * scale) / scale;
        ([excess.greater(0.0).select(unit, 0.0) - excess, unit / base], divides & unit.greater(y))
    });
    divides.select(rest, x)
}
