//! The engine on the CPU: the cost of a call, broadcasting, views, folds and hard elements.

use burn::{prelude::*, tensor::Distribution::Uniform};
use burn_prob::{
    divergence::js_divergence,
    formula::{self, Fold},
    prelude::*,
    special,
};
use divan::Bencher;

const SIDE: usize = 1024;

fn positive(shape: [usize; 2]) -> Tensor<2> {
    Tensor::random(shape, Uniform(0.1, 20.0), &Device::flex())
}

#[divan::bench(sample_size = 1000)]
fn lgamma_of_64(bencher: Bencher) {
    let x = positive([8, 8]);
    bencher.bench_local(|| special::lgamma(&x));
}

#[divan::bench(sample_size = 1000)]
fn lgamma_of_64_with_gradient(bencher: Bencher) {
    let x = positive([8, 8]).autodiff().require_grad();
    bencher.bench_local(|| special::lgamma(&x).sum().backward());
}

/// Work on a broadcast parameter is done once, so the smaller shapes should be the faster.
#[divan::bench(args = [[SIDE, SIDE], [1, SIDE], [SIDE, 1], [1, 1]])]
fn gamma_log_prob_with_parameters_of_shape(bencher: Bencher, shape: [usize; 2]) {
    let (gamma, x) = (Gamma::new(positive(shape), positive(shape)), positive([SIDE, SIDE]));
    bencher.bench_local(|| gamma.log_prob(&x));
}

#[divan::bench(args = [false, true])]
fn lgamma_transposed(bencher: Bencher, transposed: bool) {
    let x = if transposed { positive([SIDE, SIDE]).transpose() } else { positive([SIDE, SIDE]) };
    bencher.bench_local(|| special::lgamma(&x));
}

/// The hard element takes the longest continued fraction, and there is one in each 1,024.
#[divan::bench(args = [false, true])]
fn igamma_with_hard_elements(bencher: Bencher, hard: bool) {
    let easy = Tensor::<2>::full([SIDE, SIDE], 40.0, &Device::flex());
    let (a, x) = (easy.full_like(0.3), if hard { easy.slice_fill(s![.., 0], 0.76) } else { easy });
    bencher.bench_local(|| special::igamma(&a, &x));
}

#[divan::bench(args = [0, 1])]
fn log_sum_exp_along(bencher: Bencher, dim: usize) {
    let x = positive([SIDE, SIDE]);
    bencher.bench_local(|| formula::reduce(|[x]| x, [(&x).into()], dim, Fold::LogSumExp));
}

#[divan::bench]
fn jensen_shannon(bencher: Bencher) {
    let (p, q) = (positive([SIDE, SIDE]), positive([SIDE, SIDE]));
    bencher.bench_local(|| js_divergence(&p, &q, 1));
}

fn main() {
    divan::main();
}
