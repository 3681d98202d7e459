//! Assembles routines into functions that loop over a block.
//!
//! The encodings are those of Intel's Software Developer's Manual, volume 2. They are written out because one
//! format serves every vector instruction, and dynasm 5.1 misencodes `vpsrlq` and the fused ones in `f64`.
//!
//! | Register | Holds |
//! | --- | --- |
//! | `rdi`, `rsi`, `rdx`, `rcx` | the arguments: cursors, constants, spill area, and bytes in a column |
//! | `r8` | how many of those bytes are done |
//! | `rax` | where one column has got to |

use super::instruction::{
    Addend, Address, Binary, Fused, MachineInstruction, MachineOperand, Register, Register256, Routine, Unary,
};
use crate::{backend::cpu::vector::Cursor, program::Precision};
use std::mem::offset_of;

const WIDTH: usize = size_of::<Register256>();
const RAX: u8 = 0;
const RDX: u8 = 2;
const RSI: u8 = 6;
const RDI: u8 = 7;

/// What a VEX prefix and the byte after it say of an instruction.
#[derive(Clone, Copy)]
struct Opcode {
    /// 1, 2 or 3, for the maps 0F, 0F38 and 0F3A.
    map: u8,
    byte: u8,
    has_66: bool,
    w: bool,
}

impl Opcode {
    const fn plain(byte: u8) -> Self {
        Self { map: 1, byte, has_66: false, w: false }
    }

    const fn with_66(map: u8, byte: u8) -> Self {
        Self { map, byte, has_66: true, w: false }
    }
}

struct Encoder {
    code: Vec<u8>,
    precision: Precision,
    /// Where each label of the routine is.
    labels: Vec<usize>,
    /// Where each jump ends, and its label.
    jumps: Vec<(usize, usize)>,
    /// The slot of the column that `rax` points into.
    pointed: Option<usize>,
}

/// The code, and where in it each routine starts.
pub fn assemble(routines: &[Routine], precision: Precision) -> (Vec<u8>, Vec<usize>) {
    let mut encoder =
        Encoder { code: Vec::new(), precision, labels: Vec::new(), jumps: Vec::new(), pointed: None };
    let entries = routines.iter().map(|routine| encoder.routine(routine)).collect();
    (encoder.code, entries)
}

impl Encoder {
    fn routine(&mut self, routine: &Routine) -> usize {
        let (entry, again) = (self.code.len().next_multiple_of(64), routine.labels);
        self.labels = vec![0; routine.labels + 1];
        self.code.resize(entry, 0xcc); // int3
        self.code.extend([0xf3, 0x0f, 0x1e, 0xfa, 0x45, 0x31, 0xc0]); // endbr64; xor r8d, r8d
        self.instruction(MachineInstruction::Label(again));
        routine.body.iter().for_each(|instruction| self.instruction(*instruction));
        self.code.extend([0x49, 0x81, 0xc0]); // add r8, …
        self.code.extend(((routine.abreast * WIDTH) as u32).to_le_bytes());
        self.code.extend([0x49, 0x39, 0xc8]); // cmp r8, rcx
        self.jump(&[0x0f, 0x82], again); // jb
        self.code.extend([0xc5, 0xf8, 0x77, 0xc3]); // vzeroupper; ret
        routine.detours.iter().for_each(|instruction| self.instruction(*instruction));
        for (end, label) in self.jumps.drain(..) {
            let distance = self.labels[label] as i32 - end as i32;
            self.code[end - 4..end].copy_from_slice(&distance.to_le_bytes());
        }
        entry
    }

    fn jump(&mut self, opcode: &[u8], label: usize) {
        self.code.extend(opcode.iter().chain(&[0; 4]));
        self.jumps.push((self.code.len(), label));
    }

    /// The ModRM byte and the displacement, for a register and `[base + offset]`.
    fn memory(&mut self, register: u8, base: u8, offset: usize) {
        let fields = (register & 7) << 3 | base;
        if offset < 128 {
            self.code.extend([0x40 | fields, offset as u8]);
        } else {
            self.code.push(0x80 | fields);
            self.code.extend((offset as u32).to_le_bytes());
        }
    }

    /// A base register and an offset from it.
    fn reach(&mut self, address: Address) -> (u8, usize) {
        match address {
            Address::Constant(position) => (RSI, position * WIDTH),
            Address::Spill(position) => (RDX, position * WIDTH),
            Address::Column { slot, position } => {
                if self.pointed.replace(slot) != Some(slot) {
                    let cursor = slot * size_of::<Cursor<f32>>();
                    self.code.extend([0x4c, 0x89, 0xc0, 0x48, 0x23]); // mov rax, r8; and rax, …
                    self.memory(RAX, RDI, cursor + offset_of!(Cursor<f32>, moves));
                    self.code.extend([0x48, 0x03]); // add rax, …
                    self.memory(RAX, RDI, cursor + offset_of!(Cursor<f32>, first));
                }
                (RAX, position * WIDTH)
            }
        }
    }

    /// An instruction on 256 bits. If it has no `second` operand, that is 0.
    fn vector(&mut self, opcode: Opcode, first: Register, second: Register, third: MachineOperand) {
        let (base, offset) = match third {
            MachineOperand::Register(register) => (register, None),
            MachineOperand::Memory(address) => {
                let (base, offset) = self.reach(address);
                (base, Some(offset))
            }
        };
        // The prefix holds the second operand and the high bits of the others, all inverted.
        let (r, b) = (u8::from(first < 8) << 7, u8::from(base < 8) << 5);
        let rest = (!second & 15) << 3 | 0b100 | u8::from(opcode.has_66);
        if opcode.map == 1 && !opcode.w && base < 8 {
            self.code.extend([0xc5, r | rest, opcode.byte]);
        } else {
            self.code.extend([0xc4, r | 0x40 | b | opcode.map, u8::from(opcode.w) << 7 | rest, opcode.byte]);
        }
        match offset {
            Some(offset) => self.memory(first, base, offset),
            None => self.code.push(0xc0 | (first & 7) << 3 | base & 7),
        }
    }

    /// For the instructions whose `f64` form has the prefix 66.
    fn float(&self, byte: u8) -> Opcode {
        Opcode { has_66: self.precision == Precision::Double, ..Opcode::plain(byte) }
    }

    /// For those of the map 0F38 whose `f64` form has the bit W.
    fn sized(&self, byte: u8) -> Opcode {
        Opcode { w: self.precision == Precision::Double, ..Opcode::with_66(2, byte) }
    }

    /// With its immediate byte, if it has one.
    fn unary(&self, op: Unary) -> (Opcode, Option<u8>) {
        // The immediates choose a direction, and leave the inexact flag alone.
        let round = Opcode::with_66(3, self.precision.pick(0x08, 0x09));
        match op {
            Unary::Copy => (Opcode::plain(0x10), None),
            Unary::Sqrt => (self.float(0x51), None),
            Unary::Floor => (round, Some(9)),
            Unary::Round => (round, Some(8)),
            Unary::ToSingle => (Opcode::plain(0x5b), None),
        }
    }

    fn binary(&self, op: Binary) -> (Opcode, Option<u8>) {
        let compare = |predicate: u8| (self.float(0xc2), Some(predicate));
        let opcode = match op {
            Binary::Add => self.float(0x58),
            Binary::Mul => self.float(0x59),
            Binary::Sub => self.float(0x5c),
            Binary::Min => self.float(0x5d),
            Binary::Div => self.float(0x5e),
            Binary::Max => self.float(0x5f),
            Binary::And => Opcode::plain(0x54),
            Binary::AndNot => Opcode::plain(0x55),
            Binary::Or => Opcode::plain(0x56),
            Binary::Xor => Opcode::plain(0x57),
            Binary::AddBits => Opcode::with_66(1, self.precision.pick(0xfe, 0xd4)),
            Binary::ShiftLeft => self.sized(0x47),
            Binary::ShiftRight => self.sized(0x45),
            Binary::WordAdd => Opcode::with_66(1, 0xfe),
            Binary::WordMul => Opcode::with_66(2, 0x40),
            Binary::Equal => return compare(0),
            Binary::Less => return compare(1),
            Binary::LessEqual => return compare(2),
            Binary::Unordered => return compare(3),
            Binary::GreaterEqual => return compare(13),
            Binary::Greater => return compare(14),
        };
        (opcode, None)
    }

    fn instruction(&mut self, instruction: MachineInstruction) {
        match instruction {
            MachineInstruction::Unary(op, out, a) => {
                let (opcode, immediate) = self.unary(op);
                self.vector(opcode, out, 0, a);
                self.code.extend(immediate);
            }
            MachineInstruction::Binary(op, out, a, b) => {
                let (opcode, immediate) = self.binary(op);
                self.vector(opcode, out, a, b);
                self.code.extend(immediate);
            }
            MachineInstruction::Fused(op, addend, out, a, b) => {
                let form = match addend {
                    Addend::Second => 0x90, // 132
                    Addend::Third => 0xa0,  // 213
                    Addend::First => 0xb0,  // 231
                };
                let kind = match op {
                    Fused::MulAdd => 0x08,
                    Fused::MulSub => 0x0a,
                    Fused::NegMulAdd => 0x0c,
                };
                self.vector(self.sized(form | kind), out, a, b);
            }
            // A flag fills its lane, so `vblendvps` and `vtestps` serve `f64` too.
            MachineInstruction::Blend { out, mask, yes, no } => {
                self.vector(Opcode::with_66(3, 0x4a), out, no, yes);
                self.code.push(mask << 4);
            }
            MachineInstruction::JumpIfAny { mask, label } => {
                self.vector(Opcode::with_66(2, 0x0e), mask, 0, MachineOperand::Register(mask));
                self.jump(&[0x0f, 0x85], label); // jnz
            }
            MachineInstruction::Store { from, to } => {
                self.vector(Opcode::plain(0x11), from, 0, MachineOperand::Memory(to))
            }
            MachineInstruction::Jump(label) => self.jump(&[0xe9], label),
            MachineInstruction::Label(label) => (self.labels[label], self.pointed) = (self.code.len(), None),
        }
    }
}
