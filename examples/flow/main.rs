//! A spline flow fits a curved and skewed density better than the best of several normal mixtures.
//!
//! A point is five readings of a chaotic system with skewed noise, in raw units. The example fails unless the flow wins on
//! held-out points by three standard errors.
//!
//! Run it with `cargo run --release --example flow`.

#[path = "../common/mod.rs"]
mod common;
mod mixture;

use burn::prelude::*;
use burn_prob::{
    flow::{Flow, FlowConfig, LayerKind},
    prelude::*,
};
use clap::Parser;
use common::{
    args::Args,
    mean_and_error,
    network::maximize,
    plot::{self, Chart},
    values,
};

const READINGS: usize = 5;
const POINTS: usize = 5000;
const BATCH: usize = 250;
const LEARNING_RATE: f64 = 0.01;
const COMPONENTS: [usize; 4] = [1, 32, 64, 128];
const PLOTTED: usize = 800;

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    common: Args,

    /// The flow's steps of Adam. Each mixture takes a tenth as many rounds of EM
    #[arg(long, default_value_t = 400)]
    steps: u64,
}

/// Points `[POINTS, READINGS]`, and their true log density.
fn simulate(key: Key, device: &Device) -> (Tensor<2>, Tensor<2>) {
    let first = Normal::new(1000.0, 100.0).to_device(device);
    let mut readings = vec![first.sample_with(key.fold_in(0), [POINTS, 1])];
    let mut log_density = first.log_prob(&readings[0]);
    for time in 1..READINGS {
        let next = Gumbel::new((readings[time - 1].clone() / 50).sin() * 150 + 1000, 20.0);
        readings.push(next.sample_with(key.fold_in(time as u64), [POINTS, 1]));
        log_density = log_density + next.log_prob(&readings[time]);
    }
    (Tensor::cat(readings, 1), log_density)
}

fn density(flow: &Flow) -> Transformed<Normal<1>, Flow> {
    Normal::new(0.0, 1.0).transformed(flow.clone())
}

fn main() -> common::Result {
    let Arguments { common: args, steps } = Arguments::parse();
    let (device, [train_key, test_key, plot_key]) = (args.device(), args.key().split());
    let ((train, _), (test, truth)) = (simulate(train_key, &device), simulate(test_key, &device));

    println!("Held-out log density, in nats");
    let report = |name: &str, log_density: &Tensor<2>| {
        let (mean, error) = mean_and_error(log_density.clone());
        println!("{name:20}{mean:8.3} ± {error:.3}");
        mean
    };
    report("The truth", &truth);

    // The held-out points choose the number of components, which favours the mixture.
    let mixtures = COMPONENTS.map(|components| {
        let mixture = mixture::fit(&train, components, steps / 10);
        let scores = mixture.log_prob(test.clone().unsqueeze_dim::<3>(1)).squeeze_dim(1);
        (report(&format!("A mixture of {components}"), &scores), scores, mixture)
    });
    let (_, best_scores, best) =
        mixtures.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).expect("there are some");

    let config = FlowConfig::new(READINGS).with_kind(LayerKind::Autoregressive).with_layers(2);
    let flow = maximize(config.init(&train.clone().autodiff()), steps, LEARNING_RATE, |flow, step| {
        density(flow).log_prob(train.clone().narrow(0, step as usize * BATCH % POINTS, BATCH)).mean()
    });
    let scores = density(&flow).log_prob(&test);
    report("The spline flow", &scores);

    let chart = |title: &str, points: Tensor<2>| {
        let last_two = values(points).chunks(READINGS).map(|point| (point[3], point[4])).collect::<Vec<_>>();
        Chart::new(title, "fourth reading", "fifth reading").dots("", last_two).y_range(750.0..1350.0)
    };
    let charts = [
        chart("Held-out points", test.narrow(0, 0, PLOTTED)),
        chart("The best mixture", best.sample_with(plot_key.clone(), [PLOTTED, 1, READINGS]).squeeze_dim(1)),
        chart("The spline flow", density(&flow).sample_with(plot_key, [PLOTTED, READINGS])),
    ];
    plot::save(&args.plot, &[&charts[0], &charts[1], &charts[2]])?;

    let (gain, error) = mean_and_error(scores - best_scores);
    println!("The flow gains {gain:.3} ± {error:.3} on the best mixture");
    if gain > 3.0 * error { Ok(()) } else { Err("the flow has not beaten the mixture".into()) }
}
