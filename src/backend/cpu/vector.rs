//! SIMD registers as [`Lanes`], and their loads and stores.

use crate::program::{Precision, columns::Chunk, lanes::Lanes, philox::Words};
use burn::tensor::DType;
use fearless_simd::{Simd, SimdFloatElement, prelude::*};
use std::marker::PhantomData;

/// `f32` or `f64`.
pub trait Scalar: SimdFloatElement + PartialOrd + Send + Sync + 'static {
    const PRECISION: Precision;
    const DTYPE: DType;
    /// The stored bits of the significand.
    const FRACTION_BITS: u32;
    const EXPONENT_BIAS: f64;
    /// The elements in a [`Chunk`].
    const CHUNK: usize = size_of::<Chunk>() / size_of::<Self>();

    fn of(value: f64) -> Self;
    fn of_single(value: f32) -> Self;
    fn of_integer(value: i32) -> Self;
    fn widen(self) -> f64;
    /// The value whose bits are the low bits of `bits`.
    fn with_bits(bits: u64) -> Self;
    fn bits(self) -> u64;

    #[inline(always)]
    fn from_word(word: u32) -> Self {
        Self::with_bits(word.into())
    }
}

macro_rules! scalar {
    ($type:ident, $bits:ty, $precision:ident, $dtype:ident) => {
        #[allow(clippy::unnecessary_cast)]
        impl Scalar for $type {
            const PRECISION: Precision = Precision::$precision;
            const DTYPE: DType = DType::$dtype;
            const FRACTION_BITS: u32 = $type::MANTISSA_DIGITS - 1;
            const EXPONENT_BIAS: f64 = ($type::MAX_EXP - 1) as f64;

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as $type
            }
            #[inline(always)]
            fn of_single(value: f32) -> Self {
                value as $type
            }
            #[inline(always)]
            fn of_integer(value: i32) -> Self {
                value as $type
            }
            #[inline(always)]
            fn widen(self) -> f64 {
                self as f64
            }
            #[inline(always)]
            fn with_bits(bits: u64) -> Self {
                $type::from_bits(bits as $bits)
            }
            #[inline(always)]
            fn bits(self) -> u64 {
                self.to_bits() as u64
            }
        }
    };
}
scalar!(f32, u32, Single, F32);
scalar!(f64, u64, Double, F64);

pub type Vector<S, F> = <F as SimdFloatElement>::Native<S>;
pub type Mask<S, F> = <Vector<S, F> as SimdBase<S>>::Mask;
type Bits<S, F> = <Vector<S, F> as SimdFloat<S>>::Bits;

/// A column of a block, or one chunk that stands for a column of equal values.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Cursor<F> {
    pub first: *mut F,
    /// All ones for a column and zero for a chunk, to be applied to positions.
    pub moves: usize,
}

impl<F> Cursor<F> {
    pub fn column(first: *const F) -> Self {
        Self { first: first.cast_mut(), moves: usize::MAX }
    }

    pub fn uniform(first: *const F) -> Self {
        Self { first: first.cast_mut(), moves: 0 }
    }

    pub fn is_uniform(&self) -> bool {
        self.moves == 0
    }

    #[inline(always)]
    pub fn at(&self, position: usize) -> *mut F {
        self.first.wrapping_add(position & self.moves)
    }
}

/// The vector unit of one instruction set, on one type.
#[derive(Clone, Copy)]
pub struct Unit<S, F>(pub S, PhantomData<F>);

impl<S: Simd, F: Scalar> Unit<S, F> {
    pub const LANES: usize = <Vector<S, F> as SimdBase<S>>::LEN;
    /// Adding this to a small whole number leaves that number in the low bits.
    const SHIFTER: f64 = (1u64 << F::FRACTION_BITS) as f64;

    pub fn new(simd: S) -> Self {
        Self(simd, PhantomData)
    }

    /// # Safety
    /// A whole vector can be read at `from`.
    #[inline(always)]
    pub unsafe fn load(self, from: *const F) -> Vector<S, F> {
        // SAFETY: the caller's promise; a vector has the layout of its array.
        Vector::<S, F>::load_array(self.0, unsafe {
            from.cast::<<Vector<S, F> as SimdBase<S>>::Array>().read()
        })
    }

    /// # Safety
    /// A whole vector can be written at `to`.
    #[inline(always)]
    pub unsafe fn store(self, to: *mut F, value: Vector<S, F>) {
        // SAFETY: the caller's promise.
        unsafe { to.cast::<<Vector<S, F> as SimdBase<S>>::Array>().write(value.to_array()) }
    }

    #[inline(always)]
    pub fn splat_bits(self, bits: u64) -> Bits<S, F> {
        Vector::<S, F>::splat(self.0, F::with_bits(bits)).to_bits()
    }

    /// In a column, a flag fills its lane.
    #[inline(always)]
    pub fn stored(self, flag: Mask<S, F>) -> Vector<S, F> {
        flag.select(Vector::<S, F>::from_bits(self.splat_bits(u64::MAX)), self.splat(0.0))
    }

    #[inline(always)]
    pub fn to_word(self, whole: Vector<S, F>) -> Vector<S, F> {
        Vector::<S, F>::from_bits((whole + F::of(Self::SHIFTER)).to_bits() & self.splat_bits((1 << 23) - 1))
    }

    #[inline(always)]
    pub fn to_float(self, mut words: Vector<S, F>) -> Vector<S, F> {
        for lane in words.as_mut_slice() {
            *lane = F::of_integer(lane.bits() as i32);
        }
        words
    }

    /// In a column of `f64`, a word is the low half of its lane.
    #[inline(always)]
    pub fn low_word(self, bits: Bits<S, F>) -> Bits<S, F> {
        bits & self.splat_bits(u32::MAX.into())
    }
}

/// Words in the low halves of 64-bit lanes, which alone can hold a whole product. The high halves
/// hold leftovers. It works on two registers, to hide the latency of the products.
#[derive(Clone, Copy)]
pub struct WideWords<S>(pub S);

impl<S: Simd> Words for WideWords<S> {
    type Word = [S::u64s; 2];

    #[inline(always)]
    fn xor(self, a: Self::Word, b: Self::Word) -> Self::Word {
        [a[0] ^ b[0], a[1] ^ b[1]]
    }

    #[inline(always)]
    fn plus(self, a: Self::Word, b: u32) -> Self::Word {
        [a[0] + u64::from(b), a[1] + u64::from(b)]
    }

    #[inline(always)]
    fn times(self, a: Self::Word, b: u32) -> (Self::Word, Self::Word) {
        let low = u64::from(u32::MAX);
        let products = [(a[0] & low) * u64::from(b), (a[1] & low) * u64::from(b)];
        ([products[0] >> 32, products[1] >> 32], products)
    }
}

macro_rules! forward {
    ($($name:ident($($arg:ident),*) -> $out:ident = $value:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, $($arg: Self::Float),*) -> Self::$out {
            $value
        }
    )*};
}

impl<S: Simd, F: Scalar> Lanes for Unit<S, F> {
    type Float = Vector<S, F>;
    type Flag = Mask<S, F>;

    forward! {
        add(a, b) -> Float = a + b;
        sub(a, b) -> Float = a - b;
        mul(a, b) -> Float = a * b;
        div(a, b) -> Float = a / b;
        mul_add(a, b, c) -> Float = a.mul_add(b, c);
        abs(a) -> Float = a.abs();
        round(a) -> Float = a.round_ties_even();
        less(a, b) -> Flag = a.simd_lt(b);
        equal(a, b) -> Flag = a.simd_eq(b);
    }

    #[inline(always)]
    fn precision(self) -> Precision {
        F::PRECISION
    }

    #[inline(always)]
    fn splat(self, value: f64) -> Self::Float {
        Self::Float::splat(self.0, F::of(value))
    }

    #[inline(always)]
    fn and(self, a: Self::Flag, b: Self::Flag) -> Self::Flag {
        a & b
    }

    #[inline(always)]
    fn or(self, a: Self::Flag, b: Self::Flag) -> Self::Flag {
        a | b
    }

    #[inline(always)]
    fn select(self, flag: Self::Flag, yes: Self::Float, no: Self::Float) -> Self::Float {
        flag.select(yes, no)
    }

    #[inline(always)]
    fn shortcut(
        self,
        flag: Self::Flag,
        quick: impl FnOnce() -> Self::Float,
        long: impl FnOnce() -> Self::Float,
    ) -> Self::Float {
        if flag.all_true() { quick() } else { long() }
    }

    #[inline(always)]
    fn split_exponent(self, a: Self::Float) -> (Self::Float, Self::Float) {
        let least = F::of(std::f64::consts::FRAC_1_SQRT_2).bits();
        let bits = a.to_bits() + self.splat_bits(F::of(1.0).bits() - least);
        let mantissa = (bits & self.splat_bits((1 << F::FRACTION_BITS) - 1)) + self.splat_bits(least);
        let shifted =
            Self::Float::from_bits((bits >> F::FRACTION_BITS) | self.splat(Self::SHIFTER).to_bits());
        (Self::Float::from_bits(mantissa), shifted - F::of(Self::SHIFTER + F::EXPONENT_BIAS))
    }

    #[inline(always)]
    fn power_of_two(self, n: Self::Float) -> Self::Float {
        Self::Float::from_bits((n + F::of(Self::SHIFTER + F::EXPONENT_BIAS)).to_bits() << F::FRACTION_BITS)
    }
}

/// Two registers at once. A long chain of dependent operations leaves one register's worth idle.
#[derive(Clone, Copy)]
pub struct RegisterPair<L>(pub L);

macro_rules! on_both {
    ($($name:ident($($arg:ident: $type:ident),*) -> $out:ident;)*) => {$(
        #[inline(always)]
        fn $name(self, $($arg: Self::$type),*) -> Self::$out {
            [self.0.$name($($arg[0]),*), self.0.$name($($arg[1]),*)]
        }
    )*};
}

impl<S: Simd, F: Scalar> Lanes for RegisterPair<Unit<S, F>> {
    type Float = [Vector<S, F>; 2];
    type Flag = [Mask<S, F>; 2];

    on_both! {
        add(a: Float, b: Float) -> Float;
        sub(a: Float, b: Float) -> Float;
        mul(a: Float, b: Float) -> Float;
        div(a: Float, b: Float) -> Float;
        mul_add(a: Float, b: Float, c: Float) -> Float;
        abs(a: Float) -> Float;
        round(a: Float) -> Float;
        less(a: Float, b: Float) -> Flag;
        equal(a: Float, b: Float) -> Flag;
        and(a: Flag, b: Flag) -> Flag;
        or(a: Flag, b: Flag) -> Flag;
        select(flag: Flag, yes: Float, no: Float) -> Float;
        power_of_two(n: Float) -> Float;
    }

    #[inline(always)]
    fn precision(self) -> Precision {
        self.0.precision()
    }

    #[inline(always)]
    fn splat(self, value: f64) -> Self::Float {
        [self.0.splat(value); 2]
    }

    #[inline(always)]
    fn shortcut(
        self,
        [first, second]: Self::Flag,
        quick: impl FnOnce() -> Self::Float,
        long: impl FnOnce() -> Self::Float,
    ) -> Self::Float {
        if (first & second).all_true() { quick() } else { long() }
    }

    #[inline(always)]
    fn split_exponent(self, a: Self::Float) -> (Self::Float, Self::Float) {
        let (first, second) = (self.0.split_exponent(a[0]), self.0.split_exponent(a[1]));
        ([first.0, second.0], [first.1, second.1])
    }
}
