//! Kᵥ(x) where Debye's expansion does not hold: Temme's method (1975) for an order μ in [−½, ½], and then the
//! recurrence in the order, which is stable upwards.
//!
//! The start is computed from μ², so that its derivative in μ keeps its digits beside 0.

use super::second_kind::SecondKind;
use crate::{
    formula::{Real, branch, jvp, precision, repeat, when},
    special::{Wide, coefficients as table},
};
use std::f64::consts::FRAC_PI_2;

/// Beyond this the series cancels, and below it the continued fraction is slow.
const SERIES_BELOW: f64 = 0.5;

/// For v ≥ −½ and x > 0. The factors are those of eˣ Kᵥ(x).
pub fn second_kind(v: Real, x: Real) -> SecondKind {
    let (steps, lift) = (v.round(), 2f64.powi(precision().pick(30, 60)));
    let mu = v - steps;
    // Beside μ = −½ the gap is about x, and would lose digits to underflow. Past a step, Kᵥ(x) goes as x⁻ᵛ there.
    let is_faint = x.less(precision().min_positive()) & steps.greater(0.0);
    let (x, ln_lift) = (x * is_faint.select(lift, 1.0), is_faint.select(lift.ln(), 0.0));
    let start = |[mu]: [Real; 1]| branch(x.less(SERIES_BELOW), || series(mu, x), || fraction(mu, x));
    let ([scaled, fall, gap, lag], [scaled_slope, fall_slope, gap_slope, _]) = jvp(start, [mu], [1.0.into()]);
    // Riccati's equation for the ratio.
    let bend = gap * (2.0 * mu + 1.0 - gap) + 2.0 * (x * lag);
    // A reflection multiplies by a sine, which may bring back a value that would have overflowed.
    let [down, up] = [lift.recip(), lift].map(|factor| steps.greater(0.0).select(factor, 1.0));

    let first = [
        mu,
        scaled * down,
        scaled,
        scaled_slope / scaled,
        0.0.into(),
        fall,
        fall_slope,
        gap,
        gap_slope,
        bend,
    ];
    let climb = || {
        repeat(table::DEBYE_FROM.of(precision())[0] as u32, first, |state| {
            let next = step(state, x);
            (next, next[0].less(v - 0.5))
        })
    };
    let [_, lowered, times_power, order_slope, lost, fall, fall_slope, gap, gap_slope, bend] =
        when(steps.greater(0.0), climb, first);
    let scaled = lowered * up;
    let ln = when(!scaled.is_finite(), || times_power.ln() - steps * x.ln(), scaled.ln()) - x;
    let (ln, order_slope) = (ln + v * ln_lift, Wide::new(order_slope, lost).value() + ln_lift);
    let factors = [lowered, when(is_faint, || up * (v * ln_lift).exp(), up)];
    SecondKind { factors, ln, order_slope, fall, fall_slope, gap, gap_slope, bend }
}

/// From one order to the next, by Kᵥ₊₂/Kᵥ₊₁ = 2(v + 1)/x + Kᵥ/Kᵥ₊₁ (DLMF 10.29.1) and its derivatives. Besides the
/// function, it carries that times a power of x, which does not overflow.
fn step(state: [Real; 10], x: Real) -> [Real; 10] {
    let [order, scaled, times_power, order_slope, lost, fall, _, gap, gap_slope, bend] = state;
    let (order, sum) = (order + 1.0, x + gap);
    let damping = (x / sum).powi(2);
    let (fall, fall_slope) = ((1.0 - fall) + gap * (gap / sum), 1.0 - gap_slope * damping);
    // At a tiny x this is large from the first step on, and each later term would round it.
    let order_slope = Wide::new(order_slope, lost) + gap_slope / sum;
    [
        order,
        scaled + scaled.mul_or_zero(gap / x),
        times_power * sum,
        order_slope.high,
        order_slope.low(),
        fall,
        fall_slope,
        fall + order,
        fall_slope + 1.0,
        2.0 * order - bend * damping,
    ]
}

/// At the order μ: the scaled function, its [`fall`](SecondKind::fall), its [`gap`](SecondKind::gap), and what
/// that lacks of μ + ½.
///
/// Temme's series, in terms of f = (p − q)/μ and p + q, which are even in μ.
fn series(mu: Real, x: Real) -> [Real; 4] {
    let (square, quarter) = (mu * mu, 0.25 * x * x);
    let [even, odd] =
        [&table::TEMME_EVEN, &table::TEMME_ODD].map(|part| square.polynomial(part.of(precision())));
    // Over the even part of Γ(1 ± μ), p and q start at exp(±μ `ln`)/2.
    let ln = (Wide::from(odd) - Wide::from(x).ln_over(2.0.into(), None)).normalized();
    let (size, is_negative) = (mu * mu.side_of_zero(), mu.less(0.0));
    let (angle, growth) = (size * ln.high, (ln * size).exp());
    let shrunk = growth.recip();
    let hyperbolic = |first: u32| {
        let term = |k: u32| (1..=2 * k + first).map(f64::from).product::<f64>().recip();
        (square * (ln.high * ln.high)).polynomial(&Vec::from_iter((0..precision().pick(9, 14)).map(term)))
    };
    let low = [1.0.into(), ln.high * hyperbolic(1), hyperbolic(0), 0.5 * is_negative.select(shrunk, growth)];
    // The growth is taken out, since its derivative would cancel in the ratio.
    let rest = shrunk * shrunk;
    let high = [growth, (1.0 - rest) / (2.0 * size), 0.5 + 0.5 * rest, 0.5 * is_negative.select(rest, 1.0)];
    let [scale, f, both, p] = std::array::from_fn(|i| angle.less(2.0).select(low[i], high[i]));

    let terms = precision().pick(5, 8);
    let (zero, first) = (Real::from(0.0), [f, p]);
    let [own, next, ..] =
        repeat(terms, [zero, zero, f, both, p, 1.0.into()], |[own, next, f, both, p, k]| {
            let factor = quarter / (k * (k * k - square));
            let [f, both, p] = [k * f + both, k * both + square * f, (k + mu) * p].map(|part| part * factor);
            ([own + f, next + (p - k * f), f, both, p, k + 1.0], k.less(terms))
        });
    let (own, next) = (first[0] + own, first[1] + next);
    let gap = 2.0 * next / own - x;
    [even * scale * own * x.exp(), gap - mu, gap, mu + 0.5 - gap]
}

/// The same, from the continued fraction for the confluent functions U(μ + ½ + k, 2μ + 1, 2x), and the sum that
/// normalizes them. Both start from the fraction's fixed point, which halves the depth that they need.
fn fraction(mu: Real, x: Real) -> [Real; 4] {
    let (over_x, least) = precision().pick((17.5, 4.0), (103.0, 11.0));
    let depth = (over_x / x + least).floor();
    let excess = mu.mul_sub_exact(mu, 0.25);
    let root = (x * (2.0 * depth + 1.0 + x) + mu * mu).sqrt();
    let fixed = (depth * (depth + 1.0) - excess) / (depth + 0.5 + x + root);
    let first = [fixed, fixed / (depth + 1.0 - fixed), depth];
    let [lag, sum, _] = repeat((over_x / SERIES_BELOW + least) as u32, first, |[lag, sum, k]| {
        let lag = (k * (k - 1.0) - excess) / (2.0 * (k + x) - lag);
        ([lag, lag / k * (1.0 + sum), k - 1.0], k.greater(1.0))
    });
    [(FRAC_PI_2 / x).sqrt() / (1.0 + sum), 0.5 - lag, mu + 0.5 - lag, lag]
}
