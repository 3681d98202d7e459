//! What the families of square matrices share: one scalar parameter, and the shapes of values and draws.

use crate::{
    distribution::InvalidParameter,
    formula::{Array, LINE_UP, NamedOperand, Operand, Placement, Real},
    random::{Key, Stream},
};
use std::fmt::Display;

/// Panics unless a parameter has one number for each matrix.
#[track_caller]
pub fn check_scalar<const D: usize>(function: &dyn Display, name: &str, parameter: &Operand<D>) {
    const { assert!(D >= 2, "a matrix lies on the last two axes, so this parameter needs the shape `[.., 1, 1]`") };
    let dims = parameter.dims();
    assert!(
        dims[D - 2..] == [1, 1],
        "{function}: `{name}` must have size 1 on its last two axes, found the shape {dims:?}"
    );
}

/// Where a method computes. It panics unless `value` holds whole matrices, in a batch that goes with that of `dims`.
#[track_caller]
pub fn placement_of(
    method: &str,
    dims: &[usize],
    parameters: &[NamedOperand],
    value: Option<&Array>,
) -> Placement {
    let (size, shape) = (dims[dims.len() - 1], value.map_or(dims, Array::dims));
    assert!(
        shape.ends_with(&[size, size]),
        "{method}: `value` must be {size} by {size} on its last two axes, found the shape {shape:?}"
    );
    let Some(together) = Array::broadcast(dims, shape) else {
        panic!(
            "{method}: `value` has shape {shape:?}, which does not broadcast with the distribution's {dims:?}: {LINE_UP}"
        )
    };
    let placement =
        Placement::of(&method, &[parameters, value.map(|x| x.named("value")).as_slice()].concat());
    placement.check(&method, &together);
    placement
}

/// Panics unless draws of shape `dims` can be repeated to give `shape`.
#[track_caller]
pub fn check_expands<const D: usize, const E: usize>(
    function: &dyn Display,
    dims: [usize; D],
    shape: [usize; E],
) {
    let size = dims[D - 1];
    assert!(
        shape.ends_with(&[size, size]),
        "{function}: the shape must end in [{size}, {size}], found {shape:?}"
    );
    Operand::<D>::from(0).expand(dims).expand_in(function, "a draw", shape);
}

/// A shape of matrices, with one number in place of each.
pub fn per_matrix(dims: &[usize]) -> Vec<usize> {
    [&dims[..dims.len() - 2], &[1, 1]].concat()
}

/// The row numbers `[n, 1]` and the column numbers `[n]`, where `placement` computes.
pub fn places(placement: &Placement, size: usize) -> [Array; 2] {
    placement.enter(1.0).expand(&[size]).places()
}

/// The diagonal, as `[.., n, 1]`.
pub fn diagonal(matrix: &Array) -> Array {
    let [row, column] = matrix.places();
    Array::sum(1, [matrix, &row, &column], |[x, row, column]| column.equal(row).select(x, 0.0))
}

/// The Cholesky factor of a value that has entered. Then, as `[.., 1, 1]`: 0 if the value is positive definite and within √ε
/// of symmetric, NaN if it has a NaN, and otherwise −∞.
pub fn factorized(placement: &Placement, value: &Array) -> [Array; 2] {
    let (plain, lower) = (value.detach(), value.cholesky());
    let (diagonal, slack) = (diagonal(&plain), placement.epsilon().sqrt());
    let inputs =
        [&plain, &plain.transposed(), &diagonal, &diagonal.transposed(), &lower.detach(), &slack.into()];
    let outside = Array::sum(2, inputs, |[x, mirrored, first, second, lower, slack]| {
        let inside = (x - mirrored).abs().less_equal(slack * first.sqrt() * second.sqrt()) & !lower.is_nan();
        inside.select(0.0, f64::NEG_INFINITY).nan_unless(!x.is_nan())
    });
    [lower, outside]
}

/// A formula with random numbers.
pub fn random<const N: usize, const M: usize>(
    key: Key,
    inputs: [&Array; N],
    formula: impl Fn(Stream, [Real; N]) -> [Real; M],
) -> [Array; M] {
    Array::call(&inputs).key(key).map(move |inputs| formula(Stream::current(), inputs)).map(Array::from)
}

/// Finds the first element of a scalar parameter that is not finite and above `least`.
pub fn validate_above(
    [family, name, rule]: [&'static str; 3],
    parameter: &Array,
    least: f64,
) -> Result<(), InvalidParameter> {
    let values = parameter.read();
    InvalidParameter::check(family, name, rule, parameter.dims(), &values, |i| {
        values[i] > least && values[i].is_finite()
    })
}
