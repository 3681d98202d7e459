//! Sums of exponentials, and the trigonometry under them: edges, long rows and properties.
//!
//! Most tests keep to rows of three in `f32`, so that they share their kernels.

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::{
    formula::{self, Operand, jvp},
    special::*,
};
use proptest::prelude::*;
use std::f64::consts::{E, FRAC_PI_2, FRAC_PI_4, LN_2, PI};

on_devices!(
    sums_and_means_at_their_edges,
    weights_at_their_edges,
    nearly_equal_terms_cancel_accurately,
    any_axes_agree_with_burn,
    log_softmax_at_its_edges,
    softmax_at_its_edges,
    running_totals_at_their_edges,
    running_totals_agree_with_their_prefixes,
    long_rows_keep_their_digits,
    empty_axes,
    half_precision_is_rounded_once,
    complex_sums_at_their_edges,
    trigonometry_at_its_edges,
    any_bits_leave_other_rows_alone,
);

fn weighted(weights: &Tensor<2>) -> LogSumExpOptions<2> {
    LogSumExpOptions::new().with_dims([-1]).with_weights(weights)
}

/// The value, and the gradient that `upstream` gives.
fn pulled_back<const D: usize>(
    x: &Tensor<D>,
    upstream: &Tensor<D>,
    f: impl FnOnce(&Tensor<D>) -> Tensor<D>,
) -> [Vec<f64>; 2] {
    let x = tracked(x.clone());
    let value = f(&x);
    let gradients = (value.clone() * upstream.clone().autodiff()).backward();
    [read(value), read(x.grad(&gradients).expect("a tracked input has a gradient"))]
}

/// Each case is a row, its upstream gradient, its results and its gradient.
#[track_caller]
fn check_rows(device: &Device, f: fn(&Tensor<2>) -> Tensor<2>, cases: &[[[f64; 3]; 4]]) {
    let [x, upstream, value, gradient] =
        [0, 1, 2, 3].map(|i| Vec::from_iter(cases.iter().map(|case| case[i])));
    let found = pulled_back(&matrix(&x, device), &matrix(&upstream, device), f);
    assert_close(&found[0], value.as_flattened(), 1e-6);
    assert_close(&found[1], gradient.as_flattened(), 1e-6);
}

fn sums_and_means_at_their_edges(device: &Device) {
    let tiny = (-20f64).exp();
    let cases = [
        ([-INF, -INF, -INF], -INF, [0.0, 0.0, 0.0]),
        ([-INF, 3.0, 3.0], 3.0 + LN_2, [0.0, 0.5, 0.5]),
        ([0.0, -20.0, -INF], tiny, [1.0, tiny, 0.0]),
        ([3e38, -3e38, 3e38], 3e38, [0.5, 0.0, 0.5]),
        ([INF, 1.0, -INF], INF, [1.0, 0.0, 0.0]),
        ([INF, INF, 1.0], INF, [0.5, 0.5, 0.0]),
        ([INF, NAN, 1.0], NAN, [NAN; 3]),
    ];
    let x = [matrix(&cases.map(|case| case.0), device)];
    let ones = x[0].ones_like();
    for (found, offset) in [
        (with_gradients(&x, |x| logsumexp(&x[0], -1)), 0.0),
        (with_gradients(&x, |x| logsumexp_with(&x[0], weighted(&ones))), 0.0),
        (with_gradients(&x, |x| logmeanexp(&x[0], -1)), 3f64.ln()),
    ] {
        assert_close(&found[0], &cases.map(|case| case.1 - offset), 3e-7);
        assert_close(&found[1], cases.map(|case| case.2).as_flattened(), 3e-7);
    }
    let equal = [1e-30, -0.1, 7e20].map(|x| [x; 3]);
    assert_close(
        &read(logmeanexp(matrix(&equal, device), 1)),
        &equal.map(|row| f64::from(row[0] as f32)),
        0.0,
    );
}

fn weights_at_their_edges(device: &Device) {
    let (least, most) = (2f64.powi(-149), 2f64.powi(127));
    // A row and its weights; the logarithm and the sign; the gradients in the row and in the weights.
    let cases = [
        ([[INF, NAN, 1.0], [0.0, 0.0, 2.0]], [1.0 + LN_2, 1.0], [[0.0, 0.0, 1.0], [0.0, 0.0, 0.5]]),
        ([[1.0, 2.0, 500.0], [2.0, 0.0, 0.0]], [1.0 + LN_2, 1.0], [[1.0, 0.0, 0.0], [0.5, E / 2.0, INF]]),
        ([[1.0, INF, 3.0], [0.0; 3]], [-INF, 0.0], [[0.0; 3]; 2]),
        ([[-INF; 3], [1.0, -2.0, 0.0]], [-INF, 0.0], [[0.0; 3]; 2]),
        ([[0.3; 3], [100.0, 200.0, -300.0]], [-INF, 0.0], [[0.0; 3]; 2]),
        ([[9.0; 3], [1.0, -4.0, 1.0]], [9.0 + LN_2, -1.0], [[-0.5, 2.0, -0.5], [-0.5; 3]]),
        ([[0.0; 3], [most, most, 0.0]], [128.0 * LN_2, 1.0], [[0.5, 0.5, 0.0], [0.5 / most; 3]]),
        ([[1e30; 3], [most, most, 0.0]], [1e30, 1.0], [[0.5, 0.5, 0.0], [0.5 / most; 3]]),
        ([[0.0, -INF, -INF], [least, most, 1.0]], [least.ln(), 1.0], [[1.0, 0.0, 0.0], [INF, 0.0, 0.0]]),
        ([[INF, 1.0, 1.0], [-2.0, 1.0, 0.0]], [INF, -1.0], [[1.0, 0.0, 0.0], [-0.5, 0.0, 0.0]]),
        ([[INF, INF, 1.0], [-2.0, 1.0, 1.0]], [NAN, NAN], [[NAN, NAN, 0.0]; 2]),
        ([[1.0; 3], [INF, 1.0, 1.0]], [INF, 1.0], [[0.0; 3]; 2]),
        ([[1.0; 3], [NAN, 1.0, 1.0]], [NAN, NAN], [[NAN; 3]; 2]),
    ];
    let inputs = [0, 1].map(|i| matrix(&cases.map(|case| case.0[i]), device));
    let found = with_gradients(&inputs, |x| {
        let (ln, sign) = logsumexp_signed(&x[0], weighted(&x[1]));
        assert_same(&read(sign), &cases.map(|case| case.1[1]));
        ln
    });
    assert_close(&found[0], &cases.map(|case| case.1[0]), 3e-7);
    for i in 0..2 {
        assert_close(&found[1 + i], cases.map(|case| case.2[i]).as_flattened(), 3e-7);
    }
    let unsigned = with_gradients(&inputs, |x| logsumexp_with(&x[0], weighted(&x[1])));
    assert_close(&unsigned[0], &cases.map(|case| if case.1[1] < 0.0 { NAN } else { case.1[0] }), 3e-7);
}

fn nearly_equal_terms_cancel_accurately(device: &Device) {
    let gaps = [-100, -40, -20, -3].map(|power| 2f64.powi(power));
    let x = matrix(&gaps.map(|gap| [gap, -INF, 0.0]), device);
    let (ln, sign) = logsumexp_signed(x, weighted(&matrix(&[[-1.0, 5.0, 1.0]; 4], device)));
    assert_close(&read(ln), &gaps.map(|gap| gap.exp_m1().ln()), 1.2e-7);
    assert_same(&read(sign), &[-1.0; 4]);
}

fn any_axes_agree_with_burn(device: &Device) {
    let inputs = [
        shaped(&seeded(-3.0..3.0f64, 24), [2, 3, 4], device, DType::F32),
        shaped(&seeded(0.1..2.0f64, 12), [1, 3, 4], device, DType::F32),
    ];
    let wide = inputs.clone().map(|x| Tensor::<3>::from_data(x.into_data(), (&Device::flex(), DType::F64)));
    let with_dims = |dims: &[isize]| LogSumExpOptions::new().with_dims(dims.iter().copied());
    for (options, axes) in
        [(with_dims(&[-1, 0]), &[0, 2][..]), (LogSumExpOptions::new(), &[0, 1, 2]), (with_dims(&[]), &[])]
    {
        let ln_sum = |terms: Tensor<3>| axes.iter().fold(terms, |sum, axis| sum.sum_dim(*axis)).log();
        let found = [
            with_gradients(&inputs[..1], |x| logsumexp_with(&x[0], options.clone())),
            with_gradients(&inputs, |x| logsumexp_with(&x[0], options.clone().with_weights(&x[1]))),
        ];
        let expected = [
            with_gradients(&wide[..1], |x| ln_sum(x[0].clone().exp())),
            with_gradients(&wide, |x| ln_sum(x[0].clone().exp() * x[1].clone())),
        ];
        for (found, expected) in found.iter().flatten().zip(expected.iter().flatten()) {
            assert_close(found, expected, 1e-6);
        }
    }
}

fn log_softmax_at_its_edges(device: &Device) {
    let tiny = (-64f64).exp();
    check_rows(
        device,
        |x| log_softmax(x, -1),
        &[
            [[-INF; 3], [1.0, 2.0, INF], [-INF; 3], [0.0; 3]],
            [[-INF, 5.0, 5.0], [7.0, 3.0, 1.0], [-INF, -LN_2, -LN_2], [0.0, 1.0, -1.0]],
            [[1e9, 1e9 - 64.0, -INF], [3.0, 0.0, 0.0], [-tiny, -64.0, -INF], [3.0 * tiny, -3.0 * tiny, 0.0]],
            [[3e38, 3e38, -3e38], [0.0, 0.0, 1.0], [-LN_2, -LN_2, -INF], [-0.5, -0.5, 1.0]],
            [[INF, 1.0, -INF], [1.0, 0.0, 0.0], [NAN, -INF, -INF], [0.0; 3]],
            [[NAN, 1.0, 2.0], [1.0; 3], [NAN; 3], [NAN; 3]],
            [[NAN, 1.0, 2.0], [0.0; 3], [NAN; 3], [0.0; 3]],
        ],
    );
}

fn softmax_at_its_edges(device: &Device) {
    let tiny = (-64f64).exp();
    check_rows(
        device,
        |x| softmax(x, -1),
        &[
            [[-INF; 3], [1.0, NAN, INF], [0.0; 3], [0.0; 3]],
            [[-INF, 5.0, 5.0], [INF, 3.0, 1.0], [0.0, 0.5, 0.5], [0.0, 0.5, -0.5]],
            [[1e9, 1e9 - 64.0, -INF], [3.0, 0.0, 0.0], [1.0, tiny, 0.0], [3.0 * tiny, -3.0 * tiny, 0.0]],
            [[0.0, -64.0, -64.0], [3.0, 1.0, 4.0], [1.0, tiny, tiny], [tiny, -2.0 * tiny, tiny]],
            [[3e38, 3e38, -3e38], [4.0, 0.0, 1.0], [0.5, 0.5, 0.0], [1.0, -1.0, 0.0]],
            [[INF, 1.0, -INF], [0.0, 1.0, 1.0], [NAN, 0.0, 0.0], [0.0; 3]],
            [[INF, 1.0, INF], [1.0; 3], [NAN, 0.0, NAN], [NAN, 0.0, NAN]],
            [[NAN, 1.0, -INF], [1.0; 3], [NAN, NAN, 0.0], [NAN, NAN, 0.0]],
            [[NAN, 1.0, 2.0], [0.0; 3], [NAN; 3], [0.0; 3]],
        ],
    );
}

fn running_totals_at_their_edges(device: &Device) {
    let tiny = (-20f64).exp();
    check_rows(
        device,
        |x| logcumsumexp(x, -1),
        &[
            [[-INF; 3], [1.0, NAN, INF], [-INF; 3], [0.0; 3]],
            [[-INF, -INF, 2.0], [INF, 1.0, 3.0], [-INF, -INF, 2.0], [0.0, 0.0, 3.0]],
            [[1.0, -INF, 1.0], [1.0, -3.0, 8.0], [1.0, 1.0, 1.0 + LN_2], [2.0, 0.0, 4.0]],
            [[-3e38, 0.0, 3e38], [1.0, -2.0, 3.0], [-3e38, 0.0, 3e38], [1.0, -2.0, 3.0]],
            [[3e38, 3e38, -3e38], [0.0, 1.0, -3.0], [3e38; 3], [-1.0, -1.0, 0.0]],
            [[-20.0, 0.0, -INF], [0.0, 0.0, -1.0], [-20.0, tiny, tiny], [-tiny, -1.0, 0.0]],
            [[1.0, INF, INF], [1.0, 2.0, 4.0], [1.0, INF, INF], [1.0, 4.0, 2.0]],
            [[1.0, NAN, INF], [1.0, 0.0, 0.0], [1.0, NAN, NAN], [1.0, 0.0, 0.0]],
            [[1.0, 2.0, NAN], [0.0, 0.0, 1.0], [1.0, 2.0 + (1.0 / E).ln_1p(), NAN], [NAN; 3]],
        ],
    );
}

/// The running totals of one row, its gradient, and the size of the gradient's terms, in O(n²).
fn prefixes(row: &[f64], upstream: &[f64]) -> [Vec<f64>; 3] {
    let [mut totals, mut gradient, mut sizes] = [-INF, 0.0, 0.0].map(|start| vec![start; row.len()]);
    for end in 0..row.len() {
        let peak = row[..=end].iter().copied().fold(-INF, f64::max);
        if peak > -INF {
            let terms = Vec::from_iter(row[..=end].iter().map(|x| (x - peak).exp()));
            let sum: f64 = terms.iter().sum();
            totals[end] = peak + sum.ln();
            for (i, term) in terms.iter().enumerate() {
                gradient[i] += upstream[end] * term / sum;
                sizes[i] += upstream[end].abs() * term / sum;
            }
        }
    }
    [totals, gradient, sizes]
}

fn running_totals_agree_with_their_prefixes(device: &Device) {
    // Eighths, so that differences are exact. Rows climb by far more than an exponential could hold.
    let entry = prop_oneof![1 => Just(-INF), 4 => (-40..40).prop_map(|n| f64::from(n) / 8.0)];
    for [outer, length, inner] in [[2, 1, 3], [3, 8, 1], [3, 9, 2], [1, 64, 1], [2, 65, 3], [3, 600, 7]] {
        let count = outer * length * inner;
        let climb = |i: usize| {
            if i / inner % length < length / 6 { -INF } else { (i / inner % length / 50 * 300) as f64 }
        };
        let x = Vec::from_iter(seeded(&entry, count).iter().enumerate().map(|(i, x)| x + climb(i)));
        let upstream = seeded((-16..16).prop_map(f64::from), count);
        let [given, scale] = [&x, &upstream].map(|x| shaped(x, [outer, length, inner], device, DType::F32));
        let found = pulled_back(&given, &scale, |x| logcumsumexp(x, 1));
        for first in (0..outer).flat_map(|o| (0..inner).map(move |i| o * length * inner + i)) {
            let row = |all: &[f64]| Vec::from_iter(all[first..].iter().copied().step_by(inner).take(length));
            let ([totals, gradient, sizes], [value, slope]) =
                (prefixes(&row(&x), &row(&upstream)), found.each_ref().map(|found| row(found)));
            for i in 0..length {
                let near =
                    value[i] == totals[i] || (value[i] - totals[i]).abs() < 3e-7 * totals[i].abs().max(1.0);
                assert!(near, "{i} of {length}: {}, not {}", value[i], totals[i]);
                let near = (slope[i] - gradient[i]).abs() <= (6e-7 * sizes[i]).max(f32::MIN_POSITIVE.into());
                assert!(near, "{i} of {length}: gradient {}, not {}", slope[i], gradient[i]);
            }
        }
        let transposed = logcumsumexp(given.swap_dims(0, 1), -3).swap_dims(0, 1);
        assert_same(&read(transposed), &found[0]);
    }
}

fn long_rows_keep_their_digits(device: &Device) {
    // A slow ramp: a running sum would stop growing, and would be rescaled at every step.
    const COUNT: usize = 1 << 20;
    let step = 4.0 / COUNT as f64;
    let ramp = Vec::from_iter((0..COUNT).map(|i| i as f64 * step));
    let totals = Vec::from_iter(ramp.iter().map(|x| ((x + step).exp_m1() / step.exp_m1()).ln()));
    let (x, total) = (shaped(&ramp, [1, COUNT], device, DType::F32), totals[COUNT - 1]);

    assert_close(&read(logsumexp(&x, 1)), &[total], 1.2e-7);
    assert_close(&read(logmeanexp(&x, 1)), &[total - (COUNT as f64).ln()], 2.4e-7);
    assert_close(&read(logsumexp_with(&x, weighted(&x.full_like(0.5)))), &[total - LN_2], 1.2e-7);
    assert_close(&read(log_softmax(&x, 1)), &Vec::from_iter(ramp.iter().map(|x| x - total)), 2.4e-7);
    assert_close(&read(softmax(&x, 1)), &Vec::from_iter(ramp.iter().map(|x| (x - total).exp())), 3.6e-7);

    let [value, gradient] = pulled_back(&x, &x.ones_like(), |x| logcumsumexp(x, 1));
    let mut later = 0.0;
    let mut expected = Vec::from_iter(ramp.iter().zip(&totals).rev().map(|(x, total)| {
        later += (-total).exp();
        x.exp() * later
    }));
    expected.reverse();
    assert_close(&value, &totals, 3e-7);
    assert_close(&gradient, &expected, 2e-6);
}

fn empty_axes(device: &Device) {
    let x = Tensor::<2>::zeros([2, 0], device);
    assert_same(&read(logsumexp(&x, 1)), &[-INF; 2]);
    assert_same(&read(logmeanexp(&x, 1)), &[NAN; 2]);
    let ((ln, sign), (re, im)) = (logsumexp_signed(&x, weighted(&x)), logsumexp_complex((&x, &x), 1));
    assert_same(&[ln, sign, re, im].map(read).concat(), &[-INF, -INF, 0.0, 0.0, -INF, -INF, 0.0, 0.0]);
    assert_eq!(logsumexp(&x, 0).dims(), [1, 0]);
    for (dim, f) in [0, 1].into_iter().flat_map(|dim| [softmax, log_softmax, logcumsumexp].map(|f| (dim, f)))
    {
        let x = tracked(x.clone());
        let y: Tensor<2> = f(x.clone(), dim);
        assert_eq!([y.dims(), x.grad(&y.backward()).expect("it is tracked").dims()], [[2, 0]; 2]);
    }
}

type Function = fn(&[Tensor<2>]) -> Tensor<2>;

/// Each reads two tensors.
const FUNCTIONS: [Function; 7] = [
    |x| logsumexp(Tensor::cat(x.to_vec(), 1), 1),
    |x| logmeanexp(Tensor::cat(x.to_vec(), 1), 1),
    |x| log_softmax(Tensor::cat(x.to_vec(), 1), 1),
    |x| logcumsumexp(Tensor::cat(x.to_vec(), 1), 1),
    |x| logsumexp_signed(&x[0], weighted(&x[1])).0,
    |x| logsumexp_complex((&x[0], &x[1]), 1).1,
    |x| softmax(Tensor::cat(x.to_vec(), 1), 1),
];

fn half_precision_is_rounded_once(device: &Device) {
    let numbers = seeded((-64..64).prop_map(|n| f64::from(n) / 16.0), 240);
    for (dtype, function) in
        half_precisions(device).into_iter().flat_map(|dtype| FUNCTIONS.map(|f| (dtype, f)))
    {
        let inputs = |dtype| Vec::from_iter(numbers.chunks(120).map(|x| shaped(x, [40, 3], device, dtype)));
        let found = with_gradients(&inputs(dtype), |x| {
            let result = function(x);
            assert_eq!(result.dtype(), dtype);
            result
        });
        for (found, exact) in found.iter().zip(with_gradients(&inputs(DType::F32), function)) {
            assert_same(found, &read(vector(&exact, &Device::flex(), dtype)));
        }
    }
}

fn complex_sums_at_their_edges(device: &Device) {
    // Two terms; then the real part and its partials; then the phase.
    let half_turn = f64::from(PI as f32);
    let cases: [([f64; 4], &[f64], &[f64]); 10] = [
        ([-INF, 1.0, -INF, NAN], &[-INF, 0.0, 0.0, 0.0, 0.0], &[0.0; 5]),
        ([2.0, 1.0, -INF, NAN], &[2.0, 1.0, 0.0, 0.0, 0.0], &[1.0, 0.0, 1.0, 0.0, 0.0]),
        ([-INF, INF, 2.0, 4.0], &[2.0, 0.0, 0.0, 1.0, 0.0], &[4.0 - 2.0 * PI, 0.0, 0.0, 0.0, 1.0]),
        ([3e38, -3.0, 3e38, -3.0], &[3e38, 0.5, 0.0, 0.5, 0.0], &[-3.0, 0.0, 0.5, 0.0, 0.5]),
        ([0.0, 3.0, 0.0, 3.5], &[(2.0 * 0.25f64.cos()).ln()], &[3.25 - 2.0 * PI]),
        ([0.0, 0.0, 0.0, half_turn], &[(half_turn - PI).ln()], &[-FRAC_PI_2]),
        ([INF, 1.0, 5.0, 2.0], &[INF, 1.0, 0.0, 0.0, 0.0], &[1.0, 0.0, 1.0, 0.0, 0.0]),
        ([INF, 1.0, INF, 2.0], &[INF], &[1.5]),
        ([-INF, 1.0, NAN, 2.0], &[NAN], &[NAN]),
        ([1.0, 1.0, 0.0, INF], &[NAN], &[NAN]),
    ];
    // With as many rows as the reference tables, a GPU reuses the kernels that it compiled for those.
    let (real, imaginary) =
        (cases.map(|case| (case.0, case.1)).repeat(100), cases.map(|case| (case.0, case.2)).repeat(100));
    check_cases(device, |[a, s, b, t]| logaddexp_complex((a, s), (b, t)).0, &real);
    check_cases(device, |[a, s, b, t]| logaddexp_complex((a, s), (b, t)).1, &imaginary);
    let in_rows = |[a, s, b, t]: [Tensor<1>; 4]| {
        logsumexp_complex((Tensor::stack::<2>(vec![a, b], 1), Tensor::stack::<2>(vec![s, t], 1)), -1)
    };
    check_cases(device, |parts| in_rows(parts).0.squeeze_dim(1), &real);
    check_cases(device, |parts| in_rows(parts).1.squeeze_dim(1), &imaginary);
}

fn trigonometry_at_its_edges(device: &Device) {
    let least = 2f64.powi(-149);
    let sin = |[x]: [Tensor<1>; 1]| formula::map(|[x]| x.sin(), [x.into()]);
    check_cases(
        device,
        sin,
        &[([0.0], &[0.0, 1.0]), ([least], &[least, 1.0]), ([INF], &[NAN; 2]), ([NAN], &[NAN; 2])],
    );
    assert!(read(sin([tracked(single(&[-0.0], device))]))[0].is_sign_negative());

    let atan2 = |[y, x]: [Tensor<1>; 2]| formula::map(|[y, x]| y.atan2(x), [y.into(), x.into()]);
    check_cases(
        device,
        atan2,
        &[
            ([0.0, 0.0], &[0.0; 3]),
            ([INF, 1.0], &[FRAC_PI_2, 0.0, 0.0]),
            ([-INF, INF], &[-FRAC_PI_4, 0.0, 0.0]),
            ([1e30, 1e30], &[FRAC_PI_4, 5e-31, -5e-31]),
            ([NAN, 0.0], &[NAN; 3]),
        ],
    );
    let marks = [-INF, -2.0, -least, -0.0, 0.0, least, 2.0, INF, NAN];
    let [y, x] = [|i| i / 9, |i| i % 9]
        .map(|pick: fn(usize) -> usize| Vec::from_iter((0..81).map(|i| marks[pick(i)])));
    let found = read(atan2([&y, &x].map(|values| tracked(single(values, device)))));
    for ((y, x), found) in y.iter().zip(x).zip(found) {
        let expected = f64::from(y.atan2(x) as f32);
        let signed_alike = expected.is_nan() || found.is_sign_negative() == expected.is_sign_negative();
        assert!(is_close(found, expected, 1.2e-7) && signed_alike, "atan2({y}, {x}) is {found}");
    }
}

fn any_bits_leave_other_rows_alone(device: &Device) {
    let tame = seeded(prop::array::uniform6(-5.0..5.0f64), 100);
    let bits = any::<u32>().prop_map(|bits| f64::from(f32::from_bits(bits)));
    let wild = seeded(prop::array::uniform6(prop_oneof![4 => bits, 1 => Just(INF), 1 => Just(-INF)]), 100);
    let mixed = Vec::from_iter(tame.iter().zip(&wild).flat_map(|(tame, wild)| [*tame, *wild]));
    let inputs = |rows: &[[f64; 6]]| {
        [0, 3].map(|i| matrix(&Vec::from_iter(rows.iter().map(|r| [r[i], r[i + 1], r[i + 2]])), device))
    };
    for function in FUNCTIONS {
        for (alone, among) in
            with_gradients(&inputs(&tame), function).iter().zip(with_gradients(&inputs(&mixed), function))
        {
            assert_same(
                &Vec::from_iter(among.chunks(alone.len() / 100).step_by(2).flatten().copied()),
                alone,
            );
        }
    }
    let phases = read(FUNCTIONS[5](&inputs(&wild).map(tracked)));
    assert!(phases.iter().all(|phase| phase.is_nan() || phase.abs() <= f64::from(PI as f32)), "{phases:?}");
}

#[test]
fn derivatives_nest() {
    let x = vector(&[0.5, 1e22], &Device::flex(), DType::F64);
    let found = with_gradients(&[x], |x| {
        formula::map(|[x]| jvp(|[x]| x.cos(), [x], [1.0.into()]).1, [(&x[0]).into()])
    });
    assert_close(&found[0], &[0.5, 1e22].map(|x: f64| -x.sin()), 1e-15);
    assert_close(&found[1], &[0.5, 1e22].map(|x: f64| -x.cos()), 1e-15);

    // The phase of 1 + exp(x + iπ/2) is atan(eˣ), whose derivative is 1/(2 cosh x).
    let slope = |[x]: [formula::Real; 1]| {
        let phase =
            |[x]: [_; 1]| formula::Real::logaddexp_complex((0.into(), 0.into()), (x, FRAC_PI_2.into())).1;
        jvp(phase, [x], [1.0.into()]).1
    };
    let xs = [-1.0, 2.0];
    let found = with_gradients(&[vector(&xs, &Device::flex(), DType::F64)], |x| {
        formula::map(slope, [(&x[0]).into()])
    });
    assert_close(&found[1], &xs.map(|x: f64| -0.5 * x.tanh() / x.cosh()), 1e-14);
}

#[test]
fn numbers_integers_and_broadcasts_are_operands() {
    let device = Device::flex();
    let counts = [1f64, 2.0, 3.0].map(f64::ln);
    assert_close(&read(logcumsumexp(Tensor::<1, Int>::zeros([3], &device), 0)), &counts, 1.2e-7);
    assert_close(
        &read(logcumsumexp(Operand::<1>::from(0).to_device(&device).expand([3]), 0)),
        &counts,
        1.2e-7,
    );
    let found =
        with_gradients(&[single(&[0.0], &device)], |x| logcumsumexp(Operand::from(&x[0]).expand([3]), 0));
    assert_close(&found[1], &[3.0], 1.2e-7);
    let large = Tensor::<1, Int>::from_data([2_000_000_001, 2_000_000_002], &device);
    assert_close(&read(softmax(large, 0)), &[1.0 / (1.0 + E), E / (1.0 + E)], 2e-7);
    let (ln, sign) =
        logsumexp_signed(0.0, LogSumExpOptions::new().with_weights(single(&[1.0, -4.0], &device)));
    assert_close(&[read(ln), read(sign)].concat(), &[counts[2], -1.0], 1.2e-7);
}

#[test]
fn mistakes_panic_by_name() {
    let [x, y] = [2, 3].map(|length| Tensor::<2>::ones([1, length], &Device::flex()));
    assert_panics("logsumexp: `dim` is 2, but the rank is 2", || logsumexp(&x, 2));
    assert_panics("logmeanexp: `dim` is -3, but the rank is 2", || logmeanexp(&x, -3));
    assert_panics("logcumsumexp: `dim` is 2", || logcumsumexp(&x, 2));
    assert_panics("softmax: `dim` is 2", || softmax(&x, 2));
    assert_panics("log_softmax: `dim` is 2", || log_softmax(&x, 2));
    assert_panics("logsumexp_with: `dims` names axis 1 twice", || {
        logsumexp_with(&x, LogSumExpOptions::new().with_dims([1, -1]))
    });
    assert_panics("logsumexp_signed: `weights` has shape [1, 3], which does not broadcast", || {
        logsumexp_signed(&x, weighted(&y))
    });
    assert_panics("logsumexp_with: `weights` has dtype F64, but `x` has F32", || {
        logsumexp_with(&x, weighted(&x.clone().cast(DType::F64)))
    });
    assert_panics("logaddexp_complex: `w.1` has shape [1, 3]", || logaddexp_complex((&x, 0), (0, &y)));
    assert_panics("logsumexp_complex: `z.1` has shape [1, 3]", || logsumexp_complex((&x, &y), 0));
}
