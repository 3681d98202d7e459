//! The angle θ between a draw and the mean direction. In d dimensions its density goes as exp(κ cos θ) sinᵈ⁻² θ.

use super::order;
use crate::{
    formula::{Real, detached, precision, repeat},
    random::Stream,
    special::GAUSS,
};
use std::f64::consts::PI;

/// A round accepts at least 65% of the time, so no draw ever gets this far.
const ROUNDS: u32 = 64;
/// The density falls below rounding in half as many.
const PANELS: u32 = 64;

/// cos θ, sin θ and 1 − cos θ for one draw, with their implicit derivatives in κ.
pub fn draw(stream: Stream, dimensions: Real, kappa: Real) -> [Real; 3] {
    let [half_sin, half_cos] = half_angle(stream, dimensions, kappa.detach());
    let [cos, sin] = [(half_cos - half_sin) * (half_cos + half_sin), 2.0 * half_sin * half_cos];
    let versine = 2.0 * half_sin * half_sin;
    let turn =
        Real::from(0.0).with_partial(kappa, |_| detached(|| slope([cos, sin, versine], dimensions, kappa)));
    [(cos, -sin), (sin, cos), (versine, sin)].map(|(value, rate)| value.with_partial(turn, |_| rate))
}

/// √(x² + y²), for sizes of which one is at least ½.
fn hypot(x: Real, y: Real) -> Real {
    let long = x.max(y);
    long * (1.0 + (x.min(y) / long).powi(2)).sqrt()
}

/// 1 + T and 1 − T, where (1 + T)/2 is a Beta((d − 1)/2, (d − 1)/2) draw. T is a radius times the cosine of a uniform angle
/// (Ulrich, 1984).
fn proposal(stream: Stream, dimensions: Real) -> [Real; 2] {
    let [radial, angular] = stream.uniforms();
    // ln(1 − r²), which is −∞ on the circle.
    let ln_rest = -2.0 * radial.exponential() / (dimensions - 2.0);
    let (square, [sin, cos]) = (-ln_rest.exp_m1(), (PI * angular.tail).acute_sin_cos());
    let greater = 1.0 + square.sqrt() * cos;
    let lesser = (ln_rest.exp() + square * sin * sin) / greater;
    [angular.upper.select(greater, lesser), angular.upper.select(lesser, greater)]
}

/// The sine and cosine of θ/2, by Wood, "Simulation of the von Mises Fisher distribution" (1994).
///
/// The paper holds cos θ, which rounds to 1 for large κ. Here the proposal is tan²(θ/2) = b (1 + T)/(1 − T), and its test is
/// rearranged so that nothing cancels.
fn half_angle(stream: Stream, dimensions: Real, kappa: Real) -> [Real; 2] {
    let shape = 0.5 * (dimensions - 1.0);
    let root_b = (0.5 * shape).sqrt() / (0.5 * kappa + 0.5 * hypot(kappa, shape)).sqrt();
    let b = root_b * root_b;
    let [above, below, _] = repeat(ROUNDS, [1.0, 1.0, 0.0].map(Real::from), |[_, _, round]| {
        let attempt = stream.attempt(round);
        let [above, below] = proposal(attempt, dimensions);
        let excess = 0.5 * (1.0 - b) * (above - below) / (below + b * above);
        let rejected = attempt.next().uniform().exponential().less(-2.0 * shape * excess.log1pmx());
        ([above, below, round + 1.0], rejected)
    });
    [root_b * above.sqrt(), below.sqrt()].map(|side| side / (below + b * above).sqrt())
}

/// ∂θ/∂κ at a fixed quantile: −∫ |cos φ − E cos| p(φ) dφ/p(θ), from θ to the pole on its side of the mean cosine. On that
/// side the integrand has one sign.
///
/// Gauss–Legendre panels, each of about one standard deviation, go outwards until the density has vanished.
fn slope([cos, sin, versine]: [Real; 3], dimensions: Real, kappa: Real) -> Real {
    let (power, order) = (dimensions - 2.0, order(dimensions));
    let mean = order.iv_ratio_unreflected(kappa);
    let lead = mean.less(0.5).select(cos - mean, order.iv_ratio_complement(kappa) - versine);
    let side = lead.greater(0.0).select(-1.0, 1.0);
    let (length, cot) = (sin.atan2(-side * cos), cos / sin);
    // The log density's curvature at its mode is at most twice this, and its slope at θ is the second.
    let (curvature, steepness) = (hypot(kappa, 0.5 * power + 2.0), power.mul_or_zero(cot) - kappa * sin);
    let width = (1.5 * curvature.sqrt() + 0.75 * steepness.abs()).recip();
    let integrand = |step: Real| {
        let [half_sin, half_cos] = (0.5 * step).acute_sin_cos();
        let (bend, turn) = (2.0 * half_sin * half_sin, 2.0 * side * half_sin * half_cos);
        // How much the cosine changes, and the sine in proportion.
        let (change, growth) = (-(bend * cos + turn * sin), (turn * cot - bend).max(-1.0));
        (lead + change).abs() * (kappa * change + power.mul_or_zero(growth.ln_1p())).exp()
    };
    let [sum, _] = repeat(PANELS, [0.0, 0.0].map(Real::from), |[sum, start]| {
        let span = width.min(length - start);
        let nodes = GAUSS.of(precision()).as_chunks().0.iter();
        let terms = nodes.map(|[node, weight]| *weight * integrand(start + span * *node));
        let panel = span * terms.reduce(|a, b| a + b).expect("the rule has nodes");
        ([sum + panel, start + width], panel.still_changes(sum) & (start + width).less(length))
    });
    -sum
}
