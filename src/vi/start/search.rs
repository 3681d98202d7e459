//! Climbs from many places, and takes the best of them to its very top.

use super::{
    climb::{Climb, advance},
    metric::Metric,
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
const MOST_TRIES: usize = 3000;
const MOST_SURVEYS: usize = 6;
/// How many scales the jumps from the best peak cover, in turn.
const JUMPS: [f64; 4] = [3.0, 6.0, 12.0, 24.0];
const MOST_WAVES: usize = 5;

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
}

impl Search {
    /// `own` is the guide's place on the surface.
    #[track_caller]
    pub fn new(density: &mut Density, own: &Vector, named: &Named, key: Key) -> Result<Self, Fault> {
        let [surface_key, seed_key, key] = key.split();
        let surface = Surface::blurred(surface_key, density.layout.size());
        let count = (ELEMENTS / (2 * PAIRS * density.cost())).clamp(CLIMBS[0], CLIMBS[1]);
        // A user who gives values wants the peak beside them, even if another is higher.
        let count = if named.is_empty() { count } else { 1 };
        let (spots, has_own) = first_spots(density, &surface, own, named, &seed_key, count)?;
        let mut climbs = Vec::from_iter(spots.into_iter().map(|spot| Climb::new(spot, ROUGH)));
        race(density, &surface, &mut climbs);
        let mut search = Self { own: has_own.then(|| climbs[0].clone()), surface, key, climbs };
        search.rank();
        for wave in 0..if count > CLIMBS[0] { MOST_WAVES } else { 0 } {
            if !search.jump(density, wave, count) {
                break;
            }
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
    }

    /// Climbs again from around the best peak, as basin hopping does. Where the components of a mixture lie
    /// on each other, the surface is too level for a slope to part them. It returns whether that gained.
    #[track_caller]
    fn jump(&mut self, density: &mut Density, wave: usize, count: usize) -> bool {
        let best = self.climbs[0].clone();
        if best.runaway().is_some() {
            return false;
        }
        let noise = algebra::normal_matrix(self.key.fold_in(wave as u64), best.spot.size(), count);
        let offsets = algebra::scale_rows(noise, &best.spot.scale());
        let place = |(offset, jump): (usize, &f64)| {
            Spot::join(
                &(best.spot.loc() + offsets.column(offset) * *jump),
                &best.spot.log_scale().add_scalar(-1.0),
            )
        };
        let spots =
            self.surface.spots(density, JUMPS.iter().cycle().take(count).enumerate().map(place).collect());
        let new =
            spots.into_iter().filter(|spot| spot.height.is_finite()).map(|spot| Climb::new(spot, ROUGH));
        let mut climbs = Vec::from_iter([best.clone()].into_iter().chain(new));
        race(density, &self.surface, &mut climbs);
        self.climbs.extend(climbs.into_iter().skip(1));
        self.rank();
        self.best().height > best.spot.height + 1.0
    }

    /// The top of the best climb, on as much of the data as a start reads.
    #[track_caller]
    pub fn peak(mut self, density: &mut Density) -> Result<Peak, Fault> {
        polish(density, &self.surface, self.climbs.swap_remove(0), &self.key)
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
        race(density, &surface, &mut climbs);
        let mut search = Self { surface, climbs, ..self };
        search.rank();
        search.peak(density)
    }
}

/// Takes the climbs to their ends, but gives up on those that meet a higher one or lag far behind it.
#[track_caller]
fn race(density: &mut Density, surface: &Surface, climbs: &mut [Climb]) {
    let mut deadline = MOST_TRIES;
    for tries in 0..MOST_TRIES {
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
    }
}

/// Climbs and surveys in turn, until the survey finds no way up.
#[track_caller]
fn polish(density: &mut Density, surface: &Surface, mut climb: Climb, key: &Key) -> Result<Peak, Fault> {
    density.read_widely();
    let spot = surface.spots(density, vec![climb.spot.at.clone()]).remove(0);
    if !spot.height.is_finite() {
        return Err(density.fault(&Matrix::from_columns(&[spot.loc()])));
    }
    let (mut metric, mut trouble) = (Metric::new(spot.scale().map(|scale| scale * scale)), None);
    climb = climb.resumed(spot, FINE);
    for round in 0..MOST_SURVEYS {
        let before = climb.spot.clone();
        race(density, surface, std::slice::from_mut(&mut climb));
        let (spot, noise) = (&climb.spot, rounding(climb.spot.height, density.epsilon()));
        trouble = climb.runaway().map(Trouble::Unbounded);
        // After a small rise, the last survey still holds.
        if trouble.is_some()
            || (round > 0 && spot.height < before.height + 0.1 + noise && metric.secants().next().is_some())
        {
            break;
        }
        metric.keep_latest(0);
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
    Ok(Peak { spot: climb.spot, metric, trouble })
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
