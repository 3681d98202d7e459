//! A location of −∞, as a masked logit is.

use super::*;

/// At the locations −∞, 0 and ∞.
#[track_caller]
fn check<P: Reparameterized<3>>(ends: [f64; 2], family: impl Fn(&Tensor<3>) -> P) {
    for dtype in [DType::F32, DType::BF16] {
        let loc = [shaped(&[-INF, 0.0, INF], [1, 1, 3], &Device::flex(), dtype)];
        let p = family(&loc[0]);
        let pathwise = with_gradients(&loc, |loc| family(&loc[0]).rsample_with(Key::new(5), [1, 1, 3]));
        for draws in
            [read(p.sample_with(Key::new(5), [1, 1, 3])), read(draw(&p).0.value()), pathwise[0].clone()]
        {
            assert!([draws[0], draws[2]] == ends && draws[1].is_finite(), "{p:?} draws {draws:?}");
        }
        assert!(pathwise[1].iter().all(|slope| slope.is_finite()), "{p:?} has the gradients {pathwise:?}");
    }
}

#[test]
fn an_infinite_location_draws_the_end_of_the_support() {
    let line = [-INF, INF];
    check(line, |loc| Gumbel::new(loc, 1.0));
    check(line, |loc| Normal::new(loc, 1.0));
    check(line, |loc| Logistic::new(loc, 1.0));
    check(line, |loc| Laplace::new(loc, 1.0));
    check(line, |loc| Cauchy::new(loc, 1.0));
    check(line, |loc| StudentT::new(3.0, loc, 1.0));
    check(line, |loc| GeneralizedNormal::new(loc, 1.0, 1.5));
    check(line, |loc| GeneralizedPareto::new(loc, 1.0, -0.5));
    check(line, |loc| Delta::new(loc));
    check(line, |loc| Gumbel::new(0.0, 1.0).expand([1, 1, 3]).shifted(loc));
    check(line, |loc| Exponential::new(1.0).expand([1, 1, 3]).scaled(-1.0).shifted(loc));
    let unit = |loc: &Tensor<3>| Tensor::<2>::eye(3, &loc.device()).cast(loc.dtype());
    check(line, |loc| MultivariateNormal::from_scale_tril(loc, unit(loc)));
    check(line, |loc| MultivariateStudentT::new(3.0, loc, unit(loc)));
    check(line, |loc| LowRankMultivariateNormal::new(loc, unit(loc), 1.0));
    check([0.0, INF], |loc| LogNormal::new(loc, 1.0));
    check([0.0, 1.0], |logits| RelaxedBernoulli::from_logits(0.5, logits));
    check([-1.0, 1.0], |loc| TanhNormal::new(loc, 1.0));
    check([-1.0, 2.0], |loc| TruncatedNormal::new(loc, 1.0, -1.0, 2.0));
}

#[test]
fn an_infinite_angle_draws_nan() {
    let loc = single(&[-INF], &Device::flex());
    assert_same(&read(VonMises::new(&loc, 1.0).sample_with(Key::new(0), [1])), &[NAN]);
    assert_same(&read(WrappedCauchy::new(&loc, 0.5).sample_with(Key::new(0), [1])), &[NAN]);
}
