use super::{
    Applied, CorrCholesky, Request, Support, Tanh, Transform, clamp_definite, correlation,
    event::{enter, onto_events},
    log_det::{faults, mask_log_det},
    rounding::limits,
    triangle::{Triangle, matrix_shapes},
};
use crate::formula::{Array, Operand, PartsOf, Placement, Real, row};
use burn::prelude::*;

/// From `[.., 1, k(k − 1)/2]` onto correlation matrices `[.., k, k]`.
///
/// y = L Lᵀ, where L is [`CorrCholesky`] of x. The log-determinant is that of the strict lower triangle. If rounding leaves
/// y with no Cholesky factor, its correlations are divided by 1 + 2(k + 1) ε. The inverse allows the two triangles to
/// differ by √ε, and the diagonal to miss 1 by 4k ε.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::transform::{Correlation, Transform};
///
/// let y = Correlation.forward(Tensor::<2>::zeros([1, 1], &Device::flex()));
/// assert_eq!(y.into_data(), [[1.0f32, 0.0], [0.0, 1.0]].into());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[doc(alias = "corr_matrix", alias = "CorrMatrix")]
pub struct Correlation;

const TRIANGLE: Triangle = Triangle { name: "Correlation", with_diagonal: false };

impl Transform for Correlation {
    matrix_shapes!(TRIANGLE);
    onto_events!(Correlation, Factor: forward, inverse, inverse_from_logs);
}

/// The correlation matrix with this factor, in its own dtype. It has a diagonal of exactly 1, and can be factorized.
pub(crate) fn correlation_of<const E: usize>(placement: &Placement, lower: &Array) -> Tensor<E> {
    let [row, column] = lower.places();
    let unit = Array::map([&lower.times(&lower.transposed()), &row, &column], |[x, row, column]| {
        (column.equal(row) & !x.is_nan()).select(1.0, x)
    });
    let raised = placement.enter(clamp_definite::<E>(placement, &unit));
    placement.finish(Array::call(&[&raised, &row, &column]).along([-1]).map(|[x, row, column]| {
        let diagonal = row::sum(column.equal(row).select(x.detach(), 0.0));
        (column.equal(row) & !x.is_nan()).select(1.0, x / diagonal)
    }))
}

/// Σ (k − j)/2 ln(1 − tanh² xᵢⱼ), over the columns j < i from 0 (Lewandowski, Kurowicka and Joe, 2009).
fn log_det([i, j, x]: [Real; 3]) -> Real {
    let size = row::length().sqrt().round();
    row::sum(j.less(i).select(0.5 * (size - j) * Tanh::log_slope(x), 0.0).checked_result(true.into()))
}

/// An unrounded matrix keeps its factor.
#[track_caller]
fn forward<const E: usize>(x: Operand<E>, request: Request) -> Applied<E> {
    TRIANGLE.matrix_dims(x.dims());
    let (placement, x) = enter(TRIANGLE.name, &x);
    let lower = CorrCholesky.apply_to((&x).into(), Request { log_det: false, ..request }).value;
    let y = Operand::from(correlation_of::<E>(&placement, &Array::from(&lower)));
    let value = match lower.to_device(&placement.device).parts(PartsOf::Entries) {
        Some(parts) => y.with_parts(PartsOf::Factor, parts),
        None => y,
    };
    let log_det = |x: Tensor<E>| placement.finish(TRIANGLE.calls(&x)().input("", x).reduce(log_det));
    Applied { value, log_det: request.log_det.then(|| log_det(TRIANGLE.unpack(x))) }
}

fn inverse<const E: usize>(y: Operand<E>) -> [Tensor<E>; 2] {
    let (placement, y) = enter(TRIANGLE.name, &y);
    let (call, epsilon) = (TRIANGLE.calls(&y), limits(placement.dtype)[1]);
    let lower = Array::from(call().input("", &y).map(|[i, j, y]| j.equal(i).select(1.0, y))).cholesky();
    let x = TRIANGLE.unpack(CorrCholesky.inverse(lower.operand::<E>().tensor()));

    let (plain, slack) = (Array::from(y.clone()).detach(), 4.0 * y.dims()[E - 1] as f64 * epsilon);
    let inputs = [&plain, &plain.transposed(), &lower.detach()].map(Array::operand);
    let checked = call().input("", x).inputs(inputs).inputs([slack, epsilon.sqrt()]).with_row_output(1);
    let [x, log_det] = checked.map(|[i, j, x, y, mirrored, lower, slack, skew]| {
        let is_off = j.equal(i) & (y - 1.0).abs().greater(slack) | (y - mirrored).abs().greater(skew);
        let faults = faults(y, is_off | lower.is_nan());
        [x.checked_result(faults.equal(0.0)), mask_log_det(-log_det([i, j, x]), faults)]
    });
    [TRIANGLE.pack(placement.finish(x)), placement.finish(log_det)]
}

fn inverse_from_logs<const E: usize>(known: [Tensor<E>; 2]) -> [Tensor<E>; 2] {
    let (call, [x, _]) = (TRIANGLE.calls(&known[0]), correlation::inverse_from_logs(known));
    let log_det = call().input("", TRIANGLE.unpack(x.clone())).reduce(|inputs| -log_det(inputs));
    [x, log_det]
}
