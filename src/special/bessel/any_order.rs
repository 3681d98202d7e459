//! The modified Bessel function of the first kind, of any order.

use super::{
    debye::Debye,
    near,
    reflection::{self, Mixture},
    second_kind::{SecondKind, is_valid},
};
use crate::{
    formula::{Condition, Domain, Real, branch, detached, partials, precision, when},
    special::sinc::Turns,
};

functions! {
    /// exp(−|x|) Iᵥ(x), for any finite order `v` and `x` ≥ 0. Iᵥ(x) = Σ (x/2)²ᵏ⁺ᵛ/(k! Γ(k + v + 1)) over k ≥ 0 is the
    /// modified Bessel function of the first kind. A negative `x` needs a whole order, whose gradient is then 0. For any
    /// other order it is NaN.
    ///
    /// It underflows once v is large beside √x, where [`log_iv`] does not. For a negative order that is not whole, it is
    /// ±∞ at x = 0, with the sign of Γ(v + 1).
    ///
    /// ```
    /// // For the order ½ it is (1 − e⁻²ˣ)/√(2πx).
    /// let y: f32 = burn_prob::special::ive::<1>(0.5, 100.0).into_scalar();
    /// assert!((y - 0.039_894_23).abs() < 2e-8);
    /// ```
    #[doc(alias = "bessel_ive", alias = "iv", alias = "besseli")]
    pub fn ive(v: Finite, x: Anything);

    /// ln Iᵥ(x), for any finite order `v` and `x` ≥ 0. See [`ive`]. It is −∞ at x = 0 for v > 0.
    ///
    /// It is NaN where Iᵥ(x) is negative: between the orders −2 and −1, −4 and −3, and so on, up to the function's zero in x.
    ///
    /// ```
    /// // The function itself is 10⁻⁶⁵⁰⁷.
    /// let y: f32 = burn_prob::special::log_iv::<1>(2047.0, 1.0).into_scalar();
    /// assert!((y + 14_983.2).abs() < 0.01);
    /// ```
    #[doc(alias = "log_bessel_i", alias = "log_modified_bessel_first_kind")]
    pub fn log_iv(v: Finite, x: UpToInfinity);

    /// Iᵥ₊₁(x)/Iᵥ(x), for any finite order `v` and `x` ≥ 0. See [`ive`]. For v ≥ −½ it rises from 0 at x = 0 to 1 at ∞.
    /// Below v = −1 it has a zero or a pole, unless v is whole.
    ///
    /// The order that is given is the lower one, in the denominator. SciPy's private `_iv_ratio` and TensorFlow
    /// Probability's `bessel_iv_ratio` take the upper one. The mean cosine of a von Mises–Fisher distribution in d
    /// dimensions is `iv_ratio(d/2 − 1, κ)`.
    ///
    /// ```
    /// // For the order ½ it is coth x − 1/x.
    /// let y: f32 = burn_prob::special::iv_ratio::<1>(0.5, 10.0).into_scalar();
    /// assert!((y - 0.9).abs() < 2e-7);
    /// ```
    #[doc(alias = "bessel_iv_ratio")]
    pub fn iv_ratio(v: Finite, x: UpToInfinity);
}

/// Below x = 1 the series is short for any order, and keeps the digits that the expansion's terms in v/x would lose.
fn by_method(v: Real, x: Real, near: impl FnOnce() -> Real, far: impl FnOnce(Debye) -> Real) -> Real {
    let debye = Debye::new(v, x);
    branch(debye.holds() & x.greater_equal(1.0), || far(debye), near)
}

/// Iᵥ₊₁(x)/Iᵥ(x), 1 less that, and the same ratio over x. Each of the first two has good derivatives where it is the less.
fn ratios(v: Real, x: Real, is_negative: Condition) -> [Real; 3] {
    let debye = Debye::new(v, x);
    branch(debye.holds(), || debye.ratios(), || near::ratios(v, x, is_negative))
}

/// v/x, but 0 where both are.
fn pole(v: Real, x: Real) -> Real {
    x.equal(0.0).select(v.equal(0.0).select(0.0, f64::INFINITY), v / x)
}

/// Iᵥ₊₁(x)/Iᵥ(x), for v > −1.
fn ratio(v: Real, x: Real, is_negative: Condition) -> Real {
    let [ratio, complement, _] = ratios(v, x, is_negative);
    ratio.less(0.5).select(ratio, 1.0 - complement)
}

/// The derivative of ln Iᵥ(x) in v, for v ≥ 0.
fn order_slope(v: Real, x: Real, second: SecondKind) -> Real {
    let debye = Debye::new(v, x);
    branch(debye.holds(), || debye.order_slope(), || near::order_slope(v, x, second))
}

/// The derivative of e⁻ˣ Iᵥ(x) in x, from its `value`.
fn scaled_slope(v: Real, x: Real, value: Real) -> Real {
    let near = || {
        let complement = near::ratios(v, x, false.into())[1];
        // Beside x = 0 the value may underflow, or v/x overflow, though their product does neither.
        let beside_zero = || {
            let ln = near::ln_first_term(v, x, true) + near::ln_normalized_scaled(v, x);
            // A logarithm of 0 has lost the slope of x¹, which is I₂″(0).
            let first = (v.equal(2.0) & x.equal(0.0)).select(0.25 * x, v.mul_or_zero(ln.exp()));
            first - value * complement
        };
        let is_lost = x.less(0.5) & (value.less(precision().min_positive()) | !(v / x).is_finite());
        when(is_lost, beside_zero, value.mul_or_zero(pole(v, x) - complement))
    };
    by_method(v, x, near, |debye| value.mul_or_zero(debye.ln_scaled_slope()))
}

// Each of these names the function of the second kind for every element. Unless the derivative in the order is wanted, only the
// arm for negative orders reads it, and it moves into that arm.
impl Real {
    /// exp(−|x|) Iᵥ(x), for the order `self`. See [`ive`].
    pub fn ive(self, x: impl Into<Real>) -> Self {
        let x = x.into();
        let (is_left, is_reflected, turns) = (x.less(0.0), self.less(0.0), Turns::of(self.exactly().wide()));
        let is_valid = Domain::Finite.holds(self) & (x.greater_equal(0.0) | (is_left & turns.is_whole()));
        let (a, x) = (is_left.select(self.steady(), self) * self.side_of_zero(), x * x.side_of_zero() + 0.0);
        let second = SecondKind::new(a, x, -1);
        let direct = detached(|| {
            // It is below 10⁻⁴⁰⁰ past this order, where the exponent's parts may overflow.
            let vanishes = a.greater(300.0 + 64.0 * x.sqrt()) | x.equal(f64::INFINITY);
            vanishes.select(0.0, by_method(a, x, || near::scaled(a, x), Debye::scaled))
        });
        let direct = direct.with_partials(&[a, x], |i, value| match i {
            0 => value.mul_or_zero(order_slope(a, x, second)),
            _ => {
                // Where it overflows, that of the reflection's term is greater still, and has the other sign.
                let slope = scaled_slope(a, x, value);
                (is_reflected & slope.equal(f64::INFINITY)).select(0.0, slope)
            }
        });
        let reflected = || direct + reflection::scaled_term(self, x, second);
        (when(is_reflected & !is_left, reflected, direct) * is_left.select(turns.sign, 1.0))
            .nan_unless(is_valid)
    }

    /// ln Iᵥ(x), for the order `self`. See [`log_iv`].
    pub fn log_iv(self, x: impl Into<Real>) -> Self {
        let (a, x) = (self * self.side_of_zero(), x.into() + 0.0);
        let near = || near::ln_first_term(a, x, false) + near::ln_normalized(a, x);
        let far = |debye: Debye| x.is_finite().select(debye.ln(), x);
        let (second, ratio) = (SecondKind::new(a, x, 0), ratio(a, x, false.into()));
        let (ln, slope) = (detached(|| by_method(a, x, near, far)), order_slope(a, x, second));
        let reflected = || Mixture::new(self, x, second, ratio).ln(a, ln, slope);
        let [value, slopes @ ..] = when(self.less(0.0), reflected, [ln, slope, pole(a, x) + ratio]);
        value
            .detach()
            .with_partials(&[a, x], |i, _| slopes[i])
            .nan_unless(is_valid(self, x) & !value.is_nan())
    }

    /// Iᵥ₊₁(x)/Iᵥ(x), for the order `self`. See [`iv_ratio`].
    pub fn iv_ratio(self, x: impl Into<Real>) -> Self {
        let (is_reflected, x) = (self.less_equal(-1.0), x.into() + 0.0);
        let a = is_reflected.select(-1.0 - self, self);
        let (direct, slopes) = partials(|[a, x]| ratio(a, x, a.less(0.0)), [a, x], [true; 2]);
        let reflected = || {
            let second = SecondKind::new(a, x, 0);
            Mixture::new(self, x, second, direct).ratio(order_slope(a, x, second), slopes)
        };
        let [value, slopes @ ..] = when(is_reflected, reflected, [direct, slopes[0], slopes[1]]);
        value.detach().with_partials(&[a, x], |i, _| slopes[i]).nan_unless(is_valid(self, x))
    }

    /// [`iv_ratio`](Self::iv_ratio) for an order of at least 0, which is a far shorter formula.
    pub(crate) fn iv_ratio_unreflected(self, x: Real) -> Self {
        ratio(self, x, false.into())
            .nan_unless(Domain::NonNegative.holds(self) & Domain::UpToInfinity.holds(x))
    }

    /// 1 − [`iv_ratio`](Self::iv_ratio), which is about (v + ½)/x for large x. This and the forms below assume v ≥ 0
    /// and x ≥ 0.
    pub(crate) fn iv_ratio_complement(self, x: Real) -> Self {
        let [ratio, complement, _] = ratios(self, x, false.into());
        ratio.less(0.5).select(1.0 - ratio, complement)
    }

    /// [`iv_ratio`](Self::iv_ratio) over x, which is 1/(2v + 2) at 0.
    pub(crate) fn iv_ratio_over_x(self, x: Real) -> Self {
        ratios(self, x, false.into())[2]
    }

    /// ln(Γ(v + 1) (2/x)ᵛ Iᵥ(x)) − x, for a finite x: the scaled function over the first term of its series. It is −x
    /// beside 0, and further out falls as −(v + ½) ln x.
    pub(crate) fn ln_iv_normalized_scaled(self, x: Real) -> Self {
        let v = self;
        let far = |debye: Debye| {
            branch(
                v.less(1.0),
                || debye.ln_scaled() - near::ln_first_term(v, x, false),
                || debye.ln_normalized_scaled(),
            )
        };
        let value = detached(|| by_method(v, x, || near::ln_normalized_scaled(v, x), far));
        value.with_partials(&[v, x], |i, _| match i {
            // No first derivative of a public function comes here, so it may cancel.
            0 => {
                let far = |debye: Debye| debye.order_slope() - near::ln_first_term_order_slope(v, x);
                by_method(v, x, || near::ln_normalized_order_slope(v, x), far)
            }
            _ => -v.iv_ratio_complement(x),
        })
    }
}
