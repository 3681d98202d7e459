use super::{
    LowerCholesky, Support, Transform,
    cholesky::from_logs,
    draws::inverse_of_draw,
    log_det::{fault, mask_log_det},
    rounding::limits,
    triangle::{Triangle, onto_matrices},
};
use crate::formula::{Array, Fold, Operand, PartsOf, Placement};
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

#[track_caller]
fn enter<const E: usize>(value: Tensor<E>) -> (Placement, Array) {
    let placement = Placement::of(&TRIANGLE.name, &[Operand::<E>::from(&value).named("value")]);
    let value = placement.enter(value);
    (placement, value)
}

/// k ln 2 + Σ (k − i + 1) xᵢᵢ, for rows i from 0. Only the diagonal of x is read.
fn log_det(x: &Array) -> Array {
    let [row, column] = x.places();
    Array::reduce(Fold::Sum, 2, [x, &row, &column, &(x.length() as f64).into()], |[x, row, column, size]| {
        column.equal(row).select(LN_2 + (size - row + 1.0) * x, 0.0)
    })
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

/// The matrix, which keeps its factor unless it is to be `rounded`, and the log-determinant.
#[track_caller]
fn forward<const E: usize>(x: Operand<E>, rounded: bool) -> (Operand<E>, Tensor<E>) {
    TRIANGLE.matrix_dims(x.dims());
    let placement = enter(x.tensor()).0;
    let x = Tensor::<E>::from_dispatch(placement.enter(&x.widened()).tensor());
    let lower = if rounded {
        LowerCholesky.forward(x.clone()).into()
    } else {
        LowerCholesky.of_draw(x.clone().into(), true).0
    };
    let factor = Array::from(&lower);
    let y = Operand::from(clamp_definite::<E>(&placement, &factor.times(&factor.transposed())));
    let y = match lower.to_device(&placement.device).parts(PartsOf::Entries) {
        Some(parts) => y.with_parts(PartsOf::Factor, parts),
        None => y,
    };
    (y, placement.finish(&log_det(&TRIANGLE.unpack(x).into())))
}

impl Transform for PositiveDefinite {
    onto_matrices!(TRIANGLE, PositiveDefinite);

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
        inverse_of_draw(self, &input, PartsOf::Factor, |known| {
            let x = from_logs(known);
            (TRIANGLE.pack(x.clone()), Array::map([&log_det(&x.into())], |[log_det]| -log_det).operand())
        })
    }

    #[track_caller]
    fn inverse_and_log_det<const E: usize>(&self, y: Tensor<E>) -> (Tensor<E>, Tensor<E>) {
        TRIANGLE.vector_dims(y.dims());
        let (placement, y) = enter(y);
        let (plain, lower, [row, column]) = (y.detach(), y.cholesky(), y.places());
        let root = Array::reduce(Fold::Sum, 1, [&plain, &row, &column], |[y, row, column]| {
            column.equal(row).select(y.sqrt(), 0.0)
        });
        let slack = limits(placement.dtype)[1].sqrt().into();
        let inputs = [&plain, &plain.transposed(), &root, &root.transposed(), &lower.detach(), &slack];
        let faults = Array::reduce(Fold::Sum, 2, inputs, |[y, mirrored, first, second, lower, slack]| {
            fault(y, (y - mirrored).abs().greater(slack * first * second) | lower.is_nan())
        });
        let x = Array::map([&lower, &row, &column, &faults], |[lower, row, column, faults]| {
            column.equal(row).select(lower.ln(), lower).checked_result(faults.equal(0.0))
        });
        let log_det = Array::map([&log_det(&x), &faults], |[log_det, faults]| mask_log_det(-log_det, faults));
        (TRIANGLE.pack(placement.finish(&x)), placement.finish(&log_det))
    }
}
