//! LKJ.

use super::*;
use burn_prob::transform::Transform;

/// The factors' grid, squared. The Jacobian of that is the second entry of their diagonal.
fn matrix_grid(set: &[f64]) -> Grid {
    let squared = |(l, weight): (Vec<f64>, f64)| {
        let (a, b, c) = (l[3], l[6], l[3] * l[6] + l[4] * l[7]);
        (vec![1.0, a, b, a, 1.0, c, b, c, 1.0], weight * l[4])
    };
    correlation_grid(set).into_iter().map(squared).collect()
}

/// Each correlation has the same beta distribution, and a partial correlation has another.
fn matrix_uniforms(parameters: &[Tensor<2>], draws: Tensor<2>) -> Tensor<2> {
    let [_, a, b, _, _, _, _, c, _] = columns_of(draws);
    let uniforms = |[eta, a, b, c]: [Real; 4]| {
        let partial = (c - a * b) / ((1.0 - a * a) * (1.0 - b * b)).sqrt();
        [(eta + 0.5, a), (eta + 0.5, b), (eta + 0.5, c), (eta, partial)]
            .map(|(shape, r)| shape.betainc(shape, 0.5 + 0.5 * r.clamp(-1.0, 1.0)))
    };
    Tensor::cat(formula::map(uniforms, [(&parameters[0]).into(), a, b, c]).into(), 1)
}

conform! {
    three_rows "LKJ" |c| LKJ::new(3, per_matrix(c)), [rsample entropy moments mode],
        Space::Region(matrix_grid, matrix_uniforms),
        sets: [[2.5], [0.875]], extremes: [[0.5], [1], [1e8]],
        tables: [log_prob [3, 4], entropy [4, 3]];
}

#[test]
fn a_larger_matrix_is_the_square_of_its_factor() {
    let (device, shape) = (Device::flex(), [40, 7, 7]);
    let eta = shaped(&[3.0], [1; 3], &device, DType::F64);
    let (p, factors) = (LKJ::new(7, &eta), LKJCholesky::new(7, &eta));
    let (matrix, lower) = (p.sample_with(Key::new(1), shape), factors.sample_with(Key::new(1), shape));
    assert_within(&read(matrix.clone()), &read(lower.clone().matmul(lower.clone().transpose())), 1e-15);
    let entries = read(lower.clone());
    let jacobians = entries.chunks(49).map(|l| (0..7).map(|i| (6 - i) as f64 * l[8 * i].ln()).sum::<f64>());
    let expected =
        read(factors.log_prob(lower)).into_iter().zip(jacobians).map(|(own, jacobian)| own - jacobian);
    assert_within(&read(p.log_prob(matrix)), &Vec::from_iter(expected), 1e-13);
}

#[test]
fn a_singular_draw_is_still_a_correlation_matrix() {
    for dtype in [DType::F16, DType::BF16, DType::F32, DType::F64] {
        let p = LKJ::new(5, shaped(&[1e-3], [1; 3], &Device::flex(), dtype));
        let draws = p.sample_with(Key::new(3), [200, 5, 5]);
        assert_same(&read(draws.clone()), &read(draws.clone().transpose()));
        assert!(read(p.log_prob(&draws)).iter().all(|x| x.is_finite()), "{dtype:?}");
        for (i, x) in read(draws).into_iter().enumerate() {
            assert!(if i % 25 % 6 == 0 { x == 1.0 } else { x.abs() <= 1.0 }, "{x} at {i} in {dtype:?}");
        }
    }
}

#[test]
fn a_draw_keeps_its_factor() {
    for eta in [0.002, 0.02, 2.0, 1e6] {
        check_rescored(&[eta], |x| LKJ::new(3, &x[0]));
    }
    check_rescored(&[0.02], |x| LKJ::new(3, &x[0]).scaled(1e-6));
    let covariances = Wishart::from_covariance(4.0, Tensor::<2>::eye(2, &Device::flex()));
    let (draw, _) = covariances.rsample_and_log_prob_with(Key::new(0), [2, 2]);
    assert_same(&read(LKJ::new(2, 1.0).log_prob(draw)), &[-INF]);
}

/// Most of these matrices are singular once they are rounded.
#[test]
fn a_transformed_draw_keeps_its_factor() {
    check_rescored(&[0.5, 30.0], |x| {
        Normal::new(&x[0], &x[1]).expand([500, 1, 6]).transformed(burn_prob::transform::Correlation)
    });
}

#[test]
fn one_row_has_nothing_to_draw() {
    let onto = burn_prob::transform::biject_to(LKJ::new(1, 2.0).support()).unwrap();
    let (value, log_det) = onto.forward_and_log_det(Tensor::<2>::zeros([1, 0], &Device::flex()));
    let p = LKJ::new(1, 0.5);
    let found = [p.sample_with(Key::new(0), [1, 1]), value.clone(), log_det, p.log_prob(&value), p.entropy()];
    assert_same(&found.map(read).concat(), &[1.0, 1.0, 0.0, 0.0, 0.0]);
    assert_eq!(onto.inverse(value).dims(), [1, 0]);
}

#[test]
fn it_works_in_wrappers() {
    check_masked(2.0, |eta| LKJ::new(3, eta));
    // Only the three entries below the diagonal are stretched.
    let (p, identity) = (LKJ::new(3, 2.0), Tensor::<2>::eye(3, &Device::flex()));
    let change = p.log_prob(&identity) - p.scaled(2.0).log_prob(identity * 2.0);
    assert_close(&read(change), &[8f64.ln()], 1e-6);
}

#[test]
fn mistakes_name_the_family() {
    assert_panics("LKJ::new: `dim` must be at least 1, found 0", || LKJ::new(0, 1.0));
    assert_panics("LKJ::new: `concentration` must be positive and finite, found 0", || LKJ::new(2, 0.0));
    let p = LKJ::new(2, Tensor::<2>::full([1, 1], -1.0, &Device::flex()));
    assert_panics("LKJ::expand: the shape must end in [2, 2], found [3, 3]", || p.expand([3, 3]));
    assert_panics("LKJ::log_prob: `value` must be 2 by 2", || p.log_prob(0.0));
    assert_eq!(p.validate().unwrap_err().distribution, "LKJ");
    for result in [p.sample_with(Key::new(0), [2, 2]), p.mean(), p.variance(), p.entropy()] {
        assert!(read(result).iter().all(|x| x.is_nan()));
    }
}
