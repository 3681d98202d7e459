//! Mutual information or transfer entropy between columns of a CSV file, with its p-value.
//!
//! ```sh
//! cargo run --release --example information -- examples/data/wdbc.csv --source 1 --target 2
//! ```
//!
//! With no file it simulates two coupled series, whose transfer entropy is known.

mod columns;
#[path = "../common/mod.rs"]
mod common;
mod system;

use burn::{prelude::*, tensor::DType};
use burn_prob::info::{Algorithm, Embedding, Estimate, Ksg, Norm, Problem};
use clap::Parser;
use common::{Result, plot};
use indicatif::ProgressBar;
use std::{path::PathBuf, process::ExitCode};

const SIMULATED_STEPS: usize = 4000;

/// Mutual information or transfer entropy between columns of a CSV file, with its p-value
#[derive(Debug, Parser)]
struct Options {
    /// A CSV file with a row for each sample. Without one, two coupled series are simulated
    #[arg(requires_all = ["source", "target"])]
    file: Option<PathBuf>,

    /// A column of the source, by name or by number from 1. Repeat it for more
    #[arg(long, value_name = "COLUMN", requires = "file")]
    source: Vec<String>,

    /// A column of the target
    #[arg(long, value_name = "COLUMN", requires = "file")]
    target: Vec<String>,

    /// A column to condition on
    #[arg(long, value_name = "COLUMN", requires = "file")]
    given: Vec<String>,

    /// Estimate transfer entropy, with the rows in order of time
    #[arg(long, requires = "file")]
    transfer: bool,

    /// How many past values of the target are given
    #[arg(long, default_value_t = 1, requires = "transfer")]
    history: usize,

    /// The rows from the source to the target
    #[arg(long, default_value_t = 1, requires = "transfer")]
    lag: usize,

    /// The neighbours of each row
    #[arg(short, default_value_t = 4)]
    k: usize,

    /// Which of the two estimators
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=2))]
    algorithm: u8,

    /// Use the Euclidean norm, and not the maximum
    #[arg(long)]
    euclidean: bool,

    /// Rows this close are not neighbours
    #[arg(long, default_value_t = 0, value_name = "ROWS")]
    theiler: usize,

    /// Noise to add to each column, in standard deviations
    #[arg(long, default_value_t = 0.0, value_name = "SIZE")]
    noise: f64,

    /// Reorderings of the source, for the p-value
    #[arg(long, default_value_t = 199, value_name = "COUNT")]
    surrogates: usize,

    #[command(flatten)]
    common: common::args::Args,

    #[command(flatten)]
    format: columns::Format,
}

fn main() -> ExitCode {
    run(&Options::parse()).map(|()| ExitCode::SUCCESS).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}

fn run(args: &Options) -> Result {
    let device = args.common.device();
    let [data_key, noise_key, surrogate_key] = args.common.key().split();
    let embedding = Embedding::new().with_target_history(args.history).with_lag(args.lag);
    let (titles, problems) = match &args.file {
        Some(path) => {
            let [x, y, given] = std::fs::read(path)
                .map_err(|error| error.to_string())
                .and_then(|file| variables(&file, args, &device))
                .map_err(|error| format!("{}: {error}", path.display()))?;
            let problem = match args.transfer {
                true => Problem::conditional_transfer_entropy(&x, &y, &given, &embedding),
                false => Problem::conditional_mutual_information(&x, &y, &given),
            };
            (vec![title(args)], vec![problem])
        }
        None => {
            println!("{}", system::EQUATION);
            let [x, y] = system::simulate(SIMULATED_STEPS, data_key, &device);
            let titles = vec![
                format!("Transfer entropy from x to y, which is {:.4}", system::transfer_entropy()),
                "Transfer entropy from y to x, which is 0".into(),
            ];
            (
                titles,
                [(&x, &y), (&y, &x)].map(|(from, to)| Problem::transfer_entropy(from, to, &embedding)).into(),
            )
        }
    };
    let problems = Vec::from_iter(problems.into_iter().map(|problem| {
        problem
            .with_noise(args.noise, noise_key.clone())
            .with_surrogates(args.surrogates, surrogate_key.clone())
    }));

    let ksg = Ksg::new()
        .with_k(args.k)
        .with_algorithm(if args.algorithm == 1 { Algorithm::One } else { Algorithm::Two })
        .with_norm(if args.euclidean { Norm::Euclidean } else { Norm::Max })
        .with_theiler(args.theiler);
    let bar = ProgressBar::no_length();
    let estimates = ksg.estimate_all_with_progress(&problems, |progress| {
        bar.set_length(progress.total);
        bar.set_position(progress.done);
    });
    bar.finish_and_clear();

    let charts =
        Vec::from_iter(titles.iter().zip(estimates?).filter_map(|(title, found)| show(title, found)));
    if !charts.is_empty() {
        plot::save(&args.common.plot, &Vec::from_iter(charts.iter().map(|chart| chart as &dyn plot::Panel)))?;
    }
    Ok(())
}

/// The source, the target and the condition, in `f64` where the device has it.
fn variables(file: &[u8], args: &Options, device: &Device) -> std::result::Result<[Tensor<2>; 3], String> {
    let names = [&args.source, &args.target, &args.given];
    let columns =
        columns::read(file, &args.format, &Vec::from_iter(names.into_iter().flatten().map(String::as_str)))?;
    let (rows, mut columns) = (columns[0].len(), columns.into_iter());
    let dtype = if device.supports_dtype(DType::F64) { DType::F64 } else { DType::F32 };
    Ok(names.map(|names| {
        let values: Vec<f64> = columns.by_ref().take(names.len()).flatten().collect();
        Tensor::<2>::from_data(TensorData::new(values, [names.len(), rows]), (device, dtype)).transpose()
    }))
}

fn title(args: &Options) -> String {
    let [x, y, given] = [&args.source, &args.target, &args.given].map(|names| names.join(", "));
    let given = if args.given.is_empty() { given } else { format!(", given {given}") };
    match args.transfer {
        true => format!("Transfer entropy from {x} to {y}{given}"),
        false => format!("Mutual information of {x} and {y}{given}"),
    }
}

/// Prints an estimate, and charts it beside its surrogates.
fn show(title: &str, estimate: Estimate) -> Option<plot::Chart> {
    let Estimate { value, locals, significance, .. } = estimate;
    println!("\n{title}\n  {value:.4} nats, from {} rows", locals.dims()[0]);
    let mut null = significance?;
    let count = null.surrogates.len();
    println!(
        "  p = {:.4}, from {count} surrogates with mean {:.4} and sd {:.4}",
        null.p_value, null.null_mean, null.null_sd
    );
    null.surrogates.sort_by(f64::total_cmp);
    let shares = (1..).map(|rank| f64::from(rank) / count as f64);
    let chart = plot::Chart::new(title, "nats", "share of surrogates up to here");
    Some(
        chart
            .line("surrogates", null.surrogates.into_iter().zip(shares))
            .bars("estimate", [(value, 0.0, 1.0)]),
    )
}
