//! Records steps, folding constants and sharing common subexpressions as they arrive.

use super::{
    Block, Constant, Id, Listing, Op, Precision, Program, QuickMap, Step,
    finiteness::drop_logarithms,
    fuse::fuse,
    merge::{Expression, merge},
    prune::prune,
    sink::sink,
};
use std::{collections::BTreeMap, sync::Arc};

/// Tracing, the passes and the interpreter all recurse. At this depth they fit a stack of 2 MiB, even unoptimized.
const MAX_DEPTH: usize = 500;

#[derive(Default)]
struct Scope {
    steps: Vec<Step>,
    defined: Vec<Id>,
}

pub struct Builder {
    precision: Precision,
    inputs: Vec<Id>,
    constants: BTreeMap<Id, Constant>,
    interned: QuickMap<Constant, Id>,
    scopes: Vec<Scope>,
    /// The latest value of each expression, which may be out of reach.
    known: QuickMap<Expression, Id>,
    /// For each id, whether the block that defines it is still open.
    in_reach: Vec<bool>,
    /// Values that no program may read, by the message for one that does.
    unreadable: BTreeMap<String, Id>,
}

impl Builder {
    /// The element's index. The other inputs follow it.
    pub const INDEX: Id = 0;

    pub fn new(precision: Precision) -> Self {
        Self {
            precision,
            inputs: vec![Self::INDEX],
            constants: BTreeMap::new(),
            interned: QuickMap::default(),
            scopes: vec![Scope::default()],
            known: QuickMap::default(),
            in_reach: vec![true],
            unreadable: BTreeMap::new(),
        }
    }

    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// One more input, which is in reach everywhere.
    pub fn add_input(&mut self) -> Id {
        self.inputs.push(self.in_reach.len());
        self.in_reach.push(true);
        self.in_reach.len() - 1
    }

    /// How many values have been named so far.
    pub fn value_count(&self) -> usize {
        self.in_reach.len()
    }

    /// Whether a branch or a loop is open.
    pub fn is_nested(&self) -> bool {
        self.scopes.len() > 1
    }

    /// A new name in the innermost open block.
    pub fn fresh(&mut self) -> Id {
        let id = self.in_reach.len();
        self.in_reach.push(true);
        self.scope().defined.push(id);
        id
    }

    pub fn constant(&mut self, constant: Constant) -> Id {
        *self.interned.entry(constant).or_insert_with(|| {
            self.constants.insert(self.in_reach.len(), constant);
            self.in_reach.push(true);
            self.in_reach.len() - 1
        })
    }

    /// A value that may be passed around, but that makes [`Self::program`] panic if an output depends on it.
    pub fn unreadable(&mut self, message: String) -> Id {
        *self.unreadable.entry(message).or_insert_with(|| {
            self.in_reach.push(true);
            self.in_reach.len() - 1
        })
    }

    pub fn float(&mut self, value: f64) -> Id {
        self.constant(Constant::float(self.precision.round(value)))
    }

    pub fn as_constant(&self, id: Id) -> Option<Constant> {
        self.constants.get(&id).copied()
    }

    pub fn as_float(&self, id: Id) -> Option<f64> {
        self.as_constant(id)?.as_float()
    }

    pub fn apply(&mut self, op: Op, args: &[Id]) -> Id {
        let mut args = args.to_vec();
        if op.commutes() {
            args.sort_by_key(|id| (self.constants.contains_key(id), *id));
        }
        let constants: Option<Vec<_>> = args.iter().map(|id| self.as_constant(*id)).collect();
        if let Some(folded) = constants.and_then(|constants| op.fold(&constants, self.precision)) {
            return self.constant(folded);
        }
        self.simplify(op, &args).unwrap_or_else(|| {
            self.share(Expression::Apply(op, args.clone()), |out| Step::Apply { out, op, args })
        })
    }

    pub fn polynomial(&mut self, x: Id, coefficients: &[f64]) -> Id {
        if let Some(x) = self.as_float(x) {
            return self
                .float(coefficients.iter().copied().rev().reduce(|sum, c| sum * x + c).unwrap_or(0.0));
        }
        if coefficients.len() < 2 {
            return self.float(coefficients.first().copied().unwrap_or(0.0));
        }
        let coefficients: Vec<_> = coefficients.iter().map(|c| self.float(*c)).collect();
        let expression = Expression::Polynomial(x, coefficients.clone());
        self.share(expression, |out| Step::Polynomial { out, x, coefficients })
    }

    /// Only rules that hold for every float, the infinities and NaN included.
    fn simplify(&mut self, op: Op, args: &[Id]) -> Option<Id> {
        let (first, last) = (args[0], args[args.len() - 1]);
        match (op, self.as_constant(first), self.as_constant(last)) {
            (Op::Select, Some(Constant::Flag(holds)), _) => return Some(if holds { args[1] } else { last }),
            (Op::Select, ..) if args[1] == last => return Some(last),
            (Op::And | Op::Or, _, Some(Constant::Flag(flag))) => {
                return Some(if flag == (op == Op::And) { first } else { last });
            }
            (Op::WordAdd, _, Some(Constant::Word(0))) => return Some(first),
            (Op::Chain, Some(Constant::Float(0)), _) => return Some(first),
            _ => {}
        }
        match (op, self.as_float(last)?) {
            (Op::Mul | Op::Div, 1.0) => Some(first),
            (Op::Mul | Op::Div, -1.0) => Some(self.apply(Op::Neg, &[first])),
            (Op::Sub, zero) if zero.to_bits() == 0 => Some(first),
            (Op::Add, zero) if zero.to_bits() == (-0f64).to_bits() => Some(first),
            (Op::Chain, 0.0) => Some(self.float(0.0)),
            (Op::Chain, factor) if factor.is_finite() => Some(self.apply(Op::Mul, args)),
            _ => None,
        }
    }

    fn share(&mut self, expression: Expression, step: impl FnOnce(Id) -> Step) -> Id {
        if let Some(known) = self.known.get(&expression).filter(|id| self.in_reach[**id]) {
            return *known;
        }
        let out = self.fresh();
        self.push(step(out));
        self.known.insert(expression, out);
        out
    }

    pub fn push(&mut self, step: Step) {
        self.check_reach(&step.args());
        self.scope().steps.push(step);
    }

    pub fn check_reach(&self, ids: &[Id]) {
        assert!(
            ids.iter().all(|id| self.in_reach[*id]),
            "a value made inside `branch`, `when` or `repeat` was used outside it: return it instead"
        );
    }

    pub fn open(&mut self) {
        assert!(
            self.scopes.len() <= MAX_DEPTH,
            "`branch`, `when` and `repeat` are nested more than {MAX_DEPTH} deep, which is the limit: put them one \
             after another, or halve the cases at each branch"
        );
        self.scopes.push(Scope::default());
    }

    /// Ends the innermost block, whose `results` must still be in reach, and returns its steps.
    pub fn close(&mut self, results: &[Id]) -> Vec<Step> {
        self.check_reach(results);
        let scope = self.scopes.pop().expect("a block is open");
        for id in scope.defined {
            self.in_reach[id] = false;
        }
        scope.steps
    }

    fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("a block is open")
    }

    /// The program for these outputs. One recording can give several.
    pub fn program(&self, results: Vec<Id>) -> Arc<Program> {
        self.check_reach(&results);
        let unreadable = self.unreadable.values().map(|id| (*id, Constant::float(f64::NAN)));
        let recorded = Listing {
            precision: self.precision,
            value_count: self.value_count(),
            inputs: self.inputs.iter().copied().map(Some).collect(),
            constants: self.constants.clone().into_iter().chain(unreadable).collect(),
            body: Block::default(),
        };
        let mut listing = prune(&recorded, &self.scopes[0].steps, &results);
        for (message, id) in &self.unreadable {
            assert!(!listing.constants.contains_key(id), "{message}");
        }
        merge(&mut listing);
        let mut listing = prune(&listing, &listing.body.steps, &listing.body.results);
        drop_logarithms(&mut listing);
        sink(&mut listing);
        fuse(&mut listing.body);
        Program::new(&listing, &listing.body.steps, &listing.body.results)
    }
}
