//! The split-and-merge move of mixture models (Ueda, Nakano, Ghahramani and Hinton, 2000).
//!
//! A component that has lost all its data falls back to its prior, and no slope or small jump brings it back,
//! while another covers two clusters. The way out is to make the first a copy of the second, and let them part.

use super::surface::Spot;
use crate::{
    Key,
    vi::{Layout, algebra::Vector, model::Latent},
};

const MOST_COMPONENTS: usize = 50;
/// Small enough that a jump leaves the weights nearly equal.
const WEIGHT_LOG_SCALE: f64 = -3.0;
/// An ordered pair cannot coincide. Each begins this share of the way to the next component.
const PARTING: f64 = 0.1;

/// The place of `spot`, with one component made a copy of another, and with equal weights. The one that is
/// overwritten is often that of the widest scales.
///
/// A component is an index of a short axis, in every latent that has such an axis. Without one, it is a single
/// number, and the numbers with each kind of support are taken for the components of one parameter.
pub fn split(layout: &Layout, spot: &Spot, key: Key) -> Option<Vector> {
    let mut words = key.words();
    let mut below = |count: usize| (words.next().expect("the words never end") % count as u64) as usize;
    let lengths = layout.latents.iter().flat_map(|latent| latent.shape.iter().copied());
    let mut lengths = Vec::from_iter(lengths.filter(|length| (2..=MOST_COMPONENTS).contains(length)));
    let singles = |kind: &str| {
        let alike = layout.latents.iter().filter(|latent| latent.kind == kind && latent.range.len() == 1);
        Vec::from_iter(alike.map(|latent| vec![latent.range.start]))
    };
    lengths.extend((singles("real").len() > 1).then_some(1));
    let length = *lengths.get(below(lengths.len().max(1)))?;

    let (size, mut at) = (spot.size(), spot.at.clone());
    let is_weight =
        |latent: &Latent| latent.kind == "simplex" || (latent.kind == "bounded" && latent.range.len() == 1);
    for place in
        layout.latents.iter().filter(|latent| is_weight(latent)).flat_map(|latent| latent.range.clone())
    {
        (at[place], at[size + place]) = (0.0, at[size + place].min(WEIGHT_LOG_SCALE));
    }
    if layout.latents.iter().any(|latent| is_ordered(latent, length)) {
        return Some(split_in_order(layout, at, length, &mut below));
    }
    let sets =
        if length == 1 { vec![singles("real"), singles("positive")] } else { vec![along(layout, length)] };
    for components in sets.into_iter().filter(|components| components.len() > 1) {
        // Where components share a scale, one split may gain nothing until another has been made too.
        for _ in 0..1 + below(components.len() / 2) {
            let width = |component: &Vec<usize>| component.iter().map(|place| at[size + place]).sum::<f64>();
            let (count, widths) =
                (components.len(), Vector::from(Vec::from_iter(components.iter().map(width))));
            let to = if below(4) > 0 { widths.argmax().0 } else { below(count) };
            let mut others = Vec::from_iter((0..count).filter(|other| *other != to));
            if others.iter().any(|other| widths[*other] < widths[to] - 1.0) {
                others.retain(|other| widths[*other] < widths[to] - 1.0);
            }
            for (to, from) in components[to].iter().zip(&components[others[below(others.len())]]) {
                (at[*to], at[size + to]) = (at[*from], at[size + from]);
            }
        }
    }
    Some(at)
}

fn is_ordered(latent: &Latent, length: usize) -> bool {
    matches!(latent.kind, "ordered" | "positive ordered")
        && length > 1
        && latent.shape.last() == Some(&length)
}

/// The same move, for components that an ordered latent ranks. One is dropped and another is doubled, and those between
/// them move along. The one that is dropped is often the nearest to its neighbour.
fn split_in_order(
    layout: &Layout,
    from: Vector,
    length: usize,
    below: &mut dyn FnMut(usize) -> usize,
) -> Vector {
    let (size, mut at) = (from.len() / 2, from.clone());
    let ordered = layout.latents.iter().filter(|latent| is_ordered(latent, length));
    let rows = ordered.flat_map(|latent| {
        latent.range.clone().step_by(length).map(|first| (first, latent.kind != "ordered"))
    });
    let rows = Vec::from_iter(rows);
    let nearest = rows.first().map_or(0, |(first, _)| 1 + from.rows(first + 1, length - 1).argmin().0);
    let dropped = if below(4) > 0 { nearest - below(nearest.min(1) + 1) } else { below(length) };
    let mut sources = Vec::from_iter((0..length).filter(|component| *component != dropped));
    let doubled = below(length - 1);
    sources.insert(doubled, sources[doubled]);

    let components = along(layout, length);
    for (own, source) in components.iter().zip(&sources) {
        for (to, source) in own.iter().zip(&components[*source]) {
            (at[*to], at[size + to]) = (from[*source], from[size + source]);
        }
    }
    for (first, is_positive) in rows {
        let step = |i: usize| if i > 0 || is_positive { from[first + i].exp() } else { from[first] };
        let old = Vec::from_iter((0..length).map(|i| (0..=i).map(step).sum::<f64>()));
        let mut values = Vec::from_iter(sources.iter().map(|source| old[*source]));
        // The pair parts by a share of the room around it.
        let centre = values[doubled];
        let others =
            values.iter().copied().filter(|value| *value != centre).chain(is_positive.then_some(0.0));
        let room =
            others.map(|value| (value - centre).abs()).reduce(f64::min).unwrap_or(old[length - 1] - old[0]);
        (values[doubled], values[doubled + 1]) = (centre - PARTING * room, centre + PARTING * room);
        for i in 0..length {
            let gap = values[i] - if i > 0 { values[i - 1] } else { 0.0 };
            (at[first + i], at[size + first + i]) = match i > 0 || is_positive {
                true => (gap.ln(), from[size + first + i].min(WEIGHT_LOG_SCALE - 2.0)),
                false => (gap, from[size + first]),
            };
        }
    }
    at
}

/// The places of each index of the axes of this length.
fn along(layout: &Layout, length: usize) -> Vec<Vec<usize>> {
    let mut components = vec![Vec::new(); length];
    for latent in layout.latents.iter() {
        let Some(axis) = latent.shape.iter().position(|own| *own == length) else { continue };
        if latent.kind != "simplex" || axis + 1 < latent.shape.len() {
            let stride = latent.range.len() / latent.shape[..=axis].iter().product::<usize>().max(1);
            let places = latent.range.clone().enumerate().filter(|_| stride > 0);
            places.for_each(|(element, place)| components[element / stride % length].push(place));
        }
    }
    components
}
