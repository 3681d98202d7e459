mod bartlett;
mod inverted;
mod methods;
mod shared;

pub(super) use bartlett::Variant;

use super::{
    matrix::{Matrix, MatrixForm},
    square::{check_expands, check_scalar, per_matrix, placement_of},
};
use crate::formula::{Array, Operand, Placement, Value, check_rank};
use burn::prelude::*;

/// The Wishart distribution of n × n positive definite matrices, with ν degrees of freedom and scale Σ. Its
/// density is det(X)^((ν − n − 1)/2) exp(−tr(Σ⁻¹X)/2)/(det(2Σ)^(ν/2) Γₙ(ν/2)), and its mean is ν Σ.
///
/// `log_prob` is the density of the lower triangle, and its gradient in the value is symmetric. It is −∞ for
/// a value that has no Cholesky factor, or is further from symmetric than √ε of its diagonal. The mode
/// is NaN if ν < n + 1.
///
/// Draws are by Bartlett's decomposition, with the implicit gradients of its gamma draws. With ν near n − 1,
/// many are singular once they are rounded. The diagonal of such a draw is raised by a factor of
/// 1 + 2 (n + 1) ε, so that it can be factorized. A [`Draw`](crate::Draw) keeps the true factor.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::prelude::*;
///
/// let scale = Tensor::<2>::from_floats([[4.0, 2.0], [2.0, 5.0]], &Device::flex());
/// let wishart = Wishart::from_covariance(3.0, scale);
/// assert_eq!(wishart.mean().into_data(), [[12.0f32, 6.0], [6.0, 15.0]].into());
/// assert_eq!(wishart.log_prob(wishart.sample_shaped([5, 2, 2])).dims(), [5, 1, 1]);
///
/// // Each form of the scale converts to the others.
/// let same = Wishart::from_precision(wishart.df(), wishart.precision());
/// assert_eq!(same.scale_tril().into_data(), [[2.0f32, 0.0], [1.0, 2.0]].into());
/// let same = Wishart::from_scale_tril(wishart.df(), wishart.scale_tril());
/// assert_eq!(same.covariance().into_data(), [[4.0f32, 2.0], [2.0, 5.0]].into());
/// ```
#[derive(Clone)]
pub struct Wishart<const D: usize> {
    pub(crate) df: Operand<D>,
    pub(crate) matrix: Matrix,
    pub(crate) dims: [usize; D],
}

const DF_RULE: &str = "finite and greater than the number of rows minus 1";

impl<const D: usize> Wishart<D> {
    /// With the positive definite scale Σ, as `[.., n, n]`, which torch calls `covariance_matrix`.
    ///
    /// `df` > n − 1 is a number, or a tensor `[.., 1, 1]` with at least as many axes as the matrix.
    ///
    /// # Panics
    /// If the shapes, dtypes or devices do not match, or a plain number is outside its domain.
    #[track_caller]
    pub fn from_covariance<const M: usize>(df: impl Value<M, D>, covariance: impl Into<Operand<M>>) -> Self {
        Self::new("Wishart::from_covariance", df.into_operand(), MatrixForm::Covariance, covariance.into())
    }

    /// With the lower Cholesky factor of Σ, whose diagonal is positive. See [`Self::from_covariance`].
    #[track_caller]
    pub fn from_scale_tril<const M: usize>(df: impl Value<M, D>, scale_tril: impl Into<Operand<M>>) -> Self {
        Self::new("Wishart::from_scale_tril", df.into_operand(), MatrixForm::ScaleTril, scale_tril.into())
    }

    /// With the positive definite Σ⁻¹. See [`Self::from_covariance`].
    #[track_caller]
    pub fn from_precision<const M: usize>(df: impl Value<M, D>, precision: impl Into<Operand<M>>) -> Self {
        Self::new("Wishart::from_precision", df.into_operand(), MatrixForm::Precision, precision.into())
    }

    #[track_caller]
    pub(super) fn new<const M: usize>(
        method: &str,
        df: Operand<D>,
        form: MatrixForm,
        matrix: Operand<M>,
    ) -> Self {
        check_scalar(&method, "df", &df);
        let (given, own) = (matrix.unsqueeze::<D>().dims(), df.dims());
        let matrix = Matrix::new(&method, form, matrix, &[df.named("df")]);
        let Some(dims) = Array::broadcast(&own, &given) else {
            let name = form.name();
            panic!(
                "{method}: `df` has shape {own:?}, which does not broadcast with the shape {given:?} of `{name}`"
            )
        };
        if let Some(df) = df.number() {
            let least = matrix.size() as f64 - 1.0;
            assert!(
                df > least && df.is_finite(),
                "{method}: `df` must be {DF_RULE}, which is {least}, found {df}"
            );
        }
        Self { df, matrix, dims: std::array::from_fn(|axis| dims[axis]) }
    }

    /// The degrees of freedom ν, as `[.., 1, 1]`.
    pub fn df(&self) -> Tensor<D> {
        let (placement, df) = self.enter("Wishart::df", None);
        placement.finish(&df)
    }

    /// The scale, Σ.
    #[doc(alias = "covariance_matrix")]
    pub fn covariance(&self) -> Tensor<D> {
        self.in_form(MatrixForm::Covariance)
    }

    /// The lower Cholesky factor of Σ.
    pub fn scale_tril(&self) -> Tensor<D> {
        self.in_form(MatrixForm::ScaleTril)
    }

    /// Σ⁻¹.
    #[doc(alias = "precision_matrix")]
    pub fn precision(&self) -> Tensor<D> {
        self.in_form(MatrixForm::Precision)
    }

    /// The same distribution with draws of this shape, to which its own must broadcast. Nothing is copied.
    /// See the [module's example](crate::distribution).
    #[track_caller]
    pub fn expand<const E: usize>(&self, shape: [usize; E]) -> Wishart<E> {
        check_rank!(E >= D);
        check_expands(&"Wishart::expand", self.dims, shape);
        Wishart { df: self.df.unsqueeze(), matrix: self.matrix.clone(), dims: shape }
    }

    fn in_form(&self, form: MatrixForm) -> Tensor<D> {
        self.placement("Wishart", None).finish(self.matrix.in_form(form).expand(&self.dims))
    }

    #[track_caller]
    fn placement(&self, method: &str, value: Option<&Array>) -> Placement {
        placement_of(method, &self.dims, &[self.df.named("df"), self.matrix.named()], value)
    }

    /// The degrees of freedom of each matrix.
    #[track_caller]
    fn enter(&self, method: &str, value: Option<&Array>) -> (Placement, Array) {
        let placement = self.placement(method, value);
        let df = placement.enter(&self.df).expand(&per_matrix(&self.dims));
        (placement, df)
    }
}

debug_parameters!(Wishart, |self| "df" => self.df, self.matrix.form.name() => self.matrix.given);
