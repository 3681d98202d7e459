//! Supports whose values are vectors, which are listed on the host.

use super::{NotEnumerable, Points, listed};
use crate::{distribution::family::ending, formula::Placement};
use burn::prelude::*;

/// The ways to share each of `totals`, whose shape is `batch`, among the entries of the last axis.
pub fn compositions<const D: usize, const E: usize>(
    totals: &[f64],
    batch: [usize; D],
    dims: [usize; D],
    placement: &Placement,
) -> Result<Points<E>, NotEnumerable> {
    let (length, greatest) = (dims[D - 1], totals.iter().copied().fold(0.0, f64::max).floor());
    // The binomial coefficient of `greatest` + `length` − 1 over `length` − 1.
    let count = (1..length).fold(1.0, |count, i| (count * (greatest + i as f64) / i as f64).round());
    listed::<D, E>(count, dims)?;
    let totals = Vec::from_iter(totals.iter().step_by(batch[D - 1].max(1)));
    let mut rows = vec![0.0; totals.len() * length];
    rows.chunks_mut(length).zip(&totals).for_each(|(row, total)| row[0] = total.floor() as f32);
    let values = tensor(rows, listed(count, ending(batch, length))?, next_composition, placement);
    Ok(Points { values, may_repeat: totals.iter().any(|total| **total != greatest) })
}

/// The orders of the entries of the last axis.
pub fn permutations<const D: usize, const E: usize>(
    dims: [usize; D],
    placement: &Placement,
) -> Result<Points<E>, NotEnumerable> {
    let length = dims[D - 1];
    let count = (1..=length).map(|factor| factor as f64).product();
    listed::<D, E>(count, dims)?;
    let first = (0..length).map(|entry| entry as f32).collect();
    Ok(Points {
        values: tensor(first, listed(count, ending([1; D], length))?, next_order, placement),
        may_repeat: false,
    })
}

/// The first value has these `rows`, and `advance` takes a row to its next value.
fn tensor<const E: usize>(
    mut rows: Vec<f32>,
    shape: [usize; E],
    advance: fn(&mut [f32]),
    placement: &Placement,
) -> Tensor<E> {
    let mut all = Vec::with_capacity(shape[0] * rows.len());
    for _ in 0..shape[0] {
        all.extend_from_slice(&rows);
        rows.chunks_mut(shape[E - 1]).for_each(advance);
    }
    Tensor::from_data(TensorData::new(all, shape), (&placement.device, placement.dtype))
}

/// In falling lexicographic order, so that a total of 1 gives the rows of the identity. The last stays as it is.
fn next_composition(row: &mut [f32]) {
    let last = row.len() - 1;
    if let Some(giver) = row[..last].iter().rposition(|entry| *entry > 0.0) {
        let rest = std::mem::take(&mut row[last]);
        row[giver] -= 1.0;
        row[giver + 1] = rest + 1.0;
    }
}

/// In lexicographic order (Knuth, The Art of Computer Programming, 7.2.1.2, Algorithm L).
fn next_order(row: &mut [f32]) {
    if let Some(rise) = row.windows(2).rposition(|pair| pair[0] < pair[1]) {
        let greater = row.iter().rposition(|entry| *entry > row[rise]).expect("the next entry is greater");
        row.swap(rise, greater);
        row[rise + 1..].reverse();
    }
}
