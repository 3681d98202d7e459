//! A user's family writes no formula for draws that its floats cannot hold, and still scores and keeps them.

use super::families::Shares;
use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::{
    divergence::{MonteCarloOptions, kl_monte_carlo_with},
    formula::{Real, row},
    prelude::*,
    random::Stream,
};

burn_prob::family! {
    /// A gamma distribution of rate 1 that begins at `start`.
    pub struct Delayed(DelayedFormulas): Reparameterized;
    pub fn new(start: Location, shape: Positive);
    support = |[start, _]| burn_prob::Support::GreaterThan(start,);
}

impl DelayedFormulas {
    fn log_prob(self, x: Real, [start, shape]: [Real; 2]) -> Real {
        Gamma::formulas().new(shape, 1.0).log_prob(x - start)
    }

    fn draw(self, stream: Stream, [start, shape]: [Real; 2]) -> Real {
        start + Gamma::formulas().new(shape, 1.0).draw(stream)
    }
}

burn_prob::family! {
    /// A beta distribution with density b (1 − x)ᵇ⁻¹.
    pub struct Top(TopFormulas);
    pub fn new(b: Positive);
    support = Support::Interval(0.into(), 1.into());
}

impl TopFormulas {
    fn log_prob(self, x: Real, [b]: [Real; 1]) -> Real {
        (x.less(0.0) | x.greater(1.0)).select(-INF, b.ln() + (b - 1.0) * (-x).ln_1p())
    }

    fn draw(self, stream: Stream, [b]: [Real; 1]) -> Real {
        Beta::formulas().new(1.0, b).draw(stream)
    }
}

burn_prob::family! {
    /// Student's t distribution of vectors, with 5 degrees of freedom and no correlations.
    pub struct Cloud(CloudFormulas): Reparameterized;
    pub fn new(centre: [Location], scale: Positive);
    support = Support::Real;
}

impl CloudFormulas {
    /// For two entries.
    fn log_prob(self, x: Real, [centre, scale]: [Real; 2]) -> Real {
        let square = row::sum(((x - centre) / scale).powi(2));
        -3.5 * (square / 5.0).ln_1p() - (std::f64::consts::TAU * scale * scale).ln()
    }

    fn draw(self, stream: Stream, [centre, scale]: [Real; 2]) -> Real {
        let stretch = (5.0 / Chi2::formulas().new(5.0).draw(stream.of_row())).sqrt();
        centre + scale * stretch * stream.uniform().normal()
    }
}

/// The estimate of KL(p ‖ q) is within 4 standard errors of the exact one, and the rounding of its dtype.
#[track_caller]
fn assert_estimates(p: &impl Reparameterized<1>, q: &impl Distribution<1, Kind = Float>, exact: Tensor<1>) {
    let found = kl_monte_carlo_with(p, q, Key::new(0), 20_000, MonteCarloOptions::new());
    let rounding = 2.0 * found.value.dtype().finfo().unwrap().epsilon;
    let [found, error, exact] = [found.value, found.standard_error, exact].map(|x| read(x)[0]);
    assert!((found - exact).abs() < 4.0 * error + rounding * exact, "{found} ± {error}, and not {exact}");
}

#[test]
fn a_steep_end_is_scored_in_every_dtype() {
    for dtype in [DType::F64, DType::F32, DType::BF16, DType::F16] {
        let [zero, far, one, sparse] =
            [0.0, 96.0, 1.0, 1.0 / 64.0].map(|x| vector(&[x], &Device::flex(), dtype));
        let [p, q] = [&sparse, &one].map(|shape| Gamma::new(shape, &one));
        assert_estimates(&p, &Delayed::new(&zero, &one), kl_divergence(&p, &q));
        assert_estimates(
            &p.shifted(&far),
            &Delayed::new(&far, 0.5),
            kl_divergence(&p, &Gamma::new(0.5, &one)),
        );
        assert_estimates(&Delayed::new(&zero, &sparse), &q, kl_divergence(&p, &q));
        assert_estimates(&Delayed::new(&far, &sparse), &Delayed::new(&far, &one), kl_divergence(&p, &q));

        let [p, q] = [&sparse, &(one.clone() / 2)].map(|b| Beta::new(&one, b));
        assert_estimates(&p, &Top::new(one.clone() / 2), kl_divergence(&p, &q));
    }
}

#[test]
fn the_gradient_at_a_steep_end_is_that_of_the_built_in_family() {
    let inputs = [0.02, 0.5].map(|x| single(&[x], &Device::flex()));
    let gradients = |own: bool| {
        with_gradients(&inputs, |x| {
            let (z, _) = Gamma::new(&x[0], 1.0).rsample_and_log_prob_with(Key::new(0), [200]);
            if own { Delayed::new(0.0, &x[1]).log_prob(&z) } else { Gamma::new(&x[1], 1.0).log_prob(&z) }
        })
    };
    assert_close(&gradients(true).concat(), &gradients(false).concat(), 1e-4);
}

#[test]
fn a_sparse_vector_is_kept_and_scored() {
    let device = Device::flex();
    let [p, q] = [0.06, 1.5].map(|total| Shares::new(single(&[0.0; 3], &device), total));
    let [own, other] = [0.02, 0.5].map(|a| Dirichlet::new(single(&[a; 3], &device)));
    assert_estimates(&p, &other, kl_divergence(&own, &other));
    assert_estimates(&own, &q, kl_divergence(&own, &other));
}

/// Floats are 128 apart there.
#[test]
fn a_far_location_costs_a_draw_no_digits() {
    let results = [0.0, 1.7e9].map(|centre| {
        let inputs = [&[centre; 2][..], &[10.0]].map(|values| single(values, &Device::flex()));
        with_gradients(&inputs, |x| {
            let (z, log_p) = Cloud::new(&x[0], &x[1]).rsample_and_log_prob_with(Key::new(0), [50, 2]);
            (log_p - Cloud::new(x[0].clone().detach(), 20.0).log_prob(&z)).sum()
        })
    });
    assert_close(&results[1].concat(), &results[0].concat(), 1e-5);

    let masked = with_gradients(&[single(&[-INF], &Device::flex())], |x| Delayed::new(&x[0], 1.0).rsample());
    assert_same(&masked.concat(), &[-INF, 0.0]);
}

/// With one χ² for both entries, E |x₀ x₁| is (2/π) ν/(ν − 2). With one for each, it would be 0.90.
#[test]
fn a_row_shares_its_stream() {
    let draws =
        read(Cloud::new(single(&[0.0; 2], &Device::flex()), 1.0).sample_with(Key::new(0), [100_000, 2]));
    let products = Vec::from_iter(draws.chunks(2).map(|x| (x[0] * x[1]).abs()));
    let exact = std::f64::consts::FRAC_2_PI * 5.0 / 3.0;
    assert!((mean(&products) - exact).abs() < 4.0 * standard_error(&products));
}
