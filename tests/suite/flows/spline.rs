//! The spline: its tables, both of its layouts, and its edges.

use super::*;
use crate::{
    conformance::{Entry, Space},
    table::rows,
};
use burn_prob::{
    Support,
    transform::{Exp, Spline, Transform},
};

/// The CPU reads the first three as columns, and the last as a row.
const COUNTS: [usize; 4] = [2, 5, 8, 130];

/// With a spline in each row of `[n, 1]`.
fn by_row([widths, heights, derivatives]: [&Tensor<2>; 3], bound: &Tensor<2>) -> Spline {
    let [widths, heights, derivatives] =
        [widths, heights, derivatives].map(|x| x.clone().unsqueeze_dim::<3>(1));
    Spline::new(widths, heights, derivatives, bound)
}

/// Both ends too.
fn knots(sizes: &[f64], bound: f64) -> Vec<f64> {
    let (total, spare) = (sizes.iter().map(|size| size.exp()).sum::<f64>(), 1.0 - 1e-3 * sizes.len() as f64);
    let below = |k: usize| sizes[..k].iter().map(|size| 1e-3 + spare * size.exp() / total).sum::<f64>();
    (0..=sizes.len()).map(|k| bound * (2.0 * below(k) - 1.0)).collect()
}

trait Knotted {
    fn knotted(self) -> Self;
}

impl<P> Knotted for Entry<P, 2> {
    fn knotted(mut self) -> Self {
        self.subject.kinks = |set| knots(&set[4..8], set[11]);
        self
    }
}

conform! {
    normal "SplineNormal" |w: 4, h: 4, d: 3, b| Normal::new(0.0, 1.0).expand([1, 1]).transformed(by_row([w, h, d], b)),
        [rsample cdf knotted], Space::Line,
        sets: [[0.25, -0.5, 0.5, 0, -0.25, 0.25, 0.5, -0.5, 0.5, -0.25, 0.25, 2], [1, -1, 0.5, 2, -1, 1, 2, 0.25, -1, 3, 0.5, 3]],
        extremes: [[3, 0, -3, 0, -3, 0, 3, 0, 20, -3, 1, 1], [1, 2, 3, 4, 4, 3, 2, 1, 1, 1, 1, 1e-6]],
        tables: [log_prob [2, 3], log_cdf [2, 2]];
}

fn either_way<const D: usize>(spline: &Spline, input: Tensor<D>, forward: bool) -> [Tensor<D>; 2] {
    if forward { spline.forward_and_log_det(input) } else { spline.inverse_and_log_det(input) }.into()
}

mod matches_its_references {
    use super::*;

    fn result(columns: [&Tensor<1>; 13], forward: bool, which: usize) -> Tensor<1> {
        let [a, b, c, d, e, f, g, h, i, j, k, bound, value] = columns;
        let spline = Spline::new(rows([a, b, c, d]), rows([e, f, g, h]), rows([i, j, k]), bound);
        either_way(&spline, value.clone(), forward)[which].clone()
    }

    tables! {
        forward "Spline.forward" [2, 6], |a, b, c, d, e, f, g, h, i, j, k, l, x| result([a, b, c, d, e, f, g, h, i, j, k, l, x], true, 0);
        forward_log_det "Spline.forward_log_det" [4, 11], |a, b, c, d, e, f, g, h, i, j, k, l, x| result([a, b, c, d, e, f, g, h, i, j, k, l, x], true, 1);
        inverse "Spline.inverse" [2, 4], |a, b, c, d, e, f, g, h, i, j, k, l, y| result([a, b, c, d, e, f, g, h, i, j, k, l, y], false, 0);
        inverse_log_det "Spline.inverse_log_det" [5, 6], |a, b, c, d, e, f, g, h, i, j, k, l, y| result([a, b, c, d, e, f, g, h, i, j, k, l, y], false, 1);
    }
}

/// Widths, heights and derivatives for this many splines.
fn parameters(splines: usize, count: usize, scale: f64) -> [Tensor<2>; 3] {
    [(1, count), (2, count), (3, count - 1)].map(|(seed, length)| noise(seed, scale, [splines, length]))
}

fn moved<const D: usize>(tensor: &Tensor<D>, device: &Device, dtype: DType) -> Tensor<D> {
    shaped(&read(tensor.clone()), tensor.dims(), device, dtype)
}

fn counts(device: &Device) -> &'static [usize] {
    if is_brief(device) { &COUNTS[2..3] } else { &COUNTS }
}

/// A sum of both results, with its gradients in the widths, the heights, the derivatives, the bound and the value.
fn both_with_gradients(arguments: &[Tensor<2>], forward: bool) -> Vec<Vec<f64>> {
    with_gradients(arguments, |arguments| both(arguments, forward))
}

fn both(arguments: &[Tensor<2>], forward: bool) -> Tensor<2> {
    let [widths, heights, derivatives, bound, input] = arguments else {
        unreachable!("these are the arguments")
    };
    let [value, log_det] = either_way(&by_row([widths, heights, derivatives], bound), input.clone(), forward);
    value * 0.75 - log_det
}

fn zeros_are_exactly_the_identity(device: &Device) {
    for &count in counts(device) {
        let [sizes, derivatives] = [count, count - 1].map(|length| Tensor::<1>::zeros([length], device));
        let spline = Spline::new(&sizes, &sizes, derivatives, 3.0);
        let x = single(&[-INF, -3.0, -2.9, -1e-30, 0.0, 0.1, 1.7, 3.0, 1e30, INF], device);
        for forward in [true, false] {
            let [y, log_det] = either_way(&spline, x.clone(), forward);
            assert_same(&read(y), &read(x.clone()));
            assert_same(&read(log_det), &[0.0; 10]);
        }
    }
}

fn it_passes_through_its_knots(device: &Device) {
    for &count in counts(device) {
        let given = parameters(1, count, 0.5).map(|x| moved(&x.squeeze_dim::<1>(0), device, DType::F32));
        let spline = Spline::new(&given[0], &given[1], &given[2], 2.0);
        let [widths, heights, derivatives] = given.map(read);
        let (xs, ys) = (knots(&widths, 2.0), knots(&heights, 2.0));
        let inner = derivatives.iter().map(|d| (1e-3 + (0.999f64.exp_m1() * d.exp()).ln_1p()).ln());
        let ln_slopes = Vec::from_iter([0.0].into_iter().chain(inner).chain([0.0]));
        let (y, log_det) = spline.forward_and_log_det(single(&xs, device));
        assert_within(&read(y), &ys, 2e-6);
        assert_within(&read(log_det), &ln_slopes, 2e-4);
        let (x, log_det) = spline.inverse_and_log_det(single(&ys, device));
        assert_within(&read(x), &xs, 4e-6);
        assert_within(&read(-log_det), &ln_slopes, 2e-4);
    }
}

/// With parameters of its own for each value, and with shared ones.
fn it_agrees_with_double_precision(device: &Device) {
    for (&count, splines) in counts(device).iter().flat_map(|count| [(count, 6), (count, 1)]) {
        let [widths, heights, derivatives] = parameters(splines, count, 0.3);
        let exact = [widths, heights, derivatives, noise(4, 0.1, [splines, 1]) + 2.0, noise(5, 1.5, [6, 3])];
        for forward in [true, false] {
            let found = both_with_gradients(&exact.each_ref().map(|x| moved(x, device, DType::F32)), forward);
            for (found, expected) in found.iter().zip(both_with_gradients(&exact, forward)) {
                assert_within(found, &expected, 1e-4 * greatest(&expected));
            }
        }
    }
}

fn extreme_parameters_give_no_nan(device: &Device) {
    for (&count, scale) in
        counts(device).iter().flat_map(|count| [30.0, 1e8, 3e37].map(|scale| (count, scale)))
    {
        let [widths, heights, derivatives] = parameters(20, count, scale);
        // Where the knots are, if one bin takes all that it can.
        let crowded = (0..=count).flat_map(|k| [-1.0, 1.0].map(|side| side * (1.0 - 2e-3 * k as f64)));
        let mut values =
            Vec::from_iter(crowded.chain([-1.5, -0.999_999_9, -1e-30, 0.0, 0.3, 0.999_999_9, 3e38]));
        values.sort_by(f64::total_cmp);
        let values = shaped(&values, [1, values.len()], device, DType::F32);
        let arguments = [widths, heights, derivatives, noise(0, 1.0, [1, 1]).ones_like(), values];
        let arguments @ [widths, heights, derivatives, bound, values] =
            &arguments.map(|x| moved(&x, device, DType::F32));
        for forward in [true, false] {
            let parts = both_with_gradients(arguments, forward);
            assert!(parts.concat().iter().all(|x| x.is_finite()), "{count} bins at {scale}: {parts:?}");
            let [results, _] =
                either_way(&by_row([widths, heights, derivatives], bound), values.clone(), forward);
            for row in read(results).chunks(values.dims()[1]) {
                assert!(row.windows(2).all(|pair| pair[1] > pair[0] - 3e-7), "it falls: {row:?}");
            }
        }
    }
}

fn half_precision_is_rounded_once(device: &Device) {
    for dtype in half_precisions(device) {
        let [widths, heights, derivatives] = parameters(6, 8, 1.0).map(|x| moved(&x, device, dtype));
        let input = moved(&noise(4, 2.0, [6]), device, dtype);
        let [narrow, wide] = [dtype, DType::F32].map(|dtype| {
            let [widths, heights, derivatives] =
                [&widths, &heights, &derivatives].map(|x| x.clone().cast(dtype));
            either_way(&Spline::new(widths, heights, derivatives, 3.0), input.clone().cast(dtype), false)
        });
        for (narrow, wide) in narrow.into_iter().zip(wide) {
            assert_eq!(narrow.dtype(), dtype);
            assert_same(&read(narrow), &read(wide.cast(dtype)));
        }
    }
}

on_devices!(
    zeros_are_exactly_the_identity,
    it_passes_through_its_knots,
    it_agrees_with_double_precision,
    extreme_parameters_give_no_nan,
    half_precision_is_rounded_once,
);

#[test]
fn the_inverse_undoes_it() {
    for count in COUNTS {
        let [widths, heights, derivatives] = parameters(50, count, 2.0);
        let (spline, x) = (Spline::new(widths, heights, derivatives, 3.0), noise(4, 2.0, [4, 1, 50]));
        let (y, there) = spline.forward_and_log_det(x.clone());
        let (again, back) = spline.inverse_and_log_det(y);
        assert_within(&read(again), &read(x), 1e-10);
        assert_within(&read(back), &read(-there), 1e-9);
    }
}

#[test]
fn gradients_match_differences() {
    for (count, forward) in [(2, true), (5, false), (8, true), (130, false)] {
        let [widths, heights, derivatives] = parameters(1, count, 1.0);
        let arguments = [widths, heights, derivatives, noise(4, 0.1, [1, 1]) + 2.0, noise(5, 1.5, [2, 4])];
        for (i, found) in both_with_gradients(&arguments, forward)[1..].iter().enumerate() {
            let expected = differences(&arguments[i], |moved| {
                let mut arguments = arguments.clone();
                arguments[i] = moved;
                read(both(&arguments, forward).sum())
            });
            assert_within(found, &expected.concat(), 1e-7 * greatest(found).max(1.0));
        }
    }
}

#[test]
fn a_nan_stays_in_its_element_and_padding_adds_nothing() {
    let device = Device::flex();
    for count in [5, 130] {
        let [widths, heights, derivatives] = parameters(3, count, 1.0);
        let spoiled = derivatives.clone().slice_fill(s![1..2, 0..1], INF);
        let values = shaped(&[NAN, 9.0, 0.5], [3, 1], &device, DType::F64);
        let spline = by_row([&widths, &heights, &spoiled], &values.ones_like());
        for result in either_way(&spline, values.clone(), true) {
            assert_eq!(Vec::from_iter(read(result).iter().map(|x| x.is_nan())), [true, true, false]);
        }
        assert!(
            spline
                .validate()
                .unwrap_err()
                .to_string()
                .contains("`derivatives` must be finite, found inf at [1, 0, 0]")
        );

        let parts = with_gradients(&[widths, heights, spoiled], |given| {
            let spline = by_row([&given[0], &given[1], &given[2]], &values.ones_like());
            let p = Normal::new(0.0, 1.0).expand([1, 1]).transformed(spline);
            Masked::new(p, values.clone().lower_elem(1.0)).log_prob(&values)
        });
        for part in parts {
            let (left_out, kept) = part.split_at(2 * part.len() / 3);
            assert!(left_out.iter().all(|x| *x == 0.0) && kept.iter().all(|x| x.is_finite()), "{part:?}");
            assert!(greatest(kept) > 0.0);
        }
    }
}

#[test]
fn it_carries_supports_and_masses() {
    let [widths, heights, derivatives] = parameters(1, 5, 1.0).map(|x| x.squeeze_dim::<1>(0));
    let spline = Spline::new(widths, heights, derivatives, 3.0);
    let at = |x: &[f64]| spline.forward(vector(x, &Device::flex(), DType::F64));
    assert!(matches!(spline.then(Exp).image(Support::<1>::Real), Support::Positive));

    let bounded = Uniform::new(-1.0, 4.0).transformed(spline.clone());
    let Support::Interval(low, high) = bounded.support() else { panic!("it is an interval") };
    assert_same(&read(low.into_tensor(&Device::flex())), &read(at(&[-1.0])));
    assert_same(&read(high.into_tensor(&Device::flex())), &[4.0]);
    assert_within(&read(bounded.cdf(at(&[-2.0, -1.0, 0.5, 5.0]))), &[0.0, 0.0, 0.3, 1.0], 1e-14);
    assert_same(&read(bounded.log_prob(at(&[-1.01]))), &[-INF]);

    let crowded = Gamma::new(0.01, 1.0).transformed(spline.clone());
    assert!(read(crowded.log_prob(crowded.sample_with(Key::new(0), [200]))).iter().all(|x| x.is_finite()));

    let masses = Poisson::new(2.0).transformed(spline.clone()).prob(at(&[0.0, 1.0, 1.5, 4.0]));
    assert_close(&read(masses), &[1.0, 2.0, 0.0, 2.0 / 3.0].map(|x| x * f64::exp(-2.0)), 1e-14);
}

#[test]
fn wrong_shapes_are_refused() {
    let [widths, heights, derivatives] = parameters(3, 5, 1.0);
    assert_panics("K, K and K − 1, found [5, 5, 5]", || Spline::new(&widths, &heights, &widths, 1.0));
    assert_panics("`bound` must be positive", || Spline::new(&widths, &heights, &derivatives, 0.0));
    let [many, _, inner] = parameters(1, 1000, 1.0);
    assert_panics("from 2 to 999 bins, found 1000", || Spline::new(&many, &many, &inner, 1.0));
    let spline = Spline::new(widths, heights, derivatives, 1.0);
    assert_panics("does not broadcast", || spline.forward(noise(0, 1.0, [3, 5])));
    assert_panics("for a spline in each row", || spline.forward(noise(0, 1.0, [3, 1])));
    assert_panics("has dtype", || spline.forward(noise(0, 1.0, [3]).cast(DType::F32)));
}
