//! The range of a row.

use crate::formula::{Call, Operand, check, row};
use burn::{Tensor, tensor::AsIndex};

/// The greatest entry minus the least, along `dim`, which keeps size 1.
///
/// A row that holds NaN gives NaN. Entries that tie for either end share its gradient.
///
/// ```
/// # use burn::prelude::*;
/// let x = Tensor::<2>::from_floats([[4.0, 9.0, 2.0], [-1.0, -1.0, -1.0]], &Device::flex());
/// assert_eq!(burn_prob::numeric::ptp(x, -1).into_data(), [[7.0f32], [0.0]].into());
/// ```
///
/// # Panics
/// If there is no axis `dim`, or it is empty.
#[doc(alias = "peak_to_peak")]
#[track_caller]
pub fn ptp<const D: usize>(x: impl Into<Operand<D>>, dim: impl AsIndex) -> Tensor<D> {
    let x = x.into();
    let length = x.dims()[check::axis(&"ptp", dim, D)];
    assert!(length > 0, "ptp: `x` has shape {:?}, which is empty along `dim`", x.dims());
    Call::new("ptp")
        .input("x", x)
        .along([dim])
        .for_integers()
        .reduce(|[x]| row::max(x.centred()) + row::max(-x.centred()))
}
