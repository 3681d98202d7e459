//! Columns that are linear in the others, or nearly so.

use super::refuse;
use crate::{
    backend::neighbours::Table,
    info::{
        Error,
        column::Column,
        statistics::{dot, mean, project_out},
    },
};
use burn::tensor::DType;

/// Of a column's deviation. So little is left of a function of the others that was once rounded to `f32`.
const NOTHING_LEFT: f64 = 1e-6;
/// With less left of a column than this, the rows lie in a slab too thin for cubes to measure.
const THIN: f64 = 0.3;

/// Scales a vector to length 1, and returns the length that it had.
fn make_unit(values: &mut [f64]) -> f64 {
    let length = dot(values, values).sqrt();
    values.iter_mut().for_each(|value| *value /= length);
    length
}

/// Refuses a column of which the earlier ones leave no more than the rounding of `dtype`.
pub fn check_independent(columns: &[Column], dtype: DType) -> Result<(), Error> {
    // A row that is wild in two columns would by itself put them on a line.
    let last = columns[0].values.len() - 1;
    let is_tame = |column: &Column, row: usize| {
        let [low, high] = [last.div_ceil(50), last - last.div_ceil(50)].map(|rank| column.sorted[rank]);
        (low - (high - low)..=high + (high - low)).contains(&column.values[row])
    };
    let rows = Vec::from_iter((0..=last).filter(|row| columns.iter().all(|column| is_tame(column, *row))));
    if columns.len() == 1 || rows.len() < columns.len() + 3 {
        return Ok(());
    }
    let epsilon = dtype.finfo().map_or(f64::EPSILON, |float| float.epsilon);
    let (mut basis, mut errors) = (Vec::new(), Vec::new());
    for (index, column) in columns.iter().enumerate() {
        let tame = Column::new(rows.iter().map(|row| column.values[*row]).collect());
        if tame.is_constant() {
            continue;
        }
        let (mut values, ln_sd) = tame.standardized();
        let offset = (tame.sorted[rows.len() / 2].abs().ln() - ln_sd).exp();
        make_unit(&mut values);
        let parts = project_out(&mut values, &basis);
        let inherited = parts.iter().zip(&errors).map(|(part, error)| part * error);
        let error = inherited.fold(epsilon * offset.hypot(1.0), f64::hypot);
        let left = make_unit(&mut values);
        if !basis.is_empty() && left <= error.max(NOTHING_LEFT) {
            return refuse(format!(
                "column {index} is a copy or a linear function of the columns before it. Leave it out"
            ));
        }
        basis.push(values);
        errors.push(error / left);
    }
    Ok(())
}

/// Makes the columns uncorrelated, if they are far from it. Their deviations must be near 1. It returns the
/// logarithm of the volume that has become a unit cube.
pub fn whiten(table: &mut Table) -> Result<f64, Error> {
    let (root, mut basis, mut lefts) = ((table[0].len() as f64).sqrt(), Vec::new(), Vec::new());
    for (index, column) in table.iter().enumerate() {
        let centre = mean(column);
        let mut values = Vec::from_iter(column.iter().map(|value| value - centre));
        project_out(&mut values, &basis);
        let left = make_unit(&mut values) / root;
        if left <= NOTHING_LEFT {
            return refuse(format!(
                "in these rows, column {index} is a function of the columns before it. Leave it out"
            ));
        }
        basis.push(values);
        lefts.push(left);
    }
    if lefts.iter().all(|left| *left > THIN) {
        return Ok(0.0);
    }
    *table = basis;
    Ok(lefts.iter().map(|left| (left * root).ln()).sum())
}
