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
/// The most scales that the first try along a direction moves a location, if no curvature is known yet.
const FIRST_REACH: f64 = 30.0;
/// Once a scale has changed by the exponential of this, the curvatures from before it no longer hold.
const STALE: f64 = 1.5;
const MOST_TRIES: usize = 24;
/// So many steps that neither rise nor lower the expected gain have met the model's rounding.
const PATIENCE: usize = 12;
/// A location or a scale that passes this, or a scale that falls below its reciprocal, has no peak to reach.
const RUNAWAY: f64 = 1e25;

/// A search along one direction, for a length at which the height has risen and the slope has eased.
#[derive(Clone)]
struct Line {
    direction: Vector,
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

#[derive(Clone)]
pub struct Climb {
    pub spot: Spot,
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
    pub fn new(spot: Spot, tolerance: f64) -> Self {
        Self::knowing(spot, tolerance, [].into_iter())
    }

    /// With these curvatures of the locations.
    pub fn knowing<'a>(spot: Spot, tolerance: f64, secants: impl Iterator<Item = &'a Secant>) -> Self {
        let (mut metric, none) = (Metric::new(spot.at.clone()), Vector::zeros(spot.size()));
        for Secant { step, fall } in secants {
            metric.learn(Secant { step: Spot::join(step, &none), fall: Spot::join(fall, &none) });
        }
        let (known_at, record) = (spot.log_scale(), (f64::INFINITY, spot.height, 0));
        let mut climb = Self { spot, metric, known_at, line: None, was_stopped: false, tolerance, record };
        climb.aim();
        climb
    }

    /// It goes on from a new view of the same place, and keeps its curvatures.
    pub fn resumed(mut self, spot: Spot, tolerance: f64) -> Self {
        (self.tolerance, self.record, self.spot) = (tolerance, (f64::INFINITY, spot.height, 0), spot);
        self.aim();
        self
    }

    pub fn is_active(&self) -> bool {
        self.line.is_some()
    }

    /// Whether it has ended by itself.
    pub fn has_peaked(&self) -> bool {
        !self.is_active() && !self.was_stopped
    }

    pub fn stop(&mut self) {
        (self.line, self.was_stopped) = (None, true);
    }

    /// The place of a coordinate that nothing has held back.
    pub fn runaway(&self) -> Option<usize> {
        let (size, at) = (self.spot.size(), &self.spot.at);
        (0..size).find(|i| at[*i].abs() > RUNAWAY || at[size + i].abs() > RUNAWAY.ln())
    }

    /// Chooses the next direction, unless there is nothing left to gain.
    fn aim(&mut self) {
        self.line = None;
        if self.runaway().is_some() {
            return;
        }
        let (size, slope, scale) = (self.spot.size(), &self.spot.slope, self.spot.scale());
        // The slope in the logarithm of a scale is 1 − scale² × curvature, which gives both Newton steps.
        let stiffness = slope.rows(size, size).map(|slope| 1.0 - slope);
        let in_loc = scale.zip_map(&stiffness, |scale, stiffness| scale * scale / stiffness.abs().max(1.0));
        let in_scale = stiffness.map(|stiffness| match stiffness {
            ..NARROW => 1.5 / (1.0 - stiffness),
            0.99..1.01 => 0.5,
            _ => 0.5 * stiffness.ln() / (stiffness - 1.0),
        });
        self.metric.diagonal = Spot::join(&in_loc, &in_scale);
        let latest = self.metric.secants().next_back();
        let shrink = latest.map(|Secant { step, fall }| {
            step.dot(fall) / fall.dot(&fall.component_mul(&self.metric.diagonal))
        });
        self.metric.diagonal *= shrink.map_or(1.0, |shrink| shrink.max(1e-4).min(1.0));

        let plain = self.metric.times(slope);
        // While the locations are far off, their gains would hide any harm to a scale. So one that is much too
        // narrow widens whatever the pairs say, and none may hold the others back by asking for too much.
        let mut bounded = plain.clone();
        bounded.rows_mut(size, size).zip_apply(&stiffness, |step, stiffness| {
            *step = if stiffness.abs() < NARROW {
                MOST_STRETCH / 2.0
            } else {
                step.clamp(-MOST_STRETCH, MOST_STRETCH)
            };
        });
        let direction = if slope.dot(&bounded) > 0.1 * slope.dot(&plain) { bounded } else { plain };
        let slope = slope.dot(&direction);
        let (least, _, idle) = &mut self.record;
        if slope < 0.8 * *least {
            (*least, *idle) = (slope, 0);
        }
        if slope.is_finite() && slope / 2.0 > self.tolerance && *idle < PATIENCE {
            let longest = MOST_STRETCH / direction.rows(size, size).amax();
            let reach = FIRST_REACH / direction.rows(0, size).component_div(&scale).amax();
            let length = longest.min(if shrink.is_some() { 1.0 } else { reach.min(1.0) });
            let short = (0.0, slope, None);
            if std::env::var_os("CLIMB_DEBUG").is_some() {
                eprintln!(
                    "h {:.6e} gain {slope:.2e} len {length:.2e} shrink {shrink:?} pairs {} logs {:.1}..{:.1} stiff {:.1e}..{:.1e}",
                    self.spot.height,
                    self.metric.secants().count(),
                    scale.min().ln(),
                    scale.max().ln(),
                    stiffness.min(),
                    stiffness.max()
                );
            }
            self.line = Some(Line { direction, slope, length, longest, short, long: None, tries: 0 });
        }
    }

    fn next_place(&self) -> Option<Vector> {
        self.line.as_ref().map(|line| &self.spot.at + &line.direction * line.length)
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
            return self.step_to(spot, noise);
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
            self.step_to(spot, noise);
        } else if self.metric.secants().next().is_some() {
            self.metric.keep_latest(0);
            self.aim();
        }
    }

    fn step_to(&mut self, spot: Spot, noise: f64) {
        self.metric.learn(Secant { step: &spot.at - &self.spot.at, fall: &self.spot.slope - &spot.slope });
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
        climb.see(spot, density.epsilon());
    }
    true
}
