//! A mass gets no Jacobian, and is never added to a density.

use super::*;
use burn_prob::{
    divergence::*,
    transform::{Exp, Power, StickBreaking},
};

#[test]
fn an_atom_keeps_its_mass_in_every_dtype() {
    for dtype in [DType::F16, DType::BF16, DType::F32, DType::F64] {
        let of = |values: &[f64]| vector(values, &Device::flex(), dtype);
        let (rain, tolerance) =
            (ZeroInflated::from_probs(LogNormal::new(of(&[0.0]), 1.0), 0.3), 4.0 * epsilon(dtype));
        let found = [
            rain.scaled(1000.0).log_prob(of(&[0.0])),
            rain.scaled(0.1).shifted(0.7).log_prob(of(&[0.7])),
            rain.shifted(0.7).scaled(0.1).log_prob(of(&[0.07])),
            rain.shifted(0.7).scaled(-0.1).log_prob(of(&[-0.07])),
            rain.shifted(0.7).scaled(0.1).log_cdf(of(&[0.07])),
            rain.transformed(Power::new(2.0)).log_prob(of(&[0.0])),
            rain.transformed(Power::new(0.5)).log_prob(of(&[0.0])),
            rain.transformed(Exp).scaled(3.0).log_prob(of(&[3.0])),
        ];
        assert_close(&found.map(read).concat(), &[0.3f64.ln(); 8], tolerance.max(3e-6));
        let point = Delta::new(0.1).shifted(of(&[0.3])).scaled(0.7);
        assert_same(&read(point.log_prob(point.sample_with(Key::new(0), [1]))), &[0.0]);
    }
}

#[test]
fn a_scale_gets_no_gradient_from_an_atom() {
    let found = with_gradients(&[double(&[2.0, 2.0])], |scale| {
        ZeroInflated::from_probs(Exponential::new(1.0), 0.25).scaled(&scale[0]).log_prob(double(&[0.0, 6.0]))
    });
    assert_close(&found.concat(), &[0.25f64.ln(), 0.375f64.ln() - 3.0, 0.0, 1.0], 1e-15);
}

#[test]
fn a_falling_map_steps_over_an_atom_alone() {
    // Two fifths of this gamma lie below the least normal `f32`.
    let p = ZeroInflated::from_probs(Gamma::new(floats(&[0.01]), 1.0), 0.25).scaled(-1.0);
    assert_same(&[read(p.cdf(0.0)), read(p.sf(0.0))].concat(), &[1.0, 0.0]);
    assert_close(&read(p.scaled(-1.0).cdf(0.0)), &[0.25], 1e-7);
}

#[test]
fn gates_add_their_masses() {
    let inner = ZeroInflated::from_probs(Normal::new(double(&[0.0]), 0.01), 0.5);
    assert_close(&read(ZeroInflated::from_probs(inner.clone(), 0.2).prob(0.0)), &[0.6], 1e-15);
    let apart = ZeroInflated::from_probs(inner.shifted(0.01), 0.2);
    assert_close(&read(apart.prob(double(&[0.0, 0.01]))), &[0.2, 0.4], 1e-15);
}

#[test]
fn a_density_keeps_its_end_beside_an_atom() {
    for dtype in [DType::F16, DType::F32] {
        let ends = vector(&seeded(1.0..9.0, 200), &Device::flex(), dtype);
        let p =
            ZeroInflated::from_probs(Pareto::new(&ends, 1.0 / epsilon(dtype)), 0.3).scaled(0.1).shifted(0.7);
        let scores = read(p.log_prob(p.sample_with(Key::new(0), [20, 200])));
        assert_eq!(scores.iter().filter(|score| !score.is_finite()).count(), 0);
    }
}

#[test]
fn one_jacobian_cannot_be_split() {
    let base = ZeroInflated::from_probs(Normal::new(double(&[0.0; 2]), 1.0), 0.25);
    let p = base.transformed(burn_prob::transform::Independent::new(Exp, 1));
    let y = double(&[1.0, 1.0, 1.0, 1f64.exp(), 1f64.exp(), 1f64.exp()]).reshape([3, 2]);
    assert_close(
        &read(p.log_prob(y)),
        &[0.0625f64.ln(), NAN, 2.0 * (0.75f64.ln() - 1.5 - LN_ROOT_TAU)],
        1e-15,
    );
    let counts = Poisson::new(double(&[2.0; 2])).transformed(StickBreaking);
    let expected = counts.base().log_prob(counts.base().sample_with(Key::new(0), [50, 2])).sum_dim(1);
    assert_close(&read(counts.log_prob(counts.sample_with(Key::new(0), [50, 3]))), &read(expected), 1e-14);
}

#[test]
fn a_density_gives_no_mass_to_an_atom() {
    let (unit, key, options) = (Normal::new(double(&[0.0]), 1.0), Key::new(0), MonteCarloOptions::new());
    let spiked = ZeroInflated::from_probs(unit.clone(), 0.25);
    assert_same(&read(kl_monte_carlo_scored(&spiked, &unit, key.clone(), 100, options).value), &[INF]);
    assert_close(&read(kl_monte_carlo(&unit, &spiked, key.clone(), 100)), &[-(0.75f64.ln())], 1e-14);
    // The scale cancels, leaving the divergence of the two gates.
    let other = ZeroInflated::from_probs(unit, 0.5);
    let kl = kl_monte_carlo_scored(&spiked.scaled(100.0), &other.scaled(100.0), key, 4000, options);
    assert!(
        (read(kl.value)[0] - 0.25 * 0.5f64.ln() - 0.75 * 1.5f64.ln()).abs()
            < 4.0 * read(kl.standard_error)[0]
    );
}
