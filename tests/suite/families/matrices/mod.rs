//! The families of matrices. LKJCholesky and Wishart are here, with what the others share.

mod inverse_wishart;
mod latents;
mod lkj;
mod normal;

use crate::{
    conformance::{
        Space,
        space::{Grid, nodes, product},
    },
    support::*,
};
use burn::{prelude::*, tensor::DType};
use burn_prob::{
    formula::{self, Operand, Real},
    prelude::*,
};
use std::f64::consts::{FRAC_PI_2, TAU};

fn columns_of<const N: usize>(rows: Tensor<2>) -> [Operand<2>; N] {
    std::array::from_fn(|i| rows.clone().narrow(1, i, 1).into())
}

fn per_matrix(column: &Tensor<2>) -> Tensor<3> {
    column.clone().reshape([column.dims()[0], 1, 1])
}

fn two_by_two(rows: &Tensor<2>) -> Tensor<3> {
    rows.clone().reshape([rows.dims()[0], 2, 2])
}

/// In the angles of each row.
fn correlation_grid(_: &[f64]) -> Grid {
    let rule = nodes([-FRAC_PI_2, FRAC_PI_2], 1.0, 1.0 / 8.0, 2.3);
    product(&[rule.clone(), rule.clone(), rule], |angles| {
        let [(a, first), (b, second), (c, third)] = [0, 1, 2].map(|i| angles[i].sin_cos());
        (vec![1.0, 0.0, 0.0, a, first, 0.0, b, second * c, second * third], first * second * second * third)
    })
}

/// Each correlation has the same beta distribution. The last row's length and direction are independent. Rounding
/// may put a correlation just past ±1.
fn correlation_uniforms(parameters: &[Tensor<2>], draws: Tensor<2>) -> Tensor<2> {
    let [_, _, _, a, first, _, b, c, last] = columns_of(draws);
    let uniforms = |[eta, a, first, b, c, last]: [Real; 6]| {
        let [one, two, three] =
            [a, b, a * b + first * c].map(|r| (eta + 0.5).betainc(eta + 0.5, 0.5 + 0.5 * r.clamp(-1.0, 1.0)));
        let squares = b * b + c * c;
        let ln_square = squares.less(0.5).select((-squares).ln_1p(), 2.0 * last.ln());
        [one, two, three, (eta * ln_square).exp(), 0.5 + b.atan2(c) / TAU]
    };
    Tensor::cat(formula::map(uniforms, [(&parameters[0]).into(), a, first, b, c, last]).into(), 1)
}

/// In the logarithms of the diagonal, and the correlation.
fn definite_grid(_: &[f64]) -> Grid {
    let logs = Vec::from_iter((-18..=16).map(|i| (f64::from(i) / 3.0, 1.0 / 3.0)));
    product(&[logs.clone(), logs, nodes([-1.0, 1.0], 1.0, 1.0 / 6.0, 1.7)], |point| {
        let (first, second) = (point[0].exp(), point[1].exp());
        let spread = (first * second).sqrt();
        (vec![first, spread * point[2], spread * point[2], second], spread.powi(3))
    })
}

/// The diagonal and a Schur complement are χ², and the regression coefficient is normal. Rounding may put the
/// complement just below 0.
fn definite_uniforms(p: Wishart<3>, draws: Tensor<2>) -> Tensor<2> {
    let ([a, b, _, d], [x, y, _, z]) = (columns_of(p.covariance().reshape([1, 4])), columns_of(draws));
    let uniforms = |[df, a, b, d, x, y, z]: [Real; 7]| {
        let (chi, rest) = (|df: Real, value: Real| (0.5 * df).igamma(0.5 * value), d - b * b / a);
        let coefficient = (y - x * b / a) / (x * rest).sqrt();
        [chi(df, x / a), chi(df, z / d), chi(df - 1.0, (z - y * y / x).max(0.0) / rest), coefficient.ndtr()]
    };
    Tensor::cat(formula::map(uniforms, [p.df().reshape([1, 1]).into(), a, b, d, x, y, z]).into(), 1)
}

macro_rules! definite {
    ($new:ident) => {
        Space::Region(definite_grid, |p, draws| {
            definite_uniforms(Wishart::$new(per_matrix(&p[0]), two_by_two(&p[1])), draws)
        })
    };
}

/// `log_prob` of a draw is the sampler's own score, which never saw a rounded draw, and so are its gradients.
#[track_caller]
fn check_rescored<P: Reparameterized<3>>(values: &[f64], family: impl Fn(&[Tensor<3>]) -> P) {
    let inputs = Vec::from_iter(values.iter().map(|x| Tensor::full([500, 1, 1], *x, &Device::flex())));
    let draw = |p: P| p.rsample_and_log_prob_with(Key::new(5), p.dims());
    let expected = with_gradients(&inputs, |x| draw(family(x)).1);
    let found = with_gradients(&inputs, |x| family(x).log_prob(draw(family(x)).0));
    for (part, (found, expected)) in found.iter().zip(&expected).enumerate() {
        let unit = mean(&Vec::from_iter(expected.iter().map(|x| x.abs()))).max(1.0);
        for (a, b) in found.iter().zip(expected) {
            assert!((a - b).abs() <= 2e-5 * b.abs().max(unit), "{values:?}: part {part} is {a}, not {b}");
        }
    }
}

/// Of two events, the second is left out, and has neither a value nor valid parameters.
#[track_caller]
fn check_masked<P: Entropy<3, Kind = Float>>(parameter: f64, family: impl Fn(&Tensor<3>) -> P) {
    let device = Device::flex();
    let both = shaped(&[parameter, NAN], [2, 1, 1], &device, DType::F32);
    let (first, mask) = (both.clone().narrow(0, 0, 1), both.clone().is_nan().bool_not());
    let value = family(&first).sample_with(Key::new(0), family(&first).dims());
    let padded = Tensor::cat(vec![value.clone(), value.clone() * NAN], 0);
    let expected = with_gradients(&[first], |x| family(&x[0]).log_prob(&value) + family(&x[0]).entropy());
    let found = with_gradients(&[both], |x| {
        let p = Masked::new(family(&x[0]), &mask);
        p.log_prob(&padded) + p.entropy()
    });
    assert_close(&found.concat(), &[expected[0][0], 0.0, expected[1][0], 0.0], 1e-6);
}

conform! {
    lkj_cholesky "LKJCholesky" |c| LKJCholesky::new(3, per_matrix(c)), [rsample entropy moments mode],
        Space::Region(correlation_grid, correlation_uniforms),
        sets: [[2.5], [0.875]], extremes: [[0.1], [1], [1e8]],
        tables: [log_prob [7, 4], entropy [9, 5]];
    wishart "Wishart" |df, m: 4| Wishart::from_covariance(per_matrix(df), two_by_two(m)),
        [rsample entropy moments mode], definite!(from_covariance),
        sets: [[6.5, 1, 0.25, 0.25, 0.5]], extremes: [[2, 1, 0, 0, 1e-6], [2.9, 4, 1, 1, 1], [1e8, 1e8, -100, -100, 0.01]],
        tables: [log_prob [6, 4], entropy [15, 8]];
    wishart_scale_tril "WishartScaleTril" |df, m: 4| Wishart::from_scale_tril(per_matrix(df), two_by_two(m)),
        [rsample entropy moments mode], definite!(from_scale_tril),
        sets: [[6.5, 1, 0, -0.25, 0.75]],
        tables: [log_prob [5, 5], entropy [11, 4]];
    wishart_precision "WishartPrecision" |df, m: 4| Wishart::from_precision(per_matrix(df), two_by_two(m)),
        [rsample entropy moments mode], definite!(from_precision),
        sets: [[6.5, 1, 0.25, 0.25, 2]],
        tables: [log_prob [8, 5], entropy [13, 8]];
}

#[test]
fn a_large_factor_has_its_constant() {
    let device = Device::flex();
    for dtype in precisions(&device) {
        let p = LKJCholesky::new(30, shaped(&[1.0 / 1024.0, 2.5, 1e8], [3, 1, 1], &device, dtype));
        let identity = Tensor::<2>::eye(30, &device).cast(dtype).unsqueeze::<3>();
        let expected = [199.023_474_526_729_6, 271.070_088_192_967_5, 3_757.519_331_393_644];
        assert_close(&read(p.log_prob(identity)), &expected, 4.0 * epsilon(dtype));
    }
}

#[test]
fn the_moments_of_a_diagonal_entry_keep_their_digits() {
    let device = Device::flex();
    for dtype in precisions(&device) {
        let p = LKJCholesky::new(3, shaped(&[1.0 / 1024.0, 2.5, 1e8], [3, 1, 1], &device, dtype));
        let last = |entries: Tensor<3>| Vec::from_iter(read(entries).into_iter().skip(8).step_by(9));
        let tolerance = 8.0 * epsilon(dtype);
        assert_close(&last(p.mean()), &[0.001_949_317_738_791_423, 5.0 / 6.0, 0.999_999_995], tolerance);
        assert_close(
            &last(p.variance()),
            &[9.718_099_164_507_94e-4, 5.0 / 252.0, 2.499_999_95e-17],
            tolerance,
        );
    }
}

#[test]
fn a_larger_wishart_has_its_density_and_entropy() {
    let device = Device::flex();
    let entries = [4.0, 2.0, 0.0, 1.0, 2.0, 5.0, 2.0, 0.0, 0.0, 2.0, 2.0, 0.5, 1.0, 0.0, 0.5, 8.0];
    for dtype in precisions(&device) {
        let df = shaped(&[6.5, 2f64.powi(26)], [2, 1, 1], &device, dtype);
        let p = Wishart::from_covariance(df, shaped(&entries, [4, 4], &device, dtype));
        let tolerance = 4.0 * epsilon(dtype);
        assert_close(
            &read(p.log_prob(p.mean())),
            &[-33.121_679_787_004_53, -112.525_309_393_737_4],
            tolerance,
        );
        assert_close(&read(p.entropy()), &[34.665_711_633_868_81, 117.525_309_128_000_02], tolerance);
    }
}

/// Most of these draws are singular to within rounding.
#[test]
fn nearly_singular_draws_can_be_scored() {
    let device = Device::flex();
    for (dtype, size) in
        [DType::BF16, DType::F32, DType::F64].into_iter().flat_map(|dtype| [1, 2, 12].map(|n| (dtype, n)))
    {
        let (shape, scale) = ([300, size, size], (Tensor::<2>::eye(size, &device) + 0.5).cast(dtype));
        let [eta, df] =
            [1e-6, size as f64 - 0.9375].map(|x| [shaped(&[x; 300], [300, 1, 1], &device, dtype)]);
        fn scores(p: impl Reparameterized<3>, shape: [usize; 3]) -> Tensor<3> {
            let (draw, log_prob) = p.rsample_and_log_prob_with(Key::new(2), shape);
            p.log_prob(draw.value()).detach() + p.log_prob(draw) + log_prob
        }
        let factors = with_gradients(&eta, |x| scores(LKJCholesky::new(size, &x[0]), shape));
        let matrices = with_gradients(&df, |x| scores(Wishart::from_covariance(&x[0], &scale), shape));
        let correlations = with_gradients(&eta, |x| scores(LKJ::new(size, &x[0]), shape));
        let inverses = with_gradients(&df, |x| scores(InverseWishart::from_covariance(&x[0], &scale), shape));
        let all = [
            ("LKJCholesky", factors),
            ("Wishart", matrices),
            ("LKJ", correlations),
            ("InverseWishart", inverses),
        ];
        for (name, results) in all {
            let finite = Vec::from_iter(results.iter().map(|part| part.iter().all(|x| x.is_finite())));
            assert_eq!(finite, [true; 2], "{name} with {size} rows in {dtype:?}");
        }
    }
}

#[test]
fn a_matrix_outside_the_support_is_impossible() {
    let device = Device::flex();
    let check = |values: &[[f64; 4]], log_prob: fn(&[Tensor<3>]) -> Tensor<3>| {
        let count = values.len();
        let inputs = [
            shaped(&[3.0], [1; 3], &device, DType::F32),
            shaped(&values.concat(), [count, 2, 2], &device, DType::F32),
        ];
        assert_eq!(with_gradients(&inputs, log_prob), [vec![-INF; count], vec![0.0], vec![0.0; 4 * count]]);
        assert!(read(log_prob(&[inputs[0].clone(), inputs[1].clone() * NAN])).iter().all(|x| x.is_nan()));
    };
    let factors =
        [[1.0, 0.0, 0.6, 0.7], [1.0, 1e-9, 0.6, 0.8], [1.0, 0.0, 0.6, -0.8], [1.0, 0.0, 1.0, 0.0], [INF; 4]];
    check(&factors, |x| LKJCholesky::new(2, &x[0]).log_prob(&x[1]));
    let matrices =
        [[1.0, 2.0, 2.0, 1.0], [1.0, 0.5, 0.0, 1.0], [0.0; 4], [-1.0, 0.0, 0.0, -1.0], [INF, 0.0, 0.0, 1.0]];
    check(&matrices, |x| {
        Wishart::from_covariance(&x[0], Tensor::<2>::eye(2, &x[0].device())).log_prob(&x[1])
    });
    check(&matrices, |x| {
        InverseWishart::from_covariance(&x[0], Tensor::<2>::eye(2, &x[0].device())).log_prob(&x[1])
    });
    let correlations = [&matrices[..], &[[1.0; 4], [1.0, 0.5, 0.5, 1.001], [0.5, 0.0, 0.0, 1.0]]].concat();
    check(&correlations, |x| LKJ::new(2, &x[0]).log_prob(&x[1]));
}

#[test]
fn bad_matrix_families_are_named() {
    let device = Device::flex();
    let (identity, full) =
        (Tensor::<2>::eye(3, &device), |shape: [usize; 3], x: f64| Tensor::<3>::full(shape, x, &device));
    assert_panics("LKJCholesky::new: `dim` must be at least 1, found 0", || LKJCholesky::new(0, 1.0));
    assert_panics("LKJCholesky::new: `concentration` must be positive and finite, found 0", || {
        LKJCholesky::new(2, 0.0)
    });
    assert_panics("`concentration` must have size 1 on its last two axes, found the shape [1, 1, 4]", || {
        LKJCholesky::new(2, full([1, 1, 4], 1.0))
    });
    let p = LKJCholesky::new(2, full([4, 1, 1], -1.0));
    assert_panics("log_prob: `value` must be 2 by 2 on its last two axes, found the shape [4, 3, 3]", || {
        p.log_prob(full([4, 3, 3], 1.0))
    });
    assert_panics(
        "`value` has shape [5, 2, 2], which does not broadcast with the distribution's [4, 2, 2]",
        || p.log_prob(full([5, 2, 2], 1.0)),
    );
    assert_panics("LKJCholesky::sample: the shape must end in [2, 2], found [4, 1, 1]", || {
        p.sample_with(Key::new(0), [4, 1, 1])
    });
    let message = "LKJCholesky: `concentration` must be positive and finite, found -1 at [0, 0, 0]";
    assert_eq!(p.validate().unwrap_err().to_string(), message);

    let rule = "`df` must be finite and greater than the number of rows minus 1";
    assert_panics(&format!("Wishart::from_covariance: {rule}, which is 2, found 2"), || {
        Wishart::from_covariance(2.0, &identity)
    });
    assert_panics(
        "`df` has shape [4, 1, 1], which does not broadcast with the shape [5, 1, 1] of `precision`",
        || Wishart::from_precision(full([4, 1, 1], 1.0), full([5, 1, 1], 1.0)),
    );
    let p = Wishart::from_scale_tril(full([1, 1, 1], 1.5), &identity);
    assert_eq!(p.validate().unwrap_err().to_string(), format!("Wishart: {rule}, found 1.5 at [0, 0, 0]"));
    for result in
        [p.sample_with(Key::new(0), [1, 3, 3]), p.mean(), p.entropy(), p.log_prob(identity.unsqueeze::<3>())]
    {
        assert!(read(result).iter().all(|x| x.is_nan()));
    }
}

#[test]
fn a_plain_concentration_takes_the_dtype_that_it_meets() {
    let (device, key) = (Device::flex(), Key::new(0));
    let one = shaped(&[1.0], [1, 1], &device, DType::F64);
    let scaled = LKJCholesky::new(3, 1.0).scaled(&one).sample_with(key.clone(), [3, 3]);
    assert_close(&read(scaled), &read(LKJCholesky::new(3, one).sample_with(key, [3, 3])), 1e-15);
    assert!(read(LKJCholesky::new(2, 1.0).mode())[0].is_nan());
}

#[test]
fn a_shift_of_another_dtype_is_refused() {
    let (eye, shift) =
        (Tensor::<2>::eye(2, &Device::flex()).cast(DType::F64), Tensor::<2>::ones([1, 1], &Device::flex()));
    let message = "its parameters have dtype F64, but meet a tensor of F32";
    assert_panics(message, || Wishart::from_covariance(3.0, &eye).scaled(&shift));
    assert_panics(message, || MultivariateNormal::from_covariance(&eye, &eye).shifted(&shift));
    assert_panics(message, || Dirichlet::new(eye.ones_like()).shifted(&shift));
}

#[test]
fn a_getter_gives_only_what_is_read_of_a_matrix() {
    let given = shaped(&[4.0, 1.0, 0.0, 4.0], [2, 2], &Device::flex(), DType::F64);
    assert_same(&read(Wishart::from_scale_tril(3.0, &given).scale_tril()), &[4.0, 0.0, 0.0, 4.0]);
    assert_same(&read(Wishart::from_covariance(3.0, &given).covariance()), &[4.0, 0.5, 0.5, 4.0]);
}

/// A mixture of two copies of a distribution is that distribution.
#[test]
fn the_families_can_be_mixed() {
    fn check(p: impl Distribution<3, Kind = Float>) {
        let mixture =
            MixtureSameFamily::new(Categorical::from_probs(single(&[1.0, 3.0], &Device::flex())), p.clone());
        let draws = mixture.sample_with(Key::new(0), [20, 1, 3, 3]);
        let own = p.log_prob(&draws).narrow(1, 0, 1);
        assert_within(&read(mixture.log_prob(&draws)), &read(own), 1e-4);
    }
    let (threes, identity) =
        (Tensor::<3>::full([2, 1, 1], 3.0, &Device::flex()), Tensor::<2>::eye(3, &Device::flex()));
    check(LKJ::new(3, &threes));
    check(InverseWishart::from_covariance(&threes, &identity));
    check(MatrixNormal::new(&threes, &identity, &identity));
}
