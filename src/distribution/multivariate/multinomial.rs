use crate::{
    distribution::classes::{Form, Rows, classes, sums},
    formula::{Array, Domain, Fold, Operand, Parameters, Real, precision},
    random::Key,
    special::{Ratio, Wide, WithLog},
};
use burn::Tensor;

classes! {
    /// How often each of k classes comes up in n draws, with mass n! ∏ pᵢ^xᵢ/xᵢ!.
    ///
    /// The classes lie on the last axis, and may be masked as for [`Categorical`](crate::Categorical).
    /// `total_count` is a number, or a tensor with size 1 on that axis. Counts are floats, and must add up
    /// to n, or `log_prob` is −∞. Once n is too large for the dtype to hold every count, from 2²⁴ in `f32`,
    /// their sum may miss it by k ε n, unless they are an `Int` tensor. Nothing is differentiable in the
    /// counts, and `log_prob` not in n.
    ///
    /// A draw splits n down a binary tree of classes, with one binomial draw at each node. So its work and
    /// memory are O(k), whatever n is.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let probs = Tensor::<1>::from_floats([0.2, 0.3, 0.5], &Device::flex());
    /// let votes = Multinomial::from_probs(1_000_000, probs);
    /// assert_eq!(votes.sample().sum().into_scalar::<f32>(), 1e6);
    /// let same = Multinomial::from_logits(votes.total_count(), votes.logits());
    /// assert!((same.probs().max().into_scalar::<f32>() - 0.5).abs() < 1e-6);
    /// ```
    pub struct Multinomial(Float, total_count = Count): Moments;
    support = |classes| Support::Counts(classes.per_row.clone());
    prob = prob;
}

impl<const D: usize> Multinomial<D> {
    /// With a whole `total_count` ≥ 0, and weights `probs` ≥ 0, which are divided by their sum.
    #[track_caller]
    pub fn from_probs<A, B>(total_count: A, probs: B) -> Self
    where
        (A, B): Parameters<D, 2>,
    {
        Self::of("from_probs", Form::Probs, (total_count, probs).into_operands())
    }

    /// With a whole `total_count` ≥ 0, and probabilities that are the softmax of `logits` < ∞.
    #[track_caller]
    pub fn from_logits<A, B>(total_count: A, logits: B) -> Self
    where
        (A, B): Parameters<D, 2>,
    {
        Self::of("from_logits", Form::Logits, (total_count, logits).into_operands())
    }

    /// The number of draws, n.
    pub fn total_count(&self) -> Tensor<D> {
        let rows = self.0.rows("total_count");
        rows.table(rows.per_row.clone())
    }

    classes!(@getters);
}

fn log_prob<const D: usize>(rows: &Rows<D>, value: Operand<D>) -> Operand<D> {
    ln_mass(rows, value, &rows.per_row)
}

/// A mass that is 0 for one count of a class of probability 0 is n times that probability, times the mass of the
/// other counts. So it has a gradient.
fn prob<const D: usize>(rows: &Rows<D>, value: Operand<D>) -> Operand<D> {
    let [mass] = rows.map([&log_prob(rows, value.clone())], |[ln]| [ln.exp()]);
    if rows.form != Form::Probs || !Array::from(&rows.entries).is_tracked() {
        return mass;
    }
    let (value, entries, n) = (value.detach(), rows.entries.detach(), rows.per_row.detach());
    let [vanishing, strays] =
        rows.reduce(Fold::Sum, [&value, &entries, &rows.weights().probs()], |[x, entry, p]| {
            [x.mul_or_zero(p), x.abs()].map(|part| entry.equal(0.0).select(part, 0.0))
        });
    let [others] = rows.map([&value, &entries], |[x, entry]| [entry.equal(0.0).select(0.0, x)]);
    let [fewer] = rows.map([&n], |[n]| [n - 1.0]);
    let inputs = [&mass, &vanishing, &strays.detach(), &ln_mass(rows, others, &fewer).detach(), &n];
    let [mass] = rows.map(inputs, |[mass, vanishing, strays, ln_others, n]| {
        [mass.with_partial(vanishing, |_| {
            (strays.equal(1.0) & ln_others.is_finite()).select(n * ln_others.exp(), 0.0)
        })]
    });
    mass
}

/// The mass is that of independent Poisson counts with means mᵢ ∝ pᵢ, over that of their sum, each in
/// Loader's (2000) form. That holds for any scale of the means, so only their ratios need extra digits.
fn ln_mass<const D: usize>(rows: &Rows<D>, value: Operand<D>, n: &Operand<D>) -> Operand<D> {
    let weights = rows.weights();
    let [peak, ties, rest] = weights.summary();
    let [scale] = rows.map([&n.detach(), &ties, &rest], |[n, ties, rest]| [n / (ties + rest)]);
    let inputs = [&value, &rows.entries, &weights.log_probs(), &peak, &scale];
    let [coarse, fine, excess, count] = rows.reduce_with(Fold::Sum, rows.form, inputs, term);
    let [fine, excess, count] = [fine, excess, count].map(|sum| sum.detach());
    let inputs = [&coarse, &fine, &excess, &count, n, &rows.slack(), &rows.epsilon().into()];
    let [log_prob] = rows.map(inputs, |[coarse, fine, excess, count, n, slack, epsilon]| {
        let n = n.detach();
        let deviance = Ratio::new(WithLog::exact(n + excess), n, excess).deviance;
        let inside = sums::plus_term([coarse, fine], sums::ln_factorial_rest(n) + deviance);
        let valid = Domain::Count.holds(n) & !count.is_nan();
        [sums::adds_up(count, n, slack, epsilon).select(inside, f64::NEG_INFINITY).checked_result(valid)]
    });
    log_prob
}

/// An entry's weight against the peak, to more digits than a float holds.
fn wide_weight(form: Form, entry: Real, peak: Real) -> Wide {
    if form == Form::Probs {
        return Wide::from(entry).over(peak);
    }
    // One step of Newton's method.
    let weight = form.weight(entry, peak);
    Wide::new(weight, weight * (Wide::from(entry) - peak - Wide::from(weight).ln()).value())
}

fn term(form: Form, [x, entry, ln_p, peak, scale]: [Real; 5]) -> [Real; 4] {
    let x = x.detach();
    let weight = wide_weight(form, entry.detach(), peak);
    let (product, ln) = (weight * scale, scale.ln() + form.ln_weight(entry.detach(), peak));
    let normal = weight.high.greater_equal(precision().min_positive());
    let mean = Wide::select(normal, product, ln.exp());
    let excess = (mean - x).value();
    let deviance = Ratio::new(WithLog::with_ln(mean.high, ln), x, excess).deviance;
    let [coarse, fine] = sums::parts(-(sums::ln_factorial_rest(x) + deviance));
    // The pᵢ add up to 1, so xᵢ − mᵢ gives the same gradient as xᵢ would, and nothing large cancels.
    let mut coarse = coarse.with_partial(ln_p, |_| -excess);
    if form == Form::Probs {
        // That part of the gradient cannot pass through the logarithm of 0.
        coarse = coarse.with_partial(entry, |entry| entry.equal(0.0).select(-scale / peak, 0.0));
    }
    [coarse, fine, excess, sums::count_term(x).nan_unless(!ln_p.is_nan())]
}

fn draw<const D: usize>(rows: &Rows<D>, key: Key) -> Operand<D> {
    rows.weights().split(key, &rows.per_row, rows.shape)
}

fn mean<const D: usize>(rows: &Rows<D>) -> Operand<D> {
    rows.times_total_count(&rows.weights().probs())
}

fn variance<const D: usize>(rows: &Rows<D>) -> Operand<D> {
    rows.times_total_count(&rows.weights().variances())
}
