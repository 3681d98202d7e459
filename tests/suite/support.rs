//! What the tests share.

use burn::{prelude::*, tensor::DType};
use proptest::{
    strategy::{Strategy, ValueTree},
    test_runner::TestRunner,
};
use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Mutex,
};

pub const INF: f64 = f64::INFINITY;
pub const NAN: f64 = f64::NAN;

/// `f32`, and `f64` where the device has it.
pub fn precisions(device: &Device) -> Vec<DType> {
    [DType::F32, DType::F64].into_iter().filter(|dtype| device.supports_dtype(*dtype)).collect()
}

pub fn half_precisions(device: &Device) -> Vec<DType> {
    [DType::F16, DType::BF16].into_iter().filter(|dtype| device.supports_dtype(*dtype)).collect()
}

pub fn epsilon(dtype: DType) -> f64 {
    dtype.finfo().expect("a float type").epsilon
}

pub fn shaped<const D: usize>(values: &[f64], shape: [usize; D], device: &Device, dtype: DType) -> Tensor<D> {
    Tensor::from_data(TensorData::new(values.to_vec(), shape), (device, dtype))
}

pub fn vector(values: &[f64], device: &Device, dtype: DType) -> Tensor<1> {
    shaped(values, [values.len()], device, dtype)
}

pub fn single(values: &[f64], device: &Device) -> Tensor<1> {
    vector(values, device, DType::F32)
}

pub fn tracked<const D: usize>(tensor: Tensor<D>) -> Tensor<D> {
    tensor.autodiff().require_grad()
}

pub fn read<const D: usize>(tensor: Tensor<D>) -> Vec<f64> {
    tensor.into_data().iter().collect()
}

/// On the host, because lavapipe cuts Burn's own long reductions short.
pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The value, then the gradient of its sum in each input.
pub fn with_gradients<const D: usize>(
    inputs: &[Tensor<D>],
    f: impl FnOnce(&[Tensor<D>]) -> Tensor<D>,
) -> Vec<Vec<f64>> {
    let inputs: Vec<_> = inputs.iter().cloned().map(tracked).collect();
    let value = f(&inputs);
    let gradients = value.backward();
    let slopes = inputs.iter().map(|input| input.grad(&gradients).expect("a tracked input has a gradient"));
    [value].into_iter().chain(slopes).map(read).collect()
}

/// Each case is some arguments, then the value and perhaps its partials.
#[track_caller]
pub fn check_cases<const N: usize>(
    device: &Device,
    f: impl Fn([Tensor<1>; N]) -> Tensor<1>,
    cases: &[([f64; N], &[f64])],
) {
    for dtype in precisions(device) {
        let inputs = Vec::from_iter(
            (0..N).map(|i| vector(&Vec::from_iter(cases.iter().map(|c| c.0[i])), device, dtype)),
        );
        let results = with_gradients(&inputs, |inputs| f(std::array::from_fn(|i| inputs[i].clone())));
        for (row, (arguments, expected)) in cases.iter().enumerate() {
            let found: Vec<f64> = results.iter().take(expected.len()).map(|column| column[row]).collect();
            let agrees = found.iter().zip(*expected).all(|(a, b)| is_close(*a, *b, 1e-6));
            assert!(agrees, "at {arguments:?} in {dtype:?}: found {found:?}, expected {expected:?}");
        }
    }
}

/// Within a relative tolerance. NaN equals NaN.
pub fn is_close(found: f64, expected: f64, tolerance: f64) -> bool {
    (found.is_nan() && expected.is_nan())
        || approx::relative_eq!(found, expected, epsilon = 0.0, max_relative = tolerance)
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (i, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            is_close(*found, *expected, tolerance),
            "element {i}: found {found:e}, expected {expected:e}"
        );
    }
}

#[track_caller]
pub fn assert_same(found: &[f64], expected: &[f64]) {
    assert_close(found, expected, 0.0);
}

#[track_caller]
pub fn assert_panics<T>(expected: &str, action: impl FnOnce() -> T) {
    let Err(payload) = catch_unwind(AssertUnwindSafe(action)) else {
        panic!("no panic; expected: {expected}")
    };
    let message =
        payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    assert!(
        message.is_some_and(|message| message.contains(expected)),
        "found {message:?}, expected: {expected}"
    );
}

/// `Device::seed` sets one generator for the whole process, so whatever draws from it takes turns.
pub fn with_seed_lock<T>(action: impl FnOnce() -> T) -> T {
    static LOCK: Mutex<()> = Mutex::new(());
    let _guard = LOCK.lock();
    action()
}

/// The same values at every run.
pub fn seeded<S: Strategy>(strategy: S, count: usize) -> Vec<S::Value> {
    let mut runner = TestRunner::deterministic();
    (0..count)
        .map(|_| strategy.new_tree(&mut runner).expect("the strategy never rejects").current())
        .collect()
}
