//! The Box–Cox transformation.

use crate::{
    formula::{Real, branch, detached, precision},
    special::Wide,
};

/// Within this |λ ln x|, the differences from 1 would cancel.
const NEAR: f64 = 1.5;

functions! {
    /// (x^λ − 1)/λ, and ln x at λ = 0, for `x` ≥ 0 and any real `lambda`. It is smooth in `lambda` through 0.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::boxcox::<1>(9.0, 0.5).into_scalar();
    /// assert!((y - 4.0).abs() < 1e-6);
    /// ```
    pub fn boxcox(x: UpToInfinity, lambda: Anything);

    /// ((1 + x)^λ − 1)/λ, for `x` ≥ −1: [`boxcox`] of 1 + x, but accurate beside 0.
    ///
    /// ```
    /// assert_eq!(burn_prob::special::boxcox1p::<1>(1e-20, 0.5).into_scalar::<f32>(), 1e-20);
    /// ```
    pub fn boxcox1p(x: FromMinusOne, lambda: Anything);
}

/// (x^λ − 1)/λ.
pub fn box_cox(x: Wide, lambda: Real) -> Real {
    let ln = x.ln();
    let exponent = ln.mul_or_zero(lambda);
    let (u, is_near) = (exponent.high, exponent.high.abs().less(NEAR));
    let overflows = u.equal(f64::INFINITY);
    let value = detached(|| {
        let far =
            || overflows.select(lambda * f64::INFINITY, exponent.exp_times(lambda.recip()) - lambda.recip());
        branch(is_near, || ln.high * u.equal(0.0).select(1.0, u.exp_m1() / u), far)
    });
    // The slope is ((u − 1) eᵘ + 1)/λ², which beside 0 is (ln x)² eᵘ Σ (−u)ᵏ/(k + 2)!.
    let in_lambda = |lambda: Real| {
        let factorials = (2..precision().pick(14, 23)).scan(1.0, |factorial, k| {
            *factorial *= f64::from(k);
            Some(factorial.recip())
        });
        let near = || ln.high * ln.high * (exponent.exp() * (-u).polynomial(&Vec::from_iter(factorials)));
        let inverse = lambda.recip();
        let [first, second] = exponent.exp_in_parts();
        let far =
            || (first * ((u - 1.0) * inverse)).mul_or_zero(second.mul_or_zero(inverse)) + inverse * inverse;
        branch(is_near, near, || overflows.select(f64::INFINITY, far()))
    };
    value
        .with_partial(x.high, |_| ln.mul_or_zero((Wide::from(lambda) - 1.0).normalized()).exp())
        .with_partial(lambda, in_lambda)
        .first_order_where(x.high.equal(0.0) & lambda.less_equal(2.0), &[x.high])
        .nan_unless(x.high.greater_equal(0.0) & lambda.equal(lambda))
}

impl Real {
    /// (`self`^λ − 1)/λ. See [`boxcox`].
    pub fn boxcox(self, lambda: impl Into<Real>) -> Self {
        box_cox(self.into(), lambda.into())
    }

    /// ((1 + `self`)^λ − 1)/λ. See [`boxcox1p`].
    pub fn boxcox1p(self, lambda: impl Into<Real>) -> Self {
        box_cox(Wide::from(self) + 1.0, lambda.into())
    }
}
