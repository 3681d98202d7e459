//! A normal with independent entries, against one with a matrix. Each pair is also integrated with those of the table.

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::{divergence::cross_entropy, prelude::*};

on_devices!(batches_agree_with_the_dense_pair);

fn batches_agree_with_the_dense_pair(device: &Device) {
    let filled = |shape: [usize; 3], low: f64| {
        shaped(&seeded(low..2.0, shape.iter().product()), shape, device, DType::F32)
    };
    let inputs =
        [filled([5, 1, 4], -2.0), filled([5, 1, 4], 0.3), filled([3, 4, 2], -1.0), filled([1, 3, 4], 0.5)];
    let results = |is_diagonal: bool, is_low_rank: bool| {
        with_gradients(&inputs, |x| {
            let low_rank = LowRankMultivariateNormal::new(0.5, &x[2], &x[3]);
            let dense = MultivariateNormal::<3>::from_covariance(0.5, low_rank.covariance::<3>());
            let tril = x[1].clone().unsqueeze_dim::<4>(3) * Tensor::<2>::eye(4, device).unsqueeze();
            let (diagonal, same) =
                (Normal::new(&x[0], &x[1]).to_event(1), MultivariateNormal::from_scale_tril(&x[0], tril));
            let both = match (is_diagonal, is_low_rank) {
                (true, true) => [diagonal.kl(&low_rank), low_rank.kl(&diagonal)],
                (true, false) => [diagonal.kl(&dense), dense.kl(&diagonal)],
                _ => [same.kl(&dense), dense.kl(&same)],
            };
            Tensor::cat(both.into(), 2)
        })
    };
    for is_low_rank in [false, true] {
        for (found, expected) in results(true, is_low_rank).iter().zip(results(false, false)) {
            assert_within(found, &expected, 3e-6 * greatest(&expected));
        }
    }
}

#[test]
fn plain_numbers_stand_for_every_entry() {
    for dtype in [DType::F16, DType::F32, DType::F64] {
        let tril = shaped(&[1.0, 0.0, 2.0, 1.0], [2, 2], &Device::flex(), dtype);
        let full = MultivariateNormal::from_scale_tril(
            shaped(&[0.0, 0.0, 1.0, 0.0], [2, 2], &Device::flex(), dtype),
            tril,
        );
        let (standard, batch) = (Normal::new(0, 1).to_event(1), Normal::new(0, 1).expand([1, 1]).to_event(1));
        assert_eq!(full.kl(&standard).dtype(), dtype);
        assert_same(&read(full.kl(&standard)), &[2.0, 2.5]);
        assert_same(&read(batch.kl(&full)), &[2.0, 4.5]);
        let entropy = 1.0 + std::f64::consts::TAU.ln();
        assert_close(
            &read(cross_entropy(&batch, &full)),
            &[2.0 + entropy, 4.5 + entropy],
            2.0 * epsilon(dtype),
        );
    }
}

#[test]
fn equal_distributions_give_zero_and_invalid_ones_nan() {
    let device = Device::flex();
    let inputs = [
        matrix(&[[0.5, 3.0], [0.5, -3.0], [0.5, 3.0]], &device),
        matrix(&[[0.25, 9.0], [0.25, 9.0], [-1.0, 9.0]], &device),
    ];
    for which in 0..4 {
        let found = with_gradients(&inputs, |x| {
            let diagonal = Normal::new(1.0, &x[0]).to_event(1);
            let low_rank = LowRankMultivariateNormal::new(1.0, matrix(&[[0.0], [0.0]], &device), &x[1]);
            let covariance = x[1].clone().unsqueeze_dim::<3>(2) * Tensor::<2>::eye(2, &device).unsqueeze();
            let dense = MultivariateNormal::<2>::from_covariance(1.0, covariance);
            [diagonal.kl(&dense), dense.kl(&diagonal), diagonal.kl(&low_rank), low_rank.kl(&diagonal)][which]
                .clone()
        });
        assert_same(&found[0], &[0.0, NAN, NAN]);
        assert_same(&[&found[1][..2], &found[2][..2]].concat(), &[0.0; 4]);
    }
}

/// The textbook formula adds up thousands of terms that cancel, and their logarithms grow with the units.
#[test]
fn many_coordinates_in_raw_units_keep_their_digits() {
    let (device, size) = (Device::flex(), 3000);
    for (unit, shared) in [(1e-6, 1e-4), (1e8, 1e-2), (1e8, 0.1), (1e-6, 30.0)] {
        let scaled = |values: Vec<f64>| single(&values, &device) * unit;
        let (w, scale) =
            (scaled(seeded(-shared..shared, 2 * size)).reshape([size, 2]), scaled(seeded(0.5..2.0, size)));
        let d = scale.clone().square();
        let [found, expected] = [DType::F32, DType::F64].map(|dtype| {
            let diagonal = Normal::new(0, scale.clone().cast(dtype)).to_event(1);
            let low_rank = LowRankMultivariateNormal::new(0, w.clone().cast(dtype), d.clone().cast(dtype));
            [diagonal.kl(&low_rank), low_rank.kl(&diagonal)].map(read).concat()
        });
        assert_close(&found, &expected, 1e-5);
    }
}

#[test]
fn events_must_match() {
    let full = MultivariateNormal::<2>::from_scale_tril(0, Tensor::<2>::eye(3, &Device::flex()));
    assert_panics("`q` has 2 event axes, but a multivariate normal has 1", || {
        full.kl(&Normal::new(0, 1).expand([2, 3]).to_event(2))
    });
    assert_panics("a draw of `q` has shape [1, 2], which does not fit the shape [1, 3]", || {
        full.kl(&Normal::new(0, 1).expand([2]).to_event(1))
    });
}
