//! KL(Gamma(a, b) ‖ Gamma(c, d)).
//!
//! With m = a d/b and g(x) = ln Γ(x) − x ln x + x, it is the sum of m − c − c ln(m/c), for the
//! means, and g(c) − g(a) − (c − a) g′(a), for the shapes. Since g is convex, neither is negative.

use super::kl_pairs::mismatch;
use crate::{
    formula::{Real, branch, precision, repeat},
    special::{Extended, GAUSS, LN_SQRT_TAU, Ratio},
};

pub fn gamma_gamma(p: [Real; 2], q: [Real; 2]) -> Real {
    let ([a, b], [c, d]) = (p.map(Real::detach), q.map(Real::detach));
    let m = Extended::scaled_ratio(a, d, b);
    let excess = m.minus(c);
    let (means, gap) = (Ratio::new(m, c, excess), Ratio::of(c, a).ln);
    let [shapes, slope_change] =
        branch(gap.abs().less(1.0), || by_quadrature(a, gap), || by_difference(a, c));
    (means.deviance + shapes).with_partials(&[p[0], p[1], q[0], q[1]], |i, _| match i {
        0 => ((a - c) / a * scaled_curvature(a) + excess) / a,
        1 => -excess / b,
        2 => slope_change - means.ln,
        _ => excess / d,
    })
}

/// x² g″(x), which falls from 1 to 1/2.
fn scaled_curvature(x: Real) -> Real {
    let small = x.less(1.0);
    let z = small.select(x + 1.0, x);
    // z² δ″(z) would underflow for huge z, where it no longer matters.
    let at_z = 0.5 + z * (z * z.stirling(2));
    small.select((1.0 + x * (x / z) * (at_z / z)) - x / z, at_z)
}

/// The shapes' term and g′(c) − g′(a), as integrals of g″ over ln x. `gap` is ln(c/a).
fn by_quadrature(a: Real, gap: Real) -> [Real; 2] {
    let rule = GAUSS.of(precision());
    let pick = |k: Real, column: usize| {
        (rule.chunks(2).zip(0..))
            .fold(Real::from(0.0), |other, (row, position)| k.equal(position).select(row[column], other))
    };
    let count = rule.len() as u32 / 2;
    let [term, change, _] = repeat(count, [0.0; 3].map(Real::from), |[term, change, k]| {
        let (node, weight) = (pick(k, 0), pick(k, 1));
        let stretch = (gap * node).exp();
        let height = weight * scaled_curvature(a * stretch);
        ([term + height * (gap * (1.0 - node)).exp_m1(), change + height / stretch, k + 1.0], true.into())
    });
    [gap * term, gap * change / a]
}

/// The same two, for shapes far enough apart that little cancels. Here g(x) is taken as
/// δ(x) − (ln x)/2 above 1, and its steeper logarithm below 1 is kept apart too.
fn by_difference(a: Real, c: Real) -> [Real; 2] {
    let bounded =
        |x: Real| branch(x.less(1.0), || x.lgamma_1p() - x * x.ln() + x - LN_SQRT_TAU, || x.stirling(0));
    // (c − a) δ′(a), where δ′(a) alone may overflow.
    let small = || (c - a) / a * (a * ((a + 1.0).digamma_positive() - a.ln()) - 0.5);
    let tangent = branch(a.less(1.0), small, || (c - a) * a.stirling(1));
    let steeper = 0.5 * Ratio::of(c.min(1.0), a.min(1.0)).ln;
    let term = 0.5 * mismatch(c, a) + ((bounded(c) - bounded(a) - steeper) - tangent);
    [term, c.digamma_minus_ln() - a.digamma_minus_ln()]
}
