//! The spline, and the layers that are built on it.

mod layers;
mod spline;

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::prelude::*;

/// Seeded normal numbers in `f64`, on Flex.
fn noise<const D: usize>(seed: u64, scale: f64, shape: [usize; D]) -> Tensor<D> {
    Normal::new(vector(&[0.0], &Device::flex(), DType::F64), scale).sample_with(Key::new(seed), shape)
}

/// The central difference of `f` in each entry of `x`, which is in `f64`.
fn differences<const D: usize>(x: &Tensor<D>, f: impl Fn(Tensor<D>) -> Vec<f64>) -> Vec<Vec<f64>> {
    const STEP: f64 = 1e-6;
    let entries = read(x.clone());
    let difference = |i: usize| {
        let [above, below] = [STEP, -STEP].map(|step| {
            let mut moved = entries.clone();
            moved[i] += step;
            f(shaped(&moved, x.dims(), &x.device(), DType::F64))
        });
        above.iter().zip(below).map(|(above, below)| (above - below) / (2.0 * STEP)).collect()
    };
    (0..entries.len()).map(difference).collect()
}
