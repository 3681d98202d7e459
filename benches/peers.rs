//! Our side of `tools/peers.py`. `BURN_DEVICE` chooses the device.
//!
//! Arguments: an operation, the number of elements, and `f32` or `f64`. It prints nanoseconds per
//! element for the value, then for the value, its sum and every gradient, then the seconds of the
//! first call with gradients, which compiles, then the peak memory so far in MB. With no arguments it
//! times every operation.

mod memory;
mod rows;
mod timing;

use burn::{
    prelude::*,
    tensor::{DType, Distribution::Uniform},
};
use rows::OPERATIONS;
use timing::{best, seconds};

/// On a GPU, this many calls share one wait for the device.
const QUEUED_CALLS: usize = 10;

fn main() {
    let arguments = timing::arguments();
    let wanted = arguments.first().map(String::as_str);
    let elements: usize =
        arguments.get(1).map_or(1 << 20, |count| count.parse().expect("a number of elements"));
    let dtype = if arguments.get(2).is_some_and(|dtype| dtype == "f64") { DType::F64 } else { DType::F32 };
    let device = Device::default();
    device.seed(0);
    let draw =
        |&(low, high): &(f64, f64)| Tensor::<1>::random([elements], Uniform(low, high), (&device, dtype));

    let (is_queued, wait) = (device != Device::flex(), || device.sync().expect("the device works"));
    let per_element = |call: &dyn Fn()| {
        let calls = if is_queued { QUEUED_CALLS } else { 1 };
        let run = || {
            (0..calls).for_each(|_| call());
            is_queued.then(wait)
        };
        best(run) * 1e9 / (calls * elements) as f64
    };
    for (name, ranges, call) in OPERATIONS.into_iter().filter(|row| wanted.is_none_or(|name| name == row.0)) {
        let plain: Vec<_> = ranges.iter().map(draw).collect();
        let tracked: Vec<_> = plain.iter().map(|x| x.clone().autodiff().require_grad()).collect();
        wait();
        let first = seconds(|| (call(&tracked), wait()));
        let value = per_element(&|| drop(call(&plain)));
        let gradients = per_element(&|| drop(call(&tracked).sum().backward()));
        println!("{name} {value:.5} {gradients:.5} {first:.4} {:.1}", memory::bytes("VmHWM") / 1e6);
    }
}
