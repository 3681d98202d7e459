//! Posteriors that chains cannot follow, and those that only look so.

use super::*;
use burn_prob::special::logaddexp;

#[test]
fn a_funnel_warns_on_standard_error() {
    if let Some(printed) = in_own_process(&[]) {
        return assert!(printed.contains("Warning: ") && printed.contains("non-centred"), "{printed}");
    }
    let funnel = |t: &mut Trace| {
        let log_variance = t.latent("log_variance", &Normal::new(0.0, 3.0), [t.particles(), 1]);
        t.latent("x", &Normal::new(0.0, (log_variance / 2.0).exp()), [t.particles(), 9]);
    };
    let posterior = sampled(funnel, &NutsConfig::new().with_draws(200).with_max_depth(5));
    let warning = posterior.warning().unwrap();
    assert!(
        posterior.divergences() > 0 && warning.contains("divergences") && warning.contains("R-hat"),
        "{warning}"
    );
    assert!(posterior.summary().to_string().ends_with(&warning));
}

/// Unit normals at two places, the second with this much less of the log mass.
fn two_peaks(x: Tensor<2>, [first, second]: [f64; 2], deficit: f64) -> Tensor<2> {
    logaddexp(Normal::new(first, 1.0).log_prob(&x), Normal::new(second, 1.0).log_prob(&x) - deficit)
}

#[test]
fn two_equal_modes_warn() {
    type Prior = fn(&mut Trace) -> Tensor<2>;
    let cases: [(Prior, [f64; 2]); 4] = [
        (|t| t.latent("x", &Normal::new(0.0, 10.0), [t.particles(), 1]), [-5.0, 5.0]),
        (|t| t.latent("x", &Normal::new(0.0, 1000.0), [t.particles(), 1]), [700.0, 710.0]),
        (|t| t.latent("x", &Uniform::new(0.0, 100.0), [t.particles(), 1]), [80.0, 90.0]),
        (|t| t.flat("x", Support::Real, [t.particles(), 1]), [0.0, 10.0]),
    ];
    for (seed, (prior, places)) in (0..8).zip(cases.iter().cycle()) {
        let model = |t: &mut Trace| {
            let x = prior(t);
            t.latent("others", &Normal::new(0.0, 1.0), [t.particles(), 5]);
            t.factor(two_peaks(x, *places, 0.0));
        };
        let posterior = sampled(model, &NutsConfig::new().with_seed(seed).with_warmup(50).with_draws(50));
        let (summary, warning) = (posterior.summary(), posterior.warning().unwrap());
        assert!(summary.rows()[0].r_hat > 1.3 && warning.contains("R-hat of `x`"), "{summary}");
    }
}

#[test]
fn a_peak_with_no_mass_holds_no_chain() {
    let model = |t: &mut Trace| {
        let x = t.latent("x", &Normal::new(0.0, 1000.0), [t.particles(), 1]);
        t.factor(two_peaks(x, [40.0, 0.0], 30.0));
    };
    let posterior = sampled(model, &NutsConfig::new());
    assert_moments(&posterior, &[(40.0, 1.0)]);
    assert_eq!(posterior.warning(), None);
}

#[test]
fn short_chains_warn_and_so_does_their_loo() {
    let model = |t: &mut Trace| {
        let x = t.latent("x", &Normal::new(0.0, 1.0), [t.particles(), 1]);
        t.record("constant", x.ones_like());
        t.observe(&Normal::new(x, 3.0), 0.0);
    };
    let posterior = sampled(model, &brief());
    let warning = posterior.warning().unwrap();
    assert!(warning.contains("`x`") && warning.contains("with_draws"), "{warning}");
    assert!(posterior.loo(model).warning.unwrap().ends_with(&warning));
}

#[test]
fn a_posterior_that_its_floats_cannot_hold_warns() {
    let model = |t: &mut Trace| drop(t.latent("time", &Normal::new(1.7e9, 60.0), [t.particles(), 1]));
    let found = mcmc::nuts(model, &Device::flex(), &brief());
    let message = found.map_or_else(|error| error.to_string(), |posterior| posterior.warning().unwrap());
    assert!(message.contains("`f64`"), "{message}");
    assert_moments(
        &mcmc::nuts(model, (&Device::flex(), DType::F64), &NutsConfig::new()).unwrap(),
        &[(1.7e9, 60.0)],
    );
}
