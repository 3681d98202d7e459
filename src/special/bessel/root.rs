//! Debye's exponent, s − v asinh(v/x) plus a multiple of x, beside its root.
//!
//! Its terms are of the size of v, and cancel there. But it is v times a function of x/v, so the root lies at a fixed share of
//! the order, and the distance from it can be found first.

use crate::{
    formula::{Real, precision, when},
    program::Table,
    special::{Wide, coefficients as table},
};

/// Up to this order, the terms are small enough as they are.
const LOW_ORDER: f64 = 64.0;

/// Of the fit, in x/v.
const REACH: f64 = 0.125;

/// The root, in three parts; the slope there, in two; and a fit of the rest.
pub struct Root([&'static Table; 3]);

impl Root {
    /// Where Iᵥ(x) and Kᵥ(x) pass 1.
    pub const PLAIN: Self = Self([&table::PLAIN_ROOT, &table::PLAIN_ROOT_SLOPE, &table::PLAIN_ROOT_REST]);

    /// With x added: where Kᵥ(x) passes eˣ.
    pub const SCALED: Self = Self([&table::SCALED_ROOT, &table::SCALED_ROOT_SLOPE, &table::SCALED_ROOT_REST]);

    /// The exponent, given what it is `elsewhere`. It has no derivatives.
    pub fn exponent(self, v: Real, x: Real, elsewhere: Wide) -> Wide {
        let Self([root, slope, rest]) = self;
        let (root, v, x) = (root.of(precision()), v.steady(), x.steady());
        let beside = || {
            let gap = root.iter().fold(Wide::from(x), |gap, part| (gap - Wide::from(v) * *part).normalized());
            let share = gap.high / v;
            let exponent = gap * (Wide::constant(slope) + share * share.fitted(rest));
            [exponent.high, exponent.low()]
        };
        let is_beside = v.greater(LOW_ORDER) & (x - v * root[0]).abs().less(REACH * v);
        let [high, low] = when(is_beside, beside, [elsewhere.high, elsewhere.low()]);
        Wide::new(high.detach(), low)
    }
}
