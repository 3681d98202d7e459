//! Passes a kernel its arguments.
//!
//! Sizes, strides and plain numbers are run-time scalars, so changing them compiles nothing.

use super::{
    bindings::Bindings,
    code, hardware,
    signature::{Body, InputKind, KernelSignature},
};
use crate::{
    backend::{
        Argument,
        geometry::{Access, Geometry},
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

/// A kernel, and how to run it.
pub struct Job {
    pub body: Body,
    pub precision: Precision,
    pub threads: usize,
    pub cube_size: usize,
    /// The words that the body takes at run time.
    pub counts: Vec<usize>,
    /// For each buffer, the elements that one load takes.
    pub widths: Vec<usize>,
    /// The shape and the type of each output, and the elements that one store takes.
    pub written: Vec<(Vec<usize>, DType, usize)>,
}

struct FormulaKernel {
    signature: KernelSignature,
    settings: KernelSettings,
    device: Arc<DeviceProperties>,
    target: Arc<TargetProperties>,
}

/// The outputs. Indexing is unchecked, which is sound since each body stops at its counts, and the walks stay in their
/// tensors.
pub fn launch(job: Job, geometry: &Geometry, bindings: &Bindings, device: &CubeDevice) -> Vec<CubeTensor> {
    let (client, cube_dim) = (device.client(), CubeDim::new_1d(job.cube_size as u32));
    let settings = KernelSettings::new(cube_dim.into(), ExecutionMode::Unchecked, AddressType::U32);
    let mut launcher = KernelLauncher::new(settings.clone());

    // `Definition::new` reads the scalars in this order.
    let strided = geometry.walks.iter().any(|walk| walk.access == Access::Strided);
    let sizes = if strided { &geometry.sizes[..] } else { &[] };
    let mut words = [&[0, geometry.folded, geometry.inner], &job.counts[..], sizes].concat();
    let mut inputs = Vec::new();
    for walk in &geometry.walks {
        let (input, start) = match walk.argument {
            Argument::Number(number) => {
                match job.precision {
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

    let mut bind = |tensor: &CubeTensor, width: usize, access| {
        launcher.declare_io(access);
        launcher.register_buffer(tensor.clone().into_buffer_arg(), width * tensor.dtype.size());
        (tensor.dtype, width)
    };
    let buffers = bindings.buffers.iter().zip(job.widths);
    let buffers = buffers.map(|(tensor, width)| bind(tensor, width, BufferIOAttr::ReadOnly)).collect();
    let (outputs, written) = (job.written.into_iter())
        .map(|(shape, dtype, width)| {
            let tensor = empty_device_contiguous_dtype(client.clone(), device.clone(), shape.into(), dtype);
            (bind(&tensor, width, BufferIOAttr::WriteOnly), tensor)
        })
        .unzip();

    let signature = KernelSignature {
        body: job.body,
        precision: job.precision,
        inputs,
        buffers,
        outputs,
        rank: sizes.len(),
        counts: job.counts.len(),
        rewrites: hardware::rewrites(device),
    };
    let kernel = FormulaKernel {
        signature,
        settings,
        device: client.properties_shared(),
        target: client.target_properties_shared(),
    };
    launcher.launch(calculate_cube_count_elemwise(&client, job.threads, cube_dim), kernel, &client);
    written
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
        code::define(&self.signature, &mut builder);
        builder.build()
    }
}
