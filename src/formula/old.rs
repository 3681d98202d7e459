//! An operation that takes several formulas in turn.

use super::check;
use super::{Array, Call, Fold, NamedOperand, Operand, Real, Reals, Results, operand::Source, working_dtype};
use crate::backend::{self, portable};
use burn::tensor::{AsIndex, DType, Device, Tensor};
use std::hash::Hash;

/// Between its stages, tensors stay on the device that computes and in the working type. So the
/// portable route copies once each way, and half precision is rounded once.
#[derive(Clone)]
pub struct Stages<const D: usize> {
    function: &'static str,
    shape: [usize; D],
    axes: Vec<usize>,
    dtype: DType,
    working: DType,
    device: Device,
}

impl<const D: usize> Stages<D> {
    /// Checks the arguments, and returns them ready for the first stage. Rows run along all of `dims`.
    #[track_caller]
    pub fn new<const N: usize>(
        function: &'static str,
        arguments: [(&str, Operand<D>); N],
        dims: &[impl AsIndex],
    ) -> (Self, [Operand<D>; N]) {
        Self::checked(function, &arguments, dims).with_ready(arguments)
    }

    /// [`Self::new`], for arguments that may be large integers. The stages are then [widened](Self::widened).
    #[track_caller]
    pub fn for_integers<const N: usize>(
        function: &'static str,
        arguments: [(&str, Operand<D>); N],
        dims: &[impl AsIndex],
    ) -> (Self, [Operand<D>; N]) {
        let stages = Self::checked(function, &arguments, dims);
        let rounds = arguments.iter().any(|(name, operand)| operand.named(name).may_round(stages.working));
        if rounds { stages.widened() } else { stages }.with_ready(arguments)
    }

    #[track_caller]
    fn checked(function: &'static str, arguments: &[(&str, Operand<D>)], dims: &[impl AsIndex]) -> Self {
        let inputs = Vec::from_iter(arguments.iter().map(|(name, operand)| operand.named(name)));
        let (shape, device, dtype) = check::call(&function, &inputs);
        let mut axes = Vec::new();
        for dim in dims {
            let axis = check::axis(&function, *dim, D);
            assert!(!axes.contains(&axis), "{function}: `dims` names axis {axis} twice");
            axes.push(axis);
        }
        Self { axes, ..Self::along_last(function, std::array::from_fn(|axis| shape[axis]), device, dtype) }
    }

    fn with_ready<const N: usize>(self, arguments: [(&str, Operand<D>); N]) -> (Self, [Operand<D>; N]) {
        let ready = arguments.map(|(_, argument)| self.prepare(&argument).expand(self.shape));
        (self, ready)
    }

    /// For arguments that the caller has checked, and whose shapes differ along the last axis. Rows run
    /// along that axis. Each argument goes through [`Self::prepare`].
    pub fn along_last(function: &'static str, shape: [usize; D], device: Device, dtype: DType) -> Self {
        Self { function, shape, axes: vec![D - 1], dtype, working: working_dtype(dtype), device }
    }

    /// With `f64` as the working type, if the device that computes has it.
    #[must_use]
    pub fn widened(self) -> Self {
        if self.worker().supports_dtype(DType::F64) { Self { working: DType::F64, ..self } } else { self }
    }

    /// The type of the results.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// Where the results belong.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The device that computes.
    pub fn worker(&self) -> Device {
        portable::worker(&self.device)
    }

    /// An argument as a tensor that is ready for the first stage, in its own shape.
    pub fn prepare(&self, argument: &Operand<D>) -> Operand<D> {
        argument.to_device(&self.worker()).cast(&self.worker(), self.working)
    }

    /// For an operation that is the same if a row is shifted. Integers that the working type may have rounded
    /// are taken again, from the argument as it was `given`, less the peak of their row.
    pub fn centred(&self, ready: Operand<D>, given: &Operand<D>) -> Operand<D> {
        if given.number().is_some() || !given.named("").may_round(self.working) {
            return ready;
        }
        let [peak] = self.reduce(Fold::Max, [&ready], |x| x);
        let given = given.to_device(&self.worker());
        let shifted = |second_peak: &Operand<D>| {
            let formula = boxed(|[x, peak, second_peak]: [Real; 3]| {
                let [rest, last] = x.rests().expect("it may be rounded");
                (x - peak) + rest - second_peak + last
            });
            let call =
                OldCall::new(&self.function, &[given.named("x"), peak.named(""), second_peak.named("")]);
            Operand::from(call.map_one::<D>(formula)).expand(self.shape)
        };
        // What is left after one shift may still be too large to hold the last digits.
        let [second_peak] = self.reduce(Fold::Max, [&shifted(&0.into())], |x| x);
        shifted(&second_peak)
    }

    /// The axes along which rows run.
    pub fn axes(&self) -> impl Iterator<Item = usize> + '_ {
        self.axes.iter().copied()
    }

    /// The number of elements in a row.
    pub fn length(&self) -> usize {
        self.axes.iter().map(|axis| self.shape[*axis]).product()
    }

    pub fn call(&self, inputs: &[&Operand<D>]) -> OldCall {
        OldCall::new(&self.function, &Vec::from_iter(inputs.iter().map(|input| input.named(""))))
    }

    pub fn map<const N: usize, const M: usize>(
        &self,
        inputs: [&Operand<D>; N],
        formula: impl Fn([Real; N]) -> [Real; M],
    ) -> [Operand<D>; M] {
        operands(self.call(&inputs).map(boxed(formula)))
    }

    /// One result for each row.
    pub fn reduce<const N: usize, const M: usize>(
        &self,
        fold: Fold,
        inputs: [&Operand<D>; N],
        formula: impl Fn([Real; N]) -> [Real; M],
    ) -> [Operand<D>; M] {
        operands(self.call(&inputs).reduce(boxed(formula), self.axes(), fold))
    }

    /// [`Self::map`], for a formula whose structure depends on `options`.
    pub fn map_with<O: OldOptions, const N: usize, const M: usize>(
        &self,
        options: O,
        inputs: [&Operand<D>; N],
        formula: impl Fn(O, [Real; N]) -> [Real; M],
    ) -> [Operand<D>; M] {
        operands(self.call(&inputs).map(boxed_with(options, formula)))
    }

    /// [`Self::reduce`], for a formula whose structure depends on `options`.
    pub fn reduce_with<O: OldOptions, const N: usize, const M: usize>(
        &self,
        fold: Fold,
        options: O,
        inputs: [&Operand<D>; N],
        formula: impl Fn(O, [Real; N]) -> [Real; M],
    ) -> [Operand<D>; M] {
        operands(self.call(&inputs).reduce(boxed_with(options, formula), self.axes(), fold))
    }

    /// Running totals along the only axis, with no gradients. `combine` takes a total and the next
    /// element, must be associative, and must read all of both. An element's first part is a tensor.
    pub fn scan<const M: usize>(
        &self,
        elements: [&Operand<D>; M],
        reverse: bool,
        identity: [f64; M],
        combine: impl Fn([Real; M], [Real; M]) -> [Real; M],
    ) -> [Operand<D>; M] {
        let elements = elements.map(|e| if e.number().is_some() { e.clone() } else { e.expand(self.shape) });
        super::scan(elements.each_ref(), self.axes[0], reverse, identity, combine).map(Operand::from)
    }

    /// Makes the stages of `forward` one autodiff node. It gets `x` with no autodiff, and returns the
    /// result, with the function from the result's gradient to that of `x`.
    pub fn node<P>(&self, x: Operand<D>, forward: impl FnOnce(Operand<D>) -> (Operand<D>, P)) -> Operand<D>
    where
        P: FnOnce(&Self, Operand<D>) -> Operand<D> + Send + 'static,
    {
        let worker = self.worker();
        let x = x.into_tensor(&worker).into_dispatch();
        let (value, pullback) =
            forward(Tensor::<D>::from_dispatch(backend::without_autodiff(x.clone())).into());
        let value = value.into_tensor(&worker).into_dispatch();
        let node = if backend::is_tracked(&x) {
            let stages = self.clone();
            let backward = move |upstream| {
                let gradient = pullback(&stages, Tensor::<D>::from_dispatch(upstream).into());
                vec![gradient.into_tensor(&worker).into_dispatch()]
            };
            backend::attach(value, &[&x], Box::new(backward))
        } else {
            backend::with_autodiff_of(value, &worker)
        };
        Tensor::<D>::from_dispatch(node).into()
    }

    /// A result, on the arguments' device and of their type.
    pub fn finish(&self, result: Operand<D>) -> Tensor<D> {
        result.cast(&self.device, self.dtype).to_device(&self.device).into_tensor(&self.device)
    }
}

pub(super) fn boxed<'a, const N: usize, R: Reals>(formula: impl Fn([Real; N]) -> R + 'a) -> Formula<'a> {
    Formula::new((), move |(), inputs| formula(Reals::from_reals(inputs.to_vec())))
}

pub trait OldOptions: Copy + Eq + Hash + Send + Sync + 'static {}
impl<O: Copy + Eq + Hash + Send + Sync + 'static> OldOptions for O {}

fn boxed_with<'a, O: OldOptions, const N: usize, R: Reals>(
    options: O,
    formula: impl Fn(O, [Real; N]) -> R + 'a,
) -> Formula<'a> {
    Formula::new(options, move |options, inputs| formula(*options, Reals::from_reals(inputs.to_vec())))
}

fn operands<const D: usize, const M: usize>(tensors: Vec<Tensor<D>>) -> [Operand<D>; M] {
    <[Real; M]>::from_tensors(tensors).map(Operand::from)
}

/// To be deleted.
pub struct Formula<'a>(std::any::TypeId, Boxed, Box<dyn Fn(&[Real]) -> Vec<Real> + 'a>);
#[derive(Clone)]
struct Boxed(u64);
impl<'a> Formula<'a> {
    pub fn new<O: super::Options, R: Reals, F: Fn(&O, &[Real]) -> R + 'a>(options: O, body: F) -> Self {
        use std::hash::BuildHasher;
        let hash = std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default().hash_one(&options);
        Self(typeid::of::<F>(), Boxed(hash), Box::new(move |inputs| body(&options, inputs).into_reals()))
    }
}
pub struct OldCall(Option<Call<1>>, Vec<usize>, Device, DType);
impl OldCall {
    #[track_caller]
    pub fn new(function: &dyn std::fmt::Display, inputs: &[NamedOperand]) -> Self {
        let (shape, device, dtype) = check::call(function, inputs);
        let call = inputs
            .iter()
            .fold(Call::new("a formula"), |call, x| call.untyped("", x.source.clone(), x.lost, x.dims));
        Self(Some(call), shape, device, dtype)
    }
    pub fn change(&mut self, change: impl FnOnce(Call<1>) -> Call<1>) {
        self.0 = self.0.take().map(change);
    }
    pub fn push_number(&mut self, number: f64) {
        let dims = vec![1; self.1.len()];
        self.change(|call| call.untyped("", Source::Number(number, None), 0.0, &dims));
    }
    pub fn push_unrounded<const D: usize>(&mut self, draw: &Operand<D>) {
        for part in draw.entry_parts() {
            self.change(|call| call.part(part.source));
        }
    }
    #[allow(dead_code)]
    pub fn shape(&self) -> &[usize] {
        &self.1
    }
    #[allow(dead_code)]
    pub fn device(&self) -> &Device {
        &self.2
    }
    #[allow(dead_code)]
    pub fn dtype(&self) -> DType {
        self.3
    }
    #[track_caller]
    fn go(self, formula: Formula, results: Results, fold: Option<Fold>) -> Vec<Source> {
        self.0.unwrap().old((formula.0, formula.1.0, fold), results, &|_| {
            let count = super::trace::with(|trace| trace.signature.inputs.len());
            let outputs = formula.2(&Vec::from_iter((0..count).map(Real::input)));
            outputs.into_iter().map(|x| fold.map_or(x, |fold| fold.of(x))).collect()
        })
    }
    fn typed<const D: usize>(sources: Vec<Source>) -> Vec<Tensor<D>> {
        sources
            .into_iter()
            .map(|s| match s {
                Source::Tensor(t) => Tensor::from_dispatch(t),
                _ => unreachable!(),
            })
            .collect()
    }
    pub fn map<const D: usize>(self, formula: Formula) -> Vec<Tensor<D>> {
        Self::typed(self.go(formula, Results::ENTRIES, None))
    }
    pub fn map_one<const D: usize>(self, formula: Formula) -> Tensor<D> {
        self.map(formula).remove(0)
    }
    pub fn reduce<const D: usize>(
        mut self,
        formula: Formula,
        axes: impl Iterator<Item = usize>,
        fold: Fold,
    ) -> Vec<Tensor<D>> {
        self.change(|call| call.along(axes));
        Self::typed(self.go(formula, Results::ROWS, Some(fold)))
    }
    pub fn map_wide<const D: usize>(self, formula: Formula, stored: usize) -> Vec<Operand<D>> {
        self.go(formula, Results { per_row: false, stored }, None)
            .into_iter()
            .map(|s| match s {
                Source::Number(number, _) => number.into(),
                Source::Tensor(tensor) => Tensor::<D>::from_dispatch(tensor).into(),
            })
            .collect()
    }
    pub fn map_unrounded<const D: usize>(self, formula: Formula) -> (Operand<D>, Tensor<D>) {
        let Ok([draw, result, parts @ ..]) = <[Operand<D>; 6]>::try_from(self.map_wide(formula, 2)) else {
            unreachable!()
        };
        (draw.with_parts(super::PartsOf::Entries, parts), result.tensor())
    }
}
impl Array {
    pub fn old_call(inputs: &[&Self]) -> OldCall {
        let rank = inputs.iter().map(|input| input.dims.len()).fold(1, usize::max);
        let inputs = Vec::from_iter(
            inputs.iter().map(|input| input.expand(&super::operand::padded(&input.dims, rank))),
        );
        OldCall::new(&"a step", &Vec::from_iter(inputs.iter().map(|input| input.named(""))))
    }
    pub fn results<const M: usize>(call: OldCall, formula: Formula) -> [Self; M] {
        <[Real; M]>::from_tensors(call.map::<1>(formula)).map(Self::from)
    }
}
