//! The score of a mixture, as a sum over pairs of components of terms that cannot be negative.
//!
//! With H the target's step function, it is Σᵢⱼ wᵢ wⱼ Kᵢⱼ, where Kᵢⱼ = ∫ (Fᵢ − H)(Fⱼ − H), which is
//! (E|Xᵢ − y| + E|Xⱼ − y| − E|Xᵢ − Xⱼ|)/2. The usual form sums those means apart. But a light component far away, or a
//! very wide one, adds to each sum in proportion to its weight, and to their difference only as the square.

use super::shape::{Shape, is_valid};
use crate::formula::{Array, Operand, Placement, Real, row, when};
use burn::Tensor;

/// A component is dwarfed by one whose scale is this many times its own, and its distance from the target.
const DWARFED: f64 = 16.0;

/// The arguments are the weights, the locations, the scales and the targets. The components lie along `axis`.
#[track_caller]
pub fn scores<S: Shape, const E: usize>(
    function: &'static str,
    arguments: [Operand<E>; 4],
    axis: usize,
) -> Tensor<E> {
    let names = ["weights", "loc", "scale", "targets"];
    let inputs: [_; 4] = std::array::from_fn(|i| arguments[i].named(names[i]));
    let (mut shape, placement) = Placement::of_call(&function, &inputs);
    placement.check(&function, &[&shape[..], &shape[axis..=axis]].concat());
    let working = placement.for_integers(&inputs);
    let [weights, loc, scale, y] = arguments.each_ref().map(|argument| working.enter(argument));
    // Weights that were rounded to half precision no longer add up to 1.
    let weights = Array::from(Array::call(&[&weights]).along([axis]).map(|[w]| w / row::sum(w.detach())));
    let excess = Array::map([&loc, &scale, &y], |[loc, scale, y]| {
        S::excess(size(loc - y), scale).nan_unless(is_valid(loc, scale, y))
    });
    let with_axis =
        |array: &Array, at: usize| array.reshape(&[&array.dims()[..at], &[1], &array.dims()[at..]].concat());
    let [first, second] =
        [axis + 1, axis].map(|at| [&weights, &loc, &scale, &excess].map(|array| with_axis(array, at)));
    let y = with_axis(&y, axis);
    let call = Array::call(&Vec::from_iter(first.iter().chain(&second).chain([&y]))).along([axis, axis + 1]);
    let total = call.reduce(|[v, a, b, c, w, d, e, f, y]| {
        row::sum(weighted(v, weighted(w, overlap::<S>([[a, b, c], [d, e, f]], y))))
            .checked_result(true.into())
    });
    shape[axis] = 1;
    placement.finish(Array::from(total).reshape(&shape))
}

/// |x|, with the slope 1 at 0. The corners of the parts of a smooth sum must agree on a side.
fn size(x: Real) -> Real {
    x * x.side_of_zero()
}

/// w·x. A weight of 0 removes the term, and keeps its slope if that is finite.
fn weighted(weight: Real, x: Real) -> Real {
    (weight.equal(0.0) & !x.is_finite()).select(0.0, weight * x)
}

/// K, from each component's location, scale and excess beyond the target.
fn overlap<S: Shape>([first, second]: [[Real; 3]; 2], y: Real) -> Real {
    let in_order = first[1].less(second[1]);
    let [narrow, wide]: [[Real; 3]; 2] = [[first, second], [second, first]]
        .map(|[yes, no]| std::array::from_fn(|i| in_order.select(yes[i], no[i])));
    let ([near, far], scales) = ([narrow[0] - y, wide[0] - y], [narrow[1], wide[1]]);
    let apart = size(narrow[0] - wide[0]);
    // That of two points: the way from the target to the nearer one, if both lie to one side.
    let shared = (near.less(0.0) & far.less(0.0)) | (near.greater(0.0) & far.greater(0.0));
    let of_points =
        (0.5 * (size(near) + size(far) - apart)).with_value(shared.select(size(near).min(size(far)), 0.0));
    let overlap = of_points + (narrow[2] + (wide[2] - S::pair_excess(apart, scales)));
    // The wide component's two terms would then cancel, and leave their rounding.
    let is_dwarfed = (DWARFED * size(near).max(scales[0])).less(scales[1]) & !overlap.is_nan();
    let by_rise = || narrow[2].detach() + 0.5 * (size(near).detach() - S::rise(-far, near, scales));
    overlap.with_value(when(is_dwarfed, by_rise, overlap.detach()))
}
