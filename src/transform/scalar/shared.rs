//! What the elementwise bijections share: shapes, checks, images, and running their formulas.

use crate::{
    backend::{self, MAX_RANK, portable},
    formula::{
        Call, Condition, Domain, Operand, PARTS, Real, check, validation::InvalidParameter, working_dtype,
    },
    random::Unrounded,
    transform::{
        Applied, Request, Support,
        parameter::{Parameter, placed, placement},
    },
};
use burn::{prelude::*, tensor::DType};

pub const LINE: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];
pub const HALF_LINE: [f64; 2] = [0.0, f64::INFINITY];

/// A monotone map between two intervals. Its formulas may assume valid parameters, and an input in
/// the closed interval. Each returns a value and its log-determinant.
pub trait ScalarBijection: Clone {
    const NAME: &'static str;
    const PARAMETERS: &'static [(&'static str, Domain)] = &[];
    const DOMAIN: [f64; 2] = LINE;
    const IMAGE: [f64; 2];
    /// Whether the slopes of the inverse and of its log-determinant can both overflow.
    const STEEP: bool = false;
    const IS_AFFINE: bool = false;

    fn forward(x: Real, parameters: &[Real]) -> [Real; 2];
    fn inverse(y: Real, parameters: &[Real]) -> [Real; 2];

    /// Either direction, from a draw strictly inside its interval to another, with the log-determinant.
    fn unrounded(x: Unrounded, parameters: &[Real], inverse: bool) -> (Unrounded, Real);

    /// Either direction, at a float.
    fn either_way(x: Real, parameters: &[Real], inverse: bool) -> [Real; 2] {
        if inverse { Self::inverse(x, parameters) } else { Self::forward(x, parameters) }
    }

    /// The parts of the result's Cholesky factor, from those of the input's, if the one follows from the other.
    fn of_factor<const E: usize>(
        &self,
        _parts: [Operand<E>; PARTS],
        _inverse: bool,
    ) -> Option<[Operand<E>; PARTS]> {
        None
    }

    /// 1 if it rises, and −1 if it falls.
    fn sign(_parameters: &[Real]) -> Real {
        1.0.into()
    }

    fn parameters(&self) -> &[Parameter] {
        &[]
    }

    fn parameters_mut(&mut self) -> &mut [Parameter] {
        &mut []
    }

    /// The ends of the image, inside a formula.
    fn image_ends(_parameters: &[Real]) -> [Real; 2] {
        Self::IMAGE.map(Real::from)
    }

    fn whole_image<const D: usize>(&self) -> Support<D> {
        Support::between(Self::IMAGE.map(Operand::from))
    }

    fn are_valid(parameters: &[Real]) -> Condition {
        let each = Self::PARAMETERS.iter().zip(parameters);
        each.fold(true.into(), |valid: Condition, ((_, domain), x)| valid & domain.holds(*x))
    }

    fn image_of<const D: usize>(&self, domain: Support<D>) -> Support<D> {
        mapped(self, domain, false)
    }
}

/// A constructor's checks.
#[track_caller]
pub fn checked<S: ScalarBijection, const D: usize, const N: usize>(
    function: &str,
    operands: [Operand<D>; N],
) -> [Parameter; N] {
    let mut inputs = Vec::new();
    for ((name, domain), operand) in S::PARAMETERS.iter().zip(&operands) {
        domain.check(function, name, operand.number());
        inputs.push(operand.named(name));
    }
    check::tensors(&function, &inputs);
    check::broadcast(&function, &inputs);
    operands.each_ref().map(Parameter::new)
}

/// The parameters at this rank, with their names.
#[track_caller]
fn operands<S: ScalarBijection, const E: usize>(transform: &S) -> Vec<(&'static str, Operand<E>)> {
    let mut operands = Vec::new();
    for (parameter, (name, _)) in transform.parameters().iter().zip(S::PARAMETERS) {
        operands.push((*name, parameter.at_rank(S::NAME, name)));
    }
    operands
}

/// A call that has the parameters as its first inputs.
#[track_caller]
pub(super) fn call<S: ScalarBijection, const E: usize>(transform: &S) -> Call<E> {
    operands(transform)
        .into_iter()
        .fold(Call::new(S::NAME), |call, (name, operand)| call.input(name, operand))
}

pub(super) fn ends<S: ScalarBijection>(parameters: &[Real], inverse: bool) -> [Real; 2] {
    if inverse { S::image_ends(parameters) } else { S::DOMAIN.map(Real::from) }
}

pub(super) fn evaluate<S: ScalarBijection>(input: Real, parameters: &[Real], inverse: bool) -> [Real; 2] {
    let valid = match parameters {
        // A masked logit shifts its noise to −∞.
        [loc, scale] if S::IS_AFFINE && !inverse => !loc.is_nan() & Domain::NonZero.holds(*scale),
        _ => S::are_valid(parameters),
    };
    let (valid, [low, high]) = (valid & !input.is_nan(), ends::<S>(parameters, inverse));
    let inside = input.greater_equal(low) & input.less_equal(high);
    let [value, log_det] = S::either_way(input, parameters, inverse);
    [value.checked_result(valid & inside), inside.select(log_det, f64::NEG_INFINITY).checked_result(valid)]
}

/// Either direction, of plain floats.
#[track_caller]
pub fn apply<S: ScalarBijection, const E: usize>(map: &S, x: Operand<E>, request: Request) -> Applied<E> {
    let formula = |inputs: &[Real], inverse: &bool| {
        let (parameters, values) = inputs.split_at(S::PARAMETERS.len());
        evaluate::<S>(values[0], parameters, *inverse)
    };
    let (first, inverse) = (call(map).input("value", x), !request.forward);
    if !request.log_det {
        let value = first.map_slice(inverse, move |inputs, inverse| formula(inputs, inverse)[0]);
        return Applied { value: value.into(), log_det: None };
    }
    let [value, mut log_det] = first.map_slice(inverse, formula);
    if S::STEEP && inverse && backend::is_tracked(&value.clone().into_dispatch()) {
        // A log density's gradient then meets ∂x/∂y once, and not as two infinities of opposite sign.
        let second = call(map).input("value", &value).input("value", Operand::from(log_det).detach());
        log_det = second.map_slice((), |inputs, ()| {
            let (parameters, values) = inputs.split_at(S::PARAMETERS.len());
            let [_, forward] = S::forward(values[0], parameters);
            values[1].is_finite().select(-forward, 0.0).with_value(values[1])
        });
    }
    (value, log_det).into()
}

#[track_caller]
pub fn dims<S: ScalarBijection, const E: usize>(transform: &S, dims: [usize; E]) -> [usize; E] {
    let shapes = operands(transform).into_iter().map(|(name, operand)| (name, operand.dims()));
    check::joint_shape(&S::NAME, &Vec::from_iter(shapes.chain([("value", dims)])))
}

/// The image of `source`, or its preimage.
pub fn mapped<S: ScalarBijection, const D: usize>(
    transform: &S,
    source: Support<D>,
    inverse: bool,
) -> Support<D> {
    let Some(mut values) = source.ends() else { return source.into_image() };
    let [least, greatest] = if inverse { S::IMAGE } else { S::DOMAIN };
    if values[0].number().is_some_and(|low| low <= least)
        && values[1].number().is_some_and(|high| high >= greatest)
    {
        return if inverse {
            Support::between(S::DOMAIN.map(Operand::from))
        } else {
            transform.whole_image()
        };
    }
    let tensors = placement(operands(transform).iter().map(|(_, operand)| operand).chain(&values));
    values = match &tensors {
        Some(tensors) => values.map(|end| placed(&end, tensors)),
        // Plain numbers give plain numbers, by way of the host.
        None => values.map(|end| end.cast(&portable::host(), DType::F64)),
    };
    let ends = call(transform).input("value", &values[0]).input("value", &values[1]).map_slice(
        inverse,
        |inputs, inverse| {
            let (parameters, values) = inputs.split_at(S::PARAMETERS.len());
            let [low, high] = ends::<S>(parameters, *inverse);
            let [first, second] = [values[0], values[1]]
                .map(|end| evaluate::<S>(end.clamp(low, high), parameters, *inverse)[0]);
            [first.min(second), first.max(second)]
        },
    );

    let number = |end: Tensor<D>| end.into_data().iter::<f64>().next().unwrap_or(f64::NAN).into();
    Support::between(if tensors.is_some() { ends.map(Operand::from) } else { ends.map(number) })
}

pub fn own_placement(transform: &impl ScalarBijection) -> Option<(Device, DType)> {
    placement::<MAX_RANK>(transform.parameters().iter().map(Parameter::padded))
}

pub fn with_each<S: ScalarBijection>(transform: &S, change: impl Fn(&Parameter) -> Parameter) -> S {
    let mut changed = transform.clone();
    changed.parameters_mut().iter_mut().for_each(|parameter| *parameter = change(parameter));
    changed
}

pub fn validate<S: ScalarBijection>(transform: &S) -> Result<(), InvalidParameter> {
    let Some((device, dtype)) = own_placement(transform) else { return Ok(()) };
    for (parameter, (name, domain)) in transform.parameters().iter().zip(S::PARAMETERS) {
        let (shape, values) = parameter.padded().stored(&device, working_dtype(dtype));
        let holds = |i: usize| domain.contains(values[i]);
        InvalidParameter::check(S::NAME, name, domain.rule(), &shape, &values, holds)?;
    }
    Ok(())
}
