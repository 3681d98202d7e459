//! The code of a kernel that runs several passes on each row.
//!
//! A group of neighbouring threads takes a row. They combine their totals in shared memory, so each of them holds the
//! row's results for the next pass. Every thread must reach every barrier, so one past the end takes the last row, and
//! writes nothing.

use super::{
    definition::{Definition, accumulate, combined, div_rem, least, mul_add, new_totals, pointer},
    emit::Emitter,
    instructions::Thread,
    signature::{FOLD_BLOCK, RowPass},
};
use crate::{backend::Combine, program::lanes::Lanes};
use burn::tensor::DType;
use cubecl::{
    ir::{
        dialect::{bitwise::*, cmp::*, math::*},
        pliron::value::Value,
        types::ArrayType,
    },
    prelude::*,
};

impl Definition<'_> {
    pub fn rows(&self, thread: Thread, cube_size: u32) {
        let (scope, group) = (thread.scope, self.signature.group as u32);
        let unit = UNIT_POS::expand(scope).read_value(scope);
        let cube = thread.cast(CUBE_POS::expand(scope).read_value(scope), DType::U32);
        let position = mul_add(thread, cube, thread.word(cube_size), unit);
        let is_active = thread.below(position, self.threads);
        let last = thread.binary(ISubOp::new, self.threads, thread.word(1));
        let (row, lane) = div_rem(thread, thread.select(is_active, position, last), thread.word(group));
        let (outer, column) = div_rem(thread, row, self.inner);
        let end = thread.select(is_active, self.folded, thread.word(0));
        let element = |thread: Thread, place| self.number(thread, outer, place, column);
        let (step, block_step) = (thread.word(group), thread.word(group * FOLD_BLOCK as u32));

        let mut results = Vec::new();
        for pass in &self.signature.passes {
            let run = |thread: Thread, element: Value| self.run_pass(thread, pass, &results, element);
            let values = match pass.fold {
                None if pass.per_row => run(thread, element(thread, thread.word(0))),
                None => {
                    thread.for_range(thread.variable(lane), end, step, |thread, place| {
                        let element = element(thread, place);
                        let at = self.read(thread, &self.readers[..1], element)[0];
                        self.store_from(thread, results.len(), at, &run(thread, element));
                    });
                    break;
                }
                Some(combine) => {
                    let count = pass.program.output_count();
                    let (place, totals) = (thread.variable(lane), new_totals(thread, combine, count));
                    let more = |thread: Thread| thread.below(thread.load(place), end);
                    thread.repeat_while(more, |thread| {
                        let stop = least(thread, thread.add_words(thread.load(place), block_step), end);
                        let block = new_totals(thread, combine, count);
                        thread.for_range(place, stop, step, |thread, place| {
                            accumulate(thread, combine, &block, run(thread, element(thread, place)))
                        });
                        accumulate(thread, combine, &totals, thread.load_each(&block));
                    });
                    self.across_group(thread, combine, thread.load_each(&totals), unit, cube_size)
                }
            };
            let writes = thread.and(is_active, thread.binary(IEqualOp::new, lane, thread.word(0)));
            if_expand(scope, writes.into(), |scope| {
                self.store_from(self.context.at(scope), results.len(), row, &values)
            });
            results.extend(values);
        }
    }

    fn run_pass(&self, thread: Thread, pass: &RowPass, results: &[Value], element: Value) -> Vec<Value> {
        let read = |input: &usize| match input.checked_sub(self.readers.len()) {
            Some(result) => results[result],
            None => self.read(thread, &self.readers[*input..=*input], element)[0],
        };
        Emitter::emit(thread, &pass.program.listing, pass.inputs.iter().map(read).collect())
    }

    /// A butterfly, in which both threads of a pair combine the same two numbers. So all end with the same total.
    fn across_group(
        &self,
        thread: Thread,
        combine: Combine,
        mut totals: Vec<Value>,
        unit: Value,
        cube_size: u32,
    ) -> Vec<Value> {
        let scope = thread.scope;
        let array =
            ArrayType::get(scope.ctx(), self.context.float().to_type(scope.ctx()), cube_size as usize);
        let levels = self.signature.group.ilog2();
        let shared =
            Vec::from_iter(totals.iter().filter(|_| levels > 0).map(|_| scope.create_shared(array, None)));
        for level in 0..levels {
            for (slots, total) in shared.iter().zip(&totals) {
                thread.store(pointer(thread, *slots, unit), *total);
            }
            sync_cube::expand(scope);
            let partner = thread.binary(BitwiseXorOp::new, unit, thread.word(1 << level));
            for (slots, total) in shared.iter().zip(&mut totals) {
                *total = combined(thread, combine, *total, thread.load(pointer(thread, *slots, partner)));
            }
            sync_cube::expand(scope);
        }
        totals
    }
}
