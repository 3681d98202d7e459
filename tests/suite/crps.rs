//! The continuous ranked probability score.

use crate::{support::*, table::rows};
use burn::{nn::loss::Reduction, prelude::*, tensor::DType};
use burn_prob::{
    loss::{CrpsLoss, Ensemble, Forecast},
    prelude::*,
};

on_devices!(every_size_of_ensemble_has_the_sum_over_pairs, padding_adds_nothing);

fn score<const D: usize, const E: usize>(forecast: &impl Forecast<D>, targets: &Tensor<E>) -> Tensor<E> {
    CrpsLoss::new().forward_no_reduction(forecast, targets)
}

fn mixture<P: Distribution<2>>(weights: Tensor<2>, components: P) -> MixtureSameFamily<P> {
    MixtureSameFamily::new(Categorical::from_probs(weights), components)
}

mod accuracy {
    use super::*;

    tables! {
        normal "crps.Normal" [3, 3], |m, s, y| score(&Normal::new(m, s), y);
        logistic "crps.Logistic" [4, 5], |m, s, y| score(&Logistic::new(m, s), y);
        normals "crps.Mixture.Normal" [6, 8], |u, v, w, a, b, c, r, s, t, y| score(&mixture(rows([u, v, w]), Normal::new(rows([a, b, c]), rows([r, s, t]))), &rows([y])).squeeze_dim(1);
        logistics "crps.Mixture.Logistic" [6, 6], |v, w, a, b, s, t, y| score(&mixture(rows([v, w]), Logistic::new(rows([a, b]), rows([s, t]))), &rows([y])).squeeze_dim(1);
        ensemble "crps.Ensemble" [2, 2], |a, b, c, d, e, y| score(&Ensemble::new(rows([a, b, c, d, e]), 1), y);
        fair "crps.Ensemble.fair" [2, 2], |a, b, c, d, e, y| score(&Ensemble::new(rows([a, b, c, d, e]), 1).fair(), y);
    }
}

/// The score, then its slopes in the members.
fn by_pairs(members: &[f64], y: f64, others: usize) -> Vec<f64> {
    let (m, n) = (members.len() as f64, others as f64);
    let total = |f: fn(f64) -> f64, x: f64| members.iter().map(|other| f(x - other)).sum::<f64>();
    let sign: fn(f64) -> f64 = |x| if x == 0.0 { 0.0 } else { x.signum() };
    let value = members.iter().map(|x| (x - y).abs() - total(f64::abs, *x) / (2.0 * n)).sum::<f64>() / m;
    [value].into_iter().chain(members.iter().map(|x| (sign(x - y) - total(sign, *x) / n) / m)).collect()
}

/// The members lie on a middle axis, far from 0, and many of them tie.
fn every_size_of_ensemble_has_the_sum_over_pairs(device: &Device) {
    for count in [2, 64, 65, 1100] {
        let values = Vec::from_iter(seeded(-40..40, 6 * count).into_iter().map(|k| 1e8 + 8.0 * f64::from(k)));
        let targets = [0.0, 8.0, -800.0, 64.0, 320.0, -8.0].map(|y| 1e8 + y);
        let members = shaped(&values, [2, count, 3], device, DType::F32);
        let y = shaped(&targets, [2, 3], device, DType::F32);
        for is_fair in [false, true] {
            let found = with_gradients(std::slice::from_ref(&members), |x| {
                let forecast = Ensemble::new(&x[0], -2);
                score(&if is_fair { forecast.fair() } else { forecast }, &y).unsqueeze()
            });
            for (i, y) in targets.iter().enumerate() {
                let own =
                    |all: &[f64]| Vec::from_iter((0..count).map(|k| all[(i / 3 * count + k) * 3 + i % 3]));
                let expected = by_pairs(&own(&values), *y, count - usize::from(is_fair));
                assert_close(&found[0][i..=i], &expected[..1], 5e-7);
                assert_close(&own(&found[1]), &expected[1..], 2e-7);
            }
        }
    }
}

#[test]
fn the_fair_score_of_draws_has_the_mean_of_the_closed_form() {
    let (device, count) = (Device::flex(), 20_000);
    let forecast = mixture(
        matrix(&[[0.3, 0.7]], &device),
        Logistic::new(matrix(&[[-2.0, 1.0]], &device), matrix(&[[0.3, 1.5]], &device)),
    );
    let y = matrix(&[[0.4]], &device);
    let draws = Ensemble::new(forecast.sample_with(Key::new(5), [3, count, 1]), 0);
    let exact = read(score(&forecast, &y))[0];
    let [plain, fair] = [draws.clone(), draws.fair()].map(|draws| read(score(&draws, &y)));
    assert!((mean(&fair) - exact).abs() < 3.0 * standard_error(&fair));
    assert!(mean(&plain) - exact > 30.0 * standard_error(&plain));
}

#[test]
fn a_mixture_of_copies_is_its_component_even_at_its_centre() {
    fn check<P: Distribution<2> + Forecast<2>>(new: impl Fn(&Tensor<2>, &Tensor<2>) -> P)
    where
        MixtureSameFamily<P>: Forecast<2>,
    {
        let column = |values: &[f64]| shaped(values, [3, 1], &Device::flex(), DType::F64);
        let inputs = [column(&[1.0; 3]), column(&[2.0; 3]), column(&[1.0, -3.0, 500.0])];
        let weights = shaped(&[0.2, 0.5, 0.3], [1, 3], &Device::flex(), DType::F64);
        let found = with_gradients(&inputs, |x| {
            score(&mixture(weights.clone(), new(&x[0].clone().expand([3, 3]), &x[1])), &x[2])
        });
        assert_within(
            &found.concat(),
            &with_gradients(&inputs, |x| score(&new(&x[0], &x[1]), &x[2])).concat(),
            2e-13,
        );
    }
    check(|loc, scale| Normal::new(loc, scale));
    check(|loc, scale| Logistic::new(loc, scale));
}

#[test]
fn a_component_of_weight_zero_adds_nothing() {
    let device = Device::flex();
    let (y, alone) =
        (matrix(&[[0.5]], &device), read(score(&Normal::new(1.0, 2.0), &single(&[0.5], &device))));
    let inputs = [matrix(&[[1.0, 0.0, 0.0]], &device), matrix(&[[1.0, NAN, 1.0]], &device)];
    let found = with_gradients(&inputs, |x| score(&mixture(x[0].clone(), Normal::new(&x[1], 2.0)), &y));
    assert_close(&found[0], &alone, 3e-7);
    assert_same(&found[2][1..], &[0.0, 0.0]);
    // More of the same component changes nothing.
    assert_within(&[found[1][0], found[1][2]], &[0.0, 0.0], 1e-6);
}

#[test]
fn infinite_targets_and_invalid_parameters() {
    let cases: &[([f64; 3], &[f64])] = &[
        ([0.0, 1.0, INF], &[INF, 0.0, 0.0, 0.0]),
        ([0.0, 1.0, -INF], &[INF, 0.0, 0.0, 0.0]),
        ([0.0, 1e-30, 1e30], &[1e30, -1.0]),
        ([0.0, 1.0, NAN], &[NAN]),
        ([INF, 1.0, 0.0], &[NAN]),
        ([0.0, NAN, 0.0], &[NAN]),
    ];
    let (device, with_bad_scale) = (Device::flex(), [cases, &[([0.0, -1.0, 0.0], &[NAN][..])]].concat());
    check_cases(&device, |[m, s, y]| score(&Normal::new(m, s), &y), &with_bad_scale);
    check_cases(&device, |[m, s, y]| score(&Logistic::new(m, s), &y), &with_bad_scale);
    let mixed = |[m, s, y]: [Tensor<1>; 3]| {
        let components = Logistic::new(rows([&m, &m]), rows([&s]));
        score(&mixture(rows([&m, &m]).ones_like(), components), &rows([&y])).squeeze_dim(1)
    };
    check_cases(&device, mixed, &with_bad_scale);
    check_cases(
        &device,
        |[a, b, y]| score(&Ensemble::new(rows([&a, &b]), 1), &y),
        &[&cases[..2], &cases[3..]].concat(),
    );
}

fn padding_adds_nothing(device: &Device) {
    let (loss, y) = (CrpsLoss::new(), matrix(&[[1.0, NAN], [NAN, NAN], [-2.0, 3.0]], device));
    let (seen, loc) = (y.clone().is_nan().bool_not(), matrix(&[[0.5, NAN], [1.0, 2.0], [0.0, 1.0]], device));
    let kept = with_gradients(&[single(&[0.5, 0.0, 1.0], device)], |x| {
        score(&Normal::new(&x[0], 2.0), &single(&[1.0, -2.0, 3.0], device))
    });
    let check = |count: f64, reduced: &dyn Fn(&Tensor<2>) -> Tensor<1>| {
        let found = with_gradients(std::slice::from_ref(&loc), |x| reduced(&x[0]).unsqueeze());
        let expected = [kept[0].iter().sum(), kept[1][0], 0.0, 0.0, 0.0, kept[1][1], kept[1][2]];
        assert_close(&found.concat(), &expected.map(|x| x / count), 2e-6);
    };
    let masked = |loc: &Tensor<2>| Masked::new(Normal::new(loc, 2.0), &seen);
    check(3.0, &|loc| loss.forward(&masked(loc), &y, Reduction::Auto));
    check(1.0, &|loc| loss.forward(&masked(loc), &y, Reduction::Sum));
    check(2.0, &|loc| loss.forward(&masked(loc).to_event(1), &y, Reduction::Mean));
    check(3.0, &|loc| loss.forward_masked(&Normal::new(loc, 2.0), &y, seen.clone(), Reduction::Mean));
    // Two like components of vectors.
    check(2.0, &|loc| {
        let normals = Normal::new(loc.clone().unsqueeze_dim::<3>(1), 2.0).expand([3, 2, 2]);
        let components = Masked::new(normals, seen.clone().unsqueeze_dim::<3>(1)).to_event(1);
        let weights = Categorical::from_probs(single(&[0.25, 0.75], device));
        loss.forward(
            &MixtureSameFamily::new(weights, components),
            y.clone().unsqueeze_dim::<3>(1),
            Reduction::Mean,
        )
    });

    let found = with_gradients(std::slice::from_ref(&loc), |x| {
        let members = Tensor::stack::<3>(vec![x[0].clone(); 2], 0);
        loss.forward_masked(&Ensemble::new(members, 0).to_event(1), &y, seen.clone(), Reduction::Mean)
            .unsqueeze()
    });
    assert_same(&found.concat(), &[2.25, -0.5, 0.0, 0.0, 0.0, 0.5, -0.5]);
}

#[test]
fn components_that_are_masked_unalike_give_nan() {
    let device = Device::flex();
    let seen = Tensor::<2, Bool>::from_data([[true, false], [false, false]], &device);
    let forecast =
        mixture(matrix(&[[1.0, 1.0]], &device), Masked::new(Normal::new(0, 1).expand([2, 2]), seen));
    assert_same(&read(score(&forecast, &matrix(&[[0.0]], &device))), &[NAN, 0.0]);
}

/// Half precision cannot count the members, nor hold the sum of their distances.
#[test]
fn half_precision_is_rounded_once() {
    let device = Device::flex();
    for dtype in half_precisions(&device) {
        let members = vector(&seeded(-3e3..3e3, 5000), &device, dtype);
        let scores = |to: DType| {
            let (members, y) = (members.clone().cast(to), vector(&[96.0], &device, to));
            let normals = Normal::new(members.clone().narrow(0, 0, 4), 500.0);
            let mixed = MixtureSameFamily::new(
                Categorical::from_logits(vector(&[0.0; 4], &device, to)),
                normals.clone(),
            );
            Tensor::cat(
                vec![score(&Ensemble::new(members, 0).fair(), &y), score(&normals, &y), score(&mixed, &y)],
                0,
            )
        };
        assert_eq!(scores(dtype).dtype(), dtype);
        assert_close(&read(scores(dtype)), &read(scores(DType::F64)), 0.51 * epsilon(dtype));
    }
}

#[test]
fn integer_members_count_with_all_of_their_digits() {
    let counts = |values: [i32; 2]| Tensor::<1, Int>::from_data(values, &Device::flex());
    let members = Ensemble::new(counts([100_000_001, 100_000_003]), 0);
    assert_same(&read(CrpsLoss::new().forward_no_reduction(&members, 100_000_002)), &[0.5]);
}

#[test]
fn shapes() {
    let device = Device::flex();
    let (members, zeros) =
        (Ensemble::new(Tensor::<2>::ones([4, 3], &device), 0), |shape| Tensor::<3>::zeros(shape, &device));
    assert_eq!(score(&members, &zeros([5, 1, 3])).dims(), [5, 1, 3]);
    assert_eq!(score(&Ensemble::new(zeros([0, 4, 2]), 1), &zeros([0, 1, 2])).dims(), [0, 1, 2]);
    let forecast = mixture(matrix(&[[1.0, 2.0]], &device), Normal::new(0, 1).expand([4, 2]));
    assert_eq!(score(&forecast, &zeros([5, 1, 1])).dims(), [5, 4, 1]);
    assert_eq!(score(&forecast.to_event(2), &zeros([5, 1, 1])).dims(), [5, 1, 1]);

    assert_panics("`targets` has shape [5, 4, 3], but needs size 1 on axis 1, where the members lie", || {
        score(&members, &zeros([5, 4, 3]))
    });
    assert_panics(
        "`targets` has shape [1, 4, 2], but needs size 1 on axis 2, where the components lie",
        || score(&forecast, &zeros([1, 4, 2])),
    );
    assert_panics("Ensemble::fair: it needs at least 2 members", || {
        Ensemble::new(zeros([1, 4, 2]), 0).fair()
    });
    assert_panics("which is empty along `dim`", || Ensemble::new(zeros([0, 4, 2]), 0));
}
