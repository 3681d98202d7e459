//! From the sum of a row's terms to the result.

use crate::formula::{Operand, Stages};
use burn::Tensor;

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

    /// The result is NaN where `check` is. It has gradient 0 where it is infinite, or is the root of 0.
    pub fn apply<const D: usize>(
        self,
        stages: &Stages<D>,
        total: &Operand<D>,
        check: &Operand<D>,
    ) -> Tensor<D> {
        let inputs = [total, &check.detach(), &self.bound.into(), &self.unit.into()];
        let [result] = stages.map_with(self.root, inputs, |root, [total, check, bound, unit]| {
            let value = total.with_value(total.less_equal(0.0).select(0.0, total.min(bound))) / unit;
            [if root { value.equal(0.0).select(0.0, value.sqrt()) } else { value }
                .checked_result(!check.is_nan())]
        });
        stages.finish(result)
    }
}
