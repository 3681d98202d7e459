//! What the crate's families over classes share.

pub(super) mod concentration;
pub(super) mod pick;
pub(super) mod sums;
pub(super) mod tree;

pub(crate) use concentration::Total;

use super::Family;
use crate::{
    formula::{Call, Domain, Operand, Real, precision},
    random::Stream,
    special::{WeightForm, Weights},
};

/// One of the calls of a method that takes several. Its inputs have been checked, and have entered.
pub fn step<const D: usize, const N: usize>(inputs: [&Operand<D>; N]) -> Call<D> {
    Call::new("a step over classes").inputs(inputs).along([-1])
}

/// For a family whose constructor took `probs` or `logits`.
pub fn weight_form<const N: usize>(family: impl Family<N>) -> WeightForm {
    let has_logits = family.parameters().iter().any(|(_, domain)| *domain == Domain::Logits);
    if has_logits { WeightForm::Logits } else { WeightForm::Probs }
}

/// For a family whose last parameter is the weights.
pub fn weights<const N: usize>(family: impl Family<N>, parameters: [Real; N]) -> Weights {
    Weights::new(weight_form(family), parameters[N - 1])
}

/// The class whose log weight is greatest once Gumbel noise is added. It is how one formula can draw a class.
pub fn noisy_mode(weights: Weights, stream: Stream) -> Real {
    let score = weights.form.ln_weight(weights.entry, weights.peak) - stream.uniform().exponential().ln();
    Weights::new(WeightForm::Logits, score).mode()
}

/// [`Real::clamp_finite`] for a logit, which is never stored, and so has the range of the working type.
pub fn finite_logit(x: Real) -> Real {
    let greatest = precision().pick(f32::MAX.into(), f64::MAX);
    x.clamp(-greatest, greatest)
}

/// The getters of a family whose last parameter is the weights.
macro_rules! weight_getters {
    ($($name:ident),*) => {$(
        impl<const D: usize> $name<D> {
            /// The probability of each class, along the last axis. A row adds up to 1.
            pub fn probs(&self) -> burn::Tensor<D> {
                self.0.of_weights("probs", |weights| weights.prob())
            }

            /// The logarithms of [`probs`](Self::probs), which stay finite where those underflow.
            pub fn logits(&self) -> burn::Tensor<D> {
                self.0.of_weights("logits", |weights| weights.log_prob())
            }
        }
    )*};
}

pub(super) use weight_getters;

impl<F: Family<N>, const D: usize, const N: usize> super::Batch<F, D, N> {
    /// For each class. No other parameter bears on it.
    pub(super) fn of_weights(
        &self,
        method: &'static str,
        formula: impl Fn(Weights) -> Real,
    ) -> burn::Tensor<D> {
        let result = self.call(method).map_slice(weight_form(self.family), move |inputs, form| {
            formula(Weights::new(*form, inputs[N - 1]))
        });
        self.table(result)
    }
}
