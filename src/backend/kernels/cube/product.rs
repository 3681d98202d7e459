//! A matrix product, with a thread for each element of the output. A long sum with few outputs, such as a
//! shared matrix's gradient, is cut into parts that a further product adds up.

use super::{Axes, Axis, MatrixPlan, Span, allocate, chain, grid, locate, spans};
use crate::backend::MAX_ELEMENTS;
use burn::backend::{cubecl::dtype_to_storage_type, ops::FloatTensorOps};
use burn_cubecl::{CubeBackend, tensor::CubeTensor};
use cubecl::prelude::*;

/// Sums are cut until there are this many threads, within the bounds on the terms of one.
const THREADS: usize = 1 << 20;
const LEAST_TERMS: usize = 64;
const MOST_TERMS: usize = 1 << 14;

pub fn run(plan: &MatrixPlan, [left, right, output]: [&CubeTensor; 3]) {
    let (outputs, terms) =
        (plan.batch.count() * plan.rows.count() * plan.columns.count(), plan.terms.count());
    let each = terms.div_ceil(THREADS.div_ceil(outputs)).clamp(LEAST_TERMS, MOST_TERMS);
    let parts = terms.div_ceil(each);
    let threads = outputs.saturating_mul(parts);
    assert!(
        threads <= MAX_ELEMENTS,
        "a product of {outputs} sums of {terms} terms is too large for a kernel"
    );
    let partials = if parts == 1 { output.clone() } else { allocate(output, vec![threads]) };
    let (cube_count, cube_dim) = grid(output, threads);
    // SAFETY: see the parent module.
    unsafe {
        multiply::launch_unchecked(
            &output.client,
            cube_count,
            cube_dim,
            left.clone().into_buffer_arg(),
            right.clone().into_buffer_arg(),
            partials.clone().into_buffer_arg(),
            spans(&[&plan.batch, &plan.rows, &plan.columns], 3),
            spans(&[&plan.terms], 1),
            ProductSizesLaunch::new(threads as u32, outputs as u32, terms as u32, each as u32),
            dtype_to_storage_type(output.dtype),
        );
    }
    if parts > 1 {
        let total = MatrixPlan {
            terms: Axes(vec![Axis { size: parts, strides: [0, outputs as isize, 0] }]),
            columns: Axes(vec![Axis { size: outputs, strides: [0, 1, 1] }]),
            ..MatrixPlan::default()
        };
        let one = CubeBackend::float_ones([1].into(), &output.device, output.dtype.into());
        run(&total, [&one, &partials, output]);
    }
}

#[derive(CubeLaunch, CubeType)]
struct ProductSizes {
    threads: u32,
    outputs: u32,
    terms: u32,
    /// The terms of one thread.
    each: u32,
}

#[cube(launch_unchecked)]
fn multiply<E: Float>(
    left: &[E],
    right: &[E],
    partials: &mut [E],
    outputs: Sequence<Span>,
    terms: Sequence<Span>,
    counts: ProductSizes,
    #[define(E)] _dtype: ElemType,
) {
    let thread = ABSOLUTE_POS as u32;
    if thread >= counts.threads {
        terminate!();
    }
    let place = locate(&outputs, thread % counts.outputs);
    let part = thread / counts.outputs;
    let first = part * counts.each;
    let end = first + counts.each;
    let mut sum = E::from_int(0);
    for number in first..select(end < counts.terms, end, counts.terms) {
        let term = locate(&terms, number);
        sum +=
            chain::<E>(left[(place.left + term.left) as usize], right[(place.right + term.right) as usize]);
    }
    partials[(part * counts.outputs + place.output) as usize] = sum;
}
