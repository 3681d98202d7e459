//! Maps that are not bijections, and so are not [`Transform`](super::Transform)s.

use crate::formula::{self, Call};
use burn::Tensor;

/// y = |x|.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::transform::Abs;
///
/// let y = Abs.forward(Tensor::<1>::from_floats([-2.0], &Device::flex()));
/// assert_eq!(y.clone().into_scalar::<f32>(), 2.0);
/// assert_eq!(Abs.inverse(y).into_scalar::<f32>(), 2.0);
/// ```
///
/// It is not a bijection, so it cannot transform a distribution:
///
/// ```compile_fail,E0277
/// use burn_prob::{prelude::*, transform};
/// Normal::new(0.0, 1.0).transformed(transform::Abs);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[doc(alias = "AbsTransform")]
pub struct Abs;

impl Abs {
    /// |x|, with gradient 0 at 0.
    pub fn forward<const E: usize>(&self, x: Tensor<E>) -> Tensor<E> {
        formula::map(|[x]| x.abs(), [x.into()])
    }

    /// The x ≥ 0 that gives y. It is NaN for a negative y.
    pub fn inverse<const E: usize>(&self, y: Tensor<E>) -> Tensor<E> {
        formula::map(|[y]| y.nan_unless(y.greater_equal(0.0)), [y.into()])
    }
}

/// yᵢ = exp xᵢ/Σ exp xⱼ along the last axis. An entry of −∞ gives 0, with gradient 0.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::transform::Softmax;
///
/// let y = Softmax.forward(Tensor::<1>::from_floats([1000.0, f32::NEG_INFINITY], &Device::flex()));
/// assert_eq!(y.to_data(), [1.0f32, 0.0].into());
/// assert_eq!(Softmax.inverse(y).into_data(), [0.0, f32::NEG_INFINITY].into());
/// ```
///
/// It is not a bijection, so it cannot transform a distribution.
/// [`StickBreaking`](super::StickBreaking) can.
///
/// ```compile_fail,E0277
/// use burn_prob::{prelude::*, transform};
/// Normal::new(0.0, 1.0).expand([3]).transformed(transform::Softmax);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[doc(alias = "SoftmaxTransform")]
pub struct Softmax;

impl Softmax {
    /// A point of the simplex.
    #[track_caller]
    pub fn forward<const E: usize>(&self, x: Tensor<E>) -> Tensor<E> {
        Call::new("Softmax").input("x", x).along([-1]).map(|[x]| x.softmax())
    }

    /// ln y, which is one x that gives y.
    pub fn inverse<const E: usize>(&self, y: Tensor<E>) -> Tensor<E> {
        formula::map(|[y]| y.ln().checked_result(true.into()), [y.into()])
    }
}
