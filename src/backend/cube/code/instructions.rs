//! Single CubeCL instructions, made to behave as IEEE 754 says.
//!
//! Shader compilers rewrite float algebra: `(1 + x) − 1` becomes `x`, `x·0` becomes 0, and
//! `!(a < b)` becomes `a ≥ b`, which differs for NaN. On those devices every result is passed
//! through a sum with a zero that is only known at run time, which no rewrite can see through.

use crate::program::{Precision, lanes::Lanes, philox::Words};
use burn::{backend::cubecl::dtype_to_storage_type, tensor::DType};
use cubecl::{
    ir::{
        ConstantValue, ElemType, ExpandValue, Scope,
        dialect::{bitwise::*, cmp::*, general::*, math::*, memory::*},
        pliron::{self, builtin::op_interfaces::OneResultInterface, r#type::Typed, value::Value},
        types::ArrayType,
    },
    prelude::{CubePrimitive, WhileBuilder, cast_value, if_expand, reinterpret_value},
};
use std::f64::consts::LOG2_E;

/// What stays the same throughout a kernel.
#[derive(Clone, Copy)]
pub struct Context {
    precision: Precision,
    pub rewrites: bool,
    /// As wide as a float.
    hidden_zero: Value,
    hidden_false: Value,
}

impl Context {
    /// `zero` is a word that is 0 at run time.
    pub fn new(scope: &Scope, precision: Precision, rewrites: bool, zero: Value) -> Self {
        let thread = Self { precision, rewrites, hidden_zero: zero, hidden_false: zero }.at(scope);
        Self {
            hidden_zero: thread.cast(zero, thread.bits_dtype()),
            hidden_false: thread.binary(INotEqualOp::new, zero, thread.word(0)),
            ..thread.context
        }
    }

    pub fn float(self) -> ElemType {
        dtype_to_storage_type(self.precision.pick(DType::F32, DType::F64))
    }

    pub fn at(self, scope: &Scope) -> Thread<'_> {
        Thread { scope, context: self }
    }
}

/// One thread's code, at the end of a scope.
#[derive(Clone, Copy)]
pub struct Thread<'a> {
    pub scope: &'a Scope,
    pub context: Context,
}

type Ir = pliron::context::Context;
type BinaryOp<O> = fn(&mut Ir, Value, Value) -> O;

impl Thread<'_> {
    pub fn unary<O: OneResultInterface>(self, op: fn(&mut Ir, Value) -> O, a: Value) -> Value {
        self.scope.register_with_result(&op(self.scope.ctx_mut(), a))
    }

    pub fn binary<O: OneResultInterface>(self, op: BinaryOp<O>, a: Value, b: Value) -> Value {
        self.scope.register_with_result(&op(self.scope.ctx_mut(), a, b))
    }

    fn literal(self, value: ConstantValue, element: ElemType) -> Value {
        ExpandValue::constant(value, element).value(self.scope)
    }

    pub fn word(self, word: u32) -> Value {
        self.literal(ConstantValue::UInt(word.into()), dtype_to_storage_type(DType::U32))
    }

    pub fn flag(self, flag: bool) -> Value {
        self.scope.const_bool(flag)
    }

    pub fn cast(self, value: Value, dtype: DType) -> Value {
        cast_value(self.scope, value, dtype_to_storage_type(dtype).to_type(self.scope.ctx()))
    }

    pub fn to_float(self, value: Value) -> Value {
        cast_value(self.scope, value, self.context.float().to_type(self.scope.ctx()))
    }

    pub fn variable(self, first: Value) -> Value {
        let variable = self.scope.create_local_mut(first.get_type(self.scope.ctx()), None);
        self.store(variable, first);
        variable
    }

    pub fn load(self, pointer: Value) -> Value {
        self.unary(LoadOp::new, pointer)
    }

    pub fn store(self, pointer: Value, value: Value) {
        self.scope.register(&StoreOp::new(self.scope.ctx_mut(), pointer, value));
    }

    pub fn load_each(self, pointers: &[Value]) -> Vec<Value> {
        pointers.iter().map(|pointer| self.load(*pointer)).collect()
    }

    pub fn add_words(self, a: Value, b: Value) -> Value {
        self.binary(IAddOp::new, a, b)
    }

    pub fn mul_add_words(self, a: Value, b: Value, c: Value) -> Value {
        self.add_words(self.binary(IMulOp::new, a, b), c)
    }

    pub fn scaled(self, word: Value, factor: usize) -> Value {
        self.binary(IMulOp::new, word, self.word(factor as u32))
    }

    pub fn div_rem(self, a: Value, b: Value) -> (Value, Value) {
        (self.binary(UDivOp::new, a, b), self.binary(URemOp::new, a, b))
    }

    /// Of two words.
    pub fn least(self, a: Value, b: Value) -> Value {
        self.select(self.below(a, b), a, b)
    }

    /// Into a buffer or a shared array, unchecked.
    pub fn pointer(self, array: Value, offset: Value) -> Value {
        let offset = cast_value(self.scope, offset, usize::__expand_as_type(self.scope));
        self.scope.register_with_result(&IndexOp::maybe_checked(self.scope.ctx_mut(), array, offset, false))
    }

    pub fn shared_floats(self, length: usize) -> Value {
        let float = self.context.float().to_type(self.scope.ctx());
        self.scope.create_shared(ArrayType::get(self.scope.ctx(), float, length), None)
    }

    pub fn when(self, flag: Value, body: impl Fn(Thread)) {
        if_expand(self.scope, flag.into(), |scope| body(self.context.at(scope)));
    }

    /// `a < b`, for words.
    pub fn below(self, a: Value, b: Value) -> Value {
        self.binary(ULessThanOp::new, a, b)
    }

    /// Advances the variable `counter` by `step` while it is below `end`, and shows `body` each value.
    pub fn for_range(self, counter: Value, end: Value, step: Value, mut body: impl FnMut(Thread, Value)) {
        let more = |thread: Thread| thread.below(thread.load(counter), end);
        self.repeat_while(more, |thread| {
            let current = thread.load(counter);
            body(thread, current);
            thread.store(counter, thread.add_words(current, step));
        });
    }

    pub fn repeat_while(self, condition: impl Fn(Thread) -> Value, mut body: impl FnMut(Thread)) {
        WhileBuilder::new(self.scope, |scope| condition(self.context.at(scope)).into())
            .with_body(self.scope, |scope| body(self.context.at(scope)));
    }

    fn bits_dtype(self) -> DType {
        self.precision().pick(DType::U32, DType::U64)
    }

    fn bits(self, bits: u64) -> Value {
        self.literal(ConstantValue::UInt(bits), dtype_to_storage_type(self.bits_dtype()))
    }

    fn fraction_bits(self) -> u64 {
        self.precision().pick(23, 52)
    }

    fn as_bits(self, value: Value) -> Value {
        let element = dtype_to_storage_type(self.bits_dtype());
        reinterpret_value(self.scope, value, element.to_type(self.scope.ctx()))
    }

    fn as_float(self, bits: Value) -> Value {
        reinterpret_value(self.scope, bits, self.context.float().to_type(self.scope.ctx()))
    }

    /// An integer sum, since two XORs in a row would cancel.
    pub fn barrier(self, value: Value) -> Value {
        self.as_float(self.binary(IAddOp::new, self.as_bits(value), self.context.hidden_zero))
    }

    pub fn guarded(self, value: Value) -> Value {
        if self.context.rewrites { self.barrier(value) } else { value }
    }

    /// Hides from the compiler that both arguments are one value, as in `x − x`.
    fn on_floats<O: OneResultInterface>(self, op: BinaryOp<O>, a: Value, b: Value) -> Value {
        self.binary(op, a, if a == b { self.guarded(b) } else { b })
    }

    pub fn compare<O: OneResultInterface>(self, op: BinaryOp<O>, a: Value, b: Value) -> Value {
        let flag = self.on_floats(op, a, b);
        if self.context.rewrites {
            self.binary(BoolNotEqualOp::new, flag, self.context.hidden_false)
        } else {
            flag
        }
    }

    /// Metal and Vulkan may assume that no float is NaN, and fold the instruction to false. So there the bits are
    /// compared, behind a barrier that hides where they came from.
    pub fn is_nan(self, a: Value) -> Value {
        if !self.context.rewrites {
            return self.unary(IsNanOp::new, a);
        }
        let bits = self.binary(IAddOp::new, self.as_bits(a), self.context.hidden_zero);
        let size = self.binary(BitwiseAndOp::new, bits, self.bits(self.precision().bits_of(-0.0) - 1));
        self.binary(ULessThanOp::new, self.bits(self.precision().bits_of(f64::INFINITY)), size)
    }

    /// The greater, or `a` if `b` is NaN.
    pub fn greater_number(self, a: Value, b: Value) -> Value {
        if self.context.rewrites {
            self.select(self.less(a, b), b, a)
        } else {
            self.binary(FMaxOp::new, a, b)
        }
    }

    /// Added to a small number, it rounds that to a whole n, and leaves the exponent of 2ⁿ⁺ˡⁱᶠᵗ in the low bits.
    fn shifter(self, lift: i32) -> f64 {
        let bias = self.precision().bits_of(1.0) >> self.fraction_bits();
        ((1u64 << self.fraction_bits()) + bias) as f64 + f64::from(lift)
    }

    fn exponent_from(self, shifted: Value) -> Value {
        self.as_float(self.binary(ShiftLeftOp::new, self.as_bits(shifted), self.bits(self.fraction_bits())))
    }

    /// The whole n nearest to x/ln 2, and 2ⁿ⁺ˡⁱᶠᵗ, which must be a normal number.
    pub fn nearest_power_of_two(self, x: Value, lift: i32) -> (Value, Value) {
        let shifter = self.splat(self.shifter(lift));
        let shifted = self.mul_add(x, self.splat(LOG2_E), shifter);
        (self.sub(shifted, shifter), self.guarded(self.exponent_from(shifted)))
    }

    pub fn bare_mul_add(self, a: Value, b: Value, c: Value) -> Value {
        self.scope.register_with_result(&FmaOp::new(self.scope.ctx_mut(), a, b, c))
    }

    /// A shader's `fma` may round twice, so there the factors are cut into halves whose products
    /// are exact (Dekker, 1971).
    pub fn exact_mul_sub(self, a: Value, b: Value, c: Value) -> Value {
        if !self.context.rewrites {
            return self.bare_mul_add(a, b, self.unary(FNegOp::new, c));
        }
        let product = self.mul(a, b);
        let mask = self.bits(self.precision().pick(0xffff_f000, u64::MAX << 27));
        // Two low halves of an `f64` would have a product of 54 bits. Rounding one of the cuts saves a bit.
        let cut = match self.precision().pick(None, Some(1 << 26)) {
            Some(half) => self.binary(IAddOp::new, self.as_bits(a), self.bits(half)),
            None => self.as_bits(a),
        };
        let [(a_high, a_low), (b_high, b_low)] = [(a, cut), (b, self.as_bits(b))].map(|(x, bits)| {
            let high = self.as_float(self.binary(BitwiseAndOp::new, bits, mask));
            (high, self.sub(x, high))
        });
        let error = [(a_high, b_high), (a_high, b_low), (a_low, b_high), (a_low, b_low)]
            .into_iter()
            .fold(self.unary(FNegOp::new, product), |sum, (x, y)| self.mul_add(x, y, sum));
        // Unless it cancels, the difference rounds too. Knuth's two-sum finds what it lost.
        let rounded = self.sub(product, c);
        let taken = self.sub(product, rounded);
        let lost = self.add(self.sub(product, self.add(rounded, taken)), self.sub(taken, c));
        let correction = self.add(lost, error);
        let finite = self.less(self.abs(correction), self.splat(f64::INFINITY));
        self.select(finite, self.add(rounded, correction), rounded)
    }
}

impl Words for Thread<'_> {
    type Word = Value;

    fn xor(self, a: Value, b: Value) -> Value {
        self.binary(BitwiseXorOp::new, a, b)
    }

    fn plus(self, a: Value, b: u32) -> Value {
        self.add_words(a, self.word(b))
    }

    fn times(self, a: Value, b: u32) -> (Value, Value) {
        (self.binary(UMulHiOp::new, a, self.word(b)), self.binary(IMulOp::new, a, self.word(b)))
    }
}

impl Lanes for Thread<'_> {
    type Float = Value;
    type Flag = Value;

    fn precision(self) -> Precision {
        self.context.precision
    }

    /// WGSL has no literal for NaN or ∞, and compilers take liberties with 0 and subnormals.
    fn splat(self, value: f64) -> Value {
        if value.is_finite() && value.abs() >= self.precision().min_positive() {
            return self.literal(ConstantValue::Float(value), self.context.float());
        }
        let bits = self.bits(self.precision().bits_of(value));
        self.as_float(self.binary(BitwiseXorOp::new, bits, self.context.hidden_zero))
    }

    fn add(self, a: Value, b: Value) -> Value {
        self.guarded(self.binary(FAddOp::new, a, b))
    }

    /// CubeCL itself folds `x − x` to 0, which is wrong for NaN and ∞. It leaves a sum with `−x` alone, and the device's
    /// compiler makes that one instruction again.
    fn sub(self, a: Value, b: Value) -> Value {
        if self.context.rewrites {
            return self.barrier(self.on_floats(FSubOp::new, a, b));
        }
        self.add(a, self.unary(FNegOp::new, b))
    }

    /// Every compiler would fuse a product into a sum. The program has done that where it may, and
    /// a backward pass relies on recomputing the same bits. Adding a hidden −0 stops it at no cost.
    fn mul(self, a: Value, b: Value) -> Value {
        if self.context.rewrites {
            return self.barrier(self.binary(FMulOp::new, a, b));
        }
        self.bare_mul_add(a, b, self.splat(-0.0))
    }

    fn div(self, a: Value, b: Value) -> Value {
        self.guarded(self.on_floats(FDivOp::new, a, b))
    }

    fn mul_add(self, a: Value, b: Value, c: Value) -> Value {
        self.guarded(self.bare_mul_add(a, b, c))
    }

    fn abs(self, a: Value) -> Value {
        self.unary(FAbsOp::new, a)
    }

    /// The device's own, which serves the small exponents of `exp`. `Op::Round` cannot trust it.
    fn round(self, a: Value) -> Value {
        self.unary(RoundOp::new, a)
    }

    fn less(self, a: Value, b: Value) -> Value {
        self.compare(FLessThanOp::new, a, b)
    }

    /// `x = x` is a test for NaN.
    fn equal(self, a: Value, b: Value) -> Value {
        if a == b {
            return self.unary(BoolNotOp::new, self.is_nan(a));
        }
        self.compare(FEqualOp::new, a, b)
    }

    fn and(self, a: Value, b: Value) -> Value {
        self.binary(BoolAndOp::new, a, b)
    }

    fn or(self, a: Value, b: Value) -> Value {
        self.binary(BoolOrOp::new, a, b)
    }

    fn select(self, flag: Value, yes: Value, no: Value) -> Value {
        self.scope.register_with_result(&SelectOp::new(self.scope.ctx_mut(), flag, yes, no))
    }

    fn shortcut(self, _: Value, _: impl FnOnce() -> Value, long: impl FnOnce() -> Value) -> Value {
        long()
    }

    fn split_exponent(self, a: Value) -> (Value, Value) {
        let (least, one) =
            (self.precision().bits_of(std::f64::consts::FRAC_1_SQRT_2), self.precision().bits_of(1.0));
        let bits = self.binary(IAddOp::new, self.as_bits(a), self.bits(one - least));
        let fraction = self.binary(BitwiseAndOp::new, bits, self.bits((1 << self.fraction_bits()) - 1));
        let biased =
            self.cast(self.binary(ShiftRightOp::new, bits, self.bits(self.fraction_bits())), DType::U32);
        (
            self.as_float(self.binary(IAddOp::new, fraction, self.bits(least))),
            self.sub(self.to_float(biased), self.splat((one >> self.fraction_bits()) as f64)),
        )
    }

    fn power_of_two(self, n: Value) -> Value {
        self.exponent_from(self.binary(FAddOp::new, n, self.splat(self.shifter(0))))
    }
}
