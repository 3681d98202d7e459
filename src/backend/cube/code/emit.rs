//! Turns a program's steps into CubeCL's, one value a step. Keeping the values in an array instead
//! makes shaders compile some fifty times more slowly.

use super::instructions::Thread;
use crate::program::{
    Block, Constant, Id, Listing, Op, Program, Step, Variable,
    lanes::{self, Lanes},
    philox::philox,
};
use burn::tensor::DType;
use cubecl::{
    ir::{
        dialect::{bitwise::*, cmp::*, general::*, math::*},
        pliron::value::Value,
    },
    prelude::if_else_expand,
};
use std::collections::HashMap;

/// How many copies of these programs a kernel may hold, with `extra` instructions beside each. Shaders take far longer
/// to compile.
pub fn copies<'a>(thread: Thread, programs: impl IntoIterator<Item = &'a Program>, extra: usize) -> usize {
    let each = programs.into_iter().map(|program| length(&program.listing.body)).sum::<usize>() + extra;
    (if thread.context.rewrites { 128 } else { 1024 } / each.max(1)).max(1)
}

/// About how many instructions a block comes to.
fn length(block: &Block) -> usize {
    let of_step = |step: &Step| match step {
        Step::Apply { op: Op::Ln | Op::Ln1p | Op::Exp | Op::ExpM1, .. } => 24,
        Step::Polynomial { coefficients, .. } => coefficients.len(),
        Step::Philox { .. } => 60,
        _ => 1 + step.blocks().iter().map(length).sum::<usize>(),
    };
    block.steps.iter().map(of_step).sum()
}

/// Each output of the program, for each of `lanes` elements. An input has a value for each of them, or one for all.
///
/// Copies of a long program compile slowly, so there the elements take turns through one. They wait in queues of
/// registers: each turn takes an input from the front, and leaves an output at the back.
pub fn for_lanes(thread: Thread, program: &Program, inputs: &[Vec<Value>], lanes: usize) -> Vec<Vec<Value>> {
    if lanes <= copies(thread, [program], 0) {
        let mut outputs = vec![Vec::new(); program.output_count()];
        for lane in 0..lanes {
            let own = inputs.iter().map(|values| values[lane % values.len()]).collect();
            let results = Emitter::emit(thread, &program.listing, own);
            outputs.iter_mut().zip(results).for_each(|(output, result)| output.push(result));
        }
        return outputs;
    }
    let queue = |values: &Vec<Value>| Vec::from_iter(values.iter().map(|value| thread.variable(*value)));
    let waiting = Vec::from_iter(inputs.iter().map(queue));
    let done = Vec::from_iter((0..program.output_count()).map(|_| queue(&vec![thread.splat(1.0); lanes])));
    thread.for_range(
        thread.variable(thread.word(0)),
        thread.word(lanes as u32),
        thread.word(1),
        |thread, _| {
            let fronts = waiting.iter().map(|queue| thread.load(queue[0])).collect();
            let results = Emitter::emit(thread, &program.listing, fronts);
            for pair in waiting.iter().chain(&done).flat_map(|queue| queue.windows(2)) {
                thread.store(pair[0], thread.load(pair[1]));
            }
            done.iter().zip(results).for_each(|(queue, result)| thread.store(queue[lanes - 1], result));
        },
    );
    done.iter().map(|queue| thread.load_each(queue)).collect()
}

pub struct Emitter {
    values: HashMap<Id, Value>,
}

impl Emitter {
    /// `inputs` has a value for each input that the listing reads.
    pub fn emit(thread: Thread, listing: &Listing, inputs: Vec<Value>) -> Vec<Value> {
        let constants = listing.constants.iter().map(|(id, constant)| {
            let value = match *constant {
                Constant::Float(bits) => thread.splat(f64::from_bits(bits)),
                Constant::Flag(flag) => thread.flag(flag),
                Constant::Word(word) => thread.word(word),
            };
            (*id, value)
        });
        let values = listing.inputs.iter().flatten().copied().zip(inputs).chain(constants).collect();
        Self { values }.block(thread, &listing.body)
    }

    fn get(&self, ids: &[Id]) -> Vec<Value> {
        ids.iter().map(|id| self.values[id]).collect()
    }

    fn block(&mut self, thread: Thread, block: &Block) -> Vec<Value> {
        for step in &block.steps {
            match step {
                Step::Apply { out, op, args } => {
                    self.values.insert(*out, apply(thread, *op, &self.get(args)));
                }
                Step::Polynomial { out, x, coefficients } => {
                    let terms = self.get(coefficients).into_iter().rev();
                    let sum = terms
                        .reduce(|sum, coefficient| thread.bare_mul_add(sum, self.values[x], coefficient));
                    self.values.insert(*out, thread.guarded(sum.expect("a polynomial has coefficients")));
                }
                Step::Philox { outs, args } => {
                    let words = philox(thread, args.map(|id| self.values[&id]));
                    self.values
                        .extend(outs.iter().zip(words).filter_map(|(out, word)| Some(((*out)?, word))));
                }
                Step::Branch { outs, condition, arms } => self.branch(thread, outs, *condition, arms),
                Step::Loop { variables, body, limit } => self.repeat(thread, variables, body, *limit),
            }
        }
        self.get(&block.results)
    }

    /// Every result is computed before any is stored, so all of them change at once.
    fn block_into(&mut self, thread: Thread, block: &Block, variables: &[Value]) {
        for (value, variable) in self.block(thread, block).into_iter().zip(variables) {
            thread.store(*variable, value);
        }
    }

    fn branch(&mut self, thread: Thread, outs: &[Id], condition: Id, [yes, no]: &[Block; 2]) {
        let Thread { scope, context } = thread;
        let variables: Vec<_> = outs.iter().map(|_| thread.variable(thread.splat(1.0))).collect();
        if_else_expand(scope, self.values[&condition].into(), |scope| {
            self.block_into(context.at(scope), yes, &variables)
        })
        .or_else(scope, |scope| self.block_into(context.at(scope), no, &variables));
        self.values.extend(outs.iter().zip(variables).map(|(out, variable)| (*out, thread.load(variable))));
    }

    fn repeat(&mut self, thread: Thread, variables: &[Variable], body: &Block, limit: u32) {
        let (again, done) = (thread.variable(thread.flag(true)), thread.variable(thread.word(0)));
        let mut cells: Vec<_> =
            variables.iter().map(|variable| thread.variable(self.values[&variable.first])).collect();
        cells.push(again);
        let more = |thread: Thread| {
            thread.and(thread.load(again), thread.below(thread.load(done), thread.word(limit)))
        };
        thread.repeat_while(more, |thread| {
            self.values.extend(variables.iter().zip(&cells).map(|(v, cell)| (v.current, thread.load(*cell))));
            self.block_into(thread, body, &cells);
            thread.store(done, thread.add_words(thread.load(done), thread.word(1)));
        });
        self.values
            .extend(variables.iter().zip(cells).filter_map(|(v, cell)| Some((v.last?, thread.load(cell)))));
    }
}

fn apply(t: Thread, op: Op, args: &[Value]) -> Value {
    let [a, b, c, d] = std::array::from_fn(|i| *args.get(i).unwrap_or(&args[0]));
    let negated = |x| t.guarded(t.unary(FNegOp::new, x));
    match op {
        Op::Add => t.add(a, b),
        Op::Sub => t.sub(a, b),
        Op::Mul => t.mul(a, b),
        Op::Div => t.div(a, b),
        Op::Neg => negated(a),
        Op::Abs => t.abs(a),
        Op::Sqrt => t.guarded(t.unary(SqrtOp::new, a)),
        Op::Floor => t.unary(FloorOp::new, a),
        // SPIR-V leaves the direction of a tie to the driver, and lavapipe's own `round` returns an `f64`
        // beyond 2²⁴ unchanged.
        Op::Round => {
            let (below, half) = (t.unary(FloorOp::new, a), t.splat(0.5));
            let (fraction, pairs) = (t.sub(a, below), t.mul(below, half));
            let odd = t.less(t.unary(FloorOp::new, pairs), pairs);
            let up = t.or(t.less(half, fraction), t.and(t.equal(half, fraction), odd));
            // Negated twice, so that a zero keeps its sign.
            t.select(up, negated(t.sub(t.splat(-1.0), below)), below)
        }
        Op::Ln => lanes::ln(t, a),
        Op::Ln1p => lanes::ln_1p(t, a),
        Op::Exp => lanes::exp(t, a),
        Op::ExpM1 => lanes::exp_m1(t, a),
        Op::PowerOfTwo => t.guarded(t.power_of_two(a)),
        Op::Chain => lanes::chain(t, a, b),
        Op::ExactMulSub => t.exact_mul_sub(a, b, c),
        Op::Barrier => t.barrier(a),
        Op::MulAdd => t.mul_add(a, b, c),
        Op::MulSub => t.mul_add(a, b, negated(c)),
        Op::NegMulAdd => t.mul_add(negated(a), b, c),
        Op::Less => t.less(a, b),
        Op::LessEqual => t.compare(FLessThanOrEqualOp::new, a, b),
        Op::Equal => t.equal(a, b),
        Op::IsNan => t.is_nan(a),
        Op::And => t.and(a, b),
        Op::AndLess => t.and(t.less(a, b), c),
        Op::AndLessEqual => t.and(t.compare(FLessThanOrEqualOp::new, a, b), c),
        Op::AndEqual => t.and(t.equal(a, b), c),
        Op::Or => t.or(a, b),
        Op::Not => t.unary(BoolNotOp::new, a),
        Op::Select => t.select(a, b, c),
        Op::SelectLess => t.select(t.less(a, b), c, d),
        Op::SelectLessEqual => t.select(t.compare(FLessThanOrEqualOp::new, a, b), c, d),
        Op::SelectEqual => t.select(t.equal(a, b), c, d),
        Op::WordAdd => t.add_words(a, b),
        Op::WordMul => t.binary(IMulOp::new, a, b),
        Op::WordAnd => t.binary(BitwiseAndOp::new, a, b),
        Op::WordShiftRight => t.binary(ShiftRightOp::new, a, b),
        Op::ToWord => t.cast(a, DType::U32),
        Op::ToFloat => t.to_float(a),
    }
}
