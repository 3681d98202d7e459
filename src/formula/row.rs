//! What a formula can know of its element's row, in a [`Call`](super::Call) that runs [`along`](super::Call::along) some axes.
//!
//! A *fold* combines a term from each element of the row into one number, which later steps may read. Folds that do not
//! wait for each other share a pass over the row. Only their results are kept: each pass, and the backward pass, computes
//! what it needs again from the inputs, and gets the same bits.
//!
//! ```
//! # use burn::prelude::*;
//! use burn_prob::formula::{Call, row};
//!
//! let logits = Tensor::<2>::from_floats([[900.0, 900.0], [0.0, f32::NEG_INFINITY]], &Device::flex());
//! let softmax = Call::new("softmax").input("logits", logits).along([-1]).map(|[x]| {
//!     let weight = (x - row::max(x.detach())).exp();
//!     weight / row::sum(weight)
//! });
//! assert_eq!(softmax.into_data(), [[0.5f32, 0.5], [1.0, 0.0]].into());
//! ```
//!
//! A row that holds a NaN folds to NaN. All the elements of a row fold together, so a fold inside
//! [`branch`](super::branch), [`repeat`](super::repeat) or [`jvp`](super::jvp) panics: take it beforehand.

use super::{
    Condition, Real, Word,
    backward::{check_outermost, fold, with_rule},
    binding::{Binding, Role},
    trace,
};
use crate::backend::{Combine, Exponentials};

/// Σ xᵢ, added in blocks so that long rows keep their digits. An empty row gives 0. See the [module's example](self).
#[track_caller]
pub fn sum(term: Real) -> Real {
    with_rule(fold(Combine::Sum, term), true, [term], |upstream| [upstream])
}

/// The greatest xᵢ. Ties share the gradient. A row that is empty or all −∞ gives −∞, with gradient 0. See the
/// [module's example](self).
#[track_caller]
pub fn max(term: Real) -> Real {
    let peak = fold(Combine::Max, term);
    with_rule(peak, true, [term], move |upstream| {
        let is_tie = term.equal(peak).select(1.0, 0.0);
        [upstream.mul_or_zero(peak.equal(f64::NEG_INFINITY).select(0.0, is_tie / sum(is_tie)))]
    })
}

/// ln Σ exp xᵢ, without overflow. A row that is empty or all −∞ gives −∞, with gradient 0.
///
/// ```
/// # use burn::prelude::*;
/// # use burn_prob::formula::{Call, row};
/// let logits = Tensor::<1>::from_floats([50.0, 50.0], &Device::flex());
/// let total = Call::new("total").input("logits", logits).along([0]).reduce(|[x]| row::log_sum_exp(x));
/// assert_eq!(total.into_scalar::<f32>(), 50.0 + 2f32.ln());
/// ```
#[track_caller]
pub fn log_sum_exp(term: Real) -> Real {
    let (x, peak) = (term.steady(), fold(Combine::Max, term));
    let weight = x.equal(peak).select(1.0, (x - peak).exp());
    let [ties, rest] = split_exponentials(peak, x.equal(peak), weight, false);
    with_rule(peak + (rest + (ties - 1.0)).ln_1p(), true, [term], move |upstream| {
        [upstream.mul_or_zero(peak.equal(f64::NEG_INFINITY).select(0.0, weight / (ties + rest)))]
    })
}

/// The sum of the terms where `condition` holds, and that of the others.
pub(crate) fn split_sum(condition: Condition, term: Real) -> [Real; 2] {
    [condition.select(term, 0.0), condition.select(0.0, term)].map(sum)
}

/// [`split_sum`] of weights exp(x − `peak`), where that is the [`max`] of x, and no weight has derivatives. A GPU takes
/// them in the same sweep as the peak, and counts 1 for each entry `at_peak` even if that is infinite.
pub(crate) fn split_exponentials(peak: Real, at_peak: Condition, weight: Real, is_wide: bool) -> [Real; 2] {
    let (peak, _) = trace::bind(trace::binding_of(peak.id()).expect("a peak is a fold"));
    [(true, at_peak.select(weight, 0.0)), (false, at_peak.select(0.0, weight))].map(|(at_peak, term)| {
        let role = Role::Fold(Combine::Sum, Some(Exponentials { peak, at_peak, is_wide }));
        Real::bound(Binding::Written(role, term.id())).with_cuts(term.cuts())
    })
}

/// A row's `value`, with these derivatives in each element's `inputs`.
pub(crate) fn with_slopes<const N: usize>(
    value: Real,
    inputs: [Real; N],
    slopes: impl Fn() -> [Real; N],
) -> Real {
    sum(Real::from(0.0).with_gradient(inputs, |_, _| slopes())).with_value(value)
}

/// The element's place in its row, from 0, in row-major order. In `f32` it is exact up to 2²⁴.
///
/// ```
/// # use burn::prelude::*;
/// # use burn_prob::formula::{Call, row};
/// let x = Tensor::<2>::from_floats([[5.0, 6.0, 7.0]], &Device::flex());
/// let is_last = || row::position().equal(row::length() - 1.0);
/// let last = Call::new("last").input("x", x).along([1]).reduce(move |[x]| row::sum(is_last().select(x, 0.0)));
/// assert_eq!(last.into_scalar::<f32>(), 7.0);
/// ```
pub fn position() -> Real {
    Word::position().to_real()
}

/// The number of elements in a row. [`position`] has an example.
pub fn length() -> Real {
    Real::bound(Binding::Length)
}

/// The same value, kept in a tensor with its derivatives, so that later passes need not compute it again. It is for a
/// term that costs more than its memory, such as a draw by rejection.
///
/// ```
/// # use burn::prelude::*;
/// # use burn_prob::formula::{Call, row};
/// let x = Tensor::<1>::from_floats([2.0, 2.0], &Device::flex());
/// let shares = Call::new("shares").input("x", x).along([0]).map(|[x]| {
///     let term = row::stored(x.igamma(x));
///     term / row::sum(term)
/// });
/// assert_eq!(shares.into_data(), [0.5f32, 0.5].into());
/// ```
#[track_caller]
pub fn stored(value: Real) -> Real {
    check_outermost("`row::stored`");
    let parts = value.parts().into_iter().map(|(path, id)| (path, trace::written(Role::Stored, id)));
    Real::from_parts(parts.collect()).with_cuts(value.cuts())
}
