//! What a layout puts in a saved guide.
//!
//! Burn checks the paths and shapes in a record, and never the values. So the latents are spelled out in the
//! *path* of one integer, which Burn reports as missing if the record is of another model. Records must load
//! in every later release: do not change that text.

use crate::backend::portable;
use burn::{
    module::{Param, ParamId},
    prelude::*,
    tensor::{DType, kind::Basic},
};
use std::sync::Arc;

/// The integer's lowest bit is set, and the bits above it are the flags of the latents that are wound round a circle. A
/// later format can clear that bit, to say that the rest is to be read in another way.
const FORMAT: u32 = 1;
pub const CONTAINER: &str = "Struct:Layout";

/// It stays on the host, wherever the guide goes.
#[derive(Clone)]
pub(super) struct Stamp {
    pub path: Arc<str>,
    pub format: Param<Tensor<1, Int>>,
}

impl Stamp {
    pub fn new(latents: &str, circles: u32) -> Self {
        let format = Tensor::from_data([(circles << 1 | FORMAT) as i32], (&portable::host(), DType::I32));
        Self {
            path: format!("saved for a model whose latents are {latents}").into(),
            format: Param::initialized(ParamId::new(), format).load_mapper(read_now),
        }
    }

    pub fn circles(&self) -> u32 {
        self.format.val().into_scalar::<i32>() as u32 >> 1
    }
}

/// Burn reads a loaded tensor from its file when it is first used, by which time the file may have changed.
pub fn read_now<const D: usize, K: Basic>(loaded: Tensor<D, K>) -> Tensor<D, K> {
    let (device, dtype, data) = (loaded.device(), loaded.dtype(), loaded.into_data());
    let data = TensorData::from_bytes_vec(data.as_bytes().to_vec(), data.shape().clone(), data.dtype());
    Tensor::from_data(data, (&device, dtype))
}
