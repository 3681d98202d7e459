//! Integrals of a normal density over a stretch along which it falls.

use crate::{
    formula::{Condition, Real, branch, detached, precision, when},
    program::Table,
    special::{GAUSS, LONG_GAUSS},
};

/// The function exp(−`slope` v − (`root` v)²/2), for v from 0 to `width`, which may be infinite.
///
/// `slope` is at least 0 unless the piece is empty.
#[derive(Clone, Copy)]
pub struct Piece {
    pub slope: Real,
    pub root: Real,
    pub width: Real,
}

/// Adds up what `term` makes of each node of a rule and its weight.
fn sum_over_nodes(rule: &Table, term: impl Fn(f64, f64) -> [Real; 5]) -> [Real; 5] {
    let terms = rule.of(precision()).as_chunks().0.iter().rev().map(|&[node, weight]| term(node, weight));
    terms.reduce(|sum, term| std::array::from_fn(|k| sum[k] + term[k])).expect("the rule has nodes")
}

impl Piece {
    pub fn select(condition: Condition, yes: Self, no: Self) -> Self {
        Self {
            slope: condition.select(yes.slope, no.slope),
            root: condition.select(yes.root, no.root),
            width: condition.select(yes.width, no.width),
        }
    }

    pub fn detach(self) -> Self {
        Self { slope: self.slope.detach(), root: self.root.detach(), width: self.width.detach() }
    }

    /// How far the logarithm has fallen at v.
    pub fn depth(self, v: Real) -> Real {
        self.slope.mul_or_zero(v) + 0.5 * self.root.mul_or_zero(v).powi(2)
    }

    /// The v at which it has fallen this far.
    pub fn reach(self, depth: Real) -> Real {
        2.0 * depth / (self.slope + (self.slope * self.slope + 2.0 * depth * self.root * self.root).sqrt())
    }

    /// The function at the far end.
    pub fn end(self) -> Real {
        (-self.depth(self.width)).exp()
    }

    /// The piece of this width that starts at v, over its value there.
    pub fn onwards(self, v: Real, width: Real) -> Self {
        Self { slope: self.slope + self.root * (self.root * v), root: self.root, width }
    }

    /// The integrals up to `end` of the function times the powers 0 to 4 of v.
    fn quadrature(self, rule: &Table, end: Real) -> [Real; 5] {
        let exponent = [-self.slope * end, -0.5 * (self.root * end).powi(2)];
        let sums = sum_over_nodes(rule, |node, weight| {
            let value = (exponent[0] * node + exponent[1] * (node * node)).exp();
            [0, 1, 2, 3, 4].map(|k| value * (weight * node.powi(k)))
        });
        [0, 1, 2, 3, 4].map(|k| sums[k as usize] * end.powi(k + 1))
    }

    /// Those integrals over the whole piece, with no derivatives. Their closed forms cancel both far out and
    /// in a short piece, so they are summed over the part where the function has not yet vanished.
    pub fn integrals(self) -> [Real; 5] {
        self.until_vanished(|piece, end| piece.quadrature(&LONG_GAUSS, end))
    }

    /// The [`Self::integrals`] with the powers of v − `centre`.
    pub fn integrals_about(self, centre: Real) -> [Real; 5] {
        self.until_vanished(|piece, end| {
            let sums = sum_over_nodes(&LONG_GAUSS, |node, weight| {
                // Both factors see one rounded v, so its error only moves the node.
                let v = (node * end).rounded();
                let value = (-piece.depth(v)).exp() * weight;
                [0, 1, 2, 3, 4].map(|k| value * (v - centre).powi(k))
            });
            sums.map(|sum| sum * end)
        })
    }

    /// `integrate` takes the detached piece and the v at which to stop. An empty piece gives zeros.
    fn until_vanished(self, integrate: impl Fn(Self, Real) -> [Real; 5]) -> [Real; 5] {
        let piece = self.detach();
        let end = || piece.width.min(piece.reach(precision().pick(25.0, 47.0).into()));
        when(piece.width.greater(0.0), || integrate(piece, end()), [Real::from(0.0); 5])
    }

    /// The first three [`Self::integrals`], with their derivatives.
    pub fn moments(self) -> [Real; 3] {
        let integrals = self.integrals();
        [0, 1, 2].map(|k| self.with_slopes(integrals[k], k, || integrals))
    }

    /// The first of them, by a cheaper method.
    pub fn mass(self) -> Real {
        let by_tails = || {
            let start = self.slope / self.root;
            (start.mills_ratio() - self.end() * (start + self.root * self.width).mills_ratio()) / self.root
        };
        let filled =
            || branch(self.depth(self.width).less(0.5), || self.quadrature(&GAUSS, self.width)[0], by_tails);
        self.with_slopes(detached(|| when(self.width.greater(0.0), filled, 0.0.into())), 0, || {
            self.integrals()
        })
    }

    fn with_slopes(self, integral: Real, k: usize, integrals: impl Fn() -> [Real; 5]) -> Real {
        integral.with_gradient([self.slope, self.root, self.width], |_, _| {
            let integrals = integrals();
            [
                -integrals[k + 1],
                -self.root * integrals[k + 2],
                self.end().mul_or_zero(self.width.powi(k as i32)),
            ]
        })
    }
}
