//! Each transform and wrapper carries a draw there and back as it was.

use super::{
    families::{check, check_events, check_roughly},
    *,
};
use burn_prob::{
    CumulativeDistribution, Support,
    transform::{self, *},
};

#[test]
fn squashed_draws_saturate() {
    let wide = |x: Parameters| Normal::new(&x[0], &x[1]);
    for values in [[1.0, 200.0], [0.5, 1.0]] {
        check(&values, 1e-5, |x| wide(x).transformed(Exp));
        check(&values, 1e-5, |x| wide(x).transformed(Sigmoid));
        check(&values, 1e-5, |x| wide(x).transformed(Softplus));
        check(&values, 1e-5, |x| wide(x).transformed(Tanh).scaled(0.3).shifted(5.1));
        check(&values, 1e-5, |x| wide(x).transformed(Sigmoid.then(transform::Affine::new(0.7, -1.1))));
        for support in [Support::<1>::Interval(0.1.into(), 0.7.into()), Support::LessThan(3.into())] {
            check_events(&values, 1e-5, |x| wide(x).transformed(biject_to(support.clone()).unwrap()));
        }
    }
}

#[test]
fn an_end_of_the_base_stays_an_end() {
    let (gamma, beta) = (|x: Parameters| Gamma::new(&x[0], &x[1]), |x: Parameters| Beta::new(&x[0], &x[1]));
    check(&[0.01, 2.0], 1e-5, |x| gamma(x).scaled(1e30));
    check(&[0.01, 2.0], 1e-5, |x| gamma(x).shifted(0.1).scaled(-3.0).shifted(1000.0));
    check_roughly(&[0.01, 2.0], |x| gamma(x).transformed(Exp.inv()));
    check_roughly(&[0.01, 2.0], |x| gamma(x).transformed(Power::new(-0.02)));
    check_roughly(&[0.01, 2.0], |x| gamma(x).scaled(-1.0).transformed(Exp));
    check(&[0.02, 0.01], 1e-5, |x| beta(x).shifted(0.1).scaled(3.0).shifted(1000.0));
    check_roughly(&[0.02, 0.01], |x| beta(x).transformed(Sigmoid.inv()));
    check_roughly(&[0.02, 0.01], |x| beta(x).transformed(Exp));
    check_roughly(&[0.02, 0.01], |x| beta(x).transformed(Tanh));
    check_roughly(&[0.02, 0.01], |x| beta(x).transformed(Power::new(2.0)));
    check_scores(&[0.02, 0.01, 0.3, 5.0], DType::F32, 1e-3, |x| beta(x).scaled(&x[2]).shifted(&x[3]));
    check(&[1.7e9, 10.0], 1e-5, |x| Normal::new(&x[0], &x[1]).scaled(0.001).shifted(-3.0));
}

#[test]
fn a_distribution_function_saturates() {
    let unit = || Normal::new(0.0, 1.0).to_device(&Device::flex());
    check_scores(&[1.0, 10.0], DType::F32, 1e-4, |x| {
        Normal::new(&x[0], &x[1]).transformed(CumulativeDistribution::new(unit()))
    });
    check_scores(&[0.05, 2.0], DType::F32, 1e-4, |x| {
        StudentT::new(&x[0], 0.0, 1.0).transformed(CumulativeDistribution::new(Cauchy::new(0.0, &x[1])))
    });
    check_scores(&[0.01, 0.02], DType::F32, 1e-4, |x| {
        Gamma::new(&x[0], 0.1).transformed(CumulativeDistribution::new(Gamma::new(&x[1], 1.0)))
    });
    check_scores(&[0.02, 0.01], DType::F32, 0.03, |x| {
        Beta::new(&x[0], &x[1]).transformed(CumulativeDistribution::new(unit()).inv())
    });
}

#[test]
fn entries_of_transformed_events_underflow() {
    let wide = |x: Parameters| Normal::new(times(&x[0], &[1.0, -2.0, 0.5], [1, 1, 3]), &x[1]);
    for values in [[1.0, 30.0], [0.5, 1.0]] {
        check_events(&values, 1e-5, |x| wide(x).transformed(LowerCholesky));
        check_events(&values, 1e-5, |x| wide(x).transformed(CorrCholesky));
        check_events(&values, 1e-5, |x| wide(x).transformed(Stack::new((Exp, Sigmoid, Tanh), -1)));
        check_events(&values, 1e-5, |x| {
            wide(x).transformed(transform::Independent::new(Sigmoid, 1).then(Reshape::new([1, 3], [3, 1])))
        });
    }
    check_events(&[1.0, 8.0], 1e-5, |x| wide(x).transformed(PositiveDefinite));
    let sparse = |x: Parameters| Dirichlet::new(times(&x[0], &[1.0, 2.0, 0.5], [1, 1, 3]));
    check_events(&[0.01], 1e-5, |x| sparse(x).scaled(100.0));
    check_events(&[0.01], 2e-5, |x| sparse(x).transformed(StickBreaking.inv()));
}
