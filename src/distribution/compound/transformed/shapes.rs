//! A larger batch, and a list of the values. Both give the base the shape that the transform's parameters widen it to.

use super::Transformed;
use crate::{
    distribution::{
        Distribution, Enumerate, Expand, NotEnumerable, enumerate::Points, expand::check_expands,
    },
    formula::check_rank,
    transform::Transform,
};
use burn::prelude::*;

impl<P: Expand<D, Kind = Float>, T: Transform, const D: usize> Expand<D> for Transformed<P, T> {
    type Expanded<const E: usize> = Transformed<P::Expanded<E>, T>;

    #[track_caller]
    fn expand<const E: usize>(&self, shape: [usize; E]) -> Self::Expanded<E> {
        check_rank!(E >= D);
        check_expands("Transformed", self.dims(), shape);
        self.holding(self.base.expand(self.transform.inverse_dims(shape)), self.transform.clone())
    }
}

impl<P: Enumerate<D, Kind = Float>, T: Transform, const D: usize> Enumerate<D> for Transformed<P, T> {
    #[track_caller]
    fn points<const E: usize>(&self) -> Result<Points<E>, NotEnumerable> {
        let (dims, ranks) =
            (self.transform.inverse_dims(self.dims()), [self.base.event_rank(), self.event_rank()]);
        let values = self.base.points::<E>()?.combined(dims, ranks)?.expanded(dims)?;
        // Two points may round to one float.
        Ok(Points::repeating(self.push_forward(values)))
    }
}
