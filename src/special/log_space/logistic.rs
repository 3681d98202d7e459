//! The logistic function, its integral, and their inverses.

use crate::formula::{Domain, Real, branch, detached};

functions! {
    /// The logistic function, 1/(1 + e⁻ˣ), for any real `x`.
    ///
    /// ```
    /// assert_eq!(burn_prob::special::expit::<1>(0.0).into_scalar::<f32>(), 0.5);
    /// ```
    #[doc(alias = "sigmoid", alias = "logistic", alias = "inv_logit")]
    pub fn expit(x: Anything);

    /// −ln(1 + e⁻ˣ), the logarithm of [`expit`], for any real `x`. It is accurate at both ends.
    ///
    /// ```
    /// assert_eq!(burn_prob::special::log_expit::<1>(-1000.0).into_scalar::<f32>(), -1000.0);
    /// ```
    #[doc(alias = "log_sigmoid", alias = "logsigmoid")]
    pub fn log_expit(x: Anything);

    /// ln(p/(1 − p)), the inverse of [`expit`], for `p` in [0, 1].
    ///
    /// ```
    /// let y: f32 = burn_prob::special::logit::<1>(0.75).into_scalar();
    /// assert!((y - 3f32.ln()).abs() < 2e-7);
    /// ```
    pub fn logit(p: Probability);

    /// ln(1 + eˣ), for any real `x`. It is accurate at both ends.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::softplus::<1>(-50.0).into_scalar();
    /// assert!((y / (-50f32).exp() - 1.0).abs() < 1e-6);
    /// ```
    #[doc(alias = "log1pexp", alias = "log1p_exp")]
    pub fn softplus(x: Anything);

    /// ln(eʸ − 1), the inverse of [`softplus`], for `y` ≥ 0.
    ///
    /// ```
    /// assert_eq!(burn_prob::special::softplus_inv::<1>(1000.0).into_scalar::<f32>(), 1000.0);
    /// ```
    #[doc(alias = "softplus_inverse", alias = "logexpm1", alias = "invsoftplus")]
    pub fn softplus_inv(y: UpToInfinity);
}

impl Real {
    /// See [`expit`].
    #[doc(alias = "sigmoid")]
    pub fn expit(self) -> Self {
        let value = detached(|| {
            let small = (-self.abs()).exp();
            self.less(0.0).select(small, 1.0) / (1.0 + small)
        });
        value.with_partials(&[self], |_, value| value * (-self).expit())
    }

    /// See [`log_expit`].
    pub fn log_expit(self) -> Self {
        -(-self).softplus()
    }

    /// See [`logit`].
    pub fn logit(self) -> Self {
        let value = detached(|| {
            let left = self.less(0.5);
            let tail = left.select(self, 1.0 - self);
            // Beside 1/2 the difference is exact, and beside 0 the quotient could overflow.
            let size = branch(
                tail.less(0.25),
                || -(tail / (1.0 - tail)).ln(),
                || ((1.0 - 2.0 * tail) / tail).ln_1p(),
            );
            left.select(-size, size)
        });
        value
            .with_partial(self, |p| ((p + 0.0) * (1.0 - p)).recip())
            .nan_unless(Domain::Probability.holds(self))
    }

    /// See [`softplus`].
    pub fn softplus(self) -> Self {
        detached(|| self.less(0.0).select(0.0, self) + (-self.abs()).exp().ln_1p())
            .with_partial(self, Self::expit)
    }

    /// See [`softplus_inv`].
    pub fn softplus_inv(self) -> Self {
        // The root is at ln 2. Beyond 40, the result rounds to y.
        let above_root = || self.less(40.0).select((2.0 * self.plus_ln_2(-1.0).exp_m1()).ln_1p(), self);
        detached(|| branch(self.less(0.5), || self.exp_m1().ln(), above_root))
            .with_partial(self, |y| (0.0 - (-y).exp_m1()).recip())
            .nan_unless(Domain::UpToInfinity.holds(self))
    }
}
