//! `Categorical::from_logits(x).log_prob(y)` with its gradient, at the size of a language model's output.
//!
//! The argument is `bf16`, `f16` or `f32`. It prints the seconds, then the peak memory in units of the logits' size,
//! counting them and their gradient. Memory is known only on Linux. `tools/classes.py` does the same for torch.

mod memory;
mod timing;

use burn::{
    prelude::*,
    tensor::{DType, Distribution::Normal},
};
use burn_prob::prelude::*;

const SHAPE: [usize; 2] = [2048, 50_000];
const RUNS: usize = 5;

fn main() {
    let dtype = match timing::arguments().first().map_or("bf16", String::as_str) {
        "bf16" => DType::BF16,
        "f16" => DType::F16,
        "f32" => DType::F32,
        other => panic!("the argument is `bf16`, `f16` or `f32`, found `{other}`"),
    };
    let device = Device::flex();
    device.seed(0);
    let logits = Tensor::<2>::random(SHAPE, Normal(0.0, 2.0), &device).cast(dtype).autodiff().require_grad();
    let labels = Tensor::<1, Int>::arange(0..SHAPE[0] as i64, &device).unsqueeze_dim::<2>(1);

    let before = memory::reset_peak();
    let time = |_| timing::seconds(|| Categorical::from_logits(&logits).log_prob(&labels).sum().backward());
    let seconds = (0..=RUNS).map(time).fold(f64::INFINITY, f64::min);
    let bytes = (SHAPE[0] * SHAPE[1] * dtype.size()) as f64;
    println!("{seconds:.4} {:.3}", 1.0 + (memory::bytes("VmHWM") - before) / bytes);
}
