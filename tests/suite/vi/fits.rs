//! The training loop: its defaults, its stop and its failures.

use super::*;
use burn_prob::Support;
use vi::{AutoNormal, FitConfig, Guide, Trace};

fn draws(guide: &impl Guide) -> Vec<f64> {
    read(guide.draw(Key::new(0), 3).0)
}

#[test]
fn the_defaults_stop_early_at_the_posterior() {
    let fit = vi::fit(one_normal, AutoNormal::new(one_normal, &Device::flex()), &FitConfig::new()).unwrap();
    assert!(fit.converged && fit.elbo.len() <= 100, "{} steps", fit.elbo.len());
    let posterior = vi::posterior(one_normal, &fit.guide, Key::new(0), 4000);
    assert_within(&[posterior.elbo()], &[log_normal_density(X, 0.0, 2f64.sqrt())], 0.003);
}

#[test]
fn a_fit_that_is_still_rising_takes_every_step_and_says_so() {
    let model = |t: &mut Trace| drop(t.latent("x", &Normal::new(100.0, 1.0), [t.particles()]));
    let fit = vi::fit(model, Chosen::new(model, 0.0, 1.0), &brief(60)).unwrap();
    assert_eq!((fit.converged, fit.elbo.len()), (false, 60));
}

#[test]
fn data_far_from_zero_need_no_tuning() {
    let data = host(&[4970.0, 4990.0, 5010.0, 5030.0]);
    let model = |t: &mut Trace| {
        let mean = t.flat("mean", Support::Real, [t.particles(), 1]);
        let noise = t.latent("noise", &LogNormal::new(3.0, 1.0), [t.particles(), 1]);
        t.observe(&Normal::new(mean, noise), &data);
    };
    let fit = vi::fit(model, AutoNormal::new(model, &Device::flex()), &brief(200)).unwrap();
    let (means, sds) = means_and_sds(&vi::posterior(model, &fit.guide, Key::new(0), 4000));
    assert_within(&means[..1], &[5000.0], 1.5);
    assert!((8.0..14.0).contains(&sds[0]), "{sds:?}");
}

#[test]
fn the_same_seed_gives_the_same_fit() {
    let data = host(&[0.5, 1.0, 4.0, -2.0]);
    let model = |t: &mut Trace| {
        let z = t.latent("z", &Normal::new(0.0, 1.0), [t.particles(), 2]).sum_dim(1);
        t.minibatch(4, 2, |t, rows| t.observe(&Normal::new(z, 1.0), data.clone().select(0, rows)));
    };
    let run = |seed| {
        let guide = vi::AutoFlow::with_layers(model, &Device::flex(), 1, 2);
        let fit = vi::fit(model, guide, &brief(4).with_seed(seed)).unwrap();
        (draws(&fit.guide), fit.elbo)
    };
    assert_eq!(run(1), run(1));
    assert_ne!(run(1), run(2));
}

on_devices!(a_failure_keeps_the_last_good_guide);

fn a_failure_keeps_the_last_good_guide(device: &Device) {
    let guide = Chosen::on(device, DType::F32, one_normal, [0.0, 1.0]);
    let config =
        |steps| brief(steps).with_learning_rate(0.01).with_final_learning_rate(0.01).with_particles(5);
    let mut calls = 0;
    let faulty = |t: &mut Trace| {
        calls += 1;
        let z =
            t.latent("z", &Normal::new(single(&[if calls == 13 { NAN } else { 0.0 }], device), 1.0), [5, 1]);
        t.observe(&Normal::new(z, 1.0), X);
    };
    let error = vi::fit(faulty, guide.clone(), &config(30)).unwrap_err();
    assert!(error.to_string().starts_with("the fit stopped at step 12: the prior of `z` is NaN"), "{error}");

    // The guide of step 11 has had that many updates. On the host, this also checks the device's fit.
    let good = vi::fit(one_normal, Chosen::new(one_normal, 0.0, 1.0), &config(11)).unwrap();
    assert_eq!(error.elbo().len(), 12);
    assert_close(&error.elbo()[..11], &good.elbo, 1e-5);
    assert_within(&draws(&guide.load_record(error.last_good())), &draws(&good.guide), 1e-5);
}

#[test]
fn a_failure_of_adam_names_the_latents_at_fault() {
    let failure = |steps, last: &dyn Fn(&mut Trace, Tensor<2>)| {
        let model = |t: &mut Trace| {
            one_normal(t);
            let x = t.latent("x", &Normal::new(0.0, 1.0), [t.particles(), 1]);
            last(t, x);
        };
        let guide = LogScale::new(model, 0.1);
        let error = vi::fit(model, guide.clone(), &brief(steps)).unwrap_err();
        assert!(draws(&guide.load_record(error.last_good())).iter().all(|x| x.is_finite()));
        assert_eq!(error.latents(), ["x"], "{error}");
        error.to_string()
    };
    let message = failure(9, &|t, x| t.observe(&Poisson::new(x), 3.0));
    assert!(
        message.contains("step 0: the likelihood at tests") && message.contains("depends on `x`, is NaN"),
        "{message}"
    );
    let message = failure(9, &|t, x| t.observe(&Normal::new(x, 1.0), host(&[1.0, NAN])));
    assert!(message.contains("NaN in the data"), "{message}");
    let message = failure(9, &|t, x| t.observe(&Exponential::new(x.exp()), host(&[1.0, -1.0])));
    assert!(message.contains("is -inf: the data hold -1, a value outside its support"), "{message}");
    // The value is finite and the gradient is not, even if that is at the last step.
    for steps in [1, 9] {
        let message = failure(steps, &|t, x| t.factor((x * 0.0).sqrt()));
        assert!(message.contains("step 1: the guide's draws of `x` are not finite"), "{message}");
    }
}

#[test]
fn settings_outside_their_domains_are_refused() {
    let run = |config: FitConfig| vi::fit(one_normal, Chosen::new(one_normal, 0.0, 1.0), &config);
    assert_panics("`learning_rate` must be positive and finite, found 0", || {
        run(brief(1).with_learning_rate(0.0))
    });
    assert_panics("`final_learning_rate` must be positive", || run(brief(1).with_final_learning_rate(NAN)));
    assert_panics("particles must be at least 1", || run(brief(1).with_particles(0)));
    assert!(run(brief(0)).unwrap().elbo.is_empty());
}

#[test]
fn a_point_guide_leaves_a_saddle() {
    let model = |t: &mut vi::Trace| {
        let [a, b] = ["a", "b"].map(|name| t.latent(name, &Normal::new(0.0, 1.0), [t.particles(), 1]));
        t.observe(&Normal::new(a * b, 1.0), 5.0);
    };
    let guide = vi::fit(model, vi::AutoDelta::new(model, &Device::flex()), &brief(400)).unwrap().guide;
    let mode = vi::posterior(model, &guide, Key::new(0), 1);
    assert_close(&["a", "b"].map(|name| read(mode.get::<2>(name))[0].abs()), &[2.0; 2], 1e-2);
}

#[test]
fn a_likelihood_of_zero_names_its_latent() {
    let model = |t: &mut vi::Trace| {
        t.latent("other", &Normal::new(0.0, 1.0), [t.particles(), 1]);
        let end = t.latent("end", &Gamma::new(3.0, 2.0), [t.particles(), 1]);
        t.observe(&Uniform::new(0.0, end), 5.0);
    };
    let error = vi::fit(model, AutoNormal::new(model, &Device::flex()), &brief(3)).unwrap_err();
    assert_eq!(error.latents(), ["end"]);
}

#[test]
fn without_an_early_stop_every_step_is_taken() {
    let device = Device::flex();
    for (steps, particles) in [(1, 1), (37, 3), (150, 16)] {
        let config = FitConfig::new().with_steps(steps).with_particles(particles).with_early_stop(false);
        let histories = [
            vi::fit(funnel, AutoNormal::new(funnel, &device), &config).unwrap().elbo,
            vi::fit(funnel, vi::AutoLowRankMultivariateNormal::new(funnel, &device), &config).unwrap().elbo,
            vi::fit(funnel, vi::AutoFlow::with_layers(funnel, &device, 1, 2), &config).unwrap().elbo,
            vi::fit(one_normal, vi::AutoDelta::new(one_normal, &device), &config).unwrap().elbo,
        ];
        assert!(
            histories.iter().all(|history| history.len() == steps && history.iter().all(|x| x.is_finite()))
        );
    }
}

/// The best normal for the logarithm of a Gamma(a, 1) has the variance 1/a and the mean ln a − 1/2a.
#[test]
fn a_smaller_tolerance_comes_nearer_to_the_best_normal() {
    let model = |t: &mut Trace| drop(t.latent("x", &Gamma::new(2.0, 1.0), [t.particles(), 4]));
    let steps = [0.1, 0.02].map(|tolerance| {
        let config = FitConfig::new().with_tolerance(tolerance);
        let fit = vi::fit(model, AutoNormal::new(model, &Device::flex()), &config).unwrap();
        let [loc, log_scale] = parameters(&fit.guide).try_into().unwrap();
        assert_within(&loc, &[2f64.ln() - 0.25; 4], tolerance * 0.5f64.sqrt());
        assert_within(&log_scale, &[0.5 * 0.5f64.ln(); 4], tolerance);
        fit.elbo.len()
    });
    assert!(steps[0] < steps[1], "{steps:?}");
}

/// The step in the likelihood has no gradient. The best normal is from a search by quadrature.
#[test]
fn the_score_function_fits_a_model_with_no_gradient() {
    let model = |t: &mut Trace| {
        let x = t.latent("x", &Normal::new(0.0, 1000.0), [t.particles(), 1]);
        t.factor(x.greater_elem(0.0).float() * 2.0);
    };
    let elbo = |(loc, sd): &(f64, f64)| {
        let above = (0..200).map(|i| 0.04 * log_normal_density((f64::from(i) + 0.5) * 0.04, *loc, *sd).exp());
        2.0 * above.sum::<f64>() + sd.ln() - (loc * loc + sd * sd) / 2.0
    };
    let grid = (0..50).flat_map(|i| (25..60).map(move |j| (f64::from(i) / 50.0, f64::from(j) / 50.0)));
    let (loc, sd) = grid.map(|guide| (elbo(&guide), guide)).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap().1;
    let config =
        FitConfig::new().with_objective(vi::Objective::ScoreFunction).with_steps(400).with_particles(64);
    let guide = vi::fit(model, AutoNormal::new(model, &Device::flex()), &config).unwrap().guide;
    let found = parameters(&guide).concat();
    assert_within(&[found[0] / 1000.0, found[1].exp() / 1000.0], &[loc, sd], 0.05);
}

#[test]
fn a_model_that_picks_its_own_batches_is_fitted() {
    let (halves, calls) = ([host(&[0.0, 1.0]), host(&[2.0, 3.0])], std::cell::Cell::new(0));
    let model = |t: &mut Trace| {
        let z = t.latent("z", &Normal::new(0.0, 1.0), [t.particles(), 1]);
        let half = &halves[calls.replace(calls.get() + 1) % 2];
        t.factor(Normal::new(z, 1.0).log_prob(half.clone().unsqueeze::<2>()) * 2.0);
    };
    let found = parameters(&converged(model, AutoNormal::new(model, &Device::flex()))).concat();
    assert_within(&found, &[6.0 / 5.0, -0.5 * 5f64.ln()], 0.03);
}

#[test]
fn a_frozen_parameter_stays_as_it_is() {
    struct FreezeFirst(bool);

    impl burn::module::ModuleMapper for FreezeFirst {
        fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
            param.set_require_grad(std::mem::replace(&mut self.0, true))
        }
    }

    let guide = AutoNormal::new(one_normal, &Device::flex()).map(&mut FreezeFirst(false));
    let found = parameters(&vi::fit(one_normal, guide, &brief(200)).unwrap().guide).concat();
    assert_eq!(found[0], 0.0);
    assert_within(&found[1..], &[0.5 * 0.5f64.ln()], 0.05);
}

#[test]
fn every_guide_fits_under_gradient_checkpointing() {
    let device = Device::flex().autodiff().gradient_checkpointing();
    let data = single(&[1.0, 2.0], &device);
    let model = |t: &mut Trace| {
        let z = t.latent("z", &Normal::new(0.0, 1.0), [t.particles(), 2]);
        t.observe(&Normal::new(z * data.clone().unsqueeze() / data.clone().unsqueeze(), 1.0), &data);
    };
    fn means(model: &dyn Fn(&mut Trace), guide: impl Guide) -> Vec<f64> {
        assert!(vi::elbo(model, &guide, Key::new(0), 4).is_tracked());
        let guide = vi::fit(model, guide, &FitConfig::new().with_steps(160)).unwrap().guide;
        means_and_sds(&vi::posterior(model, &guide, Key::new(0), 4000)).0
    }
    for found in [
        means(&model, vi::AutoDelta::new(model, &device)),
        means(&model, AutoNormal::new(model, &device)),
        means(&model, vi::AutoLowRankMultivariateNormal::new(model, &device)),
        means(&model, vi::AutoMultivariateNormal::new(model, &device)),
        means(&model, vi::AutoFlow::with_layers(model, &device, 2, 4)),
    ] {
        assert_within(&found, &[0.5, 1.0], 0.04);
    }
}

#[test]
fn data_of_another_precision_are_refused_with_the_fix() {
    let device = Device::flex();
    let of = |dtype: DType, through_burn: bool| {
        let data = vector(&[1.0, 2.0], &Device::flex(), dtype);
        move |t: &mut Trace| {
            let z = t.latent("z", &Normal::new(0.0, 1.0), [t.particles(), 1]);
            let loc =
                if through_burn { z.matmul(data.clone().unsqueeze()) + data.clone().unsqueeze() } else { z };
            t.observe(&Normal::new(loc, 1.0), &data);
        }
    };
    for through_burn in [false, true] {
        let (wide, fix) = (of(DType::F64, through_burn), "give `(&device, DType::F64)` as the device");
        assert_panics(fix, || AutoNormal::new(&wide, &device));
        assert_panics(fix, || vi::fit(&wide, AutoNormal::new(of(DType::F32, false), &device), &brief(1)));
        assert_eq!(vi::infer(&wide, (&device, DType::F64)).unwrap().get::<2>("z").dtype(), DType::F64);
    }
    for dtype in [DType::F16, DType::BF16] {
        assert_panics("`.cast` the data to F32", || vi::infer(of(dtype, false), &device));
        assert_panics("cannot hold a posterior", || vi::infer(of(dtype, false), (&device, dtype)));
    }
}
