//! Bessel functions of the first and second kinds.

use super::*;
use burn_prob::special;

special_functions! {
    "cylinder", is_in_domain;
    j0 "j0" [4, 4], |x| special::j0(x);
    j1 "j1" [4, 4], |x| special::j1(x);
    y0 "y0" [4, 4], |x| special::y0(x);
    y1 "y1" [4, 4], |x| special::y1(x);
    jv "jv" [4, 4] * ln, |n, x| special::jv(n, x);
    spherical_jn "spherical_jn" [3, 3] * ln, |n, x| special::spherical_jn(n, x);
}

fn is_in_domain(name: &str, x: &[f64]) -> Option<bool> {
    let is_order = x[0].fract() == 0.0 && x[0].abs() <= 1e6;
    Some(match name {
        "y0" | "y1" => x[0] >= 0.0,
        "jv" => is_order,
        "spherical_jn" => is_order && x[0] >= 0.0,
        _ => true,
    })
}
