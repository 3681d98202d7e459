//! The recurrence Jᵥ₋₁ + Jᵥ₊₁ = (2v/x) Jᵥ (DLMF 10.6.1) for any order, and x ≥ 2.
//!
//! It is stable downwards, and also upwards while v ≤ x. But beside v = x it magnifies each rounding by ∛v, and the
//! derivative is a difference that is as much smaller than its terms. So it runs in pairs of floats.

use super::{
    debye::{by_expansion, margin},
    first_orders::hankel,
    kind::Kind,
};
use crate::{
    formula::{Real, branch, repeat},
    special::{Wide, wave::Wave},
};

/// Up to this order, the climb from the first one costs no more than Debye's expansion.
const LONGEST_CLIMB: f64 = 64.0;
/// Enough to cross the margins on both sides of a turning point, at the greatest order.
const MOST_STEPS: u32 = 1800;

/// Jᵥ(x) and Jᵥ′(x) at the first order. For the spherical kind, both are times √(π/(2x)).
fn first(kind: Kind, x: Real, wave: Wave) -> [Real; 2] {
    match kind {
        Kind::Cylindrical => [hankel(0, x, wave)[0], -hankel(1, x, wave)[0]],
        Kind::Spherical => [wave.sin / x, (wave.cos - 0.5 * (wave.sin / x)) / x],
    }
}

/// From the value and derivative at order `from`, those at order `to`. It goes one order beyond, for the derivative.
fn carried(from: Real, to: Real, x: Wide, [value, slope]: [Real; 2]) -> [Real; 2] {
    let (step, inverse) = (from.less_equal(to).select(1.0, -1.0), Wide::from(1.0).divided_by(x));
    // Jᵥ∓₁ = (v/x) Jᵥ ± Jᵥ′ (DLMF 10.6.2).
    let behind = inverse * from * value + step * slope;
    let first = [2.0 * from, value, 0.0.into(), behind.high, behind.low()];
    let [_, beyond, beyond_low, value, value_low] =
        repeat(MOST_STEPS, first, |[twice, here, here_low, behind, behind_low]| {
            let factor = inverse * twice;
            let next = (factor * Wide::new(here, here_low) - Wide::new(behind, behind_low)).normalized();
            (
                [twice + 2.0 * step, next.high, next.low(), here, here_low],
                (twice - 2.0 * to).abs().greater(0.0),
            )
        });
    let slope = inverse * to * Wide::new(value, value_low) - Wide::new(beyond, beyond_low);
    [value, step * slope.value()]
}

/// The function and its derivative, given the wave of x.
pub fn by_recurrence(kind: Kind, n: Real, x: Wide, wave: Wave) -> [Real; 2] {
    let (v, size) = (kind.order(n), x.high);
    let climb = || {
        let [value, slope] = first(kind, size, wave);
        [kind.order(0.0.into()), value, slope]
    };
    // Beside the turning point, it starts from the nearest order above at which the expansion holds.
    let descend = || {
        let margin = margin(size);
        let from = v - (v - size).abs().less(margin).select(((v - size) - margin).floor(), 0.0);
        let [value, slope] = by_expansion(kind, from, x, wave);
        [from, value, slope]
    };
    let [from, value, slope] = branch(v.less_equal(size) & n.less_equal(LONGEST_CLIMB), climb, descend);
    let [value, slope] = carried(from, v, x, [value, slope]);
    [value, if kind == Kind::Spherical { slope - 0.5 * value / size } else { slope }]
}
