//! Our side of `tools/logits.py`, measured in the same way as the peers there.
//!
//! Arguments: `kl` or `js`; `q` or `both`, for the gradients; and `far` or `near`. Each case prints its
//! seconds, then its peak memory beyond inputs and gradients in units of one input, then its mean value.
//! With no arguments it runs every case. Memory is known only on Linux, and is right only for the first case.

mod memory;
mod timing;

use burn::{prelude::*, tensor::Distribution::Normal};
use burn_prob::divergence::{js_divergence_from_logits, kl_from_logits};

const SHAPE: [usize; 2] = [512, 50_000];
const INPUT_BYTES: usize = 4 * SHAPE[0] * SHAPE[1];
const RUNS: usize = 5;

fn measure([divergence, gradients, rows]: [&str; 3]) {
    let device = Device::flex();
    device.seed(0);
    let draw = |scale| Tensor::<2>::random(SHAPE, Normal(0.0, scale), &device);
    let p = draw(2.0);
    let q = if rows == "near" { draw(1e-3) + p.clone() } else { draw(2.0) };
    let both = gradients == "both";
    let (p, q) = (p.autodiff().set_require_grad(both), q.autodiff().require_grad());
    let call =
        || if divergence == "kl" { kl_from_logits(&p, &q, 1) } else { js_divergence_from_logits(&p, &q, 1) };

    let before = memory::reset_peak();
    let time = |_| timing::seconds(|| call().sum().backward());
    let seconds = (0..=RUNS).map(time).fold(f64::INFINITY, f64::min);
    let extra = (memory::bytes("VmHWM") - before) / INPUT_BYTES as f64 - if both { 2.0 } else { 1.0 };
    println!(
        "{divergence} {gradients} {rows} {seconds:.4} {extra:.3} {:e}",
        call().mean().into_scalar::<f32>()
    );
}

fn main() {
    let wanted = timing::arguments();
    for divergence in ["kl", "js"] {
        for (gradients, rows) in [("q", "far"), ("q", "near"), ("both", "far"), ("both", "near")] {
            let case = [divergence, gradients, rows];
            if wanted.iter().all(|word| case.contains(&word.as_str())) {
                measure(case);
            }
        }
    }
}
