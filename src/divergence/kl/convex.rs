//! How far a convex function lies above its tangent. Within an exponential family, every divergence is
//! such a gap (a Bregman divergence) of the log normalizer.

use crate::{
    formula::{Real, branch, detached, precision, repeat},
    program::Table,
    special::{GAUSS, Ratio, WithLog, digamma_step},
};
use std::f64::consts::EULER_GAMMA;

/// The integrals over [0, 1] by a rule of nodes and weights. A loop keeps the program short.
pub fn integrals(rule: &Table, integrands: impl Fn(Real) -> [Real; 2]) -> [Real; 2] {
    let rule = rule.of(precision());
    let pick = |k: Real, column: usize| {
        (rule.chunks(2).zip(0..))
            .fold(Real::from(0.0), |other, (row, position)| k.equal(position).select(row[column], other))
    };
    let [first, second, _] = repeat(rule.len() as u32 / 2, [0.0; 3].map(Real::from), |[first, second, k]| {
        let (terms, weight) = (integrands(pick(k, 0)), pick(k, 1));
        ([first + weight * terms[0], second + weight * terms[1], k + 1.0], true.into())
    });
    [first, second]
}

/// f(x + h) − f(x) − h f′(x), and f′(x + h) − f′(x), with no derivatives. `bend` gives h f″, and h must be
/// at most a quarter of the distance to a pole of that.
pub fn gap(x: Real, h: Real, bend: impl Fn(Real) -> Real) -> [Real; 2] {
    let [gap, slope_change] = integrals(&GAUSS, |t| {
        let bend = detached(|| bend(x + t * h));
        [(1.0 - t) * bend, bend]
    });
    [h.detach() * gap, slope_change]
}

/// r − 1 − ln r, for r = y/k.
pub fn mismatch(y: Real, k: Real) -> Real {
    let excess = (y - k) / k;
    let value = detached(|| {
        let one = Real::from(1.0);
        Ratio::new(WithLog::scaled_ratio(one, y, k), one, excess).deviance
    });
    value.with_partials(&[y, k], |i, _| if i == 0 { (y - k) / y.max(k) / y.min(k) } else { -excess / k })
}

/// ln(y/k), which keeps its digits beside 0.
pub fn ln_ratio(y: Real, k: Real) -> Real {
    Ratio::of(y, k).ln
}

/// ln Γ(r) + γ (r − 1), the gap of ln Γ from 1. `excess` is r − 1, and only r carries derivatives.
pub fn lgamma_gap(r: Real, excess: Real) -> Real {
    let (one, excess) = (Real::from(1.0), excess.detach());
    let near = || gap(one, excess, |x| excess * x.trigamma_positive())[0];
    detached(|| branch(excess.abs().less(0.25), near, || r.lgamma_positive() + EULER_GAMMA * excess))
        .with_partial(r, |r| digamma_step(one, r, excess))
}

/// ln E X − E ln X, the gap in Jensen's inequality, for a uniform X with ends ≥ 0.
/// At `low` = 0, the infinite part of its slope is left out.
pub fn uniform_jensen_gap(low: Real, high: Real, width: Real) -> Real {
    let (t, r) = (0.5 * width / (0.5 * low + 0.5 * high), low / high);
    let narrow = || {
        detached(|| -0.5 * (t.atanh_rest() + (-t * t).ln_1p()))
            .with_partial(t, |t| t.equal(0.0).select(0.0, 0.5 * t.atanh_rest() / t))
    };
    let wide = || (0.5 + 0.5 * r).ln() + 1.0 + r.equal(0.0).select(0.0, r * r.ln()) / (1.0 - r);
    branch(t.is_near_zero(), narrow, wide)
}

/// The results of [`gap`], from one positive point to another, as integrals over ln y. `ln` is the logarithm of the second
/// over the first, and `bend` gives y² f″(y). Nothing has derivatives.
///
/// There are at most `limit` panels. Their `width` must be at most a third of the distance from the real line to a pole.
pub fn gap_by_panels(
    [from, to, ln]: [Real; 3],
    (width, limit): (f64, u32),
    bend: impl Fn(Real) -> Real,
) -> [Real; 2] {
    let count = (ln.abs() / width).floor() + 1.0;
    let span = ln / count;
    let [gap, slope_change, _] = repeat(limit, [0.0; 3].map(Real::from), |[gap, slope_change, panel]| {
        let terms = integrals(&GAUSS, |t| {
            let (y, left) = (from * (span * (panel + t)).exp(), span * ((count - panel) - t));
            let height = bend(y);
            [height * left.abs().less(1.0).select(left.exp_m1(), to / y - 1.0), height / y]
        });
        ([gap + terms[0], slope_change + terms[1], panel + 1.0], (panel + 1.0).less(count))
    });
    [span * gap, span * slope_change]
}
