//! Binomial draws.

use super::{Stream, stream::UniformDraw};
use crate::{
    formula::{Real, branch, repeat, when},
    special::{Tally, Wide, WithLog},
};

/// The least mean for which the rejection method's constants hold.
const LARGE: f64 = 10.0;
/// A round accepts at least 70% of the time, so no draw ever gets this far.
const ROUNDS: u32 = 48;

impl Stream {
    /// For a whole `count` ≥ 0, and chances p + q = 1. Only the lesser of the two is read, so the other may
    /// have rounded to 1. It uses one purpose of the stream.
    pub(crate) fn binomial(self, count: Real, p: Real, q: Real) -> Real {
        let (count, flipped) = (count.detach(), q.less(p));
        let rare = flipped.select(q, p).detach();
        let common = WithLog::with_ln(1.0 - rare, (-rare).ln_1p());
        let small = || {
            let odds = rare / common.value;
            self.small_count((count * common.ln()).exp(), |k| (count - (k - 1.0)) * odds / k)
        };
        let large = || transformed_rejection(self, count, rare, common);
        let draw = branch((count * rare).greater_equal(LARGE), large, small);
        flipped.select(count - draw, draw)
    }
}

/// BTRS, from Hörmann, "The generation of binomial random variates" (1993), for p ≤ 1/2. It works with the
/// count's offset from the mean, so that a huge mean loses no digits.
fn transformed_rejection(stream: Stream, count: Real, p: Real, q: WithLog) -> Real {
    let mean = Wide::from(count) * p;
    let spread = (mean.high * q.value).sqrt();
    let b = 1.15 + 2.53 * spread;
    let a = -0.0873 + 0.0248 * b + 0.01 * p;
    let (alpha, squeeze) = ((2.83 + 5.1 / b) * spread, 0.92 - 4.2 / b);

    // The mean is whole + carried + fraction, exactly.
    let whole = mean.high.floor();
    let rest = (mean.high - whole) + mean.low();
    let (carried, fraction) = (rest.floor(), rest - rest.floor());
    let count_at = |offset: Real| whole + (carried + offset);
    let ln_mass = |offset: Real| {
        let (k, excess) = (count_at(offset), fraction - offset);
        Tally { successes: k, failures: count - k, p: WithLog::exact(p), q, excess }.ln_binomial()
    };

    let [offset, _] = repeat(ROUNDS, [0.0, 0.0].map(Real::from), |[_, round]| {
        let [UniformDraw { tail, upper }, test] = stream.attempt(round).uniforms();
        let (u, v) = (upper.select(0.5 - tail, tail - 0.5), test.value());
        let offset = ((2.0 * a / tail + b) * u + (fraction + 0.5)).floor();
        let rejected = || {
            let (k, mode) = (count_at(offset), (fraction + p).floor());
            let ln_height = (v * alpha / (a / (tail * tail) + b)).ln();
            let is_under = ln_height.less_equal(ln_mass(offset) - ln_mass(mode));
            (k.greater_equal(0.0) & k.less_equal(count) & is_under).select(0.0, 1.0)
        };
        let certain = tail.greater_equal(0.07) & v.less_equal(squeeze);
        ([offset, round + 1.0], when(!certain, rejected, 0.0.into()).greater(0.0))
    });
    count_at(offset)
}
