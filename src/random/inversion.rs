//! Counts with a mean below 10, by adding up their masses from the nearer end.

use super::{Stream, stream::UniformDraw};
use crate::formula::{Real, branch, epsilon, repeat};

/// With a tail no heavier than Poisson's, no uniform number is near enough to 1 to give a larger count.
const LONGEST_SEARCH: u32 = 96;

impl Stream {
    /// `first` is the mass at 0, and `growth(k)` is the mass at k over that at k − 1.
    pub(super) fn small_count(self, first: Real, growth: impl Fn(Real) -> Real) -> Real {
        let UniformDraw { tail, upper } = self.uniform();
        branch(upper, || search_down(first, &growth, tail), || search_up(first, &growth, tail))
    }
}

/// The least k with P(X ≤ k) ≥ `tail`.
fn search_up(first: Real, growth: impl Fn(Real) -> Real, tail: Real) -> Real {
    let [next, ..] = repeat(LONGEST_SEARCH, [0.0.into(), first, 0.0.into()], |[k, mass, below]| {
        let (below, k) = (below + mass, k + 1.0);
        ([k, mass * growth(k), below], below.less(tail))
    });
    next - 1.0
}

/// The greatest k with P(X ≥ k) > `tail`. The masses are added from the far end, since 1 less a sum
/// from 0 would lose the upper tail to rounding.
fn search_down(first: Real, growth: impl Fn(Real) -> Real, tail: Real) -> Real {
    let [far, mass] = repeat(LONGEST_SEARCH, [0.0.into(), first], |[k, mass]| {
        let next = mass * growth(k + 1.0);
        let matters = next.greater(tail * epsilon());
        ([matters.select(k + 1.0, k), matters.select(next, mass)], matters)
    });
    let [previous, ..] = repeat(LONGEST_SEARCH, [far, mass, 0.0.into()], |[k, mass, above]| {
        let above = above + mass;
        ([k - 1.0, mass / growth(k), above], above.less_equal(tail) & k.greater(0.0))
    });
    previous + 1.0
}
