//! The x at which P(a, x) or Q(a, x) has a given value.

use super::GammaArgs;
use crate::{
    formula::{Condition, Domain, Real, epsilon, repeat, when},
    special::{Wide, WithLog, density_at_zero},
};

functions! {
    /// The x at which [`igamma`](super::igamma)`(a, x)` is `p`, for finite `a` > 0 and `p` in [0, 1].
    ///
    /// It is 0 at `p` = 0 and ∞ at `p` = 1, even for an element of `a` that is 0 or ∞.
    ///
    /// ```
    /// let median: f32 = burn_prob::special::igamma_inv::<1>(1.0, 0.5).into_scalar();
    /// assert!((median - std::f32::consts::LN_2).abs() < 2e-7);
    /// ```
    #[doc(alias = "gammaincinv", alias = "igammainv")]
    pub fn igamma_inv(a: Positive, p: Probability);

    /// The x at which [`igammac`](super::igammac)`(a, x)` is `q`, for finite `a` > 0 and `q` in [0, 1].
    ///
    /// ```
    /// let x: f32 = burn_prob::special::igammac_inv::<1>(1.0, 1e-30).into_scalar();
    /// assert!((x + 1e-30f32.ln()).abs() < 1e-5);
    /// ```
    #[doc(alias = "gammainccinv", alias = "igammacinv")]
    pub fn igammac_inv(a: Positive, q: Probability);
}

impl Real {
    /// The inverse of P(`self`, ·) at `p`. See [`igamma_inv`].
    pub fn igamma_inv(self, p: impl Into<Real>) -> Self {
        inverse(self, p.into(), false)
    }

    /// The inverse of Q(`self`, ·) at `q`. See [`igammac_inv`].
    pub fn igammac_inv(self, q: impl Into<Real>) -> Self {
        inverse(self, q.into(), true)
    }
}

fn inverse(a: Real, given: Real, is_upper: bool) -> Real {
    let quantile = GammaQuantile::new(a, given, is_upper);
    let (upper, target) = smaller_side(given, is_upper);
    let sign = if is_upper { -1.0 } else { 1.0 };
    let inside = quantile.x.value.with_partials(&[a, given], |i, x| {
        let point = GammaArgs::new(a, quantile.x.moving_as(x));
        let [near, far] = [x.with_value(quantile.parts[0]), quantile.parts[1].steady()];
        match i {
            0 => a
                .less(1.0)
                .select(near * point.draw_elasticity() / a, near * (point.draw_elasticity() / a))
                .mul_or_zero(far),
            // The side's probability is known, so its exponential need not be taken again.
            _ => sign * (near / point.side(upper).rate.abs() / target).mul_or_zero(far),
        }
    });
    let density = upper.select(0.0, density_at_zero(a, 1.0.into()));
    let edge = upper.select(f64::INFINITY, 0.0).with_partial(given, |_| sign / density);
    let at_edge = target.equal(0.0);
    let valid =
        Domain::Probability.holds(given) & (Domain::Positive.holds(a) | (at_edge & a.greater_equal(0.0)));
    at_edge.select(edge, inside).first_order_where(at_edge & a.greater_equal(0.5), &[given]).nan_unless(valid)
}

/// Whether Q is the smaller side, and that side's probability, which is exact.
fn smaller_side(given: Real, is_upper: bool) -> (Condition, Real) {
    let large = given.greater(0.5);
    (if is_upper { !large } else { large }, large.select(1.0 - given, given))
}

/// A quantile of Gamma(a, 1). It has no derivatives: they are those of the point that it lands on.
pub struct GammaQuantile {
    pub x: WithLog,
    /// Two factors of x, which hold it after it underflows.
    parts: [Real; 2],
}

impl GammaQuantile {
    /// For finite a > 0, and a probability that is Q if `is_upper`, else P.
    pub fn new(a: Real, given: Real, is_upper: bool) -> Self {
        let (a, given) = (a.detach(), given.detach());
        let (upper, target) = smaller_side(given, is_upper);
        let p = if is_upper { (Wide::from(1.0) - given).normalized() } else { given.into() };
        // P(a, x) ≤ xᵃ/Γ(a + 1), with equality in the limit of small x.
        let ln_gamma = a.less(7.0).select(a.lgamma_1p(), (a + 1.0).lgamma_positive());
        let ln_bound = (p.ln() + ln_gamma).normalized().over(a);
        let small = ln_bound.high.less((epsilon() / 16.0).ln() / 5.0);
        let [near, far] = ln_bound.exp_in_parts();
        let growth = growth_over_bound(a, near * far);
        let near_root = near + near * growth;
        let solved = || newton(a, upper, target, near * far);
        let unsolved = [small.select(near_root * far, f64::INFINITY), 0.0.into()];
        let [x, rest] = when(!small & target.greater(0.0), solved, unsolved);
        Self {
            x: WithLog::with_ln_and_rest(x, small.select((ln_bound + growth.ln_1p()).value(), x.ln()), rest),
            parts: [small.select(near_root, x), small.select(far, 1.0)],
        }
    }
}

/// x/r − 1 to order r⁴, where P(a, x) = rᵃ/Γ(a + 1) (Gil, Segura and Temme, 2012). Newton's method
/// would magnify the rounding of a side by |ln x| here.
fn growth_over_bound(a: Real, r: Real) -> Real {
    let (s, [a2, a3, a4]) = (r / (a + 1.0), [2.0, 3.0, 4.0].map(|k| a + k));
    let second = a.polynomial(&[5.0, 3.0]) / (2.0 * a2);
    let third = a.polynomial(&[31.0, 33.0, 8.0]) / (3.0 * a2 * a3);
    let fourth = a.polynomial(&[2888.0, 5661.0, 3971.0, 1179.0, 125.0]) / (24.0 * a2 * a2 * a3 * a4);
    s.mul_or_zero(1.0 + s * (second + s * (third + s * fourth)))
}

/// The logarithm of either side is concave in ln x, so Newton's method on it converges from anywhere.
///
/// It returns x in two parts. For large a, the density there depends on more digits than one holds.
fn newton(a: Real, upper: Condition, target: Real, lower_bound: Real) -> [Real; 2] {
    // Wilson and Hilferty (1931): the cube root of a gamma variable is nearly normal.
    let w = upper.select(1.0, -1.0) * target.normal_upper_quantile() / (3.0 * a.sqrt()) - 1.0 / (9.0 * a);
    let guess = (Wide::from(a) + a * w * (3.0 + w * (3.0 + w))).normalized();
    // That is far too large for a tiny shape, whose Q(a, x) is below a e⁻ˣ from x = 1 on.
    let ceiling = a.less(0.5).select((a / target).ln().max(1.0), f64::INFINITY);
    let guess = Wide::select(guess.high.greater(ceiling), ceiling, guess);
    let guess = Wide::select(guess.high.greater(lower_bound) | !lower_bound.is_finite(), guess, lower_bound);
    repeat(40, [guess.high, guess.low()], |[x, rest]| {
        let side = GammaArgs::new(a, WithLog::with_ln_and_rest(x, x.ln(), rest)).side(upper);
        // Far to the left, ln Q is so flat that a whole step would overshoot hugely.
        let step = (-side.probability.ln_over(target) / side.rate).min(2.0);
        let step = step.is_finite().select(step, 0.0);
        let nudged = (Wide::new(x, rest) + x * step.exp_m1()).normalized();
        let next = Wide::select(step.less(-0.5), x * step.exp(), nudged);
        let converged = step.abs().less((epsilon() / (4.0 * (1.0 + a))).sqrt().max(epsilon() * epsilon()));
        ([next.high, next.low()], !converged)
    })
}
