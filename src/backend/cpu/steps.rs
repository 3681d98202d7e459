//! The vector loop of each step, compiled for each instruction set by `Simd::vectorize`.
//!
//! # Safety
//! Every function here works on whole chunks: its cursors must be valid for `count` elements
//! rounded up to a chunk, and the target of a packing for one chunk more. Lanes past `count` hold
//! leftovers, and never reach a lane before it.

use super::vector::{Cursor, RegisterPair, Scalar, Unit, Vector, WideWords};
use crate::program::{
    Op,
    columns::Chunk,
    lanes::{self, Lanes},
    philox::{self, Host, ROUNDS},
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
pub(super) use each_vector;

impl<S: Simd, F: Scalar> Unit<S, F> {
    /// The vectors that go through Horner's rule together, since each step waits for the last.
    const TOGETHER: usize = if F::CHUNK / Self::LANES < 4 { 2 } else { 4 };

    // Unoptimized, it would swell the stack frame of each nested branch.
    #[cfg_attr(not(debug_assertions), inline(always))]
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
        macro_rules! interleaved {
            ($function:path) => {
                // SAFETY: the module's contract; a chunk holds an even number of vectors.
                each_vector!(self, count, |chunk, lane| if lane % (2 * Self::LANES) == 0 {
                    unsafe {
                        let (from, to) = (a.at(chunk).add(lane), out.first.add(chunk + lane));
                        let [first, second] = $function(
                            RegisterPair(self),
                            [self.load(from), self.load(from.add(Self::LANES))],
                        );
                        self.store(to, first);
                        self.store(to.add(Self::LANES), second);
                    }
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
            Op::Ln => interleaved!(lanes::ln),
            Op::Ln1p => interleaved!(lanes::ln_1p),
            Op::Exp => interleaved!(lanes::exp),
            Op::ExpM1 => interleaved!(lanes::exp_m1),
            Op::PowerOfTwo => map!(a => self.power_of_two(a)),
            Op::Chain => map!(a, b => lanes::chain(self, a, b)),
            Op::ExactMulSub => map!(a, b, c => a.mul_sub_precise(b, c)),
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
            Op::AndEqual => map!(a, b, c => a.simd_eq(b).select(c, self.splat(0.0))),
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
        // SAFETY: the module's contract.
        let mut key = [4, 5].map(|arg| unsafe { args[arg].first.read() }.bits() as u32);
        let keys = &[(); ROUNDS].map(|()| {
            let next = philox::next_key(Host, key);
            std::mem::replace(&mut key, next).map(u64::from)
        });
        // SAFETY: the module's contract; both kinds of vector fill a native register.
        each_vector!(self, count, |chunk, lane| unsafe {
            let mut words = [[S::u64s::splat(self.0, 0); 2]; 4];
            for (word, arg) in words.iter_mut().zip(&args) {
                let both =
                    S::u64s::load_array(self.0, arg.at(chunk).add(lane).cast::<Array<S>>().read_unaligned());
                *word = [both, both >> 32];
            }
            for key in keys {
                let key = [[S::u64s::splat(self.0, key[0]); 2], [S::u64s::splat(self.0, key[1]); 2]];
                words = philox::round(WideWords(self.0), words, key);
            }
            for (out, [even, odd]) in outs.iter().zip(words) {
                let even = even & u64::from(u32::MAX);
                if let Some(out) = out {
                    let both = F::PRECISION.pick(even | (odd << 32), even);
                    out.first.add(chunk + lane).cast::<Array<S>>().write_unaligned(both.to_array());
                }
            }
        })
    }
}
