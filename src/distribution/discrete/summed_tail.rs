//! A tail of a count, as the sum of its masses.

use super::walk::{Place, Walk};
use crate::{
    formula::{Condition, Real, epsilon, repeat},
    special::{Tail, Wide},
};

/// The probability of one side, with no derivatives. It must not be near 1, so that it also gives the other side.
#[derive(Clone, Copy)]
pub struct SummedTail {
    probability: Real,
    ln: Real,
    /// The derivatives of `ln`.
    pub slopes: [Real; 2],
}

impl SummedTail {
    /// `term` gives the logarithm of a mass, and its derivatives. Where the masses `die_away`, the sum ends once they
    /// are too small to matter. It is NaN if it needs more than `limit` terms.
    pub fn new(walk: Walk, die_away: Condition, limit: u32, term: impl Fn(Place) -> [Real; 3]) -> Self {
        let first = [0.0, f64::NEG_INFINITY, 0.0, 0.0, 0.0].map(Real::from);
        let [t, peak, sum, slopes @ ..] = repeat(limit, first, |[t, before, sum, first, second]| {
            let (place, weight) = walk.place(t);
            let [ln, in_first, in_second] = term(place);
            // In units of the greatest mass so far.
            let (rises, lesser) = (ln.greater(before), (-(ln - before).abs()).exp());
            let (kept, mass) = (rises.select(lesser, 1.0), rises.select(1.0, lesser) * weight);
            let sum = sum * kept + mass;
            let slopes =
                [(first, in_first), (second, in_second)].map(|(sum, slope)| sum * kept + mass * slope);
            let goes_on = t.less(walk.last) & (!die_away | mass.greater(sum * (epsilon() / 64.0)));
            ([goes_on.select(t + 1.0, 0.0), ln.max(before), sum, slopes[0], slopes[1]], goes_on)
        });
        let sum = sum.nan_unless(t.equal(0.0));
        let probability = Wide::from(peak).exp_times(sum).nan_unless(!sum.is_nan());
        let ln = probability.greater(epsilon()).select(probability.ln(), peak + sum.ln());
        Self { probability, ln, slopes: slopes.map(|slope| slope / sum) }
    }

    /// The `tail` that is wanted, and its derivative in the logarithm of this one.
    pub fn to_tail(self, is_upper: Condition, tail: Tail) -> [Real; 2] {
        let (p, is_own) = (self.probability, if tail.upper { is_upper } else { !is_upper });
        match tail.log {
            true => [is_own.select(self.ln, (-p).ln_1p()), is_own.select(1.0, -p / (1.0 - p))],
            false => [is_own.select(p, 1.0 - p), is_own.select(p, -p)],
        }
    }
}
