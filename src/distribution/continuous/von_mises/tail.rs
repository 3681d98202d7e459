//! The probability of each of the two arcs between x and the *cut*, which is the angle ±π.
//!
//! The arc with less than about 0.7 of the probability is integrated, in one or two stretches that
//! lead away from the mode. The other is its complement.

use super::{VonMisesFormulas, depth, direction, normalizer};
use crate::{
    formula::{Condition, Real, repeat},
    special::{Stretch, Tail, Wide},
};

/// The arc that is integrated. Nothing here has derivatives.
struct IntegratedArc {
    /// Whether it is the one above x.
    upper: Condition,
    /// The probability is `scale · exp(−depth)`.
    depth: Real,
    scale: Real,
    /// The derivatives of its logarithm in x, μ and κ.
    slopes: [Real; 3],
}

impl IntegratedArc {
    /// For x in (−π, π) and μ in [0, π).
    fn new(x: Real, loc: Wide, kappa: Real) -> Self {
        // From the mode, x lies at `angle` and the cut at `cut`.
        let (angle, cut) = ((Wide::from(x) - loc).normalized(), (Wide::pi() - loc).normalized());
        let (above, below, to_antimode) = (Wide::pi() - x, Wide::pi() + x, (Wide::pi() + angle).value());
        let ([sin, cos], at_cut) = (angle.half_sin_cos(), cut.half_sin_cos());
        let (ahead, behind) = (angle.high.greater_equal(0.0), to_antimode.less_equal(0.0));
        let (two, short) = (!ahead & !behind, (above.high * above.high * (kappa + 0.4)).less(4.0));
        let (over_mode, over_antimode) = (two & short, two & !short);

        // ln p(x) − ln p(cut), as a product.
        let lead = 2.0 * (kappa * (cut + angle).half_sin_cos()[0] * above.half_sin_cos()[0]);
        let (leads, nearer) = (lead.greater_equal(0.0), depth(sin.abs().min(at_cut[0]), kappa));
        // Densities are relative to the arc's greatest.
        let level = over_mode.select((-nearer).exp(), 1.0);
        let [at_x_density, at_cut_density] =
            [leads, !leads].map(|greater| level * greater.select(1.0, (-lead.abs()).exp()));
        let difference = level * (-lead.abs()).exp_m1() * leads.select(-1.0, 1.0);

        let first_length =
            two.select(short.select(-angle.high, to_antimode), ahead.select(above.value(), below.value()));
        let [mass, kappa_slope, _] = repeat(2, [0.0; 3].map(Real::from), |[mass, slope, round]| {
            let first = round.equal(0.0);
            let from_x = first & !behind;
            let start = [(0.0, sin.abs(), at_cut[0]), (1.0, cos, at_cut[1])]
                .map(|(mode, x, cut)| over_mode.select(mode, from_x.select(x, cut)));
            let length = first.select(first_length, short.select(cut.high, loc.high));
            let weight = over_antimode.select(first.select(at_x_density, at_cut_density), 1.0);
            let [more, more_slope] = Stretch { start, length }.integrals(kappa);
            ([mass + weight * more, slope + weight * more_slope, round + 1.0], first & two)
        });
        let upper = ahead | over_mode;
        let sign = upper.select(-1.0, 1.0);
        Self {
            upper,
            depth: over_mode.select(0.0, nearer),
            scale: mass / normalizer(kappa),
            slopes: [sign * at_x_density, -sign * difference, kappa_slope].map(|slope| slope / mass),
        }
    }
}

impl VonMisesFormulas {
    pub(super) fn tail(self, x: Real, [loc, kappa]: [Real; 2], tail: Tail) -> Real {
        let (centre, plain) = (direction(loc), x.detach());
        let mirrored = centre.high.less(0.0);
        let side = mirrored.select(-1.0, 1.0);
        let arc = IntegratedArc::new(side * plain, centre.scaled(side), kappa.detach());
        let ln = (arc.scale.ln() - arc.depth)
            .with_partials(&[x, loc, kappa], |i, _| [side, side, 1.0.into()][i] * arc.slopes[i]);
        let mass = ((-arc.depth).exp() * arc.scale).with_partials(&[ln], |_, mass| mass);
        let lower = (arc.upper & mirrored) | (!arc.upper & !mirrored);
        let own = if tail.upper { !lower } else { lower };
        let inside = if tail.log { own.select(ln, (-mass).ln_1p()) } else { own.select(mass, 1.0 - mass) };
        let outside = plain.greater(0.0).select(tail.certain(true), tail.certain(false));
        (Wide::pi() - plain.abs()).value().greater(0.0).select(inside, outside)
    }
}
