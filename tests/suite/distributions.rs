//! The families at their edges, and what they share. `families` has the interior.

use crate::support::*;
use burn::{module::Param, prelude::*, tensor::DType};
use burn_prob::{Support, prelude::*};
use std::f64::consts::{E, LN_2};

on_devices!(
    log_prob_at_the_edges_of_the_support,
    tails_at_the_ends_of_the_line,
    gradients_overflow_no_sooner_than_they_must,
    quantiles_at_the_ends,
    poisson_quantiles_invert_the_cdf,
    moments_modes_and_entropies,
    a_bad_parameter_spoils_only_its_element,
    shapes_line_up_from_the_right,
    events_are_summed,
    an_event_outside_the_support_has_no_gradient,
    half_precision_densities_are_rounded_once,
    validation_names_the_element,
);

/// ln √(2π).
const C: f64 = 0.918_938_533_204_672_8;

fn log_prob_at_the_edges_of_the_support(device: &Device) {
    check_cases(
        device,
        |[a, r, x]| Gamma::new(a, r).log_prob(x),
        &[
            ([2.0, 1.0, -1.0], &[-INF, 0.0, 0.0, 0.0]),
            ([2.0, 1.0, 0.0], &[-INF, 0.0, 0.0, 0.0]),
            ([1.5, 1.0, 0.0], &[-INF, 0.0, 0.0, 0.0]),
            ([0.5, 1.0, 0.0], &[INF, 0.0, 0.0, 0.0]),
            ([1.0, 2.0, 0.0], &[LN_2, -INF, 0.5, -2.0]),
            ([0.5, 1.0, INF], &[-INF, 0.0, 0.0, 0.0]),
            ([9.0, 1.0, INF], &[-INF, 0.0, 0.0, 0.0]),
            ([2.0, 1.0, NAN], &[NAN, NAN, NAN, NAN]),
            // The product of the rate and the value underflows in `f32`.
            ([3.0, 2f64.powi(-100), 2f64.powi(-100)], &[-501.0 * LN_2]),
        ],
    );
    check_cases(
        device,
        |[r, x]| Exponential::new(r).log_prob(x),
        &[
            ([2.0, 0.0], &[LN_2, 0.5, -2.0]),
            ([2.0, -1.0], &[-INF, 0.0, 0.0]),
            ([2.0, INF], &[-INF, 0.0, 0.0]),
        ],
    );
    check_cases(
        device,
        |[m, s, x]| Normal::new(m, s).log_prob(x),
        &[([0.0, 1.0, INF], &[-INF, 0.0, 0.0, 0.0]), ([0.0, 1.0, 0.0], &[-C, 0.0, -1.0, 0.0])],
    );
    check_cases(
        device,
        |[m, s, x]| LogNormal::new(m, s).log_prob(x),
        &[
            ([0.0, 1.0, 0.0], &[-INF, 0.0, 0.0, 0.0]),
            ([0.0, 1.0, -1.0], &[-INF, 0.0, 0.0, 0.0]),
            ([0.0, 1.0, INF], &[-INF, 0.0, 0.0, 0.0]),
        ],
    );
    check_cases(
        device,
        |[r, k]| Poisson::new(r).log_prob(k),
        &[
            ([0.0, 0.0], &[0.0, -1.0, 0.0]),
            ([0.0, 1.0], &[-INF, 0.0, 0.0]),
            ([2.0, 1.5], &[-INF, 0.0, 0.0]),
            ([2.0, -1.0], &[-INF, 0.0, 0.0]),
            ([2.0, INF], &[-INF, 0.0, 0.0]),
        ],
    );
    check_cases(
        device,
        |[r, k]| Poisson::from_log_rate(r).log_prob(k),
        &[
            ([-INF, 0.0], &[0.0, 0.0, 0.0]),
            ([-INF, 2.0], &[-INF, 0.0, 0.0]),
            ([-2000.0, 2.0], &[-4000.0 - LN_2, 2.0, 0.0]),
            ([2000.0, 2.0], &[-INF, 0.0, 0.0]),
        ],
    );
}

/// At `below` the CDF is exactly 0, and at +∞ it is 1. No gradient there may be NaN.
fn check_ends<const N: usize, P: Cdf<1>>(
    device: &Device,
    below: &[f64],
    family: impl Fn([Tensor<1>; N]) -> P,
) {
    let xs = [below, &[INF]].concat();
    let inputs = [vec![single(&vec![2.0; xs.len()], device); N], vec![single(&xs, device)]].concat();
    type Method<P> = fn(&P, Tensor<1>) -> Tensor<1>;
    let methods: [(Method<P>, [f64; 2]); 4] =
        [(P::cdf, [0.0, 1.0]), (P::sf, [1.0, 0.0]), (P::log_cdf, [-INF, 0.0]), (P::log_sf, [0.0, -INF])];
    for (method, [low, high]) in methods {
        let results =
            with_gradients(&inputs, |x| method(&family(std::array::from_fn(|i| x[i].clone())), x[N].clone()));
        assert_same(&results[0], &[vec![low; below.len()], vec![high]].concat());
        results[1..].iter().for_each(|gradient| assert_same(gradient, &vec![0.0; xs.len()]));
    }
}

fn tails_at_the_ends_of_the_line(device: &Device) {
    check_ends(device, &[-INF], |[m, s]| Normal::new(m, s));
    check_ends(device, &[-INF, -1.0, 0.0], |[m, s]| LogNormal::new(m, s));
    check_ends(device, &[-INF, -1.0, 0.0], |[a, r]| Gamma::new(a, r));
    check_ends(device, &[-INF, -1.0], |[r]| Exponential::new(r));
    check_ends(device, &[-INF, -0.5], |[r]| Poisson::new(r));
    check_cases(
        device,
        |[m, s, x]| Normal::new(m, s).cdf(x),
        &[([1.0, 2.0, -14.0], &[3.190_891_672_910_896_3e-14])],
    );
    check_cases(
        device,
        |[r, k]| Poisson::new(r).cdf(k),
        &[([0.0, 0.0], &[1.0, -1.0]), ([1.0, 1.9], &[2.0 / E, -1.0 / E, 0.0])],
    );
}

/// The values are from mpmath.
fn gradients_overflow_no_sooner_than_they_must(device: &Device) {
    let near =
        |found: Vec<Vec<f64>>, part: usize, expected: f64| assert_close(&found[part], &[expected], 3e-5);
    let inputs = |values: [f64; 3]| values.map(|x| single(&[x], device));
    let cdf = with_gradients(&inputs([0.01, 1.0, 2f64.powi(-149)]), |x| Gamma::new(&x[0], &x[1]).cdf(&x[2]));
    near(cdf, 2, 3.5804414e-03);
    let log_cdf = with_gradients(&inputs([2.0, 1e-3, 1e-36]), |x| Gamma::new(&x[0], &x[1]).log_cdf(&x[2]));
    near(log_cdf.clone(), 2, 2000.0);
    near(log_cdf, 3, 2e36);
    let cdf =
        with_gradients(&inputs([0.0, 20.0, 2f64.powi(-133)]), |x| LogNormal::new(&x[0], &x[1]).cdf(&x[2]));
    near(cdf, 3, 5.2866218e33);
    assert_close(&read(LogNormal::new(single(&[89.0], device), 1e-3).stddev()), &[4.489_616e35], 1e-5);
}

fn quantiles_at_the_ends(device: &Device) {
    check_cases(
        device,
        |[m, s, p]| Normal::new(m, s).icdf(p),
        &[
            ([1.0, 2.0, 0.0], &[-INF, 0.0, 0.0, 0.0]),
            ([1.0, 2.0, 0.5], &[1.0, 1.0, 0.0, 2.0 * C.exp()]),
            ([1.0, 2.0, 1.0], &[INF, 0.0, 0.0, 0.0]),
            ([1.0, 2.0, 1.5], &[NAN]),
        ],
    );
    check_cases(
        device,
        |[m, s, p]| LogNormal::new(m, s).icdf(p),
        &[
            ([1.0, 2.0, 0.0], &[0.0, 0.0, 0.0]),
            ([1.0, 2.0, 0.5], &[E, E, 0.0, 2.0 * E * C.exp()]),
            ([1.0, 2.0, 1.0], &[INF]),
        ],
    );
    check_cases(
        device,
        |[a, r, p]| Gamma::new(a, r).icdf(p),
        &[
            ([3.0, 2.0, 0.0], &[0.0, 0.0, 0.0]),
            ([3.0, 2.0, 1.0], &[INF, 0.0, 0.0, 0.0]),
            ([1e30, 2.0, 0.3], &[5e29]),
            ([1e-30, 2.0, 0.99], &[0.0, 0.0, 0.0]),
            ([3.0, 2.0, -0.1], &[NAN]),
        ],
    );
    check_cases(
        device,
        |[r, p]| Exponential::new(r).icdf(p),
        &[
            ([2.0, 0.0], &[0.0, 0.0, 0.5]),
            ([2.0, 1e-20], &[5e-21]),
            ([2.0, 0.5], &[LN_2 / 2.0, -LN_2 / 4.0, 1.0]),
            ([2.0, 1.0], &[INF, 0.0, 0.0]),
        ],
    );
    check_cases(
        device,
        |[r, p]| Poisson::new(r).icdf(p),
        &[
            ([3.0, 0.0], &[0.0, 0.0, 0.0]),
            ([3.0, 1.0], &[INF]),
            ([0.0, 0.7], &[0.0]),
            ([0.0, 1.0], &[0.0]),
            ([1e20, 0.3], &[1e20]),
        ],
    );
}

fn poisson_quantiles_invert_the_cdf(device: &Device) {
    let grid = [1e-3, 0.7, 9.0, 150.0, 1e6].into_iter().flat_map(|rate: f64| {
        (-40..12).map(move |z| [rate, (rate + f64::from(z) / 4.0 * rate.sqrt()).floor().max(0.0)])
    });
    let (rates, counts): (Vec<f64>, Vec<f64>) = grid.map(<(f64, f64)>::from).unzip();
    let poisson = Poisson::new(single(&rates, device));
    // The quantile follows the exact function, which a rounded `cdf` may pass. So these lie just beside each step.
    let flex = Device::flex();
    let exact =
        read(Poisson::new(single(&rates, &flex).cast(DType::F64)).cdf(vector(&counts, &flex, DType::F64)));
    let below = Vec::from_iter(
        exact.iter().map(|p| if f64::from(*p as f32) > *p { (*p as f32).next_down() } else { *p as f32 }),
    );
    let at = |p: Vec<f32>| poisson.icdf(Tensor::<1>::from_floats(p.as_slice(), device));
    assert_same(&read(at(below.iter().map(|p| p.next_up()).collect()) - 1.0), &counts);
    assert_same(&read(at(below)), &counts);
}

fn moments_modes_and_entropies(device: &Device) {
    fn summary<P: Moments<1> + Mode<1, Kind = Float>>(p: P) -> Vec<f64> {
        [p.mean(), p.variance(), p.stddev(), p.mode()].map(read).concat()
    }
    let number = |x| single(&[x], device);
    assert_same(&summary(Normal::new(number(-1.0), 3.0)), &[-1.0, 9.0, 3.0, -1.0]);
    assert_same(&summary(Exponential::new(number(4.0))), &[0.25, 0.0625, 0.25, 0.0]);
    assert_same(&summary(Gamma::new(number(9.0), 2.0)), &[4.5, 2.25, 1.5, 4.0]);
    assert_same(&summary(Gamma::new(number(0.25), 2.0)), &[0.125, 0.0625, 0.25, 0.0]);
    assert_same(&summary(Poisson::new(number(6.25))), &[6.25, 6.25, 2.5, 6.0]);
    assert_close(&summary(Poisson::from_log_rate(number(2.0))), &[E * E, E * E, E, 7.0], 2e-7);
    for scale in [2f64.powi(-20), 0.5, 2.0] {
        let (square, variance) = (scale * scale, (scale * scale).exp_m1() * (2.0 + scale * scale).exp());
        let expected = [(1.0 + square / 2.0).exp(), variance, variance.sqrt(), (1.0 - square).exp()];
        assert_close(&summary(LogNormal::new(number(1.0), scale)), &expected, 4e-7);
    }
    check_cases(device, |[m, s]| Normal::new(m, s).entropy(), &[([5.0, 2.0], &[C + 0.5 + LN_2, 0.0, 0.5])]);
    check_cases(
        device,
        |[m, s]| LogNormal::new(m, s).entropy(),
        &[([5.0, 2.0], &[C + 5.5 + LN_2, 1.0, 0.5])],
    );
    check_cases(device, |[r]| Exponential::new(r).entropy(), &[([2.0], &[1.0 - LN_2, -0.5])]);
}

fn a_bad_parameter_spoils_only_its_element(device: &Device) {
    let bad = single(&[-1.0, NAN, INF, 2.0], device);
    let (normal, gamma, poisson) = (Normal::new(0.0, &bad), Gamma::new(&bad, 1.0), Poisson::new(&bad));
    let results = [
        normal.log_prob(1.0),
        normal.mean(),
        normal.rsample_with(Key::new(0), [4]),
        gamma.log_prob(-1.0),
        gamma.sample_with(Key::new(0), [4]),
        gamma.rsample_and_log_prob_with(Key::new(0), [4]).1,
        poisson.sample_with(Key::new(0), [4]),
        poisson.mode(),
        Exponential::new(&bad).cdf(1.0),
        LogNormal::new(0.0, &bad).entropy(),
        kl_divergence(&normal, &Normal::new(0.0, 1.0)),
    ];
    for (case, result) in results.into_iter().enumerate() {
        assert_eq!(
            Vec::from_iter(read(result).iter().map(|x| x.is_nan())),
            [true, true, true, false],
            "case {case}"
        );
    }
}

fn shapes_line_up_from_the_right(device: &Device) {
    let loc = Param::from_tensor(shaped(&[1.0, 2.0], [2, 1], &device.clone().autodiff(), DType::F32));
    let normal = Normal::new(&loc, Tensor::<2>::ones([1, 3], device));
    assert_eq!((normal.dims(), &normal.device()), ([2, 3], device));
    assert_same(&read(normal.loc()), &[1.0, 1.0, 1.0, 2.0, 2.0, 2.0]);
    let log_prob = normal.log_prob(Tensor::<3>::zeros([5, 1, 1], device));
    assert_eq!(log_prob.dims(), [5, 2, 3]);
    assert_same(&read(loc.grad(&log_prob.backward()).unwrap()), &[-15.0, -30.0]);

    with_seed_lock(|| {
        assert!(
            normal.rsample().is_tracked()
                && !normal.sample().is_tracked()
                && !normal.detach().mean().is_tracked()
        );
        assert_eq!(normal.expand([4, 2, 3]).entropy().dims(), [4, 2, 3]);
        assert_eq!(normal.rsample_shaped([0, 2, 3]).dims(), [0, 2, 3]);
        assert_eq!(normal.to_device(&Device::flex()).sample().device(), Device::flex());
        assert_eq!(&Gamma::new(1, 1).to_device(device).sample().device(), device);
    });
    for dtype in [precisions(device), half_precisions(device)].concat() {
        let x = vector(&[0.5], device, dtype);
        assert_eq!(
            [Gamma::new(2.0, 1.0).log_prob(&x).dtype(), Gamma::new(2.0, &x).concentration().dtype()],
            [dtype; 2]
        );
    }
}

fn events_are_summed(device: &Device) {
    let rate = Tensor::<3>::ones([2, 3, 4], device);
    let (base, other) = (Exponential::new(&rate), Exponential::new(2.0).expand([1, 1]));
    for (axes, dims) in [[2, 3, 4], [2, 3, 1], [2, 1, 1]].into_iter().enumerate() {
        let (joint, size) = (base.to_event(axes), [1.0, 4.0, 12.0][axes]);
        let each = |value: f64| vec![value * size; dims.iter().product()];
        assert_eq!(
            (joint.event_rank(), joint.entropy().dims(), joint.mean().dims()),
            (axes, dims, [2, 3, 4])
        );
        assert_same(&read(joint.log_prob(&rate)), &each(-1.0));
        assert_close(&read(kl_divergence(&joint, &other.to_event(axes))), &each(1.0 - LN_2), 3e-7);
        let (draw, log_prob) = with_seed_lock(|| joint.rsample_and_log_prob());
        assert_close(&read(log_prob), &read(joint.log_prob(draw)), 1e-6);
    }
}

fn an_event_outside_the_support_has_no_gradient(device: &Device) {
    let values = shaped(&[1.0, -1.0, 0.0, -1.0, 0.0, 1.0, NAN, -1.0], [4, 2], device, DType::F32);
    let results = with_gradients(&[values.full_like(2.0)], |rate| {
        Gamma::new(0.5, &rate[0]).to_event(1).log_prob(&values)
    });
    assert_same(&results[0], &[-INF, -INF, INF, NAN]);
    assert_same(&results[1][..6], &[0.0; 6]);
}

fn half_precision_densities_are_rounded_once(device: &Device) {
    let density = |dtype| Normal::new(0.0, 1.0).prob(vector(&[3.0, 10.0], device, dtype));
    assert_close(&read(density(DType::F32)), &[(-4.5 - C).exp(), (-50.0 - C).exp()], 4e-6);
    for dtype in half_precisions(device) {
        assert_same(&read(density(dtype)), &read(density(DType::F32).cast(dtype)));
    }
}

fn validation_names_the_element(device: &Device) {
    let rate = shaped(&[1.0, 2.0, 3.0, 4.0, 0.0, -6.0], [2, 3], device, DType::F32);
    let error = Gamma::new(1.0, &rate).to_event(1).validate().unwrap_err();
    assert_eq!((error.parameter, &error.index[..], error.value), ("rate", &[1, 1][..], 0.0));
    assert_eq!(
        Poisson::new(&rate).validate().unwrap_err().to_string(),
        "Poisson: `rate` must be finite and at least 0, found -6 at [1, 2]"
    );
    assert_eq!(Normal::new(&rate, 1.0).validate(), Ok(()));
    assert_eq!(Normal::new(&rate, 1e-60).validate().unwrap_err().parameter, "scale");
}

#[test]
fn mistakes_panic_at_the_call() {
    let ones = |length| Tensor::<1>::ones([length], &Device::flex());
    assert_panics("Gamma::new: `rate` must be positive and finite, found 0", || Gamma::new(1.0, 0.0));
    assert_panics("Normal::new: `loc` must be finite, found inf", || Normal::new(INF, 1.0));
    assert_panics(
        "Normal::new: `scale` has shape [3], which does not broadcast with the shape [2] of `loc`",
        || Normal::new(ones(2), ones(3)),
    );
    assert_panics("Normal::log_prob: `value` has dtype F64, but `loc` has F32", || {
        Normal::new(ones(2), 1.0).log_prob(ones(2).cast(DType::F64))
    });
    assert_panics("Poisson::sample: `rate` has shape [2], which does not broadcast to [4, 1]", || {
        Poisson::new(ones(2)).sample_with(Key::new(0), [4, 1])
    });
    assert_panics("Normal::icdf: `probability` must be between 0 and 1, found 2", || {
        Normal::new(0, 1).icdf(2)
    });
    assert_panics("`axes` is 2, but the distribution's rank is 1", || Normal::new(0, 1).to_event(2));
    assert_panics("more than the limit of 2147483647 elements", || {
        Normal::new(0, 1).sample_with(Key::new(0), [1 << 20, 1 << 20])
    });
}

#[test]
fn families_describe_themselves() {
    fn is_shareable(_: impl Clone + Send + Sync) {}
    let normal = Normal::new(Tensor::<2>::ones([2, 3], &Device::flex()), 0.5);
    assert_eq!(format!("{normal:?}"), "Normal { loc: Tensor([2, 3], F32), scale: 0.5 }");
    let Support::Integers(low, high) = Poisson::new(1.0).support() else { panic!("counts are whole") };
    assert_eq!([low, high].map(|end| read(end.into_tensor(&Device::flex()))), [[0.0], [INF]]);
    is_shareable((normal, Key::new(0)));
}

/// Such a receiver finds the methods that stand in for missing ones, before the family's own.
#[test]
fn a_mutable_reference_has_the_same_methods() {
    let normal = &mut Normal::new(single(&[3.0], &Device::flex()), 2.0);
    assert_same(&[normal.mean(), normal.variance(), normal.cdf(3.0)].map(read).concat(), &[3.0, 4.0, 0.5]);
    assert_same(&read(normal.rsample_with(Key::new(0), [4])), &read(normal.sample_with(Key::new(0), [4])));
}
