//! 32-bit integers inside a formula, for the random generator.

use super::{Real, plan::Binding, trace};
use crate::program::{Builder, Constant, Id, Op, Step};
use std::ops;

/// A key travels in 16-bit pieces: any float holds one exactly, and Burn draws no more than 24
/// good bits at a time on CubeCL.
pub const KEY_PIECES: usize = 4;

/// Its arithmetic wraps.
#[derive(Clone, Copy)]
pub struct Word(Id);

impl From<u32> for Word {
    fn from(word: u32) -> Self {
        Self(trace::with(|trace| trace.builder.constant(Constant::Word(word))))
    }
}

impl Word {
    /// The element's position in row-major order.
    pub fn index() -> Self {
        Self(Builder::INDEX)
    }

    /// Its position in its row.
    pub(super) fn position() -> Self {
        Self(trace::bind(Binding::Position).1)
    }

    /// The two words of the call's key, each from the pieces of the host and of the device.
    pub fn key() -> [Self; 2] {
        let part = |piece: usize| Real::bound(Binding::KeyPiece(piece));
        let piece = |i: usize| Self::from_real(part(i) + part(KEY_PIECES + i));
        [0, 2].map(|i| piece(i) + piece(i + 1) * (1 << 16))
    }

    /// From a whole number in [0, 2²³).
    pub fn from_real(whole: Real) -> Self {
        Self(trace::apply(Op::ToWord, &[whole.id()]))
    }

    /// For a word below 2³¹.
    pub fn to_real(self) -> Real {
        Real::plain(trace::apply(Op::ToFloat, &[self.0]))
    }

    /// Four random words.
    pub fn philox([a, b, c, d]: [Self; 4], [first, second]: [Self; 2]) -> [Self; 4] {
        trace::with(|trace| {
            let outs = std::array::from_fn(|_| trace.builder.fresh());
            let args = [a, b, c, d, first, second].map(|word| word.0);
            trace.builder.push(Step::Philox { outs: outs.map(Some), args });
            outs.map(Self)
        })
    }

    fn apply(self, op: Op, other: impl Into<Self>) -> Self {
        Self(trace::apply(op, &[self.0, other.into().0]))
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $op:ident),*) => {$(
        impl<T: Into<Word>> ops::$name<T> for Word {
            type Output = Word;
            fn $method(self, other: T) -> Word {
                self.apply(Op::$op, other)
            }
        }
    )*};
}
operators!(Add add WordAdd, Mul mul WordMul, BitAnd bitand WordAnd, Shr shr WordShiftRight);
