//! Each token's log-probability and entropy, as policy gradients need them.

use super::{Chunk, Chunked, LinearLogits, Terms};
use crate::{
    backend::reshaped,
    formula::{Call, Operand, Real, row},
    loss::check::check_temperature,
    special::{WeightForm, Weights},
};
use burn::prelude::*;

impl<const D: usize> LinearLogits<D> {
    /// The logarithm of softmax(logits/`temperature`) at each token's target. The last axis keeps size 1.
    ///
    /// A masked token gives 0. Otherwise a target that is not the number of a class gives −∞, with gradient 0. The backward
    /// pass computes the logits again. See the [type's example](Self).
    ///
    /// # Panics
    /// Unless `temperature` is from 10⁻⁶ to 10⁶, and `targets` has the shape of the hidden states without the last axis,
    /// or with size 1 there.
    #[doc(alias = "selective_log_softmax")]
    #[track_caller]
    pub fn log_prob<const E: usize>(&self, targets: Tensor<E, Int>, temperature: f64) -> Tensor<D> {
        let function = "LinearLogits::log_prob";
        check_temperature(function, temperature);
        Chunked::with_targets(function, self, targets).per_token(LogProb { temperature })
    }

    /// [`log_prob`](Self::log_prob), and the entropy of the same softmax, from the same matrix products.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// let device = Device::flex();
    /// let (hidden, weight) = (Tensor::<2>::ones([3, 8], &device), Tensor::ones([8, 2], &device));
    /// let logits = burn_prob::loss::LinearLogits::from_weight(hidden, weight);
    /// let (log_prob, entropy) = logits.log_prob_and_entropy(Tensor::<1, Int>::zeros([3], &device), 0.7);
    /// assert_eq!(log_prob.into_data(), [[-2f32.ln()]; 3].into());
    /// assert_eq!(entropy.into_data(), [[2f32.ln()]; 3].into());
    /// ```
    #[track_caller]
    pub fn log_prob_and_entropy<const E: usize>(
        &self,
        targets: Tensor<E, Int>,
        temperature: f64,
    ) -> (Tensor<D>, Tensor<D>) {
        let function = "LinearLogits::log_prob_and_entropy";
        check_temperature(function, temperature);
        // An autodiff node has one result, so the two lie side by side in it.
        let both = Chunked::with_targets(function, self, targets).per_token(WithEntropy { temperature });
        if self.tokens().contains(&0) {
            let none: Tensor<D> = reshaped(both, self.tokens());
            return (none.clone(), none);
        }
        (both.clone().narrow(D - 1, 0, 1), both.narrow(D - 1, 1, 1))
    }
}

impl Chunk {
    /// A call whose first inputs make a [`Token`].
    pub(super) fn call(&self, temperature: f64) -> Call<2> {
        let targets = self.targets.as_ref().expect("the loss has given its targets");
        let inputs = [self.logits[0].clone(), targets.into(), Operand::from(temperature.recip())];
        Call::new(self.function).inputs(inputs).along([-1]).on(&self.tape)
    }
}

/// One logit of a token, inside a formula.
#[derive(Clone, Copy)]
pub struct Token {
    /// Divided by the temperature, up to a constant for the token.
    logit: Real,
    target: Real,
}

impl Token {
    /// The peak comes off first, or the product would round away the differences of large logits, or overflow.
    pub fn new([logit, target, inverse_temperature]: [Real; 3], is_tempered: bool) -> Self {
        let tempered = || ((logit - row::max(logit.detach())) * inverse_temperature).rounded();
        Self { logit: if is_tempered { tempered() } else { logit }, target }
    }

    fn weights(self) -> Weights {
        Weights::new(WeightForm::Logits, self.logit)
    }

    pub fn log_prob(self) -> Real {
        let inside = self.weights().of_class(row::position().equal(self.target), true);
        let is_class = self.target.greater_equal(0.0) & self.target.less(row::length());
        is_class.select(inside, f64::NEG_INFINITY).checked_result(!inside.is_nan())
    }

    fn entropy(self) -> Real {
        self.weights().entropy()
    }
}

struct LogProb {
    temperature: f64,
}

impl Terms for LogProb {
    fn of(&self, chunk: &Chunk) -> Tensor<2> {
        chunk.call(self.temperature).reduce_with(self.temperature != 1.0, |inputs, is_tempered| {
            Token::new(inputs, *is_tempered).log_prob()
        })
    }
}

struct WithEntropy {
    temperature: f64,
}

impl Terms for WithEntropy {
    const COLUMNS: usize = 2;

    fn of(&self, chunk: &Chunk) -> Tensor<2> {
        let both =
            chunk.call(self.temperature).reduce_with(self.temperature != 1.0, |inputs, is_tempered| {
                let token = Token::new(inputs, *is_tempered);
                [token.log_prob(), token.entropy()]
            });
        Tensor::cat(both.into(), 1)
    }

    /// Those of their weighted sum, so that one pass writes the whole gradient.
    fn gradients(&self, chunk: &Chunk, upstream: Tensor<2>) -> Vec<Tensor<2>> {
        let call =
            chunk.call(self.temperature).inputs([0, 1].map(|column| upstream.clone().narrow(1, column, 1)));
        let sum = call.reduce_with(
            self.temperature != 1.0,
            |[inputs @ .., first, second]: [Real; 5], is_tempered| {
                let token = Token::new(inputs, *is_tempered);
                first.mul_or_zero(token.log_prob()) + second.mul_or_zero(token.entropy())
            },
        );
        chunk.tape.gradients(sum.ones_like())
    }
}
