//! The search behind the nearest-neighbour estimators: each row's k-th neighbour, and the rows that lie
//! as close in fewer variables.
//!
//! It takes and returns the host's memory, so it has no part in autodiff or fusion. Every engine rounds a
//! distance in the same steps, in the search and in the counts, and prefers the earlier of two tied
//! neighbours. So all give the same counts.

mod cpu;
#[cfg(cube)]
mod cube;

use burn::tensor::Device;
use std::ops::Range;

/// The columns of one problem. Their values are finite, and below 2⁵⁰ so that no distance overflows.
pub type Table = Vec<Vec<f64>>;

/// What the problems that are searched together have in common.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Search {
    /// More than `k` + 2 `window`.
    pub rows: usize,
    /// The columns of the source, the condition and the target. In this order, those of each count are
    /// side by side. Without a target nothing is counted.
    pub widths: [usize; 3],
    pub k: usize,
    /// Rows this close in position are neither neighbours nor counted.
    pub window: usize,
    /// Whether a variable's distance is the sum of its squared differences, or else the largest one.
    pub squared: bool,
    /// Whether each variable has its own radius, which the counts include. Otherwise they stop short of
    /// the joint radius.
    pub own_radii: bool,
    /// Whether distances are in `f64`.
    pub double: bool,
}

/// The variables of each count.
const COUNTED: [Range<usize>; 3] = [0..2, 1..3, 1..2];

impl Search {
    pub fn width(&self) -> usize {
        self.widths.iter().sum()
    }

    fn columns(&self, variables: Range<usize>) -> Range<usize> {
        self.widths[..variables.start].iter().sum()..self.widths[..variables.end].iter().sum()
    }

    /// The first so many of [`COUNTED`] are wanted.
    fn counts(&self) -> usize {
        match self.widths {
            [_, _, 0] => 0,
            [_, 0, _] => 2,
            _ => 3,
        }
    }
}

/// One table, as it is or with its source's rows moved.
pub struct TableTrial {
    pub table: usize,
    /// A permutation: the row that each row takes its source from.
    pub reordering: Option<Vec<u32>>,
}

/// What is found for one row.
#[derive(Clone, Copy, Default)]
pub struct Neighbourhood {
    /// The joint distance to the k-th neighbour.
    pub radius: f64,
    /// The rows within reach in the source and the condition, in the condition and the target, and in
    /// the condition alone.
    pub counts: [u32; 3],
}

/// Hears how many more rows are done.
pub type Report<'a> = &'a (dyn Fn(usize) + Sync);

/// Holds some tables, with whatever their trials share.
pub trait Searcher {
    /// For each trial, each row's neighbourhood. An error is the device's own message.
    fn run(&self, trials: &[TableTrial], report: Report) -> Result<Vec<Vec<Neighbourhood>>, String>;
}

/// A backend with no search of its own gets the CPU's, and so does a problem too large for a kernel.
#[cfg_attr(not(cube), allow(unused_variables))]
pub fn searcher(device: &Device, search: Search, tables: Vec<Table>) -> Box<dyn Searcher> {
    #[cfg(cube)]
    if let burn::backend::DispatchDevice::Cube(device) = device.clone().without_autodiff().as_dispatch()
        && cube::fits(&search)
    {
        return cube::searcher(device, search, tables);
    }
    cpu::searcher(search, tables)
}
