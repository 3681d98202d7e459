//! What a bijection can do.

use super::{Applied, Compose, Either, Inverse, Request, Support};
use crate::formula::{Operand, validation::InvalidParameter};
use burn::{prelude::*, tensor::DType};
use std::fmt::Debug;

/// A differentiable bijection between tensors of one rank.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{Support, transform::{Affine, Exp, StickBreaking, Transform}};
///
/// // y = 1 + 2 eˣ.
/// let map = Exp.then(Affine::new(1.0, 2.0));
/// assert!(map.validate().is_ok());
/// let y = map.forward(Tensor::<1>::zeros([1], &Device::flex()));
/// assert_eq!(y.clone().into_scalar::<f32>(), 3.0);
/// assert_eq!(map.inverse(y).into_scalar::<f32>(), 0.0);
///
/// assert!(matches!(Exp.image(Support::<1>::Real), Support::Positive));
/// assert!(matches!(Exp.preimage(Support::<1>::Positive), Support::Real));
///
/// // Four free numbers give five shares, with one log-determinant for each row.
/// assert_eq!((StickBreaking.forward_dims([8, 4]), StickBreaking.event_rank()), ([8, 5], 1));
/// assert_eq!(StickBreaking.inv().inverse_dims([8, 4]), [8, 5]);
/// ```
///
/// # Your own transform
///
/// A map of each element on its own needs only the two required methods:
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{prelude::*, transform::Transform};
///
/// #[derive(Clone, Debug)]
/// struct Double;
///
/// impl Transform for Double {
///     fn forward_and_log_det<const E: usize>(&self, x: Tensor<E>) -> (Tensor<E>, Tensor<E>) {
///         (x.clone() * 2.0, x.full_like(2f64.ln()))
///     }
///     fn inverse_and_log_det<const E: usize>(&self, y: Tensor<E>) -> (Tensor<E>, Tensor<E>) {
///         (y.clone() / 2.0, y.full_like(-2f64.ln()))
///     }
/// }
/// let peak: f32 = Exponential::new(1.0).transformed(Double).prob(0.0).into_scalar();
/// assert!((peak - 0.5).abs() < 1e-6);
/// ```
///
/// | If it | Also override |
/// | --- | --- |
/// | mixes the entries of a vector or a matrix | [`event_rank`](Self::event_rank) |
/// | changes the shape, or has parameters that broadcast | [`forward_dims`](Self::forward_dims), [`inverse_dims`](Self::inverse_dims) |
/// | maps onto less than every real number | [`image`](Self::image), and [`preimage`](Self::preimage) for its inverse |
/// | holds tensors | [`placement`](Self::placement) and [`to_device`](Self::to_device), and for speed [`detach`](Self::detach) |
///
/// # Rules that the crate's transforms follow
///
/// - Outside the set on which a direction is defined, the value is NaN and the log-determinant −∞.
/// - A parameter outside its domain makes both NaN, for that element alone.
/// - A finite input gives a float strictly inside the image: the nearest one, if the exact result
///   would round onto an end. The log-determinant is that of the exact result.
/// - A result within about 10⁻³³ of an end at 0 (in `f32`) has no gradient, like a
///   [`Gamma`](crate::Gamma) draw.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a bijection, so it has no log-determinant",
    note = "`Abs` and `Softmax` cannot transform a distribution: use a half family such as `HalfNormal`, or \
            `StickBreaking`. For a bijection of your own, implement `Transform`"
)]
pub trait Transform: Clone + Debug + Send + Sync {
    /// y, and ln |det ∂y/∂x|, which keeps the event's axes with size 1.
    #[doc(alias = "log_abs_det_jacobian")]
    fn forward_and_log_det<const E: usize>(&self, x: Tensor<E>) -> (Tensor<E>, Tensor<E>);

    /// x, and ln |det ∂x/∂y|, which keeps the event's axes with size 1.
    fn inverse_and_log_det<const E: usize>(&self, y: Tensor<E>) -> (Tensor<E>, Tensor<E>);

    /// y alone.
    #[track_caller]
    fn forward<const E: usize>(&self, x: Tensor<E>) -> Tensor<E> {
        self.forward_and_log_det(x).0
    }

    /// x alone.
    #[track_caller]
    fn inverse<const E: usize>(&self, y: Tensor<E>) -> Tensor<E> {
        self.inverse_and_log_det(y).0
    }

    /// How many of the last axes share one log-determinant.
    #[doc(alias = "event_dim")]
    fn event_rank(&self) -> usize {
        0
    }

    /// The shape of y, from that of x. Override it if the two differ, or if parameters broadcast.
    #[doc(alias = "forward_shape")]
    fn forward_dims<const E: usize>(&self, dims: [usize; E]) -> [usize; E] {
        dims
    }

    /// The shape of x, from that of y.
    #[doc(alias = "inverse_shape")]
    fn inverse_dims<const E: usize>(&self, dims: [usize; E]) -> [usize; E] {
        dims
    }

    /// A set that holds y whenever x is in `domain`. Unless overridden, an interval gives every real
    /// number. Draws are rounded into this set, and [`biject_to`](super::biject_to) maps onto it.
    #[doc(alias = "codomain")]
    fn image<const D: usize>(&self, domain: Support<D>) -> Support<D> {
        unknown_image(domain, self.is_elementwise())
    }

    /// A set that holds x whenever y is in `image`.
    #[doc(alias = "domain")]
    fn preimage<const D: usize>(&self, image: Support<D>) -> Support<D> {
        unknown_image(image, self.is_elementwise())
    }

    /// The device and dtype of its tensors, if it has any. A distribution of plain numbers takes
    /// them when it is transformed.
    ///
    /// ```
    /// # use burn::{prelude::*, tensor::DType};
    /// use burn_prob::{prelude::*, transform::Transform};
    ///
    /// #[derive(Clone, Debug)]
    /// struct Shift(Tensor<1>);
    ///
    /// impl Transform for Shift {
    ///     fn forward_and_log_det<const E: usize>(&self, x: Tensor<E>) -> (Tensor<E>, Tensor<E>) {
    ///         (x.clone() + self.0.clone().unsqueeze::<E>(), x.zeros_like())
    ///     }
    ///     fn inverse_and_log_det<const E: usize>(&self, y: Tensor<E>) -> (Tensor<E>, Tensor<E>) {
    ///         (y.clone() - self.0.clone().unsqueeze::<E>(), y.zeros_like())
    ///     }
    ///     fn placement(&self) -> Option<(Device, DType)> {
    ///         Some((self.0.device(), self.0.dtype()))
    ///     }
    ///     fn detach(&self) -> Self {
    ///         Self(self.0.clone().detach())
    ///     }
    ///     fn to_device(&self, device: &Device) -> Self {
    ///         Self(self.0.clone().to_device(device))
    ///     }
    /// }
    /// let shift = Shift(Tensor::ones([1], (&Device::flex(), DType::F64)));
    /// let peak: f64 = Normal::new(0.0, 1.0).transformed(shift).prob(1.0).into_scalar();
    /// assert!((peak * std::f64::consts::TAU.sqrt() - 1.0).abs() < 1e-14);
    /// ```
    fn placement(&self) -> Option<(Device, DType)> {
        None
    }

    /// The same transform, with no gradient flowing to its parameters.
    ///
    /// The default is a plain clone. A detached [`Transformed`](crate::Transformed) does not rely on it: it applies a
    /// transform of your own twice, and cancels the parameters' gradient. To spare that a backward pass, or to call
    /// this yourself, override it as the example of [`placement`](Self::placement) does.
    #[must_use]
    fn detach(&self) -> Self {
        self.clone()
    }

    /// The same transform on another device. Override it if it has tensors, as the example of
    /// [`placement`](Self::placement) does. Otherwise they stay behind, and Burn panics when they meet a value.
    #[must_use]
    fn to_device(&self, _device: &Device) -> Self {
        self.clone()
    }

    /// Checks every parameter against its domain. This waits for the device.
    fn validate(&self) -> Result<(), InvalidParameter> {
        Ok(())
    }

    /// The same bijection, in the other direction.
    fn inv(&self) -> Inverse<Self> {
        Inverse(self.clone())
    }

    /// This bijection, and then `next`.
    fn then<T: Transform>(&self, next: T) -> Compose<Either<Self, T>> {
        Compose::new((self.clone(), next))
    }

    /// Whatever is requested, in either direction. The crate's own transforms implement this alone.
    #[doc(hidden)]
    #[track_caller]
    fn apply_to<const E: usize>(&self, input: Operand<E>, request: Request) -> Applied<E> {
        let input = input.tensor();
        match (request.forward, request.log_det) {
            (true, true) => self.forward_and_log_det(input).into(),
            (false, true) => self.inverse_and_log_det(input).into(),
            (true, false) => Applied { value: self.forward(input).into(), log_det: None },
            (false, false) => Applied { value: self.inverse(input).into(), log_det: None },
        }
    }

    /// Whether each element of y depends only on the same element of x. Only a wrapper that sums
    /// log-determinants, such as [`Independent`](super::Independent), needs to override it.
    #[doc(hidden)]
    fn is_elementwise(&self) -> bool {
        self.event_rank() == 0
    }

    /// Whether it is made of the crate's own transforms alone. [`Transformed`](crate::Transformed) then relies on it to
    /// mark a value outside the image with a log-determinant of −∞, to pass no NaN to a gradient, to detach itself, and
    /// to keep where a draw was before it was rounded.
    #[doc(hidden)]
    fn is_built_in(&self) -> bool {
        false
    }

    /// Whether the [`image`](Self::image) and [`preimage`](Self::preimage) of an interval hold nothing
    /// else. Only then is an x that lies just outside a base's support put down to rounding.
    #[doc(hidden)]
    fn has_exact_image(&self) -> bool {
        false
    }
}

/// A transform that rises or falls in each element, so that it carries a [`Cdf`](crate::Cdf) over.
///
/// For a rising one, the implementation is empty. Off the image, the distribution function is 0 or 1
/// only if [`image`](Transform::image) says where that lies.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{prelude::*, transform::{Exp, Monotone, Power}};
///
/// let median: f32 = Normal::new(0.0, 1.0).transformed(Exp).icdf(0.5).into_scalar();
/// assert_eq!(median, 1.0);
///
/// // 1/x falls.
/// assert!(Power::new(-1.0).direction::<1>().into_tensor(&Device::flex()).into_scalar::<f32>() < 0.0);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not known to be monotone, so it gives no distribution function",
    note = "for a rising map of each element, write `impl Monotone for {Self} {{}}`"
)]
pub trait Monotone: Transform {
    /// Positive where it rises, and negative where it falls.
    #[doc(alias = "sign")]
    fn direction<const E: usize>(&self) -> Operand<E> {
        1.into()
    }
}

/// All that is known of the image under an arbitrary bijection.
pub(super) fn unknown_image<const D: usize>(domain: Support<D>, elementwise: bool) -> Support<D> {
    let keeps_structure = domain.is_discrete() || (elementwise && domain.ends().is_none());
    if keeps_structure { domain.into_image() } else { Support::Real }
}
