//! A draw that remembers where it was before it was rounded.

use super::Unrounded;
use crate::formula::{Call, Operand, Value};
use burn::prelude::*;

/// What [`rsample_and_log_prob`](crate::Reparameterized::rsample_and_log_prob) draws: a tensor, and where it was
/// before it was rounded.
///
/// Over a third of the draws of a `Gamma(0.01)` lie below the least `f32`. Those of a cold relaxation round to 0 or 1,
/// and those of a squashed policy to ±1. The tensor, [`value`](Self::value), then holds the nearest float inside the
/// support, which is good enough for a network but not for a density. So give the `Draw` itself to `log_prob`, and it
/// scores the true draw, with its true gradient. So do `cdf` and its kin.
///
/// A `Draw`, or a reference to one, passes wherever this crate takes a tensor as an argument or a parameter.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::prelude::*;
///
/// let sparse = Gamma::new(0.01, 1.0);
/// let (z, log_q) = sparse.rsample_and_log_prob_with(Key::new(0), [1000]);
/// assert_eq!(z.dims(), [1000]);
///
/// // No `f32` has a logarithm below −104.
/// assert!(z.value().log().min().into_scalar::<f32>() > -104.0);
/// assert!(z.ln().min().into_scalar::<f32>() < -400.0);
/// assert!((log_q - sparse.log_prob(&z)).abs().max().into_scalar::<f32>() < 1e-3);
/// ```
#[derive(Clone, Debug)]
pub struct Draw<const D: usize>(Operand<D>);

impl<const D: usize> Draw<D> {
    /// `operand` is a float tensor.
    pub(crate) fn of(operand: Operand<D>) -> Self {
        Self(operand)
    }

    /// The draw, rounded to its dtype. See the [type's example](Self).
    pub fn value(&self) -> Tensor<D> {
        self.0.tensor()
    }

    /// The logarithm of the draw as it was before rounding, with its gradient. See the [type's example](Self).
    #[doc(alias = "log")]
    pub fn ln(&self) -> Tensor<D> {
        let call = Call::new("Draw::ln").draw("value", &self.0);
        call.map(|[x]| Unrounded::of(x).above(0.0, 0.0).ln.nan_unless(!x.is_nan()))
    }

    /// Its shape. See the [type's example](Self).
    pub fn dims(&self) -> [usize; D] {
        self.0.dims()
    }

    /// The same draw, through which no gradient flows.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let rate = Tensor::<1>::ones([1], &Device::flex().autodiff()).require_grad();
    /// let (z, _) = Gamma::new(0.01, &rate).rsample_and_log_prob();
    /// let both = z.ln() + z.detach().ln();
    /// assert_eq!(rate.grad(&both.backward()).unwrap().into_scalar::<f32>(), -1.0);
    /// ```
    #[must_use]
    pub fn detach(&self) -> Self {
        Self(self.0.detach())
    }
}

/// A draw of which no more is known than the tensor.
impl<const D: usize> From<Tensor<D>> for Draw<D> {
    fn from(value: Tensor<D>) -> Self {
        Self(value.into())
    }
}

impl<const D: usize> From<Draw<D>> for Operand<D> {
    fn from(draw: Draw<D>) -> Self {
        draw.0
    }
}

impl<const D: usize> From<&Draw<D>> for Operand<D> {
    fn from(draw: &Draw<D>) -> Self {
        draw.0.clone()
    }
}

impl<const D: usize, const E: usize> Value<D, E> for Draw<E> {
    fn into_operand(self) -> Operand<E> {
        self.0
    }
}

impl<const D: usize, const E: usize> Value<D, E> for &Draw<E> {
    fn into_operand(self) -> Operand<E> {
        self.into()
    }
}

crate::formula::ranked!(Draw<E>, &Draw<E>);
