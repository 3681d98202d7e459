//! The discrete uniform and hypergeometric distributions, and what else is a sum over an urn's counts.

use crate::{conformance::Space, support::*};
use burn::{prelude::*, tensor::DType};
use burn_prob::{Support, formula::Operand, prelude::*};
use std::fmt::Debug;

conform! {
    discrete_uniform "DiscreteUniform" |l, h| DiscreteUniform::new(l, h), [entropy moments mode cdf], Space::Counts,
        sets: [[1, 6], [-40, 23], [-900, -700]], extremes: [[3, 3], [0, 12_582_911], [-1e8, 1e8], [1e20, 3e30]],
        tables: [log_prob [2, 1], log_cdf [3, 1], log_sf [2, 1]];
    hypergeometric "Hypergeometric" |m, k, n| Hypergeometric::new(m, k, n), [entropy moments mode cdf], Space::Counts,
        sets: [[20, 7, 12], [40, 20, 20], [41, 20, 20], [500, 440, 400], [9e5, 30, 7e5], [2e5, 1e5, 21], [3e5, 2e5, 5e4]],
        extremes: [
            [0, 0, 0], [9, 9, 4], [9, 3, 9], [9, 0, 4], [1e8, 1, 1], [1e8, 5e7, 3e7], [1e15, 3e14, 1e13],
            [1e30, 1e28, 900],
        ],
        tables: [log_prob [3, 1], variance [3, 1], entropy [3, 1], log_cdf [6, 1], log_sf [8, 1]];
}

fn integers(values: &[i64]) -> Operand<1> {
    Tensor::<1, Int>::from_data(
        TensorData::new(values.to_vec(), [values.len()]),
        (&Device::flex(), DType::I64),
    )
    .into()
}

fn choose(n: u64, k: u64) -> u64 {
    if k > n { 0 } else { (0..k).fold(1, |ways, i| ways * (n - i) / (i + 1)) }
}

/// Both quantiles at the floats about every step, for masses from 0 on that are as these whole `weights`.
#[track_caller]
fn check_steps(family: impl Cdf<1> + Debug, weights: &[u64]) {
    let through = |k: usize| u128::from(weights[..=k].iter().sum::<u64>());
    let (total, unit) = (through(weights.len() - 1), 2f64.powi(90));
    for dtype in [DType::F32, DType::F64] {
        let about = |p: f64| match dtype {
            DType::F32 => [(p as f32).next_down(), p as f32, (p as f32).next_up()].map(f64::from),
            _ => [p.next_down(), p, p.next_up()],
        };
        let steps = (0..weights.len()).flat_map(|k| [through(k), total - through(k)]);
        let wanted =
            steps.flat_map(|step| about(step as f64 / total as f64)).filter(|p| (1e-10..1.0).contains(p));
        let wanted = Vec::from_iter(wanted);
        let least = |reaches: &dyn Fn(u128, u128) -> bool| {
            let first = |p: f64| (0..).find(|k| reaches(through(*k), (p * unit) as u128 * total));
            Vec::from_iter(wanted.iter().map(|p| first(*p).expect("the last count does") as f64))
        };
        let given = vector(&wanted, &Device::flex(), dtype);
        assert_eq!(read(family.icdf(&given)), least(&|below, p| below << 90 >= p), "{family:?}");
        assert_eq!(read(family.isf(&given)), least(&|below, p| (total - below) << 90 <= p), "{family:?}");
    }
}

#[test]
fn steps_are_exact_from_both_sides() {
    for [all, successes, draws] in
        [[2, 1, 1], [8, 4, 4], [16, 1, 4], [10, 5, 3], [12, 9, 7], [20, 13, 4], [30, 6, 21]]
    {
        let ways = |k: u64| choose(successes, k) * choose(all - successes, draws - k);
        check_steps(Hypergeometric::new(all, successes, draws), &Vec::from_iter((0..=draws).map(ways)));
    }
    for [a, b, n] in [[1, 1, 7], [2, 1, 14], [3, 3, 9], [1, 4, 20], [2, 2, 200]] {
        let ways = |k: u64| choose(k + a - 1, a - 1) * choose(n - k + b - 1, b - 1);
        check_steps(BetaBinomial::new(a, b, n), &Vec::from_iter((0..=n).map(ways)));
    }
    check_steps(BetaBinomial::new(0.5, 0.5, 3), &[5, 3, 3, 5]);
    check_steps(DiscreteUniform::new(0, 15), &[1; 16]);
    check_steps(Binomial::from_probs(30, 0.5), &Vec::from_iter((0..=30).map(|k| choose(30, k))));
    check_steps(Bernoulli::from_probs(0.375), &[5, 3]);
}

#[test]
fn the_middle_of_a_fair_urn_is_a_tie_at_any_size() {
    for k in [500.0, 5e5] {
        let n = 2.0 * k + 1.0;
        let medians = [
            BetaBinomial::new(0.01, 0.01, n).median(),
            BetaBinomial::new(1, 1, n).isf(0.5),
            Hypergeometric::new(1e9, 5e8, n).median(),
            DiscreteUniform::new(0, n).median(),
        ];
        assert_eq!(medians.map(|median| read(median)[0]), [k; 4]);
    }
}

#[test]
fn tiny_upper_tails_have_their_quantiles() {
    fn check(family: impl Cdf<1> + Debug) {
        let wanted = vector(&[1e-300, 1e-100, 1e-30, 1e-9, 0.3], &Device::flex(), DType::F64);
        let counts = family.isf(&wanted);
        let [before, at] = [counts.clone() - 1.0, counts].map(|k| read(family.log_sf(k)));
        for (i, wanted) in read(wanted).into_iter().enumerate() {
            assert!(at[i] <= wanted.ln() && wanted.ln() < before[i], "{family:?} at {wanted}");
        }
    }
    check(Poisson::new(1e6));
    check(Geometric::from_probs(1e-3));
    check(Binomial::from_logits(1e6, -2.0));
    check(NegativeBinomial::from_mean(1e6, 0.01));
    check(Hypergeometric::new(1e9, 7e8, 1e6));
    check(BetaBinomial::new(0.01, 90.0, 1e6));
    check(BetaBinomial::new(0.2, 0.3, 1e12));
    assert_eq!(read(Geometric::from_probs(0.5).isf(0.5f64.powi(1000))), [999.0]);
}

#[test]
fn uniform_quantiles_undo_the_rounded_tails() {
    for dtype in [DType::F32, DType::F64] {
        for (low, size) in [(0, 3), (1, 10), (-24, 49), (-2000, 1000), (5, 100_003)] {
            let values = Vec::from_iter((low..low + size).map(f64::from));
            let (uniform, x) =
                (DiscreteUniform::new(low, low + size - 1), vector(&values, &Device::flex(), dtype));
            assert_same(&read(uniform.icdf(uniform.cdf(&x))), &values);
            assert_same(&read(uniform.isf(uniform.sf(&x))), &values);
        }
    }
    assert_eq!(read(DiscreteUniform::new(1, 10).icdf(0.1)), [1.0]);
    assert_eq!(read(DiscreteUniform::new(-1_000_000_007, 1_000_000_007).median()), [0.0]);
    // The next float upwards is nearer to 0.
    assert_eq!(read(DiscreteUniform::new(-16_777_219, 0).icdf(0.0)), [-16_777_218.0]);
}

/// Of 3 · 2²² values, 24 random bits would give every third one twice the chance.
#[test]
fn a_wide_uniform_range_favours_no_value() {
    let draws = read(DiscreteUniform::new(0, (3 << 22) - 1).sample_with(Key::new(1), [60_000]));
    for (modulus, residue) in [(2.0, 0.0), (3.0, 0.0), (3.0, 1.0)] {
        let share = mean(&Vec::from_iter(draws.iter().map(|x| f64::from(x % modulus == residue))));
        assert!((share - 1.0 / modulus).abs() < 0.009, "{share} are {residue} modulo {modulus}");
    }
    // Only one float lies between these ends.
    let narrow = DiscreteUniform::new((1 << 30) + 1, (1 << 30) + 255);
    assert_same(&read(narrow.sample_with(Key::new(2), [50])), &[f64::from((1 << 30) + 128); 50]);
}

#[test]
fn integers_keep_their_last_digits() {
    const FAR: i64 = (1 << 62) + 1;
    let (uniform, values) = (DiscreteUniform::new(FAR, FAR + 3), integers(&[FAR - 1, FAR, FAR + 3, FAR + 4]));
    assert_close(&read(uniform.prob(values.clone())), &[0.0, 0.25, 0.25, 0.0], 2e-7);
    assert_same(&read(uniform.cdf(values)), &[0.0, 0.25, 1.0, 1.0]);
    assert_close(&read(uniform.variance()), &[1.25], 2e-7);
    assert_same(&read(DiscreteUniform::new(-1_000_000_001, 1_000_000_004).mean()), &[1.5]);

    // All but 2 are successes, and all but 3 are drawn.
    const ALL: i64 = 1_000_000_007;
    let (urn, n) = (Hypergeometric::new(ALL, ALL - 2, ALL - 3), ALL as f64);
    let values = integers(&[ALL - 6, ALL - 5, ALL - 4, ALL - 3, ALL - 2]);
    let [one, both] = [6.0 * (n - 3.0), 6.0].map(|ways| ways / n / (n - 1.0));
    let ln_masses = [-INF, (-one - both).ln_1p(), one.ln(), both.ln(), -INF];
    assert_close(&read(urn.log_prob(values.clone())), &ln_masses, 4e-7);
    assert_close(&read(urn.sf(values)), &[1.0, one + both, both, 0.0, 0.0], 5e-6);

    let [more, fewer] = [ALL, ALL - 1].map(|count| integers(&[count]));
    assert!(read(DiscreteUniform::new(more.clone(), fewer.clone()).log_prob(0))[0].is_nan());
    assert!(read(Hypergeometric::new(fewer, more, 5).log_prob(5))[0].is_nan());
}

#[test]
fn an_urn_has_its_ends_and_its_greater_mode() {
    let urns = combinations(&[&[10.0], &[0.0, 2.0, 3.0, 5.0, 8.0, 10.0], &[0.0, 2.0, 3.0, 5.0, 7.0, 10.0]]);
    let given = columns(&urns, 3, &Device::flex(), DType::F32);
    let urn = Hypergeometric::new(&given[0], &given[1], &given[2]);
    let each = |f: fn(f64, f64) -> f64| Vec::from_iter(urns.iter().map(|urn| f(urn[1], urn[2])));
    assert_eq!(read(urn.mode()), each(|k, n| ((k + 1.0) * (n + 1.0) / 12.0).floor()));
    let Support::Integers(low, high) = urn.support() else { panic!("counts are integers") };
    let ends = [each(|k, n| (k + n - 10.0).max(0.0)), each(f64::min)];
    assert_eq!([low, high].map(|end| read(end.into_tensor(&Device::flex()))), ends);
    assert_eq!([0.0, 1.0].map(|p| read(urn.icdf(p))), ends);
    assert_eq!([1.0, 0.0].map(|p| read(urn.isf(p))), ends);
}

/// The upper tail of one is the lower tail of its mirror image, and a step is a mass.
#[test]
fn beta_binomial_tails_hold_at_any_shape() {
    let shapes = [1e-25, 1e-6, 0.01, 0.9, 1.0, 3.0, 50.0, 1e6, 1e12, 1e25].map(|x| rounded(x, DType::F32));
    let rows = combinations(&[&shapes, &shapes, &[2.0, 70.0, 1e6], &[0.0, 0.02, 0.5, 0.99]]);
    let rows = Vec::from_iter(rows.iter().map(|row| [row[0], row[1], row[2], (row[2] * row[3]).floor()]));
    let [single, double] = [DType::F32, DType::F64].map(|dtype| {
        let [a, b, n, k] = columns(&rows, 4, &Device::flex(), dtype).try_into().expect("four columns");
        let (own, mirrored) = (BetaBinomial::new(&a, &b, &n), BetaBinomial::new(&b, &a, &n));
        let stepped = burn_prob::special::logaddexp(own.log_cdf(k.clone() - 1.0), own.log_prob(&k));
        [own.log_cdf(&k), mirrored.log_sf(n - k - 1.0), stepped, own.entropy()].map(read)
    });
    for (i, row) in rows.iter().enumerate() {
        let [ln, mirrored, stepped, entropy] = double.each_ref().map(|results| results[i]);
        let is_near = |found: f64, expected: f64, tolerance: f64| {
            (found - expected).abs() <= tolerance * expected.abs() + 1e-36
        };
        assert!(
            is_near(mirrored, ln, 1e-12) && (stepped - ln).abs() < 1e-13 * (1.0 - ln),
            "{row:?}: {ln}, {mirrored}, {stepped}"
        );
        assert!(is_near(single[0][i], ln, 3e-5), "{row:?}: {}, not {ln}", single[0][i]);
        assert!(
            is_near(single[3][i], entropy, 1e-5),
            "{row:?}: the entropy is {}, not {entropy}",
            single[3][i]
        );
    }
}

#[test]
fn urns_work_in_wrappers() {
    // Its masses at 1 to 4 are as 5 : 30 : 30 : 5.
    let urn = || Hypergeometric::new(8, 5, 4);
    assert_eq!(read(urn().enumerate_support::<2>().unwrap()), [1.0, 2.0, 3.0, 4.0]);
    assert_eq!(read(DiscreteUniform::new(-1, 1).enumerate_support::<2>().unwrap()), [-1.0, 0.0, 1.0]);
    assert_close(&read(Truncated::new(urn(), 2, 4).prob(4)), &[5.0 / 65.0], 1e-6);
    assert_close(&read(ZeroInflated::from_probs(BetaBinomial::new(1, 1, 3), 0.5).cdf(1)), &[0.75], 1e-6);
    assert_close(
        &read(BetaBinomial::new(1, 1, 999_999).log_prob_between(5e5, 5e5 + 2.0)),
        &[2e-6f64.ln()],
        1e-6,
    );
    assert_eq!(read(DiscreteUniform::new(-9, 0).scaled(-2.0).median()), [8.0]);
    let apart = burn_prob::divergence::jensen_shannon(&urn(), &Bernoulli::from_probs(0.0));
    assert_close(&read(apart), &[2f64.ln()], 1e-6);
}

#[test]
fn bad_parameters_are_named() {
    assert_panics("DiscreteUniform::new: `high` must be at least `low`, which is 3, found 2", || {
        DiscreteUniform::new(3, 2)
    });
    assert_panics("`low` must be a whole number, found 0.5", || DiscreteUniform::new(0.5, 2));
    assert_panics("`population` must be at least `draws`, which is 9, found 8", || {
        Hypergeometric::new(8, 4, 9)
    });
}
