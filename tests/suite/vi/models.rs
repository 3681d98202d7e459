//! What a trace does with a model, and what it refuses.

use super::*;
use burn_prob::Support;
use vi::{Layout, Trace};

/// With a wrong Jacobian, the prior would not integrate to 1.
#[test]
fn each_support_keeps_its_prior_normalised() {
    let identity = Tensor::<2>::eye(2, &Device::flex());
    let models: [&dyn Fn(&mut Trace); 7] = [
        &|t| drop(t.latent("x", &Gamma::new(3.0, 2.0), [t.particles()])),
        &|t| drop(t.latent("x", &Pareto::new(2.0, 3.0), [t.particles(), 1])),
        &|t| drop(t.latent("x", &Beta::new(2.0, 3.0), [t.particles(), 1, 2])),
        &|t| drop(t.latent("x", &Dirichlet::new(host(&[2.0, 3.0, 4.0])), [t.particles(), 3])),
        &|t| drop(t.latent("x", &LKJCholesky::new(3, 2.0).expand([3, 3]), [t.particles(), 3, 3])),
        &|t| drop(t.latent("x", &Wishart::from_covariance(3.0, &identity), [t.particles(), 2, 2])),
        &|t| {
            let end = t.latent("end", &Gamma::new(3.0, 2.0), [t.particles(), 1]);
            t.latent("x", &Uniform::new(0.0, end), [t.particles(), 1]);
        },
    ];
    let evidence = models
        .map(|model| vi::posterior(model, &Chosen::new(model, 0.0, 1.8), Key::new(0), 10_000).log_evidence());
    assert_within(&evidence, &[0.0; 7], 0.08);
}

#[test]
fn a_flat_latent_with_a_factor_is_a_latent_with_that_prior() {
    let prior = Gamma::new(3.0, 2.0);
    let direct = |t: &mut Trace| drop(t.latent("x", &prior, [t.particles(), 2, 3]));
    let by_parts = |t: &mut Trace| {
        let x = t.flat("x", Support::Positive, [t.particles(), 2, 3]);
        t.factor(prior.log_prob(x));
    };
    let guide = Chosen::new(direct, 0.3, 0.5);
    let expected = guide.with_gradients(vi::elbo(direct, &guide, Key::new(0), 4));
    assert_same(&guide.with_gradients(vi::elbo(by_parts, &guide, Key::new(0), 4)), &expected);
}

#[test]
fn neighbouring_positive_latents_each_get_their_own_columns() {
    let with = |support: Support<2>| {
        let model = |t: &mut Trace| {
            for (i, size) in [1, 0, 2, 1, 2, 1].into_iter().enumerate() {
                let support = if i == 3 { Support::Real } else { support.clone() };
                let x = t.flat(&i.to_string(), support, [t.particles(), size]);
                t.factor(x * -(i as f64));
            }
        };
        let guide = Chosen::new(model, 0.3, 0.5);
        guide.with_gradients(vi::elbo(model, &guide, Key::new(0), 4))
    };
    assert_close(&with(Support::Positive), &with(Support::GreaterThan(0.0.into())), 1e-5);
}

#[test]
fn minibatches_are_uniform_and_rescaled() {
    let data = host(&[1.0, 10.0, 100.0, 1000.0, 10_000.0]);
    let batches = std::cell::RefCell::new(Vec::<Vec<i64>>::new());
    let model = |t: &mut Trace| {
        let x = t.flat("x", Support::Real, [t.particles(), 1]);
        t.minibatch(5, 2, |t, rows| {
            batches.borrow_mut().push(rows.to_data().iter().collect());
            t.factor(x.clone() * data.clone().select(0, rows).unsqueeze());
        });
        t.factor(x * 0.5);
    };
    let guide = Chosen::new(model, 0.0, 1.0);
    let mut counts = std::collections::BTreeMap::new();
    for step in 0..200 {
        let slope = guide.with_gradients(vi::elbo(model, &guide, Key::new(step), 1))[1];
        let rows = batches.borrow_mut().pop().unwrap();
        assert_close(
            &[slope],
            &[0.5 + 2.5 * rows.iter().map(|row| 10f64.powi(*row as i32)).sum::<f64>()],
            1e-6,
        );
        *counts.entry(rows).or_insert(0.0) += 1.0;
    }
    // Each of the ten pairs: χ² with 9 degrees of freedom is below 27.9 but once in a thousand.
    assert_eq!(counts.len(), 10);
    assert!(
        counts.values().map(|count: &f64| (count - 20.0).powi(2) / 20.0).sum::<f64>() < 27.9,
        "{counts:?}"
    );

    let posterior = vi::posterior(model, &guide, Key::new(0), 1);
    let x = read(posterior.get::<2>("x"))[0];
    assert_close(posterior.log_weights(), &[11_111.5 * x - log_normal_density(x, 0.0, 1.0)], 1e-6);
}

#[test]
fn empty_latents_and_data_add_nothing() {
    let padded = |t: &mut Trace| {
        let none = t.latent("none", &Gamma::new(2.0, 1.0), [t.particles(), 0]);
        t.observe(&Poisson::new(none), Tensor::<1>::zeros([0], &Device::flex()));
        one_normal(t);
    };
    let run = |model: &dyn Fn(&mut Trace)| {
        let posterior = vi::posterior(model, &vi::AutoNormal::new(model, &Device::flex()), Key::new(0), 40);
        (posterior.summary().rows().to_vec(), posterior.elbo())
    };
    assert_eq!(run(&padded), run(&one_normal));
}

#[test]
fn a_faulty_model_is_refused_by_name() {
    let unit = Normal::new(0.0, 1.0);
    let x = |t: &mut Trace| t.latent("x", &unit, [t.particles(), 1]);
    let refuses = |message: &str, model: &dyn Fn(&mut Trace)| {
        assert_panics(message, || Layout::new(model, &Device::flex()))
    };
    refuses("the model has no latents", &|_| ());
    refuses("the name `x` is used twice", &|t| drop([x(t), x(t)]));
    refuses("the name `x` is used twice", &|t| {
        let x = x(t);
        t.record("x", x);
    });
    refuses("the prior of `z` has a point with a mass", &|t| {
        drop(t.latent("z", &ZeroInflated::from_probs(Normal::new(0.0, 1.0), 0.5), [t.particles()]))
    });
    refuses("the latent `n` is discrete", &|t| drop(t.latent("n", &Poisson::new(2.0), [t.particles()])));
    // These shapes suit two particles, by chance.
    refuses("`w` has shape [2, 1], but axis 0 must be the particle", &|t| drop(t.latent("w", &unit, [2, 1])));
    refuses("`w` real [2] became `w` real [3]", &|t| drop(t.latent("w", &unit, [t.particles(); 2])));
    refuses("the factor at tests", &|t| {
        let x = x(t);
        t.factor(x.sum_dim(0));
    });
    refuses("does not fit data of shape [2, 1]", &|t| {
        let x = x(t);
        t.observe(&Normal::new(x, 1.0), host(&[1.0, 2.0]).reshape([2, 1]));
    });
    refuses("the prior of `w` has shape [4], which does not broadcast", &|t| {
        t.latent("w", &unit.expand([4]), [t.particles(), 1]);
    });
    refuses("the prior of `w` has shape [1], but axis 0", &|t| {
        drop(t.latent("w", &unit.to_event(1), [t.particles()]))
    });
    refuses("the support of `w` has shape [2, 2]", &|t| {
        t.flat("w", Support::GreaterThan(host(&[1.0, 2.0]).reshape([1, 2]).into()), [t.particles(), 1]);
    });
    refuses("the latent `x` is inside a minibatch", &|t| drop(t.minibatch(9, 3, |t, _| x(t))));
    refuses("`rows` and `size` must be at least 1", &|t| t.minibatch(9, 0, |_, _| ()));
}

#[test]
fn a_model_that_mixes_particles_is_refused_by_name() {
    let with = |last: &dyn Fn(&mut Trace, Tensor<2>)| {
        let model = |t: &mut Trace| {
            let x = t.latent("x", &Normal::new(0.0, 1.0), [t.particles(), 3]);
            last(t, x);
        };
        vi::fit(model, vi::AutoNormal::new(model, &Device::flex()), &brief(1))
    };
    let mixers: [fn(Tensor<2>) -> Tensor<2>; 9] = [
        |x| x.sort(0),
        |x| x.flip([0]),
        |x| x.clone() - x.mean().unsqueeze(),
        |x| x.clone() - x.detach().max().unsqueeze(),
        |x| x.clone() - x.min_dim(0),
        |x| x.clone() + x.narrow(0, 0, 1),
        |x| x.cumsum(0),
        |x| burn::tensor::activation::softmax(x, 0),
        |x| x.clone().transpose().reshape(x.dims()),
    ];
    for mixer in mixers {
        assert_panics("mixes particles", || with(&|t, x| t.observe(&Normal::new(mixer(x), 1.0), 0.5)));
    }
    assert_panics("`centred` mixes particles", || with(&|t, x| t.record("centred", mixers[0](x))));
    assert_panics("the prior of `y` mixes particles", || {
        with(&|t, x| drop(t.latent("y", &Normal::new(x.sum().unsqueeze::<2>(), 1.0), [t.particles(), 1])))
    });
    // In these units, it shows only where the posterior is.
    assert_panics("the likelihood at tests/suite/vi/models.rs", || {
        let model = |t: &mut Trace| {
            let x = t.latent("x", &Normal::new(0.0, 1e6), [t.particles(), 3]);
            t.observe(&Normal::new(mixers[0](x), 1e5), host(&[1e6, 2e6, -3e6]));
        };
        vi::infer(model, &Device::flex())
    });

    // A shift that is added back, and noise of the model's own, mix nothing.
    let shifted = |x: Tensor<2>| {
        let peak = x.clone().detach().max().unsqueeze::<2>();
        (x - peak.clone()).exp().sum_dim(1).log() + peak
    };
    assert!(with(&|t, x| t.factor(shifted(x))).is_ok());
    let calls = std::cell::Cell::new(0);
    let noisy = |t: &mut Trace, x: Tensor<2>| {
        let key = Key::new(calls.replace(calls.get() + 1));
        t.factor(Normal::new(x.clone() * 0.0, 0.01).rsample_with(key, x.dims()));
    };
    assert!(with(&noisy).is_ok());
    let replicated = |t: &mut Trace| {
        let x = t.latent("x", &Normal::new(0.0, 1.0), [t.particles(), 1]);
        let key = Key::new(calls.replace(calls.get() + 1));
        t.record("coin", Bernoulli::from_logits(&x).sample_with(key, x.dims()));
    };
    assert!((0..30).all(|_| Layout::new(replicated, &Device::flex()).size() == 1));
}

#[test]
fn a_guide_for_another_model_is_refused_by_name() {
    let guide = Chosen::new(one_normal, 0.0, 1.0);
    let refuses = |message: &str, model: &dyn Fn(&mut Trace)| {
        assert_panics(message, || vi::elbo(model, &guide, Key::new(0), 4))
    };
    refuses("the latent `z` real [1], which this model lacks", &|_| ());
    refuses("asks for the latent `z` positive [1], where the guide was made for `z` real [1]", &|t| {
        t.flat("z", Support::Positive, [4, 1]);
    });
    refuses("`more` real [], which the guide was not made for", &|t| {
        one_normal(t);
        t.flat("more", Support::Real, [4]);
    });
}
