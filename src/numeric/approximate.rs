//! Cheap stand-ins for the exponential and the reciprocal in a quantized softmax.

use crate::formula::{Call, Domain, Operand, Real};
use burn::Tensor;

/// What [`approx_exp`] computes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum ApproxExp {
    /// eˣ itself.
    #[default]
    Exact,
    /// exp(clip(x, low, 0)).
    Clipped {
        /// At most 0.
        low: f64,
    },
    /// exp(clip(x, low, 0)) − exp(low), which is 0 from `low` down.
    Shifted {
        /// At most 0.
        low: f64,
    },
    /// The line clip(a·x + 1, 0, 1).
    Linear {
        /// The slope, which is positive and finite.
        a: f64,
    },
}

/// An approximation of eˣ, meant for x ≤ 0.
///
/// The gradient is 0 where a clip changes the value. It passes at the ends of the range, so the
/// greatest logit, at x = 0, keeps its own.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::numeric::{ApproxExp, approx_exp};
///
/// let x = Tensor::<1>::from_floats([-9.0, -1.0, 2.0], &Device::flex());
/// assert_eq!(approx_exp(x, ApproxExp::Linear { a: 0.25 }).into_data(), [0.0f32, 0.75, 1.0].into());
/// ```
///
/// # Panics
/// If `low` or `a` is outside its range.
#[track_caller]
pub fn approx_exp<const D: usize>(x: impl Into<Operand<D>>, method: ApproxExp) -> Tensor<D> {
    if let ApproxExp::Clipped { low } | ApproxExp::Shifted { low } = method {
        Domain::LogProbability.check("approx_exp", "low", Some(low));
    }
    let call = Call::new("approx_exp").input("x", x);
    match method {
        ApproxExp::Exact => call.map(|[x]| x.exp()),
        ApproxExp::Clipped { low } => call.input("low", low).map(|[x, low]| x.clamp(low, 0.0).exp()),
        ApproxExp::Shifted { low } => call.input("low", low).map(|[x, low]| shifted(x.clamp(low, 0.0), low)),
        ApproxExp::Linear { a } => {
            Domain::Positive.check("approx_exp", "a", Some(a));
            call.input("a", a).map(|[x, a]| x.mul_sub_exact(a, -1.0).clamp(0.0, 1.0))
        }
    }
}

/// An approximation of 1/x, meant for x ≥ 1: the line clip(a + 1 − a·x, low, 1).
///
/// With no `a` it is 1/x itself, and `low` is not used. The gradient is as in [`approx_exp`].
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::numeric::approx_reciprocal;
///
/// let x = Tensor::<1>::from_floats([0.5, 2.0, 8.0], &Device::flex());
/// assert_eq!(approx_reciprocal(&x, Some(0.25), 0.125).into_data(), [1.0f32, 0.75, 0.125].into());
/// assert_eq!(approx_reciprocal(&x, None, 0.0).into_data(), [2.0f32, 0.5, 0.125].into());
/// ```
///
/// # Panics
/// If `a` is not positive and finite, or `low` is not at most 1.
#[track_caller]
pub fn approx_reciprocal<const D: usize>(x: impl Into<Operand<D>>, a: Option<f64>, low: f64) -> Tensor<D> {
    Domain::Positive.check("approx_reciprocal", "a", a);
    assert!(low <= 1.0, "approx_reciprocal: `low` must be at most 1, found {low}");
    let call = Call::new("approx_reciprocal").input("x", x);
    let Some(a) = a else { return call.map(|[x]| x.recip()) };
    call.inputs([a, low]).map(|[x, a, low]| (1.0 - x).mul_sub_exact(a, -1.0).clamp(low, 1.0))
}

/// eˣ − exp(low), which does not cancel for x near `low`.
fn shifted(x: Real, low: Real) -> Real {
    x.exp().with_value(x.equal(low).select(0.0, -x.exp() * (low - x).exp_m1()))
}
