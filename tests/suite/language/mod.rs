//! What language models and policies need.

mod linear;
mod upcast;

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::prelude::*;

/// Seeded normal numbers that every float type holds exactly.
fn noise<const D: usize>(seed: u64, shape: [usize; D], scale: f64) -> Tensor<D> {
    let draws = Normal::new(0.0, scale).to_device(&Device::flex()).sample_with(Key::new(seed), shape);
    (draws.cast(DType::BF16).cast(DType::F64) * 4096.0).round() / 4096.0
}

fn placed<const D: usize>(x: &Tensor<D>, device: &Device, dtype: DType) -> Tensor<D> {
    shaped(&read(x.clone()), x.dims(), device, dtype)
}

/// The greatest difference, over the greatest expected entry. It is NaN if any entry is.
fn error(found: &[f64], expected: &[f64]) -> f64 {
    assert_eq!(found.len(), expected.len());
    let gaps = found.iter().zip(expected).map(|(a, b)| if a == b { 0.0 } else { (a - b).abs() });
    gaps.fold(0.0, |a: f64, b| if b <= a || a.is_nan() { a } else { b })
        / greatest(expected).max(f64::MIN_POSITIVE)
}

/// Each array of results is within `tolerance` times its greatest entry.
#[track_caller]
fn assert_near(found: &[Vec<f64>], expected: &[Vec<f64>], tolerance: f64) {
    let errors = Vec::from_iter(found.iter().zip(expected).map(|(found, expected)| error(found, expected)));
    assert!(found.len() == expected.len() && errors.iter().all(|error| *error <= tolerance), "{errors:?}");
}
