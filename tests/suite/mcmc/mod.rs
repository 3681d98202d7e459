//! Chains, against exact posteriors and ArviZ's diagnostics.

mod calibration;
mod diagnostics;
mod exact;
mod running;
mod warnings;

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::{
    Support,
    mcmc::{self, NutsConfig},
    prelude::*,
    vi::{self, Trace},
};

fn host(values: &[f64]) -> Tensor<1> {
    single(values, &Device::flex())
}

fn brief() -> NutsConfig {
    NutsConfig::new().with_chains(3).with_draws(20).with_warmup(20)
}

#[track_caller]
fn sampled(model: impl FnMut(&mut Trace), config: &NutsConfig) -> mcmc::Posterior {
    mcmc::nuts(model, &Device::flex(), config).unwrap()
}

/// Each pair is a row's exact mean and standard deviation. They must be within four of its Monte Carlo errors, which
/// must be small.
#[track_caller]
fn assert_moments(posterior: &mcmc::Posterior, exact: &[(f64, f64)]) {
    assert_rough_moments(posterior, exact, 0.03);
}

/// The errors of the means may be this share of the standard deviations.
#[track_caller]
fn assert_rough_moments(posterior: &mcmc::Posterior, exact: &[(f64, f64)], share: f64) {
    let summary = posterior.summary();
    assert!(summary.rows().len() >= exact.len());
    for (row, (mean, sd)) in summary.rows().iter().zip(exact) {
        let agrees = (row.mean - mean).abs() < 4.0 * row.mcse_mean && (row.sd - sd).abs() < 4.0 * row.mcse_sd;
        assert!(agrees && row.mcse_mean < share * sd, "{row:?} should have the mean {mean} and the sd {sd}");
    }
}

fn standard(t: &mut Trace) {
    t.latent("x", &Normal::new(0.0, 1.0), [t.particles(), 2]);
}
