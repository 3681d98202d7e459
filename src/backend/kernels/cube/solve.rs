//! Forward substitution by blocks of rows. For each, a product takes out the rows that are solved, and one launch solves
//! within it in shared memory, a thread to a column. A small matrix is one block, and so one launch.

use super::{Axes, Axis, KernelOffsets, MatrixPlan, Span, chain, cubes, locate, product, spans, words};
use burn::backend::cubecl::dtype_to_storage_type;
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

const BLOCK: usize = 32;
/// The threads of a cube.
const COLUMNS: usize = 64;
/// Between columns in shared memory, so that a row lies in different banks.
const PITCH: usize = BLOCK + 1;

#[derive(CubeLaunch, CubeType)]
struct SolveBlock {
    /// Of its diagonal square, and of its rows in the right side and the output.
    start: KernelOffsets,
    down: KernelOffsets,
    across: u32,
    rows: u32,
    /// Those of one matrix, and those of the whole batch.
    columns: u32,
    all_columns: u32,
    parts: u32,
    keeps_zeros: u32,
}

pub fn run(plan: &MatrixPlan, [left, right, output]: [&CubeTensor; 3], keeps_zeros: bool) {
    let (size, all_columns) = (plan.rows.count(), plan.batch.count() * plan.columns.count());
    let (down, across) = (plan.rows.strides(), plan.terms.strides()[0]);
    for first in (0..size).step_by(BLOCK) {
        let rows = BLOCK.min(size - first);
        let known = match first {
            0 => product::Partials { tensor: left.clone(), parts: 0 },
            _ => product::partials(&solved_rows(plan, first, rows), [left, output]),
        };
        let diagonal = [down[0] + across, down[1], down[2]];
        let block = SolveBlockLaunch::new(
            words(std::array::from_fn(|i| plan.start[i] + first as isize * diagonal[i])),
            words(down),
            across as u32,
            rows as u32,
            plan.columns.count() as u32,
            all_columns as u32,
            known.parts as u32,
            keeps_zeros.into(),
        );
        let ((count, dim), columns) =
            (cubes(output, all_columns.div_ceil(COLUMNS), COLUMNS), spans(&[&plan.batch, &plan.columns], 3));
        let (client, dtype) = (&output.client, dtype_to_storage_type(output.dtype));
        let [left, right, known, output] =
            [left, right, &known.tensor, output].map(|tensor| tensor.clone().into_buffer_arg());
        // SAFETY: see the parent module.
        unsafe {
            substitute::launch_unchecked(
                client, count, dim, left, right, known, output, columns, block, dtype,
            )
        };
    }
}

/// The block's rows of the matrix, times the rows of the output that come before it.
fn solved_rows(plan: &MatrixPlan, first: usize, rows: usize) -> MatrixPlan {
    let (down, across) = (plan.rows.strides(), plan.terms.strides()[0]);
    let in_output = |axis: &Axis| Axis { strides: [axis.strides[0], axis.strides[2], 0], ..*axis };
    let [batch, columns] =
        [&plan.batch, &plan.columns].map(|axes| Axes(axes.0.iter().map(in_output).collect()));
    MatrixPlan {
        start: [plan.start[0] + first as isize * down[0], plan.start[2], 0],
        batch,
        rows: Axes(vec![Axis { size: rows, strides: [down[0], 0, 0] }]),
        terms: Axes(vec![Axis { size: first, strides: [across, down[2], 0] }]),
        columns,
    }
}

#[cube(launch_unchecked)]
fn substitute<E: Float>(
    left: &[E],
    right: &[E],
    known: &[E],
    output: &mut [E],
    columns: Sequence<Span>,
    block: SolveBlock,
    #[define(E)] _dtype: ElemType,
) {
    let column = ABSOLUTE_POS as u32;
    if column >= block.all_columns {
        terminate!();
    }
    let (place, own) = (locate(&columns, column), UNIT_POS * PITCH as u32);
    let number = column / block.columns * block.rows * block.columns + column % block.columns;
    // No load here waits for another, as it would within the substitution.
    let mut tile = Shared::<[E]>::new_slice(COLUMNS * PITCH);
    for i in 0..block.rows {
        let earlier = product::total::<E>(
            known,
            number + i * block.columns,
            block.rows * block.all_columns,
            block.parts,
        );
        tile[(own + i) as usize] =
            right[(block.start.right + place.right + i * block.down.right) as usize] - earlier;
    }
    for i in 0..block.rows {
        let row = block.start.left + place.left + i * block.down.left;
        let mut sum = E::from_int(0);
        for j in 0..i {
            sum += chain::<E>(left[(row + j * block.across) as usize], tile[(own + j) as usize]);
        }
        let rest = tile[(own + i) as usize] - sum;
        let stays = block.keeps_zeros == 1 && rest == E::from_int(0);
        let solved = select(stays, rest, rest / left[(row + i * block.across) as usize]);
        tile[(own + i) as usize] = solved;
        output[(block.start.output + place.output + i * block.down.output) as usize] = solved;
    }
}
