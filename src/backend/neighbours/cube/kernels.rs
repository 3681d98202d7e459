//! The kernels. A cube has consecutive queries of one trial, a thread each. It passes over some of the
//! candidates, a tile at a time through shared memory, and leaves its state in buffers for the next launch.
//!
//! A buffer of state has entry `i` of a thread at `i` · `threads` + the thread's number. Unchecked indexing
//! is sound because spare threads repeat their trial's last row, and have entries of their own.

use cubecl::prelude::*;

/// What a kernel is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SearchSignature {
    /// Where each variable's columns start, and where the last one's end.
    pub starts: [usize; 4],
    pub squared: bool,
    /// The rows of a tile: no more than a cube has threads.
    pub tile: usize,
    /// Whether the loops over columns are unrolled.
    pub unrolled: bool,
}

#[derive(CubeLaunch, CubeType)]
pub struct ScanPass {
    pub rows: u32,
    pub k: u32,
    pub window: u32,
    pub cubes_per_trial: u32,
    pub first_cube: u32,
    pub threads: u32,
    /// The candidates, or the neighbours, that this launch takes.
    pub from: u32,
    pub until: u32,
    /// Always 0, which a compiler cannot know.
    pub zero: u32,
}

/// This thread's row.
#[cube]
fn own_row(pass: &ScanPass) -> u32 {
    let row = (pass.first_cube + CUBE_POS_X) % pass.cubes_per_trial * CUBE_DIM_X + UNIT_POS_X;
    select(row < pass.rows, row, pass.rows - 1)
}

#[cube]
fn is_candidate(pass: &ScanPass, row: u32, other: u32) -> bool {
    other > row + pass.window || row > other + pass.window
}

/// Copies a row of this cube's trial to the given place among `points`. For each trial, `trials` has its
/// table's number and then its reordering.
#[cube]
fn load<E: Float>(
    tables: &[E],
    trials: &[u32],
    pass: &ScanPass,
    row: u32,
    points: &mut [E],
    place: u32,
    #[comptime] layout: SearchSignature,
) {
    let (sources, width) = (comptime!(layout.starts[1]), comptime!(layout.starts[3]));
    let trial = ((pass.first_cube + CUBE_POS_X) / pass.cubes_per_trial * (pass.rows + 1)) as usize;
    let first = trials[trial] as usize * width;
    let moved = trials[trial + 1 + row as usize];
    #[unroll(layout.unrolled)]
    for column in 0..width {
        let row = select(column < sources, moved, row) as usize;
        points[place as usize * width + column] = tables[(first + column) * pass.rows as usize + row];
    }
}

/// Fills a tile with the candidates from `start` on, and returns their number.
#[cube]
fn load_tile<E: Float>(
    tables: &[E],
    trials: &[u32],
    pass: &ScanPass,
    start: u32,
    tile: &mut [E],
    #[comptime] layout: SearchSignature,
) -> u32 {
    let (left, room) = (pass.until - start, comptime!(layout.tile as u32));
    let count = select(left < room, left, room);
    sync_cube();
    if UNIT_POS_X < count {
        load::<E>(tables, trials, pass, start + UNIT_POS_X, tile, UNIT_POS_X, layout);
    }
    sync_cube();
    count
}

/// One variable's distance from the query to one of `points`.
#[cube]
fn distance<E: Float>(
    query: &[E],
    points: &[E],
    place: u32,
    zero: E,
    #[comptime] variable: usize,
    #[comptime] layout: SearchSignature,
) -> E {
    let (first, end) = (comptime!(layout.starts[variable]), comptime!(layout.starts[variable + 1]));
    let width = comptime!(layout.starts[3]);
    let mut total = zero;
    #[unroll(layout.unrolled)]
    for column in first..end {
        let difference = query[column] - points[place as usize * width + column];
        if comptime!(layout.squared) {
            // Each `max` keeps a compiler from fusing or regrouping, which it might do in one kernel only.
            total = max(total + max(difference * difference, zero), zero);
        } else {
            total = max(total, difference.abs());
        }
    }
    total
}

/// Keeps each query's k nearest in a heap, with the farthest on top, and of equals the latest. The first
/// entry of `radii` is the top's distance.
#[cube(launch_unchecked)]
pub fn nearest<E: Float>(
    tables: &[E],
    trials: &[u32],
    kept: &mut [E],
    neighbours: &mut [u32],
    radii: &mut [E],
    pass: ScanPass,
    #[comptime] layout: SearchSignature,
    #[define(E)] _dtype: ElemType,
) {
    let (thread, threads) = (ABSOLUTE_POS, pass.threads as usize);
    let (row, zero, k) = (own_row(&pass), E::cast_from(pass.zero), pass.k as usize);
    let mut query = Array::<E>::new(comptime!(layout.starts[3]));
    let mut tile = Shared::<[E]>::new_slice(comptime!(layout.starts[3] * layout.tile));
    load::<E>(tables, trials, &pass, row, query.as_mut_slice(), 0, layout);
    let mut radius = kept[thread];
    for start in range_stepped(pass.from, pass.until, comptime!(layout.tile as u32)) {
        let count = load_tile::<E>(tables, trials, &pass, start, tile.as_mut_slice(), layout);
        for place in 0..count {
            let mut joint = zero;
            #[unroll]
            for variable in 0..3usize {
                let own = distance::<E>(query.as_slice(), tile.as_slice(), place, zero, variable, layout);
                joint = max(joint, own);
            }
            if joint < radius && is_candidate(&pass, row, start + place) {
                let mut slot = 0usize;
                while 2 * slot + 1 < k {
                    let left = 2 * slot + 1;
                    let right = select(left + 1 < k, left + 1, left);
                    let (a, b) = (left * threads + thread, right * threads + thread);
                    let is_right = kept[b] > kept[a] || (kept[b] == kept[a] && neighbours[b] > neighbours[a]);
                    let child = select(is_right, b, a);
                    if kept[child] <= joint {
                        break;
                    }
                    kept[slot * threads + thread] = kept[child];
                    neighbours[slot * threads + thread] = neighbours[child];
                    slot = select(is_right, right, left);
                }
                kept[slot * threads + thread] = joint;
                neighbours[slot * threads + thread] = start + place;
                radius = kept[thread];
            }
        }
    }
    radii[thread] = radius;
}

/// Widens each variable's radius, which follow the joint one in `radii`, to take in the neighbours.
#[cube(launch_unchecked)]
pub fn widen<E: Float>(
    tables: &[E],
    trials: &[u32],
    neighbours: &[u32],
    radii: &mut [E],
    pass: ScanPass,
    #[comptime] layout: SearchSignature,
    #[define(E)] _dtype: ElemType,
) {
    let (thread, threads, zero) = (ABSOLUTE_POS, pass.threads as usize, E::cast_from(pass.zero));
    let mut query = Array::<E>::new(comptime!(layout.starts[3]));
    let mut other = Array::<E>::new(comptime!(layout.starts[3]));
    load::<E>(tables, trials, &pass, own_row(&pass), query.as_mut_slice(), 0, layout);
    for slot in pass.from..pass.until {
        let row = neighbours[slot as usize * threads + thread];
        load::<E>(tables, trials, &pass, row, other.as_mut_slice(), 0, layout);
        #[unroll]
        for variable in 0..3usize {
            let entry = (variable + 1) * threads + thread;
            let own = distance::<E>(query.as_slice(), other.as_slice(), 0, zero, variable, layout);
            radii[entry] = max(radii[entry], own);
        }
    }
}

/// Adds to each query's three counts.
#[cube(launch_unchecked)]
pub fn count<E: Float>(
    tables: &[E],
    trials: &[u32],
    radii: &[E],
    counts: &mut [u32],
    pass: ScanPass,
    #[comptime] layout: SearchSignature,
    #[comptime] own_radii: bool,
    #[define(E)] _dtype: ElemType,
) {
    let (thread, threads) = (ABSOLUTE_POS, pass.threads as usize);
    let (row, zero) = (own_row(&pass), E::cast_from(pass.zero));
    let mut query = Array::<E>::new(comptime!(layout.starts[3]));
    let mut tile = Shared::<[E]>::new_slice(comptime!(layout.starts[3] * layout.tile));
    load::<E>(tables, trials, &pass, row, query.as_mut_slice(), 0, layout);
    let step = comptime!(own_radii as usize) * threads;
    let (x_radius, z_radius) = (radii[thread + step], radii[thread + 2 * step]);
    let y_radius = radii[thread + 3 * step];
    let mut with_source = 0u32;
    let mut with_target = 0u32;
    let mut alone = 0u32;
    for start in range_stepped(pass.from, pass.until, comptime!(layout.tile as u32)) {
        let count = load_tile::<E>(tables, trials, &pass, start, tile.as_mut_slice(), layout);
        for place in 0..count {
            let x = distance::<E>(query.as_slice(), tile.as_slice(), place, zero, 0usize, layout);
            let z = distance::<E>(query.as_slice(), tile.as_slice(), place, zero, 1usize, layout);
            let y = distance::<E>(query.as_slice(), tile.as_slice(), place, zero, 2usize, layout);
            let hit =
                u32::cast_from(is_candidate(&pass, row, start + place)) & within::<E>(z, z_radius, own_radii);
            with_source += hit & within::<E>(x, x_radius, own_radii);
            with_target += hit & within::<E>(y, y_radius, own_radii);
            alone += hit;
        }
    }
    counts[thread] += with_source;
    counts[threads + thread] += with_target;
    counts[2 * threads + thread] += alone;
}

/// 1 or 0.
#[cube]
fn within<E: Float>(distance: E, radius: E, #[comptime] inclusive: bool) -> u32 {
    if inclusive { u32::cast_from(distance <= radius) } else { u32::cast_from(distance < radius) }
}
