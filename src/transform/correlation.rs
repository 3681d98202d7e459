use super::{
    Applied, Request, Support, Tanh, Transform,
    event::{enter, onto_events},
    layout::{log_sums_onwards, neighbours, sums},
    log_det::{faults, mask_log_det},
    rounding::{limits, positive},
    triangle::{Triangle, matrix_shapes},
};
use crate::formula::{Operand, PartsOf, Real, row};
use burn::prelude::*;

/// From `[.., 1, k(k − 1)/2]` onto the Cholesky factors `[.., k, k]` of correlation matrices.
///
/// x fills the strict lower triangle row by row. Each entry is tanh x times the length that the
/// earlier ones leave to its row, and the diagonal takes the rest. This is torch's map. The
/// log-determinant is that of the strict lower triangle. The inverse allows a row's squared length to
/// miss 1 by 4k ε.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::transform::{CorrCholesky, Transform};
///
/// let y = CorrCholesky.forward(Tensor::<2>::zeros([1, 1], &Device::flex()));
/// assert_eq!(y.into_data(), [[1.0f32, 0.0], [0.0, 1.0]].into());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[doc(alias = "CorrCholeskyTransform")]
pub struct CorrCholesky;

const TRIANGLE: Triangle = Triangle { name: "CorrCholesky", with_diagonal: false };

impl Transform for CorrCholesky {
    matrix_shapes!(TRIANGLE);
    onto_events!(CorrCholesky, Entries: forward, inverse, inverse_from_logs);
}

/// An unrounded factor keeps the logarithms of its entries.
#[track_caller]
fn forward<const E: usize>(x: Operand<E>, request: Request) -> Applied<E> {
    let (placement, x) = enter(TRIANGLE.name, &x);
    let x = TRIANGLE.unpack(x);
    let call = TRIANGLE.calls(&x);
    let ln_slope = call().input("", &x).map(|[i, j, x]| j.less(i).select(Tanh::log_slope(x), 0.0));
    // The logarithm of the squared length that is left.
    let ln_left = sums(&ln_slope, true);
    let entries = |[i, j, x, ln_left, least, epsilon]: [Real; 6]| {
        let (left, share) = ((0.5 * ln_left).exp(), j.less(i).select(x.tanh(), j.equal(i).select(1.0, 0.0)));
        let diagonal = ln_left.is_finite().select(positive(left, least, epsilon), left);
        let y = j.greater(i).select(0.0, share * left);
        let ln = share.equal(0.0).select(0.0, share.abs().ln() + 0.5 * ln_left);
        [j.equal(i).select(diagonal, y), y, share.detach(), ln]
    };
    let [stored, known @ ..] = call().inputs([&x, &ln_left]).inputs(limits(placement.dtype)).map(entries);
    let value = match (placement.finish(stored), request.unrounded) {
        (stored, true) => {
            Operand::from_signed_logs(stored, PartsOf::Entries, known.map(Operand::from).each_ref())
        }
        (stored, false) => stored.into(),
    };
    let log_det = |[i, j, ln_slope, ln_left]: [Real; 4]| {
        row::sum(j.less(i).select(ln_slope + 0.5 * ln_left, 0.0).checked_result(true.into()))
    };
    let log_det =
        request.log_det.then(|| placement.finish(call().inputs([ln_slope, ln_left]).reduce(log_det)));
    Applied { value, log_det }
}

/// A free entry, from its `tanh` and the logarithms of the squared lengths that are left before and after it.
fn free(tanh: Real, ln_left: Real, ln_after: Real) -> Real {
    // Here 1 − tanh² is known better than from tanh.
    let size = tanh.abs().ln_1p() + 0.5 * (ln_left - ln_after);
    tanh.abs().less(0.5).select(Tanh::inverse_at(tanh), tanh.less(0.0).select(-size, size))
}

fn inverse_log_det([i, j, ln_left, ln_after]: [Real; 4]) -> Real {
    row::sum(j.less(i).select(0.5 * ln_left - ln_after, 0.0))
}

fn inverse<const E: usize>(y: Operand<E>) -> [Tensor<E>; 2] {
    let (placement, y) = enter(TRIANGLE.name, &y);
    let (call, limits) = (TRIANGLE.calls(&y), limits(placement.dtype));
    let ln_square = |[_, _, y, least, epsilon]: [Real; 5]| {
        2.0 * positive(y.abs(), least, epsilon).with_value(y.abs()).ln()
    };
    let ln_left = log_sums_onwards(call().input("", &y).inputs(limits).map(ln_square));
    let (ln_after, slack) = (neighbours(ln_left.clone(), false), 4.0 * y.dims()[E - 1] as f64 * limits[1]);
    let call = call().inputs([y, ln_left, ln_after]).input("", slack).with_row_output(1);
    let [x, log_det] = call.map(|[i, j, y, ln_left, ln_after, slack]| {
        let is_misplaced = j.greater(i) & !y.equal(0.0) | j.equal(i) & y.less_equal(0.0);
        let faults = faults(y, is_misplaced | j.equal(0.0) & ln_left.abs().greater(slack));
        let root = (-0.25 * ln_left).exp();
        let x = free(y * root * root, ln_left, ln_after).checked_result(faults.equal(0.0));
        [x, mask_log_det(inverse_log_det([i, j, ln_left, ln_after]), faults)]
    });
    [TRIANGLE.pack(placement.finish(x)), placement.finish(log_det)]
}

pub(super) fn inverse_from_logs<const E: usize>([y, logs]: [Tensor<E>; 2]) -> [Tensor<E>; 2] {
    let (call, ln_left) = (TRIANGLE.calls(&y), log_sums_onwards(logs.clone() * 2));
    let ln_after = neighbours(ln_left.clone(), false);
    let x = call().inputs([&y, &logs, &ln_left, &ln_after]).map(|[i, j, y, ln, ln_left, ln_after]| {
        let by_logs = y.side_of_zero() * (ln - 0.5 * ln_left).exp();
        let tanh = (ln.is_extreme_ln() | (0.5 * ln_left).is_extreme_ln())
            .select(by_logs, y * (-0.5 * ln_left).exp());
        j.less(i).select(free(tanh, ln_left, ln_after), 0.0)
    });
    [TRIANGLE.pack(x), call().inputs([ln_left, ln_after]).reduce(inverse_log_det)]
}
