//! Poisson draws.

use super::{Stream, counts::LARGE};
use crate::{
    formula::{Real, branch},
    special::{GammaPrefactor, Ratio, WithLog},
};

impl Stream {
    /// For a finite rate ≥ 0.
    pub(crate) fn poisson(self, rate: Real) -> Real {
        let [whole, offset] = self.poisson_parts(rate);
        whole + offset
    }

    /// Two whole numbers that add up to a draw, which one float may not hold.
    pub(crate) fn poisson_parts(self, rate: Real) -> [Real; 2] {
        let rate = rate.detach();
        let small = || [0.0.into(), self.small_count((-rate).exp(), |k| rate / k)];
        branch(rate.greater_equal(LARGE), || transformed_rejection(self, rate), small)
    }
}

/// PTRS, from Hörmann, "The transformed rejection method for generating Poisson random variables" (1993).
fn transformed_rejection(stream: Stream, rate: Real) -> [Real; 2] {
    let b = 0.931 + 2.53 * rate.sqrt();
    let a = -0.059 + 0.02483 * b;
    let (inverse_alpha, squeeze) = (1.1239 + 1.1328 / (b - 3.4), 0.9277 - 3.6224 / (b - 2.0));
    let (whole, fraction) = (rate.floor(), rate - rate.floor());
    let offset = stream.large_count([a, b, fraction + 0.43, inverse_alpha, squeeze], |ln_height, offset| {
        let (k, rate) = (whole + offset, WithLog::exact(rate));
        let ln_mass = GammaPrefactor::new(k, rate, Ratio::new(rate, k, fraction - offset)).ln;
        k.greater_equal(0.0) & ln_height.less_equal(ln_mass) & ln_mass.is_finite()
    });
    [whole, offset]
}
