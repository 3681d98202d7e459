//! From a loss's terms to one number.

use crate::formula::{Call, Operand, row};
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
    let divisor = match reduction {
        Reduction::Sum => Some(1),
        Reduction::BatchMean => Some(terms.dims()[0]),
        Reduction::Mean | Reduction::Auto => None,
    };
    let call = Call::new(function).input("terms", terms).input("mask", mask.map_or(1.into(), Operand::from));
    let call = call.input("", divisor.unwrap_or(0)).along(0..D);
    let result = call.reduce_with(divisor.is_none(), |[term, kept, divisor], counts| {
        let divisor = if *counts { row::sum(kept) } else { divisor };
        row::sum(kept.equal(0.0).select(0.0, term)) / divisor.max(1.0)
    });
    result.reshape([1])
}
