//! The error functions and their kin.

use super::*;
use burn_prob::special;

special_functions! {
    "error", is_in_domain;
    erf "erf" [2, 3], |x| special::erf(x);
    erfc "erfc" [4, 3], |x| special::erfc(x);
    erfcx "erfcx" [5, 5], |x| special::erfcx(x);
    erf_inv "erf_inv" [5, 8], |x| special::erf_inv(x);
    erfc_inv "erfc_inv" [6, 7], |x| special::erfc_inv(x);
    ndtr "ndtr" [4, 3], |x| special::ndtr(x);
    log_ndtr "log_ndtr" [6, 4], |x| special::log_ndtr(x);
    ndtri "ndtri" [6, 8], |p| special::ndtri(p);
    ndtri_exp "ndtri_exp" [6, 7], |y| special::ndtri_exp(y);
    dawsn "dawsn" [6, 5], |x| special::dawsn(x);
    owens_t "owens_t" [5, 3], |h, a| special::owens_t(h, a);
}

fn is_in_domain(name: &str, x: &[f64]) -> Option<bool> {
    let unit = |p: f64| (0.0..=1.0).contains(&p);
    Some(match name {
        "erf_inv" => unit(x[0].abs()),
        "erfc_inv" => unit(x[0] / 2.0),
        "ndtri" => unit(x[0]),
        "ndtri_exp" => x[0] <= 0.0,
        _ => true,
    })
}
