//! What binomial and Poisson draws share. A small count is found by adding up masses from the nearer end, and a large one
//! by Hörmann's transformed rejection.

use super::{Stream, stream::UniformDraw};
use crate::formula::{Condition, Real, branch, epsilon, repeat, when};

/// The least mean for which the rejection methods' constants hold.
pub const LARGE: f64 = 10.0;
/// A round accepts at least 70% of the time, so no draw ever gets this far.
const ROUNDS: u32 = 48;
/// With a tail no heavier than Poisson's, no uniform number is near enough to 1 to give a larger count.
const LONGEST_SEARCH: u32 = 96;

impl Stream {
    /// `first` is the mass at 0, and `growth(k)` is the mass at k over that at k − 1.
    pub(crate) fn small_count(self, first: Real, growth: impl Fn(Real) -> Real) -> Real {
        let UniformDraw { tail, upper } = self.uniform();
        branch(upper, || search_down(first, &growth, tail), || search_up(first, &growth, tail))
    }

    /// A count's offset from the whole part of its mean, so that a huge mean loses no digits. The constants are those of
    /// the papers. `is_under` says whether a height, given as its logarithm, lies under the mass at an offset.
    pub(super) fn large_count(
        self,
        [a, b, centre, alpha, squeeze]: [Real; 5],
        is_under: impl Fn(Real, Real) -> Condition,
    ) -> Real {
        let [offset, _] = repeat(ROUNDS, [0.0, 0.0].map(Real::from), |[_, round]| {
            let [UniformDraw { tail, upper }, test] = self.attempt(round).uniforms();
            let (u, v) = (upper.select(0.5 - tail, tail - 0.5), test.value());
            let offset = ((2.0 * a / tail + b) * u + centre).floor();
            let rejected = || is_under((v * alpha / (a / (tail * tail) + b)).ln(), offset).select(0.0, 1.0);
            let certain = tail.greater_equal(0.07) & v.less_equal(squeeze);
            ([offset, round + 1.0], when(!certain, rejected, 0.0.into()).greater(0.0))
        });
        offset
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
        // The first masses of an urn may be tiny, and still rising.
        let matters = next.greater((tail * epsilon()).min(mass));
        ([matters.select(k + 1.0, k), matters.select(next, mass)], matters)
    });
    let [previous, ..] = repeat(LONGEST_SEARCH, [far, mass, 0.0.into()], |[k, mass, above]| {
        let above = above + mass;
        ([k - 1.0, mass / growth(k), above], above.less_equal(tail) & k.greater(0.0))
    });
    previous + 1.0
}
