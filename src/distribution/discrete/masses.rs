//! A count's distribution function to twice the precision of a float, to tell a tie from a near miss.
//!
//! Neighbouring masses have a simple ratio. So both tails are summed in units of one mass, and their odds need
//! no gamma function.

use crate::{
    formula::{Condition, Real, epsilon, repeat, when},
    special::Wide,
};

/// The most terms in a tail. They reach 12 standard deviations of 1,000 counts.
const TERMS: u32 = 14_000;
/// In ε², how far rounding can part the two sides of a tie.
const TIE: f64 = 4096.0;

/// The mass at i + 1 is that at i, times `factor` · (`start` + `slope` · i)/(i + 1). With `weights` a and b, it
/// has the further factor (a + i)/(b + `start` − i − 1).
#[derive(Clone, Copy)]
pub struct Masses {
    factor: Wide,
    start: Wide,
    slope: Real,
    weights: Option<[Wide; 2]>,
}

impl Masses {
    pub fn poisson(rate: Wide) -> Self {
        Self { factor: rate, start: 1.0.into(), slope: 0.0.into(), weights: None }
    }

    pub fn binomial(trials: Wide, [p, q]: [Wide; 2]) -> Self {
        Self { factor: p.divided_by(q).normalized(), start: trials, slope: (-1.0).into(), weights: None }
    }

    /// Draws from Pólya's urn. With negative weights, they are draws without replacement.
    pub fn urn(draws: Real, weights: [Wide; 2]) -> Self {
        Self { factor: 1.0.into(), start: draws.into(), slope: (-1.0).into(), weights: Some(weights) }
    }

    /// For the distribution function at `k`. With a whole r, at most k successes come before the r-th failure if
    /// at most k of k + r trials succeed, and those masses die away sooner.
    pub fn negative_binomial(k: Real, r: Real, chances @ [p, _]: [Wide; 2]) -> Self {
        let (is_whole, binomial) = (r.equal(r.floor()), Self::binomial(Wide::from(k) + r, chances));
        Self {
            factor: Wide::select(is_whole, binomial.factor, p),
            start: Wide::select(is_whole, binomial.start, r),
            slope: is_whole.select(binomial.slope, 1.0),
            weights: None,
        }
    }

    /// Whether those up to `k` have at least this share of all, or else the `upper` ones at most. Where the sums are
    /// too long, or overflow, the answer is `otherwise`.
    pub fn reach(self, k: Real, probability: Real, upper: bool, otherwise: Condition) -> Condition {
        let sums = || {
            let [below, above] = [true, false].map(|downwards| self.tail(k, downwards));
            let (given, rest) = (Wide::from(probability), Wide::from(1.0) - probability);
            let (own, others) =
                if upper { (below * given, above * rest) } else { (below * rest, above * given) };
            let difference = own - others;
            (difference.high + difference.low()) / others.high + TIE * epsilon() * epsilon()
        };
        // The middle of a fair binomial distribution or urn is a tie at any size.
        let is_middle = self.slope.less(0.0)
            & self.weights.map_or(self.factor - 1.0, |[a, b]| a - b).value().equal(0.0)
            & (self.start - k - k).value().equal(1.0);
        let lead = when(!is_middle, sums, if upper { probability - 0.5 } else { 0.5 - probability });
        lead.greater_equal(0.0) | (lead.is_nan() & otherwise)
    }

    /// The masses from `k` down, or those above it, over the mass at `k`. It is NaN if they do not end in time.
    fn tail(self, k: Real, downwards: bool) -> Wide {
        let goes_on = |term: Real, sum: Real| term.greater(sum * (epsilon() * epsilon()));
        let (from, own) = if downwards { (k, 1.0) } else { (k + 1.0, 0.0) };
        let first = [1.0.into(), 0.0.into(), own.into(), 0.0.into(), from];
        let [term, _, sum, sum_low, _] = repeat(TERMS, first, |[term, term_low, sum, sum_low, i]| {
            // Of the mass at i to the one before.
            let mut ratio = (self.factor * (self.start + self.slope * (i - 1.0)).normalized()).over(i);
            let mut has_next = if downwards { i.greater(0.0) } else { true.into() };
            if let Some([a, b]) = self.weights {
                let [own, other] = [a + (i - 1.0), self.start - i + b].map(Wide::normalized);
                ratio = (ratio * own.divided_by(other)).normalized();
                has_next = has_next & !other.high.equal(0.0);
            }
            let term = Wide::new(term, term_low);
            let (term, next) = match downwards {
                true => (term.divided_by(ratio), i - 1.0),
                false => (term * ratio, i + 1.0),
            };
            let term = Wide::select(has_next, term, 0.0);
            let (term, sum) = (term.normalized(), (Wide::new(sum, sum_low) + term).normalized());
            ([term.high, term.low(), sum.high, sum.low(), next], goes_on(term.high, sum.high))
        });
        Wide::new(sum.nan_unless(!goes_on(term, sum)), sum_low)
    }
}
