//! KL(p ‖ Normal). It is the divergence of the normal that has p's mean and variance, plus p's negentropy:
//! how much less entropy it has than that normal.

use super::{convex::mismatch, trials::Coin};
use crate::{
    distribution::continuous::{beta, continuous_bernoulli::decay},
    formula::{Real, branch, detached},
    special::{LN_SQRT_TAU, Wide, WithLog},
};
use std::f64::consts::{EULER_GAMMA, LN_2, PI, SQRT_2};

/// That of the standard normal.
pub const ENTROPY: f64 = LN_SQRT_TAU + 0.5;

pub fn normal([p_loc, p_scale]: [Real; 2], [q_loc, q_scale]: [Real; 2]) -> Real {
    of_normals(p_loc - q_loc, p_scale, q_scale)
}

/// With s the ratio of the scales, (s² − 1)/2 − ln s is (s − 1 − ln s) + (s − 1)²/2.
fn of_normals(offset: Real, p_scale: Real, q_scale: Real) -> Real {
    let (shift, stretch) = (offset / q_scale, (p_scale - q_scale) / q_scale);
    mismatch(p_scale, q_scale) + (0.5 * stretch * stretch + 0.5 * shift * shift)
}

pub fn from_beta(p @ [a, b]: [Real; 2], [loc, scale]: [Real; 2]) -> Real {
    let total = Wide::from(a) + b;
    let offset = (beta::share(a, b) - loc).with_value((Wide::from(a) - total * loc).value() / total.high);
    let [remainders, poles] = beta::entropy_corrections(a, b);
    of_normals(offset, beta::BetaFormulas.stddev(p), scale)
        + (-0.5 * total.high.recip().ln_1p() - remainders - poles)
}

pub fn from_continuous_bernoulli(p: Coin, [loc, scale]: [Real; 2]) -> Real {
    let (logit, t) = (p.trial.logit, p.trial.logit.abs());
    let (inset, stddev) = (detached(|| decay::mean(t)), decay::stddev(t));
    let offset =
        logit.greater(0.0).select((1.0 - loc) - inset, inset - loc).with_partial(logit, |_| stddev * stddev);
    of_normals(offset, stddev, scale) + (stddev.ln() + ENTROPY - p.continuous_entropy())
}

pub fn from_gamma([a, rate]: [Real; 2], [loc, scale]: [Real; 2]) -> Real {
    let (mean, rest) = WithLog::quotient(a, rate);
    let small = || 0.5 * a.ln() + ENTROPY - a.small_gamma_entropy();
    of_normals((mean - loc) + rest.is_finite().select(rest, 0.0), a.sqrt() / rate, scale)
        + branch(a.less(1.0), small, || a.gamma_negentropy())
}

pub fn from_gumbel([p_loc, p_scale]: [Real; 2], [loc, scale]: [Real; 2]) -> Real {
    let spread = PI / 6f64.sqrt();
    of_normals((p_loc - loc) + EULER_GAMMA * p_scale, spread * p_scale, scale)
        + (spread.ln() + ENTROPY - EULER_GAMMA - 1.0)
}

pub fn from_laplace([p_loc, p_scale]: [Real; 2], [loc, scale]: [Real; 2]) -> Real {
    of_normals(p_loc - loc, SQRT_2 * p_scale, scale) + (ENTROPY - 0.5 * LN_2 - 1.0)
}

pub fn from_pareto([least, alpha]: [Real; 2], [loc, scale]: [Real; 2]) -> Real {
    let (beyond, widening) = (least / (alpha - 1.0), 2.0 / (alpha - 2.0));
    let negentropy = (alpha - 1.0).recip().ln_1p() - alpha.recip() + 0.5 * widening.ln_1p() + (ENTROPY - 1.0);
    let finite = of_normals((least - loc) + beyond, beyond * (1.0 + widening).sqrt(), scale) + negentropy;
    alpha.greater(2.0).select(finite, f64::INFINITY)
}

pub fn from_uniform([low, high]: [Real; 2], [loc, scale]: [Real; 2]) -> Real {
    let stddev = (0.5 * high - 0.5 * low) / 3f64.sqrt();
    of_normals(middle_less([low, high], loc), stddev, scale) + (ENTROPY - 0.5 * 12f64.ln())
}

/// The middle of an interval, less `point`.
pub fn middle_less([low, high]: [Real; 2], point: Real) -> Real {
    (Wide::from(0.5 * low) + 0.5 * high - point).value()
}
