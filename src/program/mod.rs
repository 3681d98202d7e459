//! The program that a formula is traced into, and the passes over it. Knows nothing of Burn.
//!
//! A program is in single-assignment form, with nested branches and bounded loops. Every step is
//! pure, so a pass may drop, repeat or move any step whose arguments are in reach.

mod builder;
mod coefficients;
pub mod columns;
mod finiteness;
mod fuse;
mod hash;
mod hoist;
pub mod lanes;
mod merge;
mod op;
pub mod philox;
mod prune;
mod renumber;
mod sink;

pub use builder::Builder;
pub use hash::{QuickHash, QuickMap};
pub use hoist::Split;
pub use op::{Constant, Op};

use std::{
    any::Any,
    collections::{BTreeMap, BTreeSet},
    fmt,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher},
    sync::{Arc, Mutex, OnceLock},
};

/// Names one value of a program.
pub type Id = usize;

/// The type in which a program does its arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    Single,
    Double,
}

impl Precision {
    pub fn pick<T>(self, single: T, double: T) -> T {
        match self {
            Self::Single => single,
            Self::Double => double,
        }
    }

    pub fn round(self, value: f64) -> f64 {
        self.pick(f64::from(value as f32), value)
    }

    pub fn epsilon(self) -> f64 {
        self.pick(f32::EPSILON.into(), f64::EPSILON)
    }

    pub fn min_positive(self) -> f64 {
        self.pick(f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE)
    }

    pub fn bits_of(self, value: f64) -> u64 {
        self.pick((value as f32).to_bits().into(), value.to_bits())
    }

    /// 64 bits of lanes that each hold the low bits of `lane`.
    pub fn fill(self, lane: u64) -> u64 {
        self.pick(lane << 32 | lane & u64::from(u32::MAX), lane)
    }
}

/// Generated numbers, one set for each precision.
pub struct Table {
    pub single: &'static [f64],
    pub double: &'static [f64],
}

impl Table {
    /// A series, of which `f32` needs only the first `terms`.
    pub const fn truncated(terms: usize, double: &'static [f64]) -> Self {
        Self { single: double.split_at(terms).0, double }
    }

    pub fn of(&self, precision: Precision) -> &'static [f64] {
        precision.pick(self.single, self.double)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Apply {
        out: Id,
        op: Op,
        args: Vec<Id>,
    },
    /// Horner's rule. The coefficients are constants, from the lowest degree up.
    Polynomial {
        out: Id,
        x: Id,
        coefficients: Vec<Id>,
    },
    /// Random words from a counter, and a key that is the same for every element. `None` is never read.
    Philox {
        outs: [Option<Id>; 4],
        args: [Id; 6],
    },
    /// `outs` are the results of the first arm where the condition holds, and else of the second.
    Branch {
        outs: Vec<Id>,
        condition: Id,
        arms: [Block; 2],
    },
    /// The body runs from one to `limit` times. Its results are the next value of each variable,
    /// then whether to go on.
    Loop {
        variables: Vec<Variable>,
        body: Block,
        limit: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    pub first: Id,
    /// Its name inside the body.
    pub current: Id,
    /// Its name after the loop, if anything reads it there.
    pub last: Option<Id>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Block {
    pub steps: Vec<Step>,
    pub results: Vec<Id>,
    /// Whether it is the first arm of a branch, which a minority of the elements take, in no order.
    pub is_scattered: bool,
    /// What it reads and does not define, in order and without constants. [`Program`] fills in this and the next two.
    captures: Vec<Id>,
    /// The number of steps, nested ones included.
    pub size: usize,
    /// The most loop iterations that one element can cause.
    iterations: u64,
}

impl Step {
    pub fn blocks(&self) -> &[Block] {
        match self {
            Self::Apply { .. } | Self::Polynomial { .. } | Self::Philox { .. } => &[],
            Self::Branch { arms, .. } => arms,
            Self::Loop { body, .. } => std::slice::from_ref(body),
        }
    }

    fn blocks_mut(&mut self) -> &mut [Block] {
        match self {
            Self::Apply { .. } | Self::Polynomial { .. } | Self::Philox { .. } => &mut [],
            Self::Branch { arms, .. } => arms,
            Self::Loop { body, .. } => std::slice::from_mut(body),
        }
    }

    pub fn outs(&self) -> impl Iterator<Item = Id> {
        let (all, some, variables): (&[Id], &[Option<Id>], &[Variable]) = match self {
            Self::Apply { out, .. } | Self::Polynomial { out, .. } => (std::slice::from_ref(out), &[], &[]),
            Self::Philox { outs, .. } => (&[], outs, &[]),
            Self::Branch { outs, .. } => (outs, &[], &[]),
            Self::Loop { variables, .. } => (&[], &[], variables),
        };
        all.iter().chain(some.iter().flatten()).chain(variables.iter().flat_map(|v| &v.last)).copied()
    }

    /// What the step itself reads, leaving out its blocks.
    fn args(&self) -> Vec<Id> {
        match self {
            Self::Apply { args, .. } => args.clone(),
            Self::Polynomial { x, coefficients, .. } => [&[*x], &coefficients[..]].concat(),
            Self::Philox { args, .. } => args.to_vec(),
            Self::Branch { condition, .. } => vec![*condition],
            Self::Loop { variables, .. } => variables.iter().map(|variable| variable.first).collect(),
        }
    }

    /// Visits [`Self::args`], so that they can be changed.
    fn each_arg(&mut self, visit: &mut impl FnMut(&mut Id)) {
        match self {
            Self::Apply { args, .. } => args.iter_mut().for_each(visit),
            Self::Polynomial { x, coefficients, .. } => [x].into_iter().chain(coefficients).for_each(visit),
            Self::Philox { args, .. } => args.iter_mut().for_each(visit),
            Self::Branch { condition, .. } => visit(condition),
            Self::Loop { variables, .. } => {
                variables.iter_mut().for_each(|variable| visit(&mut variable.first))
            }
        }
    }

    /// Visits each place where the step, or one inside it, reads a value.
    fn each_read(&mut self, visit: &mut impl FnMut(&mut Id)) {
        self.each_arg(visit);
        self.blocks_mut().iter_mut().for_each(|inner| inner.each_read(visit));
    }

    /// Its arguments, and what its blocks capture from outside it.
    fn reads(&self) -> Vec<Id> {
        let captures = self.blocks().iter().flat_map(|inner| &inner.captures);
        let is_own = |id: &Id| matches!(self, Self::Loop { variables, .. } if variables.iter().any(|v| v.current == *id));
        captures.copied().filter(|id| !is_own(id)).chain(self.args()).collect()
    }
}

impl Block {
    pub fn new(steps: Vec<Step>, results: Vec<Id>) -> Self {
        Self { steps, results, ..Self::default() }
    }

    fn each_read(&mut self, visit: &mut impl FnMut(&mut Id)) {
        self.steps.iter_mut().for_each(|step| step.each_read(visit));
        self.results.iter_mut().for_each(visit);
    }

    /// Works from the inside out, so that nothing has to look into a nested block again.
    fn summarize(&mut self, constants: &BTreeMap<Id, Constant>) {
        let mut reads = BTreeSet::from_iter(self.results.iter().copied());
        (self.size, self.iterations) = (self.steps.len(), 0);
        for step in self.steps.iter_mut().rev() {
            // Both arms of a branch count, since a device may run both under a mask.
            let mut iterations = 0u64;
            for inner in step.blocks_mut() {
                inner.summarize(constants);
                self.size += inner.size;
                iterations = iterations.saturating_add(inner.iterations);
            }
            if let Step::Loop { limit, .. } = step {
                iterations = iterations.saturating_add(1).saturating_mul((*limit).into());
            }
            self.iterations = self.iterations.saturating_add(iterations);
            step.outs().for_each(|out| _ = reads.remove(&out));
            reads.extend(step.reads());
        }
        self.captures = reads.into_iter().filter(|id| !constants.contains_key(id)).collect();
    }
}

/// What a program computes.
#[derive(Debug)]
pub struct Listing {
    pub precision: Precision,
    /// Every id is less than this.
    value_count: usize,
    /// Indices are words, and other inputs are floats. `None` is never read.
    pub inputs: Vec<Option<Id>>,
    pub constants: BTreeMap<Id, Constant>,
    /// Its results are the outputs, all floats.
    pub body: Block,
}

impl Listing {
    /// All but the inputs that are never read. Listings that agree in this compile to the same kernel.
    fn essence(&self) -> impl Eq + Hash {
        (self.precision, self.inputs.iter().flatten().count(), &self.constants, &self.body)
    }
}

/// A listing, with what has been derived from it so far.
pub struct Program {
    pub listing: Listing,
    /// The number of steps, nested ones included.
    pub size: usize,
    /// The most loop iterations that one element can cause.
    pub iterations: u64,
    /// Stands for the listing in a kernel's name and in its hash, which every launch takes.
    fingerprint: u64,
    prepared: OnceLock<Box<dyn Any + Send + Sync>>,
    selections: Mutex<QuickMap<Vec<usize>, Arc<Program>>>,
    splits: Mutex<QuickMap<Vec<bool>, Option<Split>>>,
}

impl Program {
    fn new(listing: &Listing, steps: &[Step], results: &[Id]) -> Arc<Self> {
        let mut listing = renumber::renumber(prune::prune(listing, steps, results));
        listing.body.summarize(&listing.constants);
        Arc::new(Self {
            size: listing.body.size,
            iterations: listing.body.iterations,
            fingerprint: BuildHasherDefault::<DefaultHasher>::default().hash_one(listing.essence()),
            listing,
            prepared: OnceLock::new(),
            selections: Mutex::default(),
            splits: Mutex::default(),
        })
    }

    pub fn output_count(&self) -> usize {
        self.listing.body.results.len()
    }

    pub fn inputs_read(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.listing.inputs.len()).filter(|input| self.reads_input(*input))
    }

    pub fn reads_input(&self, input: usize) -> bool {
        self.listing.inputs[input].is_some()
    }

    /// What `prepare` made of the listing at the first call. Only the CPU engine keeps something here.
    pub fn prepared<T: Any + Send + Sync>(&self, prepare: impl FnOnce(&Listing) -> T) -> &T {
        let prepared = self.prepared.get_or_init(|| Box::new(prepare(&self.listing)));
        prepared.downcast_ref().expect("every caller asks for one type")
    }

    /// The program for just these outputs.
    pub fn select(self: &Arc<Self>, outputs: &[usize]) -> Arc<Self> {
        if outputs.iter().copied().eq(0..self.output_count()) {
            return self.clone();
        }
        let Block { steps, results, .. } = &self.listing.body;
        remember(&self.selections, outputs, || {
            Self::new(&self.listing, steps, &Vec::from_iter(outputs.iter().map(|i| results[*i])))
        })
    }

    /// Separates the costly work that depends only on the `chosen` inputs, if there is any.
    pub fn split(&self, chosen: &[bool]) -> Option<Split> {
        remember(&self.splits, chosen, || hoist::split(&self.listing, chosen))
    }
}

impl PartialEq for Program {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.listing.essence() == other.listing.essence()
    }
}

impl Eq for Program {}

impl Hash for Program {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.fingerprint.hash(state);
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Program({:016x}, {} steps)", self.fingerprint, self.size)
    }
}

fn remember<K, V>(memory: &Mutex<QuickMap<Vec<K>, V>>, key: &[K], make: impl FnOnce() -> V) -> V
where
    K: Clone + Eq + Hash,
    V: Clone,
{
    let mut memory = memory.lock().expect("no pass panics");
    match memory.get(key) {
        Some(known) => known.clone(),
        None => memory.entry(key.to_vec()).or_insert(make()).clone(),
    }
}
