//! The nearest-neighbour estimators, and the bounds on mutual information.

mod bounds;
mod brute_force;
mod csv_files;
mod entropy;
mod errors;
mod gaussians;
mod levels;
mod mixed;
mod search;
mod significance;

use crate::support::{read, shaped};
use burn::{prelude::*, tensor::DType};
use burn_prob::prelude::*;

/// A variable, row after row.
type Rows = Vec<Vec<f64>>;

/// Independent standard normal values, which are exact in `f32`.
fn normals(seed: u64, rows: usize, columns: usize) -> Rows {
    let normal = Normal::new(0.0, 1.0).to_device(&Device::flex());
    let values = read(normal.sample_with(Key::new(seed), [rows * columns + 1]));
    (0..rows).map(|row| values[row * columns..][..columns].to_vec()).collect()
}

fn mapped(rows: &Rows, f: impl Fn(f64) -> f64) -> Rows {
    rows.iter().map(|row| row.iter().map(|value| f(*value)).collect()).collect()
}

fn tensor(rows: &Rows, device: &Device, dtype: DType) -> Tensor<2> {
    shaped(&rows.concat(), [rows.len(), rows[0].len()], device, dtype)
}

fn double(rows: &Rows) -> Tensor<2> {
    tensor(rows, &Device::flex(), DType::F64)
}

/// Independent standard normal values.
fn noise(seed: u64, count: usize) -> Vec<f64> {
    normals(seed, 1, count).remove(0)
}

fn each(values: &[f64], f: impl Fn(f64) -> f64) -> Vec<f64> {
    values.iter().map(|value| f(*value)).collect()
}

fn pairs(a: &[f64], b: &[f64], f: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| f(*a, *b)).collect()
}

/// Side by side, in `f32` on Flex.
fn columns(columns: &[&[f64]]) -> Tensor<2> {
    shaped(&columns.concat(), [columns.len(), columns[0].len()], &Device::flex(), DType::F32).transpose()
}

/// Two standard normal columns with a correlation of 0.9.
fn correlated(rows: usize) -> [Vec<f64>; 2] {
    let x = noise(1, rows);
    [pairs(&x, &noise(2, rows), |x, e| 0.9 * x + 0.19f64.sqrt() * e), x]
}

/// Their mutual information: −ln(1 − 0.9²) / 2.
const SHARED: f64 = 0.830_365_6;

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "found {found}, expected {expected} ± {tolerance}");
}
