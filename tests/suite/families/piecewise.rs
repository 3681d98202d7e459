//! AsymmetricLaplace and Triangular.

use crate::{conformance::Space, support::*};
use burn::{prelude::*, tensor::DType};
use burn_prob::{Support, prelude::*, vi};
use std::f64::consts::{LN_2, LN_10};

conform! {
    asymmetric_laplace "AsymmetricLaplace" |m, s, k| AsymmetricLaplace::new(m, s, k),
        [rsample entropy moments mode cdf], Space::Line,
        sets: [[0.5, 2, 0.6], [-30, 0.01, 7], [1, 1, 1]],
        extremes: [[1e8, 1e8, 1e-6], [0, 1e-6, 1e8], [0, 1e-20, 1e-25]],
        tables: [
            log_prob [2, 3], cdf [3, 4], log_cdf [3, 3], sf [3, 4], log_sf [3, 4], icdf [2, 3], isf [2, 2],
            entropy [2, 3], mean [2, 3], stddev [2, 4],
        ];
    triangular "Triangular" |low, high, peak| Triangular::new(low, high, peak),
        [rsample entropy moments mode cdf], Space::Line,
        sets: [[-1, 2.5, 0.25], [100, 100.5, 100.4], [1, 3, 1], [-2, 0.5, 0.5]],
        extremes: [[0, 1e-6, 0], [-3e38, 3e38, 1e38], [1e8, 100000016, 100000008], [1e8, 100000008, 1e8]],
        tables: [
            log_prob [2, 3], cdf [2, 3], log_cdf [3, 4], sf [3, 4], log_sf [3, 3], icdf [2, 3], isf [2, 3],
            entropy [2, 2], stddev [2, 3],
        ];
}

#[test]
fn an_asymmetry_of_one_is_the_laplace() {
    let x = single(&[-300.0, -1.0, 1.0, 1.5, 70.0], &Device::flex());
    let (skewed, plain) = (AsymmetricLaplace::new(1.0, 2.0, 1.0), Laplace::new(1.0, 2.0));
    assert_close(&read(skewed.log_prob(&x)), &read(plain.log_prob(&x)), 3e-7);
    assert_close(&read(skewed.log_cdf(&x)), &read(plain.log_cdf(&x)), 3e-7);
}

#[test]
fn slopes_at_the_corner_of_an_asymmetric_laplace() {
    let at = |m: Tensor<1>, k: Tensor<1>| AsymmetricLaplace::new(m, 1.0, k);
    let (device, corner) = (Device::flex(), [1.0, 2.0, 1.0]);
    check_cases(&device, |[m, k, x]| at(m, k).log_prob(x), &[(corner, &[0.4f64.ln(), 0.0, -0.3, 0.0])]);
    check_cases(&device, |[m, k, x]| at(m, k).cdf(x), &[(corner, &[0.8, -0.4, 0.16, 0.4])]);
}

#[test]
fn a_side_whose_mass_underflows_keeps_its_logarithm() {
    check_cases(
        &Device::flex(),
        |[k, x]| AsymmetricLaplace::new(0.0, 1.0, k).log_cdf(x),
        &[
            ([1e-25, 0.0], &[-50.0 * LN_10, 2e25, 1e25]),
            ([1e-25, 1e-25], &[LN_2 - 50.0 * LN_10, 1.5e25, 5e24]),
        ],
    );
}

#[test]
fn a_peak_at_an_end_has_its_one_sided_gradients() {
    let device = Device::flex();
    check_cases(
        &device,
        |[low, high, peak, x]| Triangular::new(low, high, peak).log_prob(x),
        &[
            ([1.0, 3.0, 1.0, 2.0], &[-LN_2, 0.5, 0.0, 0.5, -1.0]),
            ([1.0, 3.0, 3.0, 2.0], &[-LN_2, 0.0, -0.5, -0.5, 1.0]),
            ([1.0, 3.0, 1.0, 1.0], &[0.0, 0.5, -0.5, 0.5, -0.5]),
            ([1.0, 3.0, 3.0, 3.0], &[0.0, 0.5, -0.5, -0.5, 0.5]),
            ([1.0, 3.0, 1.0, 3.0], &[-INF, 0.0, 0.0, 0.0, 0.0]),
            ([1.0, 3.0, 1.0, 0.999], &[-INF, 0.0, 0.0, 0.0, 0.0]),
            ([1.0, 3.0, 3.5, 2.0], &[NAN]),
        ],
    );
    check_cases(
        &device,
        |[low, high, peak, x]| Triangular::new(low, high, peak).cdf(x),
        &[
            ([1.0, 3.0, 1.0, 2.0], &[0.75, -0.125, -0.25, -0.125, 0.5]),
            ([0.0, 1.0, 0.0, 1e-30], &[2e-30, -1.0, -2e-30, -1.0, 2.0]),
        ],
    );
    check_cases(
        &device,
        |[low, high, peak, p]| Triangular::new(low, high, peak).icdf(p),
        &[
            ([1.0, 3.0, 1.0, 0.75], &[2.0, 0.25, 0.5, 0.25, 2.0]),
            ([1.0, 3.0, 3.0, 0.25], &[2.0, 0.5, 0.25, 0.25, 2.0]),
            ([0.0, 1.0, 0.0, 1e-30], &[5e-31, 0.5, 5e-31, 0.5, 0.5]),
            ([1.0, 3.0, 1.0, 0.0], &[1.0]),
            ([1.0, 3.0, 1.0, 1.0], &[3.0, 0.0, 1.0, 0.0]),
        ],
    );
}

#[test]
fn a_triangle_keeps_its_logarithms_at_the_ends_of_the_floats() {
    let (device, ln_width) = (Device::flex(), 6e38f64.ln());
    let at = |[low, high, peak]: [Tensor<1>; 3]| Triangular::new(low, high, peak);
    check_cases(&device, |corners| at(corners).log_prob(0.0), &[([-3e38, 3e38, 0.0], &[LN_2 - ln_width])]);
    check_cases(&device, |corners| at(corners).stddev(), &[([-3e38, 3e38, 0.0], &[3e38 / 6f64.sqrt()])]);
    check_cases(&device, |corners| at(corners).log_cdf(1e-30), &[([0.0, 1e8, 1e8], &[-76.0 * LN_10])]);
    check_cases(&device, |corners| at(corners).log_prob(1e-30), &[([0.0, 1e8, 1e8], &[LN_2 - 46.0 * LN_10])]);
}

/// Three floats span it, and the density is 0 at two of them.
#[test]
fn draws_of_a_narrow_triangle_are_scored_where_they_were() {
    let narrow = Triangular::new(single(&[1e8], &Device::flex()), 1e8 + 16.0, 1e8 + 8.0);
    let (draws, log_prob) = narrow.rsample_and_log_prob_with(Key::new(3), [200]);
    assert_same(&read(draws.value()), &[1e8 + 8.0; 200]);
    assert_within(&read(narrow.log_prob(&draws)), &read(log_prob), 1e-5);
}

#[test]
fn triangular_draws_in_half_precision_can_be_scored() {
    for dtype in [DType::F16, DType::BF16] {
        let peak = vector(&[0.5], &Device::flex(), dtype);
        for triangle in [Triangular::new(0.49, 0.51, &peak), Triangular::new(&peak, 0.515_625, &peak)] {
            let log_probs = read(triangle.log_prob(triangle.sample_with(Key::new(1), [1000])));
            assert!(log_probs.iter().all(|x| x.is_finite()), "{triangle:?}");
        }
    }
}

#[test]
fn a_peak_beyond_an_end_is_named() {
    assert_panics("Triangular::new: `high` must be at least `peak`, which is 4, found 3", || {
        Triangular::new(1, 3, 4)
    });
    let error = Triangular::new(1, 3, single(&[1.0, 0.5], &Device::flex())).validate().unwrap_err();
    assert_eq!(error.to_string(), "Triangular: `peak` must be at least `low`, found 0.5 at [1]");
}

#[test]
fn they_work_inside_wrappers() {
    // The rising side of a triangle is another triangle, and the upper side of the other an exponential.
    let x = single(&[0.25, 1.0, 1.75], &Device::flex());
    let rising = Truncated::new(Triangular::new(0, 5, 2), 0, 2);
    assert_close(&read(rising.log_cdf(&x)), &read(Triangular::new(0, 2, 2).log_cdf(&x)), 1e-6);
    let upper = Truncated::new(AsymmetricLaplace::new(0, 2, 1e4), 0, INF);
    assert_close(&read(upper.log_prob(&x)), &read(Exponential::new(5e3).log_prob(&x)), 1e-6);
    let mirrored = AsymmetricLaplace::new(1, 2, 4).scaled(-1);
    assert_close(&read(mirrored.sf(&x)), &read(AsymmetricLaplace::new(-1, 2, 0.25).sf(&x)), 1e-6);
}

/// With a flat prior, the likelihood of one value is the posterior in a mirror, and its evidence is 1.
#[test]
fn they_serve_as_a_prior_and_a_likelihood_in_raw_units() {
    let device = Device::flex();
    let model = |t: &mut vi::Trace| {
        t.latent("wait", &Triangular::new(1e-6, 5e-6, 1e-6), [t.particles(), 1]);
        let loc = t.flat("loc", Support::Real, [t.particles(), 1]);
        t.observe(&AsymmetricLaplace::new(loc, 1e8, 0.8), single(&[3e8], &device));
    };
    let evidence = with_seed_lock(|| vi::infer(model, &device)).unwrap().log_evidence();
    assert_within(&[evidence], &[0.0], 0.15);
}
