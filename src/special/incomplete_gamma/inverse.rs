//! The x at which P(a, x) = p.

use super::Point;
use crate::{
    formula::{Real, detached, epsilon, repeat, when},
    special::Extended,
};

/// The quantile of Gamma(a, 1), for finite a > 0 and p in [0, 1]. It has no derivatives: they are
/// those of the point that it lands on.
pub fn gamma_quantile(a: Real, p: Real) -> Extended {
    let (a, p) = (a.detach(), p.detach());
    // P(a, x) ≤ xᵃ/Γ(a + 1), with equality to rounding when x is tiny.
    let ln_gamma = a.less(1.0).select(a.lgamma_1p(), (a + 1.0).lgamma_positive());
    let ln_bound = (p.ln() + ln_gamma) / a;
    let tiny = ln_bound.less((epsilon() / 4.0).ln());
    let x = when(
        !tiny & p.less(1.0),
        || newton(a, p, ln_bound.exp()),
        p.less(1.0).select(ln_bound.exp(), f64::INFINITY),
    );
    Extended::with_ln(x, tiny.select(ln_bound, x.ln()))
}

/// The logarithm of either side is concave in ln x, so Newton's method on it converges from anywhere.
fn newton(a: Real, p: Real, lower_bound: Real) -> Real {
    let upper = p.greater(0.5);
    let target = upper.select(1.0 - p, p).ln();
    // Wilson and Hilferty (1931): the cube root of a gamma variable is nearly normal.
    let w = p.normal_quantile() / (3.0 * a.sqrt()) - 1.0 / (9.0 * a);
    let guess = a + a * w * (3.0 + w * (3.0 + w));
    let guess = (guess.greater(lower_bound) | !lower_bound.is_finite()).select(guess, lower_bound);
    repeat(40, guess, |x| {
        let [ln_side, slope] = Point::new(a, Extended::exact(x)).ln_side(upper);
        // Far to the left, ln Q is so flat that a whole step would overshoot hugely.
        let step = ((target - ln_side) / slope).min(2.0);
        let next = detached(|| step.less(-0.5).select(x * step.exp(), x + x * step.exp_m1()));
        let settled = step.abs().less((epsilon() / (4.0 * (1.0 + a.sqrt()))).sqrt().max(epsilon()));
        (step.is_finite().select(next, x), step.is_finite() & !settled)
    })
}
