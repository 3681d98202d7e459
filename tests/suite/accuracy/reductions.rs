//! The tables of `tools/tables/reductions.py`.

use super::*;
use burn_prob::special::{self, LogSumExpOptions};

fn weighted(weights: [&Tensor<1>; 3]) -> LogSumExpOptions<2> {
    LogSumExpOptions::new().with_dims([1]).with_weights(rows(weights))
}

/// Masked entries between the four make the row longer than one block of a scan.
fn running_total([a, b, c, d]: [&Tensor<1>; 4]) -> Tensor<1> {
    let gap = &a.full_like(-INF);
    column(special::logcumsumexp(rows([gap, a, gap, b, gap, gap, gap, gap, c, d]), 1), 9)
}

fn column(table: Tensor<2>, index: usize) -> Tensor<1> {
    table.narrow(1, index, 1).squeeze_dim(1)
}

tables! {
    logsumexp "logsumexp" [2, 2] * ln, |a, b, c| special::logsumexp(rows([a, b, c]), 1).squeeze_dim(1);
    logsumexp_weighted "logsumexp.weighted" [3, 2], |a, b, c, u, v, w| special::logsumexp_with(rows([a, b, c]), weighted([u, v, w])).squeeze_dim(1);
    logsumexp_signed "logsumexp.signed" [3, 3], |a, b, c, u, v, w| special::logsumexp_signed(rows([a, b, c]), weighted([u, v, w])).0.squeeze_dim(1);
    logmeanexp "logmeanexp" [3, 2] * ln, |a, b, c| special::logmeanexp(rows([a, b, c]), 1).squeeze_dim(1);
    logcumsumexp "logcumsumexp" [2, 2] * ln, |a, b, c, d| running_total([a, b, c, d]);
    log_softmax "log_softmax" [2, 2] * ln, |a, b, c| column(special::log_softmax(rows([a, b, c]), 1), 0);
    softmax "softmax" [3, 4], |a, b, c| column(special::softmax(rows([a, b, c]), 1), 0);
    logaddexp_re "logaddexp_complex.re" [3, 4], |a, b, s, t| special::logaddexp_complex((a, s), (b, t)).0;
    logaddexp_im "logaddexp_complex.im" [2, 4], |a, b, s, t| special::logaddexp_complex((a, s), (b, t)).1;
    logsumexp_re "logsumexp_complex.re" [3, 3], |a, b, c, r, s, t| special::logsumexp_complex((rows([a, b, c]), rows([r, s, t])), 1).0.squeeze_dim(1);
    logsumexp_im "logsumexp_complex.im" [2, 3], |a, b, c, r, s, t| special::logsumexp_complex((rows([a, b, c]), rows([r, s, t])), 1).1.squeeze_dim(1);
}
