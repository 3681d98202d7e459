//! The direction of a row of any length, and the angle between two.

use crate::formula::{Domain, Real, row};

/// A row, with a factor that keeps its squares in range.
#[derive(Clone, Copy)]
pub struct Direction {
    given: Real,
    /// 1 over the size of the greatest entry. No result depends on it, so it has no derivatives.
    factor: Real,
}

impl Direction {
    pub fn of(given: Real) -> Self {
        Self { given, factor: Domain::greatest_size(given).recip() }
    }

    fn scaled(self) -> Real {
        self.given * self.factor
    }

    /// The scaled entry and the sum of its squares, with no derivatives.
    fn plain(self) -> [Real; 2] {
        let entry = self.scaled().detach();
        [entry, row::sum(entry * entry)]
    }

    /// It has no derivatives.
    pub fn length(self) -> Real {
        self.plain()[1].sqrt() / self.factor
    }

    /// An entry of the unit vector.
    pub fn unit(self) -> Real {
        self.scaled() / row::sum(self.scaled() * self.scaled()).sqrt()
    }

    /// The square of that entry, and 1 less the square, which keeps its digits beside an axis.
    pub fn shares(self) -> [Real; 2] {
        let square = self.scaled() * self.scaled();
        let is_most = square.greater(0.75 * self.plain()[1]);
        let [most, rest] = row::split_sum(is_most, square);
        let own = square / (most + rest);
        [own, is_most.select(rest / (most + rest), 1.0 - own)]
    }

    /// 1 − cos θ, for the angle θ between the two.
    ///
    /// A small angle is lost in the cosine, and even in the rounding of unit vectors. So the sine comes from what is left of
    /// this row without its projection on the other, by exact products. The error of that projection lies along the other
    /// row, and a second one removes it.
    pub fn versine(self, other: Self) -> Real {
        let ([a, a_square], [b, b_square]) = (self.plain(), other.plain());
        let (product, [a_length, b_length]) = (row::sum(a * b), [a_square, b_square].map(Real::sqrt));
        let cos = product / (a_length * b_length);
        let multiple = product / b_square * (other.factor / self.factor);
        let left = -multiple.mul_sub_exact(other.given.detach(), self.given.detach()) * self.factor;
        let along = row::sum(left * b);
        let sin_square = (row::sum(left * left) - along * along / b_square).max(0.0) / a_square;
        let value = cos.greater(0.5).select(sin_square / (1.0 + cos), 1.0 - cos);
        row::with_slopes(value, [self.given, other.given], || {
            let across = (left - along / b_square * b) / a_length;
            [
                (cos * across - sin_square * b / b_length) * (self.factor / a_length),
                -across * (other.factor / b_length),
            ]
        })
    }
}
