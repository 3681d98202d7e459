//! Points to start from: draws from the priors, and values that the user gives by name.

use crate::{Key, backend::reshaped, formula, vi::algebra};
use burn::{
    prelude::*,
    serde::{Deserialize, Serialize},
};
use std::collections::BTreeMap;

/// A latent's value for [`FitConfig::with_start`](crate::vi::FitConfig::with_start), which has an example, or for
/// [`LogDensity::unconstrain`](crate::vi::LogDensity::unconstrain).
///
/// It is one number for all the elements, or an array, a vector or a tensor of them in row-major order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(crate = "burn::serde")]
pub struct StartValue(pub(super) Vec<f64>);

impl StartValue {
    pub(in crate::vi) fn count(&self) -> usize {
        self.0.len()
    }
}

impl From<f64> for StartValue {
    fn from(value: f64) -> Self {
        Self(vec![value])
    }
}

impl<T: Into<f64>, const N: usize> From<[T; N]> for StartValue {
    fn from(values: [T; N]) -> Self {
        Vec::from(values).into()
    }
}

impl<T: Into<f64>> From<Vec<T>> for StartValue {
    fn from(values: Vec<T>) -> Self {
        Self(values.into_iter().map(Into::into).collect())
    }
}

impl<const D: usize> From<Tensor<D>> for StartValue {
    fn from(values: Tensor<D>) -> Self {
        Self(algebra::read(values))
    }
}

pub type Named = BTreeMap<String, StartValue>;

pub struct Seeds {
    pub named: Named,
    /// With none, the priors are not drawn from.
    pub key: Option<Key>,
    /// Each latent's unconstrained values so far.
    pub found: Vec<Tensor<2>>,
}

impl Seeds {
    /// A latent's unconstrained values. They stay `free` where there is nothing to take their place.
    pub fn replace<const E: usize>(
        &mut self,
        name: &str,
        mut free: Tensor<E>,
        shape: [usize; E],
        inverse: &dyn Fn(Tensor<E>) -> Tensor<E>,
        from_prior: &dyn Fn(Key) -> Option<Tensor<E>>,
    ) -> Tensor<E> {
        let key = self.key.as_ref().map(|key| key.fold_in(self.found.len() as u64));
        if let Some(StartValue(values)) = self.named.get(name) {
            let values = Vec::from_iter(values.iter().copied().cycle().take(shape.iter().product()));
            free = inverse(algebra::to_tensor(&values, shape, &algebra::placement(&free)));
        } else if let Some(draws) = key.and_then(from_prior) {
            let drawn = inverse(draws.cast(free.dtype()));
            free = formula::map(
                |[drawn, free]| drawn.is_finite().select(drawn, free),
                [drawn.into(), free.into()],
            );
        }
        let size = free.dims()[1..].iter().product();
        self.found.push(reshaped(free.clone().without_autodiff(), [shape[0], size]));
        free
    }
}
