use super::{Atom, Mask};
use crate::{
    distribution::{
        Distribution, Entropy, Enumerate, Expand, InvalidParameter, Mode, Moments, NotEnumerable,
        Reparameterized, Support, enumerate::Points, expand::check_expands,
    },
    formula::{Operand, Value, check_rank},
    random::{Draw, Key},
    transform::log_det::sum_last,
};
use burn::{prelude::*, tensor::DType};

/// Independent draws along the last axes, taken together as one event.
///
/// `log_prob`, `entropy` and KL are summed over those axes, which they keep with size 1. Make one
/// with [`Distribution::to_event`].
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::prelude::*;
///
/// let q = Normal::new(Tensor::<2>::zeros([32, 8], &Device::flex()), 1.0).to_event(1);
/// assert_eq!(q.log_prob(q.sample()).dims(), [32, 1]);
/// assert_eq!(q.base().log_prob(q.sample()).dims(), [32, 8]);
/// ```
#[derive(Clone, Debug)]
pub struct Independent<P> {
    base: P,
    axes: usize,
}

impl<P> Independent<P> {
    /// The same as `base.to_event(axes)`.
    ///
    /// # Panics
    /// If `axes` is more than `D`.
    #[track_caller]
    pub fn new<const D: usize>(base: P, axes: usize) -> Self
    where
        P: Distribution<D>,
    {
        assert!(
            axes <= D,
            "to_event: `axes` is {axes}, but the distribution's rank is {D}: `expand` it first"
        );
        Self { axes: axes.max(base.event_rank()), base }
    }

    /// The distribution of each element.
    pub fn base(&self) -> &P {
        &self.base
    }

    pub(crate) fn axes(&self) -> usize {
        self.axes
    }

    pub(crate) fn sum_event<const E: usize>(&self, terms: Tensor<E>) -> Tensor<E> {
        sum_last(terms.into(), self.axes)
    }
}

impl<P: Distribution<D>, const D: usize> Distribution<D> for Independent<P> {
    type Kind = P::Kind;

    forward!(base: dims, device, support, density_support, entry_mask, reads_unrounded, has_atoms);
    forward!(base: copies, nearest_atom, validate, sample_with, sample_unrounded);
    forward!(base dtype -> DType);
    log_prob_from_masked!();

    fn upcast(&self) -> Option<Self> {
        Some(Self { base: self.base.upcast()?, axes: self.axes })
    }

    fn element_family(&self) -> Option<&dyn std::any::Any> {
        self.base.element_family()
    }

    fn event_rank(&self) -> usize {
        self.axes
    }

    #[track_caller]
    fn masked_log_prob<const E: usize>(
        &self,
        value: Operand<E, P::Kind>,
        mask: Option<&Mask<E>>,
    ) -> Tensor<E> {
        self.sum_event(self.base.masked_log_prob(value, mask))
    }
}

impl<P: Reparameterized<D>, const D: usize> Reparameterized<D> for Independent<P> {
    forward!(base: rsample_with);

    #[track_caller]
    fn rsample_and_log_prob_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> (Draw<E>, Tensor<E>) {
        check_rank!(E >= D);
        let (value, log_prob) = self.base.rsample_and_log_prob_with(key, shape);
        (value, self.sum_event(log_prob))
    }
}

impl<P: Entropy<D>, const D: usize> Entropy<D> for Independent<P> {
    fn entropy(&self) -> Tensor<D> {
        self.sum_event(self.base.entropy())
    }

    fn masked_entropy(&self, mask: Option<&Mask<D>>) -> Tensor<D> {
        self.sum_event(self.base.masked_entropy(mask))
    }
}

impl<P: Moments<D>, const D: usize> Moments<D> for Independent<P> {
    forward!(base mean -> Tensor<D>);
    forward!(base variance -> Tensor<D>);
    forward!(base stddev -> Tensor<D>);
}

impl<P: Mode<D>, const D: usize> Mode<D> for Independent<P> {
    forward!(base mode -> Tensor<D, P::Kind>);
}

impl<P: Expand<D>, const D: usize> Expand<D> for Independent<P> {
    type Expanded<const E: usize> = Independent<P::Expanded<E>>;

    #[track_caller]
    fn expand<const E: usize>(&self, shape: [usize; E]) -> Self::Expanded<E> {
        check_rank!(E >= D);
        check_expands("Independent", self.dims(), shape);
        Independent { base: self.base.expand(shape), axes: self.axes }
    }
}

impl<P: Enumerate<D>, const D: usize> Enumerate<D> for Independent<P> {
    #[track_caller]
    fn points<const E: usize>(&self) -> Result<Points<E>, NotEnumerable> {
        self.base.points()?.combined(self.dims(), [self.base.event_rank(), self.axes])
    }
}
