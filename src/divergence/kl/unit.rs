//! The pairs among the beta, continuous Bernoulli and uniform distributions.

use super::{
    convex::{gap, uniform_jensen_gap},
    dirichlet::beta,
    normal::middle_less,
    trials::Coin,
};
use crate::{
    distribution::continuous::{
        beta::{BetaFormulas, share},
        continuous_bernoulli::{decay, log_density},
    },
    formula::{Real, branch, detached, when},
    special::{Ratio, WithLog},
};

fn flat() -> [Real; 2] {
    [1.0.into(); 2]
}

/// The logarithm of the ratio of the counts. Whole numbers have no derivatives.
pub fn discrete_uniform([low, high]: [Real; 2], [outer_low, outer_high]: [Real; 2]) -> Real {
    let [below, above] = [low.difference(outer_low), outer_high.difference(high)];
    let ln = ((below + above) / (high.difference(low) + 1.0)).ln_1p();
    (below.less(0.0) | above.less(0.0)).select(f64::INFINITY, ln).detach()
}

pub fn uniform(p: [Real; 2], q: [Real; 2]) -> Real {
    let shrink = (q[1] - q[0]).is_finite().select(1.0, 0.5);
    let [[low, high], [outer_low, outer_high]] = [p, q].map(|ends| ends.map(|end| end * shrink));
    let margins = (low - outer_low) + (outer_high - high);
    let ln = Ratio::new(WithLog::exact(outer_high - outer_low), high - low, margins).ln;
    (low.less(outer_low) | high.greater(outer_high)).select(f64::INFINITY, ln)
}

pub fn beta_uniform(p: [Real; 2], q: [Real; 2]) -> Real {
    beta(p, flat()) + uniform([0.0, 1.0].map(Real::from), q)
}

pub fn continuous_bernoulli_uniform(p: Coin, q: [Real; 2]) -> Real {
    uniform([0.0, 1.0].map(Real::from), q) - p.continuous_entropy()
}

/// Between two logits that are `step` apart. The log normalizer's curvature is the variance, whose poles
/// are at ±2πi.
fn between_logits(p: Real, q: Real, step: Real) -> Real {
    let (from, to, step) = (p.detach(), q.detach(), step.detach());
    let bend = |logit: Real| {
        let stddev = decay::stddev(logit.abs());
        step * stddev * stddev
    };
    let far = || {
        let [own, other] = [from, to].map(|logit| decay::mean(logit.abs()));
        let is_alike = (from.greater(0.0) & to.greater(0.0)) | !(from.greater(0.0) | to.greater(0.0));
        let heights = WithLog::exact(decay::height(from.abs())).ln_over(decay::height(to.abs()));
        let depths =
            is_alike.select((to.abs() - from.abs()) * own, to.abs() * (1.0 - own) - from.abs() * own);
        let approach = is_alike.select(own - other, own + other - 1.0);
        [heights + depths, from.greater(0.0).select(approach, -approach)]
    };
    let [value, mean_change] =
        branch(step.abs().less(0.25 * from.abs().max(5.0)), || gap(from, step, bend), far);
    value.with_partial(p, |_| -bend(from)).with_partial(q, |_| mean_change)
}

pub fn continuous_bernoulli(p: Coin, q: Coin) -> Real {
    between_logits(p.trial.logit, q.trial.logit, p.logit_step(q))
}

/// ln(sinh(η/2)/(η/2)), the divergence of the uniform distribution from the continuous Bernoulli of logit η.
pub fn tilt(logit: Real) -> Real {
    between_logits(0.0.into(), logit, logit)
}

/// −ln q at a point, which is given by its distances from 0, from 1/2 and from 1.
fn surprise(q: Coin, [x, centred, rest]: [Real; 3]) -> Real {
    let logit = q.trial.logit;
    branch(logit.abs().less(4.0), || tilt(logit) - logit * centred, || -log_density(logit, x, rest.into()))
}

pub fn beta_continuous_bernoulli(p @ [a, b]: [Real; 2], q: Coin) -> Real {
    let mean = share(a, b);
    beta(p, flat()) + surprise(q, [mean, mean.with_value(detached(|| 0.5 * (a - b) / (a + b))), share(b, a)])
}

pub fn uniform_continuous_bernoulli(p: [Real; 2], q: Coin) -> Real {
    let [x, centred, beyond] = [0.0, 0.5, 1.0].map(|point| middle_less(p, point.into()));
    uniform(p, [0.0, 1.0].map(Real::from)) + surprise(q, [x, centred, -beyond])
}

/// As for a gamma, with a Jensen gap for each end. Over the whole of [0, 1], p is a beta distribution.
pub fn uniform_beta(p @ [low, high]: [Real; 2], q @ [a, b]: [Real; 2]) -> Real {
    let width = high - low;
    let gaps = (a - 1.0) * uniform_jensen_gap(low, high, width)
        + (b - 1.0) * uniform_jensen_gap(1.0 - high, 1.0 - low, width);
    let kl =
        uniform(p, [0.0, 1.0].map(Real::from)) + (gaps - BetaFormulas.log_prob(0.5 * low + 0.5 * high, q));
    kl.with_value(detached(|| when(low.equal(0.0) & high.equal(1.0), || beta(flat(), q), kl)))
}
