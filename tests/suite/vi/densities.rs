//! A model's log density over its unconstrained vector.

use super::*;
use burn_prob::Support;
use vi::{LogDensity, Trace};

on_devices!(a_density_has_all_the_data_and_the_jacobians);

fn a_density_has_all_the_data_and_the_jacobians(device: &Device) {
    let counts = single(&[3.0, 7.0, 4.0, 6.0], device);
    let model = |t: &mut Trace| {
        let rate = t.latent("rate", &Gamma::new(2.0, 1.0), [t.particles(), 1]);
        t.minibatch(4, 1, |t, rows| t.observe(&Poisson::new(rate), counts.clone().select(0, rows)));
    };
    let (mut density, logs) = (LogDensity::new(model, device), [-1.0, 0.0, 1.5]);
    let points = single(&logs, device).unsqueeze_dim::<2>(1);
    let (values, gradients) = density.value_and_gradient(points.clone());
    let factorials = f64::ln(6.0 * 5040.0 * 24.0 * 720.0);
    assert_close(&read(values), &logs.map(|u| 22.0 * u - 5.0 * u.exp() - factorials), 1e-6);
    let slopes = logs.map(|u| 22.0 - 5.0 * u.exp());
    assert_within(&read(gradients), &slopes, 1e-5);
    assert_within(
        &with_gradients(&[points], |x| density.value(x[0].clone()).unsqueeze_dim(1))[1],
        &slopes,
        1e-5,
    );
}

fn nested(t: &mut Trace) {
    let p = t.particles();
    let top = t.latent("top", &HalfNormal::new(1.0), [p, 1]);
    t.latent("below", &Uniform::new(0.0, &top), [p, 2]);
    t.flat("shares", Support::Simplex, [p, 3]);
    t.flat("cuts", Support::Ordered, [p, 2]);
    t.latent("angle", &VonMises::new(3.0, 2.0), [p, 1]);
    t.record("double", top * 2.0);
}

#[test]
fn named_values_go_to_points_and_back() {
    let mut density = LogDensity::new(nested, (&Device::flex(), DType::F64));
    let given: [(&str, &[f64]); 5] = [
        ("top", &[1.0, 4.0]),
        ("below", &[0.25, 0.5, 1.0, 3.0]),
        ("shares", &[0.25, 0.25, 0.5]),
        ("cuts", &[-1.0, 2.0]),
        ("angle", &[-3.0]),
    ];
    let mut values = Vec::from(given.map(|(name, values)| (name, values.to_vec().into())));
    let points = density.unconstrain(&values);
    assert_eq!(points.dims(), [2, 8]);
    let draws = density.constrain(points);
    for (name, values) in given.into_iter().chain([("double", &[2.0, 8.0][..])]) {
        let found = read(draws.get::<2>(name));
        assert_close(&found, &values.repeat(found.len() / values.len()), 1e-14);
    }

    values[4].1 = 4.0.into();
    assert!(read(density.unconstrain(&values))[7].is_nan());
    values[0].1 = [1.0, 2.0, 3.0].into();
    assert_panics("4 values for `below`", || density.unconstrain(&values));
    assert_panics("`top` positive [1] has no value", || density.unconstrain(&values[1..]));
    assert_panics("a value for `tpo`", || density.unconstrain(&[("tpo", 1.0.into())]));
    assert_panics("must be [points, 8]", || density.value(Tensor::zeros([2, 3], &Device::flex())));
}
