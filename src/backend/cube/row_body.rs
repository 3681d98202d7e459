//! What tells one row kernel from another.

use super::hardware::WARP;
use crate::{backend::Combine, program::Program};
use std::sync::Arc;

/// The longest row that is one thread's.
pub const SHORT_ROW: usize = 16;

/// One spare word after each warp's worth keeps the threads, which read a row apart, in different banks.
pub fn tile_length(cube_size: usize) -> usize {
    cube_size * SHORT_ROW + cube_size * SHORT_ROW / WARP
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RowBody {
    pub stages: Vec<Stage>,
    /// One for each input.
    pub along: Vec<Along>,
    /// The consecutive elements that a thread takes together.
    pub lanes: usize,
    /// Whether each row is one thread's.
    pub is_short: bool,
    pub tiles_outputs: bool,
    pub cube_size: usize,
    pub plane_size: usize,
}

/// How an input moves along a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Along {
    Fixed,
    /// By one step, which is known at run time.
    Linear,
    /// The cube has copied its rows to a tile in shared memory.
    Tiled,
    Scattered,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    /// It runs once for the row.
    PerRow(Piece),
    /// One sweep over the row, for folds of which none reads another.
    Folds(Vec<(Piece, Combine)>, Vec<RunningPeak>),
    /// One sweep that writes each element. It is the last.
    Elements(Piece),
}

/// A program in its kernel. A row's values are numbered, and those that the kernel writes come first.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Piece {
    pub program: Arc<Program>,
    pub reads: Vec<Read>,
    /// The number of each of its outputs.
    pub gives: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Read {
    Input(usize),
    OfRow(usize),
}

/// A maximum, and the [`Exponentials`](crate::backend::Exponentials) that are summed in the same sweep.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RunningPeak {
    pub peak: usize,
    /// The number of each sum, and whether it is the one at the peak.
    pub sums: Vec<(usize, bool)>,
    pub is_wide: bool,
}
