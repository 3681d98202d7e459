//! The sum that multiplies the prefactor: four methods, and where each is used.
//!
//! All of them are plain arithmetic, so their derivatives in `a` follow from `jvp`.

use super::GammaArgs;
use crate::{
    formula::{Condition, Real, branch, detached, precision, repeat},
    special::{Ratio, coefficients::TEMME, temme},
};

/// Below this x, the continued fraction is too slow.
const SMALL_X: f64 = 0.75;

#[derive(Clone, Copy)]
pub struct GammaMethod {
    /// Whether it gives Q, and not P.
    pub upper: Condition,
    /// Whether it is the expansion for large a, which reads only a and x − a.
    pub uniform: Condition,
    small_x: Condition,
}

impl GammaMethod {
    pub fn choose(GammaArgs { a, x, excess }: GammaArgs) -> Self {
        let small_x = x.value.less(SMALL_X);
        // With a small, P is near xᵃ and so may be near 1 however small x is.
        let mostly_below = small_x & a.less(1.0) & (a * x.ln()).greater(-0.5);
        // These bounds keep |η| below 1.
        let near = excess.greater(-0.69 * a) & excess.less(1.35 * a);
        let uniform = a.greater_equal(precision().pick(8.0, 12.0)) & near;
        // Just above x = a, the first terms of the fraction cancel.
        let above = excess.greater_equal(uniform.select(0.0, 0.2 * a));
        Self { upper: mostly_below | (above & !small_x), uniform, small_x }
    }

    /// Whether the sum leaves out a factor of a, which could make it underflow.
    pub fn lacks_shape(self) -> Condition {
        self.upper & !self.uniform & !self.small_x
    }

    pub fn sum(self, point: GammaArgs, ratio: Ratio) -> Real {
        let upper = || branch(self.small_x, || upper_series(point), || upper_fraction(point));
        let elsewhere = || branch(self.upper, upper, || lower_series(point));
        branch(self.uniform, || uniform_expansion(point, ratio, self.upper), elsewhere)
    }
}

/// P: Σ xᵏ/((a + 1)…(a + k)) (DLMF 8.7.1). Like the fraction, it takes two terms a round, since
/// ending a round costs as much as a term.
fn lower_series(GammaArgs { a, x, .. }: GammaArgs) -> Real {
    let [sum, ..] = repeat(32, [0.0, 1.0, 1.0].map(Real::from), |[sum, term, k]| {
        let first = term * (x.value / (a + k));
        let second = first * (x.value / (a + (k + 1.0)));
        let sum = sum + (first + second);
        ([sum, second, k + 2.0], second.still_changes(sum))
    });
    1.0 + sum
}

/// Q for small a and x, from 1 − Q = (xᵃ/Γ(a + 1)) (1 + a Σ (−x)ᵏ/(k! (a + k))) (DLMF 8.7.3).
fn upper_series(GammaArgs { a, x, .. }: GammaArgs) -> Real {
    let [sum, ..] = repeat(24, [0.0, 1.0, 1.0].map(Real::from), |[sum, power, k]| {
        let power = -power * x.value / k;
        let term = power / (a + k);
        ([sum + term, power, k + 1.0], term.still_changes(sum))
    });
    x.value.exp() * ((a.lgamma_1p() - a * x.ln()).exp_m1() - a * sum)
}

/// Q/a: Legendre's fraction 1/(b + 1(a − 1)/(b + 2 + 2(a − 2)/(b + 4 + …))), with b = x + 1 − a,
/// summed forwards by Steed's method.
fn upper_fraction(point: GammaArgs) -> Real {
    (point.excess + 1.0).recip() + upper_fraction_rest(point)
}

/// The fraction less its first term, 1/b.
pub fn upper_fraction_rest(GammaArgs { a, excess, .. }: GammaArgs) -> Real {
    let b = excess + 1.0;
    let advance = |[sum, change, d, k]: [Real; 4]| {
        let weight = k * ((a - k) * d);
        let d = (b + 2.0 * k + weight).recip();
        let change = -change * (weight * d);
        [sum + change, change, d, k + 1.0]
    };
    let [sum, ..] = repeat(96, [0.0.into(), b.recip(), b.recip(), 1.0.into()], |state| {
        let next @ [sum, change, ..] = advance(advance(state));
        (next, change.still_changes(sum))
    });
    sum
}

/// Either side, for large a and x near a. Here η²/2 = x/a − 1 − ln(x/a), and f is η/(x/a − 1).
fn uniform_expansion(GammaArgs { a, excess, .. }: GammaArgs, ratio: Ratio, upper: Condition) -> Real {
    let (f, sign, mu) = (TEMME.of(precision()), upper.select(1.0, -1.0), excess / a);
    // The square root has no derivative at x = a, but η has.
    let eta = detached(|| sign * (2.0 * (ratio.deviance / a)).sqrt())
        .with_partials(&[mu], |_, eta| ((1.0 + mu) * eta.polynomial(f)).recip());
    temme::sum(&Vec::from_iter(f.iter().map(|f| Real::from(*f))), eta, a, sign)
}
