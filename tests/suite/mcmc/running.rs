//! Seeds, settings, failures and files.

use super::*;

#[test]
fn the_same_seed_gives_the_same_draws() {
    let [first, again, other] =
        [0, 0, 1].map(|seed| read(sampled(standard, &brief().with_seed(seed)).get::<2>("x")));
    assert!(first == again && first != other && first[..40] != first[40..80]);
}

#[test]
fn thinning_keeps_to_each_chain() {
    let posterior = sampled(standard, &brief());
    let all = read(posterior.get::<2>("x"));
    let expected = all.chunks(40).flat_map(|chain| chain.chunks(2).step_by(7).flatten().copied());
    assert_same(&read(posterior.thinned(7).get::<2>("x")), &Vec::from_iter(expected));
}

#[test]
fn chains_share_each_call() {
    let mut particles = Vec::new();
    let model = |t: &mut Trace| {
        particles.push(t.particles());
        standard(t);
    };
    sampled(model, &brief().with_chains(37).with_draws(100));
    let shared = particles.iter().filter(|count| **count == 37).count();
    assert!(shared > 200 && particles.len() < 3 * shared, "{shared} of {}", particles.len());
}

#[test]
fn a_panic_in_the_model_ends_the_run() {
    let mut calls = 0;
    let model = |t: &mut Trace| {
        calls += usize::from(t.particles() == 37);
        assert!(calls < 50, "the user's own message");
        standard(t);
    };
    assert_panics("the user's own message", || sampled(model, &brief().with_chains(37)));
    assert_eq!(sampled(standard, &brief()).chains(), 3);
}

#[test]
fn a_model_with_no_posterior_is_an_error_that_says_why() {
    let error =
        |model: &dyn Fn(&mut Trace)| mcmc::nuts(model, &Device::flex(), &brief()).unwrap_err().to_string();
    let missing = error(&|t| {
        let x = t.latent("x", &Normal::new(0.0, 1.0), [t.particles(), 1]);
        t.observe(&Normal::new(x, 1.0), host(&[1.0, NAN]));
    });
    assert!(missing.contains("NaN in the data"), "{missing}");
    let improper = error(&|t| drop(t.flat("free", Support::Real, [t.particles(), 1])));
    assert!(improper.contains("`free`") && improper.contains("improper"), "{improper}");
    let calls = std::cell::Cell::new(0.0);
    let noisy = error(&|t| {
        calls.set(calls.get() + 1.0);
        t.latent("x", &Normal::new(f64::sin(calls.get()), 1.0), [t.particles(), 1]);
    });
    assert!(noisy.contains("changes from call to call"), "{noisy}");
}

#[test]
fn settings_are_checked_before_any_work() {
    for (message, config) in [
        ("`chains` must be", brief().with_chains(0)),
        ("`draws` must be", brief().with_draws(3)),
        ("`target_accept` must be", brief().with_target_accept(80.0)),
        ("`max_depth` must be", brief().with_max_depth(0)),
        ("past the limit", brief().with_draws(usize::MAX)),
        ("starting value for `y`", brief().with_start("y", 0.0)),
    ] {
        assert_panics(message, || sampled(standard, &config));
    }
    assert_panics("3 digits", || mcmc::nuts(standard, (&Device::flex(), DType::BF16), &brief()));
    let least = sampled(standard, &brief().with_chains(1).with_warmup(0).with_draws(4));
    assert!(least.get::<2>("x").dims() == [4, 2] && least.warning().is_some());
}

#[test]
fn the_file_for_arviz_has_chains_and_sampler_statistics() {
    let (posterior, mut file) = (sampled(standard, &brief()), Vec::new());
    posterior.to_arviz().write_json(&mut file).unwrap();
    let file: serde_json::Value = serde_json::from_slice(&file).unwrap();
    let (x, statistics) = (read(posterior.get::<2>("x")), &file["sample_stats"]);
    let point = &x[(2 * 20 + 7) * 2..][..2];
    assert_eq!(file["posterior"]["x"][2][7][1].as_f64().map(|x| rounded(x, DType::F32)), Some(point[1]));
    let density = -0.5 * (point[0].powi(2) + point[1].powi(2)) - std::f64::consts::TAU.ln();
    assert_within(&[statistics["lp"][2][7].as_f64().unwrap()], &[density], 1e-5);
    assert!(statistics["diverging"][2][19].is_boolean() && statistics["n_steps"][2][19].is_u64());
    assert!(statistics["energy"][2][7].is_f64() && statistics["energy"][3].is_null());
}
