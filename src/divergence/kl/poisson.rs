//! The pairs with a Poisson distribution.

use super::trials::Coin;
use crate::{
    distribution::discrete::poisson::PoissonFormulas::{self, LogRate, Rate},
    formula::{Real, when},
    special::{Ratio, WithLog},
};

pub type Given = (PoissonFormulas, Real);

/// λ ln(λ/μ) − λ + μ.
pub fn poisson((p_form, p): Given, (q_form, q): Given) -> Real {
    let (own, other) = (p_form.rate(p), q_form.rate(q));
    let gap = other.ln() - own.ln();
    let rounded = other.value.difference(own.value);
    // Logarithms that are given say more about the difference than the rounded rates do.
    let excess = match (p_form, q_form) {
        (LogRate, LogRate) => gap.abs().less(1.0).select(own.value.mul_or_zero(gap.exp_m1()), rounded),
        _ => rounded,
    };
    let ratio = Ratio::new(other, own.value, excess);
    let (value, slope) = match p_form {
        Rate => (ratio.deviance, own.value.equal(0.0).select(0.0, -ratio.ln)),
        LogRate => {
            // λ (eᵍ − 1 − g) with g = ln(μ/λ), taken in logarithms where λ is out of range.
            let in_logarithms = || {
                let unit = Ratio::new(WithLog::with_ln(gap.exp(), gap), 1.0.into(), gap.exp_m1()).deviance;
                [gap.less(40.0).select((own.ln() + unit.ln()).exp(), other.value), gap]
            };
            let [value, gap] = when(!own.is_normal(), in_logarithms, [ratio.deviance, ratio.ln]);
            (value, own.value.mul_or_zero(-gap))
        }
    };
    value.with_partial(p, |_| slope).with_partial(q, |_| -q_form.score(own.value, other, excess))
}

/// The same with the chance of success for λ, plus what a Poisson distribution of that mean has above 1.
pub fn from_bernoulli(p: Coin, (form, q): Given) -> Real {
    let ([success, failure], rate) = (p.chances(), form.rate(q));
    let excess = rate.value - success.value;
    let means = Ratio::new(rate, success.value, excess);
    let spread = Ratio::new(WithLog::exact(1.0.into()), failure.value, success.value).deviance;
    let is_impossible = p.can_succeed() & rate.ln().equal(f64::NEG_INFINITY);
    let ln_ratio = success.is_normal().select(means.ln, rate.ln() - success.ln());
    p.with_chance_slope(
        is_impossible.select(f64::INFINITY, means.deviance + spread),
        -ln_ratio - failure.ln(),
    )
    .with_partial(q, |_| -form.score(success.value, rate, excess))
}

pub fn to_bernoulli(p: Given, q: Coin) -> Real {
    to_binomial(p, (1.0.into(), q))
}

/// It is finite only where p is certain to give 0.
pub fn to_binomial((form, p): Given, (n, q): (Real, Coin)) -> Real {
    form.rate(p).ln().equal(f64::NEG_INFINITY).select(-n.mul_or_zero(q.trial.ln_q), f64::INFINITY)
}
