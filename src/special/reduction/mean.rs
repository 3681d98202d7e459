//! The logarithm of a mean of exponentials.

use crate::formula::{Call, Operand, Real, detached, row};
use burn::{Tensor, tensor::AsIndex};

/// ln((1/n) Σ exp xᵢ) along `dim`, which keeps size 1.
///
/// Unlike [`logsumexp`](super::logsumexp) minus ln n, it keeps its digits when the entries are all near 0. An empty row
/// gives NaN. Other edges are those of [`logsumexp`](super::logsumexp).
///
/// ```
/// # use burn::prelude::*;
/// let x = Tensor::<1>::from_floats([1e-20, 3e-20], &Device::flex());
/// let mean: f32 = burn_prob::special::logmeanexp(x, 0).into_scalar();
/// assert!((mean / 2e-20 - 1.0).abs() < 1e-6);
/// ```
///
/// # Panics
/// If there is no axis `dim`.
#[doc(alias = "reduce_logmeanexp")]
#[track_caller]
pub fn logmeanexp<const D: usize>(x: impl Into<Operand<D>>, dim: impl AsIndex) -> Tensor<D> {
    Call::new("logmeanexp").input("x", x).along([dim]).reduce(|[x]| x.log_mean_exp())
}

impl Real {
    /// [`logmeanexp`] of the element's row.
    pub(crate) fn log_mean_exp(self) -> Self {
        let (x, peak, count) = (self, row::max(self.detach()), row::length());
        // The shortfall is the sum less the count, before either is rounded.
        let (sum, shortfall) = (row::sum(x.below(peak).exp()), row::sum(x.detach().below(peak).exp_m1()));
        let ln =
            detached(|| sum.greater(0.5 * count).select((shortfall / count).ln_1p(), (sum / count).ln()));
        (peak + ln).with_partial(sum, |sum| peak.equal(f64::NEG_INFINITY).select(0.0, sum.recip()))
    }
}
