//! The split-and-merge move of mixture models (Ueda, Nakano, Ghahramani and Hinton, 2000).
//!
//! A component that has lost all its data falls back to its prior, and no slope or small jump brings it back,
//! while another covers two clusters. The way out is to make the first a copy of the second, and let them part.

use super::surface::Spot;
use crate::{
    Key,
    vi::{Layout, algebra::Vector},
};

const MOST_COMPONENTS: usize = 50;

/// The place of `spot`, with one index of a short axis made a copy of another in every latent that has such an
/// axis, and with equal weights. The index that is overwritten is often that of the widest scales.
pub fn split(layout: &Layout, spot: &Spot, key: Key) -> Option<Vector> {
    let mut words = key.words();
    let mut below = |count: usize| (words.next().expect("the words never end") % count as u64) as usize;
    let lengths = layout.latents.iter().flat_map(|latent| latent.shape.iter().copied());
    let lengths = Vec::from_iter(lengths.filter(|length| (2..=MOST_COMPONENTS).contains(length)));
    let length = *lengths.get(below(lengths.len().max(1)))?;

    // The places of each component's coordinates.
    let (size, mut at, mut components) = (spot.size(), spot.at.clone(), vec![Vec::new(); length]);
    for latent in layout.latents.iter() {
        let Some(axis) = latent.shape.iter().position(|own| *own == length) else { continue };
        if latent.kind == "simplex" && axis + 1 == latent.shape.len() {
            at.rows_range_mut(latent.range.clone()).fill(0.0);
            at.rows_mut(size + latent.range.start, latent.range.len()).apply(|x| *x = x.min(-3.0));
        } else {
            let stride = latent.range.len() / latent.shape[..=axis].iter().product::<usize>().max(1);
            let places = latent.range.clone().enumerate().filter(|_| stride > 0);
            places.for_each(|(element, place)| components[element / stride % length].push(place));
        }
    }
    let width = |component: &Vec<usize>| component.iter().map(|place| at[size + place]).sum::<f64>();
    let widths = Vector::from_iterator(length, components.iter().map(width));
    let to = if below(3) > 0 { widths.imax() } else { below(length) };
    let from = (to + 1 + below(length - 1)) % length;
    for (to, from) in components[to].iter().zip(&components[from]) {
        (at[*to], at[size + to]) = (at[*from], at[size + from]);
    }
    Some(at)
}
