//! Bessel functions of the first and second kinds.

use crate::{elementwise::*, support::*};
use burn::{prelude::*, tensor::DType};
use burn_prob::{
    formula::{self, Real},
    special::*,
};
use std::f64::consts::FRAC_2_PI;

type OfOrder = fn(&Tensor<1>, &Tensor<1>) -> Tensor<1>;
const KINDS: [OfOrder; 2] = [|n, x| jv(n, x), |n, x| spherical_jn(n, x)];

#[test]
fn the_first_orders_keep_their_wronskian() {
    for x in [spread(0.0, 30.0, 0), spread(0.0, 600.0, 1).exp()] {
        assert_identity((j1(&x) * y0(&x) - j0(&x) * y1(&x)) * x.clone(), x.full_like(FRAC_2_PI), 0.0, 6.0);
    }
}

#[test]
fn the_first_orders_are_among_the_others() {
    let x = spread(-30.0, 30.0, 0);
    assert_identity(jv(0, &x), j0(&x), 0.5, 3.0);
    assert_identity(jv(-1, &x), -j1(&x), 0.5, 3.0);
    assert_identity(spherical_jn(0, &x), x.clone().sin() / x, 0.0, 3.0);
}

/// A plain 0 has a formula of its own.
#[test]
fn a_plain_spherical_order_of_zero_is_as_in_a_tensor() {
    let mut x = read(spread(-30.0, 30.0, 0));
    x.extend([0.0, 1e-30, -1e-3, 1e30, INF, -INF, f64::NAN]);
    for dtype in [DType::F32, DType::F64] {
        let x = [vector(&x, &Device::flex(), dtype)];
        let plain = with_gradients(&x, |x| spherical_jn(0, &x[0]));
        let general = with_gradients(&x, |x| spherical_jn(x[0].zeros_like(), &x[0]));
        for ((plain, general), x) in
            plain.concat().iter().zip(general.concat()).zip(read(x[0].clone()).repeat(2))
        {
            let size = if x.abs() > 1.0 { x.abs().recip() } else { general.abs() };
            let agrees = (plain - general).abs() <= 3.0 * epsilon(dtype) * size;
            assert!(
                agrees || (plain.is_nan() && x.is_nan()),
                "at {x} in {dtype:?}: {plain:e}, not {general:e}"
            );
        }
    }
}

/// Together, the sums pass through every method. DLMF 10.23.3 and 10.60.12.
#[test]
fn the_squares_of_all_orders_add_up_to_one() {
    for dtype in [DType::F32, DType::F64] {
        for x in [0.3, 1.99, 2.0, 17.5, 64.25, 90.0, 1234.5, 30_000.25] {
            let orders = Vec::from_iter((0..(1.05 * x) as u32 + 60).map(f64::from));
            let n = vector(&orders, &Device::flex(), dtype);
            let total = |values: Tensor<1>, weight: fn(f64) -> f64| -> f64 {
                read(values).iter().zip(&orders).map(|(value, n)| weight(*n) * value * value).sum()
            };
            let totals =
                [total(jv(&n, x), |n| n.min(1.0) + 1.0), total(spherical_jn(&n, x), |n| 2.0 * n + 1.0)];
            assert_within(&totals, &[1.0; 2], 4.0 * epsilon(dtype) + f64::sqrt(x) * f64::EPSILON);
        }
    }
}

#[test]
fn neighbouring_orders_keep_their_recurrence() {
    for top in [80.0, 999_999.0] {
        let n = spread(1.0, top, 0).floor();
        let x = (n.clone() + n.clone().powf_scalar(1.0 / 3.0) * spread(-15.0, 15.0, 1)).abs();
        for (f, offset) in KINDS.into_iter().zip([0.0, 1.0]) {
            let [below, own, above] = [-1.0, 0.0, 1.0].map(|step| f(&(n.clone() + step), &x));
            let middle = own * (n.clone() * 2.0 + offset) / x.clone();
            let size = below.clone().abs() + above.clone().abs();
            // Both neighbours are small beside a zero, but by no more than the phase that lies between them.
            let allowance = size.clone().log().abs() * n.clone().powf_scalar(1.0 / 3.0) + 1.0;
            assert_identity((below + above - middle) / (size * allowance), n.zeros_like(), 1.0, 8.0);
        }
    }
}

#[test]
fn forward_mode_nests() {
    second_derivatives! { j0(x = -12.0..12.0) j1(x = -12.0..12.0) y0(x = 0.1..12.0) y1(x = 0.1..12.0) }
}

#[test]
fn second_derivatives_solve_bessels_equation() {
    let (n, x) = (spread(0.0, 90.0, 0).floor(), spread(-120.0, 120.0, 1));
    let [cylindrical, spherical] = formula::map(
        |[n, x]| {
            [(Real::jv as fn(Real, Real) -> Real, 0.0), (Real::spherical_jn, 1.0)].map(|(f, extra)| {
                let first = |x| slope(|x| f(n, x), x);
                let terms = [
                    x * x * slope(first, x),
                    (1.0 + extra) * x * first(x),
                    (x * x - n * (n + extra)) * f(n, x),
                ];
                (terms[0] + terms[1] + terms[2]) / (terms[0].abs() + terms[1].abs() + terms[2].abs())
            })
        },
        [(&n).into(), x.into()],
    );
    assert_identity(cylindrical, n.zeros_like(), 1.0, 1000.0);
    assert_identity(spherical, n.zeros_like(), 1.0, 1000.0);
}

#[test]
fn derivatives_at_zero_are_those_of_the_series() {
    let n = vector(&[0.0, 1.0, 2.0, 3.0], &Device::flex(), DType::F64);
    let found = formula::map(
        |[n, x]| {
            let (cylindrical, spherical) = (|x| slope(|x| n.jv(x), x), |x| slope(|x| n.spherical_jn(x), x));
            [cylindrical(x), slope(cylindrical, x), spherical(x), slope(spherical, x)]
        },
        [n.into(), 0.0.into()],
    );
    let expected = [
        [0.0, 0.5, 0.0, 0.0],
        [-0.5, 0.0, 0.25, 0.0],
        [0.0, 1.0 / 3.0, 0.0, 0.0],
        [-1.0 / 3.0, 0.0, 2.0 / 15.0, 0.0],
    ];
    assert_close(&found.map(read).concat(), &expected.concat(), 1e-15);
}

#[test]
fn integers_count_with_all_their_digits() {
    let device = Device::flex();
    let whole = [7, 50_000_001, -123_456_789, 2_000_000_011];
    let (x, exact) =
        (Tensor::<1, Int>::from_data(whole, &device), vector(&whole.map(f64::from), &device, DType::F64));
    let n = Tensor::<1, Int>::from_data([3, 1_000_000, 70_001, 2], &device);
    let found = [j0(&x), j1(&x), y0(x.clone().abs()), jv(&n, &x), spherical_jn(&n, &x), spherical_jn(0, &x)];
    let expected = [
        j0(&exact),
        j1(&exact),
        y0(exact.clone().abs()),
        jv(&n, &exact),
        spherical_jn(&n, &exact),
        spherical_jn(0, &exact),
    ];
    for (i, (found, expected)) in found.into_iter().zip(expected).enumerate() {
        let envelope = exact.clone().abs().powf_scalar(if i < 4 { -0.5 } else { -1.0 });
        assert_eq!(found.dtype(), DType::F32);
        assert_within(
            &read((found.cast(DType::F64) - expected) / envelope),
            &[0.0; 4],
            4.0 * epsilon(DType::F32),
        );
    }
}

#[test]
fn orders_are_whole_and_have_a_limit() {
    let n = single(&[1e6, -1e6, 1e6 + 1.0, -1e6 - 1.0, 2.5], &Device::flex());
    assert_eq!(are_nan(jv(&n, 1e6)), [false, false, true, true, true]);
    assert_eq!(are_nan(spherical_jn(&n, 1e6)), [false, true, true, true, true]);
    assert_panics("jv: `n` must be at most 1000000 in size, found -1000001", || jv(-1_000_001, &n));
    assert_panics("jv: `n` must be a whole number, found 2.5", || jv(2.5, &n));
    assert_panics("spherical_jn: `n` must be at most 1000000 in size", || spherical_jn(2e6, &n));
    assert_panics("spherical_jn: `n` must be a whole number, at least 0", || spherical_jn(-1, &n));
    assert_panics("y0: `x` must be at least 0", || y0::<1>(-1.0));
}
