//! What may stand as an argument: a tensor, a reference to one, a parameter or a number.

use super::{
    advice::TakesNumber,
    check_rank,
    source::{DrawParts, NamedOperand, Source, working_dtype},
};
use crate::backend::{self, AnyTensor};
use burn::{
    backend::TensorMetadata,
    module::Param,
    prelude::*,
    tensor::{DType, kind::Basic},
};
use num_traits::AsPrimitive;
use std::{fmt, marker::PhantomData, sync::Arc};

/// What to do about a shape that is too small for a draw.
pub const WHOLE_SHAPE: &str = "give the whole result's shape, with any new axes first";

/// A plain number of any common type.
///
/// ```
/// # use burn_prob::prelude::*;
/// assert_eq!(Normal::new(3, 0.5f32).mean().into_scalar::<f32>(), 3.0);
/// ```
pub trait Number: Copy + sealed::Sealed {
    /// The nearest `f64`, and what that leaves out of an integer.
    #[doc(hidden)]
    fn split(self) -> [f64; 2];
}

mod sealed {
    pub trait Sealed {}
}

// Other impls cover all of these at once, so a literal's rank is known before its type is.
macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl sealed::Sealed for $type {}
        impl Number for $type {
            fn split(self) -> [f64; 2] {
                let (whole, nearest): (i128, f64) = (self.as_(), self.as_());
                [nearest, (whole - nearest as i128) as f64]
            }
        }
    )*};
}
numbers!(f64, f32, i32, i64, u32, u64, usize);

/// With leading axes of size 1, up to `rank`.
pub fn padded(dims: &[usize], rank: usize) -> Vec<usize> {
    std::iter::repeat_n(1, rank - dims.len()).chain(dims.iter().copied()).collect()
}

/// A tensor of rank `D`, or a number.
///
/// Make one with `.into()` from a `Tensor<D>`, a reference to one, a [`Draw`](crate::Draw), a `&Param` or a number.
/// A number stays a number until it meets a tensor, whose device and dtype it takes. An `Int` or `Bool`
/// tensor also gives a float operand, and is converted as it is read. So is a half float after [`upcast`](super::upcast).
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::formula::Operand;
///
/// let device = Device::flex();
/// let half: Operand<1> = 0.5.into();
/// assert_eq!(half.device(), None);
/// assert_eq!(half.to_device(&device).device(), Some(device.clone()));
/// assert_eq!(half.expand([2, 2]).into_tensor(&device).into_data(), [[0.5f32; 2]; 2].into());
///
/// let device = device.autodiff();
/// let weights: Operand<1> = Tensor::<1>::ones([3], &device).require_grad().into();
/// assert_eq!(weights.unsqueeze::<2>().dims(), [1, 3]);
/// assert!(!weights.detach().into_tensor(&device).is_require_grad());
/// ```
#[derive(Clone)]
pub struct Operand<const D: usize, K: Basic = Float> {
    pub(super) source: Source,
    /// Where a draw was before it was rounded.
    pub(super) parts: Option<Arc<DrawParts>>,
    /// What the `f64` of a plain integer leaves out.
    pub(super) lost: f64,
    dims: [usize; D],
    kind: PhantomData<K>,
}

impl<const D: usize, K: Basic> Operand<D, K> {
    pub(super) fn new(source: Source, dims: [usize; D]) -> Self {
        Self { source, parts: None, lost: 0.0, dims, kind: PhantomData }
    }

    fn retyped<const E: usize, T: Basic>(self, dims: [usize; E]) -> Operand<E, T> {
        Operand { source: self.source, parts: self.parts, lost: self.lost, dims, kind: PhantomData }
    }

    fn with_each(&self, change: impl Fn(&Source) -> Source) -> Self {
        let parts = self.parts.as_ref().map(|parts| parts.with_each(&change));
        Self { parts, lost: self.lost, ..Self::new(change(&self.source), self.dims) }
    }

    fn of_number([number, lost]: [f64; 2]) -> Self {
        Self { lost, ..Self::new(Source::Number(number, None), [1; D]) }
    }

    fn of_tensor<T: Basic>(tensor: Tensor<D, T>) -> Self {
        let dims = tensor.dims();
        Self::new(tensor.into_dispatch().into(), dims)
    }

    /// The same operand, with leading axes of size 1 up to rank `E`.
    pub fn unsqueeze<const E: usize>(&self) -> Operand<E, K> {
        check_rank!(E >= D);
        self.with_rank()
    }

    /// Adds leading axes, or takes away those that were added.
    pub(crate) fn with_rank<const E: usize>(&self) -> Operand<E, K> {
        self.clone().retyped(std::array::from_fn(|i| (i + D).checked_sub(E).map_or(1, |i| self.dims[i])))
    }

    /// The same operand, broadcast to `shape` without a copy.
    ///
    /// # Panics
    /// If an axis, lined up from the right, has neither size 1 nor the size asked for.
    #[track_caller]
    pub fn expand<const E: usize>(&self, shape: [usize; E]) -> Operand<E, K> {
        self.expand_in("expand", "the operand", shape)
    }

    #[track_caller]
    pub(crate) fn expand_in<const E: usize>(
        &self,
        function: impl fmt::Display,
        what: impl fmt::Display,
        shape: [usize; E],
    ) -> Operand<E, K> {
        let padded = self.unsqueeze::<E>();
        assert!(
            padded.dims.iter().zip(shape).all(|(own, wanted)| *own == 1 || *own == wanted),
            "{function}: {what} has shape {:?}, which does not broadcast to {shape:?}: {WHOLE_SHAPE}",
            self.dims,
        );
        padded.retyped(shape)
    }

    /// Its shape. A number has size 1 on every axis.
    pub fn dims(&self) -> [usize; D] {
        self.dims
    }

    /// A tensor's device. A number has none until it is given one by [`to_device`](Self::to_device).
    pub fn device(&self) -> Option<Device> {
        self.source.device()
    }

    /// The same operand, through which no gradient flows.
    #[must_use]
    pub fn detach(&self) -> Self {
        self.with_each(Source::detach)
    }

    /// Moves a tensor. A number will use this device if it meets no tensor.
    #[must_use]
    pub fn to_device(&self, device: &Device) -> Self {
        self.with_each(|source| source.to_device(device))
    }

    /// A tensor of the operand's shape. A number is placed on `device`; a tensor stays where it is.
    pub fn into_tensor(self, device: &Device) -> Tensor<D, K> {
        let tensor = match self.source {
            Source::Number(number, _) => return Tensor::full(self.dims, number, device),
            Source::Tensor(tensor) => Arc::unwrap_or_clone(tensor),
            Source::Upcast(tensor) => backend::cast(Arc::unwrap_or_clone(tensor), DType::F32),
        };
        let (shape, converts) = (tensor.shape(), K::name() == "Float" && !tensor.dtype().is_float());
        let tensor = if converts {
            let float = backend::device_of(&tensor).settings().float_dtype;
            backend::cast(tensor, float.into())
        } else {
            tensor
        };
        let own = padded(&shape, D);
        let tensor = Tensor::<D, K>::from_dispatch(backend::reshape(tensor, &own));
        match own == self.dims {
            true => tensor,
            // Burn's `expand` refuses a size of 0.
            false if self.dims.contains(&0) => Tensor::empty(self.dims, (&tensor.device(), tensor.dtype())),
            false => tensor.expand(self.dims),
        }
    }

    /// As a tensor of this float type, copied only if it is not one already.
    pub(crate) fn cast(&self, device: &Device, dtype: DType) -> Self {
        let tensor = match &self.source {
            Source::Tensor(tensor) | Source::Upcast(tensor) => backend::cast(AnyTensor::clone(tensor), dtype),
            Source::Number(number, _) => Tensor::<1>::full([1], *number, (device, dtype)).into_dispatch(),
        };
        // A draw's tensor must be as near to its parts as its type allows.
        let keeps = |own: DType| own == dtype || own == working_dtype(dtype);
        let parts =
            self.parts.clone().filter(|_| matches!(&self.source, Source::Tensor(own) if keeps(own.dtype())));
        Self { parts, ..Self::new(tensor.into(), self.dims) }
    }

    /// A number that gives results of this device and dtype, if it can. A tensor must have them already.
    #[track_caller]
    pub(crate) fn meeting(&self, family: &str, device: &Device, dtype: DType) -> Self {
        // Only a tensor can carry a dtype. One of half precision would round the number.
        let stays = dtype == device.settings().float_dtype.into() || dtype != working_dtype(dtype);
        match self.source {
            Source::Tensor(_) | Source::Upcast(_) => {
                self.named("").check_meets(family, device, dtype);
                self.clone()
            }
            Source::Number(..) if stays => self.to_device(device),
            Source::Number(..) => self.cast(device, dtype),
        }
    }

    /// The same number or tensor, which the caller knows to be of kind `T`.
    pub(crate) fn with_kind<T: Basic>(self) -> Operand<D, T> {
        let dims = self.dims;
        self.retyped(dims)
    }

    pub(crate) fn number(&self) -> Option<f64> {
        match self.source {
            Source::Number(number, _) => Some(number),
            Source::Tensor(_) | Source::Upcast(_) => None,
        }
    }

    /// As an input of a call, under the name by which messages know it.
    pub(crate) fn named<'a>(&'a self, name: &'a str) -> NamedOperand<'a> {
        NamedOperand { name, source: &self.source, lost: self.lost, dims: &self.dims }
    }
}

impl<const D: usize, K: Basic> fmt::Debug for Operand<D, K> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.source.describe(&self.dims, formatter)
    }
}

#[diagnostic::do_not_recommend]
impl<N: Number, const D: usize> TakesNumber<N> for Operand<D> {
    fn read(number: N) -> [f64; 2] {
        number.split()
    }
}

/// From a [`Number`].
impl<N, const D: usize> From<N> for Operand<D>
where
    Self: TakesNumber<N>,
{
    fn from(number: N) -> Self {
        Self::of_number(Self::read(number))
    }
}

impl<const D: usize, K: Basic> From<Tensor<D, K>> for Operand<D> {
    fn from(tensor: Tensor<D, K>) -> Self {
        Self::of_tensor(tensor)
    }
}

impl<const D: usize, K: Basic> From<&Tensor<D, K>> for Operand<D> {
    fn from(tensor: &Tensor<D, K>) -> Self {
        Self::of_tensor(tensor.clone())
    }
}

/// Reads it with `val()`: a `Param`'s `Deref` would skip a LoRA or other reparameterization.
///
/// An optimizer replaces that tensor at each step, so a second backward pass through the operand panics.
impl<const D: usize> From<&Param<Tensor<D>>> for Operand<D> {
    fn from(parameter: &Param<Tensor<D>>) -> Self {
        Self::of_tensor(backend::for_one_pass(parameter.val()))
    }
}

impl<const D: usize, K: Basic> From<&Operand<D, K>> for Operand<D> {
    fn from(operand: &Operand<D, K>) -> Self {
        operand.clone().with_kind()
    }
}

/// A value given to a distribution of rank `D`. `E` is the tensor's rank, or `D` for a number.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::formula::Value;
///
/// fn dims_of<const E: usize>(value: impl Value<2, E>) -> [usize; E] {
///     value.into_operand().dims()
/// }
/// assert_eq!(dims_of(0.5), [1, 1]);
/// assert_eq!(dims_of(Tensor::<3>::ones([8, 4, 3], &Device::flex())), [8, 4, 3]);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a value of this distribution",
    note = "pass a `{K}` tensor, a reference to one, or a number",
    note = "counts and 0/1 labels need `.float()`, and the numbers of classes need `.int()`"
)]
pub trait Value<const D: usize, const E: usize, K: Basic = Float> {
    /// The value as an input of a formula.
    fn into_operand(self) -> Operand<E, K>;
}

#[diagnostic::do_not_recommend]
impl<N: Number, const D: usize, K: Basic> Value<D, D, K> for N {
    fn into_operand(self) -> Operand<D, K> {
        Operand::of_number(self.split())
    }
}

impl<const D: usize, const E: usize, K: Basic> Value<D, E, K> for Operand<E, K> {
    fn into_operand(self) -> Self {
        self
    }
}

impl<const D: usize, const E: usize, K: Basic> Value<D, E, K> for Tensor<E, K> {
    fn into_operand(self) -> Operand<E, K> {
        Operand::of_tensor(self)
    }
}

impl<const D: usize, const E: usize, K: Basic> Value<D, E, K> for &Tensor<E, K> {
    fn into_operand(self) -> Operand<E, K> {
        Operand::of_tensor(self.clone())
    }
}

impl<const D: usize, const E: usize> Value<D, E> for &Param<Tensor<E>> {
    fn into_operand(self) -> Operand<E> {
        self.into()
    }
}
