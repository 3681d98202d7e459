//! Posteriors that are known exactly.

use super::*;
use std::f64::consts::PI;

#[test]
fn conjugate_posteriors_are_right_by_default() {
    let model = |t: &mut Trace| {
        let p = t.particles();
        let rate = t.latent("rate", &Gamma::new(2.0, 1.0), [p, 1]);
        t.observe(&Poisson::new(rate), host(&[3.0, 7.0, 4.0, 6.0]));
        let chance = t.latent("chance", &Beta::new(1.0, 1.0), [p, 1]);
        t.observe(&Binomial::from_probs(10.0, chance), 1.0);
        let shares = t.latent("shares", &Dirichlet::new(host(&[1.0, 2.0, 3.0])), [p, 3]);
        t.observe(&Multinomial::from_probs(6.0, shares), host(&[4.0, 0.0, 2.0]));
    };
    let posterior = sampled(model, &NutsConfig::new());
    let share = |a: f64| (a / 12.0, (a * (12.0 - a) / (144.0 * 13.0)).sqrt());
    assert_moments(&posterior, &[(4.4, 22f64.sqrt() / 5.0), share(2.0), share(5.0), share(2.0), share(5.0)]);
    assert_eq!(posterior.warning(), None);

    // The counts predict a negative binomial, and so does each given the others.
    let simulated = read(posterior.predictive(model, Key::new(0)).get::<2>(0));
    assert_close(&[mean(&simulated), variance(&simulated)], &[4.4, 4.4 * 1.2], 0.03);
    let others = NegativeBinomial::from_mean(19.0 / 4.0, 19.0).log_prob(3.0);
    assert_within(&posterior.loo(model).pointwise[..1], &read(others), 0.02);
}

/// The level and the slope have a correlation of −0.99999, and sizes 10⁵ apart from the noise of a sum in `f32`.
#[test]
fn a_regression_needs_no_standardising_and_reads_every_row() {
    let years = Vec::from_iter((0..300).map(|i| 1990.0 + f64::from(i % 30)));
    let prices =
        Vec::from_iter(years.iter().enumerate().map(|(i, x)| (500.0 * x + 9e3 * (i as f64).sin()).round()));
    let (x, y) = (host(&years), host(&prices));
    let model = |t: &mut Trace| {
        let [level, slope] = ["level", "slope"].map(|name| t.flat(name, Support::Real, [t.particles(), 1]));
        t.minibatch(300, 10, |t, rows| {
            let line = level + slope * x.clone().select(0, rows.clone()).unsqueeze();
            t.observe(&Normal::new(line, 6000.0), y.clone().select(0, rows));
        });
    };
    let centre = mean(&years);
    let spread: f64 = years.iter().map(|x| (x - centre).powi(2)).sum();
    let slope = years.iter().zip(&prices).map(|(x, y)| (x - centre) * y).sum::<f64>() / spread;
    let level = (mean(&prices) - slope * centre, 6000.0 * (1.0 / 300.0 + centre * centre / spread).sqrt());
    assert_moments(&sampled(model, &NutsConfig::new()), &[level, (slope, 6000.0 / spread.sqrt())]);
}

/// A log joint of 10⁸, as from a hundred million data, has steps of 8 nats in `f32`.
#[test]
fn a_huge_log_joint_keeps_its_differences() {
    let model = |t: &mut Trace| {
        let x = t.latent("x", &Normal::new(3e4, 0.05), [t.particles(), 1]);
        t.factor(x.full_like(-1e8));
    };
    assert_moments(&sampled(model, &NutsConfig::new()), &[(3e4, 0.05)]);
}

#[test]
fn ordered_latents_are_order_statistics() {
    let model = |t: &mut Trace| {
        let normals = t.flat("normals", Support::Ordered, [t.particles(), 2]);
        t.factor(Normal::new(0.0, 1.0).log_prob(normals));
        let waits = t.flat("waits", Support::PositiveOrdered, [t.particles(), 2]);
        t.factor(-waits);
    };
    let (top, sd) = (PI.sqrt().recip(), (1.0 - 1.0 / PI).sqrt());
    assert_moments(
        &sampled(model, &NutsConfig::new()),
        &[(-top, sd), (top, sd), (0.5, 0.5), (1.5, 1.25f64.sqrt())],
    );
}

#[test]
fn angles_mix_across_the_cut() {
    let concentrations = [30.0, 1.0];
    let model = |t: &mut Trace| {
        let x = t.latent("x", &VonMises::new(PI, host(&concentrations)), [t.particles(), 2]);
        t.record("cos", x.cos());
    };
    let posterior = sampled(model, &NutsConfig::new());
    let (summary, spreads) =
        (posterior.summary(), read(VonMises::new(0.0, host(&concentrations)).variance()));
    for (i, spread) in spreads.into_iter().enumerate() {
        let (angle, cos) = (&summary.rows()[i], &summary.rows()[2 + i]);
        assert!(PI - angle.mean.abs() < 0.06 * angle.sd && angle.r_hat < 1.01, "{summary}");
        assert!((cos.mean - (spread - 1.0)).abs() < 4.0 * cos.mcse_mean, "{summary}");
    }
}

/// No normal fits this posterior, since it would draw where the rate is negative.
#[test]
fn an_undeclared_bound_still_gives_the_posterior() {
    let model = |t: &mut Trace| {
        let rate = t.flat("rate", Support::Real, [t.particles(), 1]);
        t.observe(&Poisson::new(rate), 4.0);
    };
    assert_moments(&sampled(model, &NutsConfig::new()), &[(5.0, 5f64.sqrt())]);
}

#[test]
fn a_density_with_no_slope_is_sampled() {
    let model = |t: &mut Trace| {
        let x = t.flat("x", Support::Real, [t.particles(), 1]);
        t.factor(Uniform::new(-1.0, 3.0).log_prob(x));
    };
    let config = NutsConfig::new().with_adaptive(false).with_max_depth(4);
    assert_rough_moments(&sampled(model, &config), &[(1.0, 4.0 / 12f64.sqrt())], 0.04);
}

/// The fit covers a short stretch of this curve, so the first chains creep along it.
#[test]
fn a_curved_posterior_is_tuned_again_and_run_for_longer() {
    let model = |t: &mut Trace| {
        let x = t.latent("x", &Normal::new(0.0, 1.0), [t.particles(), 1]);
        t.latent("y", &Normal::new(x.square(), 0.5), [t.particles(), 1]);
    };
    let config = NutsConfig::new().with_draws(250);
    let plain = sampled(model, &config.clone().with_adaptive(false));
    assert!(plain.warning().unwrap().contains("R-hat"));
    let posterior = sampled(model, &config);
    assert_rough_moments(&posterior, &[(0.0, 1.0), (1.0, 1.5)], 0.06);
    let [before, after] = [&plain, &posterior].map(|each| each.summary().rows()[0].ess_bulk);
    assert!(after > 3.0 * before && posterior.divergences() == 0, "{before}, {after}");
    assert_eq!(posterior.get::<2>("x").dims(), [4000, 1]);
}

/// With this many latents the fit is low-rank. They share one direction that is 25 times as wide as the others.
#[test]
fn many_correlated_latents_take_few_steps() {
    let prior = LowRankMultivariateNormal::<1>::new(
        7.0,
        Tensor::<2>::ones([600, 1], &Device::flex()),
        host(&[1.0; 600]),
    );
    let model = |t: &mut Trace| {
        let x = t.latent("x", &prior, [t.particles(), 600]);
        t.record("mean", x.mean_dim(1));
    };
    let summary =
        sampled(model, &NutsConfig::new().with_chains(4).with_warmup(100).with_draws(150).with_max_depth(4))
            .summary();
    let row = &summary.rows()[600];
    assert!(row.ess_bulk > 300.0 && (row.mean - 7.0).abs() < 0.2 && (row.sd - 1.0).abs() < 0.15, "{row:?}");
}

on_devices!(chains_run_on_every_device);

fn chains_run_on_every_device(device: &Device) {
    let counts = single(&[3.0, 7.0, 4.0, 6.0], device);
    let model = |t: &mut Trace| {
        let rate = t.latent("rate", &Gamma::new(2.0, 1.0), [t.particles(), 1]);
        t.observe(&Poisson::new(rate), &counts);
    };
    let config = NutsConfig::new().with_chains(64).with_warmup(30).with_draws(40).with_adaptive(false);
    let posterior = mcmc::nuts(model, device, &config).unwrap();
    assert_eq!(posterior.get::<2>("rate").device(), *device);
    let row = posterior.summary().rows()[0].clone();
    assert_close(&[row.mean, row.sd], &[4.4, 22f64.sqrt() / 5.0], 0.07);
    assert_within(
        &[posterior.loo(model).pointwise[0]],
        &[(1330.0 * 0.8f64.powi(19) * 0.2f64.powi(3)).ln()],
        0.03,
    );
}
