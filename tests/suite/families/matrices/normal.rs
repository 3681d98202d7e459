//! MatrixNormal.

use super::*;

/// The lower triangle of a 2 × 2 factor, from that factor or from its square.
fn triangle(m: &[f64], is_factor: bool) -> [f64; 3] {
    let (first, below) = (m[0].sqrt(), 0.5 * (m[1] + m[2]) / m[0].sqrt());
    if is_factor { [m[0], m[2], m[3]] } else { [first, below, (m[3] - below * below).sqrt()] }
}

/// The trapezoid rule, in a ball of the whitened entries.
fn whitened_grid(set: &[f64], is_factor: bool) -> Grid {
    let ([a, b, c], [d, e, f]) = (triangle(&set[4..], is_factor), triangle(&set[8..], is_factor));
    let rule = Vec::from_iter((-6..=6).map(|i| (f64::from(i), 1.0)));
    let mut grid = product(&vec![rule; 2], |z| (z.into(), 1.0));
    let square = |z: &[f64]| z[0] * z[0] + z[1] * z[1];
    let rows = std::mem::take(&mut grid);
    for (top, _) in &rows {
        for (bottom, _) in rows.iter().filter(|(bottom, _)| square(top) + square(bottom) < 44.0) {
            let [top, bottom] = [top, bottom].map(|z| [d * z[0], e * z[0] + f * z[1]]);
            let offset = [a * top[0], a * top[1], b * top[0] + c * bottom[0], b * top[1] + c * bottom[1]];
            grid.push(((0..4).map(|i| set[i] + offset[i]).collect(), (a * c * d * f).powi(2)));
        }
    }
    grid
}

/// Each entry is normal, and so are the sum of a row, a column or a diagonal.
fn normal_uniforms(p: MatrixNormal<3>, draws: Tensor<2>) -> Tensor<2> {
    let ([u, v], offsets) =
        ([p.covariance_row(), p.covariance_column()].map(read), draws - p.loc().reshape([1, 4]));
    let uniform = |entries: &[usize]| {
        let pairs = entries.iter().flat_map(|i| entries.iter().map(move |j| (i, j)));
        let variance: f64 = pairs.map(|(i, j)| u[i / 2 * 2 + j / 2] * v[i % 2 * 2 + j % 2]).sum();
        let sum = entries.iter().map(|i| offsets.clone().narrow(1, *i, 1)).reduce(|a, b| a + b).unwrap();
        burn_prob::special::ndtr(sum / variance.sqrt())
    };
    Tensor::cat([&[0][..], &[1], &[2], &[3], &[0, 1], &[1, 3], &[0, 3]].map(uniform).into(), 1)
}

macro_rules! whitened {
    ($new:ident, $is_factor:literal) => {
        Space::Region(
            |set| whitened_grid(set, $is_factor),
            |p, draws| {
                normal_uniforms(
                    MatrixNormal::$new(two_by_two(&p[0]), two_by_two(&p[1]), two_by_two(&p[2])),
                    draws,
                )
            },
        )
    };
}

conform! {
    scale_tril "MatrixNormal" |m: 4, a: 4, b: 4| MatrixNormal::new(two_by_two(m), two_by_two(a), two_by_two(b)),
        [rsample entropy moments mode], whitened!(new, true),
        sets: [[1, -2, 0.5, 3, 1, 0, 0.5, 2, 0.75, 0, -0.25, 0.5]],
        extremes: [[1, 1e-9, -1e8, 1, 1e-6, 0, 1e8, 1e8, 1e8, 0, 1e-6, 1e-6]],
        tables: [log_prob [4, 4], entropy [2, 2]];
    covariance "MatrixNormalCovariance" |m: 4, u: 4, v: 4| MatrixNormal::from_covariance(two_by_two(m), two_by_two(u), two_by_two(v)),
        [rsample entropy moments mode], whitened!(from_covariance, false),
        sets: [[1, -2, 0.5, 3, 1, 0.5, 0.5, 2, 0.75, -0.25, -0.25, 0.5]],
        tables: [log_prob [6, 7], entropy [2, 3]];
}

#[test]
fn an_oblong_matrix_is_normal_with_the_kronecker_product() {
    let device = Device::flex();
    let value = shaped(
        &[0.5, -1.0, 2.0, 3.0, 0.0, -4.0, 1.0, 1.0, 1.5, -2.0, 0.25, 6.0],
        [2, 2, 3],
        &device,
        DType::F64,
    );
    let inputs = [
        shaped(&[1.0, 2.0, 3.0], [1, 1, 3], &device, DType::F64),
        shaped(&[4.0, 2.0, 2.0, 5.0], [1, 2, 2], &device, DType::F64),
        shaped(&[2.0, 0.5, -0.25, 0.5, 1.0, 0.125, -0.25, 0.125, 3.0], [1, 3, 3], &device, DType::F64),
    ];
    let matrices =
        |x: &[Tensor<3>]| MatrixNormal::from_covariance(&x[0], x[1].clone().reshape([2, 2]), &x[2]);
    let vectors = |x: &[Tensor<3>]| {
        let product = x[1].clone().reshape([2, 1, 2, 1]) * x[2].clone().reshape([1, 3, 1, 3]);
        MultivariateNormal::from_covariance(x[0].clone().repeat_dim(2, 2), product.reshape([6, 6]))
    };
    let found = with_gradients(&inputs, |x| matrices(x).log_prob(&value) + matrices(x).entropy() * 3.0);
    let flat = value.reshape([2, 1, 6]);
    let expected = with_gradients(&inputs, |x| vectors(x).log_prob(&flat) + vectors(x).entropy() * 3.0);
    assert_within(&found.concat(), &expected.concat(), 1e-12);
    let (p, same) = (matrices(&inputs), vectors(&inputs));
    assert_close(&read(p.variance()), &read(same.variance()), 1e-15);
    assert_within(
        &read(p.sample_with(Key::new(0), [4, 2, 3])),
        &read(same.sample_with(Key::new(0), [4, 1, 6])),
        1e-13,
    );
}

#[test]
fn a_draw_may_be_narrower_than_its_floats() {
    let scale =
        |x: &Tensor<3>, size: usize| x.clone() * Tensor::<3>::ones([1, size, size], &x.device()).tril(0);
    check_rescored(&[1.7e9, 10.0, 2.0], |x| MatrixNormal::new(&x[0], scale(&x[1], 2), scale(&x[2], 3)));
}

#[test]
fn it_works_in_wrappers() {
    let [rows, columns] = [2, 3].map(|size| Tensor::<2>::eye(size, &Device::flex()));
    check_masked(2.0, |x| MatrixNormal::new(x, x.clone() * rows.clone().unsqueeze(), &columns));
    let p = MatrixNormal::new(0.0, &rows, &columns);
    let direct = MatrixNormal::new(1.0, rows.clone() * 3.0, &columns).log_prob(2.0);
    assert_close(
        &read(p.scaled(3.0).shifted(1.0).log_prob(rows.ones_like().narrow(1, 0, 1).repeat_dim(1, 3) * 2.0)),
        &read(direct),
        1e-6,
    );
    assert_same(&[read(p.log_prob(INF)), read(p.log_prob(NAN))].concat(), &[-INF, NAN]);
}

#[test]
fn mistakes_name_the_parameter() {
    let device = Device::flex();
    let ones = |shape: [usize; 3]| Tensor::<3>::ones(shape, &device);
    assert_panics("MatrixNormal::new: `scale_tril_column` must be square", || {
        MatrixNormal::new(0.0, ones([1, 2, 2]), ones([1, 2, 3]))
    });
    assert_panics("the batch axes of `covariance_row`, of shape [4, 2, 2], and `covariance_column`", || {
        MatrixNormal::from_covariance(0.0, ones([4, 2, 2]), ones([5, 3, 3]))
    });
    assert_panics("`loc` has shape [1, 4, 3], which does not fit the shape [1, 1, 3]", || {
        MatrixNormal::new(ones([1, 4, 3]), ones([1, 1, 1]), ones([1, 3, 3]))
    });
    let p = MatrixNormal::new(0.0, ones([1, 1, 1]), ones([1, 3, 3]));
    assert_panics("MatrixNormal::log_prob: `value` has shape [1, 4, 3]", || p.log_prob(ones([1, 4, 3])));
    assert_panics("MatrixNormal::expand: a draw has shape [1, 1, 3]", || p.expand([1, 4, 3]));
    let message = "MatrixNormal: `scale_tril_column` must be 0 above the diagonal, found 1 at [0, 0, 1]";
    assert_eq!(p.validate().unwrap_err().to_string(), message);
}
