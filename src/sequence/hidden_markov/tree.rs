//! The likelihood as a product of one matrix for each step, taken in pairs (Särkkä and García-Fernández, 2021).

use super::NAME;
use crate::formula::{Array, Call, row};
use burn::prelude::*;

/// From `[n, 1, K]`, `[n, 1 or T − 1, K, K]` and `[n, T, K]`, one total for each of the n series.
pub fn totals([initial, moves, emissions]: [Array; 3]) -> Array {
    let [count, steps, states] = emissions.dims().try_into().expect("it has three axes");
    let tensor = |array: Array| Tensor::<4>::from_dispatch(array.tensor());
    let mut peaks = Vec::new();
    let emissions = levelled(tensor(emissions.reshape(&[count, steps, 1, states])), &mut peaks);

    // The first step is a move from any state, with the initial probabilities.
    let mut matrices =
        vec![tensor(initial.reshape(&[count, 1, 1, states]).expand(&[count, 1, states, states]))];
    matrices.extend((steps > 1).then(|| tensor(moves.expand(&[count, steps - 1, states, states]))));
    let mut matrices = tensor(Array::from(Tensor::cat(matrices, 1)).plus(&emissions.into()));
    while let length @ 2.. = matrices.dims()[1] {
        let half = length / 2;
        let pairs = matrices.clone().narrow(1, 0, 2 * half).reshape([count, half, 2, states, states]);
        let earlier = pairs.clone().narrow(2, 0, 1).reshape([count, half, states, states, 1]);
        let products = Call::<5>::new(NAME)
            .inputs([earlier, pairs.narrow(2, 1, 1)])
            .along([3])
            .reduce(|[earlier, later]| row::log_sum_exp(earlier + later));
        let mut next = vec![levelled(products.reshape([count, half, states, states]), &mut peaks)];
        next.extend((length % 2 == 1).then(|| matrices.narrow(1, length - 1, 1)));
        matrices = Tensor::cat(next, 1);
    }
    let rest = Array::reduce(1, [&matrices.narrow(2, 0, 1).into()], |[x]| row::log_sum_exp(x));
    Array::sum(3, [&Tensor::cat(peaks, 1).into()], |[peak]| peak).plus(&rest)
}

/// Takes each matrix's greatest entry off it, and keeps that. The logarithms would otherwise grow with the steps, and
/// their differences, which make the gradient, would round away.
fn levelled(matrices: Tensor<4>, peaks: &mut Vec<Tensor<4>>) -> Tensor<4> {
    let peak = Call::new(NAME).inputs([matrices.clone().detach()]).along([2, 3]).reduce(|[x]| {
        let peak = row::max(x);
        peak.is_finite().select(peak, 0.0)
    });
    peaks.push(peak.clone());
    Call::new(NAME).inputs([matrices, peak]).map(|[x, peak]| x - peak)
}
