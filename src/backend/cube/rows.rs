//! Chooses the passes that one kernel can run in turn on each row, and how many threads share a row.

use super::{
    bindings::Bindings,
    kernel,
    signature::{FOLD_BLOCK, RowPass},
};
use crate::backend::{Argument, Launch, MAX_ITERATIONS, geometry::Geometry};
use burn_cubecl::{CubeDevice, tensor::CubeTensor};

/// Compile time grows faster than a kernel's length.
const MAX_STEPS: usize = 2_000;
/// The threads that a GPU runs in step.
const WARP: usize = 32;
/// With fewer threads, a GPU is better used by cutting each long row into blocks, with a launch for each pass.
const BUSY_THREADS: usize = 1 << 15;

/// How many of the leading passes it has run, and their outputs. It runs none, if it cannot run two.
pub fn run_together(
    passes: &[Launch],
    tensors: &[CubeTensor],
    device: &CubeDevice,
) -> Option<(usize, Vec<CubeTensor>)> {
    let (first, (_, axes)) = (&passes[0], passes[0].fold?);
    let is_on_rows = |pass: &&Launch| match pass.fold {
        Some((_, own)) => own == axes && pass.shape == first.shape,
        None => pass.shape == first.output_shape(),
    };
    let count = passes.iter().take_while(is_on_rows).count();
    let writes_elements =
        passes.get(count).is_some_and(|last| last.fold.is_none() && last.shape == first.shape);
    let passes = &passes[..count + usize::from(writes_elements)];

    // The element's index comes first, since it says where to write.
    let is_given =
        |argument: &Argument| !matches!(argument, Argument::Tensor(tensor) if *tensor >= tensors.len());
    let mut arguments = Vec::from_iter(writes_elements.then_some(Argument::ELEMENT));
    arguments.extend(passes.iter().flat_map(Launch::live_arguments).filter(is_given));
    let bindings = Bindings::each_apart(arguments.iter().copied(), tensors);
    let written = Vec::from_iter(passes.iter().flat_map(Launch::written));
    let geometry = Geometry::reading(first, arguments.iter().copied(), &bindings.strided, 1);
    let group = group(&geometry, kernel::cube_dim(device).num_elems() as usize)?;
    let iterations: u64 = passes.iter().map(|pass| pass.program.iterations + 2).sum();
    let fits = passes.len() > 1
        && first.elements() > 0
        && passes.iter().map(|pass| pass.program.size).sum::<usize>() <= MAX_STEPS
        && iterations * geometry.folded.div_ceil(group) as u64 <= 2 * MAX_ITERATIONS
        && bindings.buffers.len() + written.len()
            <= device.client().properties().hardware.max_bindings as usize;

    let mut given = usize::from(writes_elements)..;
    let mut number = |argument| match argument {
        Argument::Tensor(tensor) if tensor >= tensors.len() => arguments.len() + tensor - tensors.len(),
        _ => given.next().expect("the range has no end"),
    };
    let fused = passes.iter().enumerate().map(|(position, pass)| RowPass {
        program: pass.program.clone(),
        inputs: pass.live_arguments().map(&mut number).collect(),
        fold: pass.fold.map(|(combine, _)| combine),
        per_row: pass.fold.is_none() && position < count,
    });
    fits.then(|| {
        (passes.len(), kernel::launch(first, &geometry, &bindings, group, written, fused.collect(), device))
    })
}

/// Neighbouring threads must read neighbouring elements. So a row is shared only if it is the innermost axis.
fn group(&Geometry { outer, folded, inner, .. }: &Geometry, cube_size: usize) -> Option<usize> {
    let shares = inner == 1 && cube_size.is_power_of_two() && cube_size >= WARP;
    let sizes = if shares { &[1, WARP, cube_size][..] } else { &[1] };
    let widest = sizes[sizes.len() - 1];
    let is_busy = outer * inner * widest >= BUSY_THREADS && folded <= widest * FOLD_BLOCK * FOLD_BLOCK;
    sizes.iter().copied().find(|size| folded <= size * FOLD_BLOCK).or(is_busy.then_some(widest))
}
