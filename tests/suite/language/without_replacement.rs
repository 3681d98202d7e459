//! Draws without replacement, and their probability.

use super::*;
use std::collections::HashMap;

on_devices!(orders_come_up_at_their_rates, the_log_probability_keeps_its_digits);

fn rows_of(classes: Tensor<2, Int>) -> Vec<Vec<usize>> {
    let all = Vec::from_iter(classes.to_data().iter::<i64>().map(|class| class as usize));
    all.chunks(classes.dims()[1]).map(Vec::from).collect()
}

fn classes(order: &[usize], device: &Device) -> Tensor<1, Int> {
    Tensor::from_data(&Vec::from_iter(order.iter().map(|class| *class as i32))[..], device)
}

/// The log probability and then its gradient, with a softmax of its own for each draw.
fn defined(logits: &[f64], order: &[usize]) -> Vec<f64> {
    let (mut left, mut results) = (logits.to_vec(), vec![0.0; 1 + logits.len()]);
    for &class in order {
        let own = std::mem::replace(&mut left[class], -INF);
        let others: f64 = left.iter().map(|x| (x - own).exp()).sum();
        results[0] -= others.ln_1p();
        results[1 + class] += others / (1.0 + others);
        left.iter().zip(&mut results[1..]).for_each(|(x, slope)| *slope -= (x - own).exp() / (1.0 + others));
    }
    results
}

fn orders_come_up_at_their_rates(device: &Device) {
    const DRAWS: usize = 6000;
    // Beside −10⁹, one float would have no room for the noise.
    for logits in [[0.0, 1.0, -INF, -0.5, 0.3], [-1e9, 0.0, -1e9, -INF, -1e9]] {
        let urn = Categorical::from_logits(matrix(&[logits], device)).expand([DRAWS, 1]);
        let mut counts = HashMap::<_, f64>::new();
        for order in rows_of(urn.sample_without_replacement_with(Key::new(0), 3)) {
            *counts.entry(order).or_default() += 1.0;
        }
        let mut total = 0.0;
        for (order, count) in counts {
            let expected = DRAWS as f64 * defined(&logits, &order)[0].exp();
            assert!((count - expected).abs() < 3.5 * expected.sqrt(), "{order:?}: {count} for {expected}");
            total += expected;
        }
        assert_close(&[total], &[DRAWS as f64], 1e-12);
    }
}

#[test]
fn more_draws_begin_with_the_fewer_and_masked_classes_come_last() {
    let device = Device::flex();
    let logits = matrix(&[[0.0, -INF, 1.0, -1e9, -1e9, -INF, 0.5], [NAN; 7]], &device);
    let urn = Categorical::from_logits(&logits).expand([20, 2, 1]);
    let draw = |count| rows_of(urn.sample_without_replacement_with(Key::new(1), count).reshape([40, count]));
    for (row, (few, mut all)) in draw(4).into_iter().zip(draw(7)).enumerate() {
        assert_eq!(few, all[..4]);
        assert_eq!(all[5..], if row % 2 == 0 { [1, 5] } else { [5, 6] });
        all.sort();
        assert_eq!(all, [0, 1, 2, 3, 4, 5, 6]);
    }
    let too_many = urn.log_prob_without_replacement(urn.sample_without_replacement_with(Key::new(1), 6));
    assert_same(&read(too_many), &[-INF, NAN].repeat(20));

    let logits = placed(&noise(0, [50, 9], 1.0), &device, DType::F32);
    let draw = |urn: Categorical<2>| rows_of(urn.sample_without_replacement_with(Key::new(2), 5));
    assert_eq!(draw(Categorical::from_probs(logits.clone().exp())), draw(Categorical::from_logits(&logits)));
    assert_eq!(
        draw(Categorical::from_logits(logits.clone().cast(DType::BF16))),
        draw(Categorical::from_logits(logits))
    );
}

fn the_log_probability_keeps_its_digits(device: &Device) {
    let cases: [([f64; 5], &[usize]); 7] = [
        ([0.5, -1.0, 2.0, 0.0, 1.0], &[3]),
        ([0.5, -1.0, 2.0, 0.0, 1.0], &[1, 4, 2, 0, 3]),
        ([60.0, 30.0, 0.0, 0.5, -INF], &[0, 1]),
        ([60.0, 30.0, 0.0, 0.5, -INF], &[0, 1, 2]),
        ([1000.0, 1001.0, 999.5, 1000.0, 1000.0], &[1, 0]),
        ([0.0, -1e9, -1e9, -1e9, -1e9], &[0, 3, 1]),
        ([0.0, -INF, 1.0, -INF, -INF], &[0, 2]),
    ];
    for dtype in main_precisions(device) {
        for (logits, order) in cases {
            let found = with_gradients(&[vector(&logits, device, dtype)], |x| {
                Categorical::from_logits(&x[0]).log_prob_without_replacement(classes(order, device))
            });
            let expected = defined(&logits, order);
            assert_near(&found, &[expected[..1].into(), expected[1..].into()], 4.0 * epsilon(dtype));
        }
    }
}

#[test]
fn probabilities_have_their_gradient_also_at_zero() {
    // ln(a/(a + b + c + d)) + ln(b/(b + c + d)), in any unit.
    for unit in [1.0, 2f64.powi(-80)] {
        let (device, probs) = (Device::flex(), [4.0, 3.0, 1.0, 0.0].map(|weight| weight * unit));
        let found = with_gradients(&[single(&probs, &device)], |x| {
            Categorical::from_probs(&x[0]).log_prob_without_replacement(classes(&[0, 1], &device))
        });
        assert_close(&found[0], &[0.375f64.ln()], 3e-7);
        assert_close(&found[1], &[0.125, 1.0 / 3.0 - 0.375, -0.375, -0.375].map(|slope| slope / unit), 1e-6);
        // With ln(c/(c + d)) too, only the 0 is left.
        let found = with_gradients(&[single(&probs, &device)], |x| {
            Categorical::from_probs(&x[0]).log_prob_without_replacement(classes(&[0, 1, 2], &device))
        });
        assert_close(&found[1], &[0.125, 1.0 / 3.0 - 0.375, -0.375, -1.375].map(|slope| slope / unit), 1e-6);
    }
}

#[test]
fn a_whole_vocabulary_can_be_shuffled_and_scored() {
    let (device, count) = (Device::flex(), 128_000);
    let urn = Categorical::from_logits(upcast(Tensor::<1>::full([count], 7.0, (&device, DType::BF16))));
    let log_prob = urn.log_prob_without_replacement(urn.sample_without_replacement_with(Key::new(0), count));
    assert_close(&read(log_prob), &[(1..=count).map(|left| -(left as f64).ln()).sum()], 2e-7);
}

#[test]
fn impossible_orders_have_no_gradient_and_orders_broadcast() {
    let (device, logits) = (Device::flex(), [0.0, 1.0, 2.0, -INF]);
    let orders = Tensor::<2, Int>::from_data([[2, 0], [1, 1], [3, 0], [1, 4], [-100, 1]], &device);
    let found = with_gradients(&[matrix(&[logits], &device)], |x| {
        Categorical::from_logits(&x[0]).log_prob_without_replacement(&orders)
    });
    let expected = defined(&logits, &[2, 0]);
    assert_close(&found[0], &[expected[0], -INF, -INF, -INF, -INF], 3e-7);
    assert_close(&found[1], &expected[1..], 1e-6);

    let urn = Categorical::from_logits(single(&logits, &device));
    assert_same(&read(urn.log_prob_without_replacement(&orders)), &found[0]);
    let none = urn.expand([0, 1]);
    assert_eq!(
        none.log_prob_without_replacement(none.sample_without_replacement_with(Key::new(0), 2)).dims(),
        [0, 1]
    );
    assert_panics("`count` must be from 1 to 4, the number of classes, found 5", || {
        urn.sample_without_replacement_with(Key::new(0), 5)
    });
    assert_panics("`classes` has shape [5, 2], which does not broadcast", || {
        urn.expand([3, 1]).log_prob_without_replacement(&orders)
    });
}
