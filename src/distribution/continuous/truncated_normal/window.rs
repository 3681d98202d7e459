//! A normal density between two bounds, measured from its highest point and in a unit of its own size.
//!
//! In those terms every integral is moderate, however far out or narrow the window is.

use super::piece::Piece;
use crate::{
    formula::{Condition, Real, detached, precision},
    special::Wide,
};

#[derive(Clone, Copy)]
pub struct Window {
    /// The mode. Positions are measured from it.
    pub anchor: Real,
    /// About the width of the mass. It has no derivatives.
    pub unit: Real,
    /// To the left and to the right of the anchor.
    pub pieces: [Piece; 2],
    /// Whether the window holds `loc`, and is at least twice `scale` wide. Then the unit is `scale`.
    is_central: Condition,
}

/// How far the log density of the whole normal falls between two points on one side of `loc`.
pub fn fall(from: Real, to: Real, loc: Real, scale: Real) -> Wide {
    let sum = (Wide::from(to) - loc) + (Wide::from(from) - loc);
    let [step, sum] = [Wide::from(to) - from, sum].map(|length| length.detach().over(scale.detach()));
    let value = step * sum.scaled(0.5);
    let high = value.high.with_gradient([from, to, loc, scale], |_, value| {
        [(loc - from) / scale, (to - loc) / scale, -step.high, -2.0 * value].map(|slope| slope / scale)
    });
    Wide::new(high, value.low())
}

impl Window {
    pub fn new([loc, scale, low, high]: [Real; 4]) -> Self {
        let holds_loc = low.less(loc) & loc.less(high);
        let is_central = holds_loc & (high - low).greater_equal(2.0 * scale);
        // Any fixed point would do for the anchor. The gradients cancel least if it moves with the mass,
        // and in a narrow window that does not follow `loc`.
        let inside = is_central.select(loc, loc.detach());
        let anchor = holds_loc.select(inside, loc.less_equal(low).select(low, high));
        let score = (anchor - loc) / scale;
        let unit = detached(|| (scale / (1.0 + score.abs())).min(high - low).max(precision().min_positive()));
        let root = unit / scale;
        let piece = |slope: Real, length: Real| Piece { slope, root, width: length / unit };
        Self {
            anchor,
            unit,
            pieces: [piece(-score * root, anchor - low), piece(score * root, high - anchor)],
            is_central,
        }
    }

    /// The integral of the density, over its value at the anchor.
    pub fn length(self) -> Real {
        self.unit * (self.pieces[0].mass() + self.pieces[1].mass())
    }

    /// The means of v and v², where x = anchor + unit · v.
    pub fn moments(self) -> [Real; 2] {
        let [left, right] = self.pieces.map(Piece::moments);
        // The two halves of a central window cancel, and leave only what the bounds cut off.
        let first = self.is_central.select(self.pieces[0].end() - self.pieces[1].end(), right[1] - left[1]);
        [(right[1] - left[1]).with_value(first), left[2] + right[2]]
            .map(|moment| moment / (left[0] + right[0]))
    }

    /// The mean of v, its next three central moments, and the mass, with no derivatives.
    fn central_moments(self) -> [Real; 5] {
        let mean = detached(|| self.moments()[0]);
        let (left, right) = (self.pieces[0].integrals_about(-mean), self.pieces[1].integrals_about(mean));
        let mass = left[0] + right[0];
        let [first, second, third, fourth] =
            [1, 2, 3, 4].map(|k| (right[k] + [1.0, -1.0][k % 2] * left[k]) / mass);
        // `first` is what rounding left out of the mean.
        [mean, second, third - 3.0 * first * second, fourth, mass]
    }

    /// The mean of x. `parameters` are those of the window.
    pub fn mean(self, parameters: [Real; 4]) -> Real {
        let ([mean, variance, third, _, mass], [left, right]) = (self.central_moments(), self.pieces);
        let Piece { slope, root, .. } = right;
        (self.anchor + self.unit * mean).detach().with_gradient(parameters, |_, _| {
            [
                root * (root * variance),
                root * (2.0 * slope * variance + root * root * (third + 2.0 * mean * variance)),
                left.end().mul_or_zero(left.width + mean) / mass,
                right.end().mul_or_zero(right.width - mean) / mass,
            ]
        })
    }

    /// The variance of v.
    pub fn variance(self) -> Real {
        let ([mean, variance, third, fourth, mass], [left, right]) = (self.central_moments(), self.pieces);
        variance.with_gradient([right.slope, right.root, left.width, right.width], |_, _| {
            [
                -third,
                -right.root * (fourth - variance * variance + 2.0 * mean * third),
                left.end().mul_or_zero((left.width + mean).powi(2) - variance) / mass,
                right.end().mul_or_zero((right.width - mean).powi(2) - variance) / mass,
            ]
        })
    }

    /// The logarithm of the length, plus the mean depth.
    pub fn entropy(self) -> Real {
        // The derivatives of the first term in the slope and the root cancel those that the second has
        // through its coefficients, so both are left out.
        let pieces = self.pieces.map(|piece| Piece { width: piece.width, ..piece.detach() });
        let [first, second] = self.moments();
        Self { pieces, ..self }.length().ln()
            + (pieces[1].slope * first + 0.5 * pieces[1].root.powi(2) * second)
    }
}
