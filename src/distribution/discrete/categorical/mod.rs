mod filters;
mod ranking;
mod threshold;
mod without_replacement;

use crate::{
    distribution::{
        classes::{noisy_mode, pick::at_class, step, tree::SumTree, weight_form, weight_getters, weights},
        family::{DrawResult, HasDraw, HasLogProb, ending, family},
    },
    formula::{Domain, Operand, Real, row},
    random::{Drawn, Key, Stream},
};
use burn::prelude::*;

family! {
    /// One of k classes, numbered from 0, whose weights lie along the last axis. Class i has mass
    /// wᵢ/Σ wⱼ, where the weights w are `probs` or exp(`logits`).
    ///
    /// Parameters of shape `[batch, k]` draw an `Int` tensor `[batch, 1]`, which fits `gather`. That
    /// last axis broadcasts like any other, so `[batch, n]` holds n draws from each row. A value that
    /// is not the number of a class has `log_prob` −∞. Draws have the device's `Int` type, or `I32` if that
    /// is too narrow for the classes.
    ///
    /// A class with logit −∞ or probability 0 is masked: it is never drawn, and adds nothing to the
    /// entropy. A probability of 0 gets its one-sided gradient where that is finite, and otherwise 0. A row that is all masked, or has an invalid entry, gives NaN. An `Int`
    /// has no NaN, so that row's draws and mode are 0, and their `log_prob` is NaN.
    ///
    /// A draw descends a tree of partial sums with a fresh uniform number at each level. It takes
    /// O(log k) steps, and gives probabilities down to 2⁻⁶⁴ their true rate, even in `f32`. Memory grows
    /// with the draws and with the classes, but never with their product. k is less than 2²⁴.
    ///
    /// [`top_k`](Self::top_k), [`top_p`](Self::top_p) and [`min_p`](Self::min_p) keep only the likeliest classes. For `f32`
    /// results from logits in half precision, [`upcast`](crate::upcast) them.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let device = Device::flex();
    /// let policy = Categorical::from_logits(Tensor::<2>::from_floats([[f32::NEG_INFINITY, 3.0]], &device));
    /// assert_eq!(policy.logits().into_data(), [[f32::NEG_INFINITY, 0.0]].into());
    /// assert_eq!(policy.sample().into_scalar::<i64>(), 1);
    /// assert_eq!(policy.entropy().into_scalar::<f32>(), 0.0);
    ///
    /// let die = Categorical::from_probs(Tensor::<1>::from_floats([1.0, 1.0, 2.0], &device));
    /// assert_eq!(die.probs().into_data(), [0.25f32, 0.25, 0.5].into());
    /// ```
    #[doc(alias = "Discrete", alias = "CategoricalLogits", alias = "CategoricalProbs")]
    pub struct Categorical(CategoricalFormulas): Entropy, Mode;
    /// With weights `probs` ≥ 0, which are divided by their sum.
    pub fn from_probs(probs: [Probs]) -> Probs;
    /// With probabilities that are the softmax of `logits` < ∞.
    pub fn from_logits(logits: [Logits]) -> Logits;
    support = classes;
    log_prob = log_prob;
    prob = prob;
    draw = draw;
}

weight_getters!(Categorical);

impl CategoricalFormulas {
    fn at(self, x: Real, parameters: [Real; 1], log: bool) -> Real {
        let inside = weights(self, parameters).of_class(row::position().equal(x), log);
        (Domain::Count.holds(x) & x.less(row::length()))
            .select(inside, if log { f64::NEG_INFINITY } else { 0.0 })
    }

    fn prob_from_exp(self, _: Real, x: Real, parameters: [Real; 1]) -> Real {
        self.at(x, parameters, false)
    }

    fn entropy(self, parameters: [Real; 1]) -> Real {
        weights(self, parameters).entropy()
    }

    fn mode(self, parameters: [Real; 1]) -> Real {
        weights(self, parameters).mode()
    }
}

impl HasLogProb<1> for CategoricalFormulas {
    fn log_prob_formula(self, x: Real, parameters: [Real; 1]) -> Real {
        self.at(x, parameters, true)
    }
}

impl HasDraw<1> for CategoricalFormulas {
    fn draw_formula(self, stream: Stream, parameters: [Real; 1]) -> Drawn {
        noisy_mode(weights(self, parameters), stream).into_drawn()
    }
}

/// One class from each row is one formula, whose backward pass writes the gradient and nothing else. But a formula reads
/// the whole row for each value, so values that share a row look their class up in a table.
fn density<const E: usize>(Categorical(batch): &Categorical<E>, value: Operand<E>, log: bool) -> Tensor<E> {
    let rows = ending(batch.operands[0].dims(), 1);
    if value.dims().into_iter().zip(rows).all(|(values, rows)| values == 1 || values == rows) {
        return batch.density(value, log);
    }
    let placement = batch.placement("log_prob", Some(value.named("value")));
    let call = step(batch.entered(&placement).each_ref());
    let table = call.map_with((batch.family, log), |x, (family, log)| weights(*family, x).normalized(*log));
    let outside = if log { f64::NEG_INFINITY } else { 0.0 };
    placement.finish(at_class(&table.into(), &placement.enter_operand(&value), outside))
}

fn log_prob<const E: usize>(p: &Categorical<E>, value: Operand<E>) -> Tensor<E> {
    density(p, value, true)
}

fn prob<const E: usize>(p: &Categorical<E>, value: Operand<E>) -> Tensor<E> {
    density(p, value, false)
}

fn draw<const E: usize>(Categorical(batch): &Categorical<E>, key: Key, shape: [usize; E]) -> Tensor<E, Int> {
    let [entries] = batch.entered(&batch.placement("sample", None));
    batch.indices(&SumTree::new(weight_form(batch.family), &entries).choose(key, shape), shape)
}
