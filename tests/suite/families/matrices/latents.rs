//! The families of matrices as latents, where the posterior is known.

use super::*;
use burn_prob::vi::{self, AutoDelta, AutoMultivariateNormal, Trace};

/// Pairs whose sums of squares are 10, and whose sum of products is 6.
fn pairs() -> Tensor<2> {
    matrix(&[[2.0, 1.0], [-1.0, -2.0], [1.0, 2.0], [2.0, 0.0], [0.0, 1.0]], &Device::flex())
}

#[track_caller]
fn fitted(model: impl Fn(&mut Trace) + Copy, guide: impl vi::Guide, draws: usize) -> vi::Posterior {
    let fit = vi::fit(model, guide, &vi::FitConfig::new()).unwrap();
    assert!(fit.converged, "{:?}", fit.warning);
    vi::posterior(model, &fit.guide, Key::new(0), draws)
}

/// The posterior has 5 more degrees of freedom, and the sums of products in its scale.
#[test]
fn an_inverse_wishart_prior_is_conjugate_in_any_units() {
    let units = matrix(&[[1e4, 1e-3]], &Device::flex());
    let (y, areas) = (pairs() * units.clone(), units.clone().transpose() * units);
    let prior = InverseWishart::from_covariance(4.0, Tensor::<2>::eye(2, &Device::flex()) * areas.clone());
    let model = |t: &mut Trace| {
        let covariance = t.latent("covariance", &prior, [t.particles(), 1, 2, 2]);
        t.observe(&MultivariateNormal::<3>::from_covariance::<4>(0.0, covariance), &y);
    };
    let found = fitted(model, AutoDelta::new(model, &Device::flex()), 1).get::<4>("covariance");
    assert_close(&read(found / areas.unsqueeze()), &[11.0, 6.0, 6.0, 11.0].map(|x| x / 12.0), 2e-3);
}

/// The posterior goes as (1 − r²)^(η − 1 − 5/2) exp(−(10 − 6r)/(1 − r²)), which is summed here.
#[test]
fn a_correlation_has_its_posterior_and_its_evidence() {
    let y = pairs();
    let model = |t: &mut Trace| {
        let correlation = t.latent("correlation", &LKJ::new(2, 2.0), [t.particles(), 1, 2, 2]);
        t.observe(&MultivariateNormal::<3>::from_covariance::<4>(0.0, correlation), &y);
    };
    assert_eq!(vi::Layout::new(model, &Device::flex()).to_string(), "`correlation` correlation [1, 2, 2]");
    let joint =
        |r: f64| 0.75 * (1.0 - r * r).powf(-1.5) * (-(10.0 - 6.0 * r) / (1.0 - r * r)).exp() / TAU.powi(5);
    let grid = || (-999..1000).map(|i| f64::from(i) / 1000.0);
    let (total, moment) = (grid().map(joint).sum::<f64>(), grid().map(|r| r * joint(r)).sum::<f64>());
    let posterior = fitted(model, AutoMultivariateNormal::new(model, &Device::flex()), 4000);
    let draws = Vec::from_iter(read(posterior.get::<4>("correlation")).into_iter().skip(1).step_by(4));
    assert_within(&[mean(&draws), posterior.log_evidence()], &[moment / total, (total / 1000.0).ln()], 0.02);
}

/// Noise with the prior's own covariance halves it, and puts the mean half way.
#[test]
fn a_matrix_normal_prior_is_conjugate() {
    let device = Device::flex();
    let (rows, y) = (matrix(&[[4.0, 2.0], [2.0, 5.0]], &device), matrix(&[[2.0, -4.0], [6.0, 1.0]], &device));
    let columns = matrix(&[[1.0, -0.5], [-0.5, 2.0]], &device);
    let prior = MatrixNormal::from_covariance(0.0, &rows, &columns);
    let model = |t: &mut Trace| {
        let weights = t.latent("weights", &prior, [t.particles(), 2, 2]);
        t.observe(&MatrixNormal::from_covariance(weights, &rows, &columns), &y);
    };
    let posterior = fitted(model, AutoMultivariateNormal::new(model, &device), 4000);
    let evidence = MatrixNormal::from_covariance(0.0, rows.clone() * 2.0, &columns).log_prob(&y);
    assert_within(&[posterior.log_evidence()], &read(evidence), 0.01);
    assert_within(&read(posterior.get::<3>("weights").mean_dim(0)), &read(y.clone() / 2.0), 0.15);
}

/// With a wrong Jacobian, the prior would not integrate to 1.
#[test]
fn a_larger_correlation_matrix_keeps_its_prior_normalised() {
    let model = |t: &mut Trace| drop(t.latent("x", &LKJ::new(4, 3.0), [t.particles(), 4, 4]));
    let posterior = fitted(model, vi::AutoNormal::new(model, &Device::flex()), 4000);
    assert_within(&[posterior.log_evidence()], &[0.0], 0.02);
}
