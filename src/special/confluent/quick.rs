//! The series in plain floats.

use super::{Results, Wanted, series::Series};
use crate::{
    formula::{Condition, Real, epsilon, precision},
    special::hypergeometric::state::State,
};
use std::array;

/// Terms between two tests for the end.
const STRIDE: u32 = 8;
/// The series may end once the ratio of its terms is this far below 1.
const LEAST_SLACK: f64 = 1.0 / 3.0;
/// The error in ε has a standard deviation of about a quarter of √terms · Σ|term|/|sum|. This is the most of that product.
const MOST_LOSS: f64 = 12.0;

struct Sums {
    totals: Results,
    /// What they would be if nothing had cancelled.
    sizes: Results,
    terms: Real,
    has_converged: Condition,
}

fn sum(series: &Series, wanted: Wanted, rounds: u32, is_hopeful: Condition) -> Sums {
    let Series { a, b, c, y, is_transformed, .. } = *series;
    // c + n and b + n would round the same way term after term. So each is multiplied out, and then rounded.
    let whole = c.high.round();
    let fraction = (c.high - whole + c.low()) * y;
    let growth = is_transformed.select(0.0, 1.0);
    let first = ([0, 1, 0, 0, 0, 0].map(Real::from), [[1, 0, 0, 0].map(Real::from); 2]);
    let ([terms, ..], [totals, sizes]) = first.repeat(rounds, |(state, [mut totals, mut sizes])| {
        let [mut n, mut term, mut in_a, mut in_b, mut a_size, mut b_size] = state;
        let mut latest = [term; 4];
        for _ in 0..STRIDE {
            let next = n + 1.0;
            let divisor = b * next + (n * next).rounded();
            let (ratio, z) = (((whole + n) * y + fraction) / divisor, y / divisor);
            let in_x = term * ((a + growth * n) / (b + n));
            let (for_a, for_b) = (term * z, in_x * z);
            (n, term, in_a, in_b) = (next, term * ratio, in_a * ratio + for_a, in_b * ratio + for_b);
            (a_size, b_size) = (a_size * ratio.abs() + for_a.abs(), b_size * ratio.abs() + for_b.abs());
            latest = [term, in_a, in_b, in_x];
            totals = array::from_fn(|i| totals[i] + latest[i]);
            sizes = array::from_fn(|i| sizes[i] + [term.abs(), a_size, b_size, in_x.abs()][i]);
        }
        let may_grow = series.slack(n).less(LEAST_SLACK);
        let goes_on =
            (0..4).filter(|i| wanted[*i]).fold(may_grow, |on, i| on | latest[i].still_changes(totals[i]));
        (([n, term, in_a, in_b, a_size, b_size], [totals, sizes]), goes_on & is_hopeful)
    });
    Sums { totals, sizes, terms, has_converged: is_hopeful & terms.less(rounds * STRIDE) }
}

/// For b > 0, and sums that hardly cancel.
pub fn evaluate([a, b, x]: [Real; 3], wanted: Wanted) -> Results {
    const ROUNDS: u32 = 10;
    let series = Series::new([a, b, x]);
    // Within these bounds, nothing that matters underflows.
    let is_tame = |z: Real| z.abs().greater(1e-12) | z.equal(0.0);
    let is_in_range = b.greater(1e-12) & b.less(1e12) & is_tame(a) & is_tame(x) & x.abs().less(80.0);
    let is_hopeful = is_in_range & series.slack((ROUNDS * STRIDE).into()).greater(LEAST_SLACK);
    let Sums { totals, sizes, terms, has_converged } = sum(&series, wanted, ROUNDS, is_hopeful);
    let (factor, loss) = (series.exponent().exp(), terms.sqrt() * MOST_LOSS.recip());
    let mut results: Results = array::from_fn(|i| {
        let is_right = has_converged & sizes[i].is_finite() & (sizes[i] * loss).less_equal(totals[i].abs());
        is_right.select(series.sign(i) * factor * totals[i], f64::NAN)
    });
    results[0] = (is_in_range & a.equal(0.0) & x.is_finite()).select(1.0, results[0]);
    results
}

/// Results that carry derivatives of their own, which are NaN where half of their digits would be lost.
pub fn differentiable(arguments: [Real; 3], wanted: Wanted) -> Results {
    let series = Series::new(arguments);
    let Sums { totals, sizes, has_converged, .. } = sum(&series, wanted, 128, true.into());
    let factor = series.exponent().exp();
    let envelope = totals[0].abs() + (series.y * totals[3]).abs() / (1.0 + series.y.abs());
    // Before a farther pole, the terms could underflow and then grow again.
    let is_in_range = factor.greater(precision().min_positive()) & series.b.greater(-100.0);
    let is_right = has_converged & is_in_range & (sizes[0] * epsilon().sqrt()).less(envelope);
    array::from_fn(|i| (series.sign(i) * factor * totals[i]).nan_unless(is_right))
}
