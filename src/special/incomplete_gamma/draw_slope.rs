//! How a gamma draw moves with its shape.
//!
//! Every `rsample` needs this, so in `f32` a fitted surface covers the region where draws fall, with
//! no loop.

use super::{GammaArgs, sum::upper_fraction_rest};
use crate::{
    formula::{Real, branch, detached, epsilon, jvp, precision, when},
    program::Precision,
    special::{
        Ratio, WithLog,
        coefficients::{DRAW_SLOPE, DRAW_SLOPE_SERIES},
        series::surface,
    },
};

impl GammaArgs {
    /// ∂(ln x)/∂a at fixed P. It has no derivatives.
    pub fn ln_draw_slope(self) -> Real {
        detached(|| self.fitted_elasticity() / self.a)
    }

    /// ∂x/∂a at fixed P, for an exact x.
    pub(super) fn draw_slope(self) -> Real {
        let (a, x) = (self.a, self.x.value);
        // Dividing by a first could overflow if a is tiny, and multiplying by x first if it is huge.
        let scaled =
            |elasticity: Real, times_x: Real| a.less(1.0).select(times_x / a, x.mul_or_zero(elasticity / a));
        // Where 1/x overflows, the elasticity is ψ(a + 1) − ln x, and that slope is put in by hand.
        let subnormal = x.less(precision().min_positive());
        let by_hand = subnormal.select(x.steady() - x, 0.0);
        let point = Self::new(a, WithLog::exact(subnormal.select(x.steady(), x)));
        let elasticity = point.smooth_elasticity();
        let far = a.less(1.0) & x.greater(2.0);
        let times_x = when(far, || point.far_elasticity_times_x(), x.mul_or_zero(elasticity));
        // For the tiniest a, the terms of the quotient rule would overflow to opposite infinities.
        let tiniest = (times_x + by_hand - (times_x / a).steady().mul_or_zero(a - a.steady())) / a.steady();
        let is_tiniest = a.less(precision().min_positive() / epsilon());
        let slope = is_tiniest.select(tiniest, scaled(elasticity, times_x) + by_hand / a);
        let value = detached(|| {
            let elasticity = self.fitted_elasticity();
            scaled(elasticity, x.mul_or_zero(elasticity))
        });
        self.or_limit(slope.with_value(value), f64::INFINITY, 0.0)
    }

    /// The elasticity, with accurate derivatives. Near the mean of a large a, those of the general
    /// method would be differences of terms √a times as large.
    fn smooth_elasticity(self) -> Real {
        let t = Ratio::new(self.x, self.a, self.excess).ln;
        let [single, double] = DRAW_SLOPE_SERIES;
        let series = || surface(precision().pick(single, double), self.a.recip(), t);
        let covered = self.a.greater_equal(precision().pick(5.0, 10.0)) & t.abs().less_equal(1.0);
        branch(covered, series, || self.draw_elasticity())
    }

    /// x times the elasticity, for a < 1 and x > 2. The fraction is near 1/x there, so by the product
    /// rule the slope in x would cancel.
    fn far_elasticity_times_x(self) -> Real {
        let (a, x) = (self.a, self.x.value);
        let fraction_times_x = |[a]: [Real; 1]| {
            let point = Self::new(a, self.x);
            1.0 - (1.0 - a) / (point.excess + 1.0) + x * upper_fraction_rest(point)
        };
        let (product, shape_slope) = jvp(fraction_times_x, [a], [1.0.into()]);
        product + a * (product * (x.ln() - (a + 1.0).digamma_positive()) + shape_slope)
    }

    fn fitted_elasticity(self) -> Real {
        if precision() == Precision::Double {
            return self.draw_elasticity();
        }
        let (small, x) = (self.a.less(1.0), self.x.value);
        let shape = small.select(self.a + 1.0, self.a);
        let (ratio, v) = (x / shape, 2.0 / shape - 1.0);
        let s = ratio.ln() * (4.0 / 9.0) + 1.0 / 3.0;
        let fit = surface(DRAW_SLOPE, v, s);
        // From P(a, x) = P(a + 1, x) + xᵃ e⁻ˣ/Γ(a + 1). For larger x its terms cancel.
        let lowered = || ratio * fit + (shape.stirling(1) - 0.5 / shape) - ratio.ln();
        let covered = s.abs().less_equal(1.0) & small.select(x, 0.0).less(2.0);
        when(!covered, || self.draw_elasticity(), when(small, lowered, fit))
    }
}
