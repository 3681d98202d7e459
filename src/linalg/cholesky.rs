use super::{
    matrices::{product, run},
    square_size,
};
use crate::{
    backend::{Operation, Shortcut},
    formula::{Array, Operand, Placement},
};
use burn::Tensor;

/// The lower triangular L with a positive diagonal for which L Lᵀ = `matrix`.
///
/// As in JAX, it factorizes the symmetric part (A + Aᵀ)/2, so the gradient is symmetric. That gradient
/// follows Murray, "Differentiation of the Cholesky decomposition" (2016).
///
/// A matrix that is not positive definite, or not finite, gives NaN throughout its own batch entry. No
/// jitter is added. If the entry is then left out of the loss, its gradient is 0.
///
/// ```
/// # use burn::prelude::*;
/// let matrix = Tensor::<2>::from_floats([[4.0, 2.0], [2.0, 10.0]], &Device::flex());
/// assert_eq!(burn_prob::linalg::cholesky(matrix).into_data(), [[2.0f32, 0.0], [1.0, 3.0]].into());
/// ```
///
/// # Panics
/// If the last two axes differ in size, or there are not two.
#[track_caller]
#[doc(alias = "potrf", alias = "cholesky_ex")]
pub fn cholesky<const D: usize>(matrix: impl Into<Operand<D>>) -> Tensor<D> {
    let matrix = matrix.into();
    square_size(&"cholesky", "matrix", &matrix.dims());
    let placement = Placement::of(&"cholesky", &[matrix.named("matrix")]);
    placement.finish(placement.enter(&matrix).cholesky())
}

impl Array {
    pub(crate) fn cholesky(&self) -> Self {
        self.with_known_cholesky(&run(Operation::Cholesky, &[self], self.dims()))
    }

    /// [`cholesky`](Self::cholesky), when its value has been found before.
    pub(crate) fn with_known_cholesky(&self, lower: &Self) -> Self {
        let lower = lower.plain();
        lower.clone().with_pullback(&[self], move |upstream, _| [Some(pullback(&lower, &upstream))])
    }
}

/// The symmetric part of L⁻ᵀ Φ(Lᵀ G) L⁻¹, where Φ keeps the lower triangle and halves the diagonal.
fn pullback(lower: &Array, upstream: &Array) -> Array {
    let (upper, [row, column]) = (lower.transposed(), lower.places());
    let whole = product(Shortcut::LowerOutput, [&upper, upstream], lower.dims());
    let inner = Array::map([&whole, &row, &column], |[x, row, column]| {
        column.greater(row).select(0.0, column.equal(row).select(0.5 * x, x))
    });
    let solve = |right: &Array| {
        run(Operation::Solve { upper: true, keeps_zeros: true }, &[&upper, right], lower.dims())
    };
    let outer = solve(&solve(&inner).transposed());
    Array::map([&outer, &outer.transposed()], |[x, mirrored]| 0.5 * (x + mirrored))
}
