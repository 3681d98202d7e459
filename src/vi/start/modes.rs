//! The peaks that hold a share of the posterior, for chains to start at.
//!
//! A chain that starts at a plain draw from the priors may stay at a local peak with no mass, and spoil the rest. So the
//! draws are climbed first, and weighed by their ELBOs.

use super::{
    climb::{Climb, Moving, race},
    seeding::from_priors,
    surface::{PAIRS, Spot, Surface},
};
use crate::{
    Key,
    vi::{
        algebra::{self, Vector},
        model::{Density, Named},
    },
};

/// There are as many climbs as give the terms about this many elements, within these bounds.
const ELEMENTS: usize = 1 << 20;
const CLIMBS: [usize; 2] = [8, 48];
const TRIES: usize = 150;
/// The gain, in nats, at which a climb ends.
const ROUGH: f64 = 0.05;
/// A peak counts if it is within this many nats of the best, and the square root of the latents more for the ELBO's noise.
const MARGIN: f64 = 4.0;
/// A third of the climbs begin this many standard deviations from the fit, in turn, since a flat prior has no draws.
const JUMPS: [f64; 4] = [4.0, 8.0, 16.0, 32.0];

/// The ends of the climbs that count, highest first. Most are usually at one peak. The fit has this `loc` and these
/// conditional `scales`, and `jump` gives an offset that is distributed as its draws are.
#[track_caller]
pub fn high_peaks(
    density: &mut Density,
    [loc, scales]: [&Vector; 2],
    jump: impl Fn(Vector) -> Vector,
    key: Key,
) -> Vec<Spot> {
    let (size, [surface_key, prior_key, jump_key]) = (loc.len(), key.split());
    let (surface, log_scale) = (Surface::blurred(surface_key, size), scales.map(f64::ln));
    let third = (ELEMENTS / (2 * PAIRS * density.cost())).clamp(CLIMBS[0], CLIMBS[1]).div_ceil(3);
    let noise = algebra::normal_matrix(jump_key, size, third);
    let jumps = (0..third).map(|i| {
        Spot::join(&(loc + jump(noise.column(i) * JUMPS[i % JUMPS.len()])), &log_scale.add_scalar(-1.0))
    });
    let mut spots = surface.spots(density, [Spot::join(loc, &log_scale)].into_iter().chain(jumps).collect());
    for wave in 0..2 {
        let drawn = from_priors(density, &surface, &Named::new(), &prior_key.fold_in(wave), third);
        spots.extend(drawn.unwrap_or_default());
    }
    spots.retain(|spot| spot.height.is_finite());
    let mut climbs = Climb::at_each(spots, Moving::All, ROUGH);
    race(density, &surface, &mut climbs, &mut { TRIES });

    let mut ends =
        Vec::from_iter(climbs.into_iter().map(|climb| climb.spot).filter(|end| end.runaway.is_none()));
    ends.sort_by(|a, b| b.height.total_cmp(&a.height));
    let least = ends.first().map_or(0.0, |best| best.height - MARGIN - (size as f64).sqrt());
    ends.retain(|end| end.height > least);
    ends
}
