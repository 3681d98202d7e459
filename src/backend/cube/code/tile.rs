//! Short rows, a thread to each. The threads would read and write far apart, so the cube copies all its rows between
//! memory and a tile in shared memory, in vectors that lie side by side.

use super::{
    definition::{Definition, Reader},
    instructions::Thread,
    team::Team,
};
use crate::{
    backend::cube::{hardware::WARP, row_body::tile_length},
    program::lanes::Lanes,
};
use cubecl::ir::{dialect::math::*, pliron::value::Value};

#[derive(Clone, Copy)]
pub struct Tile {
    floats: Value,
    pitch: Value,
    cube_size: usize,
}

impl Tile {
    pub fn new(thread: Thread, pitch: Value, cube_size: usize) -> Self {
        Self { floats: thread.shared_floats(tile_length(cube_size)), pitch, cube_size }
    }

    fn pointer(self, thread: Thread, offset: Value) -> Value {
        thread.pointer(
            self.floats,
            thread.add_words(offset, thread.div_rem(offset, thread.word(WARP as u32)).0),
        )
    }

    /// A pointer to this place in the thread's row.
    pub fn at(self, thread: Thread, team: &Team, place: Value) -> Value {
        self.pointer(thread, thread.mul_add_words(team.unit, self.pitch, place))
    }

    /// Shows `copy` each of the thread's vectors: its position in memory, and pointers to its elements in the tile.
    fn each_vector(
        self,
        kernel: &Definition,
        t: Thread,
        team: &Team,
        width: usize,
        copy: impl Fn(Thread, Value, Vec<Value>),
    ) {
        let minus = |a, b| t.binary(ISubOp::new, a, b);
        let rows = t.least(minus(team.rows, t.least(team.first, team.rows)), t.word(self.cube_size as u32));
        let end = t.mul_add_words(minus(rows, t.word(1)), self.pitch, kernel.folded);
        let end = t.select(t.below(t.word(0), rows), end, t.word(0));
        let (start, stride) =
            (t.binary(IMulOp::new, team.first, self.pitch), t.word((self.cube_size * width) as u32));
        t.for_range(t.variable(t.scaled(team.unit, width)), end, stride, |t, offset| {
            let pointers = (0..width).map(|lane| self.pointer(t, t.add_words(offset, t.word(lane as u32))));
            copy(t, t.div_rem(t.add_words(start, offset), t.word(width as u32)).0, pointers.collect());
        });
    }

    /// A barrier must follow.
    pub fn fill(self, kernel: &Definition, thread: Thread, team: &Team, reader: &Reader) {
        self.each_vector(kernel, thread, team, kernel.width(reader), |thread, position, pointers| {
            // The start is 0 in a buffer that has vectors.
            let values = kernel.load(thread, reader, thread.add_words(reader.scalars[0], position));
            pointers.into_iter().zip(values).for_each(|(pointer, value)| thread.store(pointer, value));
        });
    }

    /// A barrier must come first.
    pub fn drain(self, kernel: &Definition, thread: Thread, team: &Team, output: usize) {
        self.each_vector(
            kernel,
            thread,
            team,
            kernel.signature.outputs[output].1,
            |thread, position, pointers| kernel.store(thread, output, position, &thread.load_each(&pointers)),
        );
    }
}
