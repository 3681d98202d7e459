//! KL and Jensen–Shannon at their edges, and their properties. `accuracy` has the interior.

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::{
    divergence::{js_distance, js_divergence},
    prelude::*,
};
use proptest::prelude::*;
use std::f64::consts::LN_2;

on_devices!(
    kl_is_zero_for_equal_arguments_and_never_negative,
    kl_pairs_agree_with_the_families_that_contain_them,
    kl_is_infinite_where_supports_do_not_nest,
    kl_survives_parameters_that_overflow,
    js_handles_zeros_and_bad_rows,
    js_keeps_its_digits_for_nearly_equal_rows,
    js_is_a_bounded_metric,
    js_broadcasts_along_any_axis_in_any_dtype,
);

type Pair = fn(&[Tensor<1>]) -> Tensor<1>;

fn kl_is_zero_for_equal_arguments_and_never_negative(device: &Device) {
    let pairs: [Pair; 4] = [
        |x| Normal::new(&x[0], &x[1]).kl(&Normal::new(&x[2], &x[3])),
        |x| Gamma::new(&x[0], &x[1]).kl(&Gamma::new(&x[2], &x[3])),
        |x| {
            Exponential::new(&x[0]).kl(&Exponential::new(&x[2]))
                + Poisson::new(&x[1]).kl(&Poisson::new(&x[3]))
        },
        |x| {
            Poisson::from_log_rate(x[0].clone().log()).kl(&Poisson::from_log_rate(x[2].clone().log()))
                + (x[1].clone() + x[3].clone()) * 0.0
        },
    ];
    let rows = seeded(prop::array::uniform4((-8.0..8.0).prop_map(|power: f64| 10f64.powf(power))), 1000);
    let [a, b, c, d] = [0, 1, 2, 3].map(|i| single(&Vec::from_iter(rows.iter().map(|row| row[i])), device));
    for pair in pairs {
        assert_same(
            &with_gradients(&[a.clone(), b.clone(), a.clone(), b.clone()], pair).concat(),
            &[0.0; 5000],
        );
        for [c, d] in [[c.clone(), d.clone()], [a.clone() * (1.0 + 2e-7), b.clone() * (1.0 - 1e-7)]] {
            let results = with_gradients(&[a.clone(), b.clone(), c, d], pair);
            assert!(results[0].iter().all(|kl| *kl >= 0.0) && !results.concat().iter().any(|x| x.is_nan()));
        }
    }
}

fn kl_pairs_agree_with_the_families_that_contain_them(device: &Device) {
    let same: [[Pair; 2]; 5] = [
        [
            |x| LogNormal::new(&x[0], &x[1]).kl(&LogNormal::new(&x[2], 2)),
            |x| Normal::new(&x[0], &x[1]).kl(&Normal::new(&x[2], 2)),
        ],
        [
            |x| Exponential::new(&x[0]).kl(&Gamma::new(&x[1], &x[2])),
            |x| Gamma::new(1, &x[0]).kl(&Gamma::new(&x[1], &x[2])),
        ],
        [
            |x| Gamma::new(&x[0], &x[1]).kl(&Exponential::new(&x[2])),
            |x| Gamma::new(&x[0], &x[1]).kl(&Gamma::new(1, &x[2])),
        ],
        [
            |x| Exponential::new(&x[0]).kl(&Normal::new(&x[1], &x[2])),
            |x| Gamma::new(1, &x[0]).kl(&Normal::new(&x[1], &x[2])),
        ],
        [
            |x| {
                Poisson::from_log_rate(&x[0]).kl(&Poisson::new(&x[1]))
                    + Poisson::new(&x[2]).kl(&Poisson::from_log_rate(&x[0]))
            },
            |x| {
                Poisson::new(x[0].clone().exp()).kl(&Poisson::new(&x[1]))
                    + Poisson::new(&x[2]).kl(&Poisson::new(x[0].clone().exp()))
            },
        ],
    ];
    let inputs = [[0.3, 2.0], [1.7, 0.2], [5.0, 0.6]].map(|values| single(&values, device));
    for [special, general] in same {
        assert_close(
            &with_gradients(&inputs, special).concat(),
            &with_gradients(&inputs, general).concat(),
            2e-6,
        );
    }
}

fn kl_is_infinite_where_supports_do_not_nest(device: &Device) {
    let infinite: [([f64; 2], &[f64]); 2] = [([1.0, 2.0], &[INF, 0.0, 0.0]), ([1.0, -2.0], &[NAN])];
    check_cases(device, |[m, r]| kl_divergence(&Normal::new(m, 1), &Gamma::new(2, r)), &infinite);
    check_cases(device, |[m, r]| kl_divergence(&Normal::new(m, 1), &Exponential::new(r)), &infinite);
    check_cases(device, |[m, s]| kl_divergence(&Normal::new(m, 1), &LogNormal::new(0, s)), &infinite);
    check_cases(
        device,
        |[p, q]| kl_divergence(&Poisson::new(p), &Poisson::new(q)),
        &[([2.0, 0.0], &[INF, 0.0, 0.0]), ([0.0, 2.0], &[2.0, 0.0, 1.0]), ([0.0, 0.0], &[0.0, 0.0, 1.0])],
    );
}

fn kl_survives_parameters_that_overflow(device: &Device) {
    check_cases(
        device,
        |[p, q]| Poisson::from_log_rate(p).kl(&Poisson::from_log_rate(q)),
        &[
            ([800.0, 1.0], &[INF, 0.0, 0.0]),
            ([800.0, 800.0], &[0.0, 0.0, 0.0]),
            ([-800.0, -INF], &[INF, 0.0, 0.0]),
            ([-INF, -INF], &[0.0, 0.0, 0.0]),
            ([-800.0, LN_2], &[2.0, 0.0, 2.0]),
            ([1.0, 800.0], &[INF, 0.0, 0.0]),
        ],
    );
    let tiny = |power| [single(&[2f64.powi(power)], device)];
    assert_same(
        &with_gradients(&tiny(-130), |a| Gamma::new(&a[0], 1).kl(&Gamma::new(1, 1))).concat(),
        &[INF, 0.0],
    );
    let results = with_gradients(&tiny(-123), |scale| Normal::new(0, &scale[0]).kl(&Normal::new(0, 100)));
    assert_close(&results[1], &[-(2f64.powi(123))], 2e-7);
}

fn js_handles_zeros_and_bad_rows(device: &Device) {
    let p = [
        [1.0, 0.0, 0.0],
        [2.0, 2.0, 0.0],
        [1.0, 1.0, 0.0],
        [0.0, 0.0, 0.0],
        [1.0, -0.5, 1.0],
        [INF, 1.0, 1.0],
    ];
    let q = [
        [0.0, 3.0, 0.0],
        [1.0, 1.0, 0.0],
        [1.0, 1.0, 2.0],
        [1.0, 1.0, 1.0],
        [1.0, 1.0, 1.0],
        [1.0, 1.0, 1.0],
    ];
    let inputs = [p, q].map(|rows| shaped(rows.as_flattened(), [6, 3], device, DType::F32));
    let expected = [LN_2, 0.0, 0.75 * (4f64 / 3.0).ln(), NAN, NAN, NAN];
    let divergence = with_gradients(&inputs, |x| js_divergence(&x[0], &x[1], 1));
    let distance = with_gradients(&inputs, |x| js_distance(&x[0], &x[1], -1));
    assert_close(&divergence[0], &expected, 2e-7);
    assert_close(&distance[0], &expected.map(f64::sqrt), 2e-7);
    for results in [divergence, distance] {
        assert_same(&[&results[1][..6], &results[2][..6]].concat(), &[0.0; 12]);
        assert!(results[1][8] == 0.0 && results[2][8] > 0.0);
    }
    assert_same(&read(js_divergence(Tensor::<2>::ones([2, 0], device), 1.0, 1)), &[NAN; 2]);
}

fn js_keeps_its_digits_for_nearly_equal_rows(device: &Device) {
    let p = single(&[0.149_999_976_158_142_1, 0.300_000_011_920_928_96, 0.550_000_011_920_929], device);
    let q = single(&[0.150_048_017_501_831_05, 0.299_975_991_249_084_5, 0.549_975_991_249_084_5], device);
    assert_close(&read(js_distance(p, q, 0)), &[4.790_158_743_429_375e-5], 3e-7);
}

fn js_is_a_bounded_metric(device: &Device) {
    let weight = prop_oneof![2 => Just(0.0), 3 => 0.0..1.0, 1 => (-20.0..5.0).prop_map(f64::exp)];
    let row = prop::array::uniform5(weight).prop_filter("some mass", |row| row.iter().any(|x| *x > 0.0));
    let rows = seeded(row, 3000);
    let [p, q, r] =
        [0, 1, 2].map(|i| shaped(rows[i * 1000..][..1000].as_flattened(), [1000, 5], device, DType::F32));
    let distance = |a: &Tensor<2>, b: &Tensor<2>| js_distance(a, b, 1);
    assert_close(&read(distance(&p, &q)), &read(distance(&q, &p)), 3e-7);
    assert!(read(js_divergence(&p, &q, 1)).iter().all(|x| (0.0..=f64::from(LN_2 as f32)).contains(x)));
    assert!(read(distance(&p, &q) + distance(&q, &r) - distance(&p, &r)).iter().all(|slack| *slack >= -2e-7));
}

fn js_broadcasts_along_any_axis_in_any_dtype(device: &Device) {
    let (p, q) = ([1.0, 2.0, 3.0, 4.0, 0.0, 6.0], [3.0, 1.0]);
    let run = |dtype| js_divergence(shaped(&p, [2, 3], device, dtype), shaped(&q, [2, 1], device, dtype), 0);
    let columns =
        [0, 1, 2].map(|i| read(js_divergence(single(&[p[i], p[3 + i]], device), single(&q, device), 0)));
    assert_close(&read(run(DType::F32)), &columns.concat(), 2e-7);
    for dtype in half_precisions(device) {
        assert_eq!(run(dtype).into_data(), run(DType::F32).cast(dtype).into_data());
    }
    let counts = Tensor::<1, Int>::from_data([1, 4], device);
    assert_close(&read(js_divergence(counts, single(&q, device), 0)), &columns[0], 2e-7);
}

#[test]
fn mistakes_panic_at_the_call() {
    let ones = |length| Tensor::<1>::ones([length], &Device::flex());
    assert_panics("js_divergence: `q` has dtype F16, but `p` has F32", || {
        js_divergence(ones(2), ones(2).cast(DType::F16), 0)
    });
    assert_panics("js_distance: `dim` is 1, but the rank is 1", || js_distance(ones(2), ones(2), 1));
    assert_panics(
        "kl_divergence: `q.rate` has shape [3], which does not broadcast with the shape [2] of `p.rate`",
        || kl_divergence(&Poisson::new(ones(2)), &Poisson::new(ones(3))),
    );
    assert_panics("`p` has 1 event axes, but `q` has 0", || {
        kl_divergence(&Normal::new(0, 1).to_event(1), &Normal::new(0, 1).to_event(0))
    });
}
