//! Takes the huge rows out of a least-squares problem, by Gauss–Jordan elimination with complete pivoting, as in
//! Peters and Wilkinson, "The least squares problem and pseudo-inverses" (1970).
//!
//! A Gram matrix holds only the greatest rows, and a row's own residual cancels. So columns are combined until
//! each huge row is a unit vector, or is of the size of the others. They span what they did before.

use super::location::squared_length;
use crate::{
    backend::{self, portable},
    formula::{Array, Placement, row},
};

/// An entry up to this size is left as it is. It costs its square, in ε, in the gradient in its variance.
const MODERATE: f64 = 64.0;
/// Once elimination has begun, it goes on until the entries are smaller by this factor.
const THOROUGHNESS: f64 = 16.0;

/// Matrices are transposed, and have no gradients.
#[derive(Clone)]
pub struct Pivots {
    /// The combined columns: their part for V is `[.., r, k]`, and their part for I is `[.., r, r]`.
    pub columns: [Array; 2],
    /// 1 at each column's pivot, if it has one, as `[.., r, k]`.
    pub places: Array,
    /// The sum of the logarithms of the pivots' sizes, as `[.., 1]`.
    pub log_det: Array,
}

/// 1 at the last of the greatest of these `sizes`, unless it is moderate. They lie along the last axis.
fn at_greatest(sizes: &Array) -> Array {
    let call = Array::call(&[sizes]).along([-1]);
    Array::from(call.map(|[size]| {
        let is_greatest = size.equal(row::max(size)) & size.greater(MODERATE);
        row::position().equal(row::max(is_greatest.select(row::position(), -1.0))).select(1.0, 0.0)
    }))
}

/// Whether any element may be above the moderate size. A device that would stall is not asked.
fn may_be_huge(sizes: &Array) -> bool {
    let peak = || Array::reduce(sizes.dims().len(), [sizes], |[x]| row::max(x.is_nan().select(0.0, x.abs())));
    portable::is_asynchronous(&backend::device_of(&sizes.tensor())) || peak().read()[0] > MODERATE
}

impl Pivots {
    /// `None` if no column needs one. An entry of the batch that needs none keeps its columns exactly.
    pub fn of(columns: &[Array; 2]) -> Option<Self> {
        let mut found = None::<Self>;
        for _ in 0..columns[0].rows() {
            let free = found.as_ref().map_or_else(|| columns[0].clone(), Self::free_columns);
            if !may_be_huge(&free) {
                break;
            }
            let first = || Self { columns: columns.clone(), places: 0.0.into(), log_det: 0.0.into() };
            found = Some(found.unwrap_or_else(first).with_one_more(&free));
        }
        found
    }

    /// The part for V as the next pivot is chosen from it, with zeros in the columns that have one.
    fn free_columns(&self) -> Array {
        let taken = squared_length(&self.places);
        Array::map([&self.columns[0], &taken, &self.log_det.to_column()], |[x, taken, ln_pivots]| {
            taken.equal(0.0).select(x * ln_pivots.equal(0.0).select(1.0, THOROUGHNESS), 0.0)
        })
    }

    fn with_one_more(self, free: &Array) -> Self {
        let size = |x: &Array| Array::reduce(1, [x], |[x]| row::max(x.abs())).to_vector();
        let in_column = at_greatest(&size(free)).to_column();
        let chosen = self.columns.each_ref().map(|part| in_column.transposed().times(part));
        let in_row = at_greatest(&Array::map([&in_column.transposed().times(free)], |[x]| x.abs()));
        let row = self.columns[0].times(&in_row.transposed());
        // It is 0 where none is needed.
        let pivot = in_column.transposed().times(&row);
        let columns = [0, 1].map(|part| {
            let inputs = [&self.columns[part], &chosen[part], &row, &pivot, &in_column];
            Array::map(inputs, |[x, chosen, row, pivot, is_chosen]| {
                // A device's division need not give exactly 1.
                let unit = chosen.equal(pivot).select(1.0, chosen / pivot);
                pivot.equal(0.0).select(x, is_chosen.equal(1.0).select(unit, x - row * unit))
            })
        });
        Self {
            columns,
            places: Array::map([&self.places, &in_column, &in_row], |[places, column, row]| {
                places + column * row
            }),
            log_det: Array::map([&self.log_det, &pivot.to_vector()], |[sum, pivot]| {
                pivot.equal(0.0).select(sum, sum + pivot.abs().ln())
            }),
        }
    }

    pub fn entering(&self, placement: &Placement) -> Self {
        let enter = |array: &Array| placement.enter(array.clone());
        Self {
            columns: self.columns.each_ref().map(enter),
            places: enter(&self.places),
            log_det: enter(&self.log_det),
        }
    }

    /// 1 for each row that is a pivot's, as `[.., k]`.
    pub fn rows(&self) -> Array {
        squared_length(&self.places.transposed()).to_vector()
    }

    /// Right-hand sides with the same residuals, and zeros in the pivots' rows. These are not transposed.
    pub fn eliminate(&self, sides: [Array; 2]) -> [Array; 2] {
        let at_pivots = self.places.times(&sides[0]);
        [0, 1].map(|part| sides[part].minus(&self.columns[part].transposed().times(&at_pivots)))
    }

    /// 1 less each row's leverage, which is `plain` except where that cancels.
    ///
    /// The projection H onto the `basis` leaves a column z as it is. In the row j of its pivot that gives
    /// 1 − Hⱼⱼ = Σ Hⱼᵢ zᵢ, over the other rows.
    pub fn unexplained(&self, basis: &[Array; 2], plain: &Array) -> Array {
        let at_pivots = self.places.times(&basis[0].transposed());
        let none = 0.0.into();
        let [top, bottom] = [(0, &self.places), (1, &none)].map(|(part, own)| {
            let inputs = [&at_pivots.times(&basis[part]), &self.columns[part], own];
            Array::sum(1, inputs, |[projection, z, own]| own.equal(0.0).select(projection * z, 0.0))
        });
        let shares = self.places.transposed().times(&top.plus(&bottom));
        Array::map([&self.rows(), &shares.to_vector(), plain], |[is_pivot, share, plain]| {
            is_pivot.equal(0.0).select(plain, share)
        })
    }
}
