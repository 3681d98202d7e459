use super::{
    Applied, Request, Support, Transform,
    event::{enter, onto_events},
    log_det::{faults, mask_log_det},
    rounding::{limits, positive},
    triangle::{Triangle, matrix_shapes},
};
use crate::formula::{Operand, PartsOf, Real, row};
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

impl Transform for LowerCholesky {
    matrix_shapes!(LOWER);
    onto_events!(LowerCholesky, Entries: forward, inverse, inverse_from_logs);
}

/// An unrounded factor keeps the logarithms of its diagonal.
#[track_caller]
fn forward<const E: usize>(x: Operand<E>, request: Request) -> Applied<E> {
    let (placement, x) = enter(LOWER.name, &x);
    let x = LOWER.unpack(x);
    let call = LOWER.calls(&x);
    let [stored, y, ln] =
        call().input("", &x).inputs(limits(placement.dtype)).map(|[i, j, x, least, epsilon]| {
            let diagonal = x.is_finite().select(positive(x.exp(), least, epsilon), x.detach().exp());
            let [stored, y] =
                [diagonal, x.exp()].map(|diagonal| j.less(i).select(x, j.equal(i).select(diagonal, 0.0)));
            [stored, y, j.equal(i).select(x, 0.0)]
        });
    let value = match (placement.finish(stored), request.unrounded) {
        (stored, true) => {
            Operand::from_signed_logs(stored, PartsOf::Entries, [&y.into(), &1.into(), &ln.into()])
        }
        (stored, false) => stored.into(),
    };
    Applied { value, log_det: request.log_det.then(|| placement.finish(call().input("", x).reduce(trace))) }
}

fn trace([i, j, x]: [Real; 3]) -> Real {
    row::sum(j.equal(i).select(x, 0.0))
}

fn inverse<const E: usize>(y: Operand<E>) -> [Tensor<E>; 2] {
    fn misplaced([i, j, y]: [Real; 3]) -> Real {
        faults(y, j.greater(i) & !y.equal(0.0) | j.equal(i) & y.less_equal(0.0))
    }
    let (placement, y) = enter(LOWER.name, &y);
    let call = LOWER.calls(&y);
    let x = call()
        .input("", &y)
        .map(|[i, j, y]| j.equal(i).select(y.ln(), y).checked_result(misplaced([i, j, y]).equal(0.0)));
    // Taken from x, so that a gradient meets 1/y only once.
    let log_det = call()
        .inputs([(&x).into(), Operand::from(y).detach()])
        .reduce(|[i, j, x, y]| mask_log_det(trace([i, j, -x]), misplaced([i, j, y])));
    [LOWER.pack(placement.finish(x)), placement.finish(log_det)]
}

fn inverse_from_logs<const E: usize>(known: [Tensor<E>; 2]) -> [Tensor<E>; 2] {
    let x = free_entries(known);
    let log_det = LOWER.calls(&x)().input("", &x).reduce(|[i, j, x]| trace([i, j, -x]));
    [LOWER.pack(x), log_det]
}

/// As a matrix, from a factor and the logarithms of its entries.
pub(super) fn free_entries<const E: usize>(known: [Tensor<E>; 2]) -> Tensor<E> {
    LOWER.calls(&known[0])().inputs(known).map(|[i, j, y, ln]| j.equal(i).select(ln, y))
}
