//! What a distribution can do. What a family cannot do is a compile error.

use super::{
    Affine, Independent, InvalidParameter, Support, Transformed,
    compound::{Atom, Mask, mask::kept, placement_of},
};
use crate::{
    formula::{Operand, Value, check_rank},
    random::{Draw, Key},
    transform::{self, Transform},
};
use burn::{
    prelude::*,
    tensor::{DType, kind::Basic},
};
use std::fmt::Debug;

/// A batch of distributions, whose single draw has rank `D`. [`family!`](crate::family!) implements it for a family of your own.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::prelude::*;
///
/// let counts = Poisson::new(Tensor::<1>::from_floats([0.5, 2.0], &Device::flex()));
/// assert!(counts.validate().is_ok());
/// assert!(matches!(counts.support(), burn_prob::Support::Integers(..)));
///
/// assert_eq!(counts.sample().dims(), [2]);
/// assert_eq!(counts.log_prob(counts.sample_shaped([100, 2])).dims(), [100, 2]);
/// let draws = || counts.sample_with(Key::new(7), [100, 2]).into_data();
/// assert_eq!(draws(), draws());
///
/// let pair = counts.to_event(1);
/// assert_eq!(pair.event_rank(), 1);
/// assert!((pair.prob(0).into_scalar::<f32>() - (-2.5f32).exp()).abs() < 1e-6);
/// ```
///
/// A value needs at least as many axes as the parameters:
///
/// ```compile_fail,E0080
/// # use burn::prelude::*;
/// # use burn_prob::prelude::*;
/// let device = Device::flex();
/// Normal::new(Tensor::<2>::zeros([4, 3], &device), 1.0).log_prob(Tensor::<1>::zeros([3], &device));
/// ```
pub trait Distribution<const D: usize>: Clone + Debug + Send + Sync {
    /// The kind of tensor that it draws. Counts are `Float`.
    type Kind: Basic;

    /// The shape of one draw.
    fn dims(&self) -> [usize; D];

    /// Where it draws: its tensors' device, else the one given to [`to_device`](Self::to_device), else the
    /// default.
    fn device(&self) -> Device;

    /// The values that it can give.
    fn support(&self) -> Support<D>;

    /// The logarithm of the density or mass at `value`, whose axes line up with the parameters'
    /// from the right. Outside the support it is −∞, with gradient 0.
    fn log_prob<const E: usize>(&self, value: impl Value<D, E, Self::Kind>) -> Tensor<E>;

    /// Draws from `key`, without gradients. `shape` is the whole result's, and the parameters must
    /// broadcast to it.
    fn sample_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> Tensor<E, Self::Kind>;

    /// The same distribution, with no gradient flowing to its parameters.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let loc = Tensor::<1>::zeros([1], &Device::flex().autodiff()).require_grad();
    /// let normal = Normal::new(&loc, 1.0);
    /// let both = normal.mean() + normal.detach().mean();
    /// assert_eq!(loc.grad(&both.backward()).unwrap().into_scalar::<f32>(), 1.0);
    /// ```
    #[must_use]
    fn detach(&self) -> Self;

    /// The same distribution on another device.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let prior = Normal::new(0.0, 1.0).to_device(&Device::flex());
    /// assert_eq!([prior.device(), prior.sample().device()], [Device::flex(), Device::flex()]);
    /// ```
    #[must_use]
    fn to_device(&self, device: &Device) -> Self;

    /// How many of the last axes make up one event. `log_prob` keeps them, with size 1.
    fn event_rank(&self) -> usize {
        0
    }

    /// Checks every parameter against its domain. This waits for the device.
    fn validate(&self) -> Result<(), InvalidParameter> {
        Ok(())
    }

    /// The density or mass at `value`.
    #[track_caller]
    fn prob<const E: usize>(&self, value: impl Value<D, E, Self::Kind>) -> Tensor<E> {
        check_rank!(E >= D);
        crate::formula::map(|[log_prob]| log_prob.exp(), [self.log_prob(value).into()])
    }

    /// One draw without gradients, from the stream that `Device::seed` sets.
    #[track_caller]
    fn sample(&self /* for a shape, call `sample_shaped` */) -> Tensor<D, Self::Kind> {
        self.sample_shaped(self.dims())
    }

    /// [`sample`](Self::sample), with the whole result's shape given.
    #[track_caller]
    fn sample_shaped<const E: usize>(&self, shape: [usize; E]) -> Tensor<E, Self::Kind> {
        check_rank!(E >= D);
        self.sample_with(Key::random(&self.device()), shape)
    }

    /// Treats the last `axes` axes as one event, over which `log_prob`, entropy and KL are summed.
    /// The count includes the axes of an event that the distribution already has.
    ///
    /// # Panics
    /// If `axes` is more than `D`.
    #[track_caller]
    fn to_event(&self, axes: usize) -> Independent<Self> {
        Independent::new(self.clone(), axes)
    }

    /// The distribution of `transform` applied to a draw. See [`Transformed`].
    ///
    /// # Panics
    /// If the transform does not fit the shape of a draw.
    #[track_caller]
    fn transformed<T: Transform>(&self, transform: T) -> Transformed<Self, T>
    where
        Self: Distribution<D, Kind = Float>,
    {
        Transformed::new(self.clone(), transform)
    }

    /// The distribution of a draw plus `loc`. See [`Affine`].
    ///
    /// # Panics
    /// If `loc` is a number that is not finite, or does not broadcast with a draw.
    #[doc(alias = "loc")]
    #[track_caller]
    fn shifted(&self, loc: impl Into<Operand<D>>) -> Affine<Self>
    where
        Self: Distribution<D, Kind = Float>,
    {
        Affine::of("shifted", self, transform::Affine::named("shifted", [loc.into(), 1.into()]))
    }

    /// The distribution of a draw times `scale`, which may be negative. See [`Affine`].
    ///
    /// # Panics
    /// If `scale` is a number that is 0 or not finite, or does not broadcast with a draw.
    #[doc(alias = "scale")]
    #[track_caller]
    fn scaled(&self, scale: impl Into<Operand<D>>) -> Affine<Self>
    where
        Self: Distribution<D, Kind = Float>,
    {
        Affine::of("scaled", self, transform::Affine::named("scaled", [0.into(), scale.into()]))
    }

    /// The same distribution, once its plain numbers have met a tensor of this device and dtype.
    #[doc(hidden)]
    #[must_use]
    #[track_caller]
    fn meeting(&self, device: &Device, _dtype: DType) -> Self {
        self.to_device(device)
    }

    /// The float type of its results.
    #[doc(hidden)]
    fn dtype(&self) -> DType {
        placement_of(self).1
    }

    /// The same distribution with its half floats counted as `f32`, if it can do that.
    #[doc(hidden)]
    fn upcast(&self) -> Option<Self> {
        None
    }

    /// The draws of `sample_with`, with where they were before they were rounded, if that is known.
    #[doc(hidden)]
    #[track_caller]
    fn sample_unrounded<const E: usize>(&self, key: Key, shape: [usize; E]) -> Operand<E, Self::Kind> {
        Value::<D, E, _>::into_operand(self.sample_with(key, shape))
    }

    /// Whether `log_prob` is known to score a [`Draw`] as it was before it was rounded.
    #[doc(hidden)]
    fn reads_unrounded(&self) -> bool {
        false
    }

    /// The entries that `log_prob` counts, if it leaves any out.
    #[doc(hidden)]
    fn entry_mask(&self) -> Option<Mask<D>> {
        None
    }

    /// `log_prob` of only the entries that `mask` keeps. An event that it would split is NaN, unless the entries
    /// can be scored apart.
    #[doc(hidden)]
    #[track_caller]
    fn masked_log_prob<const E: usize>(
        &self,
        value: Operand<E, Self::Kind>,
        mask: Option<&Mask<E>>,
    ) -> Tensor<E> {
        kept(mask, "log_prob", self.log_prob(value), self.event_rank())
    }

    /// Whether some single values have a mass. If the support is not discrete, the others have a density.
    #[doc(hidden)]
    fn has_atoms(&self) -> bool {
        self.support().is_discrete()
    }

    /// Whether `log_prob` is known to jump inside the support, so that a gradient through the draws misses a term.
    #[doc(hidden)]
    fn has_jumps(&self) -> bool {
        self.has_atoms() && !self.support().is_discrete()
    }

    /// For each entry of `value`, the nearest atom. It must have some.
    #[doc(hidden)]
    fn nearest_atom<const E: usize>(&self, value: &Tensor<E>) -> Atom<E> {
        Atom::within(&self.support().unsqueeze(), value)
    }

    /// The support, before it was widened to reach atoms that lie apart from the density.
    #[doc(hidden)]
    fn density_support(&self) -> Support<D> {
        self.support()
    }

    /// The family of each element, if `family!` declared it, for choosing a closed form at run time.
    #[doc(hidden)]
    fn element_family(&self) -> Option<&dyn std::any::Any> {
        None
    }
}

/// A distribution whose draws are differentiable in its parameters.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::prelude::*;
///
/// let loc = Tensor::<1>::zeros([1], &Device::flex().autodiff()).require_grad();
/// let normal = Normal::new(&loc, 1.0);
/// let slope = |draws: Tensor<1>| loc.grad(&draws.sum().backward()).unwrap().into_scalar::<f32>();
/// assert_eq!(slope(normal.rsample()), 1.0);
/// assert_eq!(slope(normal.rsample_shaped([8])), 8.0);
///
/// let (draw, log_prob) = normal.rsample_and_log_prob();
/// assert!((log_prob - normal.log_prob(draw)).abs().into_scalar::<f32>() < 1e-5);
/// let (draws, _) = normal.rsample_and_log_prob_with(Key::new(7), [8]);
/// assert_eq!(draws.value().into_data(), normal.rsample_with(Key::new(7), [8]).into_data());
/// ```
///
/// A discrete family has no such draws:
///
/// ```compile_fail,E0277
/// # use burn_prob::prelude::*;
/// Poisson::new(3.0).rsample();
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no differentiable draws",
    note = "use `sample` with a score-function gradient, or a relaxed family"
)]
pub trait Reparameterized<const D: usize>: Distribution<D, Kind = Float> {
    /// The draws of [`sample_with`](Distribution::sample_with), with gradients.
    fn rsample_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> Tensor<E>;

    /// One draw with gradients, from the stream that `Device::seed` sets.
    #[track_caller]
    fn rsample(&self /* for a shape, call `rsample_shaped` */) -> Tensor<D> {
        self.rsample_shaped(self.dims())
    }

    /// [`rsample`](Self::rsample), with the whole result's shape given.
    #[track_caller]
    fn rsample_shaped<const E: usize>(&self, shape: [usize; E]) -> Tensor<E> {
        check_rank!(E >= D);
        self.rsample_with(Key::random(&self.device()), shape)
    }

    /// One [`Draw`], and its `log_prob`. Prefer this to two calls: both stay right when the draw underflows or
    /// saturates, and so does any other `log_prob` of it.
    #[track_caller]
    fn rsample_and_log_prob(&self) -> (Draw<D>, Tensor<D>) {
        self.rsample_and_log_prob_with(Key::random(&self.device()), self.dims())
    }

    /// [`rsample_and_log_prob`](Self::rsample_and_log_prob), from `key` and in this shape.
    #[track_caller]
    fn rsample_and_log_prob_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> (Draw<E>, Tensor<E>) {
        check_rank!(E >= D);
        let value = self.rsample_with(key, shape);
        (value.clone().into(), self.log_prob(value))
    }

    /// The [`Draw`] of `rsample_and_log_prob_with` alone.
    #[doc(hidden)]
    #[track_caller]
    fn rsample_unrounded<const E: usize>(&self, key: Key, shape: [usize; E]) -> Operand<E> {
        self.rsample_and_log_prob_with(key, shape).0.into()
    }
}

/// A distribution whose entropy has a closed form.
///
/// ```
/// # use burn_prob::prelude::*;
/// assert_eq!(Exponential::new(1.0).entropy().into_scalar::<f32>(), 1.0);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no entropy in closed form",
    note = "estimate it as the mean of `-d.log_prob(d.sample_shaped(shape))`"
)]
pub trait Entropy<const D: usize>: Distribution<D> {
    /// −E[ln p(X)], in nats.
    fn entropy(&self) -> Tensor<D>;

    /// The entropy of only the entries that `mask` keeps, on the terms of `masked_log_prob`.
    #[doc(hidden)]
    fn masked_entropy(&self, mask: Option<&Mask<D>>) -> Tensor<D> {
        kept(mask, "entropy", self.entropy(), self.event_rank())
    }
}

/// A distribution whose mean and variance have closed forms.
///
/// ```
/// # use burn::prelude::*;
/// # use burn_prob::prelude::*;
/// let gamma = Gamma::new(16.0, 2.0);
/// let parameters = [gamma.mean(), gamma.variance(), gamma.stddev()];
/// assert_eq!(parameters.map(Tensor::into_scalar::<f32>), [8.0, 4.0, 2.0]);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no mean or variance in closed form",
    note = "estimate them from the draws of `sample_shaped`"
)]
pub trait Moments<const D: usize>: Distribution<D> {
    /// E\[X\].
    fn mean(&self) -> Tensor<D>;

    /// E[(X − mean)²].
    fn variance(&self) -> Tensor<D>;

    /// The square root of the variance.
    fn stddev(&self) -> Tensor<D> {
        self.variance().sqrt()
    }
}

/// A distribution whose most likely value has a closed form.
///
/// ```
/// # use burn_prob::prelude::*;
/// assert_eq!(Gamma::new(9.0, 2.0).mode().into_scalar::<f32>(), 4.0);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no mode in closed form",
    note = "take the draw of `sample_shaped` whose `log_prob` is greatest"
)]
pub trait Mode<const D: usize>: Distribution<D> {
    /// Where the density or mass is greatest.
    fn mode(&self) -> Tensor<D, Self::Kind>;
}
