//! What the kernels need to know of a device.

use crate::program::Precision;
use burn_cubecl::CubeDevice;

/// The threads that a GPU runs in step.
pub const WARP: usize = 32;

/// Whether the device's compiler may rewrite float algebra, as shader compilers do.
pub fn rewrites(device: &CubeDevice) -> bool {
    !matches!(device, CubeDevice::Cuda(_) | CubeDevice::Hip(_) | CubeDevice::Cpu(_))
}

/// The elements of the working type in 16 bytes, which is the widest load that every GPU has.
pub fn most_lanes(precision: Precision) -> usize {
    precision.pick(4, 2)
}

/// The threads of an ordinary cube and of a wide one, each a power of two. A kernel is compiled for its cube's size, so
/// small launches take the same ones as large ones. With 256 in place of 128, `ptxas` spills registers in the longer
/// programs so as to fit one more cube.
pub fn cube_sizes(device: &CubeDevice) -> [usize; 2] {
    let client = device.client();
    let hardware = &client.properties().hardware;
    let most = 1 << hardware.num_cpu_cores.unwrap_or(u32::MAX).min(hardware.max_units_per_cube).ilog2();
    [128, if rewrites(device) { 256 } else { 512 }].map(|size| size.min(most))
}

/// How many neighbouring threads can exchange values without shared memory. Only CUDA says which threads those are.
pub fn plane_size(device: &CubeDevice) -> usize {
    if matches!(device, CubeDevice::Cuda(_)) { WARP } else { 1 }
}

/// Inputs and outputs share these: 7 at WebGPU's minimum.
pub fn bindings(device: &CubeDevice) -> usize {
    device.client().properties().hardware.max_bindings as usize
}
