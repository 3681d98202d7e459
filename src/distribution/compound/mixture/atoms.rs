//! The atoms of a mixture. A mass outweighs any density, so the two are never added.

use super::{
    Mixed,
    components::Components,
    each::{Each, if_live},
};
use crate::{
    distribution::compound::{Atom, Mask, mask::kept},
    formula::{self, Operand, Real},
    transform::log_det::sum_last,
};
use burn::prelude::*;

impl<T> Mixed<T> {
    pub(super) fn atom_near<const D: usize, const E: usize>(&self, value: &Tensor<E>) -> Atom<E>
    where
        T: Components<D>,
    {
        let has_density = !self.is_discrete();
        let member = |(i, ln_weight): (usize, Operand<E>)| {
            let [point, hit] =
                match self.components.has_atoms(i).then(|| self.components.nearest_atom(i, value)) {
                    Some(atom) if has_density && self.has_masses_alone(i) => {
                        self.with_mass(i, atom).map(Operand::from)
                    }
                    Some(Atom { point, hit }) => [point.into(), hit.into()],
                    None => [f64::NAN.into(), 0.into()],
                };
            [ln_weight, point, hit]
        };
        let call = self.across("", self.fixed_ln_weights().into_iter().enumerate().map(member).collect());
        let [point, hit] = call.run([Operand::from(value).detach()], (), |each, [x], ()| {
            let each = each.map(|[ln_weight, point, hit]| {
                let nearness = if_live(ln_weight, x.equal(point).select(0.0, -(x - point).abs())).detach();
                [nearness, if_live(ln_weight, point), if_live(ln_weight, hit).max(0.0)]
            });
            let nearest = each.max(|[nearness, ..]| nearness);
            [
                each.max(|[nearness, point, _]| nearness.less(nearest).select(f64::NEG_INFINITY, point)),
                each.max(|[.., hit]| hit),
            ]
        });
        Atom::new(point, hit)
    }

    /// The point and the hit of a discrete member's `atom`, unless that has no mass. An event is hit whole or not at all.
    fn with_mass<const D: usize, const E: usize>(&self, position: usize, atom: Atom<E>) -> [Tensor<E>; 2]
    where
        T: Components<D>,
    {
        let ln = self.components.masked_log_prob(
            position,
            Operand::<E>::from(&atom.point).detach().with_kind(),
            None,
        );
        let mask = self.components.entry_mask(position).map(|own| own.unsqueeze());
        let misses = self.count(atom.missed(), mask.as_ref());
        let formula = |[point, hit, ln, misses]: [Real; 4]| {
            let has_mass = !ln.equal(f64::NEG_INFINITY);
            [has_mass.select(point, f64::NAN), (has_mass & misses.equal(0.0)).select(hit, 0.0)]
        };
        formula::map(formula, [atom.point.into(), atom.hit.into(), Operand::from(ln).detach(), misses])
    }

    /// How many of the `flags` of each event are 1, among the entries that `mask` keeps.
    fn count<const E: usize>(&self, flags: Tensor<E>, mask: Option<&Mask<E>>) -> Operand<E> {
        let flags = kept(mask, self.name(), flags, 0).into();
        if self.event_rank == 0 { flags } else { sum_last(flags, self.event_rank).into() }
    }

    /// For [`heaviest`]: the number of entries in which a member has an atom at `value`, and whether it has masses alone. A
    /// draw that only rounds to one of those masses does not have it, so its log probability `ln` becomes −∞.
    pub(super) fn claim<const D: usize, const E: usize>(
        &self,
        position: usize,
        ln: &mut Operand<E>,
        value: Operand<E>,
        mask: Option<&Mask<E>>,
    ) -> [Operand<E>; 2]
    where
        T: Components<D>,
    {
        let (like, is_discrete) = (ln.tensor(), self.has_masses_alone(position));
        let float = value.cast(&like.device(), like.dtype()).into_tensor(&like.device());
        let atom = self.components.nearest_atom(position, &float).of_draw(&value);
        if is_discrete && value.is_unrounded() {
            let if_hit =
                |[ln, misses]: [Real; 2]| (misses.equal(0.0) | ln.is_nan()).select(ln, f64::NEG_INFINITY);
            *ln = formula::map(if_hit, [like.into(), self.count(atom.missed(), mask)]).into();
        }
        [self.count(atom.hit, mask), u32::from(is_discrete).into()]
    }
}

/// The inputs of [`weighted_sum`](super::score::weighted_sum), without the components that have an atom in fewer entries
/// than another. A discrete one that cannot give the value outweighs nothing.
pub fn heaviest(each: &Each<6>) -> Each<4> {
    let most = each.max(|[ln_weight, ln, _, _, hits, is_discrete]| {
        if_live(ln_weight, (is_discrete.greater(0.0) & ln.equal(f64::NEG_INFINITY)).select(0.0, hits))
            .detach()
    });
    each.map(|[ln_weight, ln, weight, plain, hits, _]| {
        // Of weight 0, a component with more atoms has no finite slope to give.
        let counts = hits.equal(most) | ln.is_nan();
        [ln_weight, counts.select(ln, f64::NEG_INFINITY), weight, counts.select(plain, 1.0)]
    })
}
