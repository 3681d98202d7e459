//! Chooses the kernel for a launch, and passes its arguments.
//!
//! Sizes, strides and plain numbers are run-time scalars, so changing them compiles nothing.

use super::{
    bindings::Bindings,
    definition::Definition,
    signature::{InputKind, KernelSignature, RowPass},
};
use crate::{
    backend::{
        Argument, Launch, MAX_ELEMENTS, MAX_ITERATIONS,
        geometry::{Access, Geometry, Walk},
    },
    program::Precision,
};
use burn::tensor::DType;
use burn_cubecl::{CubeDevice, ops::numeric::empty_device_contiguous_dtype, tensor::CubeTensor};
use cubecl::{
    calculate_cube_count_elemwise,
    ir::{ElemType, TargetProperties},
    prelude::*,
};
use std::sync::Arc;

/// The widest load that every GPU has.
const VECTOR_BYTES: usize = 16;
/// With fewer elements, a large GPU needs a thread for each to stay busy.
const VECTORS_FROM: usize = 1 << 18;
/// With CubeCL's 256 to a cube, `ptxas` spills registers in the longer programs so as to fit one more cube.
const CUDA_THREADS: u32 = 128;

struct FormulaKernel {
    signature: KernelSignature,
    settings: KernelSettings,
    device: Arc<DeviceProperties>,
    target: Arc<TargetProperties>,
}

/// How many elements each thread of a launch takes.
fn lanes(launch: &Launch, geometry: &Geometry) -> usize {
    let lanes = VECTOR_BYTES / launch.working_dtype().size();
    let fits = launch.fold.is_none()
        && launch.sweep.is_none()
        && launch.elements() >= VECTORS_FROM
        && geometry.sizes.last().is_some_and(|size| size.is_multiple_of(lanes))
        && (launch.program.iterations + 1) * lanes as u64 <= 2 * MAX_ITERATIONS;
    if fits { lanes } else { 1 }
}

/// Whether each thread's elements of this buffer are one aligned vector, for every input that reads it.
fn has_vectors(buffer: usize, geometry: &Geometry, bindings: &Bindings, lanes: usize) -> bool {
    let in_vectors = |walk: &Walk| match walk.argument {
        Argument::Tensor(tensor) | Argument::Entry { tensor, .. }
            if let Some((_, start)) = bindings.places[tensor].filter(|(own, _)| *own == buffer) =>
        {
            let (last, others) = walk.strides[..geometry.sizes.len()].split_last().expect("there is an axis");
            start == 0
                && *last == 1
                && others.iter().all(|stride| stride.unsigned_abs().is_multiple_of(lanes))
        }
        _ => true,
    };
    bindings.buffers[buffer].dtype.is_float() && geometry.walks.iter().all(in_vectors)
}

/// A kernel is compiled for its cube's size, so small launches take the same one as large ones.
pub fn cube_dim(device: &CubeDevice) -> CubeDim {
    match device {
        CubeDevice::Cuda(_) => CubeDim::new_1d(CUDA_THREADS),
        _ => CubeDim::new(&device.client(), MAX_ELEMENTS),
    }
}

/// One thread for each element, or each vector of them. A fold cuts each row into `parts`,
/// interleaved so that neighbouring threads read neighbouring elements. A sweep has one thread for each of
/// its blocks.
pub fn launch(
    launch: &Launch,
    geometry: &Geometry,
    bindings: &Bindings,
    parts: usize,
    written: impl IntoIterator<Item = (Vec<usize>, DType)>,
    passes: Vec<RowPass>,
    device: &CubeDevice,
) -> Vec<CubeTensor> {
    let (client, lanes) = (device.client(), lanes(launch, geometry));
    let threads = geometry.outer * parts * geometry.inner / lanes;
    let cube_dim = cube_dim(device);
    let settings = KernelSettings::new(cube_dim.into(), ExecutionMode::Unchecked, AddressType::U32);
    let mut launcher = KernelLauncher::new(settings.clone());

    // `Definition::new` reads the scalars in this order.
    let strided = geometry.walks.iter().any(|walk| walk.access == Access::Strided);
    let sizes = if strided { &geometry.sizes[..] } else { &[] };
    let mut words = [&[0, threads, geometry.folded, geometry.inner, parts], sizes].concat();
    let mut inputs = Vec::new();
    for walk in &geometry.walks {
        let (input, start) = match walk.argument {
            Argument::Number(number) => {
                match launch.program.listing.precision {
                    Precision::Single => launcher.register_scalar(number as f32),
                    Precision::Double => launcher.register_scalar(number),
                }
                inputs.push(InputKind::Number);
                continue;
            }
            Argument::Index(_) => (InputKind::Index(walk.access), 0),
            Argument::Tensor(tensor) | Argument::Entry { tensor, .. } => {
                let (buffer, start) = bindings.places[tensor].expect("a tensor that is read is bound");
                (InputKind::Buffer(buffer, walk.access), start)
            }
        };
        inputs.push(input);
        words.push(start + walk.offset as usize);
        if walk.access == Access::Strided {
            words.extend(walk.strides[..sizes.len()].iter().map(|stride| *stride as usize));
        }
    }
    words.into_iter().for_each(|word| launcher.register_scalar(word as u32));

    let allocate = |(shape, dtype): (Vec<usize>, DType)| {
        empty_device_contiguous_dtype(client.clone(), device.clone(), shape.into(), dtype)
    };
    let outputs: Vec<_> = written.into_iter().map(allocate).collect();
    let mut buffers = Vec::new();
    launcher.declare_io(BufferIOAttr::ReadOnly);
    for (buffer, tensor) in bindings.buffers.iter().enumerate() {
        let width = if lanes > 1 && has_vectors(buffer, geometry, bindings, lanes) { lanes } else { 1 };
        launcher.register_buffer(tensor.clone().into_buffer_arg(), width * tensor.dtype.size());
        buffers.push((tensor.dtype, width));
    }
    launcher.declare_io(BufferIOAttr::WriteOnly);
    for tensor in &outputs {
        launcher.register_buffer(tensor.clone().into_buffer_arg(), lanes * tensor.dtype.size());
    }

    let signature = KernelSignature {
        program: launch.program.clone(),
        inputs,
        buffers,
        lanes,
        outputs: outputs.iter().map(|tensor| tensor.dtype).collect(),
        rank: sizes.len(),
        fold: launch.fold.map(|(combine, _)| combine),
        sweep: launch.sweep,
        group: if passes.is_empty() { 1 } else { parts },
        passes,
        rewrites: !matches!(device, CubeDevice::Cuda(_) | CubeDevice::Hip(_) | CubeDevice::Cpu(_)),
    };
    let kernel = FormulaKernel {
        signature,
        settings,
        device: client.properties_shared(),
        target: client.target_properties_shared(),
    };
    // Unchecked indexing is sound: a thread stops at `threads`, and the walks stay in their tensors.
    launcher.launch(calculate_cube_count_elemwise(&client, threads, cube_dim), kernel, &client);
    outputs
}

impl KernelMetadata for FormulaKernel {
    fn id(&self) -> KernelId {
        let KernelSettings { cube_dim, address_type, execution_mode, .. } = self.settings;
        KernelId::new::<Self>()
            .address_type(address_type)
            .cube_dim(cube_dim)
            .mode(execution_mode)
            .info(self.signature.clone())
    }

    fn address_type(&self) -> ElemType {
        self.settings.address_type.unsigned_type()
    }
}

impl CubeKernel for FormulaKernel {
    fn define(&self) -> KernelDefinition {
        let mut builder =
            KernelBuilder::new(self.settings.clone().kernel_name(self.id().entrypoint_name("formula")));
        builder.runtime_properties(self.target.as_ref().clone());
        builder.device_properties(&self.device);
        Definition::new(&self.signature, &mut builder)
            .emit(&builder.scope, self.settings.cube_dim.num_elems());
        builder.build()
    }
}
