//! An upcast operand is the same as its cast to `f32`, to the last bit.

use super::*;
use burn::nn::loss::Reduction::Mean;
use burn_prob::{
    divergence,
    formula::Operand,
    loss::{DistillationLossConfig, NllLoss},
    special,
};

on_devices!(log_probabilities_are_those_of_a_cast);

type Function<'a> = &'a dyn Fn(Operand<2>) -> Tensor<2>;

fn check(device: &Device, functions: &[Function]) {
    for dtype in half_precisions(device) {
        for (number, function) in functions.iter().enumerate() {
            let results = |operand: fn(&Tensor<2>) -> Operand<2>| {
                let logits = tracked(placed(&noise(0, [3, 40], 3.0), device, dtype));
                let value = function(operand(&logits));
                let gradient = logits.grad(&value.backward()).unwrap();
                assert_eq!([value.dtype(), gradient.dtype()], [DType::F32, dtype], "function {number}");
                [read(value), read(gradient)]
            };
            let (found, expected) = (results(|x| upcast(x)), results(|x| x.clone().cast(DType::F32).into()));
            assert_eq!(found, expected, "function {number} in {dtype:?}");
        }
    }
}

fn log_probabilities_are_those_of_a_cast(device: &Device) {
    let labels = Tensor::<2, Int>::from_data([[0], [39], [7]], device);
    check(device, &[&|x| Categorical::from_logits(x).log_prob(&labels)]);
}

#[test]
fn every_function_and_wrapper_takes_it() {
    let device = Device::flex();
    let other = placed(&noise(1, [3, 40], 3.0), &device, DType::F32);
    let labels = Tensor::<2, Int>::from_data([[0], [39], [-100]], &device);
    let masked = |x| Masked::new(Categorical::from_logits(x), labels.clone().greater_equal_elem(0));
    check(
        &device,
        &[
            &|x| Categorical::from_logits(x).entropy(),
            &|x| Categorical::from_logits(x).logits(),
            &|x| Categorical::from_logits(x).log_prob(Tensor::<2, Int>::from_data([[1, 2]], &device)),
            &|x| masked(x).to_event(2).log_prob(&labels),
            &|x| masked(x).entropy(),
            &|x| NllLoss::new().forward(&masked(x), &labels, Mean).unsqueeze(),
            &|x| kl_divergence(&Categorical::from_logits(x), &Categorical::from_logits(&other)),
            &|x| {
                kl_divergence(&masked(x), &Categorical::from_logits(upcast(other.clone().cast(DType::BF16))))
            },
            &|x| special::logsumexp(x, -1),
            &|x| special::log_softmax(x, 0),
            &|x| special::logcumsumexp(x, 1),
            &|x| special::softplus(x),
            &|x| divergence::js_divergence_from_logits(&other, x, -1),
            &|x| divergence::renyi_divergence_from_logits(x, &other, 2.0, -1),
            &|x| DistillationLossConfig::new().init().forward(x, &other, Mean).unsqueeze(),
            &|x| Bernoulli::from_logits(x).logits(),
            &|x| Normal::new(x, 0.1).rsample_with(Key::new(0), [3, 40]),
            &|x| Normal::new(0.0, 1.0).shifted(0.5).log_prob(x),
            &|x| TanhNormal::new(x, 1.0).to_event(1).rsample_and_log_prob_with(Key::new(0), [3, 40]).1,
            &|x| MultivariateNormal::from_covariance(x, Tensor::<2>::eye(40, &device)).log_prob(&other),
            &|x| {
                let components = Normal::new(&other, 1.0);
                MixtureSameFamily::new(Categorical::from_logits(x), components).log_prob(0.5)
            },
        ],
    );
}

#[test]
fn it_survives_a_detach_and_leaves_other_types_alone() {
    let (device, logits) = (Device::flex(), noise(0, [3, 40], 3.0));
    let half = tracked(placed(&logits, &device, DType::BF16));
    let policy = Categorical::from_logits(upcast(&half));
    assert_eq!(policy.detach().to_device(&device).entropy().dtype(), DType::F32);
    let plain = Categorical::from_logits(&half);
    assert_eq!(
        policy.sample_with(Key::new(0), [3, 9]).into_data(),
        plain.sample_with(Key::new(0), [3, 9]).into_data()
    );
    assert_eq!(special::logsumexp(upcast(&logits), -1).dtype(), DType::F64);
    assert_panics("`q` has dtype BF16, but `p` has F32", || {
        divergence::kl_from_logits(upcast(&half), &half, -1)
    });
}
