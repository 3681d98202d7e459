//! Latents on a circle, and ordered ones.

use super::*;
use burn_prob::{Support, special, transform::Ordered};
use std::f64::consts::{PI, TAU};
use vi::Trace;

/// Headings on both sides of ±π. Their mean vector points at π.
const HEADINGS: [f64; 4] = [3.0, -3.0, 2.8, -2.8];

fn log_i0(x: f64) -> f64 {
    x + read(special::i0e(vector(&[x], &Device::flex(), DType::F64)))[0].ln()
}

/// The posterior is von Mises about π, with this concentration and this log evidence.
fn exact(prior: f64, each: f64) -> (f64, f64) {
    let concentration = prior + each * HEADINGS.iter().map(|x| -x.cos()).sum::<f64>();
    (concentration, log_i0(concentration) - log_i0(prior) - 4.0 * (log_i0(each) + TAU.ln()))
}

/// The mean vector, in a frame whose first axis points at π.
fn mean_vector(posterior: &vi::Posterior, per_turn: f64) -> [f64; 2] {
    let draws = read(posterior.get::<2>("x"));
    [f64::cos, f64::sin].map(|of| -mean(&Vec::from_iter(draws.iter().map(|x| of(x * TAU / per_turn)))))
}

fn resultant(concentration: f64) -> f64 {
    1.0 - read(VonMises::new(0.0, concentration).variance())[0]
}

#[test]
fn an_angle_across_the_cut_is_right_however_diffuse() {
    for (prior, each, tolerance) in [(1.0, 50.0, 0.001), (0.5, 2.0, 0.01), (0.5, 0.2, 0.06)] {
        let model = |t: &mut Trace| {
            let x = t.latent("x", &VonMises::new(PI, prior), [t.particles(), 1]);
            t.observe(&VonMises::new(x, each), host(&HEADINGS));
        };
        let (posterior, (concentration, evidence)) =
            (vi::infer(model, &Device::flex()).unwrap(), exact(prior, each));
        let [along, across] = mean_vector(&posterior, TAU);
        assert_within(
            &[along, posterior.log_evidence()],
            &[resultant(concentration), evidence],
            tolerance + 0.01,
        );
        assert!(across.abs() < 0.06 / concentration.sqrt(), "{across}");
        assert!(read(posterior.get::<2>("x")).iter().all(|x| x.abs() < PI));
        if each > 1.0 {
            let row = posterior.summary().rows()[0].clone();
            assert_within(&[row.mean.abs(), row.sd * concentration.sqrt()], &[PI, 1.0], 0.06);
            assert!(
                row.quantiles[0] > 0.0 && row.quantiles[2] < 0.0 && posterior.warning().is_none(),
                "{row:?}"
            );
        }
    }
}

#[test]
fn so_is_one_with_a_uniform_or_wrapped_prior_or_other_units() {
    type Prior = fn(&mut Trace) -> Tensor<2>;
    let priors: [(Prior, f64); 5] = [
        (|t| t.latent("x", &Uniform::new(-PI, PI), [t.particles(), 1]), TAU),
        (|t| t.flat("x", Support::Interval((-180).into(), 180.into()), [t.particles(), 1]), 360.0),
        (|t| t.latent("x", &WrappedCauchy::new(0.0, 0.01), [t.particles(), 1]), TAU),
        (|t| t.latent("x", &VonMises::new(0.0, 0.01).scaled(12.0 / PI), [t.particles(), 1]), 24.0),
        (|t| t.latent("x", &VonMises::new(host(&[0.0]), 0.01).to_event(1), [t.particles(), 1]), TAU),
    ];
    for (prior, per_turn) in priors {
        let model = |t: &mut Trace| {
            let x = prior(t) * (TAU / per_turn);
            t.observe(&VonMises::new(x, 5.0), host(&HEADINGS));
        };
        let posterior = vi::infer(model, &Device::flex()).unwrap();
        assert_within(&mean_vector(&posterior, per_turn), &[resultant(exact(0.0, 5.0).0), 0.0], 0.015);
    }
}

#[test]
fn every_guide_and_objective_serves_an_angle() {
    let model = |t: &mut Trace| {
        let x = t.latent("x", &VonMises::new(PI, 1.0), [t.particles(), 1]);
        t.observe(&VonMises::new(x, 5.0), host(&HEADINGS));
    };
    let (device, expected) = (Device::flex(), [resultant(exact(1.0, 5.0).0), 0.0]);
    let point = converged(model, vi::AutoDelta::new(model, &device));
    assert_within(&mean_vector(&vi::posterior(model, &point, Key::new(0), 1), TAU), &[1.0, 0.0], 1e-3);
    // A guide of the user's own may begin in any turn.
    let mut own = LogScale::new(model, 0.1);
    own.loc = own.loc.map(|loc| (loc + 9.0).detach().require_grad());
    let own = vi::fit(model, own, &brief(300)).unwrap().guide;
    let config = brief(400).with_objective(vi::Objective::ImportanceWeighted).with_particles(2);
    let weighted = vi::fit(model, vi::AutoNormal::new(model, &device), &config).unwrap().guide;
    for posterior in
        [vi::posterior(model, &own, Key::new(0), 4000), vi::posterior(model, &weighted, Key::new(0), 4000)]
    {
        assert_within(&mean_vector(&posterior, TAU), &expected, 0.03);
        assert_within(&[posterior.log_evidence()], &[exact(1.0, 5.0).1], 0.02);
    }
}

/// Wound round the circle, this density would fall off a cliff at π.
#[test]
fn an_angle_that_the_likelihood_reads_as_a_number_keeps_its_interval() {
    let model = |t: &mut Trace| {
        let x = t.latent("x", &VonMises::new(0.0, 0.0), [t.particles(), 1]);
        t.latent("other", &VonMises::new(PI, 100.0), [t.particles(), 1]);
        t.observe(&Normal::new(x, 0.1), PI);
    };
    let (means, sds) = means_and_sds(&vi::infer(model, &Device::flex()).unwrap());
    // A half normal.
    assert_within(&[means[0], means[1].abs(), sds[1]], &[PI - 0.1 * (2.0 / PI).sqrt(), PI, 0.1], 0.01);
}

#[test]
fn an_interval_that_is_alike_at_both_ends_is_no_circle() {
    type Model = fn(&mut Trace);
    let models: [Model; 5] = [
        |t| {
            let x = t.latent("x", &Uniform::new(0.0, 1.0), [t.particles(), 2]);
            t.observe(&Poisson::new(x * 10.0), 0.0);
        },
        |t| {
            let x = t.latent("x", &Uniform::new(0.0, 1.0), [t.particles(), 3]);
            t.observe(&Normal::new(x.clone().narrow(1, 1, 1) - x.narrow(1, 2, 1), 0.1), 0.3);
        },
        |t| drop(t.latent("x", &Uniform::new(0.0, 1.0), [t.particles(), 1])),
        |t| drop(t.latent("x", &Beta::new(0.5, 0.5), [t.particles(), 1])),
        |t| {
            let x = t.flat("x", Support::Interval(0.into(), 1.into()), [t.particles(), 1]);
            t.factor((x - 0.5).square() * 20.0);
        },
    ];
    for model in models {
        let mut density = vi::LogDensity::new(model, &Device::flex());
        let far = density.constrain(Tensor::full([1, density.layout().size()], 8.0, &Device::flex()));
        assert_close(&read(far.get::<2>("x"))[..1], &[1.0 / (1.0 + (-8f64).exp())], 1e-6);
    }
}

#[test]
fn ordered_latents_part_the_components_of_a_mixture_in_raw_units() {
    let centres = [1950.0, 1980.0, 2020.0];
    let data = Vec::from_iter(normals(0, 90).iter().enumerate().map(|(i, x)| centres[i % 3] + 2.0 * x));
    let exact = [0, 1, 2].map(|first| mean(&Vec::from_iter(data.iter().copied().skip(first).step_by(3))));
    for support in [Support::Ordered, Support::PositiveOrdered] {
        let model = |t: &mut Trace| {
            let means = t.flat("means", support.clone(), [t.particles(), 3]);
            t.factor(Normal::new(2000.0, 100.0).log_prob(&means));
            let each =
                Normal::new(means.unsqueeze_dim::<3>(1), 2.0).log_prob(host(&data).reshape([1, 90, 1]));
            t.factor(special::logsumexp(each, 2));
        };
        let (means, sds) = means_and_sds(&vi::infer(model, &Device::flex()).unwrap());
        assert_within(&[means, sds].concat(), &[exact, [2.0 / 30f64.sqrt(); 3]].concat(), 0.05);
    }
}

#[test]
fn a_transformed_prior_is_ordered() {
    let prior = Normal::new(host(&[5.0, 0.0]), 0.1).transformed(Ordered);
    let model = |t: &mut Trace| drop(t.latent("x", &prior, [t.particles(), 2]));
    let posterior = vi::infer(model, &Device::flex()).unwrap();
    assert_within(
        &[means_and_sds(&posterior).0, vec![posterior.log_evidence()]].concat(),
        &[5.0, 6.005, 0.0],
        0.01,
    );
}
