//! The families of independent trials, and the two continuous relatives of Bernoulli.

use crate::{conformance::Space, support::*};
use burn::{prelude::*, tensor::DType};
use burn_prob::prelude::*;

conform! {
    bernoulli "Bernoulli" |p| Bernoulli::from_probs(p), [entropy moments mode cdf], Space::Counts,
        sets: [[0.3], [0.97]], extremes: [[0], [1], [1e-12]],
        tables: [log_prob [3, 3], entropy [3, 3]];
    bernoulli_logits "BernoulliLogits" |l| Bernoulli::from_logits(l), [entropy moments mode cdf], Space::Counts,
        sets: [[0.75], [-4]], extremes: [[-INF], [INF], [200], [-1e8]],
        tables: [log_prob [3, 3], entropy [4, 5]];
    geometric "Geometric" |p| Geometric::from_probs(p), [entropy moments mode cdf], Space::Counts,
        sets: [[0.3], [0.97], [0.004]], extremes: [[1], [1e-8]],
        tables: [log_prob [3, 4], entropy [3, 3], log_cdf [4, 4], log_sf [3, 3]];
    geometric_logits "GeometricLogits" |l| Geometric::from_logits(l), [entropy moments mode cdf], Space::Counts,
        sets: [[-0.75], [3]], extremes: [[INF], [200], [-40], [-200]],
        tables: [log_prob [3, 4], entropy [4, 5], log_cdf [4, 5], log_sf [3, 3]];
    binomial "Binomial" |n, p| Binomial::from_probs(n, p), [entropy moments mode cdf], Space::Counts,
        sets: [[12, 0.3], [1, 0.6], [19, 0.5], [20, 0.5], [1000, 0.00999], [1000, 0.98999], [50000, 0.7]],
        extremes: [[0, 0.3], [5, 0], [5, 1], [1e8, 1e-8], [1e8, 0.1], [1e8, 0.9999], [1e15, 0.3], [1e30, 1e-28]],
        tables: [log_prob [3, 3], log_cdf [5, 6], log_sf [7, 6], entropy [3, 3]];
    binomial_logits "BinomialLogits" |n, l| Binomial::from_logits(n, l), [entropy moments mode cdf], Space::Counts,
        sets: [[12, -0.75], [400, 2]], extremes: [[5, -INF], [5, INF], [7, -200], [7, 200], [1e7, 15], [1e8, -2]],
        tables: [log_prob [4, 4], log_cdf [5, 6], log_sf [7, 7], entropy [3, 4]];
    negative_binomial "NegativeBinomial" |r, p| NegativeBinomial::from_probs(r, p),
        [entropy moments mode cdf], Space::Counts,
        sets: [[3.5, 0.4], [0.3, 0.9], [1, 0.5], [400, 0.75]],
        extremes: [[0, 0.5], [3, 0], [1e-6, 0.999999], [1e8, 1e-8], [1e8, 0.1]],
        tables: [log_prob [4, 6], log_cdf [5, 9], log_sf [6, 6], entropy [3, 9]];
    negative_binomial_logits "NegativeBinomialLogits" |r, l| NegativeBinomial::from_logits(r, l),
        [entropy moments mode cdf], Space::Counts,
        sets: [[3.5, -0.5], [0.6, 3]], extremes: [[3, -INF], [3, -200], [1e-3, 200], [2, 30]],
        tables: [log_prob [4, 14], log_cdf [6, 9], log_sf [5, 9], entropy [4, 9]];
    negative_binomial_mean "NegativeBinomialMean" |m, r| NegativeBinomial::from_mean(m, r),
        [entropy moments mode cdf], Space::Counts,
        sets: [[3.5, 2], [40, 0.7], [12.5, 3000]], extremes: [[0, 2], [1e8, 1e-6], [1e-6, 1e8], [1e8, 1e8], [3, 1e30]],
        tables: [log_prob [4, 12], log_cdf [5, 6], log_sf [4, 9], entropy [5, 15]];
    beta_binomial "BetaBinomial" |a, b, n| BetaBinomial::new(a, b, n), [entropy moments mode cdf], Space::Counts,
        sets: [[2.5, 4, 12], [0.3, 0.6, 30], [0.9, 7, 200], [3e4, 1e4, 5000], [0.002, 0.001, 9]],
        extremes: [[2, 3, 0], [1e-6, 1e-6, 1e8], [1e8, 1e-6, 1e8], [1e8, 1e8, 1], [1e-30, 1e-30, 5]],
        tables: [log_prob [5, 12], entropy [11, 11], log_cdf [5, 8], log_sf [6, 8]];
    continuous_bernoulli "ContinuousBernoulli" |p| ContinuousBernoulli::from_probs(p),
        [rsample entropy moments mode cdf], Space::Line,
        sets: [[0.3], [0.999]], extremes: [[0.5], [1e-30]],
        tables: [log_prob [5, 4], entropy [7, 7], mean [3, 6], log_cdf [5, 7], log_sf [4, 5], icdf [6, 8]];
    continuous_bernoulli_logits "ContinuousBernoulliLogits" |l| ContinuousBernoulli::from_logits(l),
        [rsample entropy moments mode cdf], Space::Line,
        sets: [[1.5], [0], [-0.01], [3.99], [-4.01], [-70], [900]], extremes: [[1e-30], [1e8], [-1e8], [-1e30]],
        tables: [log_prob [4, 3], entropy [6, 6], mean [3, 6], log_cdf [5, 7], log_sf [4, 6], icdf [4, 5]];
    relaxed_bernoulli "RelaxedBernoulli" |t, p| RelaxedBernoulli::from_probs(t, p), [rsample cdf], Space::Line,
        sets: [[1.5, 0.3], [0.7, 0.2]], extremes: [[1e-6, 0.4], [1e8, 1e-6]],
        tables: [log_prob [4, 4], log_cdf [3, 4], log_sf [3, 4], icdf [3, 9]];
    relaxed_bernoulli_logits "RelaxedBernoulliLogits" |t, l| RelaxedBernoulli::from_logits(t, l),
        [rsample cdf], Space::Line,
        sets: [[2, 0.75], [1, -3], [40, 5]], extremes: [[0.03125, -2], [0.5, 200], [1, -1e8]],
        tables: [log_prob [4, 4], log_cdf [3, 4], log_sf [3, 4], icdf [3, 12]];
}

fn scalar(tensor: Tensor<1>) -> f64 {
    read(tensor)[0]
}

fn ones(probs: f64, key: u64, draws: usize) -> f64 {
    let coin = Bernoulli::from_probs(single(&[probs], &Device::flex()));
    scalar(coin.sample_with(Key::new(key), [draws]).sum())
}

/// Under this key, one uniform number is below 2⁻²⁴. With 24 bits it would be 0, and below any chance.
#[test]
fn bernoulli_sample_tiny_p() {
    const KEY: u64 = 93;
    assert_eq!(ones(0.5f64.powi(24), KEY, 1 << 17), 1.0);
    assert_eq!(ones(9.999999960041972e-13, KEY, 1 << 17), 0.0);
}

#[test]
fn binomial_huge_count() {
    let coins = Binomial::from_probs(4000000.0, single(&[0.0010000000474974513], &Device::flex()));
    assert_close(&read(coins.log_prob(4050.0)), &[-5.383205113974277], 3e-7);
}

#[test]
fn relaxed_bernoulli_cold() {
    let cold = RelaxedBernoulli::from_logits(0.03125, single(&[-2.0], &Device::flex()));
    let draws = cold.sample_with(Key::new(1), [200_000]);
    assert!(read(cold.log_prob(&draws)).iter().all(|x| x.is_finite()));
    let draws = read(draws);
    assert!(draws.iter().all(|x| (0.0..=1.0).contains(x)));
    let share = draws.iter().filter(|x| **x > 0.5).count() as f64 / 200_000.0;
    assert!((share - 0.11920).abs() < 0.0043, "{share}");
}

#[test]
fn certain_trials_have_one_sided_gradients() {
    let device = &Device::flex();
    check_cases(
        device,
        |[p, x]| Bernoulli::from_probs(p).log_prob(x),
        &[
            ([0.0, 0.0], &[0.0, -1.0]),
            ([1.0, 1.0], &[0.0, 1.0]),
            ([0.0, 1.0], &[-INF, 0.0]),
            ([0.5, 0.25], &[-INF, 0.0, 0.0]),
        ],
    );
    check_cases(
        device,
        |[p]| Bernoulli::from_probs(p).entropy(),
        &[([0.0], &[0.0, 0.0]), ([1.0], &[0.0, 0.0])],
    );
    check_cases(
        device,
        |[n, p, k]| Binomial::from_probs(n, p).log_prob(k),
        &[
            ([5.0, 0.0, 0.0], &[0.0, 0.0, -5.0]),
            ([5.0, 1.0, 5.0], &[0.0, 0.0, 5.0]),
            ([0.0, 1.0, 0.0], &[0.0, 0.0, 0.0]),
            ([5.0, 0.0, 2.0], &[-INF, 0.0, 0.0]),
            ([5.0, 1.0, 2.0], &[-INF, 0.0, 0.0]),
            ([5.0, 0.5, 2.5], &[-INF, 0.0, 0.0]),
        ],
    );
    check_cases(
        device,
        |[n, l, k]| Binomial::from_logits(n, l).log_prob(k),
        &[
            ([5.0, INF, 5.0], &[0.0, 0.0, 0.0]),
            ([5.0, INF, 4.0], &[-INF, 0.0, 0.0]),
            ([5.0, -1e8, 2.0], &[-2e8, 0.0, 2.0]),
        ],
    );
    check_cases(
        device,
        |[p, k]| Geometric::from_probs(p).log_prob(k),
        &[([1.0, 0.0], &[0.0, 1.0]), ([1.0, 1.0], &[-INF, 0.0])],
    );
    check_cases(
        device,
        |[p, k]| Geometric::from_probs(p).cdf(k),
        &[([1.0, 0.0], &[1.0, 1.0]), ([1.0, 1.0], &[1.0, 0.0])],
    );
    check_cases(
        device,
        |[r, p, k]| NegativeBinomial::from_probs(r, p).log_prob(k),
        &[
            ([3.0, 0.0, 0.0], &[0.0, 0.0, -3.0]),
            ([3.0, 0.0, 1.0], &[-INF, 0.0, 0.0]),
            ([0.0, 0.5, 0.0], &[0.0, 0.5f64.ln(), 0.0]),
            ([0.0, 0.5, 1.0], &[-INF, 0.0, 0.0]),
        ],
    );
    let at_zero: [([f64; 3], &[f64]); 2] =
        [([0.0, 2.0, 0.0], &[0.0, -1.0, 0.0]), ([0.0, 2.0, 1.0], &[-INF, 0.0, 0.0])];
    check_cases(device, |[m, r, k]| NegativeBinomial::from_mean(m, r).log_prob(k), &at_zero);
    check_cases(device, |[m, r, k]| NegativeBinomial::from_mean(m, r).log_cdf(k), &at_zero[..1]);
}

#[test]
fn relaxed_bernoulli_has_its_limits_at_the_ends() {
    check_cases(
        &Device::flex(),
        |[t, l, x]| RelaxedBernoulli::from_logits(t, l).log_prob(x),
        &[
            ([0.5, 2.0, 0.0], &[INF, 0.0, 0.0, 0.0]),
            ([2.0, 2.0, 1.0], &[-INF, 0.0, 0.0, 0.0]),
            ([1.0, 2.0, 0.0], &[-2.0, 0.0, -1.0]),
            ([1.0, 2.0, 1.0], &[2.0, 0.0, 1.0]),
        ],
    );
}

#[test]
fn huge_concentrations_give_the_simpler_family() {
    let counts = single(&[0.0, 1.0, 7.0, 30.0], &Device::flex());
    let (spread, poisson) = (NegativeBinomial::from_mean(6.5, 1e30), Poisson::new(6.5));
    assert_close(&read(spread.log_prob(&counts)), &read(poisson.log_prob(&counts)), 1e-6);
    assert_close(&read(spread.log_sf(&counts)), &read(poisson.log_sf(&counts)), 3e-6);
    let (mixed, binomial) = (BetaBinomial::new(1e30, 3e30, 30), Binomial::from_probs(30, 0.25));
    assert_close(&read(mixed.log_prob(&counts)), &read(binomial.log_prob(&counts)), 1e-6);
    assert_close(&read(mixed.log_sf(&counts)), &read(binomial.log_sf(&counts)), 3e-6);
}

#[test]
fn certain_counts_have_no_entropy() {
    let device = &Device::flex();
    check_cases(device, |[rate]| Poisson::new(rate).entropy(), &[([0.0], &[0.0, 0.0])]);
    let none: &[f64] = &[0.0; 3];
    check_cases(
        device,
        |[n, p]| Binomial::from_probs(n, p).entropy(),
        &[([5.0, 0.0], none), ([5.0, 1.0], none), ([0.0, 0.3], none)],
    );
    check_cases(
        device,
        |[n, l]| Binomial::from_logits(n, l).entropy(),
        &[([5.0, -INF], none), ([5.0, INF], none)],
    );
    check_cases(
        device,
        |[r, p]| NegativeBinomial::from_probs(r, p).entropy(),
        &[([0.0, 0.5], none), ([3.0, 0.0], none)],
    );
    check_cases(device, |[m, r]| NegativeBinomial::from_mean(m, r).entropy(), &[([0.0, 2.0], none)]);
    check_cases(
        device,
        |[a, b]| BetaBinomial::new(a, b, 0).entropy(),
        &[([2.0, 3.0], none), ([0.5, 9.0], none)],
    );
}

/// Where a count, or the mean itself, is beyond the floats that count by ones.
#[test]
fn entropies_reach_their_limits() {
    let normal = |ln_variance: f64| 0.5 * (ln_variance + std::f64::consts::TAU.ln() + 1.0);
    let of_gamma = scalar(Gamma::new(0.5, 1.0).entropy());
    let pairs = [
        (Poisson::from_log_rate(200.0).entropy(), normal(200.0)),
        (Binomial::from_probs(1e30, 0.25).entropy(), normal((3e30f64 / 16.0).ln())),
        (Binomial::from_probs(1e30, 3e-30).entropy(), scalar(Poisson::new(3.0).entropy())),
        (NegativeBinomial::from_mean(3.0, 1e30).entropy(), scalar(Poisson::new(3.0).entropy())),
        (NegativeBinomial::from_logits(1e30, 50.0).entropy(), normal(1e30f64.ln() + 100.0)),
        (NegativeBinomial::from_logits(1.0, 200.0).entropy(), 201.0),
        (NegativeBinomial::from_logits(0.5, 200.0).entropy(), of_gamma + 200.0),
        (BetaBinomial::new(1e30, 3e30, 30).entropy(), scalar(Binomial::from_probs(30, 0.25).entropy())),
        (BetaBinomial::new(1, 1, 1e30).entropy(), 1e30f64.ln()),
        (BetaBinomial::new(1e-30, 1e-30, 1e6).entropy(), 2f64.ln()),
        (Hypergeometric::new(4e30, 2e30, 2e30).entropy(), normal(0.25e30f64.ln())),
    ];
    let (found, expected): (Vec<_>, Vec<_>) =
        pairs.into_iter().map(|(found, limit)| (scalar(found), limit)).unzip();
    assert_close(&found, &expected, 1e-6);
}

#[test]
fn tails_hold_where_a_chance_underflows_against_a_huge_count() {
    let counts = single(&[0.0, 1.0, 7.0], &Device::flex());
    let spread = NegativeBinomial::from_mean(3.0, f32::MAX);
    assert_close(&read(spread.log_sf(&counts)), &read(Poisson::new(3.0).log_sf(&counts)), 1e-4);
    let counts = single(&[1e30, 1e36, 1e38], &Device::flex());
    let (single_failure, geometric) =
        (NegativeBinomial::from_logits(1.0, 88.0), Geometric::from_logits(-88.0));
    assert_close(&read(single_failure.log_cdf(&counts)), &read(geometric.log_cdf(&counts)), 1e-4);
    assert_eq!(scalar(NegativeBinomial::from_logits(2.0, 200.0).icdf(0.5)), INF);
}

/// Each count's frequency, where the rejection method's hat fits least well and just short of there.
#[test]
fn binomial_draws_fit_closely() {
    const DRAWS: usize = 400_000;
    for (seed, (n, p)) in [(20, 0.5), (23, 0.56), (1000, 0.01001), (1000, 0.00999)].into_iter().enumerate() {
        let (coins, mut counts) = (Binomial::from_probs(n, p), [0.0; 50]);
        read(coins.sample_with(Key::new(seed as u64), [DRAWS]))
            .into_iter()
            .for_each(|k| counts[k as usize] += 1.0);
        let masses = read(coins.prob(single(&Vec::from_iter((0..50).map(f64::from)), &Device::flex())));
        for (k, (count, mass)) in counts.into_iter().zip(masses).enumerate() {
            let expected = mass * DRAWS as f64;
            assert!(
                (count - expected).abs() < 4.5 * expected.sqrt() + 2.0,
                "{n}, {p}: {count} draws of {k}, not {expected}"
            );
        }
    }
}

#[test]
fn half_precision_draws_stay_below_the_count() {
    // The nearest `bf16` to 1003 is 1004.
    let certain = vector(&[1.0], &Device::flex(), DType::BF16);
    assert_eq!(scalar(Binomial::from_probs(1003, &certain).sample_with(Key::new(1), [1])), 1000.0);
    assert_eq!(scalar(BetaBinomial::new(&certain, 1e-20, 1003).sample_with(Key::new(1), [1])), 1000.0);
}

/// The quantile is the first count that reaches the probability, however poor the first guess.
#[test]
fn quantiles_are_least_counts() {
    fn check(family: impl Cdf<1> + std::fmt::Debug, dtype: DType) {
        let wanted = vector(&[1e-30, 1e-6, 0.1, 0.5, 0.75, 0.999, 0.9999999], &Device::flex(), dtype);
        let counts = read(family.icdf(&wanted));
        let before =
            |k: &f64| if dtype == DType::F32 { (*k as f32).next_down().into() } else { k.next_down() };
        let [below, through] = [Vec::from_iter(counts.iter().map(before)), counts.clone()]
            .map(|counts| read(family.log_cdf(vector(&counts, &Device::flex(), DType::F64))));
        for (i, wanted) in read(wanted).into_iter().enumerate() {
            let ln = wanted.ln();
            assert!(below[i] < ln && ln <= through[i], "{family:?} at {wanted}: {}", counts[i]);
        }
    }
    for dtype in [DType::F32, DType::F64] {
        check(Geometric::from_probs(1e-6f32), dtype);
        check(Geometric::from_logits(-60.0), dtype);
        check(Binomial::from_probs(1e8, 0.3f32), dtype);
        check(Binomial::from_logits(1000, 9.0), dtype);
        check(NegativeBinomial::from_mean(1e8, 1e-6f32), dtype);
        check(NegativeBinomial::from_logits(0.05f32, 70.0), dtype);
        check(NegativeBinomial::from_probs(1e8, 0.5), dtype);
    }
    assert_eq!(scalar(Binomial::from_probs(9, 0.0).icdf(1.0)), 0.0);
    assert_eq!(scalar(Bernoulli::from_logits(-200.0).icdf(1.0)), 1.0);
    assert_eq!(scalar(Geometric::from_logits(-200.0).icdf(0.5)), INF);
}

#[test]
fn getters_convert_between_the_forms() {
    let by_mean = NegativeBinomial::from_mean(6.0, 2.0);
    let found = [by_mean.total_count(), by_mean.concentration(), by_mean.probs(), by_mean.logits()];
    assert_close(&found.map(scalar), &[2.0, 2.0, 0.75, 3f64.ln()], 2e-7);
    let by_probs = Binomial::from_probs(7, 0.75);
    assert_close(
        &[by_probs.total_count(), by_probs.probs(), by_probs.logits()].map(scalar),
        &[7.0, 0.75, 3f64.ln()],
        2e-7,
    );
    let by_logits = RelaxedBernoulli::from_logits(0.5, 3f64.ln());
    assert_close(
        &[by_logits.temperature(), by_logits.probs(), by_logits.logits()].map(scalar),
        &[0.5, 0.75, 3f64.ln()],
        2e-7,
    );
}

#[test]
fn bad_parameters_are_named() {
    assert_panics("Bernoulli::from_probs: `probs` must be between 0 and 1, found 1.5", || {
        Bernoulli::from_probs(1.5)
    });
    assert_panics("Bernoulli::from_logits: `logits` must be a number, found NaN", || {
        Bernoulli::from_logits(NAN)
    });
    assert_panics("Geometric::from_probs: `probs` must be above 0 and at most 1, found 0", || {
        Geometric::from_probs(0)
    });
    assert_panics("`logits` must be greater than -infinity, found -inf", || Geometric::from_logits(-INF));
    assert_panics("`total_count` must be a whole number, at least 0, found 2.5", || {
        Binomial::from_probs(2.5, 0.5)
    });
    assert_panics("`probs` must be at least 0 and less than 1, found 1", || {
        NegativeBinomial::from_probs(2, 1)
    });
    assert_panics("from_mean: `concentration` must be positive and finite, found 0", || {
        NegativeBinomial::from_mean(2, 0)
    });
    assert_panics("BetaBinomial::new: `concentration0` must be positive", || BetaBinomial::new(1, 0, 3));
    assert_panics("`temperature` must be positive and finite, found 0", || {
        RelaxedBernoulli::from_logits(0, 1)
    });
    let saturated = ContinuousBernoulli::from_probs(single(&[0.5, 1.0], &Device::flex()));
    assert_eq!(
        saturated.validate().unwrap_err().to_string(),
        "ContinuousBernoulli: `probs` must be strictly between 0 and 1, found 1 at [1]"
    );
}

#[test]
fn half_precision_counts_stay_finite_and_add_up() {
    let half = vector(&[0.5], &Device::flex(), DType::F16);
    assert_same(&read(Binomial::from_probs(200_000, half).sample_with(Key::new(0), [1])), &[65504.0]);
    let ones = vector(&[1.0; 128], &Device::flex(), DType::BF16);
    assert_same(&read(Multinomial::from_probs(256, &ones).log_prob(&ones)), &[-INF]);
    assert_same(&read(Dirichlet::new(&ones).log_prob(ones.clone() / 64.0)), &[-INF]);
}
