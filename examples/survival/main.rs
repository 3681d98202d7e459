//! Survival times in days, of which most are censored, by a Weibull model with an accelerated failure time.
//!
//! The trial is simulated, so the fit can be held to the true parameters. It is also shown what becomes of them if the
//! last day on which a patient was seen is taken for a death.
//!
//! Run it with `cargo run --release --example survival`.

#[path = "../common/mod.rs"]
mod common;

use burn::prelude::*;
use burn_prob::{prelude::*, vi};
use common::{Result, args::Args, plot, plot::Chart};

const PATIENTS: [usize; 2] = [1, 2000];
const TRUTH: [(&str, f64); 3] = [("scale", 900.0), ("shape", 1.5), ("effect", 0.4)];

fn main() -> Result {
    let args = Args::read();
    let (device, [arms, lives, visits]) = (args.device(), Key::new(args.seed).split());
    let [scale, shape, effect] = TRUTH.map(|(_, value)| value);
    let treated = Bernoulli::from_probs(0.5).to_device(&device).sample_with(arms, PATIENTS);
    let lives = Weibull::new((treated.clone() * effect).exp() * scale, shape).sample_with(lives, PATIENTS);
    let followed = Uniform::new(30.0, 1200.0).to_device(&device).sample_with(visits, PATIENTS);
    let (alive, days) = (lives.clone().greater(followed.clone()), lives.min_pair(followed));
    println!(
        "{} of {} patients were alive when last seen",
        alive.clone().int().sum().into_scalar::<i64>(),
        PATIENTS[1]
    );

    let fit = |alive: Tensor<2, Bool>| {
        let model = |t: &mut vi::Trace| {
            let one = [t.particles(), 1];
            let scale = t.latent("scale", &Folded::new(StudentT::new(3.0, 0.0, 2000.0)), one);
            let shape = t.latent("shape", &Truncated::new(Cauchy::new(1.0, 2.0), 0.1, 20.0), one);
            let effect = t.latent("effect", &Normal::new(0.0, 2.0), one);
            let life = Weibull::new((effect * treated.clone()).exp() * scale, shape);
            t.observe(&Censored::right(life, &days, &alive), &days);
        };
        vi::infer_with(model, &device, &vi::FitConfig::new().with_seed(args.seed)).map(|fit| fit.summary())
    };
    let (censored, naive) = (fit(alive.clone())?, fit(alive.clone().bool_and(alive.bool_not()))?);

    println!("{:8}{:>10}{:>10}{:>10}{:>18}", "", "true", "mean", "sd", "without censoring");
    let mut errors = Vec::new();
    for (((name, truth), row), naive) in TRUTH.into_iter().zip(censored.rows()).zip(naive.rows()) {
        println!("{name:8}{truth:10.2}{:10.2}{:10.2}{:18.2}", row.mean, row.sd, naive.mean);
        if (row.mean - truth).abs() > 3.5 * row.sd || row.sd > 0.2 * truth {
            return Err(format!("the fit does not recover `{name}`").into());
        }
        errors.push((
            errors.len() as f64,
            row.quantiles.map(|quantile| quantile / truth),
            naive.mean / truth,
        ));
    }
    let chart = Chart::new("Parameters", "scale (0), shape (1) and effect (2)", "over the true value")
        .y_range(-0.2..1.5)
        .line("true", [(0.0, 1.0), (2.0, 1.0)])
        .bars("90% interval", errors.iter().map(|(x, [low, _, high], _)| (*x, *low, *high)))
        .dots("without censoring", errors.iter().map(|(x, _, naive)| (*x, *naive)));
    plot::save(&args.plot, &[&chart])
}
