//! 32-bit integers inside a formula, for the random generator.

use super::{Real, binding::Binding, trace};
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

    /// Its row's position among the rows.
    pub fn row() -> Self {
        Self(trace::bind(Binding::Row).1)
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
}

/// The element's position in row-major order, after broadcasting. In `f32` it is exact up to 2²⁴.
///
/// ```
/// # use burn::prelude::*;
/// # use burn_prob::formula;
/// let x = Tensor::<2>::ones([2, 2], &Device::flex());
/// let y = formula::map(|[x]| x + formula::element_index(), [x.into()]);
/// assert_eq!(y.into_data(), [[1.0f32, 2.0], [3.0, 4.0]].into());
/// ```
pub fn element_index() -> Real {
    Word::index().to_real()
}

macro_rules! operators {
    ($($name:ident $method:ident $op:ident),*) => {$(
        impl<T: Into<Word>> ops::$name<T> for Word {
            type Output = Word;
            fn $method(self, other: T) -> Word {
                Word(trace::apply(Op::$op, &[self.0, other.into().0]))
            }
        }
    )*};
}
operators!(Add add WordAdd, Mul mul WordMul, BitAnd bitand WordAnd, Shr shr WordShiftRight);
