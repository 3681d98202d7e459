//! A side of the distribution function, as a Poisson mixture of the sides of gamma distributions.
//!
//! Over the number n of amounts, the gamma side is a step, which beside p = 1 is far narrower than the Poisson masses. The sum
//! starts where the step has not yet risen. On whole numbers, it ends with a Poisson tail once the step is over. A smooth sum has
//! the nodes m + c sinh(κj), which spread out as they leave the step.

use super::{
    place::{Place, Process, Slopes},
    weights::{Weighted, depth, is_smooth, longest_stride},
};
use crate::{
    formula::{Condition, Real, branch, epsilon, precision, repeat, when},
    special::{GammaArgs, Ratio, WithLog},
};
use std::f64::consts::{LN_2, PI, TAU};

/// As many as the limit on loops allows. They suffice unless p is within 10⁻¹⁰ of 1.
const TERMS: u32 = 190;

/// The probability on one side of a value. It is not much above 3/4.
pub struct Side {
    pub upper: Condition,
    pub ln: Real,
    pub slopes: Slopes,
}

impl Side {
    /// For y ≥ 0.
    pub fn new(process: Process, y: WithLog) -> Self {
        let packed =
            |Self { upper, ln, slopes: Slopes([a, b, c, d]) }| [upper.select(1.0, 0.0), ln, a, b, c, d];
        let inside = || {
            let place = Place::new(process, y);
            let size = (place.peak.value / process.r).max(place.deviance());
            let is_held = size.less(precision().pick(1e30, 1e290));
            branch(is_held, || packed(Self::summed(&place)), || packed(Self::vast(&place)))
        };
        let [upper, ln, slopes @ ..] = branch(y.ln().is_finite(), inside, || packed(Self::at_zero(process)));
        Self { upper: upper.greater(0.0), ln, slopes: Slopes(slopes) }
    }

    fn at_zero(process: Process) -> Self {
        let rate = process.rate();
        let (upper, is_tiny) = (rate.value.less(LN_2), rate.value.less(epsilon()));
        let ln = upper.select(is_tiny.select(rate.ln(), (-(-rate.value).exp_m1()).ln()), -rate.value);
        let slope = upper.select(is_tiny.select(1.0, rate.value / rate.value.exp_m1()), -rate.value);
        Self { upper, ln, slopes: process.slopes_by_rate(slope) }
    }

    /// Here D is either 0, or so large that the rest of the logarithm is lost in its rounding.
    fn vast(place: &Place) -> Self {
        let (deviance, [mean, dispersion, power, value]) = (place.deviance(), place.deviance_slopes());
        let at_mean = deviance.equal(0.0).select((2.0 / PI * place.process.s * place.peak.value).sqrt(), 0.0);
        Self {
            upper: place.y.value.greater_equal(place.process.mean),
            ln: -deviance - LN_2,
            slopes: Slopes([mean + at_mean, dispersion, power, value - at_mean]),
        }
    }

    fn summed(place: &Place) -> Self {
        let (process @ Process { mean, r, s, shape, .. }, m) = (place.process, place.peak.value);
        let (rate, [rate_excess, scaled_excess]) = (process.rate(), place.excesses);
        // With a large dispersion, the median is far below the mean.
        let upper = place.y.value.greater(mean) | place.deviance().less(0.25);
        let way = upper.select(1.0, -1.0);
        // The lower side holds totals whose bells are narrower than that of y, and the nodes spread out towards 0.
        let stride = longest_stride(m, r) / (1.0 + depth() * (0.25 + 0.5 * s) / m);
        let smooth = is_smooth(stride, m);
        let [count, gap] = place.nearest_count();
        let (centre, gap) = (smooth.select(m, count), smooth.select(0.0, gap));
        // Bernstein's bound on the tails of the bell.
        let reach = r * (depth() / 3.0) + ((r * (depth() / 3.0)).powi(2) + 2.0 * depth() * m * r).sqrt();
        let back = upper.select(reach.min(m - 1.0), reach);
        let (spreading, scale) = (precision().pick(0.14, 0.07), stride / precision().pick(0.14, 0.07));
        let arc = (back / scale + (1.0 + (back / scale).powi(2)).sqrt()).ln() / spreading;
        let on_whole = (way * gap - reach).floor().max(upper.select(1.0 - centre, f64::NEG_INFINITY));

        // Far out, the terms are taken over exp(−D), whose rounding would hide their differences.
        let is_far = place.deviance().greater(16.0);
        let (zero, lift) = (Real::from(0.0), is_far.select(place.deviance(), 0.0));
        // The deviance of m from n, and D less that of λ from n.
        let from_peak = |n: Real, excess: Real| {
            let bell = Ratio::new(place.peak, n, excess).deviance;
            [bell, place.deviances[1] - bell - excess * place.ln_rate_ratio]
        };
        let start = smooth.select(-arc.floor(), on_whole);
        let first = [start, zero, f64::NEG_INFINITY.into(), zero, zero, zero, zero, zero];
        let [j, ending, ln_greatest, total, sums @ ..] =
            repeat(TERMS, first, |[j, _, ln_greatest, total, sums @ ..]| {
                let node = |j: Real| {
                    let (growth, fall) = ((spreading * j).exp_m1(), (-spreading * j).exp_m1());
                    [smooth.select(0.5 * scale * (growth - fall), j), stride * (1.0 + 0.5 * (growth + fall))]
                };
                let [ahead, width] = node(j);
                let (n, excess) = (centre + way * ahead, gap - way * ahead);
                let ratio = Ratio::new(rate, n, rate_excess + excess);
                let total_of_n =
                    GammaArgs { a: shape * n, x: place.scaled, excess: scaled_excess + shape * excess };
                let side = total_of_n.side_with_slopes(upper);
                let lifted = || {
                    let [bell, poisson] = from_peak(n, excess);
                    side.plus_deviance.is_nan().select(poisson + side.ln, side.plus_deviance - bell / r)
                };
                let ln = when(is_far, lifted, side.ln - ratio.deviance);
                // A smooth sum's nodes move with λ, or its terms would cancel.
                let in_count = smooth.select(
                    0.5 - ratio.deviance - n * n.stirling(1),
                    (side.in_x - side.in_both) - (rate_excess + excess),
                );
                let (sum, matters) = Weighted { ln_greatest, total, sums }.with(
                    ln - n.stirling(0),
                    smooth.select(width, 1.0) / (TAU * n).sqrt(),
                    [-(rate_excess + excess), in_count, side.in_both, side.in_x],
                );
                let is_last = !upper & (centre - node(j + 1.0)[0]).less(1.0);
                let has_rest = !smooth & (is_last | side.ln.greater(-epsilon() / 256.0));
                let goes_on = (ahead.less_equal(0.0) | matters) & !is_last & !has_rest;
                let [a, b, c, d] = sum.sums;
                let ending = goes_on.select(f64::NAN, has_rest.select(1.0, 0.0));
                ([j + 1.0, ending, sum.ln_greatest, sum.total, a, b, c, d], goes_on)
            });

        // The counts from the next node on. Below, they include the atom.
        let with_rest = || {
            let offset = upper.select(j, 1.0 - j);
            let (n, excess) = (centre + offset, gap - offset);
            let rest = GammaArgs { a: n, x: rate, excess: rate_excess + excess }.side_with_slopes(!upper);
            let is_lifted = is_far & !rest.plus_deviance.is_nan();
            let ln = is_lifted.select(rest.plus_deviance + from_peak(n, excess)[1], rest.ln + lift);
            let values = [rest.in_x, rest.in_x, zero, zero];
            let (sum, _) = Weighted { ln_greatest, total, sums }.with(ln, 1.0.into(), values);
            let [a, b, c, d] = sum.sums;
            [sum.ln_greatest, sum.total, a, b, c, d]
        };
        let [a, b, c, d] = sums;
        let [ln_greatest, total, sums @ ..] =
            when(ending.equal(1.0), with_rest, [ln_greatest, total, a, b, c, d]);
        let [in_rate, in_count, in_amount, in_value] = Weighted { ln_greatest, total, sums }.means();
        let [dispersion, power] = process.by_concentrations([in_count, in_amount]);
        Self {
            upper,
            ln: (ln_greatest + total.ln() - lift).nan_unless(!ending.is_nan()),
            slopes: Slopes([s * in_rate - r * in_value, dispersion, power, in_value]),
        }
    }
}
