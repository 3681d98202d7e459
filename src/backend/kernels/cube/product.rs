//! A matrix product. Burn's `matmul` may round its factors to TF32, and gives NaN for 0 · ∞.
//!
//! A long sum with few outputs, such as a shared matrix's gradient, is cut into parts, which a further launch adds up.

use super::{Axes, KernelOffsets, MatrixPlan, Span, allocate, chain, grid, is_nan, locate, spans, words};
use crate::backend::{MAX_ELEMENTS, cube::hardware};
use burn::backend::cubecl::dtype_to_storage_type;
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

/// Sums are cut until there are this many threads, within the bounds on the terms of one.
const THREADS: usize = 1 << 17;
const LEAST_TERMS: usize = 64;
const MOST_TERMS: usize = 1 << 11;

/// A cube takes a square tile of outputs, and `DEPTH` terms of them at a time. Each of its threads keeps a square of
/// sums in registers.
const TILE: usize = 64;
const DEPTH: usize = 16;
const SQUARE: usize = 4;
const SIDE: usize = TILE / SQUARE;
const TILE_THREADS: usize = SIDE * SIDE;
/// Between the terms in shared memory. Threads that store neighbouring terms then use different banks.
const PITCH: usize = TILE + 4;
/// With fewer rows or columns, most of a tile would be empty. Then a thread takes each output.
const LEAST_TILED: usize = 16;

/// The sums over each part of the terms, one part after another. Each is dense in the batch, the rows and the columns.
pub struct Partials {
    pub tensor: CubeTensor,
    pub parts: usize,
}

pub fn run(plan: &MatrixPlan, [left, right, output]: [&CubeTensor; 3]) {
    let each = terms_of_a_part(plan, output, usize::MAX);
    if plan.terms.count() <= each {
        return launch(plan, [left, right, output], each);
    }
    let (Partials { tensor, parts }, outputs) = (in_parts(plan, [left, right], each), output_count(plan));
    let (cube_count, cube_dim) = grid(output, outputs);
    // SAFETY: see the parent module.
    unsafe {
        add_parts::launch_unchecked(
            &output.client,
            cube_count,
            cube_dim,
            tensor.into_buffer_arg(),
            output.clone().into_buffer_arg(),
            spans(&[&plan.batch, &plan.rows, &plan.columns], 3),
            outputs as u32,
            parts as u32,
            dtype_to_storage_type(output.dtype),
        );
    }
}

/// For a kernel that adds up the parts as it reads them. It ignores the plan's strides in the output.
pub fn partials(plan: &MatrixPlan, [left, right]: [&CubeTensor; 2]) -> Partials {
    const FEW_PARTS: usize = 8;
    in_parts(plan, [left, right], terms_of_a_part(plan, left, FEW_PARTS))
}

fn output_count(plan: &MatrixPlan) -> usize {
    plan.batch.count() * plan.rows.count() * plan.columns.count()
}

fn is_tiled(plan: &MatrixPlan, like: &CubeTensor) -> bool {
    plan.rows.count().min(plan.columns.count()) >= LEAST_TILED
        && hardware::cube_sizes(&like.device)[1] >= TILE_THREADS
}

fn terms_of_a_part(plan: &MatrixPlan, like: &CubeTensor, most_parts: usize) -> usize {
    let (threads, terms) = (
        output_count(plan).div_ceil(if is_tiled(plan, like) { SQUARE * SQUARE } else { 1 }),
        plan.terms.count(),
    );
    // One thread adds up an output's parts, so they are no more than the terms of one.
    let parts = THREADS.div_ceil(threads).min(most_parts).min(terms.isqrt());
    let most = MOST_TERMS.max(terms.div_ceil(MOST_TERMS * 16));
    terms.div_ceil(parts).clamp(LEAST_TERMS, most).next_multiple_of(DEPTH)
}

fn in_parts(plan: &MatrixPlan, [left, right]: [&CubeTensor; 2], each: usize) -> Partials {
    let (outputs, terms, mut dense) = (output_count(plan), plan.terms.count(), plan.clone());
    let parts = terms.div_ceil(each);
    assert!(
        outputs.saturating_mul(parts) <= MAX_ELEMENTS,
        "a product of {outputs} sums of {terms} terms is too large for a kernel"
    );
    let mut stride = 1;
    for axis in
        [&mut dense.batch, &mut dense.rows, &mut dense.columns].into_iter().flat_map(|axes| &mut axes.0).rev()
    {
        axis.strides[2] = stride;
        stride *= axis.size as isize;
    }
    dense.start[2] = 0;
    let tensor = allocate(left, vec![parts * outputs]);
    launch(&dense, [left, right, &tensor], each);
    Partials { tensor, parts }
}

fn launch(plan: &MatrixPlan, tensors: [&CubeTensor; 3], each: usize) {
    let (like, parts) = (tensors[2], plan.terms.count().div_ceil(each));
    let [batch, rows, columns, terms] =
        [&plan.batch, &plan.rows, &plan.columns, &plan.terms].map(Axes::count);
    let sizes = [parts, batch, rows, columns, terms, each].map(|size| size as u32);
    let sizes = ProductSizesLaunch::new(sizes[0], sizes[1], sizes[2], sizes[3], sizes[4], sizes[5]);
    let axes = ProductAxesLaunch::new(
        words(plan.start),
        spans(&[&plan.batch], 1),
        spans(&[&plan.rows], 1),
        spans(&[&plan.columns], 1),
        spans(&[&plan.terms], 1),
    );
    let [left, right, output] = tensors.map(|tensor| tensor.clone().into_buffer_arg());
    let (client, dtype) = (&like.client, dtype_to_storage_type(like.dtype));
    if !is_tiled(plan, like) {
        let (cubes, dim) = grid(like, parts * output_count(plan));
        // SAFETY: see the parent module.
        return unsafe {
            multiply::launch_unchecked(client, cubes, dim, left, right, output, axes, sizes, dtype)
        };
    }
    let step =
        |axes: &Axes, side: usize| axes.0.last().map_or(usize::MAX, |axis| axis.strides[side].unsigned_abs());
    let [left_by_terms, right_by_terms] = [(&plan.rows, 0), (&plan.columns, 1)]
        .map(|(own, side)| u32::from(step(&plan.terms, side) < step(own, side)));
    let (cubes, dim) =
        super::cubes(like, parts * batch * rows.div_ceil(TILE) * columns.div_ceil(TILE), TILE_THREADS);
    // SAFETY: see the parent module.
    unsafe {
        multiply_tiles::launch_unchecked(
            client,
            cubes,
            dim,
            left,
            right,
            output,
            axes,
            sizes,
            left_by_terms,
            right_by_terms,
            dtype,
        )
    }
}

#[derive(CubeLaunch, CubeType)]
struct ProductSizes {
    parts: u32,
    batch: u32,
    rows: u32,
    columns: u32,
    terms: u32,
    /// The terms of one part.
    each: u32,
}

#[derive(CubeLaunch, CubeType)]
struct ProductAxes {
    start: KernelOffsets,
    batch: Sequence<Span>,
    rows: Sequence<Span>,
    columns: Sequence<Span>,
    terms: Sequence<Span>,
}

/// Writes one output's sum over one part of the terms.
#[cube]
#[allow(clippy::too_many_arguments)]
fn multiply_one<E: Float>(
    left: &[E],
    right: &[E],
    output: &mut [E],
    axes: &ProductAxes,
    sizes: &ProductSizes,
    slice: u32,
    row: u32,
    column: u32,
) {
    let (part, matrix) = (slice / sizes.batch, locate(&axes.batch, slice % sizes.batch));
    let (down, across) = (locate(&axes.rows, row), locate(&axes.columns, column));
    let first = part * sizes.each;
    let mut sum = E::from_int(0);
    for number in first..min(first + sizes.each, sizes.terms) {
        let term = locate(&axes.terms, number);
        sum += chain::<E>(
            left[(axes.start.left + matrix.left + down.left + term.left) as usize],
            right[(axes.start.right + matrix.right + across.right + term.right) as usize],
        );
    }
    let start = part * sizes.batch * sizes.rows * sizes.columns + matrix.output;
    output[(start + down.output + across.output) as usize] = sum;
}

#[cube(launch_unchecked)]
fn multiply<E: Float>(
    left: &[E],
    right: &[E],
    output: &mut [E],
    axes: ProductAxes,
    sizes: ProductSizes,
    #[define(E)] _dtype: ElemType,
) {
    let (line, column) = (ABSOLUTE_POS as u32 / sizes.columns, ABSOLUTE_POS as u32 % sizes.columns);
    if line < sizes.parts * sizes.batch * sizes.rows {
        multiply_one::<E>(left, right, output, &axes, &sizes, line / sizes.rows, line % sizes.rows, column);
    }
}

/// The term and the line of a tile that this thread copies at this turn. Neighbouring threads go along whichever lies
/// closer together in memory.
#[cube]
fn copied(by_terms: u32, #[comptime] turn: usize) -> (u32, u32) {
    let number = UNIT_POS + comptime!((turn * TILE_THREADS) as u32);
    let (depth, tile) = (DEPTH as u32, TILE as u32);
    (
        select(by_terms == 1, number % depth, number / tile),
        select(by_terms == 1, number / depth, number % tile),
    )
}

#[cube(launch_unchecked)]
#[allow(clippy::too_many_arguments)]
fn multiply_tiles<E: Float>(
    left: &[E],
    right: &[E],
    output: &mut [E],
    axes: ProductAxes,
    sizes: ProductSizes,
    left_by_terms: u32,
    right_by_terms: u32,
    #[define(E)] _dtype: ElemType,
) {
    let (tile, zero) = (TILE as u32, E::from_int(0));
    let (tiles_down, tiles_across) = ((sizes.rows - 1) / tile + 1, (sizes.columns - 1) / tile + 1);
    let cube = CUBE_POS as u32;
    let (top, edge) = (cube / tiles_across % tiles_down * tile, cube % tiles_across * tile);
    let slice = cube / tiles_across / tiles_down;
    let (part, matrix) = (slice / sizes.batch, locate(&axes.batch, slice % sizes.batch));
    // A cube past the end has no terms.
    let first = min(part, sizes.parts) * sizes.each;
    let end = min(first + sizes.each, sizes.terms);

    let mut left_tile = Shared::<[E]>::new_aligned_slice(DEPTH * PITCH, 32usize);
    let mut right_tile = Shared::<[E]>::new_aligned_slice(DEPTH * PITCH, 32usize);
    let mut sums = Array::<E>::new(SQUARE * SQUARE);
    #[unroll]
    for place in 0..SQUARE * SQUARE {
        sums[place] = zero;
    }
    let (own_row, own_column) = (UNIT_POS as usize / SIDE * SQUARE, UNIT_POS as usize % SIDE * SQUARE);
    let mut done = first;
    while done < end {
        // Lines past the edge repeat the last, and their sums are never written.
        #[unroll]
        for turn in 0..TILE * DEPTH / TILE_THREADS {
            let (term, line) = copied(left_by_terms, turn);
            let offset = locate(&axes.rows, min(top + line, sizes.rows - 1)).left
                + locate(&axes.terms, min(done + term, end - 1)).left;
            let entry = left[(axes.start.left + matrix.left + offset) as usize];
            left_tile[term as usize * PITCH + line as usize] = select(done + term < end, entry, zero);

            let (term, line) = copied(right_by_terms, turn);
            let offset = locate(&axes.columns, min(edge + line, sizes.columns - 1)).right
                + locate(&axes.terms, min(done + term, end - 1)).right;
            let entry = right[(axes.start.right + matrix.right + offset) as usize];
            right_tile[term as usize * PITCH + line as usize] = select(done + term < end, entry, zero);
        }
        sync_cube();
        for term in 0..DEPTH {
            #[unroll]
            for i in 0..SQUARE {
                #[unroll]
                for j in 0..SQUARE {
                    let (a, b) =
                        (left_tile[term * PITCH + own_row + i], right_tile[term * PITCH + own_column + j]);
                    sums[i * SQUARE + j] = fma(a, b, sums[i * SQUARE + j]);
                }
            }
        }
        sync_cube();
        done += DEPTH as u32;
    }

    let start = part * sizes.batch * sizes.rows * sizes.columns + matrix.output;
    let mut spoiled = 0u32;
    #[unroll]
    for place in 0..SQUARE * SQUARE {
        let (row, column) =
            (top + (own_row + place / SQUARE) as u32, edge + (own_column + place % SQUARE) as u32);
        if first < end && row < sizes.rows && column < sizes.columns {
            output
                [(start + locate(&axes.rows, row).output + locate(&axes.columns, column).output) as usize] =
                sums[place];
            spoiled |= select(is_nan::<E>(sums[place]), comptime!(1u32 << place), 0u32);
        }
    }
    // Only a NaN can have come from 0 · ∞. Such a sum is taken again, term by term.
    let mut place = 0u32;
    while spoiled >> place != 0 {
        if (spoiled >> place) & 1 == 1 {
            let (row, column) = (
                top + own_row as u32 + place / SQUARE as u32,
                edge + own_column as u32 + place % SQUARE as u32,
            );
            multiply_one::<E>(left, right, output, &axes, &sizes, slice, row, column);
        }
        place += 1;
    }
}

/// The total of the parts of the output with this number, among `outputs`.
#[cube]
pub fn total<E: Float>(partials: &[E], number: u32, outputs: u32, parts: u32) -> E {
    let mut sum = E::from_int(0);
    for part in 0..parts {
        sum += partials[(part * outputs + number) as usize];
    }
    sum
}

#[cube(launch_unchecked)]
fn add_parts<E: Float>(
    partials: &[E],
    output: &mut [E],
    places: Sequence<Span>,
    outputs: u32,
    parts: u32,
    #[define(E)] _dtype: ElemType,
) {
    let number = ABSOLUTE_POS as u32;
    if number < outputs {
        output[locate(&places, number).output as usize] = total::<E>(partials, number, outputs, parts);
    }
}
