//! Follows a solution away from 0, by Taylor steps along the equation.
//!
//! A step goes at most half the way to 0 or to 1, and is shortened until its terms cancel little. So it needs no special
//! case where a difference of the parameters is whole.

use super::{
    dual::{Dual, greater, lesser, settled},
    equation::{Equation, Point, Solution, tolerance},
    state::{State, state},
};
use crate::{
    formula::{Condition, Real, precision},
    special::Wide,
};

/// A step takes as many batches of terms as it needs. So all the steps share one bound, where a loop for each would need
/// room for the longest.
const BATCH: u32 = 24;
pub const MOST_BATCHES: u32 = 1000;

state! {
    /// The Taylor series of a step h, whose kth term is F⁽ᵏ⁾hᵏ/k!, over h/w.
    struct Terms {
        /// That of `last`, and 0 before a step has begun.
        k: Real,
        /// The term before the last, times h²/(zw).
        earlier: Dual,
        last: Dual,
        sum: Dual,
        /// Of each term times its k.
        weighted: Dual,
        is_open: Real,
    }
}

state! {
    pub struct Walker {
        pub point: Point,
        pub solution: Solution,
        terms: Terms,
    }
}

impl Walker {
    pub fn new(point: Point, solution: Solution) -> Self {
        let (zero, k) = (solution.value.constant(0.0), 0.0.into());
        Self {
            point,
            solution,
            terms: Terms { k, earlier: zero, last: zero, sum: zero, weighted: zero, is_open: k },
        }
    }

    /// The same terms, for a step that is under way or has not begun.
    pub fn at(self, point: Point, solution: Solution) -> Self {
        Self { point, solution, ..self }
    }

    /// Adds one batch of terms, and says whether that has brought it to `goal`.
    pub fn advance(self, equation: Equation, goal: Point) -> (Self, Condition) {
        let Self { point: Point { z, w }, solution, terms } = self;
        let (h, is_last) = step(equation, self.point, goal);
        let (over_z, over_w) = (h.divided_by(z), h.divided_by(w));
        let slope = solution.slope;
        let earlier = solution.value.times(over_z);
        let first = Terms { k: 1.0.into(), earlier, last: slope, sum: slope, weighted: slope, ..terms };
        let terms = batch(equation, self.point, [over_z, over_w], terms.unless(terms.k.equal(0.0), first));

        let point = Point { z: settled(z + h), w: settled(w - h) };
        let value = solution.value + terms.sum.times(over_w);
        let solution = Solution::new(value, terms.weighted.times(point.w.divided_by(w)), solution.power);
        let is_done = terms.is_open.equal(0.0);
        let moved = Self { point, solution, terms: Terms { k: 0.0.into(), ..terms } };
        (Self { terms, ..self }.unless(is_done, moved), is_done & is_last)
    }
}

/// The next step, and whether it reaches the goal.
///
/// In t = ln(z/w) the equation is F″ + (drag − w + z)F′ = abzwF. A solution that decays or turns makes the terms cancel, even
/// if it is only rounding error. One that grows merely needs room in the exponent.
fn step(equation: Equation, point: Point, goal: Point) -> (Wide, Condition) {
    let [a, b, c] = [equation.a, equation.b, equation.c].map(Dual::high);
    let (z, w) = (point.z.high, point.w.high);
    let drag = c - (a + b + 1.0) * z;
    let turning = ((a.abs() + 1.0) * (b.abs() + 1.0) * (z * w).abs()).sqrt();
    let rate = greater(drag, drag * precision().pick(-0.33, -0.08)) + turning;
    let length = lesser(precision().pick(6.0, 16.0) / rate, 0.5 / greater(z, w));
    let h = (length * z * w).rounded();
    let [from, to] = [goal.w, point.w].unless(z.less(w), [point.z, goal.z]);
    let left = settled(to - from);
    let is_last = !left.high.abs().greater(1.05 * h.abs());
    (Wide::select(is_last, left, h), is_last)
}

/// Differentiated k times, the equation gives each term from the two before it.
fn batch(
    Equation { a, b, c }: Equation,
    Point { z, w }: Point,
    [over_z, over_w]: [Wide; 2],
    terms: Terms,
) -> Terms {
    let (length, square) = (over_z.divided_by(w), over_z * over_w);
    let (total, product) = ((a + b).parameter(), (a * b).normalized());
    let drag = (c - total.plus(1.0).times(z)).normalized().times(length);
    let more_drag = settled(w - z) * length;
    terms.repeat(BATCH, |Terms { k, earlier, last, sum, weighted, .. }| {
        let before = k - 1.0;
        let rise = total.through((total.value + before) * before, |slope| (slope.high * before).into());
        let pull = (product + rise).normalized().over(k);
        let next = (pull * earlier - drag.plus(more_drag * before) * last).normalized();
        let (k, weighted) = (k + 1.0, weighted + next);
        let is_open = next.exceeds(tolerance().into(), weighted) | last.exceeds(tolerance() / k, weighted);
        let (earlier, last) = (last.times(square), next.over(k));
        (Terms { k, earlier, last, sum: sum + last, weighted, is_open: is_open.select(1.0, 0.0) }, is_open)
    })
}
