//! The beta-binomial mass, from a 2 × 2 table: a, b over k, n − k. Nothing here has derivatives.

use super::super::{
    summed_tail::SummedTail,
    walk::{Pace, Place, Walk},
};
use crate::{
    formula::{Condition, Real, detached, when},
    special::{BetaPeak, Ratio, Tally, Wide, WithLog, digamma_minus_ln_step, ln_binomial_peak},
};

/// The most terms in a tail, which a search repeats. They cross 10¹² counts, even if none can be left out.
const TERMS: u32 = 530;

#[derive(Clone, Copy)]
pub struct Table {
    a: Real,
    b: Real,
    k: Real,
    rest: Real,
    total: Real,
    /// (a (n − k) − b k)/(a + b + n), which is how far each cell is from what the margins predict.
    excess: Real,
}

impl Table {
    pub fn new([a, b, n]: [Real; 3], k: Wide, rest: Wide) -> Self {
        let (total, [first, second]) = (a + b + n, [a, b].map(|x| x.exactly().wide()));
        let excess = (first.over(total) * rest - second.over(total) * k).value();
        Self { a, b, k: k.high, rest: rest.high, total, excess }
    }

    /// At a place that is `lean` below the mean.
    pub fn beside_mean([a, b, n]: [Real; 3], at: Place, lean: Real) -> Self {
        let total = a + b + n;
        Self { a, b, k: at.count, rest: at.rest, total, excess: lean * ((a + b) / total) }
    }

    /// At a place of a walk that began here.
    pub fn moved(self, at: Place) -> Self {
        let excess = self.excess - at.offset * ((self.a + self.b) / self.total);
        Self { k: at.count, rest: at.rest, excess, ..self }
    }

    /// The counts and the weights, beside the posterior mean of the chance.
    fn tallies(self) -> [Tally; 2] {
        let Self { a, b, k, rest, total, excess } = self;
        let [p, q] = [a + k, b + rest].map(|part| WithLog::with_ln(part / total, part.ln() - total.ln()));
        [(k, rest, excess), (a, b, -excess)].map(|(successes, failures, excess)| Tally {
            successes,
            failures,
            p,
            q,
            excess,
        })
    }

    /// By Bayes' rule the mass is likelihood × prior/posterior, at any chance. At the posterior mean, the
    /// posterior's deviance is 0, and the other two are those of the table.
    pub fn ln_mass(self) -> Real {
        let (Self { a, b, k, rest, .. }, [seen, prior]) = (self, self.tallies());
        let (before, after) = (BetaPeak::new(a, b), BetaPeak::new(a + k, b + rest));
        let peak = when(k.greater(0.0) & rest.greater(0.0), || ln_binomial_peak(k, rest), 0.0.into());
        (before.ln_over(after.scale) - after.remainder) + peak - (seen.deviance() + prior.deviance())
    }

    /// The slope of that in a, or else in b.
    pub fn score(self, i: usize) -> Real {
        let Self { a, b, k, rest, .. } = self;
        let (own, other, count, others) = [(a, b, k, rest), (b, a, rest, k)][i];
        // Four digammas, paired across the shorter step, so that the poles of tiny shapes do not cancel.
        let (short, long) = (count.min(other), count.max(other));
        let peaks = digamma_minus_ln_step(own, short) - digamma_minus_ln_step(own + long, short + others);
        detached(|| self.tallies()[1].ratios()[i].ln + peaks)
    }

    /// Whether P(X > k) is the side to sum, for k < n.
    ///
    /// It is the chance that the logit of Beta(a, b) exceeds that of Beta(k + 1, n − k). Their difference has a
    /// log-concave density, so the side that lacks its mean has at most 1 − 1/e (Grünbaum, 1960).
    pub fn upper_is_lesser(self) -> Condition {
        let Self { a, b, k, rest, total, excess } = self;
        let ln_odds =
            Ratio::new(WithLog::product(a / total, rest), b / total * (k + 1.0), excess - b / total).ln;
        let [a, b, k, rest] = [a, b, k + 1.0, rest].map(Real::digamma_minus_ln);
        (ln_odds + (a - b) + (rest - k)).less(0.0)
    }

    /// The masses from here to one end.
    pub fn onwards(self, upwards: Condition) -> SummedTail {
        let Self { a, b, k, rest, .. } = self;
        let slope = ((a + k + 1.0) / (k + 1.0) * ((rest + 1.0) / (b + rest + 1.0))).ln();
        let scale = (slope.abs() + ((k + 1.0).recip() + (rest + 1.0).recip()).sqrt()).recip();
        let walk = Walk::new(Place::start(k, rest), upwards, scale, Pace::Brisk);
        SummedTail::new(walk, upwards.select(b, a).greater_equal(1.0), TERMS, |at| {
            let table = self.moved(at);
            [table.ln_mass(), table.score(0), table.score(1)]
        })
    }
}
