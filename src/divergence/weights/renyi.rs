//! The Rényi divergence, ln S/(α − 1) with S = Σ p^α q^(1 − α).
//!
//! Below order ½ the rows change places, so that S = Σ p (p/q)^β with β ≥ −½. Where S is near 1, S − 1 is
//! summed from terms of one sign. Elsewhere ln S is a log-sum-exp, whose exponents are divided by
//! max(β, 1) so that any order is in range. With r = p (p/q)^β/S, the derivatives of ln S in ln p and ln q
//! are (1 + β)(r − p) and β (q − r).

use super::{
    Pair, RowOptions,
    entry::{Entry, Slope},
    pair::Rescale,
    series::{falling_rest, is_small, rising_rest},
};
use crate::formula::{Domain, Operand, Real, branch, precision, row};
use burn::{Tensor, tensor::AsIndex};

/// ln(Σ p^α q^(1 − α))/(α − 1) for the `order` α, in nats, along `dim`, which keeps size 1.
///
/// The order is from 0 to ∞. Order 0 gives −ln of the mass of `q` where `p` is not 0, order 1 gives
/// [`kl`](super::kl()), and ∞ gives ln max(p/q). An infinite result has gradient 0. Rows are read as in
/// [`kl`](super::kl()).
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::divergence::renyi_divergence;
///
/// let p = Tensor::<1>::from_floats([0.75, 0.25], &Device::flex());
/// for (order, ratio) in [(0.0, 1.0f32), (2.0, 1.25), (f64::INFINITY, 1.5)] {
///     assert!((renyi_divergence(&p, 0.5, order, 0).into_scalar::<f32>() - ratio.ln()).abs() < 2e-7);
/// }
/// ```
///
/// # Panics
/// If the order is negative or NaN, the shapes, dtypes or devices do not match, or there is no axis `dim`.
#[track_caller]
pub fn renyi_divergence<const D: usize>(
    p: impl Into<Operand<D>>,
    q: impl Into<Operand<D>>,
    order: f64,
    dim: impl AsIndex,
) -> Tensor<D> {
    of_rows("renyi_divergence", [p.into(), q.into()], order, dim.as_index(), RowOptions::new())
}

/// [`renyi_divergence`] between the softmax of `p` and that of `q`. Rows are read as in
/// [`kl_from_logits`](super::kl_from_logits).
///
/// ```
/// # use burn::prelude::*;
/// let q = Tensor::<1>::from_floats([0.0, -1000.0], &Device::flex());
/// let renyi: f32 = burn_prob::divergence::renyi_divergence_from_logits(0.0, q, 2.0, 0).into_scalar();
/// assert!((renyi - (1000.0 - 4f32.ln())).abs() < 1e-3);
/// ```
#[track_caller]
pub fn renyi_divergence_from_logits<const D: usize>(
    p: impl Into<Operand<D>>,
    q: impl Into<Operand<D>>,
    order: f64,
    dim: impl AsIndex,
) -> Tensor<D> {
    of_rows("renyi_divergence_from_logits", [p.into(), q.into()], order, dim.as_index(), RowOptions::LOGITS)
}

/// [`renyi_divergence`] or [`renyi_divergence_from_logits`], in any base.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::divergence::{RowOptions, renyi_divergence_with};
///
/// let p = Tensor::<1>::from_floats([1.0, 0.0], &Device::flex());
/// let bits: f32 = renyi_divergence_with(p, 0.5, 0.3, 0, RowOptions::new().with_base(2.0)).into_scalar();
/// assert!((bits - 1.0).abs() < 1e-6);
/// ```
#[track_caller]
pub fn renyi_divergence_with<const D: usize>(
    p: impl Into<Operand<D>>,
    q: impl Into<Operand<D>>,
    order: f64,
    dim: impl AsIndex,
    options: RowOptions,
) -> Tensor<D> {
    of_rows("renyi_divergence_with", [p.into(), q.into()], order, dim.as_index(), options)
}

#[track_caller]
fn of_rows<const D: usize>(
    function: &'static str,
    [p, q]: [Operand<D>; 2],
    order: f64,
    dim: isize,
    options: RowOptions,
) -> Tensor<D> {
    Domain::UpToInfinity.check(function, "order", Some(order));
    let (unit, swapped) = (options.unit(function), order < 0.5);
    let mut sides = [("p", (options.form(), p)), ("q", (options.form(), q))];
    sides.rotate_left(usize::from(swapped));
    let pair = Pair::named(function, sides, dim, 1.0);
    if order == 1.0 {
        return pair.kl(unit);
    }
    let extra = [if swapped { -order } else { order - 1.0 }, order - 1.0].map(Operand::from);
    pair.reduce(Rescale::unbounded(unit), extra, (), |entry, extra, ()| {
        let [power, divisor] = extra.map(in_range);
        // The exponents are stored, since a high order would magnify any difference between two kernels.
        let exponent = row::stored(exponent(entry, power));
        let peak = row::max(exponent);
        let [ties, rest] = row::split_sum(exponent.equal(peak), height(power, exponent, peak));
        let [total, ln_sum] =
            logarithm([power, divisor, peak, row::sum(excess_term(entry, power)), ties, rest]);
        entry.with_slopes(total, || slopes(entry, [power, divisor, exponent, peak, ln_sum, ties, rest]))
    })
}

/// An order this high gives the limit at ∞, to rounding.
fn in_range(power: Real) -> Real {
    power.min(precision().pick(1e30, 1e300))
}

/// What ln (p/q)^β is where q is masked and p is not.
fn beyond(power: Real) -> Real {
    power.greater(0.0).select(f64::INFINITY, f64::NEG_INFINITY)
}

/// ln (p/q)^β.
fn tilt(entry: Entry, power: Real) -> Real {
    entry.q.live.select(power.mul_or_zero(entry.ln_ratio), beyond(power))
}

/// ln(p (p/q)^β)/max(β, 1).
fn exponent(entry: Entry, power: Real) -> Real {
    let (p, scale) = (entry.p, power.max(1.0));
    let finite = p.ln / scale + (power / scale).mul_or_zero(entry.ln_ratio);
    let unmasked = p.ln.is_finite().select(finite, f64::NEG_INFINITY);
    p.live.select(entry.q.live.select(unmasked, beyond(power)), f64::NEG_INFINITY)
}

/// A term of S, over the greatest.
fn height(power: Real, exponent: Real, peak: Real) -> Real {
    exponent.equal(peak).select(1.0, (power.max(1.0) * (exponent - peak)).exp())
}

/// p (p/q)^β − p − β (p − q), which has the sign of β.
fn excess_term(entry: Entry, power: Real) -> Real {
    let (p, ln, tilt) = (entry.p, entry.ln_ratio, tilt(entry, power));
    let near = || p.value * tilt * (ln * falling_rest(ln) + tilt * rising_rest(tilt));
    let far = || {
        let growth = tilt.greater(1.0).select((p.ln + tilt).exp() - p.value, p.value * tilt.exp_m1());
        p.live.select(growth, 0.0) - power * entry.difference
    };
    branch(is_small(ln) & is_small(tilt), near, far)
}

/// The divergence, and ln S. The `ties` count the greatest terms, and the `rest` adds up the others' heights.
fn logarithm([power, divisor, peak, excess, ties, rest]: [Real; 6]) -> [Real; 2] {
    let (scale, ln) = (power.max(1.0), (rest + (ties - 1.0)).ln_1p());
    let far = [peak * (scale / divisor) + ln / divisor, peak * scale + ln];
    let near = (excess.greater(-0.5) & excess.less(4.0)) & peak.is_finite();
    [near.select(excess.ln_1p() / divisor, far[0]), near.select(excess.ln_1p(), far[1])]
}

fn slopes(entry: Entry, [power, divisor, exponent, peak, ln_sum, ties, rest]: [Real; 7]) -> [Slope; 2] {
    let (p, q, sum) = (entry.p, entry.q, ties + rest);
    // Where one class has most of both r and p, their difference is better had from the other classes.
    let over = |share: Real| {
        let others = row::sum(exponent.equal(peak).select(0.0, share));
        let dominant = exponent.equal(peak) & ties.equal(1.0) & others.less(0.5);
        dominant.select(others - rest / sum, height(power, exponent, peak) / sum - share)
    };
    // ln(r/p) has the rounding error of ln S, so it serves only where that is small.
    let (ln, usable) = (tilt(entry, power) - ln_sum, ln_sum.abs().less(2.0));
    let (near, growth) = (is_small(ln) & usable, p.value * ln.exp_m1());
    let over_p = near.select(growth, over(p.value));
    let over_q = near.select(entry.difference + growth, over(q.value));
    let (p_factor, q_factor) = ((1.0 + power) / divisor, -power / divisor);
    // Where a probability has underflowed, ln(r/p) or ln(r/q) still gives its slope.
    let ln_tilted = power.max(1.0) * (exponent - peak) - sum.ln();
    let rough = |ln_share: Real, ln: Real| usable.select(ln, ln_tilted - ln_share).exp_m1();
    let ln_over_q = (1.0 + power) * entry.ln_ratio - ln_sum;
    // A class that leaves 0 takes from the others. Its own term has a slope only at β = 0.
    let own_term = (q.live & power.equal(0.0)).select((-ln_sum).exp_m1(), -1.0);
    let is_smooth = (q.live & power.greater_equal(0.0)) | (!q.live & power.less_equal(0.0));
    [
        Slope::of_product(p_factor * over_p, p, || p_factor * rough(p.ln, ln))
            .with_slope_at_zero(is_smooth, p_factor * own_term),
        Slope::of_product(q_factor * over_q, q, || q_factor.mul_or_zero(rough(q.ln, ln_over_q)))
            .with_slope_at_zero(!p.live, -q_factor),
    ]
}
