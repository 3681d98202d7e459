use super::{
    Support, Tanh, Transform,
    draws::inverse_of_draw,
    layout::{log_sums_onwards, neighbours, sums},
    log_det::{fault, mask_log_det},
    rounding::{limits, positive},
    triangle::{Triangle, grid, onto_matrices},
};
use crate::formula::{Fold, Operand, PartsOf, Real, Stages};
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

/// The stages over rows and over matrices, the matrices, and each entry's row and column.
#[track_caller]
fn stages<const E: usize>(matrix: Tensor<E>) -> ([Stages<E>; 2], [Operand<E>; 3]) {
    let [row, column] = grid(&matrix);
    let arguments = [("value", matrix.into()), ("row", row), ("column", column)];
    let (rows, _) = Stages::new(TRIANGLE.name, [arguments[0].clone()], &[-1]);
    let (matrices, operands) = Stages::new(TRIANGLE.name, arguments, &[-2, -1]);
    ([rows, matrices], operands)
}

/// The factor, which keeps the logarithms of its entries unless it is to be `rounded`, and the log-determinant.
#[track_caller]
fn forward<const E: usize>(x: Operand<E>, rounded: bool) -> (Operand<E>, Tensor<E>) {
    let dtype = x.tensor().dtype();
    let [least, epsilon] = limits(dtype).map(Operand::from);
    let ([rows, matrices], [x, i, j]) = stages(TRIANGLE.unpack(x.widened().tensor()));
    let [ln_slope] = rows.map([&x, &i, &j], |[x, i, j]| [j.less(i).select(Tanh::log_slope(x), 0.0)]);
    // The logarithm of the squared length that is left.
    let ln_left = sums(&rows, ln_slope.clone(), true);
    let [stored, y, sign, ln] =
        rows.map([&x, &i, &j, &ln_left, &least, &epsilon], |[x, i, j, ln_left, least, epsilon]| {
            let (left, share) =
                ((0.5 * ln_left).exp(), j.less(i).select(x.tanh(), j.equal(i).select(1.0, 0.0)));
            let diagonal = ln_left.is_finite().select(positive(left, least, epsilon), left);
            let y = j.greater(i).select(0.0, share * left);
            [
                j.equal(i).select(diagonal, y),
                y,
                share.detach(),
                share.equal(0.0).select(0.0, share.abs().ln() + 0.5 * ln_left),
            ]
        });
    let [log_det] = matrices.reduce(Fold::Sum, [&ln_slope, &ln_left, &i, &j], |[ln_slope, ln_left, i, j]| {
        [j.less(i).select(ln_slope + 0.5 * ln_left, 0.0).checked_result(true.into())]
    });
    let [stored, log_det] = [stored, log_det].map(|result| rows.finish(result).cast(dtype));
    (
        if rounded {
            stored.into()
        } else {
            Operand::from_signed_logs(stored, PartsOf::Entries, [&y, &sign, &ln])
        },
        log_det,
    )
}

/// A free entry, from its `tanh` and the logarithms of the squared lengths that are left before and after it.
fn free(tanh: Real, ln_left: Real, ln_after: Real) -> Real {
    // Here 1 − tanh² is known better than from tanh.
    let size = tanh.abs().ln_1p() + 0.5 * (ln_left - ln_after);
    tanh.abs().less(0.5).select(Tanh::inverse_at(tanh), tanh.less(0.0).select(-size, size))
}

impl Transform for CorrCholesky {
    onto_matrices!(TRIANGLE, CorrCholesky);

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
        inverse_of_draw(self, &input, PartsOf::Entries, |[y, logs]| {
            let ([rows, matrices], [y, i, j]) = stages(y);
            let [ln_left, logs] = [log_sums_onwards(logs.clone() * 2), logs].map(|x| rows.prepare(&x.into()));
            let ln_after = neighbours(ln_left.clone(), false);
            let [x] =
                rows.map([&y, &logs, &ln_left, &ln_after, &i, &j], |[y, ln, ln_left, ln_after, i, j]| {
                    let by_logs = y.less(0.0).select(-1.0, 1.0) * (ln - 0.5 * ln_left).exp();
                    let tanh = (ln.is_extreme_ln() | (0.5 * ln_left).is_extreme_ln())
                        .select(by_logs, y * (-0.5 * ln_left).exp());
                    [j.less(i).select(free(tanh, ln_left, ln_after), 0.0)]
                });
            let [log_det] =
                matrices.reduce(Fold::Sum, [&i, &j, &ln_left, &ln_after], |[i, j, ln_left, ln_after]| {
                    [j.less(i).select(0.5 * ln_left - ln_after, 0.0)]
                });
            (TRIANGLE.pack(rows.finish(x)), log_det)
        })
    }

    #[track_caller]
    fn inverse_and_log_det<const E: usize>(&self, y: Tensor<E>) -> (Tensor<E>, Tensor<E>) {
        TRIANGLE.vector_dims(y.dims());
        let [least, epsilon] = limits(y.dtype());
        let limits = [least, epsilon, 4.0 * y.dims()[E - 1] as f64 * epsilon].map(Operand::from);
        let ([rows, matrices], [y, i, j]) = stages(y);
        let [ln_square] = rows.map([&y, &limits[0], &limits[1]], |[y, least, epsilon]| {
            [2.0 * positive(y.abs(), least, epsilon).with_value(y.abs()).ln()]
        });
        let ln_left = Operand::from(log_sums_onwards(ln_square.tensor()));
        let ln_after = neighbours(ln_left.clone(), false);
        let inputs = [&y, &i, &j, &ln_left, &ln_after, &limits[2]];
        let [faults, log_det] = matrices.reduce(Fold::Sum, inputs, |[y, i, j, ln_left, ln_after, slack]| {
            let misplaced = j.greater(i) & !y.equal(0.0) | j.equal(i) & y.less_equal(0.0);
            let faulty = misplaced | j.equal(0.0) & ln_left.abs().greater(slack);
            [fault(y, faulty), j.less(i).select(0.5 * ln_left - ln_after, 0.0)]
        });
        let [log_det] = rows.map([&log_det, &faults], |[log_det, faults]| [mask_log_det(log_det, faults)]);
        let [x] = rows.map([&y, &ln_left, &ln_after, &faults], |[y, ln_left, ln_after, faults]| {
            let root = (-0.25 * ln_left).exp();
            [free(y * root * root, ln_left, ln_after).checked_result(faults.equal(0.0))]
        });
        (TRIANGLE.pack(rows.finish(x)), rows.finish(log_det))
    }
}
