//! Keys, and draws against their whole distributions.
//!
//! The distribution functions used here are held to mpmath in `families`.

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::{prelude::*, special};

on_devices!(
    the_generator_is_philox,
    a_key_gives_the_same_draws_everywhere,
    derived_keys_are_independent,
    draws_without_a_key_follow_the_seed,
    continuous_draws_follow_their_cdf,
    poisson_draws_follow_their_cdf,
    gamma_draws_move_with_their_quantile,
    pathwise_gradients_are_unbiased,
    extreme_draws_stay_scorable,
    tiny_concentrations_are_scored_before_rounding,
);

const DRAWS: usize = 100_000;

/// Within four standard errors.
#[track_caller]
fn assert_mean(values: &[f64], expected: f64) {
    let (centre, error) = (mean(values), standard_error(values));
    assert!(
        (centre - expected).abs() <= 4.0 * error + 1e-6 * expected.abs(),
        "{centre} ± {error}, not {expected}"
    );
}

/// The Kolmogorov–Smirnov test, at a false-alarm rate of 0.001. `below` and `through` are P(X < x)
/// and P(X ≤ x) at each draw.
#[track_caller]
fn assert_fits(what: &impl std::fmt::Debug, below: Vec<f64>, through: Vec<f64>) {
    let distance = kolmogorov(below, through);
    assert!(distance < 1.95, "{what:?}: √n D = {distance}");
}

fn the_generator_is_philox(device: &Device) {
    // The published first words of Philox4x32-10 for a zero key and counter. The first is odd, which
    // means the upper end, so the exponential draw is −ln of the distance from that end.
    let [coarse, fine] = [0x6627_e8d5_u32, 0xe169_c58d].map(|word| f64::from(word >> 1));
    let expected = -((coarse + (fine + 0.5) / 2f64.powi(31)) / 2f64.powi(32)).ln();
    for dtype in precisions(device) {
        let draw = Exponential::new(vector(&[1.0], device, dtype)).sample_with(Key::new(0), [1]);
        assert_close(&read(draw), &[expected], 2.0 * epsilon(dtype));
    }
}

fn a_key_gives_the_same_draws_everywhere(device: &Device) {
    let draws = |key: &Key, device: &Device, dtype| {
        let parameter = vector(&[0.3, 4.0, 50.0], device, dtype);
        let shape = [4000, 3];
        let normal = Normal::new(30.0, 1.0).expand([3]).to_device(device).sample_with(key.clone(), shape);
        [
            Gamma::new(&parameter, 1.0).sample_with(key.clone(), shape),
            Poisson::new(&parameter).sample_with(key.clone(), shape),
            normal,
        ]
        .map(read)
        .concat()
    };
    let seeded_key = || {
        device.seed(1);
        Key::random(device)
    };
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    for key in [Key::new(u64::MAX - 5), with_seed_lock(seeded_key).fold_in(3)] {
        let reference = one_thread.install(|| draws(&key, &Device::flex(), DType::F64));
        assert_same(&draws(&key, &Device::flex(), DType::F64), &reference);
        let found = draws(&key, device, DType::F32);
        // A rejection step may fall the other way at a tie.
        let different = found.iter().zip(&reference).filter(|(a, b)| !is_close(**a, **b, 2e-5)).count();
        assert!(different <= 3, "{different} draws differ");
    }
}

fn derived_keys_are_independent(device: &Device) {
    let normal = Normal::new(0.0, 1.0).to_device(device);
    let [left, right] = Key::new(1).split();
    let keys = [
        Key::new(1),
        Key::new(2),
        Key::new(1 << 32),
        Key::new(1).fold_in(0),
        left.fold_in(1 << 32),
        left,
        right,
    ];
    let draws = keys.map(|key| read(normal.sample_with(key, [20_000])));
    for (i, first) in draws.iter().enumerate() {
        for second in draws[..i].iter().map(Vec::as_slice).chain([&first[1..]]) {
            assert_mean(&Vec::from_iter(first.iter().zip(second).map(|(a, b)| a * b)), 0.0);
        }
    }
}

fn continuous_draws_follow_their_cdf(device: &Device) {
    fn check<P: Cdf<1, Kind = Float>>(seed: u64, family: P) {
        let p = read(family.cdf(family.sample_with(Key::new(seed), [DRAWS])));
        assert_fits(&(seed, &family), p.clone(), p);
    }
    for (seed, dtype) in (0..).step_by(100).zip(precisions(device)) {
        let number = |x| vector(&[x], device, dtype);
        check(seed, Normal::new(number(-3.0), 0.5));
        check(seed + 1, LogNormal::new(number(1.0), 2.0));
        check(seed + 2, Exponential::new(number(1e-3)));
        for (seed, a) in (seed + 3..).zip([0.1, 0.5, 0.9999, 1.0, 2.5, 30.0, 3000.0, 1e8]) {
            check(seed, Gamma::new(number(a), 3.0));
        }
    }
}

fn poisson_draws_follow_their_cdf(device: &Device) {
    for (seed, dtype) in (0..).step_by(100).zip(precisions(device)) {
        for (seed, rate) in (seed..).zip([0.0, 1e-3, 0.7, 4.0, 9.99, 10.0, 35.5, 1e4, 1e7]) {
            let poisson = Poisson::new(vector(&[rate], device, dtype));
            let draws = poisson.sample_with(Key::new(seed), [DRAWS]);
            assert_fits(&rate, read(poisson.cdf(draws.clone() - 1.0)), read(poisson.cdf(&draws)));
            assert!(read(poisson.log_prob(&draws)).iter().all(|x| x.is_finite()));
            assert_mean(&Vec::from_iter(read(draws).iter().map(|k| (k - rate).powi(2))), rate);
        }
    }
}

fn gamma_draws_move_with_their_quantile(device: &Device) {
    let shapes = [0.2, 0.9, 1.0, 3.0, 7.5, 8.0, 40.0, 1e6].repeat(50);
    let inputs = [single(&shapes, device), single(&[2.0; 400], device)];
    let results = with_gradients(&inputs, |x| Gamma::new(&x[0], &x[1]).rsample_with(Key::new(4), [400]));
    let draws = single(&results[0], device);
    assert_close(&results[1], &read(special::random_gamma_grad(&inputs[0], draws.clone() * 2.0) / 2.0), 3e-6);
    assert_close(&results[2], &read(draws / -2.0), 2e-7);
    assert_close(&results[0], &read(Gamma::new(&inputs[0], &inputs[1]).sample_with(Key::new(4), [400])), 0.0);
}

fn pathwise_gradients_are_unbiased(device: &Device) {
    /// The mean of the draws' gradients is the mean's, and that of their scores is minus the entropy's.
    fn check<P>(device: &Device, parameters: [f64; 2], family: impl Fn(&[Tensor<1>]) -> P)
    where
        P: Reparameterized<1> + Moments<1> + Entropy<1>,
    {
        let [many, one] = [DRAWS, 1].map(|count| parameters.map(|x| single(&vec![x; count], device)));
        let draw = |x: &[Tensor<1>]| family(x).rsample_and_log_prob_with(Key::new(9), [DRAWS]);
        let pairs = [
            (with_gradients(&many, |x| draw(x).0.value()), with_gradients(&one, |x| family(x).mean())),
            (with_gradients(&many, |x| draw(x).1), with_gradients(&one, |x| -family(x).entropy())),
        ];
        for (estimates, exact) in pairs {
            estimates.iter().zip(exact).for_each(|(estimates, exact)| assert_mean(estimates, exact[0]));
        }
    }
    check(device, [1.0, 2.0], |x| Normal::new(&x[0], &x[1]));
    check(device, [1.0, 0.5], |x| LogNormal::new(&x[0], &x[1]));
    check(device, [1.0, 2.0], |x| Exponential::new(x[0].clone() + x[1].clone()));
    for a in [1e-3, 0.3, 2.0, 1e4] {
        check(device, [a, 2.0], |x| Gamma::new(&x[0], &x[1]));
    }
}

fn extreme_draws_stay_scorable(device: &Device) {
    fn check<P: Reparameterized<1>>(
        inputs: [Tensor<1>; 2],
        finite_gradients: bool,
        family: impl Fn(&[Tensor<1>]) -> P,
    ) {
        let results =
            with_gradients(&inputs, |x| family(x).log_prob(family(x).rsample_with(Key::new(2), [5000])));
        assert!(results[0].iter().all(|x| x.is_finite()), "{:?}", family(&inputs));
        assert!(!finite_gradients || results.concat().iter().all(|x| x.is_finite()), "{:?}", family(&inputs));
    }
    for dtype in [precisions(device), half_precisions(device)].concat() {
        let numbers = |parameters: [f64; 2]| parameters.map(|x| vector(&[x; 5000], device, dtype));
        check(numbers([0.01, 1.0]), true, |x| Gamma::new(&x[0], &x[1]));
        check(numbers([0.001, 1000.0]), dtype != DType::F16, |x| Gamma::new(&x[0], &x[1]));
        let score = |x: &[Tensor<1>]| {
            Gamma::new(1000, 1).log_prob(Gamma::new(&x[0], &x[1]).rsample_with(Key::new(2), [5000]))
        };
        assert!(
            dtype == DType::F16
                || with_gradients(&numbers([0.01, 1.0]), score).concat().iter().all(|x| x.is_finite())
        );
        let counts = Poisson::from_log_rate(vector(&[800.0], device, dtype)).sample_with(Key::new(2), [1]);
        assert_same(&read(counts), &[dtype.finfo().expect("a float type").max]);
        let reach = dtype.finfo().expect("a float type").max.ln();
        check(numbers([-reach, reach / 5.0]), true, |x| LogNormal::new(&x[0], &x[1]));
        // Beside overflow, a draw's true derivative overflows too.
        check(numbers([reach, reach / 5.0]), false, |x| LogNormal::new(&x[0], &x[1]));
    }
}

fn tiny_concentrations_are_scored_before_rounding(device: &Device) {
    // Nearly every draw underflows, and a ln x is then the logarithm of a uniform number.
    let a = 1e-6;
    let (draws, log_prob) =
        Gamma::new(single(&[a], device), 1.0).rsample_and_log_prob_with(Key::new(3), [DRAWS]);
    assert!(read(draws.value()).iter().all(|x| *x > 0.0));
    let p = Vec::from_iter(
        read(log_prob).iter().map(|log_prob| ((log_prob - a.ln()) * a / (a - 1.0)).exp().min(1.0)),
    );
    assert_fits(&a, p.clone(), p);
}

fn draws_without_a_key_follow_the_seed(device: &Device) {
    let normal = Normal::new(0.0, 1.0).to_device(device);
    let run = |seed| {
        device.seed(seed);
        [(); 2].map(|()| read(normal.sample_shaped([4])))
    };
    let [first, again, other] = with_seed_lock(|| [5, 5, 6].map(run));
    assert_eq!(first, again);
    assert!(first != other && first[0] != first[1]);
}
