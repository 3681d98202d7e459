//! The likelihood of a hidden Markov model, with its states summed out.

mod forward;
mod tree;

use crate::{
    backend::portable,
    formula::{Array, Operand, Placement},
};
use burn::prelude::*;

const NAME: &str = "hmm_marginal";

/// ln p(observations) of a hidden Markov model with K states and T steps: the sum over every path of states.
///
/// | Argument | Shape | Holds the logarithm of |
/// | --- | --- | --- |
/// | `log_initial` | `[.., 1, K]` | the probability of each state at the first step |
/// | `log_transitions` | `[.., K, K]` | the probability of a move from the row's state to the column's |
/// | `log_emissions` | `[.., T, K]` | the density of each step's observation, in each state |
///
/// The leading axes broadcast, and the result is `[.., 1, 1]`. Transitions that change with time have one axis more than
/// the emissions: `[.., T − 1, K, K]`. Nothing need be normalised, and −∞ forbids a state or a move. For a missing
/// observation, give emissions of 0, as a [`Masked`](crate::Masked) distribution does. That also pads a series, if each row of
/// its transitions adds up to 1.
///
/// The gradient in `log_emissions` is the posterior probability of each state at each step. Impossible observations
/// give −∞, with gradient 0.
///
/// The CPU runs the forward algorithm in `f64`, in T K² work. A GPU multiplies the steps' matrices in pairs, in
/// log₂ T rounds and T K³ work.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{prelude::*, sequence::hmm_marginal};
///
/// // Two states take turns, from the first. So only one path is possible.
/// let device = Device::flex();
/// let initial = Tensor::<2>::from_floats([[1.0, 0.0]], &device);
/// let transitions = Tensor::<2>::from_floats([[0.0, 1.0], [1.0, 0.0]], &device);
/// let rates = Tensor::<2>::from_floats([[1.0, 5.0]], &device);
/// let emissions = Poisson::new(rates).log_prob(Tensor::<2>::zeros([3, 1], &device));
/// let total = hmm_marginal(initial.log(), transitions.log(), emissions);
/// assert_eq!(total.into_scalar::<f32>(), -1.0 - 5.0 - 1.0);
/// ```
///
/// # Panics
/// If the shapes do not fit, or there is no step or no state. On a GPU, also if T K³/2 times the batch is past the limit
/// on a tensor's elements.
#[doc(alias = "forward_algorithm", alias = "DiscreteHMM", alias = "hidden_markov")]
#[track_caller]
pub fn hmm_marginal<const D: usize, const E: usize>(
    log_initial: impl Into<Operand<D>>,
    log_transitions: impl Into<Operand<E>>,
    log_emissions: impl Into<Operand<D>>,
) -> Tensor<D> {
    const {
        assert!(
            D >= 2 && E >= 2 && E <= D + 1,
            "`log_emissions` must be [.., T, K], and `log_transitions` [.., K, K] or [.., T − 1, K, K]"
        )
    };
    let (initial, transitions, emissions) =
        (log_initial.into(), log_transitions.into(), log_emissions.into());
    let named = [
        initial.named("log_initial"),
        transitions.named("log_transitions"),
        emissions.named("log_emissions"),
    ];
    let placement = Placement::of(&NAME, &named);
    let (first, moves, seen) = (initial.dims(), transitions.dims(), emissions.dims());
    let (steps, states) = (seen[D - 2], seen[D - 1]);
    assert!(steps > 0 && states > 0, "{NAME}: `log_emissions` needs a step and a state, found {seen:?}");

    let (own_batch, matrices) = if E > D { (&moves[..E - 3], moves[E - 3]) } else { (&moves[..E - 2], 1) };
    let spans = |sizes: &[usize]| sizes.iter().all(|size| [1, states].contains(size));
    let fits = first[D - 2] == 1 && spans(&first[D - 1..]) && spans(&moves[E - 2..]);
    let batch = Array::broadcast(&first[..D - 2], &seen[..D - 2])
        .and_then(|batch| Array::broadcast(&batch, own_batch))
        .filter(|_| fits && [1, steps - 1].contains(&matrices));
    let Some(batch) = batch else {
        panic!(
            "{NAME}: for `log_emissions` of shape {seen:?}, `log_initial` must be [.., 1, {states}] and \
             `log_transitions` [.., {states}, {states}] or, with an axis more, [.., {}, {states}, {states}]. \
             Found {first:?} and {moves:?}",
            steps - 1
        );
    };
    let (count, result) = (batch.iter().product::<usize>(), [&batch[..], &[1, 1]].concat());
    placement.check(&NAME, &[count, steps, states]);
    placement.check(&NAME, &[count, matrices, states, states]);
    if count == 0 {
        return placement.finish(placement.enter(0.0).expand(&result));
    }
    let flat = |array: Array, event: &[usize]| {
        placement.enter(array).expand(&[&batch[..], event].concat()).reshape(&[&[count], event].concat())
    };
    let moves = match (E > D, matrices) {
        (true, 0) => flat(0.0.into(), &[1, states, states]),
        (true, _) => flat((&transitions).into(), &[matrices, states, states]),
        _ => flat((&transitions).into(), &[states, states]).reshape(&[count, 1, states, states]),
    };
    let parts = [flat((&initial).into(), &[1, states]), moves, flat((&emissions).into(), &[steps, states])];
    let totals = if portable::is_asynchronous(&placement.device) {
        placement.check(&NAME, &[count, steps / 2, states, states, states]);
        tree::totals(parts)
    } else {
        forward::totals(parts)
    };
    placement.finish(totals.reshape(&result))
}
