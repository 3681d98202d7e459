//! Categorical, and the checks that it shares with the other families here.

use super::*;
use crate::conformance::Space;
use burn_prob::prelude::*;

conform! {
    logits "Categorical" |l: 3| Categorical::from_logits(l), [entropy mode], Space::Counts,
        sets: [[0.5, -1, 2], [1.25, -INF, -0.5], [1000, 1000, 996]], extremes: [[1e30, -1e30, 0]],
        tables: [log_prob [3, 4], entropy [3, 4]];
    probs "CategoricalProbs" |p: 3| Categorical::from_probs(p), [entropy mode], Space::Counts,
        sets: [[0.25, 0.125, 0.625], [3e7, 1e8, 2e5]], extremes: [[0, 1, 0], [3e38, 3e38, 1], [1e-44, 2e-44, 1e-44]],
        tables: [log_prob [3, 4], entropy [3, 4]];
}

fn masked_classes_add_nothing_to_the_entropy(device: &Device) {
    let logits = single(&[1.25, -INF, -0.5, 0.25, -INF], device);
    let results = with_gradients(&[logits], |x| Categorical::from_logits(&x[0]).entropy());
    assert_close(&results[0], &[0.8687406333583502], 1e-6);
    assert_close(
        &results[1],
        &[-0.282738760104943, 0.0, 0.14812597892980767, 0.13461278117513534, 0.0],
        1e-6,
    );
}

/// Draws × classes would be 4·10⁹ here, which is past the limit on elements.
fn many_classes_are_drawn_and_scored(device: &Device) {
    const CLASSES: usize = 100_000;
    const DRAWS: usize = 40_000;
    let weight = |class: usize| [1.0, 0.0, 3.0, 0.0][class % 4];
    let logits = tracked(single(&Vec::from_iter((0..CLASSES).map(|class| f64::ln(weight(class)))), device));
    let categorical = Categorical::from_logits(&logits);
    let draws = categorical.sample_with(Key::new(1), [DRAWS]);
    let classes = Vec::from_iter(read_classes(draws.clone()).into_iter().map(|class| class as usize));
    assert!(classes.iter().all(|class| *class < CLASSES && weight(*class) > 0.0));
    assert_rate(classes.iter().filter(|class| *class % 4 == 0).count(), DRAWS, 0.25);
    assert_rate(classes.iter().filter(|class| **class >= 90_000).count(), DRAWS, 0.1);

    let log_probs = categorical.log_prob(draws);
    let gradient = read(logits.grad(&log_probs.clone().backward()).unwrap());
    assert_close(
        &read(log_probs),
        &Vec::from_iter(classes.iter().map(|class| (weight(*class) / 1e5).ln())),
        1e-6,
    );
    let mut expected = Vec::from_iter((0..CLASSES).map(|class| -0.4 * weight(class)));
    classes.iter().for_each(|class| expected[*class] += 1.0);
    assert_close(&gradient, &expected, 1e-4);
}

on_devices!(masked_classes_add_nothing_to_the_entropy, many_classes_are_drawn_and_scored);

/// A running sum in `f32` would absorb every one of the small weights.
#[test]
fn tiny_probabilities_are_drawn_at_their_rate() {
    const DRAWS: usize = 200_000;
    let mut probs = vec![2e-8; 50_001];
    probs[0] = 1.0;
    let draws = Categorical::from_probs(single(&probs, &Device::flex())).sample_with(Key::new(2), [DRAWS]);
    assert_rate(read_classes(draws).iter().filter(|class| **class > 0).count(), DRAWS, 1e-3 / 1.001);
}

#[test]
fn draws_and_values_broadcast_on_any_axis() {
    let certain = [0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0];
    let categorical = Categorical::from_probs(shaped(&certain, [2, 1, 2, 3], &Device::flex(), DType::F32));
    assert_eq!(categorical.dims(), [2, 1, 2, 1]);
    let draws = categorical.sample_with(Key::new(3), [2, 2, 3, 2, 2]);
    let block = [[1, 1, 2, 2].repeat(3), [0, 0, 2, 2].repeat(3)].concat();
    assert_eq!(read_classes(draws.clone()), block.repeat(2));
    assert_eq!(read(categorical.log_prob(draws)), [0.0; 48]);
    assert_eq!(read(categorical.log_prob(2)), [-INF, 0.0, -INF, 0.0]);

    let expanded = categorical.expand([5, 2, 3, 2, 1]);
    assert_eq!((expanded.entropy().dims(), expanded.mode().dims()), ([5, 2, 3, 2, 1], [5, 2, 3, 2, 1]));
    assert_eq!(expanded.probs().dims(), [5, 2, 3, 2, 3]);
}

/// Added one by one in `f32`, these terms would be off by a percent.
#[test]
fn the_gradient_over_many_values_keeps_its_digits() {
    const VALUES: usize = 1_000_003;
    let logits = tracked(single(&[0.0, 0.0], &Device::flex()));
    let log_probs =
        Categorical::from_logits(&logits).log_prob(Tensor::<1, Int>::zeros([VALUES], &logits.device()));
    let gradient = read(logits.grad(&(log_probs * 0.1).backward()).unwrap());
    assert_close(&gradient, &[0.05 * VALUES as f64, -0.05 * VALUES as f64], 1e-5);
}

#[test]
fn getters_normalize_and_keep_their_gradients() {
    let probs = [table(&[[2.0, 0.0, 6.0]])];
    let weighted = |p: Tensor<2>| p.clone() * table(&[[1.0, 2.0, 3.0]]).to_device(&p.device());
    let results = with_gradients(&probs, |x| weighted(Categorical::from_probs(&x[0]).probs()));
    assert_close(&results.concat(), &[0.25, 0.0, 2.25, -1.5 / 8.0, -0.5 / 8.0, 0.5 / 8.0], 1e-6);
    assert_close(
        &read(Categorical::from_probs(&probs[0]).logits()),
        &[0.25f64.ln(), -INF, 0.75f64.ln()],
        1e-6,
    );
}

#[test]
fn a_masked_class_has_no_gradient_of_its_own() {
    let results =
        with_gradients(&[table(&[[0.0, -INF, 1.0]])], |x| Categorical::from_logits(&x[0]).log_prob(1));
    assert_eq!(results.concat(), [-INF, 0.0, 0.0, 0.0]);
    let results = with_gradients(&[table(&[[0.5, 0.0, 0.5]])], |x| Categorical::from_probs(&x[0]).entropy());
    assert_close(&results.concat(), &[2f64.ln(), 0.0, 0.0, 0.0], 1e-6);
    assert_eq!(read(Categorical::from_logits(table(&[[0.0, 0.0]])).log_prob(0.5)), [-INF]);
}

#[test]
fn half_precision_draws_every_class() {
    let mut logits = vec![-INF; 5000];
    logits[4099] = 0.0;
    let categorical = Categorical::from_logits(vector(&logits, &Device::flex(), DType::BF16));
    assert_eq!(
        [categorical.sample_with(Key::new(4), [1]), categorical.mode()].map(read_classes),
        [[4099]; 2]
    );
    assert_eq!(read(categorical.log_prob(4099)), [0.0]);
}

#[test]
fn a_row_with_no_class_is_nan_and_named() {
    let categorical = Categorical::from_logits(table(&[[-INF, 0.0, 0.0], [-INF; 3]]));
    assert_close(&read(categorical.entropy()), &[2f64.ln(), NAN], 1e-6);
    assert_close(&read(categorical.log_prob(1)), &[-2f64.ln(), NAN], 1e-6);
    assert_same(&read(categorical.probs()), &[0.0, 0.5, 0.5, NAN, NAN, NAN]);
    assert_eq!(read_classes(categorical.mode()), [1, 0]);
    assert_eq!(read_classes(categorical.sample_with(Key::new(5), [2, 1]))[1], 0);

    let message = |categorical: Categorical<2>| categorical.validate().unwrap_err().to_string();
    let expected = "Categorical: `logits` must be finite somewhere in each row, found -inf at [1, 0]";
    assert_eq!(message(categorical), expected);
    let expected = "Categorical: `probs` must be positive somewhere in each row, found 0 at [0, 0]";
    assert_eq!(message(Categorical::from_probs(table(&[[0.0, 0.0]]))), expected);
    let negative = Categorical::from_probs(table(&[[2.0, -1.0]]));
    assert_same(&read(negative.log_prob(0)), &[NAN]);
    assert_eq!(message(negative), "Categorical: `probs` must be finite and at least 0, found -1 at [0, 1]");
}

#[test]
fn bad_numbers_and_shapes_panic_by_name() {
    let (device, categorical) = (Device::flex(), Categorical::from_logits(table(&[[0.0; 3]; 2])));
    assert_panics("Categorical::from_probs: `probs` must be finite and at least 0, found -1", || {
        Categorical::from_probs(-1.0)
    });
    assert_panics("Categorical::from_probs: `probs` must be positive somewhere in each row, found 0", || {
        Categorical::from_probs(0.0)
    });
    assert_panics(
        "`logits` must have from 1 to 16777215 entries on its last axis, found shape [2, 0]",
        || Categorical::from_logits(Tensor::<2>::zeros([2, 0], &device)),
    );
    assert_panics(
        "Categorical::log_prob: `value` has shape [3, 1], which does not broadcast with the shape [2, 1] of a draw",
        || categorical.log_prob(Tensor::<2, Int>::zeros([3, 1], &device)),
    );
    assert_panics("Categorical::sample: a draw has shape [2, 1], which does not broadcast to [5, 1]", || {
        categorical.sample_with(Key::new(0), [5, 1])
    });
    assert_panics("Categorical::sample: the shape [1073741824, 2, 1] has more than the limit", || {
        categorical.sample_with(Key::new(0), [1 << 30, 2, 1])
    });
}

/// A padded row of logits is often all −∞, and the loss is masked afterwards.
#[test]
fn a_row_with_no_class_passes_on_nothing_if_it_is_not_read() {
    type Method = fn(&Tensor<2>) -> Tensor<2>;
    fn first() -> Tensor<2> {
        matrix(&[[1.0, 0.0]], &Device::flex())
    }
    let methods: [Method; 12] = [
        |x| Categorical::from_logits(x).log_prob(0),
        |x| Categorical::from_logits(x).prob(0),
        |x| Categorical::from_logits(x).log_prob(Tensor::<2, Int>::zeros([2, 3], &x.device())),
        |x| Categorical::from_logits(x).probs(),
        |x| Categorical::from_logits(x).logits(),
        |x| Categorical::from_logits(x).entropy(),
        |x| Categorical::from_probs(x.clone().exp()).log_prob(0),
        |x| OneHotCategorical::from_logits(x).log_prob(first()),
        |x| OneHotCategorical::from_logits(x).variance(),
        |x| OneHotCategoricalStraightThrough::from_logits(x).rsample(),
        |x| Multinomial::from_logits(1, x).log_prob(first()),
        |x| RelaxedOneHotCategorical::from_logits(1.0, x).rsample(),
    ];
    for (i, method) in methods.into_iter().enumerate() {
        let logits = matrix(&[[1.0, 0.5], [-INF, -INF]], &Device::flex());
        let results = with_gradients(&[logits], |x| method(&x[0]).narrow(0, 0, 1).narrow(1, 0, 1));
        assert!(results[1][0].is_finite() && results[1][2..] == [0.0; 2], "{i}: {results:?}");
    }
}
