//! `isf` of the continuous families and of the wrappers, far into the upper tail.

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::{prelude::*, transform};

tables! {
    (unless brief)
    beta_table "Beta.isf" [2, 3] * ln, |a, b, p| Beta::new(a, b).isf(p);
    gamma_table "Gamma.isf" [3, 3] * ln, |a, rate, p| Gamma::new(a, rate).isf(p);
    gumbel_table "Gumbel.isf" [2, 3], |loc, scale, p| Gumbel::new(loc, scale).isf(p);
    pareto_table "Pareto.isf" [2, 3], |scale, alpha, p| Pareto::new(scale, alpha).isf(p);
    weibull_table "Weibull.isf" [2, 3], |scale, k, p| Weibull::new(scale, k).isf(p);
}

/// The methods of a distribution. Each takes a tensor for each parameter, and then its own argument.
struct Methods {
    isf: fn(&[Tensor<1>]) -> Tensor<1>,
    icdf: fn(&[Tensor<1>]) -> Tensor<1>,
    log_sf: fn(&[Tensor<1>]) -> Tensor<1>,
}

/// The `set` once for each of the `arguments`, and then those.
fn inputs(set: &[f64], arguments: &[f64], dtype: DType) -> Vec<Tensor<1>> {
    let rows = Vec::from_iter(arguments.iter().map(|argument| [set, &[*argument]].concat()));
    columns(&rows, set.len() + 1, &Device::flex(), dtype)
}

impl Methods {
    fn check(&self, set: &[f64]) {
        for dtype in [DType::F32, DType::F64] {
            let set = Vec::from_iter(set.iter().map(|x| rounded(*x, dtype)));
            self.mirrors_icdf(&set, dtype);
            self.inverts_log_sf(&set, dtype);
        }
    }

    /// Where 1 − p is exact, the two ends included.
    fn mirrors_icdf(&self, set: &[f64], dtype: DType) {
        let above = [0.0, 0.0625, 0.4375, 0.5, 0.875, 1.0];
        let found = with_gradients(&inputs(set, &above, dtype), self.isf);
        let mut expected = with_gradients(&inputs(set, &above.map(|p| 1.0 - p), dtype), self.icdf);
        expected[set.len() + 1].iter_mut().for_each(|slope| *slope = -*slope);
        for (part, (found, expected)) in found.iter().zip(&expected).enumerate() {
            let slack = 16.0 * epsilon(dtype) * greatest(expected);
            let agrees =
                found.iter().zip(expected).all(|(a, b)| is_close(*a, *b, 0.0) || (a - b).abs() <= slack);
            assert!(agrees, "{set:?} in {dtype:?}, part {part}: {found:?}, not {expected:?}");
        }
    }

    /// The quantile is within a few roundings of where `log_sf` is ln p, and moves so that it stays there.
    fn inverts_log_sf(&self, set: &[f64], dtype: DType) {
        let powers: &[i32] =
            if dtype == DType::F32 { &[1, 2, 4, 9, 20, 30, 37] } else { &[1, 2, 4, 9, 40, 150, 300] };
        let above = Vec::from_iter(powers.iter().map(|power| rounded(0.1f64.powi(*power), dtype)));
        let (found, rounding) = (with_gradients(&inputs(set, &above, dtype), self.isf), 8.0 * epsilon(dtype));
        let (limits, quantiles) = (dtype.finfo().expect("a float type"), &found[0]);
        let tails = |moved: f64| {
            let step = |x: f64| x + moved * (rounding * x.abs()).max(limits.min_positive);
            read((self.log_sf)(&inputs(
                set,
                &Vec::from_iter(quantiles.iter().map(|x| step(x.min(limits.max)))),
                DType::F64,
            )))
        };
        let (before, after, slopes) =
            (tails(-1.0), tails(1.0), with_gradients(&inputs(set, quantiles, DType::F64), self.log_sf));
        let mut resolved = 0;
        for (i, (p, x)) in above.iter().zip(quantiles).enumerate() {
            let (what, slack) = (format!("{set:?} in {dtype:?}, isf({p:e}) = {x:e}"), -rounding * p.ln());
            let is_between = p.ln() <= before[i] + slack && (after[i] - slack <= p.ln() || *x == INF);
            assert!(is_between, "{what}: log_sf falls from {} to {} there", before[i], after[i]);
            assert!(found.iter().all(|part| !part[i].is_nan()), "{what}: a slope is NaN");

            // Beside an end of the support, the tail at a float says little about that at the quantile.
            let (blur, in_x) = (before[i] - after[i] + slack, slopes[set.len() + 1][i]);
            if blur < 1e-2 && in_x.is_normal() {
                resolved += 1;
                let mut expected = Vec::from_iter(slopes[1..=set.len()].iter().map(|part| -part[i] / in_x));
                let floor = 1e-3 * greatest(&expected);
                expected.push(1.0 / p / in_x);
                for (part, expected) in
                    expected.into_iter().enumerate().filter(|(_, slope)| slope.abs() < limits.max)
                {
                    let (found, size) = (found[1 + part][i], expected.abs().max(floor));
                    assert!(
                        (found - expected).abs() <= 4.0 * blur * size,
                        "{what}: slope {part} is {found:e}, not {expected:e}"
                    );
                }
            }
        }
        assert!(resolved >= 2, "{set:?} in {dtype:?}: only {resolved} slopes could be checked");
    }
}

macro_rules! upper_quantiles {
    ($($test:ident |$($parameter:ident),*| $build:expr, $([$($number:expr),*]),*;)*) => {$(
        #[test]
        fn $test() {
            fn build(inputs: &[Tensor<1>]) -> impl Cdf<1> + use<> {
                let [$($parameter,)* _] = inputs else { unreachable!("one tensor for each parameter") };
                $build
            }
            let methods = Methods {
                isf: |x| build(x).isf(&x[x.len() - 1]),
                icdf: |x| build(x).icdf(&x[x.len() - 1]),
                log_sf: |x| build(x).log_sf(&x[x.len() - 1]),
            };
            $(methods.check(&[$($number as f64),*]);)*
        }
    )*};
}

fn weights(first: &Tensor<1>) -> Categorical<2> {
    Categorical::from_logits(Tensor::stack::<2>(vec![first.clone(), first.zeros_like()], 1))
}

// A bounded family has a set whose deep tail lies far from its upper end, or whose upper end is 0.
upper_quantiles! {
    beta |a, b| Beta::new(a, b), [2, 3], [0.5, 2000], [30, 1e6];
    cauchy |m, s| Cauchy::new(m, s), [1, 2], [0, 1e-6];
    chi2 |df| Chi2::new(df), [3], [1e4];
    continuous_bernoulli |l| ContinuousBernoulli::from_logits(l), [1.5], [-3], [-1000];
    exponential |r| Exponential::new(r), [1e-6], [1e8];
    fisher_snedecor |m, n| FisherSnedecor::new(m, n), [5, 8], [0.5, 300];
    gamma |a, r| Gamma::new(a, r), [2.5, 1e8], [0.125, 1], [1e4, 1e-6];
    generalized_normal |m, s, b| GeneralizedNormal::new(m, s, b), [1, 2, 0.75], [0, 1e8, 4];
    generalized_pareto |m, s, c| GeneralizedPareto::new(m, s, c), [1, 2, 0.25], [0, 1, 0], [-4, 1, -0.25];
    gumbel |m, s| Gumbel::new(m, s), [1, 2];
    half_cauchy |s| HalfCauchy::new(s), [0.5], [1e-6];
    half_normal |s| HalfNormal::new(s), [1e8];
    inverse_gamma |a, b| InverseGamma::new(a, b), [3, 2], [200, 1e-6];
    kumaraswamy |a, b| Kumaraswamy::new(a, b), [2, 3], [0.5, 2000];
    laplace |m, s| Laplace::new(m, s), [1, 2];
    log_normal |m, s| LogNormal::new(m, s), [0.5, 1], [-10, 0.125];
    logistic |m, s| Logistic::new(m, s), [1, 2];
    normal |m, s| Normal::new(m, s), [1, 2], [0, 1e-6];
    pareto |s, a| Pareto::new(s, a), [2, 3], [1e-6, 1];
    relaxed_bernoulli |t, l| RelaxedBernoulli::from_logits(t, l), [4, -1], [200, -800];
    student_t |df, m, s| StudentT::new(df, m, s), [3, 1, 2], [100, 0, 1e8];
    tanh_normal |m, s| TanhNormal::new(m, s), [0.25, 0.5], [0, 0.015625];
    truncated_normal |m, s, a, b| TruncatedNormal::new(m, s, a, b), [0, 1, 1, 100], [0.5, 1, -2, 0];
    uniform |a, b| Uniform::new(a, b), [1, 3], [-3, 0];
    von_mises |m, k| VonMises::new(m, k), [1, 2], [0.25, 2000];
    weibull |s, k| Weibull::new(s, k), [2, 0.5], [1e8, 5];
    wrapped_cauchy |m, r| WrappedCauchy::new(m, r), [1, 0.75];

    scaled |r, m, s| Exponential::new(r).scaled(s).shifted(m), [2, 1, 3], [2, 0, -3];
    reciprocal |a, r| Gamma::new(a, r).transformed(transform::Power::new(-1.0)), [3, 2];
    zero_inflated |m, g| ZeroInflated::from_probs(Normal::new(m, 1.0), g), [1, 0.25], [0, 0];
    mixture |w, m, a| Mixture::new(weights(w), (Normal::new(m, 4.0), Gamma::new(a, 1.0))), [1, 2, 3];
    spike_and_slab |w, m, s| Mixture::new(weights(w), (Delta::new(m), Laplace::new(0.0, s))), [0.5, -0.25, 2];
    mirrored_spike |w, s| Mixture::new(weights(w), (Delta::new(1.0), Exponential::new(s))).scaled(-2.0), [-1, 2];
}

/// Each multiple of 1/16 is a tie with some step of these, from either side.
#[track_caller]
fn check_steps<P: Cdf<1>>(p: P) {
    for dtype in [DType::F32, DType::F64] {
        let column = |values: Vec<f64>| shaped(&values, [33, 1], &Device::flex(), dtype);
        let above = Vec::from_iter((0..=32).map(|i| f64::from(i) / 32.0));
        let p = p.meeting(&Device::flex(), dtype);
        assert_same(
            &read(p.isf(column(above.clone()))),
            &read(p.icdf(column(above.iter().map(|p| 1.0 - p).collect()))),
        );
    }
}

#[test]
fn wrappers_with_steps_break_ties_as_icdf_does() {
    let heads = Binomial::from_probs(3, 0.5);
    check_steps(heads.scaled(2.0));
    check_steps(heads.scaled(-0.5));
    for shift in [-5.0, -1.0, 2.0] {
        for gate in [0.0, 0.5, 1.0] {
            check_steps(ZeroInflated::from_probs(heads.shifted(shift), gate));
            check_steps(ZeroInflated::from_probs(Uniform::new(shift, shift + 2.0), gate));
        }
    }
}

#[test]
fn mixed_counts_resolve_a_small_tail() {
    let device = Device::flex();
    let double = |values: &[f64]| vector(values, &device, DType::F64);
    let even = || Categorical::from_probs(double(&[0.5, 0.5]));
    // With a chance of 1/2, k + 1 failures come first with probability 2⁻ᵏ⁻¹.
    let (failures, above) = (Geometric::from_probs(double(&[0.5])), 1.5 * 0.5f64.powi(900));
    assert_same(&read(ZeroInflated::from_probs(failures.clone(), 0.5).isf(above)), &[898.0]);
    assert_same(&read(Mixture::new(even(), (failures.clone(), Poisson::new(3.0))).isf(above)), &[898.0]);
    assert_same(
        &read(MixtureSameFamily::new(even(), failures.shifted(double(&[0.0, -50.0]))).isf(above)),
        &[898.0],
    );
    // No success in 1,000 trials has probability 2⁻¹⁰⁰⁰, and at most one has 1,001 times that.
    let lost = Binomial::from_probs(1000, double(&[0.5])).scaled(-1.0);
    assert_same(&read(lost.isf(double(&[0.5, 2.0, 1002.0]) * 0.5f64.powi(1000))), &[0.0, -1.0, -2.0]);
}

#[test]
fn wrappers_give_the_mass_of_an_interval() {
    let device = Device::flex();
    let double = |values: &[f64]| vector(values, &device, DType::F64);
    let (low, high) = (double(&[-1.0, 0.0, 500.0, 2.0]), double(&[0.0, 1e-20, 501.0, 1.0]));
    let expected = [0.25f64.ln(), (0.75e-20f64).ln(), 0.75f64.ln() - 500.0 + (-(-1f64).exp_m1()).ln(), -INF];
    let inflated = ZeroInflated::from_probs(Exponential::new(1.0), double(&[0.25]));
    assert_close(&read(inflated.log_prob_between(&low, &high)), &expected, 1e-14);
    let mixed = Mixture::new(
        Categorical::from_probs(double(&[0.25, 0.75])),
        (Delta::new(0.0), Exponential::new(1.0)),
    );
    assert_close(&read(mixed.log_prob_between(&low, &high)), &expected, 1e-14);

    // The tails on either side of one count in a million agree to three digits.
    let counts = Poisson::new(single(&[1e6], &device));
    let mass = read(counts.log_prob(1e6));
    assert_close(&read(counts.scaled(0.5).log_prob_between(499_999.5, 5e5)), &mass, 1e-6);
    assert_close(&read(counts.scaled(-0.5).log_prob_between(-500_000.5, -5e5)), &mass, 1e-6);
}
