//! Launches the kernels whose threads work alone: each on an element, on a vector of them, or on a block of a sweep.

use super::{
    bindings::Bindings,
    hardware,
    kernel::{self, Job},
    signature::Body,
};
use crate::backend::{Launch, MAX_ITERATIONS, Sweep, geometry::Geometry};
use burn_cubecl::{CubeDevice, tensor::CubeTensor};

/// With fewer elements, a large GPU needs a thread for each to stay busy.
const VECTORS_FROM: usize = 1 << 18;

pub fn map(
    launch: &Launch,
    geometry: &Geometry,
    bindings: &Bindings,
    device: &CubeDevice,
) -> Vec<CubeTensor> {
    let most = hardware::most_lanes(launch.program.listing.precision);
    let has_vectors = launch.elements() >= VECTORS_FROM
        && geometry.sizes.last().is_some_and(|size| size.is_multiple_of(most))
        && (launch.program.iterations + 1) * most as u64 <= 2 * MAX_ITERATIONS;
    let lanes = if has_vectors { most } else { 1 };
    let widths =
        bindings.widths(geometry, |_, walk| if geometry.has_vectors(walk, lanes) { lanes } else { 1 });
    let (body, threads) = (Body::Map(launch.program.clone(), lanes), launch.elements() / lanes);
    kernel::launch(job(launch, body, vec![threads], widths, lanes, device), geometry, bindings, device)
}

pub fn sweep(launch: &Launch, sweep: Sweep, bindings: &Bindings, device: &CubeDevice) -> Vec<CubeTensor> {
    let [outer, folded, inner] = launch.shape[..] else { unreachable!("a sweep has three axes") };
    let geometry = Geometry { outer, folded, inner, ..Geometry::new(launch, &bindings.strided, 1) };
    let (body, blocks) = (Body::Sweep(launch.program.clone(), sweep), folded.div_ceil(Sweep::BLOCK));
    let (counts, widths) = (vec![outer * blocks * inner, blocks], vec![1; bindings.buffers.len()]);
    kernel::launch(job(launch, body, counts, widths, 1, device), &geometry, bindings, device)
}

/// The first count is that of the threads.
fn job(
    launch: &Launch,
    body: Body,
    counts: Vec<usize>,
    widths: Vec<usize>,
    lanes: usize,
    device: &CubeDevice,
) -> Job {
    Job {
        body,
        precision: launch.program.listing.precision,
        threads: counts[0],
        cube_size: hardware::cube_sizes(device)[0],
        counts,
        widths,
        written: launch.written().map(|(shape, dtype)| (shape, dtype, lanes)).collect(),
    }
}
