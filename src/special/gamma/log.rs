//! The logarithm of the gamma function, its first derivative, and Stirling's remainder.

use crate::{
    formula::{Real, branch, detached, precision},
    special::{
        LN_SQRT_TAU, coefficients as table,
        sinc::{Turns, sin_pi_over_pi},
    },
};

/// Where the fits beside the roots give way to Stirling's form.
const FAR: f64 = 8.0;

functions! {
    /// ln |Γ(x)|, for any real `x`. It is +∞ at 0 and at the negative whole numbers, and ±∞ at ±∞.
    ///
    /// It keeps its relative accuracy beside the roots at 1 and 2.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::lgamma::<1>(5.0).into_scalar();
    /// assert!((y - 24f32.ln()).abs() < 1e-6);
    /// ```
    #[doc(alias = "gammaln", alias = "ln_gamma")]
    pub fn lgamma(x: Anything);

    /// ψ(x) = Γ′(x)/Γ(x), for any real `x`. It is ∓∞ at ±0, and NaN at the negative whole numbers.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::digamma::<1>(1.0).into_scalar();
    /// assert!((y + 0.577_215_7).abs() < 2e-7);
    /// ```
    #[doc(alias = "psi")]
    pub fn digamma(x: Anything);
}

impl Real {
    /// See [`lgamma`].
    pub fn lgamma(self) -> Self {
        // Γ(x) Γ(1 − x) = π / sin(πx).
        let reflected = || {
            let sine = sin_pi_over_pi(self - self.round()).abs();
            let at_pole = self.is_finite().select(f64::INFINITY, self);
            sine.greater(0.0).select(-sine.ln() - (1.0 - self).lgamma_positive(), at_pole)
        };
        detached(|| branch(self.less(0.0), reflected, || self.lgamma_positive()))
            .with_partial(self, |x| x.digamma_or(0.0))
    }

    /// See [`digamma`].
    pub fn digamma(self) -> Self {
        self.digamma_or(f64::NAN)
    }

    fn digamma_or(self, at_negative_poles: f64) -> Self {
        // ψ(1 − x) − ψ(x) = π cot(πx).
        let reflected = || {
            let turns = Turns::of(self.into());
            turns.is_whole().select(at_negative_poles, (1.0 - self).digamma_positive() - turns.pi_cot())
        };
        detached(|| branch(self.less(0.0), reflected, || self.digamma_positive()))
            .with_partial(self, Self::trigamma)
    }

    /// For x ≥ 0. Both methods need the same logarithm, so computing both is faster than a branch.
    pub(crate) fn lgamma_positive(self) -> Self {
        let value = detached(|| {
            let (ln, small) = (self.ln(), self.less(0.5));
            let near = small.select(self, self - 1.0).lgamma_1p() - small.select(ln, 0.0);
            let far = (self - 0.5) * (ln - 1.0) + self.recip().fitted(&table::LGAMMA_FAR);
            self.less(FAR).select(near, far)
        });
        value.with_partial(self, Self::digamma_positive)
    }

    /// ln Γ(1 + u), for u in [−1/2, 7], with both roots factored out.
    pub(crate) fn lgamma_1p(self) -> Self {
        detached(|| self * (self - 1.0) * (self + 0.5).rational(&table::LGAMMA_NEAR))
            .with_partial(self, |u| (u + 1.0).digamma_positive())
    }

    /// For x ≥ 0.
    pub(crate) fn digamma_positive(self) -> Self {
        self.digamma_after(-0.0)
    }

    /// ψ(1 + x), for x ≥ −1. The rounding of that sum costs no digits beside the root.
    pub(super) fn digamma_1p(self) -> Self {
        self.digamma_after(1.0)
    }

    fn digamma_after(self, shift: f64) -> Self {
        let x = self + shift;
        let value = detached(|| {
            let (root, [numerator, denominator]) =
                (table::DIGAMMA_ROOT.of(precision()), &table::DIGAMMA_NEAR);
            let near =
                (self - (root[0] - shift) - root[1]) * x.fitted(numerator) / (x * x.fitted(denominator));
            x.less(FAR).select(near, x.ln() + x.recip().fitted(&table::DIGAMMA_FAR))
        });
        value.with_partial(x, Self::trigamma_positive)
    }

    /// ln Γ(x) − (x − 1) ln x + x, for x > 0. It goes to 0 with x, and grows as (ln x)/2.
    pub(crate) fn lgamma_reduced(self) -> Self {
        let value = detached(|| {
            let ln = self.ln();
            self.less(1.0).select(
                self.fitted(&table::LGAMMA_UNIT) - self * ln,
                0.5 * ln + (self.stirling(0) + LN_SQRT_TAU),
            )
        });
        value.with_partial(self, Self::digamma_reduced)
    }

    /// ψ(x + 1) − ln x, the derivative of [`Self::lgamma_reduced`].
    pub(crate) fn digamma_reduced(self) -> Self {
        branch(
            self.less(1.0),
            || (self + 1.0).digamma_positive() - self.ln(),
            || self.stirling(1) + 0.5 / self,
        )
    }

    /// ψ(x) − ln x, for x > 0, without the cancellation at large x.
    pub(crate) fn digamma_minus_ln(self) -> Self {
        branch(self.less(1.0), || self.digamma_positive() - self.ln(), || self.stirling(1) - 0.5 / self)
    }

    /// A derivative of Stirling's remainder, δ(x) = ln Γ(x) − (x − ½) ln x + x − ln √(2π), for x ≥ 1.
    pub(crate) fn stirling(self, order: usize) -> Self {
        let fits = [&table::STIRLING_0, &table::STIRLING_1, &table::STIRLING_2];
        let Some(fit) = fits.get(order) else {
            // No first derivative of a public function comes here, so some cancellation is allowed.
            return self.polygamma(2) + (1.0 + self.recip()) / (self * self);
        };
        let value = detached(|| self.recip().powi(order as i32 + 1) * self.recip().rational(fit));
        value.with_partial(self, |x| x.stirling(order + 1))
    }
}
