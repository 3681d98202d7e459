//! Variational autoencoders of handwritten digits, with Normal, Gamma, Dirichlet and von Mises latents.
//!
//! Run it with `cargo run --release --example vae`.

#[path = "../common/mod.rs"]
mod common;
mod model;

use burn::prelude::*;
use burn_prob::{prelude::*, vi::objective};
use common::{
    args::Args,
    data, mean_and_error,
    network::maximize,
    plot::{self, Chart, Images},
    values,
};
use model::{FULL_INK, Family, Vae};

const STEPS: u64 = 1500;
const LEARNING_RATE: f64 = 0.005;
const BATCH: usize = 64;
const HELD_OUT: usize = 297;
const TEST_PARTICLES: usize = 200;
const PLOTTED: usize = 10;

/// Maximizes the ELBO on random batches, and returns its history too.
fn fit(family: Family, images: Tensor<2>, key: Key) -> (Vae, Vec<f64>) {
    let (images, mut history) = (images.autodiff(), Vec::new());
    let rows = Categorical::from_logits(Tensor::<1>::zeros([images.dims()[0]], &images.device()));
    let vae = maximize(Vae::new(family, &images.device()), STEPS, LEARNING_RATE, |vae, step| {
        let [batch_key, latent_key] = key.fold_in(step).split();
        let batch = images.clone().select(0, rows.sample_with(batch_key, [BATCH]));
        let elbo = objective::elbo(vae.log_weights(batch, latent_key, 1)).mean();
        history.push(elbo.clone().without_autodiff());
        elbo
    });
    (vae, values(Tensor::cat(history, 0)))
}

fn main() -> common::Result {
    let args = Args::read();
    let [split_key, fit_key, test_key, plot_key] = args.key().split();
    let [train, test] = data::digits(&args.device()).split(split_key, HELD_OUT).map(|table| table.features);

    println!("Held-out log likelihood, in nats per image");
    println!("For a VAE it is a lower bound, importance-weighted with {TEST_PARTICLES} particles");
    let (baseline, error) = mean_and_error(data::independent_pixels(&train, &test));
    println!("{:20}{baseline:8.2} ± {error:.2}", "Independent pixels");

    let shown = test.clone().slice_dim(0, ..PLOTTED);
    let mut images = Images::new("Reconstructions", 8).row("held out", values(shown.clone() / FULL_INK));
    let mut curves = Chart::new("Training", "step", "ELBO").y_range(-130.0..-80.0);
    for family in [Family::Normal, Family::Gamma, Family::Dirichlet, Family::VonMises] {
        let (vae, history) = fit(family, train.clone(), fit_key.clone());
        let log_weights = vae.log_weights(test.clone(), test_key.clone(), TEST_PARTICLES);
        let (bound, error) = mean_and_error(objective::importance_weighted(log_weights));
        let name = format!("{family:?}");
        println!("{name:20}{bound:8.2} ± {error:.2}");

        images = images.row(&name, values(vae.reconstruct(shown.clone(), plot_key.clone()) / FULL_INK));
        curves = curves.line(&name, plot::smoothed(&history, 50));
    }
    plot::save(&args.plot, &[&curves.level("independent pixels", baseline), &images])
}
