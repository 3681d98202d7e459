//! Runs a formula on any of CubeCL's runtimes: as one kernel where it can, and else as one for each pass.

mod bindings;
mod code;
mod elements;
pub(super) mod hardware;
mod kernel;
mod row_body;
mod rows;
mod signature;

pub(super) use bindings::strided;

use super::{
    Argument, Launch,
    geometry::{Geometry, Strided, Walk},
    hoist, spanning,
};
use crate::program::{Builder, Precision, Program};
use bindings::Bindings;
use burn::backend::{TensorMetadata, ops::FloatTensorOps};
use burn_cubecl::{
    CubeBackend, CubeDevice,
    kernel::{into_contiguous, untile},
    tensor::CubeTensor,
};
use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

/// With fewer elements, a second launch costs more than the work that it could save.
const HOIST_FROM: usize = 1 << 16;
/// A row of this length repays its threads for work that all rows have in common.
const LONG_ROW: usize = 256;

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
    let mut bindings = Bindings::each_apart(launch.live_arguments(), tensors);
    if let Some(sweep) = launch.sweep {
        return elements::sweep(launch, sweep, &bindings, device);
    }
    let row_axes = row_axes(launch, &bindings.strided);
    let row_length = row_axes.map(|axes| spanning(&launch.shape, axes).iter().product::<usize>());
    // A row kernel does its own work for each row ahead of its sweep.
    let is_for_rows = |prelude: &Launch| {
        let (Some(axes), Some(length)) = (row_axes, row_length) else { return false };
        spanning(&prelude.shape, !axes) == prelude.shape
            && (length >= LONG_ROW || prelude.elements() * length == launch.elements())
    };
    if launch.elements() >= HOIST_FROM
        && let Some((prelude, rest)) = hoist::plan(launch, &bindings.strided)
        && !is_for_rows(&prelude)
    {
        let hoisted = run(&prelude, tensors, device);
        return run(&rest, &Vec::from_iter(tensors.iter().cloned().chain(hoisted)), device);
    }

    let limit = hardware::bindings(device);
    if bindings.buffers.len() >= limit {
        bindings = bindings.packed(limit - launch.outputs.len().min(limit / 2), launch, device);
    }
    let outputs: Vec<usize> = (0..launch.outputs.len()).collect();
    (outputs.chunks(limit - bindings.buffers.len()))
        .flat_map(|chosen| {
            let outputs = chosen.iter().map(|output| launch.outputs[*output]).collect();
            let program = launch.program.select(chosen);
            let part = Launch { program, outputs, exponentials: Vec::new(), ..launch.clone() };
            match row_length {
                Some(length) => totalled(&part, rows::run(&part, length, &bindings, device), device),
                None => elements::map(&part, &Geometry::new(&part, &bindings.strided, 1), &bindings, device),
            }
        })
        .collect()
}

/// The axes of a fold. A large map has rows too, if some input changes only from one to the next.
fn row_axes(launch: &Launch, tensors: &[Strided]) -> Option<u32> {
    if launch.fold.is_some() || launch.elements() < HOIST_FROM {
        return launch.fold.map(|(_, axes)| axes);
    }
    let Geometry { sizes, walks, .. } = Geometry::new(launch, tensors, 1);
    let last = sizes.len() - 1;
    let is_for_rows = |walk: &Walk| walk.strides[last] == 0 && walk.strides.iter().any(|stride| *stride != 0);
    let first =
        (0..launch.shape.len()).find(|axis| launch.shape[*axis..].iter().product::<usize>() == sizes[last]);
    first.filter(|_| walks.iter().any(is_for_rows)).map(|first| u32::MAX << first)
}

/// A launch's outputs, from what its row kernel wrote. One more launch combines all partial totals.
fn totalled(launch: &Launch, written: Vec<CubeTensor>, device: &CubeDevice) -> Vec<CubeTensor> {
    let (shape, wanted) = (written[0].shape(), launch.output_shape());
    if shape[..] == wanted {
        return written;
    }
    let fold = launch.fold.map(|(combine, _)| (combine, 1));
    let total = Launch { outputs: launch.outputs.clone(), fold, ..copy_of(launch, &shape, written.len()) };
    let reshaped = |total| CubeBackend::float_reshape(total, wanted.clone().into());
    run(&total, &written, device).into_iter().map(reshaped).collect()
}

/// Copies `count` tensors of this shape, in the working type of `like`.
fn copy_of(like: &Launch, shape: &[usize], count: usize) -> Launch {
    static COPIES: Mutex<BTreeMap<(bool, usize), Arc<Program>>> = Mutex::new(BTreeMap::new());
    let precision = like.program.listing.precision;
    let make = || {
        let mut builder = Builder::new(precision);
        let inputs = (0..count).map(|_| builder.add_input()).collect();
        builder.program(inputs)
    };
    let mut copies = COPIES.lock().expect("a copy's program cannot fail");
    Launch {
        program: copies.entry((precision == Precision::Double, count)).or_insert_with(make).clone(),
        shape: shape.to_vec(),
        arguments: [Argument::ELEMENT].into_iter().chain((0..count).map(Argument::Tensor)).collect(),
        outputs: vec![like.working_dtype(); count],
        fold: None,
        exponentials: Vec::new(),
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
            let copy = run(&copy_of(launch, &shape, 1), &[tensor], device).remove(0);
            pieces.push(CubeBackend::float_reshape(copy, [shape.num_elements()].into()));
            self.strided[position] = Strided::row_major(&shape);
            end += shape.num_elements();
        }
        assert!(u32::try_from(end).is_ok(), "too many large inputs for the bindings of {device:?}");
        buffers.push(CubeBackend::float_cat(pieces, 0));
        Self { buffers, ..self }
    }
}
