//! The tables of `tools/tables/families/intervals.py` that no entry of the conformance suite reads.

use super::*;
use burn_prob::prelude::*;

tables! {
    normal "Normal.log_prob_between" [3, 3], |m, s, a, b| Normal::new(m, s).log_prob_between(a, b);
    logistic "Logistic.log_prob_between" [2, 3], |m, s, a, b| Logistic::new(m, s).log_prob_between(a, b);
    poisson "Poisson.log_prob_between" [4, 7], |r, a, b| Poisson::new(r).log_prob_between(a, b);
    censored "CensoredNormal.log_prob" [3, 4], |m, s, x| Censored::right(Normal::new(m, s), x, 1).log_prob(x);
}

tables! {
    (unless brief)
    laplace "Laplace.log_prob_between" [3, 4], |m, s, a, b| Laplace::new(m, s).log_prob_between(a, b);
    cauchy "Cauchy.log_prob_between" [3, 4], |m, s, a, b| Cauchy::new(m, s).log_prob_between(a, b);
    gamma "Gamma.log_prob_between" [10, 10], |k, a, b| Gamma::new(k, 1).log_prob_between(a, b);
}
