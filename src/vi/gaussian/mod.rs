//! The built-in guides' normal distributions, on the host, and their natural-gradient steps (Amari, 1998).
//!
//! A natural gradient is measured in the guide's own standard deviations, so it has no units. Each estimate
//! here is path-only, so its noise vanishes as the guide nears the posterior. The draws come in mirrored pairs:
//! half the sum of a pair's gradients tells where to move, and half their difference tells the curvature.

mod factor;
mod triangular;
#[cfg(feature = "mcmc")]
mod whitening;

pub use factor::CovarianceFactor;
#[cfg(feature = "mcmc")]
pub use whitening::Root;

use super::{
    algebra::{self, Matrix, Vector},
    start::{FIRST_SCALE, Metric, Spot},
};
use crate::Key;

#[derive(Clone, Debug)]
pub enum Spread {
    Point,
    Factor(CovarianceFactor),
    /// The Cholesky factor.
    Triangular(Matrix),
}

#[derive(Clone, Debug)]
pub struct Gaussian {
    pub loc: Vector,
    pub spread: Spread,
}

/// One of each mirrored pair.
pub struct MirroredDraws {
    /// From the location.
    pub offsets: Matrix,
    pub log_densities: Vec<f64>,
    /// What a step needs of them, which depends on the spread.
    scores: Matrix,
    shared: Matrix,
}

/// What the model's gradients at some draws say.
pub struct GradientMoments {
    pub pairs: usize,
    /// The sum of the pairs' mean gradients.
    of_loc: Vector,
    /// What a step of the spread needs, which depends on its kind.
    of_spread: Matrix,
}

impl GradientMoments {
    pub fn new(size: usize) -> Self {
        Self { pairs: 0, of_loc: Vector::zeros(size), of_spread: Matrix::zeros(size, 0) }
    }

    /// Takes the sum of the pairs' mean gradients, and half of each pair's difference.
    pub fn add(
        &mut self,
        guide: &Gaussian,
        draws: &MirroredDraws,
        (even, odd): (Vector, Matrix),
        failed: &[usize],
        metric: &Metric,
    ) {
        self.pairs += odd.ncols();
        self.of_loc += even;
        // A residual is 0 wherever the guide is the posterior.
        let residuals = |slopes: Matrix| {
            let mut residuals = slopes + &draws.scores;
            failed.iter().for_each(|pair| residuals.column_mut(*pair).fill(0.0));
            residuals
        };
        match &guide.spread {
            Spread::Point => (),
            Spread::Factor(factor) => factor.tally(&mut self.of_spread, draws, residuals(odd), &metric.steep),
            Spread::Triangular(lower) => {
                let whitened = (odd.transpose() * lower).transpose();
                triangular::tally(&mut self.of_spread, draws, &residuals(whitened));
            }
        }
    }
}

/// A guide after a step.
pub struct GuideStep {
    pub guide: Gaussian,
    pub rate: f64,
    /// The KL divergence that the step would make at a rate of 1.
    pub size: f64,
    /// How many standard deviations the location moved.
    pub distance: f64,
}

impl Gaussian {
    pub fn size(&self) -> usize {
        self.loc.len()
    }

    pub fn is_independent(&self) -> bool {
        matches!(&self.spread, Spread::Factor(factor) if factor.rank() == 0)
    }

    /// The draws of one step are a multiple of this.
    pub fn draws_together(&self) -> usize {
        if matches!(&self.spread, Spread::Factor(factor) if factor.rank() > 0) { 4 } else { 2 }
    }

    /// Each coordinate's standard deviation. A point has none.
    pub fn sds(&self) -> Option<Vector> {
        match &self.spread {
            Spread::Point => None,
            Spread::Factor(factor) => Some(factor.sds()),
            Spread::Triangular(lower) => Some(algebra::row_dots(lower, lower).map(f64::sqrt)),
        }
    }

    /// A coordinate whose spread is below the spacing of floats of this ε around its mean.
    pub fn rounded_place(&self, epsilon: f64) -> Option<usize> {
        let spacing = self.loc.abs().component_div(&self.sds()?) * epsilon;
        (spacing.max() > 1.0).then(|| spacing.imax())
    }

    /// Each coordinate's standard deviation when the others are held still, or near that.
    pub fn scales(&self) -> Option<Vector> {
        match &self.spread {
            Spread::Point => None,
            Spread::Factor(factor) => Some(factor.log_scale.map(f64::exp)),
            Spread::Triangular(lower) => Some(lower.diagonal()),
        }
    }

    /// The scales that a start explores with: its own, or for a point those of a new normal guide.
    pub fn first_scales(&self) -> Vector {
        self.scales().unwrap_or_else(|| Vector::repeat(self.size(), FIRST_SCALE))
    }

    /// One of the same family that is as near as it cheaply can be to a normal whose covariance is `metric`.
    pub fn shaped_like(&self, loc: Vector, metric: &Metric, key: Key) -> Self {
        let spread = match &self.spread {
            Spread::Point => Spread::Point,
            Spread::Factor(factor) => Spread::Factor(CovarianceFactor::nearest(metric, factor.rank(), key)),
            Spread::Triangular(_) => Spread::Triangular(triangular::nearest(metric)),
        };
        Self { loc, spread }
    }

    pub fn draw(&self, key: Key, pairs: usize) -> MirroredDraws {
        match &self.spread {
            Spread::Point => {
                let (offsets, none) = (Matrix::zeros(self.size(), pairs), Matrix::zeros(0, 0));
                MirroredDraws { offsets, log_densities: vec![0.0; pairs], scores: none.clone(), shared: none }
            }
            Spread::Factor(factor) => factor.draw(key, pairs),
            Spread::Triangular(lower) => triangular::draw(lower, key, pairs),
        }
    }

    /// The greatest share of a natural-gradient step that this many pairs can steer.
    pub fn steady_rate(&self, pairs: usize) -> f64 {
        let unknowns = if let Spread::Triangular(_) = self.spread { self.size() as f64 / 2.0 } else { 0.0 };
        pairs as f64 / (pairs as f64 + 2.0 + unknowns)
    }

    /// A share `rate` of a natural-gradient step, in which the location moves at most `reach` standard
    /// deviations. A spread that cannot follow every correlation leaves the location's step to `metric`.
    pub fn stepped(&self, slopes: &GradientMoments, metric: &mut Metric, rate: f64, reach: f64) -> GuideStep {
        let slope = &slopes.of_loc / slopes.pairs as f64;
        let (spread, size, shift) = match &self.spread {
            Spread::Point => (Spread::Point, 0.0, metric.times(&slope)),
            Spread::Factor(factor) => {
                let (factor, size) = factor.stepped(slopes, metric, rate);
                // No direction is over n times as curved as the coordinates are. A metric that says so is stale,
                // and its short steps would pass for rest.
                let (shift, least) =
                    (metric.times(&slope), metric.diagonal.component_mul(&slope) / (2 * self.size()) as f64);
                let is_stale = shift.dot(&slope) < least.dot(&slope);
                (Spread::Factor(factor), size, if is_stale { shift + least } else { shift })
            }
            Spread::Triangular(lower) => {
                let (stepped, size) = triangular::stepped(lower, slopes, rate);
                (Spread::Triangular(stepped), size, lower * lower.tr_mul(&slope))
            }
        };
        let length = shift.dot(&slope).max(0.0).sqrt();
        let share = rate.min(reach / length);
        let guide = Self { loc: &self.loc + shift * share, spread };
        GuideStep { guide, rate, size: size + length * length / 2.0, distance: share * length }
    }

    /// The posterior's standard deviations, as far as `metric` knows them, if they are not the guide's own.
    pub fn units(&self, metric: &Metric) -> Vector {
        match self.spread {
            Spread::Triangular(_) => Vector::zeros(self.size()),
            _ => metric.variances().map(f64::sqrt),
        }
    }

    /// The change of each mean, and of the logarithm of each standard deviation. A mean's is in its standard
    /// deviations or in `units`, whichever are greater: along a ridge, a narrow guide's own would magnify it.
    pub fn change_to(&self, other: &Self, units: &Vector) -> Vector {
        let [before, after] = [self, other].map(|guide| guide.sds().unwrap_or_else(|| units.clone()));
        let shift = (&other.loc - &self.loc).component_div(&after.sup(units));
        Spot::join(&shift, &after.component_div(&before).map(f64::ln))
    }

    /// Moves this share of the way to another of its family, or away from it if the share is negative.
    pub fn blend(&mut self, other: &Self, share: f64) {
        let blend = |own: &mut [f64], other: &[f64]| {
            own.iter_mut().zip(other).for_each(|(x, y)| *x += share * (y - *x))
        };
        blend(self.loc.as_mut_slice(), other.loc.as_slice());
        match (&mut self.spread, &other.spread) {
            (Spread::Factor(own), Spread::Factor(other)) => {
                blend(own.log_scale.as_mut_slice(), other.log_scale.as_slice());
                blend(own.factor.as_mut_slice(), other.factor.as_slice());
            }
            (Spread::Triangular(own), Spread::Triangular(other)) => {
                blend(own.as_mut_slice(), other.as_slice())
            }
            _ => (),
        }
    }
}
