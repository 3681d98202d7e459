//! The left-looking blocked factorization. For each block of columns, a product takes out the columns before it, and one
//! launch factorizes it in shared memory, a thread to a row. A small matrix is one block, and so one launch.
//!
//! A bad pivot becomes NaN, which reaches every later pivot. So the last one tells whether a matrix failed.

use super::{Axes, Axis, MatrixPlan, Span, cubes, grid, is_nan, locate, product, spans};
use burn::backend::cubecl::dtype_to_storage_type;
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

const BLOCK: usize = 32;
/// The threads of a cube, which hold the rows of several small matrices, or a block's diagonal square and some below it.
const ROWS: usize = 64;
/// Between rows in shared memory, so that a column lies in different banks.
const PITCH: usize = BLOCK + 1;

/// The columns from `first` on, and the rows from there down. A *panel* is their diagonal square with some of the rows
/// below it, `height` in all. Each panel factorizes the square for itself, so that none waits for another.
#[derive(CubeLaunch, CubeType)]
struct CholeskyBlock {
    matrices: u32,
    size: u32,
    down: u32,
    across: u32,
    first: u32,
    width: u32,
    height: u32,
    panels: u32,
    parts: u32,
    /// The bits of these as an `f32`, since WGSL has no literal for them.
    nan: u32,
    infinity: u32,
}

pub fn run(plan: &MatrixPlan, input: &CubeTensor, output: &CubeTensor) {
    let (matrices, size) = (plan.batch.count(), plan.rows.count());
    let (client, dtype) = (&output.client, dtype_to_storage_type(output.dtype));
    for first in (0..size).step_by(BLOCK) {
        let width = BLOCK.min(size - first);
        let height = ROWS.min(size - first);
        let panels = (size - first - width).div_ceil(ROWS - BLOCK).max(1);
        let known = match first {
            0 => product::Partials { tensor: input.clone(), parts: 0 },
            _ => product::partials(&earlier_columns(matrices, size, first, width), [output, output]),
        };
        let [down, across] = [&plan.rows, &plan.terms].map(|axes| axes.strides()[0] as u32);
        let block = CholeskyBlockLaunch::new(
            matrices as u32,
            size as u32,
            down,
            across,
            first as u32,
            width as u32,
            height as u32,
            panels as u32,
            known.parts as u32,
            f32::NAN.to_bits(),
            f32::INFINITY.to_bits(),
        );
        let (count, dim) = cubes(output, (matrices * panels).div_ceil(ROWS / height), ROWS);
        let [input, known, lower] =
            [input, &known.tensor, output].map(|tensor| tensor.clone().into_buffer_arg());
        // SAFETY: see the parent module.
        unsafe {
            eliminate::launch_unchecked(
                client,
                count,
                dim,
                input,
                known,
                lower,
                spans(&[&plan.batch], 1),
                block,
                dtype,
            )
        };
    }
    if size > BLOCK {
        let threads = matrices * size * size;
        let ((count, dim), lower) = (grid(output, threads), output.clone().into_buffer_arg());
        // SAFETY: the output is dense, with an element for each thread.
        unsafe { complete::launch_unchecked(client, count, dim, lower, threads as u32, size as u32, dtype) };
    }
}

/// The rows from `first` down, times the transpose of the block's own rows, within the columns before the block.
fn earlier_columns(matrices: usize, size: usize, first: usize, width: usize) -> MatrixPlan {
    let (axis, row) = (|size, strides| Axes(vec![Axis { size, strides }]), size as isize);
    MatrixPlan {
        start: [first as isize * row; 3],
        batch: axis(matrices, [row * row; 3]),
        rows: axis(size - first, [row, 0, 0]),
        terms: axis(first, [1, 1, 0]),
        columns: axis(width, [0, row, 0]),
    }
}

#[cube(launch_unchecked)]
fn eliminate<E: Float>(
    input: &[E],
    known: &[E],
    lower: &mut [E],
    batch: Sequence<Span>,
    block: CholeskyBlock,
    #[define(E)] _dtype: ElemType,
) {
    let (together, pitch) = (ROWS as u32 / block.height, PITCH as u32);
    let (slot, own) = (UNIT_POS / block.height, UNIT_POS % block.height);
    let job = CUBE_POS as u32 * together + slot;
    let (matrix, panel) = (job / block.panels, job % block.panels);
    let is_active = slot < together && matrix < block.matrices;
    let place = locate(&batch, matrix);
    // Rows are counted from the top of the block. Those below the square are this much further down.
    let (rows, skipped) = (block.size - block.first, panel * (block.height - block.width));
    let entries = select(is_active, min(block.height, rows - skipped) * block.width, 0u32);
    let top = (UNIT_POS - own) * pitch;

    let mut tile = Shared::<[E]>::new_slice(ROWS * PITCH);
    let mut pivots = Shared::<[E]>::new_slice(ROWS);
    for entry in range_stepped(own, entries, block.height) {
        let (line, column) = (entry / block.width, entry % block.width);
        let row = select(line < block.width, line, line + skipped);
        let (i, j) = (block.first + row, block.first + column);
        let value = input[(place.left + i * block.down + j * block.across) as usize];
        let mirrored = input[(place.left + j * block.down + i * block.across) as usize];
        let number = (matrix * rows + row) * block.width + column;
        let earlier = product::total::<E>(known, number, block.matrices * rows * block.width, block.parts);
        tile[(top + line * pitch + column) as usize] = value + (mirrored - value) * E::new(0.5f32) - earlier;
    }
    sync_cube();

    let has_row = own * block.width < entries;
    for column in 0..block.width {
        let mut rest = E::from_int(0);
        if has_row && own >= column {
            for term in 0..column {
                rest +=
                    tile[(UNIT_POS * pitch + term) as usize] * tile[(top + column * pitch + term) as usize];
            }
            rest = tile[(UNIT_POS * pitch + column) as usize] - rest;
            if own == column {
                let is_usable =
                    rest > E::from_int(0) && rest < E::cast_from(f32::reinterpret(block.infinity));
                pivots[slot as usize] =
                    select(is_usable, rest.sqrt(), E::cast_from(f32::reinterpret(block.nan)));
            }
        }
        sync_cube();
        if has_row {
            let pivot = pivots[slot as usize];
            let below = select(own > column, rest / pivot, E::from_int(0));
            tile[(UNIT_POS * pitch + column) as usize] = select(own == column, pivot, below);
        }
        sync_cube();
    }

    for entry in range_stepped(own, entries, block.height) {
        let (line, column) = (entry / block.width, entry % block.width);
        if line >= block.width || panel == 0 {
            let row = block.first + select(line < block.width, line, line + skipped);
            let (value, last) = (tile[(top + line * pitch + column) as usize], pivots[slot as usize]);
            lower[(place.output + row * block.size + block.first + column) as usize] =
                select(is_nan::<E>(last), last, value);
        }
    }
}

/// Clears the upper triangle, or spreads a failed matrix's last pivot over all of it.
#[cube(launch_unchecked)]
fn complete<E: Float>(lower: &mut [E], threads: u32, size: u32, #[define(E)] _dtype: ElemType) {
    let thread = ABSOLUTE_POS as u32;
    if thread >= threads {
        terminate!();
    }
    let place = thread % (size * size);
    let last = thread - place + size * size - 1;
    let pivot = lower[last as usize];
    if thread != last {
        if is_nan::<E>(pivot) {
            lower[thread as usize] = pivot;
        } else if place % size > place / size {
            lower[thread as usize] = E::from_int(0);
        }
    }
}
