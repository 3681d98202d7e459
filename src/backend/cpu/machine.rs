//! One thread's columns, and the control flow over them.
//!
//! The elements that take an arm of a branch, or are still in a loop, are packed together, so a
//! rare hard element costs little and never changes another's result.

use super::{
    Job,
    input::Input,
    output::Output,
    vector::{Cursor, Scalar, Unit},
};
use crate::{
    backend::geometry::Access,
    program::columns::{Arm, Chunk, Frame, Home, Instruction, Layout, Loop, Slot},
};
use fearless_simd::{Level, Simd, dispatch};
use std::{cell::Cell, slice};

/// The elements that go through the program together.
pub const BLOCK: usize = 1024;

thread_local!(static SCRATCH: Cell<Vec<Chunk>> = const { Cell::new(Vec::new()) });

/// Every cursor is valid as the `steps` module asks, for the count with which it is used: it points
/// to a scratch column, to one uniform chunk, or to a whole number of chunks of a tensor.
pub struct Machine<'a, F> {
    job: Job<'a>,
    layout: &'a Layout,
    scratch: Vec<Chunk>,
    base: *mut F,
    cursors: Vec<Cursor<F>>,
}

impl<F> Drop for Machine<'_, F> {
    fn drop(&mut self) {
        SCRATCH.set(std::mem::take(&mut self.scratch));
    }
}

impl<'a, F: Scalar> Machine<'a, F> {
    /// The spare chunk takes the last store of a packing, and staggers columns over the cache.
    const COLUMN: usize = BLOCK + F::CHUNK;

    pub fn new(job: Job<'a>) -> Self {
        let layout = job.launch.program.layout();
        let mut scratch = SCRATCH.take();
        scratch.resize(scratch.len().max(layout.columns * Self::COLUMN / F::CHUNK), Chunk::default());
        let mut machine =
            Self { job, layout, base: scratch.as_mut_ptr().cast(), scratch, cursors: Vec::new() };
        machine.cursors = (0..layout.homes.len()).map(|slot| machine.home(slot)).collect();
        for (slot, input) in machine.inputs().filter(|(_, input)| input.walk.access == Access::Uniform) {
            let chunk = machine.home(slot).first;
            // SAFETY: the input is uniform, and nothing else refers to its column.
            unsafe { input.gather(0, slice::from_raw_parts_mut(chunk, F::CHUNK)) };
            machine.cursors[slot] = Cursor::uniform(chunk);
        }
        machine
    }

    fn inputs(&self) -> impl Iterator<Item = (Slot, Input<'a>)> + use<'a, F> {
        let Job { geometry, views, .. } = self.job;
        let inputs = geometry.walks.iter().map(move |walk| Input { walk, sizes: &geometry.sizes, views });
        self.layout.frame.parameters.iter().copied().zip(inputs)
    }

    fn home(&self, slot: Slot) -> Cursor<F> {
        match self.layout.homes[slot] {
            Home::Column(column) => Cursor::column(self.base.wrapping_add(column * Self::COLUMN)),
            Home::Constant(chunk) => Cursor::uniform(self.layout.constants[chunk].0.as_ptr().cast()),
        }
    }

    /// Runs the program on `count` elements from `start`, and returns each output's column.
    pub fn run(&mut self, start: usize, count: usize) -> impl Iterator<Item = &[F]> {
        self.send_home(&self.layout.frame.results);
        self.run_block(start, count);
        // SAFETY: the columns are scratch, which nothing writes while `self` is borrowed.
        self.layout
            .frame
            .results
            .iter()
            .map(move |slot| unsafe { slice::from_raw_parts(self.home(*slot).first, count) })
    }

    /// # Safety
    /// The outputs have the job's shape, and no other thread writes these elements of them.
    pub unsafe fn run_into(&mut self, start: usize, count: usize, outputs: &[Output]) {
        let results = &self.layout.frame.results;
        let in_place =
            |output: &Output| output.in_place::<F>(start).filter(|_| count.is_multiple_of(F::CHUNK));
        for (slot, output) in results.iter().zip(outputs) {
            self.cursors[*slot] = in_place(output).map_or(self.home(*slot), |first| Cursor::column(first));
        }
        self.run_block(start, count);
        for (slot, output) in results.iter().zip(outputs).filter(|(_, output)| in_place(output).is_none()) {
            // SAFETY: the caller's promise; the result is in its scratch column.
            unsafe { output.write(start, slice::from_raw_parts(self.home(*slot).first, count)) };
        }
    }

    fn run_block(&mut self, start: usize, count: usize) {
        let geometry = self.job.geometry;
        assert!(count <= BLOCK && start + count <= geometry.outer * geometry.folded * geometry.inner);
        for (slot, input) in self.inputs().filter(|(_, input)| input.walk.access != Access::Uniform) {
            self.cursors[slot] = match input.in_place(start).filter(|_| count.is_multiple_of(F::CHUNK)) {
                Some(first) => Cursor::column(first),
                None => {
                    let column = self.home(slot);
                    // SAFETY: the range was checked above, and nothing else refers to the column.
                    unsafe { input.gather(start, slice::from_raw_parts_mut(column.first, count)) };
                    column
                }
            };
        }
        dispatch!(Level::new(), simd => self.run_frame(Unit::new(simd), &self.layout.frame, count));
    }

    fn send_home(&mut self, slots: &[Slot]) {
        for slot in slots {
            self.cursors[*slot] = self.home(*slot);
        }
    }

    /// An optimized build inlines the vector loops here, so that a step costs no call.
    fn run_frame<S: Simd>(&mut self, unit: Unit<S, F>, frame: &Frame, count: usize) {
        unit.0.vectorize(
            #[inline(always)]
            || {
                for instruction in &frame.instructions {
                    self.run_instruction(unit, instruction, count);
                }
            },
        )
    }

    #[inline(always)]
    fn run_instruction<S: Simd>(&mut self, unit: Unit<S, F>, instruction: &Instruction, count: usize) {
        // SAFETY: there is a cursor for each slot of the layout.
        let at = |slot: &Slot| unsafe { *self.cursors.get_unchecked(*slot) };
        match instruction {
            // SAFETY: here and below, the machine's rule for cursors.
            Instruction::Apply { op, out, args: [a, b, c, d] } => unsafe {
                unit.apply(*op, at(out), [at(a), at(b), at(c), at(d)], count)
            },
            Instruction::Polynomial { out, x, coefficients } => unsafe {
                unit.polynomial(at(out), at(x), &self.layout.constants[coefficients.clone()], count)
            },
            Instruction::Philox { outs, args } => unsafe {
                unit.philox(outs.map(|out| out.as_ref().map(at)), args.each_ref().map(at), count)
            },
            Instruction::Branch { outs, condition, arms } => {
                self.run_branch(unit, outs, at(condition), arms, count)
            }
            Instruction::Loop(repeated) => self.run_loop(unit, repeated, count),
        }
    }

    fn copy<S: Simd>(&self, unit: Unit<S, F>, to: &[Slot], from: &[Slot], count: usize) {
        for (to, from) in to.iter().zip(from) {
            // SAFETY: the machine's rule for cursors.
            unsafe { unit.copy(self.cursors[*to], self.cursors[*from], count) };
        }
    }

    fn point(&mut self, slots: &[Slot], targets: &[Slot]) {
        for (slot, target) in slots.iter().zip(targets) {
            self.cursors[*slot] = self.cursors[*target];
        }
    }

    /// Keeps, in each slot's own column, the elements whose sign in `flags` is `sign`.
    fn pack<S: Simd>(
        &mut self,
        unit: Unit<S, F>,
        slots: &[Slot],
        flags: Cursor<F>,
        sign: bool,
        count: usize,
    ) {
        let pack = if sign { Unit::pack::<true> } else { Unit::pack::<false> };
        for slot in slots {
            let (home, from) = (self.home(*slot), self.cursors[*slot]);
            if !from.is_uniform() {
                // SAFETY: the machine's rule for cursors; a home column has a spare chunk.
                unsafe { pack(unit, home, from, flags, count) };
                self.cursors[*slot] = home;
            }
        }
    }

    #[inline(never)]
    fn run_branch<S: Simd>(
        &mut self,
        unit: Unit<S, F>,
        outs: &[Slot],
        flags: Cursor<F>,
        arms: &[Arm; 2],
        count: usize,
    ) {
        // SAFETY: the machine's rule for cursors.
        let set = unsafe { unit.count_set(flags, count) };
        if set == 0 || set == count {
            return match &arms[usize::from(set == 0)] {
                Arm::Ready(results) => self.copy(unit, outs, results, count),
                Arm::Run { captures, frame, .. } => {
                    self.point(&frame.parameters, captures);
                    self.point(&frame.results, outs);
                    self.run_frame(unit, frame, count);
                }
            };
        }
        let [(yes, yes_packed), (no, no_packed)] = [(&arms[0], true, set), (&arms[1], false, count - set)]
            .map(|(arm, sign, taking)| match arm {
                Arm::Ready(results) => (results, false),
                Arm::Run { captures, frame, size } => {
                    // Moving a column costs about three steps. If few elements leave the arm, it
                    // is cheaper to run them too and discard their results.
                    let moves = 3 * (captures.len() + outs.len());
                    let packed = size.is_none_or(|size| (count - taking) * size > count * moves);
                    self.point(&frame.parameters, captures);
                    if packed {
                        self.pack(unit, &frame.parameters, flags, sign, count);
                    }
                    self.send_home(&frame.results);
                    self.run_frame(unit, frame, if packed { taking } else { count });
                    (&frame.results, packed)
                }
            });
        let merge = match (yes_packed, no_packed) {
            (true, true) => Unit::merge::<true, true>,
            (true, false) => Unit::merge::<true, false>,
            (false, true) => Unit::merge::<false, true>,
            (false, false) => Unit::merge::<false, false>,
        };
        for ((out, yes), no) in outs.iter().zip(yes).zip(no) {
            // SAFETY: the machine's rule for cursors; a packed side is a whole scratch column.
            unsafe { merge(unit, self.cursors[*out], flags, [self.cursors[*yes], self.cursors[*no]], count) };
        }
    }

    #[inline(never)]
    fn run_loop<S: Simd>(&mut self, unit: Unit<S, F>, repeated: &Loop, mut count: usize) {
        static STOP: Chunk = Chunk([0; 16]);
        let Loop { first, last, captures, frame, origins, limit } = repeated;
        let (variables, captured) = frame.parameters.split_at(first.len());
        self.send_home(variables);
        self.send_home(&frame.results);
        self.copy(unit, variables, first, count);
        self.point(captured, captures);

        let origins = self.home(*origins);
        // SAFETY: a scratch column, to which nothing else refers during the call.
        let column = || unsafe { slice::from_raw_parts_mut(origins.first, Self::COLUMN) };
        let end_at = |count: usize| column()[count..][..F::CHUNK].fill(F::of(-1.0));
        column()[..count].iter_mut().zip(0..).for_each(|(origin, place)| *origin = F::from_word(place));
        end_at(count);

        let (mut running, mut moves) = (count, Vec::new());
        for iteration in 1.. {
            self.run_frame(unit, frame, count);
            let again = match iteration < *limit {
                true => self.cursors[frame.results[variables.len()]],
                false => Cursor::uniform(STOP.0.as_ptr().cast()),
            };
            moves.clear();
            for (last, next) in last.iter().zip(&frame.results) {
                moves.extend(last.map(|last| (self.cursors[last], self.cursors[*next])));
            }
            // SAFETY: the machine's rule for cursors; `origins` is negative past `count`.
            running -= unsafe { unit.retire(origins, again, &moves, count) };
            if running == 0 {
                return;
            }
            // Swapping columns updates every variable at once, and copies nothing.
            for (variable, next) in variables.iter().zip(&frame.results) {
                self.cursors.swap(*variable, *next);
            }
            if 2 * running <= count && count > F::CHUNK {
                self.pack(unit, &frame.parameters, origins, false, count);
                self.send_home(&frame.results);
                // SAFETY: a scratch column, with its spare chunk.
                unsafe { unit.pack::<false>(origins, origins, origins, count) };
                count = running;
                end_at(count);
            }
        }
    }
}
