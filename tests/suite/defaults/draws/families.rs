//! Each family scores its own draws as they were.

use super::*;

#[track_caller]
pub fn check_events<P: Reparameterized<3>>(values: &[f64], tolerance: f64, family: impl Fn(Parameters) -> P) {
    check_scores(values, DType::F32, tolerance, &family);
    check_scores(values, DType::F64, tolerance * 1e-8, &family);
    check_scores(values, DType::BF16, 0.008, &family);
}

#[track_caller]
pub fn check<P: Reparameterized<3> + Cdf<3>>(
    values: &[f64],
    tolerance: f64,
    family: impl Fn(Parameters) -> P,
) {
    check_events(values, tolerance, &family);
    check_tails(values, tolerance, &family);
}

/// Where terms far larger than the result cancel, or a tangent stands in for a curve, half of the digits are left.
#[track_caller]
pub fn check_roughly<P: Reparameterized<3> + Cdf<3>>(values: &[f64], family: impl Fn(Parameters) -> P) {
    check_scores(values, DType::F32, 4e-4, &family);
    check_scores(values, DType::F64, 2e-8, &family);
    check_tails(values, 4e-4, &family);
}

#[test]
fn positive_draws_underflow_and_overflow() {
    for a in [0.001, 0.05, 3.0] {
        check(&[a, 2.0], 1e-5, |x| Gamma::new(&x[0], &x[1]));
        check(&[a], 1e-5, |x| Chi2::new(&x[0]));
        check(&[a, 2.0], 1e-5, |x| InverseGamma::new(&x[0], &x[1]));
        check(&[2.0, a], 1e-5, |x| Weibull::new(&x[0], &x[1]));
        check(&[1.0, 1.0 / a], 1e-5, |x| LogNormal::new(&x[0], &x[1]));
        check(&[a, 2.0 * a], 1e-5, |x| FisherSnedecor::new(&x[0], &x[1]));
        check(&[2.0, a], 1e-5, |x| Pareto::new(&x[0], &x[1]));
    }
}

#[test]
fn bounded_draws_saturate() {
    for [a, b] in [[0.002, 0.003], [1.0, 0.1], [0.02, 5.0], [1e6, 2.0], [2.0, 3.0]] {
        check(&[a, b], 1e-5, |x| Beta::new(&x[0], &x[1]));
        check(&[a, b], 1e-5, |x| Kumaraswamy::new(&x[0], &x[1]));
    }
    for temperature in [0.002, 0.1, 2.0] {
        check(&[temperature, 2.0], 1e-5, |x| RelaxedBernoulli::from_logits(&x[0], &x[1]));
        check(&[3.0, 1.0 / temperature], 1e-5, |x| TanhNormal::new(&x[0], &x[1]));
    }
}

#[test]
fn heavy_tails_overflow_and_cusps_underflow() {
    for shape in [0.01, 3.0] {
        check(&[shape, 1.0, 2.0], 1e-5, |x| StudentT::new(&x[0], &x[1], &x[2]));
        check(&[1.0, 2.0, shape], 1e-5, |x| GeneralizedNormal::new(&x[0], &x[1], &x[2]));
    }
    let pareto = |x: Parameters| GeneralizedPareto::new(&x[0], &x[1], &x[2]);
    for shape in [-0.3, 0.0, 0.5, 100.0] {
        check(&[1.0, 2.0, shape], 1e-5, pareto);
    }
    for shape in [-50.0, -3.0] {
        check_roughly(&[1.0, 2.0, shape], pareto);
    }
}

/// As for a time in seconds since 1970, whose floats are 128 apart.
#[test]
fn draws_are_narrower_than_their_floats() {
    let values = [1.7e9, 10.0];
    check(&values, 1e-5, |x| Normal::new(&x[0], &x[1]));
    check(&values, 1e-5, |x| Laplace::new(&x[0], &x[1]));
    check(&values, 1e-5, |x| Logistic::new(&x[0], &x[1]));
    check(&values, 1e-5, |x| Gumbel::new(&x[0], &x[1]));
    check(&values, 1e-5, |x| Cauchy::new(&x[0], &x[1]));
    check(&values, 1e-5, |x| StudentT::new(4.0, &x[0], &x[1]));
    check(&values, 1e-5, |x| GeneralizedNormal::new(&x[0], &x[1], 1.5));
    check(&values, 1e-5, |x| GeneralizedPareto::new(&x[0], &x[1], 0.2));
    check(&values, 1e-5, |x| TruncatedNormal::new(&x[0], &x[1], &x[0], INF));
    // The least scale that soft actor-critic usually allows.
    for loc in [0.7, -2.0] {
        let p = TanhNormal::new(loc, (-20f64).exp()).to_device(&Device::flex()).expand([DRAWS, 1, 1]);
        let same = Normal::new(loc, (-20f64).exp())
            .to_device(&Device::flex())
            .expand([DRAWS, 1, 1])
            .transformed(burn_prob::transform::Tanh);
        for (z, log_q) in [draw(&p), draw(&same)] {
            for rescored in [p.log_prob(&z), same.log_prob(&z)] {
                assert!(mean(&read(rescored - log_q.clone())).abs() < 1e-3);
            }
        }
    }
}

#[test]
fn entries_of_vectors_and_matrices_underflow() {
    let row = |x: &Tensor<3>| times(x, &[1.0, 2.0, 0.5], [1, 1, 3]);
    let lower = |x: &Tensor<3>| times(x, &[1.0, 0.0, 0.5, 2.0], [1, 2, 2]);
    for a in [0.002, 0.02, 2.0] {
        check_events(&[a], 1e-5, |x| Dirichlet::new(row(&x[0])));
        check_events(&[a, 1.0], 1e-5, |x| RelaxedOneHotCategorical::from_logits(&x[0], row(&x[1])));
        check_events(&[1.0, 1.0 / a], 1e-5, |x| LogisticNormal::new(row(&x[0]), &x[1]));
        check_events(&[a], 1e-5, |x| LKJCholesky::new(3, &x[0]));
        check_events(&[1.0 + 4.0 * a, 3.0], 1e-5, |x| Wishart::from_scale_tril(&x[0], lower(&x[1])));
        check_events(&[1.0 + 4.0 * a, 3.0], 1e-5, |x| {
            Wishart::from_precision(&x[0], times(&x[1], &[2.0, 0.5, 0.5, 1.0], [1, 2, 2])).scaled(0.1)
        });
        check_events(&[4.0 * a, 3.0], 1e-5, |x| {
            MultivariateStudentT::new(&x[0], &x[1], lower(&x[1]).unsqueeze_dim::<4>(1))
        });
    }
    let centre = |x: &Tensor<3>| times(x, &[1.0, -1.0], [1, 1, 2]);
    check_events(&[1.7e9, 10.0], 1e-5, |x| {
        MultivariateNormal::from_scale_tril(centre(&x[0]), lower(&x[1]).unsqueeze_dim::<4>(1))
    });
    check_events(&[1.7e9, 10.0], 1e-5, |x| {
        LowRankMultivariateNormal::new(centre(&x[0]), lower(&x[1]).unsqueeze_dim::<4>(1), &x[1])
    });
}
