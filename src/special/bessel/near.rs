//! Iᵥ(x) where Debye's expansion does not hold: its power series, and a continued fraction for the ratio of two orders.

use crate::{
    formula::{Real, detached, jvp, precision, repeat},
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

/// ln(Γ(v + 1) (2/x)ᵛ Iᵥ(x)), less x if it is `scaled`.
pub fn ln_normalized(v: Real, x: Real, scaled: bool) -> Real {
    let rest = series(v, x);
    if !scaled {
        return rest.ln_1p();
    }
    x.less(2.0).select(rest.ln_1p() - x, ((1.0 + rest) * (-x).exp()).ln())
}

/// The derivative of that in v.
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

/// Iᵥ₊₁(x)/Iᵥ(x), 1 less that, and the same ratio over x.
///
/// Perron's continued fraction (Gautschi and Slavik, 1978) gives the ratio as x/(x + d). So its distance from 1 does not
/// cancel, as that of two series would. The fraction is slowest at v = 0 and x near 10.
pub fn ratios(v: Real, x: Real) -> [Real; 3] {
    let depth = precision().pick(24, 52);
    let (top, bottom) = (2.0 * v + 1.0, 2.0 * (v + 1.0 + x));
    let [tail, _] = repeat(depth, [0.0.into(), depth.into()], |[tail, k]: [Real; 2]| {
        ([(top + 2.0 * k) * x / (bottom + k - tail), k - 1.0], k.greater(1.0))
    });
    let distance = 2.0 * (v + 1.0) - tail;
    [x, distance, 1.0.into()].map(|part| part / (x + distance))
}
