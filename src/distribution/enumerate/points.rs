//! The values of a finite support, and the ways in which wrappers combine them.

use super::{NotEnumerable, listed, vectors};
use crate::{
    distribution::{Distribution, Support, compound::is_float},
    formula::{self, Operand, Placement, Real, working_dtype},
    transform::beside,
};
use burn::{prelude::*, tensor::DType};

/// Every value of a distribution, along the first axis.
pub struct Points<const E: usize> {
    /// The other axes broadcast to those of a draw. An element with fewer values than another repeats some.
    pub(crate) values: Tensor<E>,
    pub(crate) may_repeat: bool,
}

impl<const E: usize> Points<E> {
    /// Those that `support` names, as values of `p`.
    #[track_caller]
    pub(crate) fn within<P: Distribution<D>, const D: usize>(
        p: &P,
        support: Support<D>,
    ) -> Result<Self, NotEnumerable> {
        let named = || format!("{support:?}");
        if !support.is_discrete() {
            return Err(NotEnumerable::Infinite { support: named() });
        }
        // The numbers of classes never pass through half precision.
        let (device, dtype) = (p.device(), if is_float::<P::Kind>() { p.dtype() } else { DType::F32 });
        let (placement, dims) = (Placement { device, dtype }, p.dims());
        let finite = |end: &Operand<D>| {
            let ends = read(end, &placement);
            if ends.iter().any(|end| end.is_infinite()) {
                Err(NotEnumerable::Infinite { support: named() })
            } else {
                Ok(ends)
            }
        };
        match &support {
            Support::Point(point) => {
                let point = point.unsqueeze().cast(&placement.device, dtype);
                Ok(Self { values: point.tensor(), may_repeat: false })
            }
            Support::Counts(total) => {
                check_held(&finite(total)?, dtype)?;
                vectors::compositions(&finite(total)?, total.dims(), dims, &placement)
            }
            Support::Permutations => vectors::permutations(dims, &placement),
            _ => {
                let grid = support.grid().ok_or_else(|| NotEnumerable::Unknown { support: named() })?;
                let [_, _, low, high] = &grid;
                let shape = std::array::from_fn::<_, D, _>(|i| {
                    if low.dims()[i] == 1 { high.dims()[i] } else { low.dims()[i] }
                });
                let [low, high] = [finite(&low.expand(shape))?, finite(&high.expand(shape))?];
                // An invalid element has one value.
                let counts = Vec::from_iter(
                    low.iter().zip(&high).map(|(low, high)| (high - low).floor().max(0.0) + 1.0),
                );
                let count = counts.iter().copied().fold(1.0, f64::max);
                listed::<D, E>(count, dims)?;
                check_held(&[low, high].concat(), dtype)?;
                let values = on_grid(grid.map(|operand| operand.unsqueeze()), count as usize, &placement);
                Ok(Self { values, may_repeat: counts.iter().any(|own| *own != count) })
            }
        }
    }

    /// Values of which some may be the same.
    pub(crate) fn repeating(values: Tensor<E>) -> Self {
        Self { values, may_repeat: true }
    }

    pub(crate) fn count(&self) -> usize {
        self.values.dims()[0]
    }

    /// The values, for each element of draws of the shape `dims`.
    pub(crate) fn expanded<const D: usize>(self, dims: [usize; D]) -> Result<Tensor<E>, NotEnumerable> {
        let shape = listed::<D, E>(self.count() as f64, dims)?;
        Ok(Operand::<E>::from(self.values).expand(shape).tensor())
    }

    /// The values of any of `all`, for draws of the shape `dims`.
    pub(crate) fn union<const D: usize>(all: Vec<Self>, dims: [usize; D]) -> Result<Self, NotEnumerable> {
        let shape = listed::<D, E>(all.iter().map(Self::count).sum::<usize>() as f64, dims)?;
        let mut all = all.into_iter().map(|own| own.expanded(dims)).collect::<Result<Vec<_>, _>>()?;
        if shape.contains(&0) {
            return Ok(Self::repeating(all.remove(0)));
        }
        // Burn joins only tensors that agree about autodiff.
        if all.iter().any(|own| own.device().is_autodiff()) {
            all = all
                .into_iter()
                .map(|own| if own.device().is_autodiff() { own } else { own.autodiff() })
                .collect();
        }
        Ok(Self::repeating(Tensor::cat(all, 0)))
    }

    /// Every combination of independent events of the first rank, which make up one of the second.
    pub(crate) fn combined<const D: usize>(
        self,
        dims: [usize; D],
        [inner, outer]: [usize; 2],
    ) -> Result<Self, NotEnumerable> {
        let (own, axes) = (self.count(), E - outer..E - inner);
        let events: usize = dims[D - outer..D - inner].iter().product();
        if events == 1 || dims.contains(&0) {
            return Ok(self);
        }
        let shape: [usize; E] = listed((own as f64).powf(events as f64), dims)?;
        // The choices for a value are the digits of its number.
        let mut digits = vec![0; shape[0] * events];
        for (mut number, digits) in digits.chunks_mut(events).enumerate() {
            for digit in digits.iter_mut().rev() {
                (*digit, number) = ((number % own) as i32, number / own);
            }
        }
        let varying: [usize; E] =
            std::array::from_fn(|axis| if axis == 0 || axes.contains(&axis) { shape[axis] } else { 1 });
        let digits = Tensor::<E, Int>::from_data(
            TensorData::new(digits, varying),
            (&self.values.device(), DType::I32),
        );
        let may_repeat = self.may_repeat;
        Ok(Self { values: self.expanded(dims)?.gather(0, digits.expand(shape)), may_repeat })
    }
}

/// The numbers of an operand, in its shape. This waits for the device, unless it is a plain number.
fn read<const D: usize>(operand: &Operand<D>, placement: &Placement) -> Vec<f64> {
    match operand.number() {
        Some(number) => vec![number; operand.dims().iter().product()],
        None => operand
            .cast(&placement.device, working_dtype(placement.dtype))
            .tensor()
            .into_data()
            .iter()
            .collect(),
    }
}

fn check_held(ends: &[f64], dtype: DType) -> Result<(), NotEnumerable> {
    let reach = ends.iter().fold(0.0, |reach, end| end.abs().max(reach));
    // An end at the last whole number in a row may have been rounded to there.
    let is_held = reach < 2.0 / dtype.finfo().expect("the values are floats").epsilon;
    if is_held { Ok(()) } else { Err(NotEnumerable::Inexact { dtype, reach }) }
}

/// The first `count` points of a [`Support::Lattice`]. An element that runs out repeats its last.
fn on_grid<const E: usize>(grid: [Operand<E>; 4], count: usize, placement: &Placement) -> Tensor<E> {
    let shape: [usize; E] = std::array::from_fn(|axis| if axis == 0 { count } else { 1 });
    let steps = TensorData::new(Vec::from_iter((0..count).map(|step| step as f32)), shape);
    let steps = Tensor::<E>::from_data(steps, (&placement.device, working_dtype(placement.dtype)));
    let [origin, step, low, high] = grid.map(|operand| beside(&operand, &steps));
    let point =
        |[origin, step, low, high, steps]: [Real; 5]| origin + step * (low + steps).min(high).detach();
    Operand::<E>::from(formula::map(point, [origin, step, low, high, steps.into()]))
        .cast(&placement.device, placement.dtype)
        .tensor()
}
