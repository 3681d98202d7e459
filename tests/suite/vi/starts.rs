//! Where a fit begins, and what it says if it cannot.

use super::*;
use burn_prob::Support;
use vi::{AutoNormal, FitConfig, Trace};

#[track_caller]
fn fitted(model: impl Fn(&mut Trace)) -> (Vec<f64>, Vec<f64>) {
    let guide = converged(&model, AutoNormal::new(&model, &Device::flex()));
    means_and_sds(&vi::posterior(&model, &guide, Key::new(1), 2000))
}

/// The mean and sd of a density on an interval, by the midpoint rule.
fn by_quadrature(low: f64, high: f64, log_density: impl Fn(f64) -> f64) -> [f64; 2] {
    let grid = Vec::from_iter((0..4000).map(|i| low + (high - low) * (f64::from(i) + 0.5) / 4000.0));
    let peak = grid.iter().map(|x| log_density(*x)).fold(-INF, f64::max);
    let sum =
        |of: &dyn Fn(f64) -> f64| grid.iter().map(|x| of(*x) * (log_density(*x) - peak).exp()).sum::<f64>();
    let mean = sum(&|x| x) / sum(&|_| 1.0);
    [mean, (sum(&|x| (x - mean).powi(2)) / sum(&|_| 1.0)).sqrt()]
}

#[test]
fn a_start_is_found_where_the_origin_has_no_density() {
    // The likelihood underflows at a scale of 1, and the second model has no prior to draw from.
    let lives = [9.5e6, 9.9e6, 1.01e7, 1.02e7, 1.04e7, 1e7];
    let likelihood = |s: f64| lives.iter().map(|x| -20.0 * s.ln() - (x / s).powi(20)).sum::<f64>();
    let with_prior = fitted(|t| {
        let scale = t.latent("scale", &LogNormal::new(16.0, 1.0), [t.particles(), 1]);
        t.observe(&Weibull::new(scale, 20.0), host(&lives));
    });
    let flat = fitted(|t| {
        let scale = t.flat("scale", Support::Positive, [t.particles(), 1]);
        t.observe(&Weibull::new(scale, 20.0), host(&lives));
    });
    let prior = |s: f64| -s.ln() - 0.5 * (s.ln() - 16.0).powi(2);
    for (found, [mean, sd]) in [
        (with_prior, by_quadrature(8e6, 2e7, |s| prior(s) + likelihood(s))),
        (flat, by_quadrature(8e6, 2e7, likelihood)),
    ] {
        assert_within(&found.0, &[mean], 0.1 * sd);
        assert_close(&found.1, &[sd], 0.12);
    }
    // Below 1,000 the rate is negative. Above, it is Gamma(611, 2).
    let (means, _) = fitted(|t| {
        let total = t.flat("total", Support::Real, [t.particles(), 1]);
        t.observe(&Poisson::new(total - 1000.0), host(&[300.0, 310.0]));
    });
    assert_within(&means, &[1305.5], 1.0);
}

#[test]
fn a_wild_first_gradient_stalls_nothing() {
    let ages = [20.0, 50.0, 80.0];
    let model = |t: &mut Trace| {
        let slope = t.latent("slope", &Normal::new(0.0, 1.0), [t.particles(), 1]);
        t.observe(&Poisson::from_log_rate(slope * host(&ages).unsqueeze()), host(&[2.0, 4.0, 11.0]));
    };
    let [mean, sd] = by_quadrature(0.0, 0.06, |b| {
        1120.0 * b - 0.5 * b * b - ages.iter().map(|x| (b * x).exp()).sum::<f64>()
    });
    assert_within(&fitted(model).0, &[mean], 0.1 * sd);

    // Adam alone, whose first gradients here are about 10¹⁰.
    let guide = converged(model, LogScale::new(model, 0.1));
    assert_within(&read(guide.loc.val()), &[mean], 0.3 * sd);
}

#[test]
fn clusters_are_parted_whatever_the_priors() {
    let noise = normals(6, 45);
    for (centres, [level, width]) in
        [(&[54.0, 80.0][..], [60.0, 30.0]), (&[510.0, 530.0, 550.0], [0.0, 1000.0])]
    {
        let count = centres.len();
        let y = Vec::from_iter(noise.iter().enumerate().map(|(i, x)| centres[i % count] + 2.0 * x));
        let (means, _) = fitted(|t| {
            let shape = [t.particles(), 1, count];
            let centres = t.latent("centres", &Normal::new(level, width), shape);
            let weights = t.latent("weights", &Dirichlet::new(host(&vec![1.0; count])), shape);
            let spreads = t.latent("spreads", &HalfNormal::new(10.0), shape);
            let mixture =
                MixtureSameFamily::new(Categorical::from_probs(weights), Normal::new(centres, spreads));
            t.observe(&mixture, host(&y).reshape([45, 1]));
        });
        let mut found = means[..count].to_vec();
        found.sort_by(f64::total_cmp);
        let of_cluster = |first: usize| mean(&Vec::from_iter(y.iter().copied().skip(first).step_by(count)));
        assert_within(&found, &Vec::from_iter((0..count).map(of_cluster)), 0.06);
    }
}

#[test]
fn clusters_written_as_single_numbers_are_parted() {
    let noise = normals(9, 40);
    let y = Vec::from_iter(
        noise.iter().enumerate().map(|(i, x)| 100.0 * x + if i < 10 { 5400.0 } else { 8000.0 }),
    );
    let (means, _) = fitted(|t| {
        let shape = [t.particles(), 1];
        let centres = ["low", "high"].map(|name| t.latent(name, &Normal::new(0.0, 1e4), shape));
        let (share, spread) = (
            t.latent("share", &Beta::new(1.0, 1.0), shape),
            t.latent("spread", &HalfCauchy::new(500.0), shape),
        );
        let [first, second] =
            centres.map(|centre| Normal::new(centre, &spread).log_prob(host(&y).unsqueeze::<2>()));
        t.factor(burn_prob::special::logaddexp(first + share.clone().log(), second + (-share).log1p()));
    });
    assert_within(&[means[0].min(means[1]), means[0].max(means[1])], &[mean(&y[..10]), mean(&y[10..])], 2.0);
}

/// There are peaks at −3 and 3, and the second is e³ times as high.
fn two_peaks(t: &mut Trace) {
    let x = t.latent("x", &Normal::new(2.0, 2.0), [t.particles(), 1]);
    t.latent("shares", &Dirichlet::new(host(&[5.0, 5.0])), [t.particles(), 2]);
    t.observe(&Normal::new(x.square(), 0.1), 9.0);
}

#[test]
fn starting_values_choose_a_peak_and_the_search_the_highest() {
    let peak = |config: &FitConfig| {
        let point = vi::fit(two_peaks, vi::AutoDelta::new(two_peaks, &Device::flex()), config).unwrap().guide;
        let normal = vi::infer_with(two_peaks, &Device::flex(), config).unwrap();
        [vi::posterior(two_peaks, &point, Key::new(0), 1), normal].map(|found| means_and_sds(&found).0[0])
    };
    assert_within(&peak(&FitConfig::new()), &[3.0; 2], 0.005);
    let config = FitConfig::new().with_start("x", -1.0).with_start("shares", host(&[0.25, 0.75]));
    assert_within(&peak(&config), &[-3.0; 2], 0.005);
}

#[test]
fn a_starting_value_that_does_not_fit_is_refused_by_name() {
    let refuses = |message: &str, config: FitConfig| {
        assert_panics(message, || vi::infer_with(two_peaks, &Device::flex(), &config));
    };
    refuses("a starting value for `y`, but the latents are `x`", FitConfig::new().with_start("y", 1.0));
    refuses("3 starting values for `shares` simplex [2]", FitConfig::new().with_start("shares", [1, 1, 1]));
    refuses("of `shares` is outside its support", FitConfig::new().with_start("shares", [-1.0, 2.0]));
    refuses("of `x` is outside its support", FitConfig::new().with_start("x", NAN));
    assert_panics("`with_start` serves the built-in guides", || {
        vi::fit(one_normal, Chosen::new(one_normal, 0.0, 1.0), &FitConfig::new().with_start("z", 1.0))
    });
}

#[test]
fn a_configuration_saved_before_starting_values_loads() {
    let mut json = FitConfig::new().with_seed(9).to_string();
    let field = json.find("\"starts\": null,").unwrap();
    json.replace_range(field..field + "\"starts\": null,".len(), "");
    assert_eq!(FitConfig::load_binary(json.as_bytes()).unwrap().seed, 9);
    let config = FitConfig::new().with_start("x", [1.5, 2.0]);
    assert_eq!(FitConfig::load_binary(config.to_string().as_bytes()).unwrap().starts, config.starts);
}

#[test]
fn a_model_with_no_density_names_the_term_and_the_cause() {
    type Last<'a> = &'a dyn Fn(&mut Trace, Tensor<2>);
    let failure = |last: Last| {
        let model = |t: &mut Trace| {
            one_normal(t);
            let x = t.latent("x", &Normal::new(0.0, 1.0), [t.particles(), 1]);
            last(t, x);
        };
        let error = vi::infer(model, &Device::flex()).unwrap_err();
        assert_eq!((error.step(), error.latents()), (0, &["x".to_string()][..]), "{error}");
        error.to_string()
    };
    let mut rows = vec![1.0; 20_000];
    rows[12_345] = NAN;
    let (rows, mask) = (host(&rows), Tensor::<1, Bool>::from_data([false, true], &Device::flex()));
    let cases: [(&str, Last); 9] = [
        ("hold 2.5, but a count must be a whole", &|t, x| {
            t.observe(&Poisson::from_log_rate(x), host(&[1.0, 2.5]))
        }),
        ("is NaN: there is NaN in the data", &|t, x| t.observe(&Normal::new(x, 1.0), host(&[1.0, NAN]))),
        ("hold -1, a value outside its support", &|t, x| {
            t.observe(&Exponential::new(x.exp()), host(&[1.0, -1.0]))
        }),
        ("hold 0, which is at the very end", &|t, x| t.observe(&LogNormal::new(x, 1.0), host(&[1.0, 0.0]))),
        ("hold 2, a value outside", &|t, x| {
            t.observe(
                &Masked::new(Bernoulli::from_logits(x), mask.clone().unsqueeze::<2>()),
                host(&[NAN, 2.0]),
            );
        }),
        ("outside its domain, NaN in the data", &|t, x| {
            t.observe(&Normal::new(x * host(&[NAN]).unsqueeze(), 1.0), 0.0)
        }),
        ("the gradient of the factor at tests", &|t, x| t.factor((x * 0.0).sqrt())),
        ("If a latent has a bound there, declare it", &|t, x| t.observe(&Poisson::new(x), 3.0)),
        ("there is NaN in the data", &|t, x| {
            t.minibatch(20_000, 5, |t, some| t.observe(&Normal::new(x, 1.0), rows.clone().select(0, some)));
        }),
    ];
    for (expected, last) in cases {
        let message = failure(last);
        assert!(message.contains(expected) && message.contains(" at tests/suite/vi/starts.rs:"), "{message}");
    }
}

#[test]
fn a_fitted_guide_stays_at_its_peak() {
    let model = |t: &mut Trace| {
        let x = t.latent("x", &Normal::new(0.0, 10.0), [t.particles(), 1]);
        t.observe(&Normal::new(x.square(), 0.1), 9.0);
    };
    for side in [-3.0, 3.0] {
        let config = FitConfig::new().with_start("x", side);
        let guide = vi::fit(model, AutoNormal::new(model, &Device::flex()), &config).unwrap().guide;
        for seed in 1..3 {
            let again = vi::fit(model, guide.clone(), &FitConfig::new().with_seed(seed)).unwrap().guide;
            assert_within(&parameters(&again)[0], &[side], 0.005);
        }
    }
}

#[test]
fn neither_a_funnel_nor_an_endless_slope_moves_a_new_guide() {
    let start = |model: &dyn Fn(&mut Trace)| {
        read(vi::Layout::new(model, &Device::flex()).start(model, &Device::flex()))
    };
    assert_same(&start(&funnel), &[0.0; 4]);
    assert_same(&start(&|t| drop(t.flat("x", Support::Positive, [t.particles()]))), &[0.0]);
}
