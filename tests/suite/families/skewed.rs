//! SkewNormal, InverseGaussian and GeneralizedExtremeValue.

use crate::{conformance::Space, support::*};
use burn::{prelude::*, tensor::DType};
use burn_prob::{Support, prelude::*};
use std::f64::consts::{EULER_GAMMA, FRAC_2_PI, LN_2, PI, TAU};

conform! {
    skew_normal "SkewNormal" |m, s, a| SkewNormal::new(m, s, a), [rsample entropy moments mode cdf], Space::Line,
        sets: [[0.5, 2, 3], [1, 1, 0], [-3, 0.1, -0.7], [0, 1.5, -20]],
        extremes: [[0, 1e-6, 1e4], [1, 1e8, -1e8], [1e8, 1e-6, 2], [0, 1, 1e30], [0, 1, -1e-30]],
        tables: [
            log_prob [3, 4], cdf [7, 6], log_cdf [5, 6], sf [6, 4], log_sf [7, 5], icdf [4, 7], isf [4, 7],
            entropy [2, 4], mean [3, 4], stddev [2, 7], mode [3, 4],
        ];
    inverse_gaussian "InverseGaussian" |m, c| InverseGaussian::new(m, c), [rsample entropy moments mode cdf], Space::Line,
        sets: [[1.5, 4], [3, 0.2], [0.01, 5]], extremes: [[1e-6, 1e8], [1e8, 1e-6], [1e8, 1e8], [1e-6, 1e-6], [1, 1e-4]],
        tables: [
            log_prob [4, 5], cdf [4, 7], log_cdf [4, 5], sf [6, 5], log_sf [3, 6], icdf [6, 10], isf [5, 8],
            entropy [2, 3], stddev [2, 4], mode [3, 5],
        ];
    generalized_extreme_value "GeneralizedExtremeValue" |m, s, c| GeneralizedExtremeValue::new(m, s, c),
        [rsample entropy moments mode cdf], Space::Line,
        sets: [[0.5, 2, 0.2], [1, 1, 0], [-3, 0.1, -0.4], [0, 3, 1.5], [0, 2.5, -1.25]],
        extremes: [[0, 1e-6, 100], [1, 1, 1e8], [0, 1, -1], [-1, 3, -3], [1, 3, 3], [0.1, 1e8, -1e8], [1e8, 1e-6, -2], [1e8, 1e-6, 0.1]],
        tables: [
            log_prob [4, 7], cdf [9, 10], log_cdf [2, 4], sf [2, 4], log_sf [7, 6], icdf [3, 4], isf [3, 4],
            entropy [2, 1], mean [2, 4], stddev [4, 6], mode [2, 4],
        ];
}

#[test]
fn skew_normal_is_smooth_through_the_normal() {
    let (device, family) = (Device::flex(), |a| SkewNormal::new(0.0, 1.0, a));
    let (skews, lean) = ([0.0, 1e-30, -1e-30], FRAC_2_PI.sqrt());
    let at_median = [0.5, -1.0 / PI, TAU.sqrt().recip()];
    check_cases(&device, |[a, x]| family(a).cdf(x), &skews.map(|a| ([a, 0.0], &at_median[..])));
    for statistic in [|p: &SkewNormal<1>| p.mean(), |p: &SkewNormal<1>| p.mode()] {
        check_cases(
            &device,
            |[a]| statistic(&family(a)),
            &[([0.0], &[0.0, lean]), ([-1e-30], &[-1e-30 * lean, lean])],
        );
    }
}

/// Below the location lies atan(1/α)/π.
#[test]
fn a_huge_skewness_leaves_a_half_normal_and_a_sliver() {
    let (device, family) = (Device::flex(), |a| SkewNormal::new(0.0, 1.0, a));
    check_cases(
        &device,
        |[a, x]| family(a).cdf(x),
        &[([1e30, 0.0], &[1e-30 / PI]), ([1e30, -1.0], &[0.0, 0.0, 0.0])],
    );
    let half = HalfNormal::new(single(&[1.0], &device));
    let (steep, points) = (family(single(&[1e30], &device)), single(&[1e-10, 0.3, 0.9], &device));
    assert_close(&read(steep.icdf(&points)), &read(half.icdf(&points)), 1e-6);
    assert_close(&read(steep.log_sf(&points)), &read(half.log_sf(&points)), 1e-6);
    assert_close(&read(steep.entropy()), &read(half.entropy()), 1e-6);
}

/// With a huge mean it is Lévy's distribution, whose upper side is erf √(λ/(2x)).
#[test]
fn inverse_gaussian_keeps_its_upper_tail_where_the_terms_cancel() {
    let side = FRAC_2_PI.sqrt() * 1e-8;
    check_cases(
        &Device::flex(),
        |[mean, x]| InverseGaussian::new(mean, 1.0).log_sf(x),
        &[([1e30, 1e16], &[side.ln()]), ([1.0, 1e32], &[-5e31, 1e32, -0.5])],
    );
}

/// The standard deviation is an eighth of the spacing of floats, so u² would otherwise be 0 for nearly every draw.
#[test]
fn a_narrow_inverse_gaussian_scores_its_draws_unrounded() {
    let narrow = InverseGaussian::new(single(&[1.5], &Device::flex()), 1.5e16);
    let (draws, log_q) = narrow.rsample_and_log_prob_with(Key::new(1), [10_000]);
    assert_within(&read(narrow.log_prob(&draws)), &read(log_q.clone()), 1e-4);
    assert_within(&[-mean(&read(log_q))], &read(narrow.entropy()), 0.03);
    assert_within(&[variance(&read(narrow.cdf(&draws)))], &[1.0 / 12.0], 0.003);
}

#[test]
fn the_extreme_value_is_smooth_through_the_gumbel() {
    let (device, family) = (Device::flex(), |shape| GeneralizedExtremeValue::new(0.0, 1.0, shape));
    let (shapes, t, apery) = ([0.0, 1e-30, -1e-30, 1e-9], (-3f64).exp(), 1.202_056_903_159_594);
    let at = |method: fn(&GeneralizedExtremeValue<1>, Tensor<1>) -> Tensor<1>, x: f64, expected: &[f64]| {
        check_cases(&device, |[c, x]| method(&family(c), x), &shapes.map(|shape| ([shape, x], expected)));
    };
    at(|p, x| p.log_prob(x), 3.0, &[-3.0 - t, 1.5 - 4.5 * t, t - 1.0]);
    at(|p, x| p.log_cdf(x), 3.0, &[-t, -4.5 * t, t]);
    at(|p, x| p.icdf(x), 0.5, &[-LN_2.ln(), LN_2.ln().powi(2) / 2.0, 2.0 / LN_2]);
    let spread = PI * PI / 6.0;
    at(|p, _| p.mean(), 0.0, &[EULER_GAMMA, (EULER_GAMMA.powi(2) + spread) / 2.0]);
    at(|p, _| p.variance(), 0.0, &[spread, 2.0 * (EULER_GAMMA * spread + apery)]);
    check_cases(&device, |[c]| family(c).mode(), &[([0.0], &[0.0, -1.0]), ([1e-20], &[-1e-20, -1.0])]);
}

#[test]
fn the_extreme_value_ends_where_its_shape_says() {
    let (device, family) = (Device::flex(), |shape| GeneralizedExtremeValue::new(0.0, 2.0, shape));
    check_cases(
        &device,
        |[c, x]| family(c).log_prob(x),
        &[
            ([-0.5, 4.0], &[-INF, 0.0, 0.0]),
            ([0.5, -4.0], &[-INF, 0.0, 0.0]),
            ([-1.0, 2.0], &[-LN_2, -INF, 0.0]),
            ([-2.0, 1.0], &[INF, 0.0, 0.0]),
            ([-2.0, 1.5], &[-INF, 0.0, 0.0]),
            ([1e8, 1e36], &[-102.313_744]),
            ([-1e8, -1e36], &[-102.313_744]),
        ],
    );
    check_cases(
        &device,
        |[c, x]| family(c).cdf(x),
        &[([-0.5, 4.0], &[1.0, 0.0, 0.0]), ([0.5, -4.0], &[0.0; 3])],
    );
    check_cases(&device, |[c]| family(c).mean(), &[([1.0], &[INF, 0.0]), ([-1e30], &[-INF, 0.0])]);
    check_cases(&device, |[c]| family(c).variance(), &[([0.5], &[INF, 0.0]), ([-1e30], &[INF, 0.0])]);

    let support = |shape: f64| GeneralizedExtremeValue::<1>::new(1.0, 2.0, shape).support();
    let (Support::Real, Support::GreaterThan(first), Support::LessThan(last), Support::Interval(low, high)) =
        (support(0.0), support(0.5), support(-0.5), family(single(&[-0.5, 0.0, 1.0], &device)).support())
    else {
        panic!("a support is of the wrong kind")
    };
    let ends = [first, last, low, high].map(|end| read(end.into_tensor(&device)));
    assert_same(&ends.concat(), &[-3.0, 5.0, -INF, -INF, -2.0, 4.0, INF, INF]);
}

#[test]
fn extreme_values_beside_either_end_stay_inside_and_are_scored_unrounded() {
    for dtype in [DType::F16, DType::BF16, DType::F32, DType::F64] {
        for shape in [-60.0, 60.0f64] {
            let family = GeneralizedExtremeValue::new(vector(&[0.0], &Device::flex(), dtype), 60.0, shape);
            let (draws, log_q) = family.rsample_and_log_prob_with(Key::new(1), [500]);
            let inwards =
                read(family.sample_with(Key::new(1), [500])).into_iter().map(|x| x * shape.signum());
            assert_same(&[inwards.fold(INF, f64::min)], &[epsilon(dtype) / 2.0 - 1.0]);
            assert_within(&read(family.log_prob(&draws)), &read(log_q), 1000.0 * epsilon(dtype));
        }
    }
}

/// At each probability, `icdf` and `isf` must lie within 8 ε of where their tails reach it.
fn assert_inverts(what: &str, family: impl Cdf<1>, dtype: DType) {
    let (device, slack) = (Device::flex(), 8.0 * epsilon(dtype));
    let chances = [1e-36, 1e-20, 1e-9, 1e-4, 0.03, 0.3, 0.5, 0.8].map(|p| rounded(p, dtype));
    let of = |values: &[f64]| vector(values, &device, dtype);
    for sign in [1.0, -1.0] {
        let found = read(if sign > 0.0 { family.icdf(of(&chances)) } else { family.isf(of(&chances)) });
        let [less, more] = [-sign, sign].map(|way| {
            let x = of(&Vec::from_iter(found.iter().map(|x| x + way * (slack * x.abs() + 1e-37))));
            read(if sign > 0.0 { family.cdf(x) } else { family.sf(x) })
        });
        for (i, p) in chances.into_iter().enumerate() {
            let fits = less[i] <= p * (1.0 + slack) && more[i] >= p * (1.0 - slack);
            assert!(
                fits,
                "{what} in {dtype:?}, side {sign}: {:e} has {:e} to {:e}, not {p:e}",
                found[i], less[i], more[i]
            );
        }
    }
}

#[test]
fn newtons_method_converges_for_every_shape() {
    for dtype in [DType::F32, DType::F64] {
        for shape in (-15..=15).map(|power| 100f64.powi(power)) {
            let of = |x: f64| vector(&[x], &Device::flex(), dtype);
            assert_inverts(&format!("skewness {shape:e}"), SkewNormal::new(0.0, 1.0, of(shape)), dtype);
            assert_inverts(&format!("skewness -{shape:e}"), SkewNormal::new(0.0, 1.0, of(-shape)), dtype);
            assert_inverts(&format!("concentration {shape:e}"), InverseGaussian::new(1.0, of(shape)), dtype);
        }
    }
}
