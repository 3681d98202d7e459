//! Iᵥ(x) where Debye's expansion does not hold: its power series, and continued fractions for the ratio of two orders.

use super::second_kind::SecondKind;
use crate::{
    formula::{Condition, Real, branch, detached, epsilon, jvp, precision, repeat},
    special::Wide,
};
use std::f64::consts::{LN_2, TAU};

/// Σ (x²/4)ᵏ/(k! (v + 1)ₖ) over k ≥ 1 (DLMF 10.25.2). No term is negative.
fn series(v: Real, x: Real) -> Real {
    let quarter = 0.25 * x * x;
    let first = quarter / (v + 1.0);
    let [sum, ..] = repeat(64, [first, first, 2.0.into()], |[sum, term, k]| {
        let term = term * (quarter / k / (v + k));
        ([sum + term, term, k + 1.0], term.still_changes(sum))
    });
    sum
}

/// ln(Γ(v + 1) (2/x)ᵛ Iᵥ(x)).
pub fn ln_normalized(v: Real, x: Real) -> Real {
    series(v, x).ln_1p()
}

/// The same, less x.
pub fn ln_normalized_scaled(v: Real, x: Real) -> Real {
    let rest = series(v, x);
    x.less(2.0).select(rest.ln_1p() - x, ((1.0 + rest) * (-x).exp()).ln())
}

/// The derivative of either in v.
pub fn ln_normalized_order_slope(v: Real, x: Real) -> Real {
    let (rest, slope) = jvp(|[v]| series(v, x), [v], [1.0.into()]);
    slope / (1.0 + rest)
}

/// ln((x/2)ᵛ/Γ(v + 1)), the first term of the series, over x if `lowered`.
pub fn ln_first_term(v: Real, x: Real, lowered: bool) -> Real {
    let ln_factorial = v.less(7.0).select(v.lgamma_1p(), (v + 1.0).lgamma_positive());
    let ln_power =
        if lowered { (v - 1.0).mul_or_zero(x.ln()) - v * LN_2 } else { v.mul_or_zero(x.ln() - LN_2) };
    ln_power - ln_factorial
}

/// The derivative of that in v.
pub fn ln_first_term_order_slope(v: Real, x: Real) -> Real {
    x.ln() - LN_2 - (v + 1.0).digamma_positive()
}

/// The derivative of ln Iᵥ(x) in v. That of the series would cancel beside v = 0.
///
/// By the Wronskian, 1/(Iᵥ Kᵥ) is x Iᵥ₊₁/Iᵥ + x Kᵥ₊₁/Kᵥ, and from that every term has one sign. What it needs of Iᵥ are
/// two means over the power series of Iᵥ² (DLMF 10.31.3): that of k is x Iᵥ₊₁/Iᵥ, and that of v/(v + k) is 1 plus its
/// derivative.
pub fn order_slope(v: Real, x: Real, second: SecondKind) -> Real {
    let first = [1.0, 1.0, 0.0, 1.0, 1.0].map(Real::from);
    let [_, sum, moment, share, _] = repeat(96, first, |[term, sum, moment, share, k]| {
        let term = term * (x * x * (v + (k - 0.5)) / (k * (v + k) * (2.0 * v + k)));
        let next = [term, sum + term, moment + k * term, share + v * term / (v + k), k + 1.0];
        (next, term.greater(sum * (epsilon() / 4.0)))
    });
    -second.order_slope - (share / sum + second.fall_slope) / (moment / sum + (x + second.gap))
}

/// e⁻ˣ Iᵥ(x), where it does not vanish. It has no derivatives.
pub fn scaled(v: Real, x: Real) -> Real {
    detached(|| {
        // From 1 up, Γ(v + 1) is in Stirling's form, whose power joins that of x.
        let is_low = v.less(1.0);
        let ln = Wide::from(x).ln_over(is_low.select(2.0, 2.0 * v).into(), None);
        let rest = is_low.select(v.lgamma_1p(), v.stirling(0));
        let exponent = ln.mul_or_zero(v) - x + is_low.select(0.0, v) - rest;
        exponent.exp_times((1.0 + series(v, x)) / is_low.select(1.0, (TAU * v).sqrt()))
    })
}

/// Iᵥ₊₁(x)/Iᵥ(x), 1 less that, and the same ratio over x. The order may be in (−1, 0) only if that `is_negative`.
pub fn ratios(v: Real, x: Real, is_negative: Condition) -> [Real; 3] {
    branch(x.less(is_negative.select(2.0, 1.0)), || gauss(v, x, is_negative), || perron(v, x, is_negative))
}

/// The continued fraction of the recurrence (DLMF 10.33.1). It is even in x, so no derivative cancels beside 0.
fn gauss(v: Real, x: Real, is_negative: Condition) -> [Real; 3] {
    let (depth, deepest) = precision().pick((7, 9), (11, 14));
    let [over_x, _] =
        repeat(deepest, [0.0.into(), is_negative.select(deepest, depth)], |[next, k]: [Real; 2]| {
            ([(2.0 * (v + k) + x * x * next).recip(), k - 1.0], k.greater(1.0))
        });
    [x * over_x, 1.0 - x * over_x, over_x]
}

/// Perron's continued fraction (Gautschi and Slavik, 1978) gives the ratio as x/(x + d). So its distance from 1 does not
/// cancel, as that of two series would. The fraction is slowest at the least order and x near 10.
fn perron(v: Real, x: Real, is_negative: Condition) -> [Real; 3] {
    let (depth, deepest) = precision().pick((24, 30), (52, 60));
    let (top, bottom) = (2.0 * v + 1.0, 2.0 * (v + 1.0 + x));
    let [tail, _] =
        repeat(deepest, [0.0.into(), is_negative.select(deepest, depth)], |[tail, k]: [Real; 2]| {
            ([(top + 2.0 * k) * x / (bottom + k - tail), k - 1.0], k.greater(1.0))
        });
    let distance = 2.0 * (v + 1.0) - tail;
    [x, distance, 1.0.into()].map(|part| part / (x + distance))
}
