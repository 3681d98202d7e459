//! What the wrappers that stand on a distribution function share: a base, numbers of their own, and one float type.
//!
//! They subtract logarithms of the base's probabilities. So half floats are counted as `f32` wherever the base allows
//! it, and only results are rounded.

use super::atom::is_stored_as;
use crate::{
    distribution::{
        Batch, Cdf, Distribution, Expand, Family, InvalidParameter, Member, Support,
        expand::{check_draws, check_expands},
    },
    formula::{
        Call, Method, Operand, Options, Placement, Real, Reals, check, check_rank, upcast, working_dtype,
    },
    transform::placed,
};
use burn::{prelude::*, tensor::DType};

#[derive(Clone, Debug)]
pub struct Wrapped<P, F: Family<N>, const D: usize, const N: usize> {
    pub base: P,
    pub own: Batch<F, D, N>,
    pub dims: [usize; D],
    pub placement: Placement,
}

impl<P: Distribution<D, Kind = Float>, F: Family<N>, const D: usize, const N: usize> Wrapped<P, F, D, N> {
    #[track_caller]
    pub fn new(constructor: &'static str, base: P, family: F, operands: [Operand<D>; N]) -> Self {
        let (method, axes) = (Method(F::NAME, constructor), base.event_rank());
        assert!(axes == 0, "{method}: `base` must be univariate, but its event has rank {axes}");
        let names = family.parameters().map(|(name, _)| name);
        let shapes = names.into_iter().zip(operands.iter().map(Operand::dims));
        let dims =
            check::joint_shape(&method, &Vec::from_iter([("base", base.dims())].into_iter().chain(shapes)));
        let own = Batch::new(constructor, family, operands);
        let (device, dtype) = check::tensors(&method, &own.named());
        let placement = Placement { device: base.device(), dtype: dtype.unwrap_or_else(|| base.dtype()) };
        Self { base, own, dims, placement }.with_tensors(device, dtype)
    }

    /// Once its plain numbers have met tensors on this device, and floats of this type.
    #[track_caller]
    fn with_tensors(&self, device: Option<Device>, dtype: Option<DType>) -> Self {
        match (device, dtype) {
            (Some(device), Some(dtype)) => self.meeting(&device, dtype),
            (Some(device), None) if device != self.placement.device => {
                self.meeting(&device, self.placement.dtype)
            }
            _ => self.clone(),
        }
    }

    /// Ready for these values.
    #[track_caller]
    pub fn beside<const E: usize>(&self, method: &'static str, values: &[Operand<E>]) -> Self {
        let method = Method(F::NAME, method);
        let own = Operand::<D>::from(0).expand(self.dims).unsqueeze::<E>().dims();
        let shapes = values.iter().map(|value| ("value", value.dims()));
        check::joint_shape(&method, &Vec::from_iter([("distribution", own)].into_iter().chain(shapes)));
        let (device, dtype) =
            check::tensors(&method, &Vec::from_iter(values.iter().map(|x| x.named("value"))));
        self.with_tensors(device, dtype)
    }

    #[track_caller]
    pub fn meeting(&self, device: &Device, dtype: DType) -> Self {
        let tracks = self.placement.device.is_autodiff() && self.placement.device == *device;
        let placement =
            Placement { device: if tracks { &self.placement.device } else { device }.clone(), dtype };
        let own = self.own.meeting(device, dtype);
        Self { base: self.base.meeting(device, dtype), own, dims: self.dims, placement }
    }

    pub fn detach(&self) -> Self {
        Self { base: self.base.detach(), own: self.own.with_each(Operand::detach), ..self.clone() }
    }

    pub fn to_device(&self, device: &Device) -> Self {
        let (base, own) = (self.base.to_device(device), self.own.with_each(|own| own.to_device(device)));
        Self { base, own, dims: self.dims, placement: self.placement.to_device(device) }
    }

    #[track_caller]
    pub fn expand<const E: usize>(&self, shape: [usize; E]) -> Wrapped<P::Expanded<E>, F, E, N>
    where
        P: Expand<D>,
    {
        check_expands(F::NAME, self.dims, shape);
        Wrapped {
            base: self.base.expand(shape),
            own: self.own.unsqueeze(),
            dims: shape,
            placement: self.placement.clone(),
        }
    }

    #[track_caller]
    pub fn check_draws<const E: usize>(&self, method: &'static str, shape: [usize; E]) {
        check_draws(Method(F::NAME, method), self.dims, shape);
    }

    /// One of its own numbers, in its shape and type.
    pub fn parameter(&self, position: usize) -> Tensor<D> {
        self.finish(self.float(&self.own.operands[position]))
    }

    pub fn validate(&self) -> Result<(), InvalidParameter> {
        self.base.validate().and_then(|()| self.own.validate())
    }

    pub fn is_half(&self) -> bool {
        self.placement.dtype != working_dtype(self.placement.dtype)
    }

    /// A half float counts as an atom if it is the nearest one, which an `f32` of the same value is not.
    pub fn upcast(&self) -> Option<Self> {
        let has_exact_atoms = !self.base.has_atoms() || matches!(self.base.support(), Support::Integers(..));
        self.upcast_anyway().filter(|_| has_exact_atoms)
    }

    pub fn upcast_anyway(&self) -> Option<Self> {
        let base = self.base.upcast()?;
        let placement = Placement { dtype: working_dtype(self.placement.dtype), ..self.placement.clone() };
        Some(Self { base, own: self.own.with_each(|own| upcast(own.clone())), dims: self.dims, placement })
    }

    /// In the type in which it computes.
    pub fn wide(&self) -> Self {
        self.is_half().then(|| self.upcast()).flatten().unwrap_or_else(|| self.clone())
    }

    /// A number, an integer or a float of any type as a tensor of its own. A draw keeps its parts.
    pub fn float<const E: usize>(&self, x: &Operand<E>) -> Operand<E> {
        let x = if self.is_half() { x.clone() } else { x.in_working_type() };
        x.to_device(&self.placement.device).cast(&self.placement.device, self.placement.dtype)
    }

    /// A result, in its own type and with at least its own shape.
    pub fn finish<const E: usize>(&self, result: impl Into<Operand<E>>) -> Tensor<E> {
        let result = placed(&result.into().rounded(), &(self.placement.device.clone(), self.placement.dtype));
        let own = Operand::<D>::from(0).expand(self.dims).unsqueeze::<E>().dims();
        result
            .expand(check::joint_shape(&F::NAME, &[("distribution", own), ("value", result.dims())]))
            .tensor()
    }

    /// A value for [`Self::wide`]. If it is the half float that is nearest to one of the numbers, it becomes that.
    pub fn snapped<const E: usize>(&self, wide: &Self, value: &Operand<E>) -> Operand<E> {
        let is_float = check::tensors(&F::NAME, &[value.named("value")]).1.is_some();
        if self.placement.dtype == wide.placement.dtype || !is_float {
            return if value.number().is_some() { wide.float(value) } else { value.clone() };
        }
        let [x] = self.own.call("").input("value", value.rounded()).map_wide(0, (), |x, ()| {
            [x[..N]
                .iter()
                .fold(x[N], |value, own| value.with_value(is_stored_as(x[N], *own).select(*own, value)))]
        });
        if value.is_unrounded() { wide.float(value) } else { x }
    }

    /// A formula of its own numbers and of `inputs`, in its own type. Where any of the numbers is invalid, it
    /// gives NaN.
    #[track_caller]
    pub fn apply<const E: usize, const M: usize, O: Copy + Options, R: Reals>(
        &self,
        method: &'static str,
        inputs: [Operand<E>; M],
        options: O,
        formula: impl Fn([Real; N], [Real; M], O) -> R,
    ) -> R::Tensors<E> {
        let call =
            inputs.iter().fold(self.call(method), |call, x| call.input("value", self.float(&x.rounded())));
        call.map_slice((self.own.family, options), move |x, &(family, options)| {
            let own = Member::first(family, x);
            let results = formula(own.parameters, std::array::from_fn(|i| x[N + i]), options).into_reals();
            R::from_reals(results.into_iter().map(|result| result.checked_result(own.is_valid())).collect())
        })
    }

    /// With its own numbers as the first inputs.
    pub fn call<const E: usize>(&self, method: &'static str) -> Call<E> {
        self.own.call(method)
    }
}

/// The methods of `Distribution` that a wrapper leaves to its [`Wrapped`]. One whose values are `unrounded` values of the
/// base leaves two more.
macro_rules! from_wrapped {
    (unrounded) => {
        from_wrapped!();

        fn reads_unrounded(&self) -> bool {
            self.0.base.reads_unrounded()
        }

        fn upcast(&self) -> Option<Self> {
            self.0.upcast().map(Self)
        }
    };
    () => {
        fn dims(&self) -> [usize; D] {
            self.0.dims
        }

        fn device(&self) -> Device {
            self.0.placement.device.clone()
        }

        fn dtype(&self) -> burn::tensor::DType {
            self.0.placement.dtype
        }

        fn detach(&self) -> Self {
            Self(self.0.detach())
        }

        fn to_device(&self, device: &Device) -> Self {
            Self(self.0.to_device(device))
        }

        #[track_caller]
        fn meeting(&self, device: &Device, dtype: burn::tensor::DType) -> Self {
            Self(self.0.meeting(device, dtype))
        }
    };
}

pub(super) use from_wrapped;

macro_rules! expand {
    ($($name:ident)*) => {$(
        impl<P: Cdf<D, Kind = Float> + Expand<D>, const D: usize> Expand<D> for super::$name<P, D> {
            type Expanded<const E: usize> = super::$name<P::Expanded<E>, E>;

            #[track_caller]
            fn expand<const E: usize>(&self, shape: [usize; E]) -> Self::Expanded<E> {
                check_rank!(E >= D);
                super::$name(self.0.expand(shape))
            }
        }
    )*};
}

expand!(Censored Discretized Folded Truncated);
