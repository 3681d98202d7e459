use crate::{
    distribution::{
        Reparameterized,
        classes::{Form, Rows, classes, ending},
    },
    formula::{Fold, Operand, Parameters, check_rank},
    random::Key,
};
use burn::Tensor;

classes! {
    /// A [`Categorical`](crate::Categorical) whose draws are vectors: 1 at the class, and 0 elsewhere.
    ///
    /// Its mass is ∏ pᵢ^xᵢ, and any other value has `log_prob` −∞. A row that is all masked, or has an
    /// invalid entry, draws NaN.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let probs = Tensor::<1>::from_floats([0.0, 2.0, 0.0], &Device::flex());
    /// let certain = OneHotCategorical::from_probs(probs);
    /// assert_eq!(certain.sample().into_data(), [0.0f32, 1.0, 0.0].into());
    /// let same = OneHotCategorical::from_logits(certain.logits());
    /// assert_eq!(same.probs().into_data(), [0.0f32, 1.0, 0.0].into());
    /// ```
    pub struct OneHotCategorical(Float): Entropy, Moments, Mode;
    support = |_| Support::Counts(1.into());
    prob = prob;
}

classes! {
    /// A [`OneHotCategorical`] whose `rsample` has the gradient of `probs`: the straight-through estimator
    /// (Bengio, Léonard and Courville, 2013).
    ///
    /// That gradient is biased. The draws themselves are exactly one-hot.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let logits = Tensor::<1>::zeros([2], &Device::flex().autodiff()).require_grad();
    /// let first = OneHotCategoricalStraightThrough::from_logits(&logits).rsample().narrow(0, 0, 1);
    /// assert_eq!(logits.grad(&first.backward()).unwrap().into_data(), [0.25f32, -0.25].into());
    /// let even = OneHotCategoricalStraightThrough::from_probs(Tensor::<1>::ones([2], &Device::flex()));
    /// assert_eq!(even.probs().into_data(), [0.5f32, 0.5].into());
    /// ```
    pub struct OneHotCategoricalStraightThrough(Float): Entropy, Moments, Mode;
    support = |_| Support::Counts(1.into());
    prob = prob;
}

impl<const D: usize> OneHotCategorical<D> {
    classes!(@from_weights);
    classes!(@getters);
}

impl<const D: usize> OneHotCategoricalStraightThrough<D> {
    classes!(@from_weights);
    classes!(@getters);
}

impl<const D: usize> Reparameterized<D> for OneHotCategoricalStraightThrough<D> {
    #[track_caller]
    fn rsample_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> Tensor<E> {
        check_rank!(E >= D);
        let rows = self.0.rows_to_draw("rsample", shape);
        let [draws] = rows.map([&draw(&rows, key), &mean(&rows)], |[draw, p]| [p.with_value(draw)]);
        rows.result(draws)
    }
}

/// The entry of `table` at each one-hot vector, or `outside` at any other.
fn at_one<const D: usize>(
    rows: &Rows<D>,
    table: &Operand<D>,
    value: &Operand<D>,
    outside: f64,
) -> Operand<D> {
    let [chosen, ones] = rows.reduce(Fold::Sum, [table, value], |[entry, x]| {
        let ones = x.equal(1.0).select(1.0, x.equal(0.0).select(0.0, 2.0));
        [x.equal(1.0).select(entry, 0.0), ones.nan_unless(!entry.is_nan() & !x.is_nan())]
    });
    let [entry] = rows.map([&chosen, &ones.detach(), &outside.into()], |[chosen, ones, outside]| {
        [ones.equal(1.0).select(chosen, outside).checked_result(!ones.is_nan())]
    });
    entry
}

fn log_prob<const D: usize>(rows: &Rows<D>, value: Operand<D>) -> Operand<D> {
    at_one(rows, &rows.weights().log_probs(), &value, f64::NEG_INFINITY)
}

fn prob<const D: usize>(rows: &Rows<D>, value: Operand<D>) -> Operand<D> {
    at_one(rows, &rows.weights().probs(), &value, 0.0)
}

fn draw<const D: usize>(rows: &Rows<D>, key: Key) -> Operand<D> {
    let weights = rows.weights();
    weights.one_hot(weights.choose(key, ending(rows.shape, 1)))
}

fn entropy<const D: usize>(rows: &Rows<D>) -> Operand<D> {
    rows.weights().entropy()
}

fn mean<const D: usize>(rows: &Rows<D>) -> Operand<D> {
    rows.weights().probs()
}

fn variance<const D: usize>(rows: &Rows<D>) -> Operand<D> {
    rows.weights().variances()
}

/// Like every float statistic it stays in the graph, though its gradient is 0.
fn mode<const D: usize>(rows: &Rows<D>) -> Operand<D> {
    let weights = rows.weights();
    let [mode] = rows.map([&weights.one_hot(weights.mode()), &rows.entries], |[mode, _]| [mode]);
    mode
}
