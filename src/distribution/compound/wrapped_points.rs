//! The values of the wrappers that stand on a distribution function.

use super::{Atom, Censored, Discretized, Folded, Truncated, wrapped::Wrapped};
use crate::{
    distribution::{Cdf, Distribution, Enumerate, Family, NotEnumerable, Support, enumerate::Points},
    formula::{self, Operand},
};
use burn::prelude::*;

/// The atoms of `p` that `candidates` stand for. The others become NaN, which leaves them out of the list.
fn atoms<const D: usize, const E: usize>(p: &impl Distribution<D>, candidates: Points<E>) -> Points<E> {
    let Atom { point, hit } = p.nearest_atom(&candidates.values);
    Points::repeating(formula::map(
        |[point, hit]| point.nan_unless(hit.greater(0.0)),
        [point.into(), hit.into()],
    ))
}

/// Those of the base, of which at least the ones within the bounds are there.
#[track_caller]
fn within_bounds<P: Enumerate<D, Kind = Float>, F: Family<2>, const D: usize, const E: usize>(
    p: &impl Distribution<D>,
    wrapped: &Wrapped<P, F, D, 2>,
) -> Result<Points<E>, NotEnumerable> {
    let support = wrapped.cut(wrapped.base.support());
    if support.grid().is_some() {
        return Points::within(p, support);
    }
    Ok(Points::repeating(wrapped.float::<E>(&wrapped.base.points()?.values.into()).tensor()))
}

impl<P: Cdf<D, Kind = Float> + Enumerate<D>, const D: usize> Enumerate<D> for Truncated<P, D> {
    #[track_caller]
    fn points<const E: usize>(&self) -> Result<Points<E>, NotEnumerable> {
        let points = within_bounds(self, &self.0)?;
        Ok(if matches!(self.0.base.support(), Support::Integers(..)) { points } else { atoms(self, points) })
    }
}

impl<P: Cdf<D, Kind = Float> + Enumerate<D>, const D: usize> Enumerate<D> for Censored<P, D> {
    #[track_caller]
    fn points<const E: usize>(&self) -> Result<Points<E>, NotEnumerable> {
        let [low, high] = self.0.bounds::<E>().map(|bound| Points::repeating(self.0.float(&bound).tensor()));
        Ok(atoms(self, Points::union(vec![low, within_bounds(self, &self.0)?, high], self.dims())?))
    }
}

impl<P: Cdf<D, Kind = Float>, const D: usize> Enumerate<D> for Discretized<P, D> {
    #[track_caller]
    fn points<const E: usize>(&self) -> Result<Points<E>, NotEnumerable> {
        let points = Points::<E>::within(self, self.support())?;
        // A level has the float that a draw gives it.
        Ok(Points::repeating(self.nearest_atom(&points.values).point))
    }
}

impl<P: Cdf<D, Kind = Float> + Enumerate<D>, const D: usize> Enumerate<D> for Folded<P, D> {
    #[track_caller]
    fn points<const E: usize>(&self) -> Result<Points<E>, NotEnumerable> {
        let values = self.0.float(&Operand::<E>::from(self.0.base.points()?.values));
        Ok(Points::repeating(formula::map(|[x]| x.abs(), [values])))
    }
}
