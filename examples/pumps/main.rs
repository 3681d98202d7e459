//! Variational inference on the failures of ten pumps in a power plant.
//!
//! Run it with `cargo run --release --example pumps`. It uses Burn's default device, so
//! `--features wgpu` or `--features cuda` moves it to a GPU.

mod model;

use burn::prelude::*;
use burn_prob::prelude::*;
use model::{EXACT_MEAN, EXACT_SD, LATENTS};

const STEPS: usize = 3000;
const REPORT_EVERY: usize = 300;
const FINAL_DRAWS: usize = 20_000;

fn main() {
    let device = Device::default();
    let [fit_key, final_key] = Key::new(0).split();

    println!("Fitting {LATENTS} gamma distributions on {device:?}");
    let mut recent = Vec::new();
    let guide = model::fit(&device, &fit_key, STEPS, |step, elbo| {
        recent.push(elbo.without_autodiff());
        if step % REPORT_EVERY == 0 {
            let mean: f32 = Tensor::cat(std::mem::take(&mut recent), 0).mean().into_scalar();
            println!("step {step:4}/{STEPS}   recent ELBO {mean:8.3}");
        }
    });

    let q = guide.distribution();
    let [mean, sd] = [q.mean(), q.stddev()].map(|values| values.into_data().iter().collect::<Vec<f32>>());
    let names =
        ["alpha".into(), "beta".into()].into_iter().chain((0..LATENTS - 2).map(|i| format!("theta[{i}]")));
    println!("\n{:10}{:>8}{:>8}{:>10}{:>8}", "", "mean", "exact", "sd", "exact");
    for (i, name) in names.enumerate() {
        println!("{name:10}{:8.4}{:8.4}{:10.4}{:8.4}", mean[i], EXACT_MEAN[i], sd[i], EXACT_SD[i]);
    }
    println!(
        "A guide of independent factors understates the spread of alpha and beta, which are correlated."
    );

    let estimates = guide.elbo(final_key, FINAL_DRAWS).without_autodiff();
    let error = (estimates.clone().var(0).into_scalar::<f32>() / FINAL_DRAWS as f32).sqrt();
    println!("\nELBO {:.3} ± {error:.3}, from {FINAL_DRAWS} draws", estimates.mean().into_scalar::<f32>());
}
