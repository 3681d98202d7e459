//! Launches the kernel in which a team of threads shares each row. It runs every fold, the passes of a row formula together, and
//! maps that have something to compute once for each row.

mod layout;
mod schedule;
mod walks;

use super::{
    bindings::Bindings,
    hardware,
    kernel::{self, Job},
    row_body::{Along, RowBody},
    signature::Body,
};
use crate::backend::{Argument, Launch, geometry::Geometry};
use burn_cubecl::{CubeDevice, tensor::CubeTensor};
use layout::Layout;

/// Compile time grows faster than a kernel's length.
const MAX_STEPS: usize = 2_000;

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
    if passes.len() == 1 || first.elements() == 0 {
        return None;
    }

    let arguments = schedule::arguments(passes, tensors.len(), writes_elements);
    let bindings = Bindings::each_apart(arguments.iter().copied(), tensors);
    let geometry = Geometry::reading(first, arguments.iter().copied(), &bindings.strided, 1);
    let layout = Layout::of_whole_rows(&geometry, passes, device)?;
    let outputs: usize = passes.iter().map(|pass| pass.outputs.len()).sum();
    let fits = passes.iter().map(|pass| pass.program.size).sum::<usize>() <= MAX_STEPS
        && bindings.buffers.len() + outputs <= hardware::bindings(device);
    fits.then(|| (passes.len(), launch(passes, writes_elements, layout, &geometry, &bindings, device)))
}

/// One pass on rows of this `length`, which matters only to a map. A fold of few long rows leaves partial totals, along
/// a first axis of their own.
pub fn run(pass: &Launch, length: usize, bindings: &Bindings, device: &CubeDevice) -> Vec<CubeTensor> {
    let (passes, is_map) = (std::slice::from_ref(pass), pass.fold.is_none());
    let arguments = schedule::arguments(passes, bindings.places.len(), is_map);
    let mut geometry = Geometry::reading(pass, arguments.into_iter(), &bindings.strided, 1);
    if is_map {
        (geometry.outer, geometry.folded, geometry.inner) = (pass.elements() / length, length, 1);
    }
    launch(passes, is_map, Layout::of_one_pass(&geometry, pass, device), &geometry, bindings, device)
}

fn launch(
    passes: &[Launch],
    writes_elements: bool,
    layout: Layout,
    geometry: &Geometry,
    bindings: &Bindings,
    device: &CubeDevice,
) -> Vec<CubeTensor> {
    let (precision, rows) = (passes[0].program.listing.precision, geometry.outer * geometry.inner);
    let last = &passes[passes.len() - 1];
    let (mut along, mut steps): (Vec<_>, Vec<_>) =
        geometry.walks.iter().map(|walk| walks::along_row(geometry, walk)).unzip();
    // The first input is the element's index, which says where to write.
    let writes_in_order = writes_elements && geometry.inner == 1 && steps[0] == 1;

    let pitches = Vec::from_iter(geometry.walks.iter().map(|walk| walks::tile_pitch(geometry, walk)));
    let tiles = pitches.iter().flatten().count() + if writes_in_order { last.outputs.len() } else { 0 };
    let has_tiles = layout.is_short && walks::tiles_fit(tiles, layout.cube_size, precision, device);
    for (input, pitch) in pitches.iter().enumerate() {
        if let Some(pitch) = pitch.filter(|_| has_tiles) {
            (along[input], steps[input]) = (Along::Tiled, pitch);
        }
    }

    let widest = |fits: &dyn Fn(usize) -> bool| layout::widest(precision, fits);
    let widths = bindings.widths(geometry, |input, walk| match (along[input], walk.argument) {
        (Along::Tiled, Argument::Tensor(tensor)) => {
            let end = (rows - 1) * steps[input] + geometry.folded;
            widest(&|width| end.next_multiple_of(width) <= bindings.capacity(tensor))
        }
        (Along::Linear, _) if steps[input] == 1 && geometry.has_vectors(walk, layout.lanes) => layout.lanes,
        _ => 1,
    });
    let stored_lanes = match (writes_in_order, has_tiles) {
        (true, true) => widest(&|width| last.elements().is_multiple_of(width)),
        (true, false) => layout.lanes,
        (false, _) => 1,
    };
    let mut written = Vec::new();
    for (position, pass) in passes.iter().enumerate() {
        written.extend(pass.written().map(|(shape, dtype)| match layout.parts {
            _ if writes_elements && position + 1 == passes.len() => (shape, dtype, stored_lanes),
            1 => (shape, dtype, 1),
            parts => (vec![parts, rows], pass.working_dtype(), 1),
        }));
    }

    let arguments = Vec::from_iter(geometry.walks.iter().map(|walk| walk.argument));
    let stages =
        schedule::stages(passes, bindings.places.len(), &arguments, &along, writes_elements, layout.is_short);
    let body = RowBody {
        stages,
        along,
        lanes: layout.lanes,
        is_short: layout.is_short,
        tiles_outputs: has_tiles && writes_in_order,
        cube_size: layout.cube_size,
        plane_size: hardware::plane_size(device),
    };
    let job = Job {
        body: Body::Rows(body),
        precision,
        threads: layout.threads(rows),
        cube_size: layout.cube_size,
        counts: [&layout.counts(rows)[..], &steps].concat(),
        widths,
        written,
    };
    kernel::launch(job, geometry, bindings, device)
}
