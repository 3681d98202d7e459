//! MultivariateNormal, LowRankMultivariateNormal and MultivariateStudentT.

use crate::{
    conformance::{Space, space},
    support::*,
};
use burn::{prelude::*, tensor::DType};
use burn_prob::{prelude::*, special};
use std::f64::consts::TAU;

/// Each row as a matrix with this many rows.
fn matrices(entries: &Tensor<2>, rows: usize) -> Tensor<3> {
    let [batch, width] = entries.dims();
    entries.clone().reshape([batch, rows, width / rows])
}

/// A pair's centre and the lower triangle of its Cholesky factor, found on the host.
#[derive(Clone, Copy)]
struct Ellipse([f64; 2], [f64; 3]);

impl Ellipse {
    fn of_tril(set: &[f64]) -> Self {
        Self([set[0], set[1]], [set[2], set[4], set[5]])
    }

    fn of_covariance(set: &[f64]) -> Self {
        let below = set[4] / set[2].sqrt();
        Self([set[0], set[1]], [set[2].sqrt(), below, (set[5] - below * below).sqrt()])
    }

    fn of_precision(set: &[f64]) -> Self {
        let det = set[2] * set[5] - set[4] * set[4];
        Self::of_covariance(&[set[0], set[1], set[5] / det, 0.0, -set[4] / det, set[2] / det])
    }

    fn of_low_rank(set: &[f64]) -> Self {
        let [u, v, first, second] = [2, 3, 4, 5].map(|i| set[i]);
        let variance = u * u + first;
        Self(
            [set[0], set[1]],
            [variance.sqrt(), u * v / variance.sqrt(), (second + v * v * first / variance).sqrt()],
        )
    }

    /// In polar coordinates.
    fn grid(self) -> space::Grid {
        let Self([x, y], [a, b, c]) = self;
        let angles = Vec::from_iter((0..48).map(|i| (f64::from(i) * TAU / 48.0, TAU / 48.0)));
        space::product(&[space::nodes([0.0, INF], 1.0, 1.0 / 16.0, 3.5), angles], |node| {
            let (u, v) = (node[0] * node[1].cos(), node[0] * node[1].sin());
            (vec![x + a * u, y + b * u + c * v], node[0] * a * c)
        })
    }

    /// Each draw's angle, the chance of a greater distance, and their sum, which shows dependence.
    fn uniforms(self, df: f64, draws: Tensor<2>) -> Tensor<2> {
        let (Self([x, y], [a, b, c]), [count, _]) = (self, draws.dims());
        let row = |draw: &[f64]| {
            let u = (draw[0] - x) / a;
            let v = (draw[1] - y - b * u) / c;
            let q = u * u + v * v;
            let beyond = if df == INF { -q / 2.0 } else { -df / 2.0 * (q / df).ln_1p() }.exp();
            let angle = (v.atan2(u) / TAU).rem_euclid(1.0);
            [angle, beyond, (angle + beyond).fract()]
        };
        shaped(&Vec::from_iter(read(draws).chunks(2).flat_map(row)), [count, 3], &Device::flex(), DType::F64)
    }
}

fn numbers(parameters: &[Tensor<2>]) -> Vec<f64> {
    parameters.iter().cloned().flat_map(read).collect()
}

macro_rules! normal_space {
    ($form:ident) => {
        Space::Region(|set| Ellipse::$form(set).grid(), |p, x| Ellipse::$form(&numbers(p)).uniforms(INF, x))
    };
}

const STUDENT_SPACE: Space = Space::Region(
    |set| Ellipse::of_tril(&set[1..]).grid(),
    |p, x| Ellipse::of_tril(&numbers(&p[1..])).uniforms(numbers(p)[0], x),
);

conform! {
    scale_tril "MultivariateNormal" |m: 2, l: 4| MultivariateNormal::from_scale_tril(m, matrices(l, 2)),
        [rsample entropy moments mode], normal_space!(of_tril),
        sets: [[0.5, -1, 2, 0, 0.75, 1.5], [30, 0.1, 0.01, 0, -40, 20]],
        extremes: [[0, 0, 1e-6, 0, 1e8, 1e8]],
        tables: [log_prob [26, 5], entropy [6, 2]];
    covariance "MultivariateNormalCovariance" |m: 2, c: 4|
        MultivariateNormal::from_covariance(m, matrices(c, 2)),
        [rsample entropy moments mode], normal_space!(of_covariance),
        sets: [[0.5, -1, 2, 0.75, 0.75, 1.5]], extremes: [[0, 0, 1e-12, -90, -90, 1e16]],
        tables: [log_prob [12, 5], entropy [6, 4]];
    precision "MultivariateNormalPrecision" |m: 2, p: 4|
        MultivariateNormal::from_precision(m, matrices(p, 2)),
        [rsample entropy moments mode], normal_space!(of_precision),
        sets: [[0.5, -1, 2, 0.75, 0.75, 1.5]], extremes: [[0, 0, 1e-12, -90, -90, 1e16]],
        tables: [log_prob [14, 5], entropy [6, 5]];
    low_rank "LowRankMultivariateNormal" |m: 2, w: 2, d: 2|
        LowRankMultivariateNormal::new(m, matrices(w, 2), d),
        [rsample entropy moments mode], normal_space!(of_low_rank),
        sets: [[0.5, -1, 1.5, -0.75, 0.5, 2], [3, 1, 0.25, 4, 2, 0.01]],
        extremes: [[0, 0, 0, 0, 1e-6, 1e8], [0, 0, 1e8, 1, 1e-6, 1]],
        tables: [log_prob [6, 5], entropy [10, 4]];
    student_t "MultivariateStudentT" |df, m: 2, l: 4| MultivariateStudentT::new(df, m, matrices(l, 2)),
        [rsample entropy moments mode], STUDENT_SPACE,
        sets: [[5, 0.5, -1, 2, 0, 0.75, 1.5], [1.5, 3, 1, 0.1, 0, -2, 1], [300, 0, 1, 1, 0, 0.5, 1]],
        extremes: [[0.25, 0, 0, 1e-6, 0, 1, 1], [1e8, 0, 0, 1e-6, 0, 1e8, 1e8]],
        tables: [log_prob [12, 8], entropy [17, 6]];
}

/// Standard, in `k` dimensions.
fn spherical(df: &Tensor<1>, k: usize) -> MultivariateStudentT<2> {
    let identity = Tensor::<2>::eye(k, &df.device()).cast(df.dtype());
    MultivariateStudentT::new(df.clone().unsqueeze_dim::<2>(1), 0.0, identity)
}

fn on_first_axis(df: &Tensor<1>, x: &Tensor<1>, k: usize) -> Tensor<1> {
    let axis = Tensor::<2>::eye(k, &x.device()).cast(x.dtype()).narrow(0, 0, 1);
    spherical(df, k).log_prob(x.clone().unsqueeze_dim::<2>(1) * axis).flatten(0, 1)
}

/// The columns of a table, as parameters with k = 5 and r = 3, and whatever follows.
fn five_by_three(columns: &[Tensor<1>]) -> (LowRankMultivariateNormal<2>, Tensor<2>) {
    let part = |range: std::ops::Range<usize>| Tensor::stack::<2>(columns[range].to_vec(), 1);
    let last = part(columns.len() - 5..columns.len());
    (LowRankMultivariateNormal::new(part(0..5), matrices(&part(5..20), 5), part(20..25)), last)
}

#[track_caller]
fn check_table(name: &str, arity: usize, worst: [f64; 2], call: fn(&[Tensor<1>]) -> Tensor<1>) {
    let bounds = crate::table::Bounds::new(worst, "");
    crate::table::check(&Device::flex(), &[DType::F32, DType::F64], name, arity, bounds, &call);
}

#[test]
fn student_t_matches_its_references_in_odd_and_many_dimensions() {
    check_table("MultivariateStudentT1.log_prob", 2, [3.0, 4.0], |x| on_first_axis(&x[0], &x[1], 1));
    check_table("MultivariateStudentT1.entropy", 1, [4.0, 9.0], |x| {
        spherical(&x[0], 1).entropy().flatten(0, 1)
    });
    check_table("MultivariateStudentT51.entropy", 1, [4.0, 7.0], |x| {
        spherical(&x[0], 51).entropy().flatten(0, 1)
    });
    check_table("MultivariateStudentT51.log_prob", 2, [18.0, 4.0], |x| on_first_axis(&x[0], &x[1], 51));
}

#[test]
fn low_rank_matches_its_references_with_several_factors() {
    check_table("LowRankMultivariateNormal5.entropy", 25, [30.0, 4.0], |x| {
        five_by_three(x).0.entropy().flatten(0, 1)
    });
    check_table("LowRankMultivariateNormal5.log_prob", 30, [4.0, 5.0], |x| {
        let (p, value) = five_by_three(x);
        p.log_prob(value).flatten(0, 1)
    });
}

fn floats<const D: usize>(values: &[f64], shape: [usize; D]) -> Tensor<D> {
    shaped(values, shape, &Device::flex(), DType::F32)
}

fn identity(k: usize) -> Tensor<2> {
    Tensor::eye(k, &Device::flex())
}

/// Σ = [[4, 2, 2], [2, 2, 1], [2, 1, 5]] in each of its forms.
const LOWER: [f64; 9] = [2.0, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 0.0, 2.0];
const COVARIANCE: [f64; 9] = [4.0, 2.0, 2.0, 2.0, 2.0, 1.0, 2.0, 1.0, 5.0];
const PRECISION: [f64; 9] = [0.5625, -0.5, -0.125, -0.5, 1.0, 0.0, -0.125, 0.0, 0.25];

fn every_form(loc: &Tensor<2>) -> [MultivariateNormal<2>; 3] {
    [
        MultivariateNormal::from_scale_tril(loc, floats(&LOWER, [3, 3])),
        MultivariateNormal::from_covariance(loc, floats(&COVARIANCE, [3, 3])),
        MultivariateNormal::from_precision(loc, floats(&PRECISION, [3, 3])),
    ]
}

#[test]
fn every_form_gives_the_others_and_the_same_draws() {
    let forms = every_form(&floats(&[1.0; 6], [2, 3]));
    let draws = |p: &MultivariateNormal<2>| read(p.sample_with(Key::new(1), [4, 2, 3]));
    for p in &forms {
        assert_same(&read(p.scale_tril::<2>()), &LOWER);
        assert_same(&read(p.covariance::<3>()), &COVARIANCE.repeat(2));
        assert_same(&read(p.precision::<2>()), &PRECISION);
        assert_close(&draws(p), &draws(&forms[0]), 1e-5);
        assert_eq!(p.expand([5, 2, 3]).covariance::<4>().dims(), [5, 2, 3, 3]);
        assert_eq!(p.expand([5, 2, 3]).entropy().dims(), [5, 2, 1]);
    }
}

#[test]
fn low_rank_is_the_normal_of_its_covariance() {
    let p = LowRankMultivariateNormal::new(
        0.0,
        floats(&[2.0, 1.0, 1.0], [3, 1]),
        floats(&[1e-30, 1.0, 4.0], [3]),
    );
    assert_same(&read(p.covariance::<2>()), &COVARIANCE);
    assert_same(&read(p.scale_tril::<2>()), &LOWER);
    assert_same(&read(p.precision::<2>()), &PRECISION);
    assert_same(&[read(p.loc()), read(p.cov_factor::<2>())].concat(), &[0.0, 0.0, 0.0, 2.0, 1.0, 1.0]);
    assert_close(&read(p.cov_diag()), &[1e-30, 1.0, 4.0], 1e-7);
    assert_same(&read(p.expand([2, 1, 3]).covariance::<4>()), &COVARIANCE.repeat(2));
    // With no factors it is a diagonal normal.
    let diagonal = LowRankMultivariateNormal::new(floats(&[1.0, 2.0], [2]), floats(&[], [2, 0]), 4.0);
    assert_close(&read(diagonal.log_prob(0.0)), &[-0.625 - (4.0 * TAU).ln()], 1e-6);
}

/// I + WᵀW/D rounds to a singular matrix here, so the usual form of Woodbury's identity gives NaN.
#[test]
fn low_rank_survives_a_factor_that_explains_a_whole_coordinate() {
    let (w, d) = (floats(&[10.0, 10.0, 1.0, -1.0], [2, 2]), floats(&[1e-6, 1.0], [2]));
    let found = with_gradients(&[floats(&[20.0, 3.0], [2])], |x| {
        LowRankMultivariateNormal::new(0.0, &w, &d).log_prob(&x[0])
    });
    assert_close(&found.concat(), &[-2.5 - 600f64.ln() / 2.0 - TAU.ln(), -0.1, -1.0], 1e-6);
}

#[test]
fn low_rank_scores_a_draw_whose_noise_is_lost_to_rounding() {
    let p = LowRankMultivariateNormal::new(0.0, floats(&[1e6, 1e6], [2, 1]), floats(&[1e-6], [1]));
    let scores = read(p.rsample_and_log_prob_with(Key::new(2), [4000, 2]).1);
    assert!((mean(&scores) + read(p.entropy())[0]).abs() < 0.07);
}

#[test]
fn student_t_keeps_its_digits_at_huge_df() {
    assert_close(
        &read(on_first_axis(&floats(&[2e7], [1]), &floats(&[1.5], [1]), 1)),
        &[-2.0439385386734243],
        3e-7,
    );
}

#[test]
fn student_t_draws_at_tiny_df_are_finite_and_scored_as_they_were() {
    let (df, lower) =
        (tracked(floats(&[1e-6, 0.02], [2, 1])), tracked(floats(&[1e-6, 0.0, 0.0, 1e-6], [2, 2])));
    let p = MultivariateStudentT::new(&df, 0.0, &lower);
    let (draws, scores) = p.rsample_and_log_prob_with(Key::new(3), [4000, 2, 2]);
    let draws = draws.value();
    let rounded = p.log_prob(&draws);
    // The scores are about exponential, with mean 2/ν.
    assert_close(&read(-scores.clone().mean_dim(0)), &read(p.entropy()), 0.1);
    // P(|x| > 10³⁰) is I(ν/(ν + 10⁷²); ν/2, 1/2).
    let far = read(draws.narrow(1, 1, 1).narrow(2, 0, 1).abs().greater_elem(1e30).float());
    let chance = special::betainc(0.01, 0.5, vector(&[2e-74], &Device::flex(), DType::F64));
    assert!((mean(&far) - read(chance)[0]).abs() < 0.025);
    let gradients = (rounded.clone() + scores).mean().backward();
    let results = [read(rounded), read(df.grad(&gradients).unwrap()), read(lower.grad(&gradients).unwrap())];
    assert!(results.concat().iter().all(|x| x.is_finite()), "{:?}", &results[1..]);
}

#[test]
fn student_t_moments_exist_only_for_enough_freedom() {
    let p = MultivariateStudentT::new(
        floats(&[1.0, 2.0, 4.0], [3, 1]),
        7.0,
        floats(&[1.0, 0.0, 1.0, 1.0], [2, 2]),
    );
    assert_same(&read(p.mean()), &[NAN, NAN, 7.0, 7.0, 7.0, 7.0]);
    assert_same(&read(p.mode()), &[7.0; 6]);
    assert_same(&read(p.variance()), &[NAN, NAN, INF, INF, 2.0, 4.0]);
    assert_same(&read(p.covariance::<3>()), &[[NAN; 4], [INF, NAN, NAN, INF], [2.0, 2.0, 2.0, 4.0]].concat());
    assert_same(&[read(p.df()), read(p.scale_tril::<2>())].concat(), &[1.0, 2.0, 4.0, 1.0, 0.0, 1.0, 1.0]);
}

fn infinite_values_have_no_density_and_no_gradient(device: &Device) {
    let tensor = |values: &[f64]| shaped(values, [values.len() / 2, 2], device, DType::F32);
    let inputs = [tensor(&[INF, INF, 1.0, -INF]), tensor(&[0.5, 1.0]), tensor(&[2.0, 1.0, 1.0, 2.0])];
    let families: [fn(&[Tensor<2>]) -> Tensor<2>; 4] = [
        |x| MultivariateNormal::from_covariance(&x[1], &x[2]).log_prob(&x[0]),
        |x| MultivariateNormal::from_precision(&x[1], &x[2]).log_prob(&x[0]),
        |x| LowRankMultivariateNormal::new(&x[1], &x[2], &x[1]).log_prob(&x[0]),
        |x| MultivariateStudentT::new(x[1].clone().narrow(1, 0, 1), &x[1], &x[2]).log_prob(&x[0]),
    ];
    for log_prob in families {
        assert_same(&with_gradients(&inputs, log_prob).concat(), &[&[-INF; 2], &[0.0; 10][..]].concat());
        assert_same(&read(log_prob(&[&[tensor(&[NAN, INF])], &inputs[1..]].concat())), &[NAN]);
    }
}
on_devices!(infinite_values_have_no_density_and_no_gradient);

#[test]
fn an_invalid_matrix_spoils_its_own_entry_of_every_result() {
    let both = floats(&[1.0, 0.0, 0.0, 1.0, 1.0, 2.0, 2.0, -1.0], [2, 2, 2]);
    let forms = [
        MultivariateNormal::<2>::from_scale_tril(0.0, &both),
        MultivariateNormal::from_covariance(0.0, &both),
        MultivariateNormal::from_precision(0.0, &both),
    ];
    for p in forms {
        for result in
            [p.log_prob(0.0), p.sample_with(Key::new(0), [2, 2]), p.entropy(), p.mean(), p.stddev()].map(read)
        {
            let (good, bad) = result.split_at(result.len() / 2);
            assert!(
                good.iter().all(|x| x.is_finite()) && bad.iter().all(|x| x.is_nan()),
                "{p:?}: {result:?}"
            );
        }
    }
}

#[test]
fn a_batch_of_matrices_meets_a_shared_one() {
    let (loc, shared) = (floats(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], [2, 3]), floats(&COVARIANCE, [3, 3]));
    let q = MultivariateNormal::from_scale_tril(&loc, floats(&LOWER.repeat(2), [2, 3, 3]));
    let (draws, scores) = q.rsample_and_log_prob_with(Key::new(5), [64, 2, 3]);
    assert_close(
        &read(MultivariateNormal::from_covariance(&loc, &shared).log_prob(draws)),
        &read(scores),
        1e-5,
    );
}

#[test]
fn a_distribution_outlives_a_backward_pass() {
    let covariance = tracked(floats(&[4.0, 0.0, 0.0, 1.0], [2, 2]));
    let p = MultivariateNormal::<1>::from_covariance(0.0, &covariance);
    for _ in 0..2 {
        assert_same(&read(covariance.grad(&p.entropy().backward()).unwrap()), &[0.125, 0.0, 0.0, 0.5]);
    }
    assert!(covariance.grad(&(p.detach().entropy() + tracked(floats(&[0.0], [1]))).backward()).is_none());
}

fn a_distribution_moves_to_another_device(device: &Device) {
    fn check(p: impl Distribution<1, Kind = Float>, device: &Device) {
        let (moved, x) = (p.to_device(device), p.sample_with(Key::new(4), [3]));
        assert_eq!(
            (moved.device(), moved.sample_with(Key::new(4), [3]).device()),
            (device.clone(), device.clone())
        );
        assert_close(&read(moved.log_prob(x.clone().to_device(device))), &read(p.log_prob(x)), 1e-5);
    }
    let matrix = floats(&COVARIANCE, [3, 3]);
    check(MultivariateNormal::from_covariance(1.0, &matrix), device);
    check(LowRankMultivariateNormal::new(1.0, &matrix, 2.0), device);
    check(MultivariateStudentT::new(3.0, 1.0, &matrix), device);
}
on_devices!(a_distribution_moves_to_another_device);

#[test]
fn validate_names_the_element() {
    fn check(p: impl Distribution<2>, expected: &str) {
        assert_eq!(p.validate().unwrap_err().to_string().split_once(": ").unwrap().1, expected);
    }
    let second = |entries: [f64; 4]| floats(&[[1.0, 0.0, 0.0, 1.0], entries].concat(), [2, 2, 2]);
    let (tril, covariance) = (
        |x| MultivariateNormal::from_scale_tril(0.0, second(x)),
        |x| MultivariateNormal::from_covariance(0.0, second(x)),
    );
    check(tril([1.0, 0.0, INF, 1.0]), "`scale_tril` must be finite, found inf at [1, 1, 0]");
    check(tril([1.0, 0.0, 0.0, 0.0]), "`scale_tril` must be positive on the diagonal, found 0 at [1, 1, 1]");
    check(tril([1.0, 0.5, 0.5, 1.0]), "`scale_tril` must be 0 above the diagonal, found 0.5 at [1, 0, 1]");
    check(covariance([1.0, 0.0, 0.5, 1.0]), "`covariance` must be symmetric, found 0 at [1, 0, 1]");
    assert_eq!(covariance([1.0, 0.5, 0.500001, 1.0]).validate(), Ok(()));
    check(
        MultivariateNormal::from_precision(0.0, second([1.0, 2.0, 2.0, 1.0])),
        "`precision` must be positive definite, with every Cholesky pivot \
         clearly above 0, found -3 at [1, 1, 1]",
    );
    let row = floats(&[1.0, -INF], [1, 2]);
    check(
        MultivariateNormal::from_covariance(&row, identity(2)),
        "`loc` must be finite, found -inf at [0, 1]",
    );
    check(
        LowRankMultivariateNormal::new(0.0, &row, 1.0),
        "`cov_factor` must be finite, found -inf at [0, 1]",
    );
    check(
        LowRankMultivariateNormal::new(0.0, identity(2), &row),
        "`cov_diag` must be positive and finite, found -inf at [0, 1]",
    );
    check(
        MultivariateStudentT::new(row.transpose(), 0.0, identity(2)),
        "`df` must be positive and finite, found -inf at [1, 0]",
    );
}

#[test]
fn mismatches_panic_by_name() {
    let ones = |rows: usize, columns: usize| Tensor::<2>::ones([rows, columns], &Device::flex());
    let batch = identity(2).expand([4, 2, 2]);
    assert_panics("MultivariateNormal::from_covariance: `covariance` must be square", || {
        MultivariateNormal::from_covariance(ones(1, 2), ones(2, 3))
    });
    assert_panics(
        "`loc` has shape [1, 3], which does not fit the shape [1] that `scale_tril`, of shape [1, 1], gives",
        || MultivariateNormal::from_scale_tril(ones(1, 3), identity(1)),
    );
    assert_panics("`loc` has shape [3, 2], which does not fit the shape [4, 2]", || {
        MultivariateNormal::from_precision(ones(3, 2), &batch)
    });
    assert_panics("`precision` has dtype F32, but `loc` has F64", || {
        MultivariateNormal::from_precision(ones(1, 2).cast(DType::F64), &batch)
    });
    assert_panics("`loc` must be finite, found inf", || MultivariateNormal::<2>::from_precision(INF, &batch));
    assert_panics("`cov_diag` has shape [1, 3], which does not fit", || {
        LowRankMultivariateNormal::new(0.0, &batch, ones(1, 3))
    });
    assert_panics("LowRankMultivariateNormal::new: `cov_diag` must be positive and finite, found 0", || {
        LowRankMultivariateNormal::new(ones(1, 2), &batch, 0.0)
    });
    assert_panics("MultivariateStudentT::new: `df` must be positive and finite, found -1", || {
        MultivariateStudentT::new(-1.0, ones(1, 2), &batch)
    });
    assert_panics("`df` must have size 1 on its last axis, found the shape [1, 2]", || {
        MultivariateStudentT::new(ones(1, 2), 0.0, &batch)
    });

    let p = MultivariateNormal::from_covariance(ones(1, 2), &batch);
    assert_panics(
        "MultivariateNormal::log_prob: `value` has shape [4, 3], which does not fit the shape [4, 2] \
         that a draw has",
        || p.log_prob(ones(4, 3)),
    );
    assert_panics("`value` has dtype F64, but `covariance` has F32", || {
        p.log_prob(ones(4, 2).cast(DType::F64))
    });
    assert_panics(
        "MultivariateNormal::sample: a draw has shape [4, 2], which does not broadcast to [1, 2]",
        || p.sample_with(Key::new(0), [1, 2]),
    );
    assert_panics(
        "MultivariateNormal::covariance: the result has shape [4, 2, 2], which needs more than rank 2",
        || p.covariance::<2>(),
    );
    assert_panics("MultivariateNormal::expand: the rank is 9, and the limit is 8", || {
        p.expand([1, 1, 1, 1, 1, 1, 4, 2])
    });
}
