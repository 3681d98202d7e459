//! Sums, special functions and random numbers on the host.

use crate::{Distribution, Key, Normal, Uniform, backend::portable};
use burn::{Tensor, tensor::DType};

/// In blocks, so that a long sum keeps its digits.
pub fn mean(values: &[f64]) -> f64 {
    values.chunks(1024).map(|block| block.iter().sum::<f64>()).sum::<f64>() / values.len() as f64
}

/// The divisor is one less than the number of values.
pub fn mean_and_sd(values: &[f64]) -> (f64, f64) {
    let mean = mean(values);
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (mean, (squares / (values.len() - 1) as f64).sqrt())
}

/// Of slices of one length. Separate sums let the compiler use vectors.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest), mut sums) = (a.as_chunks::<8>(), b.as_chunks::<8>(), [0.0; 8]);
    for (a, b) in a.iter().zip(b) {
        for lane in 0..8 {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

/// Takes from `values` their part along each of some orthonormal vectors, and returns the parts' sizes.
pub fn project_out(values: &mut [f64], basis: &[Vec<f64>]) -> Vec<f64> {
    let remove = |vector: &Vec<f64>| {
        let part = dot(values, vector);
        values.iter_mut().zip(vector).for_each(|(value, along)| *value -= part * along);
        part
    };
    basis.iter().map(remove).collect()
}

/// The power of two that brings the largest of `values` near 2 to the given power.
pub fn scale_for<'a>(values: impl Iterator<Item = &'a f64>, exponent: i32) -> f64 {
    let largest = values.fold(0.0, |largest, value| value.abs().max(largest));
    let shift = (f64::from(exponent) - largest.log2().floor()).clamp(-1022.0, 1023.0);
    f64::from_bits(((shift + 1023.0) as u64) << 52)
}

/// For choices that must be unrelated to the data, and the same in every run. No user is likely to draw
/// data with this seed.
pub fn fixed_key() -> Key {
    Key::new(0x5d1c_83f0_a6b2_47e9)
}

/// From 0 to 1.
pub fn uniforms(key: Key, count: usize) -> Vec<f64> {
    Uniform::new(0.0, 1.0).to_device(&portable::host()).sample_with(key, [count]).into_data().iter().collect()
}

/// Adds normal noise with this standard deviation.
pub fn add_noise(values: &mut [f64], size: f64, key: Key) {
    let draws = Normal::new(0.0, 1.0).to_device(&portable::host()).sample_with(key, [values.len()]);
    for (value, draw) in values.iter_mut().zip(draws.into_data().iter::<f64>()) {
        *value = (*value + size * draw).clamp(f64::MIN, f64::MAX);
    }
}

/// A special function at each of these arguments.
pub fn tabulate(arguments: impl Iterator<Item = f64>, function: fn(Tensor<1>) -> Tensor<1>) -> Vec<f64> {
    let arguments = Tensor::from_data(&Vec::from_iter(arguments)[..], (&portable::host(), DType::F64));
    function(arguments).into_data().iter().collect()
}
