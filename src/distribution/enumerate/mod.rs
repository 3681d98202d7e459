//! Listing a finite support.
//!
//! Each distribution gives its [`Points`], which may repeat, and a wrapper makes its own from those of its base. Only the
//! outermost one takes out the repeats.

mod distinct;
mod points;
mod vectors;

pub use points::Points;

use super::{Distribution, compound::is_float};
use crate::formula::{Operand, index_dtype};
use burn::{prelude::*, tensor::DType};

/// The most values in a list, and the most entries for all the elements together.
const LIMITS: [usize; 2] = [1 << 24, 1 << 28];

/// A distribution that can list its values, if they are finitely many.
///
/// Every family has it, and so does a wrapper whose base does. For a type of your own whose
/// [`support`](Distribution::support) says where its points are, the implementation is empty.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::prelude::*;
///
/// let heads = Binomial::from_probs(Tensor::<1>::from_floats([1.0, 2.0], &Device::flex()), 0.5);
/// let values = heads.enumerate_support::<2>().unwrap();
/// assert_eq!(values.to_data(), [[0.0f32, 0.0], [1.0, 1.0], [2.0, 2.0]].into());
///
/// // An exact expectation. One toss never gives two heads, so that value adds nothing.
/// let square = (heads.prob(&values) * values.square()).sum_dim(0);
/// assert!((square - Tensor::<2>::from_floats([[0.5, 1.5]], &Device::flex())).abs().max().into_scalar::<f32>() < 1e-6);
///
/// let error = Poisson::new(3.0).enumerate_support::<2>().unwrap_err();
/// assert_eq!(error.to_string(), "enumerate_support: the support Integers(0.0, inf) is not finite");
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot list its values",
    note = "if its `support` says where they are, write an empty `impl Enumerate` for it"
)]
pub trait Enumerate<const D: usize>: Distribution<D> {
    /// Every value of each element, once, along a new first axis. So `E` is `D` + 1, and `prob` adds up to 1 along that axis.
    ///
    /// Numbers come in rising order. An element that has fewer values than another is padded with greater ones, whose
    /// probability is 0. An event is listed whole, so m entries with n values each give nᵐ. The values carry the gradient of
    /// their positions, as in a shift. This waits for the device, unless plain numbers give the support.
    ///
    /// # Errors
    /// If the support is not finite, if it has more than 2²⁴ values or the result more than 2²⁸ entries, or if the dtype does
    /// not hold each whole number in it.
    #[doc(alias = "has_enumerate_support")]
    #[track_caller]
    fn enumerate_support<const E: usize>(&self) -> Result<Tensor<E, Self::Kind>, NotEnumerable> {
        const { assert!(E == D + 1, "the list of a support has one more axis than a draw") };
        let points = self.points::<E>()?;
        let shape = listed(points.count() as f64, self.dims())?;
        let values = if points.may_repeat && !shape.contains(&0) {
            distinct::padded(self, Operand::from(points.values).expand(shape).tensor())
        } else {
            points.values
        };
        let (device, count) = (values.device(), values.dims()[0]);
        let values = match is_float::<Self::Kind>() {
            true => Operand::<E>::from(values),
            false => values.cast(index_dtype(&device, count)).into(),
        };
        Ok(values.expand(listed::<D, E>(count as f64, self.dims())?).with_kind().into_tensor(&device))
    }

    /// The values, as floats.
    #[doc(hidden)]
    #[track_caller]
    fn points<const E: usize>(&self) -> Result<Points<E>, NotEnumerable> {
        Points::within(self, self.support())
    }
}

/// The error of [`Enumerate::enumerate_support`].
///
/// ```
/// use burn_prob::{NotEnumerable, prelude::*};
///
/// let coins = Bernoulli::from_probs(0.5).expand([40]).to_event(1);
/// assert!(matches!(coins.enumerate_support::<2>(), Err(NotEnumerable::TooLarge { .. })));
/// ```
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum NotEnumerable {
    /// It has a density, or no last point.
    #[error("enumerate_support: the support {support} is not finite")]
    Infinite {
        /// The support, as `Debug` writes it.
        support: String,
    },
    /// It is discrete, but does not say where its points are.
    #[error("enumerate_support: the support {support} does not say where its points are")]
    Unknown {
        /// The support, as `Debug` writes it.
        support: String,
    },
    /// The list would pass a limit.
    #[error(
        "enumerate_support: there are {count:e} values of shape {dims:?}, and the limits are {} values and {} entries in all",
        LIMITS[0],
        LIMITS[1]
    )]
    TooLarge {
        /// The number of values.
        count: f64,
        /// The shape of each.
        dims: Vec<usize>,
    },
    /// Some of its whole numbers would be rounded.
    #[error(
        "enumerate_support: {dtype:?} does not hold each whole number as far as {reach}: use a wider dtype"
    )]
    Inexact {
        /// That of the values.
        dtype: DType,
        /// The greatest size of one.
        reach: f64,
    },
}

/// The shape of `count` values of the shape `dims`, if that is within the limits. `dims` may have the first axis already.
pub(crate) fn listed<const D: usize, const E: usize>(
    count: f64,
    dims: [usize; D],
) -> Result<[usize; E], NotEnumerable> {
    let own = &dims[D + 1 - E..];
    if count > LIMITS[0] as f64
        || own.iter().fold(count, |entries, size| entries * *size as f64) > LIMITS[1] as f64
    {
        return Err(NotEnumerable::TooLarge { count, dims: own.into() });
    }
    Ok(std::array::from_fn(|axis| if axis == 0 { count as usize } else { own[axis - 1] }))
}
