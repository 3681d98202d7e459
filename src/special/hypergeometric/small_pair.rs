//! Where a and b are both small, F − 1 and every derivative are proportional to one of them or to both.
//!
//! Left of 0, Pfaff's transformation F = (1 − x)⁻ᵃ F(a, c − b; c; z), with z = x/(x − 1), hides the factor b in a
//! difference. Without it, lowering c past a pole leaves F − 1 as the tail of a series in z, from the term at the pole on.
//! That is a difference too, where the tail is small. But then the transformed series is short, and the series of
//! (1 − x)ᵃ can be taken from it term by term.

use super::{
    dual::Dual,
    equation::{Equation, MOST_TERMS, Point, Solution, tolerance},
    route::distance_from_poles,
    state::State,
};
use crate::formula::{Condition, Real};

/// Lowering c may lose this factor.
const MOST_LOSS: f64 = 128.0;
/// The series starts from 2 to this power, so that a term that matters after the pole has not underflowed before it.
const HEADROOM: i32 = 60;

/// Whether lowering `c` would lose too much at a negative x, whose image is `z`.
pub fn needs_series(c: Dual, z: Real) -> Condition {
    let gap = distance_from_poles(c);
    c.high().less(-0.5) & (gap * gap).less(MOST_LOSS.recip()) & (c.high() * z.ln()).greater(MOST_LOSS.ln())
}

/// (1 − x)ᵃ (F − 1), as a function of z.
///
/// Let uₖ be the terms of (1 − x)ᵃ = (1 − z)⁻ᵃ, and uₖ + dₖ those of the transformed series. With r = (a + k)z/(k + 1),
/// uₖ₊₁ = ruₖ and dₖ₊₁ = r(dₖ − b(uₖ + dₖ)/(c + k)).
pub fn series(Equation { a, b, c }: Equation, Point { z, w }: Point) -> Solution {
    let is_open = |k: Real, term: Dual, weighted: Dual| {
        term.exceeds(tolerance() / k, weighted) | k.less(2.0 - c.high())
    };
    let start = ([2f64.powi(HEADROOM), 0.0, 0.0, 0.0].map(|x| a.constant(x)), Real::from(0.0));
    let ([_, term, sum, weighted], k) = start.repeat(MOST_TERMS, |([binomial, term, sum, weighted], k)| {
        let ratio = a.plus(k).times(z.over(k + 1.0));
        let term = (ratio * (term - b * (binomial + term) / c.plus(k))).normalized();
        let (k, weighted) = (k + 1.0, weighted + term.times(k + 1.0));
        (([ratio * binomial, term, sum + term, weighted], k), is_open(k, term, weighted))
    });
    let power = Real::from(-HEADROOM).nan_unless(!is_open(k, term, weighted));
    Solution { value: sum, slope: weighted.times(w.divided_by(z)), power }
}
