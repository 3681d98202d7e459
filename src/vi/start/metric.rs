//! A limited-memory BFGS estimate of an inverse Hessian (Nocedal, 1980).

use crate::vi::algebra::{Matrix, Vector};
use std::collections::VecDeque;

/// The pairs hold about this many numbers, so that memory stays linear in the latents.
const NUMBERS: usize = 1 << 22;
const LEAST_PAIRS: usize = 8;
const MOST_PAIRS: usize = 400;

/// A step, and how much the slope fell over it.
#[derive(Clone)]
pub struct Secant {
    pub step: Vector,
    pub fall: Vector,
}

/// It turns a slope into a Newton step. Near a peak it is the posterior's covariance.
#[derive(Clone)]
pub struct Metric {
    /// The estimate before any pair is known.
    pub diagonal: Vector,
    pairs: VecDeque<(Secant, f64)>,
    /// Columns whose outer products add up to the Hessian's steepest part, if a survey has found one.
    pub steep: Matrix,
}

impl Metric {
    pub fn new(diagonal: Vector) -> Self {
        Self { steep: Matrix::zeros(diagonal.len(), 0), diagonal, pairs: VecDeque::new() }
    }

    pub fn of_scales(scales: &Vector) -> Self {
        Self::new(scales.map(|scale| scale * scale))
    }

    pub fn capacity(&self) -> usize {
        (NUMBERS / (2 * self.diagonal.len())).clamp(LEAST_PAIRS, MOST_PAIRS)
    }

    pub fn secants(&self) -> impl DoubleEndedIterator<Item = &Secant> {
        self.pairs.iter().map(|(secant, _)| secant)
    }

    /// A pair with no positive curvature is ignored.
    pub fn learn(&mut self, secant: Secant) {
        let curvature = secant.step.dot(&secant.fall);
        if curvature.is_normal() && curvature > 0.0 {
            self.keep_latest(self.capacity() - 1);
            self.pairs.push_back((secant, curvature));
        }
    }

    pub fn keep_latest(&mut self, count: usize) {
        self.pairs.drain(..self.pairs.len().saturating_sub(count));
    }

    pub fn times(&self, slope: &Vector) -> Vector {
        self.times_after(self.pairs.len(), slope)
    }

    /// Its own diagonal, by following each pair's update of it.
    pub fn variances(&self) -> Vector {
        let mut variances = self.diagonal.clone();
        for (count, (Secant { step, fall }, curvature)) in self.pairs.iter().enumerate() {
            let guess = self.times_after(count, fall);
            let gain = 1.0 + guess.dot(fall) / curvature;
            variances.zip_zip_apply(step, &guess, |x, step, guess| {
                *x += step * (gain * step - 2.0 * guess) / curvature
            });
        }
        variances.sup(&(&self.diagonal / 100.0))
    }

    /// As it was after this many pairs.
    fn times_after(&self, count: usize, slope: &Vector) -> Vector {
        let (mut step, mut shares) = (slope.clone(), Vec::with_capacity(count));
        for (secant, curvature) in self.pairs.range(..count).rev() {
            let share = secant.step.dot(&step) / curvature;
            step.axpy(-share, &secant.fall, 1.0);
            shares.push(share);
        }
        step.component_mul_assign(&self.diagonal);
        for ((secant, curvature), share) in self.pairs.range(..count).zip(shares.into_iter().rev()) {
            step.axpy(share - secant.fall.dot(&step) / curvature, &secant.step, 1.0);
        }
        step
    }

    pub fn times_each(&self, mut slopes: Matrix) -> Matrix {
        for mut column in slopes.column_iter_mut() {
            let step = self.times(&column.clone_owned());
            column.copy_from(&step);
        }
        slopes
    }
}
