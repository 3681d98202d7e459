//! The kernel around a program: its arguments, indexing, loads, stores and fold.
//!
//! Sizes, strides and plain numbers are run-time scalars, so changing them compiles nothing.

use super::{
    Bindings,
    emit::Emitter,
    instructions::{Context, Thread},
};
use crate::{
    backend::{
        Argument, Combine, Launch,
        geometry::{Access, Geometry},
    },
    program::{Precision, Program, lanes::Lanes},
};
use burn::{backend::cubecl::dtype_to_storage_type, tensor::DType};
use burn_cubecl::{CubeDevice, ops::numeric::empty_device_contiguous_dtype, tensor::CubeTensor};
use cubecl::{
    calculate_cube_count_elemwise,
    ir::{
        ElemType, Scope, TargetProperties, UIntKind,
        dialect::{cmp::*, general::*, math::*, memory::*},
        pliron::value::Value,
    },
    prelude::*,
};
use std::sync::Arc;

/// What one input is, as far as the kernel's code depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Input {
    Number,
    Index(Access),
    Buffer(usize, Access),
}

/// Everything that the kernel's code depends on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Signature {
    program: Arc<Program>,
    inputs: Vec<Input>,
    buffers: Vec<DType>,
    outputs: Vec<DType>,
    rank: usize,
    fold: Option<Combine>,
    /// Whether the device's compiler may rewrite float algebra, as shader compilers do.
    rewrites: bool,
}

struct FormulaKernel {
    signature: Signature,
    settings: KernelSettings,
    device: Arc<DeviceProperties>,
    target: Arc<TargetProperties>,
}

/// One thread for each element of `shape`. A fold cuts each row into `parts`, interleaved so that
/// neighbouring threads read neighbouring elements.
pub fn launch(
    launch: &Launch,
    geometry: &Geometry,
    bindings: &Bindings,
    parts: usize,
    shape: &[usize],
    device: &CubeDevice,
) -> Vec<CubeTensor> {
    let (client, threads) = (device.client(), shape.iter().product());
    let cube_dim = CubeDim::new(&client, threads);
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
                inputs.push(Input::Number);
                continue;
            }
            Argument::Index => (Input::Index(walk.access), 0),
            Argument::Tensor(tensor) | Argument::Entry { tensor, .. } => {
                let (buffer, start) = bindings.places[tensor].expect("a tensor that is read is bound");
                (Input::Buffer(buffer, walk.access), start)
            }
        };
        inputs.push(input);
        words.push(start + walk.offset as usize);
        if walk.access == Access::Strided {
            words.extend(walk.strides[..sizes.len()].iter().map(|stride| *stride as usize));
        }
    }
    words.into_iter().for_each(|word| launcher.register_scalar(word as u32));

    let allocate = |dtype: &DType| {
        empty_device_contiguous_dtype(client.clone(), device.clone(), shape.to_vec().into(), *dtype)
    };
    let outputs: Vec<_> = launch.outputs.iter().map(allocate).collect();
    for (tensors, io) in [(&bindings.buffers, BufferIOAttr::ReadOnly), (&outputs, BufferIOAttr::WriteOnly)] {
        launcher.declare_io(io);
        for tensor in tensors {
            launcher.register_buffer(tensor.clone().into_buffer_arg(), tensor.dtype.size());
        }
    }

    let signature = Signature {
        program: launch.program.clone(),
        inputs,
        buffers: bindings.buffers.iter().map(|buffer| buffer.dtype).collect(),
        outputs: launch.outputs.clone(),
        rank: sizes.len(),
        fold: launch.fold.map(|(combine, _)| combine),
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
        Definition::new(&self.signature, &mut builder).emit(&builder.scope);
        builder.build()
    }
}

/// An input, and the scalars that belong to it: a number, or a start and any strides.
struct Reader {
    input: Input,
    scalars: Vec<Value>,
}

/// The arguments of a kernel that is being defined.
struct Definition<'a> {
    signature: &'a Signature,
    context: Context,
    threads: Value,
    folded: Value,
    inner: Value,
    parts: Value,
    sizes: Vec<Value>,
    readers: Vec<Reader>,
    buffers: Vec<Value>,
    outputs: Vec<Value>,
}

fn scalars(builder: &mut KernelBuilder, element: ElemType, count: usize) -> Vec<Value> {
    let mut read = |_| {
        let (id, ty) = (builder.scalar(element), element.to_type(builder.ctx()));
        builder.register_with_result(&ReadScalarOp::new(builder.ctx_mut(), ty, id))
    };
    (0..count).map(&mut read).collect()
}

fn buffers(builder: &mut KernelBuilder, dtypes: &[DType]) -> Vec<Value> {
    dtypes.iter().map(|dtype| builder.buffer(dtype_to_storage_type(*dtype).to_type(builder.ctx()))).collect()
}

impl<'a> Definition<'a> {
    fn new(signature: &'a Signature, builder: &mut KernelBuilder) -> Self {
        const WORD: ElemType = ElemType::UInt(UIntKind::U32);
        let [zero, threads, folded, inner, parts] = std::array::from_fn(|_| scalars(builder, WORD, 1)[0]);
        let context =
            Context::new(&builder.scope, signature.program.listing.precision, signature.rewrites, zero);
        let sizes = scalars(builder, WORD, signature.rank);
        let readers = (signature.inputs.iter())
            .map(|&input| {
                let (element, count) = match input {
                    Input::Number => (context.float(), 1),
                    Input::Index(Access::Strided) | Input::Buffer(_, Access::Strided) => {
                        (WORD, 1 + signature.rank)
                    }
                    _ => (WORD, 1),
                };
                Reader { input, scalars: scalars(builder, element, count) }
            })
            .collect();
        let (buffers, outputs) = (buffers(builder, &signature.buffers), buffers(builder, &signature.outputs));
        Self { signature, context, threads, folded, inner, parts, sizes, readers, buffers, outputs }
    }

    fn emit(&self, scope: &Scope) {
        let thread = self.context.at(scope);
        let position = thread.cast(ABSOLUTE_POS::expand(scope).read_value(scope), DType::U32);
        if_expand(scope, thread.binary(ULessThanOp::new, position, self.threads).into(), |scope| {
            let thread = self.context.at(scope);
            let values = match self.signature.fold {
                Some(combine) => self.fold(thread, position, combine),
                None => self.element(thread, position),
            };
            for ((value, buffer), dtype) in values.into_iter().zip(&self.outputs).zip(&self.signature.outputs)
            {
                thread.store(pointer(thread, *buffer, position), thread.cast(value, *dtype));
            }
        });
    }

    fn fold(&self, thread: Thread, position: Value, combine: Combine) -> Vec<Value> {
        let (slice, column) = div_rem(thread, position, self.inner);
        let (outer, part) = div_rem(thread, slice, self.parts);
        let row = thread.variable(part);
        let totals: Vec<_> =
            self.outputs.iter().map(|_| thread.variable(thread.splat(combine.identity()))).collect();
        let more = |thread: Thread| thread.binary(ULessThanOp::new, thread.load(row), self.folded);
        thread.repeat_while(more, |thread| {
            let current = thread.load(row);
            let element = mul_add(thread, mul_add(thread, outer, self.folded, current), self.inner, column);
            for (value, total) in self.element(thread, element).into_iter().zip(&totals) {
                let so_far = thread.load(*total);
                let combined = match combine {
                    Combine::Sum => thread.add(so_far, value),
                    Combine::Max => thread.select(
                        thread.or(thread.less(so_far, value), thread.is_nan(value)),
                        value,
                        so_far,
                    ),
                };
                thread.store(*total, combined);
            }
            thread.store(row, thread.binary(IAddOp::new, current, self.parts));
        });
        totals.into_iter().map(|total| thread.load(total)).collect()
    }

    /// The program's outputs for the element with this number.
    fn element(&self, thread: Thread, element: Value) -> Vec<Value> {
        let mut place = vec![element; self.sizes.len()];
        for axis in (1..place.len()).rev() {
            (place[axis - 1], place[axis]) = div_rem(thread, place[axis], self.sizes[axis]);
        }
        let inputs = self.readers.iter().map(|Reader { input, scalars }| {
            let offset = |access| match access {
                Access::Uniform => scalars[0],
                Access::Dense => thread.binary(IAddOp::new, scalars[0], element),
                Access::Strided => place
                    .iter()
                    .zip(&scalars[1..])
                    .fold(scalars[0], |sum, (at, stride)| mul_add(thread, *at, *stride, sum)),
            };
            match *input {
                Input::Number => scalars[0],
                Input::Index(access) => offset(access),
                Input::Buffer(buffer, access) => {
                    thread.to_float(thread.load(pointer(thread, self.buffers[buffer], offset(access))))
                }
            }
        });
        Emitter::emit(thread, &self.signature.program.listing, inputs.collect())
    }
}

fn pointer(thread: Thread, buffer: Value, offset: Value) -> Value {
    let scope = thread.scope;
    let offset = cast_value(scope, offset, usize::__expand_as_type(scope));
    scope.register_with_result(&IndexOp::maybe_checked(scope.ctx_mut(), buffer, offset, false))
}

fn div_rem(thread: Thread, a: Value, b: Value) -> (Value, Value) {
    (thread.binary(UDivOp::new, a, b), thread.binary(URemOp::new, a, b))
}

fn mul_add(thread: Thread, a: Value, b: Value, c: Value) -> Value {
    thread.binary(IAddOp::new, thread.binary(IMulOp::new, a, b), c)
}
