//! Estimates from draws that round, against closed forms.

use super::*;
use burn_prob::{
    Support,
    divergence::*,
    formula::Value,
    transform::{Exp, Sigmoid, Tanh},
    vi,
};

const MANY: usize = 20_000;

/// Each of the value and the gradients, one for each draw, has its mean within four standard errors of the exact one.
#[track_caller]
fn assert_unbiased(found: &[Vec<f64>], exact: &[Vec<f64>]) {
    for (part, (found, exact)) in found.iter().zip(exact).enumerate() {
        let (centre, error) = (mean(found), standard_error(found));
        let is_near = (centre - exact[0]).abs() <= 4.0 * error + 1e-5 * exact[0].abs();
        assert!(
            is_near && error < 0.05 * exact[0].abs().max(1.0),
            "part {part} is {centre} ± {error}, not {}",
            exact[0]
        );
    }
}

/// Both `kl_monte_carlo` and the usual ELBO.
#[track_caller]
fn check<P: Reparameterized<3>, Q: Distribution<3, Kind = Float>>(
    values: &[f64],
    pair: impl Fn(Parameters) -> (P, Q),
    exact: impl Fn(Parameters) -> Tensor<3>,
) {
    let exact = with_gradients(&parameters(values, 1, DType::F64), exact);
    let inputs = parameters(values, MANY, DType::F32);
    assert_unbiased(
        &with_gradients(&inputs, |x| kl_monte_carlo(&pair(x).0, &pair(x).1, Key::new(1), 1)),
        &exact,
    );
    let usual = |x: Parameters| {
        let (z, log_q) = draw(&pair(x).0);
        log_q - pair(x).1.log_prob(&z)
    };
    assert_unbiased(&with_gradients(&inputs, usual), &exact);
}

#[track_caller]
fn check_closed<P: Reparameterized<3> + Kl<Q, 3>, Q: Distribution<3, Kind = Float>>(
    values: &[f64],
    pair: impl Fn(Parameters) -> (P, Q),
) {
    check(values, &pair, |x| kl_divergence(&pair(x).0, &pair(x).1));
}

fn gammas(x: Parameters) -> (Gamma<3>, Gamma<3>) {
    (Gamma::new(&x[0], &x[1]), Gamma::new(&x[2], &x[3]))
}

fn betas(x: Parameters) -> (Beta<3>, Beta<3>) {
    (Beta::new(&x[0], &x[1]), Beta::new(&x[2], &x[3]))
}

fn normals(x: Parameters) -> (Normal<3>, Normal<3>) {
    (Normal::new(&x[0], &x[1]), Normal::new(&x[2], &x[3]))
}

#[test]
fn sparse_families_give_their_divergence() {
    check_closed(&[0.01, 1.0, 1.0, 1.0], gammas);
    check_closed(&[0.01, 2.0, 0.05, 1.0], gammas);
    check_closed(&[1.0, 0.1, 1.0, 1.0], betas);
    check_closed(&[0.02, 1.0], |x| (Gamma::new(&x[0], 1.0), Exponential::new(&x[1])));
    check_closed(&[0.02, 0.5], |x| {
        let row = |x| times(x, &[1.0, 2.0, 0.5], [1, 1, 3]);
        (Dirichlet::new(row(&x[0])), Dirichlet::new(row(&x[1])))
    });
    check_closed(&[1.7e9, 10.0, 1.7e9, 20.0], normals);
    check_closed(&[1e-6, 2e-6], |x| (LogNormal::new(20.0, &x[0]), LogNormal::new(20.0, &x[1])));
    check_closed(&[1e8, 5e7], |x| (Pareto::new(1.0, &x[0]), Pareto::new(1.0, &x[1])));
    check_closed(&[1.05, 3.0], |x| {
        let scale = times(&x[0].ones_like(), &[1.0, 0.0, 0.5, 2.0], [1, 2, 2]);
        (Wishart::from_scale_tril(&x[0], &scale), Wishart::from_scale_tril(&x[1], &scale))
    });
}

/// A bijection leaves a divergence as it is.
#[test]
fn transformed_families_give_the_divergence_of_their_bases() {
    let of_normals = |x: Parameters| kl_divergence(&normals(x).0, &normals(x).1);
    let values = [5.0, 100.0, 0.0, 30.0];
    check(&values, |x| (TanhNormal::new(&x[0], &x[1]), normals(x).1.transformed(Tanh)), of_normals);
    check(&values, |x| (normals(x).0.transformed(Exp), LogNormal::new(&x[2], &x[3])), of_normals);
    check(&values, |x| (normals(x).0.transformed(Sigmoid), normals(x).1.transformed(Sigmoid)), of_normals);
    let stretched =
        |x: Parameters| (betas(x).0.scaled(0.3).shifted(5.0), betas(x).1.scaled(0.3).shifted(5.0));
    check(&[0.02, 0.05, 1.0, 0.5], stretched, |x| kl_divergence(&betas(x).0, &betas(x).1));
    let rescaled = |x: Parameters| (Gamma::new(&x[0], 1.0).scaled(1.0 / x[1].clone()), gammas(x).1);
    check(&[0.01, 2.0, 0.5, 1.0], rescaled, |x| kl_divergence(&gammas(x).0, &gammas(x).1));
}

#[test]
fn ends_that_differ_by_a_rounding_are_one() {
    let (beta, flex) = (Beta::new(1.0, 0.05), Device::flex());
    let guide = Normal::new(20.0, 10.0).to_device(&flex);
    let plain = read(kl_monte_carlo(&guide.transformed(Sigmoid), &beta, Key::new(0), 1000));
    for (scale, shift) in [(0.3, 0.1), (0.7, 0.2), (9.9, 0.1), (0.3, 5.0)] {
        let prior = beta.scaled(scale).shifted(shift);
        let onto = burn_prob::transform::biject_to(prior.support()).unwrap();
        assert_close(
            &read(kl_monte_carlo(&guide.transformed(onto), &prior, Key::new(0), 1000)),
            &plain,
            1e-4,
        );
    }
    assert!(
        read(kl_monte_carlo(&beta.scaled(0.1).scaled(3.0), &beta.scaled(0.3), Key::new(0), 1000))[0].abs()
            < 1e-4
    );
}

/// Between two standard logistics d apart, it is d coth(d/2) − 2 at any temperature.
#[test]
fn a_cold_relaxation_gives_the_divergence_of_its_logits() {
    let pair = |x: Parameters| {
        (RelaxedBernoulli::from_logits(0.1, &x[0]), RelaxedBernoulli::from_logits(0.1, 0.0).expand([1, 1, 1]))
    };
    check(&[2.0], pair, |x| x[0].clone() / (x[0].clone() / 2.0).tanh() - 2.0);
}

/// A family of the user's, which reads only the rounded value.
#[derive(Clone, Debug)]
struct Own<P>(P);

impl<P: Distribution<3, Kind = Float>> Distribution<3> for Own<P> {
    type Kind = Float;
    fn dims(&self) -> [usize; 3] {
        self.0.dims()
    }
    fn device(&self) -> Device {
        self.0.device()
    }
    fn support(&self) -> Support<3> {
        self.0.support()
    }
    fn log_prob<const E: usize>(&self, value: impl Value<3, E>) -> Tensor<E> {
        self.0.log_prob(value.into_operand().into_tensor(&self.device()))
    }
    fn sample_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> Tensor<E> {
        self.0.sample_with(key, shape)
    }
    fn detach(&self) -> Self {
        Self(self.0.detach())
    }
    fn to_device(&self, device: &Device) -> Self {
        Self(self.0.to_device(device))
    }
}

#[test]
fn a_family_that_reads_only_floats_is_extrapolated() {
    fn check<P: Reparameterized<3> + Kl<P, 3>>(values: &[f64], pair: impl Fn(Parameters) -> (P, P)) {
        let estimate = |x: Parameters| kl_monte_carlo(&pair(x).0, &Own(pair(x).1), Key::new(1), 1);
        let exact =
            with_gradients(&parameters(values, 1, DType::F64), |x| kl_divergence(&pair(x).0, &pair(x).1));
        assert_unbiased(&with_gradients(&parameters(values, MANY, DType::F32), estimate), &exact);
    }
    check(&[0.01, 1.0, 1.0, 1.0], gammas);
    check(&[0.01, 2.0, 0.05, 1.0], gammas);
    check(&[0.02, 0.1, 2.0, 0.5], betas);
    let p = gammas(&parameters(&[0.01; 4], 1, DType::F32)).0;
    assert!(read(kl_monte_carlo(&p, &Own(p.clone()), Key::new(1), 1000))[0].abs() < 1e-5);
}

/// A draw of the continuous part is no atom, however near it is to one.
#[test]
fn draws_beside_an_atom_keep_their_density() {
    let rain = |a: f64| {
        ZeroInflated::from_probs(Gamma::new(a, 1.0), 0.25).to_device(&Device::flex()).shifted(0.7).scaled(0.1)
    };
    let Estimate { value, standard_error, .. } =
        kl_monte_carlo_scored(&rain(0.01), &rain(1.0), Key::new(0), MANY, MonteCarloOptions::new());
    assert!((read(value)[0] - 0.75 * 94.96).abs() < 4.0 * read(standard_error)[0]);
    // Every draw rounds onto the atom, and has 0.7 of its own density there.
    let spiked = ZeroInflated::from_probs(Normal::new(0.0, 1.0), 0.3).shifted(1e8);
    assert_close(
        &read(kl_monte_carlo(&Normal::new(1e8, 1.0), &spiked, Key::new(0), 1000)),
        &[-0.7f64.ln()],
        1e-5,
    );
}

#[test]
fn a_sparse_distribution_does_not_diverge_from_itself() {
    let p = Dirichlet::new(0.02).to_device(&Device::flex()).expand([10]);
    assert_eq!(read(kl_monte_carlo(&p, &p, Key::new(0), 1000)), [0.0]);
    assert_eq!(read(js_monte_carlo(&p, &p, Key::new(0), 1000).value), [0.0]);
    let (z, log_q) = p.rsample_and_log_prob_with(Key::new(0), [1000, 10]);
    assert!(mean(&read(log_q - p.log_prob(&z))).abs() < 1e-4);
}

/// E ln x is ψ(a), and its derivative is ψ′(a). At 0.01 they are −100.5609 and 10001.62, by mpmath.
#[test]
fn the_logarithm_of_a_draw_has_its_mean_and_gradient() {
    let found =
        with_gradients(&parameters(&[0.01], MANY, DType::F32), |x| draw(&Gamma::new(&x[0], 1.0)).0.ln());
    assert_unbiased(&found, &[vec![-100.5609], vec![10001.62]]);
    // Beside 1 it keeps its digits: −ln x is exponential with this rate.
    let near_one = with_gradients(&parameters(&[1e10], MANY, DType::F32), |x| {
        draw(&Beta::new(&x[0], 1.0)).0.ln() * 1e10
    });
    assert_unbiased(&near_one[..1], &[vec![-1.0]]);
}

#[test]
fn wrappers_hand_a_draw_on() {
    let exact = |x: Parameters| kl_divergence(&gammas(x).0, &gammas(x).1);
    let values = [0.01, 1.0, 1.0, 1.0];
    let kept = Tensor::<3, Bool>::from_data([[[true]]], &Device::flex());
    check(
        &values,
        |x| (Masked::new(gammas(x).0, &kept).to_event(1), Masked::new(gammas(x).1, &kept).to_event(1)),
        exact,
    );
    // Two equal components are one.
    let twice = |a: &Tensor<3>, rate: &Tensor<3>| {
        MixtureSameFamily::new(
            Categorical::from_probs(single(&[0.3, 0.7], &a.device())),
            Gamma::new(times(a, &[1.0, 1.0], [1, 1, 2]), rate),
        )
    };
    check(&values, |x| (twice(&x[0], &x[1]), twice(&x[2], &x[3])), exact);

    let inputs = parameters(&values, MANY, DType::F32);
    let scored = |x: Parameters| {
        let [p, q] = <[_; 2]>::from(gammas(x)).map(|base| ZeroInflated::from_probs(base, 0.25));
        kl_monte_carlo_scored(&p, &q, Key::new(0), 4, MonteCarloOptions::new()).value
    };
    let exact = with_gradients(&parameters(&values, 1, DType::F64), |x| exact(x) * 0.75);
    assert_unbiased(&with_gradients(&inputs, scored), &exact);
}

/// With one particle, it is the path-only gradient of the ELBO.
#[test]
fn doubly_reparameterized_gradients_pass_through_a_draw() {
    let values = [0.01, 1.0, 0.5, 1.0];
    let found = with_gradients(&parameters(&values, MANY, DType::F32), |x| {
        let (q, prior) = gammas(x);
        let (z, _) = q.rsample_and_log_prob_with(Key::new(0), [1, MANY, 1, 1]);
        -vi::objective::doubly_reparameterized(z, |z| prior.log_prob(&z) - q.detach().log_prob(&z))
            .squeeze_dim::<3>(0)
    });
    assert_unbiased(
        &found,
        &with_gradients(&parameters(&values, 1, DType::F64), |x| kl_divergence(&gammas(x).0, &gammas(x).1)),
    );
}

/// Each prior is a standard normal's image, stretched to where its latent rounds. So the exact guide has an ELBO of 0.
#[test]
fn a_model_scores_its_priors_where_latents_round() {
    let model = |t: &mut vi::Trace| {
        let p = t.particles();
        t.latent("tiny", &LogNormal::new(-300.0, 20.0), [p, 1]);
        t.latent("gate", &Normal::new(40.0, 10.0).transformed(Sigmoid), [p, 1]);
        t.latent("shares", &LogisticNormal::new(single(&[150.0, -150.0], &Device::flex()), 10.0), [p, 3]);
    };
    let fit = vi::fit(model, vi::AutoNormal::new(model, &Device::flex()), &vi::FitConfig::new()).unwrap();
    let guide = vi::Guide::independent_normals(&fit.guide).unwrap();
    assert_close(&read(guide.loc()), &[-300.0, 40.0, 150.0, -150.0], 0.01);
    assert_close(&read(guide.scale()), &[20.0, 10.0, 10.0, 10.0], 0.05);
    assert!(read(vi::elbo(model, &fit.guide, Key::new(0), 1000))[0].abs() < 0.02);
}

/// Shader compilers rewrite algebra and may flush subnormal numbers, and the portable route moves every part.
fn draws_are_kept_on_every_device(device: &Device) {
    fn check(p: impl Reparameterized<1>) {
        let (z, log_q) = p.rsample_and_log_prob_with(Key::new(5), [256]);
        let error = error(&read(p.log_prob(&z)), &read(log_q));
        assert!(error < 1e-5, "{p:?} is off by {error:e}");
    }
    let one = |x: f64| single(&[x], device);
    check(Gamma::new(one(0.01), 1.0));
    check(Normal::new(one(1.7e9), 10.0));
    check(Normal::new(one(1.0), 100.0).transformed(Tanh).scaled(0.3));
}

on_devices!(draws_are_kept_on_every_device);
