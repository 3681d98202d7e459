//! KL(p ‖ Gamma(c, d)) for other families on the positive numbers.
//!
//! With m the mean of p, it is −H(p) − ln q(m) + (c − 1) J, where J = ln m − E ln X is the gap in Jensen's
//! inequality.

use super::{
    convex::{lgamma_gap, ln_ratio, mismatch, uniform_jensen_gap},
    extreme,
    gamma::{exponential, gamma},
    trials::Coin,
};
use crate::{
    distribution::continuous::{beta::entropy_remainder, continuous_bernoulli::decay, gamma::GammaFormulas},
    formula::{Real, branch, detached, when},
    special::{Ratio, WithLog},
};
use std::f64::consts::EULER_GAMMA;

fn by_mean(entropy: Real, mean: Real, jensen_gap: Real, q @ [c, _]: [Real; 2]) -> Real {
    (c - 1.0) * jensen_gap - GammaFormulas.log_prob(mean, q) - entropy
}

/// Through Gamma(a, s) with s = a + b, which has the same mean. With h the entropy of Gamma(·, 1), what is
/// left is h(s) − h(b) + c (ψ(s) − ln s).
pub fn from_beta([a, b]: [Real; 2], q @ [c, _]: [Real; 2]) -> Real {
    let total = a + b;
    let poles = total.less(1.0).select(a / total, b.less(1.0).select(1.0, 0.0)) / b;
    let logs = 0.5 * Ratio::new(WithLog::exact(total), b, a).ln.detach();
    let logs = logs.with_partials(&[a, b], |i, _| [0.5.into(), -0.5 * a / b][i] / total);
    let entropies = logs + (entropy_remainder(total) - entropy_remainder(b)) + poles;
    gamma([a, total], q) + (entropies + c * total.digamma_minus_ln())
}

/// A steeply falling p is an exponential distribution that is cut at 1.
pub fn from_continuous_bernoulli(p: Coin, q @ [one, rate]: [Real; 2]) -> Real {
    let (logit, t) = (p.trial.logit, -p.trial.logit);
    let steep = || {
        let cut = (-t).exp();
        exponential([one, t], q) + ((t - rate) * (cut / (1.0 - cut)) - (-cut).ln_1p())
    };
    let elsewhere = || {
        let inset = detached(|| decay::mean(t.abs()));
        let mean = logit.greater(0.0).select(1.0 - inset, inset);
        rate * mean.with_partial(logit, |_| decay::stddev(t.abs()).powi(2))
            - rate.ln()
            - p.continuous_entropy()
    };
    branch(t.greater(1.0), steep, elsewhere)
}

pub fn from_pareto([least, alpha]: [Real; 2], q: [Real; 2]) -> Real {
    let gap = branch(alpha.less(2.0), || mismatch(alpha - 1.0, alpha), || -(-alpha.recip()).log1pmx());
    let entropy = ln_ratio(least, alpha) + alpha.recip() + 1.0;
    alpha.greater(1.0).select(by_mean(entropy, least + least / (alpha - 1.0), gap, q), f64::INFINITY)
}

pub fn from_uniform([low, high]: [Real; 2], q: [Real; 2]) -> Real {
    let gap = uniform_jensen_gap(low, high, high - low);
    low.less(0.0).select(f64::INFINITY, by_mean((high - low).ln(), 0.5 * low + 0.5 * high, gap, q))
}

/// Where q is nearly exponential, it goes through the exponential distribution of q's rate, which is a Weibull.
pub fn from_weibull([scale, k]: [Real; 2], q @ [c, rate]: [Real; 2]) -> Real {
    let power = k.recip();
    let near_exponential = || {
        let product = WithLog::product(scale, rate);
        let one = Real::from(1.0);
        let ln = Ratio::new(product, one, product.minus(one)).ln;
        // E ln(rate · X) is ln − γ/k.
        extreme::standardized(one, k, ln)
            + (lgamma_gap(c, c - 1.0) - (c - 1.0) * (ln + EULER_GAMMA * ((k - 1.0) / k)))
    };
    let elsewhere = || {
        let gap = lgamma_gap(1.0 + power, power);
        let entropy = ln_ratio(scale, k) + EULER_GAMMA * (1.0 - power) + 1.0;
        let ln_unit_mean = gap - EULER_GAMMA * power;
        let mean = scale * ln_unit_mean.exp();
        // A mean that overflows may be in range in units of 1/rate.
        let in_units = || {
            let root = (0.5 * ln_unit_mean).exp();
            by_mean(entropy + rate.ln(), (scale * root) * (rate * root), gap, [c, 1.0.into()])
        };
        when(!mean.is_finite(), in_units, by_mean(entropy, mean, gap, q))
    };
    branch((c - 1.0).abs().less(0.5), near_exponential, elsewhere)
}
