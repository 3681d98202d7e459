//! Tells the ties that rounding makes from atoms, and undoes them.

use super::refuse;
use crate::info::{
    Error,
    column::Column,
    statistics::{fixed_key, uniforms},
};

/// A value's copies are compared with those of so many values around it.
const NEARBY: usize = 8;
const COMMON: usize = 4;
/// With this many other copies for the average row, most points of a grid are taken.
const CROWDED: f64 = 0.8;

/// Spreads each value evenly over the interval that rounds to it.
pub fn undo(column: &Column, index: usize) -> Result<Column, Error> {
    let (values, counts): (Vec<f64>, Vec<usize>) = column.runs().map(|run| (run[0], run.len())).unzip();
    let rows = column.values.len();
    let commonest = || (0..counts.len()).max_by_key(|place| counts[*place]);
    let atom =
        if column.is_coarse() { commonest() } else { (0..counts.len()).find(|it| is_atom(&counts, *it)) };
    if let Some(place) = atom {
        return refuse(format!(
            "column {index} is discrete, coarsely rounded or has an atom, for {} of its {rows} rows are {:?}",
            counts[place], values[place],
        ));
    }

    let gap =
        |place: usize| values.get(place + 1).map_or(f64::MAX, |next| (next - values[place]).min(f64::MAX));
    let gaps = |place: usize| {
        let (before, after) = (place.checked_sub(1).map_or(f64::MAX, gap), gap(place));
        [before.min(after), before.max(after)]
    };
    // On a crowded grid, the wider gap beside a value is a whole number of times the narrower.
    let repeated = Vec::from_iter((1..values.len() - 1).filter(|place| counts[*place] > 1).map(gaps));
    let off_grid = repeated.iter().filter(|[narrow, wide]| (0.2..0.8).contains(&(wide / narrow).fract()));
    if column.mean_copies() > CROWDED && off_grid.count() > repeated.len() / 3 {
        return refuse(format!(
            "column {index} is discrete or has repeated rows, for its {rows} rows take {} values that lie on \
             no grid",
            values.len(),
        ));
    }

    // Beside a common value the grid's next point is taken too. Beside a rare one it may be far to a gap
    // of one step.
    let step = |place: usize| {
        let reach = if counts[place] >= COMMON { 1 } else { 2 * NEARBY };
        (place.saturating_sub(reach)..place + reach).map(gap).fold(f64::MAX, f64::min)
    };
    let steps = Vec::from_iter((0..values.len()).map(step));
    let draws = uniforms(fixed_key().fold_in(index as u64), rows);
    let spread = |(place, draw): (u32, f64)| {
        (values[place as usize] + steps[place as usize] * (draw - 0.5)).clamp(f64::MIN, f64::MAX)
    };
    Ok(Column::new(column.classes().into_iter().zip(draws).map(spread).collect()))
}

/// Whether a value has far more copies than those around it, which rounding would give about as many.
fn is_atom(counts: &[usize], place: usize) -> bool {
    let first = place.saturating_sub(NEARBY / 2).min(counts.len().saturating_sub(NEARBY + 1));
    let mut nearby = Vec::from_iter(counts[first..].iter().take(NEARBY + 1));
    nearby.sort_unstable();
    // The value itself and two more may be atoms.
    let usual = *nearby[nearby.len().saturating_sub(4)] as f64;
    // The factor allows for a steep density or a float's next power of two, and the rest for chance.
    counts[place] as f64 > 2.5 * usual + 4.0 * (usual - 1.0).sqrt() + (counts.len() as f64).ln()
}
