//! Gives values registers. When there are too few, the value that is needed latest moves to memory
//! (Belady, 1966).

use super::instruction::{
    Addend, Address, Computation, Fused, Graph, MachineInstruction, MachineOperand, Node, Register, Routine,
    Unary, Value,
};

const REGISTERS: usize = 16;
/// A register that no node reads for this long may be lent to a value that could have stayed in memory.
const LEAST_IDLE: usize = 12;

#[derive(Clone, Copy, PartialEq)]
struct Held {
    value: Value,
    /// Whether memory lacks it. A live value that no register holds is always in memory.
    only_here: bool,
}

type Registers = [Option<Held>; REGISTERS];

/// Nodes are numbered in order, with an `other` arm before its `usual` one, so that what only the
/// first reads is dead in the second.
struct Allocator {
    /// For each value, the nodes that read it, in order.
    readers: Vec<Vec<usize>>,
    born: Vec<usize>,
    homes: Vec<Option<Address>>,
    /// For each place in the spill area, the last node that reads what was put there.
    spills: Vec<usize>,
    registers: Registers,
    now: usize,
    routine: Routine,
}

pub fn allocate(graph: &Graph) -> Routine {
    let mut allocator = Allocator {
        readers: vec![Vec::new(); graph.homes.len()],
        born: vec![usize::MAX; graph.homes.len()],
        homes: graph.homes.clone(),
        spills: Vec::new(),
        registers: [None; REGISTERS],
        now: 0,
        routine: Routine::default(),
    };
    allocator.survey(&graph.nodes);
    allocator.now = 0;
    allocator.nodes(&graph.nodes);
    Routine { abreast: graph.abreast, spills: allocator.spills.len(), ..allocator.routine }
}

fn length(nodes: &[Node]) -> usize {
    let inside = |node: &Node| match node {
        Node::Either { usual, other, .. } => length(usual) + length(other),
        _ => 0,
    };
    nodes.iter().map(|node| 1 + inside(node)).sum()
}

impl Allocator {
    fn survey(&mut self, nodes: &[Node]) {
        for node in nodes {
            self.now += 1;
            match node {
                Node::Define(value, expression) => {
                    self.born[*value] = self.born[*value].min(self.now);
                    expression.operands().iter().for_each(|operand| self.readers[*operand].push(self.now));
                }
                Node::Store(value, _) => self.readers[*value].push(self.now),
                Node::Either { mask, usual, other, .. } => {
                    self.readers[*mask].push(self.now);
                    self.survey(other);
                    self.survey(usual);
                }
            }
        }
    }

    /// The first node after this one that reads the value.
    fn next_reader(&self, value: Value) -> Option<usize> {
        let readers = &self.readers[value];
        readers.get(readers.partition_point(|reader| *reader <= self.now)).copied()
    }

    fn emit(&mut self, instruction: MachineInstruction) {
        self.routine.body.push(instruction);
    }

    fn holder(&self, value: Value) -> Option<Register> {
        let holds = |held: &Option<Held>| held.is_some_and(|held| held.value == value);
        self.registers.iter().position(holds).map(|register| register as Register)
    }

    /// A value keeps one place for its whole life, so that both arms of a branch agree on it.
    fn home(&mut self, value: Value) -> Address {
        *self.homes[value].get_or_insert_with(|| {
            let free = self.spills.iter().position(|last| *last < self.born[value]);
            let place = free.unwrap_or_else(|| {
                self.spills.push(0);
                self.spills.len() - 1
            });
            self.spills[place] = *self.readers[value].last().expect("only live values are spilled");
            Address::Spill(place)
        })
    }

    /// Makes sure that memory has what the register holds, if that will be read again.
    fn save(&mut self, register: Register) {
        if let Some(Held { value, only_here: true }) = self.registers[usize::from(register)]
            && self.next_reader(value).is_some()
        {
            let to = self.home(value);
            self.emit(MachineInstruction::Store { from: register, to });
        }
    }

    /// A register that may be overwritten, and holds none of `kept`.
    fn vacate(&mut self, kept: &[Value]) -> Register {
        let idle_until = |register: &usize| match self.registers[*register] {
            Some(held) if kept.contains(&held.value) => 0,
            held => held.and_then(|held| self.next_reader(held.value)).unwrap_or(usize::MAX),
        };
        let register = (0..REGISTERS).rev().max_by_key(idle_until).expect("there are registers");
        self.save(register as Register);
        self.registers[register] = None;
        register as Register
    }

    /// Emits an instruction that writes a vacated register, and returns that.
    fn emit_into(&mut self, kept: &[Value], make: impl FnOnce(Register) -> MachineInstruction) -> Register {
        let out = self.vacate(kept);
        self.emit(make(out));
        out
    }

    fn operand(&mut self, value: Value) -> MachineOperand {
        self.holder(value).map_or_else(|| MachineOperand::Memory(self.home(value)), MachineOperand::Register)
    }

    fn load(&mut self, value: Value, kept: &[Value]) -> Register {
        self.holder(value).unwrap_or_else(|| {
            let (register, home) = (self.vacate(kept), self.home(value));
            self.emit(MachineInstruction::Unary(Unary::Copy, register, MachineOperand::Memory(home)));
            self.registers[usize::from(register)] = Some(Held { value, only_here: false });
            register
        })
    }

    /// Loads a value that the next node reads too, as the registers abreast all read a constant, if a register is idle.
    /// The processor does fewer loads in a cycle than sums and products.
    fn share(&mut self, value: Value, kept: &[Value]) {
        let is_idle = |held: Held| {
            !kept.contains(&held.value)
                && self.next_reader(held.value).is_none_or(|next| next > self.now + LEAST_IDLE)
        };
        if self.next_reader(value) == Some(self.now + 1)
            && self.registers.iter().any(|held| held.is_none_or(is_idle))
        {
            self.load(value, kept);
        }
    }

    /// The register of a value that is read for the last time.
    fn freed_by(&self, value: Value) -> Option<Register> {
        self.holder(value).filter(|_| self.next_reader(value).is_none())
    }

    fn nodes(&mut self, nodes: &[Node]) {
        for node in nodes {
            self.now += 1;
            match *node {
                Node::Define(value, expression) => {
                    let register = self.compute(expression);
                    self.registers[usize::from(register)] = Some(Held { value, only_here: true });
                }
                Node::Store(value, to) => {
                    let from = self.load(value, &[]);
                    self.emit(MachineInstruction::Store { from, to });
                }
                Node::Either { mask, ref usual, ref other } => {
                    let (mask, label) = (self.load(mask, &[]), self.routine.labels);
                    self.routine.labels += 2;
                    self.emit(MachineInstruction::JumpIfAny { mask, label });
                    self.either(usual, other, [label, label + 1]);
                }
            }
        }
    }

    /// The usual arm decides where values end up, and the other is a detour that puts them there too.
    fn either(&mut self, usual: &[Node], other: &[Node], [away, back]: [usize; 2]) {
        let (start, before) = (self.now, self.registers);
        self.now += length(other);
        self.nodes(usual);
        self.emit(MachineInstruction::Label(back));
        let end = self.now;
        let after = self.registers.map(|held| held.filter(|held| self.next_reader(held.value).is_some()));

        let body = std::mem::replace(&mut self.routine.body, vec![MachineInstruction::Label(away)]);
        (self.now, self.registers) = (start, before);
        self.nodes(other);
        self.now = end;
        self.rearrange(after);
        self.emit(MachineInstruction::Jump(back));
        let detour = std::mem::replace(&mut self.routine.body, body);
        self.routine.detours.extend(detour);
    }

    fn rearrange(&mut self, wanted: Registers) {
        let mut moves = Vec::new();
        for (register, (held, goal)) in (0..).zip(self.registers.into_iter().zip(wanted)) {
            if held.is_some_and(|held| !wanted.contains(&Some(held))) {
                self.save(register);
            }
            let goal = goal.filter(|goal| held.is_none_or(|held| held.value != goal.value));
            moves.extend(goal.map(|goal| (register, goal.value)));
        }
        while !moves.is_empty() {
            let is_source = |register| moves.iter().any(|(_, value)| self.holder(*value) == Some(register));
            let free = moves.iter().position(|(register, _)| !is_source(*register));
            let (register, value) = moves.swap_remove(free.unwrap_or(0));
            // Moves that wait for each other in a circle are parted through memory.
            if free.is_none() {
                self.save(register);
            }
            let from = self.operand(value);
            self.emit(MachineInstruction::Unary(Unary::Copy, register, from));
            self.registers[usize::from(register)] = None;
        }
        self.registers = wanted;
    }

    /// Returns the register with the result. That may have held an operand, which is read first.
    fn compute(&mut self, expression: Computation) -> Register {
        let kept = expression.operands();
        kept.iter().for_each(|operand| self.share(*operand, kept));
        match expression {
            Computation::Unary(Unary::Copy, a) if let Some(register) = self.freed_by(a) => register,
            Computation::Fused(op, operands) => self.fused(op, operands),
            Computation::Unary(op, a) => {
                let a = self.operand(a);
                self.emit_into(&[], |out| MachineInstruction::Unary(op, out, a))
            }
            Computation::Binary(op, [a, b]) => {
                let swapped = op.mirrored().filter(|_| self.holder(a).is_none() && self.holder(b).is_some());
                let (op, a, b) = swapped.map_or((op, a, b), |mirrored| (mirrored, b, a));
                let (a, b) = (self.load(a, kept), self.operand(b));
                self.emit_into(&[], |out| MachineInstruction::Binary(op, out, a, b))
            }
            Computation::Blend([mask, yes, no]) => {
                let (mask, no, yes) = (self.load(mask, kept), self.load(no, kept), self.operand(yes));
                self.emit_into(&[], |out| MachineInstruction::Blend { out, mask, yes, no })
            }
        }
    }

    /// The instruction overwrites one operand: if possible one that dies, or else one that has to be
    /// loaded anyway. Of the other two, one may stay in memory.
    fn fused(&mut self, op: Fused, operands: [Value; 3]) -> Register {
        let first = (0..3)
            .rev()
            .min_by_key(|i| (self.freed_by(operands[*i]).is_none(), self.holder(operands[*i]).is_some()));
        let first = first.expect("there are three operands");
        let mut rest = [(first + 1) % 3, (first + 2) % 3];
        rest.sort_by_key(|i| self.holder(operands[*i]).is_none());
        let second = self.load(operands[rest[0]], &operands);
        let third = self.operand(operands[rest[1]]);
        let out = self.freed_by(operands[first]).unwrap_or_else(|| {
            let from = self.operand(operands[first]);
            self.emit_into(&operands, |out| MachineInstruction::Unary(Unary::Copy, out, from))
        });
        let addend = match (first, rest) {
            (2, _) => Addend::First,
            (_, [2, _]) => Addend::Second,
            _ => Addend::Third,
        };
        self.emit(MachineInstruction::Fused(op, addend, out, second, third));
        out
    }
}
