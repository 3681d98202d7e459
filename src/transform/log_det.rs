//! Log-determinants and their sums with log densities, in which −∞ means that a value is impossible.

use super::Support;
use crate::formula::{self, Call, Condition, Operand, Real, row};
use burn::prelude::*;

/// Sums the last `axes` axes. One term of −∞ makes the sum −∞, even beside +∞. An infinite sum has
/// gradient 0.
pub fn sum_last<const E: usize>(terms: Operand<E>, axes: usize) -> Tensor<E> {
    Call::new("Independent").input("terms", terms).along(E - axes..E).reduce(|[term]| {
        let [impossible, rest] = row::split_sum(term.equal(f64::NEG_INFINITY), term);
        (impossible.less(0.0) & !rest.is_nan()).select(f64::NEG_INFINITY, rest).checked_result(true.into())
    })
}

/// A NaN in `earlier` stays. Otherwise −∞ prevails, even over the NaN that follows from it.
pub fn add<const E: usize>(earlier: Tensor<E>, later: Tensor<E>) -> Tensor<E> {
    let formula = |[earlier, later]: [Real; 2]| {
        let impossible = earlier.equal(f64::NEG_INFINITY) | later.equal(f64::NEG_INFINITY);
        impossible.select(f64::NEG_INFINITY, earlier + later).checked_result(!earlier.is_nan())
    };
    formula::map(formula, [earlier.into(), later.into()])
}

/// How many entries of the row are `faulty`. It is NaN if an entry `y` is.
pub fn faults(y: Real, faulty: Condition) -> Real {
    row::sum(y.is_nan().select(f64::NAN, faulty.select(1.0, 0.0)))
}

/// An inverse's log-determinant, which is −∞ off the image.
pub fn mask_log_det(log_det: Real, faults: Real) -> Real {
    faults.greater(0.0).select(f64::NEG_INFINITY, log_det).checked_result(!faults.is_nan())
}

/// Whether it is a sphere, or what a transform made of one.
fn is_surface<const E: usize>(support: &Support<E>) -> bool {
    match support {
        Support::Image(source) => is_surface(source),
        _ => matches!(support, Support::Sphere),
    }
}

/// The values that a transform acts on.
pub struct Event<'a, const E: usize> {
    pub dims: [usize; E],
    pub rank: usize,
    pub support: &'a Support<E>,
}

impl<const E: usize> Event<'_, E> {
    /// From the log-determinant over `own_rank` axes, the one over the whole event.
    pub fn total(&self, log_det: Tensor<E>, own_rank: usize) -> Tensor<E> {
        if own_rank <= self.rank && self.rank > 0 && is_surface(self.support) {
            return self.total_on_surface(log_det, own_rank);
        }
        if own_rank >= self.rank {
            return log_det;
        }
        let (own, summed) = (log_det.dims(), E - self.rank..E - own_rank);
        let dims =
            std::array::from_fn(|i| if own[i] == 1 && summed.contains(&i) { self.dims[i] } else { own[i] });
        let free = self.free_entries(self.support, dims, &log_det.device()).filter(|_| own_rank == 0);
        let mut terms = Operand::from(log_det).expand(dims);
        if let Some(free) = free {
            let counted = |[term, free]: [Real; 2]| (free.greater(0.0) | !term.is_finite()).select(term, 0.0);
            terms = formula::map(counted, [terms, free]).into();
        }
        sum_last(terms, self.rank)
    }

    /// A surface in k dimensions is stretched in k − 1 of them. A log-determinant tells how far only if the map stretches
    /// each entry alike, or is taken to be rigid since it keeps volumes. For any other map this is NaN.
    fn total_on_surface(&self, log_det: Tensor<E>, own_rank: usize) -> Tensor<E> {
        let rows = if own_rank > 0 {
            formula::map(|[term]| term.checked_result(term.equal(0.0) | !term.is_finite()), [log_det.into()])
        } else {
            let mut dims = log_det.dims();
            dims[E - 1] = self.dims[E - 1];
            Call::new("Transformed").input("terms", Operand::from(log_det).expand(dims)).along([-1]).reduce(
                |[term]| {
                    let (most, least) = (row::max(term.detach()), -row::max(-term.detach()));
                    let is_even = most.equal(least) | !least.is_finite();
                    (row::sum(term) * (1.0 - row::length().recip())).checked_result(is_even)
                },
            )
        };
        Event { support: &Support::Real, ..*self }.total(rows, own_rank.max(1))
    }

    /// Marks the entries in which a density is taken, if others follow from them. Only those are
    /// stretched by a map of each element.
    fn free_entries(&self, support: &Support<E>, dims: [usize; E], device: &Device) -> Option<Operand<E>> {
        let (rank, is_free): (usize, fn(usize, usize, usize) -> bool) = match support {
            Support::Simplex => (1, |_, column, size| column + 1 < size),
            Support::PositiveDefinite | Support::LowerCholesky => (2, |row, column, _| column <= row),
            Support::CorrCholesky | Support::Correlation => (2, |row, column, _| column < row),
            Support::Image(source) => return self.free_entries(source, dims, device),
            _ => return None,
        };
        let shape: [usize; E] = std::array::from_fn(|axis| if axis + rank < E { 1 } else { dims[axis] });
        let entry = |i: usize| i32::from(is_free(i / dims[E - 1], i % dims[E - 1], self.dims[E - 1]));
        let entries = Vec::from_iter((0..shape.iter().product()).map(entry));
        Some(Tensor::<E, Int>::from_data(TensorData::new(entries, shape), device).into())
    }
}
