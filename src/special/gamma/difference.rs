//! Differences of ln Γ and of ψ, which keep their digits when the arguments are close.

use crate::{
    formula::{Real, branch, detached, precision, when},
    special::{Wide, coefficients as table, sinc::Turns},
};

/// δ(y) − δ(x) or δ′(y) − δ′(x), over (y − x)/(xy), where δ is Stirling's remainder and x, y ≥ 1.
///
/// This is a divided difference of their fits. Those are close enough, and their share of a result small
/// enough, that it costs less than 1 ε.
fn remainder_step(order: usize, x: Real, y: Real) -> Real {
    let (at, to) = (x.recip(), y.recip());
    let value_and_quotient = |coefficients: &[f64]| {
        let (last, rest) = coefficients.split_last().expect("a fit has coefficients");
        let first = (Real::from(*last), Real::from(0.0));
        rest.iter()
            .rev()
            .fold(first, |(value, quotient), c| (value * to + *c, quotient.mul_or_zero(at) + value))
    };
    let [numerator, denominator] =
        [&table::STIRLING_0, &table::STIRLING_1][order].each_ref().map(|fit| fit.of(precision()));
    let (top, top_quotient) = value_and_quotient(&[&vec![0.0; order + 1], numerator].concat());
    let (bottom, bottom_quotient) = value_and_quotient(denominator);
    (top / bottom * bottom_quotient - top_quotient) / at.polynomial(denominator)
}

/// ln Γ(x + m) − ln Γ(x) − m ln(x + m), for x and x + m at least 1. Its error is about m ε.
pub fn lgamma_step(x: Real, m: Real) -> Real {
    let (ratio, y) = (m / x, x + m);
    let value = detached(|| x * ratio.log1pmx() - 0.5 * ratio.ln_1p() + ratio / y * remainder_step(0, x, y));
    value.with_partials(&[x, m], |i, _| match i {
        0 => digamma_step(x, y, m) - m / y,
        _ => y.digamma_minus_ln() - m / y,
    })
}

/// ψ(y) − ψ(x), for x, y > 0, given m = y − x.
pub fn digamma_step(x: Real, y: Real, m: Real) -> Real {
    let value = detached(|| {
        let falls = m.less(0.0);
        let (low, high, gap) = (falls.select(y, x), falls.select(x, y), m.abs());
        let share = |high: Real| high.equal(f64::INFINITY).select(0.0, gap / high);
        let raised = low.less(1.0);
        let pole = raised.select(share(high) / low, 0.0);
        let [low, high] = [low, high].map(|z| raised.select(z + 1.0, z));
        let size = pole + ((gap / low).ln_1p() + share(high) / low * (0.5 + remainder_step(1, low, high)));
        falls.select(-size, size)
    });
    with_trigammas(value, x, y)
}

/// The step of ψ(z) − ln z from x to x + m, for x > 0 and m ≥ 0.
pub fn digamma_minus_ln_step(x: Real, m: Real) -> Real {
    let y = x + m;
    let from_stirling = || {
        let gap = m / y / x;
        0.5 * gap + (y.stirling(1) - x.stirling(1)).with_value(detached(|| gap * remainder_step(1, x, y)))
    };
    let near_pole = || {
        let close = || digamma_step(x, y, m) - (m / x).ln_1p();
        branch(m.less(x), close, || y.digamma_minus_ln() - x.digamma_minus_ln())
    };
    branch(x.less(1.0), near_pole, from_stirling)
}

/// [`digamma_step`] for any reals. It is 0 where just one of them is a pole, since a derivative is wanted there
/// only of a function that jumps.
pub fn digamma_difference(x: Wide, y: Wide, m: Wide) -> Real {
    let [x, y, m] = [x, y, m].map(Wide::normalized);
    let value = detached(|| {
        // ψ(z) = ψ(1 − z) − π cot(πz). The pole at 0 may cancel another, so then it is reflected too.
        let any_left = x.high.less_equal(0.0) | y.high.less_equal(0.0);
        let [left_x, left_y] = [x, y].map(|z| any_left & z.high.less(0.5));
        let (from, to) = (left_x.select(1.0 - x.high, x.high), left_y.select(1.0 - y.high, y.high));
        let gap = left_x.select(left_y.select(-m.high, to - from), left_y.select(to - from, m.high));
        let step = digamma_step(from, to, gap);
        let reflected = || {
            let [at_x, at_y, apart] = [x, y, m].map(Turns::of);
            let both = apart.sin_over_pi() / at_x.sin_over_pi() / at_y.sin_over_pi();
            let both = apart.rest.equal(0.0).select(0.0, both);
            let poles = left_x.select(left_y.select(both, at_x.pi_cot()), -at_y.pi_cot());
            let (pole_x, pole_y) = (left_x & at_x.is_whole(), left_y & at_y.is_whole());
            ((pole_x & !pole_y) | (pole_y & !pole_x)).select(0.0, step + poles)
        };
        when(any_left, reflected, step)
    });
    with_trigammas(value, x.high, y.high)
}

/// No first derivative of a public function comes here, so these may cancel.
fn with_trigammas(value: Real, x: Real, y: Real) -> Real {
    value.with_partial(x, |x| -x.trigamma()).with_partial(y, Real::trigamma)
}
