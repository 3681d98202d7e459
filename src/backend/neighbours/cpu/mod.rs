//! The search on the CPU: k-d trees, walked by packets of queries, on all cores.

mod count;
mod nearest;
mod packet;
mod task;
mod tree;

use super::{COUNTED, Neighbourhood, Report, Search, Searcher, Table, TableTrial};
use crate::backend::cpu::Scalar;
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use std::ops::Range;
use task::Task;
use tree::{KdTree, LEAF};

const ROWS_PER_TASK: usize = 16 * LEAF;

pub fn searcher(search: Search, tables: Vec<Table>) -> Box<dyn Searcher> {
    if search.double {
        Box::new(Forest::<f64>::new(search, tables))
    } else {
        Box::new(Forest::<f32>::new(search, tables))
    }
}

struct Forest<F> {
    search: Search,
    tables: Vec<Indexed<F>>,
}

struct Indexed<F> {
    columns: Vec<Vec<F>>,
    /// For each count, its tree, unless a reordering would change the set of its points.
    trees: Vec<Option<KdTree<F>>>,
}

impl<F: Scalar> Forest<F> {
    fn new(search: Search, tables: Vec<Table>) -> Self {
        let index = |table: Table| {
            let columns: Vec<Vec<F>> =
                table.into_iter().map(|column| column.iter().map(|value| F::of(*value)).collect()).collect();
            let slices = Vec::from_iter(columns.iter().map(Vec::as_slice));
            let tree = |variables: &Range<usize>| {
                let is_fixed = variables.start > 0 || search.widths[1] == 0;
                is_fixed.then(|| KdTree::new(&slices[search.columns(variables.clone())]))
            };
            let trees = COUNTED[..search.counts()].par_iter().map(tree).collect();
            Indexed { columns, trees }
        };
        Self { search, tables: tables.into_par_iter().map(index).collect() }
    }

    fn trial(&self, trial: &TableTrial, report: Report) -> Vec<Neighbourhood> {
        let (search, table) = (&self.search, &self.tables[trial.table]);
        let reorder = |column: &[F], order: &[u32]| order.iter().map(|row| column[*row as usize]).collect();
        let moved: Vec<Vec<F>> = (trial.reordering.iter())
            .flat_map(|order| table.columns[..search.widths[0]].iter().map(|column| reorder(column, order)))
            .collect();
        let columns = Vec::from_iter(moved.iter().chain(&table.columns[moved.len()..]).map(Vec::as_slice));
        let (joint, own) = rayon::join(
            || KdTree::new(&columns),
            || {
                let is_needed = table.trees.iter().any(Option::is_none);
                is_needed.then(|| KdTree::new(&columns[search.columns(COUNTED[0].clone())]))
            },
        );
        let marginals = Vec::from_iter(table.trees.iter().flat_map(|tree| tree.as_ref().or(own.as_ref())));

        let mut found = vec![Neighbourhood::default(); search.rows];
        found.par_chunks_mut(ROWS_PER_TASK).enumerate().for_each(|(index, found)| {
            let task = Task { search, columns: &columns, joint: &joint, marginals: &marginals };
            dispatch!(Level::new(), simd => task.run(simd, index * ROWS_PER_TASK, found));
            report(found.len());
        });
        let mut by_row = vec![Neighbourhood::default(); search.rows];
        joint.rows.iter().zip(found).for_each(|(row, found)| by_row[*row as usize] = found);
        by_row
    }
}

impl<F: Scalar> Searcher for Forest<F> {
    fn run(&self, trials: &[TableTrial], report: Report) -> Result<Vec<Vec<Neighbourhood>>, String> {
        Ok(trials.par_iter().map(|trial| self.trial(trial, report)).collect())
    }
}
