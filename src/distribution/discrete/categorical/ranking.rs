//! The places of the greatest scores of each row, in order. A score is a pair of floats, and of equal ones the earlier is
//! the greater.

use crate::{
    backend::portable,
    distribution::{classes::step, family::ending},
    formula::{Array, Operand, row},
};
use burn::prelude::*;

/// Up to this many places, a pass for each is as fast on the host as a selection.
const FEW: usize = 4;

/// The scores are tensors that have entered, with no NaN and no +∞.
pub fn greatest<const D: usize>(scores: [Tensor<D>; 2], count: usize) -> Tensor<D> {
    if count <= FEW || portable::is_asynchronous(&scores[0].device()) {
        one_by_one(scores.map(Operand::from), count)
    } else {
        on_host(scores, count)
    }
}

/// Each is the greatest of those that are less than the one before. Nothing waits for the device.
fn one_by_one<const D: usize>([high, low]: [Operand<D>; 2], count: usize) -> Tensor<D> {
    let mut last = [f64::INFINITY, 0.0, 0.0].map(Operand::from);
    let next = |_| {
        let call = step([&high, &low, &last[0], &last[1], &last[2]]);
        let found = call.reduce(|[high, low, last_high, last_low, last_place]| {
            let is_later = low.less(last_low) | (low.equal(last_low) & row::position().greater(last_place));
            let mut leads = high.less(last_high) | (high.equal(last_high) & is_later);
            let [high, low, lead] = [high, low, -row::position()].map(|part| {
                let best = row::max(leads.select(part, f64::NEG_INFINITY));
                leads = leads & part.equal(best);
                best
            });
            [high, low, 0.0 - lead]
        });
        last = found.each_ref().map(Operand::from);
        found[2].clone()
    };
    Tensor::cat((0..count).map(next).collect(), D - 1)
}

fn on_host<const D: usize>(scores: [Tensor<D>; 2], count: usize) -> Tensor<D> {
    let (dims, device, dtype) = (scores[0].dims(), scores[0].device(), scores[0].dtype());
    let [high, low] = scores.map(|part| Array::from(part).read());
    let mut places = Vec::new();
    for (high, low) in high.chunks(dims[D - 1]).zip(low.chunks(dims[D - 1])) {
        let order = |&a: &usize, &b: &usize| {
            (high[b], low[b], a).partial_cmp(&(high[a], low[a], b)).expect("no score is NaN")
        };
        let mut all = Vec::from_iter(0..high.len());
        all.select_nth_unstable_by(count - 1, order);
        all[..count].sort_unstable_by(order);
        places.extend(all[..count].iter().map(|place| *place as f64));
    }
    Tensor::from_data(TensorData::new(places, ending(dims, count)), (&device, dtype))
}
