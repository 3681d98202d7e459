//! The AVX2 instructions that runs are made of, before and after they are given registers.

/// The contents of a vector register.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub struct Register256(pub [u64; 4]);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Copy,
    Sqrt,
    Floor,
    Round,
    /// From signed 32-bit integers, in `f32` alone.
    ToSingle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    /// `a` where `a < b`, else `b`.
    Min,
    /// `a` where `b < a`, else `b`.
    Max,
    And,
    /// `!a & b`.
    AndNot,
    Or,
    Xor,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Equal,
    Unordered,
    /// This and the next two are on integers as wide as the floats.
    AddBits,
    ShiftLeft,
    ShiftRight,
    WordAdd,
    WordMul,
}

impl Binary {
    /// The instruction that gives the same with its operands swapped.
    pub fn mirrored(self) -> Option<Self> {
        use Binary::*;
        match self {
            Sub | Div | Min | Max | AndNot | ShiftLeft | ShiftRight => None,
            Less => Some(Greater),
            Greater => Some(Less),
            LessEqual => Some(GreaterEqual),
            GreaterEqual => Some(LessEqual),
            Add | Mul | And | Or | Xor | Equal | Unordered | AddBits | WordAdd | WordMul => Some(self),
        }
    }
}

/// `a·b + c`, `a·b − c` and `c − a·b`, rounded once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fused {
    MulAdd,
    MulSub,
    NegMulAdd,
}

/// Names one register's worth of a value.
pub type Value = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Computation {
    Unary(Unary, Value),
    Binary(Binary, [Value; 2]),
    Fused(Fused, [Value; 3]),
    /// The second where the first is set, else the third.
    Blend([Value; 3]),
}

impl Computation {
    pub fn operands(&self) -> &[Value] {
        match self {
            Self::Unary(_, a) => std::slice::from_ref(a),
            Self::Binary(_, both) => both,
            Self::Fused(_, three) | Self::Blend(three) => three,
        }
    }
}

pub enum Node {
    Define(Value, Computation),
    Store(Value, Address),
    /// Runs `usual` if no lane of the mask is set, and else `other`. Only what both define is
    /// read afterwards.
    Either {
        mask: Value,
        usual: Vec<Node>,
        other: Vec<Node>,
    },
}

/// The work on a few registers' worth of elements.
pub struct Graph {
    /// How many go through it side by side, so that an instruction seldom waits for the one before. They make up at most
    /// one chunk.
    pub abreast: usize,
    pub nodes: Vec<Node>,
    /// For each value, where it is already in memory, if it is a constant or an input.
    pub homes: Vec<Option<Address>>,
}

/// Each position counts in registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Address {
    Constant(usize),
    Spill(usize),
    Column { slot: usize, position: usize },
}

pub type Register = u8;

#[derive(Clone, Copy, Debug)]
pub enum MachineOperand {
    Register(Register),
    Memory(Address),
}

/// Which of a fused instruction's operands is the addend. The other two are the factors.
#[derive(Clone, Copy, Debug)]
pub enum Addend {
    First,
    Second,
    Third,
}

/// The first register of each is written.
#[derive(Clone, Copy, Debug)]
pub enum MachineInstruction {
    Unary(Unary, Register, MachineOperand),
    Binary(Binary, Register, Register, MachineOperand),
    /// Its first register is also an operand.
    Fused(Fused, Addend, Register, Register, MachineOperand),
    Blend {
        out: Register,
        mask: Register,
        yes: MachineOperand,
        no: Register,
    },
    Store {
        from: Register,
        to: Address,
    },
    JumpIfAny {
        mask: Register,
        label: usize,
    },
    Jump(usize),
    Label(usize),
}

/// A run, ready to be assembled.
#[derive(Default)]
pub struct Routine {
    pub abreast: usize,
    pub body: Vec<MachineInstruction>,
    /// What the body jumps out to, and comes back from.
    pub detours: Vec<MachineInstruction>,
    pub labels: usize,
    pub spills: usize,
}
