//! The recurrence Jᵥ₋₁ + Jᵥ₊₁ = (2v/x) Jᵥ for the everyday orders, and x ≥ 2.
//!
//! It is short enough for plain floats, and to be written out in full, which costs far less than a loop.

use super::{first_orders::hankel, kind::Kind};
use crate::{
    formula::{Real, precision},
    special::wave::Wave,
};

/// The greatest order that it reaches.
pub const LOW: usize = 12;

/// The `n`th entry and the next.
fn neighbours(n: Real, entries: &[Real]) -> [Real; 2] {
    [0, 1].map(|skipped| {
        (1..=LOW).fold(entries[skipped], |found, k| n.equal(k as f64).select(entries[k + skipped], found))
    })
}

/// The function and its derivative, given the wave of x.
pub fn of_low_order(kind: Kind, n: Real, x: Real, wave: Wave) -> [Real; 2] {
    // One reciprocal for all would bring the same rounding error to every step.
    let extend = |mut entries: Vec<Real>, k: usize| {
        let factor = 2.0 * kind.order((k as f64).into()) / x;
        entries.push(factor * entries[entries.len() - 1] - entries[entries.len() - 2]);
        entries
    };
    let [first, second] = match kind {
        Kind::Cylindrical => [0, 1].map(|order| hankel(order, x, wave)[0]),
        Kind::Spherical => [wave.sin / x, (wave.sin / x - wave.cos) / x],
    };
    let climbed = neighbours(n, &(1..=LOW).fold(vec![first, second], extend));

    // Below the turning point, Miller's algorithm: from far enough above, any start leads to a multiple of J. The first
    // two orders give the multiple, since they have no zero in common.
    let top = precision().pick(24, 35);
    let mut multiples = (1..=top).rev().fold(vec![0.0.into(), 1.0.into()], extend);
    multiples.reverse();
    let scale = (first * first + second * second) / (first * multiples[0] + second * multiples[1]);
    let descended = neighbours(n, &multiples);

    let [value, next] = [0, 1].map(|i| kind.order(n).less_equal(x).select(climbed[i], scale * descended[i]));
    [value, n / x * value - next]
}
