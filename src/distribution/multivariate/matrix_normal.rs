use super::{
    factor::Factor,
    located::located,
    location::{Location, square_or_infinity},
    matrix::{Matrix, MatrixForm},
};
use crate::{
    distribution::{Entropy, InvalidParameter},
    formula::{Array, Operand, Value},
    random::Key,
};
use burn::prelude::*;

const NAME: &str = "MatrixNormal";

/// The normal distribution of n × p matrices, in which entries (i, j) and (k, l) have the covariance Uᵢₖ Vⱼₗ. Its density is
/// exp(−tr(V⁻¹ (X − M)ᵀ U⁻¹ (X − M))/2)/√((2π)ⁿᵖ det(U)ᵖ det(V)ⁿ).
///
/// The finite `loc` is `[.., n, p]`, or a number, which gives the rank of the rows' matrix. That matrix is `[.., n, n]`, and
/// the columns' is `[.., p, p]`. Each has its own rank from 2 to `D`, and is read as that of a
/// [`MultivariateNormal`](super::MultivariateNormal) is. A draw is M + A ε Bᵀ, where A Aᵀ = U and B Bᵀ = V. Their Kronecker
/// product is never formed.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::prelude::*;
///
/// let device = Device::flex();
/// let rows = Tensor::<2>::from_floats([[4.0, 2.0], [2.0, 5.0]], &device);
/// let p = MatrixNormal::from_covariance(0.0, rows, Tensor::<2>::eye(3, &device) * 4.0);
/// assert_eq!(p.variance().into_data(), [[16.0f32; 3], [20.0; 3]].into());
/// assert_eq!(p.log_prob(p.sample_shaped([5, 2, 3])).dims(), [5, 1, 1]);
///
/// // Each form converts to the other.
/// let same = MatrixNormal::new(p.loc(), p.scale_tril_row(), p.scale_tril_column());
/// assert_eq!(same.covariance_row().into_data(), [[4.0f32, 2.0], [2.0, 5.0]].into());
/// assert_eq!(same.covariance_column().dims(), [3, 3]);
/// ```
#[derive(Clone)]
#[doc(alias = "matrix_normal", alias = "MatrixNormalLinearOperator")]
pub struct MatrixNormal<const D: usize> {
    pub(crate) location: Location<D>,
    pub(crate) rows: Matrix,
    pub(crate) columns: Matrix,
}

impl<const D: usize> MatrixNormal<D> {
    /// From the lower Cholesky factors A and B, whose diagonals are positive.
    ///
    /// # Panics
    /// If the shapes, dtypes or devices do not match, or a plain number is outside its domain.
    #[track_caller]
    #[doc(alias = "from_scale_tril")]
    pub fn new<const M: usize, const N: usize>(
        loc: impl Value<M, D>,
        scale_tril_row: impl Into<Operand<M>>,
        scale_tril_column: impl Into<Operand<N>>,
    ) -> Self {
        let (rows, columns) =
            (("scale_tril_row", scale_tril_row.into()), ("scale_tril_column", scale_tril_column.into()));
        Self::of("new", loc.into_operand(), MatrixForm::ScaleTril, rows, columns)
    }

    /// From the positive definite U and V, which SciPy calls `rowcov` and `colcov`. See [`Self::new`].
    #[track_caller]
    pub fn from_covariance<const M: usize, const N: usize>(
        loc: impl Value<M, D>,
        covariance_row: impl Into<Operand<M>>,
        covariance_column: impl Into<Operand<N>>,
    ) -> Self {
        let (rows, columns) =
            (("covariance_row", covariance_row.into()), ("covariance_column", covariance_column.into()));
        Self::of("from_covariance", loc.into_operand(), MatrixForm::Covariance, rows, columns)
    }

    #[track_caller]
    fn of<const M: usize, const N: usize>(
        constructor: &str,
        loc: Operand<D>,
        form: MatrixForm,
        (row_name, rows): (&'static str, Operand<M>),
        (column_name, columns): (&'static str, Operand<N>),
    ) -> Self {
        const { assert!(2 <= M && M <= D && 2 <= N && N <= D, "a matrix has from 2 axes to as many as `loc` has") };
        let function = format!("{NAME}::{constructor}");
        let rows = Matrix::with_name(
            &function,
            (row_name, form),
            rows,
            &[loc.named("loc"), columns.named(column_name)],
        );
        let columns = Matrix::with_name(&function, (column_name, form), columns, &[rows.named()]);
        Self { location: Location::of_matrices((NAME, constructor), loc, [&rows, &columns]), rows, columns }
    }

    /// A, as `[.., n, n]`.
    pub fn scale_tril_row(&self) -> Tensor<D> {
        self.in_form(&self.rows, MatrixForm::ScaleTril)
    }

    /// B, as `[.., p, p]`.
    pub fn scale_tril_column(&self) -> Tensor<D> {
        self.in_form(&self.columns, MatrixForm::ScaleTril)
    }

    /// U, as `[.., n, n]`.
    #[doc(alias = "rowcov")]
    pub fn covariance_row(&self) -> Tensor<D> {
        self.in_form(&self.rows, MatrixForm::Covariance)
    }

    /// V, as `[.., p, p]`.
    #[doc(alias = "colcov")]
    pub fn covariance_column(&self) -> Tensor<D> {
        self.in_form(&self.columns, MatrixForm::Covariance)
    }

    fn in_form(&self, matrix: &Matrix, form: MatrixForm) -> Tensor<D> {
        let shape = [&self.location.dims[..D - 2], &[matrix.size(); 2]].concat();
        self.location.placement.finish(matrix.in_form(form).expand(&shape))
    }

    /// A and B, and the logarithm of their Kronecker product's determinant, which knows nothing of `loc`.
    fn factors(&self) -> ([Factor; 2], Array) {
        let factors = [&self.rows, &self.columns].map(Matrix::factor);
        let ([a, b], [n, p]) = (factors.each_ref().map(Factor::log_det), self.sizes());
        (factors, Array::map([&a, &b, &n, &p], |[a, b, n, p]| p * a + n * b))
    }

    fn sizes(&self) -> [Array; 2] {
        [&self.rows, &self.columns].map(|matrix| (matrix.size() as f64).into())
    }

    fn log_det(&self) -> Array {
        self.location.checked(&self.factors().1)
    }

    fn means(&self) -> Array {
        self.location.enter(&self.location.loc)
    }

    fn variances(&self) -> Array {
        let [rows, columns] = [&self.rows, &self.columns].map(|matrix| matrix.variances().to_column());
        Array::map([&rows, &columns.transposed()], |[u, v]| u * v)
    }

    fn validate_the_rest(&self) -> Result<(), InvalidParameter> {
        self.rows.validate(NAME)?;
        self.columns.validate(NAME)
    }

    #[track_caller]
    fn log_density<const E: usize>(&self, method: &str, value: Operand<E>) -> Array {
        let [x, offset] = self.location.offset(method, self.rows.named(), value);
        let ([rows, columns], log_det) = self.factors();
        let z = columns.whiten(&rows.whiten(&offset).transposed()).transposed();
        let distance = Array::sum(2, [&z, &x.detach()], |[z, x]| square_or_infinity(z, x));
        self.location.normal_log_density(&distance, &self.location.checked(&log_det))
    }

    #[track_caller]
    fn draw<const E: usize>(
        &self,
        method: &str,
        key: Key,
        shape: [usize; E],
        is_unrounded: bool,
    ) -> (Operand<E>, impl FnOnce() -> Tensor<E>) {
        let location = self.location.expand(method, shape);
        let (([rows, columns], log_det), noise) = (self.factors(), location.noise(key, self.columns.size()));
        let offset = rows.colour(&columns.colour(&noise.transposed()).transposed());
        (location.draw(offset, None, &log_det, is_unrounded), move || {
            let distance = Array::sum(2, [&noise], |[z]| z * z);
            location
                .placement
                .finish(location.normal_log_density(&distance, &self.location.checked(&log_det)))
        })
    }
}

debug_parameters!(MatrixNormal, |self|
    "loc" => self.location.loc, self.rows.name => self.rows.given, self.columns.name => self.columns.given);

located!(MatrixNormal: rows, columns);

impl<const D: usize> Entropy<D> for MatrixNormal<D> {
    fn entropy(&self) -> Tensor<D> {
        self.location.normal_entropy(&self.log_det())
    }
}
