use super::{
    Support, Transform,
    draws::inverse_of_draw,
    log_det::{fault, mask_log_det},
    rounding::{limits, positive},
    triangle::{Triangle, grid, onto_matrices},
};
use crate::formula::{self, Fold, Operand, PartsOf, Stages};
use burn::prelude::*;

/// From `[.., 1, k(k + 1)/2]` onto lower triangular matrices `[.., k, k]` with a positive diagonal.
///
/// x fills the lower triangle row by row, and the diagonal is exponentiated. torch's map takes a
/// square matrix and ignores its upper triangle, so it is not a bijection and has no log-determinant.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::transform::{LowerCholesky, Transform};
///
/// let y = LowerCholesky.forward(Tensor::<2>::from_floats([[0.0, -3.0, 0.0]], &Device::flex()));
/// assert_eq!(y.into_data(), [[1.0f32, 0.0], [-3.0, 1.0]].into());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[doc(alias = "LowerCholeskyTransform")]
pub struct LowerCholesky;

const LOWER: Triangle = Triangle { name: "LowerCholesky", with_diagonal: true };

/// The stages over matrices, the matrices, and each entry's row and column.
#[track_caller]
fn stages<const E: usize>(matrix: Tensor<E>) -> (Stages<E>, [Operand<E>; 3]) {
    let [row, column] = grid(&matrix);
    Stages::new(LOWER.name, [("value", matrix.into()), ("row", row), ("column", column)], &[-2, -1])
}

/// The factor, which keeps the logarithms of its diagonal unless it is to be `rounded`, and the log-determinant.
#[track_caller]
fn forward<const E: usize>(x: Operand<E>, rounded: bool) -> (Operand<E>, Tensor<E>) {
    let dtype = x.tensor().dtype();
    let [least, epsilon] = limits(dtype).map(Operand::from);
    let (stages, [x, i, j]) = stages(LOWER.unpack(x.widened().tensor()));
    let [stored, y, ln] = stages.map([&x, &i, &j, &least, &epsilon], |[x, i, j, least, epsilon]| {
        let diagonal = x.is_finite().select(positive(x.exp(), least, epsilon), x.detach().exp());
        let [stored, y] =
            [diagonal, x.exp()].map(|diagonal| j.less(i).select(x, j.equal(i).select(diagonal, 0.0)));
        [stored, y, j.equal(i).select(x, 0.0)]
    });
    let [log_det] = stages.reduce(Fold::Sum, [&ln], |ln| ln);
    let [stored, log_det] = [stored, log_det].map(|result| stages.finish(result).cast(dtype));
    (
        if rounded {
            stored.into()
        } else {
            Operand::from_signed_logs(stored, PartsOf::Entries, [&y, &1.into(), &ln])
        },
        log_det,
    )
}

/// The free entries, as a matrix, from a factor and the logarithms of its entries.
pub(super) fn from_logs<const E: usize>([y, logs]: [Tensor<E>; 2]) -> Tensor<E> {
    let [i, j] = grid(&y);
    formula::map(|[y, ln, i, j]| j.equal(i).select(ln, y), [y.into(), logs.into(), i, j])
}

impl Transform for LowerCholesky {
    onto_matrices!(LOWER, LowerCholesky);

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
        inverse_of_draw(self, &input, PartsOf::Entries, |known| {
            let (stages, [x, i, j]) = stages(from_logs(known));
            let [log_det] = stages.reduce(Fold::Sum, [&x, &i, &j], |[x, i, j]| [j.equal(i).select(-x, 0.0)]);
            (LOWER.pack(stages.finish(x)), log_det)
        })
    }

    #[track_caller]
    fn inverse_and_log_det<const E: usize>(&self, y: Tensor<E>) -> (Tensor<E>, Tensor<E>) {
        LOWER.vector_dims(y.dims());
        let (stages, [y, i, j]) = stages(y);
        let [faults] = stages.reduce(Fold::Sum, [&y, &i, &j], |[y, i, j]| {
            [fault(y, j.greater(i) & !y.equal(0.0) | j.equal(i) & y.less_equal(0.0))]
        });
        let [x] = stages.map([&y, &i, &j, &faults], |[y, i, j, faults]| {
            [j.equal(i).select(y.ln(), y).checked_result(faults.equal(0.0))]
        });
        // Taken from x, so that a gradient meets 1/y only once.
        let [log_det] = stages.reduce(Fold::Sum, [&x, &i, &j], |[x, i, j]| [j.equal(i).select(-x, 0.0)]);
        let [log_det] = stages.map([&log_det, &faults], |[log_det, faults]| [mask_log_det(log_det, faults)]);
        (LOWER.pack(stages.finish(x)), stages.finish(log_det))
    }
}
