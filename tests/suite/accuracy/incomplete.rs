//! The incomplete gamma and beta functions.

use super::*;
use burn_prob::special;

special_functions! {
    "incomplete", is_in_domain;
    igamma "igamma" [6, 7] * ln, |a, x| special::igamma(a, x);
    igammac "igammac" [5, 7] * ln, |a, x| special::igammac(a, x);
    log_igamma "log_igamma" [9, 8] * ln, |a, x| special::log_igamma(a, x);
    log_igammac "log_igammac" [6, 10] * ln, |a, x| special::log_igammac(a, x);
    igamma_inv "igamma_inv" [13, 11], |a, p| special::igamma_inv(a, p);
    igammac_inv "igammac_inv" [5, 14] * ln, |a, q| special::igammac_inv(a, q);
    igamma_grad_a "igamma_grad_a" [7, 10] * ln, |a, x| special::igamma_grad_a(a, x);
    random_gamma_grad "random_gamma_grad" [6, 23] * ln, |a, x| special::random_gamma_grad(a, x);
    betainc "betainc" [14, 14], |a, b, x| special::betainc(a, b, x);
    betaincc "betaincc" [5, 7] * ln, |a, b, x| special::betaincc(a, b, x);
    log_betainc "log_betainc" [6, 11], |a, b, x| special::log_betainc(a, b, x);
    log_betaincc "log_betaincc" [13, 13], |a, b, x| special::log_betaincc(a, b, x);
    betainc_inv "betainc_inv" [3, 5] * ln, |a, b, p| special::betainc_inv(a, b, p);
}

fn is_in_domain(name: &str, x: &[f64]) -> Option<bool> {
    let unit = |p: f64| (0.0..=1.0).contains(&p);
    Some(match name {
        _ if name.contains("betainc") => x[0] > 0.0 && x[1] > 0.0 && unit(x[2]),
        "igamma_inv" | "igammac_inv" => x[0] > 0.0 && unit(x[1]),
        _ => x[0] > 0.0 && x[1] > 0.0,
    })
}
