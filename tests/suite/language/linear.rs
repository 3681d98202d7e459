//! The losses from hidden states and output weights, against Burn's own operations on whole logits in `f64`.

use super::*;
use burn::{
    nn::{
        LinearConfig,
        loss::Reduction::{self, *},
    },
    tensor::activation::log_softmax,
};
use burn_prob::loss::{
    DistillationDivergence::*, DistillationLossConfig, LinearCrossEntropyLossConfig, LinearLogits,
};

on_devices!(cross_entropy_is_that_of_the_whole_logits, masked_tokens_may_hold_anything);

const TARGETS: [[i32; 5]; 2] = [[0, 36, 7, 7, 20], [1, 2, 35, 0, 11]];
const KEPT: [[bool; 5]; 2] = [[true, true, false, false, false], [false, true, true, true, true]];
const CLASSES: usize = 37;

/// Hidden states, weights and a bias. All have rank 3, so that they fit one list.
fn layer(seed: u64, size: usize) -> Vec<Tensor<3>> {
    vec![
        noise(seed, [2, 5, size], 1.0),
        noise(seed + 1, [1, size, CLASSES], 0.7),
        noise(seed + 2, [1, 1, CLASSES], 1.0),
    ]
}

/// On CUDA, Burn's `matmul` may round `f32` to TF32, which has the digits of `f16`.
fn product_epsilon(device: &Device, dtype: DType) -> f64 {
    let rounds = dtype == DType::F32 && format!("{device:?}").contains("Cuda");
    epsilon(if rounds { DType::F16 } else { dtype })
}

fn all_placed(tensors: &[Tensor<3>], device: &Device, dtype: DType) -> Vec<Tensor<3>> {
    tensors.iter().map(|x| placed(x, device, dtype)).collect()
}

fn lazy(x: &[Tensor<3>]) -> LinearLogits<3> {
    let logits = LinearLogits::from_weight(x[0].clone(), x[1].clone().squeeze_dim(0));
    logits.with_bias(x[2].clone().flatten(0, 2)).with_chunk_size(3)
}

/// Burn rounds the gradient of a division by a number to `f32`, so the references multiply.
fn log_probs(x: &[Tensor<3>], temperature: f64) -> Tensor<3> {
    log_softmax((x[0].clone().matmul(x[1].clone()) + x[2].clone()) * temperature.recip(), 2)
}

fn targets(device: &Device) -> Tensor<2, Int> {
    Tensor::from_data(TARGETS, device)
}

fn mask(device: &Device) -> Tensor<2, Bool> {
    Tensor::from_data(KEPT, device)
}

fn at_targets(table: Tensor<3>) -> Tensor<3> {
    let targets = targets(&table.device()).unsqueeze_dim(2);
    table.gather(2, targets)
}

fn masked(terms: Tensor<3>) -> Tensor<3> {
    let left_out = mask(&terms.device()).bool_not().unsqueeze_dim(2);
    terms.mask_fill(left_out, 0.0)
}

/// So that each token has an upstream gradient of its own.
fn weighed(terms: Tensor<3>, seed: u64) -> Tensor<3> {
    placed(&noise(seed, terms.dims(), 1.0), &terms.device(), terms.dtype()) * terms
}

#[track_caller]
fn reduced(loss: Tensor<1>) -> Tensor<3> {
    assert_eq!(loss.dims(), [1]);
    loss.unsqueeze() * -3.0
}

fn cross_entropy_is_that_of_the_whole_logits(device: &Device) {
    let given = layer(0, 6);
    for (dtype, smoothing, temperature) in
        [(DType::F32, 0.0, 1.0), (DType::F32, 0.2, 0.7), (DType::F64, 1.0, 2.0)]
    {
        if !main_precisions(device).contains(&dtype) {
            continue;
        }
        let loss = LinearCrossEntropyLossConfig::new()
            .with_smoothing(smoothing)
            .with_temperature(temperature)
            .init();
        let terms = |x: &[Tensor<3>]| {
            let table = log_probs(x, temperature);
            -(at_targets(table.clone()) * (1.0 - smoothing) + table.sum_dim(2) * (smoothing / CLASSES as f64))
        };
        let (inputs, tolerance) = (all_placed(&given, device, dtype), 8.0 * product_epsilon(device, dtype));
        for (reduction, divisor) in [(Sum, 1.0), (BatchMean, 2.0), (Mean, 10.0), (Auto, 10.0)] {
            let found =
                with_gradients(&inputs, |x| reduced(loss.forward(&lazy(x), targets(device), reduction)));
            assert_near(
                &found,
                &with_gradients(&given, |x| reduced(terms(x).sum() * f64::recip(divisor))),
                tolerance,
            );
        }
        let found =
            with_gradients(&inputs, |x| weighed(loss.forward_no_reduction(&lazy(x), targets(device)), 9));
        assert_near(&found, &with_gradients(&given, |x| weighed(terms(x), 9)), tolerance);
    }
}

fn masked_tokens_may_hold_anything(device: &Device) {
    let (given, loss) = (layer(0, 6), LinearCrossEntropyLossConfig::new().init());
    let mut inputs = all_placed(&given, device, DType::F32);
    inputs[0] =
        inputs[0].clone().mask_fill(mask(device).bool_not().unsqueeze_dim::<3>(2).expand([2, 5, 6]), NAN);
    let padded = || targets(device).mask_fill(mask(device).bool_not(), -100);
    let (logits, tolerance) =
        (|x: &[_]| lazy(x).with_mask(mask(device)), 4.0 * product_epsilon(device, DType::F32));
    let terms = |x: &[_]| masked(-at_targets(log_probs(x, 1.0)));

    let found = with_gradients(&inputs, |x| reduced(loss.forward(&logits(x), padded(), Mean)));
    assert_near(&found, &with_gradients(&given, |x| reduced(terms(x).sum() * (1.0 / 6.0))), tolerance);
    assert_same(&found[1][12..36], &[0.0; 24]);
    // One mask for the padding, and another for the prompt.
    let outside = |row: i32| {
        mask(device).bool_or(Tensor::<2, Int>::from_data([[0; 5], [1; 5]], device).equal_elem(row))
    };
    let twice = |x: &[_]| lazy(x).with_mask(outside(0)).with_mask(outside(1));
    assert_near(
        &with_gradients(&inputs, |x| reduced(loss.forward(&twice(x), padded(), Mean))),
        &found,
        tolerance,
    );
    let found = with_gradients(&inputs, |x| weighed(loss.forward_no_reduction(&logits(x), padded()), 9));
    assert_near(&found, &with_gradients(&given, |x| weighed(terms(x), 9)), tolerance);

    let none = || Tensor::<3, Bool>::from_data([[[false]; 5]; 2], device);
    let found =
        with_gradients(&inputs, |x| reduced(loss.forward(&lazy(x).with_mask(none()), padded(), Mean)));
    assert!(found.concat().iter().all(|x| *x == 0.0));
}

#[test]
fn log_probabilities_and_entropies_each_have_their_gradient() {
    let (device, given) = (Device::flex(), layer(3, 4));
    let both = |x: &[_]| {
        let table = log_probs(x, 0.6);
        (masked(at_targets(table.clone())), masked(-(table.clone().exp() * table).sum_dim(2)))
    };
    let uses: [fn((Tensor<3>, Tensor<3>)) -> Tensor<3>; 3] =
        [|(a, b)| weighed(a, 1) + weighed(b, 2), |(a, _)| weighed(a, 1), |(_, b)| weighed(b, 2)];
    for dtype in precisions(&device) {
        let (inputs, logits) =
            (all_placed(&given, &device, dtype), |x: &[_]| lazy(x).with_mask(mask(&device)));
        for used in uses {
            let found =
                with_gradients(&inputs, |x| used(logits(x).log_prob_and_entropy(targets(&device), 0.6)));
            assert_near(&found, &with_gradients(&given, |x| used(both(x))), 8.0 * epsilon(dtype));
        }
        let found = with_gradients(&inputs, |x| weighed(logits(x).log_prob(targets(&device), 0.6), 1));
        assert_near(&found, &with_gradients(&given, |x| weighed(both(x).0, 1)), 8.0 * epsilon(dtype));
    }
}

#[test]
fn distillation_takes_two_hidden_sizes() {
    let (device, given) = (Device::flex(), [layer(0, 4), layer(10, 7)].concat());
    let kl = |p: &Tensor<3>, q: &Tensor<3>| (p.clone().exp() * (p.clone() - q.clone())).sum_dim(2);
    for divergence in [Kl, ReverseKl, Js] {
        let config = DistillationLossConfig::new().with_divergence(divergence).with_teacher_weight(0.25);
        let loss = config.with_temperature(2.0).init();
        let terms = |x: &[Tensor<3>]| {
            let (student, teacher) = (log_probs(&x[..3], 2.0), log_probs(&x[3..], 2.0));
            let mixture = (student.clone().exp() * 0.75 + teacher.clone().exp() * 0.25).log();
            masked(match divergence {
                Kl => kl(&teacher, &student),
                ReverseKl => kl(&student, &teacher),
                _ => kl(&student, &mixture) * 0.75 + kl(&teacher, &mixture) * 0.25,
            }) * 4.0
        };
        let (inputs, tolerance) = (all_placed(&given, &device, DType::F32), 8.0 * epsilon(DType::F32));
        let student = |x: &[_]| lazy(&x[..3]).with_mask(mask(&device));
        let expected = with_gradients(&given, |x| reduced(terms(x).sum() * (1.0 / 6.0)));
        let found =
            with_gradients(&inputs, |x| reduced(loss.forward_linear(&student(x), &lazy(&x[3..]), Mean)));
        assert_near(&found, &expected, tolerance);
        let frozen = lazy(&inputs[3..]);
        let found =
            with_gradients(&inputs[..3], |x| reduced(loss.forward_linear(&student(x), &frozen, Mean)));
        assert_near(&found, &expected[..4], tolerance);
        let found = with_gradients(&inputs, |x| {
            weighed(loss.forward_linear_no_reduction(&student(x), &lazy(&x[3..])), 9)
        });
        assert_near(&found, &with_gradients(&given, |x| weighed(terms(x), 9)), tolerance);
    }
}

#[test]
fn any_one_part_may_be_tracked_alone() {
    let (device, given, loss) = (Device::flex(), layer(0, 6), LinearCrossEntropyLossConfig::new().init());
    let expected = with_gradients(&given, |x| -at_targets(log_probs(x, 1.0)).sum().unsqueeze());
    for (part, is_reduced) in (0..3).flat_map(|part| [(part, true), (part, false)]) {
        let found = with_gradients(&given[part..=part], |x| {
            let mut parts = given.clone();
            parts[part] = x[0].clone();
            let (logits, targets) = (lazy(&parts), targets(&device));
            if is_reduced {
                loss.forward(&logits, targets, Sum)
            } else {
                loss.forward_no_reduction(&logits, targets).sum()
            }
            .unsqueeze()
        });
        assert_near(&found, &[expected[0].clone(), expected[1 + part].clone()], 4.0 * f64::EPSILON);
    }
}

/// The logits are exact in half precision. Summed there, the 512 chunks would lose most of the weights' gradient, and in
/// `f16` the gradient of most logits would underflow before the loss is scaled.
#[test]
fn half_precision_rounds_each_gradient_about_once() {
    let (device, tokens, classes) = (Device::flex(), 512, 40);
    let hidden = (noise(0, [tokens, 2], 1.0) * 2.0).round().abs().clamp_max(4.0) + 1.0;
    let weight = (noise(1, [2, classes], 1.0) * 2.0).round().clamp(-4.0, 4.0) / 4.0;
    let targets = Tensor::<2, Int>::zeros([tokens, 1], &device);
    let expected = with_gradients(&[hidden.clone(), weight.clone()], |x| {
        -log_softmax(x[0].clone().matmul(x[1].clone()), 1).gather(1, targets.clone()).mean().unsqueeze()
            * 1024.0
    });
    for dtype in [DType::BF16, DType::F16] {
        let [hidden, weight] = [&hidden, &weight].map(|x| tracked(placed(x, &device, dtype)));
        let logits = LinearLogits::from_weight(hidden.clone(), weight.clone()).with_chunk_size(1);
        let loss =
            LinearCrossEntropyLossConfig::new().init().forward(&logits, targets.clone(), Mean) * 1024.0;
        let gradients = loss.backward();
        let gradients = [hidden, weight].map(|x| x.grad(&gradients).unwrap());
        assert_eq!([loss.dtype(), gradients[0].dtype(), gradients[1].dtype()], [DType::F32, dtype, dtype]);
        assert_near(&[read(loss)], &expected[..1], 2.0 * epsilon(DType::F32));
        assert_near(&gradients.map(read), &expected[1..], epsilon(dtype));
    }
}

#[test]
fn a_masked_class_and_a_wrong_target_have_no_gradient() {
    let device = Device::flex();
    let inputs = [matrix(&[[1.0], [1.0], [1.0], [1.0]], &device), matrix(&[[0.0; 3]], &device)];
    let logits = |x: &[Tensor<2>]| {
        LinearLogits::from_weight(x[0].clone(), x[1].clone()).with_bias(single(&[0.0, 0.0, -INF], &device))
    };
    let targets = || Tensor::<1, Int>::from_data([0, 2, 3, -100], &device);
    for (smoothing, slope) in [(0.0, 0.5), (0.5, 0.25), (1.0, 0.0)] {
        let loss = LinearCrossEntropyLossConfig::new().with_smoothing(smoothing).init();
        let found = with_gradients(&inputs, |x| loss.forward_no_reduction(&logits(x), targets()));
        assert_close(&found[0], &[2f64.ln(), INF, INF, INF], 1e-7);
        assert_same(&found[2], &[-slope, slope, 0.0]);
        let found = with_gradients(&inputs, |x| loss.forward(&logits(x), targets(), Sum).unsqueeze());
        assert_same(&[&found[0][..], &found[2]].concat(), &[INF, -slope, slope, 0.0]);
    }
}

#[test]
fn a_shift_of_the_logits_changes_nothing() {
    let (device, gaps) = (Device::flex(), [0.0, 1.0, -0.5, 2.0]);
    let results = |logits: [f64; 4], temperature: f64| {
        let config = LinearCrossEntropyLossConfig::new().with_smoothing(0.1).with_temperature(temperature);
        with_gradients(&[matrix(&[logits], &device)], |x| {
            let logits = LinearLogits::from_weight(x[0].clone(), Tensor::eye(4, &device));
            let target = || Tensor::<1, Int>::zeros([1], &device);
            let (log_prob, entropy) = logits.log_prob_and_entropy(target(), temperature);
            let loss = config.init().forward_no_reduction(&logits, target());
            Tensor::cat(vec![log_prob, entropy, logits.log_prob(target(), temperature), loss], 1)
        })
    };
    for temperature in [1.0, 0.7] {
        for (gaps, shift) in [(gaps, 5e6), (gaps, -1e4), ([0.0; 4], 3e38), ([0.0; 4], -3e38)] {
            let found = results(gaps.map(|gap| gap + shift), temperature);
            assert_near(&found, &results(gaps, temperature), epsilon(DType::F32));
        }
        // The least float is a common mask, and it still counts in the smoothing.
        let least = f64::from(f32::MIN);
        let found = results([0.0, 0.0, least, least], temperature);
        assert_close(&found[0][3..], &[-0.05 * least / temperature], 3e-7);
        assert_close(&found[1][2..], &[-0.025 / temperature; 2], 3e-7);
    }
}

#[test]
fn a_linear_module_gets_its_gradients_at_any_rank() {
    for device in [Device::flex().autodiff(), Device::flex().autodiff().gradient_checkpointing()] {
        let head = with_seed_lock(|| {
            device.seed(0);
            let head = LinearConfig::new(6, CLASSES).init(&device);
            let _ = (head.weight.val(), head.bias.as_ref().map(|bias| bias.val()));
            head
        });
        let (start, loss) = (
            placed(&layer(0, 6)[0], &device, DType::F32).require_grad(),
            LinearCrossEntropyLossConfig::new().init(),
        );
        let results = |loss: Tensor<1>| {
            let found = loss.backward();
            let bias = head.bias.as_ref().unwrap().grad(&found).unwrap();
            [
                read(loss),
                read(start.grad(&found).unwrap()),
                read(head.weight.grad(&found).unwrap()),
                read(bias),
            ]
        };
        let (hidden, tolerance) = (|| start.clone().tanh() * 2.0, 4.0 * epsilon(DType::F32));
        let expected = results(-at_targets(log_softmax(head.forward(hidden()), 2)).mean());
        assert_near(
            &results(loss.forward(&LinearLogits::new(hidden(), &head), targets(&device), Mean)),
            &expected,
            tolerance,
        );
        let flat = LinearLogits::new(hidden().reshape([10, 6]), &head);
        assert_near(
            &results(-flat.log_prob(targets(&device).reshape([10, 1]), 1.0).mean()),
            &expected,
            tolerance,
        );
        let one = LinearLogits::new(hidden().reshape([60]).narrow(0, 0, 6), &head);
        assert_eq!(one.log_prob(Tensor::<1, Int>::zeros([1], &device), 1.0).dims(), [1]);
    }
}

#[test]
fn no_tokens_give_zeros() {
    let (device, loss) = (Device::flex(), LinearCrossEntropyLossConfig::new().init());
    let inputs = [Tensor::<2>::zeros([0, 2], &device), Tensor::ones([2, 3], &device)];
    let logits = |x: &[Tensor<2>]| LinearLogits::from_weight(x[0].clone(), x[1].clone());
    let targets = || Tensor::<1, Int>::zeros([0], &device);
    let found = with_gradients(&inputs, |x| loss.forward(&logits(x), targets(), Reduction::Mean).unsqueeze());
    assert_same(&found.concat(), &[0.0; 7]);
    let (log_prob, entropy) = logits(&inputs).log_prob_and_entropy(targets(), 1.0);
    assert_eq!([log_prob.dims(), entropy.dims()], [[0, 1]; 2]);
}

#[test]
fn mistakes_are_named() {
    let (device, given, loss) = (Device::flex(), layer(0, 6), DistillationLossConfig::new().init());
    let (hidden, weight) = (|| given[0].clone(), || given[1].clone().squeeze_dim::<2>(0));
    assert_panics("needs `.transpose()`", || LinearLogits::from_weight(hidden(), weight().transpose()));
    assert_panics("`weight` has dtype F32, but `hidden` has F64", || {
        LinearLogits::from_weight(hidden(), weight().cast(DType::F32))
    });
    assert_panics("`bias` has 2 classes, but `weight` has 37", || {
        lazy(&given).with_bias(Tensor::zeros([2], &device))
    });
    assert_panics("`mask` must have shape [2, 5] or [2, 5, 1], found [5, 2]", || {
        lazy(&given).with_mask(mask(&device).transpose())
    });
    assert_panics("`targets` must have shape [2, 5] or [2, 5, 1], found [10]", || {
        lazy(&given).log_prob(targets(&device).reshape([10]), 1.0)
    });
    assert_panics("`temperature` must be between", || lazy(&given).log_prob(targets(&device), 0.0));
    assert_panics("`tokens` must be at least 1", || lazy(&given).with_chunk_size(0));
    assert_panics("`smoothing` must be between 0 and 1", || {
        LinearCrossEntropyLossConfig::new().with_smoothing(1.5).init()
    });
    let fewer = LinearLogits::from_weight(hidden(), weight().narrow(1, 0, 5));
    assert_panics("`student` has 5 classes, but `teacher` has 37", || {
        loss.forward_linear(&fewer, &lazy(&given), Mean)
    });
    let shorter = LinearLogits::from_weight(hidden().narrow(1, 0, 4), weight());
    assert_panics("the tokens of `student` have shape [2, 4], but those of `teacher` have [2, 5]", || {
        loss.forward_linear(&shorter, &lazy(&given), Mean)
    });
}
