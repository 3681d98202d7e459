//! The left-looking blocked factorization. For each block of columns, one launch subtracts the columns
//! before it, one factorizes its diagonal square, and one solves for the rows below.
//!
//! A bad pivot becomes NaN, which reaches every later pivot. So the last one tells whether a matrix failed.

use super::{MatrixPlan, Span, grid, locate, spans};
use burn::backend::cubecl::dtype_to_storage_type;
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;
use std::ops::Range;

const BLOCK: usize = 16;

/// `count` threads, each of which takes `each` rows or columns, from `first` on.
#[derive(CubeLaunch, CubeType)]
struct ThreadShare {
    first: u32,
    count: u32,
    each: u32,
}

/// Subtracts the columns in `from..until`. An element in one of those columns is then complete.
#[derive(CubeLaunch, CubeType)]
struct CholeskyPass {
    threads: u32,
    size: u32,
    down: u32,
    across: u32,
    from: u32,
    until: u32,
    /// The bits of these as an `f32`, since WGSL has no literal for them.
    nan: u32,
    infinity: u32,
}

pub fn run(plan: &MatrixPlan, input: &CubeTensor, output: &CubeTensor) {
    let (matrices, size) = (plan.batch.count(), plan.rows.count());
    let (client, dtype) = (&output.client, dtype_to_storage_type(output.dtype));
    let [nan, infinity] = [f32::NAN, f32::INFINITY].map(f32::to_bits);
    // Each of `rows` and `columns` is a range, and how much of it one thread takes.
    let launch = |rows: (Range<usize>, usize), columns: (Range<usize>, usize), terms: Range<usize>| {
        let threads = matrices * (rows.0.len() / rows.1) * (columns.0.len() / columns.1);
        if threads == 0 || terms.is_empty() {
            return;
        }
        let [rows, columns] = [rows, columns].map(|(range, each)| {
            ThreadShareLaunch::new(range.start as u32, (range.len() / each) as u32, each as u32)
        });
        let pass = CholeskyPassLaunch::new(
            threads as u32,
            size as u32,
            plan.rows.strides()[0] as u32,
            plan.terms.strides()[0] as u32,
            terms.start as u32,
            terms.end as u32,
            nan,
            infinity,
        );
        let (cubes, dim) = grid(output, threads);
        let [input, lower] = [input, output].map(|tensor| tensor.clone().into_buffer_arg());
        let batch = spans(&[&plan.batch], 1);
        // SAFETY: see the parent module.
        unsafe {
            eliminate::launch_unchecked(client, cubes, dim, input, lower, batch, rows, columns, pass, dtype);
        }
    };
    for first in (0..size).step_by(BLOCK) {
        let block = first..size.min(first + BLOCK);
        let whole = (block.clone(), block.len());
        launch((first..size, 1), (block.clone(), 1), 0..first);
        launch(whole.clone(), whole.clone(), block.clone());
        launch((block.end..size, 1), whole, block);
    }
    let threads = matrices * size * size;
    let ((cubes, dim), lower) = (grid(output, threads), output.clone().into_buffer_arg());
    // SAFETY: the output is dense, with an element for each thread.
    unsafe {
        complete::launch_unchecked(client, cubes, dim, lower, threads as u32, size as u32, infinity, dtype)
    };
}

#[cube(launch_unchecked)]
fn eliminate<E: Float>(
    input: &[E],
    lower: &mut [E],
    batch: Sequence<Span>,
    rows: ThreadShare,
    columns: ThreadShare,
    pass: CholeskyPass,
    #[define(E)] _dtype: ElemType,
) {
    let thread = ABSOLUTE_POS as u32;
    if thread >= pass.threads {
        terminate!();
    }
    let place = locate(&batch, thread / columns.count / rows.count);
    let top = rows.first + thread / columns.count % rows.count;
    let first = columns.first + thread % columns.count;
    let end = first + columns.each;
    for i in top..top + rows.each {
        let row = place.output + i * pass.size;
        for j in first..select(i < end, i + 1, end) {
            let pivot_row = place.output + j * pass.size;
            let mut known = E::from_int(0);
            for term in pass.from..select(j < pass.until, j, pass.until) {
                known += lower[(row + term) as usize] * lower[(pivot_row + term) as usize];
            }
            let mut rest = input[(place.left + i * pass.down + j * pass.across) as usize];
            if pass.from == 0 {
                rest +=
                    (input[(place.left + j * pass.down + i * pass.across) as usize] - rest) * E::new(0.5f32);
            } else {
                rest = lower[(row + j) as usize];
            }
            rest -= known;
            if j < pass.until {
                if i == j {
                    let usable =
                        rest > E::from_int(0) && rest < E::cast_from(f32::reinterpret(pass.infinity));
                    rest = select(usable, rest.sqrt(), E::cast_from(f32::reinterpret(pass.nan)));
                } else {
                    rest /= lower[(pivot_row + j) as usize];
                }
            }
            lower[(row + j) as usize] = rest;
        }
    }
}

/// Clears the upper triangle, or spreads a failed matrix's last pivot over all of it.
#[cube(launch_unchecked)]
fn complete<E: Float>(
    lower: &mut [E],
    threads: u32,
    size: u32,
    infinity: u32,
    #[define(E)] _dtype: ElemType,
) {
    let thread = ABSOLUTE_POS as u32;
    if thread >= threads {
        terminate!();
    }
    let place = thread % (size * size);
    let last = thread - place + size * size - 1;
    let pivot = lower[last as usize];
    if thread != last {
        // By its bits, since a compiler with fast math folds `is_nan` to false.
        if u32::reinterpret(f32::cast_from(pivot)) & 0x7fff_ffff > infinity {
            lower[thread as usize] = pivot;
        } else if place % size > place / size {
            lower[thread as usize] = E::from_int(0);
        }
    }
}
