//! Climbs from many places, and keeps the best.

use super::{
    climb::{Climb, Moving, allowance, race},
    mixture::split,
    polish::{FINE, Peak, polish},
    seeding::{first_spots, from_priors},
    surface::{PAIRS, Spot, Surface},
};
use crate::{
    Key,
    vi::{
        algebra::{self, Vector},
        model::{Density, Fault, Named},
        verdict::Shortfall,
    },
};

/// There are as many climbs as give the terms about this many elements, within these bounds.
const ELEMENTS: usize = 1 << 19;
const CLIMBS: [usize; 2] = [2, 8];
/// The gain, in nats, at which a climb ends while it is one of many.
const ROUGH: f64 = 0.01;
/// The tries of a climb that only prepares another.
const SHORT: usize = 60;
/// How many scales the jumps from the best peak cover, in turn.
const JUMPS: [f64; 4] = [3.0, 6.0, 12.0, 24.0];
/// The jumps end after this many waves that gain nothing: if only one peak is known, and if several are.
const IDLE_WAVES: [usize; 2] = [2, 9];
/// Peaks that differ by fewer nats than this count as one.
const MARGIN: f64 = 1.0;
/// A mode is no more nats for each latent than this above the density at the mean, and no more times narrower
/// than the posterior than this.
const SPIKE: f64 = 5.0;
const NECK: f64 = 1000.0;

pub struct StartSearch {
    surface: Surface,
    key: Key,
    /// The best is first.
    climbs: Vec<Climb>,
    /// The one that began at the guide.
    own: Option<Climb>,
    /// Those of the fit.
    steps: usize,
}

impl StartSearch {
    /// `own` is the guide's place on the surface.
    #[track_caller]
    pub fn new(
        density: &mut Density,
        own: &Vector,
        named: &Named,
        key: Key,
        steps: usize,
    ) -> Result<Self, Fault> {
        let [surface_key, seed_key, key] = key.split();
        let surface = Surface::blurred(surface_key, density.layout.size());
        let count = (ELEMENTS / (2 * PAIRS * density.cost())).clamp(CLIMBS[0], CLIMBS[1]);
        // A user who gives values wants the peak beside them, even if another is higher.
        let count = if named.is_empty() { count } else { 1 };
        let (spots, has_own) = first_spots(density, &surface, own, named, &seed_key, count)?;
        // Not at the centre itself, where symmetry may make most gradients 0.
        let offset =
            algebra::normal_matrix(seed_key, density.layout.size(), 1).component_mul(&spots[0].scale());
        density.weigh_rows(spots[0].loc() + offset);
        let mut spots = surface.spots(density, spots.into_iter().map(|spot| spot.at).collect());
        if count > 1 {
            let origin = surface.spot(density, Spot::origin(density.layout.size()));
            let from = if origin.height.is_finite() { &origin } else { &spots[0] };
            spots.extend(in_stages(density, &surface, from));
        }
        let mut climbs = Climb::at_each(spots, Moving::All, ROUGH);
        let mut tries = allowance(density, steps);
        race(density, &surface, &mut climbs, &mut tries);
        let mut search = Self { own: has_own.then(|| climbs[0].clone()), surface, key, climbs, steps };
        search.rank();
        let (mut wave, mut idle) = (0, 0);
        while count > 1 && tries > 0 && !search.climbs[0].is_active() && idle < search.idle_waves() {
            let before = search.best().height;
            let spots = match wave % 3 {
                2 => from_priors(density, &search.surface, named, &search.key.fold_in(wave), count)
                    .unwrap_or_default(),
                _ if wave == 3 => search.sharpened(density, count),
                _ => search.jumps(density, wave, count),
            };
            search.challenge(density, spots, &mut tries);
            (wave, idle) = (wave + 1, if search.best().height > before + MARGIN { 0 } else { idle + 1 });
        }
        Ok(search)
    }

    fn idle_waves(&self) -> usize {
        let is_lower = |climb: &Climb| climb.has_peaked() && climb.spot.height < self.best().height - MARGIN;
        IDLE_WAVES[usize::from(self.climbs.iter().any(is_lower))]
    }

    pub fn best(&self) -> &Spot {
        &self.climbs[0].spot
    }

    /// Makes the climb from the guide the best, if there was one.
    pub fn prefer_own(&mut self) {
        self.climbs.splice(..0, self.own.take());
    }

    fn rank(&mut self) {
        let order = |climb: &Climb| (climb.spot.runaway.is_none(), climb.spot.height);
        self.climbs.sort_by(|a, b| order(b).partial_cmp(&order(a)).expect("no height is NaN"));
        // The lowest stays, to show that there are several peaks.
        let lowest = self.climbs.iter().rposition(Climb::has_peaked);
        let mut places = 0..;
        self.climbs.retain(|_| places.next().is_some_and(|place| place < CLIMBS[1] || Some(place) == lowest));
    }

    /// Spots around the best peak, as for basin hopping. Where the components of a mixture lie
    /// on each other, the surface is too level for a slope to part them.
    #[track_caller]
    fn jumps(&self, density: &mut Density, wave: u64, count: usize) -> Vec<Spot> {
        let (best, [noise_key, split_key]) = (self.best(), self.key.fold_in(wave).split());
        let (size, noise) = (best.size(), algebra::normal_matrix(noise_key, best.size(), count));
        let place = |jump: usize| {
            let split = (jump % 4 != 1).then(|| split(&density.layout, best, split_key.fold_in(jump as u64)));
            let from = split.flatten().unwrap_or_else(|| best.at.clone());
            let (log_scale, length) = (from.rows(size, size), JUMPS[(jump + wave as usize) % JUMPS.len()]);
            let offset = noise.column(jump).component_mul(&log_scale.map(f64::exp)) * length;
            Spot::join(&(from.rows(0, size) + offset), &log_scale.add_scalar(-1.0))
        };
        let places = (0..count).map(place).collect();
        self.surface.spots(density, places)
    }

    /// Where the log joint itself leads from the best peaks. A wide blur hides the way back for a gate or a
    /// component that has closed.
    #[track_caller]
    fn sharpened(&self, density: &mut Density, count: usize) -> Vec<Spot> {
        let (sharp, places) =
            (Surface::sharp(), self.climbs.iter().take(count).map(|climb| climb.spot.at.clone()));
        let spots = sharp.spots(density, places.collect());
        let mut climbs = Climb::at_each(spots, Moving::Locations, ROUGH);
        race(density, &sharp, &mut climbs, &mut { SHORT });
        let narrow =
            |Climb { spot, .. }: Climb| Spot::join(&spot.loc(), &spot.log_scale().add_scalar(-NECK.ln()));
        self.surface.spots(density, climbs.into_iter().map(narrow).collect())
    }

    /// Climbs from these spots, beside the best so far.
    #[track_caller]
    fn challenge(&mut self, density: &mut Density, spots: Vec<Spot>, tries: &mut usize) {
        let new = spots.into_iter().filter(|spot| spot.height.is_finite());
        let mut climbs = vec![self.climbs[0].clone()];
        climbs.extend(new.map(|spot| Climb::new(spot, Moving::All, ROUGH)));
        race(density, &self.surface, &mut climbs, tries);
        self.climbs.extend(climbs.into_iter().skip(1));
        self.rank();
    }

    /// The top of the best climb.
    #[track_caller]
    pub fn peak(&mut self, density: &mut Density) -> Result<Peak, Fault> {
        // A hierarchy's scale gains so little at each step that a rough climb may have stopped short.
        let mut tries = allowance(density, self.steps) / 4;
        self.climbs[0].resume(FINE);
        race(density, &self.surface, &mut self.climbs[..1], &mut tries);
        polish(density, &self.surface, &self.climbs[0], &self.key.fold_in(u64::MAX), self.steps)
    }

    /// The highest mode of the log joint beside any climb's end, or else beside `own`. It leaves `density`
    /// without Jacobians, so that the mode does not depend on the bijections.
    #[track_caller]
    pub fn mode(mut self, density: &mut Density, own: Vector) -> Result<Peak, Fault> {
        let Peak { spot: blurred, shortfall, .. } = self.peak(density)?;
        let (surface, size) = (Surface::sharp(), blurred.size());
        let has_mean = !matches!(shortfall, Some(Shortfall::Unbounded(_)));
        let first = if has_mean { blurred.at.clone() } else { Spot::join(&own, &Vector::zeros(size)) };
        let others =
            self.climbs.iter().skip(1).filter(|climb| climb.has_peaked() && climb.spot.runaway.is_none());
        let places = [first].into_iter().chain(others.map(|climb| climb.spot.at.clone())).collect();
        density.has_jacobians = false;
        let spots = surface.spots(density, places);
        let spike = if has_mean { spots[0].height + SPIKE * (size + 4) as f64 } else { f64::INFINITY };
        let mut climbs = Climb::at_each(spots, Moving::Locations, ROUGH);
        race(density, &surface, &mut climbs, &mut allowance(density, self.steps));
        let order = |Climb { spot, .. }: &Climb| {
            (spot.runaway.is_none() && spot.height.is_finite() && spot.height < spike, spot.height)
        };
        let best = climbs.iter().max_by(|a, b| order(a).partial_cmp(&order(b)).expect("no height is NaN"));
        let peak = polish(density, &surface, best.expect("there is a climb"), &self.key, self.steps)?;

        // In the neck of a funnel, a climb ends only where rounding blocks it.
        let is_neck = has_mean
            && (peak.spot.height > spike || (blurred.log_scale() - peak.spot.log_scale()).max() > NECK.ln());
        let moved = (peak.spot.loc() - blurred.loc()).component_div(&blurred.scale()).iamax();
        let (spot, place) = match peak.shortfall {
            Some(Shortfall::Unbounded(place)) => (if has_mean { blurred } else { peak.spot }, place),
            _ if is_neck => (blurred, moved),
            _ => return Ok(peak),
        };
        Ok(Peak { spot, shortfall: Some(Shortfall::NoMode(place)), ..peak })
    }
}

/// Where it leads to free the real latents first, and then all but the off-diagonal entries of matrices, if
/// that is any different. Otherwise a scale or a correlation grows to explain the data's distance from 0, and
/// the way on is a narrow, curved valley.
#[track_caller]
fn in_stages(density: &mut Density, surface: &Surface, spot: &Spot) -> Option<Spot> {
    let others = density.layout.latents.iter().filter(|latent| !matches!(latent.kind, "real" | "ordered"));
    let constrained = Vec::from_iter(others.flat_map(|latent| latent.range.clone()));
    let is_off_diagonal = |place: &usize| density.exponents.binary_search(place).is_err();
    let stages = [constrained.clone(), constrained.into_iter().filter(is_off_diagonal).collect()];
    stages.into_iter().filter(|held| (1..spot.size()).contains(&held.len())).fold(None, |last, held| {
        let mut climbs = [Climb::new(last.unwrap_or_else(|| spot.clone()), Moving::All, ROUGH).holding(held)];
        race(density, surface, &mut climbs, &mut { SHORT });
        let [climb] = climbs;
        Some(climb.spot)
    })
}
