//! Recursions along time, against plain loops and sums over every path.

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::{
    prelude::*,
    sequence::{hmm_marginal, linear_recurrence},
};

on_devices!(
    a_recurrence_and_its_gradients_match_a_loop,
    a_zero_gain_or_state_forgets_what_overflows,
    a_hidden_markov_model_sums_over_every_path,
    forbidden_moves_and_far_observations_keep_their_digits,
    a_long_series_keeps_its_posterior_probabilities
);

/// Numbers in (−1, 1) that `f32` holds.
fn wavy(count: usize, phase: f64) -> Vec<f64> {
    (0..count).map(|i| rounded((phase + 1.7 * (i * i % 101) as f64).sin(), DType::F32)).collect()
}

fn a_recurrence_and_its_gradients_match_a_loop(device: &Device) {
    for dtype in main_precisions(device) {
        // Time is the middle axis. The gains are each step's own, or one for each column.
        for (steps, gain_steps) in [(1, 1), (7, 7), (70, 70), (70, 1)] {
            let (gains, inputs) = (wavy(gain_steps * 3, 0.0), wavy(2 * steps * 3, 1.0));
            let gain_at = |place: usize| place % (gain_steps * 3);
            let (mut states, mut totals) = (inputs.clone(), vec![1.0; inputs.len()]);
            let mut of_gains = vec![0.0; gains.len()];
            let later = || (0..inputs.len()).filter(|place| place / 3 % steps > 0);
            later().for_each(|place| states[place] += gains[gain_at(place)] * states[place - 3]);
            later().rev().for_each(|place| totals[place - 3] += gains[gain_at(place)] * totals[place]);
            later().for_each(|place| of_gains[gain_at(place)] += totals[place] * states[place - 3]);

            let arguments = [
                shaped(&gains, [1, gain_steps, 3], device, dtype),
                shaped(&inputs, [2, steps, 3], device, dtype),
            ];
            let found = with_gradients(&arguments, |x| linear_recurrence(&x[0], &x[1], -2));
            for (found, expected) in found.iter().zip([states, of_gains, totals]) {
                let size = expected.iter().fold(1.0, |most, x| x.abs().max(most));
                assert_within(found, &expected, 16.0 * epsilon(dtype) * size);
            }
        }
    }
}

fn a_zero_gain_or_state_forgets_what_overflows(device: &Device) {
    let (gains, inputs) = (single(&[NAN, 1.0, 0.0, 2.0], device), single(&[1.0, INF, 3.0, 1.0], device));
    assert_same(&read(linear_recurrence(gains, inputs, 0)), &[1.0, INF, 3.0, 7.0]);
    let late = [vec![0.0; 198], vec![1.0; 2]].concat();
    assert_same(&read(linear_recurrence(1024.0, single(&late, device), 0))[197..], &[0.0, 1.0, 1025.0]);
}

#[test]
fn a_recurrence_takes_half_floats_and_no_steps() {
    let ones = vector(&[1.0; 4000], &Device::flex(), DType::F16);
    let sums = linear_recurrence(1.0, ones, 0);
    assert_eq!((sums.dtype(), read(sums)[3999]), (DType::F16, 4000.0));
    assert_eq!(linear_recurrence(0.5, Tensor::<2>::zeros([3, 0], &Device::flex()), 1).dims(), [3, 0]);
    let [three, four] = [3, 4].map(|size| Tensor::<1>::zeros([size], &Device::flex()));
    assert_panics("linear_recurrence", || linear_recurrence(three, four, 0));
}

/// The log-likelihood of one series, and its gradient in each argument.
fn over_paths([initial, moves, emissions]: [&[f64]; 3]) -> [Vec<f64>; 4] {
    let (states, steps) = (initial.len(), emissions.len() / initial.len());
    let places = |path: usize| {
        let state = move |step: usize| path / states.pow(step as u32) % states;
        let moved = (1..steps)
            .map(move |t| (1, (((t - 1) * states + state(t - 1)) * states + state(t)) % moves.len()));
        [(0, state(0))].into_iter().chain(moved).chain((0..steps).map(move |t| (2, t * states + state(t))))
    };
    let log =
        |path: usize| places(path).map(|(part, place)| [initial, moves, emissions][part][place]).sum::<f64>();
    let logs = Vec::from_iter((0..states.pow(steps as u32)).map(log));
    let peak = logs.iter().copied().fold(-INF, f64::max);
    let total = peak + logs.iter().map(|log| (log - peak).exp()).sum::<f64>().ln();
    let mut gradients = [initial, moves, emissions].map(|part| vec![0.0; part.len()]);
    for (path, log) in logs.iter().enumerate() {
        places(path).for_each(|(part, place)| gradients[part][place] += (log - total).exp());
    }
    let [initial, moves, emissions] = gradients;
    [vec![total], initial, moves, emissions]
}

/// `moves` holds one matrix, or one for each step after the first.
fn found(parts @ [initial, moves, emissions]: [&[f64]; 3], device: &Device, dtype: DType) -> Vec<Vec<f64>> {
    let k = initial.len();
    with_gradients(&parts.map(|part| vector(part, device, dtype)), |x| {
        let (first, seen) = (x[0].clone().reshape([1, k]), x[2].clone().reshape([emissions.len() / k, k]));
        let total = match moves.len() / (k * k) {
            1 => hmm_marginal(first, x[1].clone().reshape([k, k]), seen),
            count => hmm_marginal(first, x[1].clone().reshape([count, k, k]), seen),
        };
        total.reshape([1])
    })
}

#[track_caller]
fn check_paths(parts: [&[f64]; 3], device: &Device, epsilons: f64) {
    let expected = over_paths(parts);
    for dtype in main_precisions(device) {
        let (found, tolerance) = (found(parts, device, dtype), epsilons * epsilon(dtype));
        assert_within(&found[0], &expected[0], tolerance * expected[0][0].abs().max(1.0));
        assert_within(&found[1..].concat(), &expected[1..].concat(), tolerance);
    }
}

fn a_hidden_markov_model_sums_over_every_path(device: &Device) {
    for (states, steps, matrices) in [(1, 3, 1), (3, 1, 1), (3, 5, 1), (2, 7, 6)] {
        let parts = [wavy(states, 0.0), wavy(matrices * states * states, 1.0), wavy(steps * states, 2.0)];
        check_paths(parts.each_ref().map(Vec::as_slice), device, 32.0);
    }
}

fn forbidden_moves_and_far_observations_keep_their_digits(device: &Device) {
    // The chain never goes back. The first state is 2,000 nats behind, and then the only one that is possible.
    let (initial, moves) = ([0.0, -INF], [-0.5, -1.0, -INF, 0.0]);
    check_paths(
        [&initial, &moves, &[0.0, 0.0, -2000.0, 0.0, -1.0, -1.0, 0.0, -INF, -1.0, -1.5]],
        device,
        4000.0,
    );

    let near = found([&initial, &moves, &[0.0, 0.0, 0.0, -1.0, 0.5, 0.0]], device, DType::F32);
    let far = found([&initial, &moves, &[0.0, 0.0, -1e7, -1e7 - 1.0, 0.5, 0.0]], device, DType::F32);
    assert_within(&far[1..].concat(), &near[1..].concat(), 1e-6);

    let impossible = found([&initial, &moves, &[0.0, 0.0, -INF, 0.0, 0.0, -INF]], device, DType::F32);
    assert!(impossible[0] == [-INF] && impossible[1..].concat() == [0.0; 12], "{impossible:?}");
    assert!(found([&initial, &moves, &[0.0, 0.0, NAN, 0.0, 0.0, 0.0]], device, DType::F32)[0][0].is_nan());
}

/// With equal rows of transitions, the steps are independent mixtures.
fn a_long_series_keeps_its_posterior_probabilities(device: &Device) {
    let (weights, emissions) =
        ([-0.25, -1.5], Vec::from_iter(wavy(20_002, 0.0).iter().map(|x| (x * 64.0).round() / 16.0 - 9.0)));
    let terms = Vec::from_iter(emissions.iter().zip(weights.iter().cycle()).map(|(a, b)| f64::exp(a + b)));
    let total: f64 = terms.chunks(2).map(|pair| (pair[0] + pair[1]).ln()).sum();
    let shares =
        Vec::from_iter(terms.chunks(2).flat_map(|pair| pair.iter().map(|term| term / (pair[0] + pair[1]))));
    let found = found([&weights, &weights.repeat(2), &emissions], device, DType::F32);
    assert_close(&found[0], &[total], 3e-7);
    assert_within(&found[3], &shares, 3e-6);
}

#[test]
fn series_broadcast_and_padding_changes_nothing() {
    let device = Device::flex();
    let (initial, moves) =
        (matrix(&[[0.25, 0.75]], &device).log(), matrix(&[[0.5, 0.5], [0.125, 0.875]], &device).log());
    let (states, counts) = (Poisson::new(matrix(&[[1.0, 6.0]], &device)), [0.0, 7.0, 5.0, 1.0]);
    let alone = [4, 2].map(|steps| {
        read(hmm_marginal(
            &initial,
            &moves,
            states.log_prob(single(&counts[..steps], &device).unsqueeze_dim::<2>(1)),
        ))
    });
    let padded = shaped(&[0.0, 7.0, 5.0, 1.0, 0.0, 7.0, NAN, NAN], [2, 4, 1], &device, DType::F32);
    let masked = Masked::new(states.expand([2, 4, 2]), padded.clone().is_nan().bool_not());
    let both = hmm_marginal(initial.clone().unsqueeze::<3>(), &moves, masked.log_prob(padded));
    assert_eq!(both.dims(), [2, 1, 1]);
    assert_close(&read(both), &alone.concat(), 3e-7);

    let none = hmm_marginal(0.0, &moves, Tensor::<3>::zeros([0, 4, 2], &device));
    assert_eq!(none.dims(), [0, 1, 1]);
    assert_panics("must be [.., 1, 3]", || {
        hmm_marginal(&initial, &moves, Tensor::<2>::zeros([4, 3], &device))
    });
    assert_panics("needs a step", || hmm_marginal(&initial, &moves, Tensor::<2>::zeros([0, 2], &device)));
}
