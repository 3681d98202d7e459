//! The example's fit, against the exact posterior.

#[path = "../../examples/pumps/model.rs"]
mod model;

use crate::support::*;
use burn::prelude::*;
use burn_prob::prelude::*;

on_devices!(the_fit_nears_the_exact_posterior);

fn the_fit_nears_the_exact_posterior(device: &Device) {
    let [fit_key, final_key] = Key::new(1).split();
    let guide = model::fit(device, &fit_key, 400, |_, _| ());
    // The best that independent gamma distributions can reach is −37.067.
    let elbo = read(guide.elbo(final_key, 20_000).mean())[0];
    assert!((-37.15..-37.0).contains(&elbo), "{elbo}");
    let q = guide.distribution();
    assert_close(&read(q.mean())[2..], &model::EXACT_MEAN.map(f64::from)[2..], 0.05);
    assert_close(&read(q.stddev())[2..], &model::EXACT_SD.map(f64::from)[2..], 0.1);
}
