//! A transform of two methods may hold parameters.

use super::*;
use burn_prob::transform::{Exp, Transform};

#[test]
fn no_gradient_reaches_a_detached_transform() {
    let (inputs, unit) = ([double(&[2.0]), double(&[3.0])], Normal::new(double(&[0.0]), 1.0));
    let own = |x: &[Tensor<1>]| unit.transformed(OwnScale(x[0].clone()));
    assert_close(&with_gradients(&inputs, |x| own(x).log_prob(&x[1]))[1..].concat(), &[0.625, -0.75], 1e-15);
    assert_same(&with_gradients(&inputs, |x| own(x).detach().log_prob(&x[1]))[1..].concat(), &[0.0, -0.75]);
    let chained = with_gradients(&inputs, |x| {
        let p = unit.transformed(OwnScale(x[0].clone()).then(Exp)).to_event(1).detach();
        let (draw, log_prob) = p.rsample_and_log_prob_with(Key::new(0), [1]);
        p.log_prob(&x[1]) + draw.value() + log_prob
    });
    assert!(chained[1][0].abs() < 1e-15);
}

#[test]
fn a_path_only_gradient_vanishes_at_the_optimum() {
    let found = with_gradients(&[double(&[2.0])], |x| {
        let q = Normal::new(double(&[0.0]), 1.0).transformed(OwnScale(x[0].clone()));
        let z = q.rsample_with(Key::new(0), [10]);
        Normal::new(0.0, 2.0).log_prob(&z) - q.detach().log_prob(&z)
    });
    assert!(found[1][0].abs() < 1e-14, "{found:?}");
}
