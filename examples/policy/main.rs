//! A masked Categorical policy and a TanhNormal one learn to run a battery, beside the best possible return.
//!
//! Run it with `cargo run --release --example policy`.

mod agent;
mod battery;
#[path = "../common/mod.rs"]
mod common;

use agent::{Head, Policy};
use burn::prelude::*;
use burn_prob::Key;
use common::{
    args::Args,
    mean_and_error,
    network::maximize,
    plot::{self, Chart},
    values,
};

const STEPS: u64 = 500;
const LEARNING_RATE: f64 = 0.01;
const DAYS_A_STEP: usize = 256;
const TEST_DAYS: usize = 50_000;

/// Returns the policy, and the mean return at each step.
fn train(head: Head, key: Key, device: &Device) -> (Policy, Vec<f64>) {
    let (device, mut history) = (device.clone().autodiff(), Vec::new());
    let policy = maximize(Policy::new(head, &device), STEPS, LEARNING_RATE, |policy, step| {
        let rollout = policy.play(key.fold_in(step), DAYS_A_STEP, &device);
        history.push(rollout.rewards.clone().without_autodiff().sum_dim(1).mean());
        // The reward for exploring is gone after two thirds of the steps.
        let temperature = (0.2 - 0.3 * step as f64 / STEPS as f64).max(0.0);
        policy.objective(rollout, temperature)
    });
    (policy, values(Tensor::cat(history, 0)))
}

fn main() -> common::Result {
    let args = Args::read();
    let device = args.device();
    let [train_key, test_key] = args.key().split();

    let mut curves =
        Chart::new("Training, with the best returns dashed", "step", "mean return").y_range(4.0..6.6);
    let mut day = Chart::new("One day", "hour", "charge, or price");
    let first_day = |table: Tensor<2>| (1..).map(f64::from).zip(values(table.narrow(0, 0, 1)));

    println!("Mean return over {TEST_DAYS} new days");
    // Finer parts than 1/100 change the best return by less than 0.001.
    for (head, parts) in [(Head::Categorical, 1), (Head::TanhNormal, 100)] {
        let (policy, history) = train(head, train_key.clone(), &device);
        let rollout = policy.play(test_key.clone(), TEST_DAYS, &device);
        let (mean, error) = mean_and_error(rollout.rewards.sum_dim(1));
        let (name, best) = (format!("{head:?}"), battery::best_return(parts));
        println!("{name:13}{mean:.3} ± {error:.3}, {:.1}% of the best, {best:.3}", 100.0 * mean / best);
        let (mean, error) =
            mean_and_error(policy.evaluate(test_key.clone(), TEST_DAYS, &device).rewards.sum_dim(1));
        println!("{:13}{mean:.3} ± {error:.3} without exploring", "");

        curves = curves.line(&name, plot::smoothed(&history, 10)).level(&name, best);
        day = day.line(&name, first_day(rollout.charges));
        if matches!(head, Head::TanhNormal) {
            day = day.dashes("price", first_day(rollout.prices));
        }
    }
    plot::save(&args.plot, &[&curves, &day])
}
