//! The values of a mixture of finite supports.

use super::{Mixed, components::AllEnumerate};
use crate::{
    backend::reshaped,
    distribution::{
        Distribution, Enumerate, NotEnumerable,
        compound::is_float,
        enumerate::{Points, listed},
    },
};

impl<T: AllEnumerate<D>, const D: usize> Enumerate<D> for Mixed<T> {
    #[track_caller]
    fn points<const E: usize>(&self) -> Result<Points<E>, NotEnumerable> {
        let of_member = |i: usize| {
            let values = self.components.points::<E>(i)?.values;
            Ok(Points::repeating(if is_float::<T::Kind>() {
                self.fitted::<E, _>(values.into()).tensor()
            } else {
                values
            }))
        };
        let Some(axis) = self.axis::<E>() else {
            return Points::union((0..T::COUNT).map(of_member).collect::<Result<_, _>>()?, self.dims());
        };
        let values = of_member(0)?.expanded(self.of_components("enumerate_support", self.dims()))?;
        let dims = values.dims();
        let shape = listed::<D, E>((dims[0] * dims[axis]) as f64, self.dims())?;
        let [before, after] = [&dims[1..axis], &dims[axis + 1..]].map(|sizes| sizes.iter().product());
        Ok(Points::repeating(reshaped(
            reshaped(values, [dims[0], before, dims[axis], after]).swap_dims(1, 2),
            shape,
        )))
    }
}
