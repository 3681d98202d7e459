//! Climbs from many places, and takes the best of them to its very top.

use super::{
    climb::{Climb, advance},
    metric::Metric,
    mixture::split,
    seeding::first_spots,
    surface::{PAIRS, Spot, Surface, rounding},
    survey::{Obstacle, survey},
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
/// The gain, in nats, at which a climb ends: while it is one of many, and when it is the best.
const ROUGH: f64 = 0.01;
const FINE: f64 = 1e-6;
/// The search, and the rest of the best climb, may each take half as many tries as the fit has steps, and this
/// many in any case.
const LEAST_TRIES: usize = 400;
const MOST_SURVEYS: usize = 6;
/// The coordinates that are each tried far out.
const MOST_ENDS: usize = 4;
/// How many scales the jumps from the best peak cover, in turn.
const JUMPS: [f64; 4] = [3.0, 6.0, 12.0, 24.0];
/// The jumps end after a wave that gains nothing, or after this many if there are several peaks.
const IDLE_WAVES: usize = 4;
/// Peaks that differ by fewer nats than this count as one.
const MARGIN: f64 = 1.0;

/// Why the surface has no peak. Each has the place of the coordinate most at fault.
#[derive(Clone, Copy, Debug)]
pub enum Trouble {
    Unbounded(usize),
    Level(usize),
}

pub struct Peak {
    pub spot: Spot,
    /// Over the locations.
    pub metric: Metric,
    pub trouble: Option<Trouble>,
}

pub struct Search {
    surface: Surface,
    key: Key,
    /// The best is first.
    climbs: Vec<Climb>,
    /// The one that began at the guide.
    own: Option<Climb>,
    most_tries: usize,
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
        density.weigh_rows(spots[0].loc());
        let spots = surface.spots(density, spots.into_iter().map(|spot| spot.at).collect());
        let mut climbs = Vec::from_iter(spots.into_iter().map(|spot| Climb::new(spot, ROUGH)));
        let most_tries = LEAST_TRIES.max(steps / 2);
        let mut tries = most_tries;
        race(density, &surface, &mut climbs, &mut tries);
        let mut search = Self { own: has_own.then(|| climbs[0].clone()), surface, key, climbs, most_tries };
        search.rank();
        let mut idle = 0;
        for wave in (0..).take_while(|_| count > 1) {
            let (before, ends) =
                (search.best().height, search.climbs.iter().filter(|climb| climb.has_peaked()));
            let has_many_peaks = ends.into_iter().any(|climb| climb.spot.height < before - MARGIN);
            if tries == 0 || idle >= if has_many_peaks { IDLE_WAVES } else { 1 } {
                break;
            }
            search.jump(density, wave, count, &mut tries);
            idle = if search.best().height > before + MARGIN { 0 } else { idle + 1 };
        }
        Ok(search)
    }

    pub fn best(&self) -> &Spot {
        &self.climbs[0].spot
    }

    /// Makes the climb from the guide the best, if there was one.
    pub fn prefer_own(&mut self) {
        self.climbs.splice(..0, self.own.take());
    }

    fn rank(&mut self) {
        let order = |climb: &Climb| (climb.runaway().is_none(), climb.spot.height);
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
        let mut climbs = Vec::from_iter([best].into_iter().chain(spots.map(|spot| Climb::new(spot, ROUGH))));
        race(density, &self.surface, &mut climbs, tries);
        self.climbs.extend(climbs.into_iter().skip(1));
        self.rank();
    }

    /// The top of the best climb, on as much of the data as a start reads.
    #[track_caller]
    pub fn peak(mut self, density: &mut Density) -> Result<Peak, Fault> {
        polish(density, &self.surface, self.climbs.swap_remove(0), &self.key, self.most_tries)
    }

    /// The highest mode of the log joint beside any climb's end. `density` must have no Jacobians by now.
    #[track_caller]
    pub fn mode(self, density: &mut Density, own: Vector) -> Result<Peak, Fault> {
        let (surface, best) = (Surface::sharp(), self.best().clone());
        let bounded = self.climbs.iter().filter(|climb| climb.runaway().is_none());
        let mut places = Vec::from_iter(bounded.take(CLIMBS[1]).map(|climb| climb.spot.at.clone()));
        let log_scale = if places.is_empty() { Vector::zeros(best.size()) } else { best.log_scale() };
        places.push(Spot::join(&own, &log_scale));
        let spots = surface.spots(density, places).into_iter().filter(|spot| spot.height.is_finite());
        let mut climbs = Vec::from_iter(spots.map(|spot| Climb::new(spot, ROUGH)));
        if climbs.is_empty() {
            return Err(density.fault(&Matrix::from_columns(&[best.loc()])));
        }
        race(density, &surface, &mut climbs, &mut { self.most_tries });
        let mut search = Self { surface, climbs, ..self };
        search.rank();
        search.peak(density)
    }
}

/// Takes the climbs to their ends, but gives up on those that meet a higher one or lag far behind it.
#[track_caller]
fn race(density: &mut Density, surface: &Surface, climbs: &mut [Climb], tries_left: &mut usize) {
    let mut deadline = usize::MAX;
    for tries in 0..*tries_left {
        let bounded = (0..climbs.len()).filter(|i| climbs[*i].runaway().is_none());
        if let Some(leader) = bounded.max_by(|a, b| climbs[*a].spot.height.total_cmp(&climbs[*b].spot.height))
        {
            if !climbs[leader].is_active() {
                deadline = deadline.min(2 * tries + 60);
            }
            let (size, lead) = (density.layout.size(), climbs[leader].spot.clone());
            let units = Spot::join(&lead.scale(), &Vector::repeat(size, 0.5));
            for (_, climb) in
                climbs.iter_mut().enumerate().filter(|(i, climb)| *i != leader && climb.is_active())
            {
                if tries >= deadline || (&climb.spot.at - &lead.at).component_div(&units).amax() < 2.0 {
                    climb.stop();
                }
            }
        }
        if !advance(density, surface, climbs) {
            break;
        }
        *tries_left -= 1;
    }
}

/// Climbs and surveys in turn, until the survey finds no way up.
#[track_caller]
fn polish(
    density: &mut Density,
    surface: &Surface,
    mut climb: Climb,
    key: &Key,
    mut tries: usize,
) -> Result<Peak, Fault> {
    density.read_widely();
    let spot = surface.spots(density, vec![climb.spot.at.clone()]).remove(0);
    if !spot.height.is_finite() {
        return Err(density.fault(&Matrix::from_columns(&[spot.loc()])));
    }
    let (mut metric, mut trouble) = (Metric::new(spot.scale().map(|scale| scale * scale)), None);
    climb = climb.resumed(spot, FINE);
    for round in 0..MOST_SURVEYS {
        let before = climb.spot.clone();
        race(density, surface, std::slice::from_mut(&mut climb), &mut tries);
        let (spot, noise) = (&climb.spot, rounding(climb.spot.height, density.epsilon()));
        trouble = climb.runaway().map(Trouble::Unbounded);
        // After a small rise, the last survey still holds.
        if trouble.is_some()
            || (round > 0 && spot.height < before.height + 0.1 + noise && metric.secants().next().is_some())
        {
            break;
        }
        let from =
            match survey(density, surface, spot, &mut metric, &key.fold_in(!(round as u64)), usize::MAX) {
                Ok(()) => spot.clone(),
                Err(Obstacle::Saddle(higher)) => {
                    metric.keep_latest(0);
                    higher
                }
                Err(Obstacle::Level(place)) => {
                    trouble = Some(Trouble::Level(place));
                    break;
                }
            };
        climb = Climb::knowing(from, FINE, metric.secants());
    }
    let trouble = trouble.or_else(|| open_end(density, surface, &climb.spot).map(Trouble::Unbounded));
    Ok(Peak { spot: climb.spot, metric, trouble })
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
        let far = is_far.then(|| surface.spots(density, vec![at]).remove(0))?;
        (far.height >= spot.height - rounding(spot.height, density.epsilon())).then_some(set[0])
    })
}

/// The Newton step on this slope, from a survey around `loc` with at most this many probes. At a saddle it is
/// a step that leaves it.
#[track_caller]
pub fn newton_step(density: &mut Density, [loc, scale, slope]: [&Vector; 3], most_probes: usize) -> Vector {
    let [surface_key, key] = Key::new(0).split();
    let surface =
        if density.has_jacobians { Surface::blurred(surface_key, loc.len()) } else { Surface::sharp() };
    let spot = surface.spots(density, vec![Spot::join(loc, &scale.map(f64::ln))]).remove(0);
    let mut metric = Metric::new(scale.clone());
    match survey(density, &surface, &spot, &mut metric, &key, most_probes) {
        Err(Obstacle::Saddle(higher)) => higher.loc() - loc,
        _ => metric.times(slope),
    }
}
