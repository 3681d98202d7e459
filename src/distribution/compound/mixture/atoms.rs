//! The atoms of a mixture. A mass outweighs any density, so the two are never added.

use super::MixtureSameFamily;
use crate::{
    distribution::{
        Distribution,
        compound::{Atom, Mask, mask::kept},
    },
    formula::{Call, Operand, Real, row},
    transform::log_det::sum_last,
};
use burn::prelude::*;

const METHOD: &str = "MixtureSameFamily";

/// What a component gives to a maximum: nothing if its weight is 0, or if the value is off its image.
fn if_live(ln_weight: Real, x: Real) -> Real {
    (ln_weight.equal(f64::NEG_INFINITY) | x.is_nan()).select(f64::NEG_INFINITY, x)
}

impl<P> MixtureSameFamily<P> {
    pub(super) fn atom_near<const D: usize, const E: usize>(&self, value: &Tensor<E>) -> Atom<E>
    where
        P: Distribution<D>,
    {
        let each = self.components.nearest_atom(value);
        let call = Call::new(METHOD).input("weights", self.lined_up(true).detach());
        let call = call.input("components", each.point).input("components", each.hit);
        let call = call.input("value", Operand::from(value).detach()).along([self.axis::<E>()]);
        let [point, hit] = call.reduce(|[ln_weight, point, hit, x]| {
            let nearness = if_live(ln_weight, x.equal(point).select(0.0, -(x - point).abs())).detach();
            let nearest = nearness.less(row::max(nearness)).select(f64::NEG_INFINITY, point);
            [row::max(if_live(ln_weight, nearest)), row::max(if_live(ln_weight, hit).max(0.0))]
        });
        Atom::new(point, hit)
    }

    /// The components' `log_prob` at `value`, with −∞ for those that have an atom in fewer entries than another.
    pub(super) fn heaviest<const D: usize, const E: usize>(
        &self,
        log_probs: Tensor<E>,
        value: Operand<E>,
        mask: Option<&Mask<E>>,
    ) -> Tensor<E>
    where
        P: Distribution<D>,
    {
        let device = log_probs.device();
        let float = value.cast(&device, log_probs.dtype()).into_tensor(&device);
        let hits = kept(mask, METHOD, self.components.nearest_atom(&float).of_draw(&value).hit, 0);
        let hits = sum_last(hits.into(), self.components.event_rank());
        let call = Call::new(METHOD).input("weights", self.lined_up(true).detach()).along([self.axis::<E>()]);
        call.input("components", hits).input("components", log_probs).map(|[ln_weight, hits, log_prob]| {
            // Of weight 0, a component with more atoms has no finite slope to give.
            let has_most = hits.equal(row::max(if_live(ln_weight, hits)));
            (has_most | log_prob.is_nan()).select(log_prob, f64::NEG_INFINITY)
        })
    }
}
