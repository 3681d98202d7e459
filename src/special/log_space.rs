//! Products with logarithms, and the logistic function.

use super::{Ratio, apply};
use crate::formula::{Domain, Operand, Real, detached};
use burn::Tensor;

/// x ln y, and 0 where x = 0 unless y is NaN.
///
/// Where x = 0, the gradient in `y` is 0, and the gradient in `x` is ln y if that is finite and
/// else 0.
///
/// ```
/// # use burn::prelude::*;
/// let x = Tensor::<1>::from_floats([0.0, 2.0], &Device::flex());
/// assert_eq!(burn_prob::special::xlogy(&x, &x).into_data(), [0.0, 2.0 * 2f32.ln()].into());
/// ```
#[track_caller]
pub fn xlogy<const D: usize>(x: impl Into<Operand<D>>, y: impl Into<Operand<D>>) -> Tensor<D> {
    apply("xlogy", [("x", Domain::Anything, x.into()), ("y", Domain::Anything, y.into())], |[x, y]| {
        x.xlogy(y)
    })
}

/// x ln(x/y), one term of a relative entropy.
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
#[track_caller]
pub fn rel_entr<const D: usize>(x: impl Into<Operand<D>>, y: impl Into<Operand<D>>) -> Tensor<D> {
    apply("rel_entr", [("x", Domain::Anything, x.into()), ("y", Domain::Anything, y.into())], |[x, y]| {
        x.rel_entr(y)
    })
}

impl Real {
    /// `self` ln `y`. See [`xlogy`].
    #[must_use]
    pub fn xlogy(self, y: impl Into<Real>) -> Self {
        let y = y.into();
        let absent = self.equal(0.0) & !y.is_nan();
        detached(|| absent.select(0.0, self * y.ln())).with_partials(&[self, y], |i, _| match i {
            0 => (absent & !y.ln().is_finite()).select(0.0, y.ln()),
            _ => (absent & y.equal(0.0)).select(0.0, self / y),
        })
    }

    /// `self` ln(`self`/`y`). See [`rel_entr`].
    #[must_use]
    pub fn rel_entr(self, y: impl Into<Real>) -> Self {
        let y = y.into();
        let inside = detached(|| self * Ratio::of(self, y).ln)
            .with_partials(&[self, y], |i, _| if i == 0 { Ratio::of(self, y).ln + 1.0 } else { -(self / y) });
        let edge = (self.equal(0.0) & y.greater_equal(0.0)).select(0.0, f64::INFINITY);
        let at_edge = (self.less_equal(0.0) & y.equal(y)) | (y.less_equal(0.0) & self.equal(self));
        at_edge.select(edge, inside)
    }

    /// The logistic function, 1/(1 + e⁻ˣ).
    #[must_use]
    #[doc(alias = "sigmoid")]
    pub fn expit(self) -> Self {
        let value = detached(|| {
            let small = (-self.abs()).exp();
            self.less(0.0).select(small, 1.0) / (1.0 + small)
        });
        value.with_partials(&[self], |_, value| value * (-self).expit())
    }
}
