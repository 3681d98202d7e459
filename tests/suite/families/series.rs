//! The families whose mass or density is an infinite sum, or is divided by one.

use crate::{conformance::Space, support::*};
use burn::{prelude::*, tensor::DType};
use burn_prob::prelude::*;

conform! {
    tweedie "Tweedie" |mean, dispersion, power| Tweedie::new(mean, dispersion, power), [moments cdf atom], Space::Line,
        sets: [[3, 1.5, 1.4], [2500, 20, 1.7], [40, 0.02, 1.1]],
        extremes: [[1e8, 1e-6, 1.5], [1e-6, 1e8, 1.5], [5, 1, 1.01], [5, 40, 1.99], [1e6, 0.9, 1.0001], [3, 0.5, 1.9999]],
        tables: [log_prob [5, 5], log_cdf [9, 12], log_sf [6, 8]];
    zipf "Zipf" |s| Zipf::new(s), [entropy moments mode cdf], Space::Counts,
        sets: [[7.5]], extremes: [[1.0001], [1.05], [1.5], [2], [3], [50], [1e8]],
        tables: [log_prob [3, 5], entropy [3, 5], mean [3, 4], variance [6, 6],
            cdf [2, 3], log_cdf [4, 3], sf [3, 3], log_sf [3, 3]];
    skellam "Skellam" |a, b| Skellam::new(a, b), [moments mode cdf], Space::Counts,
        sets: [[1.5, 1], [0.02, 30], [4000, 2500]],
        extremes: [[0, 0], [9.5, 12], [0, 3], [40, 0], [1e-6, 1e-6], [1e8, 1e-6], [1e8, 1e8], [1e15, 1e15], [1e30, 1e30]],
        tables: [log_prob [4, 6], log_cdf [4, 6], sf [4, 5], log_sf [5, 5]];
}

fn double(values: &[f64]) -> Tensor<1> {
    shaped(values, [values.len()], &Device::flex(), DType::F64)
}

#[test]
fn tweedie_has_an_atom_at_zero() {
    // λ = 2 √μ/φ, whose logarithm has the slope 2 − ln μ in the power.
    let in_power = -2.0 * (2.0 - 4f64.ln());
    let at_zero: &[f64] = &[-2.0, -0.25, 1.0, in_power, 0.0];
    let device = &Device::flex();
    let (zero, below) = ([4.0, 2.0, 1.5, 0.0], [4.0, 2.0, 1.5, -1e-30]);
    let cases = [(zero, at_zero), (below, &[-INF, 0.0, 0.0, 0.0, 0.0]), ([4.0, 2.0, 2.0, 0.0], &[NAN])];
    check_cases(
        device,
        |[mean, dispersion, power, y]| Tweedie::new(mean, dispersion, power).log_prob(y),
        &cases,
    );
    check_cases(
        device,
        |[mean, dispersion, power, y]| Tweedie::new(mean, dispersion, power).log_cdf(y),
        &cases,
    );
    let claims = Tweedie::new(single(&[0.01, 4.0, 90.0], device), 2.0, 1.5);
    assert_same(&read(claims.icdf(claims.cdf(0.0))), &[0.0; 3]);
    assert_same(&read(claims.isf(claims.sf(0.0)).slice(0..2)), &[0.0; 2]);
    assert_same(&read(claims.icdf(1.0)), &[INF; 3]);
    assert_same(&read(claims.isf(1.0)), &[0.0; 3]);
}

#[test]
fn wrappers_tell_tweedie_s_mass_from_its_density() {
    let claims = Tweedie::new(double(&[4.0]), 2.0, 1.5);
    let (none, density) = ((-2f64).exp(), read(claims.prob(3.0))[0]);
    let inflated = ZeroInflated::from_probs(claims.clone(), 0.25);
    assert_close(&read(inflated.prob(double(&[0.0, 3.0]))), &[0.25 + 0.75 * none, 0.75 * density], 1e-14);
    let in_cents = claims.clone().scaled(100.0);
    assert_close(&read(in_cents.prob(double(&[0.0, 300.0]))), &[none, density / 100.0], 1e-14);
    let growth = claims.transformed(burn_prob::transform::Exp);
    assert_close(&read(growth.prob(double(&[1.0, 3f64.exp()]))), &[none, density / 3f64.exp()], 1e-14);
    let both = Tweedie::new(double(&[4.0, 9.0]), 2.0, 1.5);
    let mixture = MixtureSameFamily::new(Categorical::from_probs(double(&[0.5, 0.5])), both);
    assert_close(&read(mixture.prob(0.0)), &[0.5 * (none + (-3f64).exp())], 1e-14);
}

/// A change of units by c multiplies the dispersion by c²⁻ᵖ.
#[test]
fn tweedie_does_not_depend_on_the_units() {
    let (device, values) = (&Device::flex(), [0.01, 1.0, 2.75, 30.0]);
    for power in [1.25, 1.5, 1.75] {
        let results = |unit: f64| {
            let claims = Tweedie::new(single(&[3.0 * unit], device), 1.5 * unit.powf(2.0 - power), power);
            let y = single(&values.map(|y| y * unit), device);
            [read(claims.prob(&y) * unit), read(claims.cdf(&y)), read(claims.sf(&y))].concat()
        };
        for unit in [0.5f64.powi(20), 2f64.powi(28)] {
            assert_close(&results(unit), &results(1.0), 1e-5);
        }
    }
}

/// With a shape of 1/99, most single amounts are below the least `f32`.
#[test]
fn tweedie_draws_that_underflow_are_not_the_atom() {
    let [narrow, wide] = [DType::F32, DType::F64].map(|dtype| {
        let rare = Tweedie::new(shaped(&[1.0], [1], &Device::flex(), dtype), 100.0, f64::from(1.99f32));
        let draws = rare.sample_unrounded(Key::new(3), [2000]);
        [
            read(rare.log_prob(draws.clone())),
            read(rare.cdf(draws)),
            read(rare.sample_with(Key::new(3), [2000])),
        ]
    });
    assert!(wide[2].iter().filter(|y| 0.0 < **y && **y < 1e-50).count() > 100);
    assert!(narrow[2].iter().zip(&wide[2]).all(|(narrow, wide)| (*narrow == 0.0) == (*wide == 0.0)));
    assert_within(&narrow[0], &wide[0], 1e-3);
    assert_close(&narrow[1], &wide[1], 1e-5);
}

/// These rates are far past those of the tables. The skew is below rounding.
#[test]
fn vast_rates_give_normal_distributions() {
    let (device, peak) = (&Device::flex(), -0.5 * std::f64::consts::TAU.ln());
    for dispersion in [1e-20f64, 1e-36] {
        let narrow = Tweedie::new(single(&[1.0], device), dispersion, 1.3);
        assert_close(&read(narrow.log_prob(1.0)), &[peak - 0.5 * dispersion.ln()], 3e-7);
        assert_close(&read(narrow.cdf(single(&[0.999, 1.0, 1.001], device))), &[0.0, 0.5, 1.0], 1e-6);
    }
    let (wide, normal) = (
        Skellam::new(single(&[0.5f64.powi(-99)], device), 0.5f64.powi(-99)),
        Normal::new(0.0, 0.5f64.powi(-50)),
    );
    let k = single(&[-9e15, -1e15, 0.0, 3e14, 4e15], device);
    assert_close(&read(wide.log_prob(&k)), &read(normal.log_prob(&k)), 3e-7);
    assert_close(&read(wide.log_sf(&k).slice(1..)), &read(normal.log_sf(&k).slice(1..)), 1e-6);
}

#[test]
fn tweedie_quantiles_keep_both_tails() {
    let claims =
        Tweedie::new(double(&[3e4, 200.0, 5.0]), double(&[0.5, 0.3, 0.02]), double(&[1.5, 1.01, 1.99]));
    for p in [1e-200, 1e-12, 0.3] {
        assert_close(&read(claims.sf(claims.isf(p))), &[p; 3], 1e-11);
        assert_close(&read(claims.cdf(claims.icdf(p))), &[p; 3], 1e-11);
    }
}

/// The two types choose their nodes differently. The rates run from 10⁻⁵ to 10¹², and the powers up to the last floats.
#[test]
fn tweedie_agrees_between_precisions() {
    let row = |(ln_gap, is_high, decades, score): (f64, bool, f64, f64)| {
        let power = rounded(if is_high { 2.0 - ln_gap.exp() } else { 1.0 + ln_gap.exp() }, DType::F32);
        let shape = (2.0 - power) * 10f64.powf(decades);
        let y = 900.0 * (score / shape.max(1.0).sqrt()).exp();
        [900.0, 900f64.powf(2.0 - power) / shape, power, y].map(|x| rounded(x, DType::F32))
    };
    let choices = seeded((-16.0..-0.7f64, proptest::bool::ANY, -5.0..12.0f64, -8.0..8.0f64), 2000);
    let rows = Vec::from_iter(choices.into_iter().map(row));
    let [narrow, wide] = [DType::F32, DType::F64].map(|dtype| {
        let inputs = columns(&rows, 4, &Device::flex(), dtype);
        let (claims, y) = (Tweedie::new(&inputs[0], &inputs[1], &inputs[2]), &inputs[3]);
        [claims.log_prob(y), claims.log_cdf(y), claims.log_sf(y)].map(read)
    });
    for (method, (narrow, wide)) in narrow.iter().zip(&wide).enumerate() {
        for ((row, narrow), wide) in rows.iter().zip(narrow).zip(wide) {
            // Beside p = 1 the density has spikes, on whose sides the next float changes it by about ε/(p − 1).
            let allowed = epsilon(DType::F32) * (24.0 * wide.abs().max(1.0) + 0.01 / (row[2] - 1.0));
            assert!((narrow - wide).abs() < allowed, "method {method} at {row:?}: {narrow}, not {wide}");
        }
    }
}

#[test]
fn intervals_have_their_masses() {
    let (lead, ranks) = (Skellam::new(double(&[900.0]), 800.0), Zipf::new(double(&[1.01])));
    let k = double(&[101.0, 102.0, 103.0]);
    assert_close(&read(lead.log_prob_between(100.0, 103.0).exp()), &read(lead.prob(&k).sum()), 1e-14);
    assert_close(&read(ranks.log_prob_between(100.0, 103.0).exp()), &read(ranks.prob(&k).sum()), 1e-14);
    let claims = Tweedie::new(double(&[4.0]), 2.0, 1.5);
    assert_close(&read(claims.log_prob_between(-1.0, 0.0)), &[-2.0], 1e-15);
    assert_close(&read(claims.log_prob_between(0.0, INF).exp()), &[-(-2f64).exp_m1()], 1e-15);
}

#[test]
fn zipf_moments_diverge() {
    let ranks = Zipf::new(single(&[1.5, 2.0, 3.0], &Device::flex()));
    assert_close(&read(ranks.mean()), &[INF, INF, 1.368_432_777_620_206], 2e-7);
    assert_same(&[read(ranks.variance()), read(ranks.stddev())].concat(), &[INF; 6]);
    // The variance, 2⁻²⁰⁰, has underflowed.
    assert_close(&read(Zipf::new(single(&[200.0], &Device::flex())).stddev()), &[0.5f64.powi(100)], 2e-7);
    assert_same(&read(ranks.log_prob(single(&[0.0, -1.0, 1.5], &Device::flex()))), &[-INF; 3]);
}

#[test]
fn zipf_quantiles_are_least() {
    let ranks = Zipf::new(double(&[1.3, 2.0, 4.5, 50.0]));
    for p in [0.9, 0.2, 1e-4] {
        let k = ranks.isf(p);
        assert!(read(ranks.sf(&k)).iter().all(|above| *above <= p));
        assert!(read(ranks.sf(k.clone() - 1.0)).iter().all(|above| *above > p));
    }
    // Half of the mass is beyond 10³⁰⁰⁰.
    assert_same(&read(Zipf::new(double(&[1.0001])).median()), &[INF]);
    assert_same(&read(ranks.isf(1e-40).slice(3..)), &[6.0]);
}

#[test]
fn skellam_with_a_rate_of_zero_is_poisson() {
    let (k, rate) = (double(&[-1.0, 0.0, 1.0, 7.0, 300.0]), double(&[6.5]));
    let (poisson, up, down) = (Poisson::new(&rate), Skellam::new(&rate, 0.0), Skellam::new(0.0, &rate));
    assert_close(&read(up.log_prob(&k)), &read(poisson.log_prob(&k)), 1e-15);
    assert_close(&read(down.log_prob(-k.clone())), &read(poisson.log_prob(&k)), 1e-15);
    assert_close(&read(up.log_cdf(&k)), &read(poisson.log_cdf(&k)), 1e-14);
    assert_close(
        &read(down.log_cdf(-k.clone() - 1.0).slice(1..)),
        &read(poisson.log_sf(&k).slice(1..)),
        1e-14,
    );
    assert_same(
        &[read(up.icdf(0.0)), read(down.icdf(0.0)), read(down.icdf(1.0))].concat(),
        &[0.0, -INF, 0.0],
    );

    // The slopes are one-sided: p(k − 1) − p(k) and p(k + 1) − p(k) for a mass, and p(k) and −p(k + 1) for a tail.
    let (device, none) = (&Device::flex(), (-2f64).exp());
    let masses: [(_, &[f64]); 3] = [
        ([0.0, 2.0, 1.0], &[0.0, none, 0.0]),
        ([2.0, 0.0, -1.0], &[0.0, 0.0, none]),
        ([0.0, 2.0, 0.0], &[none, none, -none]),
    ];
    check_cases(device, |[a, b, k]| Skellam::new(a, b).prob(k), &masses);
    let tails: [(_, &[f64]); 3] = [
        ([0.0, 2.0, 0.0], &[0.0, none, 0.0]),
        ([0.0, 2.0, -1.0], &[none, 2.0 * none, -none]),
        ([0.0, 2.0, 1.0], &[0.0; 3]),
    ];
    check_cases(device, |[a, b, k]| Skellam::new(a, b).sf(k), &tails);
}

/// Beside 10¹⁰, an `f32` holds only the multiples of 1,024.
#[test]
fn skellam_draws_keep_their_last_digits() {
    let draws = read(Skellam::new(single(&[1e10], &Device::flex()), 1e10).sample_with(Key::new(0), [4000]));
    let odd = mean(&Vec::from_iter(draws.iter().map(|k| k.abs() % 2.0)));
    assert!((odd - 0.5).abs() < 0.035, "{odd}");
}

#[test]
fn skellam_takes_integers_that_no_float_holds() {
    for (rate2, k) in [(3.0, 1_000_020_001), (4096.0, 999_999_999)] {
        let [narrow, wide] = [DType::F32, DType::F64].map(|dtype| {
            let lead = Skellam::new(shaped(&[1e9], [1], &Device::flex(), dtype), rate2);
            [read(lead.log_prob(k)), read(lead.sf(k))].concat()
        });
        assert_close(&narrow, &wide, 5e-7);
    }
}
