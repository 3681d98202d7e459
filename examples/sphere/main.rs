//! A variational autoencoder of handwritten digits, whose latent lies on a sphere (Davidson and others, 2018).
//!
//! Run it with `cargo run --release --example sphere`. It fails unless the model beats independent pixels, and its codes
//! tell the digits apart.

#[path = "../common/mod.rs"]
mod common;
mod model;

use burn::prelude::*;
use burn_prob::{prelude::*, vi::objective};
use clap::Parser;
use common::{
    args::Args,
    data::{self, Table},
    mean_and_error,
    network::maximize,
    plot::{self, Chart, Images},
    values,
};
use model::{FULL_INK, LATENTS, Vae, prior};

const LEARNING_RATE: f64 = 0.005;
const BATCH: usize = 64;
const HELD_OUT: usize = 297;
const PLOTTED: usize = 10;
/// In nats per image, over independent pixels.
const LEAST_GAIN: f64 = 15.0;
const LEAST_ACCURACY: f64 = 0.9;

#[derive(Parser)]
struct Options {
    #[command(flatten)]
    args: Args,

    /// How many batches to train on
    #[arg(long, default_value_t = 1500)]
    steps: u64,

    /// How many draws score each held-out image
    #[arg(long, default_value_t = 200)]
    particles: usize,
}

/// Maximizes the ELBO on random batches, and returns its history too.
fn fit(images: Tensor<2>, steps: u64, key: Key) -> (Vae, Vec<f64>) {
    let (images, mut history) = (images.autodiff(), Vec::new());
    let rows = Categorical::from_logits(Tensor::<1>::zeros([images.dims()[0]], &images.device()));
    let vae = maximize(Vae::new(&images.device()), steps, LEARNING_RATE, |vae, step| {
        let [batch_key, latent_key] = key.fold_in(step).split();
        let batch = images.clone().select(0, rows.sample_with(batch_key, [BATCH]));
        let elbo = objective::elbo(vae.log_weights(batch, latent_key, 1)).mean();
        history.push(elbo.clone().without_autodiff());
        elbo
    });
    (vae, values(Tensor::cat(history, 0)))
}

/// The share of test images that show the same digit as the training image whose code is at the least angle.
fn accuracy(vae: &Vae, train: &Table, test: &Table) -> f64 {
    let [known, new] = [train, test].map(|table| vae.encode(table.features.clone()).mode());
    let nearest = new.matmul(known.transpose()).argmax(1).squeeze_dim(1);
    train.labels.clone().select(0, nearest).equal(test.labels.clone()).float().mean().into_scalar()
}

fn main() -> common::Result {
    let Options { args, steps, particles } = Options::parse();
    let (device, [split_key, fit_key, test_key, plot_key]) = (args.device(), args.key().split());
    let [train, test] = data::digits(&device).split(split_key, HELD_OUT);
    let (vae, history) = fit(train.features.clone(), steps, fit_key);

    let (baseline, baseline_error) =
        mean_and_error(data::independent_pixels(&train.features, &test.features));
    let log_weights = vae.log_weights(test.features.clone(), test_key, particles);
    let (bound, error) = mean_and_error(objective::importance_weighted(log_weights));
    let accuracy = accuracy(&vae, &train, &test);
    println!("Held-out log likelihood, in nats per image");
    println!("Independent pixels {baseline:8.2} ± {baseline_error:.2}");
    println!("On the sphere      {bound:8.2} ± {error:.2}, a lower bound from {particles} particles");
    println!("The nearest code has the same digit for {:.1}% of held-out images", 100.0 * accuracy);

    let shown = test.features.slice_dim(0, ..PLOTTED);
    let decoded = |z: Tensor<2>| values(vae.decode(z).mean() / FULL_INK);
    let images = Images::new("Digits", 8)
        .row("held out", values(shown.clone() / FULL_INK))
        .row("from their codes", decoded(vae.encode(shown).mode()))
        .row("from the prior", decoded(prior(&device).sample_with(plot_key, [PLOTTED, LATENTS])));
    let curve = Chart::new("Training", "step", "ELBO").y_range(-130.0..-80.0);
    let curve =
        curve.line("on the sphere", plot::smoothed(&history, 50)).level("independent pixels", baseline);
    plot::save(&args.plot, &[&curve, &images])?;

    if bound > baseline + LEAST_GAIN && accuracy > LEAST_ACCURACY {
        return Ok(());
    }
    Err(format!("expected a gain of over {LEAST_GAIN} nats, and an accuracy of over {LEAST_ACCURACY}").into())
}
