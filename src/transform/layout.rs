//! Moving entries along an axis.
//!
//! Not every backend can slice, join or gather a tensor with no elements, so those are only reshaped.

use crate::{
    backend::reshaped,
    formula::{Array, Operand, scan},
    special::logcumsumexp,
};
use burn::{prelude::*, tensor::DType};

/// Zeros in place of an `x` from which nothing is taken.
pub fn blank<const E: usize>(x: Tensor<E>, dims: [usize; E]) -> Tensor<E> {
    if x.dims().contains(&0) && dims.contains(&0) {
        return reshaped(x, dims);
    }
    Tensor::zeros(dims, (&x.device(), x.dtype()))
}

/// Burn's `narrow`.
pub fn stretch<const E: usize>(x: Tensor<E>, axis: usize, start: usize, length: usize) -> Tensor<E> {
    let mut dims = x.dims();
    dims[axis] = length;
    if dims.contains(&0) { blank(x, dims) } else { x.narrow(axis, start, length) }
}

/// With a 0 added to each row, at its start or else at its end.
pub fn padded<const E: usize>(x: Tensor<E>, at_start: bool) -> Tensor<E> {
    let mut dims = x.dims();
    if dims.contains(&0) {
        dims[E - 1] += 1;
        return blank(x, dims);
    }
    dims[E - 1] = 1;
    let zeros = Tensor::zeros(dims, (&x.device(), x.dtype()));
    Tensor::cat(if at_start { vec![zeros, x] } else { vec![x, zeros] }, E - 1)
}

/// Each entry takes the value of the one before it in its row, or else after it, or 0 if there is none.
pub fn neighbours<const E: usize>(x: Tensor<E>, before: bool) -> Tensor<E> {
    let length = x.dims()[E - 1];
    padded(stretch(x, E - 1, usize::from(!before), length - 1), before)
}

/// For each entry, the sum of those before it in its row, or else after it. The terms are of the working type, on the
/// device that computes.
pub fn sums<const E: usize>(terms: &Tensor<E>, before: bool) -> Tensor<E> {
    let run = |terms: Array, before: bool| {
        let [totals] = scan([&terms.operand::<E>()], E - 1, !before, [0.0], |[total], [term]| [total + term]);
        Array::from(neighbours(totals, before))
    };
    let terms = Array::from(terms.clone());
    let totals = run(terms.plain(), before)
        .with_pullback(&[&terms], move |upstream, _| [Some(run(upstream, !before))]);
    Tensor::from_dispatch(totals.tensor())
}

/// For each entry, the logarithm of the sum of the exponentials of it and those after it in its row.
pub fn log_sums_onwards<const E: usize>(logs: Tensor<E>) -> Tensor<E> {
    let flipped = |x: Tensor<E>| if x.dims().contains(&0) { x } else { x.flip([-1]) };
    flipped(logcumsumexp(flipped(logs), -1))
}

/// 0, 1, 2, … along the axis that is `from_end` before the last.
pub fn positions<const E: usize>(count: usize, from_end: usize, device: &Device) -> Operand<E> {
    let shape: [usize; E] = std::array::from_fn(|axis| if axis + from_end + 1 == E { count } else { 1 });
    Tensor::<E, Int>::from_data(TensorData::new(Vec::from_iter(0..count as i32), shape), (device, DType::I32))
        .into()
}
