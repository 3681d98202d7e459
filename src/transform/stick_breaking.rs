use super::{
    Support, Transform,
    draws::inverse_of_draw,
    layout::{log_sums_onwards, neighbours, padded, positions, stretch, sums},
    log_det::{fault, mask_log_det},
    rounding::{limits, positive},
};
use crate::formula::{Fold, Operand, PartsOf, Real, Stages, detached};
use burn::prelude::*;

/// From `[.., k − 1]` onto the simplex `[.., k]`.
///
/// Entry i, counting from 1, takes the share expit(xᵢ − ln(k − i)) of what the earlier ones left, so
/// x = 0 gives equal entries. This is torch's map. The log-determinant is that of the first k − 1
/// entries, Σ ln yᵢ over all k.
///
/// The inverse measures what is left by adding up the later entries, so tiny ones keep their digits.
/// It allows the sum to miss 1 by k ε. An entry near underflow passes no gradient.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::transform::{StickBreaking, Transform};
///
/// let y = StickBreaking.forward(Tensor::<1>::zeros([3], &Device::flex()));
/// assert!(y.into_data().iter::<f32>().all(|entry| (entry - 0.25).abs() < 1e-6));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[doc(alias = "StickBreakingTransform")]
pub struct StickBreaking;

const NAME: &str = "StickBreaking";

/// The stages over whole rows, those rows, and how many entries follow each.
#[track_caller]
fn stages<const E: usize>(rows: Tensor<E>) -> (Stages<E>, [Operand<E>; 2]) {
    let (size, device) = (rows.dims()[E - 1], rows.device());
    let (stages, [rows, place]) =
        Stages::new(NAME, [("value", rows.into()), ("place", positions(size, 0, &device))], &[-1]);
    let [later] = stages.map([&place, &size.into()], |[place, size]| [size - 1.0 - place]);
    (stages, [rows, later])
}

/// The log-odds of an entry's share. The last entry takes all that is left.
fn odds(x: Real, later: Real) -> Real {
    later.equal(0.0).select(f64::INFINITY, x - later.ln())
}

/// The point of the simplex, which keeps its logarithms unless it is to be `rounded`, and the log-determinant.
#[track_caller]
fn forward<const E: usize>(x: Operand<E>, rounded: bool) -> (Operand<E>, Tensor<E>) {
    let dtype = x.tensor().dtype();
    let [least_normal, epsilon] = limits(dtype).map(Operand::from);
    let (rows, [x, later]) = stages(padded(x.widened().tensor(), false));
    let [ln_rest] = rows.map([&x, &later], |[x, later]| [(-odds(x, later)).log_expit()]);
    let ln_left = sums(&rows, ln_rest, true);
    let [stored, y, ln] =
        rows.map([&x, &later, &ln_left, &least_normal, &epsilon], |[x, later, ln_left, least, epsilon]| {
            let y = odds(x, later).expit() * ln_left.exp();
            [
                (x.is_finite() & ln_left.is_finite()).select(positive(y, least, epsilon), y),
                y.detach(),
                (odds(x, later).log_expit() + ln_left).checked_result(true.into()),
            ]
        });
    let [log_det] = rows.reduce(Fold::Sum, [&ln], |ln| ln);
    let [stored, log_det] = [stored, log_det].map(|result| rows.finish(result).cast(dtype));
    (if rounded { stored.into() } else { Operand::from_logs(stored, [&y, &ln]) }, log_det)
}

impl Transform for StickBreaking {
    #[track_caller]
    fn forward_and_log_det<const E: usize>(&self, x: Tensor<E>) -> (Tensor<E>, Tensor<E>) {
        let (y, log_det) = forward(x.into(), true);
        (y.tensor(), log_det)
    }

    #[track_caller]
    fn of_draw<const E: usize>(&self, input: Operand<E>, is_forward: bool) -> (Operand<E>, Tensor<E>) {
        if is_forward {
            return forward(input, false);
        }
        inverse_of_draw(self, &input, PartsOf::Entries, |[_, logs]| {
            let (length, ln_rest) = (logs.dims()[E - 1] - 1, log_sums_onwards(logs.clone()));
            let (rows, [logs, later]) = stages(logs);
            let ln_after = neighbours(rows.prepare(&ln_rest.into()), false);
            let [x] = rows.map([&logs, &ln_after, &later], |[ln, ln_after, later]| {
                [later.equal(0.0).select(0.0, ln - ln_after + later.ln())]
            });
            let [log_det] = rows.reduce(Fold::Sum, [&logs], |[ln]| [-ln]);
            (stretch(rows.finish(x), E - 1, 0, length), log_det)
        })
    }

    #[track_caller]
    fn inverse_and_log_det<const E: usize>(&self, y: Tensor<E>) -> (Tensor<E>, Tensor<E>) {
        let (length, [least_normal, epsilon]) = (self.inverse_dims(y.dims())[E - 1], limits(y.dtype()));
        let (rows, [y, later]) = stages(y);
        let limits = [least_normal, epsilon, (length + 1) as f64 * epsilon].map(Operand::from);
        let [y] = rows.map([&y, &limits[0], &limits[1]], |[y, least, epsilon]| {
            [positive(y, least, epsilon).with_value(y)]
        });
        let [total, faults, ln_product] =
            rows.reduce(Fold::Sum, [&y], |[y]| [y.detach(), fault(y, y.less(0.0)), y.ln()]);
        let [faults, log_det] =
            rows.map([&total, &faults, &ln_product, &limits[2]], |[total, faults, ln, slack]| {
                let faults = faults + (total - 1.0).abs().greater(slack).select(1.0, 0.0);
                [faults, mask_log_det(-ln, faults)]
            });
        let rest = sums(&rows, y.clone(), false);
        let [x] = rows.map([&y, &rest, &later, &faults], |[y, rest, later, faults]| {
            let x = y.ln() - rest.ln() + later.ln();
            // The logarithms may be large and cancel.
            let x = x.with_value(detached(|| x.abs().less(60.0).select((y / rest * later).ln(), x)));
            [y.equal(0.0).select(f64::NEG_INFINITY, x).checked_result(faults.equal(0.0))]
        });
        (stretch(rows.finish(x), E - 1, 0, length), rows.finish(log_det))
    }

    fn event_rank(&self) -> usize {
        1
    }

    fn forward_dims<const E: usize>(&self, mut dims: [usize; E]) -> [usize; E] {
        dims[E - 1] += 1;
        dims
    }

    #[track_caller]
    fn inverse_dims<const E: usize>(&self, mut dims: [usize; E]) -> [usize; E] {
        assert!(dims[E - 1] > 0, "{NAME}: a point of the simplex needs an entry, found the shape {dims:?}");
        dims[E - 1] -= 1;
        dims
    }

    fn image<const D: usize>(&self, domain: Support<D>) -> Support<D> {
        if domain.is_discrete() { domain.into_image() } else { Support::Simplex }
    }

    fn marks_outside(&self) -> bool {
        true
    }
}
