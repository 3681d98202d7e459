//! The entropy of a row, which is that of a categorical distribution.

use super::{
    RowOptions,
    pair::{check_entries, rescaled},
};
use crate::{
    formula::{Call, Operand, check},
    special::{WeightForm, Weights},
};
use burn::{Tensor, tensor::AsIndex};

/// −Σ p ln p, in nats, along `dim`, which keeps size 1.
///
/// Each row is first divided by its sum, as in SciPy. An entry that is 0 adds nothing, and gets gradient
/// 0. A row that is all zeros, or has an entry that is negative or not finite, gives NaN.
///
/// ```
/// # use burn::prelude::*;
/// let p = Tensor::<1>::from_floats([3.0, 0.0, 3.0], &Device::flex());
/// assert_eq!(burn_prob::divergence::entropy(p, 0).into_scalar::<f32>(), std::f32::consts::LN_2);
/// ```
///
/// # Panics
/// If there is no axis `dim`.
#[track_caller]
pub fn entropy<const D: usize>(p: impl Into<Operand<D>>, dim: impl AsIndex) -> Tensor<D> {
    of_rows("entropy", p.into(), dim.as_index(), RowOptions::new())
}

/// The [`entropy()`] of the softmax of `p`.
///
/// A logit of −∞ is masked, and gets gradient 0. A row that is all masked, or has +∞ or NaN, gives NaN.
///
/// ```
/// # use burn::prelude::*;
/// let p = Tensor::<1>::from_floats([900.0, f32::NEG_INFINITY, 900.0], &Device::flex());
/// assert_eq!(burn_prob::divergence::entropy_from_logits(p, 0).into_scalar::<f32>(), std::f32::consts::LN_2);
/// ```
#[track_caller]
pub fn entropy_from_logits<const D: usize>(p: impl Into<Operand<D>>, dim: impl AsIndex) -> Tensor<D> {
    of_rows("entropy_from_logits", p.into(), dim.as_index(), RowOptions::LOGITS)
}

/// [`entropy()`] or [`entropy_from_logits`], in any base.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::divergence::{RowOptions, entropy_with};
///
/// let p = Tensor::<1>::ones([8], &Device::flex());
/// let bits: f32 = entropy_with(p, 0, RowOptions::new().with_base(2.0)).into_scalar();
/// assert!((bits - 3.0).abs() < 1e-6);
/// ```
#[track_caller]
pub fn entropy_with<const D: usize>(
    p: impl Into<Operand<D>>,
    dim: impl AsIndex,
    options: RowOptions,
) -> Tensor<D> {
    of_rows("entropy_with", p.into(), dim.as_index(), options)
}

#[track_caller]
fn of_rows<const D: usize>(
    function: &'static str,
    p: Operand<D>,
    dim: isize,
    options: RowOptions,
) -> Tensor<D> {
    let (unit, form) = (options.unit(function), options.form());
    check_entries(function, "p", form, &p);
    let bound = (p.dims()[check::axis(&function, dim, D)] as f64).ln();
    let call = Call::new(function).input("p", p).inputs([bound, unit]).along([dim]).for_integers();
    call.reduce_with(form, |[p, bound, unit], &form| {
        let entropy = Weights::new(form, if form == WeightForm::Logits { p.centred() } else { p }).entropy();
        rescaled(entropy, [bound, unit], false).checked_result(!entropy.is_nan())
    })
}
