//! Runs a formula on any of CubeCL's runtimes: as one kernel where it can, and else as one for each pass.

mod bindings;
mod definition;
mod emit;
mod instructions;
mod kernel;
mod row_definition;
mod rows;
mod signature;

pub(super) use bindings::strided;

use super::{
    Argument, Launch, MAX_ITERATIONS, Sweep,
    geometry::{Geometry, Strided},
    hoist,
};
use crate::program::{Builder, Precision, Program};
use bindings::Bindings;
use burn::backend::{TensorMetadata, ops::FloatTensorOps};
use burn_cubecl::{
    CubeBackend, CubeDevice,
    kernel::{into_contiguous, untile},
    tensor::CubeTensor,
};
use signature::FOLD_BLOCK;
use std::sync::{Arc, OnceLock};

/// With fewer elements, a second launch costs more than the work that it could save.
const HOIST_FROM: usize = 1 << 16;

pub fn launch(
    mut passes: &[Launch],
    tensors: impl Iterator<Item = CubeTensor>,
    device: &CubeDevice,
) -> Vec<CubeTensor> {
    let mut tensors = Vec::from_iter(tensors.map(|tensor| within_reach(untile(tensor))));
    let given = tensors.len();
    while let [first, ..] = passes {
        let (count, outputs) = match rows::run_together(passes, &tensors, device) {
            Some(together) => together,
            None if first.elements() == 0 => (1, first.of_nothing::<CubeBackend>(device)),
            None => (1, run(first, &tensors, device)),
        };
        tensors.extend(outputs);
        passes = &passes[count..];
    }
    tensors.split_off(given)
}

/// Kernels index with 32 bits, and a small view of a huge buffer may reach further.
pub(super) fn within_reach(tensor: CubeTensor) -> CubeTensor {
    let steps = tensor.meta.shape().iter().zip(tensor.meta.strides().iter());
    let reach: u64 = steps.map(|(size, stride)| size.saturating_sub(1) as u64 * *stride as u64).sum();
    if reach > u32::MAX.into() { into_contiguous(tensor) } else { tensor }
}

fn run(launch: &Launch, tensors: &[CubeTensor], device: &CubeDevice) -> Vec<CubeTensor> {
    if let (Some(_), &[outer, folded, inner]) = (launch.sweep, &launch.shape[..]) {
        let bindings = Bindings::each_apart(launch.live_arguments(), tensors);
        let geometry = Geometry { outer, folded, inner, ..Geometry::new(launch, &bindings.strided, 1) };
        let parts = folded.div_ceil(Sweep::BLOCK);
        return kernel::launch(launch, &geometry, &bindings, parts, launch.written(), Vec::new(), device);
    }
    if launch.elements() >= HOIST_FROM
        && let Some((prelude, rest)) = hoist::plan(launch, &Vec::from_iter(tensors.iter().map(strided)))
    {
        let hoisted = run(&prelude, tensors, device);
        return run(&rest, &Vec::from_iter(tensors.iter().cloned().chain(hoisted)), device);
    }

    // Inputs and outputs share a limited number of bindings: 7 at WebGPU's minimum.
    let limit = device.client().properties().hardware.max_bindings as usize;
    let mut bindings = Bindings::each_apart(launch.live_arguments(), tensors);
    if bindings.buffers.len() >= limit {
        bindings = bindings.packed(limit - launch.outputs.len().min(limit / 2), launch, device);
    }
    let outputs: Vec<usize> = (0..launch.outputs.len()).collect();
    (outputs.chunks(limit - bindings.buffers.len()))
        .flat_map(|chosen| {
            let outputs = chosen.iter().map(|output| launch.outputs[*output]).collect();
            let part = Launch { program: launch.program.select(chosen), outputs, ..launch.clone() };
            run_bound(&part, &bindings, device)
        })
        .collect()
}

/// A fold leaves partial totals, a block of elements each, until one block holds a whole row.
fn run_bound(launch: &Launch, bindings: &Bindings, device: &CubeDevice) -> Vec<CubeTensor> {
    let geometry = Geometry::new(launch, &bindings.strided, 1);
    let block = (FOLD_BLOCK as u64).min(2 * (MAX_ITERATIONS + 1) / (launch.program.iterations + 1));
    let parts = geometry.folded.div_ceil(block as usize);
    if parts == 1 {
        return kernel::launch(launch, &geometry, bindings, parts, launch.written(), Vec::new(), device);
    }

    let shape = [geometry.outer, parts, geometry.inner];
    let written = vec![(shape.to_vec(), launch.working_dtype()); launch.outputs.len()];
    let partials = kernel::launch(launch, &geometry, bindings, parts, written, Vec::new(), device);
    (partials.into_iter().zip(&launch.outputs))
        .map(|(partial, dtype)| {
            let fold = launch.fold.map(|(combine, _)| (combine, 0b010));
            let total = Launch { outputs: vec![*dtype], fold, ..copy_of(launch, &shape) };
            let total = run(&total, &[partial], device).remove(0);
            CubeBackend::float_reshape(total, launch.output_shape().into())
        })
        .collect()
}

/// Copies one tensor of this shape, in the working type of `like`.
fn copy_of(like: &Launch, shape: &[usize]) -> Launch {
    static COPIES: OnceLock<[Arc<Program>; 2]> = OnceLock::new();
    let [single, double] = COPIES.get_or_init(|| {
        [Precision::Single, Precision::Double].map(|precision| {
            let mut builder = Builder::new(precision);
            let input = builder.add_input();
            builder.program(vec![input])
        })
    });
    Launch {
        program: like.program.listing.precision.pick(single, double).clone(),
        shape: shape.to_vec(),
        arguments: vec![Argument::ELEMENT, Argument::Tensor(0)],
        outputs: vec![like.working_dtype()],
        fold: None,
        sweep: None,
    }
}

impl Bindings {
    /// Copies the smallest tensors into one buffer, so that there are `wanted` buffers in all.
    fn packed(mut self, wanted: usize, launch: &Launch, device: &CubeDevice) -> Self {
        let mut tensors: Vec<(usize, CubeTensor)> = (self.places.iter().enumerate())
            .filter_map(|(position, place)| Some((position, self.buffers[(*place)?.0].clone())))
            .collect();
        tensors.sort_by_key(|(_, tensor)| std::cmp::Reverse(tensor.shape().num_elements()));
        let (mut buffers, mut pieces, mut end) = (Vec::new(), Vec::new(), 0);
        for (position, tensor) in tensors {
            self.places[position] = Some((buffers.len(), end));
            if buffers.len() + 1 < wanted {
                buffers.push(tensor);
                continue;
            }
            let shape = tensor.shape();
            let copy = run(&copy_of(launch, &shape), &[tensor], device).remove(0);
            pieces.push(CubeBackend::float_reshape(copy, [shape.num_elements()].into()));
            self.strided[position] = Strided::row_major(&shape);
            end += shape.num_elements();
        }
        assert!(u32::try_from(end).is_ok(), "too many large inputs for the bindings of {device:?}");
        buffers.push(CubeBackend::float_cat(pieces, 0));
        Self { buffers, ..self }
    }
}
