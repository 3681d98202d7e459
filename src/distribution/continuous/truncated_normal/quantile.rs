//! The quantile, as its distances from the mode and from a bound, so that it keeps its digits beside both.

use super::{piece::Piece, window::Window};
use crate::{
    formula::{Condition, Real, epsilon, repeat},
    special::Wide,
};

/// Convergence is cubic, and the worst start needs five rounds in `f64`.
const ROUNDS: u32 = 8;

pub struct TruncatedQuantile {
    parameters: [Real; 4],
    window: Window,
    is_right: Condition,
    /// The piece that holds it, and the other.
    pieces: [Piece; 2],
    /// Its distances from the anchor and from the far end of its piece, in the window's unit.
    distances: [Real; 2],
    /// The mass of the window.
    total: Real,
    /// The derivatives of the first distance in the piece's slope, root and width, and in the other's width.
    slopes: [Real; 4],
}

/// The distances from both ends of the point that cuts a piece into these two masses.
///
/// Each step solves the problem for the exponential that touches the density at the last point. That lies
/// above the density, so the steps never overshoot.
fn solve(piece: Piece, mass: Real, [inner, outer]: [Real; 2]) -> [Real; 2] {
    let from_anchor = inner.less_equal(outer);
    // Beyond v, the mass is at most the whole times the function at v.
    let bound = piece.reach(mass.ln() - outer.ln());
    let start = from_anchor.select(0.0, bound.less(piece.width).select(bound, piece.width));
    repeat(ROUNDS, [start, start.less(piece.width).select(piece.width - start, 0.0)], |[v, rest]| {
        let onwards = piece.onwards(v, rest);
        let found = Piece::select(from_anchor, Piece { width: v, ..piece }, onwards).mass();
        let target = from_anchor.select(inner - found, outer);
        let scaled = Wide::from(piece.depth(v)).exp_times(target);
        let linear = from_anchor.select(scaled, found - scaled);
        let bend = -onwards.slope * linear;
        let step = linear * bend.abs().less(epsilon() / 2.0).select(1.0, bend.ln_1p() / bend);
        let step = step.is_finite().select(step, 0.0);
        let next = [v + step, rest - step];
        (next, ((piece.root * step).powi(2) * step.abs()).greater(epsilon() * next[0].min(next[1])))
    })
}

/// By implicit differentiation. `near` is the probability on the anchor's side.
fn slopes([own, other]: [Piece; 2], [v, rest]: [Real; 2], near: Real, total: Real) -> [Real; 4] {
    let onwards = own.onwards(v, rest);
    let [before, after, opposite] = [Piece { width: v, ..own }, onwards, other].map(Piece::integrals);
    let share = after[0] / total;
    // Each of these compares a moment of the mass beyond the point with that of the rest.
    let first = near * (v.mul_or_zero(after[0]) + after[1]) - share * (before[1] - opposite[1]);
    let second = near * (v.mul_or_zero(v.mul_or_zero(after[0]) + 2.0 * after[1]) + after[2])
        - share * (before[2] + opposite[2]);
    [-first, -own.root * second, near * onwards.end(), -share * other.end()]
}

impl TruncatedQuantile {
    /// The point with these probabilities on its two sides.
    pub fn new(parameters: [Real; 4], below: Real, above: Real) -> Self {
        let (window, below, above) = (Window::new(parameters), below.detach(), above.detach());
        let [left, right] = window.pieces;
        let [left_mass, right_mass] = window.pieces.map(|piece| piece.detach().mass());
        let (excess, total) = (below * right_mass - above * left_mass, left_mass + right_mass);
        let is_right = excess.greater(0.0);
        let pieces = [Piece::select(is_right, right, left), Piece::select(is_right, left, right)];
        let masses = [excess.abs(), is_right.select(above, below) * total];
        let distances = solve(pieces[0].detach(), is_right.select(right_mass, left_mass), masses);
        let slopes = slopes(pieces.map(Piece::detach), distances, is_right.select(below, above), total);
        Self { parameters, window, is_right, pieces, distances, total, slopes }
    }

    /// With its derivatives in the parameters.
    pub fn wide(&self) -> Wide {
        let (&Self { is_right, distances: [v, rest], .. }, [_, _, low, high]) = (self, self.parameters);
        let (sign, Piece { slope, root, .. }) = (is_right.select(1.0, -1.0), self.pieces[0]);
        let unit = sign * self.window.unit;
        let origin = rest.less(v).select(is_right.select(high, low), self.window.anchor);
        let sum = Wide::from(origin) + (unit * rest.less(v).select(-rest, v)).rounded();
        let [in_slope, in_root, in_own, in_other] = self.slopes;
        let value = sum.high.detach().with_gradient(self.parameters, |_, _| {
            [
                -root * (root * in_slope),
                -sign * root * (2.0 * slope * in_slope + root * in_root),
                is_right.select(-in_other, in_own),
                is_right.select(in_own, -in_other),
            ]
        });
        Wide::new(value, sum.low())
    }

    /// 1 over the density there.
    pub fn spread(&self) -> Real {
        Wide::from(self.pieces[0].depth(self.distances[0])).exp_times(self.window.unit * self.total)
    }

    /// The log density there, as the point moves with the parameters.
    pub fn log_density(&self) -> Real {
        let [own, other] = self.pieces;
        let v = self.distances[0]
            .with_gradient([own.slope, own.root, own.width, other.width], |_, _| self.slopes);
        -(own.depth(v) + self.window.length().with_value(self.window.unit * self.total).ln())
    }
}
