//! VonMisesFisher.

use crate::{
    conformance::{
        Space,
        space::{Grid, nodes, product},
    },
    support::*,
};
use burn::{prelude::*, tensor::DType};
use burn_prob::{
    Support,
    formula::{Call, row},
    prelude::*,
    special,
    transform::biject_to,
    vi,
};
use std::f64::consts::{PI, TAU};

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn unit(x: &[f64]) -> Vec<f64> {
    x.iter().map(|entry| entry / dot(x, x).sqrt()).collect()
}

fn double<const D: usize>(values: &[f64], shape: [usize; D]) -> Tensor<D> {
    shaped(values, shape, &Device::flex(), DType::F64)
}

/// In height and longitude.
fn globe(_: &[f64]) -> Grid {
    let longitudes = Vec::from_iter((0..48).map(|i| (TAU * f64::from(i) / 48.0, TAU / 48.0)));
    product(&[nodes([-1.0, 1.0], 1.0, 1.0 / 16.0, 3.0), longitudes], |at| {
        let radius = (1.0 - at[0] * at[0]).sqrt();
        (vec![radius * at[1].cos(), radius * at[1].sin(), at[0]], 1.0)
    })
}

/// In three dimensions, 1 − cos θ is a truncated exponential, and the angle about the mean direction is uniform.
fn uniforms(parameters: &[Tensor<2>], draws: Tensor<2>) -> Tensor<2> {
    let (mu, kappa) = (unit(&read(parameters[0].clone())), read(parameters[1].clone())[0].max(1e-30));
    let east = unit(&[0.0, mu[2], -mu[1]]);
    let north = [0, 1, 2].map(|i| mu[(i + 1) % 3] * east[(i + 2) % 3] - mu[(i + 2) % 3] * east[(i + 1) % 3]);
    let pair = |x: &[f64]| {
        let depth = kappa * (1.0 - dot(&unit(x), &mu));
        [(-depth).exp_m1() / (-2.0 * kappa).exp_m1(), dot(x, &north).atan2(dot(x, &east)) / TAU + 0.5]
    };
    let columns = Vec::from_iter(read(draws).chunks(3).flat_map(pair));
    double(&columns, [columns.len() / 2, 2])
}

conform! {
    von_mises_fisher "VonMisesFisher" |loc: 3, kappa| VonMisesFisher::new(loc, kappa), [rsample entropy moments mode],
        Space::Region(globe, uniforms),
        sets: [[0.5, -1, 2, 2.5], [-0.6, 0.8, 0, 15], [0, 0, -3, 0.25]],
        extremes: [[1, 2, 3, 0], [-1e-25, 1e-30, 0, 1e6], [1e25, -2e25, 1e25, 1e8]],
        tables: [log_prob [3, 5], entropy [4, 7]];
}

/// Rows of `size` entries, which are `a` and `b` by turns. A function that treats all pairs alike gets its whole gradient
/// from the first, since a long sum would add errors of its own.
fn by_turns(a: &Tensor<1>, b: &Tensor<1>, size: usize) -> Tensor<2> {
    let [a, b] = [a, b].map(|entry| entry.clone().unsqueeze_dim::<2>(1));
    let like = Tensor::<2>::zeros([1, size], (&a.device(), a.dtype()));
    Call::new("by_turns").inputs([a, b, like]).along([1]).map(|[a, b, _]| {
        let pair = 0.5 * row::position();
        let entry = pair.floor().equal(pair).select(a, b);
        entry.detach().with_partial(entry, |_| pair.less(1.0).select(0.5 * row::length(), 0.0))
    })
}

fn about(kappa: &Tensor<1>, a: &Tensor<1>, b: &Tensor<1>, size: usize) -> VonMisesFisher<2> {
    VonMisesFisher::new(by_turns(a, b, size), kappa.clone().unsqueeze_dim::<2>(1))
}

fn fixed(kappa: &Tensor<1>, size: usize) -> VonMisesFisher<2> {
    let [a, b] = [3.0, 4.0].map(|entry| vector(&[entry], &kappa.device(), kappa.dtype()));
    about(kappa, &a, &b, size)
}

fn first(rows: Tensor<2>) -> Tensor<1> {
    rows.narrow(1, 0, 1).squeeze_dim(1)
}

tables! {
    (unless brief)
    log_prob_on_a_circle "VonMisesFisher.log_prob.2" [3, 4], |k, a, b| first(fixed(k, 2).log_prob(by_turns(a, b, 2)));
    entropy_on_a_circle "VonMisesFisher.entropy.2" [4, 10], |k| first(fixed(k, 2).entropy());
    mean_on_a_circle "VonMisesFisher.mean.2" [3, 6], |k, a, b| first(about(k, a, b, 2).mean());
    variance_on_a_circle "VonMisesFisher.variance.2" [8, 17], |k, a, b| first(about(k, a, b, 2).variance());
    entropy_of_many "VonMisesFisher.entropy.512" [2, 5], |k| first(fixed(k, 512).entropy());
    mean_of_many "VonMisesFisher.mean.512" [4, 5], |k| first(fixed(k, 512).mean());
    variance_of_many "VonMisesFisher.variance.512" [3, 5], |k| first(fixed(k, 512).variance());
    log_prob_of_many "VonMisesFisher.log_prob.4096" [3, 6],
        |k, a, b| first(fixed(k, 4096).log_prob(by_turns(a, b, 4096)));
}

/// The angles of draws about the first axis, and their derivatives in the concentration.
fn angles(size: usize, kappa: f64, count: usize, dtype: DType) -> [Vec<f64>; 2] {
    let device = Device::flex();
    let axis = Vec::from_iter((0..size).map(|i| f64::from(i == 0)));
    let mut draws = Vec::new();
    let slopes = with_gradients(&[shaped(&vec![kappa; count], [count, 1], &device, dtype)], |kappa| {
        let loc = shaped(&axis, [1, size], &kappa[0].device(), dtype);
        let x = VonMisesFisher::new(loc, &kappa[0]).rsample_with(Key::new(size as u64), [count, size]);
        draws = read(x.clone());
        x.narrow(1, 0, 1)
    });
    let sines = Vec::from_iter(draws.chunks(size).map(|x| dot(&x[1..], &x[1..]).sqrt()));
    assert!(
        sines.iter().zip(&slopes[0]).all(|(sin, cos)| (sin.hypot(*cos) - 1.0).abs() < 8.0 * epsilon(dtype))
    );
    [
        sines.iter().zip(&slopes[0]).map(|(sin, cos)| sin.atan2(*cos)).collect(),
        sines.iter().zip(&slopes[1]).map(|(sin, slope)| -slope / sin).collect(),
    ]
}

/// ∫ f(φ) p(φ) dφ/p(θ), between θ and `end`, where p is the density of the angle.
fn integral(size: usize, kappa: f64, [theta, end]: [f64; 2], f: impl Fn(f64) -> f64) -> f64 {
    let ratio = |phi: f64| {
        let fall = 2.0 * kappa * ((phi + theta) / 2.0).sin() * ((phi - theta) / 2.0).sin();
        ((size - 2) as f64 * (phi.sin() / theta.sin()).ln() - fall).exp()
    };
    // The standard deviation is at most 1/√max(κ, d).
    let reach = 24.0 / kappa.max(size as f64).sqrt();
    let end = end.clamp(theta - reach, theta + reach);
    let rule = nodes([theta.min(end), theta.max(end)], 1.0, 1.0 / 64.0, 3.2);
    rule.into_iter().map(|(phi, weight)| weight * f(phi) * ratio(phi)).sum()
}

const SIZES_AND_CONCENTRATIONS: [(usize, f64); 10] = [
    (2, 0.0),
    (2, 3.0),
    (2, 1e6),
    (3, 20.0),
    (4, 1.0),
    (9, 40.0),
    (64, 0.0),
    (64, 1e8),
    (512, 300.0),
    (4096, 1e4),
];

#[test]
fn angles_fit_in_any_dimension() {
    for (size, kappa) in SIZES_AND_CONCENTRATIONS {
        let [angles, _] = angles(size, kappa, 2000.min(1_000_000 / size), DType::F32);
        let below = Vec::from_iter(angles.into_iter().map(|theta| {
            let [inner, outer] = [0.0, PI].map(|end| integral(size, kappa, [theta, end], |_| 1.0));
            inner / (inner + outer)
        }));
        let distance = kolmogorov(below.clone(), below);
        assert!(distance < 2.47, "{size} dimensions, concentration {kappa}: √n D = {distance}");
    }
}

#[test]
fn an_angle_keeps_its_quantile_as_the_concentration_changes() {
    for (size, kappa) in SIZES_AND_CONCENTRATIONS {
        for (dtype, tolerance) in [(DType::F32, 1e-5), (DType::F64, 1e-12)] {
            let [angles, slopes] = angles(size, kappa, 40, dtype);
            let versine = |phi: f64| 2.0 * (phi / 2.0).sin().powi(2);
            let total = |f: &dyn Fn(f64) -> f64| {
                integral(size, kappa, [angles[0], 0.0], f) + integral(size, kappa, [angles[0], PI], f)
            };
            let centre = total(&versine) / total(&|_| 1.0);
            let exact = Vec::from_iter(angles.iter().map(|theta| {
                let end = if versine(*theta) < centre { 0.0 } else { PI };
                -integral(size, kappa, [*theta, end], |phi| (versine(phi) - centre).abs())
            }));
            assert_close(&slopes, &exact, tolerance);
        }
    }
}

/// The gradient of c·x in μ is (μ·x) c − (μ·c) x, without its part along μ, whatever the axes are.
#[test]
fn a_draw_turns_with_its_direction_by_the_least_rotation() {
    let c = [0.3, -1.0, 0.5, 2.0];
    for loc in [[2.0, 0.0, 0.0, 0.0], [-2.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, -2.0], [1.0, -1.0, 1.0, 1.0]] {
        let mut x = Vec::new();
        let slopes = with_gradients(&[double(&loc, [4])], |loc| {
            let draw = VonMisesFisher::new(&loc[0], 3.0).rsample_with(Key::new(1), [4]);
            x = read(draw.clone());
            draw.clone() * vector(&c, &draw.device(), DType::F64)
        });
        let mu = unit(&loc);
        let expected = [0, 1, 2, 3].map(|i| (dot(&mu, &x) * c[i] - dot(&mu, &c) * x[i]) / 2.0);
        assert_within(&slopes[1], &expected, 1e-15);
    }
}

#[test]
fn rounded_values_are_scored_by_their_direction_and_others_are_impossible() {
    let device = Device::flex();
    let values = [[0.58, 0.58, 0.58], [0.56; 3], [1.0; 3], [0.5; 3], [0.0; 3], [INF, 0.0, 0.0]];
    let inputs = [matrix(&[[0.0, 0.0, 7.0]; 6], &device), matrix(&values, &device)];
    let results = with_gradients(&inputs, |x| VonMisesFisher::new(&x[0], 2.0).log_prob(&x[1]));
    let inside = 2.0 / 3f64.sqrt() - (TAU * 2f64.sinh()).ln();
    assert_close(&results[0], &[inside, inside, -INF, -INF, -INF, -INF], 1e-6);
    assert!(results[1..].iter().all(|slopes| slopes[6..] == [0.0; 12]), "{results:?}");
}

#[test]
fn a_direction_needs_two_entries_and_a_length() {
    let p = VonMisesFisher::new(matrix(&[[0.0, 1.0], [0.0, 0.0]], &Device::flex()), 1.0);
    let error = p.validate().unwrap_err().to_string();
    assert!(error.contains("`loc`") && error.contains("other than 0 somewhere in each row"), "{error}");
    assert_same(&read(p.mode()), &[0.0, 1.0, NAN, NAN]);
    let (draws, log_prob) = p.rsample_and_log_prob_with(Key::new(0), [2, 2]);
    assert_eq!(Vec::from_iter(read(draws.value()).into_iter().map(f64::is_nan)), [false, false, true, true]);
    assert_eq!(Vec::from_iter(read(log_prob).into_iter().map(f64::is_nan)), [false, true]);
    assert!(read(VonMisesFisher::new(single(&[1.0], &Device::flex()), 1.0).entropy())[0].is_nan());
}

#[test]
fn without_concentration_it_is_uniform() {
    let uniform = VonMisesFisher::new(1.0, 0.0).to_device(&Device::flex()).expand([4]);
    let ln_area = (2.0 * PI * PI).ln();
    assert_close(&read(uniform.log_prob(uniform.sample_with(Key::new(0), [3, 4]))), &[-ln_area; 3], 1e-6);
    assert_close(&read(uniform.entropy()), &[ln_area], 1e-6);
    assert_close(
        &[read(uniform.mean()), read(uniform.variance())].concat(),
        &[[0.0; 4], [0.25; 4]].concat(),
        1e-6,
    );
}

#[test]
fn narrow_draws_are_scored_where_they_were() {
    for (dtype, kappa) in [(DType::BF16, 1e6), (DType::F32, 1e30)] {
        let p = VonMisesFisher::new(vector(&[1.0, 2.0, 3.0], &Device::flex(), dtype), kappa);
        let (draws, log_prob) = p.rsample_and_log_prob_with(Key::new(2), [2000, 3]);
        assert_within(&[mean(&read(log_prob.clone()))], &[(kappa / TAU).ln() - 1.0], 0.1);
        if dtype == DType::BF16 {
            assert_within(&read(p.log_prob(&draws)), &read(log_prob), 0.07);
        }
    }
}

#[test]
fn padding_is_masked_and_clusters_mix() {
    let device = Device::flex();
    let rows = matrix(&[[0.6, 0.8], [0.0, 0.0]], &device);
    let peak = -(TAU * read(special::i0e::<1>(3.0))[0]).ln();
    let results = with_gradients(&[rows.clone(), rows], |x| {
        let mask = Tensor::<2, Bool>::from_data([[true], [false]], &x[0].device());
        Masked::new(VonMisesFisher::new(&x[0], 3.0), mask).log_prob(&x[1])
    });
    assert_within(&results.concat(), &[&[peak][..], &[0.0; 9]].concat(), 1e-6);

    let poles = VonMisesFisher::new(matrix(&[[1.0, 0.0], [-1.0, 0.0]], &device), 3.0);
    let mixture = MixtureSameFamily::new(Categorical::from_probs(single(&[0.5, 0.5], &device)), poles);
    assert_close(&read(mixture.log_prob(matrix(&[[0.0, 1.0]], &device))), &[peak - 3.0], 1e-6);
}

#[test]
fn a_scaled_sphere_has_its_own_area() {
    let uniform = VonMisesFisher::new(double(&[1.0, 0.0, 0.0], [3]), 0.0);
    let earth = uniform.scaled(6371.0).shifted(1.0);
    let ln_area = (2.0 * TAU * 6371.0 * 6371.0).ln();
    assert_close(&read(earth.log_prob(earth.sample_with(Key::new(0), [2, 3]))), &[-ln_area; 2], 1e-14);
    assert_close(&read(earth.entropy()), &[ln_area], 1e-14);
    let ellipsoid = uniform.scaled(double(&[1.0, 2.0, 3.0], [3]));
    assert!(read(ellipsoid.log_prob(double(&[1.0, 0.0, 0.0], [3])))[0].is_nan());
}

#[test]
fn a_latent_direction_is_that_of_a_normal_vector() {
    let advice = biject_to(Support::<1>::Sphere).unwrap_err().to_string();
    assert!(advice.contains("take a standard normal vector"), "{advice}");

    // The posterior is of the same family, with the sum of each κμ as its own.
    let device = Device::flex();
    let model = |t: &mut vi::Trace| {
        let free = t.latent("free", &Normal::new(0.0, 1.0), [t.particles(), 3]);
        let direction = free.clone() / free.clone().square().sum_dim(1).sqrt();
        let host = |values: &[f64]| vector(values, &free.device(), free.dtype());
        t.factor(VonMisesFisher::new(host(&[1.0, 0.0, 0.0]), 1.2).log_prob(&direction));
        t.observe(&VonMisesFisher::new(&free, 1.6), host(&[0.0, 1.0, 0.0]).unsqueeze::<2>());
        t.record("direction", direction);
    };
    let directions = read(vi::infer(model, &device).unwrap().get::<2>("direction"));
    let found = [0, 1, 2].map(|i| mean(&Vec::from_iter(directions[i..].iter().copied().step_by(3))));
    let length = 2f64.tanh().recip() - 0.5;
    assert_within(&found, &[0.6 * length, 0.8 * length, 0.0], 0.05);
}
