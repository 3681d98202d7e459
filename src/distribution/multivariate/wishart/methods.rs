//! The traits of [`Wishart`].

use super::{Variant::Plain, Wishart};
use crate::{
    distribution::{Distribution, Entropy, InvalidParameter, Mode, Moments, Reparameterized, Support},
    formula::{Operand, Value, check_rank},
    random::{Draw, Key},
};
use burn::prelude::*;

impl<const D: usize> Wishart<D> {
    #[track_caller]
    fn draw<const E: usize>(
        &self,
        method: &str,
        key: Key,
        shape: [usize; E],
        is_unrounded: bool,
    ) -> (Operand<E>, impl FnOnce() -> Tensor<E>) {
        self.draw_as((Plain, method), key, shape, is_unrounded)
    }
}

impl<const D: usize> Distribution<D> for Wishart<D> {
    type Kind = Float;

    fn dims(&self) -> [usize; D] {
        self.dims
    }

    fn device(&self) -> Device {
        self.placement("Wishart::device", None).device
    }

    fn support(&self) -> Support<D> {
        Support::PositiveDefinite
    }

    #[track_caller]
    fn log_prob<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
        check_rank!(E >= D);
        self.log_prob_as(Plain, value.into_operand())
    }

    from_draw!(Distribution);

    fn detach(&self) -> Self {
        Self { df: self.df.detach(), matrix: self.matrix.detach(), ..*self }
    }

    fn to_device(&self, device: &Device) -> Self {
        Self { df: self.df.to_device(device), matrix: self.matrix.to_device(device), ..*self }
    }

    #[track_caller]
    fn meeting(&self, device: &Device, dtype: burn::tensor::DType) -> Self {
        self.matrix.named().check_meets("Wishart", device, dtype);
        self.clone()
    }

    fn event_rank(&self) -> usize {
        2
    }

    fn validate(&self) -> Result<(), InvalidParameter> {
        self.validate_as(Plain)
    }
}

impl<const D: usize> Reparameterized<D> for Wishart<D> {
    from_draw!(Reparameterized);
}

impl<const D: usize> Entropy<D> for Wishart<D> {
    fn entropy(&self) -> Tensor<D> {
        self.entropy_as(Plain)
    }
}

impl<const D: usize> Moments<D> for Wishart<D> {
    fn mean(&self) -> Tensor<D> {
        self.entries("Wishart::mean", |df, _, [entry, ..], _| df * entry)
    }

    fn variance(&self) -> Tensor<D> {
        self.entries("Wishart::variance", |df, _, [entry, first, second], _| {
            df * (entry * entry + first * second)
        })
    }

    fn stddev(&self) -> Tensor<D> {
        self.entries("Wishart::stddev", |df, _, [entry, first, second], _| {
            let spread = first.sqrt() * second.sqrt();
            spread * (df * (1.0 + (entry / spread).powi(2))).sqrt()
        })
    }
}

impl<const D: usize> Mode<D> for Wishart<D> {
    fn mode(&self) -> Tensor<D> {
        self.entries("Wishart::mode", |df, size, [entry, ..], _| {
            ((df - (size + 1.0)) * entry).nan_unless(df.greater_equal(size + 1.0))
        })
    }
}
