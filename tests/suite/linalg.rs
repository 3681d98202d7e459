//! Cholesky factors and triangular solves, against their definitions in `f64` on the host.

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::{
    linalg::{SolveOptions, cholesky, solve_triangular, solve_triangular_with},
    prelude::*,
};

/// Both sides of each panel's and each block's width.
const SIZES: [usize; 9] = [1, 2, 3, 8, 16, 17, 25, 33, 70];

/// Multiples of 1/16 in [−1, 1], so that every dtype holds them, and `f32` their short sums of products.
fn numbers(count: usize, seed: usize) -> Vec<f64> {
    seeded(-16..=16, seed + count)[seed..].iter().map(|x| f64::from(*x) / 16.0).collect()
}

fn from_fn(rows: usize, columns: usize, entry: impl Fn(usize, usize) -> f64) -> Vec<f64> {
    (0..rows * columns).map(|at| entry(at / columns, at % columns)).collect()
}

fn dot(count: usize, term: impl Fn(usize) -> f64) -> f64 {
    (0..count).map(term).sum()
}

/// A batch of well-conditioned matrices, which are not triangular.
fn dominant(batch: usize, n: usize) -> Vec<f64> {
    let numbers = numbers(batch * n * n, n);
    from_fn(batch * n, n, |i, j| numbers[i * n + j] + if i % n == j { 2.0 + (n / 4) as f64 } else { 0.0 })
}

fn positive_definite(batch: usize, n: usize) -> Vec<f64> {
    let roots = dominant(batch, n);
    from_fn(batch * n, n, |i, j| dot(n, |p| roots[i * n + p] * roots[(i - i % n + j) * n + p]))
}

fn every_option() -> [SolveOptions; 4] {
    [0, 1, 2, 3].map(|bits| SolveOptions::new().with_upper(bits & 1 == 1).with_transpose(bits & 2 == 2))
}

/// Within `bound` of the greatest element.
#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], bound: f64) {
    assert_eq!(found.len(), expected.len());
    let size = expected.iter().fold(0.0, |size, x| x.abs().max(size));
    for (i, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            (found - expected).abs() <= bound * size,
            "element {i}: found {found:e}, expected {expected:e}"
        );
    }
}

fn factors_multiply_back(device: &Device) {
    for (dtype, n) in precisions(device).into_iter().flat_map(|dtype| SIZES.map(|n| (dtype, n))) {
        let matrices = positive_definite(3, n);
        let lower = read(cholesky(shaped(&matrices, [3, n, n], device, dtype)));
        let products =
            from_fn(3 * n, n, |i, j| dot(n, |p| lower[i * n + p] * lower[(i - i % n + j) * n + p]));
        assert_near(&products, &matrices, 3.0 * epsilon(dtype));
        let signs =
            from_fn(
                3 * n,
                n,
                |i, j| if j < i % n { 0.0 } else { lower[i * n + j] / lower[i * n + i % n].abs() },
            );
        assert_same(&signs, &from_fn(3 * n, n, |i, j| f64::from(j == i % n)));
    }
}

fn solutions_multiply_back(device: &Device) {
    for (dtype, n) in precisions(device).into_iter().flat_map(|dtype| SIZES.map(|n| (dtype, n))) {
        for (options, m) in every_option().into_iter().zip([[1, 3, 33, 9], [40, 2, 1, 8]][n % 2]) {
            let (a, b) = (dominant(2, n), numbers(2 * n * m, 1));
            let is_read = |i: usize, j: usize| if options.upper { i % n <= j } else { i % n >= j };
            let given = from_fn(2 * n, n, |i, j| if is_read(i, j) { a[i * n + j] } else { NAN });
            let [given, right] = [(&given, n), (&b, m)].map(|(x, m)| shaped(x, [2, n, m], device, dtype));
            let x = read(solve_triangular_with(given, right, options));
            let products = from_fn(2 * n, m, |i, j| {
                dot(n, |p| {
                    let (row, column) = if options.transpose { (i - i % n + p, i % n) } else { (i, p) };
                    if is_read(row, column) { a[row * n + column] * x[(i - i % n + p) * m + j] } else { 0.0 }
                })
            });
            assert_near(&products, &b, 8.0 * epsilon(dtype));
        }
    }
}

/// The gradient of a weighted sum along a direction in each input, against a difference on the CPU.
fn check_gradients<const D: usize>(
    device: &Device,
    inputs: &[(Vec<f64>, [usize; D])],
    f: impl Fn(&[Tensor<D>]) -> Tensor<D>,
) {
    let weighted = |inputs: &[Tensor<D>]| {
        let y = f(inputs);
        y.clone() * shaped(&numbers(y.shape().num_elements(), 2), y.dims(), &y.device(), y.dtype())
    };
    let tensors =
        |device, dtype| Vec::from_iter(inputs.iter().map(|(x, shape)| shaped(x, *shape, device, dtype)));
    let (flex, step) = (Device::flex(), 1e-5);
    for (position, (values, shape)) in inputs.iter().enumerate() {
        let direction = numbers(values.len(), 3);
        let [above, below] = [step, -step].map(|step| {
            let mut moved = tensors(&flex, DType::F64);
            moved[position] = moved[position].clone() + shaped(&direction, *shape, &flex, DType::F64) * step;
            read(weighted(&moved))
        });
        let expected = dot(above.len(), |i| above[i] - below[i]) / (2.0 * step);
        for dtype in precisions(device) {
            let gradient = with_gradients(&tensors(device, dtype), weighted).remove(1 + position);
            let [found, size] =
                [|x| x, f64::abs].map(|f| dot(values.len(), |i| f(gradient[i] * direction[i])));
            let bound = size * (1e-8 + 4.0 * epsilon(dtype));
            assert!((found - expected).abs() <= bound, "{shape:?} in {dtype:?}: {found:e}, not {expected:e}");
        }
    }
}

fn gradients_match_differences(device: &Device) {
    for n in [1, 3, 35] {
        check_gradients(device, &[(positive_definite(2, n), [2, n, n])], |x| cholesky(&x[0]));
        for options in every_option() {
            // Each is broadcast along the other's batch axis.
            let inputs = [(dominant(2, n), [2, 1, n, n]), (numbers(3 * n * 2, 4), [1, 3, n, 2])];
            check_gradients(device, &inputs, |x| solve_triangular_with(&x[0], &x[1], options));
        }
    }
}

fn a_bad_matrix_spoils_only_itself(device: &Device) {
    for (n, row, spoiled) in
        [(1, 0, 0.0), (3, 0, -1.0), (3, 2, NAN), (3, 2, INF), (40, 20, 0.01), (40, 39, -INF)]
    {
        let clean = positive_definite(3, n);
        let mut bad = clean.clone();
        bad[n * n + row * (n + 1)] = spoiled;
        let [expected, found] = [clean, bad].map(|matrices| {
            with_gradients(&[shaped(&matrices, [3, n, n], device, DType::F32)], |x| cholesky(&x[0]))
        });
        for (mut expected, found) in expected.into_iter().zip(found) {
            expected[n * n..2 * n * n].fill(NAN);
            assert_same(&found, &expected);
        }
    }
}

fn an_entry_left_out_of_the_loss_adds_no_gradient(device: &Device) {
    let matrices = shaped(&[4.0, 0.0, 0.0, 16.0, 1.0, 2.0, 2.0, 1.0], [2, 2, 2], device, DType::F32);
    let shared = shaped(&[2.0, 4.0], [1, 2, 1], device, DType::F32);
    let found =
        with_gradients(&[matrices, shared], |x| solve_triangular(cholesky(&x[0]), &x[1]).narrow(0, 0, 1));
    assert_same(&found[1], &[-0.125, -0.0625, -0.0625, -0.03125, 0.0, 0.0, 0.0, 0.0]);
    assert_same(&found[2], &[0.5, 0.25]);
}

/// In a product that is large enough for tiles, with a ragged edge.
fn a_spoiled_column_that_is_not_used_adds_no_gradient(device: &Device) {
    let (n, m) = (70, 150);
    let gradient = |last: f64| {
        let clean = numbers(n * m, 1);
        let b = from_fn(n, m, |i, j| if j == m - 1 { last } else { clean[i * m + j] });
        let inputs = [shaped(&dominant(1, n), [n, n], device, DType::F32)];
        let b = shaped(&b, [n, m], device, DType::F32).autodiff();
        with_gradients(&inputs, |x| solve_triangular(&x[0], &b).narrow(1, 0, m - 1)).remove(1)
    };
    assert_near(&gradient(NAN), &gradient(0.0), 8.0 * epsilon(DType::F32));
}

/// There are more terms than lavapipe allows one thread, and a plain sum of them would drift.
fn a_shared_matrix_sums_its_gradient_over_a_long_batch(device: &Device) {
    const COUNT: usize = 100_000;
    let b = shaped(&[0.1], [1, 1, 1], device, DType::F32).expand([COUNT, 2, 1]);
    let a = shaped(&[1.0, 0.0, 0.0, 1.0], [1, 2, 2], device, DType::F32);
    let found = with_gradients(&[a], |x| solve_triangular(&x[0], &b));
    assert_close(&found[1], &[-1e4, 0.0, -1e4, -1e4], 2e-6);
}

/// One thread could not do this within lavapipe's limit on loops.
fn large_matrices_are_whole(device: &Device) {
    // The factor of min(i, j) + 1 is a triangle of ones.
    let n = 400;
    let lower = cholesky(shaped(&from_fn(n, n, |i, j| (i.min(j) + 1) as f64), [n, n], device, DType::F32));
    assert_same(&read(lower.clone()), &from_fn(n, n, |i, j| f64::from(j <= i)));
    let squares = shaped(&from_fn(n, 1, |i, _| (i + 1).pow(2) as f64), [n, 1], device, DType::F32);
    assert_same(&read(solve_triangular(lower, squares)), &from_fn(n, 1, |i, _| (2 * i + 1) as f64));
}

fn views_give_what_copies_give(device: &Device) {
    let whole = shaped(&positive_definite(4, 6), [2, 2, 6, 6], device, DType::F32);
    let views = [
        whole.clone().swap_dims(0, 1).transpose(),
        whole.clone().flip([0, 2, 3]),
        whole.clone().slice(s![.., 1.., 1..4, 1..4]),
        whole.narrow(0, 1, 1).expand([3, 2, 6, 6]),
    ];
    for view in views {
        let copy = shaped(&read(view.clone()), view.dims(), device, DType::F32);
        assert_same(&read(cholesky(&view)), &read(cholesky(&copy)));
        assert_same(&read(solve_triangular(&view, &view)), &read(solve_triangular(&copy, &copy)));
    }
}

fn half_precision_is_rounded_once(device: &Device) {
    for dtype in half_precisions(device) {
        let matrix = shaped(&positive_definite(1, 9), [9, 9], device, dtype);
        for f in [|x: Tensor<2>| cholesky(x), |x| solve_triangular(&x, &x)] {
            assert_eq!(f(matrix.clone()).dtype(), dtype);
            let expected = with_gradients(std::slice::from_ref(&matrix), |x| {
                f(x[0].clone().cast(DType::F32)).cast(dtype)
            });
            let found = with_gradients(std::slice::from_ref(&matrix), |x| f(x[0].clone()));
            assert_same(&found[0], &expected[0]);
            assert_near(&found[1], &expected[1], 2.0 * epsilon(dtype));
        }
    }
}

fn empty_batches_and_matrices_work(device: &Device) {
    for shape in [[0, 3, 3], [2, 0, 0]] {
        let empty = tracked(Tensor::<3>::zeros(shape, device));
        let lower = cholesky(&empty);
        assert_eq!(lower.dims(), shape);
        assert_eq!(empty.grad(&lower.backward()).unwrap().dims(), shape);
    }
    for shape in [[0, 2, 1], [3, 2, 0]] {
        let inputs = [Tensor::<3>::ones([1, 2, 2], device), Tensor::zeros(shape, device)];
        assert_eq!(
            with_gradients(&inputs, |x| solve_triangular(&x[0], &x[1])),
            [vec![], vec![0.0; 4], vec![]]
        );
    }
}

on_devices!(
    factors_multiply_back,
    solutions_multiply_back,
    gradients_match_differences,
    a_bad_matrix_spoils_only_itself,
    an_entry_left_out_of_the_loss_adds_no_gradient,
    a_shared_matrix_sums_its_gradient_over_a_long_batch,
    a_spoiled_column_that_is_not_used_adds_no_gradient,
    large_matrices_are_whole,
    views_give_what_copies_give,
    half_precision_is_rounded_once,
    empty_batches_and_matrices_work,
);

/// The CPU cuts a product into tiles and groups of terms, and leaves out those beyond a triangle.
#[test]
fn gradients_of_large_matrices_match_differences() {
    let (device, n, m) = (Device::flex(), 135, 270);
    check_gradients(&device, &[(positive_definite(1, n), [n, n])], |x| cholesky(&x[0]));
    let inputs = [(dominant(1, n), [n, n]), (numbers(n * m, 4), [n, m])];
    for upper in [false, true] {
        check_gradients(&device, &inputs, |x| {
            solve_triangular_with(&x[0], &x[1], SolveOptions::new().with_upper(upper))
        });
    }
    let inputs = [(positive_definite(1, n), [n, n]), (numbers(n * m, 4), [m, n])];
    check_gradients(&device, &inputs, |x| {
        MultivariateNormal::<2>::from_precision(0.0, &x[0]).log_prob(&x[1])
    });
}

#[test]
fn a_triangle_times_many_columns_is_the_whole_product() {
    let (device, n, m) = (Device::flex(), 300, 70);
    let matrix = dominant(1, n);
    let draws = |matrix: &[f64]| {
        let scale = shaped(matrix, [n, n], &device, DType::F32);
        read(MultivariateNormal::<2>::from_scale_tril(0.0, scale).sample_with(Key::new(0), [m, n]))
    };
    let noise = draws(&from_fn(n, n, |i, j| f64::from(i == j)));
    let expected = from_fn(m, n, |row, i| dot(i + 1, |j| matrix[i * n + j] * noise[row * n + j]));
    assert_near(&draws(&matrix), &expected, 2.0 * epsilon(DType::F32));
}

/// The sizes are past those of the plain loops.
#[test]
fn bad_columns_left_out_of_the_loss_add_no_gradient() {
    let device = Device::flex();
    for (n, m) in [(8, 9000), (50, 100), (70, 300)] {
        let [expected, found] = [[0.0; 2], [NAN, INF]].map(|bad| {
            let mut b = numbers(n * m, 5);
            (0..n).for_each(|i| b[(i + 1) * m - 2..][..2].copy_from_slice(&bad));
            let inputs = [(dominant(1, n), n), (b, m)].map(|(x, m)| shaped(&x, [n, m], &device, DType::F32));
            with_gradients(&inputs, |x| solve_triangular(&x[0], &x[1]).narrow(1, 0, m - 2))
        });
        for (found, expected) in found.iter().zip(expected) {
            assert_near(found, &expected, 2.0 * epsilon(DType::F32));
        }
    }
}

#[test]
fn large_views_give_what_copies_give() {
    let device = Device::flex();
    for dtype in precisions(&device) {
        let whole = shaped(&positive_definite(2, 53), [2, 53, 53], &device, dtype);
        for view in [
            whole.clone().transpose(),
            whole.clone().flip([1, 2]),
            whole.clone().flip([0, 1, 2]).transpose(),
            whole.slice(s![.., ..;2, ..;2]),
        ] {
            let copy = shaped(&read(view.clone()), view.dims(), &device, dtype);
            assert_same(&read(cholesky(&view)), &read(cholesky(&copy)));
            for options in every_option() {
                let [found, expected] = [&view, &copy].map(|x| read(solve_triangular_with(x, x, options)));
                assert_same(&found, &expected);
            }
        }
    }
}

#[test]
fn the_symmetric_part_is_factorized() {
    let lopsided = shaped(&[4.0, 3.0, 1.0, 10.0], [2, 2], &Device::flex(), DType::F32);
    let found = with_gradients(&[lopsided], |x| cholesky(&x[0]));
    assert_same(&found[0], &[2.0, 0.0, 1.0, 3.0]);
    assert_eq!(found[1][1], found[1][2]);
}

#[test]
fn a_column_does_not_depend_on_its_neighbours() {
    let device = Device::flex();
    let a = shaped(&dominant(1, 30), [30, 30], &device, DType::F32);
    let mut b = numbers(30 * 40, 5);
    b[1] = NAN;
    let b = shaped(&b, [30, 40], &device, DType::F32);
    assert_same(
        &read(solve_triangular(&a, &b).narrow(1, 0, 1)),
        &read(solve_triangular(&a, b.narrow(1, 0, 1))),
    );
}

#[test]
fn mismatches_are_named() {
    let ones = |shape: [usize; 3]| Tensor::<3>::ones(shape, &Device::flex());
    assert_panics(
        "cholesky: `matrix` must be square on its last two axes, found the shape [1, 2, 3]",
        || cholesky(ones([1, 2, 3])),
    );
    assert_panics("found the shape [4]", || cholesky(single(&[1.0; 4], &Device::flex())));
    assert_panics("solve_triangular: `a` must be square", || {
        solve_triangular(ones([1, 2, 3]), ones([1, 2, 1]))
    });
    assert_panics("`b` must have 2 rows, as `a` of shape [1, 2, 2] has, found the shape [1, 1, 2]", || {
        solve_triangular(ones([1, 2, 2]), ones([1, 1, 2]))
    });
    assert_panics(
        "`b` has shape [4, 2, 1], whose batch axes do not broadcast with the shape [3, 2, 2]",
        || solve_triangular(ones([3, 2, 2]), ones([4, 2, 1])),
    );
    assert_panics("`b` has dtype F64, but `a` has F32", || {
        solve_triangular(ones([1, 2, 2]), ones([1, 2, 1]).cast(DType::F64))
    });
    assert_panics("solve_triangular: the shape [65536, 1, 65536] has more than the limit", || {
        solve_triangular(ones([1, 1, 1]).expand([1 << 16, 1, 1]), ones([1, 1, 1]).expand([1, 1, 1 << 16]))
    });
}
