//! The mass of an interval, and the wrappers that stand on it, over every kind of base.

mod bases;
mod masses;
mod wrappers;

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::{prelude::*, transform};

fn numbers(values: &[f64], dtype: DType) -> Tensor<1> {
    vector(values, &Device::flex(), dtype)
}
