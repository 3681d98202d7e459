//! The quantile, through T(θ): the probability from an angle θ ≥ 0 beside the mode to the antimode.

use super::{CircleArc, VonMisesFormulas, depth, direction, draw_slope, normalizer};
use crate::{
    distribution::continuous::sides::{both_quantiles, rise},
    formula::{Real, epsilon, repeat, when},
    special::{Stretch, Wide},
};
use std::f64::consts::PI;

/// Enough for bisection alone to reach the body at any κ. Newton's method takes about four.
const ROUNDS: u32 = 64;

/// The θ at which T is `mass`, which lies in (0, 1/2].
///
/// This is Newton's method for ln T in ln(π − θ), which is a straight line beside the antimode and for
/// κ = 0. A step that leaves the bracket gives way to bisection.
fn angle_beyond(mass: Real, kappa: Real) -> Real {
    let (target, last) = (mass.ln() + normalizer(kappa).ln(), PI * (1.0 - 0.75 * epsilon()));
    let normal = mass.normal_upper_quantile().abs() / (kappa + 0.1).sqrt();
    let first = [normal.min(PI * (1.0 - 2.0 * mass)).min(3.0), 0.0.into(), last.into()];
    let [angle, ..] = repeat(ROUNDS, first, |[angle, low, high]| {
        let (start, length) = (Wide::from(angle).half_sin_cos(), (Wide::pi() - angle).value());
        let [ratio, _] = Stretch { start, length }.integrals(kappa);
        let excess = ratio.ln() - depth(start[0], kappa) - target;
        let (low, high) = (excess.greater(0.0).select(angle, low), excess.greater(0.0).select(high, angle));
        let newton = (angle - length * (-excess * ratio / length).exp_m1()).max(0.0).min(last);
        let close =
            excess.abs().less(epsilon().sqrt() / 8.0) | (newton - angle).abs().less_equal(epsilon() * angle);
        let usable = close | (newton.greater(low) & newton.less_equal(high));
        ([usable.select(newton, 0.5 * (low + high)), low, high], !close & excess.equal(excess))
    });
    angle
}

impl VonMisesFormulas {
    fn quantile(self, p: Real, [loc, concentration]: [Real; 2], upper: bool) -> Real {
        // In a mirror image, `mass` is at most 1/2 and is measured from −π.
        let (kappa, side) = (concentration.detach(), p.greater(0.5).select(-rise(upper), rise(upper)));
        let (mass, centre) = (p.detach().min(1.0 - p.detach()), direction(loc).scaled(side));

        // From the cut, the way up leads to the mode first if the centre is negative.
        let toward = centre.high.less_equal(0.0).select(1.0, -1.0);
        let cut = CircleArc::at(Wide::pi() + centre.scaled(toward), kappa);
        // T at the cut is `whole + part`. Where the sums cancel, the first of them is exact.
        let (whole, part) =
            (toward * cut.inner.select(0.5, 0.0), toward * cut.inner.select(-cut.mass, cut.mass));
        let from_antimode = (mass + whole) + part;
        let (before_antimode, past_mode) = (from_antimode.less(0.0), from_antimode.greater(0.5));
        let beyond = past_mode.select(((1.0 - whole) - mass) - part, from_antimode.abs()).min(0.5);
        let size = when(beyond.greater(0.0), || angle_beyond(beyond, kappa), PI.into());
        let angle = (before_antimode | past_mode).select(size, -size);
        let x =
            (centre + angle - Wide::pi().scaled(before_antimode.select(2.0, 0.0))).value().max(-PI).min(PI);

        let [sin, _] = Wide::from(size).half_sin_cos();
        // ln p(cut) − ln p(x).
        let lead = 2.0 * (kappa * (sin - cut.sin) * (sin + cut.sin));
        let inside = (side * x).with_partials(&[loc, concentration, p], |i, _| match i {
            0 => -lead.exp_m1(),
            1 => side * (draw_slope(angle, kappa) + toward * cut.slope.mul_or_zero(lead.exp())),
            _ => rise(upper) * depth(sin, kappa).exp() * normalizer(kappa),
        });
        let end =
            (-PI * side).with_partial(p, |_| rise(upper) * depth(cut.sin, kappa).exp() * normalizer(kappa));
        mass.equal(0.0).select(end, inside)
    }

    both_quantiles!(2);
}
