//! The density, as the sum over the number n of amounts (Dunn and Smyth, 2005).
//!
//! With Stirling's formula for both gamma functions, and its remainder δ, no term is larger than the result:
//! f(y) = exp(−D) √α/(2πy) · Σ exp(−(n ln(n/m) − n + m)/r − δ(n) − δ(αn)).

use super::{
    place::{Place, Process, Slopes},
    weights::{Weighted, depth, is_smooth, longest_stride},
};
use crate::{
    formula::{Real, branch, precision, repeat},
    special::{LN_SQRT_TAU, Ratio, WithLog},
};
use std::f64::consts::TAU;

/// The longest sum, of about 135 terms, is beside p = 2, just before it becomes smooth.
const TERMS: u32 = 192;

/// δ(x) and x δ′(x), for x > 0.
fn remainder(x: Real) -> [Real; 2] {
    let small = || [x.lgamma_reduced() - 0.5 * x.ln() - LN_SQRT_TAU, x * x.digamma_reduced() - 0.5];
    branch(x.less(1.0), small, || [x.stirling(0), x * x.stirling(1)])
}

/// In a smooth sum, a number with the same mean as the first part of the exponent, less 1/2. That mean is near 0, and this is
/// small in every term. It comes from an integration by parts, with the factor (n ln(n/m) − n + m)/ln(n/m).
fn unbiased_depth(n: Real, Ratio { ln, deviance, .. }: Ratio, remainder_slopes: Real) -> Real {
    let bend = ln.abs().less(1.0).select(ln * ln.exp_without(3, 1.0), deviance / (n * ln * ln) - 0.5);
    ln * (0.5 + bend) * remainder_slopes - bend
}

pub fn log_density(place: &Place) -> (Real, Slopes) {
    let Process { r, s, shape, .. } = place.process;
    // Beyond this, the sum is √m times a constant.
    let m = place.peak.value.min(precision().pick(1e28, 1e280));
    let beyond = place.peak.value.greater(m).select(0.5 * (place.peak.ln() - m.ln()), 0.0);
    let stride = longest_stride(m, r);
    let smooth = is_smooth(stride, m / r);
    let [count, gap] = place.nearest_count();
    let (centre, gap, stride) =
        (smooth.select(m, count), smooth.select(0.0, gap), smooth.select(stride, 1.0));

    // Below m, the terms fall faster than a normal density.
    let lowest =
        ((gap - (2.0 * depth() * m * r).sqrt()) / stride).floor().max(-((centre - 1.0) / stride).floor());
    let zero = Real::from(0.0);
    let first = [lowest, f64::NEG_INFINITY.into(), zero, zero, zero, zero];
    let [_, ln_greatest, total, sums @ ..] = repeat(TERMS, first, |[j, ln_greatest, total, sums @ ..]| {
        let (n, excess) = (centre + j * stride, gap - j * stride);
        let ratio = Ratio::new(WithLog::with_ln(m, place.peak.ln() - 2.0 * beyond), n, excess);
        let (depth, count_slope, [of_amount, amount_slope]) =
            (ratio.deviance / r, n * n.stirling(1), remainder(shape * n));
        let values = [
            smooth.select(unbiased_depth(n, ratio, count_slope + amount_slope), depth),
            smooth.select(count_slope, j),
            amount_slope,
        ];
        let ln = -(depth + (n.stirling(0) + of_amount));
        let (sum, matters) = Weighted { ln_greatest, total, sums }.with(ln, 1.0.into(), values);
        let [a, b, c] = sum.sums;
        ([j + 1.0, sum.ln_greatest, sum.total, a, b, c], matters | excess.greater(0.0))
    });
    let factor = total * stride * shape.sqrt() / TAU;
    let by_logs = || factor.ln() - place.y.ln();
    let ln_factor = branch(place.y.is_normal(), || WithLog::exact(factor).ln_over(place.y.value), by_logs);
    let ln = (ln_factor + ln_greatest + beyond) - place.deviance();

    // The slopes of the sum in ln m, and in p at a fixed sm. In a smooth sum the nodes move with m, or their terms would cancel.
    let [depth, count, amount] = Weighted { ln_greatest, total, sums }.means();
    let in_peak = smooth.select(0.5 - depth - count - amount, (count - gap) / r);
    let in_power = smooth
        .select((depth + amount) / r - (depth + count) / s, depth / r + ((amount - 0.5) / r + in_peak) / s);
    let [mean, dispersion, power, value] = place.deviance_slopes();
    // Beside 0 the density goes as a power of y, which may be 0.
    let beside_zero = shape * count + (s - r) / r - place.scaled.value;
    let value = m.less(0.25).select(beside_zero, value + (s * in_peak - 1.0));
    (ln, Slopes([mean, dispersion - in_peak, power + (in_power - in_peak * place.y.ln()), value]))
}
