//! Takes a climb's locations to the very top, and measures the curvature there.

use super::{
    climb::{Climb, Moving, allowance, race},
    metric::Metric,
    surface::{Spot, Surface, rounding},
    survey::{Obstacle, survey},
};
use crate::{
    Key,
    vi::{
        algebra::{Matrix, Vector},
        model::{Density, Fault},
        verdict::Shortfall,
    },
};

/// The gain, in nats, below which a climb ends, and below which a Newton step is not worth another climb.
pub const FINE: f64 = 1e-6;
const ENOUGH: f64 = 1e-3;
/// Rounding may hide this many nats for each latent.
const HIDDEN: f64 = 0.01;
const MOST_ROUNDS: usize = 60;
const MOST_RESCALES: usize = 3;
/// The coordinates that are each tried far out.
const MOST_ENDS: usize = 4;

pub struct Peak {
    pub spot: Spot,
    /// Over the locations.
    pub metric: Metric,
    /// Any reason that the spot is no peak.
    pub shortfall: Option<Shortfall>,
}

/// Climbs and surveys in turn, on as much of the data as a start reads, until the survey finds no way up.
#[track_caller]
pub fn polish(
    density: &mut Density,
    surface: &Surface,
    from: &Climb,
    key: &Key,
    steps: usize,
) -> Result<Peak, Fault> {
    let (mut spot, size) = (from.spot.clone(), from.spot.size());
    let (mut metric, mut shortfall) = (Metric::of_scales(&spot.scale()), None);
    if let Some(place) = from.spot.runaway {
        return Ok(Peak { spot, metric, shortfall: Some(Shortfall::Unbounded(place)) });
    }
    density.read_widely();
    let mut tries = allowance(density, steps);
    let mut probes = 0..tries / 2;
    // The height at which the scales were last measured.
    let mut rescaled_at = f64::NEG_INFINITY;
    for round in 0..MOST_ROUNDS {
        let [scale_key, survey_key] = key.fold_in(round as u64).split();
        if spot.height > rescaled_at + size as f64 {
            let places = vec![rescaled(density, spot.at.clone(), scale_key), spot.at.clone()];
            let found =
                places.into_iter().map(|at| surface.spot(density, at)).find(|spot| spot.height.is_finite());
            spot = found.ok_or_else(|| density.fault(&Matrix::from_columns(&[spot.loc()])))?;
            rescaled_at = spot.height;
        }
        let (mut climb, unfinished) =
            (Climb::knowing(spot, Moving::Locations, FINE, metric.secants()), shortfall);
        race(density, surface, std::slice::from_mut(&mut climb), &mut tries);
        (shortfall, spot) = (climb.spot.runaway.map(Shortfall::Unbounded), climb.spot);
        if shortfall.is_some() {
            break;
        } else if probes.is_empty() && round > 0 {
            shortfall = unfinished;
            break;
        }
        let step = match survey(density, surface, &spot, &mut metric, &survey_key, &mut probes) {
            Ok(step) => step,
            Err(Obstacle::Saddle(higher)) => {
                shortfall = Some(still_moving(&spot, higher.loc() - spot.loc()));
                spot = higher;
                continue;
            }
            Err(Obstacle::Level(place)) => {
                return Ok(Peak { spot, metric, shortfall: Some(Shortfall::Level(place)) });
            }
        };
        let gain = step.dot(&spot.slope.rows(0, size)) / 2.0;
        if gain > ENOUGH {
            let moved = surface.spot(density, &spot.at + Spot::join(&step, &Vector::zeros(size)));
            let (rise, noise) =
                (moved.height - spot.height, rounding(spot.height, density.placement.epsilon()));
            shortfall = (gain.min(rise) > HIDDEN * size as f64 + noise).then(|| still_moving(&spot, step));
            spot = if rise > -noise { moved } else { spot };
            if rise > noise.max(0.1) {
                continue;
            }
        }
        if spot.height <= rescaled_at + size as f64 {
            break;
        }
    }
    let shortfall = open_end(density, surface, &spot).map(Shortfall::Unbounded).or(shortfall);
    Ok(Peak { spot, metric, shortfall })
}

/// It blames the location that `step` moves by the most scales.
fn still_moving(spot: &Spot, step: Vector) -> Shortfall {
    Shortfall::Moving(Some(step.component_div(&spot.scale()).iamax()))
}

/// The same locations, with scales from many more draws. Those of a few draws can be ten times off, which
/// makes a ridge far harder to climb.
#[track_caller]
fn rescaled(density: &mut Density, mut at: Vector, key: Key) -> Vector {
    let (size, had_jacobians) = (at.len() / 2, std::mem::replace(&mut density.has_jacobians, true));
    let surface = Surface::finely_blurred(key, size);
    let mut last_good = at.clone();
    for _ in 0..MOST_RESCALES {
        let spot = surface.spot(density, at.clone());
        if !spot.height.is_finite() {
            at = last_good;
            break;
        }
        let change = spot.stiffness().map(|stiffness| -0.5 * stiffness.abs().clamp(0.25, 1e4).ln());
        last_good.clone_from(&at);
        at.rows_mut(size, size).axpy(1.0, &change, 1.0);
        if change.amax() < 0.5 {
            break;
        }
    }
    density.has_jacobians = had_jacobians;
    at
}

/// A real coordinate that can go far out at no loss, alone or with all the others, as when a predictor
/// separates two classes. The slope there fades so fast that a climb takes it for a peak.
#[track_caller]
fn open_end(density: &mut Density, surface: &Surface, spot: &Spot) -> Option<usize> {
    let (size, latents) = (spot.size(), density.layout.latents.clone());
    let mut reals = Vec::from_iter(
        latents.iter().filter(|latent| latent.kind == "real").flat_map(|latent| latent.range.clone()),
    );
    reals.sort_by(|a, b| spot.at[*b].abs().total_cmp(&spot.at[*a].abs()));
    let sets =
        Vec::from_iter(reals.chunks(1).take(MOST_ENDS).chain(reals.chunks(size).filter(|all| all.len() > 1)));
    sets.into_iter().find_map(|set| {
        let mut at = spot.at.clone();
        set.iter().for_each(|place| at[*place] *= 100.0);
        let is_far = set.iter().any(|place| spot.at[*place].abs() > spot.at[size + place].exp());
        let far = is_far.then(|| surface.spot(density, at))?;
        (far.height >= spot.height - rounding(spot.height, density.placement.epsilon())).then_some(set[0])
    })
}

/// The Newton step on this slope, from a survey around `loc` with at most this many probes. At a saddle it is
/// a step that leaves it.
#[track_caller]
pub fn newton_step(density: &mut Density, [loc, scale, slope]: [&Vector; 3], most_probes: usize) -> Vector {
    let [surface_key, key] = Key::new(0).split();
    let surface =
        if density.has_jacobians { Surface::blurred(surface_key, loc.len()) } else { Surface::sharp() };
    let spot = surface.spot(density, Spot::join(loc, &scale.map(f64::ln)));
    let mut metric = Metric::of_scales(scale);
    match survey(density, &surface, &spot, &mut metric, &key, &mut (0..most_probes)) {
        Err(Obstacle::Saddle(higher)) => higher.loc() - loc,
        _ => metric.times(slope),
    }
}
