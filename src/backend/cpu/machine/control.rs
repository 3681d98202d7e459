//! Branches and loops over a block.
//!
//! The elements that take an arm of a branch, or are still in a loop, are packed together, so a
//! rare hard element costs little and never changes another's result.

use super::{BLOCK, Cursor, Machine, Scalar, Unit};
use crate::program::columns::{Arm, Chunk, Frame, Loop, Slot};
use fearless_simd::Simd;
use std::slice;

/// If at most one element in this many takes an arm, those are moved one by one.
const FEW: usize = 32;

impl<F: Scalar> Machine<'_, F> {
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

    /// Runs an arm on every element, straight into `outs`.
    fn run_whole<S: Simd>(&mut self, unit: Unit<S, F>, arm: &Arm, outs: &[Slot], count: usize) {
        match arm {
            Arm::Ready(results) => self.copy(unit, outs, results, count),
            Arm::Run { captures, frame, .. } => {
                self.point(&frame.parameters, captures);
                self.point(&frame.results, outs);
                self.run_frame(unit, frame, count);
            }
        }
    }

    /// Runs an arm on the elements whose sign in `flags` is `sign`, and leaves its results packed.
    fn run_packed<S: Simd>(
        &mut self,
        unit: Unit<S, F>,
        captures: &[Slot],
        frame: &Frame,
        (flags, sign): (Cursor<F>, bool),
        [taking, count]: [usize; 2],
    ) {
        self.point(&frame.parameters, captures);
        self.pack(unit, &frame.parameters, flags, sign, count);
        self.send_home(&frame.results);
        self.run_frame(unit, frame, taking);
    }

    /// Runs an arm on the elements at `places`, and writes only those elements of `outs`.
    fn run_few<S: Simd>(
        &mut self,
        unit: Unit<S, F>,
        captures: &[Slot],
        frame: &Frame,
        outs: &[Slot],
        places: &[u16],
    ) {
        self.point(&frame.parameters, captures);
        for slot in &frame.parameters {
            let (home, from) = (self.home(*slot), self.cursors[*slot]);
            if !from.is_uniform() {
                for (k, place) in places.iter().enumerate() {
                    // SAFETY: the machine's rule for cursors; a place is below the count.
                    unsafe { home.first.add(k).write(from.first.add(usize::from(*place)).read()) };
                }
                self.cursors[*slot] = home;
            }
        }
        self.send_home(&frame.results);
        self.run_frame(unit, frame, places.len());
        for (out, result) in outs.iter().zip(&frame.results) {
            let (to, from) = (self.cursors[*out], self.cursors[*result]);
            for (k, place) in places.iter().enumerate() {
                // SAFETY: as above.
                unsafe { to.first.add(usize::from(*place)).write(from.first.add(k).read()) };
            }
        }
    }

    #[inline(never)]
    pub(super) fn run_branch<S: Simd>(
        &mut self,
        unit: Unit<S, F>,
        outs: &[Slot],
        flags: Cursor<F>,
        arms: &[Arm; 2],
        count: usize,
    ) {
        // SAFETY: the machine's rule for cursors.
        let set = unsafe { unit.count_set(flags, count) };
        let rare_sign = 2 * set < count;
        let (common, rare, few) =
            if rare_sign { (&arms[1], &arms[0], set) } else { (&arms[0], &arms[1], count - set) };
        if few == 0 {
            return self.run_whole(unit, common, outs, count);
        }
        // If few elements leave an arm, running them through it too costs less than packing the
        // rest: moving a column is worth about three steps.
        let cheap_for_all = match common {
            Arm::Ready(_) => true,
            Arm::Run { captures, size, .. } => {
                size.is_some_and(|size| few * size <= 3 * count * (captures.len() + outs.len()))
            }
        };
        if let Arm::Run { captures, frame, .. } = rare
            && cheap_for_all
        {
            self.run_whole(unit, common, outs, count);
            if FEW * few <= count {
                let mut places = [0; BLOCK / FEW];
                // SAFETY: the machine's rule for cursors.
                unsafe { unit.find(flags, rare_sign, count, &mut places) };
                return self.run_few(unit, captures, frame, outs, &places[..few]);
            }
            self.run_packed(unit, captures, frame, (flags, rare_sign), [few, count]);
            for (out, result) in outs.iter().zip(&frame.results) {
                let (out, result) = (self.cursors[*out], self.cursors[*result]);
                // SAFETY: the machine's rule for cursors; a result is a whole scratch column.
                unsafe {
                    match rare_sign {
                        true => unit.merge::<true, false>(out, flags, [result, out], count),
                        false => unit.merge::<false, true>(out, flags, [out, result], count),
                    }
                }
            }
            return;
        }
        let mut run_packed = |side: usize, taking: usize| match &arms[side] {
            Arm::Ready(results) => (results, false),
            Arm::Run { captures, frame, .. } => {
                self.run_packed(unit, captures, frame, (flags, side == 0), [taking, count]);
                (&frame.results, true)
            }
        };
        let ((yes, yes_packed), (no, no_packed)) = (run_packed(0, set), run_packed(1, count - set));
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
    pub(super) fn run_loop<S: Simd>(&mut self, unit: Unit<S, F>, repeated: &Loop, mut count: usize) {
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

        let (all, mut running, mut moves) = (count, count, Vec::new());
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
            // Most elements of a rejection loop end at once, and so do all those of a loop of fixed length.
            let all_at_once = iteration == 1 || (iteration == *limit && running == all);
            if all_at_once {
                // SAFETY: the machine's rule for cursors. An element that goes on is written again.
                moves.drain(..).for_each(|(to, from)| unsafe { unit.copy(to, from, count) });
            }
            // SAFETY: the machine's rule for cursors; `origins` is negative past `count`.
            running -= unsafe {
                if all_at_once {
                    unit.mark_ended(origins, again, count)
                } else {
                    unit.retire(origins, again, &moves, count)
                }
            };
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
