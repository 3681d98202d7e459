//! Any covariance, as its Cholesky factor L.

use super::{GradientMoments, MirroredDraws};
use crate::{
    Key,
    special::LN_SQRT_TAU,
    vi::{
        algebra::{self, Matrix},
        start::Metric,
    },
};

/// The columns that a step updates together.
const BLOCK: usize = 128;

pub fn nearest(metric: &Metric) -> Matrix {
    let size = metric.diagonal.len();
    match metric.times_each(Matrix::identity(size, size)).cholesky() {
        Some(factor) => factor.unpack(),
        None => Matrix::from_diagonal(&metric.diagonal.map(f64::sqrt)),
    }
}

/// An offset is L ε, and its score is ε.
pub fn draw(lower: &Matrix, key: Key, pairs: usize) -> MirroredDraws {
    let noise = algebra::balanced_normals(key, lower.nrows(), pairs);
    let log_det = lower.diagonal().map(|x| x.ln() + LN_SQRT_TAU).sum();
    let log_densities = noise.column_iter().map(|noise| -0.5 * noise.norm_squared() - log_det).collect();
    MirroredDraws { offsets: lower * &noise, log_densities, scores: noise, shared: Matrix::zeros(0, 0) }
}

/// Keeps each pair's residual and its ε, side by side.
pub fn tally(kept: &mut Matrix, draws: &MirroredDraws, residuals: &Matrix) {
    let first = kept.ncols();
    kept.resize_horizontally_mut(first + 2 * residuals.ncols(), 0.0);
    for pair in 0..residuals.ncols() {
        kept.set_column(first + 2 * pair, &residuals.column(pair));
        kept.set_column(first + 2 * pair + 1, &draws.scores.column(pair));
    }
}

/// The spread after a step, and the step's size.
///
/// Where the guide is standard, S = I − the posterior's curvature is the mean of residual × εᵀ. A step
/// multiplies L by I + the lower triangle of S, with the diagonal halved. S is kept as X Yᵀ, which makes
/// the work n² for each draw and not n³.
pub fn stepped(lower: &Matrix, slopes: &GradientMoments, rate: f64) -> (Matrix, f64) {
    let (size, pairs, kept) = (lower.nrows(), slopes.pairs, &slopes.of_spread);
    let (mut x, mut y) =
        (kept / (2 * pairs) as f64, Matrix::from_fn(size, 2 * pairs, |i, j| kept[(i, j ^ 1)]));
    if size < 2 * pairs {
        (x, y) = (x * y.transpose(), Matrix::identity(size, size));
    }
    let square = (x.transpose() * &x).dot(&(y.transpose() * &y));
    // No direction may change by more than its own width.
    let rate = if rate * square.sqrt() > 1.0 { rate.min(greatest_eigenvalue(&x, &y).recip()) } else { rate };
    x *= rate;

    // `later` is the product of the columns of L after a block with those rows of X.
    let (mut stepped, mut later) = (lower.clone(), Matrix::zeros(size, x.ncols()));
    for first in (0..size).step_by(BLOCK).rev() {
        let width = BLOCK.min(size - first);
        let (old, x, y) =
            (lower.columns(first, width), x.rows(first, width), y.rows(first, width).transpose());
        let mut own = (x * &y).lower_triangle();
        own.set_diagonal(&own.diagonal().map(|x| (x / 2.0).exp()));
        stepped.columns_mut(first, width).copy_from(&(old * own + &later * y));
        if first > 0 {
            later.gemm(1.0, &old, &x, 1.0);
        }
    }
    (stepped, square / 4.0)
}

/// The greatest in size, of the symmetric X Yᵀ, by the power method.
fn greatest_eigenvalue(x: &Matrix, y: &Matrix) -> f64 {
    let mut vector = x.column_sum();
    for _ in 0..12 {
        vector = x * y.tr_mul(&vector.normalize());
    }
    vector.norm()
}
