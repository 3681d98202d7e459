//! The slope of a mass that is exactly 0, which its logarithm cannot carry.

use crate::{
    distribution::Distribution,
    formula::{self, Array, Operand, Real},
};
use burn::Tensor;

/// Whether a mass of `p` may be exactly 0 and yet have a slope, which its logarithm cannot pass on.
pub fn has_slope_at_zero<const D: usize, const E: usize>(
    p: &impl Distribution<D>,
    log_prob: &Tensor<E>,
) -> bool {
    Array::from(log_prob.clone()).is_tracked() && p.has_atoms()
}

/// 0, with the derivatives of `prob` times exp(`ln_factor`) if `log_prob`, its logarithm, is −∞.
pub fn slope_at_zero(log_prob: Real, prob: Real, ln_factor: Real) -> Real {
    let factor = ln_factor.detach().exp();
    let applies = log_prob.equal(f64::NEG_INFINITY) & prob.equal(0.0) & factor.is_finite();
    Real::from(0.0).with_partial(prob, |_| applies.select(factor, 0.0))
}

/// exp(`log_prob`). Where that is 0, it takes the slope of an `inner` probability, times the exponential of a factor.
pub fn exponential<const E: usize>(log_prob: Tensor<E>, inner: Option<(Tensor<E>, Operand<E>)>) -> Tensor<E> {
    let Some((prob, ln_factor)) = inner else { return formula::map(|[ln]| ln.exp(), [log_prob.into()]) };
    formula::map(
        |[ln, prob, ln_factor]| ln.exp() + slope_at_zero(ln, prob, ln_factor),
        [log_prob.into(), prob.into(), ln_factor],
    )
}
