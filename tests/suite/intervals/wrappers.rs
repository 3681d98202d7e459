//! What is particular to each wrapper.

use super::*;
use burn_prob::{Support, formula::Operand, vi};
use std::f64::consts::LN_2;

#[test]
fn a_truncated_normal_is_the_family_of_that_name() {
    let sets = [[0.5, 2.0, -1.0, 3.0], [0.0, 1.0, 30.0, INF], [0.0, 1.0, -INF, -45.0], [1.0, 3.0, 0.0, 1e-6]];
    let inputs = columns(&sets, 4, &Device::flex(), DType::F64);
    let draws = with_gradients(&inputs, |x| {
        Truncated::new(Normal::new(&x[0], &x[1]), &x[2], &x[3]).rsample_with(Key::new(3), [4])
    });
    let expected = with_gradients(&inputs, |x| {
        TruncatedNormal::new(&x[0], &x[1], &x[2], &x[3]).rsample_with(Key::new(3), [4])
    });
    assert_close(&draws[0], &expected[0], 1e-13);
    assert_within(&draws[1..].concat(), &expected[1..].concat(), 1e-9);
}

/// Most draws of this gamma are below the least `f32`. Cut at 1, ln X is an exponential of rate 0.001, nearly.
#[test]
fn truncated_draws_that_underflow_keep_their_place() {
    let shape = tracked(numbers(&[1e-3], DType::F32));
    let q = Truncated::new(Gamma::new(&shape, 1.0), 0, 1);
    let (draws, log_q) = q.rsample_and_log_prob_with(Key::new(0), [4000]);
    assert_close(&read(q.log_prob(&draws)), &read(log_q.clone()), 1e-6);
    let mean = log_q.mean();
    assert_close(&read(mean.clone()), &[999.0 + 1e-3f64.ln()], 0.05);
    assert_close(&read(shape.grad(&mean.backward()).expect("a gradient")), &[-1e6], 0.05);
}

#[test]
fn a_window_with_no_mass_is_invalid() {
    for (low, high) in [(-2.0, -1.0), (1.0, 1.0), (1e7, INF)] {
        let cut = Truncated::new(Exponential::new(1.0), low, high);
        assert!(
            [cut.log_prob(low), cut.sample(), cut.cdf(low), cut.median()]
                .into_iter()
                .all(|x| read(x)[0].is_nan())
        );
        assert!(cut.validate().expect_err("it has no mass").to_string().contains("some mass"));
    }
    assert_panics("`high` must be at least `low`", || Truncated::new(Normal::new(0.0, 1.0), 2, 1));
    assert_close(&read(Truncated::new(Poisson::new(2.0), 3, 3).prob(3)), &[1.0], 1e-6);
}

/// Days are whole numbers that tie, and the rows are padded.
#[test]
fn censored_times_may_be_integers_and_padded() {
    let device = Device::flex().autodiff();
    let rate = Tensor::<1>::from_floats([0.5], &device).require_grad();
    let days = Tensor::<1, Int>::from_ints([4, 4, 0, 0, -1], &device);
    let censored = Tensor::<1, Bool>::from_bool([true, false, true, false, true], &device);
    let kept = days.clone().greater_equal_elem(0);
    let padded = days.clone().float().mask_fill(kept.clone().bool_not(), NAN);
    let life = Exponential::new(&rate);
    let of_integers =
        Masked::new(Censored::right(life.clone(), &days, &censored), &kept).log_prob(days.float());
    let of_floats = Masked::new(Censored::right(life, &padded, &censored), &kept).log_prob(&padded);
    for log_prob in [of_integers, of_floats] {
        assert_close(&read(log_prob.clone()), &[-2.0, -2.0 - LN_2, 0.0, -LN_2, 0.0], 1e-6);
        assert_close(&read(rate.grad(&log_prob.sum().backward()).expect("a gradient")), &[-4.0], 1e-6);
    }
    let below = Censored::left(Exponential::new(1.0), numbers(&[LN_2], DType::F64), 1);
    assert_close(&read(below.prob(below.low())), &[0.5], 1e-15);
}

/// A bound at which nothing is censored leaves the density there.
#[test]
fn a_censored_bound_has_a_mass_or_a_density() {
    let capped = Censored::new(Exponential::new(2.0), 0, 1);
    let at = numbers(&[-0.5, 0.0, 0.5, 1.0, 1.5], DType::F32);
    assert_close(&read(capped.log_prob(&at)), &[-INF, LN_2, LN_2 - 1.0, -2.0, -INF], 1e-6);
    assert_close(&read(capped.scaled(4).log_prob(at * 4)), &[-INF, -LN_2, -LN_2 - 1.0, -2.0, -INF], 1e-6);
}

#[test]
fn censored_draws_have_the_gradient_of_their_mean() {
    let [loc, low] = [0.0, 0.0].map(|x| tracked(numbers(&[x], DType::F32)));
    let draws = Censored::new(Normal::new(&loc, 1.0), &low, INF).rsample_with(Key::new(0), [10_000]);
    let gradients = draws.mean().backward();
    assert_within(&[loc, low].map(|x| read(x.grad(&gradients).expect("a gradient"))[0]), &[0.5; 2], 0.02);
}

#[test]
fn pixels_are_levels_however_they_were_scaled() {
    let bytes = Vec::from_iter((0..256).map(f64::from));
    let of_bytes =
        Discretized::new(Logistic::new(191.25, 2.55), 0, 255).log_prob(numbers(&bytes, DType::F64));
    for (dtype, tolerance) in [(DType::F64, 1e-13), (DType::F32, 2e-5), (DType::BF16, epsilon(DType::BF16))] {
        let model = Discretized::with_levels(Logistic::new(numbers(&[0.5], dtype), 0.02), -1, 1, 256);
        let written = Vec::from_iter(bytes.iter().map(|byte| ((byte / 127.5 - 1.0) * 1e4).round() / 1e4));
        assert_close(&read(model.log_prob(numbers(&written, dtype))), &read(of_bytes.clone()), tolerance);
    }
    let model = Discretized::with_levels(Logistic::new(0.5, 0.02), -1, 1, 256);
    assert_identical(
        &read(model.log_prob(numbers(&[0.0, 1.01, -3.0, NAN], DType::F32))),
        &[-INF, -INF, -INF, NAN],
    );
    assert_panics("`levels` must be from 2", || Discretized::with_levels(Normal::new(0.0, 1.0), 0, 1, 1));
}

#[test]
fn a_folded_mass_at_zero_counts_once() {
    let steps = Folded::new(Binomial::from_probs(4, 0.5).shifted(-2));
    assert_close(
        &read(steps.prob(numbers(&[-1.0, 0.0, 1.0, 2.0], DType::F64))),
        &[0.0, 0.375, 0.5, 0.125],
        1e-14,
    );
    let capped = Folded::new(Censored::new(Laplace::new(0.0, 1.0), -1, 5));
    assert_close(&read(capped.log_prob(1.0)), &[-1.0 - LN_2], 1e-6);
    assert!(matches!(Folded::new(StudentT::new(3.0, 0.0, 1.0)).support(), Support::Positive));
}

/// With no data, the posterior is the prior.
#[test]
fn truncated_and_folded_priors_are_latents() {
    let (half_t, cut) =
        (Folded::new(StudentT::new(30.0, 0.0, 2000.0)), Truncated::new(Cauchy::new(0.0, 1.0), 2, 5));
    let model = |t: &mut vi::Trace| {
        t.latent("scale", &half_t, [t.particles(), 1]);
        t.latent("cut", &cut, [t.particles(), 1]);
    };
    let summary = vi::infer(model, &Device::flex()).expect("the fit succeeds").summary();
    let medians = Vec::from_iter(summary.rows().iter().map(|row| row.quantiles[1]));
    assert_close(&medians, &[read(half_t.median())[0], read(cut.median())[0]], 0.2);
}

#[test]
fn nested_wrappers_expand() {
    let rate = tracked(numbers(&[2.0], DType::F64));
    let nested = Discretized::new(
        Censored::new(Truncated::new(Folded::new(Laplace::new(0.0, &rate)), 1, 9), 0, 6),
        0,
        9,
    );
    let expanded = nested.scaled(2).expand([50, 3]);
    let draws = read(expanded.sample_with(Key::new(0), expanded.dims()));
    assert!(draws.len() == 150 && draws.contains(&2.0) && draws.contains(&12.0), "{draws:?}");
    let slope = |total: Tensor<1>| read(rate.grad(&total.backward()).expect("a gradient"));
    assert_close(&slope(expanded.log_prob(12).mean()), &slope(nested.log_prob(6)), 1e-13);
}

/// The logarithm of this tail is below −10⁹ where the search starts.
#[test]
fn a_folded_quantile_is_found_in_a_steep_tail() {
    let base = InverseGaussian::new(2.0, 3.0);
    assert_close(&read(Folded::new(base.clone()).icdf(1e-10)), &read(base.icdf(1e-10)), 1e-6);
}

#[test]
fn a_value_that_cannot_be_censored_has_no_mass() {
    assert_identical(&read(Censored::left(Weibull::new(1.0, 0.5), 0, 1).log_prob(0)), &[-INF]);
    assert_identical(&read(Censored::right(Uniform::new(0.0, 2.0), 2, 1).log_prob(2)), &[-INF]);
}

/// Floats are 128 apart there. KL is ln(100/s) + s²/20000 − 1/2.
#[test]
fn truncated_draws_are_narrower_than_their_floats() {
    for s in [50.0, 2.0] {
        let scale = tracked(numbers(&[s], DType::F32));
        let p = Truncated::new(Normal::new(1.7e9, &scale), 0, INF);
        let kl = burn_prob::kl_monte_carlo(&p, &Normal::new(1.7e9, 100.0), Key::new(0), 10_000);
        assert_within(&read(kl.clone()), &[(100.0 / s).ln() + s * s / 2e4 - 0.5], 0.025);
        assert_close(&read(scale.grad(&kl.backward()).expect("a gradient")), &[s / 1e4 - 1.0 / s], 0.02);
    }
}

/// The expected slopes are differences of the estimate in `f64`, from the same key.
#[test]
fn an_estimated_divergence_has_its_gradient_where_a_density_jumps() {
    let weights = Categorical::from_probs(numbers(&[0.5, 0.5], DType::F64));
    let kl: [&dyn Fn(&Tensor<1>) -> Tensor<1>; 2] = [
        &|m| {
            let p = Mixture::new(weights.clone(), (Exponential::new(1.0), Normal::new(m, 1.0)));
            burn_prob::kl_monte_carlo(&p, &Normal::new(0.0, 2.0), Key::new(0), 50_000)
        },
        &|m| {
            let [p, q] =
                [m.clone(), m.ones_like() * 2].map(|loc| Censored::new(Normal::new(loc, 1.0), 1, INF));
            burn_prob::kl_monte_carlo(&p, &q, Key::new(0), 50_000)
        },
    ];
    for kl in kl {
        let [below, above] = [0.9, 1.1].map(|m| read(kl(&numbers(&[m], DType::F64)))[0]);
        let slope = with_gradients(&[numbers(&[1.0], DType::F64)], |m| kl(&m[0])).remove(1);
        assert_within(&slope, &[(above - below) / 0.2], 0.03);
    }
}

#[test]
fn coarse_floats_lose_no_level() {
    let middle = Folded::new(Discretized::with_levels(Normal::new(0.0, 1.0), -1, 1, 21));
    let levels = middle.enumerate_support::<2>().expect("they are few");
    let mut distinct = read(levels);
    distinct.dedup_by(|a, b| (*a - *b).abs() < 1e-3);
    assert_close(&read(middle.prob(numbers(&distinct, DType::F32)).sum()), &[1.0], 1e-6);

    let [far, near] =
        [1e7, 0.0].map(|loc| read(Discretized::new(Normal::new(loc, 20.0), -INF, INF).prob(loc + 1.0)));
    assert_close(&far, &near, 2e-4);
    let [far, near] =
        [1e7, 0.0].map(|loc| read(Discretized::new(Logistic::new(loc, 2.0), -INF, INF).prob(loc + 1.0)));
    assert_close(&far, &near, 1e-6);

    let counts = Tensor::<1, Int>::from_ints([129, 299, 300, 301], &Device::flex());
    let of = |dtype: DType| {
        let claims = Discretized::new(Tweedie::new(numbers(&[200.0], dtype), 1.0, 1.5), 0, INF);
        let capped = Censored::new(Poisson::new(numbers(&[256.0], dtype)), 0, 300);
        [read(claims.log_prob(Operand::from(&counts))), read(capped.log_prob(Operand::from(&counts)))]
            .concat()
    };
    assert_close(&of(DType::BF16), &of(DType::F64), epsilon(DType::BF16));
}

#[test]
fn plain_components_draw_inside_their_supports_in_half_precision() {
    let weights = Categorical::from_probs(numbers(&[0.5, 0.5], DType::F16));
    let mixture = Mixture::new(weights, (Beta::new(0.5, 0.5), Beta::new(2.0, 2.0)));
    assert!(read(mixture.log_prob(mixture.sample_with(Key::new(0), [2000]))).iter().all(|x| x.is_finite()));
}

/// Its tensors say that it has no end, so a latent's place is no logarithm.
#[test]
fn a_prior_with_infinite_ends_is_fitted_in_raw_units() {
    let [low, high] = [-INF, INF].map(|end| numbers(&[end], DType::F32));
    let prior = Truncated::new(Normal::new(1e6, 1e5), low, high);
    let model = |t: &mut vi::Trace| drop(t.latent("x", &prior, [t.particles(), 1]));
    let summary = vi::infer(model, &Device::flex()).expect("the fit succeeds").summary();
    assert_close(&[summary.rows()[0].mean, summary.rows()[0].sd], &[1e6, 1e5], 0.05);
}
