//! The operations, and their meaning on constants.

use super::Precision;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    /// The bits of an `f64` that the program's precision holds exactly.
    Float(u64),
    Flag(bool),
    /// An unsigned 32-bit integer whose arithmetic wraps.
    Word(u32),
}

impl Constant {
    pub fn float(value: f64) -> Self {
        Self::Float(value.to_bits())
    }

    /// As a lane on the CPU: a flag fills it with its bit, and a word is the low 32 bits.
    pub fn bits(self, precision: Precision) -> u64 {
        match self {
            Self::Float(bits) => precision.bits_of(f64::from_bits(bits)),
            Self::Flag(flag) => u64::MAX * u64::from(flag),
            Self::Word(word) => word.into(),
        }
    }

    pub fn as_float(self) -> Option<f64> {
        match self {
            Self::Float(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }
}

/// The arguments are called `a`, `b`, `c` and `d`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Neg,
    Abs,
    Sqrt,
    Floor,
    /// To the nearest whole number, ties to even.
    Round,
    Ln,
    Ln1p,
    Exp,
    ExpM1,
    /// 2ᵃ, for a whole `a` in the range of normal numbers.
    PowerOfTwo,
    /// The chain rule's product: zero if either factor is, whatever the other.
    Chain,
    /// `a·b − c` from the exact product, so that it is accurate however much cancels.
    ExactMulSub,
    /// `a`, which no compiler may merge with the steps around it.
    Barrier,
    /// `a·b + c`. This and the next two may round once or twice.
    MulAdd,
    /// `a·b − c`.
    MulSub,
    /// `c − a·b`.
    NegMulAdd,
    Less,
    LessEqual,
    Equal,
    IsNan,
    And,
    /// `a < b`, and the flag `c`; and so for the next two.
    AndLess,
    AndLessEqual,
    AndEqual,
    Or,
    Not,
    /// `b` where the flag `a` is set, else `c`.
    Select,
    /// `c` where `a < b`, else `d`; and so for the next two.
    SelectLess,
    SelectLessEqual,
    SelectEqual,
    WordAdd,
    WordMul,
    WordAnd,
    /// By `b < 32` bits.
    WordShiftRight,
    /// Of a whole number in [0, 2²³).
    ToWord,
    /// Of a word below 2³¹.
    ToFloat,
}

impl Op {
    /// Whether the result is neither a flag nor a word.
    pub(super) fn gives_float(self) -> bool {
        use Op::*;
        let is_flag = matches!(
            self,
            Less | LessEqual | Equal | IsNan | And | AndLess | AndLessEqual | AndEqual | Or | Not
        );
        !is_flag && !matches!(self, WordAdd | WordMul | WordAnd | WordShiftRight | ToWord)
    }

    pub(super) fn commutes(self) -> bool {
        matches!(self, Self::Add | Self::Mul | Self::Chain | Self::Equal | Self::And | Self::Or)
    }

    /// The result on constants, unless it has to wait until the program runs.
    pub(super) fn fold(self, args: &[Constant], precision: Precision) -> Option<Constant> {
        use Constant::*;
        use Op::*;
        let float = |value: f64| Some(Constant::float(precision.round(value)));
        match (self, args) {
            (Not, [Flag(a)]) => return Some(Flag(!a)),
            (ToFloat, [Word(a)]) => return float((*a).into()),
            (WordAdd, [Word(a), Word(b)]) => return Some(Word(a.wrapping_add(*b))),
            (WordMul, [Word(a), Word(b)]) => return Some(Word(a.wrapping_mul(*b))),
            (WordAnd, [Word(a), Word(b)]) => return Some(Word(a & b)),
            (WordShiftRight, [Word(a), Word(b)]) => return Some(Word(a.wrapping_shr(*b))),
            _ => {}
        }
        let (a, b) = (args[0].as_float()?, args[args.len() - 1].as_float()?);
        match self {
            Add => float(a + b),
            Sub => float(a - b),
            Mul => float(a * b),
            Div => float(a / b),
            Neg => float(-a),
            Abs => float(a.abs()),
            Sqrt => float(a.sqrt()),
            Floor => float(a.floor()),
            Round => float(a.round_ties_even()),
            Ln => float(a.ln()),
            Ln1p => float(a.ln_1p()),
            Exp => float(a.exp()),
            ExpM1 => float(a.exp_m1()),
            PowerOfTwo => float(2f64.powi(a as i32)),
            ExactMulSub => float(a.mul_add(args[1].as_float()?, -b)),
            Less => Some(Flag(a < b)),
            LessEqual => Some(Flag(a <= b)),
            Equal => Some(Flag(a == b)),
            IsNan => Some(Flag(a.is_nan())),
            ToWord => Some(Word(a as u32)),
            _ => None,
        }
    }
}
