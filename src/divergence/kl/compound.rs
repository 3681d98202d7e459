//! KL through the distributions that wrap others.

use super::{Kl, NAME, widened};
use crate::{
    distribution::{
        Affine, Distribution, Independent, LogisticNormal, Masked, Transformed, compound::Mask,
        markers::Unmasked,
    },
    transform::{Transform, log_det::sum_last},
};
use burn::prelude::*;

/// The sum over the event, which must have as many axes in both.
impl<P: Kl<Q, D>, Q, const D: usize> Kl<Independent<Q>, D> for Independent<P> {
    const RANKS_FIT: () = P::RANKS_FIT;

    #[track_caller]
    fn kl(&self, q: &Independent<Q>) -> Tensor<D> {
        let (own, other) = (self.axes(), q.axes());
        assert!(own == other, "{NAME}: `p` has {own} event axes, but `q` has {other}");
        self.sum_event(self.base().kl(q.base()))
    }

    fn at_certainty(&self, q: &Independent<Q>) -> Option<Tensor<D>> {
        Some(self.sum_event(self.base().at_certainty(q.base())?))
    }

    fn beside(&self, q: &Independent<Q>) -> Self {
        self.base().beside(q.base()).to_event(self.axes())
    }

    fn mask_of(q: &Independent<Q>) -> Option<Mask<D>> {
        P::mask_of(q.base())
    }
}

/// 0 where the mask is false.
impl<P: Kl<Q, D>, Q: Unmasked, const D: usize> Kl<Q, D> for Masked<P, D> {
    const RANKS_FIT: () = P::RANKS_FIT;

    #[track_caller]
    fn kl(&self, q: &Q) -> Tensor<D> {
        self.keep(NAME, self.base().kl(q).into())
    }

    fn at_certainty(&self, q: &Q) -> Option<Tensor<D>> {
        Some(self.keep(NAME, self.base().at_certainty(q)?.into()))
    }

    fn beside(&self, q: &Q) -> Self {
        Masked::new(self.base().beside(q), self.mask())
    }

    fn mask_of(q: &Q) -> Option<Mask<D>> {
        P::mask_of(q)
    }
}

/// 0 where the mask is false.
impl<P, Q, const D: usize, const E: usize> Kl<Masked<Q, E>, D> for P
where
    P: Unmasked + Kl<Q, D>,
    Q: Distribution<E>,
{
    const RANKS_FIT: () = P::RANKS_FIT;

    #[track_caller]
    fn kl(&self, q: &Masked<Q, E>) -> Tensor<D> {
        q.keep(NAME, <P as Kl<Q, D>>::kl(self, q.base()).into())
    }

    fn at_certainty(&self, q: &Masked<Q, E>) -> Option<Tensor<D>> {
        Some(q.keep(NAME, <P as Kl<Q, D>>::at_certainty(self, q.base())?.into()))
    }

    fn beside(&self, q: &Masked<Q, E>) -> Self {
        <P as Kl<Q, D>>::beside(self, q.base())
    }

    fn mask_of(q: &Masked<Q, E>) -> Option<Mask<D>> {
        q.entry_mask().map(|mask| mask.unsqueeze())
    }
}

/// 0 where either mask is false.
impl<P: Kl<Q, D>, Q: Distribution<E>, const D: usize, const E: usize> Kl<Masked<Q, E>, D> for Masked<P, D> {
    const RANKS_FIT: () = P::RANKS_FIT;

    #[track_caller]
    fn kl(&self, q: &Masked<Q, E>) -> Tensor<D> {
        self.keep(NAME, q.keep::<D>(NAME, self.base().kl(q.base()).into()).into())
    }

    fn at_certainty(&self, q: &Masked<Q, E>) -> Option<Tensor<D>> {
        Some(self.keep(NAME, q.keep::<D>(NAME, self.base().at_certainty(q.base())?.into()).into()))
    }

    fn beside(&self, q: &Masked<Q, E>) -> Self {
        Masked::new(self.base().beside(q.base()), self.mask())
    }

    fn mask_of(q: &Masked<Q, E>) -> Option<Mask<D>> {
        q.entry_mask().map(|mask| mask.unsqueeze())
    }
}

/// That of the bases, since a bijection does not change it. The two transforms must be equal, and comparing
/// their tensors, if they have any, waits for the device.
impl<P, Q, T, const D: usize> Kl<Transformed<Q, T>, D> for Transformed<P, T>
where
    P: Kl<Q, D, Kind = Float>,
    T: Transform + PartialEq,
{
    const RANKS_FIT: () = P::RANKS_FIT;

    #[track_caller]
    fn kl(&self, q: &Transformed<Q, T>) -> Tensor<D> {
        let (own, other) = (self.transform(), q.transform());
        assert!(
            own == other,
            "{NAME}: `p` has the transform {own:?}, which is not equal to the {other:?} of `q`: use `kl_monte_carlo`"
        );
        let (kl, rank) = (self.adopted(self.base().kl(q.base())), self.event_rank());
        let kl = if rank > self.base().event_rank() { sum_last(kl.into(), rank) } else { kl };
        // The transform's parameters may widen the batch.
        widened(kl, std::array::from_fn(|axis| if axis < D - rank { self.dims()[axis] } else { 1 }), [1])
    }
}

/// As for [`Transformed`]: the shifts and the scales must be equal.
impl<P: Kl<Q, D, Kind = Float>, Q, const D: usize> Kl<Affine<Q>, D> for Affine<P> {
    const RANKS_FIT: () = P::RANKS_FIT;

    #[track_caller]
    fn kl(&self, q: &Affine<Q>) -> Tensor<D> {
        self.0.kl(&q.0)
    }

    fn beside(&self, q: &Affine<Q>) -> Self {
        Affine::of(NAME, &self.base().beside(q.base()), self.transform().clone())
    }

    fn mask_of(q: &Affine<Q>) -> Option<Mask<D>> {
        P::mask_of(q.base())
    }
}

#[track_caller]
pub fn logistic_normal<const D: usize, const E: usize>(
    p: &LogisticNormal<D>,
    q: &LogisticNormal<E>,
) -> Tensor<D> {
    let (own, other) = (p.dims()[D - 1], q.dims()[E - 1]);
    assert!(own == other, "{NAME}: `p` has {own} classes, but `q` has {other}");
    p.0.kl(&q.0)
}
