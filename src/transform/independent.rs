use super::{Applied, Request, Support, Transform, log_det::Event, parts::from_parts};
use crate::formula::Operand;
use burn::prelude::*;

/// A transform whose log-determinant is summed over the last axes, which it keeps with size 1.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::transform::{Exp, Independent, Transform};
///
/// let x = Tensor::<2>::from_floats([[1.0, 2.0], [3.0, 4.0]], &Device::flex());
/// let by_rows = Independent::new(Exp, 1);
/// assert_eq!(by_rows.forward_and_log_det(x.clone()).1.into_data(), [[3.0f32], [7.0]].into());
/// assert_eq!(by_rows.base().forward_and_log_det(x).1.dims(), [2, 2]);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "IndependentTransform")]
pub struct Independent<T> {
    base: T,
    axes: usize,
}

impl<T: Transform> Independent<T> {
    /// Over the last `axes` axes. As in [`to_event`](crate::Distribution::to_event), they include
    /// those that `base` already sums.
    pub fn new(base: T, axes: usize) -> Self {
        Self { axes: axes.max(base.event_rank()), base }
    }

    /// The transform whose log-determinants are summed.
    pub fn base(&self) -> &T {
        &self.base
    }

    fn parts(&self) -> &[T] {
        std::slice::from_ref(&self.base)
    }

    fn with_each(&self, change: impl Fn(&T) -> T) -> Self {
        Self { base: change(&self.base), ..*self }
    }

    #[track_caller]
    fn fitting<const E: usize>(&self, dims: [usize; E]) -> [usize; E] {
        assert!(self.axes <= E, "Independent: `axes` is {}, but the value's rank is {E}", self.axes);
        dims
    }
}

impl<T: Transform> Transform for Independent<T> {
    from_parts!();

    #[track_caller]
    fn apply_to<const E: usize>(&self, input: Operand<E>, request: Request) -> Applied<E> {
        let Applied { value, log_det } = self.base.apply_to(input, request);
        let Some(log_det) = log_det else { return Applied { value, log_det } };
        let event = Event { dims: self.fitting(value.dims()), rank: self.axes, support: &Support::Real };
        Applied { value, log_det: Some(event.total(log_det, self.base.event_rank())) }
    }

    fn event_rank(&self) -> usize {
        self.axes
    }

    #[track_caller]
    fn forward_dims<const E: usize>(&self, dims: [usize; E]) -> [usize; E] {
        self.base.forward_dims(self.fitting(dims))
    }

    #[track_caller]
    fn inverse_dims<const E: usize>(&self, dims: [usize; E]) -> [usize; E] {
        self.base.inverse_dims(self.fitting(dims))
    }

    fn image<const D: usize>(&self, domain: Support<D>) -> Support<D> {
        self.base.image(domain)
    }

    fn preimage<const D: usize>(&self, image: Support<D>) -> Support<D> {
        self.base.preimage(image)
    }
}
