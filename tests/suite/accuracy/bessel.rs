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
    ive "ive" [4, 4] * ln, |v, x| special::ive(v, x);
    // Of these two, only the derivatives that hold a Kᵥ(x)/Iᵥ(x) need the allowance for a large exponent.
    log_iv "log_iv" [5, 4] * ln <= [5, 16], |v, x| special::log_iv(v, x);
    iv_ratio "iv_ratio" [4, 7] * ln <= [4, 13], |v, x| special::iv_ratio(v, x);
    kve "kve" [4, 7] * ln, |v, x| special::kve(v, x);
    log_kv "log_kv" [4, 8], |v, x| special::log_kv(v, x);
    kv_ratio "kv_ratio" [5, 8], |v, x| special::kv_ratio(v, x);
}

fn is_in_domain(name: &str, x: &[f64]) -> Option<bool> {
    Some(match name {
        "k0" | "k1" | "k0e" | "k1e" => x[0] >= 0.0,
        "ive" => x[1] >= 0.0 || x[0].fract() == 0.0,
        // There the function is negative up to its zero.
        "log_iv" if x[0] < 0.0 && x[0].floor() % 2.0 == 0.0 && x[0].fract() != 0.0 => return None,
        "log_iv" | "iv_ratio" | "kve" | "log_kv" | "kv_ratio" => x[1] >= 0.0,
        _ => true,
    })
}
