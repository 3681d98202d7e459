//! What an entropy needs beyond mutual information. The rows must fill a volume, and a change of
//! coordinates must be paid for with its Jacobian.

mod linear;
mod rounding;

use super::{
    Error,
    column::{Column, NormalScores, order},
    plan::SearchPlan,
    statistics::{fixed_key, mean},
};
use crate::backend::{
    neighbours::{self, Neighbourhood, Search, Table, TableTrial},
    portable,
};
use std::f64::consts::EULER_GAMMA;

/// One row in so many is searched again, among those rows alone.
const THINNING: usize = 4;
/// With fewer rows left, the two estimates differ too much by chance.
const FEWEST_THINNED: usize = 50;

fn refuse<T>(cause: String) -> Result<T, Error> {
    Err(Error::NoEntropy { cause })
}

/// The table, and for each row the logarithm of the volume, in the data's units, of a unit cube around it.
pub fn coordinates(mut columns: Vec<Column>, plan: &SearchPlan) -> Result<(Table, Vec<f64>), Error> {
    if let Some(index) = columns.iter().position(Column::is_constant) {
        return refuse(format!("column {index} is constant. Leave it out"));
    }
    let is_careful = !plan.problem.is_continuous;
    if is_careful {
        linear::check_independent(&columns, plan.dtype)?;
        for (index, column) in columns.iter_mut().enumerate().filter(|(_, it)| it.is_tied(plan.search.k)) {
            *column = rounding::undo(column, index)?;
        }
    }
    let mut ln_units = vec![0.0; plan.search.rows];
    // A lone column needs no scale, and centring would round away the small values of a skewed one.
    if !plan.normalize || columns.len() == 1 {
        return Ok((columns.into_iter().map(|column| column.values).collect(), ln_units));
    }
    let (mut table, mut ln_unit) = if is_careful && columns.iter().any(Column::is_irregular) {
        let scores = NormalScores::new(plan.search.rows);
        columns.iter().for_each(|column| add_slopes(&mut ln_units, column, &scores));
        (columns.iter().map(|column| scores.of(column)).collect(), 0.0)
    } else {
        let (table, ln_sds): (Table, Vec<f64>) = columns.iter().map(Column::standardized).unzip();
        (table, ln_sds.iter().sum())
    };
    if is_careful {
        ln_unit += linear::whiten(&mut table)?;
    }
    ln_units.iter_mut().for_each(|own| *own += ln_unit);
    Ok((table, ln_units))
}

/// Adds the logarithm of the column's slope against its scores. It is taken over the fewest ranks that reach
/// past any ties, so that a wild value touches few rows. The logarithm of a sum of n spacings falls short by
/// ln n − ψ(n) on average, which is made up.
fn add_slopes(ln_units: &mut [f64], column: &Column, scores: &NormalScores) {
    let reach = column.runs().map(<[f64]>::len).fold(1, usize::max);
    let harmonic = (1..=2 * reach).scan(0.0, |sum, n| Some(std::mem::replace(sum, *sum + 1.0 / n as f64)));
    let shortfalls = Vec::from_iter(harmonic.zip(1..).map(|(sum, n)| f64::from(n).ln() - sum + EULER_GAMMA));
    let last = ln_units.len() - 1;
    for (rank, row) in order(&column.values).into_iter().enumerate() {
        let [low, high] = [rank.saturating_sub(reach), last.min(rank + reach)];
        let rise = (column.sorted[high] - column.sorted[low]).min(f64::MAX);
        let [from, to] = [low, high].map(|rank| scores.between([rank as u32, rank as u32 + 1]));
        ln_units[row as usize] += rise.ln() - (to - from).ln() + shortfalls[high - low - 1];
    }
}

/// How the table's distances become volumes.
pub struct Volume {
    /// For each row, the logarithm of the volume, in the data's units, of a unit cube of the table.
    pub ln_units: Vec<f64>,
    /// Some rows, each with the distance to its k-th neighbour among them.
    thinned: Vec<(usize, f64)>,
    width: usize,
}

impl Volume {
    /// The table has been multiplied by e to the `ln_scale` since `ln_units` were found.
    pub fn new(
        table: &Table,
        mut ln_units: Vec<f64>,
        ln_scale: f64,
        plan: &SearchPlan,
    ) -> Result<Self, Error> {
        let (width, rows) = (table.len(), plan.search.rows / THINNING);
        ln_units.iter_mut().for_each(|ln_unit| *ln_unit -= width as f64 * ln_scale);
        let search = Search { rows, window: plan.search.window.div_ceil(THINNING), ..plan.search };
        let mut thinned = Vec::new();
        if !plan.problem.is_continuous
            && width > 1
            && rows >= FEWEST_THINNED.max(4 * (search.k + search.window))
        {
            let mut kept = fixed_key().permutation(plan.search.rows as u32)[..rows].to_vec();
            kept.sort_unstable();
            let thin = table.iter().map(|column| kept.iter().map(|row| column[*row as usize]).collect());
            let searcher = neighbours::searcher(&portable::host(), search, vec![thin.collect()]);
            let found =
                searcher.run(&[TableTrial { table: 0, reordering: None }], &|_| {}).map_err(Error::Device)?;
            thinned.extend(kept.iter().zip(&found[0]).map(|(row, found)| (*row as usize, found.radius)));
        }
        Ok(Self { ln_units, thinned, width })
    }

    /// Where the rows fill a volume, a quarter of them give the same entropy. On a curve or a surface the
    /// estimate falls without end as rows are added: by ln 4 here for a curve in a plane, and by half that
    /// for a surface in space. The margin grows with the columns, as the estimator's own bias does.
    pub fn check(&self, found: &[Neighbourhood]) -> Result<(), Error> {
        if let Some(row) = found.iter().position(|found| found.radius == 0.0) {
            return refuse(format!("row {row} cannot be told from its neighbours"));
        }
        let growth =
            Vec::from_iter(self.thinned.iter().map(|(row, radius)| (radius / found[*row].radius).ln()));
        let fall = self.width as f64 * mean(&growth) - (THINNING as f64).ln();
        if !growth.is_empty() && fall > (0.1 * self.width as f64).max(0.5) {
            return refuse(format!(
                "its rows lie on or near a curve or a surface, for the estimate falls by {fall:.1} nats from a \
                 quarter of them to all. Leave out any column that the others determine, and give a smooth \
                 series a Theiler window"
            ));
        }
        Ok(())
    }
}
