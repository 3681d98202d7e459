//! Each bijection against its own Jacobian, and at its edges.

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::{
    CumulativeDistribution, Dirichlet, Gamma, Key, LKJ, LKJCholesky, Normal, Poisson, Support, Wishart,
    prelude::Distribution, transform::*,
};
use std::f64::consts::LN_2;

/// One event of up to two axes, behind a batch axis.
type Batch = Tensor<3>;

fn double<const D: usize>(values: &[f64], shape: [usize; D]) -> Tensor<D> {
    shaped(values, shape, &Device::flex(), DType::F64)
}

fn log_abs_det(mut rows: Vec<Vec<f64>>) -> f64 {
    let mut total = 0.0;
    for step in 0..rows.len() {
        let best = (step..rows.len()).max_by(|a, b| rows[*a][step].abs().total_cmp(&rows[*b][step].abs()));
        rows.swap(step, best.expect("a row is left"));
        let pivot = rows[step].clone();
        total += pivot[step].abs().ln();
        for row in &mut rows[step + 1..] {
            let factor = row[step] / pivot[step];
            row.iter_mut().zip(&pivot).for_each(|(entry, above)| *entry -= factor * above);
        }
    }
    total
}

#[track_caller]
fn assert_near(what: &str, found: &[f64], expected: &[f64], tolerance: f64) {
    let near = |(a, b): (&f64, &f64)| b.is_finite() && (a - b).abs() <= tolerance * b.abs().max(1.0);
    let all = found.len() == expected.len() && found.iter().zip(expected).all(near);
    assert!(all, "{what}: found {found:?}, expected {expected:?}");
}

/// A transform with its type erased, so that the checks are compiled once.
struct Subject {
    name: String,
    forward: Box<dyn Fn(Batch) -> (Batch, Batch)>,
    inverse: Box<dyn Fn(Batch) -> (Batch, Batch)>,
    x: Vec<f64>,
    dims: [usize; 3],
    /// The entries of y that determine the others. Empty means all.
    free: &'static [usize],
}

impl Subject {
    fn new<T: Transform + 'static>(
        transform: T,
        [rows, columns]: [usize; 2],
        free: &'static [usize],
    ) -> Self {
        let x = Vec::from_iter([0.7, 1.3, -0.4, 0.0, -2.1, 0.2].into_iter().cycle().take(rows * columns));
        let (name, dims, again) = (format!("{transform:?}"), [1, rows, columns], transform.clone());
        let (y, log_det) = transform.forward_and_log_det(double(&x, dims));
        assert_eq!(
            (y.dims(), dims),
            (transform.forward_dims(dims), transform.inverse_dims(y.dims())),
            "{name}"
        );
        assert!(log_det.dims()[3 - transform.event_rank()..].iter().all(|size| *size == 1), "{name}");
        assert_same(&read(transform.forward(double(&x, dims))), &read(y.clone()));
        assert_near(&name, &read(transform.inverse(y)), &x, 1e-11);
        let forward = Box::new(move |x| transform.forward_and_log_det(x));
        Self { name, forward, inverse: Box::new(move |y| again.inverse_and_log_det(y)), x, dims, free }
    }

    /// The Jacobian of `f`, a row for each output, from one batch with an entry for each.
    fn jacobian(&self, outputs: usize, f: impl Fn(Batch) -> Batch) -> Vec<Vec<f64>> {
        let x = double(&self.x.repeat(outputs), [outputs, self.dims[1], self.dims[2]]);
        let picks = Vec::from_iter((0..outputs * outputs).map(|i| f64::from(i / outputs == i % outputs)));
        let results = with_gradients(&[x], |x| {
            // A constant log-determinant has no gradient of its own.
            let y = f(x[0].clone()) + (x[0].clone() * 0.0).sum_dim(2).sum_dim(1);
            y.clone() * double(&picks, y.dims())
        });
        results[1].chunks(self.x.len()).map(Vec::from).collect()
    }

    fn check(&self) {
        let (name, count) = (&self.name, self.x.len());
        let total = |log_det: Batch| log_det.sum_dim(2).sum_dim(1);
        let (y, log_det) = (self.forward)(double(&self.x, self.dims));
        let mut rows = self.jacobian(y.shape().num_elements(), |x| (self.forward)(x).0);
        if !self.free.is_empty() {
            rows = self.free.iter().map(|entry| rows[*entry].clone()).collect();
        }
        let expected = log_abs_det(rows);
        assert_near(name, &read(total(log_det)), &[expected], 1e-12);
        assert_near(name, &read(total((self.inverse)(y).1)), &[-expected], 1e-11);

        let round_trip = self.jacobian(count, |x| (self.inverse)((self.forward)(x).0).0).concat();
        let identity = Vec::from_iter((0..count * count).map(|i| f64::from(i / count == i % count)));
        assert_near(name, &round_trip, &identity, 1e-10);

        let difference = |i: usize| {
            let [above, below] = [1e-5, -1e-5].map(|step| {
                let mut x = self.x.clone();
                x[i] += step;
                read(total((self.forward)(double(&x, self.dims)).1))[0]
            });
            (above - below) / 2e-5
        };
        let expected = Vec::from_iter((0..count).map(difference));
        assert_near(name, &self.jacobian(1, |x| total((self.forward)(x).1))[0], &expected, 1e-8);
        assert_near(
            name,
            &self.jacobian(1, |x| -total((self.inverse)((self.forward)(x).0).1))[0],
            &expected,
            1e-8,
        );

        let (y, _) = (self.forward)(double(&[], [0, self.dims[1], self.dims[2]]));
        assert_eq!((self.inverse)(y).0.dims(), [0, self.dims[1], self.dims[2]], "{name}");
    }

    /// The values, log-determinants and gradients of a round trip.
    fn round_trip(&self, x: Batch) -> Vec<f64> {
        let mut parts = Vec::new();
        let results = with_gradients(&[x], |x| {
            let (y, forward) = (self.forward)(x[0].clone());
            let (x, inverse) = (self.inverse)(y.clone());
            assert!([&y, &forward, &x, &inverse].iter().all(|part| part.dtype() == x.dtype()));
            parts.extend([y, forward.clone(), inverse.clone()].into_iter().flat_map(read));
            x + (forward * 2.0 + inverse).sum().reshape([1, 1, 1])
        });
        [parts, results.concat()].concat()
    }
}

fn interval() -> Bijection {
    let [low, high] = [[-1.0, 2.0, -INF, -INF], [3.0, INF, 0.5, INF]].map(|ends| double(&ends, [4]).into());
    biject_to(Support::<1>::Interval(low, high)).expect("an interval is continuous")
}

/// Those with no tensors of their own, whose domain is all of the line.
fn unconstrained() -> Vec<Subject> {
    vec![
        Subject::new(Exp, [1, 6], &[]),
        Subject::new(Softplus, [1, 6], &[]),
        Subject::new(Sigmoid, [1, 6], &[]),
        Subject::new(Tanh, [1, 6], &[]),
        Subject::new(Exp.then(Power::new(-0.5)), [1, 6], &[]),
        Subject::new(biject_to(Support::<1>::Interval((-1).into(), 2.5.into())).unwrap(), [1, 6], &[]),
        Subject::new(StickBreaking, [1, 5], &[0, 1, 2, 3, 4]),
        Subject::new(LowerCholesky, [1, 6], &[0, 3, 4, 6, 7, 8]),
        Subject::new(CorrCholesky, [1, 6], &[4, 8, 9, 12, 13, 14]),
        Subject::new(Correlation, [1, 6], &[4, 8, 9, 12, 13, 14]),
    ]
}

#[test]
fn log_determinants_match_jacobians() {
    let affine = || Affine::new(double(&[1.0, -2.0, 0.5], [3]), -0.5);
    let others = [
        Subject::new(affine(), [2, 3], &[]),
        Subject::new(interval(), [2, 4], &[]),
        Subject::new(biject_to(Support::<1>::Real).unwrap(), [1, 2], &[]),
        Subject::new(CumulativeDistribution::new(Normal::new(0.5, 2.0)), [1, 6], &[]),
        Subject::new(PositiveDefinite, [1, 6], &[0, 3, 4, 6, 7, 8]),
        Subject::new(Ordered, [2, 3], &[]),
        Subject::new(PositiveOrdered, [1, 6], &[]),
        Subject::new(Independent::new(Softplus, 2), [2, 3], &[]),
        Subject::new(Compose::new((Sigmoid, Exp.inv(), affine(), Reshape::new([2, 3], [6]))), [2, 3], &[]),
        Subject::new(Tanh.then(StickBreaking), [1, 2], &[0, 1]),
        Subject::new(Stack::new((Exp, Tanh), -2), [2, 3], &[]),
        Subject::new(Cat::new((Exp, StickBreaking, Tanh), -1, [2, 2, 1]), [1, 5], &[0, 1, 2, 3, 5]),
        Subject::new(Cat::new([StickBreaking; 2], -2, [1, 1]), [2, 2], &[0, 1, 3, 4]),
    ];
    unconstrained().iter().chain(&others).for_each(Subject::check);
}

#[test]
fn nothing_is_nan_however_far_out() {
    for subject in unconstrained() {
        for (dtype, reach) in [(DType::F16, 12.0), (DType::F32, 45.0), (DType::F32, 1e4), (DType::F64, 1e4)] {
            for sign in [-1.0, 1.0] {
                let x = Vec::from_iter(subject.x.iter().map(|x| x * reach * sign));
                let x = shaped(&x, subject.dims, &Device::flex(), dtype);
                let (y, forward) = (subject.forward)(x.clone());
                let (back, inverse) = (subject.inverse)(y.clone());
                let values = [y, forward, back, inverse].map(read);
                let what = format!("{} at {} in {dtype:?}", subject.name, reach * sign);
                assert!(values.concat().iter().all(|x| x.is_finite()), "{what}: {values:?}");
                let all = subject.round_trip(x);
                assert!(dtype == DType::F16 || !all.iter().any(|x| x.is_nan()), "{what}: {all:?}");
            }
        }
    }
}

on_devices!(single_precision_agrees_with_double);

fn single_precision_agrees_with_double(device: &Device) {
    for subject in unconstrained() {
        let found = subject.round_trip(shaped(&subject.x, subject.dims, device, DType::F32));
        assert_near(&subject.name, &found, &subject.round_trip(double(&subject.x, subject.dims)), 2e-5);
    }
}

on_devices!(ordered_entries_never_tie);

fn ordered_entries_never_tie(device: &Device) {
    for dtype in [main_precisions(device), half_precisions(device)].concat() {
        for first in [2000.0, -2000.0, 0.0] {
            let gaps = (0..100).map(|i| if i % 7 == 0 { 0.3 } else { -800.0 });
            let x = vector(&Vec::from_iter([first].into_iter().chain(gaps)), device, dtype);
            let y = read(Ordered.forward(x.clone()));
            assert!(y[0] == first && y.is_sorted_by(|a, b| a < b), "{dtype:?}: {y:?}");
            let exact = first + 15.0 * rounded(0.3, dtype).exp();
            // Each of the 85 ties is widened by 3 ε.
            assert_close(&y[100..], &[exact], (1.0 + 3.0 * epsilon(dtype)).powi(100) - 1.0);
            let y = read(PositiveOrdered.forward(x.clamp_max(1.0)));
            assert!(y[0] > 0.0 && y.is_sorted_by(|a, b| a < b), "{dtype:?}: {y:?}");
        }
    }
}

/// Each case is an input, then the value and the log-determinant.
#[track_caller]
fn check_points(transform: impl Transform, cases: &[[f64; 3]]) {
    for dtype in [DType::F32, DType::F64] {
        let [input, value, log_det] = &columns(cases, 3, &Device::flex(), dtype)[..] else { unreachable!() };
        let found = transform.forward_and_log_det(input.clone());
        assert_close(&read(found.0), &read(value.clone()), 4.0 * epsilon(dtype));
        assert_close(&read(found.1), &read(log_det.clone()), 4.0 * epsilon(dtype));
    }
}

#[test]
fn tails_keep_their_digits() {
    let (tiny, small, ln) = (2f64.powi(-60), (-60f64).exp(), -60.0 * LN_2);
    check_points(Tanh, &[[tiny, tiny, -tiny * tiny], [-300.0, -1.0, 2.0 * LN_2 - 600.0], [INF, 1.0, -INF]]);
    let near = 2f64.powi(-24);
    let (x, log_det) = (0.5 * ((2.0 - near) / near).ln(), -(near * (2.0 - near)).ln());
    check_points(Tanh.inv(), &[[tiny, tiny, tiny * tiny], [1.0 - near, x, log_det], [-1.0, -INF, INF]]);
    check_points(Sigmoid, &[[-60.0, small, -60.0], [0.0, 0.5, -2.0 * LN_2], [-INF, 0.0, -INF]]);
    check_points(Sigmoid.inv(), &[[tiny, ln, -ln], [1.0, INF, INF]]);
    check_points(Softplus, &[[-60.0, small, -60.0], [60.0, 60.0, -small]]);
    check_points(Softplus.inv(), &[[tiny, ln, -ln], [60.0, 60.0, small]]);
    check_points(
        Power::new(-2.0),
        &[[tiny, 2f64.powi(120), 181.0 * LN_2], [0.0, INF, INF], [INF, 0.0, -INF]],
    );
    check_points(Power::new(3.0).inv(), &[[tiny, 2f64.powi(-20), 40.0 * LN_2 - 3f64.ln()]]);
    check_points(Power::new(1.0), &[[0.0, 0.0, 0.0]]);
    check_points(
        biject_to(Support::<1>::Interval((-4).into(), 0.into())).unwrap(),
        &[[60.0, -4.0 * small, 2.0 * LN_2 - 60.0]],
    );

    let x = read(StickBreaking.inverse(single(&[1.0, 1e-20, 1e-30], &Device::flex())));
    assert_close(&x, &[2e20f64.ln(), 1e10f64.ln()], 3e-7);
    let x = single(&[60.0, -0.5, 30.0], &Device::flex()).unsqueeze::<2>();
    assert_close(&read(CorrCholesky.inverse(CorrCholesky.forward(x.clone()))), &read(x), 1e-6);
}

#[test]
fn off_the_image_the_log_determinant_is_minus_infinity() {
    fn check(transform: impl Transform, values: &[f64], rows: usize) {
        let y = double(values, [rows, values.len() / rows]);
        let results =
            with_gradients(std::slice::from_ref(&y), |y| transform.inverse_and_log_det(y[0].clone()).1);
        assert!(results[0].iter().all(|x| *x == -INF), "{transform:?}: {results:?}");
        assert!(results[1].iter().all(|x| *x == 0.0), "{transform:?}: {results:?}");
        assert!(read(transform.inverse(y)).iter().all(|x| x.is_nan()), "{transform:?}");
    }
    check(Exp, &[-1.0, -INF], 1);
    check(Softplus, &[-1e-300], 1);
    check(Sigmoid, &[-0.5, 1.5], 1);
    check(Tanh.then(Exp), &[-1.0, 3.0], 1);
    check(Power::new(2.0), &[-4.0], 1);
    check(CumulativeDistribution::new(Normal::new(0.0, 1.0)), &[-0.5, 1.5], 1);
    check(StickBreaking, &[0.5, 0.6, -0.1, 0.3, 0.3, 0.3], 2);
    check(Ordered, &[1.0, 0.5, 2.0, 1.0, 1.0, 2.0], 2);
    check(PositiveOrdered, &[-1.0, 0.5, 2.0, 1.0], 2);
    check(LowerCholesky, &[1.0, 0.5, 0.0, 1.0], 2);
    check(LowerCholesky, &[1.0, 0.0, 0.0, -1.0], 2);
    check(PositiveDefinite, &[1.0, 2.0, 2.0, 1.0], 2);
    check(PositiveDefinite, &[1.0, 0.5, 0.0, 1.0], 2);
    check(CorrCholesky, &[1.0, 0.0, 0.5, 0.5], 2);
    check(CorrCholesky, &[1.0, 0.0, 0.6, -0.8], 2);
    check(Correlation, &[1.0, 1.5, 1.5, 1.0], 2);
    check(Correlation, &[1.0, 0.5, 0.0, 1.0], 2);
    check(Correlation, &[1.0, 0.5, 0.5, 2.0], 2);
}

#[test]
fn gradients_reach_the_parameters() {
    let (x, ln) = (double(&[2.0], [1]), LN_2);
    let parts = |p: f64, f: &dyn Fn(Tensor<1>) -> (Tensor<1>, Tensor<1>)| {
        let p = [double(&[p], [1])];
        [with_gradients(&p, |p| f(p[0].clone()).0)[1][0], with_gradients(&p, |p| f(p[0].clone()).1)[1][0]]
    };
    let found = parts(3.0, &|p| Power::new(p).forward_and_log_det(x.clone()));
    assert_close(&found, &[8.0 * ln, 1.0 / 3.0 + ln], 1e-14);
    let onto = |high: Tensor<1>| biject_to(Support::Interval(1.into(), high.into())).unwrap();
    assert_close(&parts(5.0, &|high| onto(high).forward_and_log_det(x.zeros_like())), &[0.5, 0.25], 1e-14);
    let found = parts(5.0, &|high| onto(high).inverse_and_log_det(x.clone()));
    assert_close(&found, &[-1.0 / 3.0, 0.25 - 1.0 / 3.0], 1e-14);
    let detached = Power::new(tracked(x.clone())).detach().forward(x.clone());
    assert!(!detached.is_tracked());
}

#[test]
fn an_invalid_parameter_spoils_its_own_element() {
    let power = Power::new(double(&[2.0, 0.0], [2]));
    let (y, log_det) = power.forward_and_log_det(double(&[3.0], [1]));
    assert_close(&[read(y), read(log_det)].concat(), &[9.0, NAN, 6f64.ln(), NAN], 1e-15);
    let error = Exp.then(power).validate().unwrap_err();
    assert_eq!(error.to_string(), "Power: `exponent` must be finite and not 0, found 0 at [1]");
}

#[test]
fn a_single_category_or_row_has_nothing_to_choose() {
    let (y, log_det) = StickBreaking.forward_and_log_det(double(&[], [2, 0]));
    assert_same(&[read(y.clone()), read(log_det)].concat(), &[1.0, 1.0, 0.0, 0.0]);
    assert_eq!(StickBreaking.inverse(y).dims(), [2, 0]);
    let (y, log_det) = CorrCholesky.forward_and_log_det(double(&[], [1, 0]));
    assert_same(&[read(y.clone()), read(log_det)].concat(), &[1.0, 0.0]);
    assert_eq!(CorrCholesky.inverse(y).dims(), [1, 0]);
}

#[test]
fn biject_to_gives_values_that_the_prior_can_score() {
    fn check(prior: impl Distribution<1, Kind = Float>, towards_infinity: f64) {
        let x = Normal::new(0.0, 300.0)
            .to_device(&Device::flex())
            .sample_with(Key::new(0), [300, 1])
            .clamp_max(60.0)
            * towards_infinity;
        let results = with_gradients(&[x], |x| {
            let (value, log_det) = biject_to(prior.support()).unwrap().forward_and_log_det(x[0].clone());
            prior.log_prob(value) + log_det
        });
        assert!(results.concat().iter().all(|x| x.is_finite()), "{prior:?}: {results:?}");
    }
    let (gamma, unit) = (Gamma::new(0.5, 1.0), Normal::new(0.0, 1.0));
    check(unit.clone(), 1.0);
    check(gamma.clone(), 1.0);
    check(gamma.shifted(0.1), 1.0);
    check(gamma.scaled(-0.3).shifted(1e4), -1.0);
    check(gamma.scaled(single(&[2.0], &Device::flex())), 1.0);
    check(unit.transformed(Sigmoid).shifted(-1.0), 1.0);
    check(unit.transformed(Tanh).scaled(2.01).shifted(-0.1), 1.0);
}

#[test]
fn biject_to_gives_events_that_the_prior_can_score() {
    fn check(prior: impl Distribution<2, Kind = Float>, scales: [f64; 2]) {
        let (onto, [rows, columns]) = (biject_to(prior.support()).unwrap(), prior.dims());
        for scale in scales {
            let normal = Normal::new(0.0, scale).to_device(&Device::flex());
            let x = normal.sample_with(Key::new(0), onto.inverse_dims([100, rows, columns]));
            let results = with_gradients(&[x], |x| {
                let (value, log_det) = onto.forward_and_log_det(x[0].clone());
                prior.log_prob(value) + log_det
            });
            let finite = results.iter().map(|part| part.iter().all(|x| x.is_finite()));
            assert_eq!(Vec::from_iter(finite), [true; 2], "{prior:?} at {scale}");
        }
    }
    let device = Device::flex();
    check(Dirichlet::new(single(&[0.1; 50], &device).unsqueeze::<2>()), [1.0, 300.0]);
    check(LKJCholesky::<2>::new(6, 0.5).to_device(&device), [1.0, 100.0]);
    check(LKJ::<2>::new(6, 0.5).to_device(&device), [1.0, 100.0]);
    check(Wishart::<2>::from_covariance(5.5, Tensor::<2>::eye(4, &device)), [1.0, 5.0]);
}

#[test]
fn a_nearly_singular_matrix_keeps_its_factor() {
    for (dtype, spread, top) in [(DType::F16, 3.0, 4.0), (DType::F32, 20.0, 30.0), (DType::F64, 100.0, 200.0)]
    {
        let normal = Normal::new(vector(&[0.0], &Device::flex(), dtype), spread);
        let x = normal.sample_with(Key::new(0), [300, 1, 15]).clamp_max(top);
        let onto = biject_to(Support::<3>::PositiveDefinite).unwrap();
        let (back, log_det) = onto.inverse_and_log_det(onto.forward(x));
        assert!([read(back), read(log_det)].concat().iter().all(|x| x.is_finite()), "{dtype:?}");
    }
}

#[test]
fn maps_that_are_not_bijections_still_map() {
    let results = with_gradients(&[double(&[0.0, 3f64.ln(), -INF], [3])], |x| {
        Softmax.forward(x[0].clone()).narrow(0, 0, 1)
    });
    assert_close(&results.concat(), &[0.25, 0.1875, -0.1875, 0.0], 1e-15);
    let y = double(&[0.25, 0.75, 0.0], [3]);
    assert_close(&read(Softmax.forward(Softmax.inverse(y.clone()))), &read(y), 1e-15);
    let x = double(&[-2.0, 3.0], [2]);
    assert_same(&[read(Abs.forward(x.clone())), read(Abs.inverse(x))].concat(), &[2.0, 3.0, NAN, 3.0]);
}

#[test]
fn mistakes_are_named() {
    let (row, square) = (double(&[0.0; 4], [1, 4]), double(&[0.0; 4], [2, 2]));
    assert_panics("Power::new: `exponent` must be finite and not 0, found 0", || Power::new(0.0));
    assert_panics("Affine: `loc` has 2 axes, but the value has 1", || {
        Affine::new(&row, 1.0).forward(double(&[0.0], [1]))
    });
    assert_panics("LowerCholesky: the shape must be [.., 1, k(k + 1)/2], found [2, 2]", || {
        LowerCholesky.forward(square.clone())
    });
    assert_panics("CorrCholesky: the shape must be [.., 1, k(k - 1)/2], found [1, 4]", || {
        CorrCholesky.forward(row.clone())
    });
    assert_panics("CorrCholesky: the shape must be [.., k, k], found [1, 4]", || {
        CorrCholesky.inverse(row.clone())
    });
    assert_panics("Reshape::new: `in_shape` [3] and `out_shape` [2, 2] must have as many", || {
        Reshape::new([3], [2, 2])
    });
    assert_panics("Reshape: the shape must end with [1, 4], found [2, 2]", || {
        Reshape::new([4], [2, 2]).forward(square.clone())
    });
    assert_panics("Cat::new: `dim` must be negative", || Cat::new([Exp], 0, [1]));
    assert_panics("Cat::new: `lengths` must be 2 numbers above 0, found [1]", || Cat::new([Exp; 2], -1, [1]));
    assert_panics("Stack: axis 1 must have size 2, found the shape [1, 4]", || {
        Stack::new([Exp; 2], -1).forward(row.clone())
    });
    assert_panics("Independent: `axes` is 3, but the value's rank is 2", || {
        Independent::new(Exp, 3).forward_and_log_det(row.clone())
    });
    assert_panics("has a point with a mass", || {
        CumulativeDistribution::new(burn_prob::ZeroInflated::from_probs(Normal::new(0.0, 1.0), 0.5))
    });
    assert_panics("`distribution` is discrete", || CumulativeDistribution::new(Poisson::new(1.0)));
    assert_panics("biject_to: `high` must be above `low`, which is 2, found 1", || {
        biject_to(Support::<1>::Interval(2.into(), 1.into()))
    });
    let error = biject_to(Poisson::new(1.0).support()).unwrap_err();
    assert!(error.is_discrete && error.to_string().starts_with("biject_to: Integers(0.0, inf) is discrete"));
    assert!(!biject_to(Exp.image(Support::<1>::Simplex)).unwrap_err().is_discrete);
}
