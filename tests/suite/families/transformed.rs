//! Transformed, Affine and LogisticNormal.

use crate::{
    conformance::{Space, space::triangle},
    support::*,
};
use burn::{prelude::*, tensor::DType};
use burn_prob::{
    CumulativeDistribution, Support,
    prelude::*,
    special::ndtr,
    transform::{self, Cat, Exp, Power, Sigmoid, StickBreaking, Tanh, Transform},
};

conform! {
    squashed "SquashedNormal" |m, s| Normal::new(m, s).transformed(Tanh), [rsample cdf], Space::Line,
        sets: [[0.25, 0.5], [-1, 1.5]], extremes: [[5, 4], [0, 1e8], [0, 1e-6]],
        tables: [log_prob [3, 4]];
    affine "AffineGamma" |a, m, s| Affine::new(Gamma::new(a, 1.0), m, s), [rsample entropy moments mode cdf], Space::Line,
        sets: [[3, 0.5, 2], [2, -1, -0.25]], extremes: [[0.01, 3, 1], [0.01, 0, -1e-6], [1e8, 1, 1e8]],
        tables: [log_prob [3, 5], log_cdf [3, 3], entropy [4, 3]];
    powered "PoweredExponential" |r, p| Exponential::new(r).transformed(Power::new(p)), [rsample cdf], Space::Line,
        sets: [[1.5, 0.5], [0.5, -0.25]], extremes: [[1, 30], [1e8, 1e-6]],
        tables: [log_prob [7, 6]];
    mirrored "MirroredPoisson" |r| Poisson::new(r).scaled(-1.0).shifted(3.0), [moments mode cdf], Space::Counts,
        sets: [[3.5], [700.5]], extremes: [[1e-6]],
        tables: [log_prob [3, 3]];
    spaced "SpacedPoisson" |r| Poisson::new(r).scaled(0.25).shifted(7.5), [moments mode], Space::Points(quarters),
        sets: [[3.5]],
        tables: [log_prob [4, 3]];
    logistic_normal "LogisticNormal" |m: 2, s: 2| LogisticNormal::new(m, s), [rsample], Space::Region(|_| triangle(1.0 / 16.0, 2.5), stick_scores),
        sets: [[0.5, -0.25, 1, 0.75], [-2, 1, 0.5, 1.5]], extremes: [[0, 0, 1e-3, 8]],
        tables: [log_prob [3, 5]];
}

fn quarters(_: &[f64]) -> Vec<Vec<f64>> {
    (0..40).map(|k| vec![7.5 + 0.25 * f64::from(k)]).collect()
}

fn stick_scores(parameters: &[Tensor<2>], draws: Tensor<2>) -> Tensor<2> {
    let [a, b, c] = [0, 1, 2].map(|i| draws.clone().narrow(1, i, 1));
    let x = Tensor::cat(vec![a * 2.0 / (b.clone() + c.clone()), b / c], 1).log();
    ndtr((x - parameters[0].clone()) / parameters[1].clone())
}

fn double(values: &[f64]) -> Tensor<1> {
    vector(values, &Device::flex(), DType::F64)
}

#[track_caller]
fn assert_scorable<const D: usize>(p: &impl Distribution<D, Kind = Float>, count: usize) {
    let mut shape = [1, 1, 1];
    shape[3 - D..].copy_from_slice(&p.dims());
    shape[0] = count;
    let log_probs = read(p.log_prob(p.sample_with(Key::new(3), shape)));
    let spoiled = log_probs.iter().filter(|log_prob| !log_prob.is_finite()).count();
    assert_eq!(spoiled, 0, "{p:?}");
}

#[test]
fn a_saturated_tanh_can_be_scored() {
    let policy = Normal::new(5.0, 4.0).transformed(Tanh).to_device(&Device::flex());
    let draws = read(policy.sample_with(Key::new(0), [200_000]));
    assert!(draws.iter().all(|y| y.abs() < 1.0));
    assert!((mean(&Vec::from_iter(draws.iter().map(|y| f64::from(*y > 0.0)))) - 0.89435).abs() < 0.0041);
    assert_scorable(&policy, 200_000);
}

on_devices!(draws_stay_inside_after_any_shift_and_scale);

fn draws_stay_inside_after_any_shift_and_scale(device: &Device) {
    let pairs = seeded((-3.0..3.0, -3.0..3.0f64), 100);
    let locs = Vec::from_iter(pairs.iter().map(|(loc, _)| *loc).chain([0.5, -1.0, -0.1]));
    let scales = Vec::from_iter(
        pairs.iter().map(|(_, scale)| scale + 0.1f64.copysign(*scale)).chain([2.0, 1.0, 2.01]),
    );
    let is_cpu = *device == Device::flex();
    for dtype in if is_cpu { vec![DType::F16, DType::BF16, DType::F32, DType::F64] } else { vec![DType::F32] }
    {
        let [loc, scale] = [&locs, &scales].map(|values| vector(values, device, dtype));
        let wide = Normal::new(loc.zeros_like(), 30.0);
        assert_scorable(&wide.transformed(Tanh).scaled(&scale).shifted(&loc), 50);
        if is_cpu {
            assert_scorable(&wide.transformed(Tanh).scaled(2.0).shifted(0.5), 50);
            assert_scorable(&wide.transformed(Sigmoid.then(transform::Affine::new(&loc, &scale))), 50);
            assert_scorable(&Gamma::new(loc.full_like(0.01), 1.0).shifted(&loc).scaled(&scale), 50);
            assert_scorable(&Gamma::new(loc.full_like(0.01), 1.0).transformed(Exp), 50);
            assert_scorable(&Beta::new(loc.full_like(0.01), 0.01).scaled(&scale).shifted(&loc), 50);
        }
    }
}

#[test]
fn a_draw_is_scored_as_it_was_before_it_saturated() {
    let results = with_gradients(&[single(&[50.0], &Device::flex())], |loc| {
        let policy = Normal::new(&loc[0], 1.0).transformed(Tanh).scaled(2.0).shifted(0.5).to_event(1);
        policy.rsample_and_log_prob_with(Key::new(1), [1]).1
    });
    let (x, log_prob) = Normal::new(50.0, 1.0).rsample_and_log_prob_with(Key::new(1), [1]);
    assert_close(&results.concat(), &[read(log_prob)[0] + 2.0 * read(x.value())[0] - 8f64.ln(), 2.0], 1e-6);
}

#[test]
fn gradients_beside_underflow_are_not_nan() {
    let device = Device::flex();
    let results = with_gradients(&[single(&[1e-44, 1e-37, 0.0, -1.0], &device)], |y| {
        Normal::new(0.0, 1.0).transformed(Exp).log_prob(&y[0]) * 100.0
    });
    assert_same(&results[1], &[INF, INF, 0.0, 0.0]);
    let results = with_gradients(&[single(&[1e-10; 500], &device)], |scale| {
        let p = Gamma::new(0.01, 1.0).scaled(&scale[0]);
        p.log_prob(p.rsample_with(Key::new(0), [500]))
    });
    assert!(results.concat().iter().all(|x| x.is_finite()));
}

#[derive(Clone, Debug)]
struct OwnExp;

impl Transform for OwnExp {
    fn forward_and_log_det<const E: usize>(&self, x: Tensor<E>) -> (Tensor<E>, Tensor<E>) {
        (x.clone().exp(), x)
    }

    fn inverse_and_log_det<const E: usize>(&self, y: Tensor<E>) -> (Tensor<E>, Tensor<E>) {
        (y.clone().log(), -y.log())
    }
}

#[test]
fn a_transform_of_two_methods_is_enough() {
    let inputs = [double(&[0.5; 3]), double(&[0.3, 2.0, -1.0])];
    let own = with_gradients(&inputs, |x| Normal::new(&x[0], 2.0).transformed(OwnExp).log_prob(&x[1]));
    let known = with_gradients(&inputs, |x| LogNormal::new(&x[0], 2.0).log_prob(&x[1]));
    assert_close(&own.concat(), &known.concat(), 1e-14);
    let p = Normal::new(&inputs[0], 2.0).to_event(1).transformed(OwnExp);
    let (draws, log_prob) = p.rsample_and_log_prob_with(Key::new(0), [4, 3]);
    assert_close(&read(log_prob), &read(p.log_prob(draws)), 1e-13);
}

#[test]
fn a_loose_image_lets_nothing_into_the_support() {
    let (base, y) = (Exponential::new(double(&[1.0])), double(&[0.25, -1.0]));
    assert_same(&read(base.transformed(OwnExp).log_prob(&y)), &[-INF; 2]);
    assert_same(&read(base.transformed(OwnExp.then(Power::new(2.0))).log_prob(&y)), &[-INF; 2]);
    let probit = CumulativeDistribution::new(Normal::new(0.0, 1.0));
    assert_same(&read(base.transformed(probit).log_prob(&y)), &[-INF; 2]);
}

#[test]
fn a_vector_keeps_its_event_when_it_is_moved() {
    let (loc, scale) = (double(&[1.0, -2.0]), double(&[2.0, -3.0]));
    let factor = |entries: [f64; 4]| shaped(&entries, [2, 2], &Device::flex(), DType::F64);
    let unit = MultivariateNormal::<1>::from_scale_tril(loc.zeros_like(), factor([1.0, 0.0, 0.5, 1.0]));
    let direct = MultivariateNormal::<1>::from_scale_tril(&loc, factor([2.0, 0.0, -1.5, 3.0]));
    let moved = unit.scaled(scale).shifted(&loc);
    let y = moved.sample_with(Key::new(0), [4, 2]);
    assert_close(&read(moved.log_prob(&y)), &read(direct.log_prob(&y)), 1e-14);
    let [found, expected] = [
        [moved.entropy(), moved.mean(), moved.variance()],
        [direct.entropy(), direct.mean(), direct.variance()],
    ];
    assert_close(&found.map(read).concat(), &expected.map(read).concat(), 1e-14);

    let shares = Dirichlet::new(2.0).expand([3]).scaled(double(&[100.0]));
    assert_scorable(&shares, 1000);
}

#[test]
fn an_invalid_base_is_nan_even_off_the_image() {
    let p = Normal::new(0.0, double(&[-1.0, 1.0, 1.0])).transformed(Exp);
    assert_same(&read(p.log_prob(double(&[-1.0, -1.0, NAN]))), &[NAN, -INF, NAN]);
}

#[test]
fn events_are_the_larger_of_the_two() {
    let base = Normal::new(shaped(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0], [2, 3], &Device::flex(), DType::F64), 2.0);
    let y = base.transformed(Exp).scaled(3.0).sample_with(Key::new(0), [4, 2, 3]);
    let expected = read(base.transformed(Exp).scaled(3.0).log_prob(&y).sum_dim(2));
    let of_base = base.to_event(1).transformed(Exp).scaled(3.0);
    let of_transform = base.transformed(transform::Independent::new(Exp, 1)).scaled(3.0);
    assert_eq!([of_base.event_rank(), of_transform.event_rank()], [1, 1]);
    assert_eq!(of_base.log_prob(&y).dims(), [4, 2, 1]);
    assert_close(&read(of_base.log_prob(&y)), &expected, 1e-14);
    assert_close(&read(of_transform.log_prob(&y)), &expected, 1e-14);
    let [scaled, wider] = [base.to_event(1).scaled(-3.0).entropy(), base.scaled(3.0).to_event(1).entropy()];
    assert_close(&read(scaled), &read(wider), 1e-14);
}

#[test]
fn only_the_free_entries_of_a_simplex_are_stretched() {
    let p = LogisticNormal::new(double(&[0.5, -1.0]), 1.0);
    let y = double(&[0.25, 0.25, 0.5]);
    let expected = read(p.log_prob(&y))[0] - 2.0 * 8f64.ln();
    assert_close(&read(p.scaled(2.0).scaled(4.0).log_prob(y.clone() * 8.0)), &[expected], 1e-14);
    let composed =
        Normal::new(p.loc(), 1.0).transformed(StickBreaking.then(transform::Affine::new(0.0, 8.0)));
    assert_close(&read(composed.log_prob(y * 8.0)), &[expected], 1e-14);
}

#[test]
fn a_scaled_wishart_is_a_wishart() {
    let covariance = shaped(&[2.0, 0.5, 0.5, 1.0], [2, 2], &Device::flex(), DType::F64);
    let scaled = Wishart::<2>::from_covariance(4.5, &covariance).scaled(3.0);
    let direct = Wishart::<2>::from_covariance(4.5, covariance * 3.0);
    let y = scaled.sample_with(Key::new(0), [4, 2, 2]);
    assert_close(&read(scaled.log_prob(&y)), &read(direct.log_prob(&y)), 1e-13);
    assert_close(&read(scaled.entropy()), &read(direct.entropy()), 1e-14);
}

#[test]
fn a_point_mass_stays_one() {
    let p = Delta::new(double(&[0.1, 0.7])).scaled(0.3).shifted(100.0).transformed(Power::new(0.5));
    let (draws, log_prob) = p.rsample_and_log_prob_with(Key::new(0), [2]);
    assert_same(&[read(log_prob), read(p.log_prob(&draws))].concat(), &[0.0; 4]);
    assert_same(&read(p.log_prob(draws.value() + 1e-9)), &[-INF; 2]);
}

#[test]
fn a_falling_map_gives_a_tie_to_the_lesser_value() {
    let coin = Binomial::from_probs(1.0, double(&[0.5])).scaled(-1.0);
    assert_same(&read(coin.icdf(double(&[0.0, 0.25, 0.5, 0.75, 1.0]))), &[-1.0, -1.0, -1.0, 0.0, 0.0]);
}

#[test]
fn a_discrete_base_keeps_its_masses() {
    let counts = Poisson::new(double(&[3.0]));
    let [at_two, through_two] = [counts.log_prob(2.0), counts.cdf(2.0)].map(|x| read(x)[0]);
    let rising = counts.scaled(0.1).shifted(1000.0);
    assert_same(&read(rising.log_prob(double(&[1000.2, 1000.25, 999.9]))), &[at_two, -INF, -INF]);
    assert_same(&read(rising.cdf(double(&[1000.2, 1000.25]))), &[through_two; 2]);
    let falling = counts.scaled(double(&[-0.3]));
    assert_close(&read(falling.sf(double(&[-0.9, -0.8]))), &[through_two; 2], 1e-14);
    assert_close(&read(falling.icdf(double(&[0.5, 1.0]))), &[-0.9, 0.0], 1e-14);
    let powers = counts.transformed(Exp);
    assert_same(&read(powers.log_prob(double(&[2f64.exp(), 7.0, -1.0]))), &[at_two, -INF, -INF]);
    assert_same(&read(powers.scaled(2.0).log_prob(2.0 * 2f64.exp())), &[at_two]);
}

#[test]
fn plain_numbers_take_the_dtype_that_they_meet() {
    let loc = double(&[0.0, 10.0]);
    let p = Gamma::new(0.1, 3.0).scaled(2.0).shifted(&loc);
    let exact = Gamma::new(double(&[0.1]), 1.5);
    assert_close(&read(p.mean()), &[0.1 / 1.5, 10.0 + 0.1 / 1.5], 1e-15);
    assert_close(&read(p.entropy()), &[read(exact.entropy())[0]; 2], 1e-14);
    assert_close(
        &read(p.sample_with(Key::new(0), [2]))[..1],
        &read(exact.sample_with(Key::new(0), [1])),
        1e-13,
    );
    assert_close(&read(exact.shifted(1.0).log_prob(1.1)), &read(exact.log_prob(0.1)), 1e-13);
    assert_eq!(
        Normal::new(0.0, 1.0).shifted(loc.cast(DType::F16)).sample_with(Key::new(0), [2]).dtype(),
        DType::F16
    );
    let draws = read(Normal::new(0.0, 1.0).shifted(double(&[0.0; 2])).sample_with(Key::new(0), [2]));
    assert_ne!(draws[0], draws[1]);
}

#[test]
fn supports_follow_the_transform() {
    let name = |support: Support<1>| format!("{support:?}");
    let gamma = Gamma::new(2.0, 1.0);
    assert_eq!(name(gamma.shifted(3.0).support()), "GreaterThan(3.0)");
    assert_eq!(name(gamma.scaled(-2.0).shifted(3.0).support()), "LessThan(3.0)");
    assert_eq!(name(gamma.transformed(Sigmoid).support()), "Interval(0.5, 1.0)");
    assert_eq!(name(gamma.transformed(Exp.inv()).support()), "Real");
    assert_eq!(name(Poisson::new(1.0).shifted(1).support()), "Integers(1.0, inf)");
}

#[test]
fn a_falling_map_keeps_the_digits_of_a_small_probability() {
    for (dtype, least) in [(DType::F32, 1e-30), (DType::F64, 1e-250)] {
        let p = vector(&[least, 1e-9, 1e-3, 0.1, 0.7], &Device::flex(), dtype);
        let (ones, exact, tolerance) = (p.ones_like(), read(p.clone()), 16.0 * epsilon(dtype));
        let inputs = [ones.clone() * 2.0, p.clone()];
        let found = with_gradients(&inputs, |x| Exponential::new(&x[0]).scaled(-2.0).icdf(&x[1]));
        let each = |f: fn(f64) -> f64| Vec::from_iter(exact.iter().copied().map(f));
        assert_close(&found[0], &each(f64::ln), tolerance);
        assert_close(&found[1], &each(|p| -0.5 * p.ln()), -tolerance * least.ln());
        assert_close(&found[2], &each(f64::recip), -tolerance * least.ln());

        let normal = Normal::new(ones.zeros_like(), 1.0);
        assert_close(&read(normal.scaled(-1.0).icdf(&p)), &read(normal.icdf(&p)), tolerance);
        let heavy = Exponential::new(&ones).transformed(Exp);
        assert_close(&read(heavy.scaled(-1.0).icdf(&p)), &each(|p| -p.recip()), -tolerance * least.ln());
        let bounded = Exponential::new(&ones).scaled(-1.0);
        assert_close(
            &read(bounded.scaled(-ones).icdf(&p)),
            &each(|p| -(-p).ln_1p()),
            -tolerance * least.ln(),
        );
    }
}

#[test]
fn matrices_and_simplexes_map_to_the_line_and_back() {
    let y = double(&[0.2, 0.3, 0.5]);
    let dirichlet = Dirichlet::new(double(&[0.5, 2.0, 3.0]));
    let there_and_back = dirichlet.transformed(StickBreaking.inv()).transformed(StickBreaking);
    assert_close(&read(there_and_back.log_prob(&y)), &read(dirichlet.log_prob(&y)), 1e-14);

    let p = Normal::new(double(&[0.0]).unsqueeze::<2>(), 1.0)
        .expand([1, 6])
        .transformed(transform::PositiveDefinite);
    let (draws, log_prob) = p.rsample_and_log_prob_with(Key::new(0), [5, 3, 3]);
    assert_eq!((p.dims(), log_prob.dims()), ([3, 3], [5, 1, 1]));
    assert_close(&read(p.log_prob(&draws)), &read(log_prob.clone()), 1e-9);
    assert_close(&read(p.scaled(2.0).log_prob(draws.value() * 2.0)), &read(log_prob - 6.0 * 2f64.ln()), 1e-9);
}

#[test]
fn each_stretch_has_its_own_direction() {
    let both = Cat::new((Exp, transform::Affine::new(1.0, -2.0)), -1, [1, 1]);
    let p = Normal::new(double(&[0.0; 2]), 1.0).transformed(both);
    let tail = read(ndtr(double(&[-1.0])))[0];
    assert_close(&read(p.cdf(double(&[(-1f64).exp(), -1.0]))), &[tail; 2], 1e-14);
    assert_close(&read(p.icdf(double(&[tail; 2]))), &[(-1f64).exp(), -1.0], 1e-14);
    assert_same(&read(p.cdf(double(&[-1.0, INF]))), &[0.0, 1.0]);
}

#[test]
fn a_distribution_function_makes_its_own_draws_uniform() {
    let gamma = Gamma::new(double(&[2.5]), 1.5);
    let uniform = gamma.transformed(CumulativeDistribution::new(gamma.clone()));
    assert_close(&read(uniform.prob(double(&[0.01, 0.5, 0.99, 1.5]))), &[1.0, 1.0, 1.0, 0.0], 1e-14);
    assert_scorable(
        &Normal::new(0.0, 30.0).transformed(CumulativeDistribution::new(Normal::new(0.0, 1.0))),
        100,
    );
}

#[test]
fn a_logistic_normal_has_no_density_off_the_open_simplex() {
    let rows = [0.5, 0.5, 0.0, 0.0, 0.0, 1.0, 0.5, 0.6, -0.1, 0.2, 0.2, 0.2];
    let inputs = [
        shaped(&[0.0; 8], [4, 2], &Device::flex(), DType::F32),
        shaped(&rows, [4, 3], &Device::flex(), DType::F32),
    ];
    let results = with_gradients(&inputs, |x| LogisticNormal::new(&x[0], 1.0).log_prob(&x[1]));
    assert_same(&results[0], &[-INF; 4]);
    assert_same(&results[1..].concat(), &[0.0; 20]);
}

#[test]
fn a_wide_logistic_normal_scores_its_own_draws() {
    for dtype in [DType::F16, DType::F32, DType::F64] {
        for (size, scale) in [(1, 3.0), (2, 1e3), (300, 1.0), (300, 100.0)] {
            let loc = tracked(Tensor::<2>::zeros([1, size], (&Device::flex(), dtype)));
            let p = LogisticNormal::new(&loc, scale);
            assert_scorable(&p, 6000 / size);
            let gradients = p.log_prob(p.rsample_with(Key::new(0), [20, size + 1])).backward();
            let slopes = read(loc.grad(&gradients).expect("loc is tracked"));
            assert!(dtype == DType::F16 || slopes.iter().all(|slope| slope.is_finite()), "{p:?}");
        }
    }
}

#[test]
fn mistakes_are_named() {
    let (unit, three) = (Normal::new(0.0, 1.0), double(&[1.0, 0.0, 2.0]));
    assert_panics("scaled: `scale` must be finite and not 0, found 0", || unit.scaled(0.0));
    assert_panics("shifted: `loc` must be finite, found inf", || unit.shifted(INF));
    assert_panics("which does not broadcast with the shape [3] of `loc`", || {
        unit.expand([2]).shifted(&three)
    });
    assert_panics("shifted: the parameters would widen an event from [1] to [3]", || {
        unit.to_event(1).shifted(&three)
    });
    assert_panics("sample: a draw has shape [3], which does not broadcast to [1]", || {
        unit.shifted(&three).sample_with(Key::new(0), [1])
    });
    assert_panics("Normal: its parameters have dtype F32, but meet a tensor of F64", || {
        Normal::new(single(&[0.0], &Device::flex()), 1.0).shifted(&three)
    });
    assert_panics(
        "transformed: the transform's events have 2 axes, but the distribution's rank is 1",
        || unit.transformed(transform::LowerCholesky),
    );
    assert_panics("icdf: `probability` must be between 0 and 1, found 2", || unit.scaled(-1.0).icdf(2.0));
    let error = unit.scaled(&three).validate().unwrap_err();
    assert_eq!(error.to_string(), "Affine: `scale` must be finite and not 0, found 0 at [1]");

    assert_panics("LogisticNormal::new: `scale` must be positive and finite, found 0", || {
        LogisticNormal::new(0.0, 0.0)
    });
    assert_panics(
        "LogisticNormal::log_prob: `value` must have 2 entries on its last axis, found the shape [3]",
        || LogisticNormal::new(0.0, 1.0).log_prob(&three),
    );
    let error = LogisticNormal::new(0.0, &three).validate().unwrap_err();
    assert_eq!(error.to_string(), "LogisticNormal: `scale` must be positive and finite, found 0 at [1]");
    assert_eq!(LogisticNormal::new(0.0, 1.0).expand([5, 4]).scale().dims(), [5, 3]);
}

on_devices!(a_transform_names_its_bad_parameter);

fn a_transform_names_its_bad_parameter(device: &Device) {
    let error = Normal::new(0.0, 1.0).scaled(single(&[1.0, 0.0], device)).validate().unwrap_err();
    assert_eq!((error.parameter, error.index), ("scale", vec![1]));
}

#[test]
fn a_stacked_support_has_the_dtype_of_its_base() {
    let parts = transform::Stack::new((Exp, Sigmoid), -1);
    let support = Normal::new(double(&[0.0, 0.0]), 1.0).transformed(parts).support();
    let value = transform::biject_to(support).expect("an interval").forward(double(&[0.0, 0.0]));
    assert_same(&read(value), &[1.0, 0.5]);
}

#[test]
fn a_simplex_refuses_a_sum_over_all_its_entries() {
    let summed = transform::Independent::new(Exp, 1);
    assert_panics("would count them all", || Dirichlet::new(double(&[1.0, 2.0])).transformed(summed));
}
