//! From a check of the priors to a fit, to the exact posterior, to a comparison of two models.
//!
//! Run it with `cargo run --release --features mcmc --example workflow`.

mod charts;
#[path = "../common/mod.rs"]
mod common;
mod model;

use burn_prob::{mcmc, vi};
use clap::Parser;
use common::{Result, args::Args, plot};
use model::{CONCENTRATION, Data, Noise, SLOPE};
use std::{fs::File, path::PathBuf};

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    common: Args,

    /// Where to write the better model's draws, as JSON for ArviZ
    #[arg(long, value_name = "FILE")]
    arviz: Option<PathBuf>,
}

fn main() -> Result {
    let Arguments { common: args, arviz } = Arguments::parse();
    let (device, [data_key, prior_key, key]) = (args.device(), args.key().split());
    let data = Data::simulate(data_key, &device);

    // A slope of 1 looks vague and harmless, but it multiplies the rentals by e for each °C.
    let [vague, prior] = [1.0, 0.05].map(|scale| {
        vi::prior_predictive(data.model(Noise::Poisson, scale), &device, prior_key.clone(), 1000)
    });
    let [poisson, spread] = [Noise::Poisson, Noise::NegativeBinomial].map(|noise| data.model(noise, 0.05));

    let guide = vi::AutoNormal::new(spread, &device);
    let guide = vi::fit(spread, guide, &vi::FitConfig::new().with_seed(args.seed))?.guide;
    let fit = vi::posterior(spread, &guide, key.clone(), 8000);
    println!("A mean-field fit of the negative binomial model:\n{}\n", fit.summary());

    let config = mcmc::NutsConfig::new().with_seed(args.seed);
    let (exact, rival) = (mcmc::nuts(spread, &device, &config)?, mcmc::nuts(poisson, &device, &config)?);
    let summary = exact.summary();
    println!("Its exact posterior:\n{summary}\n");

    let (loo, rival_loo) = (exact.loo(spread), rival.loo(poisson));
    let comparison = vi::compare([("Poisson", &rival_loo), ("negative binomial", &loo)]);
    println!("{comparison}");

    let (simulated, rival_simulated) =
        (exact.predictive(spread, key.clone()), rival.predictive(poisson, key));
    if let Some(path) = arviz {
        let file =
            File::create(&path).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        let terms = exact.log_likelihood(spread);
        exact.to_arviz().with_log_likelihood(&terms).with_predictive(&simulated).write_json(file)?;
        println!("Wrote {}", path.display());
    }
    plot::save(
        &args.plot,
        &[
            &charts::priors(&data, [("slope's sd 1", &vague), ("slope's sd 0.05", &prior)]),
            &charts::slopes([("mean-field fit", &fit), ("NUTS", &exact)]),
            &charts::chains(&exact),
            &charts::predictions("Poisson", &data, &rival_simulated),
            &charts::predictions("Negative binomial", &data, &simulated),
            &charts::left_out(&data, [("Poisson", &rival_loo), ("negative binomial", &loo)]),
        ],
    )?;

    let mut truths = summary.rows()[1..].iter().zip([SLOPE, CONCENTRATION]);
    if !truths.all(|(row, truth)| (row.mean - truth).abs() < 4.0 * row.sd)
        || comparison.rows()[0].name == "Poisson"
    {
        return Err("the analysis missed what the data were made with".into());
    }
    Ok(())
}
