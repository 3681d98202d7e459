//! Lays a program out for the CPU: each value gets a column, which it shares with values that are
//! not alive at the same time, so that a block of elements stays in the first-level cache.

use super::{Block, Constant, Id, Listing, Op, Precision, Step};
use std::{collections::HashMap, ops::Range};

/// A place where a column is found while the program runs. The slots of a frame's parameters and
/// results may be pointed away from their homes, which saves a copy.
pub type Slot = usize;

/// The unit of work and of alignment: as many elements as fill 128 bytes.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub struct Chunk(pub [u64; 16]);

#[derive(Clone, Copy, Debug)]
pub enum Home {
    Column(usize),
    /// One chunk of [`Layout::constants`].
    Constant(usize),
}

#[derive(Debug)]
pub enum Instruction {
    /// Unused arguments repeat the first.
    Apply {
        op: Op,
        out: Slot,
        args: [Slot; 4],
    },
    /// The coefficients are a range of [`Layout::constants`], from the lowest degree up.
    Polynomial {
        out: Slot,
        x: Slot,
        coefficients: Range<usize>,
    },
    Philox {
        outs: [Option<Slot>; 4],
        args: Box<[Slot; 6]>,
    },
    Branch {
        outs: Vec<Slot>,
        condition: Slot,
        arms: Box<[Arm; 2]>,
    },
    Loop(Box<Loop>),
}

#[derive(Debug)]
pub enum Arm {
    /// The arm has no steps, and these are its results.
    Ready(Vec<Slot>),
    Run {
        captures: Vec<Slot>,
        frame: Frame,
        /// The number of its steps, if it has no loop and so costs any element about the same.
        size: Option<usize>,
    },
}

#[derive(Debug)]
pub struct Loop {
    pub first: Vec<Slot>,
    pub last: Vec<Option<Slot>>,
    pub captures: Vec<Slot>,
    /// Its parameters are the variables, then the captures.
    pub frame: Frame,
    /// Where each running element came from.
    pub origins: Slot,
    pub limit: u32,
}

/// A block that reads only its parameters and constants.
#[derive(Debug)]
pub struct Frame {
    pub parameters: Vec<Slot>,
    pub instructions: Vec<Instruction>,
    pub results: Vec<Slot>,
}

#[derive(Debug)]
pub struct Layout {
    /// Its parameters are the inputs that are read.
    pub frame: Frame,
    pub homes: Vec<Home>,
    pub columns: usize,
    /// Each is one value in every lane. A flag fills a lane with its bit; a word is the low 32 bits.
    pub constants: Vec<Chunk>,
}

impl Layout {
    pub fn new(listing: &Listing) -> Self {
        let mut planner = Planner {
            listing,
            homes: Vec::new(),
            free: Vec::new(),
            temporaries: Vec::new(),
            constants: Vec::new(),
            constant_slots: HashMap::new(),
        };
        let inputs: Vec<Id> = listing.inputs.iter().flatten().copied().collect();
        let frame = planner.frame(&listing.body, &inputs);
        Self { frame, homes: planner.homes, columns: planner.temporaries.len(), constants: planner.constants }
    }
}

struct Planner<'a> {
    listing: &'a Listing,
    homes: Vec<Home>,
    free: Vec<usize>,
    /// For each column, the slot that always points to it.
    temporaries: Vec<Slot>,
    constants: Vec<Chunk>,
    constant_slots: HashMap<Id, Slot>,
}

type Names = HashMap<Id, Slot>;

impl Planner<'_> {
    fn slot(&mut self, home: Home) -> Slot {
        self.homes.push(home);
        self.homes.len() - 1
    }

    fn temporary(&mut self) -> Slot {
        if let Some(column) = self.free.pop() {
            return self.temporaries[column];
        }
        let slot = self.slot(Home::Column(self.temporaries.len()));
        self.temporaries.push(slot);
        slot
    }

    /// A slot of its own, which may be pointed elsewhere.
    fn movable(&mut self) -> Slot {
        let temporary = self.temporary();
        self.slot(self.homes[temporary])
    }

    fn release<'s>(&mut self, slots: impl IntoIterator<Item = &'s Slot>) {
        for slot in slots {
            if let Home::Column(column) = self.homes[*slot] {
                self.free.push(column);
            }
        }
    }

    fn store_constant(&mut self, id: Id) -> usize {
        let lane = match self.listing.constants[&id] {
            Constant::Float(bits) => {
                self.listing.precision.pick((f64::from_bits(bits) as f32).to_bits().into(), bits)
            }
            Constant::Flag(flag) => u64::MAX * u64::from(flag),
            Constant::Word(word) => word.into(),
        };
        let filled = match self.listing.precision {
            Precision::Single => lane << 32 | lane,
            Precision::Double => lane,
        };
        self.constants.push(Chunk([filled; 16]));
        self.constants.len() - 1
    }

    fn find(&mut self, names: &Names, id: Id) -> Slot {
        if let Some(slot) = names.get(&id).or(self.constant_slots.get(&id)) {
            return *slot;
        }
        let home = Home::Constant(self.store_constant(id));
        let slot = self.slot(home);
        self.constant_slots.insert(id, slot);
        slot
    }

    fn find_all(&mut self, names: &Names, ids: &[Id]) -> Vec<Slot> {
        ids.iter().map(|id| self.find(names, *id)).collect()
    }

    /// The caller releases the frame's parameters and results.
    fn frame(&mut self, block: &Block, parameter_ids: &[Id]) -> Frame {
        let parameters: Vec<Slot> = parameter_ids.iter().map(|_| self.movable()).collect();
        let results: Vec<Slot> = block.results.iter().map(|_| self.movable()).collect();
        let mut names: Names = parameter_ids.iter().copied().zip(parameters.iter().copied()).collect();
        let reads: Vec<_> = block.steps.iter().map(Step::reads).collect();
        let last_read: HashMap<Id, usize> =
            reads.iter().enumerate().flat_map(|(time, ids)| ids.iter().map(move |id| (*id, time))).collect();

        let mut instructions = Vec::new();
        for (time, step) in block.steps.iter().enumerate() {
            let dying: Vec<Slot> = (reads[time].iter())
                .filter(|id| last_read[id] == time)
                .filter_map(|id| names.get(id).copied())
                .filter(|slot| !parameters.contains(slot) && !results.contains(slot))
                .collect();
            // An element-wise step may overwrite its argument; a branch or a loop may not.
            let (before, after) = if step.blocks().is_empty() { (dying, vec![]) } else { (vec![], dying) };
            self.release(&before);
            for out in step.outs() {
                let result = block.results.iter().position(|id| *id == out);
                names.insert(out, result.map_or_else(|| self.temporary(), |position| results[position]));
            }
            instructions.push(self.instruction(step, &names));
            self.release(&after);
        }
        for (id, out) in block.results.iter().zip(&results) {
            let source = self.find(&names, *id);
            if source != *out {
                instructions.push(Instruction::Apply { op: Op::Barrier, out: *out, args: [source; 4] });
            }
        }
        Frame { parameters, instructions, results }
    }

    fn instruction(&mut self, step: &Step, names: &Names) -> Instruction {
        let captured =
            |block: &Block| Vec::from_iter(block.reads().into_iter().filter(|id| names.contains_key(id)));
        match step {
            Step::Apply { out, op, args } => {
                let args = std::array::from_fn(|i| self.find(names, *args.get(i).unwrap_or(&args[0])));
                Instruction::Apply { op: *op, out: names[out], args }
            }
            Step::Polynomial { out, x, coefficients } => {
                let start = self.constants.len();
                for id in coefficients {
                    self.store_constant(*id);
                }
                let coefficients = start..self.constants.len();
                Instruction::Polynomial { out: names[out], x: self.find(names, *x), coefficients }
            }
            Step::Philox { outs, args } => Instruction::Philox {
                outs: outs.map(|out| out.map(|id| names[&id])),
                args: Box::new(args.map(|id| self.find(names, id))),
            },
            Step::Branch { outs, condition, arms } => {
                let arms = arms.each_ref().map(|arm| {
                    if arm.steps.is_empty() {
                        return Arm::Ready(self.find_all(names, &arm.results));
                    }
                    let captures = captured(arm);
                    let frame = self.frame(arm, &captures);
                    self.release(&frame.parameters);
                    let size = (arm.iterations() == 0).then(|| arm.size());
                    Arm::Run { captures: self.find_all(names, &captures), frame, size }
                });
                for arm in &arms {
                    if let Arm::Run { frame, .. } = arm {
                        self.release(&frame.results);
                    }
                }
                let (outs, condition) = (self.find_all(names, outs), self.find(names, *condition));
                Instruction::Branch { outs, condition, arms: Box::new(arms) }
            }
            Step::Loop { variables, body, limit } => {
                let (captures, origins) = (captured(body), self.temporary());
                let parameters = Vec::from_iter(variables.iter().map(|v| v.current).chain(captures.clone()));
                let frame = self.frame(body, &parameters);
                self.release(frame.parameters.iter().chain(&frame.results).chain([&origins]));
                Instruction::Loop(Box::new(Loop {
                    first: self.find_all(names, &step.args()),
                    last: variables.iter().map(|variable| variable.last.map(|id| names[&id])).collect(),
                    captures: self.find_all(names, &captures),
                    frame,
                    origins,
                    limit: *limit,
                }))
            }
        }
    }
}
