//! The short forms of a [`Call`].

use super::{Call, Operand, Options, Real, Reals, advice::Closure, row};
use burn::tensor::AsIndex;

/// Applies `formula` to each element of `inputs`, in one pass over memory.
///
/// Axes of size 1 broadcast. The result has the tensors' device and float type; with numbers alone,
/// the default ones. A formula that returns an array gives an array of tensors.
///
/// ```
/// # use burn::prelude::*;
/// let device = Device::flex();
/// let x = Tensor::<2>::from_floats([[1.0], [2.0]], &device);
/// let y = Tensor::<2>::from_floats([[10.0, 20.0]], &device);
/// let [sum, product] = burn_prob::formula::map(|[x, y]| [x + y, x * y], [x.into(), y.into()]);
/// assert_eq!(sum.into_data(), [[11.0f32, 21.0], [12.0, 22.0]].into());
/// assert_eq!(product.into_data(), [[10.0f32, 20.0], [20.0, 40.0]].into());
/// ```
///
/// # Panics
/// If the shapes, float types or devices do not match, or the call passes a limit: rank 8,
/// 2³¹ − 1 elements, 20,000 steps, or 30,000 loop iterations for one element.
#[track_caller]
pub fn map<const D: usize, const N: usize, R: Reals, F: Fn([Real; N]) -> R>(
    formula: F,
    inputs: [Operand<D>; N],
) -> R::Tensors<D> {
    let () = Closure::<F>::CAPTURES_NOTHING;
    call("formula::map", inputs).run((), |inputs, ()| formula(inputs))
}

/// [`map`], for a formula whose structure depends on [`Options`].
///
/// ```
/// # use burn::prelude::*;
/// let x = Tensor::<1>::from_floats([2.0], &Device::flex());
/// let cube = burn_prob::formula::map_with(|[x], power| x.powi(*power), [x.into()], 3);
/// assert_eq!(cube.into_scalar::<f32>(), 8.0);
/// ```
#[track_caller]
pub fn map_with<const D: usize, const N: usize, O: Options, R: Reals, F: Fn([Real; N], &O) -> R>(
    formula: F,
    inputs: [Operand<D>; N],
    options: O,
) -> R::Tensors<D> {
    let () = Closure::<F>::CAPTURES_NOTHING;
    call("formula::map", inputs).run(options, formula)
}

/// How [`reduce`] combines a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Fold {
    /// [`row::sum`].
    Sum,
    /// [`row::max`].
    Max,
    /// [`row::log_sum_exp`].
    LogSumExp,
}

impl Fold {
    fn of<R: Reals>(self, terms: R) -> R {
        let fold = match self {
            Self::Sum => row::sum,
            Self::Max => row::max,
            Self::LogSumExp => row::log_sum_exp,
        };
        R::from_reals(terms.into_reals().into_iter().map(fold).collect())
    }
}

/// Applies `formula` to each element as [`map`] does, and combines the results along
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
/// As [`map`] does, and if there is no axis `dim`.
#[track_caller]
pub fn reduce<const D: usize, const N: usize, R: Reals, F: Fn([Real; N]) -> R>(
    formula: F,
    inputs: [Operand<D>; N],
    dim: impl AsIndex,
    fold: Fold,
) -> R::Tensors<D> {
    let () = Closure::<F>::CAPTURES_NOTHING;
    call("formula::reduce", inputs)
        .along([dim])
        .per_row(true)
        .run(fold, |inputs, fold| fold.of(formula(inputs)))
}

/// [`reduce`], for a formula whose structure depends on `options`, as in [`map_with`].
///
/// ```
/// # use burn::prelude::*;
/// # use burn_prob::formula::{self, Fold};
/// let x = Tensor::<1>::from_floats([1.0, -3.0], &Device::flex());
/// let greatest = formula::reduce_with(|[x], power| x.powi(*power), [x.into()], 0, Fold::Max, 2);
/// assert_eq!(greatest.into_scalar::<f32>(), 9.0);
/// ```
#[track_caller]
pub fn reduce_with<const D: usize, const N: usize, O: Options, R: Reals, F: Fn([Real; N], &O) -> R>(
    formula: F,
    inputs: [Operand<D>; N],
    dim: impl AsIndex,
    fold: Fold,
    options: O,
) -> R::Tensors<D> {
    let () = Closure::<F>::CAPTURES_NOTHING;
    let call = call("formula::reduce", inputs).along([dim]);
    call.per_row(true).run((fold, options), |inputs, (fold, options)| fold.of(formula(inputs, options)))
}

fn call<const D: usize, const N: usize>(function: &'static str, inputs: [Operand<D>; N]) -> Call<D> {
    const { assert!(N > 0, "a formula needs at least one input") };
    Call::new(function).inputs(inputs)
}
