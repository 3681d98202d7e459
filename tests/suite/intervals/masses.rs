//! `log_prob_between` at its edges, and through the wrappers.

use super::*;
use std::f64::consts::{LN_2, TAU};

fn has_its_edges(device: &Device) {
    check_cases(
        device,
        |[rate, low, high]| Exponential::new(rate).log_prob_between(low, high),
        &[
            ([2.0, 1e4, INF], &[-2e4, -1e4, -2.0, 0.0]),
            ([2.0, -INF, INF], &[0.0, 0.0, 0.0, 0.0]),
            ([2.0, 1.0, 1.0], &[-INF, 0.0, 0.0, 0.0]),
            ([2.0, 3.0, 1.0], &[-INF, 0.0, 0.0, 0.0]),
            ([2.0, -3.0, -1.0], &[-INF, 0.0, 0.0, 0.0]),
            ([2.0, INF, INF], &[-INF, 0.0, 0.0, 0.0]),
            ([2.0, NAN, 1.0], &[NAN]),
            ([-2.0, 0.0, 1.0], &[NAN]),
        ],
    );
    check_cases(
        device,
        |[scale, low, high]| Logistic::new(0, scale).log_prob_between(low, high),
        &[
            ([2.0, 1e4, INF], &[-5e3, 2500.0, -0.5, 0.0]),
            ([2.0, -INF, INF], &[0.0, 0.0, 0.0, 0.0]),
            ([2.0, 3.0, 1.0], &[-INF, 0.0, 0.0, 0.0]),
            ([2.0, INF, INF], &[-INF, 0.0, 0.0, 0.0]),
            ([2.0, NAN, 1.0], &[NAN]),
            ([-2.0, 0.0, 1.0], &[NAN]),
        ],
    );
}
on_devices!(has_its_edges);

/// Where the two tails are equal as floats, in raw units.
#[test]
fn a_narrow_interval_keeps_its_mass_through_a_wrapper() {
    let ends = |low: f64, high: f64| [low, high].map(|end| numbers(&[end], DType::F32));
    let [low, high] = ends(1e6, 1e6 + 1.0);
    let expected = -0.5 * TAU.ln() - 1e6f64.ln() - 0.5 * ((1e6f64 + 0.5).ln() - 13.0).powi(2) - 5e-7;
    let log_normal = Normal::new(13.0, 1.0).transformed(transform::Exp);
    assert_within(&read(log_normal.log_prob_between(&low, &high)), &[expected], 4e-6);
    assert_within(&read(LogNormal::new(13.0, 1.0).log_prob_between(&low, &high)), &[expected], 4e-6);
    assert_within(&read(Discretized::new(log_normal, 0, INF).log_prob(1e6)), &[expected], 4e-6);

    let flat = -0.5 * TAU.ln() - 3e9f64.ln();
    let wide = Normal::new(0.0, 1.0).scaled(-3e9);
    assert_within(&read(wide.log_prob_between(&low, &high)), &[flat], 4e-6);
    assert_within(
        &read(ZeroInflated::from_probs(wide.clone(), 0.5).log_prob_between(&low, &high)),
        &[flat - LN_2],
        4e-6,
    );
    assert_within(&read(Folded::new(wide.clone()).log_prob_between(&low, &high)), &[flat + LN_2], 4e-6);
    assert_within(
        &read(Truncated::new(wide.clone(), 0, INF).log_prob_between(&low, &high)),
        &[flat + LN_2],
        4e-6,
    );
    assert_within(&read(Censored::new(wide.clone(), 0, INF).log_prob_between(&low, &high)), &[flat], 4e-6);
    let claims = Tweedie::new(1e6, 1e3, 1.5);
    assert_within(&read(claims.log_prob_between(&low, &high)), &read(claims.log_prob(1e6 + 0.5)), 4e-6);
    // No float lies between this level and the next.
    assert_within(&read(Discretized::new(wide, -INF, INF).log_prob(-3e7)), &[flat - 5e-5], 4e-6);
}

/// The density is 1 − |x|, and its slope in the peak is that with the sign of x.
#[test]
fn a_narrow_interval_may_hold_a_corner() {
    let (width, peak) = (2f64.powi(-16), numbers(&[0.0], DType::F64));
    let [low, high] = [-0.25 * width, 0.75 * width];
    let found = with_gradients(&[peak], |peak| Triangular::new(-1, 1, &peak[0]).log_prob_between(low, high));
    let mass = width - 0.5 * (low * low + high * high);
    assert_close(&found[0], &[mass.ln()], 1e-15);
    assert_close(&found[1], &[(high + low + 0.5 * (low * low - high * high)) / mass], 1e-13);
}

/// Both of a mixture's tails are 1/2 there, and its density falls by many orders across the interval.
#[test]
fn the_valley_of_a_mixture_keeps_its_mass() {
    let pair = |values: [f64; 2]| numbers(&values, DType::F32);
    let weights = Categorical::from_probs(pair([0.5, 0.5]));
    let mixture = MixtureSameFamily::new(weights, Laplace::new(pair([-100.0, 100.0]), 1.0));
    assert_within(&read(mixture.log_prob_between(-30.0, 30.0)), &[-70.0 - LN_2], 2e-5);
    assert_within(&read(mixture.scaled(-2).log_prob_between(-60.0, 60.0)), &[-70.0 - LN_2], 2e-5);
    let valley = Truncated::new(mixture, -30, 30);
    assert_close(&read(valley.icdf(0.25)), &[-30.0 + LN_2], 1e-6);
}

#[test]
fn the_lower_end_is_left_out_and_the_upper_one_counted() {
    let inflated = ZeroInflated::from_probs(Exponential::new(1.0), 0.25);
    assert_close(&read(inflated.log_prob_between(-1.0, 0.0)), &[0.25f64.ln()], 1e-6);
    assert_close(&read(inflated.log_prob_between(0.0, INF)), &[0.75f64.ln()], 1e-6);
    let mirrored = Poisson::new(2.0).scaled(-0.1);
    assert_close(&read(mirrored.log_prob_between(-0.3, -0.2)), &[LN_2 - 2.0], 1e-6);
    let many = Poisson::new(1e6);
    assert_close(&read(many.log_prob_between(999_999, 1_000_000)), &read(many.log_prob(1_000_000)), 1e-6);
}

#[test]
fn half_floats_are_rounded_once() {
    let of = |dtype: DType| {
        let [loc, low, high] = [0.5, 12.0, 12.25].map(|x| numbers(&[x], dtype));
        let (normal, x) = (Normal::new(loc, 1.0), numbers(&[12.125], dtype));
        let shifted = Truncated::new(normal.shifted(numbers(&[0.25], dtype)), &low, &high);
        let cut = Truncated::new(normal.clone(), &low, &high);
        [normal.log_prob_between(&low, &high), cut.log_prob(&x), cut.cdf(&x), shifted.log_prob(&x)]
            .map(|x| read(x)[0])
    };
    assert_close(&of(DType::BF16), &of(DType::F64), 0.5 * epsilon(DType::BF16));
}

#[test]
fn counts_far_out_keep_their_masses() {
    let zipf = Zipf::new(2.0);
    let ln_mass = |k: f64| -2.0 * k.ln() - (std::f64::consts::PI.powi(2) / 6.0).ln();
    assert_close(&read(zipf.log_prob_between(1e7 - 1.0, 1e7)), &[ln_mass(1e7)], 2e-7);
    assert_close(&read(zipf.log_prob_between(1e7, 1e7 + 100.0)), &[ln_mass(1e7 + 50.5) + 100f64.ln()], 2e-7);
    assert_close(&read(Folded::new(zipf.clone()).log_prob_between(99_999, 1e5)), &[ln_mass(1e5)], 2e-7);
    assert_close(&read(Truncated::new(zipf, 0, 1e9).log_prob_between(99_999, 1e5)), &[ln_mass(1e5)], 2e-7);

    let (claims, high) = (Tweedie::new(2.0, 1.5, 1.5), numbers(&[1.0 + 2f64.powi(-30)], DType::F64));
    assert_close(
        &read(claims.log_prob_between(1.0, &high)),
        &[read(claims.log_prob(&high))[0] - 30.0 * LN_2],
        1e-10,
    );
}
