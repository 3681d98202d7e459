//! Operands whose rank is known only at run time. A batch of matrices has one axis more than its batch
//! of vectors, and a type cannot say `D + 1`.

use super::{Call, NamedOperand, Operand, Placement, Real, operand::padded, row, source::Source};
use crate::backend::{self, AnyTensor, portable};
use burn::{
    backend::TensorMetadata,
    prelude::*,
    tensor::{DType, kind::Basic},
};
use std::fmt;

/// A tensor or a number. Axes line up from the right, and those that one lacks count as size 1.
#[derive(Clone)]
pub struct Array {
    pub(super) source: Source,
    pub(super) dims: Vec<usize>,
}

impl From<&Array> for Array {
    fn from(array: &Array) -> Self {
        array.clone()
    }
}

impl<const D: usize> From<&Operand<D>> for Array {
    fn from(operand: &Operand<D>) -> Self {
        Self { source: operand.source.clone(), dims: operand.dims().into() }
    }
}

impl<const D: usize> Operand<D> {
    /// The shape and the values as they are stored, before any broadcast. This waits for the device.
    pub(crate) fn stored(&self, device: &Device, dtype: DType) -> (Vec<usize>, Vec<f64>) {
        let stored = Array::from(AnyTensor::clone(
            self.cast(device, dtype).source.tensor().expect("a cast gives one"),
        ));
        (stored.dims().into(), stored.read())
    }
}

impl From<AnyTensor> for Array {
    fn from(tensor: AnyTensor) -> Self {
        Self { dims: tensor.shape().to_vec(), source: tensor.into() }
    }
}

impl<const D: usize, K: Basic> From<Tensor<D, K>> for Array {
    fn from(tensor: Tensor<D, K>) -> Self {
        tensor.into_dispatch().into()
    }
}

impl From<f64> for Array {
    fn from(number: f64) -> Self {
        Self { source: Source::Number(number, None), dims: Vec::new() }
    }
}

impl fmt::Debug for Array {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.source.describe(&self.dims, formatter)
    }
}

impl Array {
    pub fn dims(&self) -> &[usize] {
        &self.dims
    }

    /// Along the last axis.
    pub fn length(&self) -> usize {
        self.dims.last().copied().unwrap_or(1)
    }

    /// As an input of a call, under the name by which messages know it.
    pub fn named<'a>(&'a self, name: &'a str) -> NamedOperand<'a> {
        NamedOperand { name, source: &self.source, lost: 0.0, dims: &self.dims }
    }

    /// The shape that two give together, if they broadcast.
    pub fn broadcast(first: &[usize], second: &[usize]) -> Option<Vec<usize>> {
        let rank = first.len().max(second.len());
        let sizes = padded(first, rank).into_iter().zip(padded(second, rank));
        sizes.map(|(a, b)| if a == 1 { Some(b) } else { (b == 1 || a == b).then_some(a) }).collect()
    }

    /// Without a copy. The caller has checked that it broadcasts to `dims`.
    pub fn expand(&self, dims: &[usize]) -> Self {
        Self { source: self.source.clone(), dims: dims.into() }
    }

    pub fn detach(&self) -> Self {
        Self { source: self.source.detach(), dims: self.dims.clone() }
    }

    pub fn to_device(&self, device: &Device) -> Self {
        Self { source: self.source.to_device(device), dims: self.dims.clone() }
    }

    pub fn is_tracked(&self) -> bool {
        self.source.tracked().is_some()
    }

    /// A tensor of exactly its shape. It must have [entered](Placement::enter), or come from one that has.
    pub fn tensor(&self) -> AnyTensor {
        match &self.source {
            Source::Tensor(tensor)
                if tensor.shape().num_elements() == self.dims.iter().product::<usize>() =>
            {
                backend::reshape(AnyTensor::clone(tensor), &self.dims)
            }
            _ => Self::map([self], |[x]| x).tensor(),
        }
    }

    /// As an operand, which must have at least as many axes.
    pub fn operand<const D: usize>(&self) -> Operand<D> {
        let dims = padded(&self.dims, D);
        Operand::new(self.source.clone(), std::array::from_fn(|axis| dims[axis]))
    }

    pub fn reshape(&self, dims: &[usize]) -> Self {
        backend::reshape(self.tensor(), dims).into()
    }

    /// Its elements in row-major order. This waits for the device.
    pub fn read(&self) -> Vec<f64> {
        let flat = self.detach().reshape(&[self.dims.iter().product()]);
        let data = Tensor::<1>::from_dispatch(flat.tensor()).into_data();
        // `iter` is a call through a pointer for each element.
        data.as_slice::<f32>()
            .map_or_else(|_| data.iter().collect(), |all| all.iter().map(|x| f64::from(*x)).collect())
    }

    /// Burn keeps a rank in the type alone, so the results have the arrays' rank, whatever their type says. Only a
    /// limit can fail here, since the arguments have been checked.
    pub fn call(inputs: &[&Self]) -> Call<1> {
        let rank = inputs.iter().map(|input| input.dims.len()).fold(1, usize::max);
        let call = Call::new("a step of a matrix operation");
        inputs
            .iter()
            .fold(call, |call, input| call.untyped("", input.source.clone(), 0.0, &padded(&input.dims, rank)))
    }

    #[track_caller]
    pub fn map<const N: usize>(inputs: [&Self; N], formula: impl Fn([Real; N]) -> Real) -> Self {
        Self::call(&inputs).map(formula).into()
    }

    /// A result for each row of the last `axes` axes, which keep size 1.
    #[track_caller]
    pub fn reduce<const N: usize>(
        axes: usize,
        inputs: [&Self; N],
        formula: impl Fn([Real; N]) -> Real,
    ) -> Self {
        Self::call(&inputs).along(-(axes as isize)..0).reduce(formula).into()
    }

    /// [`Self::reduce`], for the sum of a `term`.
    #[track_caller]
    pub fn sum<const N: usize>(axes: usize, inputs: [&Self; N], term: impl Fn([Real; N]) -> Real) -> Self {
        Self::reduce(axes, inputs, move |inputs| row::sum(term(inputs)))
    }

    pub fn plus(&self, other: &Self) -> Self {
        Self::map([self, other], |[a, b]| a + b)
    }

    pub fn minus(&self, other: &Self) -> Self {
        Self::map([self, other], |[a, b]| a - b)
    }

    /// Adds up the axes along which `dims` was broadcast to its shape.
    pub fn sum_to(&self, dims: &[usize]) -> Self {
        let own = padded(dims, self.dims.len());
        if own == self.dims {
            return self.reshape(dims);
        }
        let axes = (0..own.len()).filter(|axis| own[*axis] != self.dims[*axis]);
        Self::from(Self::call(&[self]).along(axes).reduce(|[x]| row::sum(x))).reshape(dims)
    }

    /// With no autodiff, as a pullback must give it.
    pub fn plain(&self) -> Self {
        backend::without_autodiff(self.tensor()).into()
    }

    /// Makes a plain value one autodiff node, for work that is no formula. `pullback` takes its gradient and which of
    /// the `parents` are tracked, and gives the gradients of those.
    pub fn with_pullback<G: IntoIterator<Item = Option<Self>>>(
        &self,
        parents: &[&Self],
        pullback: impl FnOnce(Self, &[bool]) -> G + Send + 'static,
    ) -> Self {
        let parents = Vec::from_iter(parents.iter().map(|parent| parent.tensor()));
        let wanted = Vec::from_iter(parents.iter().map(backend::is_tracked));
        if !wanted.contains(&true) {
            let device = parents.iter().map(backend::device_of).find(Device::is_autodiff);
            return device
                .map_or(self.clone(), |device| backend::with_autodiff_of(self.tensor(), &device).into());
        }
        let backward = move |upstream| {
            pullback(Self::from(upstream), &wanted)
                .into_iter()
                .flatten()
                .map(|gradient| gradient.tensor())
                .collect()
        };
        let tracked = parents.iter().filter(|parent| backend::is_tracked(parent));
        backend::attach(self.tensor(), tracked, Box::new(backward)).into()
    }
}

impl Placement {
    /// An argument as a tensor that is ready for the first call.
    pub fn enter(&self, array: impl Into<Array>) -> Array {
        let array = array.into();
        let entered = self.enter_operand(&Operand::<1>::new(array.source, [1]));
        Array { source: entered.source, dims: array.dims }
    }

    /// A result, on the arguments' device and of their type. Any axes beyond `D` have size 1.
    pub fn finish<const D: usize>(&self, result: impl Into<Array>) -> Tensor<D> {
        let result = result.into();
        let dims = padded(&result.dims, result.dims.len().max(D));
        let tensor = backend::cast(backend::reshape(result.tensor(), &dims[dims.len() - D..]), self.dtype);
        Tensor::from_dispatch(portable::to_device(tensor, &self.device))
    }
}
