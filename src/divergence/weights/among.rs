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
    pair::{Rescale, check_entries, rescaled},
    series::deviance,
};
use crate::formula::{Call, Domain, Operand, Placement, Real, branch, check, precision, row};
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
    check_entries(function, "rows", options.form(), &rows);
    Domain::Positive.check(function, "weights", weights.number());
    let rank = D as isize;
    assert!((-rank..rank).contains(&among), "{function}: `among` is {among}, but the rank is {D}");
    let (members, classes) = (among.rem_euclid(rank) as usize, check::axis(&function, dim, D));
    let shape = weights.dims();
    assert!(members != classes, "{function}: `among` and `dim` are both axis {members}");
    assert!(shape[classes] == 1, "{function}: `weights` must have size 1 along `dim`, found shape {shape:?}");
    let inputs = [rows.named("rows"), weights.named("weights")];
    let (shape, placement) = Placement::of_call(&function, &inputs);
    let count = shape[members];
    let [rows, weights] = [&rows, &weights].map(|x| placement.for_integers(&inputs).enter_operand(x));
    let weights = weights.expand(std::array::from_fn::<_, D, _>(|axis| {
        if axis == members { count } else { weights.dims()[axis] }
    }));
    let among = || Call::new(function).along([members]);

    let shares = among().inputs([weights.detach()]).map(|[weight]| share(weight)[0]);
    let each = from_the_mixture(
        function,
        rows.expand(std::array::from_fn(|axis| shape[axis])),
        shares,
        members,
        dim,
        options,
    );
    let call = among().inputs([weights, each.into()]).inputs([(count as f64).ln(), unit]);
    placement.finish(call.reduce(|[weight, each, bound, unit]| {
        let [share, sum] = share(weight.detach());
        let term = unless_zero(share, share * each);
        let slope = each.is_finite().select((each.detach() - row::sum(term.detach())) / sum, 0.0);
        // With no rows, only the sum shows that there is no mixture.
        rescaled(row::sum(term.with_partial(weight, |_| slope)), [bound, unit], false)
            .checked_result(sum.greater(0.0))
    }))
}

fn unless_zero(weight: Real, term: Real) -> Real {
    weight.equal(0.0).select(0.0, term)
}

/// A member's share of the mixture, and the sum of the weights.
fn share(weight: Real) -> [Real; 2] {
    let sum = row::sum(unless_zero(weight, weight.nan_unless(weight.greater(0.0))));
    [unless_zero(weight, weight / sum).nan_unless(Domain::Positive.holds(sum)), sum]
}

/// KL(pᵢ ‖ m) for each row.
fn from_the_mixture<const D: usize>(
    function: &'static str,
    rows: Operand<D>,
    shares: Tensor<D>,
    members: usize,
    dim: isize,
    options: RowOptions,
) -> Tensor<D> {
    let among = || Call::new(function).along([members]).inputs([&shares]);
    let reference = among()
        .inputs([rows.detach()])
        .reduce(|[share, x]| row::max(share.equal(0.0).select(f64::NEG_INFINITY, x)));
    let pair = |rows| Pair::of(function, options.form(), [rows, (&reference).into()], dim);
    let Pair { call, forms } = pair(rows.detach());
    let parts = call.map_with(forms, |[p, q, inverse_temperature], forms| {
        let entry = Entry::new(*forms, [p, q], inverse_temperature);
        [entry.p.value, entry.difference]
    });
    let [mixture, offset] = among()
        .inputs(parts)
        .reduce(|[share, p, difference]| [p, difference].map(|part| row::sum(share.mul_or_zero(part))));
    let extra = [mixture, offset, shares].map(Operand::from);
    pair(rows).reduce(Rescale::unbounded(1.0), extra, (), |entry, [mixture, offset, share], ()| {
        let [ln, excess] = over_mixture(entry, mixture, offset);
        // Only a row of weight 0 can have a class that the mixture lacks.
        let total = row::sum(
            (entry.p.live & !entry.q.live).select(f64::INFINITY, deviance(entry.p.value, ln, excess)),
        );
        // A class that only one row has is that row's share of the mixture.
        let slope = Slope::from(ln - total).with_slope_at_zero(!entry.q.live, -share.ln() - total);
        entry.with_slopes(total, || [slope, Real::from(0.0).into()])
    })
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
