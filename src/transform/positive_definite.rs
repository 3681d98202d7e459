use super::{
    Applied, LowerCholesky, Request, Support, Transform,
    cholesky::free_entries,
    event::{enter, onto_events},
    log_det::{faults, mask_log_det},
    rounding::limits,
    triangle::{Triangle, matrix_shapes},
};
use crate::formula::{Array, Operand, PartsOf, Placement, Real, row};
use burn::prelude::*;
use std::f64::consts::LN_2;

/// From `[.., 1, k(k + 1)/2]` onto symmetric positive definite matrices `[.., k, k]`.
///
/// y = L Lᵀ, where L is [`LowerCholesky`] of x. The log-determinant is that of the lower triangle.
/// If rounding leaves y with no Cholesky factor, its diagonal is raised by 2(k + 1) ε of itself. The
/// inverse allows the two triangles to differ by √ε of the diagonal.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::transform::{PositiveDefinite, Transform};
///
/// let y = PositiveDefinite.forward(Tensor::<2>::from_floats([[0.0, 2.0, 0.0]], &Device::flex()));
/// assert_eq!(y.into_data(), [[1.0f32, 2.0], [2.0, 5.0]].into());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[doc(alias = "PositiveDefiniteTransform")]
pub struct PositiveDefinite;

const TRIANGLE: Triangle = Triangle { name: "PositiveDefinite", with_diagonal: true };

impl Transform for PositiveDefinite {
    matrix_shapes!(TRIANGLE);
    onto_events!(PositiveDefinite, Factor: forward, inverse, inverse_from_logs);
}

/// k ln 2 + Σ (k − i + 1) xᵢᵢ, for rows i from 0. Only the diagonal of x is read.
fn log_det([i, j, x]: [Real; 3]) -> Real {
    let size = row::length().sqrt().round();
    row::sum(j.equal(i).select(LN_2 + (size - i + 1.0) * x, 0.0))
}

/// A matrix that is positive definite but for rounding, in its own dtype and with a Cholesky factor.
pub(crate) fn clamp_definite<const E: usize>(placement: &Placement, matrix: &Array) -> Tensor<E> {
    let rounded = Array::from(placement.finish::<E>(matrix));
    let factor = Array::from(placement.finish::<E>(&placement.enter(rounded.detach()).cholesky()));
    let ([row, column], [least_normal, epsilon]) = (rounded.places(), limits(placement.dtype));
    let lift = 2.0 * (matrix.length() + 1) as f64 * epsilon;
    let inputs = [&rounded, &factor, &row, &column, &lift.into(), &least_normal.into()];
    let kept = Array::map(inputs, |[x, factor, row, column, lift, least_normal]| {
        // A subnormal entry is rounded as coarsely as the least normal one.
        let diagonal = factor.is_nan().select(x + x.max(least_normal) * lift, x);
        column.equal(row).select(diagonal.clamp_positive(), x.clamp_finite())
    });
    Tensor::from_dispatch(kept.tensor())
}

/// An unrounded matrix keeps its factor.
#[track_caller]
fn forward<const E: usize>(x: Operand<E>, request: Request) -> Applied<E> {
    TRIANGLE.matrix_dims(x.dims());
    let (placement, x) = enter(TRIANGLE.name, &x);
    let lower = LowerCholesky.apply_to((&x).into(), Request { log_det: false, ..request }).value;
    let factor = Array::from(&lower);
    let y = Operand::from(clamp_definite::<E>(&placement, &factor.times(&factor.transposed())));
    let value = match lower.to_device(&placement.device).parts(PartsOf::Entries) {
        Some(parts) => y.with_parts(PartsOf::Factor, parts),
        None => y,
    };
    let log_det = |x: Tensor<E>| placement.finish(TRIANGLE.calls(&x)().input("", x).reduce(log_det));
    Applied { value, log_det: request.log_det.then(|| log_det(TRIANGLE.unpack(x))) }
}

fn inverse<const E: usize>(y: Operand<E>) -> [Tensor<E>; 2] {
    let (placement, y) = enter(TRIANGLE.name, &y);
    let (call, y) = (TRIANGLE.calls(&y), Array::from(y));
    let (plain, lower) = (y.detach(), y.cholesky());
    let rows = call().input("", plain.operand()).along([-1]);
    let root = Array::from(rows.reduce(|[i, j, y]| row::sum(j.equal(i).select(y.sqrt(), 0.0))));
    let inputs = [&plain, &plain.transposed(), &root, &root.transposed(), &lower].map(Array::operand);
    let slack = limits(placement.dtype)[1].sqrt();
    let checked = call().inputs(inputs).input("", slack).with_row_output(1);
    let [x, faults] = checked.map(|[i, j, y, mirrored, first, second, lower, slack]| {
        let faults = faults(y, (y - mirrored).abs().greater(slack * first * second) | lower.is_nan());
        [j.equal(i).select(lower.ln(), lower).checked_result(faults.equal(0.0)), faults]
    });
    let call = call().inputs([(&x).into(), Operand::from(faults).detach()]);
    let log_det = call.reduce(|[i, j, x, faults]| mask_log_det(-log_det([i, j, x]), faults));
    [TRIANGLE.pack(placement.finish(x)), placement.finish(log_det)]
}

fn inverse_from_logs<const E: usize>(known: [Tensor<E>; 2]) -> [Tensor<E>; 2] {
    let x = free_entries(known);
    let log_det = TRIANGLE.calls(&x)().input("", &x).reduce(|inputs| -log_det(inputs));
    [TRIANGLE.pack(x), log_det]
}
