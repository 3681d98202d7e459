//! KL(Gamma(a, b) ‖ Gamma(c, d)).
//!
//! With m = a d/b and g(x) = ln Γ(x) − x ln x + x, it is the sum of m − c − c ln(m/c), for the
//! means, and g(c) − g(a) − (c − a) g′(a), for the shapes. Since g is convex, neither is negative.

use super::convex::{integrals, mismatch};
use crate::{
    formula::{Real, branch},
    special::{GAUSS, LN_SQRT_TAU, Ratio, WithLog},
};

pub fn exponential([_, p]: [Real; 2], [_, q]: [Real; 2]) -> Real {
    mismatch(q, p)
}

/// For means μ and ν, and concentrations λ and κ. Since λ (X − μ)²/(μ² X) is χ² with one degree of freedom, the
/// concentrations add what two rates do for the shape ½. The means add κ (μ − ν)²/(2 μ ν²).
pub fn inverse_gaussian([mu, lambda]: [Real; 2], [nu, kappa]: [Real; 2]) -> Real {
    let excess = ((mu - nu) / nu).detach().with_partials(&[mu, nu], |i, _| [1.0.into(), -mu / nu][i] / nu);
    0.5 * (mismatch(kappa, lambda) + excess * (excess * (kappa / mu)))
}

pub fn gamma([a, b]: [Real; 2], [c, d]: [Real; 2]) -> Real {
    let m = WithLog::scaled_ratio(a, d, b);
    let excess = m.minus(c.detach());
    at_fixed_rates([a, c], m, excess).with_partials(&[b, d], |i, _| [-excess / b, excess / d][i])
}

/// It has derivatives in the shapes alone. The one in ln(d/b) is `excess`, which is m − c.
pub fn at_fixed_rates(shapes: [Real; 2], m: WithLog, excess: Real) -> Real {
    let [a, c] = shapes.map(Real::detach);
    let (means, [term, slope_change]) = (Ratio::new(m, c, excess), shapes_term(a, c, c - a));
    (means.deviance + term).with_partials(&shapes, |i, _| match i {
        0 => (shapes_slope(a, c - a) + excess) / a,
        _ => slope_change - means.ln,
    })
}

/// The shapes' term, and its derivative in c, which is g′(c) − g′(a). `step` is c − a.
pub fn shapes_term(a: Real, c: Real, step: Real) -> [Real; 2] {
    let gap = Ratio::new(WithLog::exact(c), a, step).ln;
    branch(gap.abs().less(1.0), || by_quadrature(a, gap), || by_difference(a, c))
}

/// The derivative of the shapes' term in ln a.
pub fn shapes_slope(a: Real, step: Real) -> Real {
    -step / a * scaled_curvature(a)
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
    let [term, change] = integrals(&GAUSS, |node| {
        let stretch = (gap * node).exp();
        let height = scaled_curvature(a * stretch);
        [height * (gap * (1.0 - node)).exp_m1(), height / stretch]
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
