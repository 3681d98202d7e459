//! From a loss's terms to one number.

use crate::formula::{Call, Operand, Real, row};
use burn::{nn::loss::Reduction, prelude::*};

/// Combines the terms that `mask` keeps, or all of them. `Auto` is the mean.
///
/// The sum is our own blocked fold in the working type, so it overflows in half precision only if the
/// result does.
#[track_caller]
pub fn reduce<const D: usize>(
    function: &'static str,
    terms: Tensor<D>,
    mask: Option<Tensor<D, Bool>>,
    reduction: Reduction,
) -> Tensor<1> {
    let (call, counts) = over_terms(function, terms.into(), mask, reduction);
    let result = call.reduce_with(counts, |[term, kept, given], counts| {
        row::sum(kept.equal(0.0).select(0.0, term)) / divisor(kept, given, *counts)
    });
    result.reshape([1])
}

/// What [`reduce`] divides by, for terms of the shape and type of `like`.
pub fn reduction_divisor<const D: usize>(
    function: &'static str,
    like: Operand<D>,
    mask: Option<Tensor<D, Bool>>,
    reduction: Reduction,
) -> Tensor<D> {
    let (call, counts) = over_terms(function, like, mask, reduction);
    call.reduce_with(counts, |[_, kept, given], counts| divisor(kept, given, *counts))
}

/// A call on the terms, the mask and a divisor, and whether to count the kept terms in place of that.
fn over_terms<const D: usize>(
    function: &'static str,
    terms: Operand<D>,
    mask: Option<Tensor<D, Bool>>,
    reduction: Reduction,
) -> (Call<D>, bool) {
    let divisor = match reduction {
        Reduction::Sum => Some(1),
        Reduction::BatchMean => Some(terms.dims()[0]),
        Reduction::Mean | Reduction::Auto => None,
    };
    let call = Call::new(function).input("terms", terms).input("mask", mask.map_or(1.into(), Operand::from));
    (call.input("", divisor.unwrap_or(0)).along(0..D), divisor.is_none())
}

fn divisor(kept: Real, given: Real, counts: bool) -> Real {
    if counts { row::sum(kept) } else { given }.max(1.0)
}
