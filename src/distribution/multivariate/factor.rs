//! What the densities need of a scale Σ = L Lᵀ.

use crate::formula::{Array, Domain, when};

/// L or L⁻¹, whichever is at hand. What lies above its diagonal means nothing.
pub struct Factor {
    triangle: Array,
    is_inverse: bool,
}

impl Factor {
    pub fn new(lower: Array) -> Self {
        Self { triangle: lower, is_inverse: false }
    }

    pub fn from_inverse(lower: Array) -> Self {
        Self { triangle: lower, is_inverse: true }
    }

    fn apply(&self, inverse: bool, right: &Array) -> Array {
        if inverse == self.is_inverse { self.triangle.lower_times(right) } else { self.triangle.solve(right) }
    }

    /// L⁻¹ times these matrices.
    pub fn whiten(&self, right: &Array) -> Array {
        self.apply(true, right)
    }

    /// L times these matrices.
    pub fn colour(&self, right: &Array) -> Array {
        self.apply(false, right)
    }

    /// ln det L, as `[.., 1, 1]`. It is NaN exactly where the matrix is invalid.
    pub fn log_det(&self) -> Array {
        let ([row, column], sign) = (self.triangle.places(), if self.is_inverse { -1.0 } else { 1.0 });
        Array::sum(2, [&self.triangle, &row, &column, &sign.into()], |[x, row, column, sign]| {
            let elsewhere = (column.greater(row) | x.is_finite()).select(0.0, f64::NAN);
            when(column.equal(row), || (sign * x.ln()).nan_unless(Domain::Positive.holds(x)), elsewhere)
        })
    }

    /// ln Lᵢᵢ on the diagonal, and 0 elsewhere.
    pub fn ln_diagonal(&self) -> Array {
        let ([row, column], sign) = (self.triangle.places(), if self.is_inverse { -1.0 } else { 1.0 });
        Array::map([&self.triangle, &row, &column, &sign.into()], |[x, row, column, sign]| {
            when(column.equal(row), || sign * x.ln(), 0.0.into())
        })
    }

    /// L or L⁻¹, with zeros above the diagonal.
    pub fn dense(&self, inverse: bool) -> Array {
        if inverse == self.is_inverse {
            self.triangle.lower_triangle()
        } else {
            self.triangle.solve(&self.triangle.identity())
        }
    }

    fn nan_where_invalid(&self, matrix: &Array) -> Array {
        Array::map([matrix, &self.log_det().detach()], |[x, log_det]| x.nan_unless(log_det.is_finite()))
    }

    pub fn scale_tril(&self) -> Array {
        self.nan_where_invalid(&self.dense(false))
    }

    pub fn covariance(&self) -> Array {
        let lower = self.dense(false);
        self.nan_where_invalid(&lower.times(&lower.transposed()))
    }

    pub fn precision(&self) -> Array {
        let inverse = self.dense(true);
        self.nan_where_invalid(&inverse.transposed().times(&inverse))
    }
}
