use super::{
    factor::Factor,
    located::located,
    location::{Location, square_or_infinity, squared_length},
    matrix::{Matrix, MatrixForm},
};
use crate::{
    distribution::{Entropy, InvalidParameter},
    formula::{Array, Operand},
    random::Key,
};
use burn::prelude::*;

const NAME: &str = "MultivariateNormal";

/// The normal distribution of vectors, with density exp(−(x − μ)ᵀ Σ⁻¹ (x − μ)/2)/√((2π)ᵏ det Σ).
///
/// The finite `loc` is `[.., k]`, or a number. The matrix is `[.., k, k]`, with its own rank from 2 to
/// `D + 1`, so a batch can share one without a copy. It is factorized once, by the constructor. A draw is
/// μ + L ε, where L Lᵀ = Σ, whichever constructor was used.
///
/// A matrix that is not positive definite gives NaN for its own entry of the batch. No jitter is added. As
/// with any Cholesky factor, errors grow with the condition number of the correlation matrix.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::prelude::*;
///
/// let device = Device::flex();
/// let covariance = Tensor::<2>::from_floats([[4.0, 2.0], [2.0, 5.0]], &device);
/// let p = MultivariateNormal::from_covariance(Tensor::<2>::zeros([5, 2], &device), covariance);
/// assert_eq!(p.log_prob(p.sample_shaped([100, 5, 2])).dims(), [100, 5, 1]);
/// let peak: f32 = p.prob(0.0).mean().into_scalar();
/// assert!((peak - 0.25 / std::f32::consts::TAU).abs() < 1e-6);
///
/// // Each form converts to the others.
/// let same = MultivariateNormal::from_precision(p.loc(), p.precision::<2>());
/// assert_eq!(same.scale_tril::<2>().into_data(), [[2.0f32, 0.0], [1.0, 2.0]].into());
/// let same = MultivariateNormal::from_scale_tril(p.loc(), p.scale_tril::<2>());
/// assert_eq!(same.covariance::<2>().into_data(), [[4.0f32, 2.0], [2.0, 5.0]].into());
/// ```
#[derive(Clone)]
#[doc(alias = "MVN", alias = "MvNormal", alias = "MultivariateNormalTriL")]
pub struct MultivariateNormal<const D: usize> {
    pub(crate) location: Location<D>,
    pub(crate) matrix: Matrix,
}

impl<const D: usize> MultivariateNormal<D> {
    /// From the lower triangular L, whose diagonal is positive. What lies above the diagonal is not read, and
    /// has gradient 0, but [`validate`](crate::Distribution::validate) refuses it unless it is 0.
    #[track_caller]
    pub fn from_scale_tril<const M: usize>(
        loc: impl Into<Operand<D>>,
        scale_tril: impl Into<Operand<M>>,
    ) -> Self {
        Self::new("from_scale_tril", loc.into(), MatrixForm::ScaleTril, scale_tril.into())
    }

    /// From the positive definite Σ. Only its symmetric part is read, so its gradient is symmetric.
    #[track_caller]
    pub fn from_covariance<const M: usize>(
        loc: impl Into<Operand<D>>,
        covariance: impl Into<Operand<M>>,
    ) -> Self {
        Self::new("from_covariance", loc.into(), MatrixForm::Covariance, covariance.into())
    }

    /// From the positive definite Σ⁻¹, which `log_prob` and the draws do not invert. Only its symmetric
    /// part is read.
    #[track_caller]
    pub fn from_precision<const M: usize>(
        loc: impl Into<Operand<D>>,
        precision: impl Into<Operand<M>>,
    ) -> Self {
        Self::new("from_precision", loc.into(), MatrixForm::Precision, precision.into())
    }

    #[track_caller]
    fn new<const M: usize>(constructor: &str, loc: Operand<D>, form: MatrixForm, matrix: Operand<M>) -> Self {
        const { assert!(2 <= M && M <= D + 1, "a matrix has from 2 axes to one more than `loc` has") };
        let matrix = Matrix::new(&format_args!("{NAME}::{constructor}"), form, matrix, &[loc.named("loc")]);
        Self { location: Location::new((NAME, constructor), loc, (form.name(), &matrix.given), &[]), matrix }
    }

    /// L, in the shape that [`covariance`](Self::covariance) describes.
    #[track_caller]
    pub fn scale_tril<const M: usize>(&self) -> Tensor<M> {
        self.location.matrices("scale_tril", &self.matrix.in_form(MatrixForm::ScaleTril))
    }

    /// Σ. At rank `D + 1` there is one for each entry of the batch. A lower rank leaves out the first axes.
    ///
    /// # Panics
    /// If the matrix differs along an axis that is left out.
    #[track_caller]
    #[doc(alias = "covariance_matrix")]
    pub fn covariance<const M: usize>(&self) -> Tensor<M> {
        self.location.matrices("covariance", &self.matrix.in_form(MatrixForm::Covariance))
    }

    /// Σ⁻¹, in the shape that [`covariance`](Self::covariance) describes.
    #[track_caller]
    #[doc(alias = "precision_matrix")]
    pub fn precision<const M: usize>(&self) -> Tensor<M> {
        self.location.matrices("precision", &self.matrix.in_form(MatrixForm::Precision))
    }

    fn factor_and_log_det(&self) -> (Factor, Array) {
        let factor = self.matrix.factor();
        let log_det = self.location.checked(&factor.log_det().to_vector());
        (factor, log_det)
    }

    fn log_det(&self) -> Array {
        self.factor_and_log_det().1
    }

    fn means(&self) -> Array {
        self.location.enter(&self.location.loc)
    }

    fn variances(&self) -> Array {
        self.matrix.variances()
    }

    fn validate_the_rest(&self) -> Result<(), InvalidParameter> {
        self.matrix.validate(NAME)
    }

    #[track_caller]
    fn log_density<const E: usize>(&self, method: &str, value: Operand<E>) -> Array {
        let [x, offset] = self.location.offset(method, self.matrix.named(), value);
        let (factor, log_det) = self.factor_and_log_det();

        let z = factor.whiten(&offset.to_column()).to_vector();
        let distance = Array::sum(1, [&z, &x.detach()], |[z, x]| square_or_infinity(z, x));
        self.location.normal_log_density(&distance, &log_det)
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
        let (factor, noise) = (self.matrix.factor(), location.noise(key, location.size()));
        let log_det = factor.log_det().to_vector();
        let draws =
            location.draw(factor.colour(&noise.to_column()).to_vector(), None, &log_det, is_unrounded);
        (draws, move || {
            let log_det = self.location.checked(&log_det);
            location.placement.finish(location.normal_log_density(&squared_length(&noise), &log_det))
        })
    }
}

debug_parameters!(MultivariateNormal, |self|
    "loc" => self.location.loc, self.matrix.form.name() => self.matrix.given);

located!(MultivariateNormal: matrix);

impl<const D: usize> Entropy<D> for MultivariateNormal<D> {
    fn entropy(&self) -> Tensor<D> {
        self.location.normal_entropy(&self.log_det())
    }
}
