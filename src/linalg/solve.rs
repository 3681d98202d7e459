use super::{
    matrices::{product, run},
    square_size,
};
use crate::{
    backend::{Operation, Shortcut},
    formula::{Array, Operand, Placement},
};
use burn::Tensor;

/// Which system [`solve_triangular_with`] solves. By default the matrix is lower, and not transposed.
///
/// ```
/// let options = burn_prob::linalg::SolveOptions::new().with_upper(true).with_transpose(true);
/// assert!(options.upper && options.transpose);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub struct SolveOptions {
    /// Whether the matrix, as it is given, is upper triangular.
    pub upper: bool,
    /// Whether to solve Aᵀ X = B.
    pub transpose: bool,
}

impl SolveOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets [`upper`](Self::upper).
    pub fn with_upper(self, upper: bool) -> Self {
        Self { upper, ..self }
    }

    /// Sets [`transpose`](Self::transpose).
    pub fn with_transpose(self, transpose: bool) -> Self {
        Self { transpose, ..self }
    }
}

/// The X for which A X = B, where `a` is lower triangular, as [`cholesky`](super::cholesky()) gives it.
/// SciPy's default is the upper triangle.
///
/// `a` is `[.., n, n]` and `b` is `[.., n, m]`. Batch axes of size 1 broadcast, without a copy. What lies
/// above the diagonal is never read, and has gradient 0. A zero on the diagonal gives ±∞ or NaN.
///
/// ```
/// # use burn::prelude::*;
/// let device = Device::flex();
/// let a = Tensor::<2>::from_floats([[2.0, 0.0], [1.0, 3.0]], &device);
/// let b = Tensor::<2>::from_floats([[2.0], [7.0]], &device);
/// assert_eq!(burn_prob::linalg::solve_triangular(a, b).into_data(), [[1.0f32], [2.0]].into());
/// ```
///
/// # Panics
/// If the shapes, float types or devices do not match.
#[track_caller]
#[doc(alias = "trsm", alias = "triangular_solve")]
pub fn solve_triangular<const D: usize>(a: impl Into<Operand<D>>, b: impl Into<Operand<D>>) -> Tensor<D> {
    solve_triangular_with(a, b, SolveOptions::new())
}

/// [`solve_triangular`], for an upper triangular or a transposed matrix.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::linalg::{SolveOptions, solve_triangular_with};
///
/// let device = Device::flex();
/// let a = Tensor::<2>::from_floats([[2.0, 1.0], [0.0, 3.0]], &device);
/// let b = Tensor::<2>::from_floats([[4.0], [6.0]], &device);
/// let x = solve_triangular_with(a, b, SolveOptions::new().with_upper(true));
/// assert_eq!(x.into_data(), [[1.0f32], [2.0]].into());
/// ```
#[track_caller]
pub fn solve_triangular_with<const D: usize>(
    a: impl Into<Operand<D>>,
    b: impl Into<Operand<D>>,
    options: SolveOptions,
) -> Tensor<D> {
    let (function, a, b) = ("solve_triangular", Array::from(&a.into()), Array::from(&b.into()));
    let (size, a_dims, b_dims) = (square_size(&function, "a", a.dims()), a.dims(), b.dims());
    assert!(
        b.rows() == size,
        "{function}: `b` must have {size} rows, as `a` of shape {a_dims:?} has, found the shape {b_dims:?}"
    );
    assert!(
        Array::broadcast(a.batch(), b.batch()).is_some(),
        "{function}: `b` has shape {b_dims:?}, whose batch axes do not broadcast with the shape \
         {a_dims:?} of `a`"
    );
    let placement = Placement::of(&function, &[a.named("a"), b.named("b")]);
    placement.check(&function, &a.shape_with(&b));
    let [a, b] = [a, b].map(|argument| placement.enter(argument));
    let a = if options.transpose { a.transposed() } else { a };
    placement.finish(a.solve_triangle(&b, options.upper != options.transpose))
}

impl Array {
    /// self⁻¹ · `right`, from the lower triangle.
    pub(crate) fn solve(&self, right: &Self) -> Self {
        self.solve_triangle(right, false)
    }

    fn solve_triangle(&self, right: &Self, upper: bool) -> Self {
        let (matrix, right_dims) = (self.plain(), right.dims().to_vec());
        let x =
            run(Operation::Solve { upper, keeps_zeros: false }, &[&matrix, right], &self.shape_with(right));
        // With H = A⁻ᵀ G, the gradients are the triangle of −H Xᵀ, and H (Giles, 2008).
        x.clone().with_pullback(&[self, right], move |upstream, wanted| {
            let transposed = Operation::Solve { upper: !upper, keeps_zeros: true };
            let adjoint = run(transposed, &[&matrix.transposed(), &upstream], x.dims());
            let of_matrix = || {
                let shortcut = if upper { Shortcut::None } else { Shortcut::LowerOutput };
                let whole = product(shortcut, [&adjoint, &x.transposed()], matrix.dims());
                let [row, column] = matrix.places();
                let [greater, lesser] = if upper { [column, row] } else { [row, column] };
                Self::map([&whole, &greater, &lesser], |[x, greater, lesser]| {
                    greater.less(lesser).select(0.0, -x)
                })
            };
            [wanted[0].then(of_matrix), wanted[1].then(|| adjoint.sum_to(&right_dims))]
        })
    }
}
