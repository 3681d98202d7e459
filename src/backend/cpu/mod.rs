//! Runs a program over cache-sized blocks: one vector loop per step, and blocks spread over threads.

mod fold;
mod input;
mod machine;
mod memory;
mod output;
mod packing;
mod prefetch;
mod steps;
mod tensors;
mod vector;

use super::{Launch, geometry::Geometry, hoist};
use crate::program::Precision;
use burn::tensor::TensorData;
use input::View;
use machine::{BLOCK, Machine};
use output::Output;
use rayon::prelude::*;
use vector::Scalar;

/// With fewer elements, a second launch costs more than the work that it could save.
const HOIST_FROM: usize = 1024;
/// Shorter runs of kept elements are gathered into rows, where a fold is faster.
const LEAST_INNER: usize = 32;

fn run(launch: &Launch, views: &[View]) -> Vec<TensorData> {
    let strided: Vec<_> = views.iter().map(|view| view.strided).collect();
    if launch.elements() >= HOIST_FROM
        && let Some((prelude, rest)) = hoist::plan(launch, &strided)
    {
        let hoisted = run(&prelude, views);
        return run(&rest, &Vec::from_iter(views.iter().copied().chain(hoisted.iter().map(View::of_data))));
    }
    let geometry = Geometry::new(launch, &strided, LEAST_INNER);
    let shape = launch.output_shape();
    let outputs: Vec<_> = launch.outputs.iter().map(|dtype| Output::new(*dtype, &shape)).collect();
    let job = Job { launch, geometry: &geometry, views, outputs: &outputs };
    match launch.program.listing.precision {
        Precision::Single => job.run::<f32>(),
        Precision::Double => job.run::<f64>(),
    }
    // SAFETY: the job has written every element of every output.
    outputs.into_iter().map(|output| unsafe { output.into_data(&shape) }).collect()
}

#[derive(Clone, Copy)]
struct Job<'a> {
    launch: &'a Launch,
    geometry: &'a Geometry,
    views: &'a [View<'a>],
    outputs: &'a [Output],
}

impl Job<'_> {
    fn run<F: Scalar>(self) {
        match self.launch.fold {
            Some((combine, _)) => fold::run::<F>(self, combine),
            None => self.map::<F>(),
        }
    }

    fn map<F: Scalar>(self) {
        let (elements, task) = (self.launch.elements(), self.task_size());
        for_each(elements.div_ceil(task), |index| {
            let mut machine = Machine::<F>::new(self);
            let end = elements.min((index + 1) * task);
            for start in (index * task..end).step_by(BLOCK) {
                // SAFETY: the tasks' ranges are disjoint, and within the outputs.
                unsafe { machine.run_into(start, BLOCK.min(end - start), self.outputs) };
            }
        });
    }

    /// Enough elements to repay waking a thread. It does not depend on the number of threads, so
    /// neither does the rounding of a sum.
    fn task_size(self) -> usize {
        const STEPS_PER_TASK: usize = 1 << 20;
        (STEPS_PER_TASK / (self.launch.program.size + 32)).max(4 * BLOCK).next_multiple_of(BLOCK)
    }
}

/// A lone task stays on the calling thread.
fn for_each(tasks: usize, task: impl Fn(usize) + Send + Sync) {
    if tasks == 1 { task(0) } else { (0..tasks).into_par_iter().for_each(task) }
}
