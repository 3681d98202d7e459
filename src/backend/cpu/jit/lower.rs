//! Spells a run's steps as AVX2 instructions, on as many values as they need.

use super::{
    block_cost,
    instruction::{Address, Binary, Computation, Fused, Graph, Node, Register256, Unary, Value},
};
use crate::program::{
    Block, Id, Listing, Op, Precision, QuickMap, Step,
    columns::Run,
    lanes::{self, Lanes},
};
use std::{array::from_fn, cell::RefCell};

/// An arm with no more instructions than this costs less than the test for skipping it.
const LONGEST_UNSKIPPED: usize = 8;

/// One for each register that goes abreast.
type Values<const N: usize> = [Value; N];

/// What is asked of the lanes of a flag.
#[derive(Clone, Copy, PartialEq)]
enum Agreement {
    AllSet,
    AllClear,
}

/// The constants of all the runs of a program.
#[derive(Default)]
pub struct Constants {
    pub pool: Vec<Register256>,
    positions: QuickMap<u64, usize>,
}

struct Recording<'a, const N: usize> {
    homes: Vec<Option<Address>>,
    /// The innermost open arm comes last, with the expressions that it has defined.
    arms: Vec<(Vec<Node>, QuickMap<Computation, Value>)>,
    names: QuickMap<Id, Values<N>>,
    constants: &'a mut Constants,
    literals: QuickMap<u64, Value>,
}

#[derive(Clone, Copy)]
struct Recorder<'a, 'b, const N: usize> {
    listing: &'a Listing,
    recording: &'a RefCell<Recording<'b, N>>,
}

pub fn lower<const N: usize>(listing: &Listing, run: &Run, constants: &mut Constants) -> Graph {
    let (homes, arms) = (Vec::new(), vec![Default::default()]);
    let recording = RefCell::new(Recording {
        homes,
        arms,
        names: QuickMap::default(),
        constants,
        literals: QuickMap::default(),
    });
    let recorder = Recorder::<N> { listing, recording: &recording };
    for &(id, slot) in &run.inputs {
        recorder.name(id, from_fn(|position| recorder.fresh(Some(Address::Column { slot, position }))));
    }
    let outputs = QuickMap::<_, _>::from_iter(run.outputs.iter().copied());
    for step in &run.steps {
        recorder.step(step);
        for (id, slot) in step.outs().filter_map(|id| Some((id, *outputs.get(&id)?))) {
            for (position, value) in recorder.get(id).into_iter().enumerate() {
                recorder.push(Node::Store(value, Address::Column { slot, position }));
            }
        }
    }
    let Recording { homes, mut arms, .. } = recording.into_inner();
    Graph { abreast: N, nodes: arms.remove(0).0, homes }
}

impl<const N: usize> Recorder<'_, '_, N> {
    fn fresh(self, home: Option<Address>) -> Value {
        let homes = &mut self.recording.borrow_mut().homes;
        homes.push(home);
        homes.len() - 1
    }

    fn push(self, node: Node) {
        self.recording.borrow_mut().arms.last_mut().expect("an arm is open").0.push(node);
    }

    fn name(self, id: Id, values: Values<N>) {
        self.recording.borrow_mut().names.insert(id, values);
    }

    fn get(self, id: Id) -> Values<N> {
        let named = self.recording.borrow().names.get(&id).copied();
        named.unwrap_or_else(|| self.bits(self.listing.constants[&id].bits(self.precision())))
    }

    /// The constant with these bits in each lane.
    fn bits(self, lane: u64) -> Values<N> {
        let filled = self.precision().fill(lane);
        let Recording { homes, constants: Constants { pool, positions }, literals, .. } =
            &mut *self.recording.borrow_mut();
        let value = literals.entry(filled).or_insert_with(|| {
            let position = positions.entry(filled).or_insert_with(|| {
                pool.push(Register256([filled; 4]));
                pool.len() - 1
            });
            homes.push(Some(Address::Constant(*position)));
            homes.len() - 1
        });
        [*value; N]
    }

    fn define(self, expression: Computation) -> Value {
        let known =
            self.recording.borrow().arms.iter().find_map(|(_, known)| known.get(&expression).copied());
        known.unwrap_or_else(|| {
            let value = self.fresh(None);
            self.push(Node::Define(value, expression));
            self.recording.borrow_mut().arms.last_mut().expect("an arm is open").1.insert(expression, value);
            value
        })
    }

    /// Adding this to a small whole number leaves that number in the low bits.
    fn shifter(self) -> f64 {
        1.0 / self.precision().epsilon()
    }

    fn fraction_bits(self) -> Values<N> {
        self.bits(self.precision().pick(f32::MANTISSA_DIGITS - 1, f64::MANTISSA_DIGITS - 1).into())
    }

    fn exponent_bias(self) -> f64 {
        self.precision().pick(f32::MAX_EXP - 1, f64::MAX_EXP - 1).into()
    }

    fn unary(self, op: Unary, a: Values<N>) -> Values<N> {
        a.map(|a| self.define(Computation::Unary(op, a)))
    }

    fn binary(self, op: Binary, a: Values<N>, b: Values<N>) -> Values<N> {
        from_fn(|k| self.define(Computation::Binary(op, [a[k], b[k]])))
    }

    fn fused(self, op: Fused, a: Values<N>, b: Values<N>, c: Values<N>) -> Values<N> {
        from_fn(|k| self.define(Computation::Fused(op, [a[k], b[k], c[k]])))
    }

    /// What `usual` gives if all lanes of `flag` agree as asked, and else what `other` gives.
    fn either(
        self,
        (flag, agreement): (Values<N>, Agreement),
        usual: impl FnOnce() -> Vec<Values<N>>,
        other: impl FnOnce() -> Vec<Values<N>>,
    ) -> Vec<Values<N>> {
        let join = if agreement == Agreement::AllSet { Binary::And } else { Binary::Or };
        let mut mask = flag[1..].iter().fold(flag[0], |a, b| self.define(Computation::Binary(join, [a, *b])));
        if agreement == Agreement::AllSet {
            mask = self.define(Computation::Binary(Binary::Xor, [mask, self.bits(u64::MAX)[0]]));
        }
        let mut outs: Vec<Values<N>> = Vec::new();
        let open = || self.recording.borrow_mut().arms.push(Default::default());
        let mut close = |results: Vec<Values<N>>| {
            outs.resize_with(results.len(), || from_fn(|_| self.fresh(None)));
            for (out, result) in outs.iter().flatten().zip(results.into_iter().flatten()) {
                self.push(Node::Define(*out, Computation::Unary(Unary::Copy, result)));
            }
            self.recording.borrow_mut().arms.pop().expect("opened just above").0
        };
        open();
        let usual = close(usual());
        open();
        let other = close(other());
        self.push(Node::Either { mask, usual, other });
        outs
    }

    fn block(self, block: &Block) -> Vec<Values<N>> {
        block.steps.iter().for_each(|step| self.step(step));
        block.results.iter().map(|id| self.get(*id)).collect()
    }

    fn step(self, step: &Step) {
        match step {
            Step::Apply { out, op, args } => {
                self.name(*out, self.apply(*op, from_fn(|i| self.get(*args.get(i).unwrap_or(&args[0])))))
            }
            Step::Polynomial { out, x, coefficients } => {
                let (x, terms) = (self.get(*x), coefficients.iter().rev().map(|id| self.get(*id)));
                let sum = terms.reduce(|sum, coefficient| self.mul_add(sum, x, coefficient));
                self.name(*out, sum.expect("a polynomial has coefficients"));
            }
            Step::Branch { outs, condition, arms } => {
                for (out, values) in outs.iter().zip(self.branch(self.get(*condition), arms)) {
                    self.name(*out, values);
                }
            }
            Step::Philox { .. } | Step::Loop { .. } => unreachable!("these are left to the interpreter"),
        }
    }

    /// An arm runs on every lane, unless it is long and no lane takes it.
    fn branch(self, flag: Values<N>, [yes, no]: &[Block; 2]) -> Vec<Values<N>> {
        let is_short = |arm: &Block| block_cost(arm).is_some_and(|cost| cost <= LONGEST_UNSKIPPED);
        let blend = |yes: &[Values<N>], no: &[Values<N>]| {
            Vec::from_iter(yes.iter().zip(no).map(|(yes, no)| self.select(flag, *yes, *no)))
        };
        let (none_yes, none_no) = ((flag, Agreement::AllClear), (flag, Agreement::AllSet));
        match (is_short(yes), is_short(no)) {
            (true, true) => blend(&self.block(yes), &self.block(no)),
            (true, false) => {
                let yes = self.block(yes);
                self.either(none_no, || yes.clone(), || blend(&yes, &self.block(no)))
            }
            (false, no_is_short) => {
                let unused = || vec![self.bits(0); no.results.len()];
                let no = if no_is_short {
                    self.block(no)
                } else {
                    self.either(none_no, unused, || self.block(no))
                };
                self.either(none_yes, || no.clone(), || blend(&self.block(yes), &no))
            }
        }
    }

    fn apply(self, op: Op, [a, b, c, d]: [Values<N>; 4]) -> Values<N> {
        let shifter = self.splat(self.shifter());
        match op {
            Op::Add => self.add(a, b),
            Op::Sub => self.sub(a, b),
            Op::Mul => self.mul(a, b),
            Op::Div => self.div(a, b),
            Op::Neg => self.binary(Binary::Xor, a, self.splat(-0.0)),
            Op::Abs => self.abs(a),
            Op::Sqrt => self.unary(Unary::Sqrt, a),
            Op::Floor => self.unary(Unary::Floor, a),
            Op::Round => self.round(a),
            Op::Ln => lanes::ln(self, a),
            Op::Ln1p => lanes::ln_1p(self, a),
            Op::Exp => lanes::exp(self, a),
            Op::ExpM1 => lanes::exp_m1(self, a),
            Op::PowerOfTwo => self.power_of_two(a),
            Op::Chain => lanes::chain(self, a, b),
            Op::Barrier => a,
            Op::MulAdd => self.mul_add(a, b, c),
            Op::MulSub | Op::ExactMulSub => self.fused(Fused::MulSub, a, b, c),
            Op::NegMulAdd => self.fused(Fused::NegMulAdd, a, b, c),
            Op::Less => self.less(a, b),
            Op::LessEqual => self.binary(Binary::LessEqual, a, b),
            Op::Equal => self.equal(a, b),
            Op::IsNan => self.binary(Binary::Unordered, a, a),
            Op::And | Op::WordAnd => self.and(a, b),
            Op::AndLess => self.and(self.less(a, b), c),
            Op::AndLessEqual => self.and(self.binary(Binary::LessEqual, a, b), c),
            Op::AndEqual => self.and(self.equal(a, b), c),
            Op::Or => self.or(a, b),
            Op::Not => self.binary(Binary::Xor, a, self.bits(u64::MAX)),
            Op::Select => self.select(a, b, c),
            Op::SelectLess if (c, d) == (a, b) => self.binary(Binary::Min, a, b),
            Op::SelectLess if (c, d) == (b, a) => self.binary(Binary::Max, b, a),
            Op::SelectLess => self.select(self.less(a, b), c, d),
            Op::SelectLessEqual => self.select(self.binary(Binary::LessEqual, a, b), c, d),
            Op::SelectEqual => self.select(self.equal(a, b), c, d),
            // In a lane of 64 bits, the high half of a word is zero, and these leave it so.
            Op::WordAdd => self.binary(Binary::WordAdd, a, b),
            Op::WordMul => self.binary(Binary::WordMul, a, b),
            Op::WordShiftRight => self.binary(Binary::ShiftRight, a, b),
            Op::ToWord => self.and(self.add(a, shifter), self.bits((1 << 23) - 1)),
            Op::ToFloat => match self.precision() {
                Precision::Single => self.unary(Unary::ToSingle, a),
                Precision::Double => self.sub(self.or(a, shifter), shifter),
            },
        }
    }
}

macro_rules! binaries {
    ($($name:ident $op:ident),*) => {$(
        fn $name(self, a: Values<N>, b: Values<N>) -> Values<N> {
            self.binary(Binary::$op, a, b)
        }
    )*};
}

impl<const N: usize> Lanes for Recorder<'_, '_, N> {
    type Float = Values<N>;
    type Flag = Values<N>;

    binaries!(add Add, sub Sub, mul Mul, div Div, less Less, equal Equal, and And, or Or);

    fn precision(self) -> Precision {
        self.listing.precision
    }

    fn splat(self, value: f64) -> Values<N> {
        self.bits(self.precision().bits_of(value))
    }

    fn mul_add(self, a: Values<N>, b: Values<N>, c: Values<N>) -> Values<N> {
        self.fused(Fused::MulAdd, a, b, c)
    }

    fn abs(self, a: Values<N>) -> Values<N> {
        self.and(a, self.bits(!self.precision().bits_of(-0.0)))
    }

    fn round(self, a: Values<N>) -> Values<N> {
        self.unary(Unary::Round, a)
    }

    fn select(self, flag: Values<N>, yes: Values<N>, no: Values<N>) -> Values<N> {
        match self.bits(0) {
            zero if no == zero => self.and(flag, yes),
            zero if yes == zero => self.binary(Binary::AndNot, flag, no),
            _ => from_fn(|k| self.define(Computation::Blend([flag[k], yes[k], no[k]]))),
        }
    }

    fn shortcut(
        self,
        flag: Values<N>,
        quick: impl FnOnce() -> Values<N>,
        long: impl FnOnce() -> Values<N>,
    ) -> Values<N> {
        self.either((flag, Agreement::AllSet), || vec![quick()], || vec![long()])[0]
    }

    fn split_exponent(self, a: Values<N>) -> (Values<N>, Values<N>) {
        let precision = self.precision();
        let (least, shifter) = (precision.bits_of(std::f64::consts::FRAC_1_SQRT_2), self.shifter());
        let bits = self.binary(Binary::AddBits, a, self.bits(precision.bits_of(1.0) - least));
        let fraction = self.and(bits, self.bits(shifter as u64 - 1));
        let mantissa = self.binary(Binary::AddBits, fraction, self.bits(least));
        let shifted =
            self.or(self.binary(Binary::ShiftRight, bits, self.fraction_bits()), self.splat(shifter));
        (mantissa, self.sub(shifted, self.splat(shifter + self.exponent_bias())))
    }

    fn power_of_two(self, n: Values<N>) -> Values<N> {
        let biased = self.add(n, self.splat(self.shifter() + self.exponent_bias()));
        self.binary(Binary::ShiftLeft, biased, self.fraction_bits())
    }
}
