//! Draws take two calls, so that the angle is drawn once for each row, and not for each of its entries.

use super::{Direction, VonMisesFisher, angle, log_density};
use crate::{
    distribution::{Reparameterized, classes::step, family::ending},
    formula::{Call, Domain, Operand, PartsOf, Placement, Ranks, Real, row},
    random::{Draw, Key, Stream},
};
use burn::Tensor;

/// Draws in the working type, and what their density needs.
struct Points<const E: usize> {
    placement: Placement,
    parameters: [Operand<E>; 2],
    points: Tensor<E>,
    versines: Operand<E>,
}

impl<const E: usize> Points<E> {
    fn new(VonMisesFisher(batch): &VonMisesFisher<E>, key: Key, shape: [usize; E]) -> Self {
        let (placement, [angle_key, across_key]) = (batch.placement("sample", None), key.split());
        let [loc, kappa] = batch.entered(&placement);
        let call = Call::new("VonMisesFisher").inputs([kappa.expand(ending(shape, 1)), shape[E - 1].into()]);
        let angles = call.key(angle_key).map(|[kappa, dimensions]| {
            angle::draw(Stream::current(), dimensions, kappa)
                .map(|part| part.nan_unless(Domain::NonNegative.holds(kappa)))
        });
        let [cos, sin, versines] = angles.map(Operand::from);
        let points = step([&loc.expand(shape), &cos, &sin]).key(across_key).map(|[loc, cos, sin]| {
            point(Stream::current(), loc, [cos, sin]).nan_unless(Domain::Direction.holds_in_row(loc))
        });
        Self { placement, parameters: [loc, kappa], points, versines }
    }

    /// Half precision is too coarse for a narrow distribution, so there a draw keeps its digits.
    fn unrounded(&self) -> Operand<E> {
        let stored = Operand::from(self.placement.finish(self.points.clone()));
        if self.points.dtype() == self.placement.dtype {
            return stored;
        }
        stored.with_parts(PartsOf::Entries, Operand::<E>::from(&self.points).entry_parts())
    }

    fn log_prob(&self) -> Tensor<E> {
        let [loc, kappa] = &self.parameters;
        self.placement.finish(step([loc, kappa, &self.versines]).reduce(|[loc, kappa, versine]| {
            log_density(versine, kappa).checked_result(VonMisesFisher::formulas().new(loc, kappa).is_valid())
        }))
    }
}

/// An entry of cos θ μ + sin θ t, where t is uniform among the unit vectors across μ.
///
/// A normal vector with no first entry gives t, by the reflection that takes the first axis to the further of ±μ. The
/// derivatives are not that reflection's, which would spin t about μ. They are those of the least rotation that follows μ,
/// which keeps the distribution of t too.
fn point(stream: Stream, loc: Real, [cos, sin]: [Real; 2]) -> Real {
    let (is_first, uniform) = (row::position().equal(0.0), stream.uniform());
    // On the circle this one number gives the side, and it may have rounded to 0.
    let size = uniform.normal().abs().max(1e-12);
    let noise = row::stored(is_first.select(0.0, uniform.upper.select(size, -size)));
    let (unit, fixed) = (Direction::of(loc).unit(), Direction::of(loc.detach()).unit());
    let first = row::sum(is_first.select(fixed, 0.0));
    let mirror = fixed + is_first.select(first.side_of_zero(), 0.0);
    let reflected = noise - mirror * (row::sum(fixed * noise) / (1.0 + first.abs()));
    let across = reflected / row::sum(noise * noise).sqrt();
    cos * unit + sin * across - fixed * sin.detach() * row::with_slopes(0.0.into(), [unit], || [across])
}

pub fn sample<const E: usize>(p: &VonMisesFisher<E>, key: Key, shape: [usize; E]) -> Tensor<E> {
    let Points { placement, points, .. } = Points::new(p, key, shape);
    placement.finish(points)
}

impl<const D: usize> Reparameterized<D> for VonMisesFisher<D> {
    #[track_caller]
    fn rsample_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> Tensor<E> {
        let () = Ranks::<E, D>::SUFFICE;
        sample(&VonMisesFisher(self.0.for_draws("rsample", shape)), key, shape)
    }

    #[track_caller]
    fn rsample_unrounded<const E: usize>(&self, key: Key, shape: [usize; E]) -> Operand<E> {
        let () = Ranks::<E, D>::SUFFICE;
        Points::new(&VonMisesFisher(self.0.for_draws("rsample", shape)), key, shape).unrounded()
    }

    #[track_caller]
    fn rsample_and_log_prob_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> (Draw<E>, Tensor<E>) {
        let () = Ranks::<E, D>::SUFFICE;
        let points =
            Points::new(&VonMisesFisher(self.0.for_draws("rsample_and_log_prob", shape)), key, shape);
        (Draw::of(points.unrounded()), points.log_prob())
    }
}
