//! The sine and cosine of an angle that is a sum of floats, each of any size.

use super::trigonometry::with_derivatives;
use crate::formula::{Real, repeat};

#[derive(Clone, Copy)]
pub struct Wave {
    pub sin: Real,
    pub cos: Real,
}

impl Wave {
    fn of(angle: Real) -> Self {
        let (sin, cos) = angle.sin_cos();
        Self { sin, cos }
    }

    /// Of `angle`, which carries the derivatives, plus the `rests`. They count up to the first that is 0.
    pub fn of_sum(angle: Real, rests: Option<[Real; 2]>) -> Self {
        let Some([rest, last]) = rests else { return Self::of(angle) };
        // In a loop, the long reduction of an angle is in the formula only once.
        let zero = Real::from(0.0);
        let first = [zero, 1.0.into(), angle.detach(), rest, last];
        let [sin, cos, ..] = repeat(3, first, |[sin, cos, angle, next, last]| {
            let sum = Self { sin, cos }.turned(Self::of(angle));
            ([sum.sin, sum.cos, next, last, zero], next.abs().greater(0.0))
        });
        let (sin, cos) = with_derivatives(angle, [sin, cos]);
        Self { sin, cos }
    }

    /// Of |x|, with all the digits of an integer that no float holds. It has no derivatives.
    pub fn of_size(x: Real) -> Self {
        let rests = x.rests().map(|rests| rests.map(|rest| rest * x.steady().side_of_zero()));
        Self::of_sum(x.steady().abs(), rests)
    }

    /// Of the sum of the two angles.
    pub fn turned(self, by: Self) -> Self {
        Self { sin: self.sin * by.cos + self.cos * by.sin, cos: self.cos * by.cos - self.sin * by.sin }
    }
}
