//! The hypergeometric distribution as a 2 × 2 table with fixed margins. Nothing here has derivatives.

use super::super::{discrete_uniform::whole_part, walk::Place};
use crate::{
    formula::{Condition, Real},
    special::{Ratio, Wide, WithLog},
};
use std::f64::consts::TAU;

/// The margins, with successes and failures swapped, and the drawn and the undrawn, until the first of each is the
/// fewer. The *reduced* count of their common cell starts at 0, and its mean is in the lower half.
#[derive(Clone, Copy)]
pub struct Urn {
    all: Wide,
    marked: Wide,
    drawn: Wide,
    /// The opposite cell, less the reduced count.
    spare: Wide,
    /// The count, where the reduced one is 0.
    base: Wide,
    /// Whether the count falls as the reduced one grows.
    pub is_reversed: Condition,
    /// Of the reduced count.
    pub mean: Wide,
}

#[derive(Clone, Copy)]
pub struct Table {
    /// The reduced count, the other marked items, the other drawn ones, and the rest.
    cells: [Real; 4],
    /// The mean less the reduced count.
    pub excess: Real,
}

fn lesser(a: Wide, b: Wide) -> (Wide, Condition) {
    let is_second = (b - a).value().less(0.0);
    (Wide::select(is_second, b, a), is_second)
}

impl Urn {
    pub fn new(parameters: [Real; 3]) -> Self {
        let [all, successes, draws] = parameters.map(|x| x.detach().exactly());
        let failures = all.minus(successes);
        let (marked, marks_failures) = lesser(successes.wide(), failures);
        let (drawn, counts_undrawn) = lesser(draws.wide(), all.minus(draws));
        let base = Wide::select(
            marks_failures,
            draws.wide() - Wide::select(counts_undrawn, failures, 0.0),
            Wide::select(counts_undrawn, successes.wide(), 0.0),
        );
        let all = all.wide();
        Self {
            all,
            marked,
            drawn,
            spare: (all - marked - drawn).normalized(),
            base: base.normalized(),
            is_reversed: (marks_failures & !counts_undrawn) | (!marks_failures & counts_undrawn),
            mean: (marked.divided_by(Wide::select(all.high.equal(0.0), 1.0, all)) * drawn).normalized(),
        }
    }

    /// Integers out of order may have rounded to one float.
    pub fn is_valid(self) -> Condition {
        self.marked.high.greater_equal(0.0) & self.drawn.high.greater_equal(0.0)
    }

    pub fn reduced(self, count: Wide) -> Wide {
        (count - self.base).normalized().scaled(self.is_reversed.select(-1.0, 1.0))
    }

    pub fn restored(self, reduced: Wide) -> Wide {
        (self.base + reduced.scaled(self.is_reversed.select(-1.0, 1.0))).normalized()
    }

    /// The greatest reduced count.
    fn top(self) -> Wide {
        lesser(self.marked, self.drawn).0
    }

    /// The least and the greatest count.
    pub fn ends(self) -> [Wide; 2] {
        let far = self.restored(self.top());
        [Wide::select(self.is_reversed, far, self.base), Wide::select(self.is_reversed, self.base, far)]
    }

    pub fn variance(self) -> Real {
        self.mean.high * ((self.spare.high + self.mean.high) / (self.all.high - 1.0).max(1.0))
    }

    /// The mass at a reduced count, over the one before.
    pub fn growth(self, k: Real) -> Real {
        (self.marked.high - (k - 1.0)) / (self.spare.high + k) * ((self.drawn.high - (k - 1.0)) / k)
    }

    /// The reduced count of the greater mode. The masses rise up to k while k (N + 2) ≤ (K + 1)(n + 1).
    pub fn mode(self) -> Wide {
        let Self { all, marked, drawn, mean, .. } = self;
        let (whole, fraction) = whole_part(mean);
        let lean = (marked.high + drawn.high + 1.0 - 2.0 * mean.high) / (all.high + 2.0);
        let nearest = (whole + (fraction + lean).round()).normalized();
        let rise = ((marked + 1.0) * (drawn + 1.0) - nearest * (all + 2.0)).value();
        (nearest - (rise.less(0.0) | (rise.equal(0.0) & self.is_reversed)).select(1.0, 0.0)).normalized()
    }

    pub fn table(self, reduced: Wide) -> Table {
        let cells = [reduced, self.marked - reduced, self.drawn - reduced, self.spare + reduced];
        Table { cells: cells.map(Wide::value), excess: (self.mean - reduced).value() }
    }

    pub fn place(self, reduced: Wide) -> Place {
        Place::start(reduced.value(), (self.top() - reduced).value())
    }

    /// The table at a place of a walk that began at `start`.
    pub fn moved(self, start: Table, at: Place) -> Table {
        let [marked, drawn] = [self.marked, self.drawn].map(|margin| (margin - self.top()).value() + at.rest);
        Table {
            cells: [at.count, marked, drawn, self.spare.high + at.count],
            excess: start.excess - at.offset,
        }
    }

    /// The large parts of the nine factorials add up to minus the deviance of the cells from their means. The small
    /// parts are paired so that they vanish with the reduced count, where the mass may be near 1.
    pub fn ln_mass(self, Table { cells, excess }: Table) -> Real {
        let [all, marked, drawn, spare, mean] =
            [self.all, self.marked, self.drawn, self.spare, self.mean].map(|x| x.high);
        let means =
            [(mean, excess), (marked - mean, -excess), (drawn - mean, -excess), (spare + mean, excess)];
        let deviance = |i: usize| Ratio::new(WithLog::exact(means[i].0), cells[i], means[i].1).deviance;
        // z! = zᶻ e⁻ᶻ √(2π size) exp(rest).
        let sizes = cells.map(|z| z.equal(0.0).select(1.0 / TAU, z));
        // Rounded, so that equal ones cancel exactly.
        let rest = |z: Real| z.stirling(0).rounded();
        let rests = cells.map(|z| z.equal(0.0).select(0.0, rest(z)));
        let first = cells[0].equal(0.0).select(1.0, TAU * cells[0]);
        let ln_sizes = (marked / first / sizes[1] * (drawn / sizes[2])).ln()
            + ((excess + (cells[3] - sizes[3])) / sizes[3]).ln_1p();
        let others = (rest(all - marked) - rest(all)) + (rest(all - drawn) - rests[3]);
        let rest = (rest(marked) - rests[1]) + (rest(drawn) - rests[2]) + (others - rests[0]);
        let ln_mass = (0.5 * ln_sizes + rest) - ((deviance(0) + deviance(1)) + (deviance(2) + deviance(3)));
        mean.greater(0.0).select(ln_mass, 0.0)
    }
}

impl Table {
    pub fn is_possible(self) -> Condition {
        self.cells[0].greater_equal(0.0) & self.cells[1].greater_equal(0.0) & self.cells[2].greater_equal(0.0)
    }

    /// With a reduced count that is greater by `offset`.
    pub fn shifted(self, offset: Real) -> Self {
        let [a, b, c, d] = self.cells;
        Self { cells: [a + offset, b - offset, c - offset, d + offset], excess: self.excess - offset }
    }

    /// A distance over which the masses change little, from the slope and the curvature of their logarithm.
    pub fn scale(self) -> Real {
        let curvature = self.cells.iter().fold(Real::from(0.0), |sum, cell| sum + (*cell + 1.0).recip());
        (self.excess.abs() * curvature + curvature.sqrt()).recip()
    }
}
