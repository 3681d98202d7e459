//! KL(p ‖ q) where q is a Cauchy, Laplace or Pareto distribution.

use super::{
    convex::{ln_ratio, mismatch, uniform_jensen_gap},
    normal::{self, middle_less},
};
use crate::{
    formula::{Real, detached, when},
    special::{Ratio, WithLog},
};
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LN_2};

/// ln(1 + ((s − t)² + d²)/(4 s t)), for scales s and t that lie d apart. Lengths are taken over the greatest.
pub fn cauchy(p: [Real; 2], q: [Real; 2]) -> Real {
    let shrink = (p[0] - q[0]).is_finite().select(1.0, 0.5);
    let inputs = [p[0] * shrink - q[0] * shrink, p[1] * shrink, q[1] * shrink];
    let [d, s, t] = inputs.map(Real::detach);
    let unit = d.abs().max(s).max(t);
    let [offset, difference, sum] = [d / unit, (s - t) / unit, s / unit + t / unit];
    let (whole, x) = (sum * sum + offset * offset, 0.25 * (difference * difference + offset * offset));
    let ratio = x * (unit / s) * (unit / t);
    let far = || (0.25 * whole).ln() + (unit.ln() - s.ln()) + (unit.ln() - t.ln());
    when(!ratio.is_finite(), far, ratio.ln_1p()).with_partials(&inputs, |i, _| match i {
        0 => 2.0 * offset / whole / unit,
        1 => (difference * sum - offset * offset) / whole / s,
        _ => (-difference * sum - offset * offset) / whole / t,
    })
}

/// With z the distance over p's scale s, the locations add (s/t)(e⁻ᶻ − 1 + z).
pub fn laplace([p_loc, p_scale]: [Real; 2], [q_loc, q_scale]: [Real; 2]) -> Real {
    let inputs = [p_loc - q_loc, p_scale, q_scale];
    let [offset, s, t] = inputs.map(Real::detach);
    let z = offset.abs() / s;
    let apart = z.less(1.0).select(s * (-z).exp_rest(), offset.abs() + s * (-z).exp_m1()) / t;
    let apart = apart.with_partials(&inputs, |i, _| match i {
        0 => offset.less(0.0).select(1.0, -1.0) * (-z).exp_m1() / t,
        1 => z.less(2.0).select(-(-z).exp() * z.exp_rest(), (-z).exp().mul_or_zero(1.0 + z) - 1.0) / t,
        _ => -apart / t,
    });
    mismatch(p_scale, q_scale) + apart
}

/// The Laplace distribution that fits best at q's location has p's mean distance from there as its scale.
pub fn normal_laplace([p_loc, p_scale]: [Real; 2], [loc, scale]: [Real; 2]) -> Real {
    let offset = p_loc - loc;
    let z = detached(|| offset / p_scale * FRAC_1_SQRT_2);
    let slopes = [z.erf(), FRAC_2_SQRT_PI * FRAC_1_SQRT_2 * (-z * z).exp()];
    let distance = detached(|| offset * slopes[0] + p_scale * slopes[1])
        .with_partials(&[offset, p_scale], |i, _| slopes[i]);
    mismatch(distance, scale) + (ln_ratio(distance, p_scale) + (LN_2 + 1.0 - normal::ENTROPY))
}

pub fn pareto([p_least, p_alpha]: [Real; 2], [q_least, q_alpha]: [Real; 2]) -> Real {
    p_least
        .less(q_least)
        .select(f64::INFINITY, q_alpha * ln_ratio(p_least, q_least) + mismatch(q_alpha, p_alpha))
}

pub fn uniform_pareto(p @ [low, high]: [Real; 2], [least, alpha]: [Real; 2]) -> Real {
    let (mean, gap) = (0.5 * low + 0.5 * high, uniform_jensen_gap(low, high, high - low));
    let above = Ratio::new(WithLog::exact(mean), least, middle_less(p, least)).ln;
    let kl = alpha * (above - gap) + (ln_ratio(mean / (high - low), alpha) - gap);
    low.less(least).select(f64::INFINITY, kl)
}
