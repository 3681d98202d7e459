//! The entropy of a beta-binomial distribution, and a class's part in a Dirichlet-multinomial's.

use super::{
    super::{
        entropies::ln_negative_binomial,
        expectation::{Bulk, Means, SKEWED, Terms, curved_score, slope_term},
        walk::Place,
    },
    table::Table,
};
use crate::{
    formula::{Condition, Real, branch},
    special::WithLog,
};

/// A beta-binomial distribution, as the count of the outcome with the lesser weight, a. Nothing in it has derivatives.
#[derive(Clone, Copy)]
pub struct LighterCount {
    a: Real,
    b: Real,
    n: Real,
    /// Whether that outcome is failure.
    pub is_failure: Condition,
    mean: Real,
    bulk: Bulk,
}

impl LighterCount {
    pub fn new(first: Real, second: Real, n: Real) -> Self {
        let (a, b, weight) = (first.min(second), first.max(second), first + second);
        let mean = n * (a / weight);
        let shift = ((a - 1.0) + n * ((a - b) / weight)) / ((a - 1.0) + (b - 1.0));
        let mode = a.greater(1.0).select((mean + shift).floor().max(0.0).min(n), 0.0);
        let bulk = Bulk {
            mode: Place::start(mode, n - mode),
            lean: mean - mode,
            scale: ((mean * (b / weight)).sqrt() * ((weight + n) / (weight + 1.0)).sqrt()).min(mode),
            first_ratio: a * (n / (b + (n - 1.0))),
            dies_away: b.greater_equal(1.0),
        };
        Self { a, b, n, is_failure: second.less(first), mean, bulk }
    }

    fn is_wide(self) -> Condition {
        self.mean.greater(1.0)
    }

    /// The means of a cost, and its slopes in the weights of success and of failure.
    ///
    /// `cost` takes a place, and there the surprise and its [`slope_term`]. It gives its own two. `linear_part` takes the
    /// mean of what the surprise's term leaves out, and gives its own.
    fn expect(
        self,
        cost: impl Fn(Place, [Real; 2]) -> [Real; 2],
        linear_part: impl Fn(Real) -> Real,
    ) -> (Means, [Real; 2]) {
        let Self { a, b, n, mean, bulk, .. } = self;
        let (total, other_mean, is_skewed) = (a + b + n, n * (b / (a + b)), a.less_equal(SKEWED));
        let start = Table::beside_mean([a, b, n], bulk.mode, bulk.lean);
        let terms = |at @ Place { count: k, rest, offset }: Place, surprise: Real| {
            let deviation = bulk.deviation(at);
            let (rise, fall) = (rest * ((a + k) / total), (k + 1.0) * ((b + rest - 1.0) / total));
            let excess = (a + b) / total * deviation + (b + (rest - k - 1.0)) / total;
            let curved = || {
                let in_a = curved_score(a, [k, bulk.mode.count, mean], offset, deviation);
                [in_a, curved_score(b, [rest, bulk.mode.rest, other_mean], -offset, -deviation)]
            };
            let [cost, slope] = cost(at, [surprise, slope_term(rise, fall, excess, self.is_wide())]);
            Terms {
                cost,
                slope,
                scores: branch(is_skewed, || [0, 1].map(|i| start.moved(at).score(i)), curved),
            }
        };
        let means = bulk.expect(|at| start.moved(at).ln_mass(), terms);
        let linear_part = self.is_wide().select(linear_part((b + (other_mean - mean - 1.0)) / total), 0.0);
        let tangent = is_skewed.select(0.0, means.slope + linear_part);
        let slopes = [means.covariances[0] + tangent / a, means.covariances[1] - tangent / b];
        (means, [0, 1].map(|i| self.is_failure.select(slopes[1 - i], slopes[i])))
    }

    /// The entropy, and its slopes in the weights of success and of failure.
    pub fn entropy(self) -> (Real, [Real; 2]) {
        let (means, slopes) = self.expect(|_, own| own, |own| own);
        (means.entropy(), slopes)
    }

    /// A Dirichlet-multinomial mass is that of independent negative binomial counts, over that of their sum. This is
    /// E[−ln NegativeBinomial(X)] for the count X of one class, and its slopes through the distribution of X.
    ///
    /// A class with most of the weight has the sum's part taken off, since the two would cancel. That leaves its own
    /// entropy, less the part that the other classes would have as one.
    pub fn class_entropy(self) -> (Real, [Real; 2]) {
        let Self { a, b, n, is_failure: leads, bulk, .. } = self;
        let (weight, total) = (a + b, a + b + n);
        let ln_q = n.less(weight).select((-n / total).ln_1p(), WithLog::exact(weight).ln_over(total));
        let (p, q) =
            (WithLog::with_ln(n / total, n.ln() - total.ln()), WithLog::with_ln(weight / total, ln_q));
        let combined = |own: Real, lighter: Real| leads.select(own - lighter, lighter);
        let cost = |at: Place, [surprise, slope]: [Real; 2]| {
            let (k, deviation) = (at.count, bulk.deviation(at));
            let term = slope_term((k + a) * p.value, k + 1.0, q.value * deviation + 1.0, self.is_wide());
            [
                combined(surprise, -ln_negative_binomial(k, deviation, a, [p, q])),
                combined(slope, at.rest / n * term),
            ]
        };
        let (means, slopes) =
            self.expect(cost, |own| combined(own, b / weight * ((b + 1.0) / (weight + 1.0))));
        (means.cost + leads.select(means.at_mode, 0.0), slopes)
    }
}
