//! Values and one-sided derivatives where a formula has only a limit.

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::special::*;
use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, PI, TAU};

on_devices!(
    gamma_functions_at_poles_and_infinities,
    incomplete_gamma_at_its_edges,
    products_with_logarithms_at_zero,
    the_gamma_family_is_smooth_where_its_factors_are_not,
    poles_that_cancel_leave_the_digits_of_the_rest,
    slopes_outlast_the_underflow_of_their_factors,
    incomplete_beta_at_its_edges,
    inverses_at_the_ends_and_past_underflow,
    bessel_functions_of_any_order_beside_zero,
    odd_and_even_functions_at_zero,
    log_space_at_ties_and_masks,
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
            ([-3.0], &[INF, 0.0]),
            ([-1e30], &[INF]),
            ([INF], &[INF, INF]),
            ([-INF], &[-INF, 0.0]),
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

fn the_gamma_family_is_smooth_where_its_factors_are_not(device: &Device) {
    check_cases(
        device,
        |[x, m]| poch(x, m),
        &[
            ([0.0, 3.0], &[0.0, 2.0, 0.0]),
            ([-1.0, 3.0], &[0.0, -1.0, 0.0]),
            ([-3.0, 2.0], &[6.0, -5.0]),
            ([2f64.powi(-140), 3.0], &[2f64.powi(-139), 2.0]),
            ([1.0, 0.0], &[1.0, 0.0, -EULER]),
        ],
    );
    check_cases(
        device,
        |[a, b]| beta(a, b),
        &[
            ([-0.5, 0.5], &[0.0, -2.0 * PI, -2.0 * PI]),
            ([-2.0, 1.0], &[-0.5, -0.25]),
            ([1.0, 1.0], &[1.0, -1.0, -1.0]),
        ],
    );
    check_cases(
        device,
        |[a, b]| lbeta(a, b),
        &[([1.0, 1.0], &[0.0, -1.0, -1.0]), ([0.0, 2.0], &[INF, 0.0, 0.0])],
    );
    check_cases(
        device,
        |[n, k]| lchoose(n, k),
        &[
            ([3.0, 0.0], &[0.0, 0.0, 11.0 / 6.0]),
            ([3.0, 3.0], &[0.0, 11.0 / 6.0, -11.0 / 6.0]),
            ([2.0, 1.0], &[LN_2, 0.5, 0.0]),
            ([0.0, 0.0], &[0.0, 0.0, 0.0]),
            ([3.0, 4.0], &[-INF, 0.0, 0.0]),
        ],
    );
    check_cases(
        device,
        |[s, q]| zeta(s, q),
        &[([3.5, INF], &[0.0, 0.0, 0.0]), ([1e30, 1.0], &[1.0, 0.0, -1e30])],
    );
    check_cases(
        device,
        |[a, d]| multigammaln(a, d),
        &[([1.0, 1.0], &[0.0, -EULER, 0.0]), ([1e4, 8193.0], &[NAN])],
    );
}

fn poles_that_cancel_leave_the_digits_of_the_rest(device: &Device) {
    let two_to = |n: i32| 2f64.powi(n);
    check_cases(
        device,
        |[x, m]| poch(x, m),
        &[
            ([two_to(-14) - 3.0, 3.0], &[-5.999_328_635_632_764, 10.999_267_589_300_871]),
            ([two_to(-33), -3.0], &[-0.166_666_666_702_238, -0.305_555_555_647_178_73]),
        ],
    );
    let beside_pole = [-1.098_610_540_264_577_4, 1.833_334_631_391_098_5];
    check_cases(device, |[a, b]| lbeta(a, b), &[([two_to(-20) - 3.0, 3.0], &beside_pole)]);
    check_cases(device, |[n, k]| lchoose(n, k), &[([0.0, -31.0 / 64.0], &[-0.421_039_276_815_673_66])]);
    // A power too large for its predecessor to be a float is still even.
    check_cases(device, |[s, q]| zeta(s, q), &[([two_to(25), -0.5], &[INF]), ([two_to(100), -0.5], &[INF])]);
}

fn slopes_outlast_the_underflow_of_their_factors(device: &Device) {
    let two_to = |n: i32| 2f64.powi(n);
    let partial = |f: fn(&[Tensor<1>]) -> Tensor<1>, at: &[f64], position: usize, expected: f64| {
        for dtype in main_precisions(device) {
            let found = with_gradients(&columns(&[at], at.len(), device, dtype), f).remove(position + 1);
            assert_close(&found, &[expected], 1e-5);
        }
    };
    partial(|x| igamma_grad_a(&x[0], &x[1]), &[0.375, two_to(-130)], 1, -1.059_613_093_250_251_7e26);
    partial(|x| igamma_grad_a(&x[0], &x[1]), &[0.375, 0.0], 1, -INF);
    let huge_shape = [2.5, two_to(80), 3.0 * two_to(-80)];
    partial(|x| betainc(&x[0], &x[1], &x[2]), &huge_shape, 1, 4.829_296_144_421_868e-25);
    let both_extremes = [two_to(-100), two_to(53), two_to(-56)];
    partial(|x| log_betaincc(&x[0], &x[1], &x[2]), &both_extremes, 1, -6.035_190_993_147_334e-17);
    // With equal shapes the deviation is 1/√(8a), and one of them below the mean has this density.
    let (narrow, density) =
        ([two_to(120), two_to(120), 0.158_655_253_931_457_05], (-0.5f64).exp() / TAU.sqrt());
    partial(|x| betainc_inv(&x[0], &x[1], &x[2]), &narrow, 2, two_to(-123).sqrt() / density);
}

fn incomplete_beta_at_its_edges(device: &Device) {
    let lower: [([f64; 3], &[f64]); 9] = [
        ([1.0, 3.0, 0.0], &[0.0, 0.0, 0.0, 3.0]),
        ([2.0, 3.0, 0.0], &[0.0, 0.0, 0.0, 0.0]),
        ([0.5, 3.0, 0.0], &[0.0, 0.0, 0.0, INF]),
        ([4.5, 1.0, 1.0], &[1.0, 0.0, 0.0, 4.5]),
        ([1.0, 1.0, 0.5], &[0.5, -0.5 * LN_2, 0.5 * LN_2, 1.0]),
        ([0.0, 1.0, 0.5], &[1.0, -LN_2]),
        ([INF, 1.0, 0.5], &[0.0, 0.0, 0.0, 0.0]),
        // The slope is √(4a/π) in the limit.
        ([1e30, 1e30, 0.5], &[0.5, -2.820_947_918e-16, 2.820_947_918e-16, 1.128_379_167e15]),
        ([1.0, 1.0, 1.5], &[NAN, NAN, NAN, NAN]),
    ];
    check_cases(device, |[a, b, x]| betainc(a, b, x), &lower);
    check_cases(device, |[a, b, x]| 1.0 - betaincc(a, b, x), &lower);
    check_cases(
        device,
        |[a, b, x]| log_betaincc(a, b, x),
        &[([1.0, 3.0, 0.0], &[0.0, 0.0, 0.0, -3.0]), ([2.0, 3.0, 1.0], &[-INF, 0.0, 0.0, 0.0])],
    );
}

fn inverses_at_the_ends_and_past_underflow(device: &Device) {
    // For a = 1/2 and tiny p, x is πp²/4, which underflows in `f32` where its slope does not.
    let p = 2f64.powi(-100);
    check_cases(
        device,
        |[a, p]| igamma_inv(a, p),
        &[
            ([1.0, 0.0], &[0.0, 0.0, 1.0]),
            ([0.5, 0.0], &[0.0, 0.0, 0.0]),
            ([2.0, 1.0], &[INF, 0.0, INF]),
            ([1e30, 0.5], &[1e30, 1.0]),
        ],
    );
    check_cases(device, |[a, q]| igammac_inv(a, q), &[([1.0, 1.0], &[0.0, 0.0, -1.0])]);
    check_cases(
        device,
        |[a, b, p]| betainc_inv(a, b, p),
        &[
            ([1.0, 4.0, 0.0], &[0.0, 0.0, 0.0, 0.25]),
            ([4.0, 1.0, 1.0], &[1.0, 0.0, 0.0, 0.25]),
            ([1e-20, 1e-20, 0.5], &[0.5]),
            ([1e30, 3e30, 0.1], &[0.25]),
        ],
    );
    let slope_in_p = |f: &dyn Fn(&[Tensor<1>]) -> Tensor<1>, at: &[f64]| {
        with_gradients(&columns(&[at], at.len(), device, DType::F32), f).remove(at.len())
    };
    assert_close(&slope_in_p(&|x| igamma_inv(&x[0], &x[1]), &[0.5, p]), &[PI / 2.0 * p], 1e-6);
    assert_close(&slope_in_p(&|x| betainc_inv(&x[0], &x[1], &x[2]), &[0.5, 1.0, p]), &[2.0 * p], 1e-5);
    check_cases(
        device,
        |[x]| erf_inv(x),
        &[([-0.999_999_940_395_355_2], &[-3.832_506_856_900_711]), ([1.0], &[INF, INF])],
    );
}

fn bessel_functions_of_any_order_beside_zero(device: &Device) {
    let tiny = 0.5f64.powi(100);
    check_cases(
        device,
        |[v, x]| ive(v, x),
        &[
            ([0.0, 0.0], &[1.0, -INF, -1.0]),
            ([0.5, 0.0], &[0.0, 0.0, INF]),
            ([1.0, 0.0], &[0.0, 0.0, 0.5]),
            ([2.0, 0.0], &[0.0, 0.0, 0.0]),
        ],
    );
    // The value underflows, and its slope does not.
    let slopes = with_gradients(&columns(&[[2.0, tiny]], 2, device, DType::F32), |x| ive(&x[0], &x[1]));
    assert_close(&slopes[2], &[tiny / 4.0], 1e-5);
    check_cases(
        device,
        |[v, x]| log_iv(v, x),
        &[([0.0, 0.0], &[0.0, -INF, 0.0]), ([3.0, 0.0], &[-INF, -INF, INF])],
    );
    check_cases(
        device,
        |[v, x]| iv_ratio(v, x),
        &[
            ([1.0, 0.0], &[0.0, 0.0, 0.25]),
            ([63.0, 0.0], &[0.0, 0.0, 1.0 / 128.0]),
            ([1.0, INF], &[1.0, 0.0, 0.0]),
        ],
    );
}

fn odd_and_even_functions_at_zero(device: &Device) {
    type Function = fn(Tensor<1>) -> Tensor<1>;
    let at_zero: [(Function, [f64; 2]); 17] = [
        (i0, [1.0, 0.0]),
        (i0e, [1.0, 0.0]),
        (i1, [0.0, 0.5]),
        (i1e, [0.0, 0.5]),
        (log_i0, [0.0, 0.0]),
        (erf, [0.0, FRAC_2_SQRT_PI]),
        (erfc, [1.0, -FRAC_2_SQRT_PI]),
        (erfcx, [1.0, -FRAC_2_SQRT_PI]),
        (erf_inv, [0.0, 1.0 / FRAC_2_SQRT_PI]),
        (ndtr, [0.5, TAU.sqrt().recip()]),
        (log_ndtr, [-LN_2, 2.0 / TAU.sqrt()]),
        (dawsn, [0.0, 1.0]),
        (sinc, [1.0, 0.0]),
        (softplus, [LN_2, 0.5]),
        (log_expit, [-LN_2, 0.5]),
        (expit, [0.5, 0.25]),
        (log1pmx, [0.0, 0.0]),
    ];
    for (function, expected) in at_zero {
        check_cases(device, |[x]| function(x), &[([0.0], &expected), ([-0.0], &expected)]);
    }
    check_cases(device, |[p]| ndtri(p), &[([0.5], &[0.0, TAU.sqrt()])]);
    check_cases(device, |[p]| logit(p), &[([0.5], &[0.0, 4.0])]);
    check_cases(
        device,
        |[h, a]| owens_t(h, a),
        &[
            ([0.0, 0.0], &[0.0, 0.0, 1.0 / TAU]),
            ([0.0, 1.0], &[0.125, 0.0, 0.5 / TAU]),
            ([0.0, INF], &[0.25, 0.0, 0.0]),
        ],
    );
}

fn log_space_at_ties_and_masks(device: &Device) {
    check_cases(
        device,
        |[x, y]| logaddexp(x, y),
        &[
            ([0.0, 0.0], &[LN_2, 0.5, 0.5]),
            ([-INF, -INF], &[-INF, 0.0, 0.0]),
            ([-INF, 2.0], &[2.0, 0.0, 1.0]),
            ([INF, INF], &[INF, 0.5, 0.5]),
        ],
    );
    check_cases(
        device,
        |[x, y]| logsubexp(x, y),
        &[([2.0, -INF], &[2.0, 1.0, 0.0]), ([-INF, -INF], &[-INF, 0.0, 0.0])],
    );
    check_cases(
        device,
        |[x, y]| kl_div(x, y),
        &[([0.0, 2.0], &[2.0, 0.0, 1.0]), ([0.3, 0.3], &[0.0, 0.0, 0.0])],
    );
    check_cases(
        device,
        |[x, y]| xlog1py(x, y),
        &[([0.0, -1.0], &[0.0, 0.0, 0.0]), ([2.0, 0.0], &[0.0, 0.0, 2.0])],
    );
    check_cases(device, |[x]| log1mexp(x), &[([0.0], &[-INF, 0.0]), ([-INF], &[0.0, 0.0])]);
    check_cases(device, |[x]| entr(x), &[([0.0], &[0.0, 0.0]), ([1.0], &[0.0, -1.0])]);
    let cases = |shift: f64| -> [([f64; 2], &[f64]); 3] {
        [
            ([2.0 - shift, 0.0], &[LN_2, 0.5, 0.5 * LN_2 * LN_2]),
            ([1.0 - shift, 3.0], &[0.0, 1.0, 0.0]),
            ([-shift, 1.0], &[-1.0, 1.0, 1.0]),
        ]
    };
    check_cases(device, |[x, lambda]| boxcox(x, lambda), &cases(0.0));
    check_cases(device, |[x, lambda]| boxcox1p(x, lambda), &cases(1.0));
}

#[test]
fn numbers_outside_the_domain_panic() {
    assert_panics("igamma: `a` must be at least 0, found -1", || igamma::<1>(-1, 1.0));
    assert_panics("igammac: `x` must be at least 0, found NaN", || igammac::<1>(1, NAN));
    assert_panics("polygamma: `n` must be a whole number, at least 0, found 1.5", || {
        polygamma::<1>(1.5, 1.0)
    });
    assert_panics("betainc: `x` must be between 0 and 1, found 1.5", || betainc::<1>(1, 1, 1.5));
    assert_panics("erf_inv: `x` must be between -1 and 1, found 2", || erf_inv::<1>(2));
    assert_panics("zeta: `s` must be at least 1, found 0.5", || zeta::<1>(0.5, 1));
    assert_panics("multigammaln: `d` must be a whole number from 1 to 8192, found 9000", || {
        multigammaln::<1>(1e4, 9000)
    });
    assert_panics("multigammaln: `a` must be above (d - 1)/2 = 1, found 1", || multigammaln::<1>(1, 3));
    let [x, y] = [2, 3].map(|length| Tensor::<1>::ones([length], &Device::flex()));
    assert_panics("xlogy: `y` has shape [3], which does not broadcast with the shape [2] of `x`", || {
        xlogy(x, y)
    });
}
