//! Finds the atom of the base that a value stands for, despite the rounding of the transform.

use super::Transformed;
use crate::{
    distribution::{
        Distribution, Support,
        compound::{Atom, atom::untracked},
    },
    formula::{self, Operand, Real, storage},
    transform::{Request, Transform, log_det::sum_last},
};
use burn::prelude::*;

impl<P, T: Transform> Transformed<P, T> {
    /// The base's atom that is nearest to `x`, the inverse of `y`, and where the transform takes it. The atom has no
    /// gradient, and is hit where `y` counts as that image.
    pub(super) fn carried<const D: usize, const E: usize>(
        &self,
        x: &Tensor<E>,
        y: &Operand<E>,
        domain: &Support<E>,
    ) -> (Atom<E>, Tensor<E>)
    where
        P: Distribution<D, Kind = Float>,
    {
        let Atom { point, hit } = self.base.nearest_atom(x);
        let (image, log_slope) = self.apply((&point).into(), Request::FORWARD.with_log_det()).tensors();
        let (image, rank) = (self.round_into_support(&point, image, domain), self.transform.event_rank());
        let point = untracked(&point);
        // A log-determinant over an event does not give the slope of each entry.
        let [at, log_slope] = match rank {
            0 => [(&point).into(), Operand::from(log_slope).detach()],
            _ => [1.into(), f64::NEG_INFINITY.into()],
        };
        let inputs = [y.rounded().detach(), Operand::from(&image).detach(), at, log_slope];
        let mut misses = formula::map_with(miss, inputs, domain.is_discrete());
        if !self.transform.is_elementwise() {
            misses = sum_last(misses.into(), rank);
        }
        let hit =
            formula::map(|[hit, misses]| misses.equal(0.0).select(1.0, hit), [hit.into(), misses.into()]);
        let source = Atom::new(point, hit);
        (if rank == 0 && !domain.is_discrete() { source.of_draw(y) } else { source }, image)
    }

    pub(super) fn atom_near<const D: usize, const E: usize>(&self, y: &Tensor<E>) -> Atom<E>
    where
        P: Distribution<D, Kind = Float>,
    {
        let domain = self.base.density_support().unsqueeze();
        let y = &y.into();
        let (source, image) = self.carried(&self.pull_back(y, &domain).0.tensor(), y, &domain);
        if self.transform.is_elementwise() {
            return Atom::new(image, source.hit);
        }
        let misses = sum_last(source.missed().into(), self.transform.event_rank());
        Atom::new(image, formula::map(|[misses]| misses.equal(0.0).select(1.0, 0.0), [misses.into()]))
    }
}

/// 0 where `y` is within a few roundings of the `image` of `point`, and else 1.
fn miss([y, image, point, log_slope]: [Real; 4], is_discrete: &bool) -> Real {
    let rounding = storage().epsilon() * (image.abs() + log_slope.exp().mul_or_zero(point.abs()));
    // Beside a density the neighbours are values in their own right, and 0 brings no rounding with it.
    let slack = if *is_discrete { 2.0 * rounding } else { point.equal(0.0).select(0.0, rounding) };
    (y.equal(image) | (y - image).abs().less_equal(slack) & slack.is_finite()).select(0.0, 1.0)
}
