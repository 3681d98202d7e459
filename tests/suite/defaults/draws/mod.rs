//! Draws that round: they underflow, overflow, saturate, or are narrower than their floats.

mod estimates;
mod families;
mod infinite;
mod transforms;
mod unscored;

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::prelude::*;

/// Each of the parameters is `[draws, 1, 1]`, so that each draw has a gradient of its own.
type Parameters<'a> = &'a [Tensor<3>];

const DRAWS: usize = 2000;

fn parameters(values: &[f64], draws: usize, dtype: DType) -> Vec<Tensor<3>> {
    values.iter().map(|x| shaped(&vec![*x; draws], [draws, 1, 1], &Device::flex(), dtype)).collect()
}

/// A parameter times these numbers, in this shape.
fn times(parameter: &Tensor<3>, factors: &[f64], shape: [usize; 3]) -> Tensor<3> {
    parameter.clone() * shaped(factors, shape, &parameter.device(), parameter.dtype())
}

fn draw(p: &impl Reparameterized<3>) -> (Draw<3>, Tensor<3>) {
    p.rsample_and_log_prob_with(Key::new(5), p.dims())
}

/// The greatest difference, as a share of the greater of 1, the expected value and the mean size of those.
fn error(found: &[f64], expected: &[f64]) -> f64 {
    let unit = mean(&Vec::from_iter(expected.iter().map(|x| x.abs()))).max(1.0);
    let each = found.iter().zip(expected).map(|(a, b)| (a - b).abs() / b.abs().max(unit));
    each.fold(0.0, |worst, error| if error <= worst || worst.is_nan() { worst } else { error })
}

/// `log_prob` of a draw is the sampler's own score, which never saw a rounded draw, and so is its gradient.
#[track_caller]
fn check_scores<P: Reparameterized<3>>(
    values: &[f64],
    dtype: DType,
    tolerance: f64,
    family: impl Fn(Parameters) -> P,
) {
    let inputs = parameters(values, DRAWS, dtype);
    let expected = with_gradients(&inputs, |x| draw(&family(x)).1);
    let found = with_gradients(&inputs, |x| family(x).log_prob(draw(&family(x)).0));
    let p = family(&inputs);
    for (part, (found, expected)) in found.iter().zip(&expected).enumerate() {
        // In half precision, a gradient is a sum of terms that are each rounded.
        let tolerance = if dtype == DType::BF16 && part > 0 { 10.0 * tolerance } else { tolerance };
        let error = error(found, expected);
        assert!(error <= tolerance, "{values:?} in {dtype:?}: part {part} of {p:?} is off by {error:e}");
    }
    let stored = read(draw(&p).0.value());
    assert_identical(&stored, &read(p.rsample_with(Key::new(5), p.dims())));
    assert!(stored.iter().all(|x| x.is_finite()), "{values:?} in {dtype:?}");
}

/// The CDF of a draw is uniform, and stays where it is as the parameters move the draw.
#[track_caller]
fn check_tails<P: Reparameterized<3> + Cdf<3>>(
    values: &[f64],
    tolerance: f64,
    family: impl Fn(Parameters) -> P,
) {
    let inputs = parameters(values, DRAWS, DType::F32);
    let (p, z) = (family(&inputs), draw(&family(&inputs)).0);
    let below = read(p.cdf(&z));
    let distance = kolmogorov(below.clone(), below.clone());
    assert!(distance < 1.95, "{values:?}: the CDF of {p:?} is {distance} from uniform");
    let others = [1.0 - p.sf(&z), p.log_cdf(&z).exp(), 1.0 - p.log_sf(&z).exp()];
    for other in others.map(read) {
        assert!(
            error(&other, &below) < 2e-6,
            "{values:?}: the tails of {p:?} disagree {}",
            error(&other, &below)
        );
    }
    let moving = with_gradients(&inputs, |x| family(x).cdf(draw(&family(x)).0));
    let fixed = with_gradients(&inputs, |x| family(x).cdf(draw(&family(x)).0.detach()));
    for (moving, fixed) in moving.iter().zip(&fixed).skip(1) {
        let pathwise = Vec::from_iter(moving.iter().zip(fixed).map(|(both, fixed)| fixed - both));
        let error = error(&pathwise, fixed);
        assert!(error <= tolerance, "{values:?}: the CDF of {p:?} moves by {error:e}");
    }
}
