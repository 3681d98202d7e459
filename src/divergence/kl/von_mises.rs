//! KL(VonMises(μ, κ) ‖ VonMises(ν, λ)). With A = I₁/I₀, it is the gap of ln I₀ from κ to λ, plus
//! 2 λ A(κ) sin²((μ − ν)/2).

use super::convex::gap;
use crate::{
    formula::{Real, branch, detached},
    special::{Phase, WithLog},
};

pub fn von_mises([p_loc, p]: [Real; 2], [q_loc, q]: [Real; 2]) -> Real {
    let (kappa, lambda) = (p.detach(), q.detach());
    let step = lambda - kappa;
    // The curvature is the variance of cos θ, whose poles are at the roots of I₀, from ±2.4i outwards.
    let curvature_times = |factor: Real, x: Real| factor / x.max(1.0) * x.scaled_cosine_variance();
    let far = || {
        let heights = WithLog::exact(lambda.i0e()).ln_over(kappa.i0e());
        [heights + step * kappa.circular_variance(), kappa.circular_variance() - lambda.circular_variance()]
    };
    let near = || gap(kappa, step, |x| curvature_times(step, x));
    let [shapes, slope_change] = branch(step.abs().less(0.25 * kappa.max(2.0)), near, far);
    let (sin, _) = Phase::of(p_loc).sin_cos_from(Phase::of(q_loc), 0.5);
    let (turn, length) = (2.0 * (q * sin * sin), detached(|| kappa.i1e() / kappa.i0e()));
    (shapes + length * turn)
        .with_partial(p, |_| curvature_times(turn.detach() - step, kappa))
        .with_partial(q, |_| slope_change)
}
