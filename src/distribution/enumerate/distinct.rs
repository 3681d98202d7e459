//! Takes the repeats out of a list. The host chooses the values to keep, and the device gathers them, with their gradients.

use crate::{
    distribution::{Distribution, compound::is_float},
    formula::{self, Operand},
};
use burn::{prelude::*, tensor::DType};
use std::cell::LazyCell;

/// Each event's values once, and then greater ones until there are as many as any event has. `values` has the whole shape.
pub fn padded<P: Distribution<D>, const D: usize, const E: usize>(p: &P, values: Tensor<E>) -> Tensor<E> {
    let (shape, device, dtype) = (values.dims(), values.device(), values.dtype());
    let (count, width) = (shape[0], shape[E - p.event_rank()..].iter().product::<usize>());
    // Adding 0 makes the two zeros one.
    let entries = Vec::from_iter(values.to_data().iter::<f64>().map(|entry| entry + 0.0));
    let (events, epsilon) =
        (entries.len() / count / width, dtype.finfo().expect("the values are floats").epsilon);
    let masses = LazyCell::new(|| {
        let masses = p.detach().prob::<E>(Operand::<E>::from(&values).detach().with_kind());
        Vec::from_iter(masses.into_data().iter::<f64>())
    });

    let mut lists = Vec::with_capacity(events);
    for event in 0..events {
        let value = |i: usize| &entries[(i * events + event) * width..][..width];
        let mut kept = Vec::from_iter((0..count).filter(|i| !value(*i).iter().any(|entry| entry.is_nan())));
        kept.sort_by(|i, j| value(*i).partial_cmp(value(*j)).expect("none is NaN"));
        kept.dedup_by(|i, j| value(*i) == value(*j));
        let finite = kept.iter().flat_map(|i| value(*i)).filter(|entry| entry.is_finite());
        let (greatest, size) = finite
            .fold((f64::MIN, 0.0), |(greatest, size), entry| (entry.max(greatest), entry.abs().max(size)));
        let rounding = 8.0 * epsilon * size;
        if width > 1 {
            kept.sort_unstable();
        } else if is_float::<P::Kind>() {
            let is_near = |i: usize, j: usize| value(j)[0] - value(i)[0] <= rounding;
            if kept.windows(2).any(|pair| is_near(pair[0], pair[1])) {
                merge_roundings(&mut kept, is_near, |i| masses[i * events + event], 64.0 * epsilon);
            }
        }
        lists.push((kept, greatest, rounding.ceil().max(1.0)));
    }

    let longest = lists.iter().map(|(kept, ..)| kept.len()).fold(1, usize::max);
    let (mut positions, mut padding) = (Vec::new(), Vec::new());
    for place in 0..longest {
        for (kept, greatest, step) in &lists {
            positions.push(kept.get(place).map_or(0, |i| *i as i32));
            // NaN stands for no padding. An invalid event has no value to keep, and so lists NaN.
            let is_padding = place >= kept.len() && !kept.is_empty();
            padding.push(if is_padding {
                greatest + step * (place + 1 - kept.len()) as f64
            } else {
                f64::NAN
            });
        }
    }
    let mut whole = shape;
    whole[0] = longest;
    let mut each = whole;
    each[E - p.event_rank()..].fill(1);
    let positions = Tensor::<E, Int>::from_data(TensorData::new(positions, each), (&device, DType::I32));
    let padding = Tensor::<E>::from_data(TensorData::new(padding, each), (&device, dtype));
    let kept = values.clone().gather(0, positions.expand(whole));
    formula::map(|[kept, padding]| padding.is_nan().select(kept, padding), [kept.into(), padding.into()])
}

/// A value counts as a transformed point if it is within the roundings that led to it, so two neighbours may stand for one
/// point. The masses then add up to more than 1, beyond their `noise`, and the one with less of them is left out.
fn merge_roundings(
    kept: &mut Vec<usize>,
    is_near: impl Fn(usize, usize) -> bool,
    mass: impl Fn(usize) -> f64,
    noise: f64,
) {
    let mut excess = kept.iter().map(|i| mass(*i)).sum::<f64>() - 1.0;
    kept.dedup_by(|next, last| {
        let lesser = mass(*next).min(mass(*last));
        let is_same = is_near(*last, *next) && excess > noise && lesser <= excess + noise;
        if is_same {
            excess -= lesser;
            *last = if mass(*next) > mass(*last) { *next } else { *last };
        }
        is_same
    });
}
