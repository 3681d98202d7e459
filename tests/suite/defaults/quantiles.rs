//! Quantiles of counts, in the far tail and at ties.

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::prelude::*;
use std::fmt::Debug;

/// Exact probabilities are whole multiples of 1 over this.
const ONE: u128 = 1 << 120;

/// The float nearest to `p`, and the one on each side.
fn about(p: f64, dtype: DType) -> [f64; 3] {
    match dtype {
        DType::F32 => [(p as f32).next_down(), p as f32, (p as f32).next_up()].map(f64::from),
        _ => [p.next_down(), p, p.next_up()],
    }
}

/// At every step of the distribution function with these first masses, and on both sides of it.
#[track_caller]
fn check_steps(family: impl Cdf<1> + Debug, masses: &[u128]) {
    let steps = Vec::from_iter((1..=masses.len()).map(|count| masses[..count].iter().sum::<u128>()));
    for dtype in [DType::F32, DType::F64] {
        let beside = steps.iter().flat_map(|step| about(*step as f64 / ONE as f64, dtype));
        let known = beside.filter(|p| (1e-19..1.0).contains(p)).filter_map(|p| {
            Some((p, steps.iter().position(|step| *step >= (p * ONE as f64) as u128)? as f64))
        });
        let (wanted, least): (Vec<_>, Vec<_>) = known.unzip();
        assert!(!wanted.is_empty());
        assert_eq!(
            read(family.icdf(vector(&wanted, &Device::flex(), dtype))),
            least,
            "{family:?} at {wanted:?}"
        );
    }
}

/// For a chance of `p` in 2^`bits`.
fn binomial_masses(n: u32, p: u128, bits: u32) -> Vec<u128> {
    (0..n).fold(vec![ONE], |row, _| {
        let at = |k: Option<usize>| k.and_then(|k| row.get(k)).map_or(0, |mass| mass >> bits);
        (0..=row.len()).map(|k| at(Some(k)) * ((1 << bits) - p) + at(k.checked_sub(1)) * p).collect()
    })
}

/// From the first mass, and the ratio of each to the one before. The last bit may be lost at each step.
fn masses_from(first: u128, count: u128, ratio: impl Fn(u128) -> [u128; 2]) -> Vec<u128> {
    (1..count).fold(vec![first], |mut masses, k| {
        let ([top, bottom], last) = (ratio(k), masses[masses.len() - 1]);
        masses.push(last / bottom * top + last % bottom * top / bottom);
        masses
    })
}

#[test]
fn binomial_steps_are_exact() {
    for n in [1, 2, 3, 7, 10, 23, 24, 45, 53, 101, 120] {
        check_steps(Binomial::from_probs(n, 0.5), &binomial_masses(n, 1, 1));
        check_steps(Binomial::from_logits(n, 0.0), &binomial_masses(n, 1, 1));
    }
    for (n, p) in [(3, 1), (5, 4), (6, 13), (12, 3), (13, 15), (30, 7)] {
        check_steps(Binomial::from_probs(n, p as f64 / 16.0), &binomial_masses(n, p, 4));
        check_steps(Bernoulli::from_probs(p as f64 / 16.0), &binomial_masses(1, p, 4));
    }
    check_steps(Bernoulli::from_logits(0.0), &binomial_masses(1, 1, 1));
    check_steps(Bernoulli::from_probs(3.0 / 2f64.powi(25)), &binomial_masses(1, 3, 25));
}

#[test]
fn the_middle_of_a_fair_count_is_a_tie_at_any_size() {
    for dtype in [DType::F32, DType::F64] {
        let wanted = vector(&about(0.5, dtype), &Device::flex(), dtype);
        for k in [500.0, 4e5, 8e6] {
            assert_eq!(read(Binomial::from_probs(2.0 * k + 1.0, 0.5).icdf(&wanted)), [k, k, k + 1.0]);
            assert_eq!(read(NegativeBinomial::from_probs(k + 1.0, 0.5).icdf(&wanted)), [k, k, k + 1.0]);
        }
    }
}

#[test]
fn waiting_times_have_exact_steps() {
    for (p, bits) in [(1, 1u32), (1, 2), (3, 2), (5, 3), (1, 10)] {
        let (whole, count) = (1u128 << bits, u128::from(100 / bits));
        let (chance, q) = (p as f64 / whole as f64, whole - p);
        check_steps(Geometric::from_probs(chance), &masses_from(ONE / whole * p, count, |_| [q, whole]));
        for r in [1, 2, 5] {
            let first = (0..r).fold(ONE, |mass, _| mass / whole * p);
            let masses = masses_from(first, count - 4, |k| [q * (r + k - 1), whole * k]);
            check_steps(NegativeBinomial::from_probs(r as f64, 1.0 - chance), &masses);
            check_steps(NegativeBinomial::from_mean((r * q) as f64, (r * p) as f64), &{
                let first = (0..r * p).fold(ONE, |mass, _| mass / whole * p);
                masses_from(first, count - 4, |k| [q * (r * p + k - 1), whole * k])
            });
        }
    }
    check_steps(Geometric::from_logits(0.0), &masses_from(ONE / 2, 60, |_| [1, 2]));
    // With r = 1/2, the first mass is the root of 1 − p.
    check_steps(
        NegativeBinomial::from_probs(0.5, 0.75),
        &masses_from(ONE / 2, 25, |k| [3 * (2 * k - 1), 8 * k]),
    );
    assert_same(&read(NegativeBinomial::from_probs(0.5, 1.0 - 1.0 / 4096.0).icdf(1.0 / 64.0)), &[0.0]);
}

#[test]
fn poisson_steps_are_exact() {
    let terms = masses_from(ONE, 34, |k| [1, k]);
    let first = terms.iter().step_by(2).sum::<u128>() - terms.iter().skip(1).step_by(2).sum::<u128>();
    for family in [Poisson::new(1.0), Poisson::from_log_rate(0.0)] {
        check_steps(family, &masses_from(first, 25, |k| [1, k]));
    }
}

/// Against sums of the masses from the far end, given the ratio of each to the one before.
#[track_caller]
fn check_upper_tail(family: impl Cdf<1> + Debug, count: u32, ratio: impl Fn(f64) -> f64) {
    let mut logs = vec![0.0];
    (1..count).for_each(|k| logs.push(logs[logs.len() - 1] + ratio(k.into()).ln()));
    let peak = logs.iter().copied().fold(-INF, f64::max);
    let from_the_end = Vec::from_iter(logs.iter().rev().scan(0.0, |sum, ln| {
        *sum += (ln - peak).exp();
        Some(*sum)
    }));
    let least = |p: f64| {
        let beyond = from_the_end.partition_point(|sum| *sum <= (1.0 - p) * from_the_end[logs.len() - 1]);
        (logs.len() - 1 - beyond) as f64
    };
    for dtype in [DType::F32, DType::F64] {
        let wanted = [1.0, 2.0, 3.0, 10.0, 77.0, 1e3, 1e5].map(|steps| 1.0 - steps * epsilon(dtype) / 2.0);
        assert_eq!(
            read(family.icdf(vector(&wanted, &Device::flex(), dtype))),
            wanted.map(least),
            "{family:?}"
        );
    }
    // A plain number is not rounded, though the result is `f32`.
    for p in [0.999_999, 1.0 - 1e-12] {
        assert_eq!(read(family.icdf(p)), [least(p)], "{family:?} at {p}");
    }
}

#[test]
fn the_far_upper_tail_is_not_rounded_away() {
    const RARE: f64 = 1.0 / 1024.0;
    assert_same(&read(Geometric::from_probs(RARE).icdf(single(&[0.999_999], &Device::flex()))), &[14_126.0]);
    check_upper_tail(Geometric::from_probs(RARE), 80_000, |_| 1.0 - RARE);
    check_upper_tail(Geometric::from_logits(-5.0), 20_000, |_| 1.0 / (1.0 + (-5f64).exp()));
    check_upper_tail(Poisson::new(10_000.0), 12_000, |k| 10_000.0 / k);
    check_upper_tail(Poisson::from_log_rate(7.0), 2000, |k| 7f64.exp() / k);
    check_upper_tail(Binomial::from_probs(50_000, 0.25), 15_000, |k| (50_001.0 - k) / (3.0 * k));
    check_upper_tail(NegativeBinomial::from_probs(2.5, 1.0 - RARE), 90_000, |k| (1.0 - RARE) * (k + 1.5) / k);
    check_upper_tail(NegativeBinomial::from_mean(300.0, 0.25), 90_000, |k| 300.0 / 300.25 * (k - 0.75) / k);
    assert_same(&read(Bernoulli::from_logits(-20.0).icdf(1.0 - 1e-9)), &[1.0]);
    assert_same(&read(Bernoulli::from_logits(-21.0).icdf(1.0 - 1e-9)), &[0.0]);
}

#[test]
fn ordered_classes_are_told_apart_in_both_tails() {
    let cutpoints = Vec::from_iter((-400..400).map(|i| f64::from(i) / 8.0));
    let least = |p: f64| cutpoints.partition_point(|cutpoint| *cutpoint < p.ln() - (1.0 - p).ln()) as f64;
    for dtype in [DType::F32, DType::F64] {
        let grades = OrderedLogistic::new(0.0, vector(&cutpoints, &Device::flex(), dtype));
        let far = [1.0, 2.0, 3.0, 10.0, 77.0].map(|steps| steps * epsilon(dtype) / 2.0);
        let wanted = [&far[..], &far.map(|p| 1.0 - p), &about(0.5, dtype)].concat();
        let found = read(grades.icdf(vector(&wanted, &Device::flex(), dtype)));
        assert_eq!(found, Vec::from_iter(wanted.into_iter().map(least)));
        assert_eq!(read(grades.icdf(1.0 - 1e-12)), [least(1.0 - 1e-12)]);
    }
}

#[test]
fn a_decimal_tie_stays_one() {
    for p in [0.1, 0.3, 0.7] {
        let (misses, tensor) = (Geometric::from_probs(p), single(&[p], &Device::flex()));
        assert_same(&[read(misses.icdf(p)), read(misses.icdf(tensor))].concat(), &[0.0, 0.0]);
    }
}

#[test]
fn a_quantile_that_its_type_does_not_hold_still_reaches_the_probability() {
    let half = |values: &[f64], dtype| vector(values, &Device::flex(), dtype);
    // The median of a whole rate is that rate.
    assert_same(&read(Poisson::new(2049).icdf(half(&[0.5], DType::F16))), &[2050.0]);
    assert_same(&read(Poisson::new(1025).icdf(half(&[0.5], DType::BF16))), &[1032.0]);
    assert_same(&read(Poisson::new(50_000_001).icdf(0.5)), &[50_000_004.0]);
    let cutpoints = half(&[&[-1.0; 257][..], &[1.0; 9]].concat(), DType::BF16);
    assert_same(&read(OrderedLogistic::new(0.0, cutpoints).icdf(0.5)), &[258.0]);
}
