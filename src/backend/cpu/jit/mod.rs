//! Compiles runs of steps to AVX2 machine code, which keeps their values in registers.
//!
//! The interpreter stores every value, and so spends most of its time on memory. Compiled code
//! gives the same bits, NaN's payload apart. Loops, random words, and long or scattered branches stay with the
//! interpreter, which packs their elements, and calls the runs inside them.

mod encode;
mod instruction;
mod lower;
mod registers;

use super::vector::Cursor;
use crate::program::{
    Block, Listing, Op, Step,
    columns::{Chunk, ColumnPlan},
};
use instruction::{Address, MachineInstruction, Register256, Routine};
use memmap2::{Mmap, MmapMut};
use std::sync::LazyLock;

/// A branch whose arms have at most about this many instructions is compiled with the steps around
/// it. Neighbours that disagree then take both arms, which costs less than packing them.
const LONGEST_BRANCH: usize = 200;
/// Longer runs would not stay in the processor's cache of decoded instructions.
const LONGEST_RUN: usize = 400;

/// The cursors, the constants, room for spilled registers, and the bytes of one column to work on.
type Entry<F> = unsafe extern "sysv64" fn(*const Cursor<F>, *const Register256, *mut Chunk, usize);

/// The machine code for each run of a layout.
pub struct Code {
    /// Never writable and executable at once.
    buffer: Mmap,
    entries: Vec<usize>,
    constants: Vec<Register256>,
    pub spill_chunks: usize,
}

impl Code {
    /// `None` if the processor lacks the instructions, or the user or the system forbids new code.
    pub fn compile(listing: &Listing) -> Option<(ColumnPlan, Self)> {
        static ALLOWED: LazyLock<bool> = LazyLock::new(|| {
            // The code reads a cursor's fields as 64 bits, and the x32 ABI gives them 32.
            cfg!(target_pointer_width = "64")
                // Apple's hardened runtime may let `mprotect` succeed, and then kill the process when the
                // unsigned page runs. There is no error to fall back on.
                && !cfg!(target_vendor = "apple")
                && is_x86_feature_detected!("avx2")
                && is_x86_feature_detected!("fma")
                && std::env::var_os("BURN_PROB_JIT").is_none_or(|setting| setting != "0")
        });
        if !*ALLOWED {
            return None;
        }
        let layout = ColumnPlan::new(listing, &run_length);
        let mut constants = lower::Constants::default();
        let routines = Vec::from_iter(layout.runs.iter().map(|run| {
            let wide = registers::allocate(&lower::lower::<4>(listing, run, &mut constants));
            if is_crowded(&wide) {
                registers::allocate(&lower::lower::<2>(listing, run, &mut constants))
            } else {
                wide
            }
        }));
        let spills = routines.iter().map(|routine| routine.spills).max()?;
        let (bytes, entries) = encode::assemble(&routines, listing.precision);
        let mut writable = MmapMut::map_anon(bytes.len()).ok()?;
        writable.copy_from_slice(&bytes);
        let buffer = writable.make_exec().ok()?;
        let spill_chunks = (spills * size_of::<Register256>()).div_ceil(size_of::<Chunk>());
        Some((layout, Self { buffer, entries, constants: constants.pool, spill_chunks }))
    }

    /// # Safety
    /// `cursors` has one for each slot of the layout, valid as the `steps` module asks for `count`
    /// elements, which is not 0. Nothing else refers to `spill_chunks` chunks at `spills`.
    pub unsafe fn run<F>(&self, run: usize, cursors: &[Cursor<F>], spills: *mut Chunk, count: usize) {
        // SAFETY: `assemble` put a function of this type there, which reaches only that memory.
        unsafe {
            let entry = std::mem::transmute::<*const u8, Entry<F>>(self.buffer[self.entries[run]..].as_ptr());
            entry(cursors.as_ptr(), self.constants.as_ptr(), spills, count * size_of::<F>());
        }
    }
}

/// Whether its spills cost more than going abreast gains.
fn is_crowded(Routine { body, detours, .. }: &Routine) -> bool {
    let is_spill =
        |it: &&MachineInstruction| matches!(it, MachineInstruction::Store { to: Address::Spill(_), .. });
    8 * body.iter().chain(detours).filter(is_spill).count() > body.len() + detours.len()
}

/// How many of these steps, from the first on, make one run.
fn run_length(steps: &[Step]) -> usize {
    let mut total = 0;
    let fits = |cost: &usize| {
        total += cost;
        total == *cost || total <= LONGEST_RUN
    };
    steps.iter().map_while(cost).take_while(fits).count()
}

/// About what the step costs, in simple instructions, if it can be compiled.
fn cost(step: &Step) -> Option<usize> {
    match step {
        Step::Apply { op: Op::Ln | Op::Ln1p | Op::Exp | Op::ExpM1, .. } => Some(20),
        Step::Apply { op: Op::Div | Op::Sqrt, .. } => Some(4),
        Step::Apply { .. } => Some(1),
        Step::Polynomial { coefficients, .. } => Some(coefficients.len()),
        Step::Branch { arms: [yes, no], .. } if yes.is_scattered || yes.size + no.size > LONGEST_BRANCH => {
            None
        }
        Step::Branch { arms: [yes, no], outs, .. } => {
            Some(block_cost(yes)? + block_cost(no)? + outs.len()).filter(|cost| *cost <= LONGEST_BRANCH)
        }
        Step::Philox { .. } | Step::Loop { .. } => None,
    }
}

fn block_cost(block: &Block) -> Option<usize> {
    block.steps.iter().map(cost).sum()
}
