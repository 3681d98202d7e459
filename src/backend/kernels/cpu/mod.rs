//! The kernels on the CPU, with the batch and the panels spread over threads.
//!
//! Each works on a *panel*: `W` columns copied side by side, small enough to stay in cache. The inner
//! loop adds up multiples of a panel's rows in registers. A column's result depends on neither `W`, nor
//! its neighbours, nor the number of threads.

mod cholesky;
mod product;
mod solve;

use super::{
    Kernel, Operation,
    plan::{MatrixPlan, Offsets},
};
use crate::backend::cpu::{Lend, Output, Scalar, for_each};
use burn::tensor::{DType, TensorData};
use num_traits::Float;
use std::ops::Range;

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
    let job = MatrixJob {
        plan: &plan,
        inputs: [0, inputs.len() - 1].map(|i| inputs[i].view().first::<F>()),
        output: output.in_place(0).expect("made in this type"),
    };
    match if kernel.operation == Operation::Cholesky { plan.rows.count() } else { plan.columns.count() } {
        ..=2 => job.run::<1>(kernel.operation),
        3..=24 => job.run::<8>(kernel.operation),
        _ => job.run::<32>(kernel.operation),
    }
    // SAFETY: each kernel writes every element of its output.
    unsafe { output.into_data(&kernel.shape) }
}

/// A plan, and the tensors that it was made for.
#[derive(Clone, Copy)]
struct MatrixJob<'a, F> {
    plan: &'a MatrixPlan,
    inputs: [*const F; 2],
    output: *mut F,
}

// SAFETY: the inputs are only read, and `write` asks that threads write to different elements.
unsafe impl<F: Sync> Sync for MatrixJob<'_, F> {}

impl<F: Scalar + Float> MatrixJob<'_, F> {
    fn run<const W: usize>(&self, operation: Operation) {
        match operation {
            Operation::Cholesky => cholesky::run::<F, W>(self),
            Operation::Solve { keeps_zeros, .. } => solve::run::<F, W>(self, keeps_zeros),
            Operation::Product => product::run::<F, W>(self),
        }
    }

    /// Where each of `width` columns starts, from the `first` on. Spare lanes repeat the last.
    #[inline(always)]
    fn columns<const W: usize>(&self, first: usize, width: usize, start: Offsets) -> [Offsets; W] {
        std::array::from_fn(|lane| self.plan.columns.locate(first + lane.min(width - 1), start))
    }

    /// # Safety
    /// The plan gives this offset for this input.
    #[inline(always)]
    unsafe fn read(&self, input: usize, offset: isize) -> F {
        // SAFETY: the caller's promise.
        unsafe { *self.inputs[input].offset(offset) }
    }

    /// # Safety
    /// The plan gives this offset for the output, and no other thread writes there.
    #[inline(always)]
    unsafe fn write(&self, offset: isize, value: F) {
        // SAFETY: the caller's promise.
        unsafe { self.output.offset(offset).write(value) }
    }
}

/// Cuts `units`, of `work` each, into tasks of at least `least` units.
fn in_tasks(units: usize, work: usize, least: usize, task: impl Fn(Range<usize>) + Send + Sync) {
    let size = (WORK_PER_TASK / work.saturating_add(64)).max(least);
    for_each(units.div_ceil(size), |index| task(index * size..units.min((index + 1) * size)));
}

/// Where a row starts in a lower triangle that is stored row after row.
fn packed(row: usize) -> usize {
    row * (row + 1) / 2
}

/// Σ weightⱼ · panelⱼ, in which a term with a factor of 0 is 0.
#[inline(always)]
fn combine<F: Float, const W: usize>(weights: &[F], panel: &[[F; W]]) -> [F; W] {
    let mut sum = [F::zero(); W];
    for (weight, row) in weights.iter().zip(panel) {
        for (sum, x) in sum.iter_mut().zip(row) {
            *sum = *sum + *weight * *x;
        }
    }
    if has_nan(&sum) { combine_nonzero(weights, panel) } else { sum }
}

/// [`combine`] for two rows of weights at once, which keeps twice as many sums in flight. A factor of 0 gets no
/// special care, so a sum that [`has_nan`] must be taken again.
#[inline(always)]
fn combine_two<F: Float, const W: usize>(
    weights: impl Iterator<Item = [F; 2]>,
    panel: &[[F; W]],
) -> [[F; W]; 2] {
    let (mut first, mut second) = ([F::zero(); W], [F::zero(); W]);
    for ([of_first, of_second], row) in weights.zip(panel) {
        for lane in 0..W {
            first[lane] = first[lane] + of_first * row[lane];
            second[lane] = second[lane] + of_second * row[lane];
        }
    }
    [first, second]
}

#[inline(always)]
fn has_nan<F: Float>(sums: &[F]) -> bool {
    sums.iter().fold(false, |any, x| any | x.is_nan())
}

#[cold]
fn combine_nonzero<F: Float, const W: usize>(weights: &[F], panel: &[[F; W]]) -> [F; W] {
    std::array::from_fn(|lane| {
        let terms =
            weights.iter().zip(panel).filter(|(weight, row)| !weight.is_zero() && !row[lane].is_zero());
        terms.fold(F::zero(), |sum, (weight, row)| sum + *weight * row[lane])
    })
}
