use crate::{
    distribution::{
        classes::{
            Total,
            concentration::{rough_total, scaled_ln},
            step, sums,
            tree::SumTree,
        },
        discrete::beta_binomial::LighterCount,
        family::family,
    },
    formula::{Real, branch, row},
    random::{Key, Stream},
    special::{GammaArgs, Ratio, WeightForm, Weights, Wide, WithLog, digamma_step},
};
use burn::Tensor;
use std::f64::consts::TAU;

family! {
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
    pub struct DirichletMultinomial(DirichletMultinomialFormulas): Entropy, Moments;
    /// With `concentration` > 0 along the last axis, and a whole `total_count` ≥ 0.
    pub fn new(
        /// The concentrations, a.
        #[doc(alias = "alpha")]
        concentration: [Positive],
        /// The number of draws, n.
        total_count: Count,
    );
    support = |[_, total_count]| Support::Counts(total_count);
    draw = draw;
}

impl DirichletMultinomialFormulas {
    /// Take x and a as the two rows of a table. The large parts of the ln Γ add up to minus the deviance of
    /// its cells from what its margins predict, which is a sum of positive terms.
    fn log_prob(self, x: Real, [a, n]: [Real; 2]) -> Real {
        let (total, n) = (Total::of(a), n.detach());
        let inside = sums::plus_term(term(x, a, n, total).map(row::sum), -remainder(n, total.sum.high));
        sums::adds_up(x, n).select(inside, f64::NEG_INFINITY).nan_unless(total.sum.high.is_finite())
    }

    /// The slopes of the logarithms themselves have mean 0, so only those through each class's distribution are left.
    fn entropy(self, [tracked, n]: [Real; 2]) -> Real {
        let (a, n, total) = (tracked.detach(), n.detach(), Total::of(tracked));
        let count = LighterCount::new(a, total.without(a), n);
        let (leads, (part, [own, others])) = (count.is_failure, count.class_entropy());
        let varies = n.greater(0.0) & total.without(a).greater(0.0);
        let [part, own, others] = [part, own, others].map(|x| varies.select(x, 0.0));
        let has_sum = n.greater(0.0) & row::sum(leads.select(1.0, 0.0)).equal(0.0);
        let entropy = row::sum(part) + has_sum.select(remainder(n, total.sum.high).value(), 0.0);
        let [of_leader, of_rest] = row::split_sum(leads, others);
        let slope = own + leads.select(of_rest, of_leader + (of_rest - others));
        row::with_slopes(entropy.nan_unless(total.sum.high.is_finite()), [tracked], || [slope])
    }

    fn mean(self, [a, n]: [Real; 2]) -> Real {
        n * Weights::new(WeightForm::Probs, a).prob()
    }

    fn variance(self, [a, n]: [Real; 2]) -> Real {
        n * Weights::new(WeightForm::Probs, a).variance() * (1.0 + (n - 1.0) / (1.0 + rough_total(a)))
    }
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

fn term(x: Real, tracked_a: Real, n: Real, total: Total) -> [Real; 2] {
    let (x, a) = (x.detach(), tracked_a.detach());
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
    [coarse.with_partial(tracked_a, |_| branch(sum.less(1.0), small, large)), fine]
}

fn draw<const E: usize>(
    DirichletMultinomial(batch): &DirichletMultinomial<E>,
    key: Key,
    shape: [usize; E],
) -> Tensor<E> {
    let (placement, [for_probs, for_counts]) = (batch.placement("sample", None), key.split());
    let [a, n] = batch.entered(&placement);
    let logs = step([&a.expand(shape)])
        .key(for_probs)
        .map(|[a]| scaled_ln(GammaArgs::new(a, Stream::current().gamma(a)), a));
    placement.finish(&SumTree::new(WeightForm::Logits, &logs.into()).split(for_counts, &n, shape))
}
