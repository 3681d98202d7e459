//! A thread's place among those that share its row, and the exchange of their totals.
//!
//! Every thread must reach every barrier. So one past the end takes the last row, sweeps none of it, and writes nothing.

use super::{definition::Definition, instructions::Thread, totals::combined};
use crate::{
    backend::{Combine, cube::row_body::RowBody},
    program::lanes::Lanes,
};
use cubecl::{
    ir::{
        dialect::{bitwise::*, math::*, plane::ShuffleXorOp},
        pliron::value::Value,
    },
    prelude::*,
};

/// The totals that pass through shared memory together.
const SLOTS: usize = 4;

pub struct Team {
    /// The thread's place in its cube, and that of the cube's first thread in the launch. If rows are short, the latter
    /// is also the cube's first row.
    pub unit: Value,
    pub first: Value,
    pub rows: Value,
    pub row: Value,
    pub is_active: Value,
    /// Its place among all the threads of its row, and their number.
    pub member: Value,
    pub members: Value,
    /// Whether it writes its group's totals, and where.
    pub leads: Value,
    pub position: Value,
    /// How far apart the nearest threads of a group are, and the size of the team. A thread alone has neither.
    spread: Option<[Value; 2]>,
    cube_size: usize,
    plane_size: usize,
    slots: Vec<Value>,
}

impl Team {
    pub fn new(kernel: &Definition, t: Thread, body: &RowBody) -> Self {
        let [rows, parts, across_bits, group_bits] = std::array::from_fn(|count| kernel.counts[count]);
        let ([unit, first], [zero, one]) =
            (Definition::unit_and_first(t, body.cube_size), [0, 1].map(|word| t.word(word)));
        let up = |word, bits| t.binary(ShiftLeftOp::new, word, bits);
        let cut = |word, bits| {
            let high = t.binary(ShiftRightOp::new, word, bits);
            (high, t.binary(ISubOp::new, word, up(high, bits)))
        };
        let (mut row, mut part, mut in_group, mut members, mut spread) =
            (t.add_words(first, unit), zero, zero, one, None);
        if !body.is_short {
            let (slice, column) = cut(row, across_bits);
            let (team, own) = cut(slice, group_bits);
            let (block, own_part) = t.div_rem(team, parts);
            (row, part, in_group) = (t.add_words(up(block, across_bits), column), own_part, own);
            members = up(parts, group_bits);
            spread = Some([up(one, across_bits), up(up(one, across_bits), group_bits)]);
        }
        let is_active = t.below(row, rows);
        Self {
            unit,
            first,
            rows,
            row: t.least(row, t.binary(ISubOp::new, rows, one)),
            is_active,
            member: t.add_words(up(part, group_bits), in_group),
            members,
            leads: t.and(is_active, t.below(in_group, one)),
            position: t.mul_add_words(part, rows, row),
            spread,
            cube_size: body.cube_size,
            plane_size: body.plane_size,
            slots: Vec::new(),
        }
    }

    /// A butterfly, in which both threads of a pair combine the same two numbers. So all end with the same total.
    pub fn combine(&mut self, thread: Thread, combine: Combine, values: &[Value]) -> Vec<Value> {
        let Some([nearest, size]) = self.spread.filter(|_| !values.is_empty()) else {
            return values.to_vec();
        };
        while self.slots.len() < values.len().min(SLOTS) {
            self.slots.push(thread.shared_floats(self.cube_size));
        }
        let totals = Vec::from_iter(values.iter().map(|value| thread.variable(*value)));
        let distance = thread.variable(nearest);
        let until = |end: Value, exchange: &dyn Fn(Thread, Value)| {
            thread.repeat_while(
                |thread| thread.below(thread.load(distance), end),
                |thread| {
                    exchange(thread, thread.load(distance));
                    thread.store(distance, thread.scaled(thread.load(distance), 2));
                },
            )
        };
        let add = |thread: Thread, total: Value, other: Value| {
            thread.store(total, combined(thread, combine, thread.load(total), other))
        };
        if self.plane_size > 1 {
            until(thread.least(size, thread.word(self.plane_size as u32)), &|thread, distance| {
                // CubeCL shuffles among the threads that happen to be running together, and a warp need not come
                // together again after a sweep that some of its threads left early.
                sync_plane::expand(thread.scope);
                for total in &totals {
                    add(thread, *total, thread.binary(ShuffleXorOp::new, thread.load(*total), distance));
                }
            });
        }
        until(size, &|thread, distance| {
            let partner = thread.binary(BitwiseXorOp::new, self.unit, distance);
            for totals in totals.chunks(SLOTS) {
                for (slots, total) in self.slots.iter().zip(totals) {
                    thread.store(thread.pointer(*slots, self.unit), thread.load(*total));
                }
                sync_cube::expand(thread.scope);
                for (slots, total) in self.slots.iter().zip(totals) {
                    add(thread, *total, thread.load(thread.pointer(*slots, partner)));
                }
                sync_cube::expand(thread.scope);
            }
        });
        thread.load_each(&totals)
    }
}
