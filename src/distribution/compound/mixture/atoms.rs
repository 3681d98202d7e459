//! The atoms of a mixture. A mass outweighs any density, so the two are never added.

use super::MixtureSameFamily;
use crate::{
    distribution::{
        Distribution,
        compound::{Atom, Mask, mask::kept},
    },
    formula::{Fold, Operand, Real, Stages},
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
        nearest(self.lined_up(true).detach(), self.components.nearest_atom(value), value, self.axis::<D, E>())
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
        let inputs = [
            ("weights", self.lined_up(true).detach()),
            ("components", sum_last(hits.into(), self.components.event_rank()).into()),
            ("components", log_probs.into()),
        ];
        let (stages, [ln_weights, hits, log_probs]) = Stages::new(METHOD, inputs, &[self.axis::<D, E>()]);
        let [most] = stages.reduce(Fold::Max, [&ln_weights, &hits], |[ln, hits]| [if_live(ln, hits)]);
        // Of weight 0, a component with more atoms has no finite slope to give.
        let [log_probs] = stages.map([&log_probs, &hits, &most], |[log_prob, hits, most]| {
            [(hits.equal(most) | log_prob.is_nan()).select(log_prob, f64::NEG_INFINITY)]
        });
        stages.finish(log_probs)
    }
}

fn nearest<const E: usize>(ln_weights: Operand<E>, each: Atom<E>, value: &Tensor<E>, axis: usize) -> Atom<E> {
    fn nearness(ln_weight: Real, point: Real, x: Real) -> Real {
        if_live(ln_weight, x.equal(point).select(0.0, -(x - point).abs())).detach()
    }
    let inputs = [
        ("weights", ln_weights),
        ("components", each.point.into()),
        ("components", each.hit.into()),
        ("value", Operand::from(value).detach()),
    ];
    let (stages, [ln_weights, points, hits, x]) = Stages::new(METHOD, inputs, &[axis]);
    let [best, hit] =
        stages.reduce(Fold::Max, [&ln_weights, &points.detach(), &hits, &x], |[ln, point, hit, x]| {
            [nearness(ln, point, x), if_live(ln, hit).max(0.0)]
        });
    let [point] = stages.reduce(Fold::Max, [&ln_weights, &points, &x, &best], |[ln, point, x, best]| {
        [if_live(ln, nearness(ln, point, x).less(best).select(f64::NEG_INFINITY, point))]
    });
    Atom::new(stages.finish(point), stages.finish(hit))
}
