//! The kernels on CubeCL.
//!
//! No cube waits for another: a large matrix takes two launches for each block of its rows.
//!
//! Offsets are 32-bit words, and a negative stride relies on their wrapping. Unchecked indexing is sound
//! because a thread past the end of its count touches nothing or rereads the last entry, and the plan stays within its
//! tensors.

mod cholesky;
mod product;
mod solve;

use super::{
    Kernel, Operation,
    plan::{Axes, Axis, MatrixPlan, Offsets},
};
use crate::backend::cube::{hardware, strided, within_reach};
use burn::backend::TensorMetadata;
use burn_cubecl::{kernel::untile, ops::numeric::empty_device_contiguous_dtype, tensor::CubeTensor};
use cubecl::{calculate_cube_count_elemwise, prelude::*};

pub fn run(kernel: Kernel, inputs: Vec<CubeTensor>) -> CubeTensor {
    let inputs = Vec::from_iter(inputs.into_iter().map(|input| within_reach(untile(input))));
    let plan = MatrixPlan::new(&kernel, &Vec::from_iter(inputs.iter().map(|x| (x.shape(), strided(x)))));
    let output = allocate(&inputs[0], kernel.shape);
    match kernel.operation {
        Operation::Cholesky => cholesky::run(&plan, &inputs[0], &output),
        Operation::Solve { keeps_zeros, .. } => {
            solve::run(&plan, [&inputs[0], &inputs[1], &output], keeps_zeros)
        }
        Operation::Product => product::run(&plan, [&inputs[0], &inputs[1], &output]),
    }
    output
}

fn allocate(like: &CubeTensor, shape: Vec<usize>) -> CubeTensor {
    empty_device_contiguous_dtype(like.client.clone(), like.device.clone(), shape.into(), like.dtype)
}

/// A thread for each of `threads`.
fn grid(like: &CubeTensor, threads: usize) -> (CubeCount, CubeDim) {
    let [size, _] = hardware::cube_sizes(&like.device);
    cubes(like, threads.div_ceil(size), size)
}

/// At least `count` cubes of this size.
fn cubes(like: &CubeTensor, count: usize, size: usize) -> (CubeCount, CubeDim) {
    (calculate_cube_count_elemwise(&like.client, count, CubeDim::new_1d(1)), CubeDim::new_1d(size as u32))
}

/// [`Offsets`], inside a kernel.
#[derive(CubeLaunch, CubeType)]
struct KernelOffsets {
    left: u32,
    right: u32,
    output: u32,
}

#[derive(CubeLaunch, CubeType)]
struct Span {
    size: u32,
    strides: KernelOffsets,
}

fn words([left, right, output]: Offsets) -> KernelOffsetsLaunch {
    KernelOffsetsLaunch::new(left as u32, right as u32, output as u32)
}

/// The groups' axes, the fastest first. They are padded to `least`, since each length is compiled apart.
fn spans(groups: &[&Axes], least: usize) -> SequenceArg<Span> {
    let mut axes = Vec::from_iter(groups.iter().flat_map(|axes| &axes.0).rev().copied());
    axes.resize(axes.len().max(least), Axis { size: 1, strides: [0; 3] });
    let mut spans = SequenceArg::new();
    for axis in axes {
        spans.push(SpanLaunch::new(axis.size as u32, words(axis.strides)));
    }
    spans
}

/// The offsets of the element with this number.
#[cube]
fn locate(spans: &Sequence<Span>, number: u32) -> KernelOffsets {
    let count = spans.len().comptime();
    let mut rest = number;
    let mut left = 0u32;
    let mut right = 0u32;
    let mut output = 0u32;
    #[unroll]
    for axis in 0..count {
        let span = &spans[axis];
        let mut place = rest;
        if comptime!(axis + 1 < count) {
            place = rest % span.size;
            rest /= span.size;
        }
        left += place * span.strides.left;
        right += place * span.strides.right;
        output += place * span.strides.output;
    }
    KernelOffsets { left, right, output }
}

/// The product, but zero if either factor is.
#[cube]
fn chain<E: Float>(a: E, b: E) -> E {
    let zero = E::from_int(0);
    select(a == zero || b == zero, zero, a * b)
}

/// By its bits, since a compiler with fast math folds `is_nan` to false.
#[cube]
fn is_nan<E: Float>(x: E) -> bool {
    u32::reinterpret(f32::cast_from(x)) & 0x7fff_ffff > 0x7f80_0000
}
