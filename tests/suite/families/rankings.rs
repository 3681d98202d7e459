//! PlackettLuce.

use crate::{conformance::Space, support::*};
use burn::{prelude::*, tensor::DType};
use burn_prob::prelude::*;

/// The orders of four classes, in which those of weight `padding` rise.
fn orders(weights: &[f64], padding: f64) -> Vec<Vec<f64>> {
    let is_order = |order: &Vec<f64>| {
        (0..4).all(|class| order.contains(&f64::from(class)))
            && order.iter().filter(|class| weights[**class as usize] == padding).is_sorted()
    };
    combinations(&[&[0.0, 1.0, 2.0, 3.0][..]; 4]).into_iter().filter(is_order).collect()
}

conform! {
    logits "PlackettLuce" |logits: 4| PlackettLuce::from_logits(logits), [mode],
        Space::Points(|set| orders(set, -INF)),
        sets: [[0.5, -1, 1.5, 0.25], [2, 2, 2, 2], [-INF, 1, -INF, 0.5]],
        extremes: [[1e8, 0, 0.5, -1e8], [-1e9, -1e9, 0, -1e9]],
        tables: [log_prob [3, 13]];
    probs "PlackettLuceProbs" |probs: 4| PlackettLuce::from_probs(probs), [mode],
        Space::Points(|set| orders(set, 0.0)),
        sets: [[0.5, 2, 1.5, 0.25]], extremes: [[1e8, 1e-6, 3e-6, 0], [0, 1, 0, 2]],
        tables: [log_prob [3, 6]];
}

fn ranking<const N: usize>(rows: &[[i32; N]], device: &Device) -> Tensor<2, Int> {
    Tensor::from_data(TensorData::new(rows.as_flattened().to_vec(), [rows.len(), N]), device)
}

fn classes(ranking: Tensor<2, Int>) -> Vec<i64> {
    ranking.into_data().iter().collect()
}

on_devices!(padding_adds_nothing_in_any_order);

fn padding_adds_nothing_in_any_order(device: &Device) {
    let plain = with_gradients(&[matrix(&[[1.0, -0.5, 2.0]], device)], |x| {
        PlackettLuce::from_logits(&x[0]).log_prob(ranking(&[[2, 0, 1]], device))
    });
    let logits = matrix(&[[1.0, -INF, -0.5, 2.0, -INF]], device);
    for order in [[3, 0, 2, 1, 4], [3, 0, 2, 4, 1]] {
        let padded = with_gradients(std::slice::from_ref(&logits), |x| {
            PlackettLuce::from_logits(&x[0]).log_prob(ranking(&[order], device))
        });
        assert_close(&padded.concat(), &[plain[0][0], plain[1][0], 0.0, plain[1][1], plain[1][2], 0.0], 1e-6);
    }
    let p = PlackettLuce::from_logits(logits);
    assert_eq!(classes(p.mode()), [3, 0, 2, 1, 4]);
    assert!(classes(p.sample_with(Key::new(0), [50, 5])).chunks(5).all(|draw| draw[3..] == [1, 4]));
}

/// With weights 1, 3 and w, the ranking has the mass 3/(4 + w) × 1/(1 + w).
#[test]
fn a_weight_of_zero_has_its_one_sided_gradient() {
    let device = Device::flex();
    let found = with_gradients(&[matrix(&[[1.0, 3.0, 0.0]], &device)], |x| {
        PlackettLuce::from_probs(&x[0]).log_prob(ranking(&[[1, 0, 2]], &device))
    });
    assert_close(&found.concat(), &[0.75f64.ln(), -0.25, 1.0 / 12.0, -1.25], 1e-6);
}

#[test]
fn what_is_no_ranking_is_impossible() {
    let device = Device::flex();
    let rows = [[0, 0, 2, 3], [0, 1, 2, 4], [-1, 1, 2, 3], [0, 2, 1, 3], [0, 1, 2, 2], [2, 3, 0, 1]];
    let logits = matrix(&[[0.5, 1.0, -INF, -INF]], &device);
    let found =
        with_gradients(&[logits], |x| PlackettLuce::from_logits(&x[0]).log_prob(ranking(&rows, &device)));
    assert_eq!(found, [vec![-INF; 6], vec![0.0; 4]]);
}

#[test]
fn the_top_of_a_ranking_has_the_mass_of_its_completions() {
    let device = Device::flex();
    let p = PlackettLuce::from_logits(shaped(&[0.5, -1.0, 1.5, 0.25], [1, 4], &device, DType::F64));
    let completions: f64 = read(p.prob(ranking(&[[1, 3, 0, 2], [1, 3, 2, 0]], &device))).iter().sum();
    assert_close(&read(p.prob(ranking(&[[1, 3]], &device))), &[completions], 1e-15);
    let [top, whole] = [2, 4].map(|places| p.sample_with(Key::new(1), [30, places]));
    assert_eq!(classes(top), classes(whole.narrow(1, 0, 2)));
}

/// With equal weights, every ranking has the mass 1/k!. With gaps of 40, all but the first have about (k − 1) e⁻⁴⁰ together.
#[test]
fn a_long_ranking_keeps_its_digits() {
    let (device, count) = (Device::flex(), 3000);
    let tied = PlackettLuce::from_logits(Tensor::<2>::full([1, count], 1e8, &device));
    let draw = tied.sample_with(Key::new(2), [1, count]);
    assert!(!classes(draw.clone()).is_sorted() && classes(tied.mode()).is_sorted());
    let ln_factorial: f64 = (1..=count).map(|i| (i as f64).ln()).sum();
    assert_close(&read(tied.log_prob(draw)), &[-ln_factorial], 4.0 * epsilon(DType::F32));
    let steep = PlackettLuce::from_logits(Tensor::<1, Int>::arange(0..count as i64, &device).float() * 40.0);
    assert_close(&read(steep.log_prob(steep.mode())), &[-2999.0 * (-40f64).exp()], 4.0 * epsilon(DType::F32));
}

#[test]
fn it_works_in_wrappers() {
    let device = Device::flex();
    let (logits, value) = (matrix(&[[0.0; 3], [-INF; 3]], &device), ranking(&[[2, 0, 1], [-1; 3]], &device));
    let mask = Tensor::<2, Bool>::from_data([[true], [false]], &device);
    let found =
        with_gradients(&[logits], |x| Masked::new(PlackettLuce::from_logits(&x[0]), &mask).log_prob(&value));
    assert_close(&found.concat(), &[-6f64.ln(), 0.0, 1.0 / 6.0, -5.0 / 6.0, 2.0 / 3.0, 0.0, 0.0, 0.0], 1e-6);
    let both = PlackettLuce::from_probs(single(&[1.0; 3], &device)).expand([2, 3]).to_event(2);
    assert_close(&read(both.log_prob(both.sample_with(Key::new(0), [2, 3]))), &[-36f64.ln()], 1e-6);
}

#[test]
fn mistakes_name_the_family() {
    let device = Device::flex();
    let p = PlackettLuce::from_probs(matrix(&[[1.0, -1.0], [1.0, 1.0]], &device));
    assert_panics("PlackettLuce::log_prob: `value` must have from 1 to 2 places", || {
        p.log_prob(ranking(&[[0, 1, 2]], &device))
    });
    assert_panics("PlackettLuce::sample: `shape` must have from 1 to 2 places", || {
        p.sample_with(Key::new(0), [2, 3])
    });
    assert_panics("PlackettLuce::sample: a draw has shape [2, 2]", || p.sample_with(Key::new(0), [3, 2]));
    assert_panics("PlackettLuce::expand: the shape must end in 2", || p.expand([2, 1]));
    assert_panics("PlackettLuce::from_logits: `logits` must have a class", || {
        PlackettLuce::from_logits(Tensor::<1>::zeros([0], &device))
    });
    let error = p.validate().unwrap_err();
    assert_eq!((error.distribution, error.parameter, error.index), ("PlackettLuce", "probs", vec![0, 1]));
}

/// Two groups of judges, of opposite tastes.
#[test]
fn it_works_in_a_mixture() {
    let device = Device::flex();
    let groups =
        PlackettLuce::from_probs(matrix(&[[1.0, 2.0, 5.0], [5.0, 2.0, 1.0]], &device).unsqueeze::<3>());
    let p = MixtureSameFamily::new(Categorical::from_probs(matrix(&[[0.25, 0.75]], &device)), groups);
    let order = |places: usize| ranking(&[[2, 1, 0]], &device).narrow(1, 0, places).unsqueeze::<3>();
    let whole = 0.25 * 5.0 / 8.0 * 2.0 / 3.0 + 0.75 / 8.0 * 2.0 / 7.0;
    assert_close(&[3, 1].map(|places| read(p.prob(order(places)))[0]), &[whole, 0.25], 1e-6);
    let draws = classes(p.sample_with(Key::new(0), [4000, 1, 3]).reshape([4000, 3]));
    let hits = Vec::from_iter(draws.chunks(3).map(|draw| f64::from(draw == [2, 1, 0])));
    assert_within(&[mean(&hits)], &[whole], 4.0 * standard_error(&hits));
}
