//! InverseWishart.

use super::*;

/// In the logarithms of the first entry and of its Schur complement, and the regression coefficient in units of the
/// complement's root.
fn regression_grid(_: &[f64]) -> Grid {
    let logs = Vec::from_iter((-13..=14).map(|i| (f64::from(i) * 0.28, 0.28)));
    product(&[logs.clone(), logs, Vec::from_iter((-8..=11).map(|i| (f64::from(i) * 0.42, 0.42)))], |point| {
        let (first, rest) = (point[0].exp(), point[1].exp());
        let slope = point[2] * rest.sqrt();
        (
            vec![first, first * slope, first * slope, rest + first * slope * slope],
            first * first * rest.powf(1.5),
        )
    })
}

/// The inverses are Wishart.
fn inverse_uniforms(p: InverseWishart<3>, draws: Tensor<2>) -> Tensor<2> {
    let inverted = |[a, b, _, d]: [Real; 4]| [d, -b, -b, a].map(|x| x / (a * d - b * b).max(1e-16 * a * d));
    let inverses = Tensor::cat(formula::map(inverted, columns_of(draws)).into(), 1);
    definite_uniforms(Wishart::from_precision(p.df(), p.covariance()), inverses)
}

macro_rules! inverse {
    ($new:ident) => {
        Space::Region(regression_grid, |p, draws| {
            inverse_uniforms(InverseWishart::$new(per_matrix(&p[0]), two_by_two(&p[1])), draws)
        })
    };
}

conform! {
    covariance "InverseWishart" |df, m: 4| InverseWishart::from_covariance(per_matrix(df), two_by_two(m)),
        [rsample entropy moments mode], inverse!(from_covariance),
        sets: [[14.5, 4, 1, 1, 6]], extremes: [[2, 1, 0, 0, 1e-6], [2.9, 4, 1, 1, 1], [1e8, 1e8, -100, -100, 0.01]],
        tables: [log_prob [4, 4], entropy [4, 6]];
    scale_tril "InverseWishartScaleTril" |df, m: 4| InverseWishart::from_scale_tril(per_matrix(df), two_by_two(m)),
        [rsample entropy moments mode], inverse!(from_scale_tril),
        sets: [[14.5, 2, 0, 0.5, 2.5]],
        tables: [log_prob [4, 4], entropy [3, 3]];
    precision "InverseWishartPrecision" |df, m: 4| InverseWishart::from_precision(per_matrix(df), two_by_two(m)),
        [rsample entropy moments mode], inverse!(from_precision),
        sets: [[14.5, 0.25, -0.0625, -0.0625, 0.25]],
        tables: [log_prob [4, 4], entropy [9, 6]];
}

#[test]
fn a_larger_matrix_has_a_wishart_inverse() {
    let (device, count) = (Device::flex(), 4000);
    let entries = [4.0, 2.0, 0.0, 1.0, 2.0, 5.0, 2.0, 0.0, 0.0, 2.0, 2.0, 0.5, 1.0, 0.0, 0.5, 8.0];
    let scale = shaped(&entries, [1, 4, 4], &device, DType::F64);
    let (p, inverses) = (InverseWishart::from_covariance(9.5, &scale), Wishart::from_precision(9.5, &scale));
    let draws = p.sample_with(Key::new(4), [count, 4, 4]);
    let each = Wishart::from_covariance(9.5, &draws);
    let ln_dets = read(each.scale_tril())
        .chunks(16)
        .map(|l| 2.0 * (l[0] * l[5] * l[10] * l[15]).ln())
        .collect::<Vec<_>>();
    let expected =
        read(inverses.log_prob(each.precision())).into_iter().zip(ln_dets).map(|(own, ln)| own - 5.0 * ln);
    let scores = read(p.log_prob(&draws));
    assert_within(&scores, &Vec::from_iter(expected), 1e-10);
    assert_within(&read(-p.entropy()), &[mean(&scores)], 4.0 * standard_error(&scores));
    let found = read(each.precision());
    for (i, expected) in read(inverses.mean()).into_iter().enumerate() {
        let entry = Vec::from_iter(found[i..].iter().copied().step_by(16));
        assert_within(&[mean(&entry)], &[expected], 4.0 * standard_error(&entry));
    }
}

#[test]
fn with_one_row_it_is_an_inverse_gamma() {
    let device = Device::flex();
    let df = shaped(&[0.25, 2.0, 3.0, 4.0, 7.0], [5, 1, 1], &device, DType::F64);
    let p = InverseWishart::from_covariance(&df, shaped(&[6.0], [1, 1], &device, DType::F64));
    let same = InverseGamma::new(df / 2.0, 3.0);
    let found = [p.log_prob(1.5), p.entropy(), p.mean(), p.variance(), p.stddev(), p.mode()];
    let expected =
        [same.log_prob(1.5), same.entropy(), same.mean(), same.variance(), same.stddev(), same.mode()];
    assert_close(&found.map(read).concat(), &expected.map(read).concat(), 1e-14);
}

#[test]
fn moments_that_do_not_exist_say_so() {
    let p = |df: f64| InverseWishart::from_covariance(df, Tensor::<2>::eye(2, &Device::flex()));
    assert_same(&[read(p(3.0).mean()), read(p(3.0).variance())].concat(), &[INF, NAN, NAN, INF].repeat(2));
    assert_same(&read(p(5.0).mean()), &[0.5, 0.0, 0.0, 0.5]);
    assert_same(&read(p(5.0).stddev()), &[INF; 4]);
}

/// With the least of these degrees of freedom, most draws overflow.
#[test]
fn a_draw_keeps_its_factor() {
    let lower = |x: &Tensor<3>| x.clone() * shaped(&[1.0, 0.0, 0.5, 2.0], [1, 2, 2], &x.device(), x.dtype());
    for (df, scale) in [(1.008, 3.0), (1.08, 1e4), (9.0, 1e4)] {
        check_rescored(&[df, scale], |x| InverseWishart::from_scale_tril(&x[0], lower(&x[1])));
    }
    check_rescored(&[1.08, 3.0], |x| InverseWishart::from_scale_tril(&x[0], lower(&x[1])).scaled(0.1));
}

#[test]
fn a_draw_that_overflows_can_be_scored() {
    let device = Device::flex();
    for dtype in [DType::F16, DType::BF16, DType::F32, DType::F64] {
        for size in [1e-3, 1.0, 1e4] {
            let df = shaped(&[2.015_625; 300], [300, 1, 1], &device, dtype);
            let scale =
                ((Tensor::<3>::ones([300, 3, 3], &device) + Tensor::<2>::eye(3, &device).unsqueeze()) * size)
                    .cast(dtype);
            let p = InverseWishart::from_covariance(&df, &scale);
            let draws = p.sample_with(Key::new(6), [300, 3, 3]);
            assert!(read(p.log_prob(draws)).iter().all(|x| x.is_finite()), "{size} in {dtype:?}");
            let parts = with_gradients(&[df, scale], |x| {
                InverseWishart::from_covariance(&x[0], &x[1]).rsample_with(Key::new(6), [300, 3, 3])
            });
            assert!(!parts.concat().iter().any(|x| x.is_nan()), "{size} in {dtype:?}");
        }
    }
}

#[test]
fn a_value_too_small_for_its_inverse_is_impossible() {
    let identity = Tensor::<2>::eye(2, &Device::flex());
    let parts = with_gradients(&[identity.clone() * 1e8, identity * 1e-36], |x| {
        InverseWishart::from_covariance(3.0, &x[0]).log_prob(&x[1])
    });
    assert_eq!(parts, [vec![-INF], vec![0.0; 4], vec![0.0; 4]]);
}

#[test]
fn it_works_in_wrappers() {
    let identity = Tensor::<2>::eye(3, &Device::flex());
    check_masked(6.0, |df| InverseWishart::from_covariance(df, &identity));
    let [scaled, direct] =
        [1.0, 3.0].map(|size| InverseWishart::from_covariance(4.5, identity.clone() * size));
    assert_close(&read(scaled.scaled(3.0).log_prob(&identity)), &read(direct.log_prob(&identity)), 1e-5);
}

#[test]
fn mistakes_name_the_family() {
    let identity = Tensor::<2>::eye(3, &Device::flex());
    assert_panics(
        "InverseWishart::from_precision: `df` must be finite and greater than the number of rows",
        || InverseWishart::from_precision(2.0, &identity),
    );
    let p = InverseWishart::from_covariance(4.0, -identity);
    assert_panics("InverseWishart::sample: the shape must end in [3, 3]", || {
        p.sample_with(Key::new(0), [2, 2])
    });
    assert_panics("InverseWishart::log_prob: `value` must be 3 by 3", || p.log_prob(1.0));
    assert_eq!(p.validate().unwrap_err().distribution, "InverseWishart");
    for result in [p.sample_with(Key::new(0), [3, 3]), p.mean(), p.variance(), p.mode(), p.entropy()] {
        assert!(read(result).iter().all(|x| x.is_nan()));
    }
}
