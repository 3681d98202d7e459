//! What the Dirichlet and the Dirichlet-multinomial share: the total concentration, and gamma draws.

use super::{finite_logit, sums::cut};
use crate::{
    formula::{Domain, Real, row},
    special::{GammaArgs, Wide},
};

/// The sum of a row's concentrations, as a plain sum gives it. It is NaN if one is invalid.
pub fn rough_total(a: Real) -> Real {
    row::sum(a.nan_unless(Domain::Positive.holds(a)))
}

/// That sum to twice the precision, with no derivatives.
#[derive(Clone, Copy)]
pub struct Total {
    pub sum: Wide,
    /// The sum without an entry that holds most of it, if there is one.
    rest: Real,
}

impl Total {
    pub fn of(a: Real) -> Self {
        let (a, total) = (a.detach(), rough_total(a.detach()));
        let ([coarse, fine], leads) = (cut(a, 1.25 * total), a.greater(0.75 * total));
        let [lead, coarse, fine] =
            [leads.select(a, 0.0), leads.select(0.0, coarse), leads.select(0.0, fine)].map(row::sum);
        Self { sum: (Wide::from(lead) + coarse + fine).normalized(), rest: coarse + fine }
    }

    /// The sum of the other entries, however small it is beside this one.
    pub fn without(self, a: Real) -> Real {
        let dominates = self.rest.less(0.2 * self.sum.high) & a.greater(0.5 * self.sum.high);
        dominates.select(self.rest, (self.sum - a).value())
    }
}

/// The logarithm of a Gamma(a, 1) draw over max(1, A), where A is the rough total. In that unit, the logarithm of a
/// narrowly spread draw is small, so rounding it loses nothing.
pub fn scaled_ln(draw: GammaArgs, a: Real) -> Real {
    let total = rough_total(a.detach());
    finite_logit(draw.x.ln_over(total.max(1.0)))
        .with_partial(a, |_| draw.ln_draw_slope())
        .nan_unless(total.is_finite())
}
