//! A quasi-Newton climb of a [`Surface`]. Several take their steps together, and share each call of the model.

use super::{
    metric::{Metric, Secant},
    surface::{Spot, Surface, rounding},
};
use crate::vi::{algebra::Vector, model::Density};

/// The most that one step changes the logarithm of a scale.
const MOST_STRETCH: f64 = 3.0;
/// A scale is much too narrow if its square times the curvature is below this.
const NARROW: f64 = 0.05;
/// The locations are far off if a step is expected to gain this many nats for each.
const FAR: f64 = 2.0;
/// The most scales that the first try along a direction moves a location, if no curvature is known yet.
const FIRST_REACH: f64 = 30.0;
/// Once a scale has changed by the exponential of this, the curvatures from before it no longer hold.
const STALE: f64 = 1.5;
const MOST_TRIES: usize = 24;
const LONGEST_RACE: usize = 500;
/// The latents of a small model.
const SMALL: usize = 400;
/// So many steps that neither rise nor lower the expected gain have met the model's rounding.
const PATIENCE: usize = 12;

/// A search along one direction, for a length at which the height has risen and the slope has eased.
#[derive(Clone)]
struct Line {
    direction: Vector,
    /// If so, the scales go no further than a length of 1, and the step teaches only the locations' curvature.
    are_apart: bool,
    /// The slope along it, at length 0.
    slope: f64,
    length: f64,
    longest: f64,
    /// The greatest length that was too short, with its slope and its spot.
    short: (f64, f64, Option<Spot>),
    /// The least that was too long, with its slope.
    long: Option<(f64, f64)>,
    tries: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Moving {
    All,
    Locations,
}

#[derive(Clone)]
pub struct Climb {
    pub spot: Spot,
    moving: Moving,
    /// The places whose locations and scales stay as they are.
    held: Vec<usize>,
    metric: Metric,
    /// The logarithms of the scales for which the metric holds.
    known_at: Vector,
    /// With none, the climb has ended.
    line: Option<Line>,
    was_stopped: bool,
    /// It ends when a Newton step is expected to gain less than this.
    tolerance: f64,
    /// The least gain expected so far, the height at the last real rise, and the steps since either changed.
    record: (f64, f64, usize),
}

impl Climb {
    pub fn new(spot: Spot, moving: Moving, tolerance: f64) -> Self {
        Self::knowing(spot, moving, tolerance, [].into_iter())
    }

    pub fn at_each(spots: Vec<Spot>, moving: Moving, tolerance: f64) -> Vec<Self> {
        spots.into_iter().map(|spot| Self::new(spot, moving, tolerance)).collect()
    }

    /// With these curvatures of the locations.
    pub fn knowing<'a>(
        spot: Spot,
        moving: Moving,
        tolerance: f64,
        secants: impl Iterator<Item = &'a Secant>,
    ) -> Self {
        let (mut metric, none) = (Metric::new(spot.at.clone()), Vector::zeros(spot.size()));
        for Secant { step, fall } in secants {
            metric.learn(Secant { step: Spot::join(step, &none), fall: Spot::join(fall, &none) });
        }
        let (known_at, record) = (spot.log_scale(), (f64::INFINITY, spot.height, 0));
        let mut climb = Self {
            spot,
            moving,
            held: Vec::new(),
            metric,
            known_at,
            line: None,
            was_stopped: false,
            tolerance,
            record,
        };
        climb.aim();
        climb
    }

    pub fn holding(mut self, places: Vec<usize>) -> Self {
        self.held = places;
        self.aim();
        self
    }

    pub fn resume(&mut self, tolerance: f64) {
        (self.tolerance, self.record) = (tolerance, (f64::INFINITY, self.spot.height, 0));
        self.aim();
    }

    pub fn is_active(&self) -> bool {
        self.line.is_some()
    }

    /// Whether it has ended by itself.
    pub fn has_peaked(&self) -> bool {
        !self.is_active() && !self.was_stopped
    }

    /// A quasi-Newton step, whether its scales move apart from its locations, and whether any pair is known.
    fn direction(&mut self) -> (Vector, bool, bool) {
        let (size, scale, moves_scales) = (self.spot.size(), self.spot.scale(), self.moving == Moving::All);
        // The stiffness gives a Newton step for each location and each scale by itself.
        let stiffness = if moves_scales { self.spot.stiffness() } else { Vector::repeat(size, 1.0) };
        let mut in_loc =
            scale.zip_map(&stiffness, |scale, stiffness| scale * scale / stiffness.abs().max(1.0));
        let mut in_scale = stiffness.map(|stiffness| match stiffness {
            _ if !moves_scales => 0.0,
            ..NARROW => MOST_STRETCH / 2.0 / (1.0 - stiffness),
            0.99..1.01 => 0.5,
            _ => 0.5 * stiffness.ln() / (stiffness - 1.0),
        });
        self.held.iter().for_each(|place| (in_loc[*place], in_scale[*place]) = (0.0, 0.0));
        self.metric.diagonal = Spot::join(&in_loc, &in_scale);
        let diagonal = &self.metric.diagonal;
        let latest = self.metric.secants().next_back();
        let shrink =
            latest.map(|Secant { step, fall }| step.dot(fall) / fall.dot(&fall.component_mul(diagonal)));
        self.metric.diagonal *= shrink.filter(|shrink| *shrink < 1.0).map_or(1.0, |shrink| shrink.max(1e-4));
        let (slope, mut direction) = (&self.spot.slope, self.metric.times(&self.spot.slope));

        // While the locations are far off, their gains would hide any harm that the pairs do to the scales.
        let gain = slope.rows(0, size).dot(&direction.rows(0, size));
        let are_apart = !moves_scales || gain > FAR * (size as f64 + 5.0);
        if are_apart {
            let own = slope.rows(size, size).component_mul(&in_scale);
            direction.rows_mut(size, size).copy_from(&own.map(|step| step.max(-MOST_STRETCH)));
        }
        (direction, are_apart, shrink.is_some())
    }

    /// Chooses the next direction, unless there is nothing left to gain.
    fn aim(&mut self) {
        self.line = None;
        if self.spot.runaway.is_some() {
            return;
        }
        let (size, scale) = (self.spot.size(), self.spot.scale());
        let (direction, are_apart, is_known) = self.direction();
        let slope = self.spot.slope.dot(&direction);
        let (least, _, idle) = &mut self.record;
        if slope < 0.8 * *least {
            (*least, *idle) = (slope, 0);
        }
        if slope.is_finite() && slope / 2.0 > self.tolerance && *idle < PATIENCE {
            let longest =
                if are_apart { f64::INFINITY } else { MOST_STRETCH / direction.rows(size, size).amax() };
            let longest = longest.min(self.spot.safe_length(&direction));
            let reach = FIRST_REACH / direction.rows(0, size).component_div(&scale).amax();
            let length = longest.min(if is_known { 1.0 } else { reach.min(1.0) });
            let short = (0.0, slope, None);
            self.line =
                Some(Line { direction, are_apart, slope, length, longest, short, long: None, tries: 0 });
        }
    }

    fn next_place(&self) -> Option<Vector> {
        let (line, size) = (self.line.as_ref()?, self.spot.size());
        let mut step = &line.direction * line.length;
        if line.are_apart && line.length > 1.0 {
            step.rows_mut(size, size).unscale_mut(line.length);
        }
        Some(step + &self.spot.at)
    }

    /// Takes the surface at [`Self::next_place`].
    fn see(&mut self, spot: Spot, epsilon: f64) {
        let Some(mut line) = self.line.take() else { return };
        let (rise, slope) = (spot.height - self.spot.height, spot.slope.dot(&line.direction));
        let noise = rounding(self.spot.height, epsilon);
        // Where rounding hides the rise, the slope still shows an overshoot (Hager and Zhang, 2005).
        let has_risen = rise > noise.max(1e-4 * line.length * line.slope)
            || (rise.abs() <= noise && slope > -0.9 * line.slope);
        if has_risen && (slope < 0.7 * line.slope || line.length >= line.longest) {
            return self.step_to(spot, line.are_apart, noise);
        } else if has_risen {
            line.short = (line.length, slope, Some(spot));
        } else {
            line.long = Some((line.length, slope));
        }
        let (short, short_slope, _) = line.short;
        line.length = match line.long {
            None => (4.0 * short).min(line.longest),
            Some((long, long_slope)) => {
                let share = short_slope / (short_slope - long_slope);
                let least = if short > 0.0 { 0.3 } else { 0.1 };
                short + (long - short) * if share > least { share.min(0.6) } else { least }
            }
        };
        line.tries += 1;
        let is_narrow = line.long.is_some_and(|(long, _)| long < 1.2 * short);
        if line.tries < MOST_TRIES && !is_narrow {
            self.line = Some(line);
        } else if let Some(spot) = line.short.2 {
            self.step_to(spot, line.are_apart, noise);
        } else if self.metric.secants().next().is_some() {
            self.metric.keep_latest(0);
            self.aim();
        }
    }

    fn step_to(&mut self, spot: Spot, are_apart: bool, noise: f64) {
        let (mut step, mut fall) = (&spot.at - &self.spot.at, &self.spot.slope - &spot.slope);
        if are_apart {
            step.rows_range_mut(spot.size()..).fill(0.0);
            fall.rows_range_mut(spot.size()..).fill(0.0);
        }
        self.metric.learn(Secant { step, fall });
        if (spot.log_scale() - &self.known_at).amax() > STALE {
            self.metric.keep_latest(1);
            self.known_at = spot.log_scale();
        }
        let (_, height, idle) = &mut self.record;
        *idle += 1;
        if spot.height > *height + noise.max(self.tolerance) {
            (*height, *idle) = (spot.height, 0);
        }
        self.spot = spot;
        self.aim();
    }
}

/// One try of each climb that has not ended. It returns whether there was any.
#[track_caller]
pub fn advance(density: &mut Density, surface: &Surface, climbs: &mut [Climb]) -> bool {
    let places = Vec::from_iter(climbs.iter().filter_map(Climb::next_place));
    if places.is_empty() {
        return false;
    }
    let spots = surface.spots(density, places);
    for (climb, spot) in climbs.iter_mut().filter(|climb| climb.is_active()).zip(spots) {
        climb.see(spot, density.placement.epsilon());
    }
    true
}

/// Takes the climbs to their ends, but gives up on those that meet a higher one or lag far behind it.
#[track_caller]
pub fn race(density: &mut Density, surface: &Surface, climbs: &mut [Climb], tries_left: &mut usize) {
    let mut deadline = usize::MAX;
    for tries in 0..(*tries_left).min(LONGEST_RACE) {
        let bounded = (0..climbs.len()).filter(|i| climbs[*i].spot.runaway.is_none());
        if let Some(leader) = bounded.max_by(|a, b| climbs[*a].spot.height.total_cmp(&climbs[*b].spot.height))
        {
            if !climbs[leader].is_active() {
                deadline = deadline.min(2 * tries + 100);
            }
            let (size, lead) = (density.layout.size(), climbs[leader].spot.clone());
            let units = Spot::join(&lead.scale(), &Vector::repeat(size, 0.5));
            for (_, climb) in
                climbs.iter_mut().enumerate().filter(|(i, climb)| *i != leader && climb.is_active())
            {
                if tries >= deadline || (&climb.spot.at - &lead.at).component_div(&units).amax() < 2.0 {
                    (climb.line, climb.was_stopped) = (None, true);
                }
            }
        }
        if !advance(density, surface, climbs) {
            break;
        }
        *tries_left -= 1;
    }
}

/// The tries that a stage of the start may take. They cost at most about half as much as this many steps,
/// unless that leaves too few for a model that is small enough to be climbed to its very top.
pub fn allowance(density: &Density, steps: usize) -> usize {
    let least = (LONGEST_RACE * SMALL / density.layout.size()).clamp(LONGEST_RACE / 5, 2 * LONGEST_RACE);
    least.max((steps as f64 / 2.0 / density.steps_per_point()) as usize)
}
