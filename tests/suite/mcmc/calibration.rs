//! Simulation-based calibration (Talts and others, 2018). If latents come from the prior and data from them, then each true
//! value's rank among exact posterior draws is uniform.

use super::*;

const GROUPS: usize = 4;
/// Independent data sets in one model, which is far quicker here than a run for each.
const SETS: usize = 20;
const RUNS: u64 = 6;

fn hierarchy(t: &mut Trace, data: &Tensor<2>) {
    let p = t.particles();
    let centre = t.latent("centre", &Normal::new(50.0, 10.0), [p, SETS, 1]);
    let spread = t.latent("spread", &HalfNormal::new(5.0), [p, SETS, 1]);
    let effects = centre + spread * t.latent("offsets", &Normal::new(0.0, 1.0), [p, SETS, GROUPS]);
    let likelihood = Normal::new(&effects, 5.0);
    t.observe_as("y", &likelihood, data);
    t.record("effect", effects.clone().narrow(2, 0, 1));
    // This one would show a sampler that ignored the data (Modrák and others, 2025).
    t.record("fit", likelihood.log_prob(data.clone().unsqueeze::<3>()).sum_dim(2));
}

#[test]
fn a_small_hierarchy_is_calibrated() {
    const NAMES: [&str; 4] = ["centre", "spread", "effect", "fit"];
    let (device, mut ranks) = (Device::flex(), NAMES.map(|_| Vec::new()));
    for seed in 0..RUNS {
        // The same key gives the same latents, so the second pass scores them on their own data.
        let simulate =
            |data: &Tensor<2>| vi::prior_predictive(|t| hierarchy(t, data), &device, Key::new(seed), 1);
        let data = simulate(&Tensor::zeros([SETS, GROUPS], &device)).get::<3>("y").squeeze_dim(0);
        let config = NutsConfig::new().with_chains(8).with_seed(seed).with_warmup(60).with_draws(40);
        let (truth, posterior) = (simulate(&data), sampled(|t| hierarchy(t, &data), &config));
        for (name, ranks) in NAMES.iter().zip(&mut ranks) {
            let below = posterior.get::<3>(name).lower(truth.get::<3>(name).expand([320, SETS, 1]));
            ranks.extend(read(below.float().mean_dim(0)));
        }
    }
    for (name, ranks) in NAMES.iter().zip(ranks) {
        // Each has a false alarm once in a thousand. The second sees a posterior that is too wide or too narrow.
        let folded = Vec::from_iter(ranks.iter().map(|rank| (2.0 * rank - 1.0).abs()));
        let distances = [ranks, folded].map(|ranks| kolmogorov(ranks.clone(), ranks));
        assert!(distances.iter().all(|distance| *distance < 1.95), "{name}: {distances:?}");
    }
}
