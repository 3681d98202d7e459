//! Checks that several losses share.

use crate::backend::reshaped;
use burn::{prelude::*, tensor::kind::Basic};

/// A mask or targets with one entry for each row, in the shape `rows`, whose last axis has size 1.
#[track_caller]
pub fn one_per_row<const D: usize, const E: usize, K: Basic>(
    function: &str,
    name: &str,
    entries: Tensor<E, K>,
    rows: [usize; D],
) -> Tensor<D, K> {
    let given = entries.dims();
    assert!(
        given[..] == rows[..] || given[..] == rows[..D - 1],
        "{function}: `{name}` must have shape {:?} or {rows:?}, found {given:?}",
        &rows[..D - 1],
    );
    reshaped(entries, rows)
}

/// Panics for a temperature whose square, or its inverse, could leave the range of `f32`.
#[track_caller]
pub fn check_temperature(function: &str, temperature: f64) {
    assert!(
        (1e-6..=1e6).contains(&temperature),
        "{function}: `temperature` must be between 1e-6 and 1e6, found {temperature}"
    );
}
