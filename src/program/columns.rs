//! Lays a program out for the CPU: each value gets a column, which it shares with values that are
//! not alive at the same time, so that a block of elements stays in the first-level cache.

use super::{Block, Id, Listing, Op, QuickMap, Step, Variable};
use std::{collections::BTreeMap, ops::Range};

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
            constant_slots: QuickMap::default(),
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
    constant_slots: QuickMap<Id, Slot>,
}

type Names = QuickMap<Id, Slot>;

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

    /// The caller releases the frame's parameters and results. This recurses, so it leaves all it can to other
    /// functions, which keeps its stack frame small.
    fn frame(&mut self, block: &Block, parameter_ids: &[Id]) -> Frame {
        let (mut frame, mut names, last_read) = self.open(block, parameter_ids);
        let mut start = 0;
        while start < block.steps.len() {
            let compiled = (self.run_length)(&block.steps[start..]);
            let range = start..start + compiled.max(1);
            let dying = self.place(block, range.clone(), compiled > 0, &frame, &mut names, &last_read);
            frame.instructions.push(match &block.steps[start] {
                _ if compiled > 0 => Instruction::Run(self.runs.len() - 1),
                Step::Branch { outs, condition, arms } => self.branch(outs, *condition, arms, &names),
                Step::Loop { variables, body, limit } => self.repeat(variables, body, *limit, &names),
                step => self.instruction(step, &names),
            });
            self.release(&dying);
            start = range.end;
        }
        for (id, out) in block.results.iter().zip(&frame.results) {
            let source = self.find(&names, *id);
            if source != *out {
                frame.instructions.push(Instruction::Apply { op: Op::Barrier, out: *out, args: [source; 4] });
            }
        }
        frame
    }

    /// An empty frame, the names of its parameters, and the last step that reads each value.
    fn open(&mut self, block: &Block, parameter_ids: &[Id]) -> (Frame, Names, QuickMap<Id, usize>) {
        let parameters: Vec<Slot> = parameter_ids.iter().map(|_| self.movable()).collect();
        let results = block.results.iter().map(|_| self.movable()).collect();
        let names = parameter_ids.iter().copied().zip(parameters.iter().copied()).collect();
        let reads = block.steps.iter().map(Step::reads).enumerate();
        let last_read = reads.flat_map(|(time, ids)| ids.into_iter().map(move |id| (id, time))).collect();
        (Frame { parameters, instructions: Vec::new(), results }, names, last_read)
    }

    /// Gives slots to what a run or one step writes, and returns those to release after it.
    fn place(
        &mut self,
        block: &Block,
        Range { start, end }: Range<usize>,
        is_run: bool,
        Frame { parameters, results, .. }: &Frame,
        names: &mut Names,
        last_read: &QuickMap<Id, usize>,
    ) -> Vec<Slot> {
        let steps = &block.steps[start..end];
        let inputs = steps.iter().flat_map(Step::reads).filter_map(|id| Some((id, *names.get(&id)?)));
        let inputs = BTreeMap::from_iter(inputs);
        let mut dying: Vec<Slot> = (inputs.iter())
            .filter(|(id, slot)| last_read[id] < end && !parameters.contains(slot) && !results.contains(slot))
            .map(|(_, slot)| *slot)
            .collect();
        // An element-wise step may overwrite its argument; a run, a branch or a loop may not.
        if !is_run && steps[0].blocks().is_empty() {
            self.release(&std::mem::take(&mut dying));
        }
        let mut outputs = Vec::new();
        for out in steps.iter().flat_map(Step::outs) {
            let result = block.results.iter().position(|id| *id == out);
            if !is_run || result.is_some() || last_read.get(&out).is_some_and(|time| *time >= end) {
                outputs.push((out, result.map_or_else(|| self.temporary(), |position| results[position])));
            }
        }
        names.extend(outputs.iter().copied());
        if is_run {
            self.runs.push(Run { inputs: inputs.into_iter().collect(), steps: steps.to_vec(), outputs });
        }
        dying
    }

    fn instruction(&mut self, step: &Step, names: &Names) -> Instruction {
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
            Step::Branch { .. } | Step::Loop { .. } => unreachable!("these have frames"),
        }
    }

    fn arm(&mut self, arm: &Block, names: &Names) -> Arm {
        if arm.steps.is_empty() {
            return Arm::Ready(self.find_all(names, &arm.results));
        }
        let frame = self.frame(arm, &arm.captures);
        self.release(&frame.parameters);
        let size = (arm.iterations == 0).then_some(arm.size);
        Arm::Run { captures: self.find_all(names, &arm.captures), frame, size }
    }

    fn branch(&mut self, outs: &[Id], condition: Id, [yes, no]: &[Block; 2], names: &Names) -> Instruction {
        let arms = Box::new([self.arm(yes, names), self.arm(no, names)]);
        for arm in &*arms {
            if let Arm::Run { frame, .. } = arm {
                self.release(&frame.results);
            }
        }
        Instruction::Branch { outs: self.find_all(names, outs), condition: self.find(names, condition), arms }
    }

    fn repeat(&mut self, variables: &[Variable], body: &Block, limit: u32, names: &Names) -> Instruction {
        let captures = Vec::from_iter(body.captures.iter().copied().filter(|id| names.contains_key(id)));
        let parameters = Vec::from_iter(variables.iter().map(|v| v.current).chain(captures.clone()));
        let (origins, frame) = (self.temporary(), self.frame(body, &parameters));
        self.release(frame.parameters.iter().chain(&frame.results).chain([&origins]));
        Instruction::Loop(Box::new(Loop {
            first: variables.iter().map(|variable| self.find(names, variable.first)).collect(),
            last: variables.iter().map(|variable| variable.last.map(|id| names[&id])).collect(),
            captures: self.find_all(names, &captures),
            frame,
            origins,
            limit,
        }))
    }
}
