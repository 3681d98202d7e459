//! Our side of `tools/spline.py`, measured in the same way as the peers there.
//!
//! Arguments: `forward` or `inverse`; `8` or `16`, for the bins; and `small` or `large`. Each case prints its
//! seconds, and then its mean log-determinant. With no arguments it runs every case.

mod timing;

use burn::prelude::*;
use burn_prob::{
    prelude::*,
    transform::{Spline, Transform},
};

const BOUND: f64 = 5.0;

fn measure([direction, bins, size]: [&str; 3]) {
    let [rows, features] = if size == "small" { [256, 8] } else { [4096, 32] };
    let count: usize = bins.parse().expect("a number of bins");
    let normal = |scale| Normal::new(0.0, scale).to_device(&Device::flex());
    let [widths, heights, derivatives] = [(0, count), (1, count), (2, count - 1)].map(|(seed, length)| {
        normal(1.0).sample_with(Key::new(seed), [rows, features, length]).autodiff().require_grad()
    });
    let input = normal(2.0).sample_with(Key::new(3), [rows, features]).autodiff().require_grad();
    let call = || {
        let spline = Spline::new(&widths, &heights, &derivatives, BOUND);
        match direction {
            "forward" => spline.forward_and_log_det(input.clone()),
            _ => spline.inverse_and_log_det(input.clone()),
        }
    };
    let seconds = timing::best(|| {
        let (value, log_det) = call();
        (value.sum() + log_det.sum()).backward()
    });
    println!("{direction} {bins} {size} {seconds:e} {:e}", call().1.mean().into_scalar::<f32>());
}

fn main() {
    let wanted = timing::arguments();
    for direction in ["forward", "inverse"] {
        for (bins, size) in [("8", "small"), ("8", "large"), ("16", "small"), ("16", "large")] {
            let case = [direction, bins, size];
            if wanted.iter().all(|word| case.contains(&word.as_str())) {
                measure(case);
            }
        }
    }
}
