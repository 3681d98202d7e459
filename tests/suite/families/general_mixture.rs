//! Mixtures of different families.

use crate::{conformance::Space, support::*, table};
use burn::{prelude::*, tensor::DType};
use burn_prob::{Support, prelude::*, vi};
use std::f64::consts::{LN_2, TAU};

/// A component of plain numbers, at the rank of the others.
fn at_rank_2<P: Expand<1>>(p: P) -> P::Expanded<2> {
    p.expand([1, 1])
}

// A component's share of a gradient is the exponential of its `log_prob`, and inherits that rounding.
conform! {
    densities "Mixture" |w: 3, m, s, mu, sigma| Mixture::new(
            Categorical::from_logits(w),
            (Normal::new(m, s), LogNormal::new(mu, sigma), at_rank_2(Logistic::new(0.0, 1.0))),
        ), [rsample moments cdf], Space::Line,
        sets: [[0.5, -0.25, 0, 2, 1, 0.5, 0.25], [-1, 1, -2, 3, 0.75, 1, 0.25]],
        extremes: [[0, -INF, -INF, 1e8, 1e-6, 0, 1], [-200, 0, 0, -1e8, 1e6, 10, 3]],
        tables: [log_prob [2, 7], log_cdf [2, 2], log_sf [2, 4], variance [5, 5]];
    counts "CountMixture" |w: 3, r, p| Mixture::new(
            Categorical::from_probs(w),
            (at_rank_2(Delta::new(0.0)), Poisson::new(r), Geometric::from_probs(p)),
        ), [moments cdf], Space::Counts,
        sets: [[0.25, 0.5, 0.25, 6, 0.25]], extremes: [[1, 0, 0, 3, 0.5], [0, 1, 1, 1e6, 1e-6]],
        tables: [log_prob [3, 6]];
}

fn weights(probs: &[f64]) -> Categorical<1> {
    Categorical::from_probs(double(probs))
}

fn double(values: &[f64]) -> Tensor<1> {
    vector(values, &Device::flex(), DType::F64)
}

fn normal_density(x: f64) -> f64 {
    (-0.5 * x * x).exp() / TAU.sqrt()
}

fn a_spike_beside_a_slab_matches_its_references(device: &Device) {
    let bounds = table::Bounds::new([3.0, 2.0], "");
    table::check(device, &main_precisions(device), "SpikeMixture.log_prob", 5, bounds, &|x| {
        let weights = Categorical::from_logits(Tensor::stack::<2>(x[..2].to_vec(), 1));
        let powers = Vec::from_iter(read(x[4].clone()).into_iter().map(f64::exp2));
        let p = Mixture::new(weights, (Delta::new(1.0), Gamma::new(&x[2], &x[3])));
        p.log_prob(vector(&powers, &x[4].device(), x[4].dtype())) + x[4].clone() * 0.0
    });
}

on_devices!(a_spike_beside_a_slab_matches_its_references);

#[test]
fn values_have_the_shape_of_the_components() {
    let device = Device::flex();
    let rows = || Categorical::from_probs(matrix(&[[1.0, 0.0], [0.25, 0.75]], &device));
    let points = (Delta::new(2.0), Delta::new(6.0));

    let shared = Mixture::new(Categorical::from_probs(single(&[0.25, 0.75], &device)), points.clone());
    assert_eq!(shared.dims(), [1]);
    assert_close(&read(shared.prob(single(&[2.0, 6.0, 7.0], &device))), &[0.25, 0.75, 0.0], 1e-6);

    let each = Mixture::new(rows(), points.clone());
    assert_eq!((each.dims(), read(each.mean())), ([2], vec![2.0, 5.0]));
    assert_close(&read(each.prob(single(&[2.0, 6.0], &device))), &[1.0, 0.75], 1e-6);

    let wide = Mixture::new(rows(), (points.0.expand([1, 3]), points.1.expand([2, 1])));
    assert_eq!((wide.dims(), read(wide.mean())), ([2, 3], vec![2.0, 2.0, 2.0, 5.0, 5.0, 5.0]));

    let events =
        Mixture::new(rows(), (points.0.expand([1, 3]).to_event(1), points.1.expand([1, 3]).to_event(1)));
    assert_eq!((events.dims(), events.log_prob(2.0).dims()), ([2, 3], [2, 1]));
    assert_close(&read(events.prob(2.0)), &[1.0, 0.25], 1e-6);
}

#[test]
fn a_component_that_cannot_give_the_value_gets_no_gradient() {
    let inputs = [double(&[0.25, 0.75]), double(&[0.5]), double(&[2.0])];
    let score = |x: f64| {
        with_gradients(&inputs, |p| {
            let components = (Gamma::new(&p[1], 1.0), Uniform::new(-3.0, &p[2]));
            Mixture::new(Categorical::from_probs(&p[0]), components).log_prob(x)
        })
        .concat()
    };
    assert_close(&score(-1.0), &[0.15f64.ln(), -1.0, 1.0 / 3.0, 0.0, -0.2], 1e-15);
    assert_same(&score(-4.0), &[-INF, 0.0, 0.0, 0.0, 0.0]);
    assert_eq!(score(3.0)[4], 0.0);
}

#[test]
fn a_weight_of_zero_hides_its_component_and_keeps_its_slope() {
    let inputs = [double(&[1.0, 0.0, 0.0]), double(&[NAN])];
    let mixture = |p: &[Tensor<1>]| {
        let components = (Exponential::new(1.0), Normal::new(&p[1], 1.0), Uniform::new(0.0, 4.0));
        Mixture::new(Categorical::from_probs(&p[0]), components)
    };
    let score = with_gradients(&inputs, |p| mixture(p).log_prob(1.0));
    assert_close(&[score[0][0], score[1][2], score[2][0]], &[-1.0, 0.25 * 1f64.exp() - 1.0, 0.0], 1e-14);
    let mean = with_gradients(&inputs, |p| mixture(p).mean());
    assert_close(&[mean[0][0], mean[1][2], mean[2][0]], &[1.0, 1.0, 0.0], 1e-14);
    let p = mixture(&inputs);
    assert_close(&[p.variance(), p.icdf(0.5), p.log_sf(3.0)].map(read).concat(), &[1.0, LN_2, -3.0], 1e-14);
    assert!(read(p.sample_with(Key::new(0), [1000])).iter().all(|x| *x > 0.0));
}

#[test]
fn a_mass_outweighs_a_density() {
    // The gamma's density at 0 is infinite.
    let p = Mixture::new(
        weights(&[0.25, 0.5, 0.25]),
        (Delta::new(0.0), Gamma::new(0.5, 1.0), Bernoulli::from_probs(0.5)),
    );
    let density = |x: f64| 0.5 * (-x).exp() / (x * TAU / 2.0).sqrt();
    assert_close(
        &read(p.prob(double(&[0.0, 0.5, 1.0, 2.0]))),
        &[0.375, density(0.5), 0.125, density(2.0)],
        1e-14,
    );
    let stretched = p.scaled(10.0).prob(double(&[0.0, 5.0, 10.0]));
    assert_close(&read(stretched), &[0.375, density(0.5) / 10.0, 0.125], 1e-14);
    assert_same(&read(p.icdf(double(&[0.0, 0.375, 0.85]))), &[0.0, 0.0, 1.0]);
    assert!(matches!(p.support(), Support::GreaterThan(_) | Support::Positive));

    // A point that has no mass is no atom.
    let never = Mixture::new(weights(&[0.5, 0.5]), (Bernoulli::from_probs(0.0), Normal::new(0.0, 1.0)));
    assert_close(&read(never.prob(double(&[0.0, 1.0]))), &[0.5, 0.5 * normal_density(1.0)], 1e-14);
    assert_close(&read(never.scaled(2.0).prob(2.0)), &[0.25 * normal_density(1.0)], 1e-14);
    let unweighted = Mixture::new(weights(&[0.0, 1.0]), (Delta::new(0.0), Normal::new(0.0, 1.0)));
    assert_close(&read(unweighted.prob(0.0)), &[normal_density(0.0)], 1e-14);
}

#[test]
fn a_spike_of_vectors_claims_only_its_whole_event() {
    let components = (Delta::new(0.0).expand([2]).to_event(1), Normal::new(0.0, 1.0).expand([2]).to_event(1));
    let p = Mixture::new(weights(&[0.25, 0.75]), components);
    let values = double(&[0.0, 0.0, 0.0, 1.0]).reshape([2, 2]);
    assert_close(&read(p.prob(values)), &[0.25, 0.75 * normal_density(0.0) * normal_density(1.0)], 1e-14);

    let draws = read(p.sample_with(Key::new(0), [4000, 2]));
    assert!(draws.chunks(2).all(|pair| (pair[0] == 0.0) == (pair[1] == 0.0)));
    assert_within(&[mean(&Vec::from_iter(draws.iter().map(|x| f64::from(*x == 0.0))))], &[0.25], 0.03);
}

#[test]
fn a_draw_that_rounds_onto_an_atom_is_not_that_atom() {
    let even = Categorical::from_probs(single(&[0.5, 0.5], &Device::flex()));
    let narrow = Normal::new(1e8, 0.01);
    let p = Mixture::new(even, (Delta::new(1e8), narrow.clone()));
    let (draws, log_prob) = p.rsample_and_log_prob_with(Key::new(0), [2000]);
    assert_same(&read(draws.value()), &[1e8; 2000]);
    let (log_prob, densities) = (read(log_prob), read(narrow.log_prob(&draws)));
    let is_atom = Vec::from_iter(log_prob.iter().map(|ln| f64::from(is_close(*ln, -LN_2, 1e-6))));
    assert_within(&[mean(&is_atom)], &[0.5], 0.04);
    for i in (0..2000).filter(|i| is_atom[*i] == 0.0) {
        assert_within(&[log_prob[i]], &[densities[i] - LN_2], 1e-5);
    }
}

#[test]
fn a_matrix_that_is_nearly_singular_keeps_its_factor() {
    let (device, even) = (Device::flex(), Categorical::from_probs(single(&[0.5, 0.5], &Device::flex())));
    let [thin, round] = [1.01, 5.0].map(|df| Wishart::from_covariance(df, Tensor::<2>::eye(2, &device)));
    let p = Mixture::new(even, (round, thin));
    let draws = p.sample_unrounded(Key::new(0), [200, 2, 2]);
    assert!(read(p.log_prob(draws.clone())).iter().all(|ln| ln.is_finite()));
    // No determinant of floats is small enough for such a density.
    assert!(greatest(&read(p.log_prob(draws))) > 200.0);
}

#[test]
fn draws_beside_an_atom_have_unbiased_gradients() {
    const DRAWS: usize = 100_000;
    let inputs = [double(&[0.4, 0.6]), double(&[0.5]), double(&[-0.25])];
    let mixture = |p: &[Tensor<1>]| {
        Mixture::new(Categorical::from_probs(&p[0]), (Delta::new(&p[1]), Normal::new(&p[2], 1.0)))
    };
    let found = with_gradients(&inputs, |p| mixture(p).rsample_with(Key::new(0), [DRAWS]).mean());
    assert_within(&found.concat(), &with_gradients(&inputs, |p| mixture(p).mean()).concat(), 0.01);
}

#[test]
fn a_gap_leaves_a_draw_no_gradient_in_the_weights() {
    let slopes = |probs: [f64; 3], start: f64| {
        with_gradients(&[double(&probs), double(&[start])], |p| {
            let components =
                (Uniform::new(0.0, 1.0), Exponential::new(1.0).shifted(&p[1]), Uniform::new(0.5, 2.5));
            Mixture::new(Categorical::from_probs(&p[0]), components)
                .rsample_with(Key::new(0), [20_000])
                .mean()
        })
    };
    for (probs, start, has_gap) in
        [([0.25, 0.5, 0.25], 2.0, false), ([0.25, 0.5, 0.25], 3.0, true), ([0.5, 0.5, 0.0], 2.0, true)]
    {
        let found = slopes(probs, start);
        assert_eq!(found[1][0].is_nan(), has_gap, "{probs:?} {start}: {found:?}");
        assert_within(&found[2], &[0.5], 0.02);
    }
}

#[test]
fn plain_numbers_take_the_dtype_of_the_weights() {
    let device = Device::flex();
    for dtype in [DType::F16, DType::BF16, DType::F32, DType::F64] {
        let weights = Categorical::from_probs(vector(&[0.5, 0.25, 0.25], &device, dtype));
        let slab = Exponential::new(vector(&[1.0], &device, dtype));
        let p = Mixture::new(weights, (Delta::new(0.1), slab, Uniform::new(0.0, 4.0).scaled(0.5)));
        let (draws, log_prob) = p.rsample_and_log_prob_with(Key::new(0), [1000]);
        let results = [p.mean(), p.prob(0.1), p.sf(2.0), p.icdf(0.5), p.prob(1.0)];
        assert!(results.iter().chain([&log_prob, &draws.value(), &p.variance()]).all(|x| x.dtype() == dtype));
        let expected = [0.55, 0.5, 0.25 * (-2f64).exp(), 0.1, 0.25 * (-1f64).exp() + 0.125];
        assert_close(&results.map(read).concat(), &expected, 4.0 * epsilon(dtype));
        let atoms = read(log_prob).into_iter().map(|ln| f64::from(is_close(ln, -LN_2, epsilon(dtype))));
        assert_within(&[mean(&Vec::from_iter(atoms))], &[0.5], 0.05);
    }
}

#[test]
fn masks_hold_inside_and_outside() {
    let kept = Tensor::<1, Bool>::from_bool([true, false], &Device::flex());
    let (values, expected) = (double(&[1.0, NAN]), (0.5 * normal_density(1.0)).ln());
    let inputs = [double(&[0.5, 0.5]), double(&[0.0])];
    let outside = with_gradients(&inputs, |p| {
        let mixture =
            Mixture::new(Categorical::from_probs(&p[0]), (Delta::new(0.0), Normal::new(&p[1], 1.0)));
        Masked::new(mixture, &kept).to_event(1).log_prob(&values)
    });
    assert_close(&outside.concat(), &[expected, -1.0, 1.0, 1.0], 1e-14);
    let inside = with_gradients(&inputs, |p| {
        let components = (Masked::new(Delta::new(0.0), &kept), Masked::new(Normal::new(&p[1], 1.0), &kept));
        Mixture::new(Categorical::from_probs(&p[0]), components).log_prob(&values)
    });
    assert_close(&inside.concat(), &[expected, 0.0, -1.0, 1.0, 1.0], 1e-14);
    let disputed =
        Mixture::new(weights(&[0.5, 0.5]), (Delta::new(0.0), Masked::new(Normal::new(0.0, 1.0), &kept)));
    assert_close(&read(disputed.log_prob(1.0)), &[expected, NAN], 1e-14);
}

#[test]
fn classes_and_mixtures_are_components() {
    let ratings = OrderedLogistic::new(double(&[0.0]), double(&[0.0]));
    let p = Mixture::new(weights(&[0.5, 0.5]), (weights(&[0.0, 0.0, 1.0]), ratings));
    assert_close(
        &read(p.prob(Tensor::<1, Int>::arange(0..4, &Device::flex()))),
        &[0.25, 0.25, 0.5, 0.0],
        1e-14,
    );
    assert_within(&[mean(&read(p.sample_with(Key::new(0), [4000]).float()))], &[1.25], 0.05);

    let pair = MixtureSameFamily::new(weights(&[0.5, 0.5]), Delta::new(double(&[1.0, 3.0])));
    let inner = Mixture::new(weights(&[0.5, 0.5]), (pair, Normal::new(0.0, 1.0)));
    let (delta, unit) = (Delta::new(3.0), Normal::new(0.0, 1.0));
    let six = Mixture::new(
        weights(&[4.0, 1.0, 1.0, 1.0, 0.5, 0.5]),
        (inner, delta.clone(), delta, unit.clone(), unit.clone(), unit),
    );
    assert_close(
        &read(six.prob(double(&[1.0, 3.0, 2.0]).reshape([3, 1]))),
        &[0.125, 0.375, 0.5 * normal_density(2.0)],
        1e-14,
    );
    assert_close(&read(six.mean()), &[1.25], 1e-14);
}

#[test]
fn a_censored_component_shares_its_atom() {
    let clipped = Censored::new(Normal::new(0.0, 1.0), 0.0, INF);
    let p = Mixture::new(
        weights(&[0.5, 0.25, 0.25]),
        (clipped, Delta::new(0.0), Truncated::new(Exponential::new(1.0), 1.0, INF)),
    );
    assert_close(&read(p.prob(double(&[0.0, 1.0]))), &[0.5, 0.5 * normal_density(1.0) + 0.25], 1e-14);
    assert_same(&read(p.icdf(0.4)), &[0.0]);
    let zeros = read(p.rsample_with(Key::new(0), [4000])).into_iter().map(|x| f64::from(x == 0.0));
    assert_within(&[mean(&Vec::from_iter(zeros))], &[0.5], 0.03);
}

#[test]
fn it_serves_as_a_prior_and_as_a_likelihood() {
    let device = Device::flex();
    let claims = single(&[[0.0; 10], [2.0; 10], [4.0; 10], [6.0; 10]].concat(), &device);
    let model = |t: &mut vi::Trace| {
        let even = Categorical::from_probs(single(&[0.5, 0.5], &device));
        let prior = Mixture::new(even, (Gamma::new(1.0, 1.0), Exponential::new(1.0)));
        let rate = t.latent("rate", &prior, [t.particles(), 1]);
        let shares = t.latent("shares", &Dirichlet::new(single(&[1.0, 1.0], &device)), [t.particles(), 2]);
        let components = (at_rank_2(Delta::new(0.0)), Exponential::new(rate));
        t.observe(
            &Mixture::new(Categorical::from_probs(shares), components),
            claims.clone().unsqueeze::<2>(),
        );
    };
    let fit = vi::fit(model, vi::AutoNormal::new(model, &device), &vi::FitConfig::new()).unwrap();
    let summary = vi::posterior(model, &fit.guide, Key::new(1), 2000).summary();
    let means = Vec::from_iter(summary.rows().iter().map(|row| row.mean));
    // Both parts of the prior are the unit exponential, so the posteriors are a gamma and a beta.
    assert_close(&means, &[31.0 / 121.0, 11.0 / 42.0, 31.0 / 42.0], 0.05);
}

#[test]
fn the_support_spans_those_of_the_components() {
    let even = || Categorical::from_probs(single(&[0.5, 0.5], &Device::flex()));
    let supports = [
        Mixture::new(even(), (Gamma::new(2.0, 1.0), LogNormal::new(0.0, 1.0))).support(),
        Mixture::new(even(), (Uniform::new(-1.0, 0.5), Beta::new(2.0, 2.0))).support(),
        Mixture::new(even(), (Delta::new(-2.0), Binomial::from_probs(5, 0.5))).support(),
        Mixture::new(even(), (Poisson::new(2.0).scaled(-0.5), Beta::new(2.0, 2.0))).support(),
    ];
    assert_eq!(
        format!("{supports:?}"),
        "[Positive, Interval(-1.0, 1.0), Integers(-2.0, 5.0), LessThan(1.0)]"
    );
    let counts = Mixture::new(weights(&[0.5, 0.5]), (Delta::new(0.0), Poisson::new(2.0)));
    assert!(matches!(counts.support(), Support::Integers(..)));
}

#[test]
fn bad_mixtures_are_named() {
    let unit = |size: usize| Normal::new(0.0, 1.0).expand([size]);
    let even = || weights(&[0.5, 0.5]);
    assert_panics("Mixture::new: `weights` has 2 classes, but there are 3 `components`", || {
        Mixture::new(even(), (unit(1), unit(1), unit(1)))
    });
    assert_panics(
        "`components.1` has shape [3], which does not broadcast with the shape [2] of `components.0`",
        || Mixture::new(even(), (unit(2), unit(3))),
    );
    assert_panics("`components.0` have rank 0, but those of `components.1` have rank 1", || {
        Mixture::new(even(), (unit(2), unit(2).to_event(1)))
    });
    assert_panics("`weights` has shape [3, 4, 2], but `components` have only the batch shape [4]", || {
        Mixture::new(even().expand([3, 4, 1]), (unit(4), unit(4)))
    });
    assert_panics("a density on Simplex cannot be added to one on Real", || {
        Mixture::new(even(), (Dirichlet::new(double(&[1.0, 2.0])), unit(2).to_event(1)))
    });
    assert_panics("Mixture::sample: a draw has shape [2], which does not broadcast to [3]", || {
        Mixture::new(even(), (unit(2), unit(1))).sample_with(Key::new(0), [3])
    });
}
