//! The arguments of Iₓ(a, b), and which of its two sides to compute.

use crate::{
    formula::{Condition, Real},
    special::Wide,
};
use std::ops::Add;

/// Positive, finite shapes, and x + y = 1.
#[derive(Clone, Copy)]
pub struct BetaArgs {
    pub a: Real,
    pub b: Real,
    pub x: Wide,
    pub y: Wide,
    /// a − (a + b) x. For large shapes, the result depends on more of its digits than x holds.
    pub shortfall: Wide,
    /// The lesser of x and y stands for itself times the exponential of this, which would underflow.
    pub beyond: Option<Real>,
}

/// The side of a point that is computed directly.
#[derive(Clone, Copy)]
pub struct Oriented {
    /// Its lower side is the one meant. Unless it takes the series, it is left of the mean.
    pub point: BetaArgs,
    /// Whether that is the upper side of the point as it was given.
    pub swapped: Condition,
    pub takes_series: Condition,
}

impl BetaArgs {
    pub fn new(a: Real, b: Real, x: Wide, y: Wide) -> Self {
        let total = Wide::from(a) + b;
        let shortfall = Wide::select(x.high.less(0.5), -(total * x - a), total * y - b).normalized();
        Self { a, b, x, y, shortfall, beyond: None }
    }

    /// Completes a logarithm that holds the lesser of x and y as a factor.
    pub fn plus_beyond<T: Add<Real, Output = T>>(self, ln: T) -> T {
        match self.beyond {
            Some(beyond) => ln + beyond,
            None => ln,
        }
    }

    pub fn oriented(self) -> Oriented {
        let Self { a, b, x, y, shortfall, beyond } = self;
        // With a small shape, that end's side may be near 1 however small x is. Beyond these bounds, the
        // continued fraction of the other side is fast enough.
        let suits_series = |a: Real, b: Real, x: Real| a.less(1.0) & x.less_equal(0.5) & (b * x).less(0.75);
        let (at_zero, at_one) = (suits_series(a, b, x.high), suits_series(b, a, y.high));
        let swapped = !at_zero & (at_one | shortfall.high.less(0.0));
        let point = Self {
            a: swapped.select(b, a),
            b: swapped.select(a, b),
            x: Wide::select(swapped, y, x),
            y: Wide::select(swapped, x, y),
            shortfall: shortfall.scaled(swapped.select(-1.0, 1.0)),
            beyond,
        };
        Oriented { point, swapped, takes_series: at_zero | at_one }
    }
}

/// ab/(a + b), which sets the width of the distribution as the shape does for a gamma.
pub fn effective_shape(a: Real, b: Real) -> Real {
    let ordered = a.less(b);
    let (least, greatest) = (ordered.select(a, b), ordered.select(b, a));
    least / (1.0 + least / greatest)
}
