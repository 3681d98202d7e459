//! What language models and policies need.

mod filters;
mod linear;
mod upcast;
mod without_replacement;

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

#[test]
fn the_action_for_evaluation_is_the_median() {
    let (device, slope) = (Device::flex(), |loc: f64| loc.cosh().powi(-2));
    check_cases(
        &device,
        |[loc, scale]| TanhNormal::new(loc, scale).median(),
        &[
            ([0.5, 2.0], &[0.5f64.tanh(), slope(0.5), 0.0]),
            ([-12.0, 0.1], &[-12f64.tanh(), slope(12.0), 0.0]),
            ([0.5, -1.0], &[NAN]),
        ],
    );
    for dtype in [DType::F16, DType::BF16, DType::F32, DType::F64] {
        let policy = TanhNormal::new(vector(&[-30.0, 30.0], &device, dtype), 1.0).expand([3, 2]);
        assert_eq!(policy.median().dims(), [3, 2]);
        assert!(read(policy.log_prob(policy.median())).iter().all(|x| x.is_finite()), "{dtype:?}");
    }
}
