//! Bijections of each element on its own, each one fused formula.

mod affine;
mod interval;
mod positive;
mod power;
mod shared;
mod squash;
mod unrounded;

pub use affine::Affine;
pub use positive::{Exp, Softplus};
pub use power::Power;
pub use squash::{Sigmoid, Tanh};

pub(super) use interval::Interval;

use super::{Applied, Request, Support, Transform, directions, parameter::Parameter};
use crate::formula::{Operand, validation::InvalidParameter};
use burn::{prelude::*, tensor::DType};
use shared::ScalarBijection;

/// Implements `Transform` for each [`ScalarBijection`].
macro_rules! scalar {
    ($($type:ty),*) => {$(
        impl Transform for $type {
            directions!();

            #[track_caller]
            fn apply_to<const E: usize>(&self, input: Operand<E>, request: Request) -> Applied<E> {
                match request.unrounded {
                    true => unrounded::apply(self, input, request),
                    false => shared::apply(self, input, request),
                }
            }

            #[track_caller]
            fn forward_dims<const E: usize>(&self, dims: [usize; E]) -> [usize; E] {
                shared::dims(self, dims)
            }

            #[track_caller]
            fn inverse_dims<const E: usize>(&self, dims: [usize; E]) -> [usize; E] {
                shared::dims(self, dims)
            }

            fn image<const D: usize>(&self, domain: Support<D>) -> Support<D> {
                self.image_of(domain)
            }

            fn preimage<const D: usize>(&self, image: Support<D>) -> Support<D> {
                shared::mapped(self, image, true)
            }

            fn placement(&self) -> Option<(Device, DType)> {
                shared::own_placement(self)
            }

            fn detach(&self) -> Self {
                shared::with_each(self, Parameter::detach)
            }

            fn to_device(&self, device: &Device) -> Self {
                shared::with_each(self, |parameter| parameter.to_device(device))
            }

            fn validate(&self) -> Result<(), InvalidParameter> {
                shared::validate(self)
            }

            fn is_built_in(&self) -> bool {
                true
            }

            fn has_exact_image(&self) -> bool {
                true
            }
        }
    )*};
}
scalar!(Affine, Exp, Interval, Power, Sigmoid, Softplus, Tanh);
