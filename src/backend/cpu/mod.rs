//! Runs a program over cache-sized blocks: one vector loop per step, and blocks spread over threads.

mod fold;
mod input;
#[cfg(target_arch = "x86_64")]
mod jit;
mod machine;
mod memory;
mod output;
mod packing;
mod plan;
mod prefetch;
mod steps;
mod sweep;
mod tensors;
mod threads;
mod transpose;
mod vector;

pub use machine::compiled_runs;
pub(super) use output::Output;
pub(super) use tensors::{Lend, launch};
pub(super) use threads::{collect_each, for_each};
pub(super) use transpose::copy_transposed;
pub(super) use vector::{Mask, Scalar, Vector};

use super::{
    Argument, Launch,
    geometry::{Access, Geometry, Strided, Walk},
    hoist,
};
use crate::program::Precision;
use burn::tensor::{Element, TensorData};
use input::View;
use machine::Machine;
use smallvec::SmallVec;

/// The elements that go through the program together.
const BLOCK: usize = 1024;
/// With fewer elements, a second launch costs more than the work that it could save.
const HOIST_FROM: usize = 1024;
/// Shorter runs of kept elements are gathered into rows, where a fold is faster.
const LEAST_INNER: usize = 32;
/// Unless a fold has at least this many rows, and can read them in place.
const MANY_ROWS: usize = 1024;

fn run(launch: &Launch, views: &[View]) -> Vec<TensorData> {
    match launch.program.listing.precision {
        Precision::Single => run_as::<f32>(launch, views),
        Precision::Double => run_as::<f64>(launch, views),
    }
}

fn run_as<F: Scalar + Element>(launch: &Launch, views: &[View]) -> Vec<TensorData> {
    if let Some(sweep) = launch.sweep {
        return sweep::run::<F>(launch, sweep, views);
    }
    let strided: SmallVec<[_; 4]> = views.iter().map(|view| view.strided).collect();
    if launch.elements() >= HOIST_FROM
        && let Some((prelude, rest)) = hoist::plan(launch, &strided)
    {
        let hoisted = run(&prelude, views);
        return run(&rest, &Vec::from_iter(views.iter().copied().chain(hoisted.iter().map(View::of_data))));
    }
    let mut geometry = geometry(launch, &strided);
    let copies = straighten_inputs::<F>(launch, &mut geometry, views);
    let views = if copies.is_empty() {
        views
    } else {
        &Vec::from_iter(views.iter().copied().chain(copies.iter().map(View::of_data)))
    };
    let shape = launch.output_shape();
    let outputs = Vec::from_iter(launch.outputs.iter().map(|dtype| Output::new(*dtype, &shape)));
    let job = Job { launch, geometry: &geometry, views, outputs: &outputs };
    match launch.fold {
        Some((combine, _)) => fold::run::<F>(job, combine),
        None => job.map::<F>(),
    }
    // SAFETY: the job has written every element of every output.
    outputs.into_iter().map(|output| unsafe { output.into_data(&shape) }).collect()
}

fn geometry(launch: &Launch, strided: &[Strided]) -> Geometry {
    let gathered = Geometry::new(launch, strided, LEAST_INNER);
    let is_dense = |walk: &Walk| walk.access == Access::Dense && matches!(walk.argument, Argument::Tensor(_));
    if gathered.folded < MANY_ROWS || gathered.walks.iter().any(is_dense) {
        return gathered;
    }
    Some(Geometry::new(launch, strided, 2)).filter(|kept| kept.walks.iter().any(is_dense)).unwrap_or(gathered)
}

/// Copies of the transposed inputs, which the walks then read as further tensors. A fold makes none, since
/// it promises to store nothing of its inputs' size.
fn straighten_inputs<F: Scalar>(launch: &Launch, geometry: &mut Geometry, views: &[View]) -> Vec<TensorData> {
    let mut copies = Vec::new();
    let Geometry { sizes, walks, .. } = geometry;
    for walk in walks.iter_mut().filter(|walk| walk.access == Access::Strided && launch.fold.is_none()) {
        if let Some(copy) = transpose::straighten::<F>(sizes, walk, views) {
            (walk.argument, walk.access) = (Argument::Tensor(views.len() + copies.len()), Access::Dense);
            copies.push(copy);
        }
    }
    copies
}

#[derive(Clone, Copy)]
struct Job<'a> {
    launch: &'a Launch,
    geometry: &'a Geometry,
    views: &'a [View<'a>],
    outputs: &'a [Output],
}

impl Job<'_> {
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
