//! The formulas of [`MultivariateStudentT`](super::MultivariateStudentT), for one event.
//!
//! Here a = ν/2 and h = k/2. From a = 1 on, ln Γ and ψ are in Stirling's form, so that the terms which
//! would cancel at large a are removed on paper.

use crate::{
    formula::{Domain, Real, branch, detached, precision, when},
    random::{Stream, Unrounded},
    special::{GammaArgs, LN_SQRT_TAU},
};
use std::f64::consts::{LOG2_E, PI};

/// The change in a derivative of Stirling's remainder, from a to a + h.
fn remainder_step(order: usize, a: Real, h: Real) -> Real {
    (a + h).stirling(order) - a.stirling(order)
}

/// At the squared distance `square` · `stretch`², which need not fit in a float. The derivatives of the
/// stretch come with its logarithm.
pub fn log_density([df, square, stretch, ln_stretch, log_det, size]: [Real; 6]) -> Real {
    let moving = [df, square, ln_stretch];
    let [df, square, ln_stretch] = moving.map(Real::detach);
    let (a, h, distance) = (0.5 * df, 0.5 * size, square.mul_or_zero(stretch).mul_or_zero(stretch));
    let (ratio, growth) = (distance / df, h / a);
    let overflowed = || {
        let ln_ratio = square.ln() + 2.0 * ln_stretch - df.ln();
        [ln_ratio.softplus(), ln_ratio.expit(), df.ln() + ln_ratio.softplus()]
    };
    // ln(1 + u), u/(1 + u) and ln(ν + νu), for the ratio u.
    let [ln_base, share, ln_total] = when(
        !(ratio + distance + df).is_finite(),
        overflowed,
        [ratio.ln_1p(), ratio / (1.0 + ratio), (df + distance).ln()],
    );

    let small = || (a + h).lgamma_positive() - a.lgamma_positive() - h * (ln_total + PI.ln()) - a * ln_base;
    let large = || {
        let gammas = a * growth.log1pmx() + (h - 0.5) * growth.ln_1p() + remainder_step(0, a, h);
        gammas - size * LN_SQRT_TAU - (a + h) * ln_base
    };
    let df_slope = || {
        let small = || (a + h).digamma_positive() - a.digamma_positive() - size / (df + distance);
        let large = || growth.log1pmx() + 0.5 * growth / (a + h) + remainder_step(1, a, h) + growth * share;
        let of_power = branch(share.less(0.5), || (-share).log1pmx(), || share - ln_base);
        0.5 * (branch(a.less(1.0), small, large) + of_power)
    };
    let standard = branch(a.less(1.0), small, large).with_partials(&moving, |i, _| match i {
        0 => df_slope(),
        1 => -(a + h) / (df / stretch / stretch + square),
        _ => -(df + size) * share,
    });
    (square.equal(f64::INFINITY).select(f64::NEG_INFINITY, standard) - log_det).checked_result(true.into())
}

/// A power of two that brings an offset of this `reach` down to the geometric mean of the scales, or 1.
pub fn stretch_for([reach, log_det, size]: [Real; 3]) -> Real {
    let excess = ((reach.ln() - log_det / size) * LOG2_E).round();
    excess.greater(10.0).select(excess.min(precision().pick(120.0, 1000.0)), 0.0).power_of_two()
}

/// The logarithm of such a factor, for an entry of a draw that may lie beyond every float.
pub fn ln_stretch_for([loc, log_det, size, parts @ ..]: [Real; 7]) -> Real {
    let excess = Unrounded::from_reals(&parts).away_from(loc).1.ln - log_det / size;
    (excess.greater(10.0) & excess.is_finite()).select(excess, 0.0)
}

/// That entry's offset from `loc`, over the factor.
pub fn shrunk([loc, ln_stretch, parts @ ..]: [Real; 6]) -> Real {
    let x = Unrounded::from_reals(&parts);
    let (is_below, distance) = x.away_from(loc);
    let by_logarithms = is_below.select(-1.0, 1.0) * (distance.ln - ln_stretch).exp();
    distance.is_extreme().select(by_logarithms, x.minus(loc) * (-ln_stretch).exp())
}

/// √(ν/χ²), which may overflow, and its logarithm, which has the derivative.
pub fn draw_stretch(stream: Stream, df: Real) -> [Real; 2] {
    let a = Domain::Positive.holds(df).select(0.5 * df.detach(), 1.0);
    let point = GammaArgs::new(a, stream.gamma(a));
    let ln = -0.5 * point.x.ln_over(a);
    [
        point.x.is_normal().select((a / point.x.value).sqrt(), ln.exp()),
        ln.with_partial(df, |_| 0.25 * (a.recip() - point.ln_draw_slope())),
    ]
}

/// Where the stretch has overflowed, the product may still fit, but its derivatives do not.
pub fn stretched([x, stretch, ln_stretch]: [Real; 3]) -> Real {
    let by_logarithms = || detached(|| x.less(0.0).select(-1.0, 1.0) * (x.abs().ln() + ln_stretch).exp());
    when(
        !stretch.is_finite(),
        by_logarithms,
        (x * stretch).with_partial(ln_stretch, |_| x.detach() * stretch),
    )
}

pub fn entropy([df, log_det, size]: [Real; 3]) -> Real {
    let (a, h) = (0.5 * df.detach(), 0.5 * size);
    let (sum, growth) = (a + h, h / a);
    let small = || {
        let gammas = a.lgamma_positive() - sum.lgamma_positive() + h * a.ln();
        gammas + sum * (sum.digamma_positive() - a.digamma_positive())
    };
    let large =
        || h + (0.5 * (growth.ln_1p() + growth) + sum * remainder_step(1, a, h) - remainder_step(0, a, h));
    let standard = branch(a.less(1.0), small, large).with_partial(df, |_| {
        let small = || sum * (sum.trigamma_positive() - a.trigamma_positive()) + growth;
        let large = || sum * remainder_step(2, a, h) - 0.5 * growth * (a.recip() + sum.recip());
        0.5 * branch(a.less(1.0), small, large)
    });
    (standard + size * LN_SQRT_TAU + log_det).checked_result(true.into())
}

/// From an entry of Σ.
pub fn variance(df: Real, scale: Real) -> Real {
    let finite = scale * (1.0 + 2.0 / (df - 2.0));
    let valid = df.greater(1.0) & df.is_finite() & !scale.is_nan();
    df.greater(2.0).select(finite, f64::INFINITY).checked_result(valid)
}
