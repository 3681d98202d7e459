//! The special functions at their edges, and their properties. `accuracy` has the interior.

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::special::*;
use proptest::prelude::*;
use std::f64::consts::{LN_2, PI};

on_devices!(
    gamma_functions_at_poles_and_infinities,
    incomplete_gamma_at_its_edges,
    products_with_logarithms_at_zero,
    recurrences_and_complements_hold,
    any_bits_leave_their_neighbours_alone,
);

const EULER: f64 = 0.577_215_664_901_532_9;

fn gamma_functions_at_poles_and_infinities(device: &Device) {
    check_cases(
        device,
        |[x]| lgamma(x),
        &[
            ([1.0], &[0.0, -EULER]),
            ([2.0], &[0.0, 1.0 - EULER]),
            ([1.999_969_482_421_875], &[-1.290_205_365_365_156_7e-5]),
            ([0.0], &[INF, -INF]),
            ([-3.0], &[INF]),
            ([-1e30], &[INF]),
            ([INF], &[INF, INF]),
            ([-INF], &[INF]),
            ([NAN], &[NAN, NAN]),
            ([2f64.powi(-140)], &[140.0 * LN_2]),
            ([-(2f64.powi(-140))], &[140.0 * LN_2]),
        ],
    );
    check_cases(
        device,
        |[x]| digamma(x),
        &[
            ([0.0], &[-INF, INF]),
            ([-0.0], &[INF, INF]),
            ([-2.0], &[NAN]),
            ([INF], &[INF, 0.0]),
            ([-INF], &[NAN]),
            ([NAN], &[NAN, NAN]),
        ],
    );
    check_cases(
        device,
        |[n, x]| polygamma(n, x),
        &[
            ([1.0, 1.0], &[PI * PI / 6.0, 0.0, -2.404_113_806_319_188_5]),
            ([1.0, 0.0], &[INF]),
            ([1.0, -INF], &[INF]),
            ([2.0, -1.0], &[-INF]),
            ([3.0, 0.0], &[INF]),
            ([2.0, INF], &[0.0, 0.0, 0.0]),
            ([2.0, NAN], &[NAN]),
            ([1.5, 1.0], &[NAN]),
            ([-1.0, 1.0], &[NAN]),
            ([400.0, -0.25], &[INF]),
            ([400.0, -0.75], &[-INF]),
            ([1e6, 1.0], &[-INF]),
            ([1e6, 1e9], &[0.0]),
        ],
    );
}

fn incomplete_gamma_at_its_edges(device: &Device) {
    // E₁(2), which is −∂P/∂a at a = 0.
    const E1: f64 = 0.048_900_510_708_061_12;
    let lower: [([f64; 2], &[f64]); 13] = [
        ([1.0, 0.0], &[0.0, 0.0, 1.0]),
        ([2.0, 0.0], &[0.0, 0.0, 0.0]),
        ([50.0, 0.0], &[0.0, 0.0, 0.0]),
        ([0.5, 0.0], &[0.0, 0.0, INF]),
        ([0.0, 2.0], &[1.0, -E1, 0.0]),
        ([0.5, INF], &[1.0, 0.0, 0.0]),
        ([INF, 3.0], &[0.0, 0.0, 0.0]),
        ([1e30, 1e30], &[0.5, -3.989_422_804e-16, 3.989_422_804e-16]),
        ([600_000.0, 600_500.0], &[0.740_778_815_237_498_2]),
        ([0.0, 0.0], &[NAN, NAN, NAN]),
        ([INF, INF], &[NAN, NAN, NAN]),
        ([-1.0, 1.0], &[NAN, NAN, NAN]),
        ([1.0, -1.0], &[NAN, NAN, NAN]),
    ];
    check_cases(device, |[a, x]| igamma(a, x), &lower);
    check_cases(device, |[a, x]| 1.0 - igammac(a, x), &lower);
    check_cases(
        device,
        |[a, x]| igamma_grad_a(a, x),
        &[
            ([2.0, 0.0], &[0.0, 0.0]),
            ([0.0, 2.0], &[-E1]),
            ([2.0, INF], &[0.0, 0.0, 0.0]),
            ([NAN, 1.0], &[NAN]),
        ],
    );
    check_cases(
        device,
        |[a, x]| random_gamma_grad(a, x),
        &[
            ([2.0, 0.0], &[0.0]),
            ([0.01, 0.0], &[0.0]),
            ([1e30, 1e30], &[1.0]),
            ([2.0, INF], &[INF]),
            ([2.0, -1.0], &[NAN]),
        ],
    );
}

fn products_with_logarithms_at_zero(device: &Device) {
    check_cases(
        device,
        |[x, y]| xlogy(x, y),
        &[
            ([0.0, 0.0], &[0.0, 0.0, 0.0]),
            ([0.0, 2.0], &[0.0, LN_2, 0.0]),
            ([0.0, INF], &[0.0, 0.0, 0.0]),
            ([0.0, -1.0], &[0.0, 0.0, 0.0]),
            ([0.0, NAN], &[NAN]),
            ([2.0, 0.0], &[-INF, -INF, INF]),
            ([2.0, -1.0], &[NAN]),
        ],
    );
    check_cases(
        device,
        |[x, y]| rel_entr(x, y),
        &[
            ([0.0, 0.0], &[0.0, 0.0, 0.0]),
            ([0.0, 0.5], &[0.0, 0.0, 0.0]),
            ([0.5, 0.0], &[INF, 0.0, 0.0]),
            ([-1.0, 1.0], &[INF, 0.0, 0.0]),
            ([0.0, -1.0], &[INF, 0.0, 0.0]),
            ([0.3, 0.3], &[0.0, 1.0, -1.0]),
            ([50.0, 3.000_000_085_396_614e-38], &[4_515.582_211_103_412]),
            ([INF, 1.0], &[INF]),
            ([1.0, INF], &[-INF]),
            ([NAN, 0.0], &[NAN]),
            ([0.0, NAN], &[NAN]),
        ],
    );
}

fn recurrences_and_complements_hold(device: &Device) {
    // Multiples of 1/64, so that adding 1 is exact.
    let xs = seeded((1..3000).prop_map(|n| f64::from(n) / 64.0), 500);
    let x = single(&xs, device);
    let assert_near = |found: Tensor<1>, expected: Tensor<1>, tolerance: f64| {
        let gap = read((found - expected).abs()).into_iter().fold(0.0, |a, b| if b <= a { a } else { b });
        assert!(gap <= tolerance, "{gap:e}");
    };
    assert_near(lgamma(x.clone() + 1.0) - lgamma(&x), x.clone().log(), 4e-5);
    assert_near((digamma(x.clone() + 1.0) - digamma(&x)) * x.clone(), x.ones_like(), 3e-5);

    let a = x.clone().flip([0]);
    assert_near(igamma(&a, &x) + igammac(&a, &x), x.ones_like(), 1.2e-7);
    for a in [1e-4, 0.4, 1.0, 7.9, 8.0, 300.0] {
        let grid = Vec::from_iter((0..500).map(|i| (a + 3.0) * f64::from(i).powi(2) / 50_000.0));
        let p = read(igamma(single(&[a; 500], device), single(&grid, device)));
        assert!(p.is_sorted() && p[0] == 0.0 && p[499] <= 1.0, "a = {a}: {p:?}");
    }
}

fn any_bits_leave_their_neighbours_alone(device: &Device) {
    type Function = fn(&[Tensor<1>]) -> Tensor<1>;
    let functions: [Function; 8] = [
        |x| lgamma(&x[0]) + digamma(&x[1]),
        |x| polygamma(x[0].clone().abs().floor(), &x[1]),
        |x| igamma(&x[0], &x[1]),
        |x| igammac(&x[0], &x[1]),
        |x| igamma_grad_a(&x[0], &x[1]),
        |x| random_gamma_grad(&x[0], &x[1]),
        |x| rel_entr(&x[0], &x[1]),
        |x| xlogy(&x[0], &x[1]),
    ];
    let tame = seeded([0.1..20.0f64, 0.1..20.0], 600);
    let wild =
        seeded(prop::array::uniform2(any::<u32>().prop_map(|bits| f64::from(f32::from_bits(bits)))), 600);
    let mixed = Vec::from_iter(tame.iter().zip(&wild).flat_map(|(tame, wild)| [*tame, *wild]));
    let columns = |rows: &[[f64; 2]]| {
        [0, 1].map(|i| vector(&Vec::from_iter(rows.iter().map(|r| r[i])), device, DType::F32))
    };
    for function in functions {
        for (alone, among) in
            with_gradients(&columns(&tame), function).iter().zip(with_gradients(&columns(&mixed), function))
        {
            assert_same(&Vec::from_iter(among.into_iter().step_by(2)), alone);
        }
    }
}

#[test]
fn numbers_outside_the_domain_panic() {
    assert_panics("igamma: `a` must be at least 0, found -1", || igamma::<1>(-1, 1.0));
    assert_panics("igammac: `x` must be at least 0, found NaN", || igammac::<1>(1, NAN));
    assert_panics("polygamma: `n` must be a whole number, at least 0, found 1.5", || {
        polygamma::<1>(1.5, 1.0)
    });
    let [x, y] = [2, 3].map(|length| Tensor::<1>::ones([length], &Device::flex()));
    assert_panics("xlogy: `y` has shape [3], which does not broadcast with the shape [2] of `x`", || {
        xlogy(x, y)
    });
}
