//! The one way to run a formula.

use super::{
    Method, Operand, Options, Real, Reals,
    advice::Closure,
    arguments::{Arguments, CallInput},
    cache, execution,
    plan::Plan,
    source::Source,
};
use crate::backend::AnyTensor;
use burn::{Tensor, tensor::AsIndex};
use std::{fmt, sync::Arc};

/// One run of a formula on tensors of rank `D`. It is one autodiff node for each result.
///
/// Add the inputs, in the order in which the formula takes them. Axes of size 1 broadcast. If the formula reads its
/// [`row`](super::row), say which axes a row runs [`along`](Self::along). Then ask for a result for each element with
/// [`map`](Self::map), or for each row with [`reduce`](Self::reduce).
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::formula::{Call, row};
///
/// let x = Tensor::<2>::from_floats([[1.0, 3.0], [10.0, 30.0]], &Device::flex());
/// let rows = || Call::new("spread").input("x", &x).along([-1]);
/// let centred = rows().map(|[x]| x - row::sum(x) / row::length());
/// assert_eq!(centred.into_data(), [[-1.0f32, 1.0], [-10.0, 10.0]].into());
///
/// let range = rows().reduce(|[x]| row::max(x) + row::max(-x));
/// assert_eq!(range.into_data(), [[2.0f32], [20.0]].into());
/// ```
///
/// The results have the tensors' device and float type; with numbers alone, the default ones. Half floats are
/// converted as they are read, and rounded once, as the results are written.
#[must_use = "a call does nothing until `map` or `reduce`"]
pub struct Call<const D: usize>(pub(super) Arguments);

impl<const D: usize> Call<D> {
    /// A call with no inputs yet. Messages about it begin with the name of the `function`.
    pub fn new(function: &'static str) -> Self {
        Self::of(Method(function, ""))
    }

    pub(crate) fn of(function: Method) -> Self {
        Self(Arguments { function, ..Arguments::default() })
    }

    /// Adds a tensor or a number, which messages will know by this `name`.
    pub fn input(self, name: &'static str, input: impl Into<Operand<D>>) -> Self {
        let input = input.into();
        let dims = input.dims();
        self.untyped(name, input.source, input.lost, &dims)
    }

    /// Adds several inputs, which messages will know by their positions.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::formula::Call;
    /// let [x, y] = [2.0, 3.0].map(|value| Tensor::<1>::full([1], value, &Device::flex()));
    /// assert_eq!(Call::new("product").inputs([x, y]).map(|[x, y]| x * y).into_scalar::<f32>(), 6.0);
    /// ```
    pub fn inputs(self, inputs: impl IntoIterator<Item = impl Into<Operand<D>>>) -> Self {
        inputs.into_iter().fold(self, |call, input| call.input("", input))
    }

    /// Makes a row of the elements that differ only along these axes. A negative one counts from the end.
    pub fn along(mut self, dims: impl IntoIterator<Item = impl AsIndex>) -> Self {
        self.0.dims = Some(dims.into_iter().map(|dim| dim.as_index()).collect());
        self
    }

    /// The formula's result for each element. A formula that returns an array gives an array of tensors.
    ///
    /// # Panics
    /// If the formula takes another number of inputs, if their shapes, float types or devices do not match, or if an
    /// axis is missing or named twice. Also if the call passes a limit: rank 8, 2³¹ − 1 elements, and for one element in
    /// one pass, 20,000 steps or 30,000 loop iterations.
    #[track_caller]
    pub fn map<const N: usize, R: Reals, F: Fn([Real; N]) -> R>(self, formula: F) -> R::Tensors<D> {
        let () = Closure::<F>::CAPTURES_NOTHING;
        self.run((), |inputs, ()| formula(inputs))
    }

    /// [`map`](Self::map), for a formula whose structure depends on [`Options`].
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::formula::{Call, row};
    /// let x = Tensor::<1>::from_floats([1.0, 2.0], &Device::flex());
    /// let call = || Call::new("cubes").input("x", &x).along([0]);
    /// assert_eq!(call().map_with(3, |[x], power| x.powi(*power)).into_data(), [1.0f32, 8.0].into());
    /// assert_eq!(call().reduce_with(3, |[x], power| row::sum(x.powi(*power))).into_scalar::<f32>(), 9.0);
    /// ```
    #[track_caller]
    pub fn map_with<const N: usize, O: Options, R: Reals, F: Fn([Real; N], &O) -> R>(
        self,
        options: O,
        formula: F,
    ) -> R::Tensors<D> {
        let () = Closure::<F>::CAPTURES_NOTHING;
        self.run(options, formula)
    }

    /// The formula's result for each row. The axes of a row keep size 1.
    ///
    /// # Panics
    /// As [`map`](Self::map) does, and if the result reads an input that varies along the row, other than through a fold.
    #[track_caller]
    pub fn reduce<const N: usize, R: Reals, F: Fn([Real; N]) -> R>(self, formula: F) -> R::Tensors<D> {
        let () = Closure::<F>::CAPTURES_NOTHING;
        self.per_row(true).run((), |inputs, ()| formula(inputs))
    }

    /// [`reduce`](Self::reduce), with options as in [`map_with`](Self::map_with).
    #[track_caller]
    pub fn reduce_with<const N: usize, O: Options, R: Reals, F: Fn([Real; N], &O) -> R>(
        self,
        options: O,
        formula: F,
    ) -> R::Tensors<D> {
        let () = Closure::<F>::CAPTURES_NOTHING;
        self.per_row(true).run(options, formula)
    }

    /// Computes in `f64`, if the device has it and an input may be an integer that the working type does not hold.
    pub(crate) fn for_integers(mut self) -> Self {
        self.0.widens = true;
        self
    }

    /// Whether the results are for each row, as those of [`reduce`](Self::reduce) are.
    pub(crate) fn per_row(mut self, holds: bool) -> Self {
        self.0.results.all_per_row = holds;
        self
    }

    /// Makes this one output a result for each row, beside others for each element.
    pub(crate) fn with_row_output(mut self, output: usize) -> Self {
        self.0.results.one_per_row = Some(output);
        self
    }

    /// [`map_with`](Self::map_with), for generic code, which cannot write the number of inputs in a type.
    #[track_caller]
    pub(crate) fn map_slice<O: Options, R: Reals, F: Fn(&[Real], &O) -> R>(
        self,
        options: O,
        formula: F,
    ) -> R::Tensors<D> {
        let () = Closure::<F>::CAPTURES_NOTHING;
        self.tensors(options, formula)
    }

    /// The first `stored` results are tensors of the call's type. The others are of the working type, or are numbers if
    /// they are constant.
    #[track_caller]
    pub(crate) fn map_wide<const M: usize, O: Options, F: Fn(&[Real], &O) -> [Real; M]>(
        mut self,
        stored: usize,
        options: O,
        formula: F,
    ) -> [Operand<D>; M] {
        let () = Closure::<F>::CAPTURES_NOTHING;
        self.0.results.wide_from = Some(stored);
        let mut results = self.sources(options, formula).into_iter();
        std::array::from_fn(|_| match results.next().expect("the formula has these outputs") {
            Source::Number(number, _) => number.into(),
            Source::Tensor(tensor) | Source::Upcast(tensor) => {
                Tensor::<D>::from_dispatch(Arc::unwrap_or_clone(tensor)).into()
            }
        })
    }

    pub(super) fn untyped(mut self, name: &'static str, source: Source, lost: f64, dims: &[usize]) -> Self {
        self.0.inputs.push(CallInput { name, source, lost, dims: dims.into(), is_part: false });
        self
    }

    /// Adds a part of the draw that was added last. Its float type may be the working one.
    pub(super) fn part(self, source: Source) -> Self {
        let mut call = self.untyped("", source, 0.0, &[]);
        call.0.inputs.last_mut().expect("added just above").is_part = true;
        call
    }

    pub(crate) fn with_key(mut self, host: u64, device: Option<AnyTensor>) -> Self {
        self.0.key = Some((host, device.map(Arc::new)));
        self
    }

    /// The caller has checked that the user's closure captures nothing. A second check would repeat the error.
    #[track_caller]
    pub(super) fn run<const N: usize, O: Options, R: Reals>(
        self,
        options: O,
        formula: impl Fn([Real; N], &O) -> R,
    ) -> R::Tensors<D> {
        self.0.check_count(N);
        self.tensors(options, |inputs, options| formula(std::array::from_fn(|i| inputs[i]), options))
    }

    #[track_caller]
    fn tensors<O: Options, R: Reals>(self, options: O, formula: impl Fn(&[Real], &O) -> R) -> R::Tensors<D> {
        let tensor = |source| match source {
            Source::Tensor(tensor) => Tensor::from_dispatch(Arc::unwrap_or_clone(tensor)),
            _ => unreachable!("a stored result is a tensor"),
        };
        R::from_tensors(self.sources(options, formula).into_iter().map(tensor))
    }

    #[track_caller]
    fn sources<O: Options, R: Reals>(
        mut self,
        options: O,
        formula: impl Fn(&[Real], &O) -> R,
    ) -> Vec<Source> {
        let (call, signature) = self.0.check();
        let plan = cache::get(formula, options, signature, &|signature, tracer| {
            Plan::new(call.function, signature, tracer)
        });
        execution::forward(call, &self.0, plan)
    }
}

impl<const D: usize> fmt::Debug for Call<D> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Call({}, {} inputs)", self.0.function, self.0.inputs.len())
    }
}
