//! One wrapper inside another.

mod atoms;
mod detaching;
mod masks;
mod nested;
mod quantiles;
mod weights;

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::prelude::*;

/// ln √(2π).
const LN_ROOT_TAU: f64 = 0.918_938_533_204_672_8;

fn double(values: &[f64]) -> Tensor<1> {
    vector(values, &Device::flex(), DType::F64)
}

fn floats(values: &[f64]) -> Tensor<1> {
    single(values, &Device::flex())
}

fn flags<const N: usize>(values: [bool; N]) -> Tensor<1, Bool> {
    Tensor::from_bool(values, &Device::flex())
}

fn mixed<P: Distribution<1>>(weights: Tensor<1>, components: P) -> MixtureSameFamily<P> {
    MixtureSameFamily::new(Categorical::from_probs(weights), components)
}

/// Values for a mixture, whose components lie on the last axis.
fn column(values: Tensor<1>) -> Tensor<2> {
    values.unsqueeze_dim(1)
}

/// y = `self.0` x, with only the two required methods.
#[derive(Clone, Debug)]
struct OwnScale(Tensor<1>);

impl burn_prob::transform::Transform for OwnScale {
    fn forward_and_log_det<const E: usize>(&self, x: Tensor<E>) -> (Tensor<E>, Tensor<E>) {
        let scale = self.0.clone().unsqueeze::<E>();
        (x.clone() * scale.clone(), x.zeros_like() + scale.log())
    }

    fn inverse_and_log_det<const E: usize>(&self, y: Tensor<E>) -> (Tensor<E>, Tensor<E>) {
        let scale = self.0.clone().unsqueeze::<E>();
        (y.clone() / scale.clone(), y.zeros_like() - scale.log())
    }
}
