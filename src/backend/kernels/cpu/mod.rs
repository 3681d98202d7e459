//! The kernels on the CPU, with the batch and the parts of each matrix spread over threads.
//!
//! The crate `gemm` does the multiplications, on one thread at a time. No result depends on the number of threads.

mod cholesky;
mod panel;
mod product;
mod solve;
mod view;

use super::{
    Kernel, Operation,
    plan::{Axes, Axis, MatrixPlan, Offsets},
};
use crate::backend::cpu::{Lend, Output, Scalar, for_each};
use burn::tensor::{DType, TensorData};
use fearless_simd::{Level, Simd, dispatch};
use num_traits::Float;
use panel::Panel;
use std::ops::Range;
use view::MatrixView;

/// Enough multiplications to repay waking a thread.
const WORK_PER_TASK: usize = 1 << 19;

pub fn run(kernel: &Kernel, inputs: &[impl Lend]) -> TensorData {
    if inputs[0].dtype() == DType::F64 {
        run_as::<f64>(kernel, inputs)
    } else {
        run_as::<f32>(kernel, inputs)
    }
}

fn run_as<F: Scalar + Float>(kernel: &Kernel, inputs: &[impl Lend]) -> TensorData {
    let plan = MatrixPlan::new(kernel, &Vec::from_iter(inputs.iter().map(|x| (x.shape(), x.view().strided))));
    let output = Output::new(F::DTYPE, &kernel.shape);
    let [left, right] = [0, inputs.len() - 1].map(|i| inputs[i].view().first::<F>());
    let job = MatrixJob::new(plan, [left, right, output.in_place::<F>(0).expect("made in this type")]);
    dispatch!(Level::new(), simd => job.run(simd, kernel));
    // SAFETY: each kernel writes every element of its output.
    unsafe { output.into_data(&kernel.shape) }
}

/// A plan with one axis each of rows, terms and columns, and the tensors that it was made for.
struct MatrixJob<F> {
    /// The left input, the right input and the output.
    tensors: [*const F; 3],
    start: Offsets,
    batch: Axes,
    /// The other axes that a product sums over.
    summed: Axes,
    rows: Axis,
    terms: Axis,
    columns: Axis,
}

// SAFETY: the inputs are only read, and a view asks that threads write to different elements.
unsafe impl<F: Sync> Sync for MatrixJob<F> {}

impl<F: Scalar + Float> MatrixJob<F> {
    fn new(
        MatrixPlan { start, mut batch, rows, terms, columns }: MatrixPlan,
        tensors: [*const F; 3],
    ) -> Self {
        let mut summed = Axes::default();
        let (rows, columns) = (longest(rows, &mut batch), longest(columns, &mut batch));
        Self { tensors, start, batch, rows, terms: longest(terms, &mut summed), summed, columns }
    }

    fn run<S: Simd>(&self, simd: S, kernel: &Kernel) {
        // A panel is four vectors wide if there are enough columns to fill most of it.
        let is_wide = |axis: Axis| axis.size > 3 * Panel::<S, F, 1>::WIDTH;
        match kernel.operation {
            Operation::Cholesky if is_wide(self.rows) => cholesky::run::<S, F, 4>(simd, self),
            Operation::Cholesky => cholesky::run::<S, F, 1>(simd, self),
            Operation::Solve { keeps_zeros, .. } if is_wide(self.columns) => {
                solve::run::<S, F, 4>(simd, self, keeps_zeros)
            }
            Operation::Solve { keeps_zeros, .. } => solve::run::<S, F, 1>(simd, self, keeps_zeros),
            Operation::Product => product::run(self, kernel),
        }
    }

    /// Of the left input, the right input or the output, in the batch entry that lies at `start`.
    #[inline(always)]
    fn matrix(&self, tensor: usize, start: Offsets, down: Axis, across: Axis) -> MatrixView<F> {
        let first = self.tensors[tensor].wrapping_offset(start[tensor]);
        MatrixView::new(first, [down.size, across.size], [down.strides[tensor], across.strides[tensor]])
    }
}

/// The longest of the axes. The others go to `rest`.
fn longest(Axes(mut axes): Axes, rest: &mut Axes) -> Axis {
    let longest = (0..axes.len()).max_by_key(|axis| axes[*axis].size).map(|axis| axes.remove(axis));
    rest.0.extend(axes);
    longest.unwrap_or(Axis { size: 1, strides: [0; 3] })
}

/// The one with this number, of the parts of `size` into which `0..end` is cut.
#[inline(always)]
fn part(number: usize, size: usize, end: usize) -> Range<usize> {
    number * size..end.min((number + 1) * size)
}

/// Cuts `units`, of `work` each, into tasks.
fn in_tasks(units: usize, work: usize, task: impl Fn(Range<usize>) + Send + Sync) {
    let size = (WORK_PER_TASK / work.saturating_add(64)).max(1);
    for_each(units.div_ceil(size), |index| task(part(index, size, units)));
}
