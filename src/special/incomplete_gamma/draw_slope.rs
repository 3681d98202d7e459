//! How a gamma draw moves with its shape.
//!
//! Every `rsample` needs this, so in `f32` a fitted surface covers the region where draws fall, with
//! no loop.

use super::Point;
use crate::{
    formula::{Real, detached, precision, when},
    program::Precision,
    special::coefficients::DRAW_SLOPE,
};

impl Point {
    /// ∂(ln x)/∂a at fixed P. It has no derivatives.
    pub fn ln_draw_slope(self) -> Real {
        detached(|| self.fitted_elasticity() / self.a)
    }

    /// ∂x/∂a at fixed P.
    pub fn draw_slope(self) -> Real {
        let (a, x) = (self.a, self.x.value);
        // Dividing by a first could overflow if a is tiny, and multiplying by x first if it is huge.
        let scaled = |elasticity: Real| a.less(1.0).select(x.chain(elasticity) / a, x.chain(elasticity / a));
        let slope = scaled(self.draw_elasticity()).with_value(detached(|| scaled(self.fitted_elasticity())));
        self.or_limit(slope, f64::INFINITY, 0.0)
    }

    fn fitted_elasticity(self) -> Real {
        if precision() == Precision::Double {
            return self.draw_elasticity();
        }
        let (small, x) = (self.a.less(1.0), self.x.value);
        let shape = small.select(self.a + 1.0, self.a);
        let (ratio, v) = (x / shape, 2.0 / shape - 1.0);
        let s = ratio.ln() * (4.0 / 9.0) + 1.0 / 3.0;
        let rows = DRAW_SLOPE.iter().rev().map(|row| s.polynomial(row));
        let fit = rows.reduce(|sum, row| sum * v + row).expect("the table has rows");
        // From P(a, x) = P(a + 1, x) + xᵃ e⁻ˣ/Γ(a + 1). For larger x its terms cancel.
        let lowered = || ratio * fit + (shape.stirling(1) - 0.5 / shape) - ratio.ln();
        let covered = s.abs().less_equal(1.0) & small.select(x, 0.0).less(2.0);
        when(!covered, || self.draw_elasticity(), when(small, lowered, fit))
    }
}
