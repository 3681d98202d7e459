//! Rows of every length that a GPU treats in its own way, against plain arithmetic in `f64`.

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::{prelude::*, special};

on_devices!(
    rows_of_logits_keep_their_digits,
    edges_hold_wherever_in_a_row_they_lie,
    short_rows_in_views_and_odd_batches,
    a_broadcast_parameter_sums_its_gradient,
);

/// A thread to a row; teams with vectors of 4, 1 and 2; a wide cube; and a row that is cut into parts.
const LENGTHS: [usize; 8] = [3, 16, 20, 101, 1002, 4096, 128_000, 600_000];

fn noise(place: usize) -> f64 {
    (place as f64 * 12.9898).sin() * 43_758.545 % 1.0
}

fn tensor(rows: &[Vec<f64>], device: &Device) -> Tensor<2> {
    shaped(&rows.concat(), [rows.len(), rows[0].len()], device, DType::F32)
}

/// The peak, and the logarithm of the total weight measured against it.
fn peak_and_log(row: &[f64]) -> (f64, f64) {
    let peak = row.iter().copied().fold(-INF, f64::max);
    let rest: f64 = row.iter().filter(|x| **x < peak).map(|x| (x - peak).exp()).sum();
    (peak, (rest + (row.iter().filter(|x| **x == peak).count() - 1) as f64).ln_1p())
}

fn rows_of_logits_keep_their_digits(device: &Device) {
    for length in LENGTHS {
        let kinds: [&dyn Fn(usize) -> f64; 6] = [
            &|i| 5.0 * noise(i),
            // A running peak rises at every step, or never.
            &|i| 3.0 * i as f64 / length as f64,
            &|i| 1000.0 - 3.0 * i as f64 / length as f64,
            &|i| (3.0 * noise(i)).round(),
            &|i| if i == length - 1 { 41.3 } else { noise(i) },
            &|i| if i < length * 2 / 3 { -INF } else { noise(i) - 1e4 },
        ];
        let rows = kinds.map(|kind| Vec::from_iter((0..length).map(|i| rounded(kind(i), DType::F32))));
        let (x, totals) = (tensor(&rows, device), rows.each_ref().map(|row| peak_and_log(row)));
        let found = with_gradients(std::slice::from_ref(&x), |x| {
            Categorical::from_logits(&x[0]).log_prob(length as i64 - 1)
        });
        let sums = read(special::logsumexp(&x, 1));
        if only_compiles(device) {
            continue;
        }
        assert_close(&sums, &totals.map(|(peak, log)| peak + log), 1.3e-7);
        for (number, (row, (peak, log))) in rows.iter().zip(totals).enumerate() {
            let log_prob = |x: &f64| x - peak - log;
            let mut slopes = Vec::from_iter(row.iter().map(|x| -log_prob(x).exp()));
            slopes[length - 1] = -log_prob(&row[length - 1]).exp_m1();
            assert_close(&[found[0][number]], &[log_prob(&row[length - 1])], 2e-7);
            assert_close(&found[1][number * length..][..length], &slopes, 4e-7);
        }
    }
}

fn edges_hold_wherever_in_a_row_they_lie(device: &Device) {
    for length in [3, 101, 4096, 40_000] {
        for place in [0, length / 2, length - 1] {
            // The entry at that place, and all the others.
            let cases = [
                [NAN, 0.0],
                [NAN, -INF],
                [NAN, INF],
                [INF, 0.0],
                [0.0, INF],
                [-INF, -INF],
                [2.0, -INF],
                [3e38, -3e38],
                [0.0, -96.0],
            ];
            let rows = cases.map(|[own, other]| {
                Vec::from_iter((0..length).map(|i| if i == place { own } else { other }))
            });
            let x = tensor(&rows, device);
            let [sums, log_probs] =
                [special::logsumexp(&x, 1), Categorical::from_logits(&x).log_prob(place as i64)].map(read);
            if only_compiles(device) {
                continue;
            }
            let greatest = rounded(3e38, DType::F32);
            assert_same(&sums[..8], &[NAN, NAN, NAN, INF, INF, -INF, 2.0, greatest]);
            assert_same(&log_probs[..8], &[NAN, NAN, NAN, NAN, NAN, NAN, 0.0, 0.0]);
            // Each of these weights is subnormal, with about 10 bits.
            let tiny = (length - 1) as f64 * (-96f64).exp();
            assert_close(&[sums[8], -log_probs[8]], &[tiny; 2], 5e-4);
        }
    }
}

fn short_rows_in_views_and_odd_batches(device: &Device) {
    for (count, length, width) in
        [(1, 3, 3), (259, 3, 3), (259, 10, 10), (130, 10, 13), (257, 5, 16), (131, 7, 40)]
    {
        let rows = Vec::from_iter(
            (0..count)
                .map(|row| Vec::from_iter((0..width).map(|i| rounded(noise(row * width + i), DType::F32)))),
        );
        let found = read(special::log_softmax(tensor(&rows, device).narrow(1, 0, length), 1));
        let expected = rows.iter().flat_map(|row| {
            let (peak, log) = peak_and_log(&row[..length]);
            row[..length].iter().map(move |x| x - peak - log)
        });
        if !only_compiles(device) {
            assert_close(&found, &Vec::from_iter(expected), 3e-7);
        }
    }
}

fn a_broadcast_parameter_sums_its_gradient(device: &Device) {
    for ([rows, columns], own) in
        [([700, 500], [1, 1]), ([700, 500], [1, 500]), ([700, 500], [700, 1]), ([90_000, 3], [1, 3])]
    {
        let values = Vec::from_iter((0..rows * columns).map(|i| rounded(2.0 + noise(i), DType::F32)));
        let x = shaped(&values, [rows, columns], device, DType::F32).autodiff();
        let parameters =
            [1.0, 4.0].map(|value| shaped(&vec![value; own[0] * own[1]], own, device, DType::F32));
        let found = with_gradients(&parameters, |p| Gamma::new(&p[0], &p[1]).log_prob(&x));
        // ln(rate · x) − ψ(1), and 1/rate − x.
        let mut expected = [(); 2].map(|()| vec![0.0; own[0] * own[1]]);
        for (i, x) in values.iter().enumerate() {
            let position = i / columns % own[0] * own[1] + i % columns % own[1];
            expected[0][position] += (4.0 * x).ln() + std::f64::consts::EULER_GAMMA;
            expected[1][position] += 0.25 - x;
        }
        if !only_compiles(device) {
            assert_close(&found[1..].concat(), &expected.concat(), 3e-7);
        }
    }
}
