//! The levels and the edges between them, inside a formula.

use super::Levels;
use crate::formula::{Condition, Real};

/// The levels `origin` + k `step`, for k from `first` to `last`.
#[derive(Clone, Copy)]
pub struct Grid {
    origin: Real,
    pub step: Real,
    pub first: Real,
    pub last: Real,
    /// How far from a level a value may be, in steps.
    slack: Real,
}

impl Grid {
    /// `epsilon` is that of the type in which values are stored.
    pub fn new(Levels(count): Levels, [low, high]: [Real; 2], epsilon: Real) -> Self {
        let Some(count) = count else {
            let (first, last) = (-(-low).detach().floor(), high.detach().floor());
            return Self { origin: 0.0.into(), step: 1.0.into(), first, last, slack: 0.0.into() };
        };
        let last = Real::from((count - 1) as f64);
        let step = (high - low) / last;
        // Data were scaled in some way of their own, and may have been written with few digits.
        let slack = (2.0 * epsilon * low.abs().max(high.abs()) / step).detach().max(0.0625).min(0.5);
        Self { origin: low, step, first: 0.0.into(), last, slack }
    }

    fn position(self, x: Real) -> Real {
        ((x - self.origin) / self.step).detach()
    }

    pub fn level(self, k: Real) -> Real {
        self.origin + self.step * k
    }

    /// The number of the nearest level, and whether `x` counts as that.
    pub fn nearest(self, x: Real) -> (Real, Condition) {
        let k = self.position(x).round().max(self.first).min(self.last);
        (k, (self.position(x) - k).abs().less_equal(self.slack))
    }

    /// The greatest value of the base that rounds to level `k`, or below.
    pub fn edge(self, k: Real) -> Real {
        k.less(self.first)
            .select(f64::NEG_INFINITY, k.greater_equal(self.last).select(f64::INFINITY, self.level(k + 0.5)))
    }

    /// The number of the last level that is at most `x`, or else below it.
    pub fn through(self, x: Real, strictly: bool) -> Real {
        let k = self.position(x).round();
        let is_level = (self.position(x) - k).abs().less_equal(self.slack);
        is_level.select(if strictly { k - 1.0 } else { k }, self.position(x).floor())
    }

    /// The number of the level to which a value of the base rounds. A tie goes down.
    pub fn rounding(self, x: Real) -> Real {
        let k = self.position(x).round();
        let k = x
            .less_equal(self.edge(k - 1.0))
            .select(k - 1.0, x.greater(self.edge(k)).select(k + 1.0, k + 0.0));
        k.max(self.first).min(self.last)
    }
}
