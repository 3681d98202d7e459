//! Draws, which pass through the transform as they were before they were rounded.

use super::Transformed;
use crate::{
    distribution::{
        Distribution, Reparameterized,
        compound::{Atom, mask::kept},
    },
    formula::{self, Operand, check_rank},
    random::{Draw, Key},
    transform::{Applied, Request, Support, Transform},
};
use burn::prelude::*;

impl<P, T: Transform> Transformed<P, T> {
    /// The shape of the base's draws, for results of this shape.
    #[track_caller]
    fn base_shape<const D: usize, const E: usize>(&self, shape: [usize; E]) -> [usize; E]
    where
        P: Distribution<D, Kind = Float>,
    {
        Operand::<D>::from(0).expand(self.dims()).expand_in("sample", "a draw", shape);
        self.transform.inverse_dims(shape)
    }

    /// f of a draw of the base, whose `density_support` is `domain`.
    #[track_caller]
    fn pushed_draw<const D: usize, const E: usize>(
        &self,
        x: Operand<E>,
        shape: [usize; E],
        domain: &Support<E>,
        log_det: bool,
    ) -> Applied<E>
    where
        P: Distribution<D, Kind = Float>,
    {
        let (x, unrounded) = (self.adopted_draw(x), !domain.is_discrete());
        let Applied { value: y, log_det } =
            self.apply(x.clone(), Request { forward: true, log_det, unrounded });
        // Draws that a transform broadcast would not be independent.
        assert!(
            y.dims() == shape,
            "sample: the transform gave the shape {:?}, not {shape:?}: implement `forward_dims` and `inverse_dims` for it",
            y.dims(),
        );
        let mut y = y.stored_as(self.round_into_support(&x.tensor(), y.tensor(), domain));
        if self.base.has_atoms() && y.is_unrounded() && self.transform.is_elementwise() {
            // An atom is known by its float, which must be the one that every other method gives it.
            let Atom { point, hit } = self.base.nearest_atom(&x.tensor()).of_draw(&x);
            y = Atom::new(self.push_forward(point), hit).or_draw(y);
        }
        Applied { value: y, log_det }
    }

    #[track_caller]
    pub(super) fn drawn<const D: usize, const E: usize>(&self, key: Key, shape: [usize; E]) -> Operand<E>
    where
        P: Distribution<D, Kind = Float>,
    {
        // Detaching the result serves a transform that cannot detach itself too.
        let plain = Self { is_detached: false, ..self.detach() };
        let x = self.base.sample_unrounded(key, self.base_shape(shape));
        plain.pushed_draw(x, shape, &plain.base.density_support().unsqueeze(), false).value.detach()
    }
}

impl<P: Reparameterized<D>, T: Transform, const D: usize> Reparameterized<D> for Transformed<P, T> {
    #[track_caller]
    fn rsample_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> Tensor<E> {
        check_rank!(E >= D);
        self.rsample_unrounded(key, shape).tensor()
    }

    #[track_caller]
    fn rsample_unrounded<const E: usize>(&self, key: Key, shape: [usize; E]) -> Operand<E> {
        let x = self.base.rsample_unrounded(key, self.base_shape(shape));
        self.pushed_draw(x, shape, &self.base.density_support().unsqueeze(), false).value
    }

    #[track_caller]
    fn rsample_and_log_prob_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> (Draw<E>, Tensor<E>) {
        check_rank!(E >= D);
        let (x, log_prob) = self.base.rsample_and_log_prob_with(key, self.base_shape(shape));
        let domain = self.base.density_support().unsqueeze();
        let (y, log_det) = self.pushed_draw(x.into(), shape, &domain, true).both();
        let mask = self.base.entry_mask().map(|mask| mask.unsqueeze());
        let log_det = kept(mask.as_ref(), "rsample_and_log_prob", log_det, self.transform.event_rank());
        let [log_prob, log_det] = self.over_event(self.adopted(log_prob), log_det, &domain);
        let log_prob = formula::map_with(
            |[log_prob, log_det], is_mass| {
                if *is_mass {
                    log_prob.nan_unless(!log_det.is_nan())
                } else {
                    (log_prob - log_det).checked_result(true.into())
                }
            },
            [log_prob.into(), log_det.into()],
            domain.is_discrete(),
        );
        (Draw::of(y), log_prob)
    }
}
