//! The modified Bessel functions.

use super::*;
use burn_prob::special;

special_functions! {
    "bessel", is_in_domain;
    i0 "i0" [3, 3], |x| special::i0(x);
    i1 "i1" [3, 3], |x| special::i1(x);
    i0e "i0e" [4, 4], |x| special::i0e(x);
    i1e "i1e" [4, 9], |x| special::i1e(x);
    k0 "k0" [4, 4], |x| special::k0(x);
    k1 "k1" [4, 4], |x| special::k1(x);
    k0e "k0e" [4, 7], |x| special::k0e(x);
    k1e "k1e" [4, 7], |x| special::k1e(x);
    log_i0 "log_i0" [3, 3], |x| special::log_i0(x);
    ive "ive" [3, 3] * ln, |v, x| special::ive(v, x);
    log_iv "log_iv" [4, 3], |v, x| special::log_iv(v, x);
    iv_ratio "iv_ratio" [3, 5], |v, x| special::iv_ratio(v, x);
}

fn is_in_domain(name: &str, x: &[f64]) -> Option<bool> {
    Some(match name {
        "k0" | "k1" | "k0e" | "k1e" => x[0] >= 0.0,
        "ive" | "log_iv" | "iv_ratio" => x[0] >= 0.0 && x[1] >= 0.0,
        _ => true,
    })
}
