//! One row of the factor. The rows are independent, and each is a point on a hemisphere.

use crate::{
    formula::{Condition, Real, branch, detached, repeat},
    random::Stream,
    special::{GammaArgs, digamma_step, lgamma_step},
};
use std::f64::consts::PI;

/// A row with 2h entries before its diagonal entry d, where d² is Beta(b, h). The entries have the density
/// d²⁽ᵇ⁻¹⁾ Γ(b + h)/(πʰ Γ(b)). The first row has h = 0, and is constant.
#[derive(Clone, Copy)]
pub struct FactorRow {
    b: Real,
    h: Real,
    /// Of d² in the density. In the factor it is b − 1, from before b was rounded.
    power: Real,
}

impl FactorRow {
    /// Row `index`, counted from 0, of a factor with `size` rows.
    pub fn new(concentration: Real, index: Real, size: Real) -> Self {
        let below = 0.5 * (size - 1.0 - index);
        let power = index.equal(0.0).select(0.0, concentration + (below - 1.0));
        Self { b: concentration + below, h: 0.5 * index, power }
    }

    /// Where `is_wanted`, with the density of the same row of the correlation matrix. The Jacobian is a power of d, which
    /// leaves η − 1 in every row.
    pub fn in_matrix(self, concentration: Real, is_wanted: Condition) -> Self {
        Self { power: is_wanted.select(concentration - 1.0, self.power), ..self }
    }

    fn ln_constant(self) -> Real {
        let Self { b, h, .. } = self;
        let small = || (b + h).lgamma_positive() - b.lgamma_positive() - h * PI.ln();
        detached(|| branch(b.less(1.0), small, || lgamma_step(b, h) + h * ((b + h) / PI).ln()))
            .with_partial(b, |b| digamma_step(b, b + h, h))
    }

    /// From ln d².
    pub fn log_density(self, ln_square: Real) -> Real {
        self.power * ln_square + self.ln_constant()
    }

    /// From the sum of the squares of 2h standard normal numbers: the factor that makes them the entries
    /// before the diagonal, then d, ln d and the log density.
    pub fn draw(self, stream: Stream, squares: Real) -> [Real; 4] {
        let point = GammaArgs::new(self.b.detach(), stream.gamma(self.b));
        let (own, others) = (point.x, 0.5 * squares);
        let (total, slope) = (own.value + others, point.ln_draw_slope());
        let [share, other_share] = [own.value / total, others / total];
        // ln d² stays finite after the gamma draw underflows.
        let ln = other_share.less(0.5).select((-other_share).ln_1p(), own.ln_over(total));
        let first = self.h.equal(0.0);
        let ln = first.select(0.0, ln.with_partial(self.b, |_| other_share * slope));
        let factor = (2.0 * total)
            .sqrt()
            .recip()
            .with_partials(&[self.b], |_, factor| -0.5 * factor * share.mul_or_zero(slope));
        let diagonal = (0.5 * ln).exp();
        let diagonal = diagonal.with_value((own.is_normal() & !first).select(share.sqrt(), diagonal));
        [factor, diagonal, 0.5 * ln, self.log_density(ln)]
    }

    pub fn entropy(self) -> Real {
        let Self { b, h, power } = self;
        // ψ′(b + h) − ψ′(b).
        let step = |b: Real| {
            let (c, gap) = (b + h, h / b / (b + h));
            let large = || c.stirling(2) - b.stirling(2) - gap * (1.0 + 0.5 / b + 0.5 / c);
            branch(b.less(1.0), || c.trigamma_positive() - b.trigamma_positive(), large)
        };
        detached(|| power * digamma_step(b, b + h, h) - self.ln_constant())
            .with_partial(b, |b| power.mul_or_zero(step(b)))
    }

    /// ln(√E\[d²\]/E\[d\]), which is u(b + h) − u(b) for u(x) = ln(Γ(x + ½)/(√x Γ(x))).
    ///
    /// The recurrence of Γ raises both arguments, and the rest is a divided difference of the asymptotic series
    /// (DLMF 5.11.8). So the result keeps its digits, though it falls as 1/b².
    fn ln_spread(self) -> Real {
        const SERIES: [f64; 6] =
            [-1.0 / 8.0, 1.0 / 192.0, -1.0 / 640.0, 17.0 / 14336.0, -31.0 / 18432.0, 691.0 / 180_224.0];
        let h = self.h;
        let [b, sum] = repeat(20, [self.b, 0.0.into()], |[b, sum]| {
            let width = 2.0 * (b + h) + 1.0;
            let step = (h / b / (b + 1.0) * (1.0 - h / width) / width).ln_1p();
            ([b + 1.0, sum + 0.5 * step], b.less(19.0))
        });
        let (from, to, zero) = (b.recip(), (b + h).recip(), Real::from(0.0));
        let coefficients = SERIES.iter().rev().flat_map(|c| [*c, 0.0]);
        let (_, quotient) =
            coefficients.fold((zero, zero), |(value, quotient), c| (value * to + c, quotient * from + value));
        sum - h * from * to * quotient
    }

    pub fn diagonal_mean(self) -> Real {
        (-0.5 * (self.h / self.b).ln_1p() - self.ln_spread()).exp()
    }

    pub fn diagonal_variance(self) -> Real {
        (0.0 - (-2.0 * self.ln_spread()).exp_m1()) / (1.0 + self.h / self.b)
    }

    /// Of each entry before the diagonal.
    pub fn other_variance(self) -> Real {
        0.5 / (self.b + self.h)
    }
}
