use super::{Applied, Monotone, Request, Support, Transform, directions};
use crate::formula::{Operand, validation::InvalidParameter};
use burn::{prelude::*, tensor::DType};

/// A bijection in the other direction. Make one with [`Transform::inv`].
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::transform::{Exp, Transform};
///
/// let ln = Exp.inv();
/// assert_eq!(ln.forward(Tensor::<1>::ones([1], &Device::flex())).into_scalar::<f32>(), 0.0);
/// assert_eq!(ln.base(), &Exp);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Inverse<T>(T);

impl<T: Transform> Inverse<T> {
    pub(super) fn new(base: T) -> Self {
        Self(base)
    }

    /// The bijection that it undoes.
    pub fn base(&self) -> &T {
        &self.0
    }
}

impl<T: Transform> Transform for Inverse<T> {
    directions!();

    #[track_caller]
    fn apply_to<const E: usize>(&self, input: Operand<E>, request: Request) -> Applied<E> {
        self.0.apply_to(input, Request { forward: !request.forward, ..request })
    }

    fn event_rank(&self) -> usize {
        self.0.event_rank()
    }

    fn is_elementwise(&self) -> bool {
        self.0.is_elementwise()
    }

    #[track_caller]
    fn forward_dims<const E: usize>(&self, dims: [usize; E]) -> [usize; E] {
        self.0.inverse_dims(dims)
    }

    #[track_caller]
    fn inverse_dims<const E: usize>(&self, dims: [usize; E]) -> [usize; E] {
        self.0.forward_dims(dims)
    }

    fn image<const D: usize>(&self, domain: Support<D>) -> Support<D> {
        self.0.preimage(domain)
    }

    fn preimage<const D: usize>(&self, image: Support<D>) -> Support<D> {
        self.0.image(image)
    }

    fn placement(&self) -> Option<(Device, DType)> {
        self.0.placement()
    }

    fn detach(&self) -> Self {
        Self(self.0.detach())
    }

    fn to_device(&self, device: &Device) -> Self {
        Self(self.0.to_device(device))
    }

    fn validate(&self) -> Result<(), InvalidParameter> {
        self.0.validate()
    }

    fn is_built_in(&self) -> bool {
        self.0.is_built_in()
    }

    fn has_exact_image(&self) -> bool {
        self.0.has_exact_image()
    }
}

impl<T: Monotone> Monotone for Inverse<T> {
    fn direction<const E: usize>(&self) -> Operand<E> {
        self.0.direction()
    }
}
