//! The arguments of a kernel that is being defined, and its loads and stores.

use super::instructions::{Context, Thread};
use crate::backend::{
    cube::signature::{BufferKind, InputKind, KernelSignature},
    geometry::Access,
};
use burn::{backend::cubecl::dtype_to_storage_type, tensor::DType};
use cubecl::{
    ir::{
        ElemType, Scope, UIntKind,
        dialect::{general::*, vector::*},
        pliron::{r#type::TypeHandle, value::Value},
        types::VectorType,
    },
    prelude::*,
};

/// An input, and the scalars that belong to it: a number, or a start and any strides.
pub struct Reader {
    pub input: InputKind,
    pub scalars: Vec<Value>,
}

impl Reader {
    pub fn access(&self) -> Access {
        match self.input {
            InputKind::Number => Access::Uniform,
            InputKind::Index(access) | InputKind::Buffer(_, access) => access,
        }
    }
}

pub struct Definition<'a> {
    pub signature: &'a KernelSignature,
    pub context: Context,
    pub folded: Value,
    pub inner: Value,
    /// The body's own words.
    pub counts: Vec<Value>,
    sizes: Vec<Value>,
    pub readers: Vec<Reader>,
    buffers: Vec<Value>,
    outputs: Vec<Value>,
}

fn scalars(builder: &mut KernelBuilder, element: ElemType, count: usize) -> Vec<Value> {
    let read = |_| {
        let (id, ty) = (builder.scalar(element), element.to_type(builder.ctx()));
        builder.register_with_result(&ReadScalarOp::new(builder.ctx_mut(), ty, id))
    };
    (0..count).map(read).collect()
}

fn element_type(scope: &Scope, (dtype, lanes): BufferKind) -> TypeHandle {
    let scalar = dtype_to_storage_type(dtype).to_type(scope.ctx());
    if lanes == 1 { scalar } else { VectorType::get(scope.ctx(), scalar, lanes).into() }
}

fn buffers(builder: &mut KernelBuilder, kinds: &[BufferKind]) -> Vec<Value> {
    kinds.iter().map(|kind| builder.buffer(element_type(&builder.scope, *kind))).collect()
}

impl<'a> Definition<'a> {
    pub fn new(signature: &'a KernelSignature, builder: &mut KernelBuilder) -> Self {
        const WORD: ElemType = ElemType::UInt(UIntKind::U32);
        let [zero, folded, inner] = std::array::from_fn(|_| scalars(builder, WORD, 1)[0]);
        let context = Context::new(&builder.scope, signature.precision, signature.rewrites, zero);
        let [counts, sizes] = [signature.counts, signature.rank].map(|count| scalars(builder, WORD, count));
        let readers = (signature.inputs.iter())
            .map(|&input| {
                let (element, count) = match input {
                    InputKind::Number => (context.float(), 1),
                    InputKind::Index(Access::Strided) | InputKind::Buffer(_, Access::Strided) => {
                        (WORD, 1 + signature.rank)
                    }
                    _ => (WORD, 1),
                };
                Reader { input, scalars: scalars(builder, element, count) }
            })
            .collect();
        let [buffers, outputs] =
            [&signature.buffers, &signature.outputs].map(|kinds| buffers(builder, kinds));
        Self { signature, context, folded, inner, counts, sizes, readers, buffers, outputs }
    }

    /// The thread's place in its cube, and that of its cube's first thread in the launch.
    pub fn unit_and_first(thread: Thread, cube_size: usize) -> [Value; 2] {
        let scope = thread.scope;
        let cube = thread.cast(CUBE_POS::expand(scope).read_value(scope), DType::U32);
        [UNIT_POS::expand(scope).read_value(scope), thread.scaled(cube, cube_size)]
    }

    /// The number of the element at this place in `outer × folded × inner`.
    pub fn number(&self, thread: Thread, outer: Value, place: Value, column: Value) -> Value {
        thread.mul_add_words(thread.mul_add_words(outer, self.folded, place), self.inner, column)
    }

    /// Where each input has the element with this number. For a plain number, that is the number itself.
    pub fn offsets(&self, thread: Thread, readers: &[Reader], element: Value) -> Vec<Value> {
        let mut place = vec![element; self.sizes.len()];
        for axis in (1..place.len()).rev() {
            (place[axis - 1], place[axis]) = thread.div_rem(place[axis], self.sizes[axis]);
        }
        let offset = |reader: &Reader| match reader.access() {
            Access::Uniform => reader.scalars[0],
            Access::Dense => thread.add_words(reader.scalars[0], element),
            Access::Strided => (place.iter().zip(&reader.scalars[1..]))
                .fold(reader.scalars[0], |sum, (at, stride)| thread.mul_add_words(*at, *stride, sum)),
        };
        readers.iter().map(offset).collect()
    }

    /// The element with this number, from inputs that have no vectors.
    pub fn read(&self, thread: Thread, readers: &[Reader], element: Value) -> Vec<Value> {
        let offsets = self.offsets(thread, readers, element);
        readers.iter().zip(offsets).map(|(reader, offset)| self.load(thread, reader, offset)[0]).collect()
    }

    /// How many elements one load takes.
    pub fn width(&self, reader: &Reader) -> usize {
        if let InputKind::Buffer(buffer, _) = reader.input { self.signature.buffers[buffer].1 } else { 1 }
    }

    /// The elements of one load. The position counts loads.
    pub fn load(&self, thread: Thread, reader: &Reader, position: Value) -> Vec<Value> {
        let InputKind::Buffer(buffer, _) = reader.input else { return vec![position] };
        let (loaded, scope) = (thread.load(thread.pointer(self.buffers[buffer], position)), thread.scope);
        let extract =
            |lane| scope.register_with_result(&CompositeExtractOp::new(scope.ctx_mut(), loaded, lane));
        match self.width(reader) {
            1 => vec![thread.to_float(loaded)],
            width => (0..width).map(|lane| thread.to_float(extract(lane))).collect(),
        }
    }

    /// The elements from `offset` on, `step` apart. That is one load, if the input has vectors.
    pub fn load_lanes(
        &self,
        thread: Thread,
        reader: &Reader,
        offset: Value,
        step: Value,
        lanes: usize,
    ) -> Vec<Value> {
        if self.width(reader) > 1 {
            return self.load(thread, reader, thread.div_rem(offset, thread.word(lanes as u32)).0);
        }
        let at = |lane: usize| thread.add_words(offset, thread.scaled(step, lane));
        (0..lanes).map(|lane| self.load(thread, reader, at(lane))[0]).collect()
    }

    /// The elements of one store. The position counts stores.
    pub fn store(&self, thread: Thread, output: usize, position: Value, values: &[Value]) {
        let (kind, scope) = (self.signature.outputs[output], thread.scope);
        let mut stored = thread.cast(values[0], kind.0);
        // Lane by lane, since CubeCL's LLVM compiler cannot make a vector from all its parts at once.
        if values.len() > 1 {
            let vector_type = element_type(scope, kind);
            stored =
                scope.register_with_result(&VectorBroadcastOp::new(scope.ctx_mut(), vector_type, stored));
        }
        for (lane, value) in values.iter().enumerate().skip(1) {
            let value = thread.cast(*value, kind.0);
            stored =
                scope.register_with_result(&CompositeInsertOp::new(scope.ctx_mut(), stored, value, lane));
        }
        thread.store(thread.pointer(self.outputs[output], position), stored);
    }
}
