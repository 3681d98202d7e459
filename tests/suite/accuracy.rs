//! Values and partials against the mpmath tables that `tools/references.py` writes.
//!
//! Errors are in units of the dtype's ε, over the size that the table gives for each result.
//! `tools/accuracy.py` prints them.

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::{divergence::js_divergence, prelude::*, special};

/// The median must be within this for every table.
const MEDIAN: f64 = 1.0;

fn load(name: &str) -> Vec<f64> {
    let path = format!("{}/tests/references/{name}.f64", env!("CARGO_MANIFEST_DIR"));
    let bytes = std::fs::read(&path).unwrap_or_else(|error| panic!("{path}: {error}"));
    bytes.as_chunks().0.iter().map(|bytes| f64::from_le_bytes(*bytes)).collect()
}

fn error(found: f64, exact: f64, size: f64, dtype: DType) -> f64 {
    let limits = dtype.finfo().expect("a float type");
    if exact.abs() > limits.max {
        return if found == INF.copysign(exact) { 0.0 } else { INF };
    }
    // Near underflow, some factor of a result is already subnormal.
    let error = (found - exact).abs() / (limits.epsilon * size).max(limits.min_positive);
    if error.is_nan() { INF } else { error }
}

/// `worst` bounds the value's error, then the partials'.
fn check<const N: usize>(
    device: &Device,
    name: &str,
    worst: [f64; 2],
    f: impl Fn([&Tensor<1>; N]) -> Tensor<1>,
) {
    let numbers = load(name);
    let all: Vec<&[f64]> = numbers.chunks(N + 2 * (N + 1)).collect();
    let mut failures = Vec::new();
    for dtype in precisions(device) {
        let rows = if dtype == DType::F32 { &all[..all.len() / 2] } else { &all[..] };
        let inputs = Vec::from_iter(
            (0..N).map(|i| vector(&Vec::from_iter(rows.iter().map(|row| row[i])), device, dtype)),
        );
        let call = |inputs: &[Tensor<1>]| f(std::array::from_fn(|i| &inputs[i]));
        let results = with_gradients(&inputs, call);
        // Without gradients the program is another one. Once is enough to check that: kernels compile slowly.
        let untracked = (*device == Device::flex()).then(|| (0, read(call(&inputs))));
        for (part, found) in results.into_iter().enumerate().chain(untracked) {
            let mut errors: Vec<_> = (rows.iter().zip(found))
                .map(|(row, found)| {
                    (error(found, row[N + 2 * part], row[N + 2 * part + 1], dtype), found, row)
                })
                .collect();
            errors.sort_by(|a, b| a.0.total_cmp(&b.0));
            let (median, (max, found, row)) = (errors[errors.len() / 2].0, errors[errors.len() - 1]);
            println!("accuracy\t{name}\t{dtype:?}\t{part}\t{median:.2}\t{max:.1}");
            if median > MEDIAN || max > worst[part.min(1)] {
                let (at, exact) = (&row[..N], row[N + 2 * part]);
                failures.push(format!("{dtype:?} part {part}: median {median:.2}, worst {max:.1} at {at:?}: {found:e}, not {exact:e}"));
            }
        }
    }
    assert!(failures.is_empty(), "{name}\n{}", failures.join("\n"));
}

macro_rules! tables {
    ($($test:ident $name:literal $worst:expr, |$($argument:ident),*| $call:expr;)*) => {$(
        fn $test(device: &Device) {
            check(device, $name, $worst.map(f64::from), |[$($argument),*]| $call);
        }
        on_devices!($test);
    )*};
}

fn rows<const N: usize>(columns: [&Tensor<1>; N]) -> Tensor<2> {
    Tensor::stack(columns.map(Tensor::clone).into(), 1)
}

tables! {
    lgamma "lgamma" [5, 5], |x| special::lgamma(x);
    digamma "digamma" [5, 6], |x| special::digamma(x);
    polygamma "polygamma" [7, 7], |n, x| special::polygamma(n, x);
    igamma "igamma" [6, 6], |a, x| special::igamma(a, x);
    igammac "igammac" [6, 6], |a, x| special::igammac(a, x);
    igamma_grad_a "igamma_grad_a" [7, 9], |a, x| special::igamma_grad_a(a, x);
    random_gamma_grad "random_gamma_grad" [8, 13], |a, x| special::random_gamma_grad(a, x);
    rel_entr "rel_entr" [4, 4], |x, y| special::rel_entr(x, y);
    xlogy "xlogy" [3, 2], |x, y| special::xlogy(x, y);
    normal_log_prob "Normal.log_prob" [16, 4], |m, s, x| Normal::new(m, s).log_prob(x);
    normal_cdf "Normal.cdf" [4, 3], |m, s, x| Normal::new(m, s).cdf(x);
    normal_log_cdf "Normal.log_cdf" [4, 5], |m, s, x| Normal::new(m, s).log_cdf(x);
    normal_sf "Normal.sf" [3, 4], |m, s, x| Normal::new(m, s).sf(x);
    normal_log_sf "Normal.log_sf" [4, 5], |m, s, x| Normal::new(m, s).log_sf(x);
    normal_icdf "Normal.icdf" [4, 8], |m, s, x| Normal::new(m, s).icdf(x);
    log_normal_log_prob "LogNormal.log_prob" [5, 9], |m, s, x| LogNormal::new(m, s).log_prob(x);
    log_normal_cdf "LogNormal.cdf" [3, 3], |m, s, x| LogNormal::new(m, s).cdf(x);
    log_normal_log_cdf "LogNormal.log_cdf" [4, 6], |m, s, x| LogNormal::new(m, s).log_cdf(x);
    log_normal_sf "LogNormal.sf" [3, 3], |m, s, x| LogNormal::new(m, s).sf(x);
    log_normal_log_sf "LogNormal.log_sf" [4, 6], |m, s, x| LogNormal::new(m, s).log_sf(x);
    exponential_log_prob "Exponential.log_prob" [5, 3], |r, x| Exponential::new(r).log_prob(x);
    exponential_cdf "Exponential.cdf" [3, 3], |r, x| Exponential::new(r).cdf(x);
    exponential_log_cdf "Exponential.log_cdf" [3, 4], |r, x| Exponential::new(r).log_cdf(x);
    exponential_sf "Exponential.sf" [3, 3], |r, x| Exponential::new(r).sf(x);
    exponential_log_sf "Exponential.log_sf" [2, 1], |r, x| Exponential::new(r).log_sf(x);
    gamma_log_prob "Gamma.log_prob" [20, 11], |a, r, x| Gamma::new(a, r).log_prob(x);
    gamma_cdf "Gamma.cdf" [4, 6], |a, r, x| Gamma::new(a, r).cdf(x);
    gamma_log_cdf "Gamma.log_cdf" [7, 10], |a, r, x| Gamma::new(a, r).log_cdf(x);
    gamma_sf "Gamma.sf" [6, 5], |a, r, x| Gamma::new(a, r).sf(x);
    gamma_log_sf "Gamma.log_sf" [6, 8], |a, r, x| Gamma::new(a, r).log_sf(x);
    gamma_icdf "Gamma.icdf" [4, 11], |a, r, x| Gamma::new(a, r).icdf(x);
    poisson_log_prob "Poisson.log_prob" [3, 3], |r, x| Poisson::new(r).log_prob(x);
    poisson_cdf "Poisson.cdf" [5, 4], |r, x| Poisson::new(r).cdf(x);
    poisson_log_cdf "Poisson.log_cdf" [7, 8], |r, x| Poisson::new(r).log_cdf(x);
    poisson_sf "Poisson.sf" [6, 3], |r, x| Poisson::new(r).sf(x);
    poisson_log_sf "Poisson.log_sf" [16, 5], |r, x| Poisson::new(r).log_sf(x);
    gamma_entropy "Gamma.entropy" [11, 4], |a, r| Gamma::new(a, r).entropy();
    log_rate_log_prob "PoissonLogRate.log_prob" [3, 3], |r, x| Poisson::from_log_rate(r).log_prob(x);
    log_rate_log_sf "PoissonLogRate.log_sf" [16, 14], |r, x| Poisson::from_log_rate(r).log_sf(x);
    kl_normal "kl.Normal.Normal" [4, 4], |a, b, c, d| Normal::new(a, b).kl(&Normal::new(c, d));
    kl_gamma "kl.Gamma.Gamma" [5, 6], |a, b, c, d| Gamma::new(a, b).kl(&Gamma::new(c, d));
    kl_gamma_normal "kl.Gamma.Normal" [4, 13], |a, b, c, d| Gamma::new(a, b).kl(&Normal::new(c, d));
    kl_exponential "kl.Exponential.Exponential" [5, 3], |p, q| Exponential::new(p).kl(&Exponential::new(q));
    kl_poisson "kl.Poisson.Poisson" [3, 4], |p, q| Poisson::new(p).kl(&Poisson::new(q));
    kl_log_rate "kl.PoissonLogRate.PoissonLogRate" [4, 4], |p, q| Poisson::from_log_rate(p).kl(&Poisson::from_log_rate(q));
    jensen_shannon "js_divergence" [3, 4], |a, b, c, d, e, f| js_divergence(rows([a, b, c]), rows([d, e, f]), 1).squeeze_dim(1);
}
