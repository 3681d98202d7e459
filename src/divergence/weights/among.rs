//! The Jensen–Shannon divergence among many rows.
//!
//! The rounded mixture m is too rough for p − m. So each row is compared with a reference, which is the
//! greatest of the rows at each entry, and m − reference is the mean of those differences. If the rows are
//! equal, so is the reference.
//!
//! The divergence is stationary in m, so m needs no derivatives.

use super::{
    Pair, RowOptions,
    entry::{Entry, Slope, is_normal},
    rescale::Rescale,
    series::deviance,
};
use crate::formula::{Domain, Fold, OldCall, Operand, Real, Stages, branch, precision};
use burn::{Tensor, tensor::AsIndex};

/// The mean of KL(pᵢ ‖ m) over the rows pᵢ that lie along `among`, where m is their mean. Classes lie
/// along `dim`, and both axes keep size 1.
///
/// For n rows it lies in [0, ln n]. For the members of an ensemble, it is the mutual information between
/// the member and the prediction. Rows are read as in [`js_divergence`](super::js_divergence).
///
/// ```
/// # use burn::prelude::*;
/// let rows = Tensor::<2>::eye(3, &Device::flex());
/// let js: f32 = burn_prob::divergence::js_divergence_among(rows, 0, 1).into_scalar();
/// assert!((js - 3f32.ln()).abs() < 1e-6);
/// ```
///
/// # Panics
/// If `among` and `dim` are not two axes of `rows`.
#[doc(alias = "generalized_jensen_shannon", alias = "bald")]
#[track_caller]
pub fn js_divergence_among<const D: usize>(
    rows: impl Into<Operand<D>>,
    among: impl AsIndex,
    dim: impl AsIndex,
) -> Tensor<D> {
    let dims = [among.as_index(), dim.as_index()];
    divergence("js_divergence_among", rows.into(), 1.into(), dims, RowOptions::new())
}

/// [`js_divergence_among`] with weighted means, from probabilities or logits, in any base.
///
/// `weights` has size 1 along `dim`, and is divided by its sum along `among`. A number gives equal
/// weights. A row of weight 0 is left out whatever it holds. That weight gets its one-sided gradient where
/// that is finite, and otherwise 0. Weights that are all 0, negative or not finite give NaN.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::divergence::{RowOptions, js_divergence_among_with};
///
/// let device = Device::flex();
/// let rows = Tensor::<2>::eye(3, &device);
/// let weights = Tensor::<2>::from_floats([[2.0], [1.0], [1.0]], &device);
/// let bits = js_divergence_among_with(rows, weights, 0, 1, RowOptions::new().with_base(2.0));
/// assert!((bits.into_scalar::<f32>() - 1.5).abs() < 1e-6);
/// ```
#[track_caller]
pub fn js_divergence_among_with<const D: usize>(
    rows: impl Into<Operand<D>>,
    weights: impl Into<Operand<D>>,
    among: impl AsIndex,
    dim: impl AsIndex,
    options: RowOptions,
) -> Tensor<D> {
    let dims = [among.as_index(), dim.as_index()];
    divergence("js_divergence_among_with", rows.into(), weights.into(), dims, options)
}

#[track_caller]
fn divergence<const D: usize>(
    function: &'static str,
    rows: Operand<D>,
    weights: Operand<D>,
    [among, dim]: [isize; 2],
    options: RowOptions,
) -> Tensor<D> {
    let unit = options.unit(function);
    let (_, rows) = options.side(rows).checked(function, "rows");
    Domain::Positive.check(function, "weights", weights.number());
    let rank = D as isize;
    assert!((-rank..rank).contains(&among), "{function}: `among` is {among}, but the rank is {D}");
    let (members, classes) =
        (among.rem_euclid(rank) as usize, OldCall::new(&function, &[rows.named("")]).axis(dim));
    let mut shape = weights.dims();
    assert!(members != classes, "{function}: `among` and `dim` are both axis {members}");
    assert!(shape[classes] == 1, "{function}: `weights` must have size 1 along `dim`, found shape {shape:?}");
    let (stages, [rows, _]) =
        Stages::for_integers(function, [("rows", rows), ("weights", weights.clone())], &[among]);
    shape[members] = stages.length();
    let weights = stages.prepare(&weights).expand(shape);

    let [sum] =
        stages.reduce(Fold::Sum, [&weights.detach()], |[w]| [unless_zero(w, w.nan_unless(w.greater(0.0)))]);
    let [shares] = stages.map([&weights.detach(), &sum], |[w, sum]| {
        [unless_zero(w, w / sum).nan_unless(Domain::Positive.holds(sum))]
    });
    let each = from_the_mixture(function, &stages, rows, &shares, dim, options);
    let [mean] = stages.reduce(Fold::Sum, [&shares, &each.detach()], |[w, each]| [unless_zero(w, w * each)]);
    let inputs = [&weights, &shares, &each, &mean, &sum];
    let [total] = stages.reduce(Fold::Sum, inputs, |[weight, share, each, mean, sum]| {
        let slope = each.is_finite().select((each.detach() - mean) / sum, 0.0);
        [unless_zero(share, share * each).with_partial(weight, |_| slope)]
    });
    // With no rows, only the sum shows that there is no mixture.
    let [check] = stages.map([&sum], |[sum]| [sum.nan_unless(sum.greater(0.0))]);
    Rescale { bound: (stages.length() as f64).ln(), unit, root: false }.apply(&stages, &total, &check)
}

fn unless_zero(weight: Real, term: Real) -> Real {
    weight.equal(0.0).select(0.0, term)
}

/// KL(pᵢ ‖ m) for each row. `stages` runs along the axis of the members.
fn from_the_mixture<const D: usize>(
    function: &'static str,
    stages: &Stages<D>,
    rows: Operand<D>,
    weights: &Operand<D>,
    dim: isize,
    options: RowOptions,
) -> Operand<D> {
    let [reference] = stages
        .reduce(Fold::Max, [&rows.detach(), weights], |[x, w]| [w.equal(0.0).select(f64::NEG_INFINITY, x)]);
    let pair = Pair::new(function, options.side(rows), options.side(reference), dim);
    let [mixture, offset] = pair.sum_along(stages, (), &[weights], |(), entry, weight| {
        [entry.p.value, entry.difference].map(|part| weight[0].mul_or_zero(part))
    });
    let [total] = pair.sum((), &[&mixture, &offset], |(), entry, extra| {
        let [ln, excess] = over_mixture(entry, extra[0], extra[1]);
        // Only a row of weight 0 can have a class that the mixture lacks.
        [(entry.p.live & !entry.q.live).select(f64::INFINITY, deviance(entry.p.value, ln, excess))]
    });
    let extra = [&mixture, &offset, &total, weights];
    let each = pair.finish(&total, Rescale::unbounded(1.0), (), &extra, |(), entry, extra| {
        let slope = Slope::from(over_mixture(entry, extra[0], extra[1])[0] - extra[2]);
        // A class that only one row has is that row's share of the mixture.
        [slope.with_slope_at_zero(!entry.q.live, -extra[3].ln() - extra[2]), Real::from(0.0).into()]
    });
    each.into()
}

/// ln(p/m) and p − m. `offset` is m − q, for the reference q.
fn over_mixture(Entry { p, difference, .. }: Entry, mixture: Real, offset: Real) -> [Real; 2] {
    // A mixture that has underflowed must not make the term of a row infinite.
    let (divisor, plain) = (mixture.max(precision().min_positive()), p.value - mixture);
    let near = || [((difference - offset) / divisor).ln_1p(), difference - offset];
    let far = || {
        let ratio = p.value / divisor;
        [branch(is_normal(p.value), || ratio.ln(), || p.ln - divisor.ln()), plain]
    };
    branch(plain.abs().less(0.5 * mixture), near, far)
}
