//! A first-order linear recurrence: a loop on the CPU, and a scan of affine maps on a GPU (Blelloch, 1990).

use crate::{
    backend::portable,
    formula::{Array, Operand, Placement, check, scan},
};
use burn::{prelude::*, tensor::AsIndex};

const NAME: &str = "linear_recurrence";

/// The states sₜ = `gains`ₜ sₜ₋₁ + `inputs`ₜ along the axis `dim`, from s₀ = `inputs`₀.
///
/// It gives autoregressions, GARCH variances, exponential smoothing and discounted sums. The two arguments broadcast,
/// so a gain may be one number, or have size 1 along `dim`. The first gain along that axis is not used. A gain of 0
/// starts afresh, even after an infinite or NaN state, so several series can share one axis.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::sequence::linear_recurrence;
///
/// // One series of shocks, for each of two gains.
/// let device = Device::flex();
/// let gains = Tensor::<2>::from_floats([[0.5], [-1.0]], &device);
/// let shocks = Tensor::<2>::from_floats([[8.0, 0.0, 1.0]], &device);
/// let states = linear_recurrence(gains, shocks, 1);
/// assert_eq!(states.into_data(), [[8.0f32, 4.0, 3.0], [8.0, -8.0, 9.0]].into());
/// ```
///
/// # Panics
/// If the arguments do not broadcast, or there is no axis `dim`.
#[doc(alias = "lfilter", alias = "associative_scan", alias = "discounted_cumsum")]
#[track_caller]
pub fn linear_recurrence<const D: usize>(
    gains: impl Into<Operand<D>>,
    inputs: impl Into<Operand<D>>,
    dim: impl AsIndex,
) -> Tensor<D> {
    let (gains, inputs, axis) = (gains.into(), inputs.into(), check::axis(&NAME, dim, D));
    let (shape, placement) = Placement::of_call(&NAME, &[gains.named("gains"), inputs.named("inputs")]);
    let (gains, inputs) = (placement.enter(&gains), placement.enter(&inputs));
    if shape.contains(&0) {
        return placement.finish(gains.plus(&inputs));
    }
    let whole = |array: &Array| Tensor::<D>::from_dispatch(array.plain().expand(&shape).tensor());
    let (factors, dims) = (whole(&gains), [&gains, &inputs].map(|array| array.dims().to_vec()));
    let states = run(&factors, &whole(&inputs), axis, false);

    // The gradient in an input is the same recurrence backwards, and that in a gain is it times the state before.
    placement.finish(Array::from(states.clone()).with_pullback(
        &[&gains, &inputs],
        move |upstream, wanted| {
            let upstream = Tensor::from_dispatch(upstream.tensor());
            let totals = Array::from(run(&shifted(factors, axis, false), &upstream, axis, true));
            let of_gains =
                || Array::map([&totals, &shifted(states, axis, true).into()], |[a, b]| a.mul_or_zero(b));
            [wanted[0].then(|| of_gains().sum_to(&dims[0])), wanted[1].then(|| totals.sum_to(&dims[1]))]
        },
    ))
}

/// A product of many gains may overflow while the state is still 0, so 0 prevails over ∞.
fn run<const D: usize>(gains: &Tensor<D>, inputs: &Tensor<D>, axis: usize, reverse: bool) -> Tensor<D> {
    if !portable::is_asynchronous(&inputs.device()) {
        return in_host_memory(gains, inputs, axis, reverse);
    }
    let [states, _] = scan(
        [&inputs.into(), &gains.into()],
        axis,
        reverse,
        [0.0, 1.0],
        |[state, product], [input, gain]| [gain.mul_or_zero(state) + input, gain.mul_or_zero(product)],
    );
    states
}

/// In `f64`, so each state is rounded once.
fn in_host_memory<const D: usize>(
    gains: &Tensor<D>,
    inputs: &Tensor<D>,
    axis: usize,
    reverse: bool,
) -> Tensor<D> {
    let dims = inputs.dims();
    let [gains, mut states] = [gains, inputs].map(|tensor| Array::from(tensor.clone()).read());
    let (length, stride) = (dims[axis], dims[axis + 1..].iter().product::<usize>());
    for (gains, states) in gains.chunks(length * stride).zip(states.chunks_mut(length * stride)) {
        for earlier in 0..(length - 1) * stride {
            let from = if reverse { length * stride - 1 - earlier } else { earlier };
            let to = if reverse { from - stride } else { from + stride };
            if gains[to] != 0.0 && states[from] != 0.0 {
                states[to] += gains[to] * states[from];
            }
        }
    }
    Tensor::from_data(TensorData::new(states, dims), (&inputs.device(), inputs.dtype()))
}

/// Each entry takes the value of the one before it, or else after it, or 0 if there is none.
fn shifted<const D: usize>(x: Tensor<D>, axis: usize, before: bool) -> Tensor<D> {
    let (zeros, rest) = (x.clone().narrow(axis, 0, 1).zeros_like(), x.dims()[axis] - 1);
    match (rest, before) {
        (0, _) => zeros,
        (_, true) => Tensor::cat(vec![zeros, x.narrow(axis, 0, rest)], axis),
        (_, false) => Tensor::cat(vec![x.narrow(axis, 1, rest), zeros], axis),
    }
}
