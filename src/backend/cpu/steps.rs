//! The vector loops. Each is compiled apart, for each instruction set, by `Simd::vectorize`.
//!
//! # Safety
//! Every function here works on whole chunks: its cursors must be valid for `count` elements
//! rounded up to a chunk, and the target of a packing for one chunk more. Lanes past `count` hold
//! leftovers, and never reach a lane before it.

use super::vector::{Cursor, Scalar, Unit, Vector, WideWords};
use crate::program::{
    Op,
    columns::Chunk,
    lanes::{self, Lanes},
    philox::philox,
};
use fearless_simd::{Simd, prelude::*};

/// Runs `$body` for each vector, which is `$lane` elements into the chunk at `$chunk`.
macro_rules! each_vector {
    ($unit:ident, $count:expr, |$chunk:ident, $lane:ident| $body:expr) => {
        $unit.0.vectorize(
            #[inline(always)]
            move || {
                let mut $chunk = 0;
                while $chunk < $count {
                    let mut $lane = 0;
                    while $lane < F::CHUNK {
                        $body;
                        $lane += Self::LANES;
                    }
                    $chunk += F::CHUNK;
                }
            },
        )
    };
}

impl<S: Simd, F: Scalar> Unit<S, F> {
    /// The vectors that go through Horner's rule together, since each step waits for the last.
    const TOGETHER: usize = if F::CHUNK / Self::LANES < 4 { 2 } else { 4 };

    #[inline(always)]
    pub unsafe fn apply(self, op: Op, out: Cursor<F>, [a, b, c, d]: [Cursor<F>; 4], count: usize) {
        macro_rules! map {
            ($($arg:ident),* => $value:expr) => {
                // SAFETY: the module's contract. An argument may be `out`, and is read first.
                each_vector!(self, count, |chunk, lane| unsafe {
                    $(let $arg = self.load($arg.at(chunk).add(lane));)*
                    self.store(out.first.add(chunk + lane), $value)
                })
            };
        }
        macro_rules! bitwise {
            ($($arg:ident),* => $value:expr) => {
                map!($($arg),* => {
                    $(let $arg = $arg.to_bits();)*
                    Vector::<S, F>::from_bits($value)
                })
            };
        }
        match op {
            Op::Add => map!(a, b => a + b),
            Op::Sub => map!(a, b => a - b),
            Op::Mul => map!(a, b => a * b),
            Op::Div => map!(a, b => a / b),
            Op::Neg => map!(a => -a),
            Op::Abs => map!(a => a.abs()),
            Op::Sqrt => map!(a => a.sqrt()),
            Op::Floor => map!(a => a.floor()),
            Op::Round => map!(a => a.round_ties_even()),
            Op::Ln => map!(a => lanes::ln(self, a)),
            Op::Ln1p => map!(a => lanes::ln_1p(self, a)),
            Op::Exp => map!(a => lanes::exp(self, a)),
            Op::ExpM1 => map!(a => lanes::exp_m1(self, a)),
            Op::Chain => map!(a, b => lanes::chain(self, a, b)),
            Op::ProductError => map!(a, b => a.mul_sub_precise(b, a * b)),
            // SAFETY: the module's contract.
            Op::Barrier => unsafe { self.copy(out, a, count) },
            Op::MulAdd => map!(a, b, c => a.mul_add(b, c)),
            Op::MulSub => map!(a, b, c => a.mul_sub(b, c)),
            Op::NegMulAdd => map!(a, b, c => (-a).mul_add(b, c)),
            Op::Less => map!(a, b => self.stored(a.simd_lt(b))),
            Op::LessEqual => map!(a, b => self.stored(a.simd_le(b))),
            Op::Equal => map!(a, b => self.stored(a.simd_eq(b))),
            Op::IsNan => map!(a => self.stored(a.is_nan())),
            Op::And | Op::WordAnd => bitwise!(a, b => a & b),
            Op::AndLess => map!(a, b, c => a.simd_lt(b).select(c, self.splat(0.0))),
            Op::AndLessEqual => map!(a, b, c => a.simd_le(b).select(c, self.splat(0.0))),
            Op::Or => bitwise!(a, b => a | b),
            Op::Not => bitwise!(a => !a),
            Op::Select => map!(a, b, c => a.is_sign_negative().select(b, c)),
            Op::SelectLess => map!(a, b, c, d => a.simd_lt(b).select(c, d)),
            Op::SelectLessEqual => map!(a, b, c, d => a.simd_le(b).select(c, d)),
            Op::SelectEqual => map!(a, b, c, d => a.simd_eq(b).select(c, d)),
            Op::WordAdd => bitwise!(a, b => self.low_word(a + b)),
            Op::WordMul => bitwise!(a, b => self.low_word(self.low_word(a) * self.low_word(b))),
            Op::WordShiftRight => bitwise!(a, b => a >> (b & self.splat_bits(31))),
            Op::ToWord => map!(a => self.to_word(a)),
            Op::ToFloat => map!(a => self.to_float(a)),
        }
    }

    pub unsafe fn copy(self, to: Cursor<F>, from: Cursor<F>, count: usize) {
        // SAFETY: the module's contract.
        each_vector!(self, count, |chunk, lane| unsafe {
            self.store(to.first.add(chunk + lane), self.load(from.at(chunk).add(lane)))
        })
    }

    #[inline(always)]
    pub unsafe fn polynomial(self, out: Cursor<F>, x: Cursor<F>, coefficients: &[Chunk], count: usize) {
        let (highest, lower) = coefficients.split_last().expect("a polynomial has coefficients");
        // SAFETY: the module's contract; a chunk holds at least one vector.
        each_vector!(self, count, |chunk, lane| if lane % (Self::TOGETHER * Self::LANES) == 0 {
            unsafe {
                let mut sums = [self.load(highest.0.as_ptr().cast()); 4];
                let mut xs = sums;
                for (k, slot) in xs.iter_mut().enumerate().take(Self::TOGETHER) {
                    *slot = self.load(x.at(chunk).add(lane + k * Self::LANES));
                }
                for coefficient in lower.iter().rev() {
                    let coefficient = self.load(coefficient.0.as_ptr().cast());
                    for k in 0..Self::TOGETHER {
                        sums[k] = sums[k].mul_add(xs[k], coefficient);
                    }
                }
                for (k, sum) in sums.into_iter().enumerate().take(Self::TOGETHER) {
                    self.store(out.first.add(chunk + lane + k * Self::LANES), sum);
                }
            }
        })
    }

    /// A vector of `f32` lanes is split into its even and its odd words.
    pub unsafe fn philox(self, outs: [Option<Cursor<F>>; 4], args: [Cursor<F>; 6], count: usize) {
        type Array<S> = <<S as Simd>::u64s as SimdBase<S>>::Array;
        // SAFETY: the module's contract; both kinds of vector fill a native register.
        each_vector!(self, count, |chunk, lane| unsafe {
            let mut words = [[S::u64s::splat(self.0, 0); 2]; 6];
            for (word, arg) in words.iter_mut().zip(&args) {
                let both =
                    S::u64s::load_array(self.0, arg.at(chunk).add(lane).cast::<Array<S>>().read_unaligned());
                *word = [both, both >> 32];
            }
            for (out, [even, odd]) in outs.iter().zip(philox(WideWords(self.0), words)) {
                let even = even & u64::from(u32::MAX);
                if let Some(out) = out {
                    let both = F::PRECISION.pick(even | (odd << 32), even);
                    out.first.add(chunk + lane).cast::<Array<S>>().write_unaligned(both.to_array());
                }
            }
        })
    }

    /// The sign bits of one chunk, the first element's lowest.
    #[inline(always)]
    unsafe fn signs(self, chunk: *const F) -> u64 {
        let mut bits = 0;
        for k in 0..F::CHUNK / Self::LANES {
            // SAFETY: the vector lies within the chunk.
            bits |= unsafe { self.load(chunk.add(k * Self::LANES)) }.is_sign_negative().to_bitmask()
                << (k * Self::LANES);
        }
        bits
    }

    pub unsafe fn count_set(self, flags: Cursor<F>, count: usize) -> usize {
        self.0.vectorize(
            #[inline(always)]
            move || {
                let mut set = 0;
                for chunk in (0..count).step_by(F::CHUNK) {
                    let wanted = (1 << F::CHUNK.min(count - chunk)) - 1;
                    // SAFETY: the module's contract.
                    set += (unsafe { self.signs(flags.at(chunk)) } & wanted).count_ones() as usize;
                }
                set
            },
        )
    }

    /// Moves the elements whose sign in `flags` is `SIGN` to the front of `to`, which may be `from`.
    pub unsafe fn pack<const SIGN: bool>(
        self,
        to: Cursor<F>,
        from: Cursor<F>,
        flags: Cursor<F>,
        count: usize,
    ) {
        let mut end = to.first;
        // SAFETY: the module's contract; `end` never passes the vector that was just read.
        each_vector!(self, count, |chunk, lane| unsafe {
            let set = self.load(flags.at(chunk).add(lane)).is_sign_negative();
            let chosen = if SIGN { set } else { !set };
            self.store(end, self.load(from.at(chunk).add(lane)).compress(chosen));
            end = end.add(chosen.to_bitmask().count_ones() as usize);
        })
    }

    /// Takes `yes` where the flag is set and `no` elsewhere. A side that is packed is spread out.
    pub unsafe fn merge<const YES_PACKED: bool, const NO_PACKED: bool>(
        self,
        out: Cursor<F>,
        flags: Cursor<F>,
        [yes, no]: [Cursor<F>; 2],
        count: usize,
    ) {
        let mut taken = 0;
        // SAFETY: the module's contract; a packed side is read no further on than `out` is written.
        each_vector!(self, count, |chunk, lane| unsafe {
            let set = self.load(flags.at(chunk).add(lane)).is_sign_negative();
            let yes = match YES_PACKED {
                true => self.load(yes.first.add(taken)).expand(set),
                false => self.load(yes.at(chunk).add(lane)),
            };
            let no = match NO_PACKED {
                true => self.load(no.first.add(chunk + lane - taken)).expand(!set),
                false => self.load(no.at(chunk).add(lane)),
            };
            self.store(out.first.add(chunk + lane), set.select(yes, no));
            taken += set.to_bitmask().count_ones() as usize;
        })
    }

    /// Ends each running element whose flag in `again` is clear, and returns how many there were.
    /// `origins` holds a running element's place in the block, as a word, and is negative for the
    /// others. For each `(to, from)`, an ended element's value goes back to that place.
    pub unsafe fn retire(
        self,
        origins: Cursor<F>,
        again: Cursor<F>,
        moves: &[(Cursor<F>, Cursor<F>)],
        count: usize,
    ) -> usize {
        self.0.vectorize(
            #[inline(always)]
            move || {
                let mut retired = 0;
                for chunk in (0..count).step_by(F::CHUNK) {
                    // SAFETY: the module's contract; an origin is a place in the block.
                    unsafe {
                        let idle = self.signs(origins.at(chunk)) | self.signs(again.at(chunk));
                        let mut ended = !idle & ((1 << F::CHUNK) - 1);
                        while ended != 0 {
                            let element = chunk + ended.trailing_zeros() as usize;
                            let origin = origins.first.add(element).replace(F::of(-1.0)).bits() as usize;
                            for (to, from) in moves {
                                to.first.add(origin).write(from.first.add(element).read());
                            }
                            ended &= ended - 1;
                            retired += 1;
                        }
                    }
                }
                retired
            },
        )
    }
}
