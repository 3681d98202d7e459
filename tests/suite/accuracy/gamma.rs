//! The gamma functions.

use super::*;
use burn_prob::special;

special_functions! {
    "gamma", is_in_domain;
    lgamma "lgamma" [5, 4], |x| special::lgamma(x);
    gamma "gamma" [3, 4], |x| special::gamma(x);
    gammasgn "gammasgn" [0, 0], |x| special::gammasgn(x);
    digamma "digamma" [4, 5], |x| special::digamma(x);
    polygamma "polygamma" [7, 7], |n, x| special::polygamma(n, x);
    multigammaln "multigammaln" [5, 4], |a, d| special::multigammaln(a, d);
    lbeta "lbeta" [8, 4], |a, b| special::lbeta(a, b);
    beta "beta" [3, 4], |a, b| special::beta(a, b);
    lchoose "lchoose" [4, 3], |n, k| special::lchoose(n, k);
    poch "poch" [3, 6], |x, m| special::poch(x, m);
    zeta "zeta" [6, 6] * ln, |s, q| special::zeta(s, q);
    factorial "factorial" [3, 5], |n| special::factorial(n);
    comb "comb" [4, 5], |n, k| special::comb(n, k);
    bernoulli "bernoulli" [0.5, 0.0], |n| special::bernoulli(n);
}

tables! {
    zeta_negative "zeta.negative" [3, 2] * ln, |s, q| special::zeta(s, q);
}

fn is_in_domain(name: &str, x: &[f64]) -> Option<bool> {
    match name {
        "lgamma" | "lbeta" | "beta" | "factorial" | "comb" => Some(true),
        "bernoulli" => Some(x[0] > 0.0 && x[0].fract() == 0.0),
        _ => None,
    }
}
