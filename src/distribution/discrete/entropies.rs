//! The entropies of the Poisson, binomial and negative binomial distributions, and a class's part in a multinomial's.

use super::{
    expectation::{Bulk, SKEWED, Terms, curved_score, slope_term},
    walk::Place,
};
use crate::{
    distribution::chance::Trial,
    formula::{Condition, Real, branch, epsilon, precision, when},
    special::{BetaPeak, GammaPrefactor, LN_SQRT_TAU, Ratio, Tally, WithLog, digamma_minus_ln_step},
};

/// A distance above the mode beyond which no mass matters, if they fall at least as exp(−distance/`scale`).
fn reach(scale: Real) -> Real {
    (64.0 * scale).floor() + 256.0
}

fn normal_entropy(ln_variance: Real) -> Real {
    0.5 * ln_variance + (LN_SQRT_TAU + 0.5)
}

/// The entropy, and its slope in the logarithm of the rate.
pub fn poisson(rate: WithLog) -> [Real; 2] {
    let summed = || {
        let (mean, is_wide) = (rate.value, rate.value.greater(1.0));
        let bulk = Bulk {
            mode: Place::start(mean.floor(), reach(mean.sqrt())),
            lean: mean - mean.floor(),
            scale: mean.sqrt(),
            first_ratio: mean,
            dies_away: true.into(),
        };
        let means = bulk.expect(
            |at| GammaPrefactor::new(at.count, rate, Ratio::new(rate, at.count, -bulk.deviation(at))).ln,
            |at, surprise| {
                Terms::new(surprise, slope_term(mean, at.count + 1.0, bulk.deviation(at) + 1.0, is_wide))
            },
        );
        [means.entropy(), means.slope + is_wide.select(1.0, 0.0)]
    };
    when(rate.value.less(epsilon().recip()), summed, [normal_entropy(rate.ln()), 0.5.into()])
}

/// A binomial distribution, as the count of its rarer outcome. Nothing in it has derivatives.
#[derive(Clone, Copy)]
pub struct RareCount {
    trials: Real,
    is_failure: Condition,
    rare: WithLog,
    common: WithLog,
    bulk: Bulk,
}

impl RareCount {
    pub fn new(trials: Real, p: WithLog, q: WithLog) -> Self {
        let is_failure = q.value.less(p.value);
        let [rare, common] = [(q, p), (p, q)].map(|(yes, no)| {
            WithLog::with_ln(is_failure.select(yes.value, no.value), is_failure.select(yes.ln(), no.ln()))
        });
        let mean = trials * rare.value;
        let mode = (mean + rare.value).floor().min(trials);
        let bulk = Bulk {
            mode: Place::start(mode, trials - mode),
            lean: mean - mode,
            scale: (mean * common.value).sqrt(),
            first_ratio: mean / common.value,
            dies_away: true.into(),
        };
        Self { trials, is_failure, rare, common, bulk }
    }

    fn ln_mass(self, at: Place) -> Real {
        let excess = -self.bulk.deviation(at);
        Tally { successes: at.count, failures: at.rest, p: self.rare, q: self.common, excess }.ln_binomial()
    }

    /// The entropy, and its slope in the logit of success.
    pub fn entropy(self) -> [Real; 2] {
        let (p, q, bulk) = (self.rare.value, self.common.value, self.bulk);
        let is_wide = (self.trials * p).greater(1.0);
        let means = bulk.expect(
            |at| self.ln_mass(at),
            |at, surprise| {
                Terms::new(
                    surprise,
                    slope_term(at.rest * p, (at.count + 1.0) * q, bulk.deviation(at) + q, is_wide),
                )
            },
        );
        let slope = means.slope + is_wide.select(q, 0.0);
        [means.entropy(), self.is_failure.select(-slope, slope)]
    }

    /// A multinomial mass is that of independent Poisson counts, over that of their sum. This is E[−ln Poisson(X)] for
    /// the count X of one class; the slope of the whole entropy in ln p, but for a multiple of p; and whether the first
    /// has the sum's part taken off. It has for a class with most of the chance, since the two would cancel.
    pub fn class_entropy(self) -> (Real, Real, Condition) {
        let Self { trials: n, is_failure: leads, rare, common, bulk } = self;
        let mean = n * leads.select(common.value, rare.value);
        let expected = WithLog::with_ln(mean, n.ln() + leads.select(common.ln(), rare.ln()));
        let is_wide = leads | mean.greater(1.0);
        let terms = |at: Place, _| {
            let (x, deviation) =
                (leads.select(at.rest, at.count), leads.select(-1.0, 1.0) * bulk.deviation(at));
            let beside_sum =
                || 0.5 * (-at.count / n).ln_1p() + (x.stirling(0).rounded() - n.stirling(0).rounded());
            let at_zero = leads.select(-n.lgamma_reduced(), 0.0);
            let factorial =
                when(x.greater(0.0), || branch(leads, beside_sum, || x.lgamma_reduced()), at_zero);
            // The slope is np E[ln((Y + 1)/(np))], where Y is the count in one trial fewer.
            let (carry, fewer) = (leads.select(0.0, 1.0), at.rest / (n * common.value));
            let slope = fewer.mul_or_zero(slope_term(mean, x + carry, deviation + carry, is_wide));
            Terms::new(Ratio::new(expected, x, -deviation).deviance + factorial, slope)
        };
        let means = bulk.expect(|at| self.ln_mass(at), terms);
        (means.cost, means.slope + is_wide.select(leads.select(rare.value, common.value), 0.0), leads)
    }
}

/// The odds from which a negative binomial count has the masses of a gamma variable, except near 0.
fn great_odds() -> f64 {
    precision().pick(1e9, 1e18)
}

/// The entropy, with its derivatives through `with_slopes`. That takes a value, and its slopes in the logit, in r, and in r
/// at a fixed mean.
pub fn negative_binomial(r: Real, trial: Trial, with_slopes: impl Fn([Real; 4]) -> Real) -> Real {
    let [shape, p, q, ln_p, ln_q] = [r, trial.p, trial.q, trial.ln_p, trial.ln_q].map(Real::detach);
    let normal = [normal_entropy(shape.ln() + ln_p - 2.0 * ln_q), 0.5 * q + p, 0.5 / shape, -0.5 * p / shape];
    let is_normal = (shape * p).greater(epsilon().recip());
    let is_beyond = !is_normal & q.less(great_odds().recip()) & shape.greater(0.0);
    let summed = || {
        let ln_q = is_beyond.select(-great_odds().ln(), ln_q);
        let q = WithLog::with_ln(q.max(great_odds().recip()), ln_q);
        summed_negative_binomial(shape, WithLog::with_ln(p, ln_p), q)
    };
    let varies = (shape * p).greater(0.0);
    let parts @ [entropy, _, in_r, _] =
        branch(is_normal, || normal, || when(varies, summed, [0.0.into(); 4]));
    let extended =
        || beyond_great_odds(entropy.with_partial(r, |_| in_r), r, trial.logit - great_odds().ln());
    branch(is_beyond, extended, || with_slopes(parts))
}

fn summed_negative_binomial(r: Real, p: WithLog, q: WithLog) -> [Real; 4] {
    let odds = p.value / q.value;
    let (mean, is_wide, is_skewed) = (r * odds, (r * p.value).greater(1.0), r.less_equal(SKEWED));
    let (mode, stddev) = ((mean - odds).floor().max(0.0), (r * p.value).sqrt() / q.value);
    let bulk = Bulk {
        mode: Place::start(mode, reach(stddev + odds)),
        lean: mean - mode,
        scale: stddev.min(mode),
        first_ratio: r * p.value,
        dies_away: true.into(),
    };
    let terms = |at: Place, cost: Real| {
        let (k, deviation) = (at.count, bulk.deviation(at));
        let whole = || {
            let ln_ratio = waiting_tally(k, deviation, r, [p, q]).ratios()[1].ln;
            k.equal(0.0).select(q.ln(), ln_ratio + digamma_minus_ln_step(r, k))
        };
        let score = branch(is_skewed, whole, || curved_score(r, [k, mode, mean], at.offset, deviation));
        let slope = slope_term((k + r) * p.value, k + 1.0, q.value * deviation + 1.0, is_wide);
        Terms { cost, slope, scores: [score, 0.0.into()] }
    };
    let means = bulk.expect(|at| ln_negative_binomial(at.count, bulk.deviation(at), r, [p, q]), terms);
    let (slope, covariance) = (means.slope + is_wide.select(1.0, 0.0), means.covariances[0]);
    let (in_r, at_fixed_mean) =
        (covariance + is_skewed.select(0.0, slope / r), covariance - is_skewed.select(slope / r, 0.0));
    [means.entropy(), slope, in_r, at_fixed_mean]
}

fn waiting_tally(k: Real, deviation: Real, r: Real, [p, q]: [WithLog; 2]) -> Tally {
    Tally { successes: k, failures: r, p, q, excess: -q.value * deviation }
}

/// The logarithm of the mass at k, which is `deviation` above the mean, for r > 0.
pub fn ln_negative_binomial(k: Real, deviation: Real, r: Real, chances @ [_, q]: [WithLog; 2]) -> Real {
    let above_zero = || BetaPeak::new(k, r).ln_over(k) - waiting_tally(k, deviation, r, chances).deviance();
    when(k.greater(0.0), above_zero, r * q.ln())
}

/// From the `entropy` at [`great_odds`], that at a logit which is `further` on. It differs from the gamma distribution's
/// only through the small counts, whose masses all go as the odds to the power −r.
fn beyond_great_odds(entropy: Real, r: Real, further: Real) -> Real {
    let with_small_counts = || {
        let x = r * further;
        // The gamma distribution's entropy without its pole, −1/r. The last term has that.
        let gamma =
            r + r.lgamma_positive() + (1.0 - r) * (1.0 + r).digamma_positive() + (1.0 + great_odds().ln());
        let rest =
            branch(x.less(1.0), || further * x * x.exp_without(2, -1.0), || further + (-x).exp_m1() / r);
        (-x).exp() * entropy - (-x).exp_m1() * gamma + rest
    };
    when(r.less(1.0), with_small_counts, entropy + further)
}
