//! Forward substitution by blocks of rows. One launch takes the solved rows out of a block, with a thread
//! for each element. The next solves within the block, with a thread for each column.

use super::{KernelOffsets, MatrixPlan, Span, chain, grid, locate, spans, words};
use burn::backend::cubecl::dtype_to_storage_type;
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

const BLOCK: usize = 32;

/// Each thread takes `rows` rows of one column, and subtracts the terms in `from..until`. A row below
/// `until` is then complete.
#[derive(CubeLaunch, CubeType)]
struct SolvePass {
    threads: u32,
    columns: u32,
    first: u32,
    rows: u32,
    from: u32,
    until: u32,
    keeps_zeros: u32,
}

pub fn run(plan: &MatrixPlan, [left, right, output]: [&CubeTensor; 3], keeps_zeros: bool) {
    let (size, columns) = (plan.rows.count(), plan.batch.count() * plan.columns.count());
    let launch = |threads: usize, first: usize, rows: usize, from: usize, until: usize| {
        let (cube_count, cube_dim) = grid(output, threads);
        let [threads, columns, first, rows, from, until] =
            [threads, columns, first, rows, from, until].map(|number| number as u32);
        // SAFETY: see the parent module.
        unsafe {
            substitute::launch_unchecked(
                &output.client,
                cube_count,
                cube_dim,
                left.clone().into_buffer_arg(),
                right.clone().into_buffer_arg(),
                output.clone().into_buffer_arg(),
                spans(&[&plan.batch, &plan.columns], 3),
                words(plan.start),
                words(plan.rows.strides()),
                plan.terms.strides()[0] as u32,
                SolvePassLaunch::new(threads, columns, first, rows, from, until, keeps_zeros.into()),
                dtype_to_storage_type(output.dtype),
            );
        }
    };
    for first in (0..size).step_by(BLOCK) {
        let rows = BLOCK.min(size - first);
        if first > 0 {
            launch(rows * columns, first, 1, 0, first);
        }
        launch(columns, first, rows, first, first + rows);
    }
}

#[cube(launch_unchecked)]
fn substitute<E: Float>(
    left: &[E],
    right: &[E],
    output: &mut [E],
    columns: Sequence<Span>,
    start: KernelOffsets,
    down: KernelOffsets,
    across: u32,
    pass: SolvePass,
    #[define(E)] _dtype: ElemType,
) {
    let thread = ABSOLUTE_POS as u32;
    if thread >= pass.threads {
        terminate!();
    }
    let place = locate(&columns, thread % pass.columns);
    let first = pass.first + thread / pass.columns;
    let column = start.output + place.output;
    for i in first..first + pass.rows {
        let row = start.left + place.left + i * down.left;
        let own = (column + i * down.output) as usize;
        let mut known = E::from_int(0);
        for j in pass.from..select(i < pass.until, i, pass.until) {
            known +=
                chain::<E>(left[(row + j * across) as usize], output[(column + j * down.output) as usize]);
        }
        let mut rest = right[(start.right + place.right + i * down.right) as usize];
        if pass.from > 0 {
            rest = output[own];
        }
        rest -= known;
        if i < pass.until {
            let stays = pass.keeps_zeros == 1 && rest == E::from_int(0);
            rest = select(stays, rest, rest / left[(row + i * across) as usize]);
        }
        output[own] = rest;
    }
}
