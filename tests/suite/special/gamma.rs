//! Factorials, binomial coefficients and Bernoulli numbers.

use crate::{elementwise::*, support::*};
use burn::{prelude::*, tensor::DType};
use burn_prob::special::{bernoulli, comb, factorial, gamma, lchoose};

on_devices!(whole_factorials_are_correctly_rounded, binomial_coefficients_are_exact_where_a_float_holds_them);

const EULER: f64 = 0.577_215_664_901_532_9;

fn nearest(whole: u128, dtype: DType) -> f64 {
    if dtype == DType::F32 { f64::from(whole as f32) } else { whole as f64 }
}

fn whole_factorials_are_correctly_rounded(device: &Device) {
    for dtype in main_precisions(device) {
        let n = vector(&Vec::from_iter((0..=34).map(f64::from)), device, dtype);
        assert_same(
            &read(factorial(n)),
            &Vec::from_iter((0..=34).map(|n| nearest((1..=n).product(), dtype))),
        );
    }
}

fn binomial_coefficients_are_exact_where_a_float_holds_them(device: &Device) {
    for dtype in main_precisions(device) {
        let is_held = |whole: u128| nearest(whole, dtype) as u128 == whole;
        let mut rows = Vec::new();
        for n in (0..1200).chain((11..60).flat_map(|power| [0, 1, 2].map(|more| (1u128 << power) + more))) {
            let mut count = Some(1u128);
            for k in 0..=n / 2 {
                let Some(exact) = count else { break };
                let held = [k, n - k].into_iter().filter(|k| [n, *k, exact].into_iter().all(is_held));
                rows.extend(held.map(|k| [n, k, exact].map(|whole| whole as f64)));
                count = exact.checked_mul(n - k).map(|product| product / (k + 1));
            }
        }
        let inputs = columns(&rows, 2, device, dtype);
        assert!(rows.len() > 7000);
        assert_same(&read(comb(&inputs[0], &inputs[1])), &Vec::from_iter(rows.iter().map(|row| row[2])));
    }
}

#[test]
fn they_keep_their_identities() {
    let (k, rest) = (spread(0.0, 60.0, 0), spread(0.0, 60.0, 1));
    let (n, next) = (k.clone() + rest.clone(), |x: &Tensor<1>| x.clone() + 1.0);
    assert_identity(factorial(&n), gamma(next(&n)), 0.0, 4.0);
    assert_identity(comb(&n, &k), factorial(&n) / factorial(&k) / factorial(&rest), 0.0, 6.0);
    assert_identity(comb(next(&n), &k) + comb(next(&n), next(&k)), comb(n.clone() + 2.0, next(&k)), 0.0, 6.0);
    assert_identity(comb(&n, &k).log(), lchoose(&n, &k), 1.0, 4.0);
}

#[test]
fn gradients_are_one_sided_at_the_ends_and_zero_beyond() {
    let device = Device::flex();
    check_cases(
        &device,
        |[n]| factorial(n),
        &[([0.0], &[1.0, -EULER]), ([-0.5], &[0.0, 0.0]), ([-1.0], &[0.0, 0.0]), ([INF], &[INF, INF])],
    );
    check_cases(
        &device,
        |[n, k]| comb(n, k),
        &[
            ([2.0, 0.0], &[1.0, 0.0, 1.5]),
            ([2.0, 2.0], &[1.0, 1.5, -1.5]),
            ([4.0, 2.0], &[6.0, 3.5, 0.0]),
            ([2.0, 2.5], &[0.0; 3]),
            ([2.0, -0.5], &[0.0; 3]),
            ([-3.0, 2.0], &[0.0; 3]),
            ([NAN, -1.0], &[NAN; 3]),
        ],
    );
}

#[test]
fn a_slope_outlasts_the_overflow_of_its_value() {
    // The slope of n (n − 1)/2 is n − 1/2.
    for (dtype, n) in [(DType::F32, 2f64.powi(125)), (DType::F64, 2f64.powi(1020))] {
        let found = with_gradients(&[vector(&[n], &Device::flex(), dtype)], |n| comb(&n[0], 2));
        assert_close(&found.concat(), &[INF, n], 6.0 * epsilon(dtype));
    }
}

#[test]
fn integers_count_with_all_their_digits() {
    let (odd, huge) = ((1 << 24) + 1, (1 << 60) + 1);
    let n = integers(&[odd, odd, odd - 1, odd, huge]);
    let found = read(comb(n, integers(&[odd - 1, odd - 2, odd, 2, huge - 1])));
    let pairs = 2f64.powi(23) * odd as f64;
    assert_same(&found, &[odd as f64, pairs, 0.0, pairs, huge as f64].map(|x| rounded(x, DType::F32)));
    let n = integers(&[odd, odd + 1, odd + 3, huge, huge + 1, huge + 3, -1]);
    assert_same(&read(bernoulli(n)), &[0.0, INF, -INF, 0.0, INF, -INF, NAN]);
    assert_panics("bernoulli: `n` must be a whole number, at least 0", || bernoulli::<1>(2.5));
}

#[test]
fn forward_mode_nests() {
    second_derivatives! { factorial(n = -1.0..12.0) comb(n = 0.0..20.0, k = -1.0..12.0) }
}
