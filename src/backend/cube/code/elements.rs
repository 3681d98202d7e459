//! The code of the kernels whose threads work alone.

use super::{
    definition::{Definition, Reader},
    emit::{self, Emitter},
    instructions::Thread,
};
use crate::{
    backend::{Keep, Sweep, cube::signature::InputKind, geometry::Access},
    program::Program,
};
use burn::tensor::DType;
use cubecl::{
    ir::{dialect::math::*, pliron::value::Value},
    prelude::*,
};

/// Shows `body` the thread's position, unless that is past the end.
fn in_each_thread(kernel: &Definition, thread: Thread, body: impl Fn(Thread, Value)) {
    let position = thread.cast(ABSOLUTE_POS::expand(thread.scope).read_value(thread.scope), DType::U32);
    thread.when(thread.below(position, kernel.counts[0]), |thread| body(thread, position));
}

pub fn emit_map(kernel: &Definition, thread: Thread, program: &Program, lanes: usize) {
    in_each_thread(kernel, thread, |thread, position| {
        let offsets = kernel.offsets(thread, &kernel.readers, thread.scaled(position, lanes));
        let read = |(reader, offset): (&Reader, Value)| match reader.access() {
            Access::Uniform => kernel.load(thread, reader, offset),
            Access::Dense => kernel.load_lanes(thread, reader, offset, thread.word(1), lanes),
            Access::Strided => {
                kernel.load_lanes(thread, reader, offset, reader.scalars[kernel.signature.rank], lanes)
            }
        };
        let inputs = Vec::from_iter(kernel.readers.iter().zip(offsets).map(read));
        for (output, values) in emit::for_lanes(thread, program, &inputs, lanes).iter().enumerate() {
            kernel.store(thread, output, position, values);
        }
    });
}

pub fn emit_sweep(kernel: &Definition, thread: Thread, program: &Program, sweep: Sweep) {
    let store = |thread: Thread, position: Value, values: &[Value]| {
        values
            .iter()
            .enumerate()
            .for_each(|(output, value)| kernel.store(thread, output, position, &[*value]))
    };
    in_each_thread(kernel, thread, |thread, position| {
        let (slice, column) = thread.div_rem(position, kernel.inner);
        let (outer, block) = thread.div_rem(slice, kernel.counts[1]);
        let (seeds, elements) = kernel.readers.split_at(program.output_count());
        let seed = |reader: &Reader| match reader.input {
            InputKind::Buffer(..) => {
                kernel.load(thread, reader, thread.add_words(reader.scalars[0], position))[0]
            }
            _ => reader.scalars[0],
        };
        let totals: Vec<_> = seeds.iter().map(|reader| thread.variable(seed(reader))).collect();
        let (first, one) = (thread.scaled(block, Sweep::BLOCK), thread.word(1));
        let end = thread.least(thread.add_words(first, thread.word(Sweep::BLOCK as u32)), kernel.folded);
        thread.for_range(thread.variable(first), end, one, |thread, mut place| {
            if sweep.reverse {
                place = thread.binary(ISubOp::new, kernel.folded, thread.add_words(place, one));
            }
            let (element, before) = (kernel.number(thread, outer, place, column), thread.load_each(&totals));
            let inputs = [before.clone(), kernel.read(thread, elements, element)].concat();
            let after = Emitter::emit(thread, &program.listing, inputs);
            match sweep.keep {
                Keep::Before => store(thread, element, &before),
                Keep::After => store(thread, element, &after),
                Keep::Total => {}
            }
            totals.iter().zip(after).for_each(|(total, value)| thread.store(*total, value));
        });
        if sweep.keep == Keep::Total {
            store(thread, position, &thread.load_each(&totals));
        }
    });
}
