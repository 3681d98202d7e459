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

/// Whether kernels are only compiled, by the stand-in for CUDA's driver in `tools/cuda`. A read then fails
/// if a kernel did not compile, but its values mean nothing.
pub fn only_compiles(device: &Device) -> bool {
    format!("{device:?}").contains("Cuda") && std::env::var_os("STAND_IN_PTX").is_some()
}

/// Kernels compile slowly, so without a real CUDA device the largest tests do less, unless `EVERY_KERNEL` is set.
pub fn is_brief(device: &Device) -> bool {
    (format!("{device:?}").to_lowercase().contains("wgpu") || only_compiles(device))
        && std::env::var_os("EVERY_KERNEL").is_none()
}

/// [`precisions`], for a test that has hundreds of kernels.
pub fn main_precisions(device: &Device) -> Vec<DType> {
    if is_brief(device) { vec![DType::F32] } else { precisions(device) }
}

pub fn half_precisions(device: &Device) -> Vec<DType> {
    [DType::F16, DType::BF16].into_iter().filter(|dtype| device.supports_dtype(*dtype)).collect()
}

pub fn epsilon(dtype: DType) -> f64 {
    dtype.finfo().expect("a float type").epsilon
}

/// The nearest `f32`, if that is the dtype.
pub fn rounded(x: f64, dtype: DType) -> f64 {
    if dtype == DType::F32 { f64::from(x as f32) } else { x }
}

/// An `f32` takes the low half of the bits.
pub fn from_bits(bits: u64, dtype: DType) -> f64 {
    if dtype == DType::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

/// Every row that takes one number from each list.
pub fn combinations(lists: &[&[f64]]) -> Vec<Vec<f64>> {
    lists.iter().fold(vec![vec![]], |rows, list| {
        rows.iter().flat_map(|row| list.iter().map(move |x| [&row[..], &[*x]].concat())).collect()
    })
}

/// A file that a script in `tools` has written. The path is relative, so that the tests can be carried elsewhere.
pub fn reference_file(name: &str) -> Vec<u8> {
    let path = format!("tests/references/{name}.bin");
    std::fs::read(&path).unwrap_or_else(|error| panic!("{path}: {error}"))
}

/// A reference file of little-endian doubles.
pub fn reference_numbers(name: &str) -> Vec<f64> {
    reference_file(name).as_chunks::<8>().0.iter().map(|bytes| f64::from_le_bytes(*bytes)).collect()
}

pub fn shaped<const D: usize>(values: &[f64], shape: [usize; D], device: &Device, dtype: DType) -> Tensor<D> {
    Tensor::from_data(TensorData::new(values.to_vec(), shape), (device, dtype))
}

pub fn vector(values: &[f64], device: &Device, dtype: DType) -> Tensor<1> {
    shaped(values, [values.len()], device, dtype)
}

/// A vector for each of the rows' first `count` entries.
pub fn columns(rows: &[impl AsRef<[f64]>], count: usize, device: &Device, dtype: DType) -> Vec<Tensor<1>> {
    let column = |i: usize| vector(&Vec::from_iter(rows.iter().map(|row| row.as_ref()[i])), device, dtype);
    (0..count).map(column).collect()
}

pub fn single(values: &[f64], device: &Device) -> Tensor<1> {
    vector(values, device, DType::F32)
}

/// In `f32`.
pub fn matrix<const N: usize>(rows: &[[f64; N]], device: &Device) -> Tensor<2> {
    shaped(rows.as_flattened(), [rows.len(), N], device, DType::F32)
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

/// The greatest size of a finite value, or 0.
pub fn greatest(values: &[f64]) -> f64 {
    values.iter().filter(|x| x.is_finite()).fold(0.0, |size, x| x.abs().max(size))
}

pub fn variance(values: &[f64]) -> f64 {
    let centre = mean(values);
    mean(&Vec::from_iter(values.iter().map(|x| (x - centre).powi(2))))
}

/// Of the mean.
pub fn standard_error(values: &[f64]) -> f64 {
    (variance(values) / values.len() as f64).sqrt()
}

/// √n times the Kolmogorov–Smirnov distance. Each draw's CDF is known to lie between `below` and `through`.
pub fn kolmogorov(mut below: Vec<f64>, mut through: Vec<f64>) -> f64 {
    below.sort_unstable_by(f64::total_cmp);
    through.sort_unstable_by(f64::total_cmp);
    let n = below.len() as f64;
    let gap = |i: usize| (below[i] - i as f64 / n).max((i + 1) as f64 / n - through[i]);
    // Unlike `f64::max`, this keeps a NaN.
    (0..below.len()).map(gap).fold(0.0, |a, b| if b <= a || a.is_nan() { a } else { b }) * n.sqrt()
}

/// The value, then the gradient of its sum in each input.
pub fn with_gradients<const D: usize>(
    inputs: &[Tensor<D>],
    f: impl FnOnce(&[Tensor<D>]) -> Tensor<D>,
) -> Vec<Vec<f64>> {
    let inputs: Vec<_> = inputs.iter().cloned().map(tracked).collect();
    let value = f(&inputs);
    let gradients = value.backward();
    let slopes = inputs.iter().map(|input| input.grad(&gradients).unwrap_or_else(|| input.zeros_like()));
    [value].into_iter().chain(slopes).map(read).collect()
}

/// Each case is some arguments, then the value and perhaps its partials.
#[track_caller]
pub fn check_cases<const N: usize>(
    device: &Device,
    f: impl Fn([Tensor<1>; N]) -> Tensor<1>,
    cases: &[([f64; N], &[f64])],
) {
    for dtype in main_precisions(device) {
        let inputs = columns(&Vec::from_iter(cases.iter().map(|case| case.0)), N, device, dtype);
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
pub fn assert_within(found: &[f64], expected: &[f64], distance: f64) {
    let agree =
        found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= distance);
    assert!(agree, "found {found:?}, expected {expected:?} within {distance}");
}

/// Zeros must have the same sign too.
#[track_caller]
pub fn assert_identical(found: &[f64], expected: &[f64]) {
    assert_eq!(format!("{found:?}"), format!("{expected:?}"));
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

/// Runs the calling test again in a new process with these variables, and returns what it printed.
/// In that process it returns `None`.
pub fn in_own_process(variables: &[(&str, &str)]) -> Option<String> {
    const MARK: &str = "IN_OWN_PROCESS";
    if std::env::var_os(MARK).is_some() {
        return None;
    }
    let mut command = std::process::Command::new(std::env::current_exe().expect("the tests are in a file"));
    command.args(["--exact", "--nocapture"]).args(std::thread::current().name());
    let output =
        command.env(MARK, "1").envs(variables.iter().copied()).output().expect("the tests can start");
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && printed.contains("1 passed"), "{printed}");
    Some(printed)
}

/// The same values at every run.
pub fn seeded<S: Strategy>(strategy: S, count: usize) -> Vec<S::Value> {
    let mut runner = TestRunner::deterministic();
    (0..count)
        .map(|_| strategy.new_tree(&mut runner).expect("the strategy never rejects").current())
        .collect()
}
