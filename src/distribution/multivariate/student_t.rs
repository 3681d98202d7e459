use super::{
    factor::Factor,
    located::located,
    location::{Location, square_or_infinity, squared_length},
    matrix::{Matrix, MatrixForm},
    square::random,
    student_formulas as formulas,
};
use crate::{
    distribution::{Entropy, InvalidParameter, family::ending},
    formula::{Array, Domain, Operand, row},
    random::Key,
};
use burn::prelude::*;

const NAME: &str = "MultivariateStudentT";

/// Student's t distribution of vectors, with density
/// Γ((ν + k)/2) (1 + (x − μ)ᵀ Σ⁻¹ (x − μ)/ν)^(−(ν + k)/2)/(Γ(ν/2) √((νπ)ᵏ det Σ)), where Σ = L Lᵀ.
///
/// Shapes are as for [`MultivariateNormal`](crate::MultivariateNormal), which it approaches without loss of
/// digits as ν grows. The mean is NaN for ν ≤ 1. The variance is NaN there too, and ∞ for 1 < ν ≤ 2.
///
/// A draw is μ + L ε √(ν/χ²), with implicit gradients in ν (Figurnov, Mohamed and Mnih, 2018). With ν far
/// below 1, a coordinate may overflow: it becomes the greatest float of its sign, with gradient 0.
/// A [`Draw`](crate::Draw) keeps the true one.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::prelude::*;
///
/// let device = Device::flex();
/// let p = MultivariateStudentT::new(4.0, Tensor::<1>::zeros([2], &device), Tensor::<2>::eye(2, &device));
/// assert_eq!((p.df().dims(), p.loc().dims(), p.scale_tril().dims()), ([1], [2], [2, 2]));
/// // The covariance is not Σ, but ν/(ν − 2) times that.
/// assert_eq!(p.covariance::<2>().into_data(), [[2.0f32, 0.0], [0.0, 2.0]].into());
/// // In two dimensions, the peak does not depend on ν.
/// assert!((p.prob(0.0).into_scalar::<f32>() - 1.0 / std::f32::consts::TAU).abs() < 1e-6);
/// ```
#[derive(Clone)]
#[doc(alias = "multivariate_t", alias = "MultivariateStudentTLinearOperator")]
pub struct MultivariateStudentT<const D: usize> {
    location: Location<D>,
    df: Array,
    matrix: Matrix,
}

impl<const D: usize> MultivariateStudentT<D> {
    /// With `df` > 0 degrees of freedom, as a number or `[.., 1]`. `loc` and `scale_tril` are as in
    /// [`MultivariateNormal::from_scale_tril`](crate::MultivariateNormal::from_scale_tril).
    #[track_caller]
    pub fn new<const M: usize>(
        df: impl Into<Operand<D>>,
        loc: impl Into<Operand<D>>,
        scale_tril: impl Into<Operand<M>>,
    ) -> Self {
        const { assert!(2 <= M && M <= D + 1, "a matrix has from 2 axes to one more than `loc` has") };
        let (function, df, loc) = ("MultivariateStudentT::new", df.into(), loc.into());
        Domain::Positive.check(function, "df", df.number());
        let dims = df.dims();
        assert!(
            dims[D - 1] == 1,
            "{function}: `df` must have size 1 on its last axis, found the shape {dims:?}"
        );
        let matrix = Matrix::new(
            &function,
            MatrixForm::ScaleTril,
            scale_tril.into(),
            &[df.named("df"), loc.named("loc")],
        );
        let location = Location::new((NAME, "new"), loc, ("scale_tril", &matrix.given), &[("df", &df)]);
        Self { location, df: Array::from(&df), matrix }
    }

    /// The degrees of freedom, ν, as `[.., 1]`.
    pub fn df(&self) -> Tensor<D> {
        self.location.placement.finish(self.entered_df().expand(&ending(self.location.dims, 1)))
    }

    /// L, in the shape that [`MultivariateNormal::covariance`](crate::MultivariateNormal::covariance)
    /// describes.
    #[track_caller]
    pub fn scale_tril<const M: usize>(&self) -> Tensor<M> {
        self.location.matrices("scale_tril", &self.matrix.in_form(MatrixForm::ScaleTril))
    }

    /// Σ ν/(ν − 2), in that shape too. Where the variances are not finite, the rest of it is NaN.
    #[track_caller]
    #[doc(alias = "covariance_matrix")]
    pub fn covariance<const M: usize>(&self) -> Tensor<M> {
        let scale = self.matrix.in_form(MatrixForm::Covariance);
        let inputs = [&scale, &self.entered_df().to_column(), &scale.identity()];
        let covariance = Array::map(inputs, |[scale, df, diagonal]| {
            formulas::variance(df, scale).nan_unless(df.greater(2.0) | diagonal.equal(1.0))
        });
        self.location.matrices("covariance", &covariance)
    }

    fn entered_df(&self) -> Array {
        self.location.placement.enter(self.df.clone())
    }

    fn size(&self) -> Array {
        (self.location.size() as f64).into()
    }

    /// The determinant knows nothing of `loc`.
    fn factor_and_log_det(&self) -> (Factor, Array) {
        let factor = self.matrix.factor();
        let inputs = [&factor.log_det().to_vector(), &self.entered_df()];
        let log_det = Array::map(inputs, |[log_det, df]| log_det.nan_unless(Domain::Positive.holds(df)));
        (factor, log_det)
    }

    fn log_det(&self) -> Array {
        self.location.checked(&self.factor_and_log_det().1)
    }

    fn means(&self) -> Array {
        Array::map([&self.location.enter(&self.location.loc), &self.entered_df()], |[loc, df]| {
            loc.nan_unless(df.greater(1.0))
        })
    }

    fn variances(&self) -> Array {
        Array::map([&self.entered_df(), &self.matrix.variances()], |[df, scale]| {
            formulas::variance(df, scale)
        })
    }

    fn validate_the_rest(&self) -> Result<(), InvalidParameter> {
        self.location.validate("df", Domain::Positive, self.df.clone())?;
        self.matrix.validate(NAME)
    }

    /// The tails are so heavy that a squared distance may overflow where the log density is modest. So a far
    /// offset is divided by a power of two before it is whitened.
    #[track_caller]
    fn log_density<const E: usize>(&self, method: &str, value: Operand<E>) -> Array {
        let (parts, x) =
            (self.location.parts(&value), self.location.value(method, self.matrix.named(), value));
        let ((factor, log_det), loc) = (self.factor_and_log_det(), self.location.enter(&self.location.loc));
        let log_det = self.location.checked(&log_det);
        let [offset, stretch, ln_stretch] = match &parts {
            None => {
                let inputs = [&x, &loc, &log_det, &self.size()].map(Array::detach);
                let stretch = Array::reduce(1, inputs.each_ref(), |[x, loc, log_det, size]| {
                    formulas::stretch_for([row::max((0.5 * x - 0.5 * loc).abs()), log_det, size])
                });
                let offset =
                    Array::map([&x, &loc, &stretch], |[x, loc, stretch]| x / stretch - loc / stretch);
                [offset, stretch, 0.0.into()]
            }
            Some([anchor, low, gap, ln]) => {
                let inputs = [&loc, &log_det, &self.size(), anchor, low, gap, ln].map(Array::detach);
                let ln_stretch =
                    Array::reduce(1, inputs.each_ref(), |x| row::max(formulas::ln_stretch_for(x)));
                [
                    Array::map([&loc, &ln_stretch, anchor, low, gap, ln], formulas::shrunk),
                    1.0.into(),
                    ln_stretch,
                ]
            }
        };
        let z = factor.whiten(&offset.to_column()).to_vector();
        let square = Array::sum(1, [&z, &x.detach()], |[z, x]| square_or_infinity(z, x));
        Array::map(
            [&self.entered_df(), &square, &stretch, &ln_stretch, &log_det, &self.size()],
            |[df, square, stretch, ln, log_det, size]| {
                formulas::log_density([df, square, stretch * ln.exp(), stretch.ln() + ln, log_det, size])
            },
        )
    }

    /// The draws, and what finds their log density.
    #[track_caller]
    fn draw<const E: usize>(
        &self,
        method: &str,
        key: Key,
        shape: [usize; E],
        is_unrounded: bool,
    ) -> (Operand<E>, impl FnOnce() -> Tensor<E>) {
        let (location, [normal_key, gamma_key]) = (self.location.expand(method, shape), key.split());
        let ((factor, log_det), df, size) = (self.factor_and_log_det(), self.entered_df(), self.size());
        let [stretch, ln_stretch] = random(gamma_key, [&df.expand(&ending(shape, 1))], |stream, [df]| {
            formulas::draw_stretch(stream, df)
        });
        let noise = location.noise(normal_key, location.size());
        let (stretch, normal) = (stretch.detach(), factor.colour(&noise.to_column()).to_vector());
        let offset = Array::map([&normal, &stretch, &ln_stretch], formulas::stretched);
        let draws = location.draw(offset, Some([&normal, &ln_stretch]), &log_det, is_unrounded);
        (draws, move || {
            let log_det = self.location.checked(&log_det);
            let inputs = [&df, &squared_length(&noise), &stretch, &ln_stretch, &log_det, &size];
            location.placement.finish(Array::map(inputs, formulas::log_density))
        })
    }
}

debug_parameters!(MultivariateStudentT, |self|
    "df" => self.df, "loc" => self.location.loc, "scale_tril" => self.matrix.given);

located!(MultivariateStudentT: df, matrix);

impl<const D: usize> Entropy<D> for MultivariateStudentT<D> {
    fn entropy(&self) -> Tensor<D> {
        self.location
            .placement
            .finish(Array::map([&self.entered_df(), &self.log_det(), &self.size()], formulas::entropy))
    }
}
