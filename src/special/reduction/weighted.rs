//! A weighted sum of exponentials, as exp(`shift`) · 2^`power` · (`lead` + `rest`).
//!
//! The shift is the x of the greatest term, which need not be the greatest x, and the power is that of
//! its weight. So nothing that matters overflows or underflows, and weights that cancel do so exactly.
//!
//! A term that is like the greatest in both x and size puts its weight in `lead`, and only what its x
//! adds to that in `rest`. So a difference of nearly equal exponentials keeps its digits too.

use crate::{
    formula::{Real, detached, precision, row},
    special::{Wide, coefficients::LN_2},
};
use std::f64::consts::LOG2_E;

/// The logarithm of the size of the row's sum, and its sign.
pub fn log_sum_exp(x: Real, weight: Real) -> [Real; 2] {
    let peak = row::max(ln_size(x, weight));
    let shift =
        row::max((ln_size(x, weight).equal(peak) & !weight.equal(0.0)).select(x.detach(), f64::NEG_INFINITY));
    // Beside a huge x, the peak has lost the weight to rounding.
    let scale = row::max(x.equal(shift).select(weight.detach().abs(), 0.0));
    // The second sum carries the derivatives of both.
    let [lead, rest] = term([x, weight, peak, shift, scale]).map(row::sum);
    logarithm([peak, shift, scale, lead, rest])
}

fn ln_size(x: Real, weight: Real) -> Real {
    detached(|| weight.equal(0.0).select(f64::NEG_INFINITY, x + weight.abs().ln()))
}

fn power(scale: Real) -> Real {
    (scale.ln() * LOG2_E).round()
}

fn term([tracked_x, tracked_weight, peak, shift, scale]: [Real; 5]) -> [Real; 2] {
    let (x, weight) = (tracked_x.detach(), tracked_weight.detach());
    // exp(x − shift) = 2ⁿ (1 + growth). Beyond this reach, no two weights can make up for it.
    let (gap, reach) = (Wide::from(x) - shift, precision().pick(400.0, 3000.0));
    let n = (gap.high * LOG2_E).round();
    let reduced = gap.high.abs().less(reach).select((gap - Wide::constant(&LN_2) * n).value(), 0.0);
    let growth = reduced.exp_m1().nan_unless(!peak.is_nan());
    let [base, unit] = [weight, 1.0.into()].map(|factor| factor.times_power_of_two(n - power(scale)));
    let (value, leads) = (base * (1.0 + growth), n.equal(0.0) & ln_size(x, weight).greater_equal(peak - 1.0));
    let finite = [leads.select(base, 0.0), leads.select(base * growth, value), value, unit * (1.0 + growth)];

    // In an infinite sum, the signs of the infinite terms decide the value, and their weights share the
    // gradient.
    let infinite = [weight * f64::INFINITY, weight, weight, 1.0.into()]
        .map(|part| ln_size(x, weight).equal(peak).select(part, 0.0));
    let [lead, rest, slopes @ ..]: [Real; 4] = std::array::from_fn(|i| {
        let removed = weight.equal(0.0) & (!x.is_finite() | (i < 3).into());
        let part = peak.equal(f64::INFINITY).select(infinite[i], finite[i]);
        (removed | peak.equal(f64::NEG_INFINITY)).select(0.0, part)
    });
    [lead, rest.with_partials(&[tracked_x, tracked_weight], |i, _| slopes[i])]
}

fn logarithm([peak, shift, scale, lead, rest]: [Real; 5]) -> [Real; 2] {
    let sum = lead + rest.detach();
    let sign = sum.greater(0.0).select(1.0, sum.less(0.0).select(-1.0, sum.abs()));
    let ln = detached(|| {
        let ln = sum.abs().greater(0.5).select(((sign * lead - 1.0) + sign * rest).ln_1p(), sum.abs().ln());
        let finite = shift + (power(scale) * std::f64::consts::LN_2 + ln);
        peak.is_finite().select(finite, peak + sign * 0.0)
    });
    let divisor = (peak.equal(f64::INFINITY) & !sum.is_nan()).select(rest.detach(), sum);
    [ln.with_partial(rest, |_| sum.equal(0.0).select(0.0, divisor.recip())), sign]
}
