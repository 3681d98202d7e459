//! What every univariate family shares: shapes, checks, devices, and running its formulas.
//!
//! A family's formulas may assume that the parameters are valid and that the value is not NaN.

use super::{InvalidParameter, Query};
use crate::formula::check;
use crate::{
    formula::{Condition, Domain, Formula, NamedOperand, OldCall, Operand, Real, Reals, working_dtype},
    random::{Drawn, Key, Stream, Unrounded},
    special::{Tail, Wide},
};
use burn::prelude::*;
use std::{fmt, hash::Hash};

/// Two parameters, by position, of which the second must be the greater.
#[derive(Clone, Copy)]
pub struct Ordered {
    pub positions: [usize; 2],
    /// What the second must be, in words.
    pub rule: &'static str,
}

/// The formulas of a family with `N` parameters. Its value says how it is parameterized.
pub trait Family<const N: usize>: Copy + Eq + Hash + Send + Sync + 'static {
    const NAME: &'static str;
    const ORDERED: Option<Ordered> = None;

    fn parameters(self) -> [(&'static str, Domain); N];

    /// What is asked at a draw that knows more than its float. A family whose density is steep on the scale of that
    /// float's rounding has a method of this name of its own.
    fn at_draw(self, query: Query<N>, _parameters: [Real; N]) -> Real {
        query.rounded()
    }

    /// Where the parameters may lie for a draw. A masked logit is a location of −∞, and draws that.
    fn domains_to_draw(self) -> [Domain; N] {
        self.parameters()
            .map(|(name, domain)| if matches!(name, "loc" | "value") { Domain::NotNan } else { domain })
    }

    /// The mass at `x`, from the exponential of its logarithm. Where a parameter at an end of its domain makes the
    /// mass 0, that has lost the one-sided derivative.
    fn mass(self, exponential: Real, _x: Real, _parameters: [Real; N]) -> Real {
        exponential
    }

    /// The first `N` inputs, and whether they are valid.
    fn read(self, inputs: &[Real]) -> ([Real; N], Condition) {
        self.read_within(self.parameters().map(|(_, domain)| domain), inputs)
    }

    fn read_within(self, domains: [Domain; N], inputs: &[Real]) -> ([Real; N], Condition) {
        let valid = domains
            .iter()
            .zip(inputs)
            .fold(true.into(), |valid: Condition, (domain, x)| valid & domain.holds(*x));
        let in_order = |Ordered { positions: [low, high], .. }| inputs[low].less(inputs[high]);
        (std::array::from_fn(|i| inputs[i]), valid & Self::ORDERED.map_or(true.into(), in_order))
    }
}

#[derive(Clone)]
pub struct Univariate<F, const D: usize, const N: usize> {
    pub family: F,
    pub operands: [Operand<D>; N],
    dims: [usize; D],
}

/// A function of a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Asked {
    LogProb,
    Prob,
    Tail(Tail),
}

impl Asked {
    fn tail(self) -> Option<Tail> {
        if let Self::Tail(tail) = self { Some(tail) } else { None }
    }

    fn finish<const N: usize>(
        self,
        family: impl Family<N>,
        result: Real,
        x: Real,
        parameters: [Real; N],
    ) -> Real {
        if self == Self::Prob { family.mass(result.exp(), x, parameters) } else { result }
    }
}

pub(crate) use crate::formula::Method;

impl<F: Family<N>, const D: usize, const N: usize> Univariate<F, D, N> {
    #[track_caller]
    pub fn new(constructor: &'static str, family: F, operands: [Operand<D>; N]) -> Self {
        let method = Method(F::NAME, constructor);
        for ((name, domain), operand) in family.parameters().into_iter().zip(&operands) {
            domain.check(&method, name, operand.number());
        }
        if let Some(Ordered { positions, rule }) = F::ORDERED
            && let [Some(low), Some(high)] = positions.map(|position| operands[position].number())
        {
            let name = family.parameters()[positions[1]].0;
            assert!(low < high, "{method}: `{name}` must be {rule}, which is {low}, found {high}");
        }
        let inputs = named(family, &operands);
        check::tensors(&method, &inputs);
        let shape = check::broadcast(&method, &inputs);
        Self { family, dims: std::array::from_fn(|axis| shape[axis]), operands }
    }

    pub fn dims(&self) -> [usize; D] {
        self.dims
    }

    pub fn device(&self) -> Device {
        check::placement(&F::NAME, &named(self.family, &self.operands)).0
    }

    pub fn with_each(&self, change: impl Fn(&Operand<D>) -> Operand<D>) -> Self {
        Self { operands: self.operands.each_ref().map(change), ..*self }
    }

    /// Its tensors must already be of this device and dtype.
    #[track_caller]
    pub fn meeting(&self, device: &Device, dtype: burn::tensor::DType) -> Self {
        let inputs = named(self.family, &self.operands);
        for input in inputs {
            input.check_meets(F::NAME, device, dtype);
        }
        if check::tensors(&F::NAME, &inputs).1.is_some() {
            self.with_each(Operand::clone)
        } else {
            self.with_each(|operand| operand.meeting(F::NAME, device, dtype))
        }
    }

    #[track_caller]
    pub fn expand<const E: usize>(&self, method: &'static str, shape: [usize; E]) -> Univariate<F, E, N> {
        let mut operands = self.operands.each_ref().map(Operand::unsqueeze);
        for ((operand, own), (name, _)) in
            operands.iter_mut().zip(&self.operands).zip(self.family.parameters())
        {
            *operand = own.expand_in(Method(F::NAME, method), format_args!("`{name}`"), shape);
        }
        Univariate { family: self.family, operands, dims: shape }
    }

    /// In the distribution's shape, dtype and device.
    pub fn parameter(&self, position: usize) -> Tensor<D> {
        let (device, dtype) = check::placement(&F::NAME, &named(self.family, &self.operands));
        self.operands[position].cast(&device, dtype).expand(self.dims).into_tensor(&device)
    }

    pub fn parameter_named(&self, name: &str) -> Tensor<D> {
        let position = self.family.parameters().iter().position(|(own, _)| *own == name);
        self.parameter(position.expect("the family has this parameter"))
    }

    pub fn validate(&self) -> Result<(), InvalidParameter> {
        let (device, dtype) = check::placement(&F::NAME, &named(self.family, &self.operands));
        // A number was valid as given, but may not be once it is rounded.
        let read = |operand: &Operand<D>| {
            Vec::from_iter(
                operand.cast(&device, working_dtype(dtype)).into_tensor(&device).into_data().iter::<f64>(),
            )
        };
        let parameters = self.family.parameters();
        for ((name, domain), operand) in parameters.into_iter().zip(&self.operands) {
            let values = read(operand);
            let holds = |i: usize| domain.contains(values[i]);
            InvalidParameter::check(F::NAME, name, domain.rule(), &operand.dims(), &values, holds)?;
        }
        let Some(Ordered { positions, rule }) = F::ORDERED else { return Ok(()) };
        let [low, high] = positions.map(|position| read(&self.operands[position].expand(self.dims)));
        InvalidParameter::check(F::NAME, parameters[positions[1]].0, rule, &self.dims, &high, |i| {
            low[i] < high[i]
        })
    }

    /// A function of the parameters alone.
    #[track_caller]
    pub fn statistic(&self, method: &'static str, formula: impl Fn(F, [Real; N]) -> Real) -> Tensor<D> {
        let method = Method(F::NAME, method);
        OldCall::new(&method, &named(self.family, &self.operands)).map_one(Formula::new(
            self.family,
            move |family, inputs| {
                let (parameters, valid) = family.read(inputs);
                formula(*family, parameters).checked_result(valid)
            },
        ))
    }

    #[track_caller]
    fn at<const E: usize, O: Copy + Eq + Hash + Send + Sync + 'static>(
        &self,
        method: &'static str,
        (name, domain, value): (&str, Domain, Operand<E>),
        options: O,
        formula: impl Fn(F, Real, [Real; N], O) -> Real,
    ) -> Tensor<E> {
        let (method, operands) =
            (Method(F::NAME, method), self.operands.each_ref().map(Operand::unsqueeze::<E>));
        domain.check(&method, name, value.number());
        let inputs = [&named(self.family, &operands)[..], &[value.named(name)]].concat();
        let formula =
            Formula::new((self.family, domain, options), move |&(family, domain, options), inputs| {
                let ((parameters, valid), x) = (family.read(inputs), inputs[N]);
                formula(family, x, parameters, options).checked_result(valid & x.equal(x) & domain.holds(x))
            });
        OldCall::new(&method, &inputs).map_one(formula)
    }

    /// `formula` is the log density, or the `tail`. A density is its exponential in the same formula, so that half
    /// precision is rounded once.
    #[track_caller]
    pub fn at_value<const E: usize>(
        &self,
        method: &'static str,
        value: Operand<E>,
        asked: Asked,
        formula: impl Fn(F, Real, [Real; N]) -> Real,
        at_draw: impl Fn(F, Query<N>, [Real; N]) -> Real,
    ) -> Tensor<E> {
        if !value.is_unrounded() {
            return self.at(method, ("value", Domain::Anything, value), asked, move |family, x, p, asked| {
                // An integer that its float does not hold is as a draw that is narrower than its floats.
                let loc = family.parameters().iter().position(|(name, _)| *name == "loc");
                let result = match loc.filter(|_| x.rests().is_some()) {
                    Some(loc) => {
                        let x = Unrounded::plain(Wide::new(
                            x,
                            x.exactly().rests()[0] - p[loc].exactly().rests()[0],
                        ));
                        at_draw(
                            family,
                            Query {
                                x,
                                parameters: p,
                                tail: asked.tail(),
                                at_float: &|x, p| formula(family, x, p),
                            },
                            p,
                        )
                    }
                    None => formula(family, x, p),
                };
                asked.finish(family, result, x, p)
            });
        }
        let (method, stored) = (Method(F::NAME, method), value.rounded().detach());
        let operands = self.operands.each_ref().map(Operand::unsqueeze::<E>);
        let inputs = [&named(self.family, &operands)[..], &[stored.named("value")]].concat();
        let mut call = OldCall::new(&method, &inputs);
        call.push_unrounded(&value);
        call.map_one(Formula::new((self.family, asked), move |&(family, asked), inputs| {
            let ((parameters, valid), tail) = (family.read(inputs), asked.tail());
            let x = Unrounded::read(inputs[N], &inputs[N + 1..]);
            let query = Query { x, parameters, tail, at_float: &|x, p| formula(family, x, p) };
            asked
                .finish(family, at_draw(family, query, parameters), inputs[N], parameters)
                .checked_result(valid & !inputs[N].is_nan())
        }))
    }

    #[track_caller]
    pub fn icdf<const E: usize>(
        &self,
        p: Operand<E>,
        formula: impl Fn(F, Real, [Real; N]) -> Real,
    ) -> Tensor<E> {
        self.at("icdf", ("probability", Domain::Probability, p), (), move |family, x, p, ()| {
            formula(family, x, p)
        })
    }

    #[track_caller]
    fn drawing<const E: usize, T>(
        &self,
        method: &'static str,
        key: Key,
        shape: [usize; E],
        run: impl FnOnce(OldCall) -> T,
    ) -> T {
        let (expanded, method) = (self.expand(method, shape), Method(F::NAME, method));
        let mut call = OldCall::new(&method, &named(self.family, &expanded.operands));
        key.pass_to(&mut call);
        run(call)
    }

    /// The first of what `formula` gives.
    #[track_caller]
    pub fn draw<const E: usize, R: Reals>(
        &self,
        method: &'static str,
        key: Key,
        shape: [usize; E],
        formula: impl Fn(F, Stream, [Real; N]) -> R,
    ) -> Tensor<E> {
        let formula = Formula::new(self.family, move |family, inputs| {
            let (parameters, valid) = family.read_within(family.domains_to_draw(), inputs);
            formula(*family, Key::stream(&inputs[N..]), parameters).into_reals()[0].nan_unless(valid)
        });
        self.drawing(method, key, shape, |call| call.map_one(formula))
    }

    /// The draw with where it was before rounding, and its log density. `formula` gives a [`Drawn`], or the first of
    /// its entries.
    #[track_caller]
    pub fn draw_unrounded<const E: usize, R: Reals>(
        &self,
        method: &'static str,
        key: Key,
        shape: [usize; E],
        formula: impl Fn(F, Stream, [Real; N]) -> R,
    ) -> (Operand<E>, Tensor<E>) {
        let formula = Formula::new(self.family, move |family, inputs| {
            let (parameters, valid) = family.read_within(family.domains_to_draw(), inputs);
            let given = formula(*family, Key::stream(&inputs[N..]), parameters).into_reals();
            let mut outputs: Drawn = Unrounded::plain(given[0]).beside(given[0], 0.0.into());
            outputs[..given.len()].copy_from_slice(&given);
            outputs[..2].iter_mut().for_each(|output| *output = output.nan_unless(valid));
            outputs
        });
        self.drawing(method, key, shape, |call| call.map_unrounded(formula))
    }
}

fn named<F: Family<N>, const D: usize, const N: usize>(
    family: F,
    operands: &[Operand<D>; N],
) -> [NamedOperand<'_>; N] {
    let parameters = family.parameters();
    std::array::from_fn(|i| operands[i].named(parameters[i].0))
}

impl<F: Family<N>, const D: usize, const N: usize> fmt::Debug for Univariate<F, D, N> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut fields = formatter.debug_struct(F::NAME);
        for ((name, _), operand) in self.family.parameters().into_iter().zip(&self.operands) {
            fields.field(name, operand);
        }
        fields.finish()
    }
}
