//! A weight or a gate at an end of its range has its one-sided gradient.

use super::*;
use burn_prob::special::ndtr;

type Method = fn(&MixtureSameFamily<Normal<1>>) -> Tensor<1>;

fn slopes(locs: [f64; 2], method: Method) -> Vec<f64> {
    let inputs = [double(&[0.0, 1.0]), double(&locs)];
    with_gradients(&inputs, |x| method(&mixed(x[0].clone(), Normal::new(&x[1], 1.0))))[1..].concat()
}

#[test]
fn a_weight_can_leave_zero() {
    let (tail, peak) = (read(ndtr(double(&[-2.0])))[0], (-LN_ROOT_TAU).exp());
    let cases: [(Method, f64); 10] = [
        (|p| p.log_prob(0.0), 2f64.exp() - 1.0),
        (|p| p.prob(0.0), peak * (1.0 - (-2f64).exp())),
        (|p| p.cdf(0.0), 0.5 - tail),
        (|p| p.sf(0.0), tail - 0.5),
        (|p| p.log_cdf(0.0), 0.5 / tail - 1.0),
        (|p| p.log_sf(0.0), 0.5 / (1.0 - tail) - 1.0),
        (|p| p.icdf(0.5), (tail - 0.5) / peak),
        (|p| p.mean(), -2.0),
        (|p| p.variance(), 4.0),
        (|p| p.stddev(), 2.0),
    ];
    for (method, slope) in cases {
        let found = slopes([0.0, 2.0], method);
        assert_close(&[found[0], found[2]], &[slope, 0.0], 1e-13);
        assert!(found[1].abs() < 1e-14);
        let beside_nan = slopes([NAN, 2.0], method);
        assert!(beside_nan.iter().all(|slope| slope.is_finite()));
        assert_same(&beside_nan[2..], &found[2..]);
    }
    let draw: Method = |p| p.rsample_with(Key::new(0), [1]);
    let x = draw(&mixed(double(&[0.0, 1.0]), Normal::new(double(&[0.0, 2.0]), 1.0)));
    let (gap, z) = (read(ndtr(x.clone() - 2.0) - ndtr(x.clone()))[0], read(x)[0] - 2.0);
    assert_close(&slopes([0.0, 2.0], draw)[..1], &[gap / peak * (0.5 * z * z).exp()], 1e-12);
}

#[test]
fn a_probability_of_zero_has_its_slope() {
    let found = with_gradients(&[double(&[0.0, 1.0])], |x| {
        mixed(x[0].clone(), Uniform::new(double(&[0.0, 2.0]), double(&[0.5, 3.0]))).prob(0.25)
    });
    assert_close(&found.concat(), &[0.0, 2.0, 0.0], 1e-15);

    let gated = |gate: &Tensor<1>| ZeroInflated::from_probs(Exponential::new(2.0), gate);
    let (gates, density) = ([double(&[0.0, 1.0])], 2.0 * (-2f64).exp());
    assert_close(&with_gradients(&gates, |x| gated(&x[0]).prob(0.0)).concat(), &[0.0, 1.0, 1.0, 1.0], 1e-15);
    assert_close(&with_gradients(&gates, |x| gated(&x[0]).prob(1.0))[1], &[-density; 2], 1e-15);
    assert_close(&with_gradients(&gates, |x| gated(&x[0]).cdf(1.0))[1], &[0.5 * density; 2], 1e-15);
    assert_close(&with_gradients(&gates, |x| gated(&x[0]).mean())[1], &[-0.5; 2], 1e-15);
    assert_close(&with_gradients(&gates, |x| gated(&x[0]).variance())[1], &[0.0, -0.5], 1e-15);
    assert_same(&with_gradients(&gates, |x| gated(&x[0]).stddev())[1], &[0.0; 2]);
}
