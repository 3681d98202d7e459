//! A value and its partials, which both hypergeometric functions find in one pass, by one method after another.

use crate::formula::{Condition, Real, scattered};
use std::array;

/// Which results are needed: the value, and the partial in each argument that moves. The others may hold anything.
pub fn wanted_for<const N: usize>(arguments: &[Real]) -> [bool; N] {
    array::from_fn(|i| i == 0 || arguments[i - 1].is_moving())
}

/// Whether a wanted result is NaN.
pub fn lacks<const N: usize>(found: [Real; N], wanted: [bool; N]) -> Condition {
    (0..N).filter(|i| wanted[*i]).fold(false.into(), |lacks: Condition, i| lacks | found[i].is_nan())
}

/// Where a wanted result is still NaN, and `method` applies, takes it from there.
pub fn complete<const N: usize>(
    found: [Real; N],
    wanted: [bool; N],
    applies: Condition,
    method: impl FnOnce() -> [Real; N],
) -> [Real; N] {
    let fill = || {
        let more = method();
        array::from_fn(|i| found[i].is_nan().select(more[i], found[i]))
    };
    scattered(lacks(found, wanted) & applies, fill, || found)
}
