//! Lays a program out for the CPU: each value gets a column, which it shares with values that are
//! not alive at the same time, so that a block of elements stays in the first-level cache.

use super::{Block, Id, Listing, Op, Step};
use std::{
    collections::{BTreeMap, HashMap},
    ops::Range,
};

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
    /// One chunk of [`ColumnPlan::constants`].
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
    /// The coefficients are a range of [`ColumnPlan::constants`], from the lowest degree up.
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
    /// This one of [`ColumnPlan::runs`].
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    Run(usize),
}

/// Steps that are compiled together. Only what is read after them gets a column.
#[derive(Debug)]
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
pub struct Run {
    pub inputs: Vec<(Id, Slot)>,
    pub steps: Vec<Step>,
    pub outputs: Vec<(Id, Slot)>,
}

/// How many of some steps, from the first on, make one [`Run`]. With 0, the first is interpreted.
type RunLength<'a> = &'a dyn Fn(&[Step]) -> usize;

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
pub struct ColumnPlan {
    /// Its parameters are the inputs that are read.
    pub frame: Frame,
    pub homes: Vec<Home>,
    pub columns: usize,
    /// Each is one value in every lane.
    pub constants: Vec<Chunk>,
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    pub runs: Vec<Run>,
}

impl ColumnPlan {
    pub fn new(listing: &Listing, run_length: RunLength) -> Self {
        let mut planner = Planner {
            listing,
            run_length,
            runs: Vec::new(),
            homes: Vec::new(),
            free: Vec::new(),
            temporaries: Vec::new(),
            constants: Vec::new(),
            constant_slots: HashMap::new(),
        };
        let inputs: Vec<Id> = listing.inputs.iter().flatten().copied().collect();
        let frame = planner.frame(&listing.body, &inputs);
        let Planner { homes, temporaries, constants, runs, .. } = planner;
        Self { frame, homes, columns: temporaries.len(), constants, runs }
    }
}

struct Planner<'a> {
    listing: &'a Listing,
    run_length: RunLength<'a>,
    runs: Vec<Run>,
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
        let precision = self.listing.precision;
        let filled = precision.fill(self.listing.constants[&id].bits(precision));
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

        let (mut instructions, mut start) = (Vec::new(), 0);
        while start < block.steps.len() {
            let compiled = (self.run_length)(&block.steps[start..]);
            let end = start + compiled.max(1);
            let steps = &block.steps[start..end];
            let inputs = reads[start..end].iter().flatten().filter_map(|id| Some((*id, *names.get(id)?)));
            let inputs = BTreeMap::from_iter(inputs);
            let dying: Vec<Slot> = (inputs.iter())
                .filter(|(id, slot)| {
                    last_read[id] < end && !parameters.contains(slot) && !results.contains(slot)
                })
                .map(|(_, slot)| *slot)
                .collect();
            // An element-wise step may overwrite its argument; a run, a branch or a loop may not.
            let overwrites = compiled == 0 && steps[0].blocks().is_empty();
            let (before, after) = if overwrites { (dying, vec![]) } else { (vec![], dying) };
            self.release(&before);
            let mut outputs = Vec::new();
            for out in steps.iter().flat_map(Step::outs) {
                let result = block.results.iter().position(|id| *id == out);
                if compiled == 0 || result.is_some() || last_read.get(&out).is_some_and(|time| *time >= end) {
                    outputs
                        .push((out, result.map_or_else(|| self.temporary(), |position| results[position])));
                }
            }
            names.extend(outputs.iter().copied());
            instructions.push(if compiled == 0 {
                self.instruction(&steps[0], &names)
            } else {
                self.runs.push(Run { inputs: inputs.into_iter().collect(), steps: steps.to_vec(), outputs });
                Instruction::Run(self.runs.len() - 1)
            });
            self.release(&after);
            start = end;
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
