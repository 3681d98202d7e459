//! How many threads share a row. On the last axis that follows from its length alone, so a row's result has the same
//! bits in any batch, unless the row is cut into parts.

use crate::{
    backend::{
        Launch, MAX_ITERATIONS,
        cube::{
            hardware::{self, WARP},
            row_body::SHORT_ROW,
        },
        geometry::Geometry,
    },
    program::Precision,
};
use burn_cubecl::CubeDevice;

/// The elements that repay a thread for its work on the whole row.
const EACH: usize = 32;
/// Rows along another axis are often few, so there a thread takes as few as this.
const LEAST_EACH: usize = 8;
/// Four threads with a vector each fill two of memory's sectors.
const LEAST_GROUP: usize = 4;
/// With fewer threads, a GPU is better used by cutting long rows into parts.
const BUSY_THREADS: usize = 1 << 16;
/// Rows are cut until there are this many threads, which is about twice what an H100 holds at once.
const FULL_THREADS: usize = 1 << 19;
/// Up to this many elements for each thread, several passes take less time in one launch however few the rows are.
const MOST_EACH_TOGETHER: usize = 1024;
/// And up to this many, one pass does.
const MOST_EACH_ALONE: usize = 64;

/// A team is `across` neighbouring rows, with a `group` of threads for each. Both are powers of two. Neighbouring threads
/// must read neighbouring elements, so a team has several rows only if they lie side by side in memory.
#[derive(Clone, Copy)]
pub struct Layout {
    across: usize,
    group: usize,
    /// The teams that share a row, each with totals of its own.
    pub parts: usize,
    pub lanes: usize,
    pub is_short: bool,
    pub cube_size: usize,
}

/// The widest vector that `fits`.
pub fn widest(precision: Precision, fits: &dyn Fn(usize) -> bool) -> usize {
    [4, 2].into_iter().find(|width| *width <= hardware::most_lanes(precision) && fits(*width)).unwrap_or(1)
}

/// The elements of a row that one thread may take, within the limit on its loops.
fn most_each(passes: &[Launch]) -> usize {
    let iterations: u64 = passes.iter().map(|pass| pass.program.iterations + 2).sum();
    (2 * MAX_ITERATIONS / iterations) as usize
}

impl Layout {
    fn new(
        &Geometry { outer, folded, inner, .. }: &Geometry,
        passes: &[Launch],
        device: &CubeDevice,
    ) -> Self {
        let ([narrow, wide], most) = (hardware::cube_sizes(device), most_each(passes));
        let is_short = inner == 1 && folded <= SHORT_ROW.min(most);
        let lanes = widest(passes[0].program.listing.precision, &|width| {
            inner == 1 && !is_short && folded.is_multiple_of(width) && width <= most
        });
        let across = inner.next_power_of_two().min(WARP).min(narrow);
        let wanted = match inner {
            _ if is_short => 1,
            1 => (folded / EACH).max(LEAST_GROUP),
            _ => (folded / LEAST_EACH).min(FULL_THREADS / (outer * inner)).max(1),
        };
        let widest_team = if passes[0].fold.is_some() { wide } else { narrow };
        let group = (1 << wanted.ilog2()).min(widest_team / across);
        let cube_size = if across * group > narrow { wide } else { narrow };
        Self { across, group, parts: 1, lanes, is_short, cube_size }
    }

    /// For several passes, unless the rows are too few and too long.
    pub fn of_whole_rows(geometry: &Geometry, passes: &[Launch], device: &CubeDevice) -> Option<Self> {
        let layout = Self::new(geometry, passes, device);
        let each = layout.each(geometry);
        let is_worthwhile =
            each <= MOST_EACH_TOGETHER || layout.threads(geometry.outer * geometry.inner) >= BUSY_THREADS;
        (is_worthwhile && each <= most_each(passes)).then_some(layout)
    }

    pub fn of_one_pass(geometry: &Geometry, pass: &Launch, device: &CubeDevice) -> Self {
        let passes = std::slice::from_ref(pass);
        let layout = Self::new(geometry, passes, device);
        let (each, threads) = (layout.each(geometry), layout.threads(geometry.outer * geometry.inner));
        let parts = match pass.fold {
            None => each / EACH,
            Some(_) if each <= MOST_EACH_ALONE || threads >= BUSY_THREADS => 1,
            Some(_) => (each / EACH).min(FULL_THREADS / threads),
        };
        let least = (each / layout.lanes).div_ceil(most_each(passes) / layout.lanes);
        Self { parts: parts.max(least), ..layout }
    }

    /// The most elements that a thread takes of a whole row.
    fn each(self, geometry: &Geometry) -> usize {
        geometry.folded.div_ceil(self.group * self.lanes) * self.lanes
    }

    pub fn threads(self, rows: usize) -> usize {
        rows.next_multiple_of(self.across) * self.parts * self.group
    }

    /// What the kernel's `Team` reads.
    pub fn counts(self, rows: usize) -> [usize; 4] {
        [rows, self.parts, self.across.ilog2() as usize, self.group.ilog2() as usize]
    }
}
