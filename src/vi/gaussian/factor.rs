//! The covariance D² + W Wᵀ, with D diagonal. With no columns in W it is the mean-field guide's.

use super::{GradientMoments, MirroredDraws};
use crate::{
    Key,
    special::LN_SQRT_TAU,
    vi::{
        algebra::{self, Matrix, Vector},
        start::Metric,
    },
};
use nalgebra::{Cholesky, Dyn};

/// The passes of subspace iteration that find the first W.
const PASSES: usize = 4;
/// It carries this many spare columns, so that chance does not pick among directions of nearly equal width (Halko,
/// Martinsson and Tropp, 2011). The second best may lead to a lower optimum.
const SPARE: usize = 8;
/// A column of W gets no gradient at 0, so none starts with less than this squared length, in units of D.
const LEAST_VARIANCE: f64 = 0.3;
/// The bounds on one step of the logarithm of a scale. One that is too wide spoils the others' slopes.
const STRETCH: [f64; 2] = [-1.0, 0.5];

#[derive(Clone, Debug)]
pub struct CovarianceFactor {
    /// Of D.
    pub log_scale: Vector,
    /// W.
    pub factor: Matrix,
}

impl CovarianceFactor {
    pub fn rank(&self) -> usize {
        self.factor.ncols()
    }

    pub fn sds(&self) -> Vector {
        let shared = algebra::row_dots(&self.factor, &self.factor);
        shared.zip_map(&self.log_scale, |shared, log_scale| (shared + (2.0 * log_scale).exp()).sqrt())
    }

    /// D is the metric's diagonal, and W holds the directions in which the metric is widest beside that.
    pub fn nearest(metric: &Metric, rank: usize, key: Key) -> Self {
        let scale = metric.diagonal.map(f64::sqrt);
        let (size, inverse) = (scale.len(), scale.map(f64::recip));
        let mut factor = Matrix::zeros(size, rank);
        if rank > 0 {
            let widen = |columns: Matrix| {
                algebra::scale_rows(metric.times_each(algebra::scale_rows(columns, &inverse)), &inverse)
            };
            let first = algebra::normal_matrix(key, size, size.min(rank + SPARE));
            let basis = (0..PASSES).fold(first, |basis, _| algebra::orthonormal(widen(basis)));
            let mut eigen = (basis.transpose() * widen(basis.clone())).symmetric_eigen();
            for mut column in factor.column_iter_mut().take(size) {
                let (widest, variance) = eigen.eigenvalues.argmax();
                let direction = (&basis * eigen.eigenvectors.column(widest)).component_mul(&scale);
                column.axpy((variance - 1.0).max(LEAST_VARIANCE).sqrt(), &direction, 0.0);
                eigen.eigenvalues[widest] = f64::NEG_INFINITY;
            }
        }
        Self { log_scale: scale.map(f64::ln), factor }
    }

    /// V = D⁻¹W.
    pub fn relative(&self) -> Matrix {
        algebra::scale_rows(self.factor.clone(), &self.log_scale.map(|x| (-x).exp()))
    }

    /// V, and the factor of I + VᵀV.
    fn capacitance(&self) -> (Matrix, Cholesky<f64, Dyn>) {
        let relative = self.relative();
        let inner = Matrix::identity(self.rank(), self.rank()) + relative.transpose() * &relative;
        (relative, Cholesky::new_unchecked(inner))
    }

    /// An offset is D ε + W η. Its score is the precision times it. Neighbouring pairs share their ε and have
    /// opposite η, so that the noise of the many ε cancels in the gradient of W.
    pub fn draw(&self, key: Key, pairs: usize) -> MirroredDraws {
        let (size, rank, scale) = (self.log_scale.len(), self.rank(), self.log_scale.map(f64::exp));
        let mut log_det = self.log_scale.sum() + size as f64 * LN_SQRT_TAU;
        let (offsets, whitened, shared, explained);
        if rank == 0 {
            whitened = algebra::balanced_normals(key, size, pairs);
            offsets = algebra::scale_rows(whitened.clone(), &scale);
            (shared, explained) = (Matrix::zeros(0, pairs), Matrix::zeros(0, pairs));
        } else {
            let noise = algebra::balanced_normals(key, size + rank, pairs / 2);
            let own = Matrix::from_fn(size, pairs, |i, pair| noise[(i, pair / 2)]);
            let sign = |pair: usize| if pair.is_multiple_of(2) { 1.0 } else { -1.0 };
            shared = Matrix::from_fn(rank, pairs, |j, pair| sign(pair) * noise[(size + j, pair / 2)]);
            // Woodbury's identity, arranged so that a long column of V cancels nothing.
            let (relative, inner) = self.capacitance();
            let excess = inner.solve(&(relative.transpose() * &own - &shared));
            whitened = &own - relative * &excess;
            explained = &shared + excess;
            offsets = algebra::scale_rows(own, &scale) + &self.factor * &shared;
            log_det += inner.ln_determinant() / 2.0;
        }
        let square = |pair| whitened.column(pair).norm_squared() + explained.column(pair).norm_squared();
        let log_densities = (0..pairs).map(|pair| -0.5 * square(pair) - log_det).collect();
        MirroredDraws {
            offsets,
            log_densities,
            scores: algebra::scale_rows(whitened, &scale.map(f64::recip)),
            shared,
        }
    }

    /// Adds to the sums that give the gradients: in the first column that of D, and in the rest that of W.
    ///
    /// A steep direction that many coordinates share, as predictors far from 0 do, adds noise to each one's
    /// curvature. The columns of `steep` predict that noise, so it is taken off, as a control variate.
    pub fn tally(&self, sums: &mut Matrix, draws: &MirroredDraws, residuals: Matrix, steep: &Matrix) {
        let mut of_scale = algebra::row_dots(&residuals, &draws.scores);
        if steep.ncols() > 0 {
            let own = algebra::row_dots(steep, steep);
            let mut others = steep * (steep.transpose() * &draws.offsets);
            others -= algebra::scale_rows(draws.offsets.clone(), &own);
            let variances = self.log_scale.map(|x| (2.0 * x).exp());
            let [along, square] =
                [&residuals, &others].map(|x| algebra::row_dots(x, &others).dot(&variances));
            if square > 0.0 {
                of_scale.axpy(
                    (-along / square).clamp(0.0, 2.0),
                    &algebra::row_dots(&others, &draws.scores),
                    1.0,
                );
            }
        }
        if sums.ncols() == 0 {
            *sums = Matrix::zeros(of_scale.len(), 1 + self.rank());
        }
        sums.column_mut(0).axpy(1.0, &of_scale, 1.0);
        sums.columns_mut(1, self.rank()).gemm(1.0, &residuals, &draws.shared.transpose(), 1.0);
    }

    /// The spread after a step, and the step's size. It keeps the diagonal of `metric` up to date.
    pub fn stepped(&self, slopes: &GradientMoments, metric: &mut Metric, rate: f64) -> (Self, f64) {
        let means = &slopes.of_spread / slopes.pairs as f64;

        // The share of each coordinate's precision that W leaves it.
        let (relative, inner) = self.capacitance();
        let explained = inner.l_dirty().solve_lower_triangular_unchecked(&relative.transpose());
        let left =
            Vector::from_fn(relative.nrows(), |i, _| (1.0 - explained.column(i).norm_squared()).max(1e-12));
        metric.diagonal = self.log_scale.zip_map(&left, |log_scale, left| (2.0 * log_scale).exp() / left);

        // This is 1 − the posterior's curvature over the guide's.
        let excess = means.column(0).component_mul(&metric.diagonal);
        let log_scale = &self.log_scale + excess.map(|x| (rate * x / 2.0).clamp(STRETCH[0], STRETCH[1]));
        let mut size = excess.component_mul(&left).norm_squared() / 4.0;

        let mut factor = self.factor.clone();
        for (mut column, gradient) in factor.column_iter_mut().zip(means.column_iter().skip(1)) {
            let step = metric.times(&gradient.into());
            let square = step.dot(&gradient).max(0.0);
            column.axpy(rate.min(square.sqrt().recip()), &step, 1.0);
            size += square / 2.0;
        }
        (Self { log_scale, factor }, size)
    }
}
