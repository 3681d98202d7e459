//! What a start climbs: the mean-field ELBO from a few draws that never change (Giordano, Ingram and Broderick,
//! 2024).
//!
//! Unlike the log joint, it has no spike in the neck of a funnel, and its scales tell the climb each latent's
//! units. Unlike a fit's objective it has no noise, so a line search and a quasi-Newton method work on it.

use crate::{
    Key,
    special::LN_SQRT_TAU,
    vi::{
        algebra::{self, Matrix, Vector},
        model::Density,
    },
};
use std::sync::Arc;

/// A narrow guide keeps its first draws from the tails, where gradients are huge.
pub const FIRST_SCALE: f64 = 0.1;
/// Each is a draw and its mirror image.
pub const PAIRS: usize = 4;

/// A location or a scale that passes this, or a scale that falls below its reciprocal, has no peak to reach.
const MOST: f64 = 1e25;
/// Nor has an exponent that overflows, or that falls below minus this.
const MOST_EXPONENT: f64 = 1e4;

/// The most that one step moves an exponent that is near 0.
const LEAP: f64 = 4.0;

/// A place on the surface: the locations, then the logarithms of the scales.
#[derive(Clone)]
pub struct Spot {
    pub at: Vector,
    /// It is −∞ if anything there is not finite.
    pub height: f64,
    pub slope: Vector,
    /// The place of a coordinate that nothing has held back.
    pub runaway: Option<usize>,
    exponents: Arc<[usize]>,
}

impl Spot {
    pub fn join(loc: &Vector, log_scale: &Vector) -> Vector {
        Vector::from_iterator(2 * loc.len(), loc.iter().chain(log_scale).copied())
    }

    /// The place of a new guide.
    pub fn origin(size: usize) -> Vector {
        Self::join(&Vector::zeros(size), &Vector::repeat(size, FIRST_SCALE.ln()))
    }

    pub fn size(&self) -> usize {
        self.at.len() / 2
    }

    /// The height of a blurred surface, with the constant part of the entropy.
    pub fn elbo(&self) -> f64 {
        self.height + self.size() as f64 * (LN_SQRT_TAU + 0.5)
    }

    pub fn loc(&self) -> Vector {
        self.at.rows(0, self.size()).into()
    }

    pub fn log_scale(&self) -> Vector {
        self.at.rows(self.size(), self.size()).into()
    }

    /// The most of this step that leaps no exponent to where its latent saturates, and nothing leads back.
    pub fn safe_length(&self, step: &Vector) -> f64 {
        let length = |place: &usize| LEAP.max(self.at[*place].abs() / 2.0) / step[*place].abs();
        self.exponents.iter().map(length).fold(f64::INFINITY, f64::min)
    }

    /// Each scale's square times the curvature, which is 1 at the best scale.
    pub fn stiffness(&self) -> Vector {
        self.slope.rows(self.size(), self.size()).map(|slope| 1.0 - slope)
    }

    pub fn scale(&self) -> Vector {
        self.log_scale().map(f64::exp)
    }
}

pub struct Surface {
    /// Half of the draws. Each row has a mean square of 1, which makes independent normal latents exact.
    noise: Option<Matrix>,
}

impl Surface {
    pub fn blurred(key: Key, size: usize) -> Self {
        Self::with_pairs(key, size, PAIRS)
    }

    /// With a pair for each coordinate, if their numbers fit in a few tens of megabytes.
    pub fn finely_blurred(key: Key, size: usize) -> Self {
        Self::with_pairs(key, size, size.clamp(4 * PAIRS, 256).min((1 << 21) / size).max(2 * PAIRS))
    }

    fn with_pairs(key: Key, size: usize, pairs: usize) -> Self {
        let noise = algebra::balanced_normals(key, size, pairs);
        let factors = algebra::row_dots(&noise, &noise).map(|square| (pairs as f64 / square).sqrt());
        Self { noise: Some(algebra::scale_rows(noise, &factors)) }
    }

    /// The log joint itself. The scales only give the units, and stay as they are.
    pub fn sharp() -> Self {
        Self { noise: None }
    }

    #[track_caller]
    pub fn spot(&self, density: &mut Density, at: Vector) -> Spot {
        self.spots(density, vec![at]).remove(0)
    }

    /// All of them, from one evaluation of the density.
    #[track_caller]
    pub fn spots(&self, density: &mut Density, places: Vec<Vector>) -> Vec<Spot> {
        let (size, each) = (density.layout.size(), self.noise.as_ref().map_or(1, |noise| 2 * noise.ncols()));
        let offsets = |at: &Vector| {
            self.noise.clone().map(|noise| algebra::scale_rows(noise, &at.rows(size, size).map(f64::exp)))
        };
        let offsets = Vec::from_iter(places.iter().map(offsets));
        let mut points = Matrix::zeros(size, each * places.len());
        for (draw, mut point) in points.column_iter_mut().enumerate() {
            point.copy_from(&places[draw / each].rows(0, size));
            if let Some(offsets) = &offsets[draw / each] {
                point.axpy(sign(draw), &offsets.column(draw % each / 2), 1.0);
            }
        }
        let (found, share) = (density.at(&points), 1.0 / each as f64);
        let spot = |(position, (at, offsets)): (usize, (Vector, Option<Matrix>))| {
            let draws = position * each..(position + 1) * each;
            let mut height = found.values[draws.clone()].iter().sum::<f64>() * share;
            let (mut in_loc, mut in_scale) = (Vector::zeros(size), Vector::zeros(size));
            if offsets.is_some() {
                height += at.rows(size, size).sum();
                in_scale.fill(1.0);
            }
            for (draw, gradient) in draws.map(|draw| (draw, found.gradients.column(draw))) {
                in_loc.axpy(share, &gradient, 1.0);
                if let Some(offsets) = &offsets {
                    let (offset, weight) = (offsets.column(draw % each / 2), sign(draw) * share);
                    in_scale.zip_zip_apply(&gradient, &offset, |sum, x, y| *sum += weight * x * y);
                }
            }
            let slope = Spot::join(&in_loc, &in_scale);
            let is_finite = height.is_finite() && algebra::is_finite(slope.as_slice());
            let runaway = runaway(density, &at);
            Spot {
                at,
                height: if is_finite { height } else { f64::NEG_INFINITY },
                slope,
                runaway,
                exponents: density.exponents.clone(),
            }
        };
        places.into_iter().zip(offsets).enumerate().map(spot).collect()
    }
}

fn runaway(density: &Density, at: &Vector) -> Option<usize> {
    let (size, greatest) =
        (at.len() / 2, density.placement.dtype.finfo().expect("it is a float type").max.ln());
    // Without its Jacobian, a bounded latent may have its mode at either end.
    let may_rest = |place| {
        !density.has_jacobians && matches!(density.layout.latent_at(place).kind, "bounded" | "simplex")
    };
    // A latent that saturates at an end keeps its distance from there, as one that underflows does.
    let most = |place| match density.layout.latent_at(place).kind {
        "bounded" | "simplex" | "correlation" | "correlation Cholesky" => MOST_EXPONENT,
        _ => greatest,
    };
    let has_overflowed = |place: &usize| {
        let exponent = at[*place];
        !(-MOST_EXPONENT..greatest).contains(&exponent)
            && !(0.0..most(*place)).contains(&exponent)
            && !may_rest(*place)
    };
    let far = (0..size).find(|i| at[*i].abs() > MOST || at[size + i].abs() > MOST.ln());
    far.or_else(|| density.exponents.iter().copied().find(has_overflowed))
}

fn sign(draw: usize) -> f64 {
    if draw.is_multiple_of(2) { 1.0 } else { -1.0 }
}

/// How much of a height may be rounding.
pub fn rounding(height: f64, epsilon: f64) -> f64 {
    8.0 * epsilon * (height.abs() + 10.0)
}
