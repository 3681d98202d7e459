//! The mass at k ≥ 0, with its slopes. The slope in a is p(k − 1)/p(k) − 1, and that in b is p(k + 1)/p(k) − 1.

use super::circle::Saddle;
use crate::{
    formula::{Real, branch, epsilon, repeat},
    special::{GammaPrefactor, Ratio, WithLog},
};

/// The series serves while its second term is at most this. Its logarithm then cancels little of −a − b.
const SECOND_TERM: f64 = 6.0;

/// The logarithm and its slopes in the two rates. `past` is k − (a − b).
pub fn log_mass(k: Real, rates @ [a, b]: [Real; 2], past: Real) -> [Real; 3] {
    let by_series = (a * b).less_equal(SECOND_TERM * (k + 1.0));
    branch(by_series, || series(k, rates, past), || Saddle::new(k, rates, past).log_mass())
}

/// The sum over the second count j: exp(−a − b) aᵏ/k! · Σ (ab)ʲ k!/(j! (k + j)!).
fn series(k: Real, [a, b]: [Real; 2], past: Real) -> [Real; 3] {
    // Only an integer that its float does not hold needs `past`.
    let excess = (k * epsilon()).less(1.0).select(a - k, b - past);
    let first = [1.0, 1.0, 0.0, 0.0, 0.0].map(Real::from);
    let [_, _, rest, over_count, gain] = repeat(48, first, |[j, term, rest, over_count, gain]| {
        let share = term / (k + j);
        let (next, rest) = (share * (a * b) / j, rest + share * (a * b) / j);
        (
            [j + 1.0, next, rest, over_count + share, gain + share * (excess - j)],
            term.still_changes(1.0 + rest),
        )
    });
    let rate = WithLog::exact(a);
    let ln = GammaPrefactor::new(k, rate, Ratio::new(rate, k, excess)).ln + (rest.ln_1p() - b);
    [ln, k.equal(0.0).select(-1.0, -excess / a) + b * (over_count / (1.0 + rest)), gain / (1.0 + rest)]
}
