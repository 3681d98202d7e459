//! KL(p ‖ Gumbel(μ, β)), and the Weibull pair, since −ln X of a Weibull variable is Gumbel.
//!
//! With Z = (X − μ)/β, it is ln β − H(p) + E Z + E e⁻ᶻ. Let s = ln E e⁻ᶻ, and L = s + E Z, which is never
//! negative. Then the last two terms are 1 + L + (eˢ − 1 − s).

use super::{
    convex::{lgamma_gap, ln_ratio},
    normal::{self, middle_less},
    unit::tilt,
};
use crate::{
    distribution::continuous::gamma::GammaFormulas,
    formula::{Real, branch},
    special::WithLog,
};
use std::f64::consts::{EULER_GAMMA, LN_2};

pub fn gumbel([p_loc, p_scale]: [Real; 2], [q_loc, q_scale]: [Real; 2]) -> Real {
    standardized(p_scale, q_scale, (q_loc - p_loc) / q_scale)
}

pub fn weibull([p_scale, p_power]: [Real; 2], [q_scale, q_power]: [Real; 2]) -> Real {
    standardized(q_power, p_power, q_power * ln_ratio(p_scale, q_scale))
}

/// For two Gumbel distributions whose scales are as `top` to `bottom`. `offset` is −Z at the mode of p.
pub fn standardized(top: Real, bottom: Real, offset: Real) -> Real {
    let (r, excess) = (top / bottom, ((top - bottom) / bottom).detach());
    let gap = lgamma_gap(r, excess);
    // ln Γ(1 + r), which vanishes at r = 1.
    let near = || ln_ratio(top, bottom) + (gap - EULER_GAMMA * r.with_value(excess));
    let ln_factorial = branch(excess.abs().less(0.25), near, || (1.0 + r).lgamma_positive());
    gap + (ln_factorial + offset).exp_rest()
}

/// E Z + E e⁻ᶻ − 1, from E Z, L and s. Far below 0, s would cancel L.
fn moments(mean: Real, spread: Real, s: Real) -> Real {
    s.less(-1.0).select(mean + s.exp_m1(), spread + s.exp_rest())
}

pub fn from_gamma([a, rate]: [Real; 2], [loc, scale]: [Real; 2]) -> Real {
    let (w, entropy) = ((rate * scale).recip(), GammaFormulas.entropy([a, 1.0.into()]));
    let ((mean, rest), spread) = (WithLog::quotient(a, rate), -a * w.log1pmx());
    let mean = ((mean - loc) + rest.is_finite().select(rest, 0.0)) / scale;
    let s = w.less(1.0).select(spread - mean, loc / scale - a * w.ln_1p());
    (rate.ln() + scale.ln() - entropy + 1.0) + moments(mean, spread, s)
}

pub fn from_normal([p_loc, p_scale]: [Real; 2], [loc, scale]: [Real; 2]) -> Real {
    let (mean, spread) = ((p_loc - loc) / scale, 0.5 * (p_scale / scale).powi(2));
    (ln_ratio(scale, p_scale) + (1.0 - normal::ENTROPY)) + moments(mean, spread, spread - mean)
}

pub fn from_uniform(p @ [low, high]: [Real; 2], [loc, scale]: [Real; 2]) -> Real {
    let (half, mean) = (0.5 * high - 0.5 * low, middle_less(p, loc) / scale);
    let width = 2.0 * (half / scale);
    let (spread, ln_width) = (tilt(width), ln_ratio(half, scale) + LN_2);
    let wide = || (loc - low) / scale + (-(-width).exp()).ln_1p() - ln_width;
    (1.0 - ln_width) + moments(mean, spread, branch(width.less(4.0), || spread - mean, wide))
}
