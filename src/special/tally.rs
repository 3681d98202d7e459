//! The masses of the binomial kind, in the saddle-point form of Loader, "Fast and accurate computation
//! of binomial probabilities" (2000). No term of that form is much larger than the result.
//!
//! Nothing here has derivatives.

use super::{Ratio, WithLog};
use crate::formula::{Real, branch, precision, when};
use std::f64::consts::TAU;

/// Successes and failures, which need not be whole, beside the chance of each.
#[derive(Clone, Copy)]
pub struct Tally {
    pub successes: Real,
    pub failures: Real,
    pub p: WithLog,
    pub q: WithLog,
    /// The successes that were expected, less those that came: failures · p − successes · q.
    pub excess: Real,
}

impl Tally {
    /// How the expected successes stand to the successes, and the same for the failures.
    pub fn ratios(self) -> [Ratio; 2] {
        let total = self.successes + self.failures;
        let ratio = |chance: WithLog, count: Real, excess: Real| {
            // A subnormal chance has lost digits that its logarithm still has.
            let value = chance.value.less(precision().min_positive()).select(0.0, total * chance.value);
            Ratio::new(WithLog::with_ln(value, total.ln() + chance.ln()), count, excess)
        };
        [ratio(self.p, self.successes, self.excess), ratio(self.q, self.failures, -self.excess)]
    }

    /// How much greater the log likelihood would be, were the chances those of the tally itself.
    pub fn deviance(self) -> Real {
        let [successes, failures] = self.ratios();
        successes.deviance + failures.deviance
    }

    /// The logarithm of the binomial mass, for whole counts.
    pub fn ln_binomial(self) -> Real {
        let Self { successes, failures, p, q, .. } = self;
        let one_sided = successes.mul_or_zero(p.ln()) + failures.mul_or_zero(q.ln());
        let is_mixed = successes.greater(0.0) & failures.greater(0.0);
        when(is_mixed, || ln_binomial_peak(successes, failures) - self.deviance(), one_sided)
    }
}

/// The greatest logarithm that the binomial mass of these counts can have. Both are at least 1.
pub fn ln_binomial_peak(successes: Real, failures: Real) -> Real {
    let total = successes + failures;
    let variance = successes * (failures / total);
    (total.stirling(0) - successes.stirling(0) - failures.stirling(0)) - 0.5 * (TAU * variance).ln()
}

/// The greatest value of xᵃ (1 − x)ᵇ/B(a, b), as `scale · exp(remainder)`.
#[derive(Clone, Copy)]
pub struct BetaPeak {
    pub scale: Real,
    /// It is of order 1, so two peaks can be compared without the rounding of their logarithms.
    pub remainder: Real,
}

impl BetaPeak {
    /// For a, b > 0.
    pub fn new(a: Real, b: Real) -> Self {
        // zᶻ e⁻ᶻ/Γ(z) = size · exp(−remainder).
        let parts = |z: Real| {
            branch(z.less(1.0), || [z, z.lgamma_reduced()], || [(z * (1.0 / TAU)).sqrt(), z.stirling(0)])
        };
        let [least, greatest, total] = [a.min(b), a.max(b), a + b].map(parts);
        Self { scale: least[0] * (greatest[0] / total[0]), remainder: (total[1] - greatest[1]) - least[1] }
    }

    /// The logarithm of its ratio to `divisor`.
    pub fn ln_over(self, divisor: Real) -> Real {
        WithLog::exact(self.scale).ln_over(divisor) + self.remainder
    }
}
