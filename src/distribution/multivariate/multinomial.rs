use crate::{
    distribution::{
        classes::{sums, tree::SumTree, weight_form, weight_getters, weights},
        discrete::entropies::RareCount,
        family::family,
    },
    formula::{Real, precision, row},
    random::Key,
    special::{Ratio, WeightForm, Weights, Wide, WithLog},
};
use burn::Tensor;

family! {
    /// How often each of k classes comes up in n draws, with mass n! ∏ pᵢ^xᵢ/xᵢ!.
    ///
    /// The classes lie on the last axis, and may be masked as for [`Categorical`](crate::Categorical).
    /// `total_count` is a number, or a tensor with size 1 on that axis. Counts are floats, and must add up
    /// to n, or `log_prob` is −∞. Once n is too large for the dtype to hold every count, from 2²⁴ in `f32`,
    /// their sum may miss it by k ε n, unless they are an `Int` tensor. Nothing is differentiable in the
    /// counts, and `log_prob` not in n.
    ///
    /// A draw splits n down a binary tree of classes, with one binomial draw at each node. So its work and
    /// memory are O(k), whatever n is. So are those of the entropy, which takes a short sum over the count
    /// of each class.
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
    pub struct Multinomial(MultinomialFormulas): Entropy, Moments;
    /// With a whole `total_count` ≥ 0, and weights `probs` ≥ 0, which are divided by their sum.
    pub fn from_probs(total_count: Count, probs: [Probs]) -> Probs;
    /// With a whole `total_count` ≥ 0, and probabilities that are the softmax of `logits` < ∞.
    pub fn from_logits(total_count: Count, logits: [Logits]) -> Logits;
    support = |[total_count, _]| Support::Counts(total_count);
    draw = draw;
    /// The number of draws, n.
    get total_count;
}

weight_getters!(Multinomial);

impl MultinomialFormulas {
    /// The mass is that of independent Poisson counts with means mᵢ ∝ pᵢ, over that of their sum, each in
    /// Loader's (2000) form. That holds for any scale of the means, so only their ratios need extra digits.
    fn log_prob(self, x: Real, parameters @ [n, entry]: [Real; 2]) -> Real {
        let (x, n) = (x.detach(), n.detach());
        let [coarse, fine, excess] = term(x, n, entry, weights(self, parameters)).map(row::sum);
        let deviance = Ratio::new(WithLog::exact(n + excess), n, excess).deviance;
        let inside = sums::plus_term([coarse, fine], sums::ln_factorial_rest(n) + deviance);
        sums::adds_up(x, n).select(inside, f64::NEG_INFINITY)
    }

    /// A mass that is 0 for one count of a class of probability 0 is n times that probability, times the mass of the
    /// other counts. So it has a gradient.
    fn prob_from_exp(self, exponential: Real, x: Real, parameters @ [n, entry]: [Real; 2]) -> Real {
        if self == Self::Logits {
            return exponential;
        }
        let (x, is_zero) = (x.detach(), entry.equal(0.0));
        let terms = [x.mul_or_zero(weights(self, parameters).prob()), x.abs()];
        let [vanishing, strays] = terms.map(|term| row::sum(is_zero.select(term, 0.0)));
        exponential.with_partial(vanishing, |_| {
            let ln_others = self.log_prob(is_zero.select(0.0, x), [n - 1.0, entry]);
            (strays.equal(1.0) & ln_others.is_finite()).select(n * ln_others.exp(), 0.0)
        })
    }

    /// A class of probability 0 has gradient 0.
    fn entropy(self, parameters @ [n, entry]: [Real; 2]) -> Real {
        let (n, weights) = (n.detach(), weights(self, parameters.map(Real::detach)));
        let (p, ln_p) = (weights.prob().detach(), weights.log_prob().detach());
        let q = 0.0 - ln_p.exp_m1();
        let q = WithLog::with_ln(q, p.less(0.5).select((-p).ln_1p(), q.ln()));
        let (part, slope, leads) = RareCount::new(n, WithLog::with_ln(p, ln_p), q).class_entropy();
        let varies = n.greater(0.0) & weights.form.is_live(entry);
        let [part, slope, leads] = [part, slope, leads.select(1.0, 0.0)].map(|x| varies.select(x, 0.0));
        let of_sum = n.greater(0.0).select((1.0 - row::sum(leads)) * n.lgamma_reduced(), 0.0);
        let in_logit = slope - p * row::sum(slope);
        row::with_slopes(row::sum(part) - of_sum, [entry], || {
            [varies.select(if self == Self::Probs { in_logit / weights.entry } else { in_logit }, 0.0)]
        })
    }

    fn mean(self, parameters @ [n, _]: [Real; 2]) -> Real {
        n * weights(self, parameters).prob()
    }

    fn variance(self, parameters @ [n, _]: [Real; 2]) -> Real {
        n * weights(self, parameters).variance()
    }
}

/// An entry's weight against the peak, to more digits than a float holds.
fn wide_weight(form: WeightForm, entry: Real, peak: Real) -> Wide {
    if form == WeightForm::Probs {
        return Wide::from(entry).over(peak);
    }
    // One step of Newton's method.
    let weight = form.weight(entry, peak);
    Wide::new(weight, weight * (Wide::from(entry) - peak - Wide::from(weight).ln()).value())
}

fn term(x: Real, n: Real, tracked: Real, weights @ Weights { form, entry, peak, .. }: Weights) -> [Real; 3] {
    let (weight, scale) = (wide_weight(form, entry, peak), n / weights.total.value());
    let (product, ln) = (weight * scale, scale.ln() + form.ln_weight(entry, peak));
    let normal = weight.high.greater_equal(precision().min_positive());
    let mean = Wide::select(normal, product, ln.exp());
    let excess = (mean - x).value();
    let deviance = Ratio::new(WithLog::with_ln(mean.high, ln), x, excess).deviance;
    let [coarse, fine] = sums::parts(-(sums::ln_factorial_rest(x) + deviance));
    // The pᵢ add up to 1, so xᵢ − mᵢ gives the same gradient as xᵢ would, and nothing large cancels.
    let mut coarse = coarse.with_partial(weights.log_prob(), |_| -excess);
    if form == WeightForm::Probs {
        // That part of the gradient cannot pass through the logarithm of 0.
        coarse = coarse.with_partial(tracked, |entry| entry.equal(0.0).select(-scale / peak, 0.0));
    }
    [coarse, fine, excess]
}

fn draw<const E: usize>(Multinomial(batch): &Multinomial<E>, key: Key, shape: [usize; E]) -> Tensor<E> {
    let placement = batch.placement("sample", None);
    let [n, entries] = batch.entered(&placement);
    placement.finish(&SumTree::new(weight_form(batch.family), &entries).split(key, &n, shape))
}
