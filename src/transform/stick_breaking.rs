use super::{
    Applied, Request, Support, Transform,
    event::{enter, onto_events},
    layout::{log_sums_onwards, neighbours, padded, stretch, sums},
    log_det::{faults, mask_log_det},
    rounding::{limits, positive},
};
use crate::formula::{Call, Operand, PartsOf, Real, detached, row};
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

impl Transform for StickBreaking {
    onto_events!(Simplex, Entries: forward, inverse, inverse_from_logs);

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
}

fn rows<const E: usize, const N: usize>(inputs: [&Tensor<E>; N]) -> Call<E> {
    Call::new(NAME).inputs(inputs).along([-1])
}

/// How many entries follow this one in its row.
fn later() -> Real {
    row::length() - 1.0 - row::position()
}

/// The log-odds of an entry's share. The last entry takes all that is left.
fn odds(x: Real) -> Real {
    later().equal(0.0).select(f64::INFINITY, x - later().ln())
}

fn without_last<const E: usize>(x: Tensor<E>) -> Tensor<E> {
    let length = x.dims()[E - 1];
    stretch(x, E - 1, 0, length - 1)
}

/// An unrounded point of the simplex keeps its logarithms.
#[track_caller]
fn forward<const E: usize>(x: Operand<E>, request: Request) -> Applied<E> {
    let (placement, x) = enter(NAME, &x);
    let x = padded(x, false);
    let ln_left = sums(&rows([&x]).map(|[x]| (-odds(x)).log_expit()), true);
    let [stored, y, ln] =
        rows([&x, &ln_left]).inputs(limits(placement.dtype)).map(|[x, ln_left, least, epsilon]| {
            let y = odds(x).expit() * ln_left.exp();
            let stored = (x.is_finite() & ln_left.is_finite()).select(positive(y, least, epsilon), y);
            [stored, y.detach(), (odds(x).log_expit() + ln_left).checked_result(true.into())]
        });
    let log_det = request.log_det.then(|| placement.finish(rows([&ln]).reduce(|[ln]| row::sum(ln))));
    let stored = placement.finish(stored);
    let value =
        if request.unrounded { Operand::from_logs(stored, [&y.into(), &ln.into()]) } else { stored.into() };
    Applied { value, log_det }
}

fn inverse<const E: usize>(y: Operand<E>) -> [Tensor<E>; 2] {
    let (placement, y) = enter(NAME, &y);
    let limits @ [_, epsilon] = limits(placement.dtype);
    let y = rows([&y]).inputs(limits).map(|[y, least, epsilon]| positive(y, least, epsilon).with_value(y));
    let call = rows([&y, &sums(&y, false)]).input("", epsilon).with_row_output(1);
    let [x, log_det] = call.map(|[y, rest, epsilon]| {
        let misses_one = (row::sum(y.detach()) - 1.0).abs().greater(row::length() * epsilon);
        let faults = faults(y, y.less(0.0)) + misses_one.select(1.0, 0.0);
        let x = y.ln() - rest.ln() + later().ln();
        // The logarithms may be large and cancel.
        let x = x.with_value(detached(|| x.abs().less(60.0).select((y / rest * later()).ln(), x)));
        let x = y.equal(0.0).select(f64::NEG_INFINITY, x).checked_result(faults.equal(0.0));
        [x, mask_log_det(-row::sum(y.ln()), faults)]
    });
    [without_last(placement.finish(x)), placement.finish(log_det)]
}

fn inverse_from_logs<const E: usize>([_, logs]: [Tensor<E>; 2]) -> [Tensor<E>; 2] {
    let ln_after = neighbours(log_sums_onwards(logs.clone()), false);
    let x = rows([&logs, &ln_after])
        .map(|[ln, ln_after]| later().equal(0.0).select(0.0, ln - ln_after + later().ln()));
    [without_last(x), rows([&logs]).reduce(|[ln]| row::sum(-ln))]
}
