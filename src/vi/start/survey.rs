//! Measures the curvature around the end of a climb.
//!
//! A climb learns only the directions that it has moved along. It can take a long, level ridge for a peak, and
//! it cannot tell a peak from a saddle. Conjugate gradients from a random slope find the flattest and the
//! steepest directions first, whichever way the climb came.

use super::{
    metric::{Metric, Secant},
    surface::{Spot, Surface, rounding},
};
use crate::{
    Key,
    vi::{
        algebra::{self, Vector},
        model::Density,
    },
};
use std::ops::Range;

/// A probe reaches about this many standard deviations to either side.
const REACH: f64 = 0.5;
/// No probe is so many scales long that rounding moves it by more than the first of these, or than the second.
const LONGEST: [f64; 2] = [0.05, 1e9];
const MOST_TRIES: usize = 12;
const MOST_DOUBLINGS: usize = 30;
const MOST_PROBES: usize = 400;
/// Each direction starts with about 1 in the squared residual, so at this none is left unseen.
const SOLVED: f64 = 1e-4;
/// The first few probes find the steepest directions: those with this many times one coordinate's curvature.
const MOST_STEEP: usize = 16;
const STEEP: f64 = 3.0;

/// What stands in the way of a peak.
pub enum Obstacle {
    /// The surface curves upwards or is straight, as far as this higher spot.
    Saddle(Spot),
    /// It is level as far as floats can tell, mostly along the coordinate at this place.
    Level(usize),
}

/// Makes `metric` that of the locations at `spot`, with as many probes as are still allowed, and returns the Newton step.
#[track_caller]
pub fn survey(
    density: &mut Density,
    surface: &Surface,
    spot: &Spot,
    metric: &mut Metric,
    key: &Key,
    allowed: &mut Range<usize>,
) -> Result<Vector, Obstacle> {
    let (size, scale) = (spot.size(), spot.scale());
    *metric = Metric::of_scales(&scale);
    let (mut probes, mut newton) = ((0..MOST_PROBES.min(3 * size + 6)).zip(allowed), Vector::zeros(size));
    // The first solve is of the slope itself, made as long as a random one.
    let stretch = (size as f64).sqrt() / spot.slope.rows(0, size).component_mul(&scale).norm();
    for solve in u64::from(!stretch.is_finite()).. {
        let mut residual = match solve {
            0 => spot.slope.rows(0, size) * stretch,
            _ => algebra::normal_matrix(key.fold_in(solve), size, 1).column(0).component_div(&scale),
        };
        let (is_first, mut was_surprised) = (metric.secants().next().is_none(), solve == 0);
        while residual.component_mul(&scale).norm_squared() > SOLVED {
            if probes.next().is_none_or(|(count, _)| solve > 0 && count >= metric.capacity()) {
                return Ok(newton);
            }
            let direction = metric.times(&residual);
            let Some(secant) = probe(density, surface, spot, &direction / direction.dot(&residual).sqrt())?
            else {
                break;
            };
            let curvature = secant.step.dot(&secant.fall);
            let length = residual.dot(&secant.step) / curvature;
            was_surprised |= !(0.5..2.0).contains(&(length * secant.step.norm() / direction.norm()));
            residual.axpy(-length, &secant.fall, 1.0);
            if solve == 0 {
                newton.axpy(length / stretch, &secant.step, 1.0);
            }
            let column = &secant.fall / curvature.sqrt();
            if is_first
                && metric.steep.ncols() < MOST_STEEP
                && column.component_mul(&scale).norm_squared() > STEEP
            {
                metric.steep.extend(column.iter().copied());
            }
            metric.learn(secant);
        }
        // One solve finds only one of several directions that are equally flat.
        if !was_surprised {
            break;
        }
    }
    Ok(newton)
}

/// The curvature along `unit`, a guess at one standard deviation. There is none beside a wall or a kink.
#[track_caller]
fn probe(
    density: &mut Density,
    surface: &Surface,
    spot: &Spot,
    unit: Vector,
) -> Result<Option<Secant>, Obstacle> {
    let (size, scaled) = (spot.size(), unit.component_div(&spot.scale()));
    // A step that many coordinates share is longer, so that each of them moves by more than its rounding.
    let wanted = REACH.powi(2) * scaled.norm_squared() / scaled.amax().powi(2);
    let longest = (LONGEST[0] / density.placement.epsilon()).min(LONGEST[1]) / scaled.amax();
    let (mut length, mut was_long, mut found) = (wanted.sqrt().min(longest), false, None);
    for _ in 0..MOST_TRIES {
        let step = &unit * length;
        let both = Spot::join(&step, &Vector::zeros(size));
        let mut sides = surface.spots(density, vec![&spot.at + &both, &spot.at - &both]);
        let fall = (sides[1].slope.rows(0, size) - sides[0].slope.rows(0, size)) / 2.0;
        let is_finite = sides.iter().all(|side| side.height.is_finite());
        let share = if is_finite { step.dot(&fall) / wanted } else { f64::INFINITY };
        let higher = sides.swap_remove(usize::from(sides[1].height > sides[0].height));
        let is_open = share <= 0.0 || (share < 0.1 && length >= longest);
        if is_open && higher.height > spot.height + 0.01 + rounding(spot.height, density.placement.epsilon())
        {
            return Err(Obstacle::Saddle(follow(density, surface, spot, higher)));
        }
        if is_finite && share > 0.0 {
            found = Some(Secant { step: step.clone(), fall });
        }
        match share {
            0.1..=10.0 => break,
            ..0.1 if was_long => break,
            // A mode may lie at the end of its support, to which its exponent is level all the way.
            ..0.1
                if length >= longest
                    && !density.has_jacobians
                    && density.exponents.contains(&scaled.iamax()) =>
            {
                let fall = step.component_div(&spot.scale()).component_div(&spot.scale());
                return Ok(Some(Secant { fall: &fall * (wanted / fall.dot(&step)), step }));
            }
            ..0.1 if length >= longest => return Err(Obstacle::Level(scaled.iamax())),
            ..0.1 => length = longest.min(length / share.abs().sqrt().clamp(0.03, 0.3)),
            _ => (length, was_long) = (length / share.sqrt().min(10.0), true),
        }
    }
    Ok(found)
}

/// Goes on from `from` through `higher`, in doubling strides, for as long as the surface rises. Far along the
/// ridge of a regression with unknown noise, it curves upwards for many standard deviations.
#[track_caller]
fn follow(density: &mut Density, surface: &Surface, from: &Spot, mut higher: Spot) -> Spot {
    for _ in 0..MOST_DOUBLINGS {
        let next = surface.spot(density, &higher.at * 2.0 - &from.at);
        if next.height <= higher.height {
            break;
        }
        higher = next;
    }
    higher
}
