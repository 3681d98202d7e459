//! Turns a problem's tensors into the columns that are searched.

use super::{
    Error,
    column::Column,
    coordinates,
    copies::Copies,
    entropy::{self, Volume},
    plan::SearchPlan,
    problem::{ColumnRole, Surrogates},
    statistics::{add_noise, scale_for},
    surrogates::Null,
};
use crate::backend::neighbours::Table;
use rayon::prelude::*;

/// All columns are scaled by one power of two, which changes no comparison, to put the largest value near
/// 2 to this power. Squared distances then stay finite in `f32`, with the most room below them.
const LARGEST_EXPONENT: i32 = 48;

/// What the estimate needs to know of its table.
pub struct TableSummary {
    /// Whether distances must be in `f64`.
    pub double: bool,
    /// See [`Ties::repeated`](super::Ties::repeated).
    pub repeated: f64,
    pub copies: Option<Copies>,
    /// Of an entropy.
    pub volume: Option<Volume>,
    /// If random surrogates are wanted.
    pub null: Option<Null>,
}

pub fn prepare(plan: &SearchPlan) -> Result<(Table, TableSummary), Error> {
    let (search, columns) = (plan.search, embed(plan)?);
    if plan.is_entropy() {
        let columns = with_noise_in_own_units(columns, plan);
        let repeated = repeated(&columns);
        let (mut table, ln_units) = entropy::coordinates(columns, plan)?;
        let ln_scale = rescale(&mut table).ln();
        let volume = Some(Volume::new(&table, ln_units, ln_scale, plan)?);
        return Ok((
            table,
            TableSummary { double: search.double, repeated, copies: None, volume, null: None },
        ));
    }

    let null = match &plan.problem.surrogates {
        Surrogates::Random(1.., key) => Some(Null::new(&columns, search.widths, key)),
        _ => None,
    };
    let (mut double, mut repeats, mut copies) = (search.double, repeated(&columns), None);
    let mut table = match (plan.normalize, plan.problem.is_continuous) {
        (true, false) => coordinates::normalize(&columns, &search),
        (true, true) => columns.par_iter().map(|column| column.standardized().0).collect(),
        (false, _) => columns.iter().map(|column| column.values.clone()).collect(),
    };
    if let Some((size, key)) = plan.noise {
        for (index, (values, column)) in table.iter_mut().zip(&columns).enumerate() {
            let size = if plan.normalize { size } else { size * column.standardized().1.exp() };
            add_noise(values, size, key.fold_in(index as u64));
        }
        repeats = repeated(&Vec::from_iter(table.iter().cloned().map(Column::new)));
    } else if !plan.problem.is_continuous {
        for index in (0..columns.len()).filter(|index| columns[*index].is_tied(search.k)) {
            coordinates::break_ties(&mut table[index], index);
            double = true;
        }
        copies = Copies::new(&columns, search);
    }
    rescale(&mut table);
    Ok((table, TableSummary { double, repeated: repeats, copies, volume: None, null }))
}

fn embed(plan: &SearchPlan) -> Result<Vec<Column>, Error> {
    let (rows, mut columns) = (plan.search.rows, Vec::<(ColumnRole, Vec<f64>)>::new());
    for input in plan.problem.inputs.iter().filter(|input| input.columns() > 0) {
        let (values, width) = (input.read()?, input.columns());
        for (role, history) in &input.roles {
            for first in history.lags().map(|lag| (input.rows() - rows - lag) * width) {
                let column = |column| values[first + column..].iter().step_by(width).take(rows).copied();
                columns.extend((0..width).map(|index| (*role, column(index).collect())));
            }
        }
    }
    columns.sort_by_key(|(role, _)| *role as usize);
    Ok(columns.into_par_iter().map(|(_, values)| Column::new(values)).collect())
}

/// An entropy is that of the data with its noise, so the noise comes before any change of coordinates.
fn with_noise_in_own_units(columns: Vec<Column>, plan: &SearchPlan) -> Vec<Column> {
    let Some((size, key)) = plan.noise else { return columns };
    let noisy = |(mut column, index): (Column, u64)| {
        let sd = column.standardized().1.exp();
        add_noise(&mut column.values, size * sd, key.fold_in(index));
        Column::new(column.values)
    };
    columns.into_iter().zip(0..).map(noisy).collect()
}

fn repeated(columns: &[Column]) -> f64 {
    let rows = columns[0].values.len();
    (rows - columns.iter().map(|column| column.runs().count()).fold(rows, usize::min)) as f64 / rows as f64
}

/// Returns the factor.
fn rescale(table: &mut Table) -> f64 {
    let scale = scale_for(table.iter().flatten(), LARGEST_EXPONENT);
    table.iter_mut().flatten().for_each(|value| *value *= scale);
    scale
}
