//! The pairs of directions, of matrices and of ranges of integers, where their tables do not reach.

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::{divergence::cross_entropy, prelude::*};
use std::f64::consts::{LN_2, PI};

on_devices!(matrix_normals_agree_with_their_vectors);

/// In three dimensions it is κ coth κ − 1 − ln(sinh κ/κ), and ln(sinh κ/κ) the other way.
#[test]
fn a_concentration_of_zero_is_the_uniform_sphere() {
    let (device, uniform) = (Device::flex(), VonMisesFisher::new(1.0, 0.0));
    let about = |kappa: Tensor<1>| {
        VonMisesFisher::new(
            shaped(&[0.0, 3.0, 4.0], [1, 3], &device, kappa.dtype()),
            kappa.unsqueeze_dim::<2>(1),
        )
    };
    let (ln_sinh, coth) = ((2f64.sinh() / 2.0).ln(), 2f64.tanh().recip());
    check_cases(
        &device,
        |[kappa]| about(kappa).kl(&uniform).squeeze_dim(1),
        &[
            ([0.0], &[0.0, 0.0]),
            ([1e-9], &[1e-18 / 6.0, 1e-9 / 3.0]),
            ([2.0], &[2.0 * coth - 1.0 - ln_sinh, 0.5 - 2.0 / 2f64.sinh().powi(2)]),
            ([1e30], &[2e30f64.ln() - 1.0, 1e-30]),
        ],
    );
    check_cases(
        &device,
        |[kappa]| uniform.expand([1, 3]).kl(&about(kappa)).squeeze_dim(1),
        &[([0.0], &[0.0, 0.0]), ([2.0], &[ln_sinh, coth - 0.5]), ([1e8], &[1e8 - 2e8f64.ln(), 1.0 - 1e-8])],
    );
    assert_close(&read(cross_entropy(&about(single(&[5.0], &device)), &uniform)), &[(4.0 * PI).ln()], 5e-7);
}

/// The covariance of the entries, row by row, is the Kronecker product.
fn matrix_normals_agree_with_their_vectors(device: &Device) {
    let filled = |shape: [usize; 3], low: f64| {
        shaped(&seeded(low..2.0, shape.iter().product()), shape, device, DType::F32)
    };
    let inputs = [
        filled([4, 2, 3], -2.0),
        filled([4, 2, 2], 0.6),
        filled([1, 3, 3], 0.7),
        filled([1, 2, 2], 0.9),
        filled([4, 3, 3], 1.0),
    ];
    let found = with_gradients(&inputs, |x| {
        MatrixNormal::new(&x[0], &x[1], &x[2]).kl(&MatrixNormal::new(0.5, &x[3], &x[4]))
    });
    let expected = with_gradients(&inputs, |x| {
        let product = |rows: &Tensor<3>, columns: &Tensor<3>| {
            let [rows, columns] = [rows, columns].map(|factor| factor.clone().tril(0));
            (rows.reshape([-1, 2, 1, 2, 1]) * columns.reshape([-1, 1, 3, 1, 3])).reshape([4, 6, 6])
        };
        let p = MultivariateNormal::from_scale_tril(x[0].clone().reshape([4, 6]), product(&x[1], &x[2]));
        p.kl(&MultivariateNormal::<2>::from_scale_tril(0.5, product(&x[3], &x[4]))).unsqueeze_dim(2)
    });
    for (found, expected) in found.iter().zip(&expected) {
        assert_within(found, expected, 3e-6 * greatest(expected));
    }
}

#[test]
fn a_number_may_move_between_the_factors_of_a_matrix_normal() {
    let tril = matrix(&[[1.5, 0.0], [-0.7, 0.4]], &Device::flex());
    let moved = |by: f64| MatrixNormal::new(0, tril.clone() * by, tril.clone() / by);
    assert_within(&read(moved(1.0).kl(&moved(1e6))), &[0.0], 1e-12);
    assert!(read(moved(1.0).kl(&moved(-1.0)))[0].is_nan());
}

#[test]
fn correlation_matrices_broadcast_and_check_their_sizes() {
    let each = shaped(&[1.0, 2.0, -1.0], [3, 1, 1], &Device::flex(), DType::F16);
    // One correlation, uniform against 3 (1 − r²)/4.
    let kl = LKJ::new(2, &each).kl(&LKJ::new(2, 2.0));
    assert_eq!((kl.dims(), kl.dtype()), ([3, 1, 1], DType::F16));
    assert_close(&read(kl), &[2.0 - 6f64.ln(), 0.0, NAN], 1e-3);
    assert_same(&read(LKJCholesky::new(1, 0.3).kl(&LKJCholesky::new(1, 7.0))), &[0.0]);
    assert_panics("a draw of `q` has shape [3, 3], which does not fit the shape [2, 2]", || {
        LKJCholesky::new(2, 1.0).kl(&LKJCholesky::new(3, 1.0))
    });
}

#[test]
fn ranges_of_integers_count_with_all_of_their_digits() {
    let range = |low: i64, high: i64| DiscreteUniform::new(1_000_000_000 + low, 1_000_000_000 + high);
    let found = [range(1, 2), range(1, 4), range(0, 2)].map(|p| read(p.kl(&range(1, 4)))[0]);
    assert_close(&found, &[LN_2, 0.0, INF], 2e-7);
}
