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
