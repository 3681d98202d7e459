//! Cross-entropy with its gradients from hidden states and output weights: in chunks, and from whole logits.
//!
//! The arguments are the tokens, the hidden size, the classes, `f32`, `bf16` or `f16`, and the tokens in a chunk. By default
//! they are `4096 512 128000 f32`, with the default chunks. It runs on `Device::default()`. Memory is the peak resident size
//! beyond inputs and gradients, which is known only on Linux, and leaves out a GPU's own.

mod memory;
mod timing;

use burn::{
    nn::loss::Reduction::Mean,
    prelude::*,
    tensor::{
        DType,
        Distribution::{Normal, Uniform},
    },
};
use burn_prob::{
    loss::{LinearCrossEntropyLossConfig, LinearLogits, NllLoss},
    prelude::*,
};

/// The first run compiles the kernels.
const RUNS: usize = 3;

fn main() {
    let arguments = timing::arguments();
    let size =
        |at: usize| arguments.get(at).map(|size| size.parse::<usize>().expect("a size is a whole number"));
    let (tokens, width, classes) =
        (size(0).unwrap_or(4096), size(1).unwrap_or(512), size(2).unwrap_or(128_000));
    let dtype = match arguments.get(3).map_or("f32", String::as_str) {
        "bf16" => DType::BF16,
        "f16" => DType::F16,
        "f32" => DType::F32,
        other => panic!("the fourth argument is `f32`, `bf16` or `f16`, found `{other}`"),
    };
    let device = Device::default();
    device.seed(0);
    let random = |shape, scale| Tensor::<2>::random(shape, Normal(0.0, scale), &device).cast(dtype);
    let [hidden, weight] =
        [random([tokens, width], 1.0), random([width, classes], 2.0 / (width as f64).sqrt())]
            .map(|tensor| tensor.autodiff().require_grad());
    let targets = Tensor::<2, Int>::random([tokens, 1], Uniform(0.0, classes as f64), &device);

    let megabytes = |elements: usize| (elements * dtype.size()) as f64 / 1e6;
    let (logits, gradients) = (megabytes(tokens * classes), megabytes((tokens + classes) * width));
    println!(
        "[{tokens}, {width}] into {classes} classes in {dtype:?}, with logits of {logits:.0} MB, on {device:?}"
    );
    let measure = |name: &str, loss: &dyn Fn() -> Tensor<1>| {
        let (before, mut best, mut results) = (memory::reset_peak(), f64::INFINITY, Vec::new());
        for _ in 0..RUNS {
            results.clear();
            best = best.min(timing::seconds(|| {
                let loss = loss();
                let found = loss.backward();
                results.extend([&hidden, &weight].map(|input| input.grad(&found).expect("it is tracked")));
                results.push(loss.without_autodiff().unsqueeze());
                device.sync().expect("the launches succeed");
            }));
        }
        let peak = (memory::bytes("VmHWM") - before) / 1e6 - gradients;
        println!("{name:8}{best:9.4} s {peak:7.0} MB, or {:.3} of the logits", peak / logits);
        results
    };
    let chunked = measure("chunked", &|| {
        let logits = LinearLogits::from_weight(hidden.clone(), weight.clone());
        let logits = if let Some(tokens) = size(4) { logits.with_chunk_size(tokens) } else { logits };
        LinearCrossEntropyLossConfig::new().init().forward(&logits, targets.clone(), Mean)
    });
    let plain = measure("plain", &|| {
        let logits = hidden.clone().matmul(weight.clone());
        NllLoss::new().forward(&Categorical::from_logits(upcast(logits)), &targets, Mean)
    });

    println!("The greatest difference, over the greatest entry:");
    let greatest = |x: Tensor<2>| x.abs().max().into_scalar::<f64>();
    for (at, name) in ["gradient of the hidden states", "gradient of the weights", "loss"].iter().enumerate()
    {
        let [found, expected] = [&chunked, &plain].map(|results| results[at].clone().cast(DType::F32));
        println!("{:9.1e} in the {name}", greatest(found - expected.clone()) / greatest(expected));
    }
}
