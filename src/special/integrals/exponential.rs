//! The exponential integrals Ei and E₁. Beside 0 each is a logarithm and a fit, and further out a fit times
//! its own derivative.

use crate::{
    formula::{Real, branch, detached, precision, when},
    special::{Wide, coefficients as table},
};

const E1_FAR: f64 = 1.0;
const EI_MIDDLE: f64 = 6.0;
const EI_FAR: f64 = 32.0;

functions! {
    /// The exponential integral Ei(x) = ∫ eᵗ/t dt from −∞ to x, as a principal value, for any real `x`.
    ///
    /// It is −∞ at 0, and keeps its digits beside its root, 0.3725….
    ///
    /// ```
    /// let y: f32 = burn_prob::special::expi::<1>(1.0).into_scalar();
    /// assert!((y - 1.895_117_8).abs() < 4e-7);
    /// ```
    #[doc(alias = "ei")]
    pub fn expi(x: Anything);

    /// The exponential integral E₁(x) = ∫ e⁻ᵗ/t dt from x to ∞, for `x` ≥ 0. It is +∞ at 0.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::exp1::<1>(1.0).into_scalar();
    /// assert!((y - 0.219_383_93).abs() < 1e-7);
    /// ```
    #[doc(alias = "e1")]
    pub fn exp1(x: UpToInfinity);
}

/// A `value` of eˣ/x, with its derivative.
fn with_slope(x: Real, value: Real) -> Real {
    value.with_partials(&[x], |_, value| value * (1.0 - x.recip()))
}

/// E₀(x) = e⁻ˣ/x, for x ≥ 0.
pub(super) fn e0(x: Real) -> Real {
    // The sign of a zero would show in 1/x.
    let x = x + 0.0;
    -with_slope(-x, detached(|| (-x).exp() / -x))
}

/// eˣ/x. The exponential alone overflows first.
fn exp_over_x(x: Real) -> Real {
    let huge = || x.equal(f64::INFINITY).select(x, Wide::from(x).exp_times(x.recip()));
    with_slope(x, detached(|| when(x.greater(precision().pick(88.0, 709.0)), huge, x.exp() / x)))
}

/// E₁(x), from x and E₀(x), which have no derivatives.
fn e1(x: Real, e0: Real) -> Real {
    branch(x.less(E1_FAR), || x.exp1_plus_ln() - x.ln(), || e0 * x.scaled_exp1())
}

/// Ei(x) = ln(x/x₀) + (x − x₀) R(x), about the root x₀. The two terms have one sign.
fn ei_near(x: Real) -> Real {
    let root = table::EI_ROOT.of(precision());
    let gap = (x - root[0]) - root[1];
    // The quotient would lose the digits of a subnormal x, so it serves only beside the root. There, its
    // logarithm is corrected to first order for its rounding.
    let (is_beside, ratio) = (gap.abs().less(0.5 * root[0]), (x * root[0].recip()).rounded());
    let correction = (gap * root[0].recip() - (ratio - 1.0)) / ratio;
    let rest = is_beside.select(correction, -table::EI_LN_ROOT.of(precision())[0]);
    (is_beside.select(ratio, x).ln() + rest) + gap * x.fitted(&table::EI_NEAR)
}

/// x e⁻ˣ Ei(x), for x ≥ 6.
fn scaled_ei(x: Real) -> Real {
    let r = x.recip();
    branch(x.less(EI_FAR), || (16.0 * r - 1.5).fitted(&table::EI_MIDDLE), || r.fitted(&table::EI_FAR))
}

impl Real {
    /// See [`expi`].
    pub fn expi(self) -> Self {
        let (x, slope) = (self.detach(), exp_over_x(self));
        let positive = || branch(x.less(EI_MIDDLE), || ei_near(x), || slope.detach() * scaled_ei(x));
        detached(|| branch(x.less(0.0), || -e1(-x, -slope.detach()), positive)).with_partial(self, |_| slope)
    }

    /// See [`exp1`].
    pub fn exp1(self) -> Self {
        let fall = e0(self);
        detached(|| e1(self.detach(), fall.detach()))
            .with_partial(self, |x| -fall.nan_unless(x.greater_equal(0.0)))
    }

    /// E₁(x) + ln x, for x in [0, 1] that has no derivatives.
    pub(crate) fn exp1_plus_ln(self) -> Self {
        self.fitted(&table::E1_NEAR)
    }

    /// x eˣ E₁(x), for x ≥ 1 that has no derivatives.
    pub(crate) fn scaled_exp1(self) -> Self {
        1.0 - self.recip() * self.recip().rational(&table::E1_FAR)
    }
}
