//! What the score needs of the normal and the logistic distribution. X has location 0 throughout.

use crate::{
    divergence::integrals,
    formula::{Condition, Domain, Real, detached, precision, repeat},
    special::GAUSS,
};
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

/// The standard normal density at 0.
const PEAK: f64 = 0.5 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2;

pub fn is_valid(loc: Real, scale: Real, target: Real) -> Condition {
    loc.is_finite() & Domain::Positive.holds(scale) & !target.is_nan()
}

/// A family of one symmetric shape.
pub trait Shape {
    /// The score of one member, at a target this far above its location.
    fn score(offset: Real, scale: Real) -> Real;

    /// E max(X − `size`, 0), for `size` ≥ 0. So E|X − `size`| is `size` plus twice this.
    fn excess(size: Real, scale: Real) -> Real;

    /// The same for the sum of two members, with the lesser scale first.
    fn pair_excess(size: Real, scales: [Real; 2]) -> Real;

    /// E|X + `offset` + `step` + X′| − E|X + `offset`|, where X′ has the first scale. That and the step must be far
    /// below the second. It has no derivatives.
    fn rise(offset: Real, step: Real, scales: [Real; 2]) -> Real;
}

pub struct Gaussian;

impl Shape for Gaussian {
    /// σ (z (2Φ(z) − 1) + 2φ(z) − 1/√π).
    fn score(offset: Real, scale: Real) -> Real {
        let z = offset / scale * FRAC_1_SQRT_2;
        let slopes = [z.erf(), 2.0 * PEAK * (-z * z).exp_m1() + (2.0 * PEAK - 0.5 * FRAC_2_SQRT_PI)];
        detached(|| offset * slopes[0] + scale * slopes[1]).with_partials(&[offset, scale], |i, _| slopes[i])
    }

    fn excess(size: Real, scale: Real) -> Real {
        let z = size / scale;
        let density = PEAK * (-0.5 * z * z).exp();
        let beyond = density * z.mills_ratio();
        detached(|| scale * density - size.mul_or_zero(beyond))
            .with_partials(&[size, scale], |i, _| [-beyond, density][i])
    }

    fn pair_excess(size: Real, scales @ [narrow, wide]: [Real; 2]) -> Real {
        let scale = detached(|| wide * (1.0 + (narrow / wide).powi(2)).sqrt());
        Self::excess(size, scale.with_partials(&scales, |i, scale| scales[i] / scale))
    }

    /// The integral of its slope, as the mean and the variance grow in proportion.
    fn rise(offset: Real, step: Real, scales: [Real; 2]) -> Real {
        let [offset, step, narrow, wide] = [offset, step, scales[0], scales[1]].map(Real::detach);
        let ratio = narrow / wide;
        let [in_mean, in_variance] = integrals(&GAUSS, |t| {
            let stretch = (1.0 + t * ratio * ratio).sqrt();
            let z = (offset + t * step) / wide / stretch * FRAC_1_SQRT_2;
            [z.erf(), (-z * z).exp() / stretch]
        });
        step * in_mean + PEAK * narrow * ratio * in_variance
    }
}

pub struct Sigmoid;

/// The means of three functions of a standard logistic T. `at_both_signs` gives f(t) + f(−t) for each.
///
/// The sum of two logistic variables of unequal scales has no elementary distribution function. But the density has no
/// pole within π of the real line, and nor may the functions. So the trapezoidal rule errs by about exp(−2π²/step), which
/// is below the rounding.
fn logistic_means(at_both_signs: impl Fn(Real) -> [Real; 3]) -> [Real; 3] {
    let (step, nodes): (f64, u32) = precision().pick((0.8125, 25), (0.4375, 94));
    // From the outside in, so that the small terms are added first.
    let first = [0.0, 0.0, 0.0, (f64::from(nodes) - 0.5) * step].map(Real::from);
    let [sums @ .., _] = repeat(nodes, first, |[a, b, c, t]| {
        let (odds, terms) = ((-t).exp(), at_both_signs(t));
        let weight = odds / (1.0 + odds * (2.0 + odds));
        ([a + weight * terms[0], b + weight * terms[1], c + weight * terms[2], t - step], true.into())
    });
    sums.map(|sum| step * sum)
}

impl Shape for Sigmoid {
    /// σ (z + 2 ln(1 + e⁻ᶻ) − 1).
    fn score(offset: Real, scale: Real) -> Real {
        let z = offset / scale;
        let odds = (-z.abs()).exp();
        let rest = 2.0 * odds.ln_1p() - 1.0;
        detached(|| offset.abs() + scale * rest)
            .with_partial(offset, |_| (0.5 * z).tanh())
            .with_partial(scale, |_| rest + 2.0 * z.abs().mul_or_zero(odds / (1.0 + odds)))
    }

    fn excess(size: Real, scale: Real) -> Real {
        let z = size / scale;
        let odds = (-z).exp();
        let (standard, beyond) = (odds.ln_1p(), odds / (1.0 + odds));
        detached(|| scale * standard)
            .with_partials(&[size, scale], |i, _| [-beyond, standard + z.mul_or_zero(beyond)][i])
    }

    /// The mean of the wider one's excess, over the narrower one.
    fn pair_excess(size: Real, [narrow, wide]: [Real; 2]) -> Real {
        let (z, ratio) = ((size / wide).detach(), (narrow / wide).detach());
        let odds = (-z).exp();
        let [standard, beyond, in_narrow] = logistic_means(|t| {
            let growth = (ratio * t).exp();
            let [up, down] = [odds * growth, odds / growth];
            let rest = up + down + odds * odds;
            [rest.ln_1p(), (rest + odds * odds) / (1.0 + rest), t * (up - down) / (1.0 + rest)]
        });
        // It is homogeneous of degree 1, which gives the last partial.
        (wide.detach() * standard).with_partials(&[size, narrow, wide], |i, _| {
            [-beyond, in_narrow, standard + z.mul_or_zero(beyond) - ratio * in_narrow][i]
        })
    }

    /// E|X + x| is 2σ softplus(x/σ) − x, and softplus(z + δ) − softplus(z) is ln(1 + expit(z) (exp δ − 1)).
    fn rise(offset: Real, step: Real, scales: [Real; 2]) -> Real {
        let [offset, step, narrow, wide] = [offset, step, scales[0], scales[1]].map(Real::detach);
        let below = (offset / wide).expit();
        let [change, ..] = logistic_means(|t| {
            let [up, down] = [t, -t].map(|t| below * ((step + narrow * t) / wide).exp_m1());
            [(up + down + up * down).ln_1p(), 0.0.into(), 0.0.into()]
        });
        2.0 * change * wide - step
    }
}
