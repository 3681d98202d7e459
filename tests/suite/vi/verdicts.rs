//! What a fit and its posterior say of themselves.

use super::*;
use burn_prob::Support;
use vi::{AutoDelta, AutoNormal, FitConfig, Guide, Trace};

/// The warning of a fit that has not converged, which its posterior must repeat.
#[track_caller]
fn warning(model: &dyn Fn(&mut Trace), guide: impl Guide, config: &FitConfig) -> String {
    let fit = vi::fit(model, guide.clone(), config).unwrap();
    let of = |guide| vi::posterior(model, guide, Key::new(0), 200).warning();
    assert!(
        !fit.converged && of(&fit.guide) == fit.warning && of(&guide) != fit.warning,
        "{:?}",
        fit.warning
    );
    fit.warning.unwrap()
}

#[track_caller]
fn assert_says(message: String, expected: &str) {
    assert!(message.contains(expected), "{message}");
}

fn flat(t: &mut Trace, name: &str) -> Tensor<2> {
    t.flat(name, Support::Real, [t.particles(), 1])
}

#[test]
fn a_posterior_with_no_optimum_is_named() {
    let (device, config) = (Device::flex(), FitConfig::new().with_steps(400));
    let normal = |model: &dyn Fn(&mut Trace)| warning(model, AutoNormal::new(model, &device), &config);
    let point = |model: &dyn Fn(&mut Trace)| warning(model, AutoDelta::new(model, &device), &config);
    let unused = |t: &mut Trace| {
        one_normal(t);
        flat(t, "unused");
    };
    assert_says(normal(&unused), "nothing in the model holds `unused` back");
    let separated = |t: &mut Trace| {
        let logits = flat(t, "slope") * host(&[-2.0, -1.0, 1.0, 2.0]).unsqueeze();
        t.observe(&Bernoulli::from_logits(logits), host(&[0.0, 0.0, 1.0, 1.0]));
    };
    assert_says(normal(&separated), "holds `slope` back");
    assert_says(point(&separated), "along `slope`");
    let collinear = |t: &mut Trace| {
        let sum = flat(t, "a") + flat(t, "b");
        t.observe(&Normal::new(sum, 1.0), X);
    };
    assert_says(normal(&collinear), "collinear");
    assert_says(point(&collinear), "collinear");
    assert_says(point(&funnel), "no mode");
    let edge = |t: &mut Trace| {
        let end = t.latent("end", &LogNormal::new(5.0, 2.0), [t.particles(), 1]);
        t.observe(&Uniform::new(0.0, end), host(&[100.0, 240.0, 310.0]));
    };
    assert_says(point(&edge), "Declare that bound");
    let coarse = |t: &mut Trace| drop(t.latent("time", &Normal::new(1.7e9, 1.0), [t.particles(), 1]));
    assert_says(normal(&coarse), "the spread of `time` is below the precision");
}

/// The kernel is singular in `f32` at the length scales of the posterior, though not at the first guide's.
#[test]
fn a_gaussian_process_that_needs_f64_is_never_called_converged() {
    let places = host(&Vec::from_iter((0..11).map(|i| 2.0 * f64::from(i))));
    let squares = (places.clone().reshape([1, 11, 1]) - places.reshape([1, 1, 11])).square();
    let counts = host(&[35.0, 41.0, 30.0, 14.0, 6.0, 3.0, 8.0, 20.0, 58.0, 77.0, 40.0]);
    let model = |t: &mut Trace| {
        let length = t.latent("length", &Gamma::new(400.0, 40.0), [t.particles(), 1, 1]);
        let factor = burn_prob::linalg::cholesky((-squares.clone() / length.square() / 2.0).exp() * 9.0);
        let white = t.latent("white", &Normal::new(0.0, 1.0), [t.particles(), 11, 1]);
        t.observe(&Poisson::from_log_rate(factor.matmul(white).squeeze_dim::<2>(2)), &counts);
    };
    for seed in 0..3 {
        let config = FitConfig::new().with_seed(seed);
        let error = vi::fit(model, AutoNormal::new(model, &Device::flex()), &config).unwrap_err();
        assert_says(error.to_string(), "positive definite only in `f64`");
    }
}

#[test]
fn too_few_steps_are_told_on_standard_error() {
    match in_own_process(&[]) {
        Some(printed) => assert_says(printed, "Warning: the fit has not converged"),
        None => {
            let guide = AutoNormal::new(funnel, &Device::flex());
            assert_says(warning(&funnel, guide, &FitConfig::new().with_steps(20)), "`with_steps`");
        }
    }
}

#[test]
fn a_warning_ends_with_the_parameters_that_it_was_about() {
    let (guide, config) = (AutoNormal::new(one_normal, &Device::flex()), FitConfig::new());
    let short = vi::fit(one_normal, guide, &config.clone().with_steps(1)).unwrap().guide;
    let good = vi::fit(one_normal, short.clone(), &config).unwrap().guide;
    let loaded = short.clone().load_record(good.clone().into_record());
    let warns = |guide| vi::posterior(one_normal, guide, Key::new(0), 1000).warning().is_some();
    assert_eq!([&short, &short.valid(), &good, &loaded].map(warns), [true, true, false, false]);
}

/// The objective is level in each of these, since Adam crawls.
#[test]
fn a_guide_of_ones_own_has_converged_only_at_its_optimum() {
    let config = FitConfig::new().with_steps(400);
    let ridge = |t: &mut Trace| {
        let line = flat(t, "level") + flat(t, "slope") * host(&[99.0, 100.0, 101.0]).unsqueeze();
        t.observe(&Normal::new(line, 1.0), host(&[-3.0, 0.0, 3.0]));
    };
    assert_says(warning(&ridge, LogScale::new(ridge, 0.01), &config), "would gain");
    let wide = |t: &mut Trace| drop(t.latent("x", &Normal::new(0.0, 5000.0), [t.particles(), 1]));
    assert_says(warning(&wide, Chosen::new(wide, 0.0, 200.0), &config), "moving or stretching `x`");
    let many = |t: &mut Trace| drop(t.latent("x", &StudentT::new(3.0, 0.0, 1.0), [t.particles(), 50]));
    assert!(vi::fit(many, LogScale::new(many, 1.0), &config).unwrap().converged);
    assert!(vi::fit(one_normal, LogScale::new(one_normal, 0.5), &config).unwrap().converged);
}

#[test]
fn a_nearly_exact_fit_does_not_warn_whatever_its_pareto_k() {
    // The unknown noise gives the weights a heavy tail, though they hardly vary.
    let y = host(&normals(7, 60));
    let model = |t: &mut Trace| {
        let (level, noise) = (flat(t, "level"), flat(t, "noise").exp());
        t.observe(&Normal::new(level, noise), &y);
    };
    let guide = converged(model, vi::AutoMultivariateNormal::new(model, &Device::flex()));
    let posteriors = Vec::from_iter((0..8).map(|seed| vi::posterior(model, &guide, Key::new(seed), 2000)));
    assert!(posteriors.iter().any(|posterior| posterior.pareto_k() > 0.7));
    assert!(posteriors.iter().all(|posterior| posterior.warning().is_none()));
}

#[test]
fn a_mean_field_guide_on_a_ridge_always_warns() {
    // The correlation is −0.86, so the spreads are half of what they should be.
    let model = |t: &mut Trace| {
        let sum = t.latent("x", &Normal::new(0.0, 1.0), [t.particles(), 2]).sum_dim(1);
        t.observe(&Normal::new(sum, 0.4), 0.0);
    };
    let guide = converged(model, AutoNormal::new(model, &Device::flex()));
    let warnings = (0..20).map(|seed| vi::posterior(model, &guide, Key::new(seed), 4000).warning());
    let warnings = Vec::from_iter(warnings.map(Option::unwrap));
    assert!(warnings.iter().all(|warning| warning.contains("Try a richer guide")));
    assert!(warnings.iter().any(|warning| warning.contains("widens `x`")));
}

/// Each pair's correlation is −0.6, so its spreads are a fifth too small, which weighting the draws hardly shows.
#[test]
fn many_small_misses_add_up_to_a_warning() {
    let model = |t: &mut Trace| {
        let sums = t.latent("x", &Normal::new(0.0, 1.0), [t.particles(), 6, 2]).sum_dim(2);
        t.observe(&Normal::new(sums, 1.5f64.powf(-0.5)), 0.0);
    };
    let guide = converged(model, AutoNormal::new(model, &Device::flex()));
    let warnings = (0..20).map(|seed| vi::posterior(model, &guide, Key::new(seed), 4000).warning());
    let warnings = Vec::from_iter(warnings.map(Option::unwrap));
    assert!(warnings.iter().any(|warning| warning.contains("nats below the log evidence")));
}
