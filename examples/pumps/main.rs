//! Variational inference on the failures of ten pumps in a power plant: three guides, beside the exact
//! posterior.
//!
//! Run it with `cargo run --release --example pumps`.

#[path = "../common/mod.rs"]
mod common;
mod model;

use burn_prob::{prelude::*, vi};
use common::{Result, args::Args, plot, plot::Chart};
use model::{EXACT_LOG_EVIDENCE, EXACT_SD, FAILURES};
use plotters::chart::SeriesLabelPosition;

const DRAWS: usize = 20_000;

struct Outcome {
    name: &'static str,
    history: Vec<f64>,
    posterior: vi::Posterior,
    predictive: vi::Predictive,
}

fn run(
    name: &'static str,
    model: impl Fn(&mut vi::Trace),
    guide: impl vi::Guide,
    seed: u64,
) -> Result<Outcome> {
    let fit = vi::fit(&model, guide, &vi::FitConfig::new().with_seed(seed))?;
    let [key] = Key::new(seed).split();
    let posterior = vi::posterior(&model, &fit.guide, key.clone(), DRAWS);
    let (steps, elbo, evidence, k) =
        (fit.elbo.len(), posterior.elbo(), posterior.log_evidence(), posterior.pareto_k());
    println!("{name:12}{steps:6}{elbo:10.3}{evidence:14.3}{k:10.2}");
    Ok(Outcome {
        name,
        history: fit.elbo,
        posterior,
        predictive: vi::predictive(&model, &fit.guide, key, DRAWS),
    })
}

fn main() -> Result {
    let args = Args::read();
    let device = args.device();
    let model = model::pumps(&device);

    println!("{:12}{:>6}{:>10}{:>14}{:>10}", "guide", "steps", "ELBO", "log evidence", "Pareto k");
    let outcomes = [
        run("mean-field", &model, vi::AutoNormal::new(&model, &device), args.seed)?,
        run("full-rank", &model, vi::AutoMultivariateNormal::new(&model, &device), args.seed)?,
        run("flow", &model, vi::AutoFlow::new(&model, &device), args.seed)?,
    ];
    println!("{:28}{EXACT_LOG_EVIDENCE:14.3}", "exact");
    let [.., flow] = &outcomes;
    println!("\nThe flow's posterior:\n{}\n", flow.posterior.summary());

    plot::save(&args.plot, &[&progress(&outcomes), &spreads(&outcomes), &predictions(flow)])
}

fn progress(outcomes: &[Outcome]) -> Chart {
    const WINDOW: usize = 20;
    let last = outcomes.iter().map(|outcome| outcome.history.len()).fold(0, usize::max) as f64;
    let mut chart = Chart::new("The fits", "step", "ELBO, mean of 20 steps").y_range(-38.5..-36.4);
    for Outcome { name, history, .. } in outcomes {
        let means = history.chunks_exact(WINDOW).map(|window| window.iter().sum::<f64>() / WINDOW as f64);
        chart = chart.line(name, (1..).map(|i| (i * WINDOW) as f64).zip(means));
    }
    chart.dashes("log evidence", [(0.0, EXACT_LOG_EVIDENCE), (last, EXACT_LOG_EVIDENCE)])
}

fn spreads(outcomes: &[Outcome]) -> Chart {
    let mut chart = Chart::new("Posterior spread", "alpha (-2), beta (-1), and each theta", "sd / exact sd");
    for Outcome { name, posterior, .. } in outcomes {
        let summary = posterior.summary();
        let ratios = summary.rows().iter().zip(EXACT_SD).map(|(row, exact)| row.sd / exact);
        chart = chart.dots(name, (-2..).map(f64::from).zip(ratios));
    }
    chart.dashes("", [(-2.0, 1.0), (9.0, 1.0)])
}

fn predictions(outcome: &Outcome) -> Chart {
    let sorted = outcome.predictive.get::<2>(0).sort(0);
    let [low, high] =
        [DRAWS / 20, DRAWS - DRAWS / 20].map(|row| common::values(sorted.clone().narrow(0, row, 1)));
    Chart::new("Posterior predictive check", "pump", "failures")
        .bars("90% of the flow's draws", (0..10).map(|pump| (pump as f64, low[pump], high[pump])))
        .dots("observed", (0..).map(f64::from).zip(FAILURES.map(f64::from)))
        .legend(SeriesLabelPosition::UpperLeft)
}
