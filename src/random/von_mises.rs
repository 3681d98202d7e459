//! Von Mises draws, by Best and Fisher, "Efficient simulation of the von Mises distribution" (1979).
//!
//! The proposal is a wrapped Cauchy angle. The paper holds it as a cosine, which rounds to 1 for large κ.
//! Here it is the tangent of the half angle, and no step cancels for any κ ≥ 0.

use super::Stream;
use crate::formula::{Real, repeat};
use std::f64::consts::PI;

/// A round accepts at least 65% of the time, so no draw ever gets this far.
const ROUNDS: u32 = 64;

impl Stream {
    /// An angle in [−π, π] about the mode 0, with no derivatives.
    pub(crate) fn von_mises(self, kappa: Real) -> Real {
        let kappa = kappa.detach();
        // Half of the paper's κ (r − 1). Any positive value gives exact draws; this one wastes fewest.
        let least = 0.25 + 0.125 / ((0.25 + kappa * kappa).sqrt() + kappa);
        let spread = least.sqrt() / (least + kappa).sqrt();
        let [up, across, _] = repeat(ROUNDS, [0.0, 1.0, 0.0].map(Real::from), |[_, _, round]| {
            let [proposal, test] = self.attempt(round).uniforms();
            let [sin, cos] = (PI * proposal.tail).acute_sin_cos();
            let up = spread * sin;
            let c = 2.0 * (least + kappa * up * up / (up * up + cos * cos));
            let rejected = test.value().greater(c * (1.0 - c).exp());
            ([proposal.upper.select(up, -up), cos.abs(), round + 1.0], rejected)
        });
        2.0 * up.atan2(across)
    }
}
