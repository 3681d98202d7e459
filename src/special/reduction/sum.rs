//! `logsumexp` in its forms.

use super::weighted;
use crate::formula::{Call, Operand, row};
use burn::{Tensor, tensor::AsIndex};

/// ln Σ exp xᵢ along `dim`, which keeps size 1, without overflow.
///
/// A row that is empty or all −∞ gives −∞, with gradient 0. Otherwise a row that holds NaN gives NaN,
/// and one that holds +∞ gives +∞, whose gradient the infinite entries share.
///
/// ```
/// # use burn::prelude::*;
/// let masked = f32::NEG_INFINITY;
/// let x = Tensor::<2>::from_floats([[1000.0, 1000.0], [masked, masked]], &Device::flex());
/// let total = burn_prob::special::logsumexp(x, -1);
/// assert_eq!(total.into_data(), [[1000.0 + 2f32.ln()], [masked]].into());
/// ```
///
/// # Panics
/// If there is no axis `dim`.
#[doc(alias = "log_sum_exp", alias = "reduce_logsumexp")]
#[track_caller]
pub fn logsumexp<const D: usize>(x: impl Into<Operand<D>>, dim: impl AsIndex) -> Tensor<D> {
    Call::new("logsumexp").input("x", x).along([dim]).reduce(|[x]| row::log_sum_exp(x))
}

/// The axes and weights of [`logsumexp_with`] and [`logsumexp_signed`]. By default they take every
/// axis, and every weight is 1.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[must_use]
pub struct LogSumExpOptions<const D: usize> {
    dims: Option<Vec<isize>>,
    weights: Option<Operand<D>>,
}

impl<const D: usize> LogSumExpOptions<D> {
    /// Every axis, and no weights. See [`logsumexp_with`] for an example.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sums along these axes, which keep size 1. A negative one counts from the end. See [`logsumexp_with`].
    #[doc(alias = "axis")]
    pub fn with_dims(self, dims: impl IntoIterator<Item = impl AsIndex>) -> Self {
        Self { dims: Some(dims.into_iter().map(|dim| dim.as_index()).collect()), ..self }
    }

    /// Multiplies each exponential by its weight, the w of [`logsumexp_with`]. The weights broadcast with
    /// `x`, and may be negative.
    #[doc(alias = "b")]
    pub fn with_weights(self, weights: impl Into<Operand<D>>) -> Self {
        Self { weights: Some(weights.into()), ..self }
    }

    fn dims(&self) -> Vec<isize> {
        self.dims.clone().unwrap_or_else(|| (0..D as isize).collect())
    }
}

/// ln Σ wᵢ exp xᵢ, along any set of axes.
///
/// A zero weight removes its term, even if xᵢ is infinite or NaN. The gradient in that weight is the
/// true one where xᵢ is finite, and else 0. A sum of zero gives −∞, with gradient 0. A negative sum
/// gives NaN: see [`logsumexp_signed`]. Other edges are those of [`logsumexp`].
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::special::{LogSumExpOptions, logsumexp_with};
///
/// let x = Tensor::<2>::from_floats([[500.0, f32::NAN], [500.0, 0.0]], &Device::flex());
/// let weights = Tensor::<2>::from_floats([[0.5, 0.0]], &Device::flex());
/// let total = logsumexp_with(x, LogSumExpOptions::new().with_dims([0, -1]).with_weights(weights));
/// assert_eq!(total.into_data(), [[500.0f32]].into());
/// ```
///
/// # Panics
/// If the shapes, dtypes or devices do not match, or an axis is missing or named twice.
#[track_caller]
pub fn logsumexp_with<const D: usize>(x: impl Into<Operand<D>>, options: LogSumExpOptions<D>) -> Tensor<D> {
    let call = Call::new("logsumexp_with").input("x", x).along(options.dims());
    let Some(weights) = options.weights else { return call.reduce(|[x]| row::log_sum_exp(x)) };
    call.input("weights", weights).for_integers().reduce(|[x, weight]| {
        let [ln, sign] = weighted::log_sum_exp(x, weight);
        ln.nan_unless(!sign.less(0.0))
    })
}

/// ln |Σ wᵢ exp xᵢ|, and the sign of the sum: 1, −1, 0 for a sum of zero, or NaN.
///
/// The sign has gradient 0. In all else this is [`logsumexp_with`].
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::special::{LogSumExpOptions, logsumexp_signed};
///
/// let x = Tensor::<2>::from_floats([[500.0, 500.0]], &Device::flex());
/// let weights = Tensor::<2>::from_floats([[1.0, -2.0], [3.0, -3.0]], &Device::flex());
/// let (ln, sign) = logsumexp_signed(x, LogSumExpOptions::new().with_dims([1]).with_weights(weights));
/// assert_eq!(ln.into_data(), [[500.0], [f32::NEG_INFINITY]].into());
/// assert_eq!(sign.into_data(), [[-1.0f32], [0.0]].into());
/// ```
#[doc(alias = "return_sign", alias = "reduce_weighted_logsumexp")]
#[track_caller]
pub fn logsumexp_signed<const D: usize>(
    x: impl Into<Operand<D>>,
    options: LogSumExpOptions<D>,
) -> (Tensor<D>, Tensor<D>) {
    let call = Call::new("logsumexp_signed").input("x", x).along(options.dims()).for_integers();
    let call = call.input("weights", options.weights.unwrap_or_else(|| 1.into()));
    call.reduce(|[x, weight]| weighted::log_sum_exp(x, weight)).into()
}
