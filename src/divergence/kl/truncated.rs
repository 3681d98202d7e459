//! KL between truncated normal distributions, in the terms of p's [`Window`]: x = anchor + unit · v.
//!
//! There ln q − ln p is a constant plus r(v) = α v + β v².

use super::convex::{integrals, ln_ratio};
use crate::{
    distribution::continuous::truncated_normal::{
        piece::Piece,
        window::{Window, fall},
    },
    formula::{Real, detached, precision, when},
    special::LONG_GAUSS,
};

pub fn truncated_whole(p: [Real; 4], [loc, scale]: [Real; 2]) -> Real {
    truncated(p, [loc, scale, f64::NEG_INFINITY.into(), f64::INFINITY.into()])
}

pub fn truncated(p: [Real; 4], q: [Real; 4]) -> Real {
    let ([p_loc, p_scale, low, high], [q_loc, q_scale, outer_low, outer_high]) = (p, q);
    let (own, other) = (Window::new(p), Window::new(q));
    let (Piece { slope, root, .. }, q_root) = (own.pieces[1], own.unit / q_scale);
    let q_slope = (own.anchor - q_loc) / q_scale * q_root;
    // For like scales, the differences are taken before anything is rounded.
    let narrowing = (q_scale - p_scale) / q_scale * (1.0 + p_scale / q_scale);
    let is_alike = narrowing.abs().less(0.5);
    let alpha = is_alike.select(slope * narrowing + q_root * ((q_loc - p_loc) / q_scale), slope - q_slope);
    let beta = is_alike.select(0.5 * root * root * narrowing, 0.5 * (root - q_root) * (root + q_root));
    let [first, second] = own.moments();
    let mean = alpha * first + beta * second;
    let far = fall(other.anchor, own.anchor, q_loc, q_scale).value() + ln_ratio(other.length(), own.length())
        - mean;

    let depth = Real::from(precision().pick(25.0, 47.0));
    let end = |piece: Piece| piece.width.min(detached(|| piece.reach(depth)));
    let r = |v: Real| v * (alpha + beta * v) - mean;
    // Where that sum cancels, it is ln E eʳ, with E r = 0, and q's mass beyond the bounds is a part of E eʳ.
    let near = || {
        let [surplus, mass] = integrals(&LONG_GAUSS, |t| {
            let sides =
                [(0, -1.0, low, outer_low), (1, 1.0, high, outer_high)].map(|(i, sign, bound, outer)| {
                    let piece = own.pieces[i];
                    let v = t * end(piece);
                    let weight = end(piece) * (-piece.depth(v)).exp();
                    let whole = Piece { slope: sign * q_slope, root: q_root, width: piece.width };
                    let margin = whole.onwards(piece.width, sign * (outer - bound) / own.unit);
                    let beyond = || end(margin) * (-whole.depth(piece.width + t * end(margin)) - mean).exp();
                    [
                        weight * r(sign * v).exp_rest() + when(piece.width.is_finite(), beyond, 0.0.into()),
                        weight,
                    ]
                });
            [0, 1].map(|k| sides[0][k] + sides[1][k])
        });
        (surplus / mass).ln_1p()
    };
    // The rule follows p, so q must also have vanished where p has.
    let is_covered = r(-end(own.pieces[0])).less(8.0) & r(end(own.pieces[1])).less(8.0);
    let kl = when(far.less(0.02) & is_covered, near, far);
    (low.less(outer_low) | high.greater(outer_high)).select(f64::INFINITY, kl)
}
