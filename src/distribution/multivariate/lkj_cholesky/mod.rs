pub(crate) mod row;
mod shared;

pub(super) use shared::Variant;

use super::square::check_expands;
use crate::{
    distribution::{Distribution, Entropy, InvalidParameter, Mode, Moments, Reparameterized, Support},
    formula::{Array, Operand, PartsOf, Value, check_rank},
    random::{Draw, Key},
};
use burn::{prelude::*, tensor::DType};

/// The Cholesky factor L of a random correlation matrix, whose own density goes as det(L Lᵀ)^(η − 1)
/// (Lewandowski, Kurowicka and Joe, 2009). The density of L goes as ∏ Lᵢᵢ^(n − i + 2η − 2), over its rows
/// i = 1, …, n. [`LKJ`](super::LKJ) is the distribution of the matrix itself.
///
/// As in torch, `log_prob` is the density of the entries below the diagonal, and its gradient in the value
/// is on the diagonal. It is −∞ unless the value is lower triangular with a positive diagonal, and each
/// row's squares add up to 1 within 4 `dim` times the ε of `f32`, or 8 ε in half precision. A diagonal entry
/// near 1 has lost its digits, so its logarithm is taken from the rest of its row.
///
/// Draws are by the onion method. `rsample` has the implicit gradients of its gamma draws. The moments are
/// those of each entry of L. The mode is the identity, or NaN if η ≤ 1.
///
/// ```
/// # use burn_prob::prelude::*;
/// // With η = 1, the one correlation is uniform on (−1, 1).
/// let prior = LKJCholesky::new(2, 1.0);
/// assert!((prior.prob(prior.sample()).into_scalar::<f32>() - 0.5).abs() < 1e-6);
/// assert_eq!((prior.dim(), prior.concentration().dims()), (2, [1, 1]));
/// ```
#[derive(Clone, Debug)]
#[doc(alias = "CholeskyLKJ", alias = "lkj_corr_cholesky")]
pub struct LKJCholesky<const D: usize> {
    pub(crate) concentration: Operand<D>,
    dims: [usize; D],
}

impl<const D: usize> LKJCholesky<D> {
    /// For matrices of `dim` rows. `concentration` > 0 is a tensor `[.., 1, 1]`, or a number, which gives rank 2.
    ///
    /// # Panics
    /// If `dim` is 0, or `concentration` has another shape.
    #[track_caller]
    pub fn new(dim: usize, concentration: impl Value<2, D>) -> Self {
        Self::new_as(Variant::Factor, dim, concentration.into_operand())
    }

    /// The number of rows.
    pub fn dim(&self) -> usize {
        self.dims[D - 1]
    }

    /// The concentration η, as `[.., 1, 1]`.
    pub fn concentration(&self) -> Tensor<D> {
        let (placement, [concentration, ..]) = self.enter((Variant::Factor, "concentration"), None);
        placement.finish(&concentration)
    }

    /// The same distribution with draws of this shape, to which its own must broadcast. Nothing is copied.
    /// See the [module's example](crate::distribution).
    #[track_caller]
    pub fn expand<const E: usize>(&self, shape: [usize; E]) -> LKJCholesky<E> {
        check_rank!(E >= D);
        check_expands(&"LKJCholesky::expand", self.dims, shape);
        LKJCholesky { concentration: self.concentration.unsqueeze(), dims: shape }
    }

    #[track_caller]
    fn draw<const E: usize>(
        &self,
        method: &str,
        key: Key,
        shape: [usize; E],
        is_unrounded: bool,
    ) -> (Operand<E>, impl FnOnce() -> Tensor<E>) {
        let (placement, [draw, logs, terms]) = self.onion((Variant::Factor, method), key, shape);
        // The least positive float depends on the type that is stored.
        let stored = Array::from(placement.finish::<E>(&draw));
        let places = stored.places();
        let kept = Array::map([&stored, &places[0], &places[1]], |[x, row, column]| {
            column.equal(row).select(x.clamp_positive(), x)
        });
        let stored = Tensor::from_dispatch(kept.tensor());
        let log_density = move || placement.finish(Array::sum(2, [&terms], |[term]| term));
        if !is_unrounded {
            return (stored.into(), log_density);
        }
        let entries = [&draw.operand(), &1.into(), &logs.operand()];
        (Operand::from_signed_logs(stored, PartsOf::Entries, entries), log_density)
    }
}

impl<const D: usize> Distribution<D> for LKJCholesky<D> {
    type Kind = Float;

    fn dims(&self) -> [usize; D] {
        self.dims
    }

    fn device(&self) -> Device {
        self.concentration.device().unwrap_or_default()
    }

    fn support(&self) -> Support<D> {
        Support::CorrCholesky
    }

    #[track_caller]
    fn log_prob<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
        check_rank!(E >= D);
        let given = value.into_operand();
        let value = Array::from(&given);
        let (placement, inputs) = self.enter((Variant::Factor, "log_prob"), Some(&value));
        let (value, logs) = match given.logs(PartsOf::Entries) {
            Some([value, logs]) => (placement.enter(value), Some(placement.enter(logs))),
            None => (placement.enter(value), None),
        };
        self.log_density(&placement, inputs, (value, logs), &0.0.into())
    }

    from_draw!(Distribution);

    fn detach(&self) -> Self {
        Self { concentration: self.concentration.detach(), ..*self }
    }

    fn to_device(&self, device: &Device) -> Self {
        Self { concentration: self.concentration.to_device(device), ..*self }
    }

    #[track_caller]
    fn meeting(&self, device: &Device, dtype: DType) -> Self {
        self.meeting_as(Variant::Factor, device, dtype)
    }

    fn event_rank(&self) -> usize {
        2
    }

    fn validate(&self) -> Result<(), InvalidParameter> {
        self.validate_as(Variant::Factor)
    }
}

impl<const D: usize> Reparameterized<D> for LKJCholesky<D> {
    from_draw!(Reparameterized);
}

impl<const D: usize> Entropy<D> for LKJCholesky<D> {
    fn entropy(&self) -> Tensor<D> {
        self.entropy_as(Variant::Factor)
    }
}

impl<const D: usize> Moments<D> for LKJCholesky<D> {
    fn mean(&self) -> Tensor<D> {
        self.entries((Variant::Factor, "mean"), |row, _| [row.diagonal_mean(), 0.0.into(), 0.0.into()])
    }

    fn variance(&self) -> Tensor<D> {
        self.entries((Variant::Factor, "variance"), |row, _| {
            [row.diagonal_variance(), row.other_variance(), 0.0.into()]
        })
    }

    fn stddev(&self) -> Tensor<D> {
        self.entries((Variant::Factor, "stddev"), |row, _| {
            [row.diagonal_variance().sqrt(), row.other_variance().sqrt(), 0.0.into()]
        })
    }
}

impl<const D: usize> Mode<D> for LKJCholesky<D> {
    fn mode(&self) -> Tensor<D> {
        self.entries((Variant::Factor, "mode"), |_, eta| {
            let [diagonal, before] = [1.0, 0.0].map(|entry| eta.less_equal(1.0).select(f64::NAN, entry));
            [diagonal, before, 0.0.into()]
        })
    }
}
