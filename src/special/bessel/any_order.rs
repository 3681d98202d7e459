//! The modified Bessel function of the first kind, of any order.

use super::{debye::Debye, near};
use crate::formula::{Condition, Domain, Real, branch, detached, jvp, precision, when};

functions! {
    /// e⁻ˣ Iᵥ(x), for a finite order `v` ≥ 0 and `x` ≥ 0. Iᵥ(x) = Σ (x/2)²ᵏ⁺ᵛ/(k! Γ(k + v + 1)) over k ≥ 0 is the
    /// modified Bessel function of the first kind.
    ///
    /// It underflows once v is large beside √x, where [`log_iv`] does not. Its derivative in `v` is the value times that
    /// of [`log_iv`].
    ///
    /// ```
    /// // For the order ½ it is (1 − e⁻²ˣ)/√(2πx).
    /// let y: f32 = burn_prob::special::ive::<1>(0.5, 100.0).into_scalar();
    /// assert!((y - 0.039_894_23).abs() < 2e-8);
    /// ```
    #[doc(alias = "bessel_ive", alias = "iv", alias = "besseli")]
    pub fn ive(v: NonNegative, x: UpToInfinity);

    /// ln Iᵥ(x), for a finite order `v` ≥ 0 and `x` ≥ 0. See [`ive`]. It is −∞ at x = 0, unless v is 0.
    ///
    /// Its derivative in `v` nearly vanishes at v = 0. For x below 32, the error of that derivative is a few ε of
    /// max(1, |ln x|), and not of its own size.
    ///
    /// ```
    /// // The function itself is 10⁻⁶⁵⁰⁷.
    /// let y: f32 = burn_prob::special::log_iv::<1>(2047.0, 1.0).into_scalar();
    /// assert!((y + 14_983.2).abs() < 0.01);
    /// ```
    #[doc(alias = "log_bessel_i", alias = "log_modified_bessel_first_kind")]
    pub fn log_iv(v: NonNegative, x: UpToInfinity);

    /// Iᵥ₊₁(x)/Iᵥ(x), for a finite order `v` ≥ 0 and `x` ≥ 0. See [`ive`]. It rises from 0 at x = 0 to 1 at ∞.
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
    pub fn iv_ratio(v: NonNegative, x: UpToInfinity);
}

fn is_valid(v: Real, x: Real) -> Condition {
    Domain::NonNegative.holds(v) & Domain::UpToInfinity.holds(x)
}

/// Below x = 1 the series is short for any order, and keeps the digits that the expansion's terms in v/x would lose.
fn by_method(v: Real, x: Real, near: impl FnOnce() -> Real, far: impl FnOnce(Debye) -> Real) -> Real {
    let debye = Debye::new(v, x);
    branch(debye.holds() & x.greater_equal(1.0), || far(debye), near)
}

/// Iᵥ₊₁(x)/Iᵥ(x), 1 less that, and the same ratio over x. Each of the first two has good derivatives where it is the less.
fn ratios(v: Real, x: Real) -> [Real; 3] {
    let debye = Debye::new(v, x);
    branch(debye.holds(), || debye.ratios(), || near::ratios(v, x))
}

/// v/x, but 0 where both are.
fn pole(v: Real, x: Real) -> Real {
    x.equal(0.0).select(v.equal(0.0).select(0.0, f64::INFINITY), v / x)
}

/// The derivative of ln Iᵥ(x) in v.
fn order_slope(v: Real, x: Real) -> Real {
    let near = || near::ln_first_term_order_slope(v, x) + near::ln_normalized_order_slope(v, x);
    by_method(v, x, near, |debye| {
        jvp(|[v]| Debye::new(v, x).ln_amplitude(), [v], [1.0.into()]).1 - debye.angle()
    })
}

/// The derivative of ln Iᵥ(x) − x in x.
fn scaled_slope(v: Real, x: Real) -> Real {
    by_method(v, x, || pole(v, x) - ratios(v, x)[1], Debye::ln_scaled_slope)
}

impl Real {
    /// e⁻ˣ Iᵥ(x), for the order `self`. See [`ive`].
    pub fn ive(self, x: impl Into<Real>) -> Self {
        let (v, x) = (self, x.into());
        let value = detached(|| {
            // It is below 10⁻⁴⁰⁰ past this order, where the exponent's parts may overflow.
            let vanishes = v.greater(300.0 + 64.0 * x.sqrt()) | x.equal(f64::INFINITY);
            vanishes.select(0.0, by_method(v, x, || near::scaled(v, x), Debye::scaled))
        });
        let slope = |value: Real| {
            // Beside x = 0 the value may underflow, or v/x overflow, though their product does neither.
            let beside_zero = || {
                let ln = near::ln_first_term(v, x, true) + v.ln_iv_normalized_scaled(x);
                v.mul_or_zero(ln.exp()) - value * v.iv_ratio_complement(x)
            };
            let is_lost = x.less(0.5) & (value.less(precision().min_positive()) | !(v / x).is_finite());
            when(is_lost, beside_zero, value.mul_or_zero(scaled_slope(v, x)))
        };
        value
            .with_partials(&[v, x], |i, value| match i {
                0 => value.mul_or_zero(order_slope(v, x)),
                _ => slope(value),
            })
            .nan_unless(is_valid(v, x))
    }

    /// ln Iᵥ(x), for the order `self`. See [`log_iv`].
    pub fn log_iv(self, x: impl Into<Real>) -> Self {
        let (v, x) = (self, x.into());
        let near = || near::ln_first_term(v, x, false) + near::ln_normalized(v, x);
        let far = |debye: Debye| x.is_finite().select(x + debye.ln_scaled(), x);
        detached(|| by_method(v, x, near, far))
            .with_partials(
                &[v, x],
                |i, _| if i == 0 { order_slope(v, x) } else { pole(v, x) + v.iv_ratio(x) },
            )
            .nan_unless(is_valid(v, x))
    }

    /// Iᵥ₊₁(x)/Iᵥ(x), for the order `self`. See [`iv_ratio`].
    pub fn iv_ratio(self, x: impl Into<Real>) -> Self {
        let x = x.into();
        let [ratio, complement, _] = ratios(self, x);
        ratio.less(0.5).select(ratio, 1.0 - complement).nan_unless(is_valid(self, x))
    }

    /// 1 − [`iv_ratio`](Self::iv_ratio), which is about (v + ½)/x for large x. This and the forms below assume valid
    /// arguments.
    pub(crate) fn iv_ratio_complement(self, x: Real) -> Self {
        let [ratio, complement, _] = ratios(self, x);
        ratio.less(0.5).select(1.0 - ratio, complement)
    }

    /// [`iv_ratio`](Self::iv_ratio) over x, which is 1/(2v + 2) at 0.
    pub(crate) fn iv_ratio_over_x(self, x: Real) -> Self {
        ratios(self, x)[2]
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
                let far = |_| order_slope(v, x) - near::ln_first_term_order_slope(v, x);
                by_method(v, x, || near::ln_normalized_order_slope(v, x), far)
            }
            _ => -v.iv_ratio_complement(x),
        })
    }
}
