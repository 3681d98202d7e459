//! KL(VonMisesFisher(μ, κ) ‖ VonMisesFisher(ν, λ)). Let f be the log normalizer, whose slope A = Iᵥ₊₁/Iᵥ is the length of
//! the mean. The divergence is the gap of f from κ to λ, plus λ A(κ) (1 − μ·ν).

use super::convex::gap_by_panels;
use crate::{
    distribution::multivariate::von_mises_fisher::{Direction, order},
    formula::{Real, branch, jvp, precision, row},
    special::{Ratio, WithLog},
};

pub fn von_mises_fisher([p_loc, p]: [Real; 2], [q_loc, q]: [Real; 2]) -> Real {
    let (kappa, lambda, v) = (p.detach(), q.detach(), order(row::length()));
    // The poles of f″ lie on the imaginary axis, further from 0 than this. So it is smooth in ln(x + `shift`).
    let (step, shift) = (lambda - kappa, v + 2.0);
    let bend = |y: Real| {
        let curvature = jvp(|[x]| v.iv_ratio_unreflected(x), [(y - shift).max(0.0)], [1.0.into()]).1;
        // It underflows long after it has reached its limit.
        y.greater(precision().pick(1e16, 1e100)).select(v + 0.5, y * (y * curvature))
    };
    let (from, to) = (kappa + shift, lambda + shift);
    let ln = Ratio::new(WithLog::exact(to), from, step).ln;
    let far = || {
        let [own, other] = [kappa, lambda].map(|x| [v.ln_iv_normalized_scaled(x), v.iv_ratio_complement(x)]);
        [(other[0] - own[0]) + step * own[1], own[1] - other[1]]
    };
    let near = || gap_by_panels([from, to, ln], (0.25, 10), bend);
    let [shapes, slope_change] = branch(ln.abs().less(2.5), near, far);
    let turn = q * Direction::of(p_loc).versine(Direction::of(q_loc));
    (shapes + v.iv_ratio_unreflected(kappa) * turn)
        .with_partial(p, |_| (turn.detach() - step) / from * (bend(from) / from))
        .with_partial(q, |_| slope_change)
}
