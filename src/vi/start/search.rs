//! Climbs from many places, and keeps the best.

use super::{
    climb::{Climb, Moving, allowance, race},
    mixture::split,
    polish::{FINE, Peak, polish},
    seeding::first_spots,
    surface::{PAIRS, Spot, Surface},
};
use crate::{
    Key,
    vi::{
        algebra::{self, Matrix, Vector},
        model::{Density, Fault, Named},
    },
};

/// There are as many climbs as give the terms about this many elements, within these bounds.
const ELEMENTS: usize = 1 << 19;
const CLIMBS: [usize; 2] = [2, 8];
/// The gain, in nats, at which a climb ends while it is one of many.
const ROUGH: f64 = 0.01;
/// How many scales the jumps from the best peak cover, in turn.
const JUMPS: [f64; 4] = [3.0, 6.0, 12.0, 24.0];
/// The jumps end after a wave that gains nothing, or after this many if there are several peaks.
const IDLE_WAVES: usize = 4;
/// Peaks that differ by fewer nats than this count as one.
const MARGIN: f64 = 1.0;

pub struct Search {
    surface: Surface,
    key: Key,
    /// The best is first.
    climbs: Vec<Climb>,
    /// The one that began at the guide.
    own: Option<Climb>,
    /// Those of the fit.
    steps: usize,
}

impl Search {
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
        let spots = surface.spots(density, spots.into_iter().map(|spot| spot.at).collect());
        let mut climbs = Vec::from_iter(spots.into_iter().map(|spot| Climb::new(spot, Moving::All, ROUGH)));
        let mut tries = allowance(density, steps);
        race(density, &surface, &mut climbs, &mut tries);
        let mut search = Self { own: has_own.then(|| climbs[0].clone()), surface, key, climbs, steps };
        search.rank();
        let (mut wave, mut idle) = (0, 0);
        while count > 1 && tries > 0 && !search.climbs[0].is_active() && idle < search.idle_waves() {
            let before = search.best().height;
            search.jump(density, wave, count, &mut tries);
            (wave, idle) = (wave + 1, if search.best().height > before + MARGIN { 0 } else { idle + 1 });
        }
        Ok(search)
    }

    fn idle_waves(&self) -> usize {
        let is_lower = |climb: &Climb| climb.has_peaked() && climb.spot.height < self.best().height - MARGIN;
        if self.climbs.iter().any(is_lower) { IDLE_WAVES } else { 1 }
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

    /// Climbs again from around the best peak, as basin hopping does. Where the components of a mixture lie
    /// on each other, the surface is too level for a slope to part them.
    #[track_caller]
    fn jump(&mut self, density: &mut Density, wave: u64, count: usize, tries: &mut usize) {
        let (best, [noise_key, split_key]) = (self.climbs[0].clone(), self.key.fold_in(wave).split());
        let noise = algebra::normal_matrix(noise_key, best.spot.size(), count);
        let place = |jump: usize| {
            let split =
                (jump % 4 != 1).then(|| split(&density.layout, &best.spot, split_key.fold_in(jump as u64)));
            let from =
                Spot { at: split.flatten().unwrap_or_else(|| best.spot.at.clone()), ..best.spot.clone() };
            let offset =
                noise.column(jump).component_mul(&from.scale()) * JUMPS[(jump + wave as usize) % JUMPS.len()];
            Spot::join(&(from.loc() + offset), &from.log_scale().add_scalar(-1.0))
        };
        let places = (0..count).map(place).collect();
        let spots = self.surface.spots(density, places).into_iter().filter(|spot| spot.height.is_finite());
        let mut climbs =
            Vec::from_iter([best].into_iter().chain(spots.map(|spot| Climb::new(spot, Moving::All, ROUGH))));
        race(density, &self.surface, &mut climbs, tries);
        self.climbs.extend(climbs.into_iter().skip(1));
        self.rank();
    }

    /// The top of the best climb.
    #[track_caller]
    pub fn peak(mut self, density: &mut Density) -> Result<Peak, Fault> {
        // A hierarchy's scale gains so little at each step that a rough climb may have stopped short.
        let mut tries = allowance(density, self.steps) / 4;
        self.climbs[0].resume(FINE);
        race(density, &self.surface, &mut self.climbs[..1], &mut tries);
        polish(density, &self.surface, &self.climbs[0], &self.key.fold_in(u64::MAX), self.steps)
    }

    /// The highest mode of the log joint beside any climb's end, or else beside `own`. `density` must have no Jacobians by now.
    #[track_caller]
    pub fn mode(self, density: &mut Density, own: Vector) -> Result<Peak, Fault> {
        let (surface, best) = (Surface::sharp(), self.best().clone());
        // One that was stopped on its way could lead into the neck of a funnel, which is higher than any mode.
        let ends = self.climbs.iter().enumerate().filter(|(rank, climb)| *rank == 0 || climb.has_peaked());
        let bounded = ends.filter(|(_, climb)| climb.spot.runaway.is_none());
        let mut places = Vec::from_iter(bounded.map(|(_, climb)| climb.spot.at.clone()));
        if places.is_empty() {
            places.push(Spot::join(&own, &Vector::zeros(best.size())));
        }
        let spots = surface.spots(density, places).into_iter().filter(|spot| spot.height.is_finite());
        let mut climbs = Vec::from_iter(spots.map(|spot| Climb::new(spot, Moving::Locations, ROUGH)));
        if climbs.is_empty() {
            return Err(density.fault(&Matrix::from_columns(&[best.loc()])));
        }
        let mut tries = allowance(density, self.steps);
        race(density, &surface, &mut climbs, &mut tries);
        let mut search = Self { surface, climbs, ..self };
        search.rank();
        polish(density, &search.surface, &search.climbs[0], &search.key.fold_in(u64::MAX), self.steps)
    }
}
