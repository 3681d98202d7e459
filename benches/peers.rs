//! Our side of `tools/peers.py`, timed in the same way as the peers there.
//!
//! Arguments: an operation, the number of elements, and `f32` or `f64`. It prints nanoseconds per
//! element for the value, then for the value, its sum and every gradient. With no arguments it
//! times every operation.

use burn::{
    prelude::*,
    tensor::{DType, Distribution::Uniform},
};
use burn_prob::{prelude::*, special};
use std::{hint::black_box, time::Instant};

const POSITIVE: (f64, f64) = (0.1, 20.0);
const UNIT: (f64, f64) = (0.01, 0.99);

/// Its name, the range of each argument, and the call.
type Operation = (&'static str, &'static [(f64, f64)], fn(&[Tensor<1>]) -> Tensor<1>);

const OPERATIONS: [Operation; 9] = [
    ("lgamma", &[POSITIVE], |x| special::lgamma(&x[0])),
    ("digamma", &[POSITIVE], |x| special::digamma(&x[0])),
    ("igamma", &[POSITIVE; 2], |x| special::igamma(&x[0], &x[1])),
    ("Gamma.log_prob", &[POSITIVE; 3], |x| Gamma::new(&x[0], &x[1]).log_prob(&x[2])),
    ("Gamma.sample", &[POSITIVE; 2], |x| Gamma::new(&x[0], &x[1]).rsample()),
    ("rel_entr", &[UNIT; 2], |x| special::rel_entr(&x[0], &x[1])),
    ("Normal.log_prob", &[POSITIVE; 3], |x| Normal::new(&x[0], &x[1]).log_prob(&x[2])),
    ("Normal.sample", &[POSITIVE; 2], |x| Normal::new(&x[0], &x[1]).rsample()),
    ("kl.Gamma", &[POSITIVE; 4], |x| kl_divergence(&Gamma::new(&x[0], &x[1]), &Gamma::new(&x[2], &x[3]))),
];

/// Seconds for the fastest of up to 20 runs, stopping early after half a second.
fn best<T>(work: impl Fn() -> T) -> f64 {
    work();
    let mut times = Vec::new();
    while times.len() < 2 || (times.len() < 20 && times.iter().sum::<f64>() < 0.5) {
        let start = Instant::now();
        black_box(work());
        times.push(start.elapsed().as_secs_f64());
    }
    times.into_iter().fold(f64::INFINITY, f64::min)
}

fn main() {
    // `cargo bench` passes `--bench`.
    let arguments: Vec<String> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    let elements: usize =
        arguments.get(1).map_or(1 << 20, |count| count.parse().expect("a number of elements"));
    let dtype = if arguments.get(2).is_some_and(|dtype| dtype == "f64") { DType::F64 } else { DType::F32 };
    let device = Device::flex();
    device.seed(0);
    for (name, ranges, call) in OPERATIONS {
        if arguments.first().is_some_and(|wanted| wanted != name) {
            continue;
        }
        let draw =
            |&(low, high): &(f64, f64)| Tensor::<1>::random([elements], Uniform(low, high), (&device, dtype));
        let plain: Vec<_> = ranges.iter().map(draw).collect();
        let tracked: Vec<_> = plain.iter().map(|x| x.clone().autodiff().require_grad()).collect();
        let seconds = [best(|| call(&plain)), best(|| call(&tracked).sum().backward())];
        let [value, gradients] = seconds.map(|seconds| seconds * 1e9 / elements as f64);
        println!("{name} {value:.3} {gradients:.3}");
    }
}
