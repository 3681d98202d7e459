//! A formula combined along axes. Nothing of the inputs' size is stored: the backward pass
//! recomputes the partials from the inputs and from a few numbers for each row.

use super::{Formula, OldCall, Operand, Real, Reals, advice::Closure, cache, call::Traced, working_dtype};
use crate::{
    backend::{AnyTensor, Argument, Combine, Launch},
    program::{Id, Program},
};
use burn::{
    Tensor,
    tensor::{AsIndex, DType},
};
use std::{hash::Hash, sync::Arc};

/// How [`reduce`] combines a row. A row that holds a NaN gives NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Fold {
    /// Σ xᵢ, added in blocks so that long rows keep their digits. An empty row gives 0.
    Sum,
    /// The greatest xᵢ. Ties share the gradient. A row that is empty or all −∞ gives −∞, with
    /// gradient 0.
    Max,
    /// ln Σ exp xᵢ, without overflow. A row that is empty or all −∞ gives −∞, with gradient 0.
    LogSumExp,
}

/// Applies `formula` to each element as [`map`](super::map) does, and combines the results along
/// `dim`, which keeps size 1. A negative `dim` counts from the end.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::formula::{self, Fold};
///
/// let x = Tensor::<2>::from_floats([[3.0, 4.0], [5.0, 12.0]], &Device::flex());
/// let squares = formula::reduce(|[x]| x * x, [x.into()], -1, Fold::Sum);
/// assert_eq!(squares.into_data(), [[25.0f32], [169.0]].into());
/// ```
///
/// # Panics
/// As [`map`](super::map) does, and if there is no axis `dim`.
#[track_caller]
pub fn reduce<const D: usize, const N: usize, R: Reals, F: Fn([Real; N]) -> R>(
    formula: F,
    inputs: [Operand<D>; N],
    dim: impl AsIndex,
    fold: Fold,
) -> R::Tensors<D> {
    let () = Closure::<F>::CAPTURES_NOTHING;
    run(move |inputs, ()| formula(inputs), inputs, dim, fold, ())
}

/// [`reduce`], for a formula whose structure depends on `options`, as in [`map_with`](super::map_with).
///
/// ```
/// # use burn::prelude::*;
/// # use burn_prob::formula::{self, Fold};
/// let x = Tensor::<1>::from_floats([1.0, -3.0], &Device::flex());
/// let greatest = formula::reduce_with(|[x], power| x.powi(*power), [x.into()], 0, Fold::Max, 2);
/// assert_eq!(greatest.into_scalar::<f32>(), 9.0);
/// ```
#[track_caller]
pub fn reduce_with<const D: usize, const N: usize, O, R: Reals, F: Fn([Real; N], &O) -> R>(
    formula: F,
    inputs: [Operand<D>; N],
    dim: impl AsIndex,
    fold: Fold,
    options: O,
) -> R::Tensors<D>
where
    O: Hash + Eq + Send + Sync + 'static,
{
    let () = Closure::<F>::CAPTURES_NOTHING;
    run(formula, inputs, dim, fold, options)
}

#[track_caller]
fn run<const D: usize, const N: usize, O: Hash + Eq + Send + Sync + 'static, R: Reals>(
    formula: impl Fn([Real; N], &O) -> R,
    inputs: [Operand<D>; N],
    dim: impl AsIndex,
    fold: Fold,
    options: O,
) -> R::Tensors<D> {
    let call = OldCall::of_user(&"formula::reduce", &inputs);
    let axis = call.axis(dim);
    let formula = Formula::known_to_capture_nothing(options, move |options, inputs| {
        formula(Reals::from_reals(inputs.to_vec()), options)
    });
    R::from_tensors(call.reduce(formula, axis..axis + 1, fold))
}

/// The inputs that follow the formula's own. A row's *peak* is its greatest value, its *ties* count
/// the elements at the peak, and its *rest* adds up the weights of the others.
const ROW_INPUTS: usize = 4;

/// Every pass is a selection from one program, so all of them compute the same bits for an element.
struct Compiled {
    program: Arc<Program>,
    outputs: Vec<Output>,
}

/// Positions among the program's outputs.
struct Output {
    value: usize,
    ties_and_rest: [usize; 2],
    /// The result, from the row's numbers alone.
    result: usize,
    gradients: Vec<(usize, usize)>,
}

impl Output {
    fn new(traced: &Traced, fold: Fold, row: &[Id], outputs: &mut Vec<Id>) -> Self {
        let [peak, ties, rest, upstream] = std::array::from_fn(|i| Real::plain(row[i]));
        let value = Real::plain(traced.value);
        let at_peak = value.equal(peak);
        let (other, result) = match fold {
            Fold::LogSumExp => ((value - peak).exp(), peak + (rest + (ties - 1.0)).ln_1p()),
            Fold::Sum | Fold::Max => (0.0.into(), peak),
        };
        let (weight, tie, other) = match fold {
            Fold::Sum => (upstream, 0.0.into(), 0.0.into()),
            Fold::Max | Fold::LogSumExp => {
                let share =
                    peak.equal(f64::NEG_INFINITY).select(0.0, at_peak.select(1.0, other) / (ties + rest));
                (upstream.mul_or_zero(share), at_peak.select(1.0, 0.0), at_peak.select(0.0, other))
            }
        };
        let mut add = |output: Real| {
            outputs.push(output.id());
            outputs.len() - 1
        };
        Self {
            value: add(value),
            ties_and_rest: [add(tie), add(other)],
            result: add(result),
            gradients: traced
                .partials
                .iter()
                .map(|(input, id)| (*input, add(weight.mul_or_zero(Real::plain(*id)))))
                .collect(),
        }
    }
}

/// One reduction while it runs.
struct Passes<'a> {
    call: &'a OldCall<'a>,
    program: &'a Arc<Program>,
    axes: u32,
}

impl Passes<'_> {
    /// The call's inputs, then as many of the row's numbers as are known, then the next tensor.
    fn arguments(&self, row: &[AnyTensor]) -> (Vec<Argument>, Vec<AnyTensor>) {
        let (mut arguments, mut tensors) = (self.call.arguments.clone(), self.call.plain_tensors());
        for position in 0..ROW_INPUTS - 1 {
            arguments.push(if position < row.len() {
                Argument::Tensor(tensors.len())
            } else {
                Argument::Number(0.0)
            });
            tensors.extend(row.get(position).cloned());
        }
        arguments.push(Argument::Tensor(tensors.len()));
        (arguments, tensors)
    }

    /// With nothing to `combine`, it runs once for each row.
    fn run(
        &self,
        outputs: &[usize],
        row: &[AnyTensor],
        combine: Option<Combine>,
        dtype: DType,
    ) -> Vec<AnyTensor> {
        let (mut arguments, tensors) = self.arguments(row);
        arguments.splice(arguments.len() - 1.., [Argument::Number(0.0)]);
        let mut launch = Launch {
            program: self.program.select(outputs),
            shape: self.call.shape.clone(),
            arguments,
            outputs: vec![dtype; outputs.len()],
            fold: Some((combine.unwrap_or(Combine::Sum), self.axes)),
            sweep: None,
        };
        if combine.is_none() {
            (launch.shape, launch.fold) = (launch.output_shape(), None);
        }
        self.call.launch(launch, tensors)
    }

    fn finish<const D: usize>(&self, output: &Output, result: AnyTensor, row: &[AnyTensor]) -> Tensor<D> {
        self.call.finish(result, &output.gradients, || {
            let (arguments, tensors) = self.arguments(row);
            (self.program.clone(), arguments, tensors)
        })
    }

    fn about_peak<const D: usize>(&self, output: &Output, fold: Fold) -> Tensor<D> {
        let (dtype, working) = (self.call.dtype, working_dtype(self.call.dtype));
        let mut row = self.run(&[output.value], &[], Some(Combine::Max), working);
        if fold == Fold::LogSumExp || !output.gradients.is_empty() {
            row.extend(self.run(&output.ties_and_rest, &row, Some(Combine::Sum), working));
        }
        self.finish(output, self.run(&[output.result], &row, None, dtype).remove(0), &row)
    }
}

impl OldCall<'_> {
    /// A tensor for each of the formula's outputs.
    pub fn reduce<const D: usize>(
        self,
        formula: Formula,
        axes: impl Iterator<Item = usize>,
        fold: Fold,
    ) -> Vec<Tensor<D>> {
        let compiled = cache::get(&formula, Some(fold), self.dtype, self.tracked(), |tracked| {
            self.trace(&formula, tracked, ROW_INPUTS, |traced, row| {
                let mut ids = Vec::new();
                let outputs = traced.iter().map(|output| Output::new(output, fold, row, &mut ids)).collect();
                Compiled { program: self.program(ids), outputs }
            })
        });
        let passes =
            Passes { call: &self, program: &compiled.program, axes: axes.map(|axis| 1 << axis).sum() };
        if fold != Fold::Sum {
            return compiled.outputs.iter().map(|output| passes.about_peak(output, fold)).collect();
        }
        let values: Vec<_> = compiled.outputs.iter().map(|output| output.value).collect();
        let sums = passes.run(&values, &[], Some(Combine::Sum), self.dtype);
        compiled.outputs.iter().zip(sums).map(|(output, sum)| passes.finish(output, sum, &[])).collect()
    }
}
