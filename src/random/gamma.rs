//! Gamma(a, 1) draws, by Marsaglia and Tsang, "A simple method for generating gamma variables" (2000).

use super::Stream;
use crate::{
    formula::{Real, repeat, when},
    special::WithLog,
};

/// A round accepts at least 95% of the time, so no draw ever gets this far.
const ROUNDS: u32 = 32;

impl Stream {
    /// A draw with no derivatives. For small a it often underflows, but its logarithm is kept.
    pub(crate) fn gamma(self, a: Real) -> WithLog {
        let (a, small) = (a.detach(), a.less(1.0));
        let base = at_least_one(self, small.select(a + 1.0, a));
        // Gamma(a) is Gamma(a + 1) times a uniform number to the power 1/a.
        let lowered = || {
            let ln_factor = -self.next().uniform().exponential() / a;
            [base * ln_factor.exp(), ln_factor]
        };
        let [value, ln_factor] = when(small, lowered, [base, 0.0.into()]);
        WithLog::with_ln(value, base.ln() + ln_factor)
    }
}

/// d (1 + w)³, where d = a − 1/3 and w = z/√(9d) for a normal z that passes the test.
fn at_least_one(stream: Stream, a: Real) -> Real {
    let d = a - 1.0 / 3.0;
    let spread = (1.0 / 3.0) / d.sqrt();
    let [w, _] = repeat(ROUNDS, [0.0, 0.0].map(Real::from), |[_, round]| {
        let [proposal, test] = stream.attempt(round).uniforms();
        let w = spread * proposal.normal();
        // The paper's z²/2 + d (1 − v + ln v) is 3d times what ln(1 + w) has beyond three terms.
        // Taken that way, it does not cancel for large d.
        let series =
            w.powi(4) * w.polynomial(&[-1.0 / 4.0, 1.0 / 5.0, -1.0 / 6.0, 1.0 / 7.0, -1.0 / 8.0, 1.0 / 9.0]);
        let direct = w.ln_1p() - w.polynomial(&[0.0, 1.0, -1.0 / 2.0, 1.0 / 3.0]);
        let ln_chance = 3.0 * (d * w.abs().less(0.02).select(series, direct));
        ([w, round + 1.0], w.less_equal(-1.0) | test.value().ln().greater(ln_chance))
    });
    w.less(-0.2).select(d * (1.0 + w).powi(3), d + d * w.polynomial(&[0.0, 3.0, 3.0, 1.0]))
}
