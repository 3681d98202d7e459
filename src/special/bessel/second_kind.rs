//! The modified Bessel function of the second kind, of any order.

use super::{debye::Debye, recurrence};
use crate::formula::{Condition, Domain, Real, branch, precision, when};
use std::f64::consts::LN_2;

functions! {
    /// eˣ Kᵥ(x), for any finite order `v` and `x` ≥ 0. Kᵥ(x) = ∫ exp(−x cosh t) cosh(vt) dt over t ≥ 0 is the modified
    /// Bessel function of the second kind. It is even in v, and +∞ at x = 0.
    ///
    /// It overflows once |v| is large beside √x, where [`log_kv`] does not.
    ///
    /// ```
    /// // For the order 3/2 it is (1 + 1/x) √(π/2x).
    /// let y: f32 = burn_prob::special::kve::<1>(1.5, 100.0).into_scalar();
    /// assert!((y - 0.126_584_73).abs() < 5e-8);
    /// ```
    #[doc(alias = "bessel_kve", alias = "kv", alias = "kn", alias = "besselk")]
    pub fn kve(v: Finite, x: UpToInfinity);

    /// ln Kᵥ(x), for any finite order `v` and `x` ≥ 0. See [`kve`]. Its derivative in `v` keeps its digits beside v = 0,
    /// where it changes sign.
    ///
    /// ```
    /// // The function itself is 10⁶⁵⁰³.
    /// let y: f32 = burn_prob::special::log_kv::<1>(2047.0, 1.0).into_scalar();
    /// assert!((y - 14_974.88).abs() < 0.01);
    /// ```
    #[doc(alias = "log_bessel_k", alias = "log_modified_bessel_second_kind")]
    pub fn log_kv(v: Finite, x: UpToInfinity);

    /// Kᵥ₊₁(x)/Kᵥ(x), for any finite order `v` and `x` ≥ 0. See [`kve`]. It is 1 at x = ∞ and for v = −½. At x = 0 it is
    /// +∞ above that order, and 0 below.
    ///
    /// The mean of a generalized inverse Gaussian, with density ∝ yᵖ⁻¹ exp(−(ay + b/y)/2), is √(b/a) `kv_ratio(p, √(ab))`.
    ///
    /// ```
    /// // For the order ½ it is 1 + 1/x.
    /// let y: f32 = burn_prob::special::kv_ratio::<1>(0.5, 4.0).into_scalar();
    /// assert!((y - 1.25).abs() < 2e-7);
    /// ```
    #[doc(alias = "bessel_kv_ratio")]
    pub fn kv_ratio(v: Finite, x: UpToInfinity);
}

/// Kᵥ(x) and its derivatives, in forms that do not cancel. R is Kᵥ₊₁(x)/Kᵥ(x). What a formula does not read costs it nothing.
#[derive(Clone, Copy)]
pub struct SecondKind {
    /// Their product is the function times a power of eˣ, and may overflow where the first does not.
    pub factors: [Real; 2],
    /// ln Kᵥ(x). It has no derivatives.
    pub ln: Real,
    /// The derivative of that in v.
    pub order_slope: Real,
    /// −x times the derivative of ln(eˣ Kᵥ(x)) in x. It goes from |v| at 0 to ½ at ∞.
    pub fall: Real,
    /// The derivative of that in v.
    pub fall_slope: Real,
    /// x (R − 1), which is `fall` + v.
    pub gap: Real,
    /// The derivative of that in v.
    pub gap_slope: Real,
    /// −x² times the derivative of R in x.
    pub bend: Real,
}

impl SecondKind {
    /// For v ≥ −½ and x ≥ +0. The factors are those of Kᵥ(x) exp(`power` · x), for a `power` of −1, 0 or 1.
    pub fn new(v: Real, x: Real, power: i32) -> Self {
        let (debye, shift) = (Debye::new(v, x), f64::from(power - 1));
        let near = || {
            let mut found = recurrence::second_kind(v, x);
            if power != 1 {
                found.factors[0] *= (shift * x).exp();
            }
            found.parts()
        };
        // The bend vanishes at v = −½, where the expansion's terms cancel. The continued fraction's do not.
        let is_far = debye.holds() & !(v.less(0.0) & x.is_finite());
        let inside = || branch(is_far, || debye.second_kind(power).parts(), near);
        let [first, second, ln, order_slope, fall, fall_slope, gap, gap_slope, bend] =
            branch(x.equal(0.0), || Self::at_zero(v).parts(), inside);
        let first = first.detach().with_partials(&[v, x], |i, first| match i {
            0 => first.mul_or_zero(order_slope),
            _ => Real::from(shift).mul_or_zero(first) - times_over(first, fall, x),
        });
        let (factors, ln) = ([first, second.steady()], ln.detach());
        Self { factors, ln, order_slope, fall, fall_slope, gap, gap_slope, bend }
    }

    fn parts(self) -> [Real; 9] {
        let Self { factors: [first, second], ln, order_slope, fall, fall_slope, gap, gap_slope, bend } = self;
        [first, second, ln, order_slope, fall, fall_slope, gap, gap_slope, bend]
    }

    /// What gives the limits, once it is divided by x. So a part that vanishes more slowly than x is not 0.
    fn at_zero(v: Real) -> Self {
        let (endless, one) = (Real::from(f64::INFINITY), Real::from(1.0));
        let is_positive = v.greater(0.0);
        Self {
            factors: [endless, one],
            ln: endless,
            order_slope: v.mul_or_zero(endless),
            fall: one,
            fall_slope: endless,
            gap: is_positive.select(2.0 * v, precision().min_positive()),
            gap_slope: endless,
            bend: is_positive.select(2.0 * v, one),
        }
    }

    pub fn value(self) -> Real {
        self.factors[0].mul_or_zero(self.factors[1])
    }
}

/// a b/x, in the order that overflows last, and 0 if `a` is.
pub fn times_over(a: Real, b: Real, x: Real) -> Real {
    (x.less(1.0) & !a.equal(0.0)).select(a * b / x, a.mul_or_zero(b / x))
}

pub fn is_valid(v: Real, x: Real) -> Condition {
    Domain::Finite.holds(v) & Domain::UpToInfinity.holds(x)
}

impl Real {
    /// eˣ Kᵥ(x), for the order `self`. See [`kve`].
    pub fn kve(self, x: impl Into<Real>) -> Self {
        // The sign of a zero would show in 1/x.
        let x = x.into() + 0.0;
        SecondKind::new(self * self.side_of_zero(), x, 1).value().nan_unless(is_valid(self, x))
    }

    /// ln Kᵥ(x), for the order `self`. See [`log_kv`].
    pub fn log_kv(self, x: impl Into<Real>) -> Self {
        let (v, x) = (self * self.side_of_zero(), x.into() + 0.0);
        let k = SecondKind::new(v, x, 1);
        k.ln.with_partials(&[v, x], |i, _| if i == 0 { k.order_slope } else { -1.0 - k.fall / x })
            .nan_unless(is_valid(self, x))
    }

    /// Kᵥ₊₁(x)/Kᵥ(x), for the order `self`. See [`kv_ratio`].
    pub fn kv_ratio(self, x: impl Into<Real>) -> Self {
        let x = x.into() + 0.0;
        let is_valid = is_valid(self, x);
        // Twice a vast order would overflow, and there only v/x matters.
        let unit = self.abs().greater(precision().pick(1e37, 1e307)).select(0.25, 1.0);
        let (v, x) = (self * unit, x * unit);
        // K is even, so the ratios at v and at −v − 1 are each other's reciprocals.
        let (is_reflected, is_one) = (v.less(-0.5), v.equal(-0.5) & x.equal(0.0));
        let order = is_reflected.select(-1.0 - v, v);
        // Beside the order −½ the gap is about x, and would underflow with it. The ratio goes as x⁻²ᵛ⁻¹ there.
        let (bits, least) = precision().pick((64, 2f64.powi(-100)), (128, 2f64.powi(-950)));
        let is_faint = order.less(-0.375) & x.less(least) & x.greater(0.0);
        let raise = || {
            [
                2f64.powi(bits).into(),
                ((2.0 * order + 1.0) * bits).exp2(),
                (2.0 * LN_2 * f64::from(bits)).into(),
            ]
        };
        let [lift, gain, gain_rate] = when(is_faint, raise, [1.0, 1.0, 0.0].map(Real::from));
        let at = x * lift;
        let k = SecondKind::new(order, at, 1);
        let (ratio, sum) = ((1.0 + k.gap / at) * gain, at + k.gap);
        let value = is_one.select(1.0, is_reflected.select(ratio.recip(), ratio));
        let slope = |i, value: Real| match i {
            0 => {
                let own = is_reflected.select(value.mul_or_zero(k.gap_slope / sum), k.gap_slope / at * gain);
                own + gain_rate.mul_or_zero(value)
            }
            _ => {
                let own = is_reflected.select(k.bend / sum / sum, -(k.bend / x / x));
                is_one.select(0.0, when(is_faint, || -(2.0 * v + 1.0) * value / x, own))
            }
        };
        value.detach().with_partials(&[v, x], slope).nan_unless(is_valid)
    }
}
