//! Exponential, trigonometric and Fresnel integrals, and the dilogarithm.

use super::*;
use burn_prob::special;

special_functions! {
    "integrals", is_in_domain;
    expi "expi" [5, 3], |x| special::expi(x);
    exp1 "exp1" [5, 3], |x| special::exp1(x);
    expn "expn" [6, 6], |n, x| special::expn(n, x);
    si "sici.si" [2, 3], |x| special::sici(x).0;
    ci "sici.ci" [3, 3], |x| special::sici(x).1;
    fresnel_s "fresnel.s" [4, 3], |x| special::fresnel(x).0;
    fresnel_c "fresnel.c" [3, 3], |x| special::fresnel(x).1;
    spence "spence" [3, 3], |x| special::spence(x);
}

fn is_in_domain(name: &str, x: &[f64]) -> Option<bool> {
    Some(match name {
        "exp1" | "spence" => x[0] > 0.0,
        "expn" => x[0] > 0.0 && x[0].fract() == 0.0 && x[1] > 0.0,
        _ => true,
    })
}
