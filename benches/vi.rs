//! Our side of `tools/peers_vi.py`: default fits of the examples' models. `BURN_DEVICE` chooses the device.
//!
//! Arguments: a model and a guide, to run those alone, and then a number of steps to take with no early stop.
//! Each line gives the model, the guide, the seconds for making the guide and fitting it, the steps, the ELBO
//! from 20,000 draws, and the peak memory so far in MB (on Linux).

#[allow(dead_code)]
#[path = "../examples/common/data.rs"]
mod data;
#[path = "../examples/logistic/model.rs"]
mod logistic;
mod memory;
#[path = "../examples/pumps/model.rs"]
mod pumps;
mod timing;

use burn::prelude::*;
use burn_prob::{Key, vi};
use std::time::Instant;

type Model<'a> = &'a dyn Fn(&mut vi::Trace);

const DRAWS: usize = 20_000;

fn measure<G: vi::Guide>(model: Model, make: impl Fn() -> G, config: &vi::FitConfig) -> String {
    let start = Instant::now();
    let fit = vi::fit(model, make(), config).expect("the fit is finite");
    let (seconds, memory) = (start.elapsed().as_secs_f64(), memory::bytes("VmHWM") / 1e6);
    let elbo = vi::posterior(model, &fit.guide, Key::new(1), DRAWS).elbo();
    format!("{seconds:.4} {} {elbo:.3} {memory:.1}", fit.elbo.len())
}

fn main() {
    let (arguments, device) = (timing::arguments(), Device::default());
    let is_wanted = |i: usize, name: &str| arguments.get(i).is_none_or(|wanted| wanted == name);
    let mut config = vi::FitConfig::new().with_progress(false);
    if let Some(steps) = arguments.get(2) {
        config = config.with_steps(steps.parse().expect("a number of steps")).with_early_stop(false);
    }

    let biopsies = data::wdbc(&device);
    let biopsies = biopsies.standardized_by(&biopsies);
    let wdbc = logistic::logistic(logistic::design(biopsies.features), biopsies.labels);
    let models: [(&str, Model); 2] = [("pumps", &pumps::pumps(&device)), ("wdbc", &wdbc)];
    for (name, model) in models.into_iter().filter(|(name, _)| is_wanted(0, name)) {
        let guides: [(&str, &dyn Fn() -> String); 4] = [
            ("mean-field", &|| measure(model, || vi::AutoNormal::new(model, &device), &config)),
            ("full-rank", &|| measure(model, || vi::AutoMultivariateNormal::new(model, &device), &config)),
            ("low-rank", &|| {
                measure(model, || vi::AutoLowRankMultivariateNormal::new(model, &device), &config)
            }),
            ("flow", &|| measure(model, || vi::AutoFlow::new(model, &device), &config)),
        ];
        for (guide, run) in guides.into_iter().filter(|(guide, _)| is_wanted(1, guide)) {
            println!("{name} {guide} {}", run());
        }
    }
}
