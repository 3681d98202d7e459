//! The Jensen–Shannon divergence between rows of weights.

use crate::{
    formula::{Call, Domain, Fold, Formula, Operand, Real, branch, working_dtype},
    special::Extended,
};
use burn::{Tensor, tensor::AsIndex};
use std::f64::consts::LN_2;

/// ½ KL(p ‖ m) + ½ KL(q ‖ m) with m = (p + q)/2, in nats, along `dim`, which keeps size 1.
///
/// Each row of `p` and `q` is first divided by its sum, so this is the square of SciPy's
/// `jensenshannon`. It lies in [0, ln 2]. An entry that is 0 gets gradient 0. A row that is all zeros,
/// or has a negative entry or an infinite sum, gives NaN.
///
/// ```
/// # use burn::prelude::*;
/// let p = Tensor::<2>::from_floats([[1.0, 0.0], [3.0, 3.0]], &Device::flex());
/// let q = Tensor::<2>::from_floats([[0.0, 1.0], [0.5, 0.5]], &Device::flex());
/// let js = burn_prob::divergence::js_divergence(p, q, -1);
/// assert_eq!(js.into_data(), [[std::f32::consts::LN_2], [0.0]].into());
/// ```
///
/// # Panics
/// If the shapes, dtypes or devices do not match, or there is no axis `dim`.
#[track_caller]
pub fn js_divergence<const D: usize>(
    p: impl Into<Operand<D>>,
    q: impl Into<Operand<D>>,
    dim: impl AsIndex,
) -> Tensor<D> {
    jensen_shannon("js_divergence", p.into(), q.into(), dim.as_index(), false)
}

/// The square root of [`js_divergence`], which is a metric. Where p = q its gradient is 0.
///
/// ```
/// # use burn::prelude::*;
/// let p = Tensor::<1>::from_floats([1.0, 0.0], &Device::flex());
/// let distance: f32 = burn_prob::divergence::js_distance(p, 0.5, 0).into_scalar();
/// assert!((distance - 0.464_501_4).abs() < 1e-7);
/// ```
#[doc(alias = "jensenshannon")]
#[track_caller]
pub fn js_distance<const D: usize>(
    p: impl Into<Operand<D>>,
    q: impl Into<Operand<D>>,
    dim: impl AsIndex,
) -> Tensor<D> {
    jensen_shannon("js_distance", p.into(), q.into(), dim.as_index(), true)
}

#[track_caller]
fn jensen_shannon<const D: usize>(
    function: &str,
    p: Operand<D>,
    q: Operand<D>,
    dim: isize,
    root: bool,
) -> Tensor<D> {
    Domain::Positive.check(function, "p", p.number());
    Domain::Positive.check(function, "q", q.number());
    let given = Call::new(&function, &[p.named("p"), q.named("q")]);
    let (axis, dtype) = (given.axis(dim), given.dtype());
    // The sums pass between formulas as tensors, and half precision is rounded only at the end.
    let [p, q] = [p, q].map(|weights| weights.cast(given.device(), working_dtype(dtype)));
    let call = |operands: &[&Operand<D>]| {
        Call::new(&function, &Vec::from_iter(operands.iter().map(|x| x.named(""))))
    };
    let fold =
        |operands: &[&Operand<D>], formula| call(operands).reduce::<D>(formula, axis..axis + 1, Fold::Sum);

    let [p_sum, q_sum] = [&p, &q].map(|weights| {
        let mut rows = weights.dims();
        rows[axis] = given.shape()[axis];
        Operand::from(fold(&[&weights.expand(rows)], Formula::new((), |(), x| mass(x[0]))).remove(0))
    });
    let totals = fold(&[&p, &q, &p_sum, &q_sum], Formula::new((), |(), x| term([x[0], x[1]], [x[2], x[3]])));
    let [total, imbalance] = [0, 1].map(|i| Operand::from(&totals[i]));
    let finish = Formula::new(root, |root, x| {
        // Rounded sums leave Σ (p − q) slightly off 0, which adds its square over 8 to the total.
        let value = (x[0] - x[3] * x[3] / 8.0).max(0.0).min(LN_2);
        let total = x[0].with_value(value);
        let result = if *root { total.equal(0.0).select(0.0, total.sqrt()) } else { total };
        result.nan_unless(Domain::Positive.holds(x[1]) & Domain::Positive.holds(x[2]))
    });
    let result: Tensor<D> =
        call(&[&total, &p_sum.detach(), &q_sum.detach(), &imbalance.detach()]).map_one(finish);
    if result.dtype() == dtype { result } else { result.cast(dtype) }
}

fn mass(weight: Real) -> Real {
    weight.equal(0.0).select(0.0, weight.less(0.0).select(f64::NAN, weight))
}

/// (p ln(p/m) + q ln(q/m))/2, and p − q. With t = (p − q)/(p + q) the first is
/// m (t atanh t + ln(1 − t²)/2), in which the terms of first order in t have already cancelled.
fn term(weights: [Real; 2], sums: [Real; 2]) -> [Real; 2] {
    let [(p_tracked, p_rest), (q_tracked, q_rest)] = [0, 1].map(|i| Extended::quotient(weights[i], sums[i]));
    let (p, q) = (p_tracked.detach(), q_tracked.detach());
    let difference = (p - q) + (p_rest - q_rest);
    let (m, t) = (0.5 * (p + q), difference / (p + q));
    let near = || {
        let (odd, even) = (t + 0.5 * t * t.atanh_rest(), 0.5 * (-t * t).ln_1p());
        [m * (t * odd + even), even + odd, even - odd]
    };
    let far = || {
        let [ln_p, ln_q] = [p, q].map(|x| x.equal(0.0).select(0.0, (2.0 * x / (p + q)).ln()));
        [0.5 * (p * ln_p + q * ln_q), ln_p, ln_q]
    };
    let [value, ln_p, ln_q] = branch(t.is_near_zero(), near, far);
    [value.with_partial(p_tracked, |_| 0.5 * ln_p).with_partial(q_tracked, |_| 0.5 * ln_q), difference]
}
