use super::{Applied, Monotone, Request, Support, Transform, parts::from_parts};
use crate::formula::Operand;
use burn::prelude::*;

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
pub struct Inverse<T>(pub(super) T);

impl<T: Transform> Inverse<T> {
    /// The bijection that it undoes.
    pub fn base(&self) -> &T {
        &self.0
    }

    fn parts(&self) -> &[T] {
        std::slice::from_ref(&self.0)
    }

    fn with_each(&self, change: impl Fn(&T) -> T) -> Self {
        Self(change(&self.0))
    }
}

impl<T: Transform> Transform for Inverse<T> {
    from_parts!();

    #[track_caller]
    fn apply_to<const E: usize>(&self, input: Operand<E>, request: Request) -> Applied<E> {
        self.0.apply_to(input, Request { forward: !request.forward, ..request })
    }

    fn event_rank(&self) -> usize {
        self.0.event_rank()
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
}

impl<T: Monotone> Monotone for Inverse<T> {
    fn direction<const E: usize>(&self) -> Operand<E> {
        self.0.direction()
    }
}
