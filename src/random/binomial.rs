//! Binomial draws.

use super::{Stream, counts::LARGE};
use crate::{
    formula::{Real, branch},
    special::{Tally, Wide, WithLog},
};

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

/// BTRS, from Hörmann, "The generation of binomial random variates" (1993), for p ≤ 1/2.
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

    count_at(stream.large_count([a, b, fraction + 0.5, alpha, squeeze], |ln_height, offset| {
        let (k, mode) = (count_at(offset), (fraction + p).floor());
        k.greater_equal(0.0) & k.less_equal(count) & ln_height.less_equal(ln_mass(offset) - ln_mass(mode))
    }))
}
