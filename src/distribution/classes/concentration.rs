//! What the Dirichlet and the Dirichlet-multinomial share: the total concentration, and gamma draws.

use super::{Rows, sums::cut};
use crate::{
    formula::{Domain, Fold, Operand, Real},
    random::Key,
    special::{GammaArgs, Wide, gamma_log_density},
};

/// The sum of a row's concentrations.
#[derive(Clone, Copy)]
pub struct Total {
    pub sum: Wide,
    /// The sum without an entry that holds most of it, if there is one.
    rest: Real,
}

impl Total {
    /// Reads what [`Rows::total`] gives.
    pub fn new([high, low, rest]: [Real; 3]) -> Self {
        Self { sum: Wide::new(high, low), rest }
    }

    /// The sum of the other entries, however small it is beside this one.
    pub fn without(self, a: Real) -> Real {
        let dominates = self.rest.less(0.2 * self.sum.high) & a.greater(0.5 * self.sum.high);
        dominates.select(self.rest, (self.sum - a).value())
    }
}

/// A Gamma(a, 1) draw for each entry.
pub struct Gammas<const D: usize> {
    /// The logarithm of the draw over max(1, A), where A is the rough total. In that unit, the logarithm
    /// of a narrowly spread draw is small, so rounding it loses nothing.
    pub logs: Operand<D>,
    /// The draw's log density. Its derivative is the one at a fixed draw.
    pub log_densities: Operand<D>,
    /// The draw minus a, with no gradient.
    pub excesses: Operand<D>,
}

impl<const D: usize> Rows<D> {
    /// The total, as a plain sum gives it. It is NaN if a concentration is invalid.
    pub fn rough_total(&self) -> Operand<D> {
        let [total] =
            self.reduce(Fold::Sum, [&self.entries], |[a]| [a.nan_unless(Domain::Positive.holds(a))]);
        total
    }

    /// The parts of a [`Total`], with no gradients. They are NaN if a concentration is invalid.
    pub fn total(&self) -> [Operand<D>; 3] {
        let inputs = [&self.entries.detach(), &self.rough_total().detach()];
        let sums = self.reduce(Fold::Sum, inputs, |[a, total]| {
            let ([coarse, fine], leads) = (cut(a, 1.25 * total), a.greater(0.75 * total));
            [leads.select(a, 0.0), leads.select(0.0, coarse), leads.select(0.0, fine)]
        });
        self.map(sums.each_ref(), |[lead, coarse, fine]| {
            let sum = (Wide::from(lead) + coarse + fine).normalized();
            [sum.high, sum.low(), coarse + fine]
        })
    }

    /// The `logs` of [`Self::gammas`] alone.
    pub fn gamma_logs(&self, key: Key) -> Operand<D> {
        let inputs = [&self.entries.expand(self.shape), &self.rough_total().detach()];
        let [logs] = self.draw(key, inputs, |stream, [a, total]| {
            [scaled_ln(GammaArgs::new(a.detach(), stream.gamma(a)), a, total)]
        });
        logs
    }

    pub fn gammas(&self, key: Key, total: &Operand<D>) -> Gammas<D> {
        let inputs = [&self.entries.expand(self.shape), &total.detach()];
        let [logs, log_densities, excesses] = self.draw(key, inputs, |stream, [a, total]| {
            let point = GammaArgs::new(a.detach(), stream.gamma(a));
            let [log_density, shape_slope] = gamma_log_density(point.a, point.x, point.excess);
            [scaled_ln(point, a, total), log_density.with_partial(a, |_| shape_slope), point.excess]
        });
        Gammas { logs, log_densities, excesses: excesses.detach() }
    }
}

fn scaled_ln(draw: GammaArgs, a: Real, total: Real) -> Real {
    let ln = draw.x.ln_over(total.max(1.0)).clamp_finite();
    ln.with_partial(a, |_| draw.ln_draw_slope()).nan_unless(total.is_finite())
}
