//! The code around a program in its kernel: indexing, loads, stores, fold and sweep.

use super::{
    emit::Emitter,
    instructions::{Context, Thread},
    signature::{InputKind, KernelSignature},
};
use crate::{
    backend::{Combine, Keep, Sweep, geometry::Access},
    program::lanes::Lanes,
};
use burn::{backend::cubecl::dtype_to_storage_type, tensor::DType};
use cubecl::{
    ir::{
        ElemType, Scope, UIntKind,
        dialect::{general::*, math::*, memory::*, vector::*},
        pliron::{r#type::TypeHandle, value::Value},
        types::VectorType,
    },
    prelude::*,
};

/// An input, and the scalars that belong to it: a number, or a start and any strides.
pub struct Reader {
    input: InputKind,
    scalars: Vec<Value>,
}

impl Reader {
    fn access(&self) -> Access {
        match self.input {
            InputKind::Number => Access::Uniform,
            InputKind::Index(access) | InputKind::Buffer(_, access) => access,
        }
    }
}

/// The arguments of a kernel that is being defined.
pub struct Definition<'a> {
    pub signature: &'a KernelSignature,
    pub context: Context,
    pub threads: Value,
    pub folded: Value,
    pub inner: Value,
    parts: Value,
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

fn element_type(scope: &Scope, (dtype, lanes): (DType, usize)) -> TypeHandle {
    let scalar = dtype_to_storage_type(dtype).to_type(scope.ctx());
    if lanes == 1 { scalar } else { VectorType::get(scope.ctx(), scalar, lanes).into() }
}

fn buffers(builder: &mut KernelBuilder, types: impl Iterator<Item = (DType, usize)>) -> Vec<Value> {
    types.map(|each| builder.buffer(element_type(&builder.scope, each))).collect()
}

impl<'a> Definition<'a> {
    pub fn new(signature: &'a KernelSignature, builder: &mut KernelBuilder) -> Self {
        const WORD: ElemType = ElemType::UInt(UIntKind::U32);
        let [zero, threads, folded, inner, parts] = std::array::from_fn(|_| scalars(builder, WORD, 1)[0]);
        let context =
            Context::new(&builder.scope, signature.program.listing.precision, signature.rewrites, zero);
        let sizes = scalars(builder, WORD, signature.rank);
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
        let (buffers, outputs) = (
            buffers(builder, signature.buffers.iter().copied()),
            buffers(builder, signature.outputs.iter().map(|dtype| (*dtype, signature.lanes))),
        );
        Self { signature, context, threads, folded, inner, parts, sizes, readers, buffers, outputs }
    }

    pub fn emit(&self, scope: &Scope, cube_size: u32) {
        let thread = self.context.at(scope);
        if !self.signature.passes.is_empty() {
            return self.rows(thread, cube_size);
        }
        let position = thread.cast(ABSOLUTE_POS::expand(scope).read_value(scope), DType::U32);
        if_expand(scope, thread.below(position, self.threads).into(), |scope| {
            let thread = self.context.at(scope);
            match (self.signature.fold, self.signature.sweep) {
                (_, Some(sweep)) => self.sweep(thread, position, sweep),
                (Some(combine), _) => self.store(thread, position, &self.fold(thread, position, combine)),
                (None, None) if self.signature.lanes > 1 => self.map_vector(thread, position),
                (None, None) => self.store(thread, position, &self.element(thread, position)),
            }
        });
    }

    fn load(&self, thread: Thread, buffer: usize, offset: Value) -> Value {
        thread.load(pointer(thread, self.buffers[buffer], offset))
    }

    fn store(&self, thread: Thread, position: Value, values: &[Value]) {
        self.store_from(thread, 0, position, values);
    }

    /// Into the outputs from the `first` on.
    pub fn store_from(&self, thread: Thread, first: usize, position: Value, values: &[Value]) {
        for (value, (buffer, dtype)) in
            values.iter().zip(self.outputs.iter().zip(&self.signature.outputs).skip(first))
        {
            thread.store(pointer(thread, *buffer, position), thread.cast(*value, *dtype));
        }
    }

    /// The number of the element at this place in `outer × folded × inner`.
    pub fn number(&self, thread: Thread, outer: Value, row: Value, column: Value) -> Value {
        mul_add(thread, mul_add(thread, outer, self.folded, row), self.inner, column)
    }

    fn sweep(&self, thread: Thread, position: Value, sweep: Sweep) {
        let (slice, column) = div_rem(thread, position, self.inner);
        let (outer, part) = div_rem(thread, slice, self.parts);
        let (seeds, elements) = self.readers.split_at(self.outputs.len());
        let seed = |Reader { input, scalars }: &Reader| match *input {
            InputKind::Buffer(buffer, _) => self.load(thread, buffer, thread.add_words(scalars[0], position)),
            _ => scalars[0],
        };
        let totals: Vec<_> = seeds.iter().map(|reader| thread.variable(seed(reader))).collect();
        let (block, one) = (thread.word(Sweep::BLOCK as u32), thread.word(1));
        let first = thread.binary(IMulOp::new, part, block);
        let (passed, end) =
            (thread.variable(first), least(thread, thread.add_words(first, block), self.folded));
        thread.for_range(passed, end, one, |thread, mut row| {
            if sweep.reverse {
                row = thread.binary(ISubOp::new, self.folded, thread.add_words(row, one));
            }
            let (element, before) = (self.number(thread, outer, row, column), thread.load_each(&totals));
            let inputs = [before.clone(), self.read(thread, elements, element)].concat();
            let after = Emitter::emit(thread, &self.signature.program.listing, inputs);
            match sweep.keep {
                Keep::Before => self.store(thread, element, &before),
                Keep::After => self.store(thread, element, &after),
                Keep::Total => {}
            }
            totals.iter().zip(after).for_each(|(total, value)| thread.store(*total, value));
        });
        if sweep.keep == Keep::Total {
            self.store(thread, position, &thread.load_each(&totals));
        }
    }

    fn fold(&self, thread: Thread, position: Value, combine: Combine) -> Vec<Value> {
        let (slice, column) = div_rem(thread, position, self.inner);
        let (outer, part) = div_rem(thread, slice, self.parts);
        let (row, totals) = (thread.variable(part), new_totals(thread, combine, self.outputs.len()));
        thread.for_range(row, self.folded, self.parts, |thread, row| {
            let values = self.element(thread, self.number(thread, outer, row, column));
            accumulate(thread, combine, &totals, values);
        });
        thread.load_each(&totals)
    }

    /// The program's outputs for the element with this number.
    fn element(&self, thread: Thread, element: Value) -> Vec<Value> {
        Emitter::emit(thread, &self.signature.program.listing, self.read(thread, &self.readers, element))
    }

    pub fn read(&self, thread: Thread, readers: &[Reader], element: Value) -> Vec<Value> {
        let offsets = self.offsets(thread, readers, element);
        readers.iter().zip(offsets).map(|(reader, offset)| self.read_at(thread, reader, offset)).collect()
    }

    /// Where each input has the element with this number. For a plain number, that is the number itself.
    fn offsets(&self, thread: Thread, readers: &[Reader], element: Value) -> Vec<Value> {
        let mut place = vec![element; self.sizes.len()];
        for axis in (1..place.len()).rev() {
            (place[axis - 1], place[axis]) = div_rem(thread, place[axis], self.sizes[axis]);
        }
        let offset = |reader: &Reader| match reader.access() {
            Access::Uniform => reader.scalars[0],
            Access::Dense => thread.add_words(reader.scalars[0], element),
            Access::Strided => (place.iter().zip(&reader.scalars[1..]))
                .fold(reader.scalars[0], |sum, (at, stride)| mul_add(thread, *at, *stride, sum)),
        };
        readers.iter().map(offset).collect()
    }

    fn read_at(&self, thread: Thread, reader: &Reader, offset: Value) -> Value {
        match reader.input {
            InputKind::Number | InputKind::Index(_) => offset,
            InputKind::Buffer(buffer, _) => thread.to_float(self.load(thread, buffer, offset)),
        }
    }

    /// The elements of a vector input, all from one load.
    fn read_vector(&self, thread: Thread, reader: &Reader, offset: Value) -> Option<Vec<Value>> {
        let InputKind::Buffer(buffer, _) = reader.input else { return None };
        let lanes = Some(self.signature.buffers[buffer].1).filter(|lanes| *lanes > 1)?;
        let position = thread.binary(UDivOp::new, offset, thread.word(lanes as u32));
        let (vector, scope) = (self.load(thread, buffer, position), thread.scope);
        let extract =
            |lane: usize| scope.register_with_result(&CompositeExtractOp::new(scope.ctx_mut(), vector, lane));
        Some((0..lanes).map(|lane| thread.to_float(extract(lane))).collect())
    }

    /// A thread's elements take turns through one copy of the program, since copies compile slowly. They
    /// wait in queues of registers: each turn takes an input from the front, and leaves an output at the back.
    fn map_vector(&self, thread: Thread, position: Value) {
        let (lanes, scope) = (self.signature.lanes, thread.scope);
        let width = thread.word(lanes as u32);
        let offsets = self.offsets(thread, &self.readers, thread.binary(IMulOp::new, position, width));
        let mut queues: Vec<Vec<Value>> = Vec::new();
        let fronts = Vec::from_iter(self.readers.iter().zip(&offsets).map(|(reader, offset)| {
            let values = self.read_vector(thread, reader, *offset)?;
            queues.push(values.into_iter().map(|value| thread.variable(value)).collect());
            Some(queues[queues.len() - 1][0])
        }));
        while queues.len() < self.outputs.len() {
            queues.push((0..lanes).map(|_| thread.variable(thread.splat(1.0))).collect());
        }

        thread.for_range(thread.variable(thread.word(0)), width, thread.word(1), |thread, lane| {
            let inputs = self.readers.iter().zip(&offsets).zip(&fronts).map(|((reader, offset), front)| {
                let offset = match (front, reader.access()) {
                    (Some(front), _) => return thread.load(*front),
                    (None, Access::Uniform) => *offset,
                    (None, Access::Dense) => thread.add_words(*offset, lane),
                    (None, Access::Strided) => {
                        mul_add(thread, lane, reader.scalars[self.sizes.len()], *offset)
                    }
                };
                self.read_at(thread, reader, offset)
            });
            let results = Emitter::emit(thread, &self.signature.program.listing, inputs.collect());
            for pair in queues.iter().flat_map(|queue| queue.windows(2)) {
                thread.store(pair[0], thread.load(pair[1]));
            }
            queues.iter().zip(results).for_each(|(queue, result)| thread.store(queue[lanes - 1], result));
        });

        for ((queue, buffer), dtype) in queues.iter().zip(&self.outputs).zip(&self.signature.outputs) {
            let value = |lane: usize| thread.cast(thread.load(queue[lane]), *dtype);
            // Lane by lane, since CubeCL's LLVM compiler cannot make a vector from all its parts at once.
            let (vector_type, first) = (element_type(scope, (*dtype, lanes)), value(0));
            let mut vector =
                scope.register_with_result(&VectorBroadcastOp::new(scope.ctx_mut(), vector_type, first));
            for (lane, value) in (1..lanes).map(|lane| (lane, value(lane))) {
                vector =
                    scope.register_with_result(&CompositeInsertOp::new(scope.ctx_mut(), vector, value, lane));
            }
            thread.store(pointer(thread, *buffer, position), vector);
        }
    }
}

pub fn pointer(thread: Thread, buffer: Value, offset: Value) -> Value {
    let scope = thread.scope;
    let offset = cast_value(scope, offset, usize::__expand_as_type(scope));
    scope.register_with_result(&IndexOp::maybe_checked(scope.ctx_mut(), buffer, offset, false))
}

pub fn div_rem(thread: Thread, a: Value, b: Value) -> (Value, Value) {
    (thread.binary(UDivOp::new, a, b), thread.binary(URemOp::new, a, b))
}

pub fn mul_add(thread: Thread, a: Value, b: Value, c: Value) -> Value {
    thread.add_words(thread.binary(IMulOp::new, a, b), c)
}

pub fn least(thread: Thread, a: Value, b: Value) -> Value {
    thread.select(thread.below(a, b), a, b)
}

/// Variables that hold the total of no elements.
pub fn new_totals(thread: Thread, combine: Combine, count: usize) -> Vec<Value> {
    (0..count).map(|_| thread.variable(thread.splat(combine.identity()))).collect()
}

pub fn accumulate(thread: Thread, combine: Combine, totals: &[Value], values: Vec<Value>) {
    for (total, value) in totals.iter().zip(values) {
        thread.store(*total, combined(thread, combine, thread.load(*total), value));
    }
}

pub fn combined(thread: Thread, combine: Combine, a: Value, b: Value) -> Value {
    match combine {
        Combine::Sum => thread.add(a, b),
        Combine::Max => thread.select(thread.or(thread.less(a, b), thread.is_nan(b)), b, a),
    }
}
