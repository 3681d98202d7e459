//! Poisson draws.

use super::{Stream, stream::UniformDraw};
use crate::{
    formula::{Real, branch, repeat, when},
    special::{GammaPrefactor, Ratio, WithLog},
};

/// The least rate for which the rejection method's constants hold.
const LARGE: f64 = 10.0;
/// A round accepts at least 74% of the time, so no draw ever gets this far.
const ROUNDS: u32 = 48;

impl Stream {
    /// For a finite rate ≥ 0.
    pub(crate) fn poisson(self, rate: Real) -> Real {
        let rate = rate.detach();
        let small = || self.small_count((-rate).exp(), |k| rate / k);
        branch(rate.greater_equal(LARGE), || transformed_rejection(self, rate), small)
    }
}

/// PTRS, from Hörmann, "The transformed rejection method for generating Poisson random variables"
/// (1993). It works with the count's offset from the rate, so that a huge rate loses no digits.
fn transformed_rejection(stream: Stream, rate: Real) -> Real {
    let b = 0.931 + 2.53 * rate.sqrt();
    let a = -0.059 + 0.02483 * b;
    let (inverse_alpha, squeeze) = (1.1239 + 1.1328 / (b - 3.4), 0.9277 - 3.6224 / (b - 2.0));
    let (whole, fraction) = (rate.floor(), rate - rate.floor());
    let [offset, _] = repeat(ROUNDS, [0.0, 0.0].map(Real::from), |[_, round]| {
        let [UniformDraw { tail, upper }, test] = stream.attempt(round).uniforms();
        let (u, v) = (upper.select(0.5 - tail, tail - 0.5), test.value());
        let offset = ((2.0 * a / tail + b) * u + (fraction + 0.43)).floor();
        let k = whole + offset;
        let rejected = || {
            let rate = WithLog::exact(rate);
            let ln_mass = GammaPrefactor::new(k, rate, Ratio::new(rate, k, fraction - offset)).ln;
            let ln_height = (v * inverse_alpha / (a / (tail * tail) + b)).ln();
            (k.greater_equal(0.0) & ln_height.less_equal(ln_mass) & ln_mass.is_finite()).select(0.0, 1.0)
        };
        let certain = tail.greater_equal(0.07) & v.less_equal(squeeze);
        ([offset, round + 1.0], when(!certain, rejected, 0.0.into()).greater(0.0))
    });
    whole + offset
}
