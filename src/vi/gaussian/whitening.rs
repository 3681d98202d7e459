//! The coordinates in which a normal distribution is standard.

use super::{Gaussian, Spread};
use crate::vi::algebra::{self, Matrix, Vector};

/// A square root R of a covariance. Each method takes a point or a gradient in each column.
pub enum Root {
    Triangular(Matrix),
    /// D (I + B diag(1/(1 + s)) Bᵀ), where B's columns are orthogonal and have the squared lengths s² − 1.
    Factor {
        scale: Vector,
        basis: Matrix,
        stretches: Vector,
    },
}

impl Root {
    pub fn of(gaussian: &Gaussian) -> Self {
        match &gaussian.spread {
            Spread::Point => unreachable!("a point has no units"),
            Spread::Triangular(lower) => Self::Triangular(lower.clone()),
            Spread::Factor(factor) => {
                let mut basis = factor.relative();
                if factor.rank() > 0 {
                    basis = &basis * basis.tr_mul(&basis).symmetric_eigen().eigenvectors;
                }
                let lengths = basis.column_iter().map(|column| (1.0 + column.norm_squared()).sqrt());
                let stretches = Vector::from(Vec::from_iter(lengths));
                Self::Factor { scale: factor.log_scale.map(f64::exp), basis, stretches }
            }
        }
    }

    /// R z.
    pub fn times(&self, z: &Matrix) -> Matrix {
        match self {
            Self::Triangular(lower) => lower * z,
            Self::Factor { scale, basis, stretches } => {
                algebra::scale_rows(along(basis, &stretches.map(|s| 1.0 / (1.0 + s)), z), scale)
            }
        }
    }

    /// Rᵀ g.
    pub fn transposed_times(&self, g: Matrix) -> Matrix {
        match self {
            Self::Triangular(lower) => (g.transpose() * lower).transpose(),
            Self::Factor { scale, basis, stretches } => {
                along(basis, &stretches.map(|s| 1.0 / (1.0 + s)), &algebra::scale_rows(g, scale))
            }
        }
    }

    /// R⁻¹ x.
    pub fn solve(&self, x: Matrix) -> Matrix {
        match self {
            Self::Triangular(lower) => lower.solve_lower_triangular_unchecked(&x),
            Self::Factor { scale, basis, stretches } => {
                let relative = algebra::scale_rows(x, &scale.map(f64::recip));
                along(basis, &stretches.map(|s| -1.0 / (s * (1.0 + s))), &relative)
            }
        }
    }
}

/// (I + B diag(weights) Bᵀ) x.
fn along(basis: &Matrix, weights: &Vector, x: &Matrix) -> Matrix {
    x + basis * algebra::scale_rows(basis.tr_mul(x), weights)
}
