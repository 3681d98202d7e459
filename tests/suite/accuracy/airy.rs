//! Airy's functions.

use super::*;
use burn_prob::special;

special_functions! {
    "airy", is_in_domain;
    airy_ai "airy_ai" [4, 4], |x| special::airy_ai(x);
    airy_bi "airy_bi" [4, 4], |x| special::airy_bi(x);
}

/// Between these two, it depends on the dtype.
fn is_in_domain(_: &str, x: &[f64]) -> Option<bool> {
    (!(-1e20..-1e9).contains(&x[0])).then_some(x[0] >= -1e9)
}
