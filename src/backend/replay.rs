//! Keeps a random key fresh in a captured graph.
//!
//! Burn's seeds are arguments of its kernels, so each replay of a graph draws the same key. A key that is drawn
//! during a capture therefore takes one more launch, which adds a counter to it and advances that counter.

use super::{AnyTensor, device_of, fusion::queue, unwrap};
use burn::backend::{
    Backend, BackendTensor, Cube, DispatchDevice, DispatchKindConversion, TensorMetadata, tensor::IntTensor,
};
use burn_cubecl::{CubeBackend, CubeDevice, ops::numeric::empty_device_contiguous_dtype, tensor::CubeTensor};
use burn_fusion::{Fusion, FusionBackend, custom::StreamId};
use cubecl::{prelude::*, server::Handle};
use std::sync::{Mutex, PoisonError};

/// Each key takes the next counter, which is still 0, so that a seed and a count of replays decide it. After this
/// many keys they are shared, which keeps them fresh all the same.
const COUNTERS: usize = 1 << 16;

/// The same 16-bit pieces of a key. In a graph that is being captured, they differ at each replay.
pub fn fresh_on_replay(pieces: AnyTensor) -> AnyTensor {
    match device_of(&pieces).as_dispatch() {
        DispatchDevice::Cube(device) if device.client().is_capturing() => {
            let counted = <Cube as ReplayCounts>::count(unwrap::<Cube>(pieces).int(), device);
            <AnyTensor as DispatchKindConversion<Cube>>::from_backend(BackendTensor::Int(counted))
        }
        _ => pieces,
    }
}

trait ReplayCounts: Backend {
    fn count(pieces: IntTensor<Self>, device: &Self::Device) -> IntTensor<Self>;
}

/// The counters of one stream. They are kept for good: a graph does not say when it is dropped, and memory that
/// is taken while it records may be overwritten by its earlier launches.
struct CounterTable {
    owner: (CubeDevice, StreamId),
    counters: Handle,
    taken: usize,
}

/// The table is made in the warm-up that comes before every recording, where a write is allowed.
fn next_counter(device: &CubeDevice) -> (Handle, usize) {
    static TABLES: Mutex<Vec<CounterTable>> = Mutex::new(Vec::new());
    let (mut tables, owner) =
        (TABLES.lock().unwrap_or_else(PoisonError::into_inner), (device.clone(), StreamId::current()));
    let position = tables.iter().position(|table| table.owner == owner).unwrap_or_else(|| {
        let counters = device.client().create_from_slice(&vec![0; COUNTERS * size_of::<u32>()]);
        tables.push(CounterTable { owner, counters, taken: 0 });
        tables.len() - 1
    });
    let table = &mut tables[position];
    table.taken += 1;
    (table.counters.clone(), table.taken % COUNTERS)
}

impl ReplayCounts for CubeBackend {
    fn count(pieces: CubeTensor, device: &CubeDevice) -> CubeTensor {
        let (client, (counters, counter), shape) = (device.client(), next_counter(device), pieces.shape());
        let length = shape.num_elements() as u32;
        let counted = empty_device_contiguous_dtype(client.clone(), device.clone(), shape, pieces.dtype);
        // SAFETY: the one thread reaches `length` pieces of two dense vectors, and a counter within the table.
        unsafe {
            advance::launch_unchecked(
                &client,
                CubeCount::new_single(),
                CubeDim::new_single(),
                pieces.into_buffer_arg(),
                counted.clone().into_buffer_arg(),
                BufferArg::from_raw_parts(counters, COUNTERS),
                counter as u32,
                length,
            );
        }
        counted
    }
}

#[cube(launch_unchecked)]
fn advance(pieces: &[i32], counted: &mut [i32], counters: &mut [u32], counter: u32, length: u32) {
    let mut count = counters[counter as usize];
    counters[counter as usize] = count + 1;
    for piece in 0..length {
        counted[piece as usize] = i32::cast_from((u32::cast_from(pieces[piece as usize]) + count) & 0xffff);
        count >>= 16;
    }
}

impl<B: FusionBackend + ReplayCounts> ReplayCounts for Fusion<B> {
    fn count(pieces: IntTensor<Self>, device: &Self::Device) -> IntTensor<Self> {
        let written = vec![(pieces.shape().to_vec(), pieces.dtype)];
        let mut outputs = queue::<B>("burn-prob key", vec![pieces], written, device, |mut pieces, device| {
            vec![BackendTensor::Int(B::count(pieces.remove(0).int(), device))]
        });
        outputs.remove(0)
    }
}
