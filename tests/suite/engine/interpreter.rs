//! Random expressions, and a plain scalar interpreter for them.
//!
//! The interpreter works in `f64` on dual numbers, and carries a bound on the rounding error that
//! the engine may have. Where that error could change a decision, it gives no answer.

use proptest::prelude::*;
use std::{array::from_fn, cell::Cell};

pub const INPUTS: usize = 3;
pub const POLYNOMIAL: [f64; 4] = [0.5, -1.0, 0.25, 2.0];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Neg,
    Abs,
    Sqrt,
    Floor,
    Ln,
    Ln1p,
    Exp,
    ExpM1,
    Polynomial,
    Detach,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Max,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    Less(Expr, Expr),
    LessEqual(Expr, Expr),
    Equal(Expr, Expr),
    IsNan(Expr),
    Not(Box<Test>),
    And(Box<[Test; 2]>),
    Or(Box<[Test; 2]>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    Quarters(i8),
    /// Counted from the newest, and wrapping round.
    Variable(usize),
    Unary(Unary, Box<Expr>),
    Binary(Binary, Box<[Expr; 2]>),
    /// The second, with the first as one more variable.
    Let(Box<[Expr; 2]>),
    Choose {
        lazy: bool,
        test: Box<Test>,
        arms: Box<[Expr; 2]>,
    },
    /// Two more variables, of which the first is the result.
    Loop {
        limit: u32,
        first: Box<[Expr; 2]>,
        next: Box<[Expr; 2]>,
        again: Box<Test>,
    },
}

pub fn expressions() -> impl Strategy<Value = Expr> {
    use {Binary::*, Unary::*, prop::array::uniform2, prop::sample::select};
    let leaf =
        prop_oneof![1 => (-8i8..9).prop_map(Expr::Quarters), 5 => (0..6usize).prop_map(Expr::Variable)];
    leaf.prop_recursive(6, 400, 2, |inner| {
        // Boxing each part keeps proptest's value trees off the stack.
        let two = uniform2(inner.clone()).prop_map(Box::new).boxed();
        let test = prop_oneof![
            4 => two.clone().prop_map(|pair| Test::Less(pair[0].clone(), pair[1].clone())),
            2 => two.clone().prop_map(|pair| Test::LessEqual(pair[0].clone(), pair[1].clone())),
            1 => two.clone().prop_map(|pair| Test::Equal(pair[0].clone(), pair[1].clone())),
            1 => inner.clone().prop_map(Test::IsNan),
        ].boxed();
        let test = prop_oneof![
            6 => test.clone(),
            2 => test.clone().prop_map(|test| Test::Not(test.into())),
            1 => uniform2(test.clone()).prop_map(|tests| Test::And(tests.into())),
            1 => uniform2(test).prop_map(|tests| Test::Or(tests.into())),
        ];
        let test = test.prop_map(Box::new).boxed();
        let unary = select(&[Neg, Abs, Sqrt, Floor, Ln, Ln1p, Exp, ExpM1, Polynomial, Detach][..]);
        prop_oneof![
            5 => (unary, inner).prop_map(|(op, x)| Expr::Unary(op, x.into())),
            8 => (select(&[Add, Add, Sub, Sub, Mul, Mul, Div, Max][..]), two.clone()).prop_map(|(op, x)| Expr::Binary(op, x)),
            2 => two.clone().prop_map(Expr::Let),
            3 => (prop::bool::weighted(0.7), test.clone(), two.clone())
                .prop_map(|(lazy, test, arms)| Expr::Choose { lazy, test, arms }),
            1 => (1..5u32, two.clone(), two, test)
                .prop_map(|(limit, first, next, again)| Expr::Loop { limit, first, next, again }),
        ]
        .boxed()
    })
}

#[derive(Clone, Copy, Debug)]
pub struct Bounded {
    pub value: f64,
    pub error: f64,
}

const fn exact(value: f64) -> Bounded {
    Bounded { value, error: 0.0 }
}

/// The value, then the derivative in each input.
pub type Dual = [Bounded; 1 + INPUTS];

pub struct Interpreter {
    epsilon: f64,
    unsure: Cell<bool>,
}

impl Interpreter {
    pub fn run(expr: &Expr, inputs: [f64; INPUTS], epsilon: f64) -> Option<Dual> {
        let interpreter = Self { epsilon, unsure: Cell::new(false) };
        let seed = |i: usize| {
            from_fn(|part| exact(if part == 0 { inputs[i] } else { f64::from(u8::from(part == i + 1)) }))
        };
        let result = interpreter.evaluate(expr, &Vec::from_iter((0..INPUTS).map(seed)));
        (!interpreter.unsure.get()).then_some(result)
    }

    fn doubt_if(&self, doubtful: bool) {
        self.unsure.set(self.unsure.get() | doubtful);
    }

    fn rounded(&self, value: f64, inherited: f64) -> Bounded {
        if !value.is_finite() {
            return exact(value);
        }
        self.doubt_if(value.abs() > 1e30 || (value != 0.0 && value.abs() < 1e-30));
        self.doubt_if(inherited > 0.01 * value.abs().max(1.0));
        Bounded {
            value,
            error: if inherited.is_nan() { 0.0 } else { inherited } + 2.0 * self.epsilon * value.abs(),
        }
    }

    fn apart(&self, a: Bounded, b: Bounded) {
        let error = a.error + b.error;
        self.doubt_if(error > 0.0 && (a.value - b.value).abs() <= 8.0 * error);
    }

    fn add(&self, a: Bounded, b: Bounded) -> Bounded {
        self.rounded(a.value + b.value, a.error + b.error)
    }

    fn mul(&self, a: Bounded, b: Bounded) -> Bounded {
        if !(a.value * b.value).is_finite() {
            self.apart(a, exact(0.0));
            self.apart(b, exact(0.0));
        }
        self.rounded(a.value * b.value, a.error * b.value.abs() + b.error * a.value.abs() + a.error * b.error)
    }

    fn chain(&self, a: Bounded, b: Bounded) -> Bounded {
        if [a, b].iter().any(|x| x.value == 0.0 && x.error == 0.0) { exact(0.0) } else { self.mul(a, b) }
    }

    fn recip(&self, a: Bounded) -> Bounded {
        self.apart(a, exact(0.0));
        // The sign of a zero is not promised.
        self.doubt_if(a.value == 0.0);
        self.rounded(1.0 / a.value, 1.2 * a.error / (a.value * a.value))
    }

    fn exp(&self, a: Bounded) -> Bounded {
        self.doubt_if(a.value.is_finite() && a.value.abs() > 60.0);
        self.rounded(a.value.exp(), a.value.exp() * a.error.exp_m1())
    }

    fn horner(&self, x: Bounded, coefficients: &[f64]) -> Bounded {
        let terms = coefficients.iter().rev().map(|c| exact(*c));
        terms.reduce(|sum, c| self.add(self.mul(sum, x), c)).expect("there are coefficients")
    }

    /// The value and the derivative.
    fn unary(&self, op: Unary, x: Bounded) -> (Bounded, Bounded) {
        let through =
            |value: f64, slope: Bounded| (self.rounded(value, 1.2 * slope.value.abs() * x.error), slope);
        match op {
            Unary::Neg => (Bounded { value: -x.value, ..x }, exact(-1.0)),
            Unary::Abs => {
                self.apart(x, exact(0.0));
                let sign = f64::from(i8::from(x.value > 0.0) - i8::from(x.value < 0.0));
                (Bounded { value: x.value.abs(), ..x }, exact(sign))
            }
            Unary::Sqrt => {
                self.apart(x, exact(0.0));
                let root = self.rounded(x.value.sqrt(), 0.6 * x.error / x.value.sqrt());
                (root, self.mul(exact(0.5), self.recip(root)))
            }
            Unary::Floor => {
                self.apart(x, exact(x.value.round()));
                (exact(x.value.floor()), exact(0.0))
            }
            Unary::Ln => through(x.value.ln(), self.recip(x)),
            Unary::Ln1p => through(x.value.ln_1p(), self.recip(self.add(x, exact(1.0)))),
            Unary::Exp => (self.exp(x), self.exp(x)),
            Unary::ExpM1 => through(x.value.exp_m1(), self.exp(x)),
            Unary::Polynomial => {
                let slope: [f64; 3] = from_fn(|k| POLYNOMIAL[k + 1] * (k + 1) as f64);
                (self.horner(x, &POLYNOMIAL), self.horner(x, &slope))
            }
            Unary::Detach => (x, exact(0.0)),
        }
    }

    /// The value and both partials.
    fn binary(&self, op: Binary, a: Bounded, b: Bounded) -> (Bounded, [Bounded; 2]) {
        let negated = |x: Bounded| Bounded { value: -x.value, ..x };
        match op {
            Binary::Add => (self.add(a, b), [exact(1.0); 2]),
            Binary::Sub => (self.add(a, negated(b)), [exact(1.0), exact(-1.0)]),
            Binary::Mul => (self.mul(a, b), [b, a]),
            Binary::Div => {
                let (recip, quotient) = (self.recip(b), self.mul(a, self.recip(b)));
                (quotient, [recip, negated(self.mul(quotient, recip))])
            }
            Binary::Max => {
                self.apart(a, b);
                match () {
                    _ if a.value < b.value || b.value.is_nan() => (b, [0.0, 1.0].map(exact)),
                    _ if a.value == b.value => (a, [0.5, 0.5].map(exact)),
                    _ => (a, [1.0, 0.0].map(exact)),
                }
            }
        }
    }

    fn holds(&self, test: &Test, variables: &[Dual]) -> bool {
        let compare = |a, b, holds: fn(&f64, &f64) -> bool| {
            let [a, b] = [a, b].map(|x| self.evaluate(x, variables)[0]);
            self.apart(a, b);
            holds(&a.value, &b.value)
        };
        match test {
            Test::Less(a, b) => compare(a, b, f64::lt),
            Test::LessEqual(a, b) => compare(a, b, f64::le),
            Test::Equal(a, b) => compare(a, b, f64::eq),
            Test::IsNan(x) => self.evaluate(x, variables)[0].value.is_nan(),
            Test::Not(test) => !self.holds(test, variables),
            Test::And(tests) => tests.iter().all(|test| self.holds(test, variables)),
            Test::Or(tests) => tests.iter().any(|test| self.holds(test, variables)),
        }
    }

    fn evaluate(&self, expr: &Expr, variables: &[Dual]) -> Dual {
        let both =
            |exprs: &[Expr; 2], variables: &[Dual]| exprs.each_ref().map(|x| self.evaluate(x, variables));
        match expr {
            Expr::Quarters(n) => from_fn(|part| exact(if part == 0 { f64::from(*n) / 4.0 } else { 0.0 })),
            Expr::Variable(age) => variables[variables.len() - 1 - age % variables.len()],
            Expr::Unary(op, x) => {
                let x = self.evaluate(x, variables);
                let (value, slope) = self.unary(*op, x[0]);
                from_fn(|part| if part == 0 { value } else { self.chain(slope, x[part]) })
            }
            Expr::Binary(op, arguments) => {
                let [a, b] = both(arguments, variables);
                let (value, [da, db]) = self.binary(*op, a[0], b[0]);
                from_fn(|part| {
                    if part == 0 { value } else { self.add(self.chain(da, a[part]), self.chain(db, b[part])) }
                })
            }
            Expr::Let(parts) => {
                self.evaluate(&parts[1], &[variables, &[self.evaluate(&parts[0], variables)]].concat())
            }
            Expr::Choose { test, arms, .. } => {
                self.evaluate(&arms[usize::from(!self.holds(test, variables))], variables)
            }
            Expr::Loop { limit, first, next, again } => {
                let mut state = both(first, variables);
                for _ in 0..*limit {
                    let inner = [variables, &state].concat();
                    state = both(next, &inner);
                    if !self.holds(again, &inner) {
                        break;
                    }
                }
                state[0]
            }
        }
    }
}
