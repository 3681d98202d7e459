//! One thread's columns, and the run of a block of elements through them.

mod control;

use super::{
    BLOCK, Job,
    input::InputReader,
    output::Output,
    plan::CpuPlan,
    prefetch::Prefetcher,
    vector::{Cursor, Scalar, Unit},
};
use crate::{
    backend::geometry::Access,
    program::columns::{Chunk, ColumnPlan, Frame, Home, Instruction, Slot},
};
use fearless_simd::{Level, Simd, dispatch};
use smallvec::SmallVec;
use std::{cell::Cell, slice};

thread_local!(static SCRATCH: Cell<Vec<Chunk>> = const { Cell::new(Vec::new()) });
thread_local!(static COMPILED_RUNS: Cell<u64> = const { Cell::new(0) });

/// How often this thread has entered machine code. The results cannot show that to a test, being the same bits.
pub fn compiled_runs() -> u64 {
    COMPILED_RUNS.get()
}

/// Every cursor is valid as the `steps` module asks, for the count with which it is used: it points
/// to a scratch column, to one uniform chunk, or to a whole number of chunks of a tensor.
pub struct Machine<'a, F> {
    job: Job<'a>,
    #[cfg(target_arch = "x86_64")]
    plan: &'a CpuPlan,
    layout: &'a ColumnPlan,
    scratch: Vec<Chunk>,
    /// The first column, which follows the plan's spill area.
    base: *mut F,
    cursors: SmallVec<[Cursor<F>; 24]>,
    prefetcher: Prefetcher,
    /// The row along the last axis that held all of the last block.
    row: Option<usize>,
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
        let plan = CpuPlan::of(&job.launch.program);
        let (layout, spills) = (&plan.layout, plan.spill_chunks);
        let mut scratch = SCRATCH.take();
        scratch
            .resize(scratch.len().max(spills + layout.columns * Self::COLUMN / F::CHUNK), Chunk::default());
        let mut machine = Self {
            job,
            #[cfg(target_arch = "x86_64")]
            plan,
            layout,
            base: scratch.as_mut_ptr().wrapping_add(spills).cast(),
            scratch,
            cursors: SmallVec::new(),
            prefetcher: Prefetcher::default(),
            row: None,
        };
        machine.cursors = (0..layout.homes.len()).map(|slot| machine.home(slot)).collect();
        for (slot, input) in machine.inputs().filter(|(_, input)| input.walk.access == Access::Uniform) {
            let chunk = machine.home(slot).first;
            // SAFETY: the input is uniform, and nothing else refers to its column.
            unsafe { input.gather(0, slice::from_raw_parts_mut(chunk, F::CHUNK)) };
            machine.cursors[slot] = Cursor::uniform(chunk);
        }
        machine
    }

    fn inputs(&self) -> impl Iterator<Item = (Slot, InputReader<'a>)> + use<'a, F> {
        let Job { geometry, views, .. } = self.job;
        let inputs =
            geometry.walks.iter().map(move |walk| InputReader { walk, sizes: &geometry.sizes, views });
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
        let length = geometry.sizes[geometry.sizes.len() - 1];
        let row = (count >= F::CHUNK && start % length + count <= length).then_some(start / length);
        let is_same_row = std::mem::replace(&mut self.row, row) == row;
        for (slot, input) in self.inputs().filter(|(_, input)| input.walk.access != Access::Uniform) {
            self.cursors[slot] = match input.in_place(start).filter(|_| count.is_multiple_of(F::CHUNK)) {
                Some(first) => Cursor::column(first),
                None if row.is_some() && input.is_constant_in_rows() => {
                    if is_same_row {
                        continue;
                    }
                    let chunk = self.home(slot).first;
                    // SAFETY: the range was checked above, and nothing else refers to the column.
                    unsafe { input.gather(start, slice::from_raw_parts_mut(chunk, F::CHUNK)) };
                    Cursor::uniform(chunk)
                }
                None => {
                    let column = self.home(slot);
                    // SAFETY: the range was checked above, and nothing else refers to the column.
                    unsafe { input.gather(start, slice::from_raw_parts_mut(column.first, count)) };
                    column
                }
            };
        }
        if count == BLOCK {
            let (frame, scratch) = (&self.layout.frame, self.scratch.as_ptr_range());
            let columns = frame
                .parameters
                .iter()
                .chain(&frame.results)
                .map(|slot| self.cursors[*slot].first.cast_const());
            let in_tensors = columns.filter(|first| !scratch.contains(&first.cast())).map(<*const F>::cast);
            self.prefetcher.aim(in_tensors, BLOCK * size_of::<F>());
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
                    self.prefetcher.step();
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
            #[cfg(target_arch = "x86_64")]
            Instruction::Run(run) if let Some(code) = &self.plan.code => unsafe {
                COMPILED_RUNS.set(COMPILED_RUNS.get() + 1);
                code.run(*run, &self.cursors, self.base.cast::<Chunk>().sub(code.spill_chunks), count)
            },
            Instruction::Run(_) => unreachable!("a layout has runs only if there is code for them"),
        }
    }
}
