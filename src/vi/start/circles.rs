//! Finds the latents whose interval the model joins into a circle, and where on it their posterior is.
//!
//! A von Mises prior does not settle that, since the likelihood may read its latent as a plain number. And a uniform prior
//! does not rule it out. So the density itself is compared at the two ends.

use super::{
    StartSearch,
    climb::{Climb, Moving, race},
    seeding::first_spots,
    surface::{FIRST_SCALE, PAIRS, Spot, Surface},
};
use crate::{
    Key,
    formula::Placement,
    vi::{
        Layout,
        algebra::{Matrix, Vector},
        model::{Circles, Density, Model, Named},
    },
};
use std::{f64::consts::TAU, ops::Range};

/// As shares of the interval: how far from an end stands for the end, and how far is beside it.
const AT: f64 = 1e-6;
const BESIDE: f64 = 1e-3;
/// In nats for the whole interval. A density that is flatter at its ends shows nothing there.
const LEAST_SLOPE: f64 = 1e-3;
/// For the search that places the windows: the steps of the fit that it stands for, and the tries of its last climb.
const STEPS: usize = 1000;
const TRIES: usize = 60;

/// `intervals` are the positions of the latents that lie between two plain numbers.
#[track_caller]
pub fn with_circles(mut layout: Layout, intervals: &[usize], model: Model, placement: &Placement) -> Layout {
    if intervals.is_empty() {
        return layout;
    }
    let (size, mut density) =
        (layout.size(), Density::new(&mut *model, &layout, placement.clone(), 2 * PAIRS));
    let surface = Surface::blurred(Key::new(0), size);
    let Ok((spots, _)) =
        first_spots(&mut density, &surface, &Spot::origin(size), &Named::new(), &Key::new(1), 1)
    else {
        return layout;
    };
    // At 0, a latent that multiplies another would hide it.
    let point = spots[0].loc() + uneven(size).component_mul(&spots[0].scale());
    (density.has_jacobians, density.is_wide) = (false, true);
    let (mut joined, mut open) = (0, 0);
    for (index, latent) in layout.latents.iter().enumerate() {
        let is_joined = intervals.contains(&index) && joins(&mut density, &point, latent.range.clone());
        *if is_joined { &mut joined } else { &mut open } |= Circles::flag_of(&layout.latents[..=index]);
    }
    if joined & !open != 0 {
        layout.set_circles(joined & !open);
        let peak = peak(&mut Density::new(model, &layout, placement.clone(), 2 * PAIRS));
        layout.centre_windows(&peak.map(|angle| angle - TAU * (angle / TAU).round()));
    }
    layout
}

fn uneven(size: usize) -> Vector {
    Vector::from_fn(size, |place, _| ((place + 1) as f64).sin())
}

/// Whether the density is periodic in these places. Where they all cross at once, one element's jump may cancel another's.
#[track_caller]
fn joins(density: &mut Density, point: &Vector, places: Range<usize>) -> bool {
    let alone = if places.len() > 1 { vec![places.start, places.end - 1] } else { Vec::new() };
    runs_on(density, point, places) == Some(true)
        && alone.into_iter().all(|place| runs_on(density, point, place..place + 1) != Some(false))
}

/// Whether the density and its slope run on from one end of these places to the other, unless it is flat and alike at both.
#[track_caller]
fn runs_on(density: &mut Density, point: &Vector, places: Range<usize>) -> Option<bool> {
    // Elements go to opposite ends, since a model may read only their differences.
    let side = |place: usize| if (place - places.start).count_ones().is_multiple_of(2) { 1.0 } else { -1.0 };
    let probes = [(AT, 1.0), (AT, -1.0), (BESIDE, 1.0), (BESIDE, -1.0)];
    let points = Matrix::from_fn(point.len(), probes.len(), |place, probe| {
        let (share, sign) = probes[probe];
        if places.contains(&place) { sign * side(place) * (share / (1.0 - share)).ln() } else { point[place] }
    });
    let found = density.at(&points);
    let slopes = [0, 1, 2, 3].map(|probe| {
        let (share, _) = probes[probe];
        found.gradients.column(probe).rows_range(places.clone()) / (share * (1.0 - share))
    });
    let steepest = slopes.iter().map(|slope| slope.abs().sum()).fold(0.0, f64::max);
    let [kink, bend] = [0, 2].map(|first| (&slopes[first] - &slopes[first + 1]).abs().sum());
    let jump = (found.values[0] - found.values[1]).abs();
    if !((0..probes.len()).all(|probe| found.is_finite(probe))
        && jump < 0.25 * BESIDE * steepest.max(LEAST_SLOPE))
    {
        return Some(false);
    }
    (steepest > LEAST_SLOPE).then_some(kink < 0.25 * bend + 0.01 * steepest)
}

/// The best place that a search finds. Its angles then climb on with no window, which would draw a diffuse one to 0.
#[track_caller]
fn peak(density: &mut Density) -> Vector {
    let size = density.layout.size();
    let Ok(search) = StartSearch::new(density, &Spot::origin(size), &Named::new(), Key::new(0), STEPS) else {
        return Vector::zeros(size);
    };
    let (angles, sharp) = (density.layout.angles(), Surface::sharp());
    // It may have stopped opposite the peak, where there is no slope.
    let scale = search.best().scale().map(|scale| scale.min(FIRST_SCALE));
    let from = Spot::join(&(search.best().loc() + uneven(size).component_mul(&scale)), &scale.map(f64::ln));
    density.has_jacobians = false;
    let others = (0..size).filter(|place| angles.binary_search(place).is_err()).collect();
    let mut climbs = [Climb::new(sharp.spot(density, from), Moving::Locations, 1e-9).holding(others)];
    race(density, &sharp, &mut climbs, &mut { TRIES });
    climbs[0].spot.loc()
}
