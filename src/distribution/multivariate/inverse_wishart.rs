use super::{Wishart, matrix::MatrixForm, square::check_expands, wishart::Variant::Inverse};
use crate::{
    distribution::{Distribution, Entropy, InvalidParameter, Mode, Moments, Reparameterized, Support},
    formula::{Condition, Operand, Real, Value, check_rank},
    random::{Draw, Key},
};
use burn::{prelude::*, tensor::DType};

/// The distribution of an n × n matrix whose inverse is [`Wishart`], with ν degrees of freedom and scale Ψ⁻¹. Its density is
/// det(Ψ/2)^(ν/2) det(X)^(−(ν + n + 1)/2) exp(−tr(Ψ X⁻¹)/2)/Γₙ(ν/2). It is the conjugate prior of a normal's covariance.
///
/// `log_prob` is the density of the lower triangle, on the same terms as `Wishart`'s. The mode is Ψ/(ν + n + 1), and the
/// mean Ψ/(ν − n − 1). The variances are ∞ if ν ≤ n + 3. If ν ≤ n + 1, the mean and the variance are ∞ on the diagonal,
/// and NaN elsewhere.
///
/// Draws are by Bartlett's decomposition, with the implicit gradients of its gamma draws. With ν near n − 1, many are
/// singular once they are rounded, and are raised as `Wishart`'s are. Many also overflow. Those are scaled into range, and
/// an entry has no gradient where that could overflow. A [`Draw`] keeps the true factor.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::prelude::*;
///
/// let scale = Tensor::<2>::from_floats([[4.0, 2.0], [2.0, 5.0]], &Device::flex());
/// let prior = InverseWishart::from_covariance(5.0, scale);
/// assert_eq!(prior.mean().into_data(), [[2.0f32, 1.0], [1.0, 2.5]].into());
/// assert_eq!(prior.log_prob(prior.sample_shaped([5, 2, 2])).dims(), [5, 1, 1]);
///
/// // Each form of the scale converts to the others.
/// let same = InverseWishart::from_precision(prior.df(), prior.precision());
/// assert_eq!(same.scale_tril().into_data(), [[2.0f32, 0.0], [1.0, 2.0]].into());
/// let same = InverseWishart::from_scale_tril(prior.df(), prior.scale_tril());
/// assert_eq!(same.covariance().into_data(), [[4.0f32, 2.0], [2.0, 5.0]].into());
/// ```
#[derive(Clone)]
#[doc(alias = "invwishart", alias = "inv_wishart")]
pub struct InverseWishart<const D: usize> {
    /// It holds ν and Ψ. So it is not the distribution of the inverse, whose scale is Ψ⁻¹.
    pub(crate) parameters: Wishart<D>,
}

impl<const D: usize> InverseWishart<D> {
    /// With the positive definite scale Ψ, as `[.., n, n]`, which NumPyro calls `scale_matrix`.
    ///
    /// `df` > n − 1 is a number, or a tensor `[.., 1, 1]` with at least as many axes as the matrix.
    ///
    /// # Panics
    /// If the shapes, dtypes or devices do not match, or a plain number is outside its domain.
    #[track_caller]
    pub fn from_covariance<const M: usize>(df: impl Value<M, D>, covariance: impl Into<Operand<M>>) -> Self {
        Self::new(df.into_operand(), MatrixForm::Covariance, covariance.into())
    }

    /// With the lower Cholesky factor of Ψ, whose diagonal is positive. See [`Self::from_covariance`].
    #[track_caller]
    pub fn from_scale_tril<const M: usize>(df: impl Value<M, D>, scale_tril: impl Into<Operand<M>>) -> Self {
        Self::new(df.into_operand(), MatrixForm::ScaleTril, scale_tril.into())
    }

    /// With the positive definite Ψ⁻¹, which NumPyro calls `rate_matrix`. See [`Self::from_covariance`].
    #[track_caller]
    pub fn from_precision<const M: usize>(df: impl Value<M, D>, precision: impl Into<Operand<M>>) -> Self {
        Self::new(df.into_operand(), MatrixForm::Precision, precision.into())
    }

    #[track_caller]
    fn new<const M: usize>(df: Operand<D>, form: MatrixForm, matrix: Operand<M>) -> Self {
        Self { parameters: Wishart::new(&format!("InverseWishart::from_{}", form.name()), df, form, matrix) }
    }

    /// The degrees of freedom ν, as `[.., 1, 1]`.
    #[doc(alias = "concentration")]
    pub fn df(&self) -> Tensor<D> {
        self.parameters.df()
    }

    /// The scale, Ψ.
    #[doc(alias = "scale_matrix")]
    pub fn covariance(&self) -> Tensor<D> {
        self.parameters.covariance()
    }

    /// The lower Cholesky factor of Ψ.
    pub fn scale_tril(&self) -> Tensor<D> {
        self.parameters.scale_tril()
    }

    /// Ψ⁻¹.
    #[doc(alias = "rate_matrix")]
    pub fn precision(&self) -> Tensor<D> {
        self.parameters.precision()
    }

    /// The same distribution with draws of this shape, to which its own must broadcast. Nothing is copied.
    /// See the [module's example](crate::distribution).
    #[track_caller]
    pub fn expand<const E: usize>(&self, shape: [usize; E]) -> InverseWishart<E> {
        check_rank!(E >= D);
        check_expands(&"InverseWishart::expand", self.dims(), shape);
        InverseWishart { parameters: self.parameters.expand(shape) }
    }

    #[track_caller]
    fn draw<const E: usize>(
        &self,
        method: &str,
        key: Key,
        shape: [usize; E],
        is_unrounded: bool,
    ) -> (Operand<E>, impl FnOnce() -> Tensor<E>) {
        self.parameters.draw_as((Inverse, method), key, shape, is_unrounded)
    }
}

debug_parameters!(InverseWishart, |self|
    "df" => self.parameters.df, self.parameters.matrix.name => self.parameters.matrix.given);

impl<const D: usize> Distribution<D> for InverseWishart<D> {
    type Kind = Float;

    forward!(parameters: dims, device, support, event_rank);
    forward!(parameters copy detach());
    forward!(parameters copy to_device(device: &Device));
    from_draw!(Distribution);

    #[track_caller]
    fn log_prob<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
        check_rank!(E >= D);
        self.parameters.log_prob_as(Inverse, value.into_operand())
    }

    #[track_caller]
    fn meeting(&self, device: &Device, dtype: DType) -> Self {
        self.parameters.matrix.named().check_meets("InverseWishart", device, dtype);
        self.clone()
    }

    fn validate(&self) -> Result<(), InvalidParameter> {
        self.parameters.validate_as(Inverse)
    }
}

impl<const D: usize> Reparameterized<D> for InverseWishart<D> {
    from_draw!(Reparameterized);
}

impl<const D: usize> Entropy<D> for InverseWishart<D> {
    fn entropy(&self) -> Tensor<D> {
        self.parameters.entropy_as(Inverse)
    }
}

/// What stands for a moment that does not exist. Off the diagonal, both tails are heavy.
fn unbounded(df: Real, size: Real, is_diagonal: Condition) -> Real {
    (is_diagonal | df.greater(size + 1.0)).select(f64::INFINITY, f64::NAN)
}

/// With m = ν − n, the variance is ((m + 1) Ψᵢⱼ² + (m − 1) Ψᵢᵢ Ψⱼⱼ)/(m (m − 1)² (m − 3)) (von Rosen, 1988). This gives it
/// as a² b, where neither overflows before the standard deviation does.
fn spread(df: Real, size: Real, [entry, first, second]: [Real; 3]) -> [Real; 2] {
    let (m, unit) = (df - size, first.sqrt() * second.sqrt());
    let share = (m + 1.0) / m * (entry / unit).powi(2) + (m - 1.0) / m;
    [unit / (m - 1.0), share / (df - (size + 3.0))]
}

impl<const D: usize> Moments<D> for InverseWishart<D> {
    fn mean(&self) -> Tensor<D> {
        self.parameters.entries("InverseWishart::mean", |df, size, [entry, ..], is_diagonal| {
            df.greater(size + 1.0).select(entry / (df - (size + 1.0)), unbounded(df, size, is_diagonal))
        })
    }

    fn variance(&self) -> Tensor<D> {
        self.parameters.entries("InverseWishart::variance", |df, size, entries, is_diagonal| {
            let [unit, share] = spread(df, size, entries);
            df.greater(size + 3.0).select(unit * share * unit, unbounded(df, size, is_diagonal))
        })
    }

    fn stddev(&self) -> Tensor<D> {
        self.parameters.entries("InverseWishart::stddev", |df, size, entries, is_diagonal| {
            let [unit, share] = spread(df, size, entries);
            df.greater(size + 3.0).select(unit * share.sqrt(), unbounded(df, size, is_diagonal))
        })
    }
}

impl<const D: usize> Mode<D> for InverseWishart<D> {
    fn mode(&self) -> Tensor<D> {
        self.parameters
            .entries("InverseWishart::mode", |df, size, [entry, ..], _| entry / (df + (size + 1.0)))
    }
}
