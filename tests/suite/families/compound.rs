//! Delta, Masked, ZeroInflated and MixtureSameFamily.

use crate::{conformance::Space, support::*};
use burn::{prelude::*, tensor::DType};
use burn_prob::prelude::*;
use std::f64::consts::LN_2;

// A component's share of a gradient is the exponential of its `log_prob`, and inherits that rounding.
conform! {
    delta "Delta" |v| Delta::new(v), [rsample entropy moments mode cdf], Space::Points(|set| vec![set.to_vec()]),
        sets: [[1.5], [-3]], extremes: [[0], [1e8]],
        tables: [log_prob [0, 0]];
    masked "Normal" |m, s| Masked::new(Normal::new(m, s), Tensor::<2, Bool>::from_bool([[true]], &m.device())),
        [rsample entropy moments mode], Space::Line,
        sets: [[0.5, 2]],
        tables: [log_prob [16, 4]];
    zero_inflated "ZeroInflatedPoisson" |r, g| ZeroInflated::from_probs(Poisson::new(r), g), [moments cdf], Space::Counts,
        sets: [[3.5, 0.25], [0.1, 0.75], [40, 0.01]], extremes: [[1e8, 1e-6], [5, 0], [5, 1], [0, 0.5]],
        tables: [log_prob [4, 3], log_cdf [6, 75], log_sf [5, 23]];
    zero_inflated_logits "ZeroInflatedPoissonLogits" |r, g| ZeroInflated::from_logits(Poisson::new(r), g),
        [moments cdf], Space::Counts,
        sets: [[3.5, -1], [20, 2]], extremes: [[500, -200], [5, 200], [5, -INF], [5, INF]],
        tables: [log_prob [4, 3]];
    normal_mixture "NormalMixture" |w: 2, m: 2, s: 2| MixtureSameFamily::new(Categorical::from_logits(w), Normal::new(m, s)),
        [rsample moments cdf], Space::Line,
        sets: [[0.5, -0.25, -1, 1.5, 1, 0.75], [3, 1, 40, 41, 0.5, 3]],
        extremes: [[0, -INF, 0, 5, 1, 1], [0, 0, -1e8, 1e8, 1e6, 1e-6], [-200, 0, 0, 50, 1, 1]],
        tables: [log_prob [8, 22], log_cdf [4, 6], log_sf [4, 6], icdf [3, 19], variance [3, 4]];
    poisson_mixture "PoissonMixture" |w: 2, r: 2| MixtureSameFamily::new(Categorical::from_probs(w), Poisson::new(r)),
        [moments cdf], Space::Counts,
        sets: [[0.25, 0.75, 1.5, 12]], extremes: [[0, 1, 3, 1e6]],
        tables: [log_prob [5, 375]];
}

fn flags<const N: usize>(values: [bool; N], device: &Device) -> Tensor<1, Bool> {
    Tensor::from_bool(values, device)
}

fn masked_entries_pass_on_nothing(device: &Device) {
    let inputs = [[1.0, 2.0, 2.0, NAN], [0.5, NAN, -1.0, 1.0]].map(|values| single(&values, device));
    let masked =
        |rate: &Tensor<1>| Masked::new(Exponential::new(rate), flags([true, false, false, false], device));
    let results = with_gradients(&inputs, |x| masked(&x[0]).log_prob(&x[1]));
    assert_eq!(results, [[-0.5, 0.0, 0.0, 0.0], [0.5, 0.0, 0.0, 0.0], [-1.0, 0.0, 0.0, 0.0]]);
    assert_eq!(
        with_gradients(&inputs[..1], |x| masked(&x[0]).entropy()),
        [[1.0, 0.0, 0.0, 0.0], [-1.0, 0.0, 0.0, 0.0]]
    );
}

on_devices!(masked_entries_pass_on_nothing);

#[test]
fn a_mask_broadcasts_and_takes_whole_events() {
    let device = Device::flex();
    let p = Masked::new(Exponential::new(1.0), flags([true, false], &device));
    assert_eq!((p.dims(), read(p.mean()), read(p.log_prob(3.0))), ([2], vec![1.0; 2], vec![-3.0, 0.0]));
    let (draw, log_prob) = p.rsample_and_log_prob_with(Key::new(0), [2]);
    assert_close(&read(log_prob), &[-read(draw.value())[0], 0.0], 1e-6);
    assert_same(&read(p.to_event(1).log_prob(single(&[2.0, NAN], &device))), &[-2.0]);

    let rows = flags([false, true], &device).reshape([2, 1]);
    let classes = Masked::new(Categorical::from_logits(Tensor::<2>::zeros([2, 2], &device)), &rows);
    assert_close(
        &read(classes.log_prob(Tensor::<2, Int>::from_ints([[-100], [1]], &device))),
        &[0.0, -LN_2],
        1e-6,
    );

    let vectors = Exponential::new(1.0).expand([2, 2]).to_event(1);
    let values = shaped(&[NAN, 1.0, 2.0, 3.0], [2, 2], &device, DType::F32);
    assert_same(&read(Masked::new(vectors.clone(), &rows).log_prob(values)), &[0.0, -5.0]);
    assert_panics("Masked::new: `mask` has shape [1, 2], but needs size 1 on the last 1 axes", || {
        Masked::new(vectors, rows.reshape([1, 2]))
    });
    assert_panics("`mask` has shape [2], which does not broadcast with the shape [3] of `base`", || {
        Masked::new(Exponential::new(1.0).expand([3]), flags([true, false], &device))
    });
    assert_panics("Masked::sample: `mask` has shape [2], which does not broadcast to [3]", || {
        p.sample_with(Key::new(0), [3])
    });
}

#[test]
fn a_masked_matrix_passes_on_nothing() {
    let device = Device::flex();
    let scale = shaped(&[2.0, 1.0, 1.0, 3.0], [1, 2, 2], &device, DType::F32);
    let values = shaped(&[4.0, 1.0, 1.0, 5.0, NAN, 0.0, 0.0, -1.0], [2, 2, 2], &device, DType::F32);
    let (mask, kept) = (flags([true, false], &device).reshape([2, 1, 1]), values.clone().narrow(0, 0, 1));
    let wishart = |x: &[Tensor<3>]| Wishart::from_covariance(4.0, &x[0]);
    let found =
        with_gradients(std::slice::from_ref(&scale), |x| Masked::new(wishart(x), &mask).log_prob(values));
    let expected = with_gradients(&[scale], |x| wishart(x).log_prob(kept));
    assert_same(&found[0], &[expected[0][0], 0.0]);
    assert_same(&found[1], &expected[1]);
}

#[test]
fn a_gate_at_either_end_has_its_slopes() {
    let (device, zero) = (Device::flex(), (-2f64).exp());
    let cases: [(_, &[f64]); 4] = [
        ([2.0, 0.0, 0.0], &[-2.0, -1.0, 1.0 / zero - 1.0]),
        ([2.0, 1.0, 0.0], &[0.0, 0.0, 1.0 - zero]),
        ([2.0, 1.0, 1.0], &[-INF, 0.0, 0.0]),
        ([2.0, 1.5, 1.0], &[NAN]),
    ];
    check_cases(&device, |[r, g, k]| ZeroInflated::from_probs(Poisson::new(r), g).log_prob(k), &cases);
    // Both the gate and the base's own zero underflow.
    let cases: [(_, &[f64]); 2] =
        [([1000.0, -1000.0, 0.0], &[LN_2 - 1000.0, -0.5, 0.5]), ([2.0, -INF, 0.0], &[-2.0, -1.0, 0.0])];
    check_cases(&device, |[r, g, k]| ZeroInflated::from_logits(Poisson::new(r), g).log_prob(k), &cases);
}

#[test]
fn a_continuous_base_adds_no_mass_at_zero() {
    let device = Device::flex();
    let gate = vector(&[0.25], &device, DType::F64);
    let (spiked, centred) = (Gamma::new(0.5, 1.0), ZeroInflated::from_probs(Normal::new(0.0, 1.0), &gate));
    assert_close(&read(ZeroInflated::from_probs(spiked, &gate).log_prob(0)), &[-2.0 * LN_2], 1e-15);
    assert_close(&read(centred.cdf(vector(&[-1e-30, 0.0], &device, DType::F64))), &[0.375, 0.625], 1e-15);
    let probabilities = vector(&[0.0, 0.1875, 0.4, 0.625, 0.8125, 1.0], &device, DType::F64);
    let quartile = 0.674_489_750_196_081_7;
    assert_close(&read(centred.icdf(probabilities)), &[-INF, -quartile, 0.0, 0.0, quartile, INF], 1e-14);
    assert_eq!(centred.sample_with(Key::new(0), [3]).dtype(), DType::F64);
    let away = ZeroInflated::from_probs(Delta::new(3.0), 0.5);
    assert!(away.support().is_discrete());
    assert_same(&read(away.icdf(single(&[0.0, 0.5, 0.6], &device))), &[0.0, 0.0, 3.0]);
}

#[test]
fn a_bad_gate_is_named() {
    let (device, base) = (Device::flex(), || Poisson::new(1.0).expand([2]));
    assert_panics("ZeroInflated::from_probs: `gate` must be between 0 and 1, found 2", || {
        ZeroInflated::from_probs(base(), 2.0)
    });
    assert_panics("ZeroInflated::from_logits: `base` must be univariate, but its event has rank 1", || {
        ZeroInflated::from_logits(base().to_event(1), 0.0)
    });
    assert_panics("`gate` has shape [3], which does not broadcast with the shape [2] of `base`", || {
        ZeroInflated::from_probs(base(), single(&[0.5; 3], &device))
    });
    let error = ZeroInflated::from_probs(base(), single(&[0.5, -0.5], &device)).validate().unwrap_err();
    assert_eq!(error.to_string(), "ZeroInflated: `gate` must be between 0 and 1, found -0.5 at [1]");
}

#[test]
fn a_component_of_no_weight_may_be_nan() {
    type Method = fn(&MixtureSameFamily<Normal<1>>) -> Tensor<1>;
    let device = Device::flex();
    let inputs = [[0.0, -INF], [1.0, NAN]].map(|values| single(&values, &device));
    let cases: [(Method, [f64; 2]); 6] = [
        (|p| p.log_prob(1.0), [-0.918_938_5, 0.0]),
        (|p| p.mean(), [1.0, 1.0]),
        (|p| p.variance(), [1.0, 0.0]),
        (|p| p.cdf(1.0), [0.5, -0.398_942_3]),
        (|p| p.log_sf(1.0), [-LN_2, 0.797_884_6]),
        (|p| p.icdf(0.5), [1.0, 1.0]),
    ];
    for (method, [value, slope]) in cases {
        let results = with_gradients(&inputs, |x| {
            method(&MixtureSameFamily::new(Categorical::from_logits(&x[0]), Normal::new(&x[1], 1.0)))
        });
        assert_close(&results.concat(), &[value, 0.0, 0.0, slope, 0.0], 1e-6);
    }
}

#[test]
fn a_mixture_far_from_zero_keeps_its_variance() {
    let device = Device::flex();
    let weights = Categorical::from_probs(single(&[0.1, 0.2, 0.7], &device));
    let p = MixtureSameFamily::new(weights, Normal::new(single(&[1e8 + 8.0; 3], &device), 0.01));
    assert_close(&[read(p.mean()), read(p.variance())].concat(), &[1e8 + 8.0, 1e-4], 1e-6);
}

/// The shapes of a mixture density network.
fn a_mixture_of_vectors_keeps_each_together(device: &Device) {
    let weights = Categorical::from_probs(shaped(&[0.25, 0.75, 1.0, 0.0], [2, 2], device, DType::F32));
    let loc = shaped(&[0.0, 0.0, 0.0, 100.0, 200.0, 300.0], [1, 2, 3], device, DType::F32);
    let p = MixtureSameFamily::new(weights, Normal::new(loc, 1.0).to_event(1));
    assert_eq!((p.dims(), p.event_rank(), p.weights::<2>().dims()), ([2, 1, 3], 1, [2, 1]));
    assert_close(&read(p.mean()), &[75.0, 150.0, 225.0, 0.0, 0.0, 0.0], 1e-6);
    assert_close(&read(p.variance()), &[1876.0, 7501.0, 16876.0, 1.0, 1.0, 1.0], 1e-6);
    let log_prob = p.log_prob(Tensor::<3>::zeros([2, 1, 3], device));
    assert_eq!(log_prob.dims(), [2, 1, 1]);
    assert_close(&read(log_prob), &[-2.756_815_6 - 2.0 * LN_2, -2.756_815_6], 1e-6);

    let draws = read(p.sample_with(Key::new(0), [4000, 2, 1, 3]));
    let far = Vec::from_iter(draws.iter().map(|x| f64::from(*x > 50.0)));
    assert!(far.chunks(6).all(|pair| pair[..3] == [pair[0]; 3] && pair[3..] == [0.0; 3]));
    assert!((2.0 * mean(&far) - 0.75).abs() < 0.03);
}

on_devices!(a_mixture_of_vectors_keeps_each_together);

#[test]
fn a_mixture_spans_the_supports_of_its_components() {
    let [weights, ends] =
        [[1.0; 3], [2.0, 1.0, 6.0]].map(|values| vector(&values, &Device::flex(), DType::F64));
    let p = MixtureSameFamily::new(Categorical::from_probs(weights), Exponential::new(1.0).shifted(&ends));
    assert_close(&read(p.mean()), &[4.0], 1e-15);
    assert_close(&read(p.prob(1.0)), &[1.0 / 3.0], 1e-15);
    assert_eq!(p.sample_with(Key::new(0), [2, 1]).dtype(), DType::F64);
    let burn_prob::Support::GreaterThan(low) = p.support() else { panic!("{:?}", p.support()) };
    assert_same(&read(low.into_tensor(&p.device())), &[1.0]);
}

#[test]
fn a_mixture_of_classes_draws_integers() {
    let device = Device::flex();
    let weights = Categorical::from_probs(single(&[0.25, 0.75], &device));
    let classes =
        Categorical::from_probs(shaped(&[1.0, 0.0, 0.0, 0.0, 0.0, 1.0], [2, 3], &device, DType::F32));
    let p = MixtureSameFamily::new(weights, classes.to_event(1));
    let draws = p.sample_with(Key::new(1), [4000, 1, 1]);
    assert!((mean(&read(draws.clone().float())) - 1.5).abs() < 0.06);
    assert!(
        read(p.prob(draws)).iter().all(|mass| is_close(*mass, 0.25, 1e-6) || is_close(*mass, 0.75, 1e-6))
    );
}

#[test]
fn a_quantile_crosses_a_gap_between_components() {
    let device = Device::flex();
    let weights = || Categorical::from_probs(single(&[0.5, 0.5], &device));
    let p = MixtureSameFamily::new(weights(), Delta::new(single(&[-1e-30, 1e30], &device)));
    let quantiles = p.icdf(shaped(&[0.0, 0.5, 0.51, 1.0, 2.0], [5, 1], &device, DType::F32));
    assert_close(&read(quantiles), &[-1e-30, -1e-30, 1e30, 1e30, NAN], 1e-7);
    assert_panics("a mixture of points has no differentiable draws", || p.rsample_with(Key::new(0), [1]));
}

#[test]
fn bad_mixtures_are_named() {
    let device = Device::flex();
    let weights = |shape: [usize; 2]| Categorical::from_logits(Tensor::<2>::zeros(shape, &device));
    let normals = Normal::new(0.0, 1.0).expand([4, 3]);
    assert_panics("MixtureSameFamily::new: `weights` has 2 classes, but there are 3 `components`", || {
        MixtureSameFamily::new(weights([4, 2]), normals.clone())
    });
    assert_panics(
        "`components` has shape [4, 3], which does not broadcast with the shape [5, 3] of `weights`",
        || MixtureSameFamily::new(weights([5, 3]), normals.clone()),
    );
    assert_panics("`weights` has shape [4, 3], but `components` has only the batch shape [4]", || {
        MixtureSameFamily::new(weights([4, 3]), normals.to_event(1))
    });
    let p = MixtureSameFamily::new(weights([4, 3]), normals);
    assert_panics(
        "log_prob: `value` has shape [4, 3], but needs size 1 on axis 1, where the components lie",
        || p.log_prob(Tensor::<2>::zeros([4, 3], &device)),
    );
    assert_panics("sample: the shape is [4, 3], but needs size 1 on axis 1", || {
        p.sample_with(Key::new(0), [4, 3])
    });
    assert_panics("the weights do not have rank 1", || p.weights::<1>().dims());
}

#[test]
fn a_mixture_of_shifted_counts_has_its_quantiles_on_them() {
    let device = Device::flex();
    let counts = Geometric::from_probs(single(&[0.2, 0.8], &device));
    let quantile = |step: f64| {
        let weights = Categorical::from_probs(single(&[0.5, 0.5], &device));
        read(MixtureSameFamily::new(weights, counts.scaled(step).shifted(1)).icdf(0.7))[0]
    };
    assert_same(&[quantile(1.0), quantile(0.25)], &[3.0, 1.5]);
}
