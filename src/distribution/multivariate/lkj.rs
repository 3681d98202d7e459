use super::{
    LKJCholesky,
    lkj_cholesky::Variant::Matrix,
    square::{check_expands, factorized},
};
use crate::{
    distribution::{Distribution, Entropy, InvalidParameter, Mode, Moments, Reparameterized, Support},
    formula::{Array, Operand, PartsOf, Value, check_rank},
    random::{Draw, Key},
    transform::correlation_of,
};
use burn::{prelude::*, tensor::DType};

/// A random n × n correlation matrix R, whose density goes as det(R)^(η − 1) (Lewandowski, Kurowicka and Joe, 2009). With
/// η = 1 it is uniform. Each correlation has mean 0 and variance 1/(2η + n − 1).
///
/// `log_prob` is the density of the entries below the diagonal, and its gradient in the value is (η − 1) R⁻¹. It is −∞ for
/// a value that has no Cholesky factor or is further from symmetric than √ε. It is also −∞ unless the diagonal is 1 within
/// 4 `dim` times the ε of `f32`, or 8 ε in half precision. The mode is the identity, or NaN if η ≤ 1.
///
/// A draw is L Lᵀ, for the draw L of [`LKJCholesky`] from the same key. Use that family if the model needs only the factor.
/// With η far below 1, many draws are singular once they are rounded. The correlations of such a draw are divided by
/// 1 + 2 (n + 1) ε, so that it can be factorized. A [`Draw`] keeps the true factor.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::prelude::*;
///
/// // With η = 2, the one correlation r has the density ¾ (1 − r²).
/// let prior = LKJ::new(2, 2.0);
/// let value = Tensor::<2>::from_floats([[1.0, 0.5], [0.5, 1.0]], &Device::flex());
/// assert!((prior.prob(value).into_scalar::<f32>() - 0.5625).abs() < 1e-6);
/// assert_eq!(prior.log_prob(prior.sample_shaped([5, 2, 2])).dims(), [5, 1, 1]);
/// assert_eq!((prior.dim(), prior.concentration().dims()), (2, [1, 1]));
/// ```
#[derive(Clone)]
#[doc(alias = "lkj_corr", alias = "LKJCorr")]
pub struct LKJ<const D: usize> {
    /// The distribution of the Cholesky factor.
    pub(crate) factor: LKJCholesky<D>,
}

impl<const D: usize> LKJ<D> {
    /// For matrices of `dim` rows. `concentration` > 0 is a tensor `[.., 1, 1]`, or a number, which gives rank 2.
    ///
    /// # Panics
    /// If `dim` is 0, or `concentration` has another shape.
    #[track_caller]
    pub fn new(dim: usize, concentration: impl Value<2, D>) -> Self {
        Self { factor: LKJCholesky::new_as(Matrix, dim, concentration.into_operand()) }
    }

    /// The number of rows.
    #[doc(alias = "dimension")]
    pub fn dim(&self) -> usize {
        self.factor.dim()
    }

    /// The concentration η, as `[.., 1, 1]`.
    pub fn concentration(&self) -> Tensor<D> {
        self.factor.concentration()
    }

    /// The same distribution with draws of this shape, to which its own must broadcast. Nothing is copied.
    /// See the [module's example](crate::distribution).
    #[track_caller]
    pub fn expand<const E: usize>(&self, shape: [usize; E]) -> LKJ<E> {
        check_rank!(E >= D);
        check_expands(&"LKJ::expand", self.dims(), shape);
        LKJ { factor: self.factor.expand(shape) }
    }

    /// What a draw keeps from before rounding is its factor.
    #[track_caller]
    fn draw<const E: usize>(
        &self,
        method: &str,
        key: Key,
        shape: [usize; E],
        is_unrounded: bool,
    ) -> (Operand<E>, impl FnOnce() -> Tensor<E>) {
        let (placement, [lower, logs, terms]) = self.factor.onion((Matrix, method), key, shape);
        let stored = correlation_of(&placement, &lower);
        let draw = if is_unrounded {
            Operand::from_signed_logs(stored, PartsOf::Factor, [&lower.operand(), &1.into(), &logs.operand()])
        } else {
            stored.into()
        };
        (draw, move || placement.finish(Array::sum(2, [&terms], |[term]| term)))
    }
}

debug_parameters!(LKJ, |self| "dim" => self.dim(), "concentration" => self.factor.concentration);

impl<const D: usize> Distribution<D> for LKJ<D> {
    type Kind = Float;

    forward!(factor: dims, device, event_rank);
    forward!(factor copy detach());
    forward!(factor copy to_device(device: &Device));
    from_draw!(Distribution);

    fn support(&self) -> Support<D> {
        Support::Correlation
    }

    #[track_caller]
    fn log_prob<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
        check_rank!(E >= D);
        let given = value.into_operand();
        let value = Array::from(&given);
        let (placement, inputs) = self.factor.enter((Matrix, "log_prob"), Some(&value));
        let value = placement.enter(value);
        let (factor, outside) = match given.logs(PartsOf::Factor) {
            // Whatever has a factor is positive definite, even if its floats are not.
            Some([lower, logs]) => {
                let unknown = Array::sum(2, [&value.detach()], |[x]| x.is_nan().select(f64::NAN, 0.0));
                ((placement.enter(lower), Some(placement.enter(logs))), unknown)
            }
            None => {
                let [lower, outside] = factorized(&placement, &value);
                ((lower, None), outside)
            }
        };
        // This checks the length of each row of the factor, and so the diagonal of the matrix.
        self.factor.log_density(&placement, inputs, factor, &outside)
    }

    #[track_caller]
    fn meeting(&self, device: &Device, dtype: DType) -> Self {
        Self { factor: self.factor.meeting_as(Matrix, device, dtype) }
    }

    fn validate(&self) -> Result<(), InvalidParameter> {
        self.factor.validate_as(Matrix)
    }
}

impl<const D: usize> Reparameterized<D> for LKJ<D> {
    from_draw!(Reparameterized);
}

impl<const D: usize> Entropy<D> for LKJ<D> {
    fn entropy(&self) -> Tensor<D> {
        self.factor.entropy_as(Matrix)
    }
}

impl<const D: usize> Moments<D> for LKJ<D> {
    fn mean(&self) -> Tensor<D> {
        self.factor.entries((Matrix, "mean"), |_, _| [1.0, 0.0, 0.0].map(Into::into))
    }

    fn variance(&self) -> Tensor<D> {
        // A correlation is distributed as an entry in the factor's first column.
        self.factor
            .entries((Matrix, "variance"), |row, _| [0.0.into(), row.other_variance(), row.other_variance()])
    }

    fn stddev(&self) -> Tensor<D> {
        self.factor.entries((Matrix, "stddev"), |row, _| {
            let spread = row.other_variance().sqrt();
            [0.0.into(), spread, spread]
        })
    }
}

impl<const D: usize> Mode<D> for LKJ<D> {
    fn mode(&self) -> Tensor<D> {
        self.factor.entries((Matrix, "mode"), |_, eta| {
            [1.0, 0.0, 0.0].map(|entry| eta.less_equal(1.0).select(f64::NAN, entry))
        })
    }
}
