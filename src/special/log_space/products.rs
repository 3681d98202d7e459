//! Products with logarithms, in which a zero factor wins.

use crate::{
    formula::{Real, detached},
    special::Ratio,
};

functions! {
    /// x ln y, for any real `x` and `y`. It is 0 where x = 0 unless y is NaN, and otherwise NaN for y < 0.
    ///
    /// Where x = 0, the gradient in `y` is 0, and the gradient in `x` is ln y if that is finite and
    /// else 0.
    ///
    /// ```
    /// assert_eq!(burn_prob::special::xlogy::<1>(0.0, 0.0).into_scalar::<f32>(), 0.0);
    /// ```
    pub fn xlogy(x: Anything, y: Anything);

    /// x ln(1 + y), for any real `x` and `y`: [`xlogy`] of x and 1 + y, but accurate for small `y`.
    ///
    /// ```
    /// assert_eq!(burn_prob::special::xlog1py::<1>(2.0, 1e-20).into_scalar::<f32>(), 2e-20);
    /// ```
    pub fn xlog1py(x: Anything, y: Anything);

    /// −x ln x, one term of an entropy, for any real `x`. It is 0 at 0 and −∞ below, with gradient 0.
    ///
    /// ```
    /// assert_eq!(burn_prob::special::entr::<1>(0.5).into_scalar::<f32>(), 0.5 * std::f32::consts::LN_2);
    /// ```
    pub fn entr(x: Anything);

    /// x ln(x/y), one term of a relative entropy, for any real `x` and `y`.
    ///
    /// It is 0 where x = 0 and y ≥ 0, and +∞ wherever else x or y is not positive; the gradient at
    /// all those points is 0. It keeps its digits when x is near y, and when x/y would overflow.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// let x = Tensor::<1>::from_floats([0.0, 0.5, 0.5], &Device::flex());
    /// let y = Tensor::<1>::from_floats([0.0, 0.5, 0.0], &Device::flex());
    /// assert_eq!(burn_prob::special::rel_entr(x, y).into_data(), [0.0, 0.0, f32::INFINITY].into());
    /// ```
    pub fn rel_entr(x: Anything, y: Anything);

    /// x ln(x/y) − x + y, for any real `x` and `y`. It is never negative, and keeps its digits when x is
    /// near y.
    ///
    /// It is y where x = 0 and y ≥ 0, and +∞ wherever else x or y is not positive. The gradient in `x`
    /// at all those points is 0.
    ///
    /// This is SciPy's function of that name, and not torch's loss, which takes ln y first.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::kl_div::<1>(1024.0, 1025.0).into_scalar();
    /// assert!((f64::from(y) / (1.0 - 1024.0 * (1025f64 / 1024.0).ln()) - 1.0).abs() < 1e-6);
    /// ```
    pub fn kl_div(x: Anything, y: Anything);
}

/// x times `ln`, which is the logarithm of `argument`.
fn times_ln(x: Real, argument: Real, ln: Real) -> Real {
    let absent = x.equal(0.0) & !argument.is_nan();
    detached(|| absent.select(0.0, x * ln)).with_partials(&[x, argument], |i, _| match i {
        0 => (absent & !ln.is_finite()).select(0.0, ln),
        _ => ((absent & argument.equal(0.0)) | argument.equal(f64::INFINITY)).select(0.0, x / argument),
    })
}

/// `inside` where x and y are positive, `at_zero` where x = 0 and y ≥ 0, and elsewhere +∞.
fn on_quadrant(x: Real, y: Real, inside: Real, at_zero: Real) -> Real {
    let edge = (x.equal(0.0) & y.greater_equal(0.0)).select(at_zero, f64::INFINITY);
    let at_edge = (x.less_equal(0.0) & y.equal(y)) | (y.less_equal(0.0) & x.equal(x));
    at_edge.select(edge, inside)
}

impl Real {
    /// `self` ln `y`. See [`xlogy`].
    pub fn xlogy(self, y: impl Into<Real>) -> Self {
        let y = y.into();
        times_ln(self, y, y.ln())
    }

    /// `self` ln(1 + `y`). See [`xlog1py`].
    pub fn xlog1py(self, y: impl Into<Real>) -> Self {
        let y = y.into();
        times_ln(self, 1.0 + y, y.ln_1p())
    }

    /// See [`entr`].
    pub fn entr(self) -> Self {
        let inside = detached(|| -self * self.ln()).with_partial(self, |x| -1.0 - x.ln());
        self.less_equal(0.0).select(self.less(0.0).select(f64::NEG_INFINITY, 0.0), inside)
    }

    /// `self` ln(`self`/`y`). See [`rel_entr`].
    pub fn rel_entr(self, y: impl Into<Real>) -> Self {
        let y = y.into();
        let inside = detached(|| self * Ratio::of(self, y).ln)
            .with_partials(&[self, y], |i, _| if i == 0 { Ratio::of(self, y).ln + 1.0 } else { -(self / y) });
        on_quadrant(self, y, inside, 0.0.into())
    }

    /// `self` ln(`self`/`y`) − `self` + `y`. See [`kl_div`].
    pub fn kl_div(self, y: impl Into<Real>) -> Self {
        let y = y.into();
        let is_infinite = (self - y).abs().equal(f64::INFINITY);
        let at_zero = y.detach().with_partial(y, |y| 1.0 - self.mul_or_zero(y.recip()));
        on_quadrant(self, y, is_infinite.select(f64::INFINITY, Ratio::of(y, self).deviance), at_zero)
    }
}
