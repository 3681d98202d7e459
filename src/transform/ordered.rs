//! Bijections onto rising vectors.

use super::{
    Support, Transform,
    event::enter,
    layout::neighbours,
    log_det::{faults, mask_log_det},
    rounding::{limits, positive},
};
use crate::{
    formula::{Array, Call, Condition, Real, row, scan},
    special::Wide,
};
use burn::prelude::*;

/// Onto vectors that rise along the last axis: y₁ = x₁, and yᵢ = yᵢ₋₁ + exp xᵢ. This is Stan's map, and NumPyro's.
///
/// No two entries tie: a gap that would round away is widened to a few floats.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::transform::{Ordered, Transform};
///
/// let x = Tensor::<1>::from_floats([-3.0, 0.0, 0.0], &Device::flex());
/// assert_eq!(Ordered.forward(x).into_data(), [-3.0f32, -2.0, -1.0].into());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[doc(alias = "OrderedTransform")]
pub struct Ordered;

/// As [`Ordered`], but y₁ = exp x₁, so that every entry is positive.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::transform::{PositiveOrdered, Transform};
///
/// let x = Tensor::<1>::zeros([3], &Device::flex());
/// assert_eq!(PositiveOrdered.forward(x).into_data(), [1.0f32, 2.0, 3.0].into());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PositiveOrdered;

macro_rules! rising {
    ($name:ident, first_gap = $first_gap:literal) => {
        impl Transform for $name {
            #[track_caller]
            fn forward_and_log_det<const E: usize>(&self, x: Tensor<E>) -> (Tensor<E>, Tensor<E>) {
                forward(stringify!($name), x, $first_gap)
            }

            #[track_caller]
            fn inverse_and_log_det<const E: usize>(&self, y: Tensor<E>) -> (Tensor<E>, Tensor<E>) {
                inverse(stringify!($name), y, $first_gap)
            }

            fn event_rank(&self) -> usize {
                1
            }

            fn image<const D: usize>(&self, domain: Support<D>) -> Support<D> {
                match domain {
                    Support::Real => Support::$name,
                    _ => domain.into_image(),
                }
            }
        }
    };
}
rising!(Ordered, first_gap = 0);
rising!(PositiveOrdered, first_gap = 1);

/// Whether an entry is measured from the one before it, or from 0 if `first_gap` is 1.
fn is_gap(first_gap: Real) -> Condition {
    (row::position() + first_gap).greater(0.0)
}

#[track_caller]
fn forward<const E: usize>(name: &'static str, x: Tensor<E>, first_gap: u8) -> (Tensor<E>, Tensor<E>) {
    let (placement, x) = enter(name, &x.into());
    let rows = || Call::new(name).input("x", &x).input("", f64::from(first_gap)).along([-1]);
    let log_det = rows().reduce(|[x, first_gap]| row::sum(is_gap(first_gap).select(x, 0.0)));
    if x.dims().contains(&0) {
        return (placement.finish(x), placement.finish(log_det));
    }
    let steps = rows().map(|[x, first_gap]| is_gap(first_gap).select(x.exp(), x));
    let call = rows().input("", running_sums(steps.detach())).inputs(limits(placement.dtype));
    let steps = call.map(|[x, first_gap, y, least, epsilon]| {
        let (gap, floor) = (positive(x.exp(), least, epsilon), 3.0 * epsilon * y.abs());
        is_gap(first_gap).select(gap.with_value((gap.less(floor) & y.is_finite()).select(floor, gap)), x)
    });
    (placement.finish(running_sums(steps)), placement.finish(log_det))
}

/// Each is rounded once, so they rise wherever the exact sums do by a float.
fn running_sums<const E: usize>(terms: Tensor<E>) -> Tensor<E> {
    let run = |terms: Array, reverse: bool| {
        let [sums, _] =
            scan([&terms.operand::<E>(), &0.into()], E - 1, reverse, [0.0; 2], |[a, b], [c, d]| {
                let sum = (Wide::new(a, b) + Wide::new(c, d)).normalized();
                [sum.high, sum.low()]
            });
        Array::from(sums)
    };
    let terms = Array::from(terms);
    let sums =
        run(terms.plain(), false).with_pullback(&[&terms], move |upstream, _| [Some(run(upstream, true))]);
    Tensor::from_dispatch(sums.tensor())
}

#[track_caller]
fn inverse<const E: usize>(name: &'static str, y: Tensor<E>, first_gap: u8) -> (Tensor<E>, Tensor<E>) {
    let (placement, y) = enter(name, &y.into());
    let before = if y.dims().contains(&0) { y.clone() } else { neighbours(y.clone(), true) };
    let call = Call::new(name).inputs([y, before]).input("", f64::from(first_gap)).along([-1]);
    let [x, log_det] = call.with_row_output(1).map(|[y, before, first_gap]| {
        let (gap, is_gap) = (y - before, is_gap(first_gap));
        let faults = faults(y, is_gap & !gap.greater(0.0));
        let log = (is_gap & gap.greater(0.0)).select(gap, 1.0).ln();
        [is_gap.select(log, y).checked_result(faults.equal(0.0)), mask_log_det(-row::sum(log), faults)]
    });
    (placement.finish(x), placement.finish(log_det))
}
