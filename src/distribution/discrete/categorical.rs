use crate::{
    distribution::classes::{Form, Rows, classes},
    formula::{Operand, Parameters},
    random::Key,
};

classes! {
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
    pub struct Categorical(Int): Entropy, Mode;
    support = |classes| Support::Integers(0.into(), (classes.length() - 1).into());
    prob = prob;
}

impl<const D: usize> Categorical<D> {
    classes!(@from_weights);
    classes!(@getters);
}

fn log_prob<const D: usize>(rows: &Rows<D>, value: Operand<D>) -> Operand<D> {
    rows.at_class(&rows.weights().log_probs(), &value, f64::NEG_INFINITY)
}

fn prob<const D: usize>(rows: &Rows<D>, value: Operand<D>) -> Operand<D> {
    rows.at_class(&rows.weights().probs(), &value, 0.0)
}

fn draw<const D: usize>(rows: &Rows<D>, key: Key) -> Operand<D> {
    rows.weights().choose(key, rows.shape).index
}

fn entropy<const D: usize>(rows: &Rows<D>) -> Operand<D> {
    rows.weights().entropy()
}

fn mode<const D: usize>(rows: &Rows<D>) -> Operand<D> {
    rows.weights().mode().index
}
