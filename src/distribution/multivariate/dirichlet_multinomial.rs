use crate::{
    distribution::classes::{Form, Rows, Total, Weights, classes, sums},
    formula::{Domain, Fold, Operand, Parameters, Real, branch},
    random::Key,
    special::{Ratio, Wide, WithLog, digamma_step},
};
use burn::Tensor;
use std::f64::consts::TAU;

classes! {
    /// A [`Multinomial`](super::Multinomial) whose probabilities are drawn from a
    /// [`Dirichlet`](super::Dirichlet). Its mass is n! Γ(A)/Γ(n + A) ∏ Γ(xᵢ + aᵢ)/(xᵢ! Γ(aᵢ)), where A = Σ aᵢ.
    ///
    /// Counts follow the conventions of the multinomial. A draw passes the logarithms of gamma draws to that
    /// family's sampler as logits, so it is right for tiny concentrations and for huge n.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let device = Device::flex();
    /// // With concentrations of 1, each of the n + 1 outcomes is as likely as any other.
    /// let flat = DirichletMultinomial::new(Tensor::<1>::ones([2], &device), 9_999_999);
    /// let log_prob: f32 = flat.log_prob(Tensor::<1>::from_floats([9e6, 999_999.0], &device)).into_scalar();
    /// assert!((log_prob + 1e7f32.ln()).abs() < 1e-5);
    /// assert_eq!([flat.concentration().dims(), flat.total_count().dims()], [[2], [1]]);
    /// ```
    #[doc(alias = "Polya")]
    pub struct DirichletMultinomial(Float, total_count = Count): Moments;
    support = |classes| Support::Counts(classes.per_row.clone());
}

impl<const D: usize> DirichletMultinomial<D> {
    /// With `concentration` > 0 along the last axis, and a whole `total_count` ≥ 0.
    #[track_caller]
    pub fn new<A, B>(concentration: A, total_count: B) -> Self
    where
        (A, B): Parameters<D, 2>,
    {
        let [concentration, total_count] = (concentration, total_count).into_operands();
        Self::of("new", Form::Concentration, [total_count, concentration])
    }

    /// The concentrations, a.
    #[doc(alias = "alpha")]
    pub fn concentration(&self) -> Tensor<D> {
        let rows = self.0.rows("concentration");
        rows.table(rows.entries.clone())
    }

    /// The number of draws, n.
    pub fn total_count(&self) -> Tensor<D> {
        let rows = self.0.rows("total_count");
        rows.table(rows.per_row.clone())
    }
}

/// Take x and a as the two rows of a table. The large parts of the ln Γ add up to minus the deviance of
/// its cells from what its margins predict, which is a sum of positive terms.
fn log_prob<const D: usize>(rows: &Rows<D>, value: Operand<D>) -> Operand<D> {
    let ([high, low, rest], n) = (rows.total(), &rows.per_row);
    let [coarse, fine, count] =
        rows.reduce(Fold::Sum, [&value, &rows.entries, &n.detach(), &high, &low, &rest], term);
    let inputs = [&coarse, &fine.detach(), &count.detach(), n, &high, &rows.slack(), &rows.epsilon().into()];
    let [log_prob] = rows.map(inputs, |[coarse, fine, count, n, total, slack, epsilon]| {
        let inside = sums::plus_term([coarse, fine], -remainder(n.detach(), total));
        let valid = Domain::Count.holds(n) & total.is_finite() & !count.is_nan();
        [sums::adds_up(count, n, slack, epsilon).select(inside, f64::NEG_INFINITY).checked_result(valid)]
    });
    log_prob
}

/// ln(Γ(x + a)/(x! Γ(a))) − [(x + a) ln(x + a) − x ln x − a ln a], for a whole x.
fn remainder(x: Real, a: Real) -> Wide {
    // Γ(z + 1) = zᶻ e⁻ᶻ √(2π size) exp(rest).
    let rest = |z: Real| z.less(1.0).select(z.lgamma_reduced(), z.stirling(0));
    let size = |z: Real| z.less(1.0).select(1.0 / TAU, z);
    let (sum, greater, lesser) = (x + a, x.max(a), x.min(a));
    let scale = (sum / greater * (1.0 / TAU) / size(lesser)).sqrt();
    let ln = Wide::from(scale * a).ln_over(sum.into(), None);
    Wide::select(x.equal(0.0), 0.0, ln + ((sum.stirling(0) - greater.stirling(0)) - rest(lesser)))
}

fn term([x, tracked_a, n, total @ ..]: [Real; 6]) -> [Real; 3] {
    let (x, a, total) = (x.detach(), tracked_a.detach(), Total::new(total));
    let (sum, both) = (total.sum.high, n + total.sum.high);
    let (count_share, prior_share) = (Wide::from(n).over(both), total.sum.over(both));
    let excess = (count_share * a - prior_share * x).value();
    let counts = Ratio::new(WithLog::product(count_share.high, x + a), x, excess);
    let prior = Ratio::new(WithLog::product(prior_share.high, x + a), a, -excess);
    let [coarse, fine] = sums::parts(remainder(x, a) - counts.deviance - prior.deviance);

    // ψ(x + a) − ψ(a) − ψ(n + A) + ψ(A), paired so that neither the poles nor the logarithms cancel.
    let small = || {
        let others = total.without(a);
        let paired = || digamma_step(a, sum, others) - digamma_step(x + a, both, (n - x) + others);
        branch(x.equal(0.0), || -digamma_step(sum, both, n), paired)
    };
    let step = |from: Real, to: Real| to.digamma_minus_ln() - from.digamma_minus_ln();
    let large = || prior.ln + (step(a, x + a) - step(sum, both));
    [coarse.with_partial(tracked_a, |_| branch(sum.less(1.0), small, large)), fine, sums::count_term(x)]
}

fn draw<const D: usize>(rows: &Rows<D>, key: Key) -> Operand<D> {
    let [for_probs, for_counts] = key.split();
    Weights::new(rows, Form::Logits, rows.gamma_logs(for_probs)).split(for_counts, &rows.per_row, rows.shape)
}

fn mean<const D: usize>(rows: &Rows<D>) -> Operand<D> {
    rows.times_total_count(&rows.weights().probs())
}

fn variance<const D: usize>(rows: &Rows<D>) -> Operand<D> {
    let multinomial = rows.times_total_count(&rows.weights().variances());
    let [variance] = rows
        .map([&multinomial, &rows.per_row, &rows.rough_total()], |[multinomial, n, total]| {
            [multinomial * (1.0 + (n - 1.0) / (1.0 + total))]
        });
    variance
}
