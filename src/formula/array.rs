//! Operands whose rank is known only at run time. A batch of matrices has one axis more than its batch
//! of vectors, and a type cannot say `D + 1`.

use super::check;
use super::{
    Fold, Formula, NamedOperand, OldCall, Operand, Real, Reals,
    operand::{Source, padded},
    stages::boxed,
    working_dtype,
};
use crate::backend::{self, AnyTensor, portable};
use burn::{
    backend::TensorMetadata,
    prelude::*,
    tensor::{DType, kind::Basic},
};
use std::fmt::{self, Display};

/// How messages name a stage. Only a limit can fail there, since the arguments have been checked.
const STAGE: &str = "a stage of a matrix operation";

/// A tensor or a number. Axes line up from the right, and those that one lacks count as size 1.
#[derive(Clone)]
pub struct Array {
    source: Source,
    dims: Vec<usize>,
}

impl<const D: usize> From<&Operand<D>> for Array {
    fn from(operand: &Operand<D>) -> Self {
        Self { source: operand.source.clone(), dims: operand.dims().into() }
    }
}

impl From<AnyTensor> for Array {
    fn from(tensor: AnyTensor) -> Self {
        Self { dims: tensor.shape().to_vec(), source: Source::Tensor(tensor) }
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
        match &self.source {
            Source::Number(number, _) => write!(formatter, "{number:?} in shape {:?}", self.dims),
            Source::Tensor(tensor) => write!(formatter, "Tensor({:?}, {:?})", self.dims, tensor.dtype()),
        }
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
        matches!(&self.source, Source::Tensor(tensor) if backend::is_tracked(tensor))
    }

    /// A tensor of exactly its shape. It must have [entered](Placement::enter), or come from one that has.
    pub fn tensor(&self) -> AnyTensor {
        match &self.source {
            Source::Tensor(tensor)
                if tensor.shape().num_elements() == self.dims.iter().product::<usize>() =>
            {
                backend::reshape(tensor.clone(), &self.dims)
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
        Tensor::<1>::from_dispatch(flat.tensor()).into_data().iter().collect()
    }

    #[track_caller]
    pub fn call(inputs: &[&Self]) -> OldCall<'static> {
        let rank = inputs.iter().map(|input| input.dims.len()).fold(1, usize::max);
        let inputs = Vec::from_iter(inputs.iter().map(|input| input.expand(&padded(&input.dims, rank))));
        OldCall::new(&STAGE, &Vec::from_iter(inputs.iter().map(|input| input.named(""))))
    }

    /// The results of [`Self::call`] under `formula`.
    pub fn results<const M: usize>(call: OldCall, formula: Formula) -> [Self; M] {
        // Burn keeps a rank in the type alone, so any will do on the way.
        <[Real; M]>::from_tensors(call.map::<1>(formula)).map(Self::from)
    }

    #[track_caller]
    pub fn map<const N: usize>(inputs: [&Self; N], formula: impl Fn([Real; N]) -> Real) -> Self {
        Self::call(&inputs).map_one::<1>(boxed(formula)).into()
    }

    /// Along the last `axes` axes, which keep size 1.
    #[track_caller]
    pub fn reduce<const N: usize>(
        fold: Fold,
        axes: usize,
        inputs: [&Self; N],
        formula: impl Fn([Real; N]) -> Real,
    ) -> Self {
        let call = Self::call(&inputs);
        let rank = call.shape().len();
        call.reduce::<1>(boxed(formula), rank - axes..rank, fold).remove(0).into()
    }

    /// Adds up the axes along which `dims` was broadcast to its shape.
    pub fn sum_to(&self, dims: &[usize]) -> Self {
        let own = padded(dims, self.dims.len());
        if own == self.dims {
            return self.reshape(dims);
        }
        let axes = (0..own.len()).filter(|axis| own[*axis] != self.dims[*axis]);
        Self::from(Self::call(&[self]).reduce::<1>(boxed(|[x]| x), axes, Fold::Sum).remove(0)).reshape(dims)
    }
}

/// Where an operation's results belong. Between its stages, arrays stay on the device that computes and
/// in the working type. So the portable route copies once each way, and half precision is rounded once.
#[derive(Clone, Debug)]
pub struct Placement {
    pub device: Device,
    pub dtype: DType,
}

impl Placement {
    /// Checks that the inputs share a device and a dtype, and that each is within the limits.
    #[track_caller]
    pub fn of(function: &dyn Display, inputs: &[NamedOperand]) -> Self {
        let (device, dtype) = check::placement(function, inputs);
        let placement = Self { device, dtype };
        for input in inputs {
            placement.check(function, input.dims);
        }
        placement
    }

    /// Panics if a tensor of this shape would be past a limit.
    #[track_caller]
    pub fn check(&self, function: &dyn Display, dims: &[usize]) {
        check::limits(function, dims, &self.device, self.dtype);
    }

    /// Where the same arguments are once they have been moved. They keep their autodiff settings.
    pub fn to_device(&self, device: &Device) -> Self {
        Self { device: device.clone().with_autodiff_context_from(&self.device), dtype: self.dtype }
    }

    /// An argument as a tensor that is ready for the first stage.
    pub fn enter(&self, array: impl Into<Array>) -> Array {
        let (array, worker, dtype) =
            (array.into(), portable::worker(&self.device), working_dtype(self.dtype));
        let tensor = match array.source {
            Source::Number(number, _) => Tensor::<1>::full([1], number, (&worker, dtype)).into_dispatch(),
            Source::Tensor(tensor) => backend::cast(portable::to_device(tensor, &worker), dtype),
        };
        Array { source: Source::Tensor(tensor), dims: array.dims }
    }

    /// A result, on the arguments' device and of their type. Any axes beyond `D` have size 1.
    pub fn finish<const D: usize>(&self, result: &Array) -> Tensor<D> {
        let dims = padded(&result.dims, result.dims.len().max(D));
        let tensor = backend::cast(backend::reshape(result.tensor(), &dims[dims.len() - D..]), self.dtype);
        Tensor::from_dispatch(portable::to_device(tensor, &self.device))
    }
}
