//! From the sum of a row's terms to the result.

use crate::formula::Real;

#[derive(Clone, Copy)]
pub struct Rescale {
    /// The greatest true value, which rounding must not pass.
    pub bound: f64,
    /// What the sum is divided by.
    pub unit: f64,
    /// Whether the result is the square root of that.
    pub root: bool,
}

impl Rescale {
    pub fn unbounded(unit: f64) -> Self {
        Self { bound: f64::INFINITY, unit, root: false }
    }

    /// The root of 0 has gradient 0.
    pub fn apply(total: Real, [bound, unit]: [Real; 2], root: bool) -> Real {
        let value = total.with_value(total.less_equal(0.0).select(0.0, total.min(bound))) / unit;
        if root { value.equal(0.0).select(0.0, value.sqrt()) } else { value }
    }
}
