//! The least support that holds those of all the components.

use super::{Mixed, components::Components, each::Each};
use crate::{
    distribution::Support,
    formula::{self, Operand, Real},
};
use std::mem::{Discriminant, discriminant};

impl<T> Mixed<T> {
    pub(super) fn spanning<const D: usize>(&self, mut supports: Vec<Support<D>>) -> Support<D> {
        if self.has_axis {
            return supports.remove(0).widened(|end, side| self.outermost(vec![end], side));
        }
        let hull = || {
            let spans = Vec::from_iter(supports.iter().map(span));
            [(0, -1.0), (1, 1.0)]
                .map(|(i, side)| self.outermost(spans.iter().map(|ends| ends[i].clone()).collect(), side))
        };
        let all = |holds: &dyn Fn(&Support<D>) -> bool| supports.iter().all(holds);
        match supports.iter().find(|support| !support.is_discrete()) {
            // Atoms beside a density of vectors or matrices are taken to be of its kind.
            Some(first)
                if first.ends().is_none() && all(&|own| own.is_discrete() || is_alike(own, first)) =>
            {
                first.clone()
            }
            Some(_) => Support::between(hull()),
            None if self.is_whole => {
                let [low, high] = hull();
                Support::Integers(low, high)
            }
            None if all(&|own| matches!(own, Support::Counts(_))) => Support::Counts(hull()[1].clone()),
            None if all(&|own| matches!(own, Support::Permutations)) => Support::Permutations,
            None => supports[0].clone().into_image(),
        }
    }

    /// The least of the components' `ends` if `side` is −1, and the greatest if it is 1.
    fn outermost<const D: usize>(&self, ends: Vec<Operand<D>>, side: f64) -> Operand<D> {
        let furthest =
            ends.iter().filter_map(Operand::number).fold(f64::NEG_INFINITY, |all, end| all.max(end * side));
        if furthest == f64::INFINITY || ends.iter().all(|end| end.number().is_some()) {
            return (furthest * side).into();
        }
        let call = self.across("support", ends.into_iter().map(|end| [self.fitted(end)]).collect());
        // A component of weight 0 may be NaN.
        let formula = |each: Each<1>, [side]: [Real; 1], _: &()| {
            each.max(|[end]| end.is_nan().select(f64::NEG_INFINITY, end * side)) * side
        };
        call.run([side.into()], (), formula).into()
    }

    /// Panics unless the densities are all taken in the same entries of an event.
    #[track_caller]
    pub(super) fn check_densities<const D: usize>(&self, method: &str)
    where
        T: Components<D>,
    {
        let supports =
            (0..T::COUNT).filter(|_| self.event_rank > 0).map(|i| self.components.density_support(i));
        let supports = Vec::from_iter(supports.filter(|support| !support.is_discrete()));
        if let Some(other) = supports.iter().find(|other| surface(other) != surface(&supports[0])) {
            panic!(
                "{method}: a density on {:?} cannot be added to one on {other:?}, which has other free entries",
                supports[0],
            );
        }
    }
}

fn is_alike<const D: usize>(first: &Support<D>, second: &Support<D>) -> bool {
    discriminant(first) == discriminant(second)
}

pub fn is_whole<const D: usize>(support: &Support<D>) -> bool {
    match support {
        Support::Point(point) => point.number().is_some_and(|point| point.fract() == 0.0),
        other => matches!(other, Support::Integers(..)),
    }
}

/// Its kind, if some entries of an event follow from the others.
fn surface<const D: usize>(support: &Support<D>) -> Option<Discriminant<Support<D>>> {
    use Support::*;
    match support {
        Simplex | PositiveDefinite | LowerCholesky | CorrCholesky | Correlation | Sphere => {
            Some(discriminant(support))
        }
        Image(source) => surface(source),
        _ => None,
    }
}

/// Two ends between which each entry lies. They are infinite if the support does not say.
pub fn span<const D: usize>(support: &Support<D>) -> [Operand<D>; 2] {
    match support.clone() {
        Support::Integers(low, high) => [low, high],
        Support::Counts(total) => [0.into(), total],
        Support::Point(point) => [point.clone(), point],
        Support::Lattice { origin, step, low, high } => {
            let grid = [origin, step, low, high];
            if let [Some(origin), Some(step), Some(low), Some(high)] = grid.each_ref().map(Operand::number) {
                let [first, last] = [low, high].map(|index| origin + step * index);
                return [first.min(last).into(), first.max(last).into()];
            }
            let ends = |[origin, step, low, high]: [Real; 4]| {
                let [first, last] = [low, high].map(|index| origin + step * index);
                [first.min(last), first.max(last)]
            };
            formula::map(ends, grid).map(Operand::from)
        }
        other => other.ends().unwrap_or([f64::NEG_INFINITY.into(), f64::INFINITY.into()]),
    }
}
